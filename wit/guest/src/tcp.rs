//! A TCP connection to the address in a probe's config.

use crate::host::tcp::{self, Trust};
use crate::{Failure, Value, required_text};

pub struct Connection(tcp::Connection);

impl Connection {
    /// Takes `host` and `port` from the config.
    pub fn open(config: &Value) -> Result<Self, Failure> {
        let port = config["port"].as_u64().and_then(|port| port.try_into().ok());
        let port = port.ok_or_else(|| Failure::BadConfig("`port` must be a port's number".into()))?;
        Ok(Self(tcp::connect(required_text(config, "host")?, port)?))
    }

    /// Checks the certificate if the config has `"tls": "verify"`, against its `authorities` if it has any.
    pub fn start_tls(&self, config: &Value) -> Result<(), Failure> {
        let trust = match config["authorities"].as_str() {
            _ if config["tls"] != "verify" => Trust::Anyone,
            Some(pem) => Trust::Authorities(pem.into()),
            None => Trust::System,
        };
        Ok(tcp::start_tls(self.0, &trust)?)
    }

    pub fn send(&self, bytes: &[u8]) -> Result<(), Failure> {
        Ok(tcp::send(self.0, bytes)?)
    }

    /// At least one byte.
    pub fn receive(&self) -> Result<Vec<u8>, Failure> {
        let bytes = Some(tcp::receive(self.0)?).filter(|bytes| !bytes.is_empty());
        bytes.ok_or_else(|| Failure::Other("the connection was closed by the other end".into()))
    }
}

//! A host and a port.

use std::net::{IpAddr, SocketAddr};

use url::{Host, Url};

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// In lower case, and without the brackets of an IPv6 address.
    pub host: String,
    pub port: u16,
}

impl Address {
    pub fn new(host: &str, port: u16) -> Self {
        Self { host: host.trim_matches(['[', ']']).to_lowercase(), port }
    }

    /// Reads `host:port`, and nothing more.
    pub fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(&format!("tcp://{}", text.trim()))
            .ok()
            .filter(|_| !text.contains(['/', '@', '?', '#', '*']))?;
        Some(Self::new(&url.host().as_ref().map(Host::to_string)?, url.port().filter(|port| *port != 0)?))
    }

    pub fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        Self::new(&address.ip().to_canonical().to_string(), address.port())
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') {
            write!(formatter, "[{host}]:{port}")
        } else {
            write!(formatter, "{host}:{port}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_one_host_and_one_port() {
        let read = |text| Address::parse(text).map(|address| address.to_string());
        assert_eq!(
            [" DB.local:80", "[::1]:6379"].map(read),
            [Some("db.local:80".into()), Some("[::1]:6379".into())]
        );
        for text in ["db", ":80", "db:0", "db:70000", "db:*", "*:80", "tcp://db:80", "me@db:80", "db:80/x"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}

//! `tcp`, under the `tcp` grant; and `random`, which a sign-in needs.

use std::sync::Arc;

use anyhow::Context;
use hookproof_config::tls;
use hookproof_model::Address;
use hookproof_system::net;
use rand::Rng;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_rustls::TlsConnector;

use crate::bindings::wit::random;
use crate::bindings::wit::tcp::{Host, Trust};
use crate::bindings::wit::types::HostError;
use crate::grants::denied;
use crate::guest::{Guest, Stream};

/// In one run. They live outside the component's memory cap.
const MOST_CONNECTIONS: usize = 64;

impl Guest {
    /// It stays out if the work on it fails.
    fn take_connection(&mut self, id: u32) -> Result<(Address, Box<dyn Stream>), HostError> {
        let connection = self.connections.get_mut(id as usize).and_then(Option::take);
        connection.ok_or_else(|| HostError::Other("there is no such connection".into()))
    }
}

fn lost(address: &Address) -> String {
    format!("the connection to {address} was lost")
}

impl Host for Guest {
    async fn connect(&mut self, host: String, port: u16) -> Result<u32, HostError> {
        let address = Address::new(&host, port);
        let view = self.access.view.clone();
        if !self.component.grants.tcp.contains(&address.to_string()) {
            return Err(self
                .refuse(denied(&format!("a connection to {address}"), "tcp", &address.to_string()))
                .into());
        } else if self.connections.len() >= MOST_CONNECTIONS {
            return Err(HostError::OverLimit(format!("one run may open {MOST_CONNECTIONS} connections")));
        }
        let connecting = async {
            let stream = net::connect(&view, &address)
                .await
                .with_context(|| format!("cannot connect to {address}"))?;
            stream.set_nodelay(true)?;
            Ok(stream)
        };
        let stream = self.reading(connecting).await?;
        self.connections.push(Some((address, Box::new(stream))));
        Ok(self.connections.len() as u32 - 1)
    }

    async fn start_tls(&mut self, id: u32, trust: Trust) -> Result<(), HostError> {
        let (address, stream) = self.take_connection(id)?;
        let any_host_name = self.component.grants.any_host_name;
        let handshake = async {
            let config = match trust {
                Trust::System => tls::trusting(None)?,
                Trust::Authorities(pem) if any_host_name => tls::trusting_any_name_from(&pem)?,
                Trust::Authorities(pem) => tls::trusting(Some(&pem))?,
                Trust::Anyone => tls::trusting_anyone()?,
            };
            let connecting = TlsConnector::from(Arc::new(config))
                .connect(ServerName::try_from(address.host.clone())?, stream);
            connecting.await.with_context(|| format!("cannot set up TLS with {address}"))
        };
        let stream = self.reading(handshake).await?;
        self.connections[id as usize] = Some((address, Box::new(stream)));
        Ok(())
    }

    async fn send(&mut self, id: u32, bytes: Vec<u8>) -> Result<(), HostError> {
        let (address, mut stream) = self.take_connection(id)?;
        self.reading(async {
            stream.write_all(&bytes).await.and(stream.flush().await).with_context(|| lost(&address))
        })
        .await?;
        self.connections[id as usize] = Some((address, stream));
        Ok(())
    }

    async fn receive(&mut self, id: u32) -> Result<Vec<u8>, HostError> {
        let (address, mut stream) = self.take_connection(id)?;
        let mut bytes = Vec::with_capacity(1 << 20);
        self.reading(async { stream.read_buf(&mut bytes).await.with_context(|| lost(&address)) }).await?;
        self.connections[id as usize] = Some((address, stream));
        Ok(bytes)
    }
}

impl random::Host for Guest {
    fn next(&mut self) -> u64 {
        wasmtime_wasi::thread_rng().next_u64()
    }
}

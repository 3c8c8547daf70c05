//! TLS for the HTTP transports, with the certificate that the script holds.

use std::net::TcpStream;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value;

use crate::Result;

pub fn config(tls: &Value) -> Result<Option<Arc<ServerConfig>>> {
    let Some((certificate, key)) = tls["certificate"].as_str().zip(tls["key"].as_str()) else {
        return Ok(None);
    };
    let chain = vec![CertificateDer::from_pem_slice(certificate.as_bytes())?];
    #[allow(deprecated, reason = "ring is the provider that the host links")]
    let provider = rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::from_pem_slice(key.as_bytes())?)?;
    Ok(Some(config.into()))
}

pub fn accept(
    config: Arc<ServerConfig>,
    socket: TcpStream,
) -> Result<StreamOwned<ServerConnection, TcpStream>> {
    Ok(StreamOwned::new(ServerConnection::new(config)?, socket))
}

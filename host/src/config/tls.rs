//! Whom a TLS connection trusts.

use std::sync::Arc;

use anyhow::{Context, Result};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore, SignatureScheme, WantsVerifier,
};

/// Each names a PEM file of further authorities. Claude Code reads the first.
const AUTHORITY_FILES: [&str; 2] = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"];

pub fn provider() -> CryptoProvider {
    #[expect(
        deprecated,
        reason = "aws-lc, which would replace ring, needs more than a C compiler on some systems"
    )]
    rustls::crypto::ring::default_provider()
}

pub fn private_authorities() -> Result<Vec<CertificateDer<'static>>> {
    let mut authorities = Vec::new();
    for variable in AUTHORITY_FILES {
        if let Some(path) = std::env::var_os(variable).filter(|path| !path.is_empty()) {
            let pem = std::fs::read(&path)
                .with_context(|| format!("cannot read the file that {variable} names"))?;
            authorities
                .extend(certificates(&pem).with_context(|| format!("{variable} does not name a PEM file"))?);
        }
    }
    Ok(authorities)
}

fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>> {
    Ok(CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>()?)
}

fn builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>> {
    Ok(ClientConfig::builder_with_provider(Arc::new(provider())).with_safe_default_protocol_versions()?)
}

/// With `None`, the machine's authorities and the private ones.
pub fn trusting(pem: Option<&str>) -> Result<ClientConfig> {
    let builder = builder()?;
    let Some(pem) = pem else {
        let provider = builder.crypto_provider().clone();
        let verifier =
            rustls_platform_verifier::Verifier::new_with_extra_roots(private_authorities()?, provider)?;
        return Ok(builder
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_no_client_auth());
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates(pem.as_bytes()).context("the authorities are not PEM")?);
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

/// For a URL that asks for encryption alone, as `sslmode=require` does.
pub fn trusting_anyone() -> Result<ClientConfig> {
    let builder = builder()?;
    let anyone = Anyone(builder.crypto_provider().signature_verification_algorithms.supported_schemes());
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(anyone)).with_no_client_auth())
}

#[derive(Debug)]
struct Anyone(Vec<SignatureScheme>);

type Checked<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for Anyone {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Checked<ServerCertVerified> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.clone()
    }
}

//! Whom a TLS connection trusts.

use std::sync::Arc;

use anyhow::{Context, Result};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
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
    Ok(builder.with_root_certificates(roots_in(pem)?).with_no_client_auth())
}

fn roots_in(pem: &str) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates(pem.as_bytes()).context("the authorities are not PEM")?);
    Ok(roots)
}

/// Checks who signed the certificate and not whose it is, as `sslmode=verify-ca` does.
pub fn trusting_any_name_from(pem: &str) -> Result<ClientConfig> {
    with_any_name(Some(roots_in(pem)?))
}

/// For a URL that asks for encryption alone, as `sslmode=require` does.
pub fn trusting_anyone() -> Result<ClientConfig> {
    with_any_name(None)
}

fn with_any_name(roots: Option<RootCertStore>) -> Result<ClientConfig> {
    let builder = builder()?;
    let verifier = AnyName { roots, algorithms: builder.crypto_provider().signature_verification_algorithms };
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth())
}

#[derive(Debug)]
struct AnyName {
    /// With `None`, nothing at all is checked.
    roots: Option<RootCertStore>,
    algorithms: WebPkiSupportedAlgorithms,
}

type Checked<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for AnyName {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Checked<ServerCertVerified> {
        if let Some(roots) = &self.roots {
            let certificate = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &certificate,
                roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        match self.roots {
            Some(_) => crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms),
            None => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        match self.roots {
            Some(_) => crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms),
            None => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

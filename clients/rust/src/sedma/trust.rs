//! Trusting the certificates in SEDMA_CA_FILE, as gRPC does in other languages.
//!
//! `openssl req -x509` marks a self-signed certificate as an authority's, and rustls by itself
//! refuses such a certificate from a server even when told to trust it.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

#[derive(Debug)]
pub(crate) struct CaFile {
    certificates: Vec<CertificateDer<'static>>,
    usual: Arc<WebPkiServerVerifier>,
}

impl CaFile {
    pub fn read(path: &str) -> Result<Arc<Self>, Box<dyn std::error::Error>> {
        let certificates = CertificateDer::pem_file_iter(path)?.collect::<Result<Vec<_>, _>>()?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        if roots.is_empty() {
            return Err("it holds no PEM certificate".into());
        }
        // tonic's `tls-ring` uses this one.
        #[allow(deprecated)]
        let provider = rustls::crypto::ring::default_provider();
        let usual = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.into());
        Ok(Arc::new(CaFile {
            certificates,
            usual: usual.build()?,
        }))
    }
}

impl ServerCertVerifier for CaFile {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self
            .usual
            .verify_server_cert(server, chain, name, ocsp, now)
        {
            // That refusal comes after the dates have been checked, and before the name is.
            Err(Error::InvalidCertificate(CertificateError::Other(_)))
                if self.certificates.contains(server) =>
            {
                verify_server_name(&server.try_into()?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, server, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, server, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}

//! A certificate authority for one sandbox. Its key is never written down.

use std::sync::Arc;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new() -> Result<Self, rcgen::Error> {
        let mut parameters = CertificateParams::default();
        parameters
            .distinguished_name
            .push(DnType::CommonName, "Local Root");
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        parameters.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        CertifiedIssuer::self_signed(parameters, KeyPair::generate()?).map(Self)
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// `None` if no certificate can bear the name.
    pub fn server_for(&self, host: String) -> Option<Arc<ServerConfig>> {
        let mut parameters = CertificateParams::new([host]).ok()?;
        parameters.use_authority_key_identifier_extension = true;
        parameters.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let key = KeyPair::generate().ok()?;
        let certificate = parameters.signed_by(&key, &self.0).ok()?;
        let key = PrivatePkcs8KeyDer::from(key.serialize_der());
        #[allow(deprecated, reason = "nothing that the stand-in is sent is secret")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ServerConfig::builder_with_provider(provider);
        let builder = builder.with_safe_default_protocol_versions().ok()?;
        let chain = vec![certificate.der().clone()];
        let mut server = builder
            .with_no_client_auth()
            .with_single_cert(chain, key.into())
            .ok()?;
        // A ticket for a client that has already gone would fail before its request is read.
        server.send_tls13_tickets = 0;
        Some(Arc::new(server))
    }
}

//! The server's certificate and key.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs, io};

use pgwire::api::auth::sasl::scram::ScramServerAuth;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{self, ServerConfig, crypto};

use crate::invalid;

/// What a client must name that begins with TLS at once, so that nothing meant for another service is taken for SQL.
pub const PROTOCOL_NAME: &[u8] = b"postgresql";

pub struct Tls {
    pub(super) acceptor: TlsAcceptor,
    /// Binds a login to this certificate.
    pub(super) scram: ScramServerAuth,
}

impl Tls {
    /// Both files are PEM. The server's own certificate comes first in its file.
    pub fn load(certificate_file: &Path, key_file: &Path) -> io::Result<Tls> {
        let pem = read(certificate_file)?;
        let chain = CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>().ok();
        let chain =
            chain.filter(|it| !it.is_empty()).ok_or_else(|| bad(certificate_file, "no PEM certificate is in it"))?;
        let key = PrivateKeyDer::from_pem_slice(&read(key_file)?)
            .map_err(|_| bad(key_file, "no PEM private key without a passphrase is in it"))?;
        #[allow(deprecated, reason = "it lacks post-quantum key exchange, but is small and quick to build")]
        let provider = Arc::new(crypto::ring::default_provider());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
            .map_err(|error| match error {
                rustls::Error::InconsistentKeys(_) => bad(key_file, "it is not the key of the certificate"),
                rustls::Error::InvalidCertificate(_) => {
                    bad(certificate_file, format_args!("it must be an X.509 version 3 certificate ({error})"))
                }
                _ => bad(key_file, error),
            })?;
        config.alpn_protocols = vec![PROTOCOL_NAME.into()];
        // PostgreSQL resumes no sessions either.
        (config.send_tls13_tickets, config.session_storage) = (0, Arc::new(rustls::server::NoServerSessionStorage {}));
        let mut scram = ScramServerAuth::new();
        scram.configure_certificate(&pem).map_err(|error| bad(certificate_file, error))?;
        Ok(Tls { acceptor: Arc::new(config).into(), scram })
    }
}

fn read(file: &Path) -> io::Result<Vec<u8>> {
    let bytes = fs::read(file).map_err(|error| bad(file, error))?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).into())
}

fn bad(file: &Path, cause: impl fmt::Display) -> io::Error {
    invalid(format_args!("{}: {cause}", file.display()))
}

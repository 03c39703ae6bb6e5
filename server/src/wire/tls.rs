//! The server's certificate and key.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io};

use parking_lot::Mutex;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512, Sha512_224, Sha512_256};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{self, ServerConfig, crypto};
use tuplock_base::Error;
use tuplock_session::Engine;
use x509_cert::Certificate;
use x509_cert::der::{AnyRef, Decode, SliceReader};
use x509_cert::spki::AlgorithmIdentifierRef;

use crate::invalid;

/// A client that begins with TLS at once must name this protocol, so that no other service's traffic passes for SQL.
pub const PROTOCOL_NAME: &[u8] = b"postgresql";

/// The signature algorithm that names its hash in its parameters.
const RSA_PSS: &str = "1.2.840.113549.1.1.10";
/// The tag of the first of those parameters. Without it the hash is SHA-1.
const PSS_HASH_TAG: u8 = 0xA0;
const SHA_1: &str = "1.3.14.3.2.26";

/// Both files are PEM. They are read at the start, and again after each reload of the settings.
pub struct TlsFiles {
    certificate: PathBuf,
    key: PathBuf,
    /// The files as last loaded, with the engine's count of reloads at that time.
    loaded: Mutex<(u64, Arc<Tls>)>,
}

pub(super) struct Tls {
    pub acceptor: TlsAcceptor,
    /// The certificate's hash, which binds a login to it.
    pub end_point: Option<Vec<u8>>,
}

impl TlsFiles {
    pub fn load(certificate: PathBuf, key: PathBuf) -> io::Result<TlsFiles> {
        let loaded = Mutex::new((0, Arc::new(Tls::load(&certificate, &key)?)));
        Ok(TlsFiles { certificate, key, loaded })
    }

    /// Returns the setup for a new connection. Files that have gone bad leave the old certificate in use.
    pub(super) fn current(&self, engine: &Engine) -> Arc<Tls> {
        let (reloads, tls) = &mut *self.loaded.lock();
        let now = engine.reloads();
        if std::mem::replace(reloads, now) != now {
            match Tls::load(&self.certificate, &self.key) {
                Ok(new) => *tls = Arc::new(new),
                Err(cause) => engine
                    .log_without_session(&Error::log("SSL configuration was not reloaded").detail(cause.to_string())),
            }
        }
        tls.clone()
    }
}

impl Tls {
    /// The server's own certificate comes first in its file.
    fn load(certificate_file: &Path, key_file: &Path) -> io::Result<Tls> {
        let pem = read(certificate_file)?;
        let chain = CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>().ok();
        let chain =
            chain.filter(|it| !it.is_empty()).ok_or_else(|| bad(certificate_file, "no PEM certificate is in it"))?;
        let end_point = end_point(&chain[0]);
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
        Ok(Tls { acceptor: Arc::new(config).into(), end_point })
    }
}

/// Hashes the certificate with the function of its own signature, or with SHA-256 in place of MD5 and SHA-1 (RFC 5929).
/// A signature with no such function, such as Ed25519, allows no channel binding.
fn end_point(der: &[u8]) -> Option<Vec<u8>> {
    let certificate = Certificate::from_der(der).ok()?;
    let signature = certificate.signature_algorithm();
    let algorithm = match (signature.oid.to_string().as_str(), &signature.parameters) {
        (RSA_PSS, Some(parameters)) if parameters.value().first() == Some(&PSS_HASH_TAG) => {
            let hash = AnyRef::decode(&mut SliceReader::new(parameters.value()).ok()?).ok()?;
            AlgorithmIdentifierRef::from_der(hash.value()).ok()?.oid.to_string()
        }
        (RSA_PSS, _) => SHA_1.into(),
        (other, _) => other.into(),
    };
    // Each line has the hash function itself, then RSA with it, then ECDSA with it. The second line is MD5.
    Some(match algorithm.as_str() {
        SHA_1 | "1.2.840.113549.1.1.5" | "1.2.840.10045.4.1" => Sha256::digest(der).to_vec(),
        "1.2.840.113549.2.5" | "1.2.840.113549.1.1.4" => Sha256::digest(der).to_vec(),
        "2.16.840.1.101.3.4.2.1" | "1.2.840.113549.1.1.11" | "1.2.840.10045.4.3.2" => Sha256::digest(der).to_vec(),
        "2.16.840.1.101.3.4.2.2" | "1.2.840.113549.1.1.12" | "1.2.840.10045.4.3.3" => Sha384::digest(der).to_vec(),
        "2.16.840.1.101.3.4.2.3" | "1.2.840.113549.1.1.13" | "1.2.840.10045.4.3.4" => Sha512::digest(der).to_vec(),
        "2.16.840.1.101.3.4.2.4" | "1.2.840.113549.1.1.14" | "1.2.840.10045.4.3.1" => Sha224::digest(der).to_vec(),
        "2.16.840.1.101.3.4.2.5" | "1.2.840.113549.1.1.15" => Sha512_224::digest(der).to_vec(),
        "2.16.840.1.101.3.4.2.6" | "1.2.840.113549.1.1.16" => Sha512_256::digest(der).to_vec(),
        _ => return None,
    })
}

fn read(file: &Path) -> io::Result<Vec<u8>> {
    let bytes = fs::read(file).map_err(|error| bad(file, error))?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).into())
}

fn bad(file: &Path, cause: impl fmt::Display) -> io::Error {
    invalid(format_args!("{}: {cause}", file.display()))
}

//! Passwords, which are kept only as SCRAM-SHA-256 verifiers (RFC 5802), in PostgreSQL's text form.

use std::borrow::Cow;
use std::fmt;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use tuplock_backend::Backend;
use tuplock_base::{Error, Result, error};
use tuplock_types::Env;

const PREFIX: &str = "SCRAM-SHA-256$";
const MAX_VERIFIER_BYTES: usize = 512;

type Key = [u8; 32];

/// A verifier is enough to check a client's proof, but not to make one.
#[derive(Default)]
pub struct Verifier {
    pub iterations: u32,
    pub salt: Vec<u8>,
    pub stored_key: Key,
    pub server_key: Key,
}

impl Verifier {
    pub fn parse(text: &str) -> Option<Verifier> {
        let (parameters, keys) = text.strip_prefix(PREFIX)?.split_once('$')?;
        let ((iterations, salt), (stored_key, server_key)) = (parameters.split_once(':')?, keys.split_once(':')?);
        let key = |text| STANDARD.decode(text).ok()?.try_into().ok();
        Some(Verifier {
            iterations: iterations.parse().ok()?,
            salt: STANDARD.decode(salt).ok()?,
            stored_key: key(stored_key)?,
            server_key: key(server_key)?,
        })
    }

    /// The server's signature of an exchange, if the client's proof of it is right.
    pub fn answer(&self, exchange: &[u8], proof: Key) -> Option<Key> {
        let mut client_key = signer(&self.stored_key)(exchange);
        client_key.iter_mut().zip(proof).for_each(|(key, byte)| *key ^= byte);
        // Every byte is compared, so that the time does not tell how many are right.
        let difference = Sha256::digest(client_key).iter().zip(self.stored_key).fold(0, |sum, (a, b)| sum | (a ^ b));
        (difference == 0).then(|| signer(&self.server_key)(exchange))
    }

    /// The hashing is a loop of our own because `scram_iterations` can make it take hours.
    async fn derive(backend: &Backend, password: &str, salt: Vec<u8>, iterations: u32) -> Result<Verifier> {
        // Like clients, this uses a password unchanged if it cannot be normalized.
        let password = stringprep::saslprep(password).unwrap_or(Cow::Borrowed(password));
        let sign = signer(password.as_bytes());
        let mut round = sign(&[&salt[..], &1u32.to_be_bytes()].concat());
        let mut salted = round;
        for _ in 1..iterations {
            round = sign(&round);
            salted.iter_mut().zip(round).for_each(|(sum, byte)| *sum ^= byte);
            backend.proc.breathe().await?;
        }
        let sign = signer(&salted);
        let stored_key = Sha256::digest(sign(b"Client Key")).into();
        Ok(Verifier { iterations, salt, stored_key, server_key: sign(b"Server Key") })
    }
}

fn signer(key: &[u8]) -> impl Fn(&[u8]) -> Key + use<> {
    let keyed = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    move |message| keyed.clone().chain_update(message).finalize().into_bytes().into()
}

impl fmt::Display for Verifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [salt, stored, server] = [&self.salt[..], &self.stored_key, &self.server_key].map(|it| STANDARD.encode(it));
        write!(f, "{PREFIX}{}:{salt}${stored}:{server}", self.iterations)
    }
}

/// What a role keeps for `PASSWORD 'written'`, which may be a verifier already.
pub async fn stored_form(backend: &Backend, written: &str) -> Result<Option<String>> {
    let is_md5 = |hash: &str| hash.len() == 32 && hash.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    if written.strip_prefix("md5").is_some_and(is_md5) {
        return Err(Error::unsupported("an MD5-encrypted password").hint("Give the password itself."));
    }
    let is_empty = match Verifier::parse(written) {
        Some(_) if written.len() > MAX_VERIFIER_BYTES => {
            return Err(error!(PROGRAM_LIMIT_EXCEEDED, "encrypted password is too long")
                .detail(format!("Encrypted passwords must be no longer than {MAX_VERIFIER_BYTES} bytes.")));
        }
        Some(given) => {
            Verifier::derive(backend, "", given.salt, given.iterations).await?.server_key == given.server_key
        }
        None if written.is_empty() => true,
        None => {
            let salt = backend.entropy()?.to_le_bytes().to_vec();
            let iterations = backend.session.settings.values().scram_iterations;
            return Ok(Some(Verifier::derive(backend, written, salt, iterations).await?.to_string()));
        }
    };
    if is_empty {
        backend.notice(Error::notice("empty string is not a valid password, clearing password"));
    }
    Ok((!is_empty).then(|| written.into()))
}

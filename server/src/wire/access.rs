//! Who is asked for a password, and the SCRAM exchange in which they prove it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use bytes::{Buf, BytesMut};
use pgwire::api::auth::sasl::scram::{ScramSecret, ScramServerAuth};
use pgwire::error::PgWireError;
use pgwire::messages::startup::Authentication;
use sha2::{Digest, Sha256};
use tuplock_base::{Error, Result, bail, error};
use tuplock_sql::{Engine, Password, Verifier};

use super::socket::{Frame, Socket};
use super::tls::Tls;
use crate::worker::Life;

const SCRAM: &str = "SCRAM-SHA-256";
/// With channel binding: the proof holds only on a connection that ends at our certificate.
const SCRAM_PLUS: &str = "SCRAM-SHA-256-PLUS";
const MAX_SCRAM_BYTES: usize = 1024;
const SALT_BYTES: usize = 16;
/// How many more than `max_connections` may be logging in at once.
const SPARE_LOGINS: u32 = 500;

/// Who is asked for a password.
#[derive(Clone, Copy)]
pub enum Ask {
    Nobody,
    /// A role that has one, and everybody once the first superuser has.
    WhereSet,
    Everybody,
}

/// The rules at all of a server's doors.
pub struct Access {
    /// Has the roles, the settings and the log.
    pub(super) engine: Arc<Engine>,
    pub(super) tls: Option<Tls>,
    pub(super) life: Life,
    ask: Ask,
    /// What the salts of roles that do not exist are made from.
    secret: [u8; 32],
    logging_in: AtomicU32,
}

/// Held by a connection until it has logged in.
pub(super) struct Place<'a>(&'a AtomicU32);

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Access {
    pub fn new(engine: Arc<Engine>, ask: Ask, tls: Option<Tls>, life: Life) -> io::Result<Arc<Access>> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Arc::new(Access { engine, tls, life, ask, secret, logging_in: AtomicU32::new(0) }))
    }

    /// Strangers must not be able to take all of the process's files and memory.
    pub(super) fn take_place(&self, max_connections: u32) -> Result<Place<'_>> {
        let (before, place) = (self.logging_in.fetch_add(1, Ordering::Relaxed), Place(&self.logging_in));
        if before >= max_connections + SPARE_LOGINS {
            bail!(TOO_MANY_CONNECTIONS, "sorry, too many clients already");
        }
        Ok(place)
    }

    /// False if the client has left, as psql does to ask its user for the password.
    pub(super) async fn authenticate(&self, socket: &Socket, user: &str) -> Result<bool> {
        let password = self.engine.password(user);
        let is_asked = match self.ask {
            Ask::Nobody => false,
            Ask::WhereSet if matches!(password, Password::Valid(_) | Password::Expired(_)) => true,
            Ask::WhereSet => self.engine.first_superuser_has_password(),
            Ask::Everybody => true,
        };
        if !is_asked {
            return Ok(true);
        }
        // A login that cannot succeed goes through the same steps, and only the log says why it failed.
        let stand_in = self.stand_in(user);
        let (verifier, obstacle) = match password {
            Password::Valid(verifier) => (verifier, None),
            Password::Expired(verifier) => (verifier, Some(format!("User \"{user}\" has an expired password."))),
            Password::None => (stand_in, Some(format!("User \"{user}\" has no password assigned."))),
            Password::NoSuchRole => (stand_in, Some(format!("Role \"{user}\" does not exist."))),
        };
        match self.exchange(socket, verifier).await? {
            Proof::Abandoned => Ok(false),
            Proof::Right(signature) if obstacle.is_none() => {
                socket.write(&Authentication::SASLFinal(signature.into()));
                Ok(true)
            }
            _ => {
                let mut error = error!(INVALID_PASSWORD, "password authentication failed for user \"{user}\"");
                error.log_detail = obstacle;
                Err(error)
            }
        }
    }

    /// Its salt is the same at each attempt, as a real one is.
    fn stand_in(&self, user: &str) -> Verifier {
        let salt = Sha256::new().chain_update(self.secret).chain_update(user).finalize()[..SALT_BYTES].into();
        Verifier { iterations: self.engine.login_settings().scram_iterations, salt, ..Verifier::default() }
    }

    async fn exchange(&self, socket: &Socket, verifier: Verifier) -> Result<Proof> {
        let (scram, mechanisms) = match self.tls.as_ref().filter(|_| socket.is_secure()) {
            Some(tls) => (tls.scram.clone(), &[SCRAM_PLUS, SCRAM][..]),
            None => (ScramServerAuth::new(), &[SCRAM][..]),
        };
        let offer = Authentication::SASL(mechanisms.iter().map(|it| it.to_string()).collect());
        let Some(response) = ask(socket, offer).await? else { return Ok(Proof::Abandoned) };
        let chosen =
            |name: &&str| Some((*name == SCRAM_PLUS, response.strip_prefix(name.as_bytes())?.strip_prefix(b"\0")?));
        let (binds, mut first) = mechanisms
            .iter()
            .find_map(chosen)
            .ok_or_else(|| error!(PROTOCOL_VIOLATION, "client selected an invalid SASL authentication mechanism"))?;
        if first.try_get_u32().ok() != Some(first.len() as u32) || binds != first.starts_with(b"p=") {
            return Err(malformed());
        }
        let Verifier { iterations, salt, stored_key, server_key } = verifier;
        let (iterations, stored_key, server_key) = (iterations as usize, stored_key.into(), server_key.into());
        let secret = ScramSecret::Verifier { salt, iterations, stored_key, server_key };
        let (challenge, scram) = scram.on_client_first_message_with_secret(first, secret).map_err(|_| malformed())?;
        let Some(last) = ask(socket, Authentication::SASLContinue(challenge.into())).await? else {
            return Ok(Proof::Abandoned);
        };
        match scram.on_client_final_message(&last) {
            Ok(signature) => Ok(Proof::Right(signature)),
            Err(PgWireError::InvalidPassword(_)) => Ok(Proof::Wrong),
            Err(_) => Err(malformed()),
        }
    }
}

enum Proof {
    /// With the server's own.
    Right(String),
    Wrong,
    Abandoned,
}

async fn ask(socket: &Socket, request: Authentication) -> Result<Option<BytesMut>> {
    socket.write(&request);
    socket.flush_soon();
    match socket.frame_within(MAX_SCRAM_BYTES).await? {
        Some(Frame { kind: b'p', body }) => Ok(Some(body)),
        None | Some(Frame { kind: b'X', .. }) => Ok(None),
        Some(Frame { kind, .. }) => bail!(PROTOCOL_VIOLATION, "expected SASL response, got message type {kind}"),
    }
}

fn malformed() -> Error {
    error!(PROTOCOL_VIOLATION, "malformed SCRAM message")
}

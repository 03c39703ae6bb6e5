//! Who is asked for a password, and who gets in.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use pgwire::messages::startup::Authentication;
use sha2::{Digest, Sha256};
use tuplock_base::{Result, bail, error};
use tuplock_session::{Authentication as Method, Engine, Password, Verifier};

use super::scram::{self, Proof};
use super::socket::Socket;
use super::tls::{Tls, TlsFiles};
use crate::worker::Life;

const SALT_BYTES: usize = 16;
/// How many connections beyond `max_connections` may be logging in at once.
const SPARE_LOGINS: u32 = 500;

/// Who is asked for a password.
#[derive(Clone, Copy)]
pub enum Ask {
    Nobody,
    /// A role that has a password is asked. Once the first superuser has one, everybody is.
    WhereSet,
    Everybody,
}

/// The rules of access, which all of a server's ports share.
pub struct AccessRules {
    pub(super) engine: Arc<Engine>,
    pub(super) tls: Option<TlsFiles>,
    pub(super) life: Life,
    ask: Ask,
    /// The salts of roles that do not exist are made from this secret.
    secret: [u8; 32],
    logging_in: AtomicU32,
}

/// A connection holds this until it has logged in.
pub(super) struct LoginPermit<'a>(&'a AtomicU32);

impl Drop for LoginPermit<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl AccessRules {
    pub fn new(engine: Arc<Engine>, ask: Ask, tls: Option<TlsFiles>, life: Life) -> io::Result<Arc<AccessRules>> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Arc::new(AccessRules { engine, tls, life, ask, secret, logging_in: AtomicU32::new(0) }))
    }

    /// Strangers must not be able to take all of the process's files and memory.
    pub(super) fn take_place(&self, max_connections: u32) -> Result<LoginPermit<'_>> {
        let (before, place) = (self.logging_in.fetch_add(1, Ordering::Relaxed), LoginPermit(&self.logging_in));
        if before >= max_connections + SPARE_LOGINS {
            bail!(TOO_MANY_CONNECTIONS, "sorry, too many clients already");
        }
        Ok(place)
    }

    /// Returns `None` if the client has left, as psql does to ask its user for the password.
    pub(super) async fn authenticate(&self, socket: &Socket, tls: Option<&Tls>, user: &str) -> Result<Option<Method>> {
        let password = tuplock_session::password_of(&self.engine, user);
        let is_asked = match self.ask {
            Ask::Nobody => false,
            Ask::WhereSet if matches!(password, Password::Valid(_) | Password::Expired(_)) => true,
            Ask::WhereSet => self.engine.first_superuser_has_password(),
            Ask::Everybody => true,
        };
        if !is_asked {
            return Ok(Some(Method::Trust));
        }
        // A login that cannot succeed goes through the same steps, and only the log says why it failed.
        let stand_in = self.stand_in(user);
        let (verifier, obstacle) = match password {
            Password::Valid(verifier) => (verifier, None),
            Password::Expired(verifier) => (verifier, Some(format!("User \"{user}\" has an expired password."))),
            Password::None => (stand_in, Some(format!("User \"{user}\" has no password assigned."))),
            Password::NoSuchRole => (stand_in, Some(format!("Role \"{user}\" does not exist."))),
        };
        let end_point = tls.filter(|_| socket.is_secure()).and_then(|tls| tls.end_point.as_deref());
        match scram::exchange(socket, &verifier, end_point).await? {
            Proof::Abandoned => Ok(None),
            Proof::Right(signature) if obstacle.is_none() => {
                socket.write(&Authentication::SASLFinal(signature.into()));
                Ok(Some(Method::Scram))
            }
            _ => {
                let mut error = error!(INVALID_PASSWORD, "password authentication failed for user \"{user}\"");
                error.log_detail = obstacle;
                Err(error)
            }
        }
    }

    /// Makes up a verifier for a role that has none. Its salt is the same at each attempt, as a real one is.
    fn stand_in(&self, user: &str) -> Verifier {
        let salt = Sha256::new().chain_update(self.secret).chain_update(user).finalize()[..SALT_BYTES].into();
        Verifier { iterations: self.engine.login_settings().scram_iterations, salt, ..Verifier::default() }
    }
}

//! The keys with which a client cancels its statement, over a second connection that needs no login.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use sha2::digest::Output;
use sha2::{Digest, Sha256};
use tuplock_base::{Pid, Result, error};
use tuplock_lockmgr::{Interrupt, Proc};

/// Keeps the keys' hashes, so that the time of a comparison tells nothing of a key.
#[derive(Default)]
pub struct CancelKeys(Mutex<HashMap<Pid, Entry>>);

struct Entry {
    hash: Output<Sha256>,
    proc: Arc<Proc>,
}

/// A key is valid until it is dropped.
pub struct CancelKey<'a> {
    keys: &'a CancelKeys,
    pub pid: Pid,
    pub secret: Vec<u8>,
}

impl CancelKeys {
    /// The key comes from the operating system, since the engine's randomness can be foreseen.
    pub fn issue(&self, proc: Arc<Proc>, length: usize) -> Result<CancelKey<'_>> {
        let (pid, mut secret) = (proc.pid(), vec![0; length]);
        getrandom::fill(&mut secret).map_err(|_| error!(INTERNAL_ERROR, "could not generate random cancel key"))?;
        self.0.lock().insert(pid, Entry { hash: Sha256::digest(&secret), proc });
        Ok(CancelKey { keys: self, pid, secret })
    }

    /// With the wrong key, nothing happens.
    pub fn cancel(&self, pid: Pid, secret: &[u8]) {
        let given = Sha256::digest(secret);
        if let Some(Entry { proc, .. }) = self.0.lock().get(&pid).filter(|entry| entry.hash == given) {
            proc.interrupt(Interrupt::Cancel);
        }
    }
}

impl Drop for CancelKey<'_> {
    fn drop(&mut self) {
        self.keys.0.lock().remove(&self.pid);
    }
}

//! The snapshots that transactions have exported.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use tuplock_base::Oid;
use tuplock_settings::TransactionModes;
use tuplock_storage::SnapshotImage;

/// By name, each for as long as the transaction that exported it runs.
#[derive(Default)]
pub struct ExportedSnapshots(pub(super) Mutex<BTreeMap<String, Exported>>);

#[derive(Clone)]
pub struct Exported {
    pub image: SnapshotImage,
    pub database: Oid,
    pub modes: TransactionModes,
}

impl ExportedSnapshots {
    pub fn withdraw(&self, name: &str) {
        self.0.lock().remove(name);
    }
}

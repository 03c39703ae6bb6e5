//! A disk in memory that knows what has been flushed, and so what a crash could leave.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use parking_lot::{Mutex, MutexGuard};
use tuplock_storage::durable::{Disk, File};

/// A sector is far smaller than a real one, so that small writes tear too.
const SECTOR: usize = 32;

/// Files by name.
pub type Image = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Default)]
pub struct FakeDisk(Arc<Mutex<State>>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The step with this number fails, as on a full disk.
    FailAt(usize),
    /// Flushes do nothing for the files whose names have this prefix.
    LoseFlushes(&'static str),
    LoseFolderFlushes,
}

#[derive(Default)]
pub struct State {
    /// Each file as it is, and as it was last flushed.
    files: Vec<(Vec<u8>, Vec<u8>)>,
    names: BTreeMap<String, usize>,
    flushed_names: BTreeMap<String, usize>,
    /// Each entry is what one step did to the names, and happens whole or not at all.
    name_changes: Vec<Vec<(String, Option<usize>)>>,
    /// How many writes, flushes, renames and the like there have been.
    pub steps: usize,
    pub file_flushes: usize,
    pub fault: Option<Fault>,
    /// If set, `crashes` gets what a crash before each step could leave.
    pub random: Option<Rng>,
    pub crashes: Vec<Image>,
}

impl FakeDisk {
    pub fn holding(image: Image) -> FakeDisk {
        let names: BTreeMap<_, _> = image.keys().cloned().zip(0..).collect();
        let files = image.into_values().map(|bytes| (bytes.clone(), bytes)).collect();
        FakeDisk(Arc::new(Mutex::new(State { files, flushed_names: names.clone(), names, ..State::default() })))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock()
    }

    /// What a process that is killed leaves: all that it wrote.
    pub fn image(&self) -> Image {
        let state = self.state();
        state.names.iter().map(|(name, file)| (name.clone(), state.files[*file].0.clone())).collect()
    }

    fn step(&self) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.state();
        state.note_crash();
        state.steps += 1;
        if state.fault == Some(Fault::FailAt(state.steps)) { Err(io::ErrorKind::StorageFull.into()) } else { Ok(state) }
    }
}

fn change_names(names: &mut BTreeMap<String, usize>, change: &[(String, Option<usize>)]) {
    for (name, file) in change {
        match file {
            Some(file) => names.insert(name.clone(), *file),
            None => names.remove(name),
        };
    }
}

impl State {
    /// Any of the changes that were not flushed may be lost, whatever their order.
    pub fn note_crash(&mut self) {
        let Some(random) = &mut self.random else { return };
        let mut names = self.flushed_names.clone();
        self.name_changes.iter().filter(|_| random.bool()).for_each(|change| change_names(&mut names, change));
        let mut tear = |(written, flushed): &(Vec<u8>, Vec<u8>)| {
            let (mut left, share) = (flushed.clone(), [0.0, 0.5, 0.95, 1.0][random.usize(..4)]);
            let (shorter, longer) = (written.len().min(left.len()), written.len().max(left.len()));
            left.resize([written.len(), flushed.len(), random.usize(shorter..=longer)][random.usize(..3)], 0);
            for (sector, new) in left.chunks_mut(SECTOR).zip(written.chunks(SECTOR)).filter(|_| random.f64() < share) {
                let length = sector.len().min(new.len());
                sector[..length].copy_from_slice(&new[..length]);
            }
            left
        };
        self.crashes.push(names.into_iter().map(|(name, file)| (name, tear(&self.files[file]))).collect());
    }

    fn change_names(&mut self, change: Vec<(String, Option<usize>)>) {
        change_names(&mut self.names, &change);
        self.name_changes.push(change);
    }
}

impl Disk for FakeDisk {
    fn path(&self) -> &Path {
        Path::new("data")
    }

    fn list(&self) -> io::Result<Vec<String>> {
        Ok(self.state().names.keys().cloned().collect())
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn File>> {
        if !self.state().names.contains_key(name) {
            let mut state = self.step()?;
            let file = state.files.len();
            state.files.push(Default::default());
            state.change_names(vec![(name.into(), Some(file))]);
        }
        Ok(Box::new(FakeFile { disk: self.clone(), file: self.state().names[name], name: name.into() }))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let mut state = self.step()?;
        let file = state.names[from];
        state.change_names(vec![(from.into(), None), (to.into(), Some(file))]);
        Ok(())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.step().map(|mut state| state.change_names(vec![(name.into(), None)]))
    }

    fn flush(&self) -> io::Result<()> {
        let mut state = self.step()?;
        if state.fault != Some(Fault::LoseFolderFlushes) {
            state.flushed_names = state.names.clone();
            state.name_changes.clear();
        }
        Ok(())
    }
}

struct FakeFile {
    disk: FakeDisk,
    file: usize,
    name: String,
}

impl File for FakeFile {
    fn size(&mut self) -> io::Result<u64> {
        Ok(self.disk.state().files[self.file].0.len() as u64)
    }

    fn read(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        bytes.copy_from_slice(&self.disk.state().files[self.file].0[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let (file, range) = (&mut self.disk.step()?.files[self.file].0, offset as usize..offset as usize + bytes.len());
        file.resize(file.len().max(range.end), 0);
        file[range].copy_from_slice(bytes);
        Ok(())
    }

    fn truncate(&mut self, size: u64) -> io::Result<()> {
        self.disk.step().map(|mut state| state.files[self.file].0.truncate(size as usize))
    }

    fn flush(&mut self) -> io::Result<()> {
        let mut state = self.disk.step()?;
        state.file_flushes += 1;
        if !matches!(state.fault, Some(Fault::LoseFlushes(prefix)) if self.name.starts_with(prefix)) {
            state.files[self.file].1 = state.files[self.file].0.clone();
        }
        Ok(())
    }
}

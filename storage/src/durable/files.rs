//! Which files a directory has, and whether it is one of ours at all.

use std::io;
use std::sync::Arc;

use tuplock_base::{Error, Result, SqlState, bail, error};

use super::control::{Control, FORMAT};
use super::disk::{Disk, File};

const CONTROL: &str = "format";
/// A file has this name until it is whole.
pub const UNFINISHED: &str = "unfinished";
/// The root of a mounted volume has this entry, and still counts as empty.
const TOLERATED: &str = "lost+found";

pub fn log_name(number: u64) -> String {
    format!("log.{number:08}")
}

/// A checkpoint holds all that came before the log with its number.
pub fn checkpoint_name(number: u64) -> String {
    format!("checkpoint.{number:08}")
}

fn number_of(name: &str, prefix: &str) -> Option<u64> {
    name.strip_prefix(prefix)?.parse().ok()
}

#[derive(Clone)]
pub struct Files {
    pub disk: Arc<dyn Disk>,
    pub control: Control,
    /// The first log that counts, as the directory was found. Unless it is 1, it has a checkpoint.
    pub base: u64,
    pub last: u64,
}

impl Files {
    pub fn open(disk: Arc<dyn Disk>, salt: u32) -> Result<Files> {
        let mut files = Files { disk, control: Control { format: FORMAT, salt, last_stop: None }, base: 1, last: 1 };
        let names = files.list()?;
        if !names.iter().any(|name| name == CONTROL) {
            return files.set_up(&names).map(|()| files);
        }
        files.control = files.read_control()?;
        let newest = |prefix| names.iter().filter_map(|name| number_of(name, prefix)).max().unwrap_or(1);
        files.base = newest("checkpoint.");
        files.last = newest("log.").max(files.base).max(files.control.last_stop.map_or(1, |stop| stop.log));
        let checkpoint = (files.base > 1).then(|| checkpoint_name(files.base));
        let mut needed = (files.base..=files.last).map(log_name).chain(checkpoint);
        match needed.find(|name| !names.contains(name)) {
            Some(name) => bail!(DATA_CORRUPTED, "file \"{}\" is missing", files.path(&name)),
            None => Ok(files),
        }
    }

    /// The control file comes last, so a folder without one holds no data, or is not ours.
    fn set_up(&self, names: &[String]) -> Result<()> {
        let log = log_name(1);
        for name in names {
            if !(name == UNFINISHED || name == TOLERATED || *name == log && self.read(name)?.is_empty()) {
                let path = self.disk.path().display();
                return Err(error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "\"{path}\" is not a tuplock data directory")
                    .detail(format!("It holds \"{name}\", and no file \"{CONTROL}\"."))
                    .hint("Name an empty folder, or one that does not exist yet."));
            }
        }
        self.disk.open(&log).and_then(|_| self.disk.flush()).map_err(|error| self.failed("write", &log, error))?;
        self.write_control(self.control)
    }

    /// No checkpoint may be under way, because both files are named [`UNFINISHED`] until they are whole.
    pub fn write_control(&self, control: Control) -> Result<()> {
        let write = || {
            let mut file = self.begin_file()?;
            file.write(0, control.text().as_bytes())?;
            file.flush()?;
            self.disk.rename(UNFINISHED, CONTROL)?;
            self.disk.flush()
        };
        write().map_err(|error| self.failed("write", CONTROL, error))
    }

    fn read_control(&self) -> Result<Control> {
        let bytes = self.read(CONTROL)?;
        let text = String::from_utf8_lossy(&bytes);
        if let Some(newer) = Control::format_of(&text).filter(|format| *format > FORMAT) {
            let path = self.disk.path().display();
            return Err(error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "data directory \"{path}\" has format {newer}")
                .detail(format!("This version of tuplock reads formats up to {FORMAT}."))
                .hint("Use a newer tuplock."));
        }
        Control::parse(&text).ok_or_else(|| self.damaged(CONTROL, 0))
    }

    /// Opens an empty file named [`UNFINISHED`].
    pub fn begin_file(&self) -> io::Result<Box<dyn File>> {
        let mut file = self.disk.open(UNFINISHED)?;
        file.truncate(0).map(|()| file)
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let read = || {
            let mut file = self.disk.open(name)?;
            let mut bytes = vec![0; file.size()?.try_into().map_err(io::Error::other)?];
            file.read(0, &mut bytes).map(|()| bytes)
        };
        read().map_err(|error| self.failed("read", name, error))
    }

    /// Removes what the checkpoint with this number has made needless, once that is sure to stay.
    pub fn remove_before(&self, base: u64) -> Result<()> {
        self.disk.flush().map_err(|error| self.failed("flush", "", error))?;
        for name in self.list()? {
            let number = number_of(&name, "log.").or(number_of(&name, "checkpoint."));
            if name == UNFINISHED || number.is_some_and(|number| number < base) {
                self.disk.remove(&name).map_err(|error| self.failed("remove", &name, error))?;
            }
        }
        Ok(())
    }

    fn list(&self) -> Result<Vec<String>> {
        self.disk.list().map_err(|error| self.failed("read", "", error))
    }

    fn path(&self, name: &str) -> String {
        self.disk.path().join(name).display().to_string()
    }

    pub fn failed(&self, action: &str, name: &str, error: io::Error) -> Error {
        let code = if error.kind() == io::ErrorKind::StorageFull { SqlState::DISK_FULL } else { SqlState::IO_ERROR };
        Error::new(code, format!("could not {action} \"{}\": {error}", self.path(name)))
    }

    pub fn damaged(&self, name: &str, offset: u64) -> Error {
        error!(DATA_CORRUPTED, "file \"{}\" is damaged at offset {offset}", self.path(name))
            .hint("Restore the data directory from a copy. Nothing in it was changed.")
    }
}

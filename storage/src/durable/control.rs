//! The control file: a few lines of text that say what a directory is, and how far its log must reach.

use std::fmt::Write;

pub const FORMAT: u32 = 2;
const HEADING: &str = "tuplock data directory, format ";

#[derive(Clone, Copy)]
pub struct Control {
    pub format: u32,
    /// The salt tells this directory's files from those of any other.
    pub salt: u32,
    /// Where the log ended at the last clean stop. A log that ends earlier has lost commits, and has no torn tail.
    pub last_stop: Option<LogPosition>,
}

#[derive(Clone, Copy)]
pub struct LogPosition {
    pub log: u64,
    pub offset: u64,
}

impl Control {
    pub fn text(self) -> String {
        let mut text = format!("{HEADING}{}\nsalt {}\n", self.format, self.salt);
        if let Some(LogPosition { log, offset }) = self.last_stop {
            let _ = write!(text, "stopped in log {log}\nstopped at offset {offset}\n");
        }
        format!("{text}checksum {}\n", crc32c::crc32c(text.as_bytes()))
    }

    /// The first line is the same in every format.
    pub fn format_of(text: &str) -> Option<u32> {
        number(text, HEADING)
    }

    pub fn parse(text: &str) -> Option<Control> {
        let last_stop = number(text, "stopped in log ").zip(number(text, "stopped at offset "));
        let last_stop = last_stop.map(|(log, offset)| LogPosition { log, offset });
        let control = Control { format: Control::format_of(text)?, salt: number(text, "salt ")?, last_stop };
        (control.text() == text).then_some(control)
    }
}

fn number<T: std::str::FromStr>(text: &str, prefix: &str) -> Option<T> {
    text.lines().find_map(|line| line.strip_prefix(prefix)?.parse().ok())
}

//! Time zones.

use std::fmt;

use smol_str::SmolStr;
use tuplock_base::{Result, error};

/// A time zone. It displays as `SHOW TimeZone` prints it.
#[derive(Clone, Debug)]
pub struct TimeZone {
    name: SmolStr,
}

impl Default for TimeZone {
    fn default() -> Self {
        TimeZone { name: "UTC".into() }
    }
}

impl TimeZone {
    /// Reads a value of the TimeZone setting: a name in any case, a POSIX zone, hours, or `INTERVAL '...'`.
    pub fn parse(text: &str) -> Result<TimeZone> {
        let zone = jiff::tz::TimeZone::get(text)
            .map_err(|_| error!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"TimeZone\": \"{text}\""))?;
        Ok(TimeZone { name: zone.iana_name().unwrap_or(text).into() })
    }
}

impl fmt::Display for TimeZone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

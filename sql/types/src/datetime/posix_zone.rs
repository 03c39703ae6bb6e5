//! Reads a POSIX zone, such as `CET-1CEST,M3.5.0,M10.5.0/3`. PostgreSQL takes almost any text for its names.

use jiff::tz;

use crate::scalar::integer::split_sign;

/// No offset reaches a week.
pub const OFFSET_LIMIT: i32 = 7 * 24 * 3600;

pub struct PosixZone<'a> {
    /// The names of standard time and of daylight saving time. The second is empty if the zone has none.
    pub names: [&'a str; 2],
    /// The offset of standard time, in seconds east of Greenwich.
    pub offset: i32,
    /// How far daylight saving time is ahead.
    pub saving: i32,
    /// The dates on which daylight saving time starts and ends.
    dates: &'a str,
}

impl<'a> PosixZone<'a> {
    pub fn parse(mut text: &'a str) -> Option<PosixZone<'a>> {
        let (standard, offset) = (name(&mut text).filter(|name| !name.starts_with(':'))?, offset_east(&mut text)?);
        if text.is_empty() {
            return Some(PosixZone { names: [standard, ""], offset, saving: 0, dates: "" });
        }
        let summer = name(&mut text).filter(|name| !name.is_empty())?;
        let saving = if text.is_empty() || text.starts_with(',') { 3600 } else { offset_east(&mut text)? - offset };
        // A zone without dates follows those of the United States.
        let dates = if text.is_empty() { "M3.2.0,M11.1.0" } else { text.strip_prefix([',', ';'])? };
        Some(PosixZone { names: [standard, summer], offset, saving, dates })
    }

    /// Returns the rules that the zone would have if its standard time were UTC.
    pub fn rules(&self) -> Option<tz::TimeZone> {
        if self.names[1].is_empty() {
            return Some(tz::TimeZone::UTC);
        }
        let (sign, size, dates) = (if self.saving > 0 { '-' } else { '+' }, self.saving.abs(), self.dates);
        let (hours, minutes, seconds) = (size / 3600, size / 60 % 60, size % 60);
        tz::TimeZone::posix(&format!("STD0DST{sign}{hours}:{minutes:02}:{seconds:02},{dates}")).ok()
    }
}

fn name<'a>(text: &mut &'a str) -> Option<&'a str> {
    let name;
    (name, *text) = match text.strip_prefix('<') {
        Some(quoted) => quoted.split_once('>')?,
        None => text.split_at(text.find(|c: char| c.is_ascii_digit() || ",+-".contains(c)).unwrap_or(text.len())),
    };
    Some(name)
}

/// Reads `h`, `h:m` or `h:m:s`, which count to the west, and returns seconds to the east.
fn offset_east(text: &mut &str) -> Option<i32> {
    let (is_east, mut rest) = split_sign(text);
    let mut seconds = 0;
    for (unit, most) in [(3600, OFFSET_LIMIT / 3600 - 1), (60, 59), (1, 60)] {
        let digits;
        (digits, *text) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        seconds += unit * digits.parse::<i32>().ok().filter(|number| *number <= most)?;
        let Some(next) = text.strip_prefix(':') else { break };
        rest = next;
    }
    Some(if is_east { seconds } else { -seconds })
}

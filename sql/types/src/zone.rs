//! Time zones: the IANA database, POSIX rules and fixed offsets.
//!
//! Offsets here are seconds east of Greenwich. In a POSIX zone such as `UTC+3` the sign is the other way round.

use std::fmt;
use std::sync::Arc;

use jiff::tz::{self, AmbiguousOffset, Offset, TimeZoneDatabase};
use smol_str::SmolStr;
use tuplock_base::{Error, Result, error};

use crate::datetime::posix_zone::{OFFSET_LIMIT, PosixZone};
use crate::datetime::{DAY, SECOND, parse_interval};
use crate::datum::UNIX_TO_POSTGRES;
use crate::{IntervalStyle, Typmod};

/// A time zone. It displays as `SHOW TimeZone` prints it.
#[derive(Clone, Debug)]
pub struct TimeZone {
    name: SmolStr,
    rules: tz::TimeZone,
    /// This is added to every offset of `rules`, which cannot hold more than a day.
    shift: i32,
    /// The abbreviations of standard and of daylight saving time, for a zone that is not in the database.
    abbreviations: Option<Arc<[SmolStr; 2]>>,
}

/// Abbreviations accepted in input, by their offset in minutes.
const ABBREVIATIONS: [(i32, &str); 30] = [
    (-600, "hst"),
    (-540, "akst"),
    (-480, "akdt pst"),
    (-420, "mst pdt"),
    (-360, "cst mdt"),
    (-300, "cdt cot est pet"),
    (-240, "ast bot edt"),
    (-210, "nst"),
    (-180, "adt art brt uyt"),
    (-150, "ndt"),
    (-120, "brst"),
    (0, "gmt uct ut utc wet z zulu"),
    (60, "bst cet met mez wat wetdst"),
    (120, "cest cetdst eet ist mest mesz metdst sast"),
    (180, "eat eest eetdst idt msk"),
    (210, "irt"),
    (240, "msd"),
    (270, "aft"),
    (300, "pkt uzt"),
    (345, "npt"),
    (360, "bdt"),
    (420, "ict"),
    (480, "awst hkt myt pht sgt"),
    (540, "jst kst"),
    (570, "acst"),
    (600, "aest"),
    (630, "acdt"),
    (660, "aedt"),
    (720, "nzst nzt"),
    (780, "nzdt"),
];

impl Default for TimeZone {
    fn default() -> Self {
        TimeZone { name: "UTC".into(), rules: tz::TimeZone::UTC, shift: 0, abbreviations: None }
    }
}

impl TimeZone {
    /// Reads a value of the TimeZone setting: a name in any case, a POSIX zone, hours, or `INTERVAL '...'`.
    pub fn parse(text: &str) -> Result<TimeZone> {
        let invalid = || error!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"TimeZone\": \"{text}\"");
        let seconds = if let Some(quoted) = text.to_ascii_lowercase().strip_prefix("interval") {
            let interval = parse_interval(quoted.trim().trim_matches('\''), Typmod::NONE, IntervalStyle::Postgres)?;
            if interval.months != 0 || interval.days != 0 {
                let unit = if interval.months != 0 { "months" } else { "days" };
                return Err(invalid().detail(format!("Cannot specify {unit} in time zone interval.")));
            }
            interval.micros / SECOND
        } else if let Some(hours) = text.parse::<f64>().ok().filter(|hours| hours.is_finite()) {
            (hours * 3600.0) as i64
        } else {
            return TimeZone::named(text).ok_or_else(invalid);
        };
        let zone = TimeZone::fixed(seconds).filter(|zone| zone.shift.abs() < OFFSET_LIMIT);
        zone.ok_or_else(|| invalid().detail("UTC timezone offset is out of range."))
    }

    /// Lists the zones of the database, in the order of their names.
    pub fn all() -> impl Iterator<Item = TimeZone> {
        let mut names: Vec<String> = TimeZoneDatabase::bundled().available().map(|it| it.to_string()).collect();
        names.sort_unstable();
        names.into_iter().filter_map(|name| TimeZone::named(&name))
    }

    /// Returns the abbreviation and offset at a Unix time in microseconds, and whether it is daylight saving time.
    pub fn state_at(&self, unix: i64) -> (String, i32, bool) {
        let info = self.rules.to_offset_info(jiff::Timestamp::from_microsecond(unix).unwrap_or_default());
        (info.abbreviation().into(), info.offset().seconds(), info.dst().is_dst())
    }

    /// Whether local time has always been UTC, and always will be.
    pub fn is_always_utc(&self) -> bool {
        let start = jiff::Timestamp::MIN;
        self.rules.to_offset(start).is_zero()
            && self.shift == 0
            && self.rules.following(start).all(|change| change.offset().is_zero())
    }

    pub(crate) fn is_fixed(&self) -> bool {
        self.rules.following(jiff::Timestamp::MIN).next().is_none()
    }

    pub(crate) fn fixed(seconds: i64) -> Option<TimeZone> {
        // The difference of two offsets must fit too.
        let shift = i32::try_from(seconds).ok().filter(|it| it.unsigned_abs() < 1 << 30)?;
        let abbreviation = format_offset(shift);
        let name = format!("<{abbreviation}>{}{}", if seconds < 0 { '+' } else { '-' }, &abbreviation[1..]);
        let abbreviations = Some(Arc::new([abbreviation.into(), SmolStr::default()]));
        Some(TimeZone { name: name.into(), rules: tz::TimeZone::UTC, shift, abbreviations })
    }

    /// Finds a zone of the database, or reads a POSIX zone.
    pub(crate) fn named(text: &str) -> Option<TimeZone> {
        if let Some(rules) = TimeZoneDatabase::bundled().get(text).ok().filter(|rules| !rules.is_unknown()) {
            return Some(TimeZone { name: rules.iana_name().unwrap_or(text).into(), rules, ..TimeZone::default() });
        }
        let name = SmolStr::from(text.to_ascii_uppercase());
        let zone = PosixZone::parse(&name)?;
        let abbreviations = Some(Arc::new(zone.names.map(SmolStr::from)));
        Some(TimeZone { rules: zone.rules()?, shift: zone.offset, abbreviations, name })
    }

    pub(crate) fn abbreviated(text: &str) -> Option<TimeZone> {
        let found =
            ABBREVIATIONS.iter().find(|(_, names)| names.split(' ').any(|name| name.eq_ignore_ascii_case(text)));
        TimeZone::fixed(i64::from(found?.0) * 60)
    }

    /// Finds a zone named in a timestamp or after AT TIME ZONE, where an abbreviation such as `PST` also serves.
    pub(crate) fn lookup(text: &str) -> Option<TimeZone> {
        TimeZone::abbreviated(text).or_else(|| TimeZone::named(text))
    }

    pub(crate) fn require(text: &str) -> Result<TimeZone> {
        const MAX_BYTES: usize = 255;
        let text = &text[..text.floor_char_boundary(MAX_BYTES)];
        TimeZone::lookup(text).ok_or_else(|| TimeZone::unknown(text))
    }

    pub(crate) fn unknown(text: &str) -> Error {
        match PosixZone::parse(text).is_some_and(|zone| zone.saving.abs() >= 25 * 3600) {
            true => Error::unsupported("daylight saving of more than a day"),
            false => error!(INVALID_PARAMETER_VALUE, "time zone \"{text}\" not recognized"),
        }
    }

    pub(crate) fn offset_at(&self, utc: i64) -> i32 {
        self.shift + self.rules.to_offset(self.shifted(utc)).seconds()
    }

    pub(crate) fn abbreviation_at(&self, utc: i64) -> SmolStr {
        let info = self.rules.to_offset_info(self.shifted(utc));
        let own = self.abbreviations.as_ref().map(|names| names[usize::from(info.dst().is_dst())].clone());
        own.unwrap_or_else(|| info.abbreviation().into())
    }

    fn shifted(&self, utc: i64) -> jiff::Timestamp {
        instant(utc.saturating_add(i64::from(self.shift) * SECOND))
    }

    /// The offset of a local time. One that was skipped takes the offset before the change, and one that came twice
    /// takes the offset after it.
    pub(crate) fn offset_of_local(&self, local: i64) -> i32 {
        match self.rules.to_ambiguous_timestamp(Offset::UTC.to_datetime(instant(local))).offset() {
            AmbiguousOffset::Unambiguous { offset }
            | AmbiguousOffset::Gap { before: offset, .. }
            | AmbiguousOffset::Fold { after: offset, .. } => self.shift + offset.seconds(),
        }
    }
}

/// jiff ends at the year 9999, so a later time is moved back by cycles of 400 years, over which the calendar repeats.
fn instant(timestamp: i64) -> jiff::Timestamp {
    const CYCLE: i64 = 146_097 * DAY;
    let near = if timestamp > 2 * CYCLE { CYCLE + timestamp % CYCLE } else { timestamp };
    jiff::Timestamp::from_second(near.div_euclid(SECOND) + UNIX_TO_POSTGRES / SECOND).unwrap_or_default()
}

/// Prints an offset as `+02`, `-03:30` or `+00:53:28`.
pub(crate) fn format_offset(seconds: i32) -> String {
    let (sign, size) = (if seconds < 0 { '-' } else { '+' }, seconds.abs());
    match (size / 3600, size / 60 % 60, size % 60) {
        (hours, 0, 0) => format!("{sign}{hours:02}"),
        (hours, minutes, 0) => format!("{sign}{hours:02}:{minutes:02}"),
        (hours, minutes, seconds) => format!("{sign}{hours:02}:{minutes:02}:{seconds:02}"),
    }
}

impl fmt::Display for TimeZone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

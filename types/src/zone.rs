//! Time zones: the IANA database, POSIX rules and fixed offsets.
//!
//! Offsets here are seconds east of Greenwich. In a POSIX zone such as `UTC+3` the sign is the other way round.

use std::fmt;

use jiff::tz::{self, AmbiguousOffset, Offset, TimeZoneDatabase};
use smol_str::SmolStr;
use tuplock_base::{Error, Result, error};

use crate::datetime::{DAY, SECOND, parse_interval};
use crate::datum::UNIX_TO_POSTGRES;
use crate::scalar::integer::split_sign;
use crate::{IntervalStyle, Typmod};

/// A time zone. It displays as `SHOW TimeZone` prints it.
#[derive(Clone, Debug)]
pub struct TimeZone {
    name: SmolStr,
    rules: tz::TimeZone,
    /// Of a fixed offset that is not in the database.
    abbreviation: Option<SmolStr>,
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
        TimeZone { name: "UTC".into(), rules: tz::TimeZone::UTC, abbreviation: None }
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
        TimeZone::fixed(seconds).ok_or_else(|| invalid().detail("UTC timezone offset is out of range."))
    }

    /// Those of the database, by name.
    pub fn all() -> impl Iterator<Item = TimeZone> {
        let mut names: Vec<String> = TimeZoneDatabase::bundled().available().map(|it| it.to_string()).collect();
        names.sort_unstable();
        names.into_iter().filter_map(|name| TimeZone::named(&name))
    }

    /// Its abbreviation and offset at a Unix time in microseconds, and whether that is daylight saving time.
    pub fn state_at(&self, unix: i64) -> (String, i32, bool) {
        let info = self.rules.to_offset_info(jiff::Timestamp::from_microsecond(unix).unwrap_or_default());
        (info.abbreviation().into(), info.offset().seconds(), info.dst().is_dst())
    }

    /// Whether local time has always been UTC, and always will be.
    pub fn is_always_utc(&self) -> bool {
        let start = jiff::Timestamp::MIN;
        self.rules.to_offset(start).is_zero() && self.rules.following(start).all(|change| change.offset().is_zero())
    }

    pub(crate) fn is_fixed(&self) -> bool {
        self.rules.following(jiff::Timestamp::MIN).next().is_none()
    }

    pub(crate) fn fixed(seconds: i64) -> Option<TimeZone> {
        let offset = Offset::from_seconds(seconds.try_into().ok()?).ok()?;
        let abbreviation = format_offset(offset.seconds());
        let name = format!("<{abbreviation}>{}{}", if seconds < 0 { '+' } else { '-' }, &abbreviation[1..]);
        Some(TimeZone { name: name.into(), rules: offset.to_time_zone(), abbreviation: Some(abbreviation.into()) })
    }

    /// A zone of the database, or a POSIX zone.
    pub(crate) fn named(text: &str) -> Option<TimeZone> {
        if let Some(rules) = TimeZoneDatabase::bundled().get(text).ok().filter(|rules| !rules.is_unknown()) {
            return Some(TimeZone { name: rules.iana_name().unwrap_or(text).into(), rules, abbreviation: None });
        }
        let name = SmolStr::from(text.to_ascii_uppercase());
        let (abbreviation, rest) = match name.strip_prefix('<') {
            Some(rest) => rest.split_once('>')?,
            None => name.split_at(name.find(|c: char| !c.is_ascii_alphabetic())?),
        };
        let (negative, clock) = split_sign(rest);
        let parts: Option<Vec<u8>> = clock.splitn(3, ':').map(|part| part.parse().ok()).collect();
        let Some(parts) = parts.filter(|parts| parts[1..].iter().all(|&part| part < 60)) else {
            // Without rules, daylight saving time is that of the United States.
            let rules = tz::TimeZone::posix(&name).or_else(|_| tz::TimeZone::posix(&format!("{name},M3.2.0,M11.1.0")));
            return Some(TimeZone { rules: rules.ok()?, name, abbreviation: None });
        };
        let west: i64 = parts.iter().zip([3600, 60, 1]).map(|(&part, unit)| i64::from(part) * unit).sum();
        let fixed = TimeZone::fixed(if negative { west } else { -west })?;
        Some(TimeZone { abbreviation: Some(abbreviation.into()), name, ..fixed })
    }

    /// A zone in a timestamp or after AT TIME ZONE, where an abbreviation such as `PST` also serves.
    pub(crate) fn lookup(text: &str) -> Option<TimeZone> {
        match ABBREVIATIONS.iter().find(|(_, names)| names.split(' ').any(|name| name.eq_ignore_ascii_case(text))) {
            Some(&(minutes, _)) => TimeZone::fixed(i64::from(minutes) * 60),
            None => TimeZone::named(text),
        }
    }

    pub(crate) fn require(text: &str) -> Result<TimeZone> {
        TimeZone::lookup(text).ok_or_else(|| TimeZone::unknown(text))
    }

    pub(crate) fn unknown(text: &str) -> Error {
        // PostgreSQL takes almost any text with a number in it for a POSIX zone.
        let may_be_posix = text
            .trim_start_matches(|c: char| !c.is_ascii_digit() && c != ',')
            .starts_with(|c: char| c.is_ascii_digit());
        match may_be_posix {
            true => Error::unsupported(format_args!("the time zone \"{text}\"")),
            false => error!(INVALID_PARAMETER_VALUE, "time zone \"{text}\" not recognized"),
        }
    }

    pub(crate) fn offset_at(&self, utc: i64) -> i32 {
        self.rules.to_offset(instant(utc)).seconds()
    }

    pub(crate) fn abbreviation_at(&self, utc: i64) -> SmolStr {
        self.abbreviation.clone().unwrap_or_else(|| self.rules.to_offset_info(instant(utc)).abbreviation().into())
    }

    /// The offset of a local time. One that was skipped takes the offset before the change, and one that came twice
    /// takes the offset after it.
    pub(crate) fn offset_of_local(&self, local: i64) -> i32 {
        match self.rules.to_ambiguous_timestamp(Offset::UTC.to_datetime(instant(local))).offset() {
            AmbiguousOffset::Unambiguous { offset }
            | AmbiguousOffset::Gap { before: offset, .. }
            | AmbiguousOffset::Fold { after: offset, .. } => offset.seconds(),
        }
    }
}

/// jiff ends at the year 9999, so a later time is moved back by cycles of 400 years, over which the calendar repeats.
fn instant(timestamp: i64) -> jiff::Timestamp {
    const CYCLE: i64 = 146_097 * DAY;
    let near = if timestamp > 2 * CYCLE { CYCLE + timestamp % CYCLE } else { timestamp };
    jiff::Timestamp::from_second(near.div_euclid(SECOND) + UNIX_TO_POSTGRES / SECOND).unwrap_or_default()
}

/// `+02`, `-03:30` or `+00:53:28`.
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

//! The units of intervals, `extract` and `date_trunc`, in all their spellings.

use super::{HOUR, MINUTE, SECOND};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
    Decade,
    Century,
    Millennium,
    Epoch,
    Julian,
    DayOfWeek,
    IsoDayOfWeek,
    DayOfYear,
    IsoYear,
    Zone,
    ZoneHour,
    ZoneMinute,
}

/// Only the first ten letters of a word count.
const SPELLINGS: [(Unit, &str); 22] = [
    (Unit::Day, "d day days"),
    (Unit::Hour, "h hour hours hr hrs"),
    (Unit::Minute, "m min mins minute minutes"),
    (Unit::Second, "s sec second seconds secs"),
    (Unit::Millisecond, "millisecon ms msec msecond mseconds msecs"),
    (Unit::Microsecond, "microsecon us usec usecond useconds usecs"),
    (Unit::Week, "w week weeks"),
    (Unit::Month, "mon mons month months"),
    (Unit::Quarter, "qtr quarter"),
    (Unit::Year, "y year years yr yrs"),
    (Unit::Decade, "dec decade decades decs"),
    (Unit::Century, "c cent centuries century"),
    (Unit::Millennium, "mil millennia millennium mils"),
    (Unit::Epoch, "epoch"),
    (Unit::Julian, "j jd julian"),
    (Unit::DayOfWeek, "dow"),
    (Unit::IsoDayOfWeek, "isodow"),
    (Unit::DayOfYear, "doy"),
    (Unit::IsoYear, "isoyear"),
    (Unit::Zone, "timezone"),
    (Unit::ZoneHour, "timezone_h"),
    (Unit::ZoneMinute, "timezone_m"),
];

impl Unit {
    pub fn parse(word: &str) -> Option<Unit> {
        let word = &word[..word.floor_char_boundary(10)];
        SPELLINGS
            .iter()
            .find(|(_, names)| names.split(' ').any(|name| name.eq_ignore_ascii_case(word)))
            .map(|entry| entry.0)
    }

    /// Returns the length in microseconds of a unit shorter than a day.
    pub fn micros(self) -> Option<i64> {
        [1, 1000, SECOND, MINUTE, HOUR].get(self as usize).copied()
    }

    /// Returns the length in months of a unit that is a month or longer.
    pub fn months(self) -> Option<i64> {
        [1, 3, 12, 120, 1200, 12_000].get((self as usize).checked_sub(Unit::Month as usize)?).copied()
    }
}

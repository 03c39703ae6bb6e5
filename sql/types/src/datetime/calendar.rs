//! The proleptic Gregorian calendar, over a wider range than date libraries offer.

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

const DAYS_IN_400_YEARS: i64 = 146_097;

/// A calendar date, in which year 0 is 1 BC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

pub fn days_in_month(year: i64, month: i64) -> i64 {
    match month {
        2 => 28 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// The day on which a year begins.
pub fn new_year(year: i64) -> i64 {
    let since = year - 2000;
    365 * since + (since + 3).div_euclid(4) - (since + 99).div_euclid(100) + (since + 399).div_euclid(400)
}

/// Sunday is 0.
pub fn weekday(days: i64) -> i64 {
    (days + 6).rem_euclid(7)
}

/// Monday is 1 and Sunday is 7.
pub fn iso_weekday(days: i64) -> i64 {
    weekday(days - 1) + 1
}

/// The ISO year and week. A week belongs to the year of its Thursday.
pub fn iso_week(days: i64) -> (i64, i64) {
    let thursday = days + 4 - iso_weekday(days);
    let year = Civil::from_days(thursday).year;
    (year, (thursday - new_year(year)) / 7 + 1)
}

/// Returns the year as people number it, with no year between 1 BC (here -1) and AD 1.
pub fn common_year(year: i64) -> i64 {
    if year > 0 { year } else { year - 1 }
}

/// Returns the century or millennium of a year. As with years, there is no number 0.
pub fn period(year: i64, length: i64) -> i64 {
    common_year((year - 1).div_euclid(length) + 1)
}

impl Civil {
    pub fn from_days(days: i64) -> Civil {
        // The estimate is off by one at most.
        let estimate = 2000 + (days * 400).div_euclid(DAYS_IN_400_YEARS);
        let year = estimate - i64::from(days < new_year(estimate)) + i64::from(days >= new_year(estimate + 1));
        let mut date = Civil { year, month: 1, day: days - new_year(year) + 1 };
        while date.day > days_in_month(year, date.month) {
            date.day -= days_in_month(year, date.month);
            date.month += 1;
        }
        date
    }

    pub fn days(self) -> i64 {
        new_year(self.year) + self.day_of_year() - 1
    }

    pub fn day_of_year(self) -> i64 {
        (1..self.month).map(|month| days_in_month(self.year, month)).sum::<i64>() + self.day
    }

    pub fn is_valid(self) -> bool {
        (1..=12).contains(&self.month) && (1..=days_in_month(self.year, self.month)).contains(&self.day)
    }
}

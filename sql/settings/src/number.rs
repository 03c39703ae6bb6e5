//! Numbers with units, such as `1.5s` and `64MB`.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Bytes,
    Kilobytes,
    Pages,
    Megabytes,
    Milliseconds,
    Seconds,
}

/// A text that is no valid number, and the HINT for it.
type Hint = Option<&'static str>;

const KB: f64 = 1024.0;
const MEMORY: &[(&str, f64)] =
    &[("TB", KB * KB * KB * KB), ("GB", KB * KB * KB), ("MB", KB * KB), ("kB", KB), ("B", 1.0)];
const TIME: &[(&str, f64)] = &[("d", 864e8), ("h", 36e8), ("min", 6e7), ("s", 1e6), ("ms", 1e3), ("us", 1.0)];

impl Unit {
    pub fn as_str(self) -> &'static str {
        match self {
            Unit::Bytes => "B",
            Unit::Kilobytes => "kB",
            Unit::Pages => "8kB",
            Unit::Megabytes => "MB",
            Unit::Milliseconds => "ms",
            Unit::Seconds => "s",
        }
    }

    /// The units that measure the same thing, largest first, and this one's size on their scale.
    fn scale(self) -> (&'static [(&'static str, f64)], f64) {
        match self {
            Unit::Bytes => (MEMORY, 1.0),
            Unit::Kilobytes => (MEMORY, KB),
            Unit::Pages => (MEMORY, 8.0 * KB),
            Unit::Megabytes => (MEMORY, KB * KB),
            Unit::Milliseconds => (TIME, 1e3),
            Unit::Seconds => (TIME, 1e6),
        }
    }

    fn hint(self) -> &'static str {
        match self {
            Unit::Milliseconds | Unit::Seconds => {
                r#"Valid units for this parameter are "us", "ms", "s", "min", "h", and "d"."#
            }
            _ => r#"Valid units for this parameter are "B", "kB", "MB", "GB", and "TB"."#,
        }
    }

    /// A fraction is first rounded to a whole number of the next smaller unit.
    fn convert(self, number: f64, written: &str) -> Option<f64> {
        let (units, own) = self.scale();
        let index = units.iter().position(|(name, _)| *name == written)?;
        let amount = number * units[index].1;
        let rounded = units.get(index + 1).map_or(amount, |(_, step)| (amount / step).round_ties_even() * step);
        Some(rounded / own)
    }

    pub fn largest_for(self, number: f64) -> (f64, &'static str) {
        let (units, own) = self.scale();
        let mut candidates = units.iter().map(|(name, size)| (number * own / size, *name));
        let smallest = candidates.next_back().unwrap_or((number, ""));
        candidates.find(|(number, _)| number.fract() == 0.0).unwrap_or(smallest)
    }
}

pub fn parse_integer(text: &str, unit: Option<Unit>) -> Result<i32, Hint> {
    let text = text.trim_ascii_start();
    let whole = leading_integer(text).filter(|(_, rest)| !rest.starts_with(['.', 'e', 'E']));
    let number = apply_unit(whole.or_else(|| leading_real(text)), unit)?.round_ties_even();
    if number < f64::from(i32::MIN) || number > f64::from(i32::MAX) {
        return Err(Some("Value exceeds integer range."));
    }
    Ok(number as i32)
}

pub fn parse_real(text: &str, unit: Option<Unit>) -> Result<f64, Hint> {
    apply_unit(leading_real(text.trim_ascii_start()), unit)
}

fn apply_unit(parsed: Option<(f64, &str)>, unit: Option<Unit>) -> Result<f64, Hint> {
    let (number, rest) = parsed.ok_or(None)?;
    match (rest.trim_ascii(), unit) {
        ("", _) => Ok(number),
        (_, None) => Err(None),
        (written, Some(unit)) => unit.convert(number, written).ok_or(Some(unit.hint())),
    }
}

/// An integer as C writes it, so `0x10` and `020` are both 16, and the text after it.
fn leading_integer(text: &str) -> Option<(f64, &str)> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.strip_prefix("0x").or_else(|| unsigned.strip_prefix("0X")) {
        Some(digits) => (16, digits),
        None if unsigned.starts_with('0') => (8, unsigned),
        None => (10, unsigned),
    };
    let (digits, rest) = digits.split_at(digits.find(|c: char| !c.is_digit(radix)).unwrap_or(digits.len()));
    let number = u64::from_str_radix(digits, radix).ok()? as f64;
    Some((if text.starts_with('-') { -number } else { number }, rest))
}

fn leading_real(text: &str) -> Option<(f64, &str)> {
    let whole = text.trim_ascii_end().parse::<f64>().ok().map(|number| (number, ""));
    let (number, rest) = whole.or_else(|| {
        let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c))?);
        Some((number.parse().ok()?, rest))
    })?;
    (!number.is_nan()).then_some((number, rest))
}

/// Six significant digits, as C's `%g` prints them.
pub fn general(number: f64) -> String {
    let scientific = format!("{number:.5e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return if number < 0.0 { "-Infinity" } else { "Infinity" }.into();
    };
    let exponent: i32 = exponent.parse().unwrap_or_default();
    if (-4..6).contains(&exponent) {
        scientific.parse::<f64>().unwrap_or(number).to_string()
    } else {
        format!("{}e{exponent:+03}", mantissa.trim_end_matches('0').trim_end_matches('.'))
    }
}

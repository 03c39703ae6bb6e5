//! Turns values into numbers, to tell how far into a histogram's bin one lies.

use tuplock_types::{Datum, Type};

const MICROS_PER_DAY: f64 = 86_400e6;

/// Returns where `value` lies between `low` and `high`, from 0 to 1. For a type with no scale that is the middle.
pub fn position(ty: Type, value: &Datum, low: &Datum, high: &Datum) -> f64 {
    match scaled(ty.base(), [value, low, high]) {
        Some([_, low, high]) if high <= low => 0.5,
        Some([value, low, _]) if value <= low => 0.0,
        Some([value, _, high]) if value >= high => 1.0,
        Some([value, low, high]) => {
            Some((value - low) / (high - low)).filter(|it| (0.0..=1.0).contains(it)).unwrap_or(0.5)
        }
        None => 0.5,
    }
}

fn scaled(ty: Type, values: [&Datum; 3]) -> Option<[f64; 3]> {
    match (ty, values) {
        (Type::TEXT | Type::VARCHAR | Type::BPCHAR | Type::NAME | Type::BYTEA, _) => {
            let [Some(value), Some(low), Some(high)] = values.map(bytes) else { return None };
            let all = [value, low, high];
            Some(if ty == Type::BYTEA { fractions(all, (0, 255), 10) } else { of_strings(all) })
        }
        (Type::CHAR, [Datum::Int(value), Datum::Int(low), Datum::Int(high)]) => {
            Some(of_strings([&[*value as u8], &[*low as u8], &[*high as u8]]))
        }
        _ if ty.is_enum() || ty == Type::MONEY || !ty.is_builtin() => None,
        _ => Some([number(values[0])?, number(values[1])?, number(values[2])?]),
    }
}

pub fn bytes(value: &Datum) -> Option<&[u8]> {
    match value {
        Datum::Text(_) | Datum::Bpchar(_) => Some(value.as_str().as_bytes()),
        Datum::Bytea(bytes) => Some(bytes),
        _ => None,
    }
}

fn number(value: &Datum) -> Option<f64> {
    let append = |first: f64, bytes: &[u8]| bytes.iter().fold(first, |sum, byte| sum * 256.0 + f64::from(*byte));
    Some(match value {
        Datum::Bool(value) => f64::from(*value),
        Datum::Int(value) | Datum::Time(value) | Datum::Timestamp(value) => *value as f64,
        Datum::Float(value) => *value,
        Datum::Numeric(value) => value.to_f64(),
        Datum::Date(i32::MIN) => f64::MIN,
        Datum::Date(i32::MAX) => f64::MAX,
        Datum::Date(days) => f64::from(*days) * MICROS_PER_DAY,
        Datum::TimeTz(time, offset) => *time as f64 - f64::from(*offset) * 1e6,
        Datum::Interval(it) => {
            it.micros as f64
                + f64::from(it.days) * MICROS_PER_DAY
                + f64::from(it.months) * (365.25 / 12.0 * MICROS_PER_DAY)
        }
        Datum::Inet(inet) if inet.width() == 32 => append(2.0, &inet.bits().to_be_bytes()[..4]),
        Datum::Inet(inet) => append(3.0, &inet.bits().to_be_bytes()[..5]),
        // These are the bytes of a MAC address.
        Datum::Bytea(bytes) => append(0.0, bytes),
        _ => return None,
    })
}

/// The digits are the characters in the range that the bounds use, with all of a class if they use some of it.
fn of_strings(all @ [_, low, high]: [&[u8]; 3]) -> [f64; 3] {
    let start = high.first().copied().unwrap_or(0);
    let (mut first, mut last) = low.iter().chain(high).fold((start, start), |(a, b), it| (a.min(*it), b.max(*it)));
    for (from, to) in [(b'A', b'Z'), (b'a', b'z'), (b'0', b'9')] {
        if first <= to && last >= from {
            (first, last) = (first.min(from), last.max(to));
        }
    }
    fractions(all, if last - first < 9 { (b' ', 127) } else { (first, last) }, 12)
}

/// Reads what follows the common prefix as the digits of a fraction.
fn fractions(all @ [value, low, high]: [&[u8]; 3], (first, last): (u8, u8), digits: usize) -> [f64; 3] {
    let shared = value.iter().zip(low).zip(high).take_while(|((a, b), c)| a == b && b == c).count();
    let base = f64::from(last - first) + 1.0;
    all.map(|bytes| {
        let add = |(sum, unit): (f64, f64), byte: &u8| {
            (sum + (f64::from(*byte) - f64::from(first)).clamp(-1.0, base) / unit, unit * base)
        };
        bytes[shared..].iter().take(digits).fold((0.0, base), add).0
    })
}

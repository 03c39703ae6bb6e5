//! `to_char` and `to_number`, with templates such as `FM9,990.00`.

use tuplock_base::{Error, Result, bail};

use crate::datetime::template::ordinal_suffix;
use crate::numeric::Rounding;
use crate::{Builtin, Call, Datum, Numeric, Type};

pub const FUNCTIONS: &[Builtin] = functions! {
    "to_char"(INT4, TEXT) -> TEXT .stable() = to_char;
    "to_char"(INT8, TEXT) -> TEXT .stable() = to_char;
    "to_char"(FLOAT4, TEXT) -> TEXT .stable() = to_char;
    "to_char"(FLOAT8, TEXT) -> TEXT .stable() = to_char;
    "to_char"(NUMERIC, TEXT) -> TEXT .stable() = to_char;
    "to_number"(TEXT, TEXT) -> NUMERIC .stable() = to_number;
};

#[derive(Clone, Copy, PartialEq)]
enum Item {
    /// `9`: blank if it would be a leading zero.
    Digit,
    /// `0`
    Zero,
    Point,
    Group,
    /// `S`: next to the number.
    Sign,
    /// `MI`, `PL` and `SG`: what stands here for a negative number, and for any other.
    FixedSign(char, char),
    Ordinal(&'static str),
    /// `FM`
    Compact,
    Literal(char),
}

use Item::*;

const PATTERNS: [(&str, Option<Item>); 20] = [
    ("9", Some(Digit)),
    ("0", Some(Zero)),
    (".", Some(Point)),
    ("D", Some(Point)),
    (",", Some(Group)),
    ("G", Some(Group)),
    ("FM", Some(Compact)),
    ("MI", Some(FixedSign('-', ' '))),
    ("SG", Some(FixedSign('-', '+'))),
    ("SP", None),
    ("S", Some(Sign)),
    ("TH", Some(Ordinal("TH"))),
    // The C locale has no currency symbol.
    ("L", Some(Literal(' '))),
    ("B", None),
    ("C", None),
    ("PL", None),
    ("PR", None),
    ("RN", None),
    ("EEEE", None),
    ("V", None),
];

fn items(mut template: &str) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    while let Some(first) = template.chars().next() {
        let found =
            PATTERNS.iter().find(|(name, _)| template.get(..name.len()).is_some_and(|t| t.eq_ignore_ascii_case(name)));
        let (literal, rest) = match found {
            Some((name, None)) => return Err(Error::unsupported(format_args!("the pattern {name} for numbers"))),
            Some(&(name, Some(item))) => {
                items.push(if template.starts_with("th") { Ordinal("th") } else { item });
                ("", &template[name.len()..])
            }
            None if first == '"' => {
                let mut chars = template[1..].chars();
                while let Some(c) = chars.next().filter(|c| *c != '"') {
                    items.push(Literal(if c == '\\' { chars.next().unwrap_or(c) } else { c }));
                }
                ("", chars.as_str())
            }
            None if template.starts_with("\\\"") => template[1..].split_at(1),
            None => template.split_at(first.len_utf8()),
        };
        items.extend(literal.chars().map(Literal));
        template = rest;
    }
    if items.iter().filter(|&&item| item == Point).count() > 1 {
        bail!(SYNTAX_ERROR, "multiple decimal points");
    }
    let signs: Vec<_> = items.iter().filter(|item| matches!(item, Sign | FixedSign(..))).collect();
    if signs.len() > 1 && signs.contains(&&Sign) {
        bail!(
            SYNTAX_ERROR,
            "cannot use \"S\" {}",
            if signs[..2] == [&Sign; 2] { "twice" } else { "and \"PL\"/\"MI\"/\"SG\"/\"PR\" together" }
        );
    }
    Ok(items)
}

/// What each digit position shows, before and after the point. A blank position is `None`.
fn digits(value: &Numeric, whole: &[Item], fraction: &[Item], compact: bool) -> Vec<Option<char>> {
    let text = value.to_string();
    let (before, after) = text.trim_start_matches('-').split_once('.').unwrap_or((text.trim_start_matches('-'), ""));
    let before = if before == "0" && !fraction.is_empty() && !whole.is_empty() { "" } else { before };
    let Some(padding) = whole.len().checked_sub(before.len()) else {
        return vec![Some('#'); whole.len() + fraction.len()];
    };
    let first_zero = whole.iter().position(|&item| item == Zero).unwrap_or(usize::MAX);
    let forced = fraction.iter().rposition(|&item| item == Zero).map_or(0, |last| last + 1);
    let kept = if compact { after.trim_end_matches('0').len().max(forced).min(after.len()) } else { after.len() };
    let mut digits: Vec<_> = (0..padding).map(|index| (index >= first_zero).then_some('0')).collect();
    digits.extend(before.chars().chain(after[..kept].chars()).map(Some));
    if let (true, Some(last)) = (before.is_empty() && kept == 0, digits.last_mut()) {
        *last = Some('0');
    }
    digits
}

fn to_char(args: &[Datum], call: &Call) -> Result<Datum> {
    let items = items(args[1].as_str())?;
    let positions =
        |items: &[Item]| items.iter().copied().filter(|item| matches!(item, Digit | Zero)).collect::<Vec<_>>();
    let (whole, fraction) = items.split_at(items.iter().position(|&item| item == Point).unwrap_or(items.len()));
    let (whole, mut fraction, compact) = (positions(whole), positions(fraction), items.contains(&Compact));
    if whole.is_empty() && items.iter().any(|item| matches!(item, Ordinal(_))) {
        return Err(Error::unsupported("the pattern TH without digits"));
    }
    let value = match &args[0] {
        &Datum::Int(value) => value.into(),
        // A float is rounded once, to the digits that it is sure to hold.
        &Datum::Float(value) if value.is_finite() => {
            let digits: usize = if call.args[0] == Type::FLOAT4 { 6 } else { 15 };
            let decimals = fraction.len().min(digits.saturating_sub(format!("{:.0}", value.abs()).len()));
            fraction.truncate(decimals);
            Numeric::parse(&format!("{value:.decimals$}"))?
        }
        &Datum::Float(value) => Numeric::from_float(value, call.args[0])?,
        value => value.as_numeric().clone(),
    };
    let value = value.round(fraction.len() as i32, Rounding::Nearest)?;
    // A float keeps its sign even if it is shown as zero.
    let negative = value.sign() < 0 || matches!(args[0], Datum::Float(it) if it.is_sign_negative() && !it.is_nan());
    let sign_at = items.iter().position(|&item| item == Sign);
    // `S` stands before the number if a whole digit follows it, and else right after the number.
    let last_whole =
        items.iter().take_while(|item| **item != Point).enumerate().filter(|it| matches!(it.1, Digit | Zero));
    let is_trailing = sign_at > last_whole.last().map(|it| it.0);
    let sign_after = items.iter().rposition(|item| matches!(item, Digit | Zero | Point)).filter(|_| is_trailing);
    let plus_or_minus = if negative { '-' } else { '+' };
    let blank = (!compact).then_some(' ');
    // The sign floats up to the first digit, unless the template places it.
    let mut leading_sign = match sign_at {
        Some(_) => (!is_trailing).then_some(plus_or_minus),
        None if items.iter().any(|item| matches!(item, FixedSign(..))) => None,
        None => negative.then_some('-').or(blank),
    };
    let (mut out, mut started) = (String::new(), false);
    let mut digits = digits(&value, &whole, &fraction, compact).into_iter();
    let is_word = value.finite().is_none() && digits.as_slice().first().is_some_and(|it| *it != Some('#'));
    for (index, &item) in items.iter().enumerate() {
        match item {
            // Nothing follows `NaN` or `Infinity` where a fraction would.
            Point if is_word => break,
            Digit | Zero | Point => match if item == Point { Some('.') } else { digits.next().flatten() } {
                Some(c) => {
                    out.extend(leading_sign.take().into_iter().chain([c]));
                    started = true;
                }
                None => out.extend(blank),
            },
            Group => out.extend(if started { Some(',') } else { blank }),
            FixedSign(minus, other) => {
                out.extend(Some(if negative { minus } else { other }).filter(|&c| c != ' ').or(blank))
            }
            Ordinal(pattern) if !negative && fraction.is_empty() => out += &ordinal_suffix(&value.to_string(), pattern),
            Sign | Ordinal(_) | Compact => {}
            Literal(c) => out.push(c),
        }
        out.extend((sign_after == Some(index)).then_some(plus_or_minus));
    }
    Ok(out.into())
}

/// Each item of the template takes one character, if that suits it.
fn to_number(args: &[Datum], _: &Call) -> Result<Datum> {
    let (items, mut chars) = (items(args[1].as_str())?, args[0].as_str().chars().peekable());
    let (mut number, mut negative) = (String::new(), false);
    let is_number = |c: &char| "0123456789.,+-".contains(*c);
    for &item in &items {
        match item {
            Digit | Zero | Point => {
                chars.next_if_eq(&' ');
                if item != Point && number.is_empty() {
                    negative |= chars.next_if(|c| "+-".contains(*c)) == Some('-');
                }
                let is_point = |c: &char| *c == '.' && items.contains(&Point) && !number.contains('.');
                number.extend(chars.next().filter(|c| c.is_ascii_digit() || is_point(c)));
            }
            Group => _ = chars.next_if_eq(&','),
            Sign | FixedSign(..) => negative |= chars.next_if(|c| !c.is_ascii_digit() && *c != '.') == Some('-'),
            Ordinal(_) => (0..2).for_each(|_| _ = chars.next_if(|c| !is_number(c))),
            Literal(' ') if args[1].as_str().contains(['L', 'l']) => _ = chars.next_if(|c| !is_number(c)),
            Literal(_) => _ = chars.next(),
            Compact => {}
        }
    }
    let decimals = items.iter().skip_while(|item| **item != Point).filter(|item| matches!(item, Digit | Zero)).count();
    number.truncate(number.find('.').map_or(usize::MAX, |point| point + 1 + decimals).min(number.len()));
    if args[1].as_str().is_empty() {
        return Ok(Datum::Null);
    }
    let whole = items.iter().take_while(|item| **item != Point).filter(|item| matches!(item, Digit | Zero)).count();
    let value = Numeric::parse(&format!("{}{number}", if negative { '-' } else { ' ' }))?;
    Ok(value.fit((whole + decimals).max(1) as i32, decimals as i32).map(|_| value)?.into())
}

//! `to_char` and `to_number`, with templates such as `FM9,990.00`.

use tuplock_base::{Error, Result, bail, error};

use crate::datetime::template::ordinal_suffix;
use crate::numeric::{Decimal, Rounding};
use crate::scalar::integer;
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
    /// `MI`, `PL` and `SG`: the character shown here for a negative number, and the one for any other.
    FixedSign(char, char),
    /// `PR`: angle brackets around a negative number.
    Brackets,
    Ordinal(&'static str),
    /// `FM`
    Compact,
    /// `L`, which is blank in the C locale.
    Currency,
    /// `V`: each `9` after it multiplies by ten.
    Shift,
    Roman(&'static str),
    /// `EEEE`
    Scientific,
    /// `B` before any digit, which only rules out `RN` and `EEEE`.
    Blank,
    /// `C`, `SP` and any other `B`, which PostgreSQL knows and does nothing for.
    Idle,
    Literal(char),
}

use Item::*;

const PATTERNS: [(&str, Item); 20] = [
    ("9", Digit),
    ("0", Zero),
    (".", Point),
    ("D", Point),
    (",", Group),
    ("G", Group),
    ("FM", Compact),
    ("MI", FixedSign('-', ' ')),
    ("PL", FixedSign(' ', '+')),
    ("SG", FixedSign('-', '+')),
    ("SP", Idle),
    ("S", Sign),
    ("PR", Brackets),
    ("TH", Ordinal("TH")),
    ("L", Currency),
    ("V", Shift),
    ("RN", Roman("RN")),
    ("EEEE", Scientific),
    ("B", Blank),
    ("C", Idle),
];

fn items(mut template: &str) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    while let Some(first) = template.chars().next() {
        let found =
            PATTERNS.iter().find(|it| template.starts_with(it.0) || template.starts_with(&it.0.to_ascii_lowercase()));
        let (literal, rest) = match found {
            Some(&(name, item)) => {
                check_order(&items, name, item)?;
                items.push(match (item, first) {
                    (Ordinal(_), 't') => Ordinal("th"),
                    (Roman(_), 'r') => Roman("rn"),
                    (Blank, _) if positions(&items).iter().any(|it| !it.is_empty()) => Idle,
                    _ => item,
                });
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
    let is_arabic =
        |item: &Item| matches!(item, Zero | Point | Sign | FixedSign(..) | Brackets | Shift | Scientific | Blank);
    if roman_pattern(&items).is_some() && items.iter().any(is_arabic) {
        return Err(error!(SYNTAX_ERROR, "\"RN\" is incompatible with other formats")
            .detail("\"RN\" may only be used together with \"FM\"."));
    }
    Ok(items)
}

/// Whether a pattern may follow those `before` it.
fn check_order(before: &[Item], name: &str, item: Item) -> Result<()> {
    let has = |item| before.contains(&item);
    let has_fixed_sign = || before.iter().any(|it| matches!(it, FixedSign(..)));
    let is_decoration = |it: &Item| matches!(it, Compact | Sign | FixedSign(..) | Brackets | Shift | Roman(_) | Blank);
    let problem = match item {
        Sign | Scientific if has(item) => format!("cannot use \"{name}\" twice"),
        _ if has(Scientific) => "\"EEEE\" must be the last pattern used".into(),
        Roman(_) if roman_pattern(before).is_some() => "cannot use \"RN\" twice".into(),
        Digit | Zero if has(Brackets) => format!("\"{name}\" must be ahead of \"PR\""),
        Point if has(Point) => "multiple decimal points".into(),
        Point | Shift if has(if item == Point { Shift } else { Point }) => {
            "cannot use \"V\" and decimal point together".into()
        }
        Sign if has_fixed_sign() || has(Brackets) => "cannot use \"S\" and \"PL\"/\"MI\"/\"SG\"/\"PR\" together".into(),
        FixedSign(..) if has(Sign) => format!("cannot use \"S\" and \"{name}\" together"),
        Brackets if has(Sign) || has_fixed_sign() => "cannot use \"PR\" and \"S\"/\"PL\"/\"MI\"/\"SG\" together".into(),
        Scientific if before.iter().any(is_decoration) => {
            return Err(error!(SYNTAX_ERROR, "\"EEEE\" is incompatible with other formats")
                .detail("\"EEEE\" may only be used together with digit and decimal point patterns."));
        }
        _ => return Ok(()),
    };
    bail!(SYNTAX_ERROR, "{problem}")
}

fn roman_pattern(items: &[Item]) -> Option<&'static str> {
    items.iter().find_map(|item| if let Roman(pattern) = item { Some(*pattern) } else { None })
}

/// The digit positions before and after the point.
fn positions(items: &[Item]) -> [Vec<Item>; 2] {
    let (whole, fraction) = items.split_at(items.iter().position(|&item| item == Point).unwrap_or(items.len()));
    [whole, fraction].map(|items| items.iter().copied().filter(|item| matches!(item, Digit | Zero)).collect())
}

/// By how many places `V` moves the point.
fn shift(items: &[Item]) -> usize {
    items.iter().skip_while(|item| **item != Shift).filter(|item| **item == Digit).count()
}

fn power_of_ten(exponent: i64) -> Result<Numeric> {
    Numeric::parse(&format!("1e{exponent}"))
}

const LONGEST_NUMERAL: usize = 15;

/// Writes a number from 1 to 3999 in Roman numerals.
fn roman(number: usize) -> String {
    const DIGITS: [&str; 10] = ["", "0", "00", "000", "01", "1", "10", "100", "1000", "02"];
    let place = |(unit, letters): (usize, &'static [u8])| {
        DIGITS[number / unit % 10].bytes().map(|index| char::from(letters[usize::from(index - b'0')]))
    };
    [(1000, &b"M"[..]), (100, b"CDM"), (10, b"XLC"), (1, b"IVX")].into_iter().flat_map(place).collect()
}

/// Writes a number as `1.23e+04`, after a blank or a minus.
fn scientific(value: &Datum, whole: usize, decimals: usize) -> Result<String> {
    let (mantissa, exponent) = match value {
        Datum::Float(value) if value.is_finite() => {
            let text = format!("{value:.decimals$e}");
            let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
            (mantissa.to_owned(), exponent.parse().unwrap_or(0))
        }
        Datum::Numeric(value) if let Some(value) = value.finite() => {
            let exponent = if value.sign() == 0 { 0 } else { value.magnitude() - 1 };
            let shifted = Decimal::new(value.coefficient.clone(), value.scale + exponent);
            let mantissa = Numeric::new(shifted.rescale(decimals as i32, Rounding::Nearest))?;
            (mantissa.to_string(), exponent)
        }
        _ => return Ok(format!(" {}.{}", "#".repeat(whole), "#".repeat(decimals + 4))),
    };
    Ok(format!("{}{mantissa}e{exponent:+03}", if mantissa.starts_with('-') { "" } else { " " }))
}

/// What each digit position and the point show. A blank position is `None`.
fn digits(value: &Numeric, whole: &[Item], fraction: &[Item], compact: bool) -> Vec<Option<char>> {
    let text = value.to_string();
    let (before, after) = text.trim_start_matches('-').split_once('.').unwrap_or((text.trim_start_matches('-'), ""));
    let before = if before == "0" && !fraction.is_empty() && !whole.is_empty() { "" } else { before };
    let Some(padding) = whole.len().checked_sub(before.len()) else {
        return format!("{}.{}", "#".repeat(whole.len()), "#".repeat(fraction.len())).chars().map(Some).collect();
    };
    let first_zero = whole.iter().position(|&item| item == Zero).unwrap_or(usize::MAX);
    let forced = fraction.iter().rposition(|&item| item == Zero).map_or(0, |last| last + 1);
    let kept = if compact { after.trim_end_matches('0').len().max(forced).min(after.len()) } else { after.len() };
    let mut digits: Vec<_> = (0..padding).map(|index| (index >= first_zero).then_some('0')).collect();
    digits.extend(before.chars().map(Some));
    if let (true, Some(last)) = (before.is_empty() && kept == 0, digits.last_mut()) {
        *last = Some('0');
    }
    digits.extend((!after.is_empty()).then_some(Some('.')));
    digits.extend(after.chars().enumerate().map(|(index, c)| (index < kept).then_some(c)));
    digits
}

fn to_char(args: &[Datum], call: &Call) -> Result<Datum> {
    let items = items(args[1].as_str())?;
    let ([mut whole, mut fraction], compact) = (positions(&items), items.contains(&Compact));
    if items.contains(&Scientific) {
        let value = match args[0] {
            Datum::Int(value) if call.args[0] == Type::INT4 => Datum::Float(value as f64),
            Datum::Int(value) => Numeric::from(value).into(),
            _ => args[0].clone(),
        };
        return Ok(scientific(&value, whole.len(), fraction.len())?.into());
    }
    let places = shift(&items);
    // The places that `V` adds come last, whatever zeros follow it.
    let start = items.iter().take_while(|item| **item != Shift).filter(|item| matches!(item, Digit | Zero)).count();
    whole.get_mut(start..).unwrap_or_default().sort_by_key(|item| *item == Digit);
    let shifted = match &args[0] {
        Datum::Int(value) => {
            let factor = integer::fit(10i64.checked_pow(places as u32), call.args[0])?;
            // On PostgreSQL only a bigint is checked for overflow.
            let product = value.checked_mul(factor.as_int());
            integer::fit(
                product.map(|it| if call.args[0] == Type::INT4 { (it as i32).into() } else { it }),
                call.args[0],
            )?
        }
        Datum::Float(value) => Datum::Float(value * 10f64.powi(places as i32)),
        value => value.as_numeric().multiply(&power_of_ten(places as i64)?)?.into(),
    };
    let value = match &shifted {
        &Datum::Int(value) => value.into(),
        // A float is rounded once, to the digits that it is sure to hold.
        &Datum::Float(value) => {
            let digits: usize = if call.args[0] == Type::FLOAT4 { 6 } else { 15 };
            let length = if value.is_infinite() { "Infinity".len() } else { format!("{:.0}", value.abs()).len() };
            fraction.truncate(digits.saturating_sub(length));
            Numeric::parse(&format!("{value:.0$}", fraction.len()))?
        }
        value => value.as_numeric().clone(),
    };
    let value = value.round(fraction.len() as i32, Rounding::Nearest)?;
    // A float keeps its sign even if it is shown as zero.
    let negative = value.sign() < 0 || matches!(args[0], Datum::Float(it) if it.is_sign_negative() && !it.is_nan());
    // The sign of `S` stands before the number if a whole digit follows it, and else right after the number.
    let last_whole =
        items.iter().take_while(|item| **item != Point).enumerate().filter(|it| matches!(it.1, Digit | Zero));
    let is_trailing = items.iter().position(|&item| item == Sign) > last_whole.last().map(|it| it.0);
    let (blank, plus_or_minus) = ((!compact).then_some(' '), Some(if negative { '-' } else { '+' }));
    let if_negative = |mark| negative.then_some(mark).or(blank);
    // The leading sign moves right, up to the first digit.
    let (mut leading_sign, trailing_sign) = match () {
        () if is_trailing => (None, plus_or_minus),
        () if items.contains(&Sign) => (plus_or_minus, None),
        () if items.iter().any(|item| matches!(item, FixedSign('-', _))) => {
            (None, if_negative('>').filter(|_| items.contains(&Brackets)))
        }
        () if items.contains(&Brackets) => (if_negative('<'), if_negative('>')),
        () => (if_negative('-'), None),
    };
    let (mut out, mut after_digit) = (String::new(), false);
    let digits = digits(&value, &whole, &fraction, compact);
    let (overflows, is_roman) = (digits.first() == Some(&Some('#')), roman_pattern(&items).is_some());
    let mut digits = (1..).zip(digits);
    for &item in &items {
        match item {
            Digit if is_roman => {}
            Digit | Zero | Point => {
                // The text ends where the number does.
                let Some((count, shown)) = digits.next() else { break };
                out.extend(leading_sign.take_if(|_| shown.is_some()).into_iter().chain(shown.or(blank)));
                after_digit = shown.is_some_and(|c| c != '.');
                let is_last = count == whole.len() + fraction.len() + usize::from(items.contains(&Point));
                out.extend(trailing_sign.filter(|_| is_last));
            }
            Group => out.extend(if after_digit { Some(',') } else { blank }),
            FixedSign(minus, other) => {
                out.extend(Some(if negative { minus } else { other }).filter(|&c| c != ' ').or(blank))
            }
            Ordinal(pattern) if !(negative || overflows || is_roman || items.contains(&Point)) => {
                let number = if whole.is_empty() { ".".into() } else { value.to_string() };
                if !number.ends_with(|c: char| c.is_ascii_digit()) {
                    bail!(INVALID_TEXT_REPRESENTATION, "\"{number}\" is not a number");
                }
                out += &ordinal_suffix(&number, pattern);
            }
            Roman(pattern) => {
                let number = value.to_string().parse().ok().filter(|it| (1..4000).contains(it));
                let numeral = number.map_or("#".repeat(LONGEST_NUMERAL), roman);
                let numeral = if pattern == "rn" { numeral.to_ascii_lowercase() } else { numeral };
                out += &format!("{numeral:>0$}", if compact { 0 } else { LONGEST_NUMERAL });
            }
            Currency => out.push(' '),
            Literal(c) => out.push(c),
            Sign | Brackets | Ordinal(_) | Compact | Shift | Scientific | Blank | Idle => {}
        }
    }
    Ok(out.into())
}

/// Each item of the template takes one character, if that suits it.
fn to_number(args: &[Datum], _: &Call) -> Result<Datum> {
    let (items, mut chars) = (items(args[1].as_str())?, args[0].as_str().chars().peekable());
    if args[1].as_str().is_empty() {
        return Ok(Datum::Null);
    } else if items.contains(&Scientific) {
        bail!(FEATURE_NOT_SUPPORTED, "\"EEEE\" not supported for input");
    }
    let [whole, decimals] = positions(&items).map(|it| it.len());
    let (mut number, mut sign) = (String::new(), None);
    let is_number = |c: &char| "0123456789.,+-".contains(*c);
    let is_sign = |c: &char| "+-".contains(*c);
    let has_fixed_sign = items.iter().any(|item| matches!(item, FixedSign(..)));
    for &item in &items {
        if chars.peek().is_none() {
            break;
        }
        match item {
            Digit | Zero | Point => {
                chars.next_if_eq(&' ');
                if item != Point && sign.is_none() && !number.contains(|c| c != '.') {
                    sign = chars.next_if(|c| is_sign(c) || *c == '<' && items.contains(&Brackets));
                }
                let Some(c) = chars.next() else { break };
                let is_read = match number.split_once('.') {
                    Some((_, fraction)) => c.is_ascii_digit() && fraction.len() < decimals,
                    None => c.is_ascii_digit() || c == '.' && items.contains(&Point),
                };
                number.extend(is_read.then_some(c));
                if sign.is_none() && number.contains(|c| c != '.') {
                    sign = match is_read {
                        true => chars.next_if(|c| is_sign(c) && items.contains(&Sign)),
                        false => Some(c).filter(|c| is_sign(c) && has_fixed_sign),
                    };
                }
            }
            Group => _ = chars.next_if_eq(&','),
            FixedSign(minus, plus) => {
                sign = chars.next_if(|c| [minus, plus].contains(c) || !is_number(c)).filter(is_sign).or(sign);
            }
            Ordinal(_) if sign == Some('-') || items.contains(&Point) || roman_pattern(&items).is_some() => {}
            Ordinal(_) => (0..2).for_each(|_| _ = chars.next_if(|c| !is_number(c))),
            Currency => _ = chars.next_if(|c| !is_number(c)),
            Roman(_) => {
                while chars.next_if(char::is_ascii_whitespace).is_some() {}
                let letters = std::iter::from_fn(|| chars.next_if(|c| "IVXLCDMivxlcdm".contains(*c)));
                let numeral = letters.take(LONGEST_NUMERAL).collect::<String>().to_ascii_uppercase();
                let found = (1..4000).find(|number| roman(*number) == numeral);
                return Ok(Numeric::from(found.ok_or_else(invalid_numeral)? as i64).into());
            }
            Literal(_) => _ = chars.next(),
            Sign | Brackets | Compact | Shift | Scientific | Blank | Idle => {}
        }
    }
    let value = Numeric::parse(&format!("{}{number}", if matches!(sign, Some('-' | '<')) { '-' } else { ' ' }))?;
    let read = number.split_once('.').map_or(0, |it| it.1.len());
    let value = value.fit((whole + read) as i32, read as i32)?;
    if !items.contains(&Shift) {
        return Ok(value.into());
    }
    // PostgreSQL's power has 16 significant digits or more.
    let places = shift(&items) as i32;
    Ok(value.multiply(&power_of_ten((-places).into())?.round(16 + places, Rounding::Nearest)?)?.into())
}

fn invalid_numeral() -> Error {
    error!(INVALID_TEXT_REPRESENTATION, "invalid Roman numeral")
}

//! The type money, in the C locale: a number of cents.

use tuplock_base::{Error, Result, error};

use super::float::whole;
use super::integer::{self, division_by_zero, input_out_of_range};
use crate::io::{Context, Io, invalid_syntax, is_space, put};
use crate::{Builtin, Call, Datum, Env, Numeric, Operator, Type};

pub const IO: Io = Io { input, output, ..integer::IO };

macro_rules! money_operators {
    ($($factor:ident)*; $($others:tt)*) => {
        operators! {
            $("*"(MONEY, $factor) -> MONEY = |a, _| multiply(&a[0], &a[1]);
              "*"($factor, MONEY) -> MONEY = |a, _| multiply(&a[1], &a[0]);
              "/"(MONEY, $factor) -> MONEY = divide;)*
            $($others)*
        }
    };
}

pub const OPERATORS: &[Operator] = money_operators! {
    INT2 INT4 INT8 FLOAT4 FLOAT8;
    "+"(MONEY, MONEY) -> MONEY = add;
    "-"(MONEY, MONEY) -> MONEY = |a, _| fit(a[0].as_int().checked_sub(a[1].as_int()));
    "/"(MONEY, MONEY) -> FLOAT8 = |a, _| match a[1].as_int() {
        0 => Err(division_by_zero()),
        divisor => Ok((a[0].as_int() as f64 / divisor as f64).into()),
    };
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "cashlarger"(MONEY, MONEY) -> MONEY = |a, _| Ok(a[0].as_int().max(a[1].as_int()).into());
    "cashsmaller"(MONEY, MONEY) -> MONEY = |a, _| Ok(a[0].as_int().min(a[1].as_int()).into());
    "cash_words"(MONEY) -> TEXT = |a, _| Ok(in_words(a[0].as_int()).into());
};

fn out_of_range() -> Error {
    error!(NUMERIC_VALUE_OUT_OF_RANGE, "money out of range")
}

fn fit(cents: Option<i64>) -> Result<Datum> {
    cents.map(Datum::Int).ok_or_else(out_of_range)
}

pub fn add(args: &[Datum], _: &Call) -> Result<Datum> {
    fit(args[0].as_int().checked_add(args[1].as_int()))
}

fn multiply(cents: &Datum, factor: &Datum) -> Result<Datum> {
    match factor {
        Datum::Float(factor) => fit(whole((cents.as_int() as f64 * factor).round_ties_even())),
        _ => fit(cents.as_int().checked_mul(factor.as_int())),
    }
}

fn divide(args: &[Datum], _: &Call) -> Result<Datum> {
    match args[1] {
        Datum::Int(0) | Datum::Float(0.0) => Err(division_by_zero()),
        Datum::Float(divisor) => fit(whole((args[0].as_int() as f64 / divisor).round_ties_even())),
        _ => fit(args[0].as_int().checked_div(args[1].as_int())),
    }
}

/// A sign, or a parenthesis for a minus, may stand before or after the amount.
fn input(text: &str, cx: &Context) -> Result<Datum> {
    fn after_symbol(text: &str) -> &str {
        let text = text.trim_start_matches(is_space);
        text.strip_prefix('$').unwrap_or(text).trim_start_matches(is_space)
    }
    let signed = after_symbol(text);
    let rest = after_symbol(signed.strip_prefix(['-', '(', '+']).unwrap_or(signed));
    let is_amount = |c: char| c.is_ascii_digit() || c == ',';
    let after_whole = rest.trim_start_matches(is_amount);
    // Separators may stand among the cents, but not among the digits that are rounded away.
    let suffix = after_whole.strip_prefix('.').map_or(after_whole, |fraction| {
        let cents = (0..2).fold(fraction, |rest, _| {
            let rest = rest.trim_start_matches(',');
            rest.strip_prefix(|c: char| c.is_ascii_digit()).unwrap_or(rest)
        });
        cents.trim_start_matches(',').trim_start_matches(|c: char| c.is_ascii_digit())
    });
    let amount = format!("0{}", rest[..rest.len() - suffix.len()].replace(',', ""));
    let sign = if signed.starts_with(['-', '(']) || suffix.contains('-') { -100 } else { 100 };
    let cents = Numeric::parse(&amount).and_then(|amount| amount.multiply(&sign.into())?.to_integer(Type::INT8));
    let cents = cents.map_err(|_| input_out_of_range(cx.ty, text))?;
    if suffix.chars().all(|c| is_space(c) || ")-+$".contains(c)) { Ok(cents) } else { Err(invalid_syntax(cx.ty, text)) }
}

fn output(value: &Datum, _: &Context, out: &mut Vec<u8>) -> Result<()> {
    let (sign, cents) = (if value.as_int() < 0 { "-" } else { "" }, value.as_int().unsigned_abs());
    let dollars = (cents / 100).to_string();
    put(out, format!("{sign}$"))?;
    put(out, dollars.as_bytes().rchunks(3).rev().collect::<Vec<_>>().join(&b','))?;
    put(out, format!(".{:02}", cents % 100))
}

pub fn from_number(value: &Datum, _: Type, _: &dyn Env) -> Result<Datum> {
    let number = if let Datum::Int(number) = value { (*number).into() } else { value.as_numeric().clone() };
    number.multiply(&100.into())?.to_integer(Type::INT8)
}

fn in_words(amount: i64) -> String {
    const GROUPS: [&str; 6] = ["", " thousand ", " million ", " billion ", " trillion ", " quadrillion "];
    let (dollars, cents) = (amount.unsigned_abs() / 100, amount.unsigned_abs() % 100);
    let mut text = String::from(if amount < 0 { "minus " } else { "" });
    for (power, name) in GROUPS.into_iter().enumerate().rev() {
        let group = dollars / 1000u64.pow(power as u32) % 1000;
        if group > 0 || power == 0 && dollars == 0 {
            text += &(group_in_words(group) + name);
        }
    }
    let plural = |count| if count == 1 { "" } else { "s" };
    text += &format!(" dollar{} and {} cent{}", plural(dollars), group_in_words(cents), plural(cents));
    text[..1].make_ascii_uppercase();
    text
}

/// Spells a number below 1,000.
fn group_in_words(number: u64) -> String {
    const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
        sixteen seventeen eighteen nineteen";
    const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
    let word = |words: &str, position: u64| words.split(' ').nth(position as usize).unwrap_or_default().to_owned();
    match (number / 100, number % 100) {
        (0, 0..20) => word(SMALL, number),
        (0, _) if number.is_multiple_of(10) => word(TENS, number / 10 - 2),
        (0, _) => format!("{} {}", word(TENS, number / 10 - 2), word(SMALL, number % 10)),
        (hundreds, 0) => format!("{} hundred", word(SMALL, hundreds)),
        (hundreds, rest) => {
            format!("{} hundred {}{}", word(SMALL, hundreds), if rest < 20 { "and " } else { "" }, group_in_words(rest))
        }
    }
}

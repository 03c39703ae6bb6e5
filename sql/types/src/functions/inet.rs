//! Functions and operators on network addresses.

use tuplock_base::{Result, bail, error};

use crate::{Builtin, Call, Datum, Inet, Operator, Type};

pub const OPERATORS: &[Operator] = operators! {
    ">>="(INET, INET) -> BOOL = |a, _| test(a, Inet::contains);
    "<<="(INET, INET) -> BOOL = |a, _| test(a, |a, b| b.contains(a));
    ">>"(INET, INET) -> BOOL = |a, _| test(a, |a, b| a.contains(b) && a.prefix < b.prefix);
    "<<"(INET, INET) -> BOOL = |a, _| test(a, |a, b| b.contains(a) && b.prefix < a.prefix);
    "&&"(INET, INET) -> BOOL = |a, _| test(a, |a, b| a.contains(b) || b.contains(a));
    "~"(INET) -> INET = |a, _| Ok(Datum::Inet(a[0].as_inet().with_bits(!a[0].as_inet().bits())));
    "&"(INET, INET) -> INET = |a, _| bitwise(a, "AND", |a, b| a & b);
    "|"(INET, INET) -> INET = |a, _| bitwise(a, "OR", |a, b| a | b);
    "+"(INET, INT8) -> INET = |a, _| add(a[0].as_inet(), a[1].as_int());
    "+"(INT8, INET) -> INET = |a, _| add(a[1].as_inet(), a[0].as_int());
    "-"(INET, INT8) -> INET = |a, _| add(a[0].as_inet(), a[1].as_int().wrapping_neg());
    "-"(INET, INET) -> INT8 = distance;
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "host"(INET) -> TEXT = |a, _| Ok(a[0].as_inet().host().into());
    "abbrev"(INET) -> TEXT = |a, call| Ok(call.args[0].to_text(&a[0], call.env)?.into());
    "abbrev"(CIDR) -> TEXT = abbreviate;
    "network"(INET) -> CIDR = |a, _| Ok(Datum::Inet(a[0].as_inet().network()));
    "inet_same_family"(INET, INET) -> BOOL = |a, _| test(a, |a, b| a.width() == b.width());
    "inet_merge"(INET, INET) -> CIDR = merge;
    "family"(INET) -> INT4 = |a, _| Ok(if a[0].as_inet().address.is_ipv4() { 4 } else { 6 }.into());
    "masklen"(INET) -> INT4 = |a, _| Ok(Datum::Int(a[0].as_inet().prefix.into()));
    "set_masklen"(INET, INT4) -> INET = set_masklen;
    "set_masklen"(CIDR, INT4) -> CIDR = |a, call| Ok(Datum::Inet(set_masklen(a, call)?.as_inet().network()));
    "hostmask"(INET) -> INET = |a, _| Ok(a[0].as_inet().with_bits(!a[0].as_inet().mask()).address.into());
    "netmask"(INET) -> INET = |a, _| Ok(a[0].as_inet().with_bits(a[0].as_inet().mask()).address.into());
    "broadcast"(INET) -> INET =
        |a, _| Ok(Datum::Inet(a[0].as_inet().with_bits(a[0].as_inet().bits() | !a[0].as_inet().mask())));
};

fn test(args: &[Datum], test: fn(Inet, Inet) -> bool) -> Result<Datum> {
    Ok(test(args[0].as_inet(), args[1].as_inet()).into())
}

fn set_masklen(args: &[Datum], _: &Call) -> Result<Datum> {
    let inet = args[0].as_inet();
    match args[1].as_int() {
        -1 => Ok(inet.address.into()),
        length if (0..=inet.width().into()).contains(&length) => Ok(Datum::Inet(Inet { prefix: length as u8, ..inet })),
        length => bail!(INVALID_PARAMETER_VALUE, "invalid mask length: {length}"),
    }
}

fn same_family(args: &[Datum], verb: &str) -> Result<[Inet; 2]> {
    let [a, b] = [args[0].as_inet(), args[1].as_inet()];
    if a.width() != b.width() {
        bail!(INVALID_PARAMETER_VALUE, "cannot {verb} inet values of different sizes");
    }
    Ok([a, b])
}

fn bitwise(args: &[Datum], verb: &str, combine: fn(u128, u128) -> u128) -> Result<Datum> {
    let [a, b] = same_family(args, verb)?;
    Ok(Datum::Inet(Inet { prefix: a.prefix.max(b.prefix), ..a.with_bits(combine(a.bits(), b.bits())) }))
}

fn number(inet: Inet) -> u128 {
    inet.bits() >> (128 - inet.width())
}

fn add(inet: Inet, offset: i64) -> Result<Datum> {
    let spare = u32::from(128 - inet.width());
    match number(inet).checked_add_signed(offset.into()).filter(|sum| sum.leading_zeros() >= spare) {
        Some(sum) => Ok(Datum::Inet(inet.with_bits(sum << spare))),
        None => bail!(NUMERIC_VALUE_OUT_OF_RANGE, "result is out of range"),
    }
}

fn distance(args: &[Datum], _: &Call) -> Result<Datum> {
    let [a, b] = same_family(args, "subtract")?;
    let distance = i64::try_from(number(a).wrapping_sub(number(b)) as i128);
    distance.map(Datum::Int).map_err(|_| error!(NUMERIC_VALUE_OUT_OF_RANGE, "result is out of range"))
}

fn merge(args: &[Datum], _: &Call) -> Result<Datum> {
    let Ok([a, b]) = same_family(args, "merge") else {
        bail!(INVALID_PARAMETER_VALUE, "cannot merge addresses from different families");
    };
    let prefix = a.prefix.min(b.prefix).min((a.bits() ^ b.bits()).leading_zeros() as u8);
    Ok(Datum::Inet(Inet { prefix, ..a }.network()))
}

/// Prints a network without the octets or words that lie past its prefix.
fn abbreviate(args: &[Datum], call: &Call) -> Result<Datum> {
    let inet = args[0].as_inet();
    if inet.address.is_ipv6() {
        let text = Type::CIDR.to_text(&args[0], call.env)?;
        let (given, needed) = (text.split(':').count().saturating_sub(2), usize::from(inet.prefix.div_ceil(16)));
        return Ok(if given > 1 && given == needed { text.replace("::/", "/") } else { text }.into());
    }
    let octets = inet.bits().to_be_bytes().map(|octet| octet.to_string());
    Ok(format!("{}/{}", octets[..usize::from(inet.prefix.div_ceil(8).max(1))].join("."), inet.prefix).into())
}

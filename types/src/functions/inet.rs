//! Functions and operators on network addresses.

use tuplock_base::{Result, bail};

use crate::{Builtin, Call, Datum, Inet, Operator};

pub const OPERATORS: &[Operator] = operators! {
    ">>="(INET, INET) -> BOOL = |a, _| test(a, Inet::contains);
    "<<="(INET, INET) -> BOOL = |a, _| test(a, |a, b| b.contains(a));
    ">>"(INET, INET) -> BOOL = |a, _| test(a, |a, b| a.contains(b) && a.prefix < b.prefix);
    "<<"(INET, INET) -> BOOL = |a, _| test(a, |a, b| b.contains(a) && b.prefix < a.prefix);
    "&&"(INET, INET) -> BOOL = |a, _| test(a, |a, b| a.contains(b) || b.contains(a));
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "host"(INET) -> TEXT = |a, _| Ok(a[0].as_inet().address.to_string().into());
    "abbrev"(INET) -> TEXT = |a, call| Ok(call.args[0].to_text(&a[0], call.env)?.into());
    "family"(INET) -> INT4 = |a, _| Ok(if a[0].as_inet().address.is_ipv4() { 4 } else { 6 }.into());
    "masklen"(INET) -> INT4 = |a, _| Ok(Datum::Int(a[0].as_inet().prefix.into()));
    "set_masklen"(INET, INT4) -> INET = set_masklen;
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

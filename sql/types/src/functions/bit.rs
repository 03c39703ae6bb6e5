//! The operators and functions on bit strings.

use tuplock_base::{Result, bail};

use super::string::{length, overlay, position, substring};
use crate::datum::check_size;
use crate::scalar::bit::{and, bitwise, new_bit, or, xor};
use crate::{Builtin, Datum, Operator};

pub const OPERATORS: &[Operator] = operators! {
    "&"(BIT, BIT) -> BIT = and;
    "|"(BIT, BIT) -> BIT = or;
    "#"(BIT, BIT) -> BIT = xor;
    "~"(BIT) -> BIT = |a, _| bitwise(&a[0], &a[0], "NOT", |a, _| !a);
    "<<"(BIT, INT4) -> BIT = |a, _| shift(a[0].as_str(), a[1].as_int());
    ">>"(BIT, INT4) -> BIT = |a, _| shift(a[0].as_str(), -a[1].as_int());
    "||"(VARBIT, VARBIT) -> VARBIT = |a, _| {
        check_size(a[0].as_str().len() + a[1].as_str().len()).map(|()| [a[0].as_str(), a[1].as_str()].concat().into())
    };
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "length"(BIT) -> INT4 = length;
    "bit_length"(BIT) -> INT4 = length;
    "octet_length"(BIT) -> INT4 = |a, _| Ok(Datum::Int(a[0].as_str().len().div_ceil(8) as i64));
    "bit_count"(BIT) -> INT8 = |a, _| Ok(Datum::Int(a[0].as_str().matches('1').count() as i64));
    "substring"(BIT, INT4) -> BIT = substring;
    "substring"(BIT, INT4, INT4) -> BIT = substring;
    "overlay"(BIT, BIT, INT4) -> BIT = overlay;
    "overlay"(BIT, BIT, INT4, INT4) -> BIT = overlay;
    "position"(BIT, BIT) -> INT4 = |a, call| if a[0].as_str().is_empty() { Ok(0.into()) } else { position(a, call) };
    "get_bit"(BIT, INT4) -> INT4 = |a, _| Ok(Datum::Int((a[0].as_str().as_bytes()[index(a)?] - b'0').into()));
    "set_bit"(BIT, INT4, INT4) -> BIT = |a, _| {
        let (bits, index) = (a[0].as_str(), index(a)?);
        Ok(format!("{}{}{}", &bits[..index], new_bit(&a[2])?, &bits[index + 1..]).into())
    };
};

fn shift(bits: &str, left: i64) -> Result<Datum> {
    let count = bits.len().min(left.unsigned_abs() as usize);
    let zeros = "0".repeat(count);
    Ok(if left < 0 { zeros + &bits[..bits.len() - count] } else { bits[count..].to_owned() + &zeros }.into())
}

fn index(args: &[Datum]) -> Result<usize> {
    let (index, last) = (args[1].as_int(), args[0].as_str().len() as i64 - 1);
    if !(0..=last).contains(&index) {
        bail!(ARRAY_SUBSCRIPT_ERROR, "bit index {index} out of valid range (0..{last})");
    }
    Ok(index as usize)
}

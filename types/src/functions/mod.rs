//! The scalar and set-returning functions and the operators, by subject.

mod integer;
mod series;

use crate::{Builtin, Operator};

#[derive(Default)]
pub struct PatternCache {}

pub(crate) const FUNCTIONS: &[&[Builtin]] = &[integer::FUNCTIONS, series::FUNCTIONS];

pub(crate) const OPERATORS: &[&[Operator]] = &[integer::OPERATORS];

fn first(args: &[crate::Datum], _: &crate::Call) -> tuplock_base::Result<crate::Datum> {
    Ok(args[0].clone())
}

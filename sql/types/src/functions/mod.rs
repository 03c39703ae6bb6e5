//! The scalar and set-returning functions and the operators, by subject.

mod array;
mod binary;
mod bit;
mod collated_search;
mod datetime;
mod degrees;
mod encoding;
mod extract;
mod float;
mod format;
mod geometry;
mod hash;
mod identifier;
mod inet;
mod integer;
mod json;
mod json_aggregates;
mod json_record;
mod jsonb;
mod like;
mod number_template;
mod numeric;
mod ordering;
mod random;
pub(crate) mod range;
mod record_image;
mod regexp;
mod regression;
mod series;
mod sql_json;
mod string;
mod system;
mod text_search;
mod transition;

use tuplock_base::Result;

use crate::json::path;
use crate::scalar::{macaddr, money, snapshot};
use crate::{Builtin, Call, Datum, Operator, Rows, aggregates, enumeration, ordered_set, window};
pub use format::quote_literal;
pub(crate) use integer::{and, or, xor};
pub use json_record::populate_record;
pub use jsonb::with_jsonb_element;
pub use random::{random_uuid, versioned_uuid};
pub use sql_json::sql_json;

pub(crate) const FUNCTIONS: &[&[Builtin]] = &[
    array::FUNCTIONS,
    array::SET_FUNCTIONS,
    binary::FUNCTIONS,
    bit::FUNCTIONS,
    datetime::FUNCTIONS,
    degrees::FUNCTIONS,
    encoding::FUNCTIONS,
    enumeration::FUNCTIONS,
    extract::FUNCTIONS,
    float::FUNCTIONS,
    format::FUNCTIONS,
    geometry::FUNCTIONS,
    hash::FUNCTIONS,
    identifier::FUNCTIONS,
    inet::FUNCTIONS,
    integer::FUNCTIONS,
    json::FUNCTIONS,
    json::SET_FUNCTIONS,
    json_aggregates::AGGREGATES,
    json_record::FUNCTIONS,
    json_record::SET_FUNCTIONS,
    jsonb::FUNCTIONS,
    like::FUNCTIONS,
    macaddr::FUNCTIONS,
    money::FUNCTIONS,
    number_template::FUNCTIONS,
    numeric::FUNCTIONS,
    ordering::FUNCTIONS,
    path::FUNCTIONS,
    path::SET_FUNCTIONS,
    random::FUNCTIONS,
    range::AGGREGATES,
    range::FUNCTIONS,
    range::OPERATORS.functions,
    range::SET_FUNCTIONS,
    regexp::FUNCTIONS,
    regexp::SET_FUNCTIONS,
    snapshot::FUNCTIONS,
    snapshot::SET_FUNCTIONS,
    regression::AGGREGATES,
    series::SET_FUNCTIONS,
    string::FUNCTIONS,
    string::SET_FUNCTIONS,
    system::FUNCTIONS,
    text_search::FUNCTIONS,
    text_search::SET_FUNCTIONS,
    transition::FUNCTIONS,
    aggregates::AGGREGATES,
    ordered_set::AGGREGATES,
    window::FUNCTIONS,
    crate::xml::functions::AGGREGATES,
    crate::xml::functions::FUNCTIONS,
];

pub(crate) const OPERATORS: &[&[Operator]] = &[
    integer::OPERATORS,
    array::OPERATORS,
    binary::OPERATORS,
    bit::OPERATORS,
    datetime::OPERATORS,
    float::OPERATORS,
    geometry::OPERATORS,
    inet::OPERATORS,
    json::OPERATORS,
    jsonb::OPERATORS,
    like::OPERATORS,
    like::BYTEA_OPERATORS,
    macaddr::OPERATORS,
    money::OPERATORS,
    numeric::OPERATORS,
    path::OPERATORS,
    range::OPERATORS.operators,
    record_image::OPERATORS,
    regexp::OPERATORS,
    string::OPERATORS,
    system::OPERATORS,
    text_search::OPERATORS,
];

fn first(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(args[0].clone())
}

/// A length or position as an int4.
fn count(count: usize) -> Result<Datum> {
    Ok(Datum::Int(count as i64))
}

fn rows(values: impl IntoIterator<Item = Datum> + 'static) -> Result<Rows> {
    Ok(Box::new(values.into_iter().map(Ok)))
}

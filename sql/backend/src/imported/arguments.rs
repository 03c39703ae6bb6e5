//! The pairs of names and values that the functions for importing take.

use std::collections::BTreeMap;

use tuplock_base::{Error, Result, bail, error};
use tuplock_types::{Datum, Type};

pub type Parameters = &'static [(&'static str, Type)];

pub const OF_RELATION: Parameters = &[
    ("schemaname", Type::TEXT),
    ("relname", Type::TEXT),
    ("relpages", Type::INT4),
    ("reltuples", Type::FLOAT4),
    ("relallvisible", Type::INT4),
    ("relallfrozen", Type::INT4),
];

pub const OF_COLUMN: Parameters = &[
    ("schemaname", Type::TEXT),
    ("relname", Type::TEXT),
    ("attname", Type::TEXT),
    ("attnum", Type::INT2),
    ("inherited", Type::BOOL),
    ("null_frac", Type::FLOAT4),
    ("avg_width", Type::INT4),
    ("n_distinct", Type::FLOAT4),
    ("most_common_vals", Type::TEXT),
    ("most_common_freqs", Type::FLOAT4_ARRAY),
    ("histogram_bounds", Type::TEXT),
    ("correlation", Type::FLOAT4),
    ("most_common_elems", Type::TEXT),
    ("most_common_elem_freqs", Type::FLOAT4_ARRAY),
    ("elem_count_histogram", Type::FLOAT4_ARRAY),
    ("range_length_histogram", Type::TEXT),
    ("range_empty_frac", Type::FLOAT4),
    ("range_bounds_histogram", Type::TEXT),
];

/// A fault in one argument is only a warning, so that the others are still imported.
#[derive(Clone, Default)]
pub struct Arguments {
    /// A null counts as not given.
    values: BTreeMap<&'static str, Datum>,
    pub warnings: Vec<Error>,
}

impl Arguments {
    pub fn from_pairs(parameters: Parameters, types: &[Type], values: &[Datum]) -> Result<Arguments> {
        if !values.len().is_multiple_of(2) {
            return Err(error!(INTERNAL_ERROR, "variadic arguments must be name/value pairs")
                .hint("Provide an even number of variadic arguments that can be divided into pairs."));
        }
        let type_at = |at: usize| if types[at] == Type::UNKNOWN { Type::TEXT } else { types[at] };
        let mut arguments = Arguments::default();
        for at in (0..values.len()).step_by(2) {
            let (position, name, value) = (at + 1, &values[at], &values[at + 1]);
            if name.is_null() {
                bail!(INTERNAL_ERROR, "name at variadic position {position} is null");
            } else if type_at(at) != Type::TEXT {
                let ty = type_at(at);
                bail!(INTERNAL_ERROR, "name at variadic position {position} has type {ty}, expected type text");
            }
            let (name, ty) = (name.as_str(), type_at(at + 1));
            match parameters.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
                _ if value.is_null() || name.eq_ignore_ascii_case("version") => {}
                None => arguments.warnings.push(error!(WARNING, "unrecognized argument name: \"{name}\"")),
                Some((known, expected)) if ty == *expected => _ = arguments.values.insert(known, value.clone()),
                Some((_, expected)) => arguments
                    .warnings
                    .push(error!(WARNING, "argument \"{name}\" has type {ty}, expected type {expected}")),
            }
        }
        Ok(arguments)
    }

    pub fn from_positions(names: &[&'static str], values: &[Datum]) -> Arguments {
        let given = names.iter().copied().zip(values.iter().cloned()).filter(|(_, value)| !value.is_null());
        Arguments { values: given.collect(), warnings: Vec::new() }
    }

    pub fn get(&self, name: &str) -> Option<&Datum> {
        self.values.get(name)
    }

    pub fn require(&self, name: &str) -> Result<&Datum> {
        self.get(name).ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "argument \"{name}\" must not be null"))
    }

    /// Returns the names of the schema and the relation.
    pub fn relation(&self) -> Result<(String, String)> {
        Ok((self.require("schemaname")?.as_str().into(), self.require("relname")?.as_str().into()))
    }

    /// Warns, and goes on as if these arguments were not given.
    pub(super) fn reject(&mut self, names: &[&str], warning: Error) {
        self.values.retain(|name, _| !names.contains(name));
        self.warnings.push(warning);
    }
}

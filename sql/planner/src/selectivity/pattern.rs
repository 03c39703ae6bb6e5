//! The share of rows that match a pattern.
//!
//! A large histogram is a good sample to try the pattern on. Without one, the fixed prefix counts as a range, and each
//! further part of the pattern as a factor.

use tuplock_catalog::tree::Comparison;
use tuplock_types::Datum;

use super::operand::Operand;
use super::operator::Restriction;
use super::prefix::{PatternOperator, Prefix, Syntax};
use super::{comparison, histogram, scalar, share};
use crate::fold::negator;

pub const DEFAULT: f64 = 0.005;

const FIXED_CHARACTER: f64 = 0.2;
const CHARACTER_CLASS: f64 = 0.25;
const ANY_CHARACTER: f64 = 0.9;
const ANY_STRING: f64 = 5.0;
const REPETITION: f64 = 2.0;
/// Parentheses are followed no deeper than this.
const MAX_DEPTH: usize = 100;

pub fn matching(test: &Restriction<'_>, operator: PatternOperator, pattern: &Datum) -> f64 {
    let (variable, text) = (test.variable, scalar::bytes(pattern).unwrap_or_default());
    let prefix = operator.prefix(variable.relations.context(), text);
    let positive = negator(test.routine).filter(|_| operator.is_negated).unwrap_or(test.routine);
    let guess = || {
        let of_rest = match operator.syntax {
            Syntax::Like => of_like(&text[prefix.consumed..]),
            Syntax::Regex => of_regex(text, prefix.bytes.len()),
            Syntax::Prefix => 1.0,
        };
        of_prefix(variable, &prefix) * of_rest
    };
    let matches = if prefix.is_exact {
        comparison::equal(variable, Some(&prefix.value(variable.written.ty)))
    } else {
        histogram::sampled(variable, |it| test.passes(positive, it, pattern), guess)
    };
    if operator.is_negated { share(1.0 - matches - variable.nulls()) } else { matches }
}

fn of_prefix(variable: &Operand<'_>, prefix: &Prefix) -> f64 {
    if prefix.bytes.is_empty() {
        return 1.0;
    }
    let (ty, least) = (variable.written.ty, prefix.value(variable.written.ty));
    let Some(above) = histogram::bounded(variable, Comparison::Ge, &least) else { return DEFAULT };
    let below = prefix.successor(ty).and_then(|it| histogram::bounded(variable, Comparison::Lt, &it));
    // A long prefix makes the range too narrow for the histogram to see.
    below.map_or(above, |below| below + above - 1.0).max(comparison::equal(variable, Some(&least)))
}

/// The wildcards at the start are already counted with the prefix.
fn of_like(pattern: &[u8]) -> f64 {
    let (mut bytes, mut product) = (pattern.iter().skip_while(|it| matches!(it, b'%' | b'_')), 1.0);
    while let Some(byte) = bytes.next() {
        product *= match byte {
            b'%' => ANY_STRING,
            b'_' => ANY_CHARACTER,
            b'\\' if bytes.next().is_none() => 1.0,
            _ => FIXED_CHARACTER,
        };
    }
    f64::min(product, 1.0)
}

fn of_regex(pattern: &[u8], prefix_length: usize) -> f64 {
    let whole = match pattern {
        [anchored @ .., b'$'] if !anchored.ends_with(b"\\") => of_alternatives(anchored, 0),
        _ => of_alternatives(pattern, 0) * ANY_STRING,
    };
    let counted = FIXED_CHARACTER.powf(prefix_length as f64);
    share(if counted > 0.0 { whole / counted } else { whole })
}

fn of_alternatives(pattern: &[u8], level: usize) -> f64 {
    let end_at = |from: usize, end| (from..pattern.len()).find(|it| pattern[*it] == end).unwrap_or(pattern.len());
    let (mut sum, mut product, mut position, mut depth, mut opened) = (0.0, 1.0, 0, 0, 0);
    while let Some(&byte) = pattern.get(position) {
        let factor = match byte {
            b'(' => {
                opened = if depth == 0 { position } else { opened };
                depth += 1;
                1.0
            }
            b')' if depth > 0 => {
                depth -= 1;
                if depth == 0 && level < MAX_DEPTH {
                    of_alternatives(&pattern[opened + 1..position], level + 1)
                } else {
                    1.0
                }
            }
            b'|' if depth == 0 => {
                sum += std::mem::replace(&mut product, 1.0);
                1.0
            }
            b'[' => {
                let is_negated = pattern.get(position + 1) == Some(&b'^');
                position = end_at(position + 2 + usize::from(is_negated), b']');
                if is_negated { 1.0 - CHARACTER_CLASS } else { CHARACTER_CLASS }
            }
            b'{' => {
                position = end_at(position, b'}');
                REPETITION
            }
            b'\\' => {
                position += 1;
                if position < pattern.len() { FIXED_CHARACTER } else { 1.0 }
            }
            b'.' => ANY_CHARACTER,
            b'*' | b'?' | b'+' => REPETITION,
            _ => FIXED_CHARACTER,
        };
        product *= if depth == 0 { factor } else { 1.0 };
        position += 1;
    }
    f64::min(sum + product, 1.0)
}

//! The fixed start of a pattern, and the range of values that start so.

use tuplock_base::Oid;
use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form, Routine};
use tuplock_types::{Category, Datum, ExtensionDefinition, Inet, Signature, Type, operators, regexp_prefix};

use super::scalar::bytes;
use crate::PlannerContext;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Like,
    Regex,
    Prefix,
}

#[derive(Clone, Copy)]
pub struct PatternOperator {
    pub syntax: Syntax,
    pub is_negated: bool,
    ignores_case: bool,
}

/// What all matches of a pattern start with. It may be empty.
#[derive(Default)]
pub struct Prefix {
    pub bytes: Vec<u8>,
    /// Nothing else matches.
    pub is_exact: bool,
    /// How many bytes of a `LIKE` pattern it stands for.
    pub consumed: usize,
}

impl PatternOperator {
    pub fn of(routine: Routine) -> Option<PatternOperator> {
        let Signature { name, args, oid, .. } = *routine.signature();
        // Among the operators of extensions, only those on strings match patterns, and they ignore case.
        let is_added = ExtensionDefinition::owning(oid).is_some();
        if is_added && args.iter().any(|it| it.category() != Category::String) {
            return None;
        }
        let syntax = match name.trim_start_matches('!').trim_end_matches('*') {
            "~~" => Syntax::Like,
            "~" => Syntax::Regex,
            "^@" | "starts_with" => Syntax::Prefix,
            _ => return None,
        };
        Some(PatternOperator {
            syntax,
            is_negated: name.starts_with('!'),
            ignores_case: is_added || name.ends_with('*'),
        })
    }

    pub fn prefix(self, context: &dyn PlannerContext, pattern: &[u8]) -> Prefix {
        match self.syntax {
            Syntax::Prefix => Prefix { bytes: pattern.into(), ..Prefix::default() },
            Syntax::Like => self.like_prefix(pattern),
            Syntax::Regex => {
                let flags = if self.ignores_case { "i" } else { "" };
                let found = regexp_prefix(&String::from_utf8_lossy(pattern), flags, context);
                found.map_or_else(
                    |_| Prefix::default(),
                    |(text, is_exact)| Prefix { bytes: text.into(), is_exact, consumed: 0 },
                )
            }
        }
    }

    fn like_prefix(self, pattern: &[u8]) -> Prefix {
        let (mut bytes, mut consumed) = (Vec::new(), 0);
        while let Some(&first) = pattern.get(consumed).filter(|it| !matches!(it, b'%' | b'_')) {
            consumed += usize::from(first == b'\\');
            match pattern.get(consumed) {
                Some(&byte) if !(self.ignores_case && (byte.is_ascii_alphabetic() || !byte.is_ascii())) => {
                    bytes.push(byte)
                }
                _ => break,
            }
            consumed += 1;
        }
        Prefix { bytes, is_exact: consumed == pattern.len(), consumed }
    }
}

impl Prefix {
    /// Returns the prefix as a value that compares with those of a type.
    pub fn value(&self, ty: Type) -> Datum {
        value(&self.bytes, ty)
    }

    /// Returns a value above all that start with the prefix, if there is one.
    pub fn successor(&self, ty: Type) -> Option<Datum> {
        if ty.base() == Type::BYTEA {
            let last = self.bytes.iter().rposition(|byte| *byte < u8::MAX)?;
            return Some([&self.bytes[..last], &[self.bytes[last] + 1]].concat().into());
        }
        let (least, mut text) = (self.value(ty), String::from_utf8_lossy(&self.bytes).into_owned());
        while let Some(last) = text.pop() {
            // A space at the end of a `character` value does not count, so the very next character may not do.
            for next in std::iter::successors(next_character(last), |it| next_character(*it)).take(2) {
                let candidate = value(format!("{text}{next}").as_bytes(), ty);
                if candidate > least && !(next == ' ' && ty.base() == Type::BPCHAR) {
                    return Some(candidate);
                }
            }
        }
        None
    }
}

fn value(bytes: &[u8], ty: Type) -> Datum {
    if ty.base() == Type::BYTEA { bytes.into() } else { ty.reinterpret(Datum::text(String::from_utf8_lossy(bytes))) }
}

/// Raises the last byte of the encoding that can be raised, as PostgreSQL does. So the length stays the same.
fn next_character(character: char) -> Option<char> {
    let mut buffer = [0; 4];
    let length = character.encode_utf8(&mut buffer).len();
    (0..length).rev().find_map(|position| {
        let mut raised = buffer;
        raised[position] += 1;
        std::str::from_utf8(&raised[..length]).ok()?.chars().next()
    })
}

/// Returns the conditions on its variable operand that a B-tree can search for in the place of a pattern match with a
/// fixed prefix, or of a test for a subnet. Each is a comparison with a constant. They may pass more rows.
pub fn index_bounds(context: &dyn PlannerContext, condition: &Expr) -> Vec<Expr> {
    let (ExprKind::Apply(Form::Call(routine), _), [left, right]) = (&condition.kind, condition.args()) else {
        return Vec::new();
    };
    let signature = routine.signature();
    // An extension's operator may mean something else by the same name.
    if routine.comparison().is_some() || signature.oid != Oid::INVALID {
        return Vec::new();
    }
    if left.collator().is_some_and(|it| !it.locale.is_deterministic()) {
        return Vec::new();
    }
    let (operand, bounds) = match (signature.name, left.as_const(), right.as_const()) {
        ("<<" | "<<=", _, Some(Datum::Inet(network))) => (left, of_subnet(signature.name, *network)),
        (">>" | ">>=", Some(Datum::Inet(network)), _) => (right, of_subnet(signature.name, *network)),
        (_, _, Some(pattern)) => (left.without_locale(), of_pattern(context, *routine, pattern).unwrap_or_default()),
        _ => return Vec::new(),
    };
    // The signature of a user's function has no types.
    let Some(&first) = signature.args.first() else { return Vec::new() };
    let types = [first, if first == Type::NAME { Type::TEXT } else { first }];
    let compare = |(comparison, bound): (Comparison, Datum)| {
        let operator = operators(comparison.symbol()).iter().find(|it| it.signature.args == types)?;
        let args = vec![operand.clone(), Expr::constant(bound, types[1])];
        Some(Expr::apply(Form::Call(Routine::Operator(operator)), args, Type::BOOL))
    };
    bounds.into_iter().filter_map(compare).collect()
}

fn of_subnet(operator: &str, network: Inet) -> Vec<(Comparison, Datum)> {
    let above = if operator.ends_with('=') { Comparison::Ge } else { Comparison::Gt };
    vec![(above, Datum::Inet(network.network())), (Comparison::Le, Datum::Inet(network.last_host()))]
}

fn of_pattern(context: &dyn PlannerContext, routine: Routine, pattern: &Datum) -> Option<Vec<(Comparison, Datum)>> {
    let operator = PatternOperator::of(routine).filter(|it| !it.is_negated)?;
    let (prefix, ty) = (operator.prefix(context, bytes(pattern)?), *routine.signature().args.first()?);
    if prefix.is_exact {
        return Some(vec![(Comparison::Eq, prefix.value(ty))]);
    }
    let lower = (!prefix.bytes.is_empty()).then(|| (Comparison::Ge, prefix.value(ty)))?;
    Some([lower].into_iter().chain(prefix.successor(ty).map(|it| (Comparison::Lt, it))).collect())
}

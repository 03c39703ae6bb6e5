//! Short ways to declare the members that several extensions have alike.

use tuplock_base::{Error, Oid, Result, error};
use tuplock_types::{
    Builtin, Call, CastMethod, CastRule, Coercion, Datum, Operator, OptionValues, Rows, Type, builtins, operators,
};

/// The types of the extensions. The oid before each is that of its array type.
pub trait Types {
    const LTREE: Type = Type::with_oid(8321);
    const LTREE_ARRAY: Type = Type::with_oid(8320);
    const LQUERY: Type = Type::with_oid(8323);
    const LQUERY_ARRAY: Type = Type::with_oid(8322);
    const LTXTQUERY: Type = Type::with_oid(8325);
    const CITEXT: Type = Type::with_oid(8481);
    const HSTORE: Type = Type::with_oid(8581);
    const QUERY_INT: Type = Type::with_oid(8681);
    const CUBE: Type = Type::with_oid(8801);
    const EARTH: Type = Type::with_oid(8881);
    const VECTOR: Type = Type::with_oid(8901);
    const HALFVEC: Type = Type::with_oid(8903);
}

impl Types for Type {}

/// Operators, and the functions that do the same under a name.
pub struct Paired {
    pub functions: &'static [Builtin],
    pub operators: &'static [Operator],
}

/// Each line has an operator, its function, and the function's oid. The operator has the next oid.
macro_rules! paired {
    ($($symbol:literal $name:literal $args:tt -> $result:ident [$oid:expr] $(.$option:ident $value:tt)* = $body:expr;)*) => {
        $crate::members::Paired {
            functions: tuplock_types::functions! { $($name $args -> $result .oid($oid) $(.$option $value)* = $body;)* },
            operators: tuplock_types::operators! {
                $($symbol $args -> $result .oid($oid + 1) $(.$option $value)* = $body;)*
            },
        }
    };
}

/// Declares the functions for `=`, `<>`, `<`, `<=`, `>`, `>=` and a comparison of three ways, with consecutive oids.
macro_rules! comparison_functions {
    ($ty:ident, $oid:expr, $order:path, [$eq:literal $ne:literal $lt:literal $le:literal $gt:literal $ge:literal $cmp:literal]) => {
        tuplock_types::functions! {
            $eq($ty, $ty) -> BOOL .oid($oid) = |a, _| Ok($order(&a[0], &a[1]).is_eq().into());
            $ne($ty, $ty) -> BOOL .oid($oid + 1) = |a, _| Ok($order(&a[0], &a[1]).is_ne().into());
            $lt($ty, $ty) -> BOOL .oid($oid + 2) = |a, _| Ok($order(&a[0], &a[1]).is_lt().into());
            $le($ty, $ty) -> BOOL .oid($oid + 3) = |a, _| Ok($order(&a[0], &a[1]).is_le().into());
            $gt($ty, $ty) -> BOOL .oid($oid + 4) = |a, _| Ok($order(&a[0], &a[1]).is_gt().into());
            $ge($ty, $ty) -> BOOL .oid($oid + 5) = |a, _| Ok($order(&a[0], &a[1]).is_ge().into());
            $cmp($ty, $ty) -> INT4 .oid($oid + 6) = |a, _| Ok(($order(&a[0], &a[1]) as i32).into());
        }
    };
}

/// The parameter of the GiST classes that sum up their keys in a signature.
pub const SIGLEN: &[(&str, OptionValues)] = &[("siglen", OptionValues::Integer(1, 2024))];

pub const fn cast(oid: u32, from: Type, to: Type, coercion: Coercion, method: CastMethod) -> CastRule {
    CastRule { oid: Oid(oid), from, to, coercion, method }
}

/// Calls the built-in operator on two values of this type.
pub fn built_in_operator(name: &str, ty: Type, args: &[Datum], call: &Call) -> Result<Datum> {
    let operator = operators(name).iter().find(|it| it.signature.args == [ty; 2]).ok_or_else(|| missing(name))?;
    (operator.implementation)(args, call)
}

/// Calls the built-in function whose arguments are all text.
pub fn text_function(name: &str, args: &[Datum], call: &Call) -> Result<Datum> {
    let found = builtins(name).find_map(|it| match it {
        Builtin::Scalar(it) if are_texts(it.signature.args, args) => Some(it.implementation),
        _ => None,
    });
    found.ok_or_else(|| missing(name))?(args, call)
}

/// Like [`text_function`], for one that returns a set.
pub fn text_set_function(name: &str, args: &[Datum], call: &Call) -> Result<Rows> {
    let found = builtins(name).find_map(|it| match it {
        Builtin::Set(it) if are_texts(it.signature.args, args) => Some(it.implementation),
        _ => None,
    });
    found.ok_or_else(|| missing(name))?(args, call)
}

fn are_texts(types: &[Type], args: &[Datum]) -> bool {
    types.len() == args.len() && types.iter().all(|it| *it == Type::TEXT)
}

fn missing(name: &str) -> Error {
    error!(INTERNAL_ERROR, "{name} is not built in")
}

/// Hashes a value to 32 bits, or to 64 if a seed follows it among the arguments.
pub fn hash(args: &[Datum], seeded: impl FnOnce(u64) -> u64) -> Result<Datum> {
    Ok(match args.get(1) {
        Some(seed) => (seeded(seed.as_int() as u64) as i64).into(),
        None => (seeded(0) as i32).into(),
    })
}

/// Appends to the text or the binary form of a value.
pub fn put(out: &mut Vec<u8>, bytes: impl AsRef<[u8]>) -> Result<()> {
    out.extend_from_slice(bytes.as_ref());
    Ok(())
}

//! What the binder must know of a function, apart from how it is carried out.

use tuplock_base::Oid;

use crate::Type;

/// The variants are in rising order, so an expression's volatility is the `max` over its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Volatility {
    Immutable,
    Stable,
    Volatile,
}

/// One overload, such as `Signature::new("pg_sleep", &[Type::FLOAT8], Type::VOID).volatile()`.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// Only a member of an extension sets this. A built-in function has its oid in a recorded table.
    pub oid: Oid,
    pub name: &'static str,
    /// The types may include `Type::ANY` and the polymorphic types.
    pub args: &'static [Type],
    /// This is empty, or has a name for each argument, which allows `name => value`.
    pub arg_names: &'static [&'static str],
    /// The defaults of the last arguments, as input for their types.
    pub defaults: &'static [&'static str],
    /// The last argument may be repeated. Its type is that of each value, and the values arrive unpacked.
    pub variadic: bool,
    pub result: Type,
    /// If any argument is NULL the caller does not call: the result is NULL, a set is empty, an aggregate
    /// skips the row.
    pub strict: bool,
    pub volatility: Volatility,
    /// The function only casts its polymorphic argument to text, so a call has the volatility of that cast.
    pub through_text: bool,
}

impl Signature {
    /// Defines a strict, immutable function.
    pub const fn new(name: &'static str, args: &'static [Type], result: Type) -> Self {
        let volatility = Volatility::Immutable;
        Signature {
            oid: Oid::INVALID,
            name,
            args,
            arg_names: &[],
            defaults: &[],
            variadic: false,
            result,
            strict: true,
            volatility,
            through_text: false,
        }
    }

    pub const fn oid(self, oid: u32) -> Self {
        Signature { oid: Oid(oid), ..self }
    }

    pub const fn stable(self) -> Self {
        Signature { volatility: Volatility::Stable, ..self }
    }

    pub const fn through_text(self) -> Self {
        Signature { through_text: true, ..self.stable() }
    }

    pub const fn volatile(self) -> Self {
        Signature { volatility: Volatility::Volatile, ..self }
    }

    pub const fn called_on_null(self) -> Self {
        Signature { strict: false, ..self }
    }

    pub const fn variadic(self) -> Self {
        Signature { variadic: true, ..self }
    }

    pub const fn defaults(self, defaults: &'static [&'static str]) -> Self {
        Signature { defaults, ..self }
    }

    pub const fn named(self, arg_names: &'static [&'static str]) -> Self {
        Signature { arg_names, ..self }
    }
}

//! Functions and operators as the registry holds them. Each module lists its own, one line per overload:
//!
//! ```text
//! pub const FUNCTIONS: &[Builtin] = functions! {
//!     "now"() -> TIMESTAMPTZ .stable() = |_, call| Ok(Datum::from_unix_micros(call.env.transaction_time()));
//! };
//! ```

use tuplock_base::Result;

use crate::{
    Candidate, Collator, Comparison, Datum, Env, Locale, OrderedSetAggregate, Signature, Type, WindowFunction,
};

/// What an implementation knows of the call besides its arguments.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub env: &'a dyn Env,
    /// The types of the arguments, as resolved.
    pub args: &'a [Type],
    pub result: Type,
    /// This is set if the collation of the arguments asks for something other than the usual.
    pub collator: Option<Collator>,
}

impl Call<'_> {
    pub fn locale(&self) -> Locale {
        self.collator.map_or_else(|| self.env.default_locale(), |it| it.locale)
    }

    /// The order of the values that the function compares, which have this type.
    pub fn order_of(&self, ty: Type) -> Collator {
        self.collator.unwrap_or_else(|| Collator::of_type(ty))
    }
}

pub type Implementation = fn(&[Datum], &Call) -> Result<Datum>;

/// The results of a set-returning function. With several columns, each is a [`Datum::Record`].
pub type Rows = Box<dyn Iterator<Item = Result<Datum>>>;

#[derive(Debug)]
pub struct Function {
    pub signature: Signature,
    pub implementation: Implementation,
}

#[derive(Debug)]
pub struct SetFunction {
    pub signature: Signature,
    /// The OUT parameters. With none, the one column is named after the function or its alias.
    pub columns: &'static [(&'static str, Type)],
    pub implementation: fn(&[Datum], &Call) -> Result<Rows>,
}

/// `count(*)` is the aggregate `count` with no arguments.
#[derive(Debug)]
pub struct Aggregate {
    pub signature: Signature,
    pub start: fn() -> Box<dyn Accumulator>,
}

/// The state of an aggregate for one group.
pub trait Accumulator {
    fn add(&mut self, args: &[Datum], call: &Call) -> Result<()>;

    /// Takes back a row, as a window moves on. If that is impossible, it returns false and the state is unusable.
    fn remove(&mut self, _args: &[Datum]) -> bool {
        false
    }

    /// The result so far. More rows may follow, as they do in a window.
    fn finish(&self, call: &Call) -> Result<Datum>;
}

/// Anything that is called with the syntax of a function.
#[derive(Debug)]
pub enum Builtin {
    Scalar(Function),
    Set(SetFunction),
    Aggregate(Aggregate),
    OrderedSet(OrderedSetAggregate),
    Window(WindowFunction),
}

/// A prefix operator has one argument.
#[derive(Debug)]
pub struct Operator {
    pub signature: Signature,
    pub implementation: Implementation,
    /// Set if the operator does nothing but test [`Datum::compare`] of the sort keys of its operands, so that an
    /// index, a sort or a hash table can stand in for it.
    pub comparison: Option<Comparison>,
}

/// Operators, and the functions that do the same under a name.
pub(crate) struct Paired {
    pub functions: &'static [Builtin],
    pub operators: &'static [Operator],
}

impl Candidate for &Builtin {
    fn signature(&self) -> &Signature {
        match self {
            Builtin::Scalar(function) => &function.signature,
            Builtin::Set(function) => &function.signature,
            Builtin::Aggregate(aggregate) => &aggregate.signature,
            Builtin::OrderedSet(aggregate) => &aggregate.signature,
            Builtin::Window(function) => &function.signature,
        }
    }
}

impl Candidate for &Operator {
    fn signature(&self) -> &Signature {
        &self.signature
    }
}

#[macro_export]
macro_rules! signature {
    ($name:literal ($($arg:ident),*) -> $result:ident $(.$option:ident($($value:expr)?))*) => {
        $crate::Signature::new($name, &[$($crate::Type::$arg),*], $crate::Type::$result)$(.$option($($value)?))*
    };
}

#[macro_export]
macro_rules! functions {
    ($($name:literal $args:tt -> $result:ident $(.$option:ident $value:tt)* = $body:expr;)*) => {
        &[$($crate::Builtin::Scalar($crate::Function {
            signature: $crate::signature!($name $args -> $result $(.$option $value)*),
            implementation: $body,
        })),*]
    };
}

#[macro_export]
macro_rules! set_functions {
    ($($name:literal $args:tt -> $result:ident $([$($column:literal $ty:ident),*])? $(.$option:ident $value:tt)*
       = $body:expr;)*) => {
        &[$($crate::Builtin::Set($crate::SetFunction {
            signature: $crate::signature!($name $args -> $result $(.$option $value)*),
            columns: &[$($(($column, $crate::Type::$ty)),*)?],
            implementation: $body,
        })),*]
    };
}

#[macro_export]
macro_rules! aggregates {
    ($($name:literal $args:tt -> $result:ident $(.$option:ident $value:tt)* = $state:expr;)*) => {
        &[$($crate::Builtin::Aggregate($crate::Aggregate {
            signature: $crate::signature!($name $args -> $result $(.$option $value)*),
            start: || Box::new($state),
        })),*]
    };
}

#[macro_export]
macro_rules! operators {
    ($($name:literal $args:tt -> $result:ident $(.$option:ident $value:tt)* = $body:expr;)*) => {
        &[$($crate::Operator {
            signature: $crate::signature!($name $args -> $result $(.$option $value)*),
            implementation: $body,
            comparison: None,
        }),*]
    };
}

/// Each line has an operator and then its function.
macro_rules! named_operators {
    ($($symbol:literal $name:literal $args:tt -> $result:ident = $body:expr;)*) => {
        $crate::routine::Paired {
            functions: functions! { $($name $args -> $result = $body;)* },
            operators: operators! { $($symbol $args -> $result = $body;)* },
        }
    };
}

//! Whatever can be called: a function or operator of the types crate, one of the server's own, or a user's.

use tuplock_base::Oid;
use tuplock_syntax::ast::Volatility;
use tuplock_types::{Builtin, Candidate, Comparison, Operator, Signature, Type};

use crate::Function;
use crate::declared::DeclaredFunction;

#[derive(Clone, Copy)]
pub enum Routine {
    Builtin(&'static Builtin),
    Operator(&'static Operator),
    System(&'static DeclaredFunction),
    User(UserFunction),
}

/// A function in the catalog, with what the planner asks of it. The rewriter brings that up to date.
#[derive(Clone, Copy)]
pub struct UserFunction {
    pub oid: Oid,
    pub volatility: Volatility,
    pub strict: bool,
    pub returns_set: bool,
    /// The last argument was written as `VARIADIC array`, or stands for the values that were written.
    pub variadic: bool,
}

impl UserFunction {
    pub fn of(function: &Function) -> UserFunction {
        let variadic = function.inputs().any(|it| it.mode == tuplock_syntax::ast::ParameterMode::Variadic);
        UserFunction {
            oid: function.oid,
            volatility: function.volatility,
            strict: function.strict,
            returns_set: function.returns_set,
            variadic,
        }
    }

    /// The signature has no name and no types, since the catalog has those.
    fn signature(self) -> &'static Signature {
        const STRICT: Signature = Signature::new("", &[], Type::ANY);
        const LAX: Signature = STRICT.called_on_null();
        static ALL: [[Signature; 3]; 2] =
            [[LAX, LAX.stable(), LAX.volatile()], [STRICT, STRICT.stable(), STRICT.volatile()]];
        &ALL[usize::from(self.strict)][self.volatility as usize]
    }
}

impl Routine {
    pub fn signature(self) -> &'static Signature {
        match self {
            Routine::Builtin(Builtin::Scalar(function)) => &function.signature,
            Routine::Builtin(Builtin::Set(function)) => &function.signature,
            Routine::Builtin(Builtin::Aggregate(aggregate)) => &aggregate.signature,
            Routine::Builtin(Builtin::OrderedSet(aggregate)) => &aggregate.signature,
            Routine::Builtin(Builtin::Window(function)) => &function.signature,
            Routine::Operator(operator) => &operator.signature,
            Routine::System(function) => &function.signature,
            Routine::User(function) => function.signature(),
        }
    }

    /// The oid, if this is a user's function.
    pub fn oid(self) -> Option<Oid> {
        if let Routine::User(function) = self { Some(function.oid) } else { None }
    }

    pub fn is_ordered_set(self) -> bool {
        matches!(self, Routine::Builtin(Builtin::OrderedSet(_)))
    }

    pub fn is_strict(self) -> bool {
        self.signature().strict
    }

    /// The comparison that this routine makes, if an index, a sort or a hash table can stand in for it.
    pub fn comparison(self) -> Option<Comparison> {
        if let Routine::Operator(operator) = self { operator.comparison } else { None }
    }

    /// The named columns of a routine that yields rows. The list is empty if the function's name serves.
    pub fn set_columns(self) -> Option<&'static [(&'static str, Type)]> {
        match self {
            Routine::Builtin(Builtin::Set(function)) => Some(function.columns),
            Routine::System(function) => function.body.columns(),
            Routine::User(function) => function.returns_set.then_some(&[]),
            _ => None,
        }
    }
}

impl Candidate for Routine {
    fn signature(&self) -> &Signature {
        Routine::signature(*self)
    }
}

impl PartialEq for Routine {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (Routine::signature(*self), Routine::signature(*other));
        (a.name, a.args, self.oid()) == (b.name, b.args, other.oid())
    }
}

//! Whatever can be called: a function or operator of the types crate, one of the server's own, or a user's.

use tuplock_base::Oid;
use tuplock_syntax::ast::Volatility;
use tuplock_types::{Builtin, Candidate, Comparison, Operator, Signature, Type};

use crate::aggregate::AggregateKind;
use crate::declared::DeclaredFunction;
use crate::{Catalog, Function, built_in_functions};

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
    pub leakproof: bool,
    /// The last argument was written as `VARIADIC array`, or stands for the values that were written.
    pub variadic: bool,
    pub aggregate: Option<AggregateKind>,
    /// The user's operator that was written. Its function may be a built-in one.
    pub operator: Option<Oid>,
}

impl UserFunction {
    pub fn of(function: &Function) -> UserFunction {
        let variadic = function.inputs().any(|it| it.mode == tuplock_syntax::ast::ParameterMode::Variadic);
        UserFunction {
            oid: function.oid,
            volatility: function.volatility,
            strict: function.strict,
            returns_set: function.returns_set,
            leakproof: function.leakproof,
            variadic,
            aggregate: function.as_aggregate().map(|it| it.kind),
            operator: None,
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
        match self {
            Routine::User(function) => function.aggregate.is_some_and(|kind| kind != AggregateKind::Normal),
            _ => matches!(self, Routine::Builtin(Builtin::OrderedSet(_))),
        }
    }

    /// Whether it is an aggregate that is called without `WITHIN GROUP`.
    pub fn is_plain_aggregate(self) -> bool {
        match self {
            Routine::User(function) => function.aggregate == Some(AggregateKind::Normal),
            _ => matches!(self, Routine::Builtin(Builtin::Aggregate(_))),
        }
    }

    /// The oid, if this is a user's operator.
    pub fn user_operator(self) -> Option<Oid> {
        if let Routine::User(function) = self { function.operator } else { None }
    }

    pub fn is_operator(self) -> bool {
        matches!(self, Routine::Operator(_)) || self.user_operator().is_some()
    }

    /// The user's operator or function on which a stored call depends.
    pub fn object(self) -> Option<Oid> {
        self.user_operator().or(self.oid())
    }

    /// Finds a user's function or a built-in one that can be called.
    pub fn by_oid(catalog: &Catalog, oid: Oid) -> Option<Routine> {
        let own = catalog.function(oid).map(|it| Routine::User(UserFunction::of(it)));
        own.or_else(|| built_in_functions::routine(oid))
    }

    /// Returns the built-in function, if this is a user's operator that has one.
    pub fn implementation(self) -> Routine {
        self.oid()
            .filter(|oid| *oid < Oid::FIRST_USER && self.is_operator())
            .and_then(built_in_functions::routine)
            .unwrap_or(self)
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

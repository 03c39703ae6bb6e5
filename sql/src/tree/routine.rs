//! Whatever can be called: a function or operator of the types crate, or one of the server's own.

use tuplock_types::{Builtin, Candidate, Comparison, Operator, Signature, Type};

use crate::system::{Body, SystemFunction};

#[derive(Clone, Copy)]
pub enum Routine {
    Builtin(&'static Builtin),
    Operator(&'static Operator),
    System(&'static SystemFunction),
}

impl Routine {
    pub fn signature(self) -> &'static Signature {
        match self {
            Routine::Builtin(Builtin::Scalar(function)) => &function.signature,
            Routine::Builtin(Builtin::Set(function)) => &function.signature,
            Routine::Builtin(Builtin::Aggregate(aggregate)) => &aggregate.signature,
            Routine::Operator(operator) => &operator.signature,
            Routine::System(function) => &function.signature,
        }
    }

    pub fn is_strict(self) -> bool {
        self.signature().strict
    }

    /// Set if an index, a sort or a hash table can stand in for it.
    pub fn comparison(self) -> Option<Comparison> {
        if let Routine::Operator(operator) = self { operator.comparison } else { None }
    }

    /// If it yields rows: their named columns, which are none if the function's name serves.
    pub fn set_columns(self) -> Option<&'static [(&'static str, Type)]> {
        match self {
            Routine::Builtin(Builtin::Set(function)) => Some(function.columns),
            Routine::System(SystemFunction { body: Body::Rows(columns, _), .. }) => Some(columns),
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
        (a.name, a.args) == (b.name, b.args)
    }
}

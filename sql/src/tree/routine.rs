//! Whatever can be called: a function or operator of the types crate, or one of the server's own.

use serde::{Deserialize, Serialize};
use tuplock_types::{Builtin, Candidate, Comparison, Operator, Signature, Type, builtins, operators};

use crate::system::{self, Body, SystemFunction};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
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

/// How a data directory names a routine.
#[derive(Serialize, Deserialize)]
enum Stored {
    Function(String, Vec<Type>),
    Operator(String, Vec<Type>),
}

impl From<Routine> for Stored {
    fn from(routine: Routine) -> Stored {
        let kind = if let Routine::Operator(_) = routine { Stored::Operator } else { Stored::Function };
        kind(routine.signature().name.into(), routine.signature().args.into())
    }
}

impl TryFrom<Stored> for Routine {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Routine, String> {
        let (Stored::Function(name, args) | Stored::Operator(name, args)) = &stored;
        let is_meant = |it: &Routine| Routine::signature(*it).name == name && Routine::signature(*it).args == args;
        let found = match stored {
            Stored::Operator(..) => operators(name).iter().copied().map(Routine::Operator).find(is_meant),
            Stored::Function(..) => {
                builtins(name).map(Routine::Builtin).chain(system::all_functions().map(Routine::System)).find(is_meant)
            }
        };
        found.ok_or_else(|| format!("there is no {name} for the types {args:?}"))
    }
}

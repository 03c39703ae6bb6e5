//! The functions that look up a function or a collation by its name.

use tuplock_backend::reg_names::oid_of;
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Oid, Result, SqlState};
use tuplock_types::{Datum, Type};

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "to_regproc"(TEXT) -> REGPROC .stable() = |backend, args| if_found(backend, Type::REGPROC, &args[0])?;
    "to_regoper"(TEXT) -> REGOPER .stable() = |backend, args| if_found(backend, Type::REGOPER, &args[0])?;
    "to_regoperator"(TEXT) -> REGOPERATOR .stable() = |backend, args| if_found(backend, Type::REGOPERATOR, &args[0])?;
    "to_regprocedure"(TEXT) -> REGPROCEDURE .stable() = |backend, args| if_found(backend, Type::REGPROCEDURE, &args[0])?;
    "to_regcollation"(TEXT) -> REGCOLLATION .stable() = |backend, args| if_found(backend, Type::REGCOLLATION, &args[0])?;
};

fn if_found(backend: &Backend, reg: Type, name: &Datum) -> Result<Option<Oid>> {
    const MISSING: [SqlState; 4] = [
        SqlState::UNDEFINED_FUNCTION,
        SqlState::AMBIGUOUS_FUNCTION,
        SqlState::UNDEFINED_OBJECT,
        SqlState::INVALID_SCHEMA_NAME,
    ];
    match oid_of(backend, reg, name.as_str()) {
        Err(error) if MISSING.contains(&error.code) => Ok(None),
        found => found.map(Some),
    }
}

//! The functions that look up a function or a collation by its name.

use tuplock_backend::reg_names::{name_of, oid_of};
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Oid, Result, SqlState};
use tuplock_catalog::NameScope;
use tuplock_types::{Datum, Type};

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "to_regproc"(TEXT) -> REGPROC .stable() = |backend, args| if_found(backend, Type::REGPROC, &args[0])?;
    "to_regprocedure"(TEXT) -> REGPROCEDURE .stable() = |backend, args| if_found(backend, Type::REGPROCEDURE, &args[0])?;
    "to_regcollation"(TEXT) -> REGCOLLATION .stable() = |backend, args| if_found(backend, Type::REGCOLLATION, &args[0])?;
    "pg_collation_is_visible"(OID) -> BOOL .stable() = |backend, args| {
        name_of(backend, Type::REGCOLLATION, args[0].as_oid()).map(|_| backend.reaches_entry(&backend.catalog(), args[0].as_oid(), None))
    };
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

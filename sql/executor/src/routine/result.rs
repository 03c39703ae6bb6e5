//! What a routine returns to its caller.

use tuplock_analyze::UserCall;
use tuplock_backend::{Backend, client};
use tuplock_base::{Result, error};
use tuplock_types::{Cast, Coercion, Type};

use super::value::Output;

/// Checks the columns of the last statement. Says whether its one column is the result, and not a field of it.
pub fn check_result(output: &Output, columns: Option<&[client::ResultColumn]>) -> Result<bool> {
    let fits = |from, to| Cast::find(from, to, Coercion::Assignment).is_some();
    // Columns do not make up a row of a domain, whose constraints they would pass by.
    let is_scalar = !output.is_row() || output.ty.is_domain();
    let detail = match (columns, &output.fields) {
        _ if output.ty == Type::VOID => return Ok(true),
        (None, _) => "Function's final statement must be SELECT or INSERT/UPDATE/DELETE/MERGE RETURNING.".into(),
        (Some([only]), Some(fields)) if output.ty == Type::RECORD && only.ty.is_row() && fields.len() > 1 => {
            return Ok(true);
        }
        (Some([only]), fields) if fits(only.ty, output.ty) && (output.ty != Type::RECORD || fields.is_none()) => {
            return Ok(true);
        }
        (Some([only]), _) if is_scalar => format!("Actual return type is {}.", only.ty),
        (Some(_), _) if is_scalar => "Final statement must return exactly one column.".into(),
        (Some(_), None) => return Ok(false),
        (Some(columns), Some(fields)) => {
            match (1..).zip(columns.iter().zip(fields.iter())).find(|(_, (column, field))| !fits(column.ty, field.ty)) {
                Some((number, (column, field))) => {
                    format!("Final statement returns {} instead of {} at column {number}.", column.ty, field.ty)
                }
                None if columns.len() > fields.len() => "Final statement returns too many columns.".into(),
                None if columns.len() < fields.len() => "Final statement returns too few columns.".into(),
                None => return Ok(false),
            }
        }
    };
    Err(error!(INVALID_FUNCTION_DEFINITION, "return type mismatch in function declared to return {}", output.ty)
        .detail(detail))
}

/// The columns in which `CALL` returns the procedure's outputs, if it has any.
pub fn call_fields(backend: &Backend, call: &UserCall) -> Result<Option<Vec<client::ResultColumn>>> {
    let types: Vec<Type> = call.args.iter().map(|it| it.ty).collect();
    let fields = Output::of(backend, &call.function, &types)?.fields;
    Ok(fields.map(|all| all.iter().map(|it| client::ResultColumn::new(&*it.name, it.ty)).collect()))
}

//! How the statements of an SQL function see its inputs.

use std::rc::Rc;

use tuplock_base::Result;
use tuplock_catalog::Function;
use tuplock_syntax::plpgsql::Conflict;
use tuplock_types::{Type, Typmod};

use crate::BinderContext;
use crate::bind::shape_of;
use crate::bind::{Name, Variables};

/// Lists each input twice: by its number, and then by its name. So `$n` is the statement's own parameter `$n`.
pub fn names(function: &Function) -> Rc<[Name]> {
    let numbers = (1..).zip(function.inputs()).map(|(number, _)| format!("${number}"));
    let names = numbers.chain(function.inputs().map(|it| it.name.clone().unwrap_or_default()));
    names.map(|name| Name::Value { label: Some(function.name.clone()), name }).collect()
}

pub fn variables(context: &dyn BinderContext, names: Rc<[Name]>, types: &[Type]) -> Result<Variables> {
    let shapes = types.iter().chain(types).map(|ty| shape_of(context, *ty, Typmod::NONE)).collect::<Result<_>>()?;
    Ok(Variables { names, shapes, on_conflict: Conflict::UseColumn, constants: None })
}

//! Changes to the options of foreign objects, which a wrapper may have to accept.

use std::rc::Rc;

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, bail};
use tuplock_catalog::foreign_data::Options;
use tuplock_catalog::tree::{Expr, Form, Routine};
use tuplock_executor::RowExpressions;
use tuplock_syntax::ast::OptionChange;
use tuplock_types::{Array, Type};

/// Options that are to change, and who has to accept them.
pub struct Validation {
    pub validator: Option<Oid>,
    /// The catalog that lists the options.
    pub class: Oid,
}

impl Validation {
    /// By a wrapper, or by the wrapper of a server.
    pub fn by(backend: &Backend, oid: Oid, class: Oid) -> Validation {
        let catalog = backend.catalog();
        let wrapper = catalog.auxiliary(oid).and_then(|it| it.as_server()).map_or(oid, |it| it.wrapper);
        Validation { validator: catalog.auxiliary(wrapper).and_then(|it| it.as_wrapper()?.validator), class }
    }

    pub async fn apply(
        self,
        backend: &Rc<Backend>,
        current: &[(String, String)],
        changes: &[OptionChange],
    ) -> Result<Options> {
        let options = changed(current, changes)?;
        let Some(routine) = self.validator.and_then(|it| Routine::by_oid(&backend.catalog(), it)) else {
            return Ok(options);
        };
        let texts = Array::new(Type::TEXT, options.iter().map(|(name, value)| format!("{name}={value}")));
        let args = vec![Expr::constant(texts.into(), Type::TEXT_ARRAY), Expr::constant(self.class.into(), Type::OID)];
        let call = Expr::apply(Form::Call(routine), args, routine.signature().result);
        RowExpressions::new(backend, vec![call])?.eval(backend, 0, &[]).await?;
        Ok(options)
    }
}

fn changed(current: &[(String, String)], changes: &[OptionChange]) -> Result<Options> {
    let mut all = current.to_vec();
    for change in changes {
        let (OptionChange::Add(name, _) | OptionChange::Set(name, _) | OptionChange::Drop(name)) = change;
        match (change, all.iter().position(|it| it.0 == *name)) {
            (OptionChange::Add(..), Some(_)) => bail!(DUPLICATE_OBJECT, "option \"{name}\" provided more than once"),
            (OptionChange::Add(..), None) if name.contains('=') => {
                bail!(INVALID_PARAMETER_VALUE, "invalid option name \"{name}\": must not contain \"=\"")
            }
            (OptionChange::Add(_, value), None) => all.push((name.clone(), value.clone())),
            (OptionChange::Set(_, value), Some(position)) => all[position].1.clone_from(value),
            (OptionChange::Drop(_), Some(position)) => _ = all.remove(position),
            (_, None) => bail!(UNDEFINED_OBJECT, "option \"{name}\" not found"),
        }
    }
    Ok(all)
}

//! Functions that say whether a text is a value of a type.

use std::rc::Rc;

use tuplock_analyze::bind;
use tuplock_backend::system::{Body, Rows};
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Error, Result};
use tuplock_executor::DomainChecks;
use tuplock_syntax::parse_type_name;
use tuplock_types::{Datum, Signature, Type, Typmod, spell_types};

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_input_is_valid"(TEXT, TEXT) -> BOOL .stable() = waits |backend, args| fault(backend, args).await?.is_none();
    "to_regtypemod"(TEXT) -> INT4 .stable() = |backend, args| match named_type(backend, &args[0]) {
        Err(error) if error.code == tuplock_base::SqlState::UNDEFINED_OBJECT => None,
        found => Some(found?.1.0),
    };
};

pub const SET_FUNCTIONS: &[SystemFunction] = &[SystemFunction {
    signature: Signature::new("pg_input_error_info", &[Type::TEXT, Type::TEXT], Type::RECORD)
        .stable()
        .named(&["value", "type_name"]),
    body: Body::Rows(
        &[("message", Type::TEXT), ("detail", Type::TEXT), ("hint", Type::TEXT), ("sql_error_code", Type::TEXT)],
        |backend, args| Box::pin(error_info(backend, args)),
    ),
}];

fn named_type(backend: &Backend, name: &Datum) -> Result<(Type, Typmod)> {
    parse_type_name(name.as_str()).and_then(|it| bind::type_name(backend, &it)).map_err(Error::without_position)
}

/// Returns what is wrong with the text. An error that is not about the text, such as a timeout, is passed on.
async fn fault(backend: &Rc<Backend>, args: &[Datum]) -> Result<Option<Error>> {
    let (ty, typmod) = named_type(backend, &args[1])?;
    let outcome = match ty.input_with_typmod(args[0].as_str(), typmod, backend.as_ref()) {
        Ok(value) => DomainChecks::of(backend).run(backend, ty, &value).await,
        Err(error) => Err(error),
    };
    match outcome {
        Err(error) if ["22", "23", "3F", "42", "54"].contains(&&error.code.as_str()[..2]) => Ok(Some(error)),
        outcome => outcome.map(|()| None),
    }
}

async fn error_info(backend: &Rc<Backend>, args: &[Datum]) -> Result<Rows> {
    let fields = |it: Error| {
        let texts = [Some(it.message.clone()), it.detail.clone(), it.hint.clone(), Some(it.code.as_str().into())];
        texts.map(|text| text.map(|text| spell_types(text, backend.as_ref())))
    };
    Ok(vec![fault(backend, args).await?.map(fields).unwrap_or_default().map(Datum::from).into()])
}

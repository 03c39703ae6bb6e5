//! Functions that say whether a text or a JSON object is a value of a type.

use std::rc::Rc;

use tuplock_analyze::bind;
use tuplock_backend::system::{Body, Rows};
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Error, Result};
use tuplock_executor::DomainChecks;
use tuplock_syntax::parse_type_name;
use tuplock_types::{Call, Datum, Signature, Type, Typmod, populate_record, spell_types};

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_input_is_valid"(TEXT, TEXT) -> BOOL .stable() = waits |backend, args| fault(backend, args).await?.is_none();
    "to_regtypemod"(TEXT) -> INT4 .stable() = |backend, args| match named_type(backend, &args[0]) {
        Err(error) if error.code == tuplock_base::SqlState::UNDEFINED_OBJECT => None,
        found => Some(found?.1.0),
    };
};

pub const OTHER_FUNCTIONS: &[SystemFunction] = &[
    SystemFunction {
        signature: Signature::new("jsonb_populate_record_valid", &[Type::ANYELEMENT, Type::JSONB], Type::BOOL)
            .stable()
            .called_on_null(),
        body: Body::Typed(|backend, types, args| Box::pin(can_populate(backend, types, args))),
    },
    SystemFunction {
        signature: Signature::new("pg_input_error_info", &[Type::TEXT, Type::TEXT], Type::RECORD)
            .stable()
            .named(&["value", "type_name"]),
        body: Body::Rows(
            &[("message", Type::TEXT), ("detail", Type::TEXT), ("hint", Type::TEXT), ("sql_error_code", Type::TEXT)],
            |backend, args| Box::pin(error_info(backend, args)),
        ),
    },
];

fn named_type(backend: &Backend, name: &Datum) -> Result<(Type, Typmod)> {
    parse_type_name(name.as_str()).and_then(|it| bind::type_name(backend, &it)).map_err(Error::without_position)
}

/// Returns what is wrong with the text. An error that is not about the text, such as a timeout, is passed on.
async fn fault(backend: &Rc<Backend>, args: &[Datum]) -> Result<Option<Error>> {
    let (ty, typmod) = named_type(backend, &args[1])?;
    match ty.input_with_typmod(args[0].as_str(), typmod, backend.as_ref()) {
        Ok(value) => violation(backend, ty, &value).await,
        Err(error) => caught(error, &["22", "23", "3F", "42", "54"]),
    }
}

async fn violation(backend: &Rc<Backend>, ty: Type, value: &Datum) -> Result<Option<Error>> {
    DomainChecks::of(backend).run(backend, ty, value).await.map_or_else(|error| caught(error, &["23"]), |()| Ok(None))
}

fn caught(error: Error, classes: &[&str]) -> Result<Option<Error>> {
    if classes.contains(&&error.code.as_str()[..2]) { Ok(Some(error)) } else { Err(error) }
}

async fn can_populate(backend: &Rc<Backend>, types: &[Type], args: &[Datum]) -> Result<Datum> {
    let fault =
        match populate_record(args, &Call { env: backend.as_ref(), args: types, result: types[0], collator: None }) {
            Ok(Datum::Null) => return Ok(Datum::Null),
            Ok(row) => violation(backend, types[0], &row).await?,
            Err(error) => caught(error, &["22"])?,
        };
    Ok(fault.is_none().into())
}

async fn error_info(backend: &Rc<Backend>, args: &[Datum]) -> Result<Rows> {
    let fields = |it: Error| {
        let texts = [Some(it.message.clone()), it.detail.clone(), it.hint.clone(), Some(it.code.as_str().into())];
        texts.map(|text| text.map(|text| spell_types(text, backend.as_ref())))
    };
    Ok(vec![fault(backend, args).await?.map(fields).unwrap_or_default().map(Datum::from).into()])
}

//! Values that carry their types, and how they become what a variable or a result needs.

use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::LocalBoxFuture;
use tuplock_analyze::bind::shape_of;
use tuplock_backend::Backend;
use tuplock_base::{Result, error};
use tuplock_catalog::Function;
use tuplock_types::{Cast, Coercion, Datum, Env, Field, Record, Type, Typmod, concrete_type};

use crate::exec::DomainChecks;

#[derive(Clone)]
pub struct Value {
    pub datum: Datum,
    pub ty: Type,
}

impl Value {
    pub const NULL: Value = Value { datum: Datum::Null, ty: Type::UNKNOWN };

    pub fn new(datum: impl Into<Datum>, ty: Type) -> Value {
        Value { datum: datum.into(), ty }
    }

    pub fn text(&self, backend: &Backend) -> Result<Option<String>> {
        self.datum.non_null().map(|value| self.ty.to_text(value, backend)).transpose()
    }

    /// The fields of a row.
    pub fn parts(record: &Record) -> impl Iterator<Item = Value> {
        record.values().iter().zip(record.fields()).map(|(value, field)| Value::new(value.clone(), field.ty))
    }
}

/// Converts by an assignment cast if there is one, and else through text. A row is converted field by field.
pub async fn convert(backend: &Rc<Backend>, value: Value, ty: Type, typmod: Typmod) -> Result<Datum> {
    if value.ty == ty && typmod.is_none() { Ok(value.datum) } else { cast(backend, value, ty, typmod).await }
}

fn cast(backend: &Rc<Backend>, value: Value, ty: Type, typmod: Typmod) -> LocalBoxFuture<'_, Result<Datum>> {
    Box::pin(async move {
        let (env, base) = (&**backend, ty.base());
        let datum = match (&value.datum, Cast::find(value.ty, base, Coercion::Assignment)) {
            (Datum::Null, _) => Datum::Null,
            (Datum::Record(_), _) if ty == Type::RECORD => value.datum,
            (Datum::Record(row), _) if base.is_composite() => {
                record(backend, Value::parts(row).collect(), &env.fields(base)?).await?
            }
            (_, _) if base == Type::VOID => Datum::Void,
            (datum, Some(cast)) => cast.apply(datum, env)?,
            (datum, None) => base.input(&value.ty.to_text(datum, env)?, env)?,
        };
        let datum = base.apply_typmod(
            datum,
            if ty.is_domain() { env.domain_typmod(ty) } else { typmod },
            Coercion::Assignment,
        )?;
        DomainChecks::of(backend).run(backend, ty, &datum).await.map(|()| datum)
    })
}

/// A row with these fields. Values that are left over are dropped, and those that are missing are null.
pub async fn record(backend: &Rc<Backend>, values: Vec<Value>, fields: &Arc<[Field]>) -> Result<Datum> {
    let mut converted = Vec::with_capacity(fields.len());
    for (value, field) in values.into_iter().chain(std::iter::repeat(Value::NULL)).zip(fields.iter()) {
        converted.push(convert(backend, value, field.ty, field.typmod).await?);
    }
    Ok(Record::new(fields.clone(), converted)?.into())
}

/// What a function returns in one call.
pub struct Output {
    pub ty: Type,
    /// The fields come from a composite type, or from the output parameters.
    pub fields: Option<Arc<[Field]>>,
}

impl Output {
    /// `types` are those of the arguments, which decide the polymorphic ones.
    pub fn of(backend: &Backend, function: &Function, types: &[Type]) -> Result<Output> {
        let concrete =
            |ty: Type| if ty.is_polymorphic() { concrete_type(&function.input_types(), types, ty) } else { Ok(ty) };
        let ty = concrete(function.result)?;
        if ty != Type::RECORD || function.outputs().count() < if function.is_procedure { 1 } else { 2 } {
            return Ok(Output { ty, fields: shape_of(backend, ty, Typmod::NONE)?.fields });
        }
        let fields = function.output_fields().into_iter().map(|field| Ok(Field { ty: concrete(field.ty)?, ..field }));
        Ok(Output { ty, fields: Some(fields.collect::<Result<_>>()?) })
    }

    pub fn is_row(&self) -> bool {
        self.ty == Type::RECORD || self.fields.is_some()
    }
}

/// A row that a function returned, as the columns that its place in `FROM` has. It may have changed since, or be a
/// `record` of any shape.
pub async fn spread(backend: &Rc<Backend>, row: &Record, columns: &[Type]) -> Result<Vec<Datum>> {
    require_columns(row, columns, |_| true)?;
    let mut values = Vec::with_capacity(columns.len());
    for (value, ty) in Value::parts(row).zip(columns) {
        values.push(convert(backend, value, *ty, Typmod::NONE).await?);
    }
    Ok(values)
}

/// Checks that each field of a row has its column's type, or an assignment cast to it that the caller `accepts`.
pub fn require_columns(row: &Record, columns: &[Type], accepts: fn(Cast) -> bool) -> Result<()> {
    let (fields, wanted) = (row.fields(), columns.len());
    let fits = |from: Type, to: Type| from == to || Cast::find(from, to, Coercion::Assignment).is_some_and(accepts);
    let detail = match (1..).zip(fields.iter().zip(columns)).find(|(_, (field, ty))| !fits(field.ty, **ty)) {
        _ if fields.len() != wanted => {
            let ending = if fields.len() == 1 { "" } else { "s" };
            format!("Returned row contains {} attribute{ending}, but query expects {wanted}.", fields.len())
        }
        Some((number, (field, ty))) => {
            format!("Returned type {} at ordinal position {number}, but query expects {ty}.", field.ty)
        }
        None => return Ok(()),
    };
    Err(error!(DATATYPE_MISMATCH, "function return row and query-specified return row do not match").detail(detail))
}

//! Rows of composite types: casts to them, and their fields.

use std::sync::Arc;

use tuplock_base::{Error, Result, error};
use tuplock_catalog::Catalog;
use tuplock_catalog::tree::{Expr, ExprKind, Form, Query, Source, Spelling, Target, Var};
use tuplock_types::{Coercion, Field, Type};

use super::cast;
use crate::BinderContext;

/// Casts `ROW(...)` to a composite type.
pub fn typed_row(context: &dyn BinderContext, mut values: Vec<Expr>, ty: Type, coercion: Coercion) -> Result<Expr> {
    let fields = context.catalog().fields_of(ty)?;
    // The row's literals became text for want of a type, which they now have.
    values.iter_mut().filter(|it| it.ty == Type::TEXT && it.as_const().is_some()).for_each(|it| it.ty = Type::UNKNOWN);
    Field::casts(&values.iter().map(|it| it.ty).collect::<Vec<_>>(), &fields, ty, coercion)?;
    let values =
        values.into_iter().zip(&*fields).map(|(value, field)| cast(context, value, field.ty, field.typmod, coercion));
    let values = values.filter_map(Result::transpose).collect::<Result<_>>()?;
    Ok(Expr::apply(Form::Row(fields), values, ty))
}

fn selected(row: &Expr, position: usize, field: &Field) -> Expr {
    let value = Expr { typmod: field.typmod, ..Expr::apply(Form::Field(position), vec![row.clone()], field.ty) };
    if row.ty == Type::RECORD { value.spelled(Spelling::Field(field.name.to_string())) } else { value }
}

/// Returns the fields of a row whose type or whose expression shows them.
pub fn fields_of(catalog: &Catalog, row: Expr) -> Result<Vec<Target>> {
    let select = |(position, field): (usize, &Field)| Target::new(&*field.name, selected(&row, position, field));
    match &row.kind {
        ExprKind::Apply(Form::Row(fields), values) => {
            Ok(fields.iter().zip(values).map(|(it, value)| Target::new(&*it.name, value.clone())).collect())
        }
        ExprKind::Apply(Form::OptionalRow, args) => fields_of(catalog, args[1].clone()),
        _ if let ExprKind::Apply(Form::Call(routine), _) = &row.without_spelling().kind
            && let Some(function) = routine.oid().and_then(|oid| catalog.function(oid))
            && function.outputs().count() > 1 =>
        {
            Ok(function.output_fields().iter().enumerate().map(select).collect())
        }
        _ if row.ty == Type::RECORD => Err(Error::unsupported("selecting a field of a record column")),
        _ => Ok(catalog.fields_of(row.ty)?.iter().enumerate().map(select).collect()),
    }
}

impl super::Binder<'_, '_> {
    /// Remembers the fields of those record columns of a query that show them. The columns are read from `source`.
    pub(super) fn note_records(&mut self, query: &Query, source: Source) {
        for (column, target) in query.columns().iter().enumerate().filter(|(_, it)| it.expr.ty == Type::RECORD) {
            if let Ok(fields) = fields_of(&self.analysis.catalog, self.spelled_out(target.expr.clone())) {
                self.records
                    .push((Var { source, column }, fields.iter().map(|it| Field::new(&it.name, it.expr.ty)).collect()));
            }
        }
    }

    /// Turns a record column whose fields are known into the `ROW` of those fields. Anything else stays as it is.
    pub(super) fn spelled_out(&self, row: Expr) -> Expr {
        if let ExprKind::Apply(Form::OptionalRow, args) = &row.kind {
            return args[1].clone();
        }
        let Some((_, fields)) = self.records.iter().find(|it| Some(it.0) == row.as_var()) else { return row };
        let select = |(position, field)| selected(&row, position, field);
        Expr::apply(Form::Row(fields.clone()), fields.iter().enumerate().map(select).collect(), Type::RECORD)
    }
}

/// Binds `(row).name`.
pub fn field_of(catalog: &Catalog, row: Expr, name: &str) -> Result<Expr> {
    let ty = row.ty;
    if !ty.is_row() {
        return Err(error!(
            WRONG_OBJECT_TYPE,
            "column notation .{name} applied to type {ty}, which is not a composite type"
        ));
    }
    let found = fields_of(catalog, row)?.into_iter().find(|field| field.name == name);
    found.map(|field| field.expr).ok_or_else(|| match ty {
        Type::RECORD => error!(UNDEFINED_COLUMN, "could not identify column \"{name}\" in record data type"),
        _ => error!(UNDEFINED_COLUMN, "column \"{name}\" not found in data type {ty}"),
    })
}

/// Returns the columns that a function in `FROM` spreads its result over, if that is a row and it does not name them
/// itself.
pub fn spread_fields(catalog: &Catalog, ty: Type, columns: usize, defined: &[Field]) -> Result<Option<Arc<[Field]>>> {
    let fault = match defined {
        [] if columns > 1 || !ty.is_row() => return Ok(None),
        [] if ty != Type::RECORD => return catalog.fields_of(ty).map(Some),
        [] => "required for functions returning \"record\"",
        _ if columns > 1 => "redundant for a function with OUT parameters",
        _ if ty == Type::RECORD => return Ok(Some(defined.into())),
        _ if ty.is_row() => "redundant for a function returning a named composite type",
        _ => "only allowed for functions returning \"record\"",
    };
    Err(error!(SYNTAX_ERROR, "a column definition list is {fault}"))
}

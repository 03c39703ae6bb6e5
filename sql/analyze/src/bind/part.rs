//! Binds an assignment to a part of a column: a field, an element, a slice, or a key of a `jsonb` value.

use tuplock_base::{Error, Result, error};
use tuplock_catalog::Column;
use tuplock_catalog::tree::{Expr, ExprKind, Form};
use tuplock_syntax::ast::Indirection;
use tuplock_types::{Coercion, Type};

use super::Binder;
use super::coerce::Located;
use super::composite::fields_of;
use crate::{Stop, fail};

impl Binder<'_, '_> {
    /// Returns what a column holds after `column[path] = value`.
    pub(super) fn assigned(
        &mut self,
        column: &Column,
        current: Expr,
        path: &[Indirection],
        value: Located,
    ) -> Result<Expr, Stop> {
        require_no_default(path, &value)?;
        let (ty, catalog) = (column.ty.base(), self.analysis.catalog.clone());
        // A domain sees only what the last assignment to a part of its value leaves.
        let current = match (&current.kind, current.args()) {
            (ExprKind::Apply(Form::Cast(_), _), [part @ Expr { kind: ExprKind::Apply(form, _), .. }])
                if matches!(form, Form::Row(_) | Form::WithElement | Form::WithSlice { .. })
                    && current.ty.is_domain()
                    && part.ty == ty =>
            {
                part.clone()
            }
            _ => current,
        };
        let changed = match path {
            [] => return Ok(self.assign(value, column)?),
            [Indirection::Field(name), rest @ ..] => {
                let cannot = format!("cannot assign to field \"{name}\" of column \"{}\" because", column.name);
                let Ok(fields) = catalog.fields_of(ty) else {
                    fail!(DATATYPE_MISMATCH, "{cannot} its type {} is not a composite type", column.ty);
                };
                let Some(at) = fields.iter().position(|it| it.name == *name) else {
                    fail!(UNDEFINED_COLUMN, "{cannot} there is no such column in data type {}", column.ty);
                };
                let mut values: Vec<Expr> = fields_of(&catalog, current)?.into_iter().map(|it| it.expr).collect();
                let field = Column::new(name, fields[at].ty, fields[at].typmod);
                values[at] = self.assigned(&field, values[at].clone(), rest, value)?;
                Expr::apply(Form::Row(fields), values, ty)
            }
            [Indirection::Star, ..] => fail!(FEATURE_NOT_SUPPORTED, "row expansion via \"*\" is not supported here"),
            _ => self.with_subscripts(column, current, path, value)?,
        };
        if column.ty.is_domain() { Ok(self.assign((changed, 0), column)?) } else { Ok(changed) }
    }

    fn with_subscripts(
        &mut self,
        column: &Column,
        current: Expr,
        path: &[Indirection],
        value: Located,
    ) -> Result<Expr, Stop> {
        let ty = column.ty.base();
        let is_subscript = |step: &&Indirection| matches!(step, Indirection::Index(_) | Indirection::Slice { .. });
        let (subscripts, rest) = path.split_at(path.iter().take_while(is_subscript).count());
        let part = self.subscript(current, subscripts)?;
        let (form, mut args) = match (&part.without_spelling().kind, ty) {
            (ExprKind::Apply(_, args), Type::JSONB) => (Form::WithElement, args.iter().map(as_written).collect()),
            (ExprKind::Apply(_, args), _) if ty.with_keys().is_some() => (Form::WithElement, args.clone()),
            (ExprKind::Apply(Form::Element, args), _) if ty.element().or(ty.part_type()).is_some() => {
                (Form::WithElement, args.clone())
            }
            (&ExprKind::Apply(Form::Slice { omitted }, ref args), _) if ty.element().is_some() => {
                (Form::WithSlice { omitted }, args.clone())
            }
            _ => return Err(Error::unsupported(format!("assigning to a subscript of type {ty}")).into()),
        };
        let own = Column::new(&column.name, part.ty, part.typmod);
        args.push(self.assigned(&own, part, rest, value)?);
        Ok(Expr::apply(form, args, ty))
    }

    /// Converts a value to the type of the part that it is for.
    pub(super) fn for_part(&mut self, column: &Column, path: &[Indirection], value: Located) -> Result<Expr, Stop> {
        require_no_default(path, &value)?;
        let part = self.follow(Expr { typmod: column.typmod, ..Expr::null(column.ty) }, path)?;
        Ok(self.assign(value, &Column::new(&column.name, part.ty, part.typmod))?)
    }
}

/// A number that subscripts `jsonb` stays one, since it makes an array of a null.
fn as_written(key: &Expr) -> Expr {
    match (&key.kind, key.args()) {
        (ExprKind::Apply(Form::Cast(Coercion::Assignment), _), [number])
            if matches!(number.ty, Type::INT2 | Type::INT4) =>
        {
            number.clone()
        }
        _ => key.clone(),
    }
}

fn require_no_default(path: &[Indirection], (value, _): &Located) -> Result<()> {
    let part = match path.first() {
        Some(Indirection::Field(_)) => "a subfield",
        Some(_) => "an array element",
        None => return Ok(()),
    };
    match value.kind {
        ExprKind::Default => Err(error!(FEATURE_NOT_SUPPORTED, "cannot set {part} to DEFAULT")),
        _ => Ok(()),
    }
}

//! Casts that the statement does not write, and the types of literals and parameters.

use tuplock_base::{Result, bail, error};
use tuplock_catalog::Column;
use tuplock_catalog::tree::{Expr, ExprKind, Form};
use tuplock_syntax::ast;
use tuplock_types::{Cast, Coercion, Datum, Type, Typmod, common_type};

use super::composite::typed_row;
use super::user_operator::{user_cast, user_cast_of_array};
use super::{Binder, Clause};
use crate::{BinderContext, Stop};

/// An expression, and where it starts in the text.
pub type Located = (Expr, u32);

/// Converts an expression, or returns nothing if `coercion` allows no such cast. A literal is read at once.
pub fn cast(
    context: &dyn BinderContext,
    mut expr: Expr,
    ty: Type,
    typmod: Typmod,
    coercion: Coercion,
) -> Result<Option<Expr>> {
    let checked = |expr| Expr::apply(Form::Cast(coercion), vec![expr], ty);
    if ty.is_domain() && expr.ty != ty {
        return Ok(cast(context, expr, ty.base(), context.catalog().domain_typmod(ty), coercion)?.map(checked));
    }
    if let (ExprKind::Apply(Form::Row(_), values), Type::RECORD, true) = (&mut expr.kind, expr.ty, ty.is_composite()) {
        return typed_row(context, std::mem::take(values), ty, coercion).map(Some);
    }
    if let (ExprKind::Const(value), Type::UNKNOWN) = (&mut expr.kind, expr.ty) {
        if let Datum::Text(text) = value {
            // Only an interval needs its typmod to be read. Any other is applied after, as for all values.
            *value = if ty == Type::INTERVAL {
                ty.input_with_typmod(text, typmod, context)?
            } else {
                ty.input(text, context)?
            };
        }
        expr.ty = ty;
        if ty.may_hold_domain() && expr.as_const() != Some(&Datum::Null) {
            return Ok(Some(checked(expr)));
        }
    }
    if expr.ty == ty && (expr.typmod == typmod || typmod.is_none() && coercion != Coercion::Explicit) {
        return Ok(Some(expr));
    }
    if expr.ty.base() != ty
        && let Some(own) = context.catalog().user_cast(expr.ty.base(), ty).and_then(|it| it.as_cast())
    {
        return (coercion >= own.coercion).then(|| user_cast(context, own, expr, typmod, coercion)).transpose();
    }
    if let Some((from, to)) = expr.ty.base().array_element().zip(ty.array_element())
        && let Some(own) = context.catalog().user_cast(from.base(), to).and_then(|it| it.as_cast())
    {
        return (coercion >= own.coercion).then(|| user_cast_of_array(own, expr, ty, typmod, coercion)).transpose();
    }
    let is_possible =
        Cast::find(expr.ty, ty, coercion).is_some() || context.catalog().parent_row_types(expr.ty).contains(&ty);
    let kind = is_possible.then(|| ExprKind::Apply(Form::Cast(coercion), vec![expr]));
    Ok(kind.map(|kind| Expr { kind, ty, typmod }))
}

/// Converts a value for storing in a column. `what` is "expression" or "default expression".
pub fn assign(context: &dyn BinderContext, expr: Expr, column: &Column, what: &str) -> Result<Expr> {
    let found = expr.ty;
    if expr.kind == ExprKind::Default {
        return Ok(Expr { ty: column.ty, typmod: column.typmod, ..expr });
    }
    cast(context, expr, column.ty, column.typmod, Coercion::Assignment)?.ok_or_else(|| {
        error!(DATATYPE_MISMATCH, "column \"{}\" is of type {} but {what} is of type {found}", column.name, column.ty)
            .hint("You will need to rewrite or cast the expression.")
            .routine("transformAssignedExpr")
    })
}

impl Binder<'_, '_> {
    pub(super) fn located(&mut self, expr: &ast::Expr) -> Result<Located, Stop> {
        Ok((self.expr(expr)?, expr.start()))
    }

    pub(super) fn all_located<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e ast::Expr>,
    ) -> Result<Vec<Located>, Stop> {
        exprs.into_iter().map(|expr| self.located(expr)).collect()
    }

    /// A parameter without a type takes the first type that is asked of it.
    fn decide_parameter(&mut self, expr: &mut Expr, ty: Type) -> Result<()> {
        if let (ExprKind::Param(number), Type::UNKNOWN) = (&expr.kind, expr.ty) {
            let known = &mut self.parameters.types[*number];
            if ![Type::UNKNOWN, ty].contains(known) {
                let error = error!(AMBIGUOUS_PARAMETER, "inconsistent types deduced for parameter ${}", number + 1);
                return Err(error.detail(format!("{known} versus {ty}")));
            }
            (*known, expr.ty) = (ty, ty);
        }
        Ok(())
    }

    pub(super) fn try_cast(
        &mut self,
        (mut expr, at): Located,
        ty: Type,
        typmod: Typmod,
        coercion: Coercion,
    ) -> Result<Option<Expr>> {
        let converted =
            self.decide_parameter(&mut expr, ty).and_then(|()| cast(self.analysis.context, expr, ty, typmod, coercion));
        converted.map_err(|error| error.at(at))
    }

    /// Applies an implicit cast that resolution has already found possible.
    pub(super) fn coerce(&mut self, value: Located, ty: Type) -> Result<Expr> {
        let (from, at) = (value.0.ty, value.1);
        let converted = self.try_cast(value, ty, Typmod::NONE, Coercion::Implicit)?;
        converted.ok_or_else(|| error!(CANNOT_COERCE, "cannot cast type {from} to {ty}").at(at))
    }

    pub(super) fn assign(&mut self, (mut expr, at): Located, column: &Column) -> Result<Expr> {
        let converted = self
            .decide_parameter(&mut expr, column.ty)
            .and_then(|()| assign(self.analysis.context, expr, column, "expression"));
        converted.map_err(|error| error.at(at))
    }

    pub(super) fn settled_expr(&mut self, expr: &ast::Expr) -> Result<Expr, Stop> {
        let value = self.located(expr)?;
        Ok(self.settled(value)?)
    }

    /// A literal that nothing gave a type is text.
    pub(super) fn settled(&mut self, value: Located) -> Result<Expr> {
        if value.0.ty == Type::UNKNOWN { self.coerce(value, Type::TEXT) } else { Ok(value.0) }
    }

    /// Binds the argument of a construct that needs one type, as `WHERE` and `LIMIT` do.
    pub(super) fn argument_of(&mut self, construct: &str, expr: &ast::Expr, ty: Type) -> Result<Expr, Stop> {
        let value = self.located(expr)?;
        let (found, at) = (value.0.ty, value.1);
        let converted = self.try_cast(value, ty, Typmod::NONE, Coercion::Assignment)?;
        Ok(converted.ok_or_else(|| {
            error!(DATATYPE_MISMATCH, "argument of {construct} must be type {ty}, not type {found}").at(at)
        })?)
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr, clause: Clause) -> Result<Expr, Stop> {
        self.within(clause, |binder| binder.argument_of(clause.keyword(), expr, Type::BOOL))
    }

    pub(super) fn optional_condition(
        &mut self,
        expr: Option<&ast::Expr>,
        clause: Clause,
    ) -> Result<Option<Expr>, Stop> {
        expr.map(|expr| self.condition(expr, clause)).transpose()
    }

    /// Brings values to one type, as the branches of `CASE` must be. They keep a typmod only if all have it.
    pub(super) fn unify(&mut self, construct: &str, values: Vec<Located>) -> Result<(Vec<Expr>, Type, Typmod)> {
        let ty = common_type(values.iter().map(|(expr, _)| expr.ty));
        let ty = ty.map_err(|mismatch| {
            let at = values[mismatch.index].1;
            mismatch.error(construct).at(at)
        })?;
        let mut exprs = Vec::with_capacity(values.len());
        for value in values {
            let from = value.0.ty;
            let Some(expr) = self.try_cast(value, ty, Typmod::NONE, Coercion::Implicit)? else {
                bail!(CANNOT_COERCE, "{construct} could not convert type {from} to {ty}");
            };
            exprs.push(expr);
        }
        let typmod = exprs.first().map(|first| first.typmod).filter(|first| exprs.iter().all(|it| it.typmod == *first));
        Ok((exprs, ty, typmod.unwrap_or_default()))
    }
}

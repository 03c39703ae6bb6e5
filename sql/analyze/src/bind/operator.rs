//! Binds operators, and the forms that stand for some: `BETWEEN`, `IN`, `ANY`, row comparisons.

use std::cell::RefCell;
use std::collections::BTreeMap;

use tuplock_base::{Error, Result, SqlState, bail, error};
use tuplock_catalog::tree::{Expr, ExprKind, Form, Node, NodeMut, Routine, Spelling, Subquery, SubqueryKind};
use tuplock_syntax::ast::{self, ExprKind as Syntax, Quantifier};
use tuplock_types::{Cast, Coercion, Resolved, Type, Typmod, common_type, oids, resolve_operator};

use super::Binder;
use super::coerce::Located;
use super::user_operator::of_built_in;
use crate::{Stop, fail};

/// One side of a comparison. Rows that are written out are compared field by field.
#[derive(Clone)]
enum Operand {
    Value(Located),
    Row(Vec<Located>),
}

impl Binder<'_, '_> {
    pub(super) fn written_operator(
        &mut self,
        op: &ast::Operator,
        left: Option<&ast::Expr>,
        right: &ast::Expr,
        at: u32,
    ) -> Result<Expr, Stop> {
        let schema = op.schema.as_deref();
        let Some(left) = left else {
            let operand = self.located(right)?;
            let resolved = self.choose_operator(schema, &op.name, None, operand.0.ty)?;
            let args = vec![self.coerce(operand, resolved.args[0].ty)?];
            return Ok(Expr::apply(Form::Call(resolved.candidate), args, resolved.result));
        };
        // The fields of rows are compared by the operators that the search path finds.
        if let Some(schema) = schema.filter(|it| *it != "pg_catalog" && matches!(left.kind, Syntax::Row(_))) {
            fail!(UNDEFINED_FUNCTION, "operator does not exist: {schema}.{}", op.name);
        }
        if let (Syntax::Row(_), Syntax::Subquery(query)) = (&left.kind, &right.kind) {
            let (left, row) = (self.operand(left)?, self.subquery(SubqueryKind::Row, query)?);
            let (var, fields) = self.share_row(&row);
            let test = self.compare(&op.name, left, Operand::Row(fields.into_iter().map(|it| (it, at)).collect()))?;
            return Ok(Expr::apply(Form::Let(var), vec![row, test], Type::BOOL));
        }
        match (self.operand(left)?, self.operand(right)?) {
            (Operand::Value(left), Operand::Value(right)) => {
                let (routine, args, ty) = self.resolve(schema, &op.name, left, right)?;
                Ok(Expr::apply(Form::Call(routine), args, ty))
            }
            (left, right) => Ok(self.compare(&op.name, left, right)?),
        }
    }

    /// Chooses among the operators in `schema`, or else in the search path.
    fn choose_operator(
        &self,
        schema: Option<&str>,
        name: &str,
        left: Option<Type>,
        right: Type,
    ) -> Result<Resolved<Routine>> {
        let (context, catalog) = (self.analysis.context, &self.analysis.catalog);
        if catalog.has_auxiliaries()
            && let Some(chosen) =
                self.choose_with_user_operators(schema, name, &Vec::from_iter(left.into_iter().chain([right])))?
        {
            return Ok(chosen);
        }
        let chosen = resolve_operator(name, left, right, |it| context.reaches_entry(catalog, it.oid, schema));
        chosen.map(of_built_in).map_err(|error| match schema.filter(|it| *it != "pg_catalog") {
            _ if catalog.extension_lacks(name) => Error::unsupported(format!("the operator {name}")),
            None if error.code == SqlState::UNDEFINED_FUNCTION
                && oids::has_operator_for(name, &Vec::from_iter(left.into_iter().chain([right]))) =>
            {
                Error::unsupported(format!("the operator {name} for type {right}"))
            }
            Some(schema) => error!(UNDEFINED_FUNCTION, "operator does not exist: {schema}.{name}"),
            None => error,
        })
    }

    /// A place for the row of a subquery, and expressions that read its fields there.
    pub(super) fn share_row(&mut self, row: &Expr) -> (tuplock_catalog::tree::Var, Vec<Expr>) {
        let var = tuplock_catalog::tree::Var { source: self.analysis.new_source(), column: 0 };
        let columns = if let ExprKind::Subquery(subquery) = &row.kind { subquery.query.columns() } else { &[] };
        let field = |(position, column): (usize, &tuplock_catalog::tree::Target)| {
            Expr::apply(Form::Field(position), vec![Expr::var(var, Type::RECORD, Typmod::NONE)], column.expr.ty)
        };
        (var, columns.iter().enumerate().map(field).collect())
    }

    fn operand(&mut self, expr: &ast::Expr) -> Result<Operand, Stop> {
        Ok(match &expr.kind {
            Syntax::Row(fields) => Operand::Row(self.expanded(fields)?),
            _ => Operand::Value(self.located(expr)?),
        })
    }

    fn value(&mut self, operand: Operand) -> Result<Located> {
        match operand {
            Operand::Value(value) => Ok(value),
            Operand::Row(fields) => {
                let at = fields.first().map_or(0, |(_, at)| *at);
                let values: Vec<Expr> = fields.into_iter().map(|it| self.settled(it)).collect::<Result<_>>()?;
                let fields = tuplock_types::Field::numbered(values.iter().map(|it| it.ty));
                Ok((Expr::apply(Form::Row(fields), values, Type::RECORD), at))
            }
        }
    }

    /// Returns the operator of this name for these operands, with the operands as it takes them, and its result type.
    fn resolve(
        &mut self,
        schema: Option<&str>,
        name: &str,
        left: Located,
        right: Located,
    ) -> Result<(Routine, Vec<Expr>, Type)> {
        let resolved = self.choose_operator(schema, name, Some(left.0.ty), right.0.ty)?;
        let mut args = Vec::with_capacity(2);
        for (operand, wanted) in [left, right].into_iter().zip(&resolved.args) {
            let is_widened = matches!(operand.0.ty, Type::DATE | Type::TIMESTAMP) && operand.0.ty != wanted.ty;
            args.push(match resolved.candidate.comparison() {
                Some(_) if is_widened => Expr::apply(Form::Cast(Coercion::Comparison), vec![operand.0], wanted.ty),
                _ => self.coerce(operand, wanted.ty)?,
            });
        }
        Ok((resolved.candidate, args, resolved.result))
    }

    pub(super) fn operator(&mut self, name: &str, left: Located, right: Located) -> Result<Expr> {
        let (routine, args, ty) = self.resolve(None, name, left, right)?;
        Ok(Expr::apply(Form::Call(routine), args, ty))
    }

    fn compare(&mut self, name: &str, left: Operand, right: Operand) -> Result<Expr> {
        let (left, right) = match (left, right) {
            (Operand::Row(left), Operand::Row(right)) => (left, right),
            (left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                return self.operator(name, left, right);
            }
        };
        let mut pairs = pairs(left, right)?;
        let Some((a, b)) = pairs.pop() else { bail!(FEATURE_NOT_SUPPORTED, "cannot compare rows of zero length") };
        if let "=" | "<>" = name {
            let terms: Vec<Expr> =
                pairs.into_iter().chain([(a, b)]).map(|(a, b)| self.operator(name, a, b)).collect::<Result<_>>()?;
            let is_users =
                |it: &Expr| matches!(it.kind, ExprKind::Apply(Form::Call(it), _) if it.user_operator().is_some());
            if terms.len() > 1 && terms.iter().any(is_users) {
                let error = error!(
                    FEATURE_NOT_SUPPORTED,
                    "could not determine interpretation of row comparison operator {name}"
                );
                return Err(error.hint("Row comparison operators must be associated with btree operator families."));
            }
            return Ok(junction(if name == "=" { Form::And } else { Form::Or }, terms));
        }
        if !["<", "<=", ">", ">="].contains(&name) {
            bail!(FEATURE_NOT_SUPPORTED, "could not determine interpretation of row comparison operator {name}");
        }
        // The first pair that differs decides.
        let mut branches = Vec::new();
        for (a, b) in pairs {
            let equal = self.operator("=", a.clone(), b.clone())?;
            branches.extend([Expr::test(Form::Is(Some(true)), equal).negated(), self.operator(name, a, b)?]);
        }
        branches.push(self.operator(name, a, b)?);
        Ok(Expr::apply(Form::RowComparison, branches, Type::BOOL))
    }

    pub(super) fn is_distinct(&mut self, left: &ast::Expr, right: &ast::Expr, negated: bool) -> Result<Expr, Stop> {
        let is_null = |expr: &ast::Expr| matches!(expr.kind, Syntax::Literal(ast::Literal::Null));
        let pairs = match (self.operand(left)?, self.operand(right)?) {
            // A bare `NULL` makes it a null test, so the other side needs no equality.
            (Operand::Value((a, _)), Operand::Value((b, _)))
                if (is_null(left) || is_null(right)) && !a.ty.base().is_row() && !b.ty.base().is_row() =>
            {
                let form = if negated { Form::IsNull } else { Form::IsNotNull };
                return Ok(Expr::test(form, if is_null(right) { a } else { b }));
            }
            (Operand::Row(left), Operand::Row(right)) => pairs(left, right)?,
            (left, right) => vec![(self.value(left)?, self.value(right)?)],
        };
        let differs = |(a, b)| {
            self.resolve(None, "=", a, b).map(|(equal, args, _)| Expr::apply(Form::IsDistinct(equal), args, Type::BOOL))
        };
        let test = junction(Form::Or, pairs.into_iter().map(differs).collect::<Result<_, _>>()?);
        Ok(if negated { test.negated() } else { test })
    }

    pub(super) fn null_if(&mut self, left: &ast::Expr, right: &ast::Expr) -> Result<Expr, Stop> {
        let (left, right) = (self.located(left)?, self.located(right)?);
        let (equal, mut args, _) = self.resolve(None, "=", left, right)?;
        // A date that is widened only to be compared is still the result.
        if let ExprKind::Apply(Form::Cast(Coercion::Comparison), inner) = &mut args[0].kind {
            let var = tuplock_catalog::tree::Var { source: self.analysis.new_source(), column: 0 };
            let Expr { ty, typmod, .. } = inner[0];
            let kept = Expr::var(var, ty, typmod);
            let value = std::mem::replace(&mut inner[0], kept.clone());
            let branches = vec![Expr::apply(Form::Call(equal), args, Type::BOOL), Expr::null(ty), kept];
            let case = Expr::apply(Form::Let(var), vec![value, Expr::apply(Form::Case, branches, ty)], ty);
            return Ok(Expr { typmod, ..case }.spelled(Spelling::NullIf));
        }
        let Expr { ty, typmod, .. } = args[0];
        Ok(Expr { typmod, ..Expr::apply(Form::NullIf(equal), args, ty) })
    }

    /// Runs `body` on an operand that several comparisons read. A large operand is computed once, so that nesting
    /// cannot make the tree explode.
    fn with_repeated(
        &mut self,
        operand: Operand,
        body: impl FnOnce(&mut Self, Operand) -> Result<Expr>,
    ) -> Result<Expr> {
        const SMALL: usize = 32;
        // It shows how often these are computed.
        const SMALL_VOLATILE: usize = 256;
        let mut size = 0;
        let values = match &operand {
            Operand::Value(value) => std::slice::from_ref(value),
            Operand::Row(values) => values,
        };
        values.iter().for_each(|(expr, _)| Node::Expr(expr).walk(&mut |_| size += 1));
        if size <= SMALL || size <= SMALL_VOLATILE && values.iter().any(|(expr, _)| expr.is_volatile()) {
            return body(self, operand);
        }
        let (value, at) = self.value(operand)?;
        let var = tuplock_catalog::tree::Var { source: self.analysis.new_source(), column: 0 };
        let body = body(self, Operand::Value((Expr::var(var, value.ty, value.typmod), at)))?;
        Ok(Expr::apply(Form::Let(var), vec![value, body], Type::BOOL))
    }

    /// A copy whose volatile subqueries run on their own.
    fn copy(&mut self, operand: &Operand) -> Operand {
        let mut copy = operand.clone();
        let values = match &mut copy {
            Operand::Value(value) => std::slice::from_mut(value),
            Operand::Row(values) => values,
        };
        for (expr, _) in values.iter_mut().filter(|(expr, _)| expr.has_subquery() && expr.is_volatile()) {
            let outer = Node::Expr(expr).outer_sources();
            let state = RefCell::new((BTreeMap::new(), &mut *self.analysis));
            NodeMut::Expr(expr).renumber(&|source| {
                let (numbers, analysis) = &mut *state.borrow_mut();
                if outer.contains(&source) {
                    source
                } else {
                    *numbers.entry(source).or_insert_with(|| analysis.new_source())
                }
            });
        }
        copy
    }

    pub(super) fn between(
        &mut self,
        operand: &ast::Expr,
        bounds: [&ast::Expr; 2],
        negated: bool,
        symmetric: bool,
    ) -> Result<Expr, Stop> {
        let operand = self.operand(operand)?;
        let (low, high) = (self.operand(bounds[0])?, self.operand(bounds[1])?);
        let (names, inner, outer) =
            if negated { (["<", ">"], Form::Or, Form::And) } else { ([">=", "<="], Form::And, Form::Or) };
        let range = |binder: &mut Self, operand: &Operand, low: Operand, high: Operand| -> Result<Expr> {
            let (first, second) = (binder.copy(operand), binder.copy(operand));
            let terms = vec![binder.compare(names[0], first, low)?, binder.compare(names[1], second, high)?];
            Ok(junction(inner.clone(), terms))
        };
        Ok(self.with_repeated(operand, |binder, operand| match symmetric {
            false => range(binder, &operand, low, high),
            true => binder.with_repeated(low, |binder, low| {
                binder.with_repeated(high, |binder, high| {
                    let (first, second) = (binder.copy(&low), binder.copy(&high));
                    Ok(junction(
                        outer,
                        vec![range(binder, &operand, first, second)?, range(binder, &operand, high, low)?],
                    ))
                })
            }),
        })?)
    }

    pub(super) fn in_list(&mut self, operand: &ast::Expr, list: &[ast::Expr], negated: bool) -> Result<Expr, Stop> {
        let (name, quantifier, form) =
            if negated { ("<>", Quantifier::All, Form::And) } else { ("=", Quantifier::Any, Form::Or) };
        let operand = self.operand(operand)?;
        let mut items: Vec<Operand> = list.iter().map(|item| self.operand(item)).collect::<Result<_, _>>()?;
        // As on PostgreSQL, the items that read no column of this query make an array, and the others are compared singly.
        let is_fixed = |item: &Operand| matches!(item, Operand::Value((expr, _)) if !self.level.provides(&Node::Expr(expr).outer_sources()));
        let fixed: Vec<&Operand> = items.iter().filter(|it| is_fixed(it)).collect();
        let types = std::iter::once(&operand)
            .chain(fixed.iter().copied())
            .map(|it| if let Operand::Value((expr, _)) = it { expr.ty } else { Type::RECORD });
        let fits = |ty: &Type| {
            *ty != Type::RECORD && types.clone().all(|from| Cast::find(from, *ty, Coercion::Implicit).is_some())
        };
        let common = common_type(types.clone()).ok().filter(fits).and_then(|ty| Some((ty, ty.array()?)));
        let mut array = None;
        if let Some((element, ty)) = common.filter(|_| fixed.len() > 1) {
            let fixed: Vec<Operand> = items.extract_if(.., |it| is_fixed(it)).collect();
            let elements = fixed
                .into_iter()
                .map(|item| self.value(item).and_then(|it| self.coerce(it, element)))
                .collect::<Result<_, _>>()?;
            array = Some(Expr::apply(Form::Array, elements, ty));
        }
        let count = usize::from(array.is_some()) + items.len();
        let comparisons = |binder: &mut Self, operand: Operand| {
            let mut terms = Vec::new();
            if let Some(array) = array {
                let value = binder.value(operand.clone())?;
                let at = value.1;
                terms.push(binder.quantified(None, name, quantifier, value, (array, at))?);
            }
            for item in items {
                let operand = binder.copy(&operand);
                terms.push(binder.compare(name, operand, item)?);
            }
            Ok(junction(form, terms))
        };
        Ok(if count == 1 { comparisons(self, operand)? } else { self.with_repeated(operand, comparisons)? })
    }

    pub(super) fn quantified(
        &mut self,
        schema: Option<&str>,
        name: &str,
        quantifier: Quantifier,
        left: Located,
        array: Located,
    ) -> Result<Expr> {
        let element = array.0.ty.base().element().or((array.0.ty == Type::UNKNOWN).then_some(Type::UNKNOWN));
        let element =
            element.ok_or_else(|| error!(WRONG_OBJECT_TYPE, "op ANY/ALL (array) requires array on right side"))?;
        let resolved = self.choose_operator(schema, name, Some(left.0.ty), element)?;
        if resolved.result != Type::BOOL {
            bail!(WRONG_OBJECT_TYPE, "op ANY/ALL (array) requires operator to yield boolean");
        }
        let array_type =
            if element == resolved.args[1].ty { array.0.ty } else { resolved.args[1].ty.require_array()? };
        let args = vec![self.coerce(left, resolved.args[0].ty)?, self.coerce(array, array_type)?];
        let form = if quantifier == Quantifier::Any { Form::Any } else { Form::All };
        Ok(Expr::apply(form(resolved.candidate), args, Type::BOOL))
    }

    pub(super) fn quantified_query(
        &mut self,
        left: &ast::Expr,
        name: &str,
        quantifier: Quantifier,
        query: &ast::Query,
    ) -> Result<Expr, Stop> {
        let query = self.inner_query(query)?;
        let at = left.at;
        let left = match self.operand(left)? {
            Operand::Value(value) => vec![value],
            Operand::Row(fields) => fields,
        };
        if left.len() != query.width {
            fail!(SYNTAX_ERROR, "subquery has too {} columns", if left.len() < query.width { "many" } else { "few" });
        }
        let right = (0..query.width).map(|column| (query.column(column), at)).collect();
        let test = match <[Located; 1]>::try_from(left) {
            Ok([value]) => self.operator(name, value, (query.column(0), at))?,
            Err(left) => self.compare(name, Operand::Row(left), Operand::Row(right))?,
        };
        if test.ty != Type::BOOL {
            fail!(DATATYPE_MISMATCH, "row comparison operator must yield type boolean, not type {}", test.ty);
        }
        let turn = |expr: Expr| if quantifier == Quantifier::All { expr.negated() } else { expr };
        let subquery = Subquery { kind: SubqueryKind::Any, query, test: Some(turn(test)) };
        Ok(turn(Expr { kind: ExprKind::Subquery(Box::new(subquery)), ty: Type::BOOL, typmod: Typmod::NONE }))
    }
}

fn pairs(left: Vec<Located>, right: Vec<Located>) -> Result<Vec<(Located, Located)>> {
    if left.len() != right.len() {
        bail!(SYNTAX_ERROR, "unequal number of entries in row expressions");
    }
    Ok(left.into_iter().zip(right).collect())
}

fn junction(form: Form, terms: Vec<Expr>) -> Expr {
    <[Expr; 1]>::try_from(terms).map_or_else(|terms| Expr::apply(form, terms, Type::BOOL), |[only]| only)
}

//! Binds expressions. Operators and calls have modules of their own.

use tuplock_base::{Error, Result, error};
use tuplock_catalog::tree::{Expr, ExprKind, Form, Query, Spelling, Subquery, SubqueryKind, Var};
use tuplock_syntax::ast::{self, ExprKind as Syntax, Literal};
use tuplock_types::{Cast, Coercion, Datum, Field, Type, Typmod};

use super::coerce::Located;
use super::composite::{field_of, fields_of};
use super::{Binder, type_name};
use crate::Stop;

/// The protocol counts parameters in 16 bits.
const MAX_PARAMETERS: usize = u16::MAX as usize;
const MAX_DIMENSIONS: usize = 6;

impl Binder<'_, '_> {
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Result<Expr, Stop> {
        self.unlocated(expr).map_err(|error| error.at(expr.at))
    }

    fn unlocated(&mut self, expr: &ast::Expr) -> Result<Expr, Stop> {
        let at = expr.at;
        match &expr.kind {
            Syntax::Literal(literal) => Ok(self.literal(literal)?),
            Syntax::Parameter(number) => {
                Ok(self.numbered_variable(*number).unwrap_or_else(|| self.parameter(*number))?)
            }
            Syntax::Column(names) => Ok(self.column(names, at)?.expr),
            Syntax::Star(qualifier) => Ok(self.whole_item(qualifier, at)?),
            Syntax::Default => Err(error!(SYNTAX_ERROR, "DEFAULT is not allowed in this context").into()),
            Syntax::And(terms) => self.junction(Form::And, "AND", terms),
            Syntax::Or(terms) => self.junction(Form::Or, "OR", terms),
            Syntax::Not(operand) => self.not(operand),
            Syntax::Is { expr, test, negated } => self.is(expr, *test, *negated),
            Syntax::Operator { op, left, right } => self.written_operator(op, left.as_deref(), right, at),
            Syntax::IsDistinct { left, right, negated } => self.is_distinct(left, right, *negated),
            Syntax::NullIf(left, right) => self.null_if(left, right),
            Syntax::Between { expr, low, high, negated, symmetric } => {
                self.between(expr, [low, high], *negated, *symmetric)
            }
            Syntax::InList { expr, list, negated } => self.in_list(expr, list, *negated),
            Syntax::QuantifiedArray { left, op, quantifier, array } => {
                let (left, array) = (self.located(left)?, self.located(array)?);
                Ok(self.quantified(op.schema.as_deref(), &op.name, *quantifier, left, array)?)
            }
            Syntax::QuantifiedQuery { left, op, quantifier, query } => {
                self.quantified_query(left, &op.name, *quantifier, query)
            }
            Syntax::Subquery(query) => self.subquery(SubqueryKind::Scalar, query),
            Syntax::Exists(query) => self.subquery(SubqueryKind::Exists, query),
            Syntax::ArrayQuery(query) => self.subquery(SubqueryKind::Array, query),
            Syntax::Array(elements) => self.array(elements, None),
            Syntax::Row(fields) => self.row(fields),
            Syntax::Cast { expr, to } => self.written_cast(expr, to),
            Syntax::Collate { expr, collation } => {
                let value = self.settled_expr(expr)?;
                let (ty, typmod, form) = (
                    value.ty,
                    value.typmod,
                    Form::Collate(super::collation(self.analysis.context, value.ty, collation)?),
                );
                Ok(Expr { typmod, ..Expr::apply(form, vec![value], ty) })
            }
            Syntax::Indirection { path, .. } if path.last() == Some(&ast::Indirection::Star) => {
                Err(error!(FEATURE_NOT_SUPPORTED, "row expansion via \"*\" is not supported here")
                    .at(expr.start())
                    .into())
            }
            Syntax::Indirection { expr, path } => self.indirection(expr, path),
            Syntax::Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref())
            }
            Syntax::Call(call) => self.call(call, at),
            Syntax::Json(call) => self.json(call),
            Syntax::Coalesce(args) => self.choice(Form::Coalesce, "COALESCE", args),
            Syntax::Greatest(args) => self.choice(Form::Greatest, "GREATEST", args),
            Syntax::Least(args) => self.choice(Form::Least, "LEAST", args),
            Syntax::ValueFunction(function) => Ok(self.value_function(*function, at)?),
            Syntax::MergeAction => match self.levels().find_map(|level| level.merge_action) {
                Some(source) => Ok(Expr::var(Var { source, column: 0 }, Type::TEXT, Typmod::NONE)),
                None => Err(error!(
                    SYNTAX_ERROR,
                    "MERGE_ACTION() can only be used in the RETURNING list of a MERGE command"
                )
                .into()),
            },
            Syntax::CurrentOf(_) => Err(Error::unsupported("WHERE CURRENT OF").into()),
        }
    }

    fn literal(&self, literal: &Literal) -> Result<Expr> {
        Ok(match literal {
            Literal::Null => Expr::null(Type::UNKNOWN),
            Literal::Bool(value) => Expr::constant(Datum::Bool(*value), Type::BOOL),
            Literal::Integer(value) => {
                Expr::constant(Datum::Int(*value), if i32::try_from(*value).is_ok() { Type::INT4 } else { Type::INT8 })
            }
            Literal::Numeric(text) => Expr::constant(Type::NUMERIC.input(text, self.analysis.context)?, Type::NUMERIC),
            Literal::String(text) => Expr::constant(Datum::text(text), Type::UNKNOWN),
            Literal::Bits(text) => Expr::constant(Type::BIT.input(text, self.analysis.context)?, Type::BIT),
        })
    }

    fn parameter(&mut self, number: u32) -> Result<Expr> {
        let (types, count) = (&mut self.parameters.types, number as usize);
        if self.parameters.open && count > types.len() && count <= MAX_PARAMETERS {
            types.resize(count, Type::UNKNOWN);
        }
        if let Some(value) = self.analysis.context.argument(count.wrapping_sub(1))
            && types.is_empty()
        {
            return Ok(value);
        }
        let ty = types
            .get(count.wrapping_sub(1))
            .ok_or_else(|| error!(UNDEFINED_PARAMETER, "there is no parameter ${number}"))?;
        Ok(Expr { kind: ExprKind::Param(count - 1), ty: *ty, typmod: Typmod::NONE })
    }

    fn junction(&mut self, form: Form, word: &str, terms: &[ast::Expr]) -> Result<Expr, Stop> {
        let terms = terms.iter().map(|term| self.argument_of(word, term, Type::BOOL)).collect::<Result<_, _>>()?;
        Ok(Expr::apply(form, terms, Type::BOOL))
    }

    fn not(&mut self, operand: &ast::Expr) -> Result<Expr, Stop> {
        let operand = self.argument_of("NOT", operand, Type::BOOL)?;
        let is_test = matches!(operand.kind, ExprKind::Apply(Form::Is(_), _));
        Ok(if is_test { operand.negated().spelled(Spelling::Not) } else { operand.negated() })
    }

    fn is(&mut self, operand: &ast::Expr, test: ast::IsTest, negated: bool) -> Result<Expr, Stop> {
        let (truth, word) = match test {
            ast::IsTest::Null => {
                return Ok(Expr::test(if negated { Form::IsNotNull } else { Form::IsNull }, self.expr(operand)?));
            }
            ast::IsTest::True => (Some(true), "TRUE"),
            ast::IsTest::False => (Some(false), "FALSE"),
            ast::IsTest::Unknown => (None, "UNKNOWN"),
        };
        let construct = format!("IS {}{word}", if negated { "NOT " } else { "" });
        let test = Expr::test(Form::Is(truth), self.argument_of(&construct, operand, Type::BOOL)?);
        Ok(if negated { test.negated() } else { test })
    }

    /// Binds the query inside an expression.
    pub(super) fn inner_query(&mut self, query: &ast::Query) -> Result<Query, Stop> {
        self.level.clause.require_subqueries()?;
        self.query(query)
    }

    pub(super) fn subquery(&mut self, kind: SubqueryKind, query: &ast::Query) -> Result<Expr, Stop> {
        let query = self.inner_query(query)?;
        let (ty, typmod) = match (kind, query.columns()) {
            (SubqueryKind::Exists | SubqueryKind::Any, _) => (Type::BOOL, Typmod::NONE),
            (SubqueryKind::Row, _) => (Type::RECORD, Typmod::NONE),
            (SubqueryKind::Scalar, [only]) => (only.expr.ty, only.expr.typmod),
            (SubqueryKind::Array, [only]) => (array_of(only.expr.ty)?, Typmod::NONE),
            _ => return Err(error!(SYNTAX_ERROR, "subquery must return only one column").into()),
        };
        Ok(Expr { kind: ExprKind::Subquery(Box::new(Subquery { kind, query, test: None })), ty, typmod })
    }

    /// Binds `ARRAY[...]`. Under a cast to `wanted`, each element is cast by itself.
    fn array(&mut self, elements: &[ast::Expr], wanted: Option<(Type, Typmod)>) -> Result<Expr, Stop> {
        let mut values = Vec::new();
        for element in elements {
            values.push(match &element.kind {
                Syntax::Array(inner) => (self.array(inner, wanted)?, element.at),
                _ => self.located(element)?,
            });
        }
        if let Some((ty, typmod)) = wanted
            && let Some(element) = ty.array_element()
        {
            let item = if values.iter().any(|(it, _)| it.ty.array_element().is_some()) { ty } else { element };
            let values =
                values.into_iter().map(|value| self.explicit(value, item, typmod)).collect::<Result<_, _>>()?;
            return Ok(Expr { typmod, ..Expr::apply(Form::Array, values, ty) });
        }
        if values.is_empty() {
            let hint = "Explicitly cast to the desired type, for example ARRAY[]::integer[].";
            return Err(error!(INDETERMINATE_DATATYPE, "cannot determine type of empty array").hint(hint).into());
        }
        let (values, item, typmod) = self.unify("ARRAY", values)?;
        Ok(Expr { typmod, ..Expr::apply(Form::Array, values, array_of(item)?) })
    }

    /// Binds a list in which `t.*` stands for all columns of `t`.
    pub(super) fn expanded(&mut self, exprs: &[ast::Expr]) -> Result<Vec<Located>, Stop> {
        let mut values = Vec::new();
        for expr in exprs {
            match &expr.kind {
                Syntax::Star(qualifier) => {
                    values.extend(self.star(qualifier, expr.at)?.into_iter().map(|it| (it.expr, expr.at)))
                }
                Syntax::Indirection { expr: base, path } if path.last() == Some(&ast::Indirection::Star) => {
                    let row = self.indirection(base, path)?;
                    values.extend(
                        fields_of(&self.analysis.catalog, self.spelled_out(row))?
                            .into_iter()
                            .map(|it| (it.expr, expr.at)),
                    )
                }
                _ => values.push(self.located(expr)?),
            }
        }
        Ok(values)
    }

    pub(super) fn indirection(&mut self, expr: &ast::Expr, path: &[ast::Indirection]) -> Result<Expr, Stop> {
        let base = self.expr(expr).map(|base| self.with_aliased_fields(expr, base))?;
        self.follow(base, path).map_err(|error| error.at(expr.start()))
    }

    fn row(&mut self, fields: &[ast::Expr]) -> Result<Expr, Stop> {
        let values: Vec<Expr> =
            self.expanded(fields)?.into_iter().map(|value| self.settled(value)).collect::<Result<_, _>>()?;
        Ok(Expr::apply(Form::Row(Field::numbered(values.iter().map(|it| it.ty))), values, Type::RECORD))
    }

    fn written_cast(&mut self, operand: &ast::Expr, to: &ast::TypeName) -> Result<Expr, Stop> {
        let (ty, typmod) = type_name(self.analysis.context, to)?;
        let value = match &operand.kind {
            Syntax::Array(elements) => (self.array(elements, Some((ty.base(), typmod)))?, operand.at),
            _ => self.located(operand)?,
        };
        // A cast to a polymorphic type only asks that the value be of that kind.
        if ty == Type::ANYARRAY && value.0.ty.element().is_some()
            || ty == Type::ANYELEMENT && value.0.ty != Type::UNKNOWN
        {
            return Ok(value.0);
        }
        let is_row = matches!(operand.kind, Syntax::Row(_));
        Ok(self.explicit(value, ty, typmod).map_err(|error| if is_row { error.without_position() } else { error })?)
    }

    pub(super) fn explicit(&mut self, value: Located, ty: Type, typmod: Typmod) -> Result<Expr> {
        let from = value.0.ty;
        self.try_cast(value, ty, typmod, Coercion::Explicit)?
            .ok_or_else(|| error!(CANNOT_COERCE, "cannot cast type {from} to {ty}"))
    }

    pub(super) fn follow(&mut self, mut value: Expr, path: &[ast::Indirection]) -> Result<Expr, Stop> {
        let is_subscript =
            |step: &ast::Indirection| matches!(step, ast::Indirection::Index(_) | ast::Indirection::Slice { .. });
        for steps in path.chunk_by(|a, b| is_subscript(a) && is_subscript(b)) {
            value = match &steps[0] {
                ast::Indirection::Field(name) => {
                    field_of(&self.analysis.catalog, self.spelled_out(value.clone()), name)
                        .or_else(|error| self.call_as_field(name, value, 0).unwrap_or(Err(error)))?
                }
                ast::Indirection::Star => value,
                _ => self.subscript(value, steps)?,
            };
        }
        Ok(value)
    }

    pub(super) fn subscript(&mut self, array: Expr, steps: &[ast::Indirection]) -> Result<Expr, Stop> {
        let (ty, typmod) = (array.ty.base(), array.typmod);
        let element = match ty.element() {
            Some(element) => element,
            None if ty == Type::JSONB => return self.jsonb_subscript(array, steps),
            None if let Some(function) = ty.subscript_function() => {
                return self.keyed_subscript(array, function, steps);
            }
            None if ty == Type::NAME => Type::CHAR,
            None if let Some(part) = ty.part_type() => {
                if steps.iter().any(|step| matches!(step, ast::Indirection::Slice { .. })) {
                    return Err(error!(FEATURE_NOT_SUPPORTED, "slices of fixed-length arrays not implemented").into());
                }
                part
            }
            None => {
                return Err(error!(
                    DATATYPE_MISMATCH,
                    "cannot subscript type {ty} because it does not support subscripting"
                )
                .into());
            }
        };
        if steps.len() > MAX_DIMENSIONS {
            let count = steps.len();
            return Err(error!(
                PROGRAM_LIMIT_EXCEEDED,
                "number of array dimensions ({count}) exceeds the maximum allowed ({MAX_DIMENSIONS})"
            )
            .into());
        }
        let is_slice = steps.iter().any(|step| matches!(step, ast::Indirection::Slice { .. }));
        let one = ast::Expr { kind: Syntax::Literal(Literal::Integer(1)), at: 0 };
        let bounds = steps.iter().flat_map(|step| match step {
            ast::Indirection::Slice { lower, upper } => vec![lower.as_ref(), upper.as_ref()],
            ast::Indirection::Index(index) if is_slice => vec![Some(&one), Some(index)],
            ast::Indirection::Index(index) => vec![Some(index)],
            _ => Vec::new(),
        });
        let (mut args, mut omitted) = (vec![array], 0);
        for (position, bound) in bounds.enumerate() {
            omitted |= u16::from(bound.is_none()) << position;
            let value = self.located(bound.unwrap_or(&one))?;
            let (at, value) = (value.1, self.try_cast(value, Type::INT4, Typmod::NONE, Coercion::Assignment)?);
            args.push(value.ok_or_else(|| error!(DATATYPE_MISMATCH, "array subscript must have type integer").at(at))?);
        }
        let (form, ty) = if is_slice {
            (Form::Slice { omitted }, element.array().filter(|_| ty != Type::NAME).unwrap_or(ty))
        } else {
            (Form::Element, element)
        };
        Ok(Expr { typmod, ..Expr::apply(form, args, ty) })
    }

    /// An extension's type takes one subscript, which is a key.
    fn keyed_subscript(&mut self, value: Expr, function: &str, steps: &[ast::Indirection]) -> Result<Expr, Stop> {
        let (ty, catalog) = (value.ty.base(), self.analysis.catalog.clone());
        let [ast::Indirection::Index(key)] = steps else {
            return Err(error!(FEATURE_NOT_SUPPORTED, "{} allows only one subscript", ty.name()).into());
        };
        let (key, at) = self.located(key)?;
        let key = self.try_cast((key, at), Type::TEXT, Typmod::NONE, Coercion::Assignment)?;
        let key = key.ok_or_else(|| error!(DATATYPE_MISMATCH, "{} subscript must have type text", ty.name()).at(at))?;
        let schema = catalog.schema_of_entry(ty.oid()).map(|it| catalog.name_of(it).into());
        let call =
            ast::Call::plain(ast::QualifiedName { schema, ..ast::QualifiedName::builtin(function, at) }, Vec::new());
        Ok(self.resolve_call(&call, vec![(value, at), (key, at)])?.into_expr().spelled(Spelling::Subscripts))
    }

    /// Each subscript is a key or an index, as in a path.
    fn jsonb_subscript(&mut self, json: Expr, steps: &[ast::Indirection]) -> Result<Expr, Stop> {
        let mut args = vec![json];
        for step in steps {
            let ast::Indirection::Index(index) = step else {
                return Err(error!(DATATYPE_MISMATCH, "jsonb subscript does not support slices").into());
            };
            let (value, at) = self.located(index)?;
            if ![Type::INT4, Type::TEXT].into_iter().any(|to| Cast::find(value.ty, to, Coercion::Implicit).is_some()) {
                let error = error!(DATATYPE_MISMATCH, "subscript type {} is not supported", value.ty);
                return Err(error.hint("jsonb subscript must be coercible to either integer or text.").at(at).into());
            }
            let key = self.try_cast((value, at), Type::TEXT, Typmod::NONE, Coercion::Assignment)?;
            args.extend(key);
        }
        Ok(super::function(self.analysis.context, "jsonb_extract_path", args)?.spelled(Spelling::Subscripts))
    }

    fn case(
        &mut self,
        operand: Option<&ast::Expr>,
        branches: &[ast::CaseBranch],
        otherwise: Option<&ast::Expr>,
    ) -> Result<Expr, Stop> {
        let sets = self.level.set_uses.len();
        let operand = operand.map(|it| self.settled_expr(it)).transpose()?;
        let shared = operand.map(|value| (Var { source: self.analysis.new_source(), column: 0 }, value));
        let (mut conditions, mut results) = (Vec::new(), Vec::new());
        for branch in branches {
            conditions.push(match &shared {
                Some((var, value)) => {
                    let when = self.located(&branch.when)?;
                    self.operator("=", (Expr::var(*var, value.ty, value.typmod), branch.at), when)
                        .map_err(|it| it.at(branch.at))?
                }
                None => self.argument_of("CASE/WHEN", &branch.when, Type::BOOL)?,
            });
            results.push(self.located(&branch.then)?);
        }
        results.insert(0, otherwise.map_or(Ok((Expr::null(Type::UNKNOWN), 0)), |it| self.located(it))?);
        self.require_no_new_sets(sets, "CASE")?;
        let (mut results, ty, typmod) = self.unify("CASE", results)?;
        let otherwise = results.remove(0);
        let args = conditions.into_iter().zip(results).flat_map(<[Expr; 2]>::from).chain([otherwise]).collect();
        let case = Expr { typmod, ..Expr::apply(Form::Case, args, ty) };
        Ok(match shared {
            Some((var, value)) => Expr { typmod, ..Expr::apply(Form::Let(var), vec![value, case], ty) },
            None => case,
        })
    }

    fn choice(&mut self, form: Form, construct: &str, args: &[ast::Expr]) -> Result<Expr, Stop> {
        let sets = self.level.set_uses.len();
        let values = self.all_located(args)?;
        let (values, ty, typmod) = self.unify(construct, values)?;
        if form == Form::Coalesce {
            self.require_no_new_sets(sets, construct)?;
        }
        Ok(Expr { typmod, ..Expr::apply(form, values, ty) })
    }
}

/// Returns the type of an array of such items, which may be arrays.
fn array_of(item: Type) -> Result<Type> {
    if item.array_element().is_some() { Ok(item) } else { item.require_array() }
}

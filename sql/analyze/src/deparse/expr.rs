//! Prints expressions.

use std::rc::Rc;

use tuplock_base::{Result, bail, error};
use tuplock_catalog::tree::{
    AggregateCall, Expr, ExprKind, Form, Node, Routine, Spelling, Subquery, SubqueryKind, Var,
};
use tuplock_syntax::StringSyntax;
use tuplock_syntax::ast::ValueFunction;
use tuplock_syntax::quote_identifier;
use tuplock_types::{Coercion, Datum, Field, Type};

use super::{Printer, Referent, Style, parentheses};

/// An operand that is computed once is printed wherever it is read, so the text can be far larger than the tree.
const MAX_TEXT: usize = 1 << 24;
const CASE_INDENT: usize = 4;

impl<'a> Printer<'a> {
    /// Leaves out a cast at the top that the place of the expression implies, as a column does for its default.
    pub(super) fn implied(&mut self, expr: &'a Expr) -> Result<()> {
        match implied_cast(expr) {
            Some(operand) if self.needs_parentheses(operand, expr) => self.enclosed(|it| it.implied(operand)),
            Some(operand) => self.implied(operand),
            None => self.expr(expr),
        }
    }

    pub(super) fn expr(&mut self, expr: &'a Expr) -> Result<()> {
        if self.is_in_plan() { self.planned(expr) } else { self.own(expr) }
    }

    pub(super) fn own(&mut self, expr: &'a Expr) -> Result<()> {
        if self.out.len() > MAX_TEXT {
            bail!(PROGRAM_LIMIT_EXCEEDED, "expression is too long to print");
        }
        match &expr.kind {
            ExprKind::Const(value) => self.constant(value, expr)?,
            ExprKind::Var(var) => self.var(*var)?,
            ExprKind::Param(number) => self.parameter(*number),
            ExprKind::Default => self.push("DEFAULT"),
            ExprKind::Apply(form, args) => self.apply(expr, form, args)?,
            ExprKind::Subquery(subquery) => self.subquery(subquery)?,
        }
        Ok(())
    }

    pub(super) fn list(&mut self, exprs: &'a [Expr]) -> Result<()> {
        self.separated(", ", exprs, Self::expr)
    }

    fn needs_parentheses(&self, operand: &Expr, parent: &Expr) -> bool {
        self.style == Style::Pretty && parentheses::are_needed(operand, parent)
    }

    pub(super) fn operand(&mut self, operand: &'a Expr, parent: &Expr) -> Result<()> {
        let operand = self.as_written(operand);
        if self.needs_parentheses(operand, parent) { self.enclosed(|it| it.expr(operand)) } else { self.expr(operand) }
    }

    /// Prints an operation whose operands have `word` between them.
    fn infix(&mut self, expr: &'a Expr, word: &str) -> Result<()> {
        self.grouped(|it| it.separated(&format!(" {word} "), expr.args(), |it, operand| it.operand(operand, expr)))
    }

    /// Prints an operation on the first argument of `expr`.
    fn affix(&mut self, before: &str, expr: &'a Expr, after: &str) -> Result<()> {
        self.grouped(|it| {
            it.push(before);
            it.operand(&expr.args()[0], expr)?;
            it.push(after);
            Ok(())
        })
    }

    pub(super) fn call(&mut self, name: &str, args: &'a [Expr]) -> Result<()> {
        self.push(name);
        self.enclosed(|it| it.list(args))
    }

    fn parameter(&mut self, number: usize) {
        match self.parameter_names.get(number).copied().flatten().map(quote_identifier) {
            Some(name) if self.tables.is_empty() => self.push(name),
            Some(name) => self.push(format_args!("{}.{name}", quote_identifier(self.function))),
            None => self.push(format_args!("${}", number + 1)),
        }
    }

    /// Prints a value in a list, where `t.*` without a cast would stand for each column.
    pub(super) fn value(&mut self, expr: &'a Expr) -> Result<()> {
        self.expr(expr)?;
        if self.out.ends_with(".*") {
            self.push(format_args!("::{}", expr.ty));
        }
        Ok(())
    }

    /// Prints `expr` as it was written, unless grouping or the like has replaced `inner`.
    fn spelled(&mut self, expr: &'a Expr, spelling: &Spelling, inner: &'a Expr) -> Result<()> {
        if let Some((table, name)) = self.join_column(expr) {
            table.into_iter().for_each(|table| self.push(format_args!("{}.", quote_identifier(&table))));
            self.push(quote_identifier(&name));
            return Ok(());
        }
        let ExprKind::Apply(form, args) = &inner.kind else { return self.expr(inner) };
        match (spelling, form, &args[..]) {
            (Spelling::SqlSyntax | Spelling::Arguments(_), Form::Call(routine), _) => {
                self.function(*routine, inner, Some(spelling))
            }
            (Spelling::CastAsCall, Form::Cast(_), [operand]) if parentheses::is_function(operand, inner) => {
                self.call(&quote_identifier(inner.ty.name()), args)
            }
            (Spelling::CastFunction, Form::Call(_), [operand, ..]) => self.implied(operand),
            (Spelling::Subscripts, Form::Call(_), [json, keys @ ..]) => self.subscripts(&Form::Element, json, keys),
            (Spelling::NullIf, Form::Let(var), [value, case]) if let Some(comparison) = case.args().first() => {
                self.define(*var, Referent::Expr(value));
                self.push("NULLIF");
                self.enclosed(|it| it.separated(", ", [value].into_iter().chain(comparison.args().last()), Self::expr))
            }
            (Spelling::Field(name), Form::Field(_), [row]) => {
                self.enclosed(|it| it.expr(row)).map(|()| self.push(format_args!(".{}", quote_identifier(name))))
            }
            (Spelling::Not, Form::Not, [operand]) => self.grouped(|it| {
                it.push("NOT ");
                it.operand(operand, expr)
            }),
            _ => self.expr(inner),
        }
    }

    /// Returns the table name, if one is needed, and the column name that read a column which `USING` computes.
    pub(super) fn join_column(&self, expr: &Expr) -> Option<(Option<Rc<str>>, Rc<str>)> {
        let spelling = expr.spelling().filter(|it| matches!(it, Spelling::JoinColumn | Spelling::AliasedJoinColumn))?;
        let var = *Node::Expr(expr).vars().first()?;
        let Referent::Column { table, name } = self.referent(var)?.clone() else { return None };
        match spelling {
            Spelling::JoinColumn => self.joined.contains(&var.source).then_some((None, name)),
            _ => Some((Some(table), name)),
        }
    }

    fn apply(&mut self, expr: &'a Expr, form: &Form, args: &'a [Expr]) -> Result<()> {
        if let Some((cursor, _)) = crate::current_of::as_current_of(expr) {
            self.push(format!("CURRENT OF {}", quote_identifier(cursor)));
            return Ok(());
        }
        match (form, args) {
            (Form::Call(it), [_]) if it.is_operator() => self.affix(&format!("{} ", self.operator_name(*it)), expr, ""),
            (Form::Call(it), _) if it.is_operator() => self.infix(expr, &self.operator_name(*it)),
            (Form::Call(function), _) => match self.plan.spellings.iter().find(|it| it.0 == *function).cloned() {
                Some((_, spelling)) => self.spelled(expr, &spelling, expr),
                None => self.function(*function, expr, None),
            },
            (Form::Spelled(spelling), [inner]) => self.spelled(expr, spelling, inner),
            // PostgreSQL has an operator for the two types, and needs no cast.
            (Form::Cast(Coercion::Comparison), _) => self.implied(expr),
            (Form::Cast(_), [operand]) => self.cast(operand, expr),
            (Form::And, _) => self.infix(expr, "AND"),
            (Form::Or, _) => self.infix(expr, "OR"),
            (Form::Not, [operand]) => match (&operand.kind, as_all(operand)) {
                (ExprKind::Apply(Form::Is(truth), _), _) => {
                    self.affix("", operand, &format!(" IS NOT {}", word(*truth)))
                }
                (_, Some((subquery, test))) => self.quantified_subquery(subquery, "ALL", test),
                _ => self.affix("NOT ", expr, ""),
            },
            (Form::Collate(oid), _) => self.affix("", expr, &self.collate(Some(*oid))),
            (Form::SortKey(_) | Form::Localized(_), [value]) => self.expr(value),
            (Form::IsNull, _) => self.affix("", expr, " IS NULL"),
            (Form::IsNotNull, _) => self.affix("", expr, " IS NOT NULL"),
            (Form::Is(truth), _) => self.affix("", expr, &format!(" IS {}", word(*truth))),
            (Form::IsDistinct(_), _) => self.infix(expr, "IS DISTINCT FROM"),
            (Form::NullIf(_), _) => self.call("NULLIF", args),
            (Form::Any(operator), [left, array]) => self.quantified(expr, left, *operator, "ANY", array),
            (Form::All(operator), [left, array]) => self.quantified(expr, left, *operator, "ALL", array),
            (Form::Case, _) => self.case(None, args),
            (Form::RowComparison, _) => self.row_comparison(args),
            (Form::OptionalRow, [_, row, _]) => self.expr(row),
            (Form::Coalesce, _) => self.call("COALESCE", args),
            (Form::Greatest, _) => self.call("GREATEST", args),
            (Form::Least, _) => self.call("LEAST", args),
            (Form::Array, _) => self.array(args, expr.ty),
            (Form::Row(fields), _) => self.row(fields, args, expr.ty),
            (Form::Field(field), [row]) => self.field(row, *field),
            (Form::Json(form), _) => self.json(*form, expr),
            (Form::VariadicCall(routine), [fixed @ .., array]) => {
                self.push(quote_identifier(routine.signature().name));
                self.enclosed(|it| {
                    fixed.iter().try_for_each(|arg| it.expr(arg).map(|()| it.push(", ")))?;
                    it.push("VARIADIC ");
                    it.expr(array)
                })
            }
            (Form::Element | Form::Slice { .. } | Form::WithElement | Form::WithSlice { .. }, [array, rest @ ..]) => {
                self.subscripts(form, array, rest)
            }
            (Form::Let(var), [value, body]) => self.shared(*var, value, body),
            (Form::Keyword(keyword), _) => {
                self.keyword(*keyword);
                Ok(())
            }
            _ => Err(error!(INTERNAL_ERROR, "wrong number of operands in an expression")),
        }
    }

    pub(super) fn var(&mut self, var: Var) -> Result<()> {
        // A plan has nothing left of a relation that can have no rows.
        let referent =
            self.referent(var).cloned().or_else(|| self.is_in_plan().then(|| Referent::Text("?column?".into())));
        match referent.ok_or_else(|| error!(INTERNAL_ERROR, "a column has no name"))? {
            Referent::Column { table, name } => {
                if !self.unqualified.contains(&var.source) && !table.is_empty() {
                    self.push(format_args!("{}.", quote_identifier(&table)));
                }
                self.push(if &*name == "*" { "*".into() } else { quote_identifier(&name) });
            }
            Referent::Expr(expr) if self.style == Style::Pretty => self.enclosed(|it| it.expr(expr))?,
            Referent::Expr(expr) | Referent::Placeholder(expr) => self.expr(expr)?,
            Referent::Aggregate(call) => self.aggregate(call)?,
            Referent::Key(key) => self.expr(key)?,
            Referent::Grouping(keys) => {
                self.push("GROUPING");
                self.enclosed(|it| it.separated(", ", keys, Self::expr))?;
            }
            Referent::WindowCall { call, window, all, name } => {
                self.aggregate(call)?;
                self.push(" OVER ");
                match name {
                    Some(name) => self.push(quote_identifier(&name)),
                    None => self.window(window, all)?,
                }
            }
            Referent::SetCall(call) => {
                let print = |it: &mut Self| it.plain_call(call.routine, &call.args, call.spelling.as_ref());
                match call.routine.set_columns().filter(|columns| columns.len() > 1) {
                    Some(columns) => {
                        self.enclosed(print)?;
                        self.push(format_args!(".{}", quote_identifier(columns[var.column].0)));
                    }
                    None => print(self)?,
                }
            }
            Referent::Text(text) => self.push(text),
        }
        Ok(())
    }

    /// Prints a constant with its type, unless the literal has that type when it is read back.
    fn constant(&mut self, value: &Datum, expr: &Expr) -> Result<()> {
        if !self.literal(value, expr.ty)? || expr.ty == Type::NUMERIC && !expr.typmod.is_none() {
            self.push(format_args!("::{}", expr.ty.format(expr.typmod)));
        }
        Ok(())
    }

    /// Prints a literal, and returns whether its text tells the type.
    pub(super) fn literal(&mut self, value: &Datum, ty: Type) -> Result<bool> {
        let text = match value {
            Datum::Null => {
                self.push("NULL");
                return Ok(false);
            }
            Datum::Bool(value) => value.to_string(),
            Datum::Record(_) | Datum::Array(_) if !ty.is_registered() => {
                ty.to_text(&self.catalog.updated_value(ty, value), self.context)?
            }
            _ => ty.to_text(value, self.context)?,
        };
        let is_unsigned = text.starts_with(|first: char| first.is_ascii_digit());
        let is_bare =
            ty == Type::BOOL || is_unsigned && (ty == Type::INT4 || ty == Type::NUMERIC && text.contains('.'));
        self.push(match self.context.string_syntax() {
            _ if is_bare => text,
            StringSyntax::Escaped { .. } if text.contains('\\') => format!("E{}", quoted(&text.replace('\\', r"\\"))),
            _ => quoted(&text),
        });
        Ok(is_bare || ty == Type::UNKNOWN)
    }

    fn cast(&mut self, operand: &'a Expr, cast: &'a Expr) -> Result<()> {
        match operand.as_const().filter(|_| operand.ty == cast.ty) {
            Some(value) => self.literal(value, operand.ty).map(drop)?,
            None if self.style == Style::Pretty && !parentheses::are_needed(operand, cast) => self.implied(operand)?,
            None => self.enclosed(|it| it.implied(operand))?,
        }
        self.push(format_args!("::{}", cast.ty.format(cast.typmod)));
        Ok(())
    }

    fn aggregate(&mut self, call: &'a AggregateCall) -> Result<()> {
        self.push(self.routine_name(call.routine));
        self.enclosed(|it| {
            it.push(if call.distinct { "DISTINCT " } else { "" });
            let is_plain = call.routine.is_plain_aggregate();
            it.push(if call.args.is_empty() && is_plain { "*" } else { "" });
            let is_packed = matches!(call.routine, Routine::User(user) if user.variadic && is_plain);
            it.separated(", ", call.args.iter().enumerate(), |it, (position, arg)| {
                let is_array = is_packed && position + 1 == call.args.len() && arg.ty.element().is_some();
                it.push(if is_array { "VARIADIC " } else { "" });
                it.expr(arg)
            })?;
            if !call.order_by.is_empty() {
                it.push(if is_plain { " ORDER BY " } else { ") WITHIN GROUP (ORDER BY " });
            }
            it.sort_keys(&call.order_by)
        })?;
        if let Some(filter) = &call.filter {
            self.push(" FILTER (WHERE ");
            self.implied(filter)?;
            self.push(")");
        }
        Ok(())
    }

    /// Prints a key to sort or group by. A bare number would be read as a position.
    pub(super) fn key(&mut self, key: &'a Expr) -> Result<()> {
        let key = self.as_written(key);
        match &key.without_spelling().kind {
            ExprKind::Const(value) => {
                self.literal(value, key.ty)?;
                self.push(format_args!("::{}", key.ty.format(key.typmod)));
                Ok(())
            }
            ExprKind::Var(var) if matches!(self.referent(*var), Some(Referent::Column { .. })) => self.expr(key),
            _ if self.join_column(key).is_some() => self.expr(key),
            ExprKind::Apply(Form::Call(it), _) if it.is_operator() && self.style != Style::Pretty => self.expr(key),
            ExprKind::Var(_)
            | ExprKind::Apply(
                Form::Call(Routine::Builtin(_) | Routine::System(_) | Routine::User(_)) | Form::Cast(_),
                _,
            ) => self.enclosed(|it| it.expr(key)),
            _ if self.style == Style::Pretty => self.enclosed(|it| it.expr(key)),
            _ => self.expr(key),
        }
    }

    fn quantified(
        &mut self,
        expr: &Expr,
        left: &'a Expr,
        operator: Routine,
        word: &str,
        array: &'a Expr,
    ) -> Result<()> {
        self.grouped(|it| {
            it.operand(left, expr)?;
            it.push(format!(" {} {word} (", it.operator_name(operator)));
            it.operand(array, expr)?;
            // Without a cast, this would be read as ANY over the rows of the subquery.
            if matches!(&array.kind, ExprKind::Subquery(it) if it.kind == SubqueryKind::Scalar) {
                it.push(format_args!("::{}", array.ty.format(array.typmod)));
            }
            it.push(")");
            Ok(())
        })
    }

    /// With an operand, each condition compares it with a value.
    fn case(&mut self, operand: Option<&'a Expr>, args: &'a [Expr]) -> Result<()> {
        if self.style == Style::Line {
            self.push("CASE")
        } else {
            self.line(0, "CASE")
        }
        if let Some(operand) = operand {
            self.push(" ");
            self.expr(operand)?;
        }
        self.indented(CASE_INDENT, |it| {
            args.chunks(2).try_for_each(|branch| {
                if let [when, _] = branch {
                    it.line(0, "WHEN ");
                    it.implied(operand.and(when.args().last()).unwrap_or(when))?;
                    it.push(" THEN ");
                } else {
                    it.line(0, "ELSE ");
                }
                it.expr(&branch[branch.len() - 1])
            })
        })?;
        self.line(0, "END");
        Ok(())
    }

    fn shared(&mut self, var: Var, value: &'a Expr, body: &'a Expr) -> Result<()> {
        self.define(var, Referent::Expr(value));
        let reads_operand = |when: &Expr| match when.as_comparison() {
            Some((_, left, _)) => implied_cast(left).unwrap_or(left).as_var() == Some(var),
            None => false,
        };
        match (&value.kind, &body.kind) {
            (ExprKind::Subquery(row), _) if row.kind == SubqueryKind::Row => match self.is_in_plan() {
                true => self.row_subplan_test(row, body),
                false => self.quantified_subquery(row, "", body),
            },
            (_, ExprKind::Apply(Form::Case, args)) if args.chunks_exact(2).all(|it| reads_operand(&it[0])) => {
                self.case(Some(value), args)
            }
            _ => self.expr(body),
        }
    }

    fn array(&mut self, elements: &'a [Expr], ty: Type) -> Result<()> {
        self.push("ARRAY[");
        self.list(elements)?;
        self.push(if elements.is_empty() { format!("]::{ty}") } else { "]".into() });
        Ok(())
    }

    /// Returns the table whose whole row this is. That of a table has the table's type, and that of a subquery is a
    /// record whose fields have names.
    pub(super) fn whole_row(&self, fields: &[Field], values: &[Expr], ty: Type) -> Option<Rc<str>> {
        let source = values.first().and_then(Expr::as_var).filter(|first| {
            let column = |it: &Expr| it.as_var().filter(|it| it.source == first.source).map(|it| it.column);
            let is_in_order = values.iter().map(column).is_sorted_by(|a, b| a < b);
            is_in_order
                && if ty.is_composite() {
                    self.row_types.get(&first.source) == Some(&ty)
                } else {
                    // In a plan, the columns of a subquery may have become those of a table.
                    fields[0].name != "f1" && !(self.is_in_plan() && self.row_types.contains_key(&first.source))
                }
        });
        match self.referent(source?)? {
            Referent::Column { table, .. } if !(self.is_in_plan() && table.starts_with("*VALUES*")) => {
                Some(table.clone())
            }
            _ => None,
        }
    }

    fn row(&mut self, fields: &[Field], values: &'a [Expr], ty: Type) -> Result<()> {
        // A function with several outputs yields a row of them, whose fields have their names.
        if let Some(&Referent::SetCall(call)) = values.first().and_then(|it| self.referent(it.as_var()?))
            && ty == Type::RECORD
            && fields[0].name != "f1"
            && values
                .iter()
                .map(Expr::as_var)
                .eq((0..call.columns.len()).map(|column| Some(Var { source: call.source, column })))
        {
            return self.plain_call(call.routine, &call.args, call.spelling.as_ref());
        }
        match self.whole_row(fields, values, ty) {
            Some(table) => self.push(format_args!("{}.*", quote_identifier(&table))),
            _ => {
                let present = self.catalog.fields_of(ty).map_or(0, |it| it.len());
                // A field that the type has got since is null.
                let values =
                    values.iter().map(Some).chain(std::iter::repeat_n(None, present.saturating_sub(values.len())));
                self.push("ROW");
                self.enclosed(|it| {
                    it.separated(", ", values, |it, value| match value {
                        Some(value) => it.value(value),
                        None => it.literal(&Datum::Null, ty).map(drop),
                    })
                })?;
                self.push(if ty.is_composite() { format!("::{ty}") } else { String::new() });
            }
        }
        Ok(())
    }

    fn row_comparison(&mut self, branches: &'a [Expr]) -> Result<()> {
        let pairs = outcomes(branches);
        let Some(ExprKind::Apply(Form::Call(operator), _)) = pairs.first().map(|it| &it.kind) else {
            bail!(INTERNAL_ERROR, "rows are compared with no operator");
        };
        let side = |it: &mut Self, side: usize| {
            it.push("ROW");
            it.enclosed(|it| it.separated(", ", &pairs, |it, pair| it.expr(&pair.args()[side])))
        };
        self.enclosed(|it| {
            side(it, 0)?;
            it.push(format!(" {} ", it.operator_name(*operator)));
            side(it, 1)
        })
    }

    /// The fields of a subquery's row have no names.
    fn field(&mut self, row: &'a Expr, field: usize) -> Result<()> {
        if let Some(source) = self.row_subplan(row) {
            return self.var(Var { source, column: field });
        }
        let named = self.context.catalog().fields_of(row.ty).ok().and_then(|all| all.get(field).cloned());
        if named.is_none() && !self.is_in_plan() {
            return self.expr(row).map(|()| self.push(format_args!(".col{}", field + 1)));
        }
        match row.kind {
            ExprKind::Apply(Form::Element | Form::Field(_), _) => self.expr(row)?,
            _ => self.enclosed(|it| it.expr(row))?,
        }
        self.push(format_args!(".{}", named.map_or(format!("f{}", field + 1), |it| quote_identifier(&it.name).into())));
        Ok(())
    }

    fn subscripts(&mut self, form: &Form, array: &'a Expr, mut bounds: &'a [Expr]) -> Result<()> {
        if array.as_var().is_some() {
            self.expr(array)?
        } else {
            self.enclosed(|it| it.expr(array))?
        }
        let assigned =
            if matches!(form, Form::WithElement | Form::WithSlice { .. }) { bounds.split_off_last() } else { None };
        self.bounds(form, bounds)?;
        assigned.into_iter().try_for_each(|value| {
            self.push(" := ");
            self.expr(value)
        })
    }

    pub(super) fn bounds(&mut self, form: &Form, bounds: &'a [Expr]) -> Result<()> {
        let (per_dimension, omitted) = match form {
            Form::Slice { omitted } | Form::WithSlice { omitted } => (2, *omitted),
            _ => (1, 0),
        };
        for (position, bound) in bounds.iter().enumerate() {
            self.push(if position % per_dimension == 0 { "[" } else { ":" });
            if omitted == 0 || omitted & (1 << position) == 0 {
                self.implied(bound)?;
            }
            self.push(if (position + 1) % per_dimension == 0 { "]" } else { "" });
        }
        Ok(())
    }

    fn keyword(&mut self, keyword: ValueFunction) {
        use ValueFunction::*;
        self.push(keyword.name().to_ascii_uppercase());
        if let CurrentTime(Some(digits))
        | CurrentTimestamp(Some(digits))
        | LocalTime(Some(digits))
        | LocalTimestamp(Some(digits)) = keyword
        {
            self.push(format_args!("({digits})"));
        }
    }

    fn subquery(&mut self, subquery: &'a Subquery) -> Result<()> {
        if let Some(test) = self.test_of(subquery) {
            return self.quantified_subquery(subquery, "ANY", test);
        }
        if self.is_in_plan() {
            return self.subplan(subquery);
        }
        let query = |it: &mut Self| it.enclosed(|it| it.sublink(&subquery.query));
        match subquery.kind {
            SubqueryKind::Exists => self.enclosed(|it| {
                it.push("EXISTS ");
                query(it)
            }),
            SubqueryKind::Array => {
                self.push("ARRAY");
                query(self)
            }
            _ => query(self),
        }
    }

    /// `test` compares values with the columns of the subquery. `word` is `ANY`, `ALL`, or nothing for one row.
    fn quantified_subquery(&mut self, subquery: &'a Subquery, word: &str, test: &'a Expr) -> Result<()> {
        if self.is_in_plan() {
            self.push(format_args!("({word} "));
            return self.expr(test).map(|()| self.push(")"));
        }
        let comparisons: Vec<&Expr> = match &test.kind {
            ExprKind::Apply(Form::And | Form::Or, terms) => terms.iter().collect(),
            ExprKind::Apply(Form::Case | Form::RowComparison, branches) => outcomes(branches),
            _ => vec![test],
        };
        let Some(ExprKind::Apply(Form::Call(operator), _)) = comparisons.first().map(|it| &it.kind) else {
            bail!(INTERNAL_ERROR, "a subquery is tested with no operator");
        };
        self.enclosed(|it| {
            match comparisons[..] {
                [only] => it.operand(&only.args()[0], only)?,
                _ => it.enclosed(|it| it.separated(", ", &comparisons, |it, term| it.expr(&term.args()[0])))?,
            }
            match (it.operator_name(*operator).as_str(), word) {
                ("=", "ANY") => it.push(" IN "),
                (name, "") => it.push(format_args!(" {name} ")),
                (name, _) => it.push(format_args!(" {name} {word} ")),
            }
            it.enclosed(|it| it.sublink(&subquery.query))
        })
    }
}

/// Returns the subquery and the test of an `ALL`, if `NOT operand` is one.
pub(super) fn as_all(operand: &Expr) -> Option<(&Subquery, &Expr)> {
    let ExprKind::Subquery(subquery) = &operand.kind else { return None };
    let ExprKind::Apply(Form::Not, test) = &subquery.test.as_ref()?.kind else { return None };
    Some((subquery, test.first()?))
}

/// Returns the operand of a cast that the statement did not write. An interval literal is read with its typmod, and
/// keeps it.
pub(super) fn implied_cast(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Apply(Form::Cast(Coercion::Implicit | Coercion::Comparison | Coercion::Assignment), args) => {
            args.first().filter(|it| !(it.ty == Type::INTERVAL && expr.ty == it.ty && it.as_const().is_some()))
        }
        _ => None,
    }
}

fn word(truth: Option<bool>) -> &'static str {
    truth.map_or("UNKNOWN", |truth| if truth { "TRUE" } else { "FALSE" })
}

pub(super) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// Returns what the branches of a `CASE` give.
fn outcomes(branches: &[Expr]) -> Vec<&Expr> {
    branches.chunks(2).filter_map(<[Expr]>::last).collect()
}

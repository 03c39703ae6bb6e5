//! Checks the answers recorded from PostgreSQL 18 in `cases/`.
//!
//! A line is `expression => type: value`, `expression => SQLSTATE message` or `SET name value`. The rows of a set are
//! joined by ` ; `, and an aggregate takes its rows from a set: `sum(unnest(...))`. `send(x)` is the binary form of a
//! value, and `stored_size(...)` is the `lp_len` of a row.

use tuplock_base::{Result, error};
use tuplock_syntax::ast::{Expr, ExprKind, Indirection, Literal};

use super::Session;
use crate::*;

struct Column {
    ty: Type,
    rows: Vec<Datum>,
}

fn single(ty: Type, value: impl Into<Datum>) -> Result<Column> {
    Ok(Column { ty, rows: vec![value.into()] })
}

impl Session {
    fn set(&self, name: &str, value: &str) {
        let mut formats = self.formats.borrow_mut();
        match name {
            "datestyle" => formats.date_style = formats.date_style.updated(value).unwrap(),
            "intervalstyle" => formats.interval_style = IntervalStyle::parse(value).unwrap(),
            "timezone" => formats.time_zone = TimeZone::parse(value).unwrap(),
            "bytea_output" => formats.bytea_output = ByteaOutput::parse(value).unwrap(),
            _ => formats.extra_float_digits = value.parse().unwrap(),
        }
    }

    fn answer(&self, expression: &str) -> Result<String> {
        let Column { ty, rows } = self.evaluate(&tuplock_syntax::parse_expression(expression).expect(expression))?;
        assert_eq!(Vec::from_iter(row::Reader::new(&row::to_bytes(&rows))), rows, "{expression}");
        let mut texts = Vec::new();
        for value in &rows {
            if !value.is_null() && !ty.is_pseudo() {
                let mut bytes = Vec::new();
                ty.send(value, self, &mut bytes)?;
                assert_eq!(&ty.receive(&bytes, self)?, value, "{expression}");
            }
            texts.push(value.non_null().map_or(Ok("NULL".into()), |value| ty.to_text(value, self))?);
        }
        Ok(format!("{}: {}", ty.name(), texts.join(" ; ")))
    }

    fn cast(&self, column: &Column, ty: Type, coercion: Coercion) -> Result<Vec<Datum>> {
        let cast = Cast::find(column.ty, ty, coercion);
        let cast = cast.ok_or_else(|| error!(CANNOT_COERCE, "cannot cast type {} to {ty}", column.ty))?;
        column.rows.iter().map(|value| cast.apply(value, self)).collect()
    }

    fn evaluate_all<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Result<(Vec<Type>, Vec<Column>)> {
        let columns = exprs.into_iter().map(|expr| self.evaluate(expr)).collect::<Result<Vec<_>>>()?;
        Ok((columns.iter().map(|column| column.ty).collect(), columns))
    }

    fn evaluate(&self, expr: &Expr) -> Result<Column> {
        match &expr.kind {
            ExprKind::Literal(Literal::Null) => single(Type::UNKNOWN, Datum::Null),
            ExprKind::Literal(Literal::Bool(value)) => single(Type::BOOL, *value),
            ExprKind::Literal(Literal::Integer(n)) => single(i32::try_from(*n).map_or(Type::INT8, |_| Type::INT4), *n),
            ExprKind::Literal(Literal::Numeric(text)) => single(Type::NUMERIC, Type::NUMERIC.input(text, self)?),
            ExprKind::Literal(Literal::String(text)) => single(Type::UNKNOWN, text.as_str()),
            ExprKind::Cast { expr, to } => {
                let named = Type::from_name(&to.name.name).unwrap();
                let ty = if to.array_dimensions > 0 { named.require_array()? } else { named };
                let (typmod, column) = (ty.typmod(&to.modifiers, self)?, self.evaluate(expr)?);
                match (column.ty, ty, &column.rows[0]) {
                    (Type::UNKNOWN, Type::INTERVAL, Datum::Text(text)) => {
                        single(ty, ty.input_with_typmod(text, typmod, self)?)
                    }
                    (from, _, value) => {
                        let cast = Cast::find(from, ty, Coercion::Explicit);
                        let cast = cast.ok_or_else(|| error!(CANNOT_COERCE, "cannot cast type {from} to {ty}"))?;
                        single(ty, cast.apply_with(value, typmod, Coercion::Explicit, self)?)
                    }
                }
            }
            ExprKind::Array(items) => {
                let (types, columns) = self.evaluate_all(items)?;
                let ty = common_type(types).map_err(|mismatch| mismatch.error("ARRAY"))?;
                let values = columns
                    .iter()
                    .map(|item| self.cast(item, ty, Coercion::Implicit))
                    .collect::<Result<Vec<_>>>()?
                    .concat();
                match ty.element() {
                    Some(element) => single(ty, Array::nest(element, &values)?),
                    None => single(ty.require_array()?, Array::new(ty, values)),
                }
            }
            ExprKind::Row(items) => {
                let (types, columns) = self.evaluate_all(items)?;
                single(
                    Type::RECORD,
                    Record::new(Field::numbered(types), columns.into_iter().flat_map(|c| c.rows).collect())?,
                )
            }
            ExprKind::Indirection { expr, path } => self.subscript(self.evaluate(expr)?, path),
            ExprKind::Operator { op, left, right } => {
                let (types, columns) = self.evaluate_all(left.as_deref().into_iter().chain([&**right]))?;
                let Resolved { candidate, args, result } =
                    resolve_operator(&op.name, left.as_ref().map(|_| types[0]), types[types.len() - 1], |_| true)?;
                let function = Function { signature: candidate.signature, implementation: candidate.implementation };
                self.call(Resolved { candidate: &Builtin::Scalar(function), args, result }, &columns)
            }
            ExprKind::Call(call) => self.function(call),
            other => panic!("the cases may not use {other:?}"),
        }
    }

    fn subscript(&self, Column { ty, rows }: Column, path: &[Indirection]) -> Result<Column> {
        let number = |expr: &Expr| self.evaluate(expr).unwrap().rows[0].as_int() as i32;
        let (mut subscripts, mut slices) = (Vec::new(), Vec::new());
        for step in path {
            match step {
                Indirection::Index(index) => subscripts.push(number(index)),
                Indirection::Slice { lower, upper } => {
                    slices.push(Slice { lower: lower.as_ref().map(number), upper: upper.as_ref().map(number) })
                }
                other => panic!("the cases may not use {other:?}"),
            }
        }
        let array = rows[0].as_array();
        if slices.is_empty() {
            single(array.element(), array.get(&subscripts))
        } else {
            single(ty, array.slice(&slices))
        }
    }

    fn function(&self, call: &tuplock_syntax::ast::Call) -> Result<Column> {
        let (name, (args, columns)) = (call.name.name.as_str(), self.evaluate_all(&call.args)?);
        let arg_names: Vec<_> = call.arg_names.iter().map(|name| name.name.as_str()).collect();
        match name {
            "stored_size" => {
                single(Type::INT2, stored_size(&args, &Vec::from_iter(columns.into_iter().flat_map(|c| c.rows))) as i64)
            }
            "send" => {
                let mut bytes = Vec::new();
                args[0].send(&columns[0].rows[0], self, &mut bytes)?;
                single(Type::BYTEA, bytes)
            }
            _ => self.call(
                resolve_function(CallSite { name, args: &args, arg_names: &arg_names }, builtins(name))?,
                &columns,
            ),
        }
    }

    fn call(&self, resolved: Resolved<&Builtin>, given: &[Column]) -> Result<Column> {
        let types: Vec<_> = resolved.args.iter().map(|arg| arg.ty).collect();
        let columns = resolved.args.iter().map(|arg| match arg.source {
            Source::Given(index) => self.cast(&given[index], arg.ty, Coercion::Implicit),
            Source::Default(text) => Ok(vec![arg.ty.input(text, self)?]),
        });
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let inputs = (0..columns.first().map_or(1, Vec::len))
            .map(|row| Vec::from_iter(columns.iter().map(|c| c[row % c.len()].clone())));
        let mut inputs = inputs.filter(|args| !resolved.candidate.signature().strict || !args.contains(&Datum::Null));
        let call = Call { env: self, args: &types, result: resolved.result, collator: None };
        let rows = match resolved.candidate {
            Builtin::Scalar(f) => vec![inputs.next().map_or(Ok(Datum::Null), |args| (f.implementation)(&args, &call))?],
            Builtin::Set(f) => {
                inputs.next().map_or(Ok(Vec::new()), |args| (f.implementation)(&args, &call)?.collect())?
            }
            Builtin::Aggregate(aggregate) => {
                let mut state = (aggregate.start)();
                inputs.try_for_each(|args| state.add(&args, &call))?;
                vec![state.finish(&call)?]
            }
            Builtin::OrderedSet(_) | Builtin::Window(_) => unreachable!("these need an executor"),
        };
        Ok(Column { ty: resolved.result, rows })
    }
}

fn check(cases: &str) {
    let (session, mut differences) = (Session::default(), String::new());
    for line in cases.lines() {
        if let Some((name, value)) = line.strip_prefix("SET ").and_then(|setting| setting.split_once(' ')) {
            session.set(name, value);
            continue;
        }
        let (expression, expected) = line.split_once(" => ").expect(line);
        let answer = session.answer(expression).unwrap_or_else(|error| format!("{} {error}", error.code));
        if answer.replace('\n', "\\n").trim_end() != expected {
            differences += &format!("{line}\n    but got {answer}\n");
        }
    }
    assert!(differences.is_empty(), "{differences}");
}

macro_rules! subjects {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("../../cases/", stringify!($name), ".txt")));
        }
    )*};
}

subjects!(numbers strings datetimes arrays json other_types aggregates stored_forms);

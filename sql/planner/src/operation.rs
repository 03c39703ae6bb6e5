//! One step of an expression: from the values of its arguments to its own.

use std::borrow::Cow;

use tuplock_base::{Result, bail};
use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form, Routine};
use tuplock_types::{
    Array, Builtin, Call, Cast, Coercion, Collator, Datum, Record, Slice, Type, Typmod, null_subscript, sql_json,
};

use crate::PlannerContext;

pub struct Operation {
    pub form: Form,
    pub args: Vec<Type>,
    pub ty: Type,
    typmod: Typmod,
    cast: Option<Cast>,
    pub collator: Option<Collator>,
    /// The operation makes values that a domain must accept.
    pub checks_domains: bool,
    /// This is set if the operation compares two integers.
    pub of_integers: Option<Comparison>,
}

impl Operation {
    /// Returns `None` if the value is just that of the argument.
    pub fn new(expr: &Expr) -> Result<Option<Operation>> {
        let ExprKind::Apply(form, args) = &expr.kind else { return Ok(None) };
        let collator = args.first().and_then(Expr::collator);
        let mut args: Vec<Type> = args.iter().map(|arg| arg.ty).collect();
        let (mut cast, mut form) = (None, form.clone());
        form.routine_mut().into_iter().for_each(|it| *it = it.implementation());
        let checks = match form {
            Form::Cast(_) | Form::Json(_) => expr.ty.may_hold_domain(),
            _ => matches!(form, Form::Call(Routine::Builtin(_) | Routine::Operator(_))) && expr.ty.is_row(),
        };
        match (&form, args.as_mut_slice()) {
            (Form::Keyword(_) | Form::Collate(_) | Form::Localized(_) | Form::Spelled(_), _) => return Ok(None),
            (Form::Cast(_), [from]) => {
                // Where the registry has no cast, the binder has found a parent's row type or a user's cast.
                cast = Cast::find(*from, expr.ty, Coercion::Explicit)
                    .or_else(|| Cast::to_parent_row(*from, expr.ty))
                    .or_else(|| Some(Cast::through_text(*from, expr.ty)));
                if cast.is_some_and(|cast| cast.keeps_datum()) && expr.typmod.is_none() && !checks {
                    return Ok(None);
                }
            }
            (Form::Any(_) | Form::All(_), [_, array]) => *array = array.base().element().unwrap_or(*array),
            _ => {}
        }
        let has_integers = args.iter().all(|ty| matches!(*ty, Type::INT2 | Type::INT4 | Type::INT8));
        Ok(Some(Operation {
            of_integers: expr.as_comparison().map(|it| it.0).filter(|_| has_integers),
            form,
            args,
            ty: expr.ty,
            typmod: expr.typmod,
            cast,
            collator,
            checks_domains: checks,
        }))
    }

    pub fn arity(&self) -> usize {
        self.args.len()
    }

    /// Returns whether PostgreSQL's planner counts it as a function call.
    pub fn is_call(&self) -> bool {
        matches!(self.form, Form::Call(_) | Form::Cast(_) | Form::Any(_) | Form::All(_) | Form::IsDistinct(_))
    }

    pub fn may_wait(&self) -> bool {
        match self.form {
            _ if let Some(Routine::User(_)) = self.form.routine() => true,
            Form::Call(Routine::System(function)) if function.body.may_wait() => true,
            _ => self.checks_domains,
        }
    }

    pub fn apply(&self, context: &dyn PlannerContext, args: &[Datum]) -> Result<Datum> {
        let values = || args.iter().filter_map(Datum::non_null);
        let order = || self.collator.unwrap_or_else(|| Collator::of_type(self.ty));
        Ok(match (&self.form, args) {
            (Form::Call(routine), _) => self.call(context, *routine, args, self.ty)?,
            (Form::Cast(coercion), [value]) if let Some(cast) = &self.cast => {
                cast.apply_with(value, self.typmod, *coercion, context)?
            }
            (Form::SortKey(collator), [value]) => collator.key(value).into_owned(),
            (Form::Not, [value]) => value.non_null().map(|value| !value.is_true()).into(),
            (Form::IsNull, [value]) => fields(value).iter().all(Datum::is_null).into(),
            (Form::IsNotNull, [value]) => (!fields(value).iter().any(Datum::is_null)).into(),
            (Form::Is(truth), [value]) => (value.non_null().map(Datum::is_true) == *truth).into(),
            (Form::IsDistinct(_), [a, b]) if a.is_null() || b.is_null() => (a.is_null() != b.is_null()).into(),
            (Form::IsDistinct(equal), _) => (!self.call(context, *equal, args, Type::BOOL)?.is_true()).into(),
            (Form::NullIf(equal), [value, other]) => {
                let keys = [value, other].map(|it| order().key(it).into_owned());
                let compared = if equal.comparison().is_some() { &keys } else { args };
                if self.call(context, *equal, compared, Type::BOOL)?.is_true() { Datum::Null } else { value.clone() }
            }
            (Form::Any(routine), [operand, Datum::Array(array)]) => {
                self.quantified(context, *routine, operand, array, true)?
            }
            (Form::All(routine), [operand, Datum::Array(array)]) => {
                self.quantified(context, *routine, operand, array, false)?
            }
            (Form::Greatest, _) => values().rev().max_by(|a, b| order().compare(a, b)).cloned().into(),
            (Form::Least, _) => values().min_by(|a, b| order().compare(a, b)).cloned().into(),
            (Form::Array, _) => {
                array(self.args.first().copied().or(self.ty.element()).unwrap_or(Type::TEXT), args.to_vec())?
            }
            (Form::Row(fields), _) => Record::new(fields.clone(), args.to_vec())?.into(),
            (Form::Field(field), [Datum::Record(record)]) => record.values().get(*field).cloned().into(),
            (Form::Element, [Datum::Array(array), indexes @ ..]) => subscripts(indexes).map(|it| array.get(&it)).into(),
            (Form::Element, [shape @ Datum::Bytea(_), Datum::Int(index)]) => shape.part(*index as i32).into(),
            // The bytes of a name count from 0, and are padded with zeros.
            (Form::Element, [Datum::Text(name), Datum::Int(index @ 0..64)]) => {
                Datum::char(name.as_bytes().get(*index as usize).copied().unwrap_or(0))
            }
            (Form::Slice { omitted }, [Datum::Array(array), bounds @ ..]) => {
                slices(bounds, *omitted).map(|it| array.slice(&it)).into()
            }
            (Form::WithElement, [whole, keys @ .., value]) if let Some(with_keys) = self.ty.with_keys() => {
                with_keys(whole, keys, value)?
            }
            (Form::WithElement, [shape, indexes @ .., part]) if self.ty.base().part_type().is_some() => {
                shape.with_part(&subscripts(indexes).ok_or_else(null_subscript)?, part)?
            }
            (Form::WithSlice { omitted }, [array, bounds @ .., part]) => {
                let (slices, array) = (slices(bounds, *omitted).ok_or_else(null_subscript)?, self.or_empty(array));
                match part {
                    Datum::Array(part) => array.with_slice(&slices, part)?.into(),
                    _ => array.into_owned().into(),
                }
            }
            (Form::VariadicCall(routine), [fixed @ .., array]) => {
                self.variadic_call(context, *routine, fixed, array)?
            }
            (Form::Json(form), _) => sql_json(
                *form,
                args,
                &Call { env: context, args: &self.args, result: self.ty, collator: None },
                self.typmod,
            )?,
            (Form::WithElement, [array, indexes @ .., value]) => {
                let indexes = subscripts(indexes).ok_or_else(null_subscript)?;
                self.or_empty(array).with_element(&indexes, value.clone())?.into()
            }
            // In the remaining cases the array or the row is null.
            _ => Datum::Null,
        })
    }

    fn call(&self, context: &dyn PlannerContext, routine: Routine, args: &[Datum], result: Type) -> Result<Datum> {
        if routine.is_strict() && args.iter().any(Datum::is_null) {
            return Ok(Datum::Null);
        }
        let call = Call { env: context, args: &self.args, result, collator: self.collator };
        match routine {
            Routine::Operator(operator) => (operator.implementation)(args, &call),
            Routine::Builtin(Builtin::Scalar(function)) => (function.implementation)(args, &call),
            Routine::System(function) => context.call(function, args),
            _ => bail!(INTERNAL_ERROR, "{} cannot be called here", routine.signature().name),
        }
    }

    /// `ANY` is decided by a true comparison, and `ALL` by a false one.
    fn quantified(
        &self,
        context: &dyn PlannerContext,
        routine: Routine,
        operand: &Datum,
        array: &Array,
        decisive: bool,
    ) -> Result<Datum> {
        let mut result = Datum::Bool(!decisive);
        for element in array.values() {
            match self.call(context, routine, &[operand.clone(), element.clone()], Type::BOOL)? {
                Datum::Bool(value) if value == decisive => return Ok(decisive.into()),
                Datum::Null => result = Datum::Null,
                _ => {}
            }
        }
        Ok(result)
    }

    fn variadic_call(
        &self,
        context: &dyn PlannerContext,
        routine: Routine,
        fixed: &[Datum],
        array: &Datum,
    ) -> Result<Datum> {
        let (values, element) = match array {
            Datum::Array(array) => (array.values(), array.element()),
            // Only `format` takes a null array for an empty one.
            _ if routine.signature().name == "format" => (&[][..], Type::TEXT),
            _ => return Ok(Datum::Null),
        };
        let Routine::Builtin(Builtin::Scalar(function)) = routine else { return Ok(Datum::Null) };
        if routine.is_strict() && fixed.iter().chain(values).any(Datum::is_null) {
            return Ok(Datum::Null);
        }
        let types = [&self.args[..fixed.len()], &vec![element; values.len()]].concat();
        (function.implementation)(
            &[fixed, values].concat(),
            &Call { env: context, args: &types, result: self.ty, collator: None },
        )
    }

    /// A null array counts as empty when a part of it is set.
    fn or_empty<'a>(&self, array: &'a Datum) -> Cow<'a, Array> {
        match array {
            Datum::Array(array) => Cow::Borrowed(array),
            _ => Cow::Owned(Array::new(self.ty.element().unwrap_or(self.ty), Vec::<Datum>::new())),
        }
    }
}

/// An array of values of type `item`. If they are arrays, it has one dimension more.
pub fn array(item: Type, values: Vec<Datum>) -> Result<Datum> {
    Ok(match item.array_element() {
        Some(element) => Array::nest(element, &values)?.into(),
        None => Array::new(item, values).into(),
    })
}

/// A row is null if all its fields are, and not null if none is.
fn fields(value: &Datum) -> &[Datum] {
    if let Datum::Record(record) = value { record.values() } else { std::slice::from_ref(value) }
}

fn subscripts(values: &[Datum]) -> Option<Vec<i32>> {
    values.iter().map(|value| Some(value.non_null()?.as_int() as i32)).collect()
}

fn slices(bounds: &[Datum], omitted: u16) -> Option<Vec<Slice>> {
    let bounds = subscripts(bounds)?;
    let bound = |position: usize| (omitted & (1 << position) == 0).then_some(bounds[position]);
    Some((0..bounds.len() / 2).map(|pair| Slice { lower: bound(2 * pair), upper: bound(2 * pair + 1) }).collect())
}

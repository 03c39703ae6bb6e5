//! The operators and casts that users define. A database that has none never comes here.

use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::auxiliary::{Conversion, UserCast};
use tuplock_catalog::tree::{Expr, Form, Routine, Spelling, UserFunction};
use tuplock_catalog::{Auxiliary, Catalog, Function, built_in_functions};
use tuplock_syntax::ast::{AuxiliaryKind, QualifiedName};
use tuplock_types::{
    Argument, CallSite, Coercion, Datum, Operator, Resolved, Source, Type, Typmod, choose_operator, choose_overload,
    concrete_type, declared_types, operators, resolve_operator,
};

use super::Binder;
use super::coerce::{Located, cast};
use crate::BinderContext;

#[derive(Clone, Copy)]
enum Candidate<'a> {
    BuiltIn(&'static Operator),
    Users(&'a Auxiliary),
}

impl Candidate<'_> {
    fn operands(self) -> Vec<Type> {
        match self {
            Candidate::BuiltIn(it) => it.signature.args.to_vec(),
            Candidate::Users(it) => it.types(),
        }
    }
}

impl Binder<'_, '_> {
    /// Returns `None` if no user's operator or cast has a part in the choice.
    pub(super) fn choose_with_user_operators(
        &self,
        schema: Option<&str>,
        name: &str,
        given: &[Type],
    ) -> Result<Option<Resolved<Routine>>> {
        let (context, catalog) = (self.analysis.context, &self.analysis.catalog);
        let namesakes: Vec<_> = catalog.auxiliaries(AuxiliaryKind::Operator).filter(|it| it.name == name).collect();
        let added = catalog.implicit_casts();
        if namesakes.is_empty() && added.is_empty() {
            return Ok(None);
        }
        let written = QualifiedName { schema: schema.map(String::from), ..QualifiedName::bare(name, 0) };
        let mut candidates: Vec<Candidate<'_>> = Vec::new();
        for schema in context.function_schemas(catalog, &written)? {
            let built_in =
                operators(name).iter().filter(|it| catalog.schema_of_entry(it.signature.oid) == Some(schema));
            let users = namesakes.iter().filter(|it| it.schema == Some(schema)).map(|it| Candidate::Users(it));
            for candidate in built_in.map(|it| Candidate::BuiltIn(it)).chain(users) {
                let operands = candidate.operands();
                if operands.len() == given.len() && !candidates.iter().any(|it| it.operands() == operands) {
                    candidates.push(candidate);
                }
            }
        }
        let site = CallSite { name: &written.to_string(), args: given, arg_names: &[] };
        let chosen = candidates[choose_operator(site, candidates.iter().map(|it| it.operands()).collect(), &added)?];
        let declared = chosen.operands();
        Ok(Some(match chosen {
            Candidate::Users(operator) => resolved(context, operator, given)?,
            Candidate::BuiltIn(operator) => {
                let types: Vec<_> =
                    given.iter().zip(&declared).map(|(from, to)| after_cast(*from, *to, &added)).collect();
                let (left, right) = (types.get(1).map(|_| types[0]), types[types.len() - 1]);
                of_built_in(resolve_operator(name, left, right, |it| std::ptr::eq(it, &operator.signature))?)
            }
        }))
    }

    /// Applies the implicit casts of users that the best of these built-in functions needs.
    pub(super) fn apply_user_casts(
        &mut self,
        site: CallSite<'_>,
        candidates: impl Iterator<Item = Routine>,
        args: &mut [Located],
    ) -> Result<()> {
        let added = self.analysis.catalog.implicit_casts();
        if !added.iter().any(|(from, _)| site.args.iter().any(|it| it.base() == *from)) {
            return Ok(());
        }
        let all: Vec<Vec<Type>> =
            candidates.filter_map(|it| Some(declared_types(it.signature(), site)?.into())).collect();
        for (arg, declared) in args.iter_mut().zip(&all[choose_overload(site, all.clone(), &added)?]) {
            if after_cast(arg.0.ty, *declared, &added) != arg.0.ty {
                arg.0 = self.coerce(arg.clone(), *declared)?;
            }
        }
        Ok(())
    }
}

pub fn of_built_in(Resolved { candidate, args, result }: Resolved<&'static Operator>) -> Resolved<Routine> {
    Resolved { candidate: Routine::Operator(candidate), args, result }
}

fn after_cast(given: Type, declared: Type, added: &[(Type, Type)]) -> Type {
    if added.contains(&(given.base(), declared)) { declared } else { given }
}

fn function(context: &dyn BinderContext, catalog: &Catalog, oid: Oid) -> Result<std::sync::Arc<Function>> {
    let found = catalog.function(oid).cloned().or_else(|| built_in_functions::function(context, catalog, oid));
    found.ok_or_else(|| error!(INTERNAL_ERROR, "cache lookup failed for function {oid}"))
}

fn resolved(context: &dyn BinderContext, operator: &Auxiliary, given: &[Type]) -> Result<Resolved<Routine>> {
    let declared = operator.types();
    let Some((oid, result)) = operator.as_operator().and_then(|it| it.function) else {
        let mut words: Vec<_> = declared.iter().map(Type::to_string).collect();
        words.insert(declared.len() - 1, operator.name.clone());
        bail!(UNDEFINED_FUNCTION, "operator is only a shell: {}", words.join(" "));
    };
    let function = function(context, &context.catalog(), oid)?;
    if function.returns_set {
        return Err(Error::unsupported("operators that return sets"));
    }
    let argument = |(position, ty): (usize, &Type)| {
        let takes_any = *ty == Type::ANY || *ty == Type::RECORD && given[position].is_row();
        let ty = if takes_any { given[position] } else { concrete_type(&declared, given, *ty)? };
        Ok(Argument { source: Source::Given(position), ty })
    };
    Ok(Resolved {
        candidate: Routine::User(UserFunction {
            operator: Some(operator.oid),
            variadic: false,
            ..UserFunction::of(&function)
        }),
        args: declared.iter().enumerate().map(argument).collect::<Result<_>>()?,
        result: concrete_type(&declared, given, result)?,
    })
}

/// Converts a value by a user's cast, to a type that is no domain.
pub fn user_cast(
    context: &dyn BinderContext,
    user_cast: &UserCast,
    mut value: Expr,
    typmod: Typmod,
    coercion: Coercion,
) -> Result<Expr> {
    if let Conversion::Function(oid) = user_cast.method {
        let catalog = context.catalog();
        let (function, routine) = (function(context, &catalog, oid)?, Routine::by_oid(&catalog, oid));
        let routine = routine.ok_or_else(|| error!(INTERNAL_ERROR, "function {oid} cannot be called"))?;
        let inputs = function.input_types();
        if !inputs[0].is_pseudo() && value.ty.base() != inputs[0] {
            let converted = cast(context, value, inputs[0], Typmod::NONE, Coercion::Implicit)?;
            value = converted
                .ok_or_else(|| error!(CANNOT_COERCE, "cannot cast type {} to {}", user_cast.from, inputs[0]))?;
        }
        let modifier = Expr::constant(Datum::Int(typmod.0.into()), Type::INT4);
        let mut args = vec![value, modifier, Expr::constant((coercion == Coercion::Explicit).into(), Type::BOOL)];
        args.truncate(inputs.len());
        let result = if function.result.is_pseudo() { user_cast.to } else { function.result };
        value = Expr::apply(Form::Call(routine), args, result).spelled(Spelling::CastFunction);
    } else if value.ty.base().is_composite() && user_cast.to.is_composite() {
        // A cast straight from one row type to another is that to a parent's.
        value = Expr::apply(Form::Cast(coercion), vec![value], Type::TEXT);
    }
    Ok(Expr { typmod, ..Expr::apply(Form::Cast(coercion), vec![value], user_cast.to) })
}

/// Converts each element of an array by a user's cast.
pub fn user_cast_of_array(
    of_elements: &UserCast,
    array: Expr,
    to: Type,
    typmod: Typmod,
    coercion: Coercion,
) -> Result<Expr> {
    if let Conversion::Function(_) = of_elements.method {
        return Err(Error::unsupported("a user's cast WITH FUNCTION on the elements of an array"));
    }
    Ok(Expr { typmod, ..Expr::apply(Form::Cast(coercion), vec![array], to) })
}

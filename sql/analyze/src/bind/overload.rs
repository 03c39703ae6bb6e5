//! Chooses among the functions and procedures that users have defined, and matches the arguments to the chosen one.

use std::sync::Arc;

use tuplock_base::{Error, Result, SqlState, error};
use tuplock_catalog::tree::{Expr, Form, Routine};
use tuplock_catalog::{Function, Parameter};
use tuplock_syntax::ast::{self, ParameterMode};
use tuplock_types::{CallSite, Type, choose_overload, concrete_type, declared_types};

use super::Binder;
use super::coerce::Located;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Expression,
    /// The call is a `CALL` statement, which also has an argument for each output.
    Statement,
}

/// A call of a user's function.
pub struct UserCall {
    pub function: Arc<Function>,
    /// There is one argument for each input.
    pub args: Vec<Expr>,
    /// Each output has the written argument that stands in its place, if one does.
    pub outputs: Vec<Option<usize>>,
    /// Each written argument has its place in `args`. Those of a `VARIADIC` array count as one.
    pub written: Vec<usize>,
}

/// How the arguments of a call match the parameters of one function.
struct Fit {
    function: Arc<Function>,
    /// Each written argument has the position of its parameter.
    positions: Vec<usize>,
    /// Each written argument has the type of its parameter.
    declared: Vec<Type>,
    /// Several values make up the `VARIADIC` array.
    is_packed: bool,
}

impl Fit {
    fn of(function: Arc<Function>, call: &ast::Call, count: usize, usage: Use) -> Option<Fit> {
        let takes = |it: &Parameter| it.mode.is_input() || usage == Use::Statement && function.is_procedure;
        let all: Vec<(usize, &Parameter)> =
            function.parameters.iter().enumerate().filter(|(_, it)| takes(it)).collect();
        let is_variadic = all.last().is_some_and(|(_, it)| it.mode == ParameterMode::Variadic);
        let is_packed = is_variadic && !call.variadic && call.arg_names.is_empty() && count >= all.len();
        let positional = count - call.arg_names.len();
        let (mut positions, mut declared) = (Vec::new(), Vec::new());
        for index in 0..count {
            let (position, parameter) = match index.checked_sub(positional).map(|named| &call.arg_names[named].name) {
                Some(name) => all.iter().skip(positional).find(|(_, it)| it.name.as_ref() == Some(name))?,
                None => all.get(if is_packed { index.min(all.len() - 1) } else { index })?,
            };
            positions.push(*position);
            declared.push(match (parameter.mode, parameter.ty) {
                (_, Type::ANY) => Type::ANY,
                (ParameterMode::Variadic, Type::ANYARRAY) if is_packed => Type::ANYELEMENT,
                (ParameterMode::Variadic, Type::ANYCOMPATIBLEARRAY) if is_packed => Type::ANYCOMPATIBLE,
                (ParameterMode::Variadic, array) if is_packed => array.element()?,
                (ParameterMode::Variadic, _) if !call.variadic => return None,
                (_, ty) => ty,
            });
        }
        let is_complete = all.iter().all(|(position, it)| it.default.is_some() || positions.contains(position));
        is_complete.then_some(Fit { function, positions, declared, is_packed })
    }
}

impl Binder<'_, '_> {
    /// Returns `None` if no user's function has the name, or if one of `builtins` fits better.
    pub(super) fn user_call(
        &mut self,
        call: &ast::Call,
        args: &[Located],
        builtins: impl Iterator<Item = Routine>,
        usage: Use,
    ) -> Result<Option<UserCall>> {
        let (context, catalog) = (self.analysis.context, self.analysis.catalog.clone());

        let functions = context.find_functions(&catalog, &call.name)?.into_iter();
        let mut fits: Vec<Fit> = functions.filter_map(|it| Fit::of(it, call, args.len(), usage)).collect();
        if fits.is_empty() && usage == Use::Expression {
            return Ok(None);
        }
        let types: Vec<Type> = args.iter().map(|(arg, _)| arg.ty).collect();
        let arg_names: Vec<&str> = call.arg_names.iter().map(|it| it.name.as_str()).collect();
        let site = CallSite { name: &call.name.to_string(), args: &types, arg_names: &arg_names };
        let mut overloads: Vec<Vec<Type>> =
            builtins.filter_map(|it| Some(declared_types(it.signature(), site)?.into())).collect();
        let own = overloads.len();
        // Of two that take the same types, the one that packs no array wins, and else the one earlier in the path.
        fits.sort_by_key(|fit| fit.is_packed);
        for fit in &fits {
            if !overloads.contains(&fit.declared) {
                overloads.push(fit.declared.clone());
            }
        }
        let mut casts = catalog.implicit_casts();
        casts.extend(types.iter().flat_map(|ty| catalog.parent_row_types(*ty).into_iter().map(|it| (ty.base(), it))));
        let chosen = choose_overload(site, overloads.clone(), &casts).map_err(|error| in_terms_of(usage, error))?;
        let mut alike = fits.into_iter().filter(|fit| chosen >= own && fit.declared == overloads[chosen]);
        let found = alike.next();
        if found.is_none() && usage == Use::Expression {
            return Ok(None);
        }
        let written = format!("{}({})", call.name, types.iter().map(Type::to_string).collect::<Vec<_>>().join(", "));
        let no_procedure =
            || error!(WRONG_OBJECT_TYPE, "{written} is not a procedure").hint("To call a function, use SELECT.");
        let fit = found.ok_or_else(no_procedure)?;
        if alike.any(|other| (other.function.schema, other.is_packed) == (fit.function.schema, fit.is_packed)) {
            let hint = "Could not choose a best candidate function. You might need to add explicit type casts.";
            return Err(in_terms_of(usage, error!(AMBIGUOUS_FUNCTION, "function {written} is not unique").hint(hint)));
        }
        match (fit.function.is_procedure, usage) {
            (true, Use::Expression) => {
                Err(error!(WRONG_OBJECT_TYPE, "{written} is a procedure").hint("To call a procedure, use CALL."))
            }
            (false, Use::Statement) => Err(no_procedure()),
            _ => self.arrange(fit, args, types).map(Some),
        }
    }

    /// Puts the arguments in the order of the parameters, with their casts and the defaults.
    fn arrange(&mut self, fit: Fit, given: &[Located], mut types: Vec<Type>) -> Result<UserCall> {
        let Fit { function, positions, mut declared, is_packed } = fit;
        let mut values: Vec<(usize, Located)> = positions.iter().copied().zip(given.iter().cloned()).collect();
        for (position, parameter) in function.parameters.iter().enumerate().filter(|(it, _)| !positions.contains(it)) {
            if let Some(default) = &parameter.default {
                declared.push(parameter.ty);
                types.push(default.ty);
                values.push((position, (default.clone(), 0)));
            }
        }
        let mut by_parameter = vec![Vec::new(); function.parameters.len()];
        for ((position, value), ty) in values.into_iter().zip(&declared) {
            let ty = concrete_type(&declared, &types, *ty)?;
            by_parameter[position].push(if ty == Type::RECORD || ty == Type::ANY {
                value.0
            } else {
                self.coerce(value, ty)?
            });
        }
        let mut args = Vec::new();
        for (parameter, mut values) in function.parameters.iter().zip(by_parameter).filter(|(it, _)| it.mode.is_input())
        {
            if is_packed && parameter.mode == ParameterMode::Variadic && parameter.ty != Type::ANY {
                let ty = values[0].ty.require_array()?;
                values = vec![Expr::apply(Form::Array, values, ty)];
            }
            args.extend(values);
        }
        let outputs = function.parameters.iter().enumerate().filter(|(_, it)| it.mode.is_output());
        let outputs = outputs.map(|(position, _)| positions.iter().position(|it| *it == position)).collect();
        let input = |position: &usize| function.parameters[..*position].iter().filter(|it| it.mode.is_input()).count();
        let mut written: Vec<usize> = positions.iter().map(input).collect();
        written.dedup();
        Ok(UserCall { function, args, outputs, written })
    }
}

fn in_terms_of(usage: Use, mut error: Error) -> Error {
    if usage == Use::Statement && [SqlState::UNDEFINED_FUNCTION, SqlState::AMBIGUOUS_FUNCTION].contains(&error.code) {
        error.message = error.message.replacen("function", "procedure", 1);
        error.hint = error.hint.as_ref().map(|hint| hint.replacen("function", "procedure", 1));
    }
    error
}

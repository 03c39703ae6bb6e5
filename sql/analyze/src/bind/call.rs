//! Binds calls of functions, aggregates and set-returning functions.

use tuplock_base::{Error, Result, SqlState, bail, error};
use tuplock_catalog::bootstrap::is_tuplock_schema;
use tuplock_catalog::tree::{
    AggregateCall, Expr, ExprKind, Form, Node, Routine, SetCall, Spelling, Spread, Target, UserFunction, Var,
    WrittenArgument,
};
use tuplock_catalog::{Catalog, system};
use tuplock_syntax::ast::{self, ValueFunction};
use tuplock_types::{
    Builtin, CallSite, Category, Coercion, Datum, Field, Type, Typmod, builtins, concrete_type, oids, resolve_function,
};

use super::coerce::Located;
use super::composite::{field_of, spread_fields};
use super::name::whole_row;
use super::overload::{Use, UserCall};
use super::select::order_of;
use super::{Binder, Clause};
use crate::{BinderContext, Stop, fail};

const MAX_ARGUMENTS: usize = 100;
const LATERAL_HINT: &str = "You might be able to move the set-returning function into a LATERAL FROM item.";

/// A function with its arguments, as it takes them.
pub struct Resolved {
    pub routine: Routine,
    pub args: Vec<Expr>,
    pub ty: Type,
    /// The output parameters of a user's function, where they name its columns.
    outputs: Vec<(String, Type)>,
    spelling: Option<Spelling>,
    /// The last argument is an array of the values that a built-in function takes one by one.
    is_variadic: bool,
}

impl Binder<'_, '_> {
    pub(super) fn call(&mut self, call: &ast::Call, at: u32) -> Result<Expr, Stop> {
        if call.name.name == "grouping" && call.name.schema.as_deref() == Some("pg_catalog") {
            return self.grouping_call(&call.args);
        }
        let sets = self.level.set_uses.len();
        let mut uses = self.level.uses.len();
        let mut args = self.arguments(call)?;
        if call.within_group {
            // Direct arguments are not aggregated, so their columns must be grouped.
            uses = self.level.uses.len();
            args.extend(self.all_located(call.order_by.iter().map(|key| &key.expr))?);
        }
        let name = &call.name;
        if let [(literal, _)] = &args[..]
            && literal.ty == Type::UNKNOWN
            && literal.as_const().is_some()
            && call.arg_names.is_empty()
            && let Some(cast) = self.cast_as_call(name, args.clone())
        {
            return Ok(cast?);
        }
        let needs_group = || error!(WRONG_OBJECT_TYPE, "WITHIN GROUP is required for ordered-set aggregate {name}");
        // `path('...')` reads a literal, although the one function of that name could take it as a polygon.
        if let [(literal, _)] = &args[..]
            && literal.ty == Type::UNKNOWN
            && literal.as_const().is_some()
            && let Ok(Some(ty)) = self.analysis.context.find_type(&self.analysis.catalog, name)
            && matches!(ty.category(), Category::Geometric | Category::Range)
        {
            return Ok(self.explicit(args.remove(0), ty, Typmod::NONE)?);
        }
        let resolved = match self.resolve_call(call, args.clone()) {
            Ok(resolved) => resolved,
            // The aggregate was chosen, and only its result has no type.
            Err(error)
                if error.code == SqlState::UNDEFINED_OBJECT
                    && !call.within_group
                    && matches!(builtins(&name.name).next(), Some(Builtin::OrderedSet(_))) =>
            {
                return Err(needs_group().into());
            }
            Err(_) if let Some(field) = self.field_as_call(call, &args) => return Ok(field),
            Err(error) => return Ok(self.cast_as_call(name, args).unwrap_or(Err(error))?),
        };
        if resolved.routine.is_ordered_set() && !call.within_group {
            return Err(needs_group().into());
        }
        let over = call.over.as_deref().filter(|_| !call.within_group);
        if over.is_some() || call.within_group || resolved.routine.is_plain_aggregate() {
            if let Some(&at) = self.level.set_uses[sets..].first() {
                let kind = if over.is_some() { "window" } else { "aggregate" };
                let error =
                    error!(FEATURE_NOT_SUPPORTED, "{kind} function calls cannot contain set-returning function calls");
                return Err(error.hint(LATERAL_HINT).at(at).into());
            }
            if let Some(over) = over {
                return self.window_call(call, over, resolved);
            }
            let aggregate = self.aggregate(call, resolved, at);
            self.level.uses.truncate(uses);
            return aggregate;
        }
        resolved.require_no_window(call)?;
        require_plain(call)?;
        match resolved.routine.set_columns() {
            Some(_) => Ok(self.set_call_in_targets(resolved, at)?),
            None => Ok(resolved.into_expr()),
        }
    }

    /// `value.f` is `f(value)` if the value has no such field. Returns `None` if there is no such function either.
    pub(super) fn call_as_field(&mut self, name: &str, value: Expr, at: u32) -> Option<Result<Expr>> {
        let call = ast::Call::plain(ast::QualifiedName::bare(name, at), Vec::new());
        let resolved = self.resolve_call(&call, vec![(value, at)]).ok()?;
        if resolved.routine.is_plain_aggregate() || resolved.routine.is_ordered_set() {
            return Some(Err(Error::unsupported("an aggregate that is written as a field")));
        }
        Some(resolved.require_no_window(&call).and_then(|()| match resolved.routine.set_columns() {
            Some(_) => self.set_call_in_targets(resolved, at),
            None => Ok(resolved.into_expr()),
        }))
    }

    /// `f(row)` is `row.f` if no function of that name fits.
    fn field_as_call(&self, call: &ast::Call, args: &[Located]) -> Option<Expr> {
        let [(row, _)] = args else { return None };
        let is_bare = call.name.schema.is_none() && call.arg_names.is_empty() && call.over.is_none() && !call.variadic;
        (is_bare && require_plain(call).is_ok())
            .then(|| field_of(&self.analysis.catalog, self.spelled_out(row.clone()), &call.name.name).ok())?
    }

    /// `text(x)` is a cast if `x` is a literal, or if no function of that name fits. A row is not cast, since `row.text`
    /// means the same.
    fn cast_as_call(&mut self, name: &ast::QualifiedName, args: Vec<Located>) -> Option<Result<Expr>> {
        let [value] = <[Located; 1]>::try_from(args).ok()?;
        let ty = self.analysis.context.find_type(&self.analysis.catalog, name).ok()??;
        if ty.is_pseudo() || ty.is_row() || value.0.ty.is_row() {
            return None;
        }
        match self.explicit(value, ty, Typmod::NONE) {
            Err(error) if error.code == SqlState::CANNOT_COERCE => None,
            Ok(cast) if ty.is_builtin() && matches!(cast.kind, ExprKind::Apply(Form::Cast(Coercion::Explicit), _)) => {
                Some(Ok(cast.spelled(Spelling::CastAsCall)))
            }
            outcome => Some(outcome),
        }
    }

    pub(super) fn arguments(&mut self, call: &ast::Call) -> Result<Vec<Located>, Stop> {
        if call.args.len() > MAX_ARGUMENTS {
            fail!(TOO_MANY_ARGUMENTS, "cannot pass more than {MAX_ARGUMENTS} arguments to a function");
        }
        let mut args = self.all_located(&call.args)?;
        // The JDBC driver passes a parameter of type `void` for each output.
        args.retain(|(arg, _)| {
            !(arg.ty == Type::VOID && matches!(arg.kind, ExprKind::Param(_)) && call.arg_names.is_empty())
        });
        Ok(args)
    }

    pub(super) fn resolve_call(&mut self, call: &ast::Call, mut args: Vec<Located>) -> Result<Resolved> {
        if let Some(call) = for_jsonb(call, &args) {
            return self.resolve_call(&call, args);
        }
        let (catalog, name) = (&self.analysis.catalog.clone(), &call.name);
        let unlisted = name.schema.as_ref().filter(|it| self.analysis.context.find_schema(catalog, it).is_none());
        if let Some(schema) = unlisted.filter(|schema| !is_tuplock_schema(schema)) {
            bail!(INVALID_SCHEMA_NAME, "schema \"{schema}\" does not exist");
        }
        let context = self.analysis.context;
        let candidates = || built_in_overloads(context, catalog, name);
        if catalog.has_functions()
            && unlisted.is_none()
            && let Some(chosen) = self.user_call(call, &args, candidates(), Use::Expression)?
        {
            return Resolved::of_user(call, chosen);
        }
        match args.pop_if(|_| call.variadic) {
            Some((Expr { kind: ExprKind::Apply(Form::Array, elements), .. }, at))
                if elements.first().is_some_and(|it| it.ty.element().is_none()) =>
            {
                args.extend(elements.into_iter().map(|element| (element, at)))
            }
            Some(array) => return self.variadic_call(call, args, array),
            None => {}
        }
        let types_of = |args: &[Located]| args.iter().map(|(arg, _)| arg.ty).collect::<Vec<_>>();
        let arg_names: Vec<&str> = call.arg_names.iter().map(|it| it.name.as_str()).collect();
        if catalog.has_auxiliaries() {
            let site = CallSite { name: &name.to_string(), args: &types_of(&args), arg_names: &arg_names };
            self.apply_user_casts(site, candidates(), &mut args)?;
        }
        let types = types_of(&args);
        let resolved =
            resolve_function(CallSite { name: &name.to_string(), args: &types, arg_names: &arg_names }, candidates())
                .map_err(|error| {
                let is_postgresql_s = error.code == SqlState::UNDEFINED_FUNCTION
                    && arg_names.is_empty()
                    && name.schema.as_deref().is_none_or(|it| it == "pg_catalog")
                    && oids::has_function_for(&name.name, &types);
                match is_postgresql_s || catalog.extension_lacks(&name.name) {
                    true => Error::unsupported(format!("the function {}", name.name)),
                    false => error,
                }
            })?;
        let place = |given| resolved.args.iter().position(|it| it.source == tuplock_types::Source::Given(given));
        let spelling = spelling(call, (0..args.len()).filter_map(place), resolved.args.len());
        let mut given: Vec<Option<Located>> = args.into_iter().map(Some).collect();
        let args = resolved.args.iter().map(|argument| {
            let value = match argument.source {
                tuplock_types::Source::Given(position) => {
                    given[position].take().unwrap_or((Expr::null(argument.ty), name.at))
                }
                tuplock_types::Source::Default(text) => (Expr::constant(Datum::text(text), Type::UNKNOWN), name.at),
            };
            if argument.ty == Type::UNKNOWN { Ok(value.0) } else { self.coerce(value, argument.ty) }
        });
        Ok(Resolved {
            args: args.collect::<Result<_>>()?,
            routine: resolved.candidate,
            ty: resolved.result,
            outputs: Vec::new(),
            spelling,
            is_variadic: false,
        })
    }

    /// Resolves a call of a built-in function whose last values are known only when it runs.
    fn variadic_call(&mut self, call: &ast::Call, mut args: Vec<Located>, array: Located) -> Result<Resolved> {
        let not_an_array = || error!(DATATYPE_MISMATCH, "VARIADIC argument must be an array").at(array.1);
        let element = if array.0.ty == Type::UNKNOWN { Some(Type::UNKNOWN) } else { array.0.ty.base().element() };
        args.push((Expr::null(element.ok_or_else(not_an_array)?), array.1));
        let mut resolved = self.resolve_call(&ast::Call::plain(call.name.clone(), Vec::new()), args)?;
        let signature = resolved.routine.signature();
        if !matches!(resolved.routine, Routine::Builtin(Builtin::Scalar(_))) || !signature.variadic {
            return Err(Error::unsupported(format!("VARIADIC in this call of {}", call.name)));
        }
        let taken = resolved.args.pop().map(|it| it.ty).filter(|it| *it != Type::UNKNOWN);
        let ty = taken.ok_or_else(not_an_array)?.require_array()?;
        resolved.args.push(self.coerce(array, ty)?);
        Ok(Resolved { is_variadic: true, spelling: None, ..resolved })
    }

    fn plain_aggregate(&mut self, call: &ast::Call, resolved: Resolved) -> Result<AggregateCall, Stop> {
        let Resolved { routine, mut args, ty, .. } = resolved;
        if call.distinct {
            args = args.into_iter().map(|arg| self.settled((arg, 0))).collect::<Result<_>>()?;
        }
        if args.is_empty() && !call.star {
            fail!(WRONG_OBJECT_TYPE, "{}(*) must be used to call a parameterless aggregate function", call.name);
        }
        if !call.arg_names.is_empty() {
            fail!(FEATURE_NOT_SUPPORTED, "aggregates cannot use named arguments");
        }
        let mut order_by = Vec::new();
        for key in &call.order_by {
            let value = self.settled_expr(&key.expr)?;
            if call.distinct && !args.iter().any(|arg| as_written(arg) == &value) {
                let message = "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list";
                return Err(error!(INVALID_COLUMN_REFERENCE, "{message}").at(key.expr.start()).into());
            }
            let order = order_of(key, value.ty)?;
            order_by.push((value, order));
        }
        let mut distinct = args.iter().zip(&call.args).filter(|_| call.distinct).map(|(arg, it)| (arg.ty, it.start()));
        if let Some((ty, at)) = distinct.find(|(ty, _)| !ty.has_ordering()) {
            ty.require_equality().map_err(|error| error.at(at))?;
            let error = error!(UNDEFINED_FUNCTION, "could not identify an ordering operator for type {ty}");
            return Err(error.detail("Aggregates with DISTINCT must be able to sort their inputs.").at(at).into());
        }
        Ok(AggregateCall { routine, args, distinct: call.distinct, order_by, filter: None, ty })
    }

    /// An aggregate belongs to the innermost query whose columns it reads.
    fn aggregate(&mut self, call: &ast::Call, resolved: Resolved, at: u32) -> Result<Expr, Stop> {
        let mut aggregate =
            if call.within_group { self.ordered_set(call, resolved)? } else { self.plain_aggregate(call, resolved)? };
        aggregate.filter = self.optional_condition(call.filter.as_ref(), Clause::Filter)?;
        let AggregateCall { args, order_by, filter, .. } = &aggregate;
        let parts = args.iter().chain(order_by.iter().map(|(key, _)| key)).chain(filter);
        if let Some(at) = self.level.window_call_in(parts.clone()) {
            return Err(error!(GROUPING_ERROR, "aggregate function calls cannot contain window function calls")
                .at(at)
                .into());
        }
        let direct = if call.within_group { args.len() } else { 0 };
        let reads: Vec<_> = parts.skip(direct).flat_map(|part| Node::Expr(part).outer_sources()).collect();
        let depth = self.levels().position(|level| level.provides(&reads) || level.has_grouped(&reads));
        let depth = depth.filter(|it| !self.is_around_action(*it)).unwrap_or(0);
        for (arg, written) in args[..direct].iter().zip(&call.args) {
            let reads = Node::Expr(arg).outer_sources();
            if self.levels().take(depth).any(|level| level.provides(&reads)) {
                let message = "outer-level aggregate cannot contain a lower-level variable in its direct arguments";
                return Err(error!(GROUPING_ERROR, "{message}").at(written.start()).into());
            }
        }
        let reads = [reads, args[..direct].iter().flat_map(|arg| Node::Expr(arg).outer_sources()).collect()].concat();
        let fresh = self.analysis.new_source();
        let level = self.level_mut(depth);
        if !level.clause.allows_aggregates() {
            fail!(GROUPING_ERROR, "aggregate functions are not allowed in {}", level.clause.name());
        }
        if level.has_grouped(&reads) {
            return Err(error!(GROUPING_ERROR, "aggregate function calls cannot be nested")
                .at(call.args.first().map_or(at, ast::Expr::start))
                .into());
        }
        let ((source, aggregates), ty) = (level.aggregates.get_or_insert((fresh, Vec::new())), aggregate.ty);
        let column = aggregates.iter().position(|it| *it == aggregate).unwrap_or(aggregates.len());
        if column == aggregates.len() {
            aggregates.push(aggregate);
        }
        Ok(Expr::var(Var { source: *source, column }, ty, Typmod::NONE))
    }

    /// Returns the call and its columns. If the function has one unnamed column, that is called `name`.
    pub(super) fn set_call(&mut self, resolved: Resolved, name: &str) -> (SetCall, Vec<Target>) {
        let Resolved { routine, args, ty, outputs, spelling, .. } = resolved;
        let source = self.analysis.new_source();
        let columns = match routine.set_columns().unwrap_or_default() {
            [] if !outputs.is_empty() => outputs.iter().map(|(name, ty)| (name.as_str(), *ty)).collect(),
            [] => vec![(name, ty)],
            [(name, _)] => vec![(*name, ty)],
            columns => {
                let element = args.first().and_then(|it| it.ty.element());
                columns
                    .iter()
                    .map(|&(name, ty)| (name, element.filter(|_| ty == Type::ANYELEMENT).unwrap_or(ty)))
                    .collect()
            }
        };
        let target = |(column, (name, ty)): (usize, &(&str, Type))| {
            Target::new(*name, Expr::var(Var { source, column }, *ty, Typmod::NONE))
        };
        let targets = columns.iter().enumerate().map(target).collect();
        (
            SetCall {
                source,
                routine,
                args,
                columns: columns.iter().map(|(_, ty)| *ty).collect(),
                spread: None,
                spelling,
            },
            targets,
        )
    }

    /// Binds a call in `FROM`, where a row is spread over columns. `defined` is the column definition list.
    pub(super) fn set_call_in_from(
        &mut self,
        resolved: Resolved,
        name: &str,
        defined: &[Field],
    ) -> Result<(SetCall, Vec<Target>)> {
        let (ty, (mut call, targets)) = (resolved.ty, self.set_call(resolved, name));
        let Some(fields) = spread_fields(&self.analysis.catalog, ty, targets.len(), defined)? else {
            return Ok((call, targets));
        };
        let target = |(column, field): (usize, &Field)| {
            Target::new(&*field.name, Expr::var(Var { source: call.source, column }, field.ty, field.typmod))
        };
        let targets = fields.iter().enumerate().map(target).collect();
        (call.columns, call.spread) = (fields.iter().map(|it| it.ty).collect(), Some(Spread { ty, fields }));
        Ok((call, targets))
    }

    fn set_call_in_targets(&mut self, resolved: Resolved, at: u32) -> Result<Expr> {
        if !self.level.clause.allows_sets() {
            bail!(FEATURE_NOT_SUPPORTED, "set-returning functions are not allowed in {}", self.level.clause.name());
        }
        let (call, mut columns) = self.set_call(resolved, "");
        self.level.set_uses.push(at);
        let levels = &mut self.level.set_calls;
        let is_distinct =
            self.level.clause == Clause::Select && (call.is_volatile() || call.args.iter().any(Expr::is_volatile));
        let is_same = |other: &&SetCall| {
            (other.routine, other.args.len()) == (call.routine, call.args.len())
                && other.args.iter().zip(&call.args).all(|(a, b)| a.is_same(b))
        };
        if let Some(earlier) = levels.iter().flatten().find(is_same).filter(|_| !is_distinct) {
            for (column, Target { expr, .. }) in columns.iter_mut().enumerate() {
                *expr = Expr::var(Var { source: earlier.source, column }, expr.ty, expr.typmod);
            }
        } else {
            let reads: Vec<_> = call.args.iter().flat_map(|arg| Node::Expr(arg).outer_sources()).collect();
            let last_read = levels.iter().rposition(|calls| calls.iter().any(|it| reads.contains(&it.source)));
            let level = last_read.map_or(0, |last| last + 1);
            levels.resize_with(levels.len().max(level + 1), Vec::new);
            levels[level].push(call);
        }
        Ok(if columns.len() == 1 { columns.remove(0).expr } else { whole_row(columns) })
    }

    pub(super) fn require_no_new_sets(&self, before: usize, construct: &str) -> Result<()> {
        if let Some(&at) = self.level.set_uses[before..].last() {
            return Err(error!(FEATURE_NOT_SUPPORTED, "set-returning functions are not allowed in {construct}")
                .hint(LATERAL_HINT)
                .at(at));
        }
        Ok(())
    }

    pub(super) fn value_function(&mut self, function: ValueFunction, at: u32) -> Result<Expr> {
        use ValueFunction::*;
        let (name, ty, precision) = match function {
            CurrentDate => ("now", Type::DATE, None),
            CurrentTimestamp(precision) => ("now", Type::TIMESTAMPTZ, precision),
            LocalTimestamp(precision) => ("now", Type::TIMESTAMP, precision),
            LocalTime(precision) => ("now", Type::TIME, precision),
            CurrentTime(precision) => ("now", Type::TIMETZ, precision),
            CurrentRole | CurrentUser | User => ("current_user", Type::NAME, None),
            SessionUser => ("session_user", Type::NAME, None),
            CurrentCatalog => ("current_database", Type::NAME, None),
            CurrentSchema => ("current_schema", Type::NAME, None),
        };
        let call =
            self.resolve_call(&ast::Call::plain(ast::QualifiedName::builtin(name, at), Vec::new()), Vec::new())?;
        let typmod = ty.typmod(precision.as_slice(), self.analysis.context)?;
        let value = self.explicit((call.into_expr(), at), ty, typmod)?;
        Ok(Expr { typmod, ..Expr::apply(Form::Keyword(function), vec![value], ty) })
    }
}

impl Resolved {
    fn of_user(call: &ast::Call, UserCall { function, args, written, .. }: UserCall) -> Result<Resolved> {
        let (declared, given): (_, Vec<Type>) = (function.input_types(), args.iter().map(|it| it.ty).collect());
        let (mut outputs, ty) = (Vec::new(), concrete_type(&declared, &given, function.result)?);
        if function.outputs().count() > 1 || !ty.is_row() && function.outputs().any(|it| it.name.is_some()) {
            for field in function.output_fields() {
                outputs.push((field.name.into(), concrete_type(&declared, &given, field.ty)?));
            }
        }
        let spelling = spelling(call, written.into_iter(), args.len());
        Ok(Resolved {
            routine: Routine::User(UserFunction::of(&function)),
            args,
            ty,
            outputs,
            spelling,
            is_variadic: false,
        })
    }

    /// Returns whether the call is a set of rows in `FROM`, even if it always has one row.
    pub fn yields_rows(&self) -> bool {
        self.routine.set_columns().is_some()
            || !self.outputs.is_empty()
            || self.routine.oid().is_some() && self.ty.is_row()
            || self.ty == Type::RECORD
                && matches!(self.routine, Routine::Builtin(Builtin::Scalar(it)) if !it.signature.strict)
    }

    pub fn require_no_window(&self, call: &ast::Call) -> Result<()> {
        if let Routine::Builtin(Builtin::Window(_)) = self.routine {
            bail!(WRONG_OBJECT_TYPE, "window function {} requires an OVER clause", call.name);
        }
        Ok(())
    }

    pub fn into_expr(self) -> Expr {
        let form = if self.is_variadic { Form::VariadicCall } else { Form::Call };
        self.spelling.into_iter().fold(Expr::apply(form(self.routine), self.args, self.ty), Expr::spelled)
    }
}

/// The functions other than users' that a name may mean.
pub(super) fn built_in_overloads<'a>(
    context: &'a dyn BinderContext,
    catalog: &'a Catalog,
    name: &'a ast::QualifiedName,
) -> impl Iterator<Item = Routine> + 'a {
    let is_reached = move |it: &Routine| context.reaches_entry(catalog, it.signature().oid, name.schema.as_deref());
    let builtins = builtins(&name.name).map(Routine::Builtin).filter(is_reached);
    builtins.chain(system::functions(context, catalog, name).into_iter().map(Routine::System))
}

/// Returns `None` for a call that is written as usual. `places` are the positions of the written arguments among the
/// `count` that the function gets.
fn spelling(call: &ast::Call, places: impl Iterator<Item = usize> + Clone, count: usize) -> Option<Spelling> {
    let is_usually_sql_syntax = Spelling::is_usually_sql_syntax(&call.name.name, count);
    if call.sql_syntax {
        return (!is_usually_sql_syntax).then_some(Spelling::SqlSyntax);
    }
    let positional = places.clone().count() - call.arg_names.len();
    let names = std::iter::repeat_n(None, positional).chain(call.arg_names.iter().map(|it| Some(it.name.clone())));
    let written = places.zip(names).map(|(position, name)| WrittenArgument { position, name });
    (is_usually_sql_syntax || positional < count).then(|| Spelling::Arguments(written.collect()))
}

/// `JSON_ARRAYAGG` and `JSON_OBJECTAGG` give `jsonb` if they get it.
fn for_jsonb(call: &ast::Call, args: &[Located]) -> Option<ast::Call> {
    let suffix = call.name.name.strip_prefix("json_").filter(|_| call.sql_syntax)?;
    let name = ast::QualifiedName::builtin(format!("jsonb_{suffix}"), call.name.at);
    (args.last()?.0.ty == Type::JSONB).then(|| ast::Call::plain(name, Vec::new()))
}

/// An argument without the cast that its function has asked for.
fn as_written(arg: &Expr) -> &Expr {
    match &arg.kind {
        ExprKind::Apply(Form::Cast(Coercion::Implicit), args) => &args[0],
        _ => arg,
    }
}

/// Refuses what only an aggregate can have.
pub fn require_plain(call: &ast::Call) -> Result<()> {
    let name = &call.name;
    let extra = match call {
        ast::Call { star: true, .. } => format!("{name}(*)"),
        ast::Call { distinct: true, .. } => "DISTINCT".into(),
        ast::Call { filter: Some(_), .. } => "FILTER".into(),
        _ if !call.order_by.is_empty() => "ORDER BY".into(),
        _ => return Ok(()),
    };
    bail!(WRONG_OBJECT_TYPE, "{extra} specified, but {name} is not an aggregate function")
}

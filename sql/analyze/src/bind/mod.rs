//! From the syntax tree to the typed tree: resolves names, picks functions and casts, and locks each table as it
//! meets it (see [`Analysis`]).

mod call;
mod coerce;
mod composite;
mod cte;
mod expr;
mod from;
mod grouping;
mod grouping_sets;
mod insert;
mod json;
mod merge;
mod modify;
mod name;
mod operator;
mod ordered_set;
mod overload;
mod part;
mod query;
mod recursion;
mod rule;
mod sample;
mod scope;
mod select;
mod traversal;
mod trigger;
mod user_operator;
mod variable;
mod window;

use std::collections::BTreeMap;
use std::sync::Arc;

use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::tree::{Expr, From, Query, Source, StoredQuery, Table, Target, Var};
use tuplock_catalog::{Relation, bootstrap};
use tuplock_syntax::ast;
use tuplock_types::{Field, Type, Typmod};

pub use coerce::{assign, cast};
pub use grouping::relies_on_primary_key;
pub use name::column_name;
pub use overload::UserCall;
pub use rule::rule;
pub use scope::Clause;
use scope::{Item, Level};
pub use select::order;
pub use traversal::expand_traversal;
pub use trigger::trigger_condition;
pub use variable::{Name, Shape, Variables, missing_field, shape_of, unassigned_record};

use crate::{Analysis, BinderContext, Stop, fail};

/// The types of `$1`, `$2` and so on.
#[derive(Clone, Default)]
pub struct Parameters {
    pub types: Vec<Type>,
    /// Whether the statement may use more of them, and decide the types that are unknown.
    pub open: bool,
}

struct Binder<'b, 'a> {
    analysis: &'b mut Analysis<'a>,
    parameters: &'b mut Parameters,
    /// These are set if the statement is in a routine.
    variables: Option<&'b Variables>,
    /// The query that is being bound.
    level: Level,
    /// The queries around it, outermost first.
    outer: Vec<Level>,
    /// The columns of subqueries that are rows of no named type, each with its fields.
    records: Vec<(Var, Arc<[Field]>)>,
    /// The position in the text of each reference to a CTE, by the source of that reference.
    cte_uses: BTreeMap<Source, u32>,
}

/// Binds a query, `INSERT`, `UPDATE`, `DELETE` or `MERGE`.
pub fn statement(
    analysis: &mut Analysis<'_>,
    statement: &ast::Statement,
    parameters: &mut Parameters,
) -> Result<Query, Stop> {
    let query = Binder::new(analysis, parameters).statement(statement)?;
    if let Some(number) = parameters.types.iter().position(|ty| *ty == Type::UNKNOWN) {
        fail!(INDETERMINATE_DATATYPE, "could not determine data type of parameter ${}", number + 1);
    }
    Ok(query)
}

/// Binds a statement of a routine. `analysis` must be fresh.
pub fn in_routine(
    analysis: &mut Analysis<'_>,
    statement: &ast::Statement,
    variables: &Variables,
) -> Result<StoredQuery, Stop> {
    let mut parameters = Parameters::default();
    let query = Binder { variables: Some(variables), ..Binder::new(analysis, &mut parameters) }.statement(statement)?;
    Ok(StoredQuery { query, sources: analysis.sources })
}

/// Binds `CALL`.
pub fn procedure_call(
    context: &dyn BinderContext,
    call: &ast::Call,
    parameters: &mut Parameters,
    variables: Option<&Variables>,
) -> Result<UserCall> {
    let mut analysis = Analysis::new(context);
    let mut binder = Binder { variables, ..Binder::new(&mut analysis, parameters) };
    let args = binder.within(Clause::CallArgument, |binder| binder.arguments(call)).map_err(Stop::expect_failed)?;
    let catalog = context.catalog();
    let built_in = call::built_in_overloads(context, &catalog, &call.name);
    let found = binder.user_call(call, &args, built_in, overload::Use::Statement);
    call::require_plain(call)?;
    found.map_err(|error| error.at(call.name.at))?.ok_or_else(|| error!(INTERNAL_ERROR, "no procedure was chosen"))
}

/// Binds the definition of a view. `analysis` must be fresh.
pub fn stored_query(analysis: &mut Analysis<'_>, query: &ast::Query) -> Result<StoredQuery, Stop> {
    let query = Binder::new(analysis, &mut Parameters::default()).query(query)?;
    Ok(StoredQuery { query, sources: analysis.sources })
}

/// Binds a condition of a policy, in the form that [`tuplock_catalog::RowPolicy`] keeps. `analysis` must be fresh.
pub fn policy_condition(
    analysis: &mut Analysis<'_>,
    written: &ast::Expr,
    table: &Arc<Relation>,
) -> Result<StoredQuery, Stop> {
    let mut parameters = Parameters::default();
    let mut binder = Binder::new(analysis, &mut parameters);
    binder.level.items.push(Item::table(&table.name, Source::ROW, table));
    let condition = binder.condition(written, Clause::Policy);
    let targets = vec![Target::new("", condition.map_err(|stop| stop.map_error(Error::without_position))?)];
    let query = Query::new(analysis.new_source(), From::Table(Table::read(Source::ROW, table.oid)), targets);
    Ok(StoredQuery { query, sources: analysis.sources })
}

/// Binds an expression that stands outside any query, and may read the columns of `table` as [`Source::ROW`].
///
/// A condition comes back as a boolean. Anything else may still be an untyped literal: see [`assign`].
pub fn standalone(
    context: &dyn BinderContext,
    expr: &ast::Expr,
    table: Option<&Arc<Relation>>,
    clause: Clause,
) -> Result<Expr> {
    let (mut analysis, mut parameters) = (Analysis::new(context), Parameters::default());
    let mut binder = Binder::new(&mut analysis, &mut parameters);
    binder.level.items.extend(table.map(|table| Item::table(&table.name, Source::ROW, table)));
    let bound = match clause {
        Clause::Check | Clause::IndexPredicate | Clause::CopyWhere | Clause::PublicationWhere => {
            binder.condition(expr, clause)
        }
        _ => binder.within(clause, |binder| binder.expr(expr)),
    };
    bound.map_err(Stop::expect_failed)
}

/// Binds a call of a built-in function.
pub fn function(context: &dyn BinderContext, name: &str, args: Vec<Expr>) -> Result<Expr> {
    let call = ast::Call::plain(ast::QualifiedName::builtin(name, 0), Vec::new());
    let args = args.into_iter().map(|arg| (arg, 0)).collect();
    Ok(Binder::new(&mut Analysis::new(context), &mut Parameters::default()).resolve_call(&call, args)?.into_expr())
}

/// For `COLLATE` on a value of this type.
pub fn collation(context: &dyn BinderContext, ty: Type, name: &ast::QualifiedName) -> Result<Oid> {
    if ty.collation() == Oid::INVALID {
        bail!(DATATYPE_MISMATCH, "collations are not supported by type {ty}");
    }
    tuplock_catalog::collation::find(context, name).map(|it| it.oid)
}

pub fn type_name(context: &dyn BinderContext, name: &ast::TypeName) -> Result<(Type, Typmod)> {
    let ast::QualifiedName { schema, name: bare, at, .. } = &name.name;
    let catalog = context.catalog();
    let Some(ty) = context.find_type(&catalog, &name.name).map_err(|error| error.at(*at))? else {
        let is_builtin = schema.as_ref().is_none_or(|schema| schema == "pg_catalog");
        if is_builtin && catalog.relation_in(bootstrap::PG_CATALOG, bare).is_some() || catalog.extension_lacks(bare) {
            return Err(Error::unsupported(format!("the type {bare}")).at(*at));
        }
        let brackets = if name.array_dimensions > 0 { "[]" } else { "" };
        return Err(error!(UNDEFINED_OBJECT, "type \"{}{brackets}\" does not exist", name.name).at(*at));
    };
    if !ty.is_builtin() && !ty.has_modifier_rules() && !name.modifiers.is_empty() {
        return Err(error!(SYNTAX_ERROR, "type modifier is not allowed for type \"{}\"", name.name).at(*at));
    }
    let typmod = ty.typmod(&name.modifiers, context).map_err(|error| error.at(*at))?;
    Ok((if name.array_dimensions > 0 { ty.require_array().map_err(|error| error.at(*at))? } else { ty }, typmod))
}

impl<'b, 'a> Binder<'b, 'a> {
    fn new(analysis: &'b mut Analysis<'a>, parameters: &'b mut Parameters) -> Self {
        Binder {
            analysis,
            parameters,
            variables: None,
            level: Level::default(),
            outer: Vec::new(),
            records: Vec::new(),
            cte_uses: BTreeMap::new(),
        }
    }

    fn statement(&mut self, statement: &ast::Statement) -> Result<Query, Stop> {
        match statement {
            ast::Statement::Query(query) => self.query(query),
            ast::Statement::Insert(insert) => self.nested(|binder| binder.insert(insert)),
            ast::Statement::Update(update) => self.nested(|binder| binder.update(update)),
            ast::Statement::Delete(delete) => self.nested(|binder| binder.delete(delete)),
            ast::Statement::Merge(merge) => self.nested(|binder| binder.merge(merge)),
            other => Err(Error::unsupported(format!("{} here", other.tag())).into()),
        }
    }

    /// Binds a query inside the current one.
    fn nested<T>(&mut self, bind: impl FnOnce(&mut Self) -> T) -> T {
        self.outer.push(std::mem::take(&mut self.level));
        let bound = bind(self);
        self.level = self.outer.pop().unwrap_or_default();
        bound
    }

    fn within<T>(&mut self, clause: Clause, bind: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.level.clause, clause);
        let bound = bind(self);
        self.level.clause = outer;
        bound
    }

    /// Yields the innermost level first.
    fn levels(&self) -> impl Iterator<Item = &Level> {
        std::iter::once(&self.level).chain(self.outer.iter().rev())
    }
}

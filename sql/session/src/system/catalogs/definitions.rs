//! `pg_get_expr` and the other functions that print a definition.
//!
//! To learn the names of a table's columns, PostgreSQL takes `AccessShareLock` on it for a moment. So psql's `\d`
//! waits behind an `ALTER TABLE`, there and here.
//!
//! An expression, a constraint or a view's query is the one that the snapshot sees, and an index is the latest. The
//! names in all of them are the latest.

use std::fmt;
use std::rc::Rc;

use tuplock_analyze::deparse::{self, Style};
use tuplock_backend::system::Body;
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Oid, Result};
use tuplock_catalog::tree::{Expr, Node, StoredQuery};
use tuplock_catalog::{Catalog, ConstraintKind, Object, Relation, RelationKind, RowPolicy, locks};
use tuplock_executor::active::catalog_of_statement;
use tuplock_types::{Datum, Type};

use super::sizes::while_locked;
use super::{columns, function};

const EXPRESSION: Body = Body::Waits(|backend, args| Box::pin(expression(backend, args)));
const INDEX: Body = Body::Waits(|backend, args| Box::pin(index(backend, args)));
const CONSTRAINT: Body = Body::Waits(|backend, args| Box::pin(constraint(backend, args)));
const VIEW: Body = Body::Waits(|backend, args| Box::pin(locked_view(backend, args)));

pub const FUNCTIONS: &[SystemFunction] = &[
    function("pg_get_expr", &[Type::PG_NODE_TREE, Type::OID], Type::TEXT, EXPRESSION),
    function("pg_get_expr", &[Type::PG_NODE_TREE, Type::OID, Type::BOOL], Type::TEXT, EXPRESSION),
    function("pg_get_indexdef", &[Type::OID], Type::TEXT, INDEX),
    function("pg_get_indexdef", &[Type::OID, Type::INT4, Type::BOOL], Type::TEXT, INDEX),
    function("pg_get_constraintdef", &[Type::OID], Type::TEXT, CONSTRAINT),
    function("pg_get_constraintdef", &[Type::OID, Type::BOOL], Type::TEXT, CONSTRAINT),
    function("pg_get_viewdef", &[Type::OID], Type::TEXT, VIEW),
    function("pg_get_viewdef", &[Type::OID, Type::BOOL], Type::TEXT, VIEW),
    function("pg_get_viewdef", &[Type::TEXT], Type::TEXT, VIEW),
    function("pg_get_viewdef", &[Type::TEXT, Type::BOOL], Type::TEXT, VIEW),
];

/// A value of type `pg_node_tree`. It says where in the catalog the expressions are.
#[derive(Clone, Copy)]
pub enum Tree {
    /// The default of a relation's column, or of a domain.
    Default(Oid, usize),
    Check(Oid),
    /// The keys of an index or a statistics object that are not plain columns.
    Keys(Oid),
    Predicate(Oid),
    PolicyUsing(Oid),
    PolicyCheck(Oid),
    /// The keys of a partitioned table that are not plain columns.
    PartitionKeys(Oid),
    Bound(Oid),
    /// The defaults of a function.
    Arguments(Oid),
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Tree::Default(relation, column) => write!(f, "{{DEFAULT {relation} {column}}}"),
            Tree::Check(constraint) => write!(f, "{{CHECK {constraint}}}"),
            Tree::PartitionKeys(table) => write!(f, "{{PARTITIONKEYS {table}}}"),
            Tree::PolicyUsing(policy) => write!(f, "{{USING {policy}}}"),
            Tree::PolicyCheck(policy) => write!(f, "{{WITHCHECK {policy}}}"),
            Tree::Bound(partition) => write!(f, "{{BOUND {partition}}}"),
            Tree::Keys(index) => write!(f, "{{KEYS {index}}}"),
            Tree::Arguments(function) => write!(f, "{{ARGUMENTS {function}}}"),
            Tree::Predicate(index) => write!(f, "{{PREDICATE {index}}}"),
        }
    }
}

impl Tree {
    fn parse(text: &str) -> Option<Tree> {
        let mut words = text.trim_matches(['{', '}']).split(' ');
        let (kind, oid) = (words.next()?, Oid(words.next()?.parse().ok()?));
        match kind {
            "DEFAULT" => Some(Tree::Default(oid, words.next()?.parse().ok()?)),
            "CHECK" => Some(Tree::Check(oid)),
            "PARTITIONKEYS" => Some(Tree::PartitionKeys(oid)),
            "USING" => Some(Tree::PolicyUsing(oid)),
            "WITHCHECK" => Some(Tree::PolicyCheck(oid)),
            "BOUND" => Some(Tree::Bound(oid)),
            "KEYS" => Some(Tree::Keys(oid)),
            "ARGUMENTS" => Some(Tree::Arguments(oid)),
            "PREDICATE" => Some(Tree::Predicate(oid)),
            _ => None,
        }
    }

    /// Returns the table whose row the expressions read, and the expressions.
    fn resolve(self, catalog: &Catalog) -> Option<(Oid, Vec<&Expr>)> {
        let index = |oid| catalog.relation(oid)?.as_index();
        Some(match self {
            Tree::Default(oid, _) if let Some(Object::DataType(it)) = catalog.get(oid) => {
                (oid, vec![it.as_domain()?.default.as_ref()?])
            }
            Tree::Default(oid, column) => {
                (oid, vec![columns::default_of(catalog.relation(oid)?.columns.get(column)?)?])
            }
            Tree::Check(oid) => {
                let constraint = catalog.get(oid)?.as_constraint()?;
                let ConstraintKind::Check(test) = &constraint.kind else { return None };
                (constraint.table, vec![test])
            }
            Tree::Keys(oid) if let Some(it) = catalog.auxiliary(oid).and_then(|it| it.as_statistics()) => {
                (it.table, it.expressions().iter().collect())
            }
            Tree::PolicyUsing(oid) | Tree::PolicyCheck(oid) => {
                let policy = catalog.get(oid)?.as_policy()?;
                let condition = if matches!(self, Tree::PolicyUsing(_)) { &policy.using } else { &policy.check };
                (policy.table, vec![RowPolicy::expression(condition.as_ref()?)])
            }
            Tree::Keys(oid) => {
                let keys = index(oid)?.keys.iter().map(|key| &key.expr);
                (index(oid)?.table, keys.filter(|key| key.as_row_column().is_none()).collect())
            }
            Tree::PartitionKeys(oid) => (
                oid,
                catalog.relation(oid)?.partition_key()?.keys.iter().filter(|it| it.as_row_column().is_none()).collect(),
            ),
            Tree::Arguments(_) | Tree::Bound(_) => return None,
            Tree::Predicate(oid) if let Some(it) = catalog.auxiliary(oid).and_then(|it| it.as_member()) => {
                (it.object, vec![it.filter.as_ref()?])
            }
            Tree::Predicate(oid) => (index(oid)?.table, vec![index(oid)?.predicate.as_ref()?]),
        })
    }
}

/// The last argument may ask for the pretty style.
fn style(args: &[Datum]) -> Style {
    if args.last().is_some_and(Datum::is_true) { Style::Pretty } else { Style::Plain }
}

/// Prints an expression on a table or a domain. Returns `None` if that has been dropped since the snapshot.
pub fn stored_expression(backend: &Backend, table: Oid, expr: &Expr, style: Style) -> Result<Option<String>> {
    let table = backend.catalog().row_of(table).ok();
    table.map(|table| deparse::stored_expression(backend, &table, expr, style)).transpose()
}

async fn expression(backend: &Rc<Backend>, args: &[Datum]) -> Result<Datum> {
    if let Some(Tree::Arguments(oid)) = Tree::parse(args[0].as_str()) {
        let Some(function) = tuplock_backend::reg_names::find(backend, oid) else { return Ok(Datum::Null) };
        let texts = function
            .parameters
            .iter()
            .filter_map(|it| Some(deparse::standalone(backend.as_ref(), it.default.as_ref()?)));
        return Ok(texts.collect::<Result<Vec<_>>>()?.join(", ").into());
    }
    let seen = catalog_of_statement(backend);
    // The tables that a policy's subqueries read stay locked until the transaction ends.
    let exprs = Tree::parse(args[0].as_str()).and_then(|it| it.resolve(&seen)).map(|it| it.1).unwrap_or_default();
    for table in exprs.into_iter().flat_map(|it| Node::Expr(it).tables()) {
        backend.lock_relation(table.oid, locks::SELECT).await?;
    }
    let print = || {
        if let Some(Tree::Bound(oid)) = Tree::parse(args[0].as_str()) {
            return seen
                .relation(oid)
                .map_or(Ok(None), |it| deparse::partition_bound(backend.as_ref(), it))
                .map(Datum::from);
        }
        let Some((table, exprs)) = Tree::parse(args[0].as_str()).and_then(|it| it.resolve(&seen)) else {
            return Ok(Datum::Null);
        };
        let texts = exprs.into_iter().map(|expr| stored_expression(backend, table, expr, style(args)));
        Ok(texts.collect::<Result<Option<Vec<_>>>>()?.map(|texts| texts.join(", ")).into())
    };
    match args[1].as_oid() {
        Oid::INVALID => print(),
        table => while_locked(backend, table, |_, _| print()).await,
    }
}

async fn index(backend: &Rc<Backend>, args: &[Datum]) -> Result<Datum> {
    let oid = args[0].as_oid();
    let Some(table) = backend.catalog().relation(oid).and_then(|it| Some(it.as_index()?.table)) else {
        return Ok(Datum::Null);
    };
    let print = |catalog: &Catalog, _: &Relation| {
        let Some((relation, index)) = catalog.relation(oid).and_then(|it| Some((it, it.as_index()?))) else {
            return Ok(Datum::Null);
        };
        Ok(match args.get(1).map_or(0, Datum::as_int) {
            0 => deparse::index(backend.as_ref(), relation, index, style(args))?,
            number @ 1.. => deparse::index_column(backend.as_ref(), index, number as usize - 1, style(args))?,
            _ => String::new(),
        }
        .into())
    };
    while_locked(backend, table, print).await
}

async fn constraint(backend: &Rc<Backend>, args: &[Datum]) -> Result<Datum> {
    // The transaction's snapshot counts here, and not the statement's.
    let snapshot = backend.transaction.snapshot().map(|it| it.at_command(backend.xact.command()));
    let seen = backend.catalog_under(snapshot.as_ref());
    let oid = args[0].as_oid();
    let Some(constraint) = seen.constraint(oid) else {
        let of_trigger = tuplock_catalog::parts::wholes_of(&seen, oid)
            .filter_map(super::constraints::shown)
            .find(|it| it.oid == oid);
        let text = |timing| match timing {
            tuplock_catalog::Timing::NotDeferrable => "TRIGGER",
            tuplock_catalog::Timing::InitiallyImmediate => "TRIGGER DEFERRABLE",
            tuplock_catalog::Timing::InitiallyDeferred => "TRIGGER DEFERRABLE INITIALLY DEFERRED",
        };
        return Ok(of_trigger.map(|it| text(it.timing)).into());
    };
    let print = || Ok(deparse::constraint(backend.as_ref(), constraint, style(args))?.into());
    match constraint.kind {
        ConstraintKind::Check(_) if seen.relation(constraint.table).is_some() => {
            while_locked(backend, constraint.table, |_, _| print()).await
        }
        _ => print(),
    }
}

pub fn stored_query(relation: &Relation) -> Option<&StoredQuery> {
    match &relation.kind {
        RelationKind::View(query) | RelationKind::MaterializedView { query, .. } => Some(query),
        _ => None,
    }
}

/// Returns `None` for a relation that no query defines, or that has been dropped since the snapshot.
pub fn view(backend: &Backend, relation: &Relation, style: Style) -> Result<Option<String>> {
    let latest = backend.catalog().relation(relation.oid).cloned();
    stored_query(relation).zip(latest).map(|(query, latest)| deparse::view(backend, &latest, query, style)).transpose()
}

/// The tables that the view reads stay locked until the transaction ends.
async fn locked_view(backend: &Rc<Backend>, args: &[Datum]) -> Result<Datum> {
    let oid = super::privileges::relation_oid(backend, &args[0])?;
    let seen = catalog_of_statement(backend);
    let Some((relation, stored)) = seen.relation(oid).and_then(|it| Some((it, stored_query(it)?))) else {
        return Ok(Datum::Null);
    };
    backend.lock_relation(oid, locks::SELECT).await?;
    for table in Node::Query(&stored.query).tables() {
        backend.lock_relation(table.oid, locks::SELECT).await?;
    }
    let text = view(backend, relation, style(args));
    backend.unlock_relation(oid, locks::SELECT);
    Ok(text?.into())
}

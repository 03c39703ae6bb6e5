//! The relations and functions that show or steer the server itself. Each is one entry in a table.

#[macro_use]
mod macros;

mod activity;
mod advisory;
mod catalogs;
mod checkpoint;
pub mod history;
mod information_schema;
mod locks;
mod search;
pub mod segments;
mod sequence;
mod server;
mod session;
mod signal;
mod statistics;
mod transaction;

use std::rc::Rc;
use std::sync::LazyLock;

use futures_util::future::LocalBoxFuture;
use rustc_hash::FxHashMap;
use tuplock_base::{Oid, Result};
use tuplock_syntax::ast::QualifiedName;
use tuplock_types::{Datum, Signature, Type};

pub use catalogs::names as catalog_names;
pub use checkpoint::Checkpoint;
pub use search::{Key, Search};
pub use sequence::{NEXT_IDENTITY, SequenceMemory};
pub use signal::require_may_terminate;

use crate::backend::Backend;
use crate::catalog::bootstrap::{INFORMATION_SCHEMA, PG_CATALOG};
use crate::catalog::{Catalog, Namespace};
use crate::tree::{Expr, ExprKind, Form, From, Node, Routine};

pub type Rows = Vec<Vec<Datum>>;
pub type Columns = &'static [(&'static str, Type)];

/// A relation of `pg_catalog` or `information_schema`, under PostgreSQL's oid. It goes through the ordinary planner.
pub struct SystemRelation {
    pub oid: Oid,
    pub name: &'static str,
    pub is_view: bool,
    pub columns: Columns,
    pub keys: &'static [(&'static str, Key)],
    pub rows: fn(&Search<'_>) -> Result<Rows>,
}

impl SystemRelation {
    /// Another with the same columns and rows.
    const fn alias(self, name: &'static str, oid: u32) -> SystemRelation {
        SystemRelation { name, oid: Oid(oid), ..self }
    }

    const fn emptied(self) -> SystemRelation {
        SystemRelation { rows: |_| Ok(Vec::new()), ..self }
    }
}

pub struct SystemFunction {
    pub signature: Signature,
    pub body: Body,
}

pub enum Body {
    Plain(fn(&Backend, &[Datum]) -> Result<Datum>),
    /// May block.
    Waits(for<'a> fn(&'a Rc<Backend>, &'a [Datum]) -> LocalBoxFuture<'a, Result<Datum>>),
    /// Yields rows, and may block. With no columns named, there is one, of the result type.
    Rows(Columns, for<'a> fn(&'a Rc<Backend>, &'a [Datum]) -> LocalBoxFuture<'a, Result<Rows>>),
}

static RELATIONS: &[SystemRelation] = &[
    locks::PG_LOCKS,
    transaction::PG_PREPARED_XACTS,
    activity::PG_STAT_ACTIVITY,
    activity::PG_STAT_SSL,
    session::PG_SETTINGS,
    session::PG_PREPARED_STATEMENTS,
    session::PG_CURSORS,
    server::PG_TIMEZONE_NAMES,
];

static FUNCTIONS: &[&[SystemFunction]] = &[
    activity::FUNCTIONS,
    advisory::FUNCTIONS,
    checkpoint::FUNCTIONS,
    locks::FUNCTIONS,
    locks::SET_FUNCTIONS,
    sequence::FUNCTIONS,
    session::FUNCTIONS,
    session::SET_FUNCTIONS,
    server::FUNCTIONS,
    server::SET_FUNCTIONS,
    signal::FUNCTIONS,
    statistics::FUNCTIONS,
    transaction::FUNCTIONS,
];

/// Functions that exist once their extension is created, in its schema.
static OF_EXTENSIONS: &[(&str, SystemFunction)] = &[("pgrowlocks", locks::PGROWLOCKS), ("uuid-ossp", UUID_GENERATE_V4)];

const UUID_GENERATE_V4: SystemFunction = SystemFunction {
    signature: Signature::new("uuid_generate_v4", &[], Type::UUID).volatile(),
    body: Body::Plain(|backend, _| tuplock_types::random_uuid(backend)),
};

/// Each with its schema.
pub fn relations() -> impl Iterator<Item = (Oid, &'static SystemRelation)> {
    let own = RELATIONS
        .iter()
        .chain(catalogs::RELATIONS)
        .chain(catalogs::ABSENT)
        .chain(statistics::RELATIONS)
        .map(|it| (PG_CATALOG, it));
    own.chain(information_schema::RELATIONS.iter().copied().flatten().map(|it| (INFORMATION_SCHEMA, it)))
}

/// Those of `pg_catalog`.
fn catalog_functions() -> impl Iterator<Item = &'static SystemFunction> {
    FUNCTIONS.iter().chain(catalogs::FUNCTIONS).copied().flatten()
}

/// All that a stored expression can call.
pub fn all_functions() -> impl Iterator<Item = &'static SystemFunction> {
    catalog_functions()
        .chain(OF_EXTENSIONS.iter().map(|(_, function)| function))
        .chain(information_schema::FUNCTIONS)
        .chain(segments::FUNCTIONS)
        .chain(history::FUNCTIONS)
}

/// Whether a stored expression or query calls a function that comes with an extension.
pub fn calls_extension(tree: Node<'_>, extension: &str) -> bool {
    let is_its =
        |routine: &Routine| OF_EXTENSIONS.iter().any(|(of, it)| *of == extension && *routine == Routine::System(it));
    tree.any(|node| match node {
        Node::Expr(Expr { kind: ExprKind::Apply(Form::Call(routine), _), .. }) => is_its(routine),
        Node::Query(query) => query.set_calls.iter().flatten().any(|call| is_its(&call.routine)),
        Node::From(From::Functions { calls, .. }) => calls.iter().any(|call| is_its(&call.routine)),
        _ => false,
    })
}

/// The overloads that a name may mean.
pub fn functions(
    backend: &Backend,
    catalog: &Catalog,
    name: &QualifiedName,
) -> impl Iterator<Item = &'static SystemFunction> + use<> {
    static BY_NAME: LazyLock<FxHashMap<&str, Vec<&SystemFunction>>> = LazyLock::new(|| {
        let mut all = FxHashMap::<_, Vec<_>>::default();
        for function in catalog_functions() {
            all.entry(function.signature.name).or_default().push(function);
        }
        all
    });
    let is_in = |schema: &str| name.schema.as_ref().is_none_or(|written| written == schema);
    let is_installed = |extension: &str| {
        let found = catalog.find(Namespace::Extensions, extension).and_then(|it| it.as_extension());
        let is_reached = |schema| name.schema.is_some() || backend.search_path(catalog).contains(&schema);
        found.is_some_and(|it| is_in(catalog.name_of(it.schema)) && is_reached(it.schema))
    };
    let added = OF_EXTENSIONS.iter().find(|(extension, it)| it.signature.name == name.name && is_installed(extension));
    let own = BY_NAME.get(name.name.as_str()).filter(|_| is_in("pg_catalog"));
    let is_standard =
        |it: &&SystemFunction| it.signature.name == name.name && name.schema.as_deref() == Some("information_schema");
    let standard = information_schema::FUNCTIONS.iter().find(is_standard);
    let is_of_segments = |it: &&SystemFunction| {
        backend.engine.cluster.is_some() && it.signature.name == name.name && is_in("pg_catalog")
    };
    let standard = standard.or(segments::FUNCTIONS.iter().find(is_of_segments));
    let is_of_history =
        |it: &&SystemFunction| name.schema.as_deref().is_some_and(history::is_schema) && it.signature.name == name.name;
    let standard = standard.or(history::FUNCTIONS.iter().find(is_of_history));
    own.into_iter().flatten().copied().chain(added.map(|(_, function)| function)).chain(standard)
}

fn timestamp(instant: tuplock_lockmgr::Instant) -> Datum {
    Datum::from_unix_micros(instant.unix_micros())
}

fn pid(value: &Datum) -> tuplock_base::Pid {
    tuplock_base::Pid(value.as_int() as i32)
}

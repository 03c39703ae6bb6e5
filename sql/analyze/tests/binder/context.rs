//! A context of fixed values, for the tests of the binder and of the planner.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::{Analysis, BinderContext, Stop, Upgrades, bind, rewrite};
use tuplock_base::{Error, Oid, Result, Xid};
use tuplock_catalog::bootstrap::{POSTGRES, PUBLIC_SCHEMA, SUPERUSER};
use tuplock_catalog::tree::{Expr, Query};
use tuplock_catalog::{Catalog, Column, NameScope, Object, Relation, RelationKind, RelationLocks, initial};
use tuplock_lockmgr::LockMode;
use tuplock_settings::{Privilege, Scope, ServerSettings, Settings};
use tuplock_types::{Env, Field, Formats, Label, PatternCache, Type, Typmod};

pub struct Context {
    pub catalog: Rc<Catalog>,
    pub settings: Settings,
    /// No lock on the relation of this name is free.
    pub busy: &'static str,
    held: RefCell<Vec<(Oid, LockMode)>>,
    patterns: PatternCache,
}

impl Context {
    pub fn with_tables(names: &[&str]) -> Context {
        let cluster = initial::cluster(false, Default::default());
        let catalog =
            Catalog { database: POSTGRES, local: cluster.databases[&POSTGRES].clone(), shared: cluster.shared };
        let settings = Settings::new(Arc::new(ServerSettings::new(&[], &[], false).unwrap()), "postgres");
        let (held, patterns) = Default::default();
        let mut context = Context { catalog: Rc::new(catalog), settings, busy: "", held, patterns };
        names.iter().for_each(|name| context.add(context.table(name)));
        context
    }

    pub fn add(&mut self, object: impl Into<Object>) {
        Rc::make_mut(&mut self.catalog).local.put(object.into());
    }

    pub fn next_oid(&self) -> Oid {
        Oid(self.catalog.last_oid().max(Oid::FIRST_USER).0 + 1)
    }

    /// Makes a table in `public` with the integer columns `id` and `n`. The caller adds it to the catalog.
    pub fn table(&self, name: &str) -> Relation {
        let kind = RelationKind::Table(Default::default());
        let columns = ["id", "n"].map(|name| Column::new(name, Type::INT4, Typmod::NONE)).into();
        Relation { columns, ..Relation::new(self.next_oid(), name.into(), PUBLIC_SCHEMA, SUPERUSER, kind) }
    }

    pub fn oid(&self, name: &str) -> Oid {
        self.catalog.relation_in(PUBLIC_SCHEMA, name).unwrap().oid
    }

    pub fn set(&self, name: &str, value: &str) {
        self.settings.set(name, Some(value), Scope::Session, Privilege::Superuser).unwrap();
    }

    /// Binds and rewrites one statement.
    pub fn analyze(&self, sql: &str) -> Result<Query, Stop> {
        let (mut analysis, parsed) = (Analysis::new(self), tuplock_syntax::parse(sql)?);
        let mut query = bind::statement(&mut analysis, &parsed.statements[0].statement, &mut Default::default())?;
        rewrite::rewrite(&mut analysis, &mut query)?;
        Ok(query)
    }

    /// Releases all locks, and lists them in the order in which they were taken.
    pub fn release_locks(&self) -> Vec<String> {
        let name = |oid| self.catalog.qualified_name(self.catalog.open(oid).unwrap()).replace("public.", "");
        self.held.take().into_iter().map(|(oid, mode)| format!("{} {mode:?}", name(oid))).collect()
    }
}

impl RelationLocks for Context {
    fn lock_if_free(&self, relation: Oid, mode: LockMode) -> Result<bool> {
        let is_free = self.catalog.name_of(relation) != self.busy;
        self.held.borrow_mut().extend(is_free.then_some((relation, mode)));
        Ok(is_free)
    }

    fn unlock(&self, relation: Oid, mode: LockMode) {
        let last = self.held.borrow().iter().rposition(|it| *it == (relation, mode));
        self.held.borrow_mut().remove(last.expect("the lock is held"));
    }
}

/// Implements methods that ignore their arguments.
macro_rules! fixed {
    ($($name:ident($($argument:ty),*) -> $result:ty = $value:expr;)*) => {
        $(fn $name(&self, $(_: $argument),*) -> $result { $value })*
    };
}

impl BinderContext for Context {
    fixed! {
        argument(usize) -> Option<Expr> = None;
        is_replica() -> bool = false;
        restricts_views() -> bool = false;
        lock_upgrades() -> Option<Upgrades> = None;
        row_security() -> tuplock_catalog::RowSecurityMode = Default::default();
    }
}

impl NameScope for Context {
    fn catalog(&self) -> Rc<Catalog> {
        self.catalog.clone()
    }

    fn written_search_path(&self) -> Arc<[String]> {
        self.settings.values().search_path.clone()
    }

    fixed! {
        current_user() -> Oid = SUPERUSER;
        temp_schema_name() -> String = "pg_temp_1".into();
        has_temp_schema() -> bool = false;
        has_segments() -> bool = false;
    }
}

impl Env for Context {
    fn patterns(&self) -> &PatternCache {
        &self.patterns
    }

    fixed! {
        formats() -> Formats = Formats::default();
        transaction_time() -> i64 = 0;
        statement_time() -> i64 = 0;
        clock_time() -> i64 = 0;
        random() -> u64 = 0;
        entropy() -> Result<u128> = Ok(0);
        notice(Error) -> () = ();
        object_name(Type, Oid) -> Option<String> = None;
        object_oid(Type, &str) -> Result<Oid> = Err(Error::unsupported("a reg* type"));
        labels(Type) -> Result<Arc<[Label]>> = Err(Error::unsupported("an enum"));
        fields(Type) -> Result<Arc<[Field]>> = Err(Error::unsupported("a composite type"));
        domain_typmod(Type) -> Typmod = Typmod::NONE;
        is_own_transaction(Xid) -> bool = false;
    }
}

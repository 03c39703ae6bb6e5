//! The way of a query from its syntax tree to a running plan, once or many times.
//!
//! [`analyze`] binds and rewrites it, which locks its tables. [`Analyzed::plan`] locks their indexes and plans it.
//! [`Planned::start`] checks privileges and takes the snapshot, so a statement that waited for a table sees what the
//! holder committed. A [`Prepared`] keeps the plan, and before each use takes the same locks again and checks that
//! the catalog has not moved.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tuplock_base::{Oid, Result, bail, error};
use tuplock_lockmgr::Instant;
use tuplock_syntax::ast::Statement;
use tuplock_types::{Datum, Type};

use crate::analysis::{self, Analysis, RelationLock};
use crate::backend::Backend;
use crate::bind::{self, Parameters};
use crate::catalog::acl::Privileges;
use crate::catalog::{IndexState, Persistence};
use crate::client::Field;
use crate::exec::Running;
use crate::plan::{self, Plan};
use crate::rewrite::{self, Requirement};
use crate::table::View;
use crate::tree::{Action, Arbiter, From, Node, OnConflict, Query};

/// PostgreSQL plans a statement with parameters afresh this many times, before it settles on one plan.
const CUSTOM_PLANS: u32 = 5;
/// How many of its own queries a backend keeps prepared.
const MAX_INTERNAL: usize = 1000;

/// A query that is bound and rewritten, and whose tables are locked.
#[derive(Clone)]
pub struct Analyzed {
    pub query: Query,
    locks: Vec<RelationLock>,
    requirements: Rc<[Requirement]>,
}

pub struct Planned {
    pub plan: Rc<Plan>,
    /// None for a statement that returns no rows.
    pub fields: Option<Rc<[Field]>>,
    /// `SELECT`, `INSERT` and so on.
    pub verb: &'static str,
    requirements: Rc<[Requirement]>,
    /// What a read-only transaction would refuse.
    writes: Option<&'static str>,
}

/// Whether a statement is a query, `INSERT`, `UPDATE`, `DELETE` or `MERGE`.
pub fn is_plannable(statement: &Statement) -> bool {
    matches!(
        statement,
        Statement::Query(_) | Statement::Insert(_) | Statement::Update(_) | Statement::Delete(_) | Statement::Merge(_)
    )
}

pub async fn analyze(backend: &Backend, statement: &Statement, parameters: &mut Parameters) -> Result<Analyzed> {
    backend.await_snapshot().await?;
    // PostgreSQL has a snapshot while it waits for table locks, and under REPEATABLE READ that is the one it keeps.
    let _view = backend.view()?;
    analyze_with(backend, |analysis| bind::statement(analysis, statement, parameters)).await
}

/// For a query that `bind` makes in some other way. It must lock the query's tables.
pub async fn analyze_with(
    backend: &Backend,
    mut bind: impl FnMut(&mut Analysis<'_>) -> Result<Query>,
) -> Result<Analyzed> {
    analysis::run(backend, |analysis| {
        let mut query = bind(analysis)?;
        let requirements = rewrite::rewrite(analysis, &mut query)?.into();
        Ok(Analyzed { query, locks: std::mem::take(&mut analysis.locks), requirements })
    })
    .await
}

impl Analyzed {
    pub fn fields(&self) -> Option<Rc<[Field]>> {
        (self.query.modify().is_none() || self.query.width > 0)
            .then(|| self.query.columns().iter().map(Field::of).collect())
    }

    pub async fn plan(mut self, backend: &Backend) -> Result<Planned> {
        let _view = backend.view()?;
        plan::drop_unread_ctes(&mut self.query);
        self.lock_indexes(backend).await?;
        self.plan_without_index_locks(backend)
    }

    pub fn plan_without_index_locks(self, backend: &Backend) -> Result<Planned> {
        let (fields, writes) = (self.fields(), self.writes(backend));
        let verb = self.query.modify().map_or("SELECT", |modify| modify.action.verb());
        Ok(Planned {
            plan: Rc::new(plan::plan(backend, self.query)?),
            fields,
            verb,
            requirements: self.requirements,
            writes,
        })
    }

    /// PostgreSQL's planner locks every index of each table that it might scan, in that table's mode.
    async fn lock_indexes(&self, backend: &Backend) -> Result<()> {
        let mut tables = Vec::new();
        Node::Query(&self.query).walk(&mut |node| match node {
            Node::From(From::Table(table)) => tables.push((table, None)),
            Node::From(From::Modify(modify)) => match &modify.action {
                // The search for the arbiter ends at the index of a constraint that is named.
                Action::Insert(_, Some(OnConflict { arbiter: Arbiter::Constraint(oid), .. })) => {
                    tables.push((&modify.target, Some(*oid)))
                }
                Action::Insert(_, Some(OnConflict { arbiter: Arbiter::Keys { .. }, .. })) => {
                    tables.push((&modify.target, None))
                }
                _ => {}
            },
            _ => {}
        });
        let catalog = backend.catalog();
        for (table, last) in tables {
            for (index, _) in catalog.indexes(table.oid).filter(|(_, index)| index.state > IndexState::Dead) {
                backend.lock_relation(index.oid, table.mode).await?;
                if last.is_some() && catalog.constraint_of_index(index.oid).map(|it| it.oid) == last {
                    break;
                }
            }
        }
        Ok(())
    }

    fn writes(&self, backend: &Backend) -> Option<&'static str> {
        let catalog = backend.catalog();
        let is_shared = |oid| catalog.relation(oid).is_some_and(|it| it.persistence != Persistence::Temporary);
        let changes = Privileges::INSERT | Privileges::UPDATE | Privileges::DELETE;
        self.requirements.iter().find(|it| it.privileges.intersects(changes) && is_shared(it.relation))?;
        let lock = Node::From(&self.query.from).tables().into_iter().find_map(|table| table.row_lock);
        Some(self.query.modify().map(|it| it.action.verb()).or(lock.map(|it| it.statement())).unwrap_or("SELECT"))
    }
}

impl Planned {
    pub fn start(&self, backend: &Rc<Backend>, parameters: Vec<Datum>) -> Result<Running> {
        self.start_in(backend, parameters, backend.view()?)
    }

    pub fn start_in(&self, backend: &Rc<Backend>, parameters: Vec<Datum>, view: View) -> Result<Running> {
        self.writes.into_iter().try_for_each(|command| backend.require_writable(command))?;
        self.check_privileges(backend)?;
        Ok(Running::new(backend, self.plan.clone(), parameters, view))
    }

    pub fn check_privileges(&self, backend: &Backend) -> Result<()> {
        let (catalog, user) = (backend.catalog(), backend.current_user());
        for Requirement { relation, privileges, role } in self.requirements.iter() {
            let relation = catalog.open(*relation)?;
            if !catalog.relation_privileges(role.unwrap_or(user), relation).contains(*privileges) {
                bail!(INSUFFICIENT_PRIVILEGE, "permission denied for {} {}", relation.noun(), relation.name);
            }
        }
        Ok(())
    }
}

/// A statement that is parsed once and run many times.
pub struct Prepared {
    /// Nothing for an empty query.
    pub statement: Option<Statement>,
    pub text: Arc<str>,
    pub parameters: Vec<Type>,
    /// Of a plannable statement, which must keep them.
    pub fields: Option<Rc<[Field]>>,
    pub prepared_at: Instant,
    /// Made by `PREPARE`, not by the protocol.
    pub from_sql: bool,
    cache: RefCell<Option<Rc<Cached>>>,
    uses: Cell<u32>,
}

struct Cached {
    stamp: Stamp,
    analyzed: Analyzed,
    planned: RefCell<Option<Rc<Planned>>>,
}

/// All that decides what a statement's names mean.
#[derive(PartialEq)]
struct Stamp {
    catalog: u64,
    user: Oid,
    search_path: Arc<[String]>,
}

impl Stamp {
    fn of(backend: &Backend) -> Stamp {
        let user = backend.current_user();
        backend.catalog();
        Stamp {
            catalog: backend.overlay.generation(),
            user,
            search_path: backend.session.settings.values().search_path.clone(),
        }
    }
}

impl Prepared {
    pub async fn new(
        backend: &Backend,
        statement: Option<Statement>,
        text: Arc<str>,
        types: Vec<Type>,
    ) -> Result<Prepared> {
        let mut parameters = Parameters { types, open: true };
        let cached = match statement.as_ref().filter(|it| is_plannable(it)) {
            Some(statement) => Some(Cached::new(backend, statement, &mut parameters).await?),
            None => None,
        };
        let fields = cached.as_ref().and_then(|it| it.analyzed.fields());
        Ok(Prepared {
            statement,
            text,
            parameters: parameters.types,
            fields,
            prepared_at: backend.session.statement_start.get(),
            from_sql: false,
            cache: RefCell::new(cached),
            uses: Cell::new(0),
        })
    }

    /// A plan that is valid now, with its locks taken.
    pub async fn plan(&self, backend: &Backend) -> Result<Rc<Planned>> {
        let cached = self.revalidate(backend).await?;
        let uses = self.uses.replace(self.uses.get().saturating_add(1));
        let planned = cached.planned.borrow().clone();
        match planned {
            Some(planned) if self.parameters.is_empty() || uses > CUSTOM_PLANS => Ok(planned),
            _ => {
                let planned = Rc::new(cached.analyzed.clone().plan(backend).await?);
                cached.planned.replace(Some(planned.clone()));
                Ok(planned)
            }
        }
    }

    async fn revalidate(&self, backend: &Backend) -> Result<Rc<Cached>> {
        let cached = self.cache.borrow().clone();
        if let Some(cached) = cached.filter(|it| it.stamp == Stamp::of(backend)) {
            backend.await_snapshot().await?;
            let _view = backend.view()?;
            for lock in &cached.analyzed.locks {
                lock.acquire(backend).await?;
            }
            if cached.stamp == Stamp::of(backend) {
                return Ok(cached);
            }
            // Those that are still needed are taken again before these go, so that nobody slips in between.
            let fresh = self.analyze_again(backend).await?;
            cached.analyzed.locks.iter().for_each(|lock| backend.unlock_relation(lock.oid, lock.mode));
            return Ok(fresh);
        }
        self.analyze_again(backend).await
    }

    async fn analyze_again(&self, backend: &Backend) -> Result<Rc<Cached>> {
        let statement = self.statement.as_ref().ok_or_else(|| error!(INTERNAL_ERROR, "an empty query has no plan"))?;
        let cached =
            Cached::new(backend, statement, &mut Parameters { types: self.parameters.clone(), open: false }).await?;
        let shape = |fields: &[Field]| fields.iter().map(|it| (it.name.clone(), it.ty, it.typmod)).collect::<Vec<_>>();
        if cached.analyzed.fields().as_deref().map(shape) != self.fields.as_deref().map(shape) {
            bail!(FEATURE_NOT_SUPPORTED, "cached plan must not change result type");
        }
        self.cache.replace(Some(cached.clone()));
        Ok(cached)
    }

    /// How often it ran with its generic plan, and how often with one made for the occasion.
    pub fn plan_counts(&self) -> (u32, u32) {
        let custom = if self.parameters.is_empty() { 0 } else { self.uses.get().min(CUSTOM_PLANS) };
        (self.uses.get() - custom, custom)
    }

    /// `DISCARD PLANS`.
    pub fn forget_plan(&self) {
        self.cache.take();
    }
}

impl Cached {
    async fn new(backend: &Backend, statement: &Statement, parameters: &mut Parameters) -> Result<Rc<Cached>> {
        // Taken first: if the catalog moves during the analysis, the next use does it over.
        let stamp = Stamp::of(backend);
        let analyzed = analyze(backend, statement, parameters).await?;
        Ok(Rc::new(Cached { stamp, analyzed, planned: RefCell::new(None) }))
    }
}

/// The queries that the server writes for itself, such as those that check foreign keys.
#[derive(Default)]
pub struct InternalStatements(RefCell<FxHashMap<TextAndTypes, Rc<Prepared>>>);

type TextAndTypes = (String, Vec<Type>);

/// Runs one of the server's own queries as `user`, as far as its first row. `view` is called once the locks are held.
pub async fn run_internal(
    backend: &Rc<Backend>,
    user: Oid,
    text: &str,
    parameters: Vec<(Type, Datum)>,
    view: impl FnOnce(&Backend) -> Result<View>,
) -> Result<Option<Vec<Datum>>> {
    let (types, values): (Vec<Type>, Vec<Datum>) = parameters.into_iter().unzip();
    let outer = backend.session.acting_as.replace(Some(user));
    let outcome = Box::pin(async {
        let key = (text.to_owned(), types);
        let known = backend.internal.0.borrow().get(&key).cloned();
        let prepared = match known {
            Some(prepared) => prepared,
            None => {
                let statement = tuplock_syntax::parse(text)?.statements.pop().map(|it| it.statement);
                let prepared = Rc::new(Prepared::new(backend, statement, text.into(), key.1.clone()).await?);
                let mut all = backend.internal.0.borrow_mut();
                if all.len() >= MAX_INTERNAL {
                    all.clear();
                }
                // One without parameters checks a whole table, whose types may differ the next time.
                if key.1.is_empty() { prepared } else { all.entry(key).or_insert(prepared).clone() }
            }
        };
        let planned = prepared.plan(backend).await?;
        let (mut running, mut row) = (planned.start_in(backend, values, view(backend)?)?, Vec::new());
        while running.next(&mut row).await? {
            if planned.fields.is_some() {
                return Ok(Some(row));
            }
        }
        Ok(None)
    });
    let row: Result<_> = outcome.await;
    backend.session.acting_as.set(outer);
    row.map_err(|mut error| {
        error.position = None;
        error.context(format_args!("SQL statement \"{text}\""))
    })
}

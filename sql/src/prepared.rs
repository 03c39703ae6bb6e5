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
use tuplock_lockmgr::{Instant, SchedulePoint};
use tuplock_syntax::ast::Statement;
use tuplock_types::{Datum, Type};

use crate::analysis::{self, Analysis, RelationLock};
use crate::backend::Backend;
use crate::bind::{self, Parameters, Variables};
use crate::catalog::acl::Privileges;
use crate::catalog::{IndexState, Persistence};
use crate::client::Field;
use crate::exec::Running;
use crate::observe::Traits;
use crate::plan::{self, Expansion, Plan, cost};
use crate::rewrite::{self, Requirement};
use crate::table::View;
use crate::tree::{Action, Arbiter, Expr, ExprKind, From, Node, NodeMut, OnConflict, Query, StoredQuery};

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
    traits: Traits,
    /// On the partitions and children that it reads.
    locks: Vec<(Oid, tuplock_lockmgr::LockMode)>,
}

/// Whether a statement is a query, `INSERT`, `UPDATE`, `DELETE` or `MERGE`.
pub fn is_plannable(statement: &Statement) -> bool {
    matches!(
        statement,
        Statement::Query(_) | Statement::Insert(_) | Statement::Update(_) | Statement::Delete(_) | Statement::Merge(_)
    )
}

pub async fn analyze(backend: &Backend, statement: &Statement, parameters: &mut Parameters) -> Result<Analyzed> {
    backend.proc.schedule_point(SchedulePoint::Query).await;
    backend.await_snapshot().await?;
    // PostgreSQL has a snapshot while it waits for table locks, and under REPEATABLE READ that is the one it keeps.
    let _view = backend.view()?;
    let bind = |analysis: &mut Analysis<'_>| {
        analysis.upgrades.iter_mut().for_each(|it| it.allow_row_locks(backend, statement));
        bind::statement(analysis, statement, parameters)
    };
    analyze_with(backend, bind).await
}

/// For a statement with no parameters, which may stand in a routine.
pub async fn analyze_in(backend: &Backend, statement: &Statement, variables: Option<&Variables>) -> Result<Analyzed> {
    let Some(variables) = variables else { return analyze(backend, statement, &mut Parameters::default()).await };
    backend.await_snapshot().await?;
    let _view = backend.view()?;
    analyze_with(backend, |analysis| Ok(bind::in_routine(analysis, statement, variables)?.query)).await
}

/// For a query that is already bound.
pub async fn analyze_stored(backend: &Backend, stored: &StoredQuery) -> Result<Analyzed> {
    analyze_with(backend, |analysis| {
        analysis.sources = stored.sources;
        for table in Node::Query(&stored.query).tables() {
            analysis.lock(table.oid, table.mode, None)?;
        }
        Ok(stored.query.clone())
    })
    .await
}

/// For a query that `bind` makes in some other way. It must lock the query's tables.
pub async fn analyze_with(
    backend: &Backend,
    mut bind: impl FnMut(&mut Analysis<'_>) -> Result<Query>,
) -> Result<Analyzed> {
    analysis::run(backend, |analysis| {
        let mut query = bind(analysis)?;
        let requirements = rewrite::rewrite(analysis, &mut query)?.into();
        analysis.upgrades.iter().for_each(|it| it.apply(&analysis.catalog, &mut query));
        Ok(Analyzed { query, locks: std::mem::take(&mut analysis.locks), requirements })
    })
    .await
}

impl Analyzed {
    pub fn fields(&self) -> Option<Rc<[Field]>> {
        (self.query.modify().is_none() || self.query.width > 0)
            .then(|| self.query.columns().iter().map(Field::of).collect())
    }

    pub async fn plan(self, backend: &Backend) -> Result<Planned> {
        self.plan_in(backend, &backend.view()?).await
    }

    async fn plan_in(mut self, backend: &Backend, view: &View) -> Result<Planned> {
        plan::drop_unread_ctes(&mut self.query);
        if backend.catalog().has_functions() {
            Box::pin(crate::routine::fold_immutable(backend, NodeMut::Query(&mut self.query))).await?;
        }
        let mut expansion = Expansion::default();
        self.lock_indexes(backend, &mut expansion).await?;
        if expansion.parents.is_empty() {
            return self.attempt(backend, &mut expansion);
        }
        expansion.snapshot = Some(view.snapshot.clone());
        loop {
            let outcome = self.clone().attempt(backend, &mut expansion);
            let Some((oid, mode)) = expansion.stopped_at.take() else {
                // The planner prunes a partitioned partition by its own bound too.
                for parent in expansion.parents.keys() {
                    crate::partition::lock_ancestors(backend, *parent).await?;
                }
                return outcome;
            };
            expansion.locks.clear();
            backend.lock_relation(oid, mode).await?;
            if backend.catalog().relation(oid).is_none() {
                backend.unlock_relation(oid, mode);
            }
        }
    }

    /// With constants for its parameters, so that they prune partitions before those are locked.
    fn with_values(mut self, values: &[Datum]) -> Analyzed {
        NodeMut::Query(&mut self.query).walk(&mut |node| {
            if let NodeMut::Expr(Expr { kind, .. }) = node
                && let ExprKind::Param(number) = kind
                && let Some(value) = values.get(*number)
            {
                *kind = ExprKind::Const(value.clone());
            }
        });
        self
    }

    pub fn plan_without_index_locks(self, backend: &Backend) -> Result<Planned> {
        self.attempt(backend, &mut Expansion::default())
    }

    fn attempt(self, backend: &Backend, expansion: &mut Expansion) -> Result<Planned> {
        let (fields, writes) = (self.fields(), self.writes(backend));
        let verb = self.query.modify().map_or("SELECT", |modify| modify.action.verb());
        Ok(Planned {
            traits: Traits::of(backend, &self.query),
            plan: Rc::new(plan::plan(backend, self.query, expansion)?),
            locks: std::mem::take(&mut expansion.locks),
            fields,
            verb,
            requirements: self.requirements,
            writes,
        })
    }

    /// PostgreSQL's planner locks every index of each table that it might scan, in that table's mode.
    /// Those that have children are noted in `expansion`.
    async fn lock_indexes(&self, backend: &Backend, expansion: &mut Expansion) -> Result<()> {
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
            if !table.only && catalog.has_children(table.oid) {
                expansion.parents.insert(table.oid, catalog.clone());
            }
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
        self.traits.note(backend);
        Ok(Running::new(backend, self.plan.clone(), parameters, view))
    }

    pub fn check_privileges(&self, backend: &Backend) -> Result<()> {
        let (catalog, user) = (backend.catalog(), backend.current_user());
        for Requirement { relation, privileges, role } in self.requirements.iter() {
            let relation = catalog.open(*relation)?;
            if !catalog.relation_privileges(role.unwrap_or(user), relation).contains(*privileges) {
                bail!(INSUFFICIENT_PRIVILEGE, "permission denied for {} {}", relation.noun(), relation.name);
            }
            if !privileges.is_empty() {
                catalog.require_all_rows(role.unwrap_or(user), relation)?;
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
    /// If it stands in a routine: its variables, and itself if the catalog has it bound.
    routine: Option<Box<(Variables, Option<StoredQuery>)>>,
    cache: RefCell<Option<Rc<Cached>>>,
    /// How often it ran with its generic plan, and how often with one made for the occasion.
    pub plan_counts: Cell<(u32, u32)>,
    /// What its custom plans cost together, and what its generic plan does. Kept only if it reads partitions.
    costs: Cell<(f64, Option<f64>)>,
}

struct Cached {
    stamp: Stamp,
    analyzed: Analyzed,
    planned: RefCell<Option<Rc<Planned>>>,
    reads_partitions: bool,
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
            Some(statement) => Some(Cached::new(backend, analyze(backend, statement, &mut parameters)).await?),
            None => None,
        };
        let fields = match &statement {
            Some(Statement::Call(call)) => {
                crate::routine::call_fields(backend, &bind::procedure_call(backend, call, &mut parameters, None)?)?
                    .map(Rc::from)
            }
            _ => cached.as_ref().and_then(|it| it.analyzed.fields()),
        };
        Ok(Prepared {
            fields,
            cache: RefCell::new(cached),
            ..Prepared::unbound(backend, statement, text, parameters.types)
        })
    }

    /// A statement of a routine, as written or as bound. It is analyzed when it is first planned.
    pub fn in_routine(
        backend: &Backend,
        statement: Option<Statement>,
        bound: Option<StoredQuery>,
        text: Arc<str>,
        variables: Variables,
    ) -> Prepared {
        let types = variables.shapes.iter().map(|it| it.ty).collect();
        Prepared { routine: Some(Box::new((variables, bound))), ..Prepared::unbound(backend, statement, text, types) }
    }

    fn unbound(backend: &Backend, statement: Option<Statement>, text: Arc<str>, parameters: Vec<Type>) -> Prepared {
        let (fields, from_sql, routine, cache, plan_counts, costs) = Default::default();
        let prepared_at = backend.session.statement_start.get();
        Prepared { statement, text, parameters, fields, prepared_at, from_sql, routine, cache, plan_counts, costs }
    }

    pub fn variables(&self) -> Option<&Variables> {
        self.routine.as_ref().map(|it| &it.0)
    }

    /// A plan that is valid now, with its locks taken.
    pub async fn plan(&self, backend: &Backend, values: &[Datum]) -> Result<Rc<Planned>> {
        self.plan_in(backend, values, Backend::view).await
    }

    /// `view` decides whether a partition that is being detached is still read.
    async fn plan_in(
        &self,
        backend: &Backend,
        values: &[Datum],
        view: fn(&Backend) -> Result<View>,
    ) -> Result<Rc<Planned>> {
        loop {
            let cached = self.revalidate(backend).await?;
            let (generic, custom) = self.plan_counts.get();
            if self.wants_custom_plan(backend) {
                let analyzed = cached.analyzed.clone();
                let analyzed = if cached.reads_partitions { analyzed.with_values(values) } else { analyzed };
                let planned = Box::pin(analyzed.plan_in(backend, &view(backend)?)).await?;
                let planning = 1000.0 * cost::OPERATOR * (cached.analyzed.locks.len() + planned.locks.len() + 1) as f64;
                self.costs.update(|(all, generic)| (all + planned.plan.root.estimate.cost + planning, generic));
                self.plan_counts.set((generic, custom.saturating_add(1)));
                return Ok(Rc::new(planned));
            }
            let known = cached.planned.borrow().clone();
            let planned = match known {
                Some(planned) if planned.locks.is_empty() || Box::pin(cached.lock_again(backend, &planned)).await? => {
                    planned
                }
                Some(_) => continue,
                None => {
                    let planned = Rc::new(Box::pin(cached.analyzed.clone().plan_in(backend, &view(backend)?)).await?);
                    cached.planned.replace(Some(planned.clone()));
                    self.costs
                        .update(|(all, _)| (all, cached.reads_partitions.then_some(planned.plan.root.estimate.cost)));
                    // It has locked every partition by now, even if it turns out to be too dear.
                    if self.wants_custom_plan(backend) {
                        continue;
                    }
                    planned
                }
            };
            self.plan_counts.set((generic.saturating_add(1), custom));
            return Ok(planned);
        }
    }

    fn wants_custom_plan(&self, backend: &Backend) -> bool {
        let ((_, custom), (custom_costs, generic_cost)) = (self.plan_counts.get(), self.costs.get());
        let is_better =
            || custom < CUSTOM_PLANS || generic_cost.is_some_and(|it| it >= custom_costs / f64::from(custom));
        !self.parameters.is_empty() && backend.session.settings.planner().forces_custom_plan.unwrap_or_else(is_better)
    }

    /// Fails if its tables have so changed that it would fail, or return other columns.
    pub async fn check(&self, backend: &Backend) -> Result<()> {
        self.revalidate(backend).await.map(drop)
    }

    async fn revalidate(&self, backend: &Backend) -> Result<Rc<Cached>> {
        backend.proc.schedule_point(SchedulePoint::Query).await;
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
        let mut parameters = Parameters { types: self.parameters.clone(), open: false };
        let analysis = async {
            match (self.routine.as_deref(), &self.statement) {
                (Some((_, Some(bound))), _) => analyze_stored(backend, bound).await,
                (Some((variables, _)), Some(statement)) => analyze_in(backend, statement, Some(variables)).await,
                (None, Some(statement)) => analyze(backend, statement, &mut parameters).await,
                (_, None) => bail!(INTERNAL_ERROR, "an empty query has no plan"),
            }
        };
        let cached = Cached::new(backend, Box::pin(analysis)).await?;
        let shape = |fields: &[Field]| fields.iter().map(|it| (it.name.clone(), it.ty, it.typmod)).collect::<Vec<_>>();
        if self.routine.is_none() && cached.analyzed.fields().as_deref().map(shape) != self.fields.as_deref().map(shape)
        {
            return Err(error!(FEATURE_NOT_SUPPORTED, "cached plan must not change result type")
                .routine("RevalidateCachedQuery"));
        }
        self.cache.replace(Some(cached.clone()));
        Ok(cached)
    }

    /// `DISCARD PLANS`.
    pub fn forget_plan(&self) {
        self.cache.take();
    }
}

impl Cached {
    async fn new(backend: &Backend, analysis: impl Future<Output = Result<Analyzed>>) -> Result<Rc<Cached>> {
        // Taken first: if the catalog moves during the analysis, the next use does it over.
        let stamp = Stamp::of(backend);
        let analyzed = analysis.await?;
        let catalog = backend.catalog();
        let reads_partitions =
            analyzed.locks.iter().any(|it| catalog.relation(it.oid).is_some_and(|it| it.is_partitioned()))
                && Node::Query(&analyzed.query)
                    .any(|it| matches!(it, Node::From(From::Table(it)) if catalog.has_children(it.oid)));
        Ok(Rc::new(Cached { stamp, analyzed, planned: RefCell::new(None), reads_partitions }))
    }

    /// Locks the partitions and children of its plan. False, with those locks given up, if the plan is then out of date.
    async fn lock_again(&self, backend: &Backend, planned: &Planned) -> Result<bool> {
        let _view = backend.view()?;
        for (oid, mode) in &planned.locks {
            backend.lock_relation(*oid, *mode).await?;
        }
        let is_valid = self.stamp == Stamp::of(backend);
        planned.locks.iter().filter(|_| !is_valid).for_each(|(oid, mode)| backend.unlock_relation(*oid, *mode));
        Ok(is_valid)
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
    view: fn(&Backend) -> Result<View>,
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
        let planned = prepared.plan_in(backend, &values, view).await?;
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

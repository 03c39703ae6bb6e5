//! The way of a query from its syntax tree to a running plan, once or many times.
//!
//! [`analyze`] binds and rewrites it, which locks its tables. [`Analyzed::plan`] locks their indexes and plans it.
//! [`Planned::start`] checks privileges and takes the snapshot, so a statement that waited for a table sees what the
//! holder committed. A [`Prepared`] keeps the plan, and before each use takes the same locks again and checks that
//! the catalog has not moved. [`KeptPlans`] does so unasked, for simple queries that differ only in their numbers.

mod any_values;
mod auto_parameterize;
mod custom;
mod functions;
mod internal;
mod kept;
pub mod named;
mod products;
mod statement;

use std::rc::Rc;

use tuplock_analyze::rewrite::{self, Requirement};
use tuplock_analyze::{Analysis, Parameters, RelationLock, Stop, Variables, bind, collations};
use tuplock_backend::stable_calls::Calls;
use tuplock_backend::{Backend, ReadView, ResultColumn};
use tuplock_base::{Oid, Result};
use tuplock_catalog::tree::{Action, Arbiter, Expr, ExprKind, From, Node, NodeMut, OnConflict, Query, StoredQuery};
use tuplock_catalog::{Catalog, IndexState, Persistence, Privileges, RuleAction};
use tuplock_lockmgr::SchedulePoint;
use tuplock_planner::{Expansion, Plan, Reading};
use tuplock_syntax::ast::Statement;
use tuplock_types::Datum;

pub use auto_parameterize::KeptPlans;
pub use internal::run_internal;
pub use kept::Lookup;
pub use products::{PlannedProduct, Products, RunningProducts};
pub use statement::Prepared;

use crate::exec::Running;
use crate::exec::targets::Targets;
use crate::observe::Traits;

/// A query that is bound and rewritten, and whose tables are locked.
#[derive(Clone)]
pub struct Analyzed {
    pub query: Query,
    fields: Option<Rc<[ResultColumn]>>,
    locks: Vec<RelationLock>,
    requirements: Rc<[Requirement]>,
    /// How many sources are numbered.
    sources: u32,
    pub reading: Reading,
    /// What rules have made of it, unless that is one query of the same command.
    products: Option<Box<Products<Analyzed>>>,
}

pub struct Planned {
    pub plan: Rc<Plan>,
    targets: Option<Rc<Targets>>,
    /// A statement that returns no rows has none.
    pub fields: Option<Rc<[ResultColumn]>>,
    /// `SELECT`, `INSERT` and so on.
    pub verb: &'static str,
    /// Whether it changes rows, itself or in `WITH`.
    pub modifies: bool,
    requirements: Rc<[Requirement]>,
    /// What a read-only transaction would refuse.
    writes: Option<&'static str>,
    traits: Traits,
    /// The locks on the tables of inlined functions, and on the partitions and children that it reads.
    locks: Vec<(Oid, tuplock_lockmgr::LockMode)>,
    /// How many relations it involves, by which the cost of planning it is guessed.
    relations: usize,
    pub products: Option<Rc<Products<PlannedProduct>>>,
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
        analysis
            .upgrades
            .iter_mut()
            .filter(|_| backend.lock_policy().may_lock_rows())
            .for_each(|it| it.allow_row_locks(statement));
        bind::statement(analysis, statement, parameters)
    };
    analyze_with(backend, bind).await
}

/// Analyzes a statement that has no parameters, and may stand in a routine.
pub async fn analyze_in(backend: &Backend, statement: &Statement, variables: Option<&Variables>) -> Result<Analyzed> {
    let Some(variables) = variables else { return analyze(backend, statement, &mut Parameters::default()).await };
    backend.await_snapshot().await?;
    let _view = backend.view()?;
    analyze_with(backend, |analysis| Ok(bind::in_routine(analysis, statement, variables)?.query)).await
}

/// Analyzes a query that is already bound.
pub async fn analyze_stored(backend: &Backend, stored: &StoredQuery) -> Result<Analyzed> {
    analyze_with(backend, |analysis| {
        analysis.sources = stored.sources;
        for table in Node::Query(&stored.query).tables() {
            analysis.lock(table.oid, table.mode, None)?;
        }
        let mut query = stored.query.clone();
        backend.catalog().update_rows(&mut query);
        Ok(query)
    })
    .await
}

/// Analyzes a query that `bind` makes in some other way. `bind` must lock the query's tables.
pub async fn analyze_with(
    backend: &Backend,
    mut bind: impl FnMut(&mut Analysis<'_>) -> Result<Query, Stop>,
) -> Result<Analyzed> {
    backend
        .analyze(|analysis| {
            let query = bind(analysis)?;
            match rewrite::rules::concern(&analysis.catalog, &query) {
                true => Analyzed::with_rules(analysis, query),
                false => Analyzed::new(analysis, query),
            }
        })
        .await
}

/// A client sees a column of a domain as one of its base type, with the modifier that the domain gives that.
fn result_fields(catalog: &Catalog, query: &Query) -> Option<Rc<[ResultColumn]>> {
    let described = |field: ResultColumn| match field.ty.is_domain() {
        true => ResultColumn { typmod: catalog.domain_typmod(field.ty), ..field },
        false => field,
    };
    let are_written = collations::are_written(catalog, None, Node::Query(query));
    let mut derived = are_written.then(|| collations::of_result(catalog, query)).into_iter().flatten();
    let field = |target| ResultColumn { collation: derived.next(), ..ResultColumn::of(target) };
    (query.modify().is_none() || query.width > 0).then(|| query.columns().iter().map(field).map(described).collect())
}

impl Analyzed {
    fn new(analysis: &mut Analysis<'_>, mut query: Query) -> Result<Analyzed, Stop> {
        let requirements = rewrite::rewrite(analysis, &mut query)?.into();
        analysis.upgrades.iter().for_each(|it| it.apply(&analysis.catalog, &mut query));
        let fields = result_fields(&analysis.catalog, &query);
        Ok(Analyzed {
            reading: Reading::Whole,
            query,
            fields,
            locks: std::mem::take(&mut analysis.locks),
            requirements,
            sources: analysis.sources,
            products: None,
        })
    }

    pub fn fields(&self) -> Option<Rc<[ResultColumn]>> {
        self.fields.clone()
    }

    pub async fn plan(self, backend: &Backend) -> Result<Planned> {
        self.plan_in(backend, &backend.view()?).await
    }

    async fn plan_in(mut self, backend: &Backend, view: &ReadView) -> Result<Planned> {
        if let Some(products) = self.products.take() {
            return Box::pin(self.plan_products(*products, backend, view)).await;
        }
        tuplock_planner::drop_unread_ctes(&mut self.query);
        if backend.catalog().has_functions() {
            return Box::pin(self.plan_with_functions(backend, view)).await;
        }
        self.plan_expanded(backend, view, &mut Calls::new()).await
    }

    async fn plan_expanded(self, backend: &Backend, view: &ReadView, calls: &mut Calls) -> Result<Planned> {
        let mut expansion = Expansion::default();
        self.lock_indexes(backend, &mut expansion).await?;
        if expansion.parents.is_empty() {
            return backend
                .with_stable_calls(calls, || self.attempt(backend, &mut expansion))
                .map_err(Stop::expect_failed);
        }
        expansion.snapshot = Some(view.snapshot.clone());
        loop {
            let outcome = match backend.with_stable_calls(calls, || self.clone().attempt(backend, &mut expansion)) {
                Ok(planned) => Ok(planned),
                Err(Stop::Failed(error)) => Err(error),
                Err(Stop::MustWait(RelationLock { oid, mode, .. })) => {
                    expansion.locks.clear();
                    backend.lock_relation(oid, mode).await?;
                    if backend.catalog().relation(oid).is_none() {
                        backend.unlock_relation(oid, mode);
                    }
                    continue;
                }
            };
            // The planner prunes a partitioned partition by its own bound too.
            for parent in expansion.parents.keys() {
                crate::partition::lock_ancestors(backend, *parent).await?;
            }
            return outcome;
        }
    }

    /// Puts constants in the places of its parameters.
    fn with_values(mut self, values: &[Datum]) -> Analyzed {
        for action in self.products.iter_mut().flat_map(|it| &mut it.actions) {
            if let RuleAction::Query(it) = action {
                *it = it.clone().with_values(values);
            }
        }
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
        self.attempt(backend, &mut Expansion::default()).map_err(Stop::expect_failed)
    }

    fn attempt(self, backend: &Backend, expansion: &mut Expansion) -> Result<Planned, Stop> {
        let (fields, writes) = (self.fields(), self.writes(backend));
        let verb = self.query.modify().map_or("SELECT", |modify| modify.action.verb());
        let modifies = Node::Query(&self.query).any(|node| matches!(node, Node::From(From::Modify(_))));
        let (traits, relations) = (Traits::of(backend, &self.query), custom::count_relations(&self.query));
        let plan = Rc::new(tuplock_planner::plan(backend, self.query, self.reading, expansion)?);
        Ok(Planned {
            modifies,
            traits: traits.with_plan(&plan),
            targets: modifies.then(|| Targets::of(backend, &plan).map(Rc::new)).transpose()?,
            plan,
            relations: relations + expansion.locks.len(),
            locks: std::mem::take(&mut expansion.locks),
            fields,
            verb,
            requirements: self.requirements,
            writes,
            products: None,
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
    fn cost(&self) -> f64 {
        let products = self.products.iter().flat_map(|it| &it.actions).filter_map(RuleAction::query);
        products.fold(self.plan.root.estimate.cost, |sum, (it, _)| sum + it.cost())
    }

    pub fn start(&self, backend: &Rc<Backend>, parameters: Vec<Datum>) -> Result<Running> {
        self.start_in(backend, parameters, backend.view()?)
    }

    pub fn start_in(&self, backend: &Rc<Backend>, parameters: Vec<Datum>, view: ReadView) -> Result<Running> {
        self.writes.into_iter().try_for_each(|command| backend.require_writable(command))?;
        self.check_privileges(backend)?;
        self.traits.note(backend);
        let products = self
            .products
            .as_ref()
            .map(|it| Box::new(RunningProducts::new(backend, it, parameters.clone(), view.clone())));
        let mut running = Running::new(backend, self.plan.clone(), self.targets.clone(), parameters, view);
        running.products = products;
        Ok(running)
    }

    pub fn check_privileges(&self, backend: &Backend) -> Result<()> {
        let (catalog, user) = (backend.catalog(), backend.current_user());
        for Requirement { relation, privileges, role, columns } in self.requirements.iter() {
            if *privileges == Privileges::EXECUTE {
                catalog.require_execute_member(user, *relation)?;
            } else {
                catalog.require_all(role.unwrap_or(user), catalog.open(*relation)?, *privileges, columns.as_deref())?;
            }
        }
        Ok(())
    }
}

//! A prepared statement, and the choice between its generic plan and one made for the occasion.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::{Parameters, Variables, bind};
use tuplock_backend::{Backend, ReadView, ResultColumn};
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::tree::{From, Node, StoredQuery};
use tuplock_lockmgr::{Instant, SchedulePoint};
use tuplock_planner::cost;
use tuplock_syntax::ast::Statement;
use tuplock_types::{Datum, Type};

use super::{Analyzed, Planned, analyze, analyze_in, analyze_stored, is_plannable};

/// PostgreSQL plans a statement with parameters afresh this many times, before it settles on one plan.
const CUSTOM_PLANS: u32 = 5;

/// A statement that is parsed once and run many times.
pub struct Prepared {
    /// An empty query has none.
    pub statement: Option<Statement>,
    pub text: Arc<str>,
    pub parameters: Vec<Type>,
    /// The columns of a plannable statement, which must stay the same when it is planned again.
    pub fields: Option<Rc<[ResultColumn]>>,
    pub prepared_at: Instant,
    /// Whether `PREPARE` made it, and not the protocol.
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
pub(super) struct Stamp {
    catalog: u64,
    user: Oid,
    search_path: Arc<[String]>,
}

impl Stamp {
    pub fn of(backend: &Backend) -> Stamp {
        let user = backend.current_user();
        Stamp {
            catalog: backend.catalog_generation(),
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
            Some(Statement::Call(call)) => crate::routine::result::call_fields(
                backend,
                &bind::procedure_call(backend, call, &mut parameters, None)?,
            )?
            .map(Rc::from),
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
        let prepared_at = backend.session.statement_start();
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
    pub(super) async fn plan_in(
        &self,
        backend: &Backend,
        values: &[Datum],
        view: fn(&Backend) -> Result<ReadView>,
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
                backend.acquire(*lock).await?;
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
        let shape =
            |fields: &[ResultColumn]| fields.iter().map(|it| (it.name.clone(), it.ty, it.typmod)).collect::<Vec<_>>();
        if self.routine.is_none() && cached.analyzed.fields().as_deref().map(shape) != self.fields.as_deref().map(shape)
        {
            return Err(error!(FEATURE_NOT_SUPPORTED, "cached plan must not change result type")
                .routine("RevalidateCachedQuery"));
        }
        self.cache.replace(Some(cached.clone()));
        Ok(cached)
    }

    /// Runs `DISCARD PLANS`.
    pub fn forget_plan(&self) {
        self.cache.take();
    }
}

impl Cached {
    async fn new(backend: &Backend, analysis: impl Future<Output = Result<Analyzed>>) -> Result<Rc<Cached>> {
        // This is read first: if the catalog moves during the analysis, the next use does it over.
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

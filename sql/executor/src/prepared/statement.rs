//! A prepared statement, and the choice between its generic plan and one made for the occasion.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::{BinderContext, Parameters, Variables, bind};
use tuplock_backend::{Backend, ReadView, ResultColumn};
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::tree::{From, Node, StoredQuery};
use tuplock_catalog::{Relation, RowSecurityMode, Statistics};
use tuplock_lockmgr::{Instant, SchedulePoint};
use tuplock_syntax::ast::Statement;
use tuplock_types::{Datum, Type};

use super::custom::{self, PlanHistory};
use super::{Analyzed, Planned, analyze, analyze_in, analyze_stored, is_plannable};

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
    pub history: Cell<PlanHistory>,
}

struct Cached {
    stamp: Stamp,
    analyzed: Analyzed,
    planned: RefCell<Option<Rc<Planned>>>,
    /// The tables that it reads, each with the counts of its rows and pages at the time of the analysis.
    counts: Vec<(Arc<Relation>, Statistics)>,
    /// It only computes values.
    is_expression: bool,
}

/// All that decides what a statement's names mean, and which policies apply to it.
#[derive(Clone, PartialEq)]
pub(super) struct Stamp {
    catalog: u64,
    user: Oid,
    row_security: RowSecurityMode,
    search_path: Arc<[String]>,
    is_replica: bool,
}

impl Stamp {
    pub fn of(backend: &Backend) -> Stamp {
        let user = backend.current_user();
        Stamp {
            catalog: backend.catalog_generation(),
            user,
            row_security: backend.row_security(),
            search_path: backend.session.settings.values().search_path.clone(),
            is_replica: backend.session.settings.values().is_replica,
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
        let (fields, from_sql, routine, cache, history) = Default::default();
        let prepared_at = backend.session.statement_start();
        Prepared { statement, text, parameters, fields, prepared_at, from_sql, routine, cache, history }
    }

    /// Returns the statement as it was last bound.
    pub fn query(&self) -> Option<tuplock_catalog::tree::Query> {
        self.cache.borrow().as_ref().map(|it| it.analyzed.query.clone())
    }

    pub fn variables(&self) -> Option<&Variables> {
        self.routine.as_ref().map(|it| &it.0)
    }

    /// A plan that is valid now, with its locks taken.
    pub async fn plan(&self, backend: &Backend, values: &[Datum]) -> Result<Rc<Planned>> {
        self.plan_in(backend, values, Backend::view).await
    }

    /// Like [`Prepared::plan`], but no kept plan stands in for a custom one, since `EXPLAIN` would show its parameters.
    pub async fn plan_to_explain(&self, backend: &Backend, values: &[Datum]) -> Result<Rc<Planned>> {
        self.choose_plan(backend, values, Backend::view, None).await
    }

    /// `view` decides whether a partition that is being detached is still read.
    pub(super) async fn plan_in(
        &self,
        backend: &Backend,
        values: &[Datum],
        view: fn(&Backend) -> Result<ReadView>,
    ) -> Result<Rc<Planned>> {
        // The meaning of a routine's text depends on its variables.
        self.choose_plan(backend, values, view, self.routine.is_none().then_some(&self.text)).await
    }

    /// A plan that suits all values may be kept under `text`.
    async fn choose_plan(
        &self,
        backend: &Backend,
        values: &[Datum],
        view: fn(&Backend) -> Result<ReadView>,
        text: Option<&str>,
    ) -> Result<Rc<Planned>> {
        loop {
            let cached = self.revalidate(backend).await?;
            if self.wants_custom_plan(backend, &cached) {
                let planned =
                    Box::pin(custom::plan(backend, (&cached.analyzed, &cached.stamp), text, values, view)).await?;
                self.history.update(|it| it.with_custom_plan(backend, &planned));
                return Ok(planned);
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
                    self.history.update(|it| it.with_generic_cost(planned.cost()));
                    // It has locked every partition by now, even if it turns out to be too dear.
                    if self.wants_custom_plan(backend, &cached) {
                        continue;
                    }
                    planned
                }
            };
            self.history.update(PlanHistory::with_generic_plan);
            return Ok(planned);
        }
    }

    fn wants_custom_plan(&self, backend: &Backend, cached: &Cached) -> bool {
        // A routine's simple expressions are compiled once.
        if self.parameters.is_empty() || self.routine.is_some() && cached.is_expression {
            return false;
        }
        backend.session.settings.planner().forces_custom_plan.unwrap_or_else(|| self.history.get().favors_custom_plan())
    }

    /// Fails if its tables have so changed that it would fail, or return other columns.
    pub async fn check(&self, backend: &Backend) -> Result<()> {
        self.revalidate(backend).await.map(drop)
    }

    async fn revalidate(&self, backend: &Backend) -> Result<Rc<Cached>> {
        backend.proc.schedule_point(SchedulePoint::Query).await;
        let cached = self.cache.borrow().clone();
        if let Some(cached) = cached.filter(|it| it.stamp == Stamp::of(backend) && it.has_its_counts()) {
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
        let tables =
            analyzed.queries().flat_map(|it| Node::Query(it).tables()).filter_map(|it| catalog.relation(it.oid));
        let counts = tables.filter(|it| it.has_heap()).map(|it| (it.clone(), *it.statistics.lock())).collect();
        let is_expression = analyzed.products.is_none()
            && !Node::Query(&analyzed.query).any(|it| matches!(it, Node::From(from) if !matches!(from, From::Nothing)));
        Ok(Rc::new(Cached { stamp, analyzed, planned: RefCell::new(None), counts, is_expression }))
    }

    /// A vacuum that finds another size makes PostgreSQL plan again, though it changes nothing else in the catalog.
    fn has_its_counts(&self) -> bool {
        self.counts.iter().all(|(table, then)| *table.statistics.lock() == *then)
    }

    /// Takes the locks that planning took on tables. False, with those locks given up, if the plan is then out of date.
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

//! Custom plans, which are made for the values of one execution, and when they are worth making.

use std::cell::RefCell;
use std::rc::Rc;

use tuplock_backend::{Backend, ReadView};
use tuplock_base::Result;
use tuplock_catalog::tree::{Action, From, Node, Query};
use tuplock_types::Datum;

use super::kept::{Kept, Lookup, Register};
use super::statement::Stamp;
use super::{Analyzed, Planned};

/// A statement with parameters is planned afresh this many times, before its generic plan is considered.
const TRIALS: u64 = 5;
/// Planning is taken to cost this many operator calls for each relation.
const PLANNING: f64 = 1000.0;

/// How a prepared statement has been planned so far.
#[derive(Clone, Copy, Default)]
pub struct PlanHistory {
    /// How often it ran with each kind of plan.
    pub generic_plans: u64,
    pub custom_plans: u64,
    /// What all its custom plans cost together, with their planning.
    custom_cost: f64,
    generic_cost: Option<f64>,
}

impl PlanHistory {
    pub(super) fn favors_custom_plan(self) -> bool {
        self.custom_plans < TRIALS
            || self.generic_cost.is_some_and(|it| it >= self.custom_cost / self.custom_plans as f64)
    }

    pub(super) fn with_generic_cost(self, cost: f64) -> PlanHistory {
        PlanHistory { generic_cost: Some(cost), ..self }
    }

    pub(super) fn with_generic_plan(self) -> PlanHistory {
        PlanHistory { generic_plans: self.generic_plans + 1, ..self }
    }

    pub(super) fn with_custom_plan(self, backend: &Backend, planned: &Planned) -> PlanHistory {
        let planning = PLANNING * backend.session.settings.planner().cpu_operator_cost * (planned.relations + 1) as f64;
        PlanHistory {
            custom_plans: self.custom_plans + 1,
            custom_cost: self.custom_cost + planned.cost() + planning,
            ..self
        }
    }
}

/// Returns how many entries PostgreSQL's range table has for a query, apart from those of partitions and children.
pub fn count_relations(query: &Query) -> usize {
    let mut count = 0;
    Node::Query(query).walk(&mut |node| {
        count += match node {
            Node::Query(query) => usize::from(query.grouping.as_ref().is_some_and(|it| it.is_written())),
            Node::From(From::Join(join)) => usize::from(join.spelling.has_keyword),
            Node::From(From::SetOperation(_)) => 2,
            Node::From(From::Modify(modify)) => match &modify.action {
                Action::Insert(_, conflict) => 1 + usize::from(conflict.as_ref().is_some_and(|it| it.update.is_some())),
                _ => 0,
            },
            Node::From(_) => 1,
            Node::Expr(_) => 0,
        }
    });
    count
}

/// The kept plans that stand in for custom ones. They outlive a statement, since a client may parse it for each use.
#[derive(Default)]
struct KeptCustomPlans(RefCell<Register>);

/// Returns the plan for these values, with its locks taken. The locks of the analysis, which `stamp` dates, are held.
pub async fn plan(
    backend: &Backend,
    (analyzed, stamp): (&Analyzed, &Stamp),
    text: Option<&str>,
    values: &[Datum],
    view: fn(&Backend) -> Result<ReadView>,
) -> Result<Rc<Planned>> {
    let register = || backend.session.attached.get::<KeptCustomPlans>().0.borrow_mut();
    let lookup = text.filter(|it| Register::accepts(backend, it)).map_or(Lookup::Nothing, |it| register().look_up(it));
    let is_worth_keeping = match lookup {
        Lookup::Found(kept) if kept.query == analyzed.query => match kept.claim(backend, values).await? {
            Some(planned) => return Ok(planned),
            None => kept.suits(values),
        },
        Lookup::Found(_) | Lookup::Again => true,
        Lookup::Nothing => false,
    };
    let planned = Rc::new(analyzed.clone().with_values(values).plan_in(backend, &view(backend)?).await?);
    if let Some(text) = text.filter(|_| is_worth_keeping) {
        let kept = Kept::new(backend, Analyzed { locks: Vec::new(), ..analyzed.clone() }, stamp.clone()).await;
        register().insert(text, kept);
    }
    Ok(planned)
}

//! What an observer must be told of a statement, beyond what the storage layer reports as it runs.

mod keys;
mod values;

use tuplock_backend::Backend;
use tuplock_base::Oid;
use tuplock_catalog::RelationKind;
use tuplock_catalog::tree::{Expr, ExprKind, Form, From, Node, Query, Routine};
use tuplock_lockmgr::ProcEvent;
use tuplock_planner::Plan;
use tuplock_syntax::ast::Statement;

/// Aggregates that give the same whatever the order of their input.
const ORDER_BLIND: [&str; 9] = ["avg", "bit_and", "bit_or", "bool_and", "bool_or", "count", "max", "min", "sum"];
/// The starts of the names of volatile functions that report their own events, or concern no other session.
const SELF_CONTAINED: [&str; 10] = [
    "currval",
    "lastval",
    "nextval",
    "pg_advisory",
    "pg_notify",
    "pg_sleep",
    "pg_try_advisory",
    "set_config",
    "setval",
    "uuid",
];
/// Parts of the names of stable functions and of views that show other sessions or their transactions.
const REVEALING: [&str; 5] = ["pg_locks", "pg_stat", "snapshot", "txid", "xact"];

#[derive(Clone, Copy, Default)]
pub struct Traits {
    picks_by_order: bool,
    introspects: bool,
    compares_times: bool,
    decides_by_chance: bool,
    uses_sequence_value: bool,
    /// The query may meet several rows, so its plan decides their order.
    has_order: bool,
    row_order: u64,
    takes_row_of: Option<Oid>,
    combines_rows: bool,
}

impl Traits {
    /// It looks only if the backend is observed.
    pub fn of(backend: &Backend, query: &Query) -> Traits {
        let mut traits = Traits::default();
        if backend.proc.observer().is_none() {
            return traits;
        }
        Node::Query(query).walk(&mut |node| match node {
            Node::Query(query) => {
                let mut aggregates = query.grouping.iter().flat_map(|grouping| &grouping.aggregates);
                traits.picks_by_order |= query.limit.is_some()
                    || query.offset.is_some()
                    || query.distinct.as_ref().is_some_and(|keys| keys.len() < query.width)
                    || aggregates.any(|call| !ORDER_BLIND.contains(&call.routine.signature().name));
                traits.introspects |= query.set_calls.iter().flatten().any(|call| reveals(call.routine));
            }
            Node::Expr(Expr { kind: ExprKind::Subquery(_), ty, .. }) => traits.picks_by_order |= ty.element().is_some(),
            Node::Expr(Expr { kind: ExprKind::Apply(Form::Call(routine), _), .. }) => {
                traits.introspects |= reveals(*routine)
            }
            Node::From(From::Functions { calls, .. }) => {
                traits.introspects |= calls.iter().any(|it| reveals(it.routine))
            }
            Node::From(From::Table(table)) => {
                traits.introspects |= backend.catalog().relation(table.oid).is_some_and(|it| match it.kind {
                    RelationKind::System(_) => REVEALING.iter().any(|part| it.name.contains(part)),
                    _ => it.as_sequence().is_some(),
                })
            }
            _ => {}
        });
        Traits {
            compares_times: values::compares_times(&backend.catalog(), query),
            decides_by_chance: values::decides_by_chance(query),
            uses_sequence_value: values::uses_sequence_value(query),
            has_order: Node::Query(query).any(has_choice) && keys::read_by_key(&backend.catalog(), query).is_none(),
            takes_row_of: keys::takes_row_by_key(&backend.catalog(), query).filter(|_| !backend.engine.has_segments()),
            ..traits
        }
    }

    pub fn with_plan(self, plan: &Plan) -> Traits {
        let (row_order, combines_rows) =
            if self.has_order { (plan.row_order(), plan.combines_rows()) } else { (0, false) };
        Traits { row_order, combines_rows, ..self }
    }

    pub fn note(self, backend: &Backend) {
        if backend.proc.observer().is_none() {
            return;
        }
        for (holds, event) in [
            (true, ProcEvent::Plan { row_order: self.row_order, combines_rows: self.combines_rows }),
            (self.picks_by_order, ProcEvent::PicksByOrder),
            (self.introspects, ProcEvent::Introspection),
            (self.compares_times, ProcEvent::ComparesTimes),
            (self.decides_by_chance, ProcEvent::DecidesByChance),
            (self.uses_sequence_value, ProcEvent::UsesSequenceValue),
        ] {
            if holds {
                backend.proc.note(event);
            }
        }
        let timeouts = backend.session.settings.timeouts();
        if let (Some(table), None) = (self.takes_row_of, timeouts.lock.or(timeouts.statement).or(timeouts.transaction))
        {
            backend.proc.note(ProcEvent::TakesRowByKey(table));
        }
    }
}

/// Whether there are several ways to carry it out.
fn has_choice(node: &Node<'_>) -> bool {
    match node {
        Node::Query(query) => query.grouping.is_some() || query.distinct.is_some(),
        Node::From(from) => matches!(from, From::Table(_) | From::Join(_) | From::SetOperation(_)),
        Node::Expr(_) => false,
    }
}

fn reveals(routine: Routine) -> bool {
    let (name, is_volatile) =
        (routine.signature().name, routine.signature().volatility == tuplock_types::Volatility::Volatile);
    let is_unknown = is_volatile && !SELF_CONTAINED.iter().any(|start| name.starts_with(start));
    matches!(routine, Routine::System(_)) && (is_unknown || REVEALING.iter().any(|part| name.contains(part)))
}

/// Reports a statement that has no plan. The kinds that are left out only take locks and run queries.
pub fn note_command(backend: &Backend, statement: &Statement) {
    if !["CALL", "COPY", "DO", "EXPLAIN", "LOCK TABLE"].contains(&statement.tag()) {
        backend.proc.note(ProcEvent::Command);
    }
}

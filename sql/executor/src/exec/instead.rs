//! Changing a view that has `INSTEAD OF` triggers: they get each row, and nothing is stored or locked.

use tuplock_base::Result;
use tuplock_catalog::tree::MergeCase;
use tuplock_planner::explain::Counter;
use tuplock_planner::{ActionPlan, AssignmentPlan, Change};
use tuplock_syntax::ast::TriggerEvent;
use tuplock_types::Datum;

use super::modify::Modifier;

impl Modifier<'_> {
    pub(super) async fn instead(&self) -> Result<()> {
        let (execution, write, mut row) = (self.execution, self.write, Vec::new());
        execution.eval_all(&self.plan.view_row, &mut row).await?;
        let (event, values) = match &self.plan.action {
            ActionPlan::Change(change) => parts(change),
            // A view has no index in which a row could conflict.
            ActionPlan::Upsert(values, _) => (TriggerEvent::Insert, Some(values)),
            ActionPlan::Merge { matches, clauses } => {
                let case = match row.pop().is_some_and(|presence| !presence.is_null()) {
                    true if self.has_source(matches, clauses).await? => MergeCase::Matched,
                    true => MergeCase::NotMatchedBySource,
                    false => MergeCase::NotMatchedByTarget,
                };
                let Some(change) = self.choose(clauses, case).await? else { return Ok(()) };
                parts(change)
            }
        };
        let Some(triggers) = &write.triggers else { return Ok(()) };
        let old = (event != TriggerEvent::Insert).then(|| row.clone());
        if old.is_none() {
            row = vec![Datum::Null; write.relation.columns.len()];
        }
        if let Some(values) = values {
            self.execution.assign_row(values, &mut row, |column| column).await?;
        }
        if !triggers.for_row(&execution.backend, event, (old.as_deref(), values.map(|_| &mut row[..])), &[]).await? {
            return Ok(());
        }
        let results = self.plan.results;
        for (source, version) in [(results.old, old.as_ref()), (results.new, values.map(|_| &row))] {
            match version {
                Some(version) => execution.load_present(source, version),
                None => execution.load(source, &[]),
            }
        }
        execution.load(results.row, &row);
        execution.fill(results.action, |_| Datum::text(event.as_str()));
        let counter = match event {
            TriggerEvent::Insert => Counter::Inserted,
            TriggerEvent::Delete => Counter::Deleted,
            _ => Counter::Updated,
        };
        self.out.count(counter, 1);
        if values.is_some() {
            self.check_views(&write.relation, &row).await?;
        }
        self.out.emit().await
    }
}

fn parts(change: &Change) -> (TriggerEvent, Option<&AssignmentPlan>) {
    match change {
        Change::Insert(values) => (TriggerEvent::Insert, Some(values)),
        Change::Update(values) => (TriggerEvent::Update, Some(values)),
        Change::Delete => (TriggerEvent::Delete, None),
    }
}

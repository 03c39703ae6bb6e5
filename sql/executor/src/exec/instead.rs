//! Changing a view that has `INSTEAD OF` triggers: they get each row, and nothing is stored or locked.

use tuplock_base::Result;
use tuplock_planner::Change;
use tuplock_syntax::ast::TriggerEvent;
use tuplock_types::Datum;

use super::modify::Modifier;
use crate::trigger::Triggers;

impl Modifier<'_> {
    pub(super) async fn instead(&self, triggers: &Triggers, change: &Change) -> Result<()> {
        let (execution, write, mut row) = (self.execution, self.write, Vec::new());
        execution.eval_all(&self.plan.view_row, &mut row).await?;
        row.resize(write.relation.columns.len(), Datum::Null);
        let (event, old, values) = match change {
            Change::Insert(values) => (TriggerEvent::Insert, None, Some(values)),
            Change::Update(values) => (TriggerEvent::Update, Some(row.clone()), Some(values)),
            Change::Delete => (TriggerEvent::Delete, Some(row.clone()), None),
        };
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
        self.check_views(&write.relation, &row).await?;
        self.out.emit().await
    }
}

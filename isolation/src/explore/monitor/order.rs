//! Whether a statement depends on the order in which it meets rows. That order follows from its plan, and from where
//! the rows are stored.

use tuplock_base::Oid;
use tuplock_lockmgr::Steering;

use super::{RunningStatement, Watch};
use crate::explore::knowledge::Lesson;
use crate::explore::variant::Profile;
use crate::script::PsqlAnswer;

impl RunningStatement {
    pub(super) fn note_scan(&mut self, table: Oid, in_key_order: bool) {
        self.facts.scans += 1;
        self.facts.unsorted.extend((!in_key_order).then_some(table));
        self.sent.plans.tables.insert(table);
    }

    pub(super) fn note_plan(&mut self, row_order: u64, combines_rows: bool) {
        self.facts.queries += 1;
        self.sent.plans.orders.extend((row_order != 0).then_some(row_order));
        self.sent.plans.combine_rows |= combines_rows;
    }
}

impl Watch {
    /// The text that a program has sent by its first plan decides for the whole statement.
    pub(super) fn steering(&mut self) -> Steering {
        let Some(RunningStatement { sent, .. }) = &mut self.parties[self.turn.session].statement else {
            return Steering::default();
        };
        if sent.plans.text.is_none() {
            sent.plans.text = Some(sent.answer.query.clone());
            let chosen = (!self.variant.plans.is_empty()).then(|| self.variant.plans.get(&sent.shape())).flatten();
            sent.plans.profile = chosen.copied().unwrap_or(Profile::default());
        }
        sent.plans.profile.steering()
    }

    /// Returns whether the order of rows can matter to a statement that has ended.
    pub(super) fn note_order(&mut self, statement: &RunningStatement, answer: &PsqlAnswer) -> bool {
        let facts = &statement.facts;
        // A routine's loop and a cursor take rows one at a time, and so may a program.
        let picks = facts.picks_by_order
            || facts.queries > 1
            || ["FETCH", "MOVE"].iter().any(|tag| answer.tag.starts_with(tag))
            || self.party().is_program && answer.rows.len() > 1;
        if !picks && facts.rows.len() + facts.other_acts < 2 {
            return false;
        }
        // Where new versions are stored does not move the old ones, and these are all that the statement has acted on.
        let acts_on_old = |table: Oid| {
            let is_only_source = !picks && facts.scans == 1 && facts.other_acts == 0;
            is_only_source && !facts.meets_new_version && facts.rows.iter().all(|it| it.1 == table)
        };
        for table in facts.unsorted.iter().copied() {
            let own = facts.changes.get(&table).filter(|_| facts.queries < 2);
            if self.changes.get(&table) != own && !acts_on_old(table) {
                self.learn(Lesson::Ordered(table));
            }
        }
        true
    }
}

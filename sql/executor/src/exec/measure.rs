//! Runs an operator under a meter, for `EXPLAIN ANALYZE`.

use std::rc::Rc;

use tuplock_base::Result;
use tuplock_planner::Operator;
use tuplock_planner::explain::{Counter, Meter};

use super::{Execution, Output};

/// The operator runs without its filter, which is tested here to count the rows that it removes.
pub async fn run(execution: &Rc<Execution>, operator: &Operator, meter: Rc<Meter>) -> Result<()> {
    let (clock, out) = (&execution.backend.engine.clock, Output { execution, filter: &[], meter: Some(&meter) });
    let (mut rows, mut is_first) = (execution.start(operator, out), true);
    meter.add(Counter::Loops, 1);
    loop {
        let asked = clock.now();
        let found = loop {
            match rows.next(execution).await? {
                true if !execution.passes(&operator.filter).await? => meter.add(Counter::RemovedByFilter, 1),
                found => break found,
            }
        };
        let spent = (clock.now().unix_micros() - asked.unix_micros()).max(0) as u64;
        meter.add(Counter::TotalTime, spent);
        meter.add(Counter::StartupTime, if std::mem::take(&mut is_first) { spent } else { 0 });
        if !found {
            return Ok(());
        }
        meter.add(Counter::Rows, 1);
        out.offer().await;
    }
}

impl Output<'_> {
    /// Adds to one of the operator's counters, if it is being measured.
    #[inline]
    pub fn count(self, counter: Counter, amount: u64) {
        if let Some(meter) = self.meter {
            meter.add(counter, amount);
        }
    }
}

//! The values of users' stable functions, for the planner's estimates.
//!
//! PostgreSQL calls `current_tenant()` to estimate `tenant = current_tenant()`. Such a call may wait, which the planner
//! cannot. So the planner's question is noted, and whoever asked for the plan makes the call and plans again.

use std::cell::RefCell;

use tuplock_catalog::tree::Expr;
use tuplock_types::Datum;

use crate::Backend;

/// Each call that the planner has asked about, with its value once that is known.
pub type Calls = Vec<(Expr, Option<Datum>)>;

/// It is empty unless someone is ready to make the calls.
#[derive(Default)]
struct Asked(RefCell<Option<Calls>>);

impl Backend {
    /// Runs the planner, which sees the values in `calls` and adds the other calls that it asks about.
    pub fn with_stable_calls<T>(&self, calls: &mut Calls, plan: impl FnOnce() -> T) -> T {
        let asked = &self.attached.get::<Asked>().0;
        asked.replace(Some(std::mem::take(calls)));
        let planned = plan();
        *calls = asked.take().unwrap_or_default();
        planned
    }

    pub(crate) fn ask_for_stable_call(&self, call: &Expr) -> Option<Datum> {
        let mut asked = self.attached.get::<Asked>().0.borrow_mut();
        let calls = asked.as_mut()?;
        if let Some((_, value)) = calls.iter().find(|it| it.0 == *call) {
            return value.clone();
        }
        calls.push((call.clone(), None));
        None
    }
}

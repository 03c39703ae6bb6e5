//! The cost delay, which makes vacuum and analyze sleep after each portion of their work.
//!
//! Every page is in memory and none is written back, so each costs `vacuum_cost_page_hit`.

use std::time::Duration;

use tuplock_base::Result;
use tuplock_lockmgr::{Proc, WaitEvent};

/// A sleep grows with the excess over the limit, up to this many delays.
const LONGEST_SLEEP: f64 = 4.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CostDelay {
    pub delay: Duration,
    pub limit: u32,
    pub page_cost: u32,
}

impl CostDelay {
    pub const NONE: CostDelay = CostDelay { delay: Duration::ZERO, limit: 0, page_cost: 0 };
}

pub struct Throttle<'a> {
    proc: &'a Proc,
    cost: CostDelay,
    balance: u32,
}

impl Throttle<'_> {
    pub fn new(proc: &Proc, cost: CostDelay) -> Throttle<'_> {
        Throttle { proc, cost, balance: 0 }
    }

    /// Pays for some pages, and sleeps whenever the limit is reached. The caller must hold no latch.
    pub async fn charge(&mut self, pages: u32) -> Result<()> {
        let CostDelay { delay, limit, page_cost } = self.cost;
        if delay.is_zero() {
            return Ok(());
        }
        for _ in 0..pages {
            self.balance += page_cost;
            if self.balance >= limit {
                let delays = f64::from(std::mem::take(&mut self.balance)) / f64::from(limit.max(1));
                let sleep = self.proc.clock().sleep(delay.mul_f64(delays.min(LONGEST_SLEEP)));
                self.proc.wait(WaitEvent::VacuumDelay, sleep).await?;
            }
        }
        Ok(())
    }
}

//! A cache of the inner rows of a nested loop, by what they depend on in the outer row.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tuplock_base::Result;
use tuplock_planner::explain::Counter;
use tuplock_planner::{Operator, OperatorKind, Slot, hash_memory};
use tuplock_types::{Datum, row};

use super::{Output, RowSet};

/// What an entry costs besides its rows.
const ENTRY_BYTES: u64 = 80;

struct Cache {
    slots: Rc<[Slot]>,
    entries: FxHashMap<Vec<Datum>, Entry>,
    bytes: u64,
    /// Counts the lookups.
    clock: u64,
}

struct Entry {
    rows: Rc<RowSet>,
    used_at: u64,
}

pub async fn run(out: Output<'_>, operator: &Operator) -> Result<()> {
    let OperatorKind::Memoize { input, keys, is_binary, is_single_row } = &operator.kind else { return Ok(()) };
    let (execution, mut key) = (out.execution, Vec::new());
    execution.eval_all(keys, &mut key).await?;
    if *is_binary && !key.iter().all(|it| matches!(it, Datum::Int(_) | Datum::Text(_) | Datum::Null)) {
        key = vec![row::to_bytes(&key).into()];
    }
    let cache = execution.kept(operator).unwrap_or_else(|| {
        let empty = Cache { slots: execution.slots(input).into(), entries: FxHashMap::default(), bytes: 0, clock: 0 };
        execution.keep(operator, RefCell::new(empty))
    });
    let slots = cache.borrow().slots.clone();
    let found = cache.borrow_mut().find(&key);
    if let Some(rows) = found {
        out.count(Counter::CacheHits, 1);
        return out.replay(&slots, rows.iter()).await;
    }
    out.count(Counter::CacheMisses, 1);
    let room = hash_memory(&execution.backend.session.settings.planner()) as u64;
    let (mut rows, mut read) = (execution.open(input), RowSet::new(slots.len()));
    // An entry is made only of all the rows for its key. A reader that stops early leaves none.
    while rows.next(execution).await? {
        if read.bytes() <= room {
            read.push(execution.values(&slots));
        }
        if *is_single_row {
            cache.borrow_mut().add(out, key, read, room);
            return out.emit().await;
        }
        out.emit().await?;
    }
    cache.borrow_mut().add(out, key, read, room);
    Ok(())
}

impl Cache {
    fn find(&mut self, key: &[Datum]) -> Option<Rc<RowSet>> {
        self.clock += 1;
        let entry = self.entries.get_mut(key)?;
        entry.used_at = self.clock;
        Some(entry.rows.clone())
    }

    fn add(&mut self, out: Output<'_>, key: Vec<Datum>, rows: RowSet, room: u64) {
        if rows.bytes() > room {
            return;
        }
        self.bytes += ENTRY_BYTES + rows.bytes();
        self.entries.insert(key, Entry { rows: Rc::new(rows), used_at: self.clock });
        out.peak(Counter::Memory, self.bytes);
        if self.bytes > room {
            // The older half goes at once, so that a hit need not maintain a list.
            let mut ages: Vec<u64> = self.entries.values().map(|it| it.used_at).collect();
            let (count, middle) = (ages.len(), ages.len() / 2);
            let oldest_kept = *ages.select_nth_unstable(middle).1;
            self.entries.retain(|_, it| it.used_at >= oldest_kept);
            self.bytes = self.entries.values().map(|it| ENTRY_BYTES + it.rows.bytes()).sum();
            out.count(Counter::CacheEvictions, (count - self.entries.len()) as u64);
        }
    }
}

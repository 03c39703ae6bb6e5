//! Which work a table is due for.

use tuplock_catalog::{Coverage, Persistence, Relation};
use tuplock_settings::VacuumSettings;
use tuplock_storage::{Heap, Node};
use tuplock_types::parse_bool;

/// A table with this many dead rows is vacuumed without waiting for the naptime.
const DEAD_BACKLOG: u64 = 20_000;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Needs {
    pub vacuum: bool,
    pub analyze: bool,
    /// The table is past its maximum age.
    pub wraparound: bool,
    /// The table has a backlog, so its vacuum does not wait for the naptime.
    pub backlog: bool,
    /// The backlog is a danger to memory, so its vacuum has no cost delay.
    pub haste: bool,
}

impl Needs {
    pub fn or(self, other: Needs) -> Needs {
        Needs {
            vacuum: self.vacuum || other.vacuum,
            analyze: self.analyze || other.analyze,
            wraparound: self.wraparound || other.wraparound,
            backlog: self.backlog || other.backlog,
            haste: self.haste || other.haste,
        }
    }

    pub fn of(node: &Node, table: &Relation, heap: &Heap, settings: &VacuumSettings, keeps_imported: bool) -> Needs {
        let stats = heap.stats();
        // By an imported count, a small table would gather millions of dead rows.
        let rows =
            if keeps_imported { stats.live_tuples as f64 } else { table.statistics.lock().tuples.unwrap_or(0.0) };
        let threshold = |kind: &str, base: f64, scale_factor: f64| {
            let base = table.number(&format!("autovacuum_{kind}_threshold")).unwrap_or(base);
            let scale_factor = table.number(&format!("autovacuum_{kind}_scale_factor")).unwrap_or(scale_factor);
            if base < 0.0 { f64::INFINITY } else { base + scale_factor * rows }
        };
        let most_dead = threshold("vacuum", settings.threshold.into(), settings.scale_factor).min(threshold(
            "vacuum_max",
            settings.max_threshold.into(),
            0.0,
        ));
        let most_inserts = threshold("vacuum_insert", settings.insert_threshold.into(), settings.insert_scale_factor);
        let most_changes = threshold("analyze", settings.analyze_threshold.into(), settings.analyze_scale_factor);
        // These two tests apply even with `autovacuum` off.
        let (holds_back, is_old) = (node.is_held_back_by(heap), is_too_old(node, table, heap, settings));
        let is_enabled = settings.autovacuum
            && table.persistence != Persistence::Temporary
            && (is_old || table.option("autovacuum_enabled").and_then(parse_bool) != Some(false));
        let exceeds = |count: u64, most: f64| is_enabled && count as f64 > most;
        let has_dead = exceeds(stats.dead_tuples, most_dead);
        let has_many_dead = has_dead && stats.dead_tuples >= DEAD_BACKLOG;
        let is_mostly_dead = has_many_dead && stats.dead_tuples > stats.live_tuples;
        // PostgreSQL leaves temporary tables alone, so their vacuum must give way.
        let wraparound = is_old && table.persistence != Persistence::Temporary;
        Needs {
            vacuum: holds_back || is_old || has_dead || exceeds(stats.inserts_since_vacuum, most_inserts),
            analyze: !keeps_imported && exceeds(stats.changes_since_analyze, most_changes),
            wraparound,
            backlog: holds_back || has_many_dead,
            haste: holds_back && !wraparound
                || is_mostly_dead && table.option("autovacuum_vacuum_cost_delay").is_none(),
        }
    }
}

pub fn has_imported_statistics(table: &Relation) -> bool {
    let mut of_columns = table.columns.iter().flat_map(|it| Coverage::ALL.map(|coverage| it.statistics_of(coverage)));
    table.statistics.lock().is_imported || of_columns.any(|it| it.is_some_and(|it| it.is_imported))
}

fn is_too_old(node: &Node, table: &Relation, heap: &Heap, settings: &VacuumSettings) -> bool {
    let ((xid, multixact), counters) = (heap.frozen_below(), node.counters());
    let most = |option: &str, most: u32| u64::from(table.number(option).unwrap_or(most).min(most));
    counters.next_xid.0.saturating_sub(xid.0) > most("autovacuum_freeze_max_age", settings.freeze_max_age)
        || counters.next_multixact.0.saturating_sub(multixact.0)
            > most("autovacuum_multixact_freeze_max_age", settings.multixact_freeze_max_age)
}

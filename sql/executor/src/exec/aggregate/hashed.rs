//! Groups rows in a hash table for each grouping set.

use tuplock_base::Result;
use tuplock_planner::explain::Counter;
use tuplock_planner::{GroupingMethod, Operator, Rollup};
use tuplock_types::Datum;

use super::{Grouper, Groups};
use crate::exec::RowSet;
use crate::exec::group_table::GroupTable;

pub struct Hashed {
    set: usize,
    /// Positions among the aggregation's keys.
    keys: Vec<usize>,
    /// Holds the current row's key. It is `None` if that is all the aggregation's keys, in their order.
    key: Option<Vec<Datum>>,
    table: GroupTable,
    first_rows: RowSet,
    order: Vec<u32>,
}

pub fn tables(grouper: &Grouper<'_>, operator: &Operator) -> Vec<Hashed> {
    let (execution, plan) = (grouper.out.execution, grouper.plan);
    let expected = |it: &Rollup| if let GroupingMethod::Hashed { groups } = it.method { Some(groups) } else { None };
    let hashed = plan.rollups.iter().filter_map(|it| Some((it, expected(it)?)));
    let table = |(number, (rollup, groups)): (usize, (&Rollup, f64))| {
        let most = plan.most_expected_groups(&execution.backend.session.settings.planner());
        Hashed {
            set: rollup.sets.first().map_or(0, |it| it.0),
            keys: rollup.keys.clone(),
            key: (!rollup.keys.iter().copied().eq(0..plan.keys.len())).then(Vec::new),
            table: GroupTable::new(rollup.keys.len(), groups.min(most), execution.kept.note(operator, number)),
            first_rows: RowSet::new(grouper.slots.len()),
            order: Vec::new(),
        }
    };
    hashed.enumerate().map(table).collect()
}

impl Hashed {
    /// Makes the group of the row in the frame the current one.
    #[inline]
    pub fn find(&mut self, grouper: &Grouper<'_>, groups: &mut Groups, keys: &[Datum]) {
        if let Some(key) = &mut self.key {
            key.clear();
            key.extend(self.keys.iter().map(|it| keys[*it].clone()));
        }
        let (group, is_new) = self.table.find_or_add(self.key.as_deref().unwrap_or(keys));
        if is_new {
            self.first_rows.push(grouper.out.execution.values(&grouper.slots));
            groups.states.extend(grouper.start());
        }
        groups.current = group * grouper.aggregators.len();
    }
}

/// Call this after the last row.
pub async fn finish(grouper: &Grouper<'_>, operator: &Operator, tables: &mut [Hashed]) -> Result<()> {
    grouper.out.peak(Counter::Memory, tables.iter().map(|it| it.table.bytes() + it.first_rows.bytes()).sum());
    for (number, hashed) in tables.iter_mut().enumerate() {
        hashed.order = hashed.table.order(grouper.out.execution).await?;
        grouper.out.execution.kept.set_note(operator, number, hashed.table.size());
    }
    Ok(())
}

pub async fn emit(grouper: &Grouper<'_>, tables: &[Hashed], groups: &[Groups]) -> Result<()> {
    for (hashed, groups) in tables.iter().zip(groups) {
        let mut keys = vec![Datum::Null; grouper.plan.keys.len()];
        for group in hashed.order.iter().map(|it| *it as usize) {
            if grouper.plan.sets.is_some() {
                hashed.keys.iter().zip(hashed.table.key(group)).for_each(|(key, value)| keys[*key].assign(value));
            }
            let states = &groups.states[group * grouper.aggregators.len()..];
            grouper.emit(hashed.set, &keys, hashed.first_rows.row(group), states).await?;
        }
    }
    Ok(())
}

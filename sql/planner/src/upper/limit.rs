//! `FOR UPDATE`, `LIMIT` and `OFFSET`.

use std::rc::Rc;

use tuplock_analyze::{Stop, barrier};
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, Query, SystemColumn};
use tuplock_types::{Datum, Type};

use super::{Candidate, Candidates, Steps};
use crate::cost::{self, Cost};
use crate::search::Keys;
use crate::{LockedTable, Operator, OperatorKind};

/// A limit that is not known yet is taken to be this share of the rows.
const UNKNOWN_SHARE: f64 = 0.1;

/// Each number is there if it has any effect, and has a value if that is known.
pub struct LimitStep {
    offset: Option<Option<f64>>,
    count: Option<Option<f64>>,
}

impl LimitStep {
    pub fn of(query: &mut Query) -> LimitStep {
        query.offset.take_if(|it| barrier::is_fence(it) || matches!(it.as_const(), Some(Datum::Null | Datum::Int(0))));
        query.limit.take_if(|it| it.as_const().is_some_and(Datum::is_null) && !query.with_ties);
        let number = |expr: &Expr, least: i64| Some(expr.as_const()?.non_null()?.as_int().max(least) as f64);
        LimitStep {
            offset: query.offset.as_ref().map(|it| number(it, 0)),
            count: query.limit.as_ref().map(|it| number(it, 1)),
        }
    }

    pub fn is_given(&self) -> bool {
        self.offset.is_some() || self.count.is_some()
    }

    /// Returns how many rows it reads, if that is known.
    pub fn rows(&self) -> Option<f64> {
        Some(self.count?? + self.offset.unwrap_or(Some(0.0))?)
    }

    /// Returns the share or the number of rows that it reads, if its own reader wants that of `wanted`.
    pub fn fraction(&self, wanted: f64) -> f64 {
        let is_number = |fraction: f64| fraction >= 1.0;
        if self.count.is_some() {
            let own = self.rows().unwrap_or(UNKNOWN_SHARE);
            return match (is_number(wanted), is_number(own)) {
                (true, false) => wanted,
                (a, b) if a == b && wanted > 0.0 => wanted.min(own),
                _ => own,
            };
        }
        let Some(skipped) = self.offset.filter(|_| wanted > 0.0).map(|it| it.unwrap_or(UNKNOWN_SHARE)) else {
            return wanted;
        };
        match (is_number(wanted), is_number(skipped)) {
            (true, true) => wanted + skipped,
            (false, false) if wanted + skipped >= 1.0 => 0.0,
            (false, false) => wanted + skipped,
            _ => wanted.min(skipped),
        }
    }
}

impl Steps<'_> {
    pub(super) fn locked_and_limited(&self, plans: Candidates, limit: &LimitStep) -> Result<Candidates, Stop> {
        let (planner, query, mut all) = (self.planner, self.query, self.candidates());
        for Candidate { mut root, mut order } in plans.all {
            let tables = self.locked_tables()?;
            if !tables.is_empty() {
                let estimate = root.estimate.plus(Cost::per_row(planner.settings.cpu_tuple_cost), root.estimate.rows);
                // A row that has changed during a wait may be out of order.
                (root, order) =
                    (Operator::over(root, estimate, |input| OperatorKind::LockRows { input, tables }), Keys::new());
            }
            if limit.is_given() {
                let (offset, count) =
                    (planner.optional_program(query.offset.clone())?, planner.optional_program(query.limit.clone())?);
                let ties = planner
                    .programs(query.order_by.iter().filter(|_| query.with_ties).map(|key| query.column(key.target)))?;
                let estimate = cost::limited(root.estimate, limit.offset, limit.count);
                root = Operator::over(root, estimate, |input| OperatorKind::Limit { input, offset, count, ties });
            }
            all.add(Candidate { root, order });
        }
        Ok(all)
    }

    pub(super) fn first_row(&self, input: Rc<Operator>) -> Result<Rc<Operator>, Stop> {
        let (count, estimate) =
            (Some(self.planner.program(one())?), cost::limited(input.estimate, None, Some(Some(1.0))));
        Ok(Operator::over(input, estimate, |input| OperatorKind::Limit {
            input,
            offset: None,
            count,
            ties: Vec::new(),
        }))
    }

    fn locked_tables(&self) -> Result<Vec<LockedTable>, Stop> {
        let (planner, query, mut tables) = (self.planner, self.query, Vec::new());
        for table in self.level.bases.iter().filter_map(|it| it.item.table()).filter(|_| query.modify().is_none()) {
            let (Some(lock), source) = (table.written.row_lock, table.written.source) else { continue };
            let segment = planner.segment_slot(source);
            let counts = query
                .limit
                .iter()
                .chain(&query.offset)
                .filter(|_| segment.is_some() && query.limit.is_some() && !query.with_ties);
            tables.push(LockedTable {
                source,
                relation: table.relation.clone(),
                lock,
                tid: planner.system_slot(source, SystemColumn::Ctid),
                table: planner.table_slot(&table.written),
                segment,
                limit: planner.programs(counts.cloned())?,
            });
        }
        tables.sort_by_key(|table| table.lock.rank);
        Ok(tables)
    }
}

pub fn one() -> Expr {
    Expr::constant(1.into(), Type::INT8)
}

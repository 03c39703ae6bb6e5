//! Grouping, aggregates and windows.

use std::rc::Rc;

use tuplock_catalog::tree::{AggregateCall, Frame, GroupingSets, Order, Source, Window};

use crate::{Operator, Program, SortKeys, UserAggregatePlan};

/// Groups rows. With no aggregates it only removes duplicates. Each group keeps its first row.
pub struct Aggregation {
    pub input: Rc<Operator>,
    pub keys: Vec<Program>,
    /// What grouping sets show for the keys, if any of those is a sort key.
    pub key_values: Vec<Program>,
    /// The source whose columns are the aggregates. There is none if only duplicates are removed.
    pub source: Option<Source>,
    pub aggregates: Vec<AggregatePlan>,
    pub sets: Option<GroupingSets>,
    /// Without grouping sets there is one. The sorted ones yield their groups first, and then the hashed ones.
    pub rollups: Vec<Rollup>,
}

/// Sets of keys that one order of the rows, or one hash table, serves.
pub struct Rollup {
    /// Positions among the aggregation's keys.
    pub keys: Vec<usize>,
    /// The sets, longest first. Each is a position among the grouping sets, and how many of `keys` it has.
    pub sets: Vec<(usize, usize)>,
    pub method: GroupingMethod,
}

pub enum GroupingMethod {
    /// The input comes in the order of the keys, if there are any.
    Presorted,
    /// The rows are sorted again, in this order of the keys, from the order that the last sorted rollup had.
    Sorted(Vec<Order>),
    /// The number of groups that the planner expects decides the size of the table, and so the order of the groups.
    Hashed { groups: f64 },
}

pub struct AggregatePlan {
    pub call: AggregateCall,
    pub args: Vec<Program>,
    pub order_by: SortKeys,
    /// For each sort key, the argument that it is, if any. It is then computed only once.
    pub sorted_args: Vec<Option<usize>>,
    pub filter: Option<Program>,
    /// Each group's rows come in the order that its `ORDER BY` or `DISTINCT` needs.
    pub is_presorted: bool,
    /// The steps, if a user has defined the aggregate.
    pub defined: Option<Rc<UserAggregatePlan>>,
}

pub struct WindowPlan {
    pub input: Rc<Operator>,
    pub window: Window,
    pub partition_by: Vec<Program>,
    pub order_by: Vec<Program>,
    pub frame: Frame<Program>,
    pub calls: Vec<AggregatePlan>,
    /// Conditions on ranking or counting calls that, once false, stay false for the rest of the partition.
    pub run_conditions: Vec<Program>,
    /// No other window is computed above this one, so the rows that fail a run condition are dropped at once.
    pub is_top: bool,
}

impl Aggregation {
    /// Returns whether all its groups are in hash tables.
    pub fn is_hashed(&self) -> bool {
        self.rollups.iter().all(Rollup::is_hashed)
    }
}

impl Rollup {
    pub fn is_hashed(&self) -> bool {
        matches!(self.method, GroupingMethod::Hashed { .. })
    }
}

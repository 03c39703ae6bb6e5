//! What the planner needs of a session.

use tuplock_base::Result;
use tuplock_catalog::tree::Expr;
use tuplock_catalog::{DeclaredFunction, Function, NameScope, Relation, RelationLocks};
use tuplock_settings::PlannerSettings;
use tuplock_storage::ScanDirection;
use tuplock_types::Datum;

pub trait PlannerContext: NameScope + RelationLocks {
    fn settings(&self) -> PlannerSettings;

    /// Returns the table's counts in `pg_class`.
    fn counts(&self, table: &Relation) -> tuplock_catalog::Statistics {
        *table.statistics.lock()
    }

    /// Returns how many pages a table has now, on all nodes together.
    fn pages(&self, table: &Relation) -> Result<u32>;

    /// Returns how many pages an index has now, and how many levels above its leaves.
    fn index_shape(&self, index: &Relation) -> Result<(u32, u32)>;

    /// Returns whether this transaction may search an index that is valid.
    fn may_search(&self, index: &Relation) -> bool;

    /// Returns the first value that is not null which a scan would find in a B-tree's first key, among the rows that
    /// any transaction may see. It takes no lock and never waits.
    fn index_end(&self, _table: &Relation, _index: &Relation, _direction: ScanDirection) -> Option<Datum> {
        None
    }

    /// Returns the expression that is all of an SQL function's body, with a parameter for each argument of the call.
    fn only_expression(&self, _function: &Function, _call: &Expr) -> Result<Option<Expr>> {
        Ok(None)
    }

    /// Returns what a user's stable function of constants yields now, if that is known. It is only fit for an estimate.
    fn stable_value(&self, _call: &Expr) -> Option<Datum> {
        None
    }

    /// Returns whether the rows are on segments, so that the plan must go there.
    fn is_dispatcher(&self) -> bool;

    /// Calls a system function that neither waits nor yields rows.
    fn call(&self, function: &DeclaredFunction, args: &[Datum]) -> Result<Datum>;
}

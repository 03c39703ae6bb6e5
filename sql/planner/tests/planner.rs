//! Tests of the planner that need no engine.

#[path = "../../analyze/tests/binder/context.rs"]
mod context;

use tuplock_analyze::{RelationLock, Stop};
use tuplock_base::{Error, Result};
use tuplock_catalog::partition::{Bound, Strategy, edge};
use tuplock_catalog::tree::{Expr, Node, Order, Source, Var};
use tuplock_catalog::{
    DeclaredFunction, Index, IndexKey, IndexState, Partition, PartitionKey, Relation, RelationKind, Statistics,
};
use tuplock_lockmgr::LockMode;
use tuplock_planner::{Expansion, PlannerContext, explain};
use tuplock_settings::PlannerSettings;
use tuplock_types::{Datum, IndexMethod, Type, Typmod};

use context::Context;

impl PlannerContext for Context {
    fn settings(&self) -> PlannerSettings {
        self.settings.planner()
    }

    fn pages(&self, table: &Relation) -> Result<u32> {
        Ok(table.statistics.lock().pages)
    }

    fn index_shape(&self, index: &Relation) -> Result<(u32, u32)> {
        let table = *self.catalog.open(index.require_index()?.table)?.statistics.lock();
        let leaves = (table.tuples.unwrap_or(0.0) / 366.0).ceil() as u32;
        Ok((leaves + 1, u32::from(leaves > 1)))
    }

    fn may_search(&self, _: &Relation) -> bool {
        true
    }

    fn is_dispatcher(&self) -> bool {
        false
    }

    fn call(&self, _: &DeclaredFunction, _: &[Datum]) -> Result<Datum> {
        Err(Error::unsupported("a system function"))
    }
}

/// Plans a statement, and returns the title of its top step in `EXPLAIN`.
fn plan(context: &Context, sql: &str) -> Result<String, Stop> {
    let query = context.analyze(sql)?;
    let parents = Node::Query(&query).tables().into_iter().filter(|it| context.catalog.has_children(it.oid));
    let parents = parents.map(|it| (it.oid, context.catalog.clone())).collect();
    let plan = tuplock_planner::plan(
        context,
        query.clone(),
        tuplock_planner::Reading::Whole,
        &mut Expansion { parents, ..Expansion::default() },
    )?;
    let subject = explain::Subject { plan: &plan, query: &query, meters: &explain::Meters::default() };
    let options = explain::Options { costs: false, ..explain::Options::parse(&[])? };
    Ok(explain::print(options.format, vec![(explain::describe(context, subject, options)?, None)]).remove(0))
}

fn id() -> Expr {
    Expr::var(Var { source: Source::ROW, column: 0 }, Type::INT4, Typmod::NONE)
}

/// Makes a table `t` of this size, with a unique index on `id`.
fn indexed_table(pages: u32, rows: f64) -> Context {
    let mut context = Context::with_tables(&["t"]);
    let table = context.oid("t");
    *context.catalog.open(table).unwrap().statistics.lock() = Statistics::counted(pages, rows);
    let kind = RelationKind::Index(Index {
        table,
        method: IndexMethod::BTREE,
        keys: vec![IndexKey {
            expr: id(),
            order: Order::ASCENDING,
            operator_class: None,
            class_options: Vec::new(),
            collation: None,
        }],
        included: Vec::new(),
        predicate: None,
        unique: true,
        exclusion: Vec::new(),
        nulls_distinct: true,
        state: IndexState::Valid,
        clustered: false,
        usable_after: None,
    });
    context.add(Relation { kind, ..context.table("t_id") });
    context
}

/// Makes a table `p` whose partitions `p0`, `p10` and `p20` each hold ten values of `id`. The last is the oldest.
fn partitioned_table() -> Context {
    let mut context = Context::with_tables(&[]);
    let mut parent = context.table("p");
    parent.edit_table(|it| {
        it.partition_key = Some(PartitionKey { strategy: Strategy::Range, keys: vec![id()], collations: Vec::new() })
    });
    context.add(parent);
    for start in [20, 10, 0] {
        let mut child = Relation { parents: vec![context.oid("p")], ..context.table(&format!("p{start}")) };
        let bound = Bound::Range { from: edge(&[Datum::Int(start)]), to: edge(&[Datum::Int(start + 10)]) };
        child.edit_table(|it| it.partition = Some(Partition::new(bound, Vec::new())));
        context.add(child);
    }
    context
}

#[test]
fn an_index_is_searched_only_in_a_large_table() {
    assert_eq!(plan(&indexed_table(1, 5.0), "SELECT n FROM t WHERE id = 1").unwrap(), "Seq Scan on t");
    let large = indexed_table(500, 100_000.0);
    assert_eq!(plan(&large, "SELECT n FROM t WHERE id = 1").unwrap(), "Index Scan using t_id on t");
    assert_eq!(plan(&large, "SELECT id FROM t WHERE n = 1").unwrap(), "Seq Scan on t");
}

#[test]
fn a_setting_outweighs_the_size_of_a_table() {
    let small = indexed_table(1, 5.0);
    small.set("enable_seqscan", "off");
    assert_eq!(plan(&small, "SELECT n FROM t WHERE id = 1").unwrap(), "Index Scan using t_id on t");
}

#[test]
fn only_the_partitions_that_may_match_are_locked_in_the_order_of_their_bounds() {
    let context = partitioned_table();
    assert_eq!(plan(&context, "SELECT FROM p WHERE id >= 15").unwrap(), "Append");
    assert_eq!(context.release_locks(), ["p AccessShare", "p10 AccessShare", "p20 AccessShare"]);
    context.set("enable_partition_pruning", "off");
    plan(&context, "SELECT FROM p WHERE id >= 15 FOR UPDATE").unwrap();
    assert_eq!(context.release_locks(), ["p RowShare", "p0 RowShare", "p10 RowShare", "p20 RowShare"]);
}

#[test]
fn a_busy_partition_stops_the_planner_unless_it_is_pruned() {
    let mut context = partitioned_table();
    context.busy = "p10";
    let Err(Stop::MustWait(lock)) = plan(&context, "SELECT (SELECT sum(n) FROM p)") else { panic!("it did not stop") };
    assert_eq!(lock, RelationLock { oid: context.oid("p10"), mode: LockMode::AccessShare, at: None });
    assert_eq!(context.release_locks(), ["p AccessShare", "p0 AccessShare"]);
    assert_eq!(plan(&context, "SELECT FROM p WHERE id = 25").unwrap(), "Seq Scan on p20 p");
}

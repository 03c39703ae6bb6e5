//! The queries of views, and the statements in the bodies of functions.

use tuplock_storage::{LockStrength, WaitPolicy};
use tuplock_syntax::ast::GroupItem;

use crate::tree::*;

records! {
    StoredQuery { "query" query, "sources" sources }
    Query {
        "output" output, "ctes" ctes, "from" from, "filter" filter, "grouping" grouping, "windows" windows = Vec::new(),
        "set_calls" set_calls, "targets" targets, "width" width, "order_by" order_by, "distinct" distinct,
        "offset" offset, "limit" limit, "with_ties" with_ties, "has_locking_clause" has_locking_clause,
        "is_call" is_call = false, "distinct_on" distinct_on,
    }
    DistinctOn { "written_sort_keys" written_sort_keys }
    Target { "name" name, "expr" expr, "origin" origin }
    SortKey { "target" target, "order" order }
    Cte {
        "name" name, "query" query, "materialized" materialized, "hidden_names" hidden_names = Vec::new(),
        "is_recursive" is_recursive = false, "traversal" traversal,
    }
    Traversal { "search" search, "cycle" cycle }
    Search { "is_breadth_first" is_breadth_first, "columns" columns, "sequence" sequence }
    Cycle { "columns" columns, "mark" mark, "closing" closing, "default" default, "path" path }
    Grouping { "keys" keys, "source" source, "aggregates" aggregates, "having" having, "sets" sets }
    GroupingSets { "source" source, "written" written, "distinct" distinct, "sets" sets, "calls" calls }
    AggregateCall { "routine" routine, "args" args, "distinct" distinct, "order_by" order_by, "filter" filter, "ty" ty }
    SetCall {
        "source" source, "routine" routine, "args" args, "columns" columns, "spread" spread, "spelling" spelling,
    }
    Spread { "ty" ty, "fields" fields }
    Alias { "name" name, "columns" columns }
    Table {
        "source" source, "oid" oid, "alias" alias, "mode" mode, "row_lock" row_lock, "privileges" privileges,
        "read_by" read_by, "only" only = false, "column_aliases" column_aliases = Vec::new(), "sample" sample,
    }
    Sample { "takes_pages" takes_pages, "percent" percent, "seed" seed }
    RowLock { "mode" mode, "wait" wait, "rank" rank }
    Join { "kind" kind, "left" left, "right" right, "on" on, "spelling" spelling = JoinSpelling::default() }
    JoinSpelling {
        "has_keyword" has_keyword, "using" using, "has_computed_column" has_computed_column, "using_alias" using_alias,
        "alias" alias, "column_aliases" column_aliases,
    }
    SetOperation { "source" source, "operator" operator, "all" all, "left" left, "right" right }
    Window {
        "source" source, "name" name, "base" base, "partition_by" partition_by, "order_by" order_by, "frame" frame,
        "calls" calls,
    }
    Frame { "unit" unit, "start" start, "end" end, "exclude" exclude, "between" between }
    Edge<Expr> { "side" side, "offset" offset }

    Modify {
        "target" target, "input" input, "filter" filter, "action" action, "results" results,
        "view_row" view_row = Vec::new(), "checks" checks = Vec::new(); policy_checks = Vec::new()
    }
    ViewCheck { "view" view, "condition" condition, "cascades" cascades }
    Results { "row" row, "old" old, "new" new, "action" action }
    Insert { "values" values, "overriding" overriding }
    Assignments { "shared" shared, "columns" columns }
    KeyDemand { "key" key, "collation" collation, "operator_class" operator_class }
    OnConflict { "arbiter" arbiter, "excluded" excluded, "update" update }
    Merge { "matches" matches, "clauses" clauses }
    MergeClause { "when" when, "condition" condition, "action" action }
}

choices! {
    From {
        "Nothing" Nothing, "Table" Table(table), "Query" Query { "query" query, "alias" alias },
        "Cte" Cte { "source" source, "cte" cte, "alias" alias },
        "Functions" Functions { "calls" calls, "ordinality" ordinality, "alias" alias },
        "Values" Values { "source" source, "rows" rows }, "SetOperation" SetOperation(operation), "Join" Join(join),
        "Modify" Modify(modify),
    }
    JoinKind { "Inner" Inner, "Left" Left, "Right" Right, "Full" Full, "Semi" Semi, "Anti" Anti }
    SetOperator { "Union" Union, "RecursiveUnion" RecursiveUnion { "cte" cte }, "Intersect" Intersect, "Except" Except }
    GroupItem<usize> { "Keys" Keys(keys), "Rollup" Rollup(lists), "Cube" Cube(lists, position), "Sets" Sets(items) }
    LockStrength { "KeyShare" KeyShare, "Share" Share, "NoKeyUpdate" NoKeyUpdate, "Update" Update }
    WaitPolicy { "Block" Block, "Skip" Skip, "Error" Error }
    FrameUnit { "Range" Range, "Rows" Rows, "Groups" Groups }
    FrameExclusion { "NoOthers" NoOthers, "CurrentRow" CurrentRow, "Group" Group, "Ties" Ties }
    Side { "Preceding" Preceding, "Current" Current, "Following" Following }

    Action { "Insert" Insert(insert, on_conflict), "Update" Update(values), "Delete" Delete, "Merge" Merge(merge) }
    Overriding { "System" System, "User" User }
    Arbiter { "Any" Any, "Constraint" Constraint(oid), "Keys" Keys { "keys" keys, "predicate" predicate, "demands" demands = Vec::new() } }
    MergeCase { "Matched" Matched, "NotMatchedBySource" NotMatchedBySource, "NotMatchedByTarget" NotMatchedByTarget }
    MergeAction { "Insert" Insert(insert), "Update" Update(values), "Delete" Delete, "Nothing" Nothing }
}

//! Queries that name one row by its key. Every plan of such a query does the same.

use tuplock_base::Oid;
use tuplock_catalog::Catalog;
use tuplock_catalog::tree::{Action, Comparison, Expr, From, Node, Query, Table};
use tuplock_storage::{LockStrength, WaitPolicy};

/// Returns the table if the query reads no other, and fixes each column of a unique key of it. Also says whether the query
/// has no condition besides.
pub fn read_by_key<'q>(catalog: &Catalog, query: &'q Query) -> Option<(&'q Table, bool)> {
    let (from, filter) = query.modify().map_or((&query.from, &query.filter), |it| (&it.input, &it.filter));
    let (From::Table(table), Some(filter)) = (from, filter) else { return None };
    let fixed = |column: &Expr, value: &Expr| {
        let is_fixed = !value.is_volatile() && Node::Expr(value).vars().iter().all(|it| it.source != table.source);
        column.without_relabeling().as_var().filter(|it| is_fixed && it.source == table.source).map(|it| it.column)
    };
    let terms = filter.clone().into_conjuncts();
    let equalities = terms.iter().filter_map(Expr::as_comparison).filter(|it| it.0 == Comparison::Eq);
    let columns: Vec<usize> = equalities.filter_map(|(_, a, b)| fixed(a, b).or_else(|| fixed(b, a))).collect();
    let indexes = catalog.indexes(table.oid).filter(|(_, it)| it.unique && it.predicate.is_none());
    let key = indexes.filter_map(|(_, it)| it.key_columns()).find(|key| key.iter().all(|it| columns.contains(it)))?;
    let reads_other =
        Node::Query(query).any(|node| matches!(node, Node::From(From::Table(it)) if it.source != table.source));
    (!reads_other).then_some((table, terms.len() == key.len()))
}

/// See [`ProcEvent::TakesRowByKey`](tuplock_lockmgr::ProcEvent::TakesRowByKey).
pub fn takes_row_by_key(catalog: &Catalog, query: &Query) -> Option<Oid> {
    let (table, _) =
        read_by_key(catalog, query).filter(|(it, is_only_key)| *is_only_key && !catalog.has_children(it.oid))?;
    let is_plain = match query.modify().map(|it| &it.action) {
        Some(Action::Update(assignments)) => {
            let indexes = catalog.indexes(table.oid);
            let keys = indexes.filter(|(own, it)| it.unique || catalog.constraint_of_index(own.oid).is_some());
            let columns = &catalog.relation(table.oid)?.columns;
            let changes = |it: usize| {
                columns.get(it).is_none_or(|it| it.is_generated()) || assignments.columns.iter().any(|set| set.0 == it)
            };
            !keys.flat_map(|(_, it)| it.columns_read()).any(changes)
        }
        Some(_) => false,
        None => table.row_lock.is_some_and(|it| it.wait == WaitPolicy::Block && it.mode >= LockStrength::NoKeyUpdate),
    };
    is_plain.then_some(table.oid)
}

//! Takes one of two scans of a table that always have the same row out of a query.

use tuplock_catalog::tree::{Expr, ExprKind, From, JoinKind, NodeMut, Query, Source};

use super::{Placeholder, conjunction, filtered, input_of, leaves};

/// Returns whether a query reads one table twice in its own `FROM`.
pub fn has_self_join(from: &From) -> bool {
    let oid = |leaf: &From| if let From::Table(table) = leaf { Some(table.oid) } else { None };
    let tables: Vec<_> = leaves(from).into_iter().filter_map(oid).collect();
    (1..tables.len()).any(|later| tables[..later].contains(&tables[later]))
}

pub fn merge_tables(query: &mut Query, placeholders: &mut [Placeholder], [gone, kept]: [Source; 2]) {
    let rename = |tree: NodeMut<'_>| {
        tree.walk(&mut |node| {
            if let NodeMut::Expr(Expr { kind: ExprKind::Var(var), .. }) = node
                && var.source == gone
            {
                var.source = kept;
            }
        })
    };
    rename(NodeMut::Query(query));
    for placeholder in placeholders {
        rename(NodeMut::Expr(&mut placeholder.expr));
        placeholder.scope.iter_mut().filter(|it| **it == gone).for_each(|it| *it = kept);
    }
    let (from, filter) = input_of(query);
    remove(from, [gone, kept]);
    let mut seen = Vec::new();
    drop_repeats(from, &mut seen);
    keep_new(filter, &mut seen);
}

fn remove(from: &mut From, [gone, kept]: [Source; 2]) {
    let From::Join(join) = from else { return };
    // The two are on different sides of a semi join only if that is as good as an inner join.
    let [left, right] = [&join.left, &join.right].map(From::sources);
    if [[gone, kept], [kept, gone]].iter().any(|[a, b]| left.contains(a) && right.contains(b)) {
        join.kind = JoinKind::Inner;
    }
    match (left == [gone], right == [gone]) {
        (true, _) if join.right != From::Nothing => {
            *from = without(join.right.take(), join.left.take(), join.on.take())
        }
        (_, true) => *from = without(join.left.take(), join.right.take(), join.on.take()),
        _ => [&mut join.left, &mut join.right].into_iter().for_each(|side| remove(side, [gone, kept])),
    }
}

/// Returns one side of a join under the conditions of the join, and of the other side.
fn without(kept: From, gone: From, on: Option<Expr>) -> From {
    filtered(kept, conjunction(super::single_rows::conditions_of(gone).into_iter().chain(on)))
}

/// The two may have had the same conditions.
fn drop_repeats(from: &mut From, seen: &mut Vec<Expr>) {
    if let From::Join(join) = from
        && join.kind == JoinKind::Inner
    {
        drop_repeats(&mut join.left, seen);
        drop_repeats(&mut join.right, seen);
        keep_new(&mut join.on, seen);
    }
}

fn keep_new(condition: &mut Option<Expr>, seen: &mut Vec<Expr>) {
    let mut terms: Vec<Expr> = condition.take().into_iter().flat_map(Expr::into_conjuncts).collect();
    terms.retain(|term| {
        let is_new = term.is_volatile() || !seen.contains(term);
        seen.push(term.clone());
        is_new
    });
    *condition = Expr::all(terms);
}

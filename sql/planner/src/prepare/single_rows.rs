//! Drops the joins with a relation that is one row with no columns.

use tuplock_catalog::tree::{Expr, From, JoinKind, Node, Source};

use super::{Placeholder, as_single_row, filtered};

pub fn remove(from: &mut From, placeholders: &mut [Placeholder]) {
    let From::Join(join) = from else { return };
    remove(&mut join.left, placeholders);
    remove(&mut join.right, placeholders);
    if join.right == From::Nothing {
        return;
    }
    let (left, right) = (row_of(&join.left), row_of(&join.right));
    // A placeholder that is computed at the row moves to the other side, which must then not read it.
    let is_read = |row: Source, reader: &From| {
        let vars = Node::From(reader).vars();
        let read = |placeholder: &Placeholder| {
            let is_inside = |it: &&Placeholder| it.scope.iter().any(|source| reader.sources().contains(source));
            let others = placeholders.iter().filter(is_inside).flat_map(|it| Node::Expr(&it.expr).vars());
            vars.iter().copied().chain(others).any(|var| var.source == placeholder.source)
        };
        placeholders.iter().any(|it| it.scope == [row] && read(it))
    };
    let has_placeholder = |row: Source| placeholders.iter().any(|it| it.scope == [row]);
    let is_unconditional = |side: &From| conditions_of(side.clone()).is_empty();
    let (row, dropped, kept) = match (join.kind, left, right) {
        (JoinKind::Inner, Some(row), _) if !is_read(row, &join.right) => (row, join.left.take(), join.right.take()),
        (JoinKind::Inner | JoinKind::Semi, _, Some(row)) => (row, join.right.take(), join.left.take()),
        (JoinKind::Left, _, Some(row))
            if !has_placeholder(row) || join.on.is_none() && is_unconditional(&join.right) =>
        {
            join.on = None;
            (row, From::Nothing, join.left.take())
        }
        _ => return,
    };
    for placeholder in placeholders.iter_mut().filter(|it| it.scope.contains(&row)) {
        placeholder.scope.retain(|source| *source != row);
        if placeholder.scope.is_empty() {
            placeholder.scope = kept.sources();
        }
    }
    *from = filtered(kept, super::conjunction(conditions_of(dropped).into_iter().chain(join.on.take())));
}

/// Returns the source, if this is a single row under any number of conditions.
fn row_of(from: &From) -> Option<Source> {
    match from {
        From::Join(join) if join.right == From::Nothing => row_of(&join.left),
        from => as_single_row(from),
    }
}

pub fn conditions_of(from: From) -> Vec<Expr> {
    let From::Join(join) = from else { return Vec::new() };
    conditions_of(join.left).into_iter().chain(join.on).collect()
}

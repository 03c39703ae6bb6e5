//! Where the recursive term of a CTE may read that CTE: once, and only where more rows cannot take any away.

use tuplock_base::{Result, error};
use tuplock_catalog::tree::{ExprKind, From, JoinKind, Node, Query, SetOperator, Source};

/// `round` is what the term reads its own rows from. `place` tells where the text has a reader.
pub fn check_references(term: &Query, name: &str, round: Source, place: impl Fn(Source) -> u32) -> Result<()> {
    let mut readers = Vec::new();
    find_readers(Node::Query(term), round, None, &mut readers);
    readers.sort_by_key(|(reader, _)| place(*reader));
    for (count, (reader, obstacle)) in readers.into_iter().enumerate() {
        if let Some(fault) = obstacle.or((count > 0).then_some("more than once")) {
            let error = error!(INVALID_RECURSION, "recursive reference to query \"{name}\" must not appear {fault}");
            return Err(error.at(place(reader)));
        }
    }
    Ok(())
}

/// Collects each reader of `round`, with the innermost construct around it that forbids it.
fn find_readers<'a>(
    node: Node<'_>,
    round: Source,
    obstacle: Option<&'a str>,
    readers: &mut Vec<(Source, Option<&'a str>)>,
) {
    // `applies` has a flag for each of the first two children.
    let (own, applies) = match node {
        Node::From(From::Cte { source, cte, .. }) if *cte == round => return readers.push((*source, obstacle)),
        Node::From(From::Join(join)) => (
            "within an outer join",
            [
                matches!(join.kind, JoinKind::Right | JoinKind::Full),
                matches!(join.kind, JoinKind::Left | JoinKind::Full),
            ],
        ),
        Node::From(From::SetOperation(it)) if it.operator == SetOperator::Intersect => {
            ("within INTERSECT", [it.all; 2])
        }
        Node::From(From::SetOperation(it)) if it.operator == SetOperator::Except => ("within EXCEPT", [it.all, true]),
        Node::Expr(expr) if matches!(expr.kind, ExprKind::Subquery(_)) => ("within a subquery", [true; 2]),
        _ => ("", [false; 2]),
    };
    for (position, child) in node.children().into_iter().enumerate() {
        find_readers(child, round, if applies.get(position) == Some(&true) { Some(own) } else { obstacle }, readers);
    }
}

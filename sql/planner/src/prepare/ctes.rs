//! The queries in `WITH` that need no plan of their own.

use tuplock_catalog::tree::{From, Node, NodeMut, Query, Source};

use super::Sources;

/// A CTE that nothing reads and that changes nothing is not even planned.
pub fn drop_unread_ctes(query: &mut Query) {
    NodeMut::Query(query).walk(&mut |node| {
        let NodeMut::Query(query) = node else { return };
        for position in (0..query.ctes.len()).rev() {
            let body = &query.ctes[position].query;
            if body.modify().is_none() && readers(query, body.output) == 0 {
                query.ctes.remove(position);
            }
        }
    });
}

fn readers(query: &Query, output: Source) -> usize {
    let mut count = 0;
    Node::Query(query)
        .walk(&mut |node| count += usize::from(matches!(node, Node::From(From::Cte { cte, .. }) if *cte == output)));
    count
}

/// A CTE with no effects that is not recursive is just a subquery, if it is read once or is `NOT MATERIALIZED`.
/// `rounds` are the recursive unions that the query stands in. Returns whether there was such a CTE.
pub fn inline_ctes(query: &mut Query, sources: &Sources, rounds: &[Source]) -> bool {
    let counts: Vec<usize> = query.ctes.iter().map(|cte| readers(query, cte.query.output)).collect();
    for (position, &count) in counts.iter().enumerate().rev() {
        let cte = &query.ctes[position];
        let must_run_once = Node::Query(&cte.query).any(|node| match node {
            Node::From(From::Modify(_)) => true,
            Node::From(From::Table(table)) => table.row_lock.is_some(),
            Node::From(From::Cte { cte, .. }) => count > 1 && rounds.contains(cte),
            node => node.is_volatile(),
        });
        if cte.materialized.unwrap_or(count > 1) || must_run_once || cte.query.last_round().is_some() {
            continue;
        }
        let body = query.ctes.remove(position).query;
        NodeMut::Query(query).walk(&mut |node| {
            if let NodeMut::From(from) = node
                && let From::Cte { source, cte, alias } = from
                && *cte == body.output
            {
                let mut copy = body.clone();
                sources.renumber(NodeMut::Query(&mut copy));
                copy.output = *source;
                **from = From::Query { query: Box::new(copy), alias: std::mem::take(alias) };
            }
        });
    }
    query.ctes.len() < counts.len()
}

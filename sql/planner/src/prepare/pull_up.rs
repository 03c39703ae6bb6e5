//! Merges the subqueries in `FROM` that only filter and project into the query around them.

use tuplock_base::{Oid, Result, memory};
use tuplock_catalog::Catalog;
use tuplock_catalog::tree::{
    Expr, ExprKind, From, JoinKind, Node, NodeMut, Query, SetOperation, SetOperator, Source, SystemColumn, Table, Var,
};
use tuplock_types::Type;

use super::{Flattened, Placeholder, Sources, filtered, input_of, is_strict, leaves, single_row, sublinks};
use crate::{PlannerContext, fold};

/// No subquery is merged into a query that has this many relations.
const MAX_RELATIONS: usize = 128;

/// A subquery that is gone, and what its columns stand for.
struct Merged {
    source: Source,
    columns: Vec<Expr>,
    scope: Vec<Source>,
    /// Whether the columns are null wherever the relations have no row.
    is_nullable: bool,
}

struct Merger<'a> {
    context: &'a dyn PlannerContext,
    sources: &'a Sources,
    flattened: &'a mut Flattened,
    /// The relations and placeholders so far, which a later subquery may read.
    seen: Vec<Source>,
}

pub fn flatten(
    context: &dyn PlannerContext,
    sources: &Sources,
    query: &mut Query,
    flattened: &mut Flattened,
) -> Result<()> {
    let catalog = context.catalog();
    flattened.range.extend(query.modify().map(|it| name_of_table(&catalog, &it.target)));
    let (from, filter) = input_of(query);
    if *from == From::Nothing {
        *from = single_row(sources.add());
    }
    // The relations that come from conditions follow those of `FROM`.
    for has_sublinks in [false, true] {
        if has_sublinks {
            sublinks::pull_up(context, sources, from, filter)?;
        }
        for entry in leaves(from).into_iter().filter_map(|it| name_of(&catalog, it)) {
            if flattened.range.iter().all(|it| it.0 != entry.0) {
                flattened.range.push(entry);
            }
        }
    }
    let merged = Merger { context, sources, flattened, seen: Vec::new() }.merge(from, 0)?;
    substitute(NodeMut::Query(query), &merged, sources);
    // Each level of subqueries can double the size of an expression.
    context.check_interrupts()?;
    memory::check()
}

/// Returns the first source of a relation, and the name that `EXPLAIN` gives it.
pub fn name_of(catalog: &Catalog, from: &From) -> Option<(Source, String)> {
    let name = match from {
        From::Table(table) => return Some(name_of_table(catalog, table)),
        From::Query { alias, .. } | From::Cte { alias, .. } | From::Functions { alias, .. } => &alias.name,
        From::Values { rows, .. } if rows.len() > 1 => "*VALUES*",
        _ => "",
    };
    Some((*from.sources().first()?, name.into()))
}

fn name_of_table(catalog: &Catalog, table: &Table) -> (Source, String) {
    (table.source, table.alias.clone().unwrap_or_else(|| catalog.name_of(table.oid).into()))
}

impl Merger<'_> {
    /// The first `outside` of the relations so far are outside the nearest outer join.
    fn merge(&mut self, from: &mut From, outside: usize) -> Result<Vec<Merged>> {
        let start = self.seen.len();
        if let From::Query { query, .. } = from {
            // A call that can be computed here leaves nothing to scan.
            query
                .targets
                .iter_mut()
                .filter(|_| query.is_call)
                .try_for_each(|it| fold::level(self.context, &mut it.expr))?;
        }
        let (source, columns) = match from {
            From::Join(join) => {
                let outside = if join.kind == JoinKind::Inner { outside } else { start };
                let mut left = self.merge(&mut join.left, outside)?;
                substitute(NodeMut::From(&mut join.right), &left, self.sources);
                let middle = self.seen.len();
                let mut right = self.merge(&mut join.right, outside)?;
                let (left_side, right_side) = (self.seen[start..middle].to_vec(), self.seen[middle..].to_vec());
                // A full join needs each operand of its condition to stay on one side, even a constant.
                if join.kind == JoinKind::Full {
                    self.make_nullable(&mut left, &left_side);
                    self.make_nullable(&mut right, &right_side);
                }
                for (on, merged) in join.on.iter_mut().map(|on| (on, [&left, &right])) {
                    merged.into_iter().for_each(|it| substitute(NodeMut::Expr(on), it, self.sources));
                }
                match join.kind {
                    JoinKind::Left | JoinKind::Anti => self.make_nullable(&mut right, &right_side),
                    JoinKind::Right => self.make_nullable(&mut left, &left_side),
                    _ => {}
                }
                left.append(&mut right);
                return Ok(left);
            }
            From::Query { query, .. } if self.can_merge(query, outside) => {
                let first_placeholder = self.flattened.placeholders.len();
                flatten(self.context, self.sources, query, self.flattened)?;
                self.seen.extend(self.flattened.placeholders[first_placeholder..].iter().map(|it| it.source));
                let merged = (query.output, query.targets.drain(..).map(|target| target.expr).collect());
                *from = filtered(query.from.take(), query.filter.take());
                merged
            }
            From::Values { source, rows } if self.can_merge_row(rows, outside) => {
                let merged = (*source, std::mem::take(&mut rows[0]));
                *source = self.sources.add();
                merged
            }
            leaf => {
                self.seen.extend(leaf.sources());
                return Ok(Vec::new());
            }
        };
        let scope = from.sources();
        self.seen.extend(&scope);
        Ok(vec![Merged { source, columns, scope, is_nullable: false }])
    }

    fn can_merge_row(&self, rows: &[Vec<Expr>], outside: usize) -> bool {
        let can_move = |value: &Expr| !value.is_volatile() && !reads(Node::Expr(value), &self.seen[..outside]);
        matches!(rows, [row] if !row.is_empty() && row.iter().all(can_move))
    }

    fn can_merge(&self, query: &Query, outside: usize) -> bool {
        if query.is_call {
            return query.from == From::Nothing && query.targets.iter().all(|it| it.expr.as_const().is_some());
        }
        // A condition that reads an earlier relation could not be tested where it must be, below an outer join.
        let is_tied = |node: &Node<'_>| match node {
            Node::From(From::Join(join)) => join.kind != JoinKind::Inner && reads(*node, &self.seen),
            Node::Expr(Expr { kind: ExprKind::Subquery(_), .. }) => reads(*node, &self.seen),
            _ => false,
        };
        query.is_simple()
            && !query.has_locking_clause
            && !matches!(&query.from, From::SetOperation(it) if !is_union_all(it))
            && !query.targets.iter().any(|target| target.expr.is_volatile())
            && self.flattened.range.len() < MAX_RELATIONS
            && !reads(Node::Query(query), &self.seen[..outside])
            && !(Node::From(&query.from).any(is_tied) || query.filter.iter().any(|it| Node::Expr(it).any(is_tied)))
    }

    /// Puts placeholders in the place of the columns that would not be null where `side` has no row.
    fn make_nullable(&mut self, merged: &mut [Merged], side: &[Source]) {
        for Merged { columns, scope, is_nullable, .. } in merged.iter_mut().filter(|it| !it.is_nullable) {
            for column in columns.iter_mut().filter(|it| !(is_strict(it) && reads(Node::Expr(it), side))) {
                let source = self.sources.add();
                let var = Expr::var(Var { source, column: 0 }, column.ty, column.typmod);
                let expr = std::mem::replace(column, var);
                self.flattened.placeholders.push(Placeholder { source, expr, scope: scope.clone() });
                self.seen.push(source);
            }
            *is_nullable = true;
        }
    }
}

fn reads(node: Node<'_>, sources: &[Source]) -> bool {
    !sources.is_empty() && node.vars().iter().any(|var| sources.contains(&var.source))
}

fn substitute(node: NodeMut<'_>, merged: &[Merged], sources: &Sources) {
    if merged.is_empty() {
        return;
    }
    node.substitute(&mut |var| {
        let mut column = merged.iter().find(|it| it.source == var.source)?.columns.get(var.column)?.clone();
        if column.has_subquery() {
            sources.renumber(NodeMut::Expr(&mut column));
        }
        Some(column)
    });
}

pub fn is_union_all(operation: &SetOperation) -> bool {
    operation.all && operation.operator == SetOperator::Union
}

/// Gives each subquery in `FROM` whose [presence](Expr::presence) is read a column for that.
pub fn add_presence_columns(statement: &mut Query) {
    let (mut read, mut added) = (Vec::new(), Vec::new());
    Node::Query(statement).walk(&mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Var(var), .. }) = node
            && var.column == SystemColumn::TableOid.position()
        {
            read.push(*var);
        }
    });
    if read.is_empty() {
        return;
    }
    NodeMut::Query(statement).walk(&mut |node| {
        if let NodeMut::From(From::Query { query, .. }) = node
            && let Some(var) = read.iter().find(|it| it.source == query.output)
        {
            query.add_columns(vec![Expr::constant(Oid::INVALID.into(), Type::OID)]);
            added.push((*var, query.column(query.width - 1)));
        }
    });
    NodeMut::Query(statement).substitute(&mut |var| added.iter().find(|it| it.0 == var).map(|it| it.1.clone()));
}

//! Rewrites one query before its joins are searched, so that as many tables as possible take part in one search.
//!
//! Beyond speed this decides behaviour. A row that changed during a wait is rechecked against the one row that it
//! was joined with, while a subquery that stayed a subquery runs again in full.
//!
//! Two shapes of `From` have a meaning of their own from here on. An inner join with `From::Nothing` on its right only
//! holds the `WHERE` of a subquery that was pulled up. `VALUES` of one empty row stands for a missing `FROM`, so that
//! there is a relation to join.

mod ctes;
mod nulls;
mod outer_join;
mod pull_up;
mod push_down;
mod self_join;
mod single_rows;
mod sources;
mod sublinks;

use tuplock_analyze::barrier;
use tuplock_base::Result;
use tuplock_catalog::tree::{
    Action, Expr, ExprKind, Form, From, Join, JoinKind, JoinSpelling, Node, NodeMut, Query, Source, Var,
};

pub use ctes::{drop_unread_ctes, inline_ctes};
pub use nulls::{forced_null, is_strict, non_null};
pub use pull_up::{add_presence_columns, is_union_all, name_of};
pub use push_down::{Pushed, drop_unread_columns, push_down, push_into_operands};
pub use self_join::{has_self_join, merge_tables};
pub use sources::Sources;
pub use sublinks::simplify_exists;

use crate::{PlannerContext, fold};

/// A column of a pulled-up subquery that an outer join must be able to null. It is computed below that join, into the
/// one column of a source of its own.
#[derive(Clone)]
pub struct Placeholder {
    pub source: Source,
    pub expr: Expr,
    /// The relations of the subquery.
    pub scope: Vec<Source>,
}

/// What [`flatten`] has learned besides the new tree.
#[derive(Default)]
pub struct Flattened {
    pub placeholders: Vec<Placeholder>,
    /// The relations in the order of PostgreSQL's range table, with those that have been merged away.
    pub range: Vec<(Source, String)>,
}

/// Pulls subqueries up, folds constants, and drops the joins that do nothing.
pub fn flatten(context: &dyn PlannerContext, sources: &Sources, query: &mut Query) -> Result<Flattened> {
    if let From::Modify(modify) = &mut query.from
        && let (Action::Merge(_), From::Join(join)) = (&modify.action, &mut modify.input)
    {
        // PostgreSQL has the target on the left, which decides between plans of equal cost.
        swap_sides(join);
    }
    let mut flattened = Flattened::default();
    pull_up::flatten(context, sources, query, &mut flattened)?;
    drop_unread_placeholders(query, &mut flattened.placeholders);
    own_expressions(NodeMut::Query(query), &mut |expr| fold::level(context, expr))?;
    flattened.placeholders.iter_mut().try_for_each(|it| fold::level(context, &mut it.expr))?;
    move_having(query);
    let (from, filter) = input_of(query);
    canonicalize(from, filter);
    outer_join::reduce(from, filter.as_ref(), &flattened.placeholders);
    single_rows::remove(from, &mut flattened.placeholders);
    Ok(flattened)
}

/// Returns the `FROM` and the `WHERE` that a query's rows come from.
pub fn input_of(query: &mut Query) -> (&mut From, &mut Option<Expr>) {
    match &mut query.from {
        From::Modify(modify) => (&mut modify.input, &mut modify.filter),
        from => (from, &mut query.filter),
    }
}

/// Visits the expressions of a query, but not those of the queries in its `WITH` or `FROM`.
fn own_expressions(node: NodeMut<'_>, visit: &mut impl FnMut(&mut Expr) -> Result<()>) -> Result<()> {
    node.children().into_iter().try_for_each(|child| match child {
        NodeMut::Expr(expr) => visit(expr),
        NodeMut::Query(_) => Ok(()),
        from => own_expressions(from, visit),
    })
}

fn drop_unread_placeholders(query: &Query, placeholders: &mut Vec<Placeholder>) {
    if placeholders.is_empty() {
        return;
    }
    let mut read = Node::Query(query).vars();
    // A placeholder reads only earlier ones.
    for position in (0..placeholders.len()).rev() {
        match read.iter().any(|var| var.source == placeholders[position].source) {
            true => read.extend(Node::Expr(&placeholders[position].expr).vars()),
            false => drop(placeholders.remove(position)),
        }
    }
}

fn canonicalize(from: &mut From, condition: &mut Option<Expr>) {
    let terms = |condition| fold::canonical_condition(condition).into_conjuncts();
    *condition =
        conjunction(condition.take().into_iter().flat_map(terms).flat_map(|it| barrier::split_marked(it, terms)));
    if let From::Join(join) = from {
        canonicalize(&mut join.left, &mut join.on);
        canonicalize(&mut join.right, &mut None);
    }
}

/// A term of `HAVING` that needs no aggregate can drop rows before they are grouped.
fn move_having(query: &mut Query) {
    let Some(grouping) = query.grouping.as_mut().filter(|it| it.having.is_some()) else { return };
    let sets = grouping.sets.iter().map(|it| it.source).chain(query.set_calls.iter().flatten().map(|it| it.source));
    let later: Vec<Source> = sets.chain([grouping.source]).collect();
    let has_total = grouping.keys.is_empty() || grouping.sets.iter().flat_map(|it| &it.sets).any(Vec::is_empty);
    let (mut kept, mut moved) = (Vec::new(), Vec::new());
    for term in grouping.having.take().map(fold::canonical_condition).into_iter().flat_map(Expr::into_conjuncts) {
        let is_late = Node::Expr(&term).vars().iter().any(|it| later.contains(&it.source));
        if is_late || term.is_volatile() || runs_subquery_for_each_row(&term) {
            kept.push(term);
            continue;
        }
        // A total has its row even if no input row passes.
        kept.extend(has_total.then(|| term.clone()));
        moved.push(term);
    }
    grouping.having = Expr::all(kept);
    query.filter = conjunction(query.filter.take().into_iter().chain(moved));
}

/// A subquery that runs only once counts as a value.
pub fn runs_subquery_for_each_row(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Subquery(it) => {
            let outer = Node::Query(&it.query).outer_sources();
            it.test.is_some() || Node::Query(&it.query).vars().iter().any(|var| outer.contains(&var.source))
        }
        _ => expr.args().iter().any(runs_subquery_for_each_row),
    }
}

pub fn conjunction(conditions: impl IntoIterator<Item = Expr>) -> Option<Expr> {
    Expr::all(conditions.into_iter().flat_map(Expr::into_conjuncts).collect())
}

fn join(kind: JoinKind, left: From, right: From, on: Option<Expr>) -> From {
    From::Join(Box::new(Join { kind, left, right, on, spelling: JoinSpelling::default() }))
}

fn filtered(from: From, filter: Option<Expr>) -> From {
    join(JoinKind::Inner, from, From::Nothing, filter)
}

pub fn single_row(source: Source) -> From {
    From::Values { source, rows: vec![Vec::new()] }
}

pub fn as_single_row(from: &From) -> Option<Source> {
    match from {
        From::Values { source, rows } if matches!(&rows[..], [row] if row.is_empty()) => Some(*source),
        _ => None,
    }
}

fn swap_sides(join: &mut Join) {
    std::mem::swap(&mut join.left, &mut join.right);
    join.kind = match join.kind {
        JoinKind::Left => JoinKind::Right,
        JoinKind::Right => JoinKind::Left,
        kind => kind,
    };
}

/// Returns the parts of `FROM` that are no joins, from left to right.
pub fn leaves(from: &From) -> Vec<&From> {
    let (mut found, mut pending) = (Vec::new(), vec![from]);
    while let Some(from) = pending.pop() {
        match from {
            From::Join(join) => pending.extend([&join.right, &join.left]),
            From::Nothing => {}
            leaf => found.push(leaf),
        }
    }
    found
}

/// Puts expressions in the place of columns. A subquery may have its plan already, so a column that one reads is
/// computed into its slot first.
pub fn with_columns(expr: &Expr, value_of: &impl Fn(Var) -> Option<Expr>) -> Expr {
    fn replace(expr: &mut Expr, value_of: &impl Fn(Var) -> Option<Expr>) {
        match &mut expr.kind {
            ExprKind::Var(var) => *expr = value_of(*var).unwrap_or_else(|| expr.clone()),
            ExprKind::Apply(_, args) => args.iter_mut().for_each(|arg| replace(arg, value_of)),
            ExprKind::Subquery(_) => {
                let mut read = Node::Expr(expr).vars();
                read.sort_unstable_by_key(|var| (var.source, var.column));
                read.dedup();
                for (var, value) in read.into_iter().filter_map(|var| Some((var, value_of(var)?))) {
                    *expr = Expr { kind: ExprKind::Apply(Form::Let(var), vec![value, expr.clone()]), ..*expr };
                }
            }
            _ => {}
        }
    }
    let mut copy = expr.clone();
    replace(&mut copy, value_of);
    copy
}

//! Checks that a grouped query reads its input only through its keys and aggregates.

use tuplock_base::{Result, error};

use super::Binder;
use super::scope::Level;
use crate::tree::{Expr, Node, Query, Source, Var};

impl Binder<'_, '_> {
    pub(super) fn check_grouping(&self, query: &Query) -> Result<()> {
        let Some(grouping) = &query.grouping else { return Ok(()) };
        let mut input = query.from.sources();
        input.retain(|source| !self.is_determined(*source, &grouping.keys));
        let set_arguments = query.set_calls.iter().flatten().flat_map(|call| &call.args);
        let mut exprs = query.targets.iter().map(|target| &target.expr).chain(&grouping.having).chain(set_arguments);
        let Some((var, in_subquery)) = exprs.find_map(|expr| ungrouped(Node::Expr(expr), &grouping.keys, &input))
        else {
            return Ok(());
        };
        let name = self.level.name_of(var).unwrap_or_default();
        let mut error = match in_subquery {
            true => error!(GROUPING_ERROR, "subquery uses ungrouped column \"{name}\" from outer query"),
            false => error!(
                GROUPING_ERROR,
                "column \"{name}\" must appear in the GROUP BY clause or be used in an aggregate function"
            ),
        };
        error.position = self.level.uses.iter().find(|(used, _)| *used == var).map(|(_, at)| *at);
        Err(error)
    }

    /// Whether the keys hold a table's primary key, so that all its columns are the same within a group.
    fn is_determined(&self, source: Source, keys: &[Expr]) -> bool {
        let catalog = &self.analysis.catalog;
        let mut tables = self.level.items.iter().filter_map(|item| item.table.as_ref());
        let Some((_, table)) = tables.find(|(it, _)| *it == source) else { return false };
        catalog.primary_key(table.oid).is_some_and(|(_, columns)| {
            columns.into_iter().all(|column| keys.iter().any(|key| key.as_var() == Some(Var { source, column })))
        })
    }
}

/// A column of the input that is read outside every key, and whether a subquery reads it.
fn ungrouped(node: Node<'_>, keys: &[Expr], input: &[Source]) -> Option<(Var, bool)> {
    if let Node::Expr(expr) = node {
        if keys.iter().any(|key| key.is_same(expr)) {
            return None;
        }
        if let Some(var) = expr.as_var() {
            return input.contains(&var.source).then_some((var, false));
        }
    }
    let is_query = matches!(node, Node::Query(_));
    node.children()
        .into_iter()
        .find_map(|child| ungrouped(child, keys, input))
        .map(|(var, inside)| (var, inside || is_query))
}

impl Level {
    /// Whether any of these sources is in its `FROM`.
    pub fn provides(&self, sources: &[Source]) -> bool {
        let reads = |expr: &Expr| expr.as_var().is_some_and(|var| sources.contains(&var.source));
        self.items.iter().any(|item| {
            item.table.as_ref().is_some_and(|(source, _)| sources.contains(source))
                || item.columns.iter().flatten().any(|it| reads(&it.expr))
        })
    }

    fn name_of(&self, var: Var) -> Option<String> {
        self.items.iter().find_map(|item| {
            let system = crate::tree::SystemColumn::at(var.column).and_then(|it| item.column(it.name()).ok()?);
            let column =
                item.all_columns().into_iter().chain(system).find(|column| column.expr.as_var() == Some(var))?;
            Some(format!("{}.{}", item.name.as_ref()?, column.name))
        })
    }
}

impl Expr {
    /// Whether two expressions were written alike, though each binding numbered its own inner sources.
    pub(super) fn is_same(&self, other: &Expr) -> bool {
        let inner = |expr: &Expr| {
            let outer = Node::Expr(expr).outer_sources();
            let mut sources: Vec<Source> = Node::Expr(expr).vars().into_iter().map(|var| var.source).collect();
            Node::Expr(expr).walk(&mut |node| {
                if let Node::Query(query) = node {
                    sources.push(query.output)
                }
            });
            sources.into_iter().filter(|source| !outer.contains(source)).min().map(|first| (first.0, outer))
        };
        if self == other || self.ty != other.ty || self.args().len() != other.args().len() || self.as_var().is_some() {
            return self == other;
        }
        let (Some((ours, outer)), Some((theirs, _))) = (inner(self), inner(other)) else { return false };
        let mut shifted = self.clone();
        crate::tree::NodeMut::Expr(&mut shifted).renumber(&|it| {
            if outer.contains(&it) { it } else { Source(it.0.wrapping_sub(ours).wrapping_add(theirs)) }
        });
        shifted == *other
    }
}

//! Checks that a grouped query reads its input only through its keys and aggregates.

use tuplock_base::{Error, Oid, Result, error};
use tuplock_catalog::tree::{Expr, Grouping, Node, Query, Source, Var};

use super::Binder;
use super::scope::Level;

impl Binder<'_, '_> {
    pub(super) fn check_grouping(&self, query: &Query) -> Result<()> {
        let Some(grouping) = &query.grouping else { return Ok(()) };
        let mut input = query.from.sources();
        // With grouping sets, only the keys that all of them have can stand for a table.
        let is_common = |key: &usize| grouping.sets.iter().flat_map(|it| &it.sets).all(|set| set.contains(key));
        let common: Vec<&Expr> = (0..grouping.keys.len()).filter(is_common).map(|key| &grouping.keys[key]).collect();
        input.retain(|source| !self.is_determined(*source, &common));
        let early = query.grouped_sets();
        input.extend(&early);
        let nodes = after_grouping(query, grouping);
        let direct = grouping.aggregates.iter().filter(|it| it.routine.is_ordered_set()).flat_map(|it| &it.args);
        let nodes = nodes.into_iter().map(|node| (node, false)).chain(direct.map(|arg| (Node::Expr(arg), true)));
        let mut found =
            nodes.filter_map(|(node, is_direct)| Some((ungrouped(node, &grouping.keys, &input)?, is_direct)));
        let Some(((var, in_subquery), is_direct)) = found.next() else { return Ok(()) };
        if early.contains(&var.source) {
            return Err(Error::unsupported("a set-returning function both inside and outside a grouping key"));
        }
        let name = self.level.name_of(var).unwrap_or_default();
        let mut error = match in_subquery {
            true => error!(GROUPING_ERROR, "subquery uses ungrouped column \"{name}\" from outer query"),
            false => error!(
                GROUPING_ERROR,
                "column \"{name}\" must appear in the GROUP BY clause or be used in an aggregate function"
            ),
        };
        error.detail =
            is_direct.then(|| "Direct arguments of an ordered-set aggregate must use only grouped columns.".into());
        error.position = self.level.uses.iter().find(|(used, _)| *used == var).map(|(_, at)| *at);
        Err(error)
    }

    /// Returns whether the keys hold a table's primary key, so that all its columns are the same within a group.
    fn is_determined(&self, source: Source, keys: &[&Expr]) -> bool {
        let catalog = &self.analysis.catalog;
        let mut tables = self.level.items.iter().filter_map(|item| item.table.as_ref());
        let Some((_, table)) = tables.find(|(it, _)| *it == source) else { return false };
        catalog.primary_key(table.oid).is_some_and(|(_, columns)| {
            columns.into_iter().all(|column| keys.iter().any(|key| key.as_var() == Some(Var { source, column })))
        })
    }
}

/// Returns whether a query in `node` reads an ungrouped column of `table`, which only the primary key allows.
pub fn relies_on_primary_key(node: Node<'_>, table: Oid) -> bool {
    node.any(|node| {
        let Node::Query(query @ Query { grouping: Some(grouping), .. }) = node else { return false };
        let scans = Node::From(&query.from).tables().into_iter().filter(|it| it.oid == table);
        let input: Vec<Source> = scans.map(|it| it.source).collect();
        after_grouping(query, grouping).into_iter().any(|it| ungrouped(it, &grouping.keys, &input).is_some())
    })
}

/// Returns what is computed once for each group.
fn after_grouping<'q>(query: &'q Query, grouping: &'q Grouping) -> Vec<Node<'q>> {
    let early = query.grouped_sets();
    let later = query.set_calls.iter().flatten().filter(|call| !early.contains(&call.source));
    let set_arguments = later.flat_map(|call| &call.args);
    let exprs = query.targets.iter().map(|target| &target.expr).chain(&grouping.having).chain(set_arguments);
    let mut nodes: Vec<Node<'_>> = exprs.map(Node::Expr).collect();
    query.windows.iter().for_each(|window| Node::of_window(window, &mut nodes));
    nodes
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
    /// Returns whether any of these sources is in its `FROM`.
    pub fn provides(&self, sources: &[Source]) -> bool {
        let reads = |expr: &Expr| expr.as_var().is_some_and(|var| sources.contains(&var.source));
        self.items.iter().any(|item| {
            item.table.as_ref().is_some_and(|(source, _)| sources.contains(source))
                || item.columns.iter().flatten().any(|it| reads(&it.expr))
        })
    }

    /// Returns whether any of these sources is that of its aggregates, or of its `GROUPING()` calls.
    pub fn has_grouped(&self, sources: &[Source]) -> bool {
        let own = [self.aggregates.as_ref().map(|it| it.0), self.grouping_calls.as_ref().map(|it| it.0)];
        own.iter().flatten().any(|source| sources.contains(source))
    }

    fn name_of(&self, var: Var) -> Option<String> {
        self.items.iter().find_map(|item| {
            let system =
                tuplock_catalog::tree::SystemColumn::at(var.column).and_then(|it| item.column(it.name()).ok()?);
            let column =
                item.all_columns().into_iter().chain(system).find(|column| column.expr.as_var() == Some(var))?;
            Some(format!("{}.{}", item.name.as_ref()?, column.name))
        })
    }
}

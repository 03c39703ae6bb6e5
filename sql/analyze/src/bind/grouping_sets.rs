//! Binds `GROUPING SETS`, `ROLLUP`, `CUBE` and `GROUPING()`.

use tuplock_base::{Result, bail, error};
use tuplock_catalog::tree::{Expr, ExprKind, GroupingSets, Node, NodeMut, Query, Var};
use tuplock_syntax::ast::{self, GroupItem};
use tuplock_types::{Type, Typmod};

use super::Binder;
use super::coerce::Located;
use crate::{Stop, fail};

const MAX_SETS: usize = 4096;
const MAX_CUBE: usize = 12;
/// The result has one bit for each argument.
const MAX_GROUPING_ARGUMENTS: usize = 31;

type Set = Vec<usize>;

/// Two targets are two keys even if they are written alike, so one can be null in a set that has the other.
pub struct GroupKey {
    pub expr: Expr,
    pub target: Option<usize>,
}

impl Binder<'_, '_> {
    /// Like an aggregate, `GROUPING()` belongs to the innermost query whose columns it reads.
    pub(super) fn grouping_call(&mut self, args: &[ast::Expr]) -> Result<Expr, Stop> {
        if args.len() > MAX_GROUPING_ARGUMENTS {
            fail!(TOO_MANY_ARGUMENTS, "GROUPING must have fewer than 32 arguments");
        }
        let args = self.all_located(args)?;
        let reads: Vec<_> = args.iter().flat_map(|(arg, _)| Node::Expr(arg).outer_sources()).collect();
        let depth = self.levels().position(|it| it.provides(&reads)).unwrap_or(0);
        let fresh = self.analysis.new_source();
        let level = self.level_mut(depth);
        if !level.clause.allows_aggregates() {
            fail!(GROUPING_ERROR, "grouping operations are not allowed in {}", level.clause.name());
        }
        let (source, calls) = level.grouping_calls.get_or_insert((fresh, Vec::new()));
        let is_same = |other: &Vec<Located>| other.iter().map(|it| &it.0).eq(args.iter().map(|it| &it.0));
        let column = calls.iter().position(is_same).unwrap_or(calls.len());
        if column == calls.len() {
            calls.push(args);
        }
        Ok(Expr::var(Var { source: *source, column }, Type::INT4, Typmod::NONE))
    }

    /// Adds the keys of `item` that are new to `keys`, and returns it with their positions.
    pub(super) fn group_item(
        &mut self,
        query: &mut Query,
        item: &GroupItem,
        keys: &mut Vec<GroupKey>,
    ) -> Result<GroupItem<usize>, Stop> {
        let mut set = |written: &Vec<ast::Expr>| -> Result<Set, Stop> {
            let mut position = |key| {
                let key = self.group_key(query, key)?;
                Ok(keys.iter().position(|it| it.target == key.target && it.expr.is_same(&key.expr)).unwrap_or_else(
                    || {
                        keys.push(key);
                        keys.len() - 1
                    },
                ))
            };
            written.iter().map(&mut position).collect()
        };
        Ok(match item {
            GroupItem::Keys(written) => GroupItem::Keys(set(written)?),
            GroupItem::Rollup(parts) => GroupItem::Rollup(parts.iter().map(set).collect::<Result<_, _>>()?),
            GroupItem::Cube(parts, at) if parts.len() > MAX_CUBE => {
                return Err(error!(TOO_MANY_COLUMNS, "CUBE is limited to {MAX_CUBE} elements").at(*at).into());
            }
            GroupItem::Cube(parts, _) => GroupItem::Cube(parts.iter().map(set).collect::<Result<_, _>>()?, 0),
            GroupItem::Sets(items) => {
                GroupItem::Sets(items.iter().map(|it| self.group_item(query, it, keys)).collect::<Result<_, _>>()?)
            }
        })
    }

    /// Returns `None` for a plain list of keys that no `GROUPING()` asks about, and that can be computed again.
    pub(super) fn grouping_sets(
        &mut self,
        written: Vec<GroupItem<usize>>,
        distinct: bool,
        keys: &[Expr],
    ) -> Result<Option<GroupingSets>> {
        let is_plain = written.iter().all(|item| matches!(item, GroupItem::Keys(keys) if !keys.is_empty()))
            && !keys.iter().any(Expr::is_volatile);
        let (source, calls) = match self.level.grouping_calls.take() {
            None if is_plain => return Ok(None),
            calls => calls.unwrap_or_else(|| (self.analysis.new_source(), Vec::new())),
        };
        let position = |(arg, at): &Located| {
            let message = "arguments to GROUPING must be grouping expressions of the associated query level";
            keys.iter().position(|key| key.is_same(arg)).ok_or_else(|| error!(GROUPING_ERROR, "{message}").at(*at))
        };
        let calls = calls.iter().map(|args| args.iter().map(position).collect()).collect::<Result<_>>()?;
        let mut sets = vec![Set::new()];
        for item in &written {
            let choices = expand(item)?;
            require_few(sets.len() * choices.len())?;
            sets = sets.iter().flat_map(|set| choices.iter().map(move |more| [&set[..], more].concat())).collect();
        }
        for set in &mut sets {
            set.sort_unstable();
            set.dedup();
        }
        if distinct {
            sets.sort_unstable();
            sets.dedup();
        }
        Ok(Some(GroupingSets { source, written, distinct, sets, calls }))
    }
}

fn require_few(sets: usize) -> Result<()> {
    if sets > MAX_SETS {
        bail!(STATEMENT_TOO_COMPLEX, "too many grouping sets present (maximum {MAX_SETS})");
    }
    Ok(())
}

fn expand(item: &GroupItem<usize>) -> Result<Vec<Set>> {
    Ok(match item {
        GroupItem::Keys(keys) => vec![keys.clone()],
        GroupItem::Rollup(parts) => {
            require_few(parts.len())?;
            (0..=parts.len()).rev().map(|length| parts[..length].concat()).collect()
        }
        GroupItem::Cube(parts, _) => parts.iter().fold(vec![Set::new()], |sets, part| {
            sets.into_iter().flat_map(|set| [[&set[..], part].concat(), set]).collect()
        }),
        GroupItem::Sets(items) => items.iter().try_fold(Vec::new(), |mut sets, item| {
            sets.extend(expand(item)?);
            require_few(sets.len()).map(|()| sets)
        })?,
    })
}

/// Makes everything after the grouping read the keys from the grouping, where they can be null. `key_targets` has the
/// target that each key is, if any.
pub fn read_keys_from_sets(query: &mut Query, key_targets: &[Option<usize>]) {
    let early = query.grouped_sets();
    let Query { grouping: Some(grouping), targets, windows, set_calls, .. } = query else { return };
    let Some(sets) = &grouping.sets else { return };
    for (key, target) in key_targets.iter().enumerate() {
        if let Some(target) = target {
            targets[*target].expr.kind = ExprKind::Var(sets.key(key));
        }
    }
    let direct = grouping.aggregates.iter_mut().filter(|it| it.routine.is_ordered_set()).flat_map(|it| &mut it.args);
    let mut nodes: Vec<NodeMut<'_>> = Vec::new();
    windows.iter_mut().for_each(|window| NodeMut::of_window(window, &mut nodes));
    let exprs = targets.iter_mut().map(|it| &mut it.expr).chain(&mut grouping.having).chain(direct);
    let later = set_calls.iter_mut().flatten().filter(|call| !early.contains(&call.source));
    nodes.extend(exprs.chain(later.flat_map(|call| &mut call.args)).map(NodeMut::Expr));
    for node in nodes {
        node.walk(&mut |node| {
            if let NodeMut::Expr(expr) = node
                && let Some(key) = (0..key_targets.len())
                    .filter(|key| grouping.keys[*key].is_same(expr))
                    .min_by_key(|key| key_targets[*key])
            {
                **expr = Expr::var(sets.key(key), expr.ty, expr.typmod);
            }
        });
    }
}

//! Something that is scanned: a relation in `FROM`, or one member of a relation that is an append.

use std::borrow::Cow;
use std::rc::Rc;

use tuplock_base::Result;
use tuplock_catalog::tree::{Alias, Expr, From, NodeMut, Query, SetCall, SetOperation, SetOperator, Source, Var};

use super::clause::Clauses;
use super::table::Table;
use crate::outcome::Outcome;
use crate::planner::Planner;
use crate::prepare::{as_single_row, is_union_all, with_columns};
use crate::{PartitionLevel, Program, fold};

pub struct Item {
    pub relation: usize,
    /// Its position among the members, if it is one.
    pub member: Option<usize>,
    pub kind: ItemKind,
    pub sources: Vec<Source>,
    /// A side of a union has sources of its own. This says what the columns of the union's source stand for.
    pub mapping: Option<(Source, Vec<Expr>)>,
    /// The clauses that need no other relation.
    pub restrictions: Clauses,
    /// The partitions, children or sides of a union that make it up, without those that can have no rows.
    pub members: Option<Vec<Item>>,
    pub partition_levels: Vec<PartitionLevel>,
    /// Sets of a subquery's columns that have no duplicates.
    pub distinct_columns: Vec<Vec<usize>>,
    /// The numbers of rows before the restrictions and after them. There are none after them only if that is certain.
    pub tuples: f64,
    pub rows: f64,
}

pub enum ItemKind {
    SingleRow,
    Table(Box<Table>),
    /// A subquery, a set operation or `VALUES`, until its size is needed.
    Unplanned(From),
    /// A subquery has an alias, and a set operation has none.
    Planned(Outcome, Option<Alias>),
    Values(Rc<Vec<Vec<Program>>>),
    Functions {
        calls: Vec<SetCall>,
        ordinality: Option<Source>,
        alias: Alias,
    },
    Cte {
        cte: Source,
        alias: Alias,
    },
    Union,
}

impl Item {
    /// `target` is the table that the statement changes.
    pub fn new(planner: &Planner<'_>, relation: usize, from: From, target: Option<Source>) -> Result<Item> {
        let (sources, mut distinct_columns) = (from.sources(), Vec::new());
        let kind = match from {
            _ if as_single_row(&from).is_some() => ItemKind::SingleRow,
            From::Table(table) => {
                let is_target = Some(table.source) == target;
                ItemKind::Table(Box::new(Table::named(planner, table, is_target)?))
            }
            From::Functions { calls, ordinality, alias } => ItemKind::Functions { calls, ordinality, alias },
            From::Cte { cte, alias, .. } => ItemKind::Cte { cte, alias },
            from => {
                if let From::Query { query, .. } = &from {
                    distinct_columns = distinct_columns_of(query);
                }
                ItemKind::Unplanned(from)
            }
        };
        Ok(Item { distinct_columns, ..Item::of(relation, kind, sources) })
    }

    pub fn of(relation: usize, kind: ItemKind, sources: Vec<Source>) -> Item {
        let (member, mapping, restrictions, members, partition_levels, distinct_columns) = Default::default();
        let (tuples, rows) = (1.0, 1.0);
        Item {
            relation,
            member,
            kind,
            sources,
            mapping,
            restrictions,
            members,
            partition_levels,
            distinct_columns,
            tuples,
            rows,
        }
    }

    pub fn table(&self) -> Option<&Table> {
        if let ItemKind::Table(table) = &self.kind { Some(table) } else { None }
    }

    pub fn is_never_null(&self, planner: &Planner<'_>, var: Var) -> bool {
        self.table().is_some_and(|it| it.written.source == var.source && it.is_never_null(planner, var.column))
    }

    /// Returns an expression on the relation's columns as one on the item's own.
    pub fn translate<'e>(&self, expr: &'e Expr) -> Cow<'e, Expr> {
        let Some((source, columns)) = &self.mapping else { return Cow::Borrowed(expr) };
        Cow::Owned(with_columns(expr, &|var| columns.get(var.column).filter(|_| var.source == *source).cloned()))
    }

    /// Returns the expressions on the relation's columns that stand for one on the item's own.
    pub fn in_relation(&self, expr: &Expr) -> Vec<Expr> {
        let Some((source, columns)) = &self.mapping else { return vec![expr.clone()] };
        let mut lifted = expr.clone();
        let column_of = |found: &Expr, column| Expr::var(Var { source: *source, column }, found.ty, found.typmod);
        let is_it = |own: &Expr, wanted: &Expr| own.without_relabeling() == wanted.without_relabeling();
        NodeMut::Expr(&mut lifted).walk(&mut |node| {
            if let NodeMut::Expr(part) = node
                && part.as_var().is_some()
                && let Some(column) = columns.iter().position(|it| it == *part)
            {
                **part = column_of(part, column);
            }
        });
        let whole = columns.iter().enumerate().filter(|(_, own)| is_it(own, expr));
        whole.map(|(column, own)| column_of(own, column)).chain([lifted]).collect()
    }
}

fn distinct_columns_of(query: &Query) -> Vec<Vec<usize>> {
    let mut sets: Vec<Vec<usize>> = query.distinct.iter().cloned().collect();
    if let Some(grouping) = query.grouping.as_ref().filter(|_| query.set_calls.is_empty()) {
        let columns = grouping.keys.iter().map(|key| query.columns().iter().position(|it| it.expr == *key));
        let has_one_set = grouping.sets.as_ref().is_none_or(|it| it.sets.len() == 1 && grouping.keys.is_empty());
        sets.extend(columns.collect::<Option<Vec<usize>>>().filter(|_| has_one_set));
    }
    if let From::SetOperation(it) = &query.from
        && !it.all
        && !matches!(it.operator, SetOperator::RecursiveUnion { .. })
    {
        sets.push((0..query.width).collect());
    }
    sets
}

/// Takes a `UNION ALL` apart into its sides, and the sides of those. One that only reads a table becomes that table.
pub fn union_members(planner: &Planner<'_>, relation: usize, union: SetOperation) -> Result<Vec<Item>> {
    let SetOperation { source, left, right, .. } = union;
    let columns = |side: &Query| (0..side.width).map(|column| side.column(column)).collect::<Vec<_>>();
    let mut pending: Vec<_> = [right, left].map(|side| (columns(&side), side, None)).into();
    let mut members = Vec::new();
    while let Some((mut mapping, mut query, alias)) = pending.pop() {
        let can_move = |expr: &Expr| !expr.is_volatile() && !expr.has_subquery();
        let is_plain = query.is_simple()
            && query.filter.is_none()
            && !query.is_call
            && query.targets.iter().all(|it| can_move(&it.expr))
            && match &query.from {
                From::SetOperation(it) => is_union_all(it),
                from => !matches!(from, From::Join(_)),
            };
        let from = if is_plain {
            let value_of = |var: Var| (var.source == query.output).then(|| query.targets[var.column].expr.clone());
            mapping = mapping.iter().map(|it| with_columns(it, &value_of)).collect();
            query.from.take()
        } else {
            let name = format!("*SELECT* {}", members.len() + 1);
            From::Query { query: Box::new(query), alias: alias.unwrap_or(Alias { name, columns: Vec::new() }) }
        };
        let mut member = match from {
            From::Query { query, alias } if is_plain => {
                pending.push((mapping, *query, Some(alias)));
                continue;
            }
            From::SetOperation(it) => {
                for side in [it.right, it.left] {
                    let value_of = |var: Var| (var.source == it.source).then(|| side.column(var.column));
                    pending.push((mapping.iter().map(|it| with_columns(it, &value_of)).collect(), side, None));
                }
                continue;
            }
            From::Nothing => Item::of(relation, ItemKind::SingleRow, vec![planner.sources.add()]),
            from => {
                planner.name(&from);
                Item::new(planner, relation, from, None)?
            }
        };
        mapping.iter_mut().try_for_each(|it| fold::level(planner.context, it))?;
        member.mapping = Some((source, mapping));
        members.push(member);
    }
    Ok(members)
}

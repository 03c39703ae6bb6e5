//! What the statement knows and its plan does not keep: the names of columns, and how things were spelled.

use std::collections::BTreeMap;

use tuplock_base::Oid;
use tuplock_catalog::Catalog;
use tuplock_catalog::tree::{Expr, ExprKind, Form, From, Node, Query, Routine, Source, Spelling, Table, Target, Var};
use tuplock_types::Coercion;

#[derive(Default)]
pub struct Written<'a> {
    /// The relations, by their first source.
    pub items: BTreeMap<Source, &'a From>,
    /// All queries, by their output. One in a condition may have become a relation.
    pub queries: BTreeMap<Source, &'a Query>,
    /// The tables that are read or changed.
    tables: BTreeMap<Source, &'a Table>,
    /// The sources whose whole rows are read.
    pub read_whole: Vec<Source>,
    /// The outputs of the sides of set operations.
    operands: Vec<Source>,
    pub spellings: Vec<(Routine, Spelling)>,
}

impl<'a> Written<'a> {
    pub fn of(query: &'a Query) -> Written<'a> {
        let (mut written, mut rows) = (Written::default(), Vec::new());
        Node::Query(query).walk(&mut |node| match *node {
            Node::Query(query) => _ = written.queries.insert(query.output, query),
            Node::From(From::Join(_)) => {}
            Node::From(From::Modify(modify)) => _ = written.tables.insert(modify.target.source, &modify.target),
            Node::From(from) => {
                if let From::SetOperation(it) = from {
                    written.operands.extend([it.left.output, it.right.output]);
                }
                written.items.extend(from.sources().first().map(|source| (*source, from)));
                written.tables.extend(if let From::Table(table) = from { Some((table.source, table)) } else { None });
            }
            Node::Expr(expr) => {
                rows.extend(matches!(expr.kind, ExprKind::Apply(Form::Row(_), _)).then_some(expr));
                if let (
                    Some(spelling @ (Spelling::SqlSyntax | Spelling::Subscripts)),
                    ExprKind::Apply(Form::Call(routine), _),
                ) = (expr.spelling(), &expr.without_spelling().kind)
                {
                    written.spellings.push((*routine, spelling.clone()));
                }
            }
        });
        written.read_whole = rows.into_iter().filter_map(|it| written.whole_row(it)).collect();
        written
    }

    pub fn table(&self, source: Source) -> Option<&'a Table> {
        self.tables.get(&source).copied()
    }

    /// Of the planner's `names`, those of copies that it only tried out do not count. Views that are changed and
    /// children do, although it lists neither.
    pub fn has_several_relations(&self, catalog: &Catalog, names: &[(Source, String)]) -> bool {
        let is_written = |source: &Source| {
            self.items.contains_key(source) || self.tables.contains_key(source) || self.queries.contains_key(source)
        };
        let has_children = |it: &Table| {
            !it.only && catalog.has_children(it.oid) && catalog.relation(it.oid).is_some_and(|it| !it.is_partitioned())
        };
        names.iter().filter(|(source, name)| name.is_empty() || is_written(source)).count() > 1
            || self.tables.values().any(|it| it.read_by.is_some() || has_children(it))
    }

    /// Returns whether a query is a side of a set operation, and has a column of another type than the result.
    pub fn is_cast_operand(&self, output: Source) -> bool {
        let is_cast = |it: &Target| matches!(it.expr.kind, ExprKind::Apply(Form::Cast(Coercion::Implicit), _));
        self.operands.contains(&output) && self.queries.get(&output).is_some_and(|it| it.columns().iter().any(is_cast))
    }

    /// Returns the collation by which a column is sorted, unless that is the one of its type. If only `ORDER BY` reads
    /// the column, PostgreSQL shows a change of collation as a cast, so the column's own expression comes with it.
    pub fn collation(&self, catalog: &Catalog, var: Var) -> Option<(Oid, Option<&'a Expr>)> {
        let explicit = |query: &'a Query, key: &'a Expr| match (&key.kind, key.args()) {
            (ExprKind::Apply(Form::Collate(oid), _), [column]) if column.as_var() == Some(var) => {
                Some((*oid, key.ty, query.targets.iter().all(|it| it.expr != *column).then_some(column)))
            }
            _ => None,
        };
        let in_query =
            |&query: &&'a Query| query.order_by.iter().find_map(|it| explicit(query, &query.targets[it.target].expr));
        let own = || {
            let column = catalog.relation(self.table(var.source)?.oid)?.columns.get(var.column)?;
            Some((column.collation?, column.ty, None))
        };
        let (collation, ty, cast) = self.queries.values().find_map(in_query).or_else(own)?;
        (collation != ty.collation()).then_some((collation, cast))
    }

    /// Returns the source whose whole row an expression is.
    pub fn whole_row(&self, expr: &Expr) -> Option<Source> {
        let (fields, values) = match (&expr.kind, expr.args()) {
            (ExprKind::Apply(Form::OptionalRow, _), [_, row, _]) => return self.whole_row(row),
            (ExprKind::Apply(Form::Row(fields), _), values) => (fields, values),
            _ => return None,
        };
        let source = values.first()?.as_var()?.source;
        let is_its_own = match self.items.get(&source) {
            _ if self.table(source).is_some() => expr.ty.is_composite(),
            Some(From::Values { .. }) => false,
            _ => fields[0].name != "f1",
        };
        (is_its_own && values.iter().all(|it| it.as_var().is_some_and(|var| var.source == source))).then_some(source)
    }

    /// Returns the names of the columns of a source that is no table.
    pub fn columns(&self, source: Source) -> Vec<String> {
        match self.items.get(&source) {
            Some(From::Query { query, alias }) => {
                let own = query.columns().iter().map(|it| &it.name).skip(alias.columns.len());
                alias.columns.iter().chain(own).cloned().collect()
            }
            Some(From::Cte { alias, .. } | From::Functions { alias, .. }) => alias.columns.clone(),
            Some(From::Values { rows, .. }) => numbered(rows.first().map_or(0, Vec::len)),
            Some(From::SetOperation(it)) => it.left.columns().iter().map(|it| it.name.clone()).collect(),
            _ => self.queries.get(&source).iter().flat_map(|it| it.columns()).map(|it| it.name.clone()).collect(),
        }
    }
}

pub fn numbered(width: usize) -> Vec<String> {
    (1..=width).map(|number| format!("column{number}")).collect()
}

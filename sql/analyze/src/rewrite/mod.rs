//! Between binding and planning: views become their queries, and columns get their defaults.
//!
//! This is a step of its own because it shows in the order of locks. The tables under a view are locked after all
//! that the statement itself names.

mod defaults;
mod policies;
mod requirements;
mod rule_action;
pub mod rules;
mod updatable;
mod view_target;

use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::tree::*;
use tuplock_catalog::{ColumnDefault, Relation, RelationKind};

pub use defaults::default_value;
pub use requirements::Requirement;
pub use updatable::{Means, possible_changes, require_checkable};

use crate::barrier;
use crate::{Analysis, Stop, fail};

/// Views may be nested this deep.
const MAX_VIEW_DEPTH: usize = 100;

/// Views that read each other several times grow as they are expanded, up to this many tables and subqueries.
pub(crate) const MAX_SOURCES: u32 = 100_000;

struct Rewriter<'r, 'a> {
    analysis: &'r mut Analysis<'a>,
    requirements: Vec<Requirement>,
    /// The columns that are read from each source, if its relation has grants on columns.
    columns_read: Vec<(Source, Oid, Vec<usize>)>,
    /// The views that are being expanded, and the tables whose policies are.
    views: Vec<Oid>,
    /// What stands for each virtual generated column.
    virtual_columns: Vec<(Var, Expr)>,
}

pub fn rewrite(analysis: &mut Analysis<'_>, query: &mut Query) -> Result<Vec<Requirement>, Stop> {
    let mut rewriter = Rewriter::new(analysis);
    rewriter.note_columns_read(Node::Query(query));
    rewriter.node(NodeMut::Query(query))?;
    if !rewriter.virtual_columns.is_empty() {
        let columns = &rewriter.virtual_columns;
        NodeMut::Query(query)
            .substitute(&mut |var| columns.iter().find(|(it, _)| *it == var).map(|(_, expr)| expr.clone()));
    }
    rewriter.require_calls(Node::Query(query));
    Ok(rewriter.requirements)
}

/// Has the privileges and policies of a tree's tables judged for `role`, or for the current user.
fn read_as(tree: NodeMut<'_>, role: Option<Oid>) {
    tree.walk(&mut |node| {
        if let NodeMut::From(From::Table(table)) = node {
            table.read_by = role;
        }
    });
}

impl<'r, 'a> Rewriter<'r, 'a> {
    fn new(analysis: &'r mut Analysis<'a>) -> Self {
        Rewriter {
            analysis,
            requirements: Vec::new(),
            columns_read: Vec::new(),
            views: Vec::new(),
            virtual_columns: Vec::new(),
        }
    }

    fn node(&mut self, mut node: NodeMut<'_>) -> Result<(), Stop> {
        if let NodeMut::Query(query) = &mut node {
            query.ctes.iter_mut().try_for_each(|cte| crate::bind::expand_traversal(self.analysis, cte))?;
        }
        match &mut node {
            NodeMut::Query(query) => {
                self.target(query)?;
                NodeMut::Query(query).children().into_iter().try_for_each(|child| self.node(child))?;
                return self.apply_policies(query);
            }
            NodeMut::From(from) => {
                if let From::Table(table) = &**from {
                    if let Some(expanded) = self.table(table)? {
                        **from = expanded;
                    }
                    return Ok(());
                }
            }
            NodeMut::Expr(expr) if !expr.has_subquery() => return Ok(()),
            NodeMut::Expr(_) => {}
        }
        node.children().into_iter().try_for_each(|child| self.node(child))
    }

    /// Returns what takes the table's place, if it is a view.
    fn table(&mut self, table: &Table) -> Result<Option<From>, Stop> {
        let relation = self.analysis.catalog.open(table.oid)?.clone();
        self.require(table, None);
        let RelationKind::View(view) = &relation.kind else {
            let is_catalog = matches!(relation.kind, RelationKind::System(it) if !it.is_view);
            let is_lockable = relation.is_table() || is_catalog && !self.analysis.context.has_segments();
            if table.row_lock.is_some() && !is_lockable {
                if let RelationKind::System(_) = relation.kind {
                    return Err(
                        tuplock_base::Error::unsupported(format!("locking rows of \"{}\"", relation.name)).into()
                    );
                }
                fail!(WRONG_OBJECT_TYPE, "cannot lock rows in {} \"{}\"", relation.noun(), relation.name);
            }
            self.note_virtual_columns(&relation, table.source);
            return Ok(None);
        };
        let mut query = self.instantiate(&relation, view, table)?;
        if let Some(mut lock) = table.row_lock {
            query.lock_rows(&mut lock)?;
        }
        if relation.is_set("security_barrier") {
            query.offset.get_or_insert_with(barrier::fence);
        }
        self.lock_tables(&query)?;
        self.views.push(table.oid);
        self.node(NodeMut::Query(&mut query))?;
        self.views.pop();
        let columns = relation.columns.iter().map(|column| column.name.clone()).collect();
        let alias = Alias { name: table.alias.clone().unwrap_or_else(|| relation.name.clone()), columns };
        Ok(Some(From::Query { query: Box::new(query), alias }))
    }

    /// A copy of a view's query, with sources of its own and with `reference` as its output.
    fn instantiate(&mut self, relation: &Relation, view: &StoredQuery, reference: &Table) -> Result<Query> {
        if self.views.contains(&relation.oid) {
            bail!(INVALID_OBJECT_DEFINITION, "infinite recursion detected in rules for relation \"{}\"", relation.name);
        }
        if self.analysis.context.restricts_views() && relation.oid >= Oid::FIRST_USER {
            bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "access to non-system view \"{}\" is restricted", relation.name);
        }
        self.require_room(relation)?;
        let (mut query, first) = (view.query.clone(), self.analysis.sources);
        self.analysis.catalog.update_rows(&mut query);
        self.analysis.sources += view.sources;
        NodeMut::Query(&mut query)
            .renumber(&|source| if source == view.query.output { reference.source } else { Source(first + source.0) });
        let read_by = if relation.is_set("security_invoker") { None } else { Some(relation.owner) };
        read_as(NodeMut::Query(&mut query), read_by);
        self.note_columns_read(Node::Query(&query));
        Ok(query)
    }

    fn require_room(&self, view: &Relation) -> Result<()> {
        if self.views.len() >= MAX_VIEW_DEPTH || self.analysis.sources > MAX_SOURCES {
            return Err(error!(STATEMENT_TOO_COMPLEX, "views are nested too deeply at \"{}\"", view.name));
        }
        Ok(())
    }

    fn lock_tables(&mut self, query: &Query) -> Result<(), Stop> {
        Node::Query(query).tables().into_iter().try_for_each(|table| self.analysis.lock(table.oid, table.mode, None))
    }

    fn note_virtual_columns(&mut self, relation: &Relation, source: Source) {
        for (column, definition) in relation.live_columns() {
            let Some(ColumnDefault::Virtual(expr)) = &definition.default else { continue };
            self.virtual_columns.push((Var { source, column }, expr.clone().on_source(source).if_present(source)));
        }
    }

    /// Prepares the table that a statement changes.
    fn target(&mut self, query: &mut Query) -> Result<(), Stop> {
        let depth = self.views.len();
        while let From::Modify(modify) = &mut query.from {
            let relation = self.analysis.catalog.open(modify.target.oid)?.clone();
            self.require(&modify.target, Some(&modify.action));
            match &relation.kind {
                RelationKind::View(_) if view_target::has_triggers_for(&self.analysis.catalog, &relation, modify) => {
                    view_target::leave_to_triggers(&relation, modify)?;
                    break;
                }
                RelationKind::View(view) => self.through_view(query, &relation, view)?,
                RelationKind::Table(_) => {
                    defaults::complete(&relation, modify)?;
                    if relation.holds_changed_rows() {
                        for (_, values) in modify.action.assignments_mut() {
                            let values = values.columns.iter_mut().map(|it| NodeMut::Expr(&mut it.1));
                            values.for_each(|it| self.analysis.catalog.update_rows_in(it, &[]));
                        }
                    }
                    let excluded =
                        if let Action::Insert(_, Some(it)) = &modify.action { Some(it.excluded) } else { None };
                    let Results { row, old, new, .. } = modify.results;
                    [row, old, new]
                        .into_iter()
                        .chain(excluded)
                        .for_each(|source| self.note_virtual_columns(&relation, source));
                    if matches!(modify.action, Action::Insert(..)) {
                        self.note_virtual_columns(&relation, modify.target.source);
                    }
                    break;
                }
                RelationKind::System(catalog) if !catalog.is_view && !self.analysis.context.has_segments() => break,
                RelationKind::System(_) => {
                    return Err(tuplock_base::Error::unsupported(format!(
                        "changing the system relation \"{}\"",
                        relation.name
                    ))
                    .into());
                }
                _ => fail!(WRONG_OBJECT_TYPE, "cannot change {} \"{}\"", relation.noun(), relation.name),
            }
        }
        self.views.truncate(depth);
        Ok(())
    }
}

//! The state of planning one statement, which all of its queries share.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use tuplock_analyze::{barrier, sort_keys};
use tuplock_base::{Oid, Result};
use tuplock_catalog::tree::{Expr, From, Node, NodeMut, Source, SystemColumn, Table, Var};
use tuplock_catalog::{Catalog, Relation};
use tuplock_lockmgr::LockMode;
use tuplock_settings::PlannerSettings;
use tuplock_storage::Snapshot;

use crate::prepare::{Sources, name_of};
use crate::subquery::{Scope, Subqueries};
use crate::{Layout, PlannerContext, Shared, Slot, fold};

/// What outlasts one attempt to plan. Like the binder, the planner stops at a lock that is not free, and starts over
/// after the wait. But it keeps to the children that it had found, as PostgreSQL does.
#[derive(Default)]
pub struct Expansion {
    pub snapshot: Option<Snapshot>,
    /// The parents, each with the catalog as it was once that parent was locked.
    pub parents: BTreeMap<Oid, Rc<Catalog>>,
    /// The locks on the tables below the parents, in the order in which they were taken.
    pub locks: Vec<(Oid, LockMode)>,
}

pub struct Planner<'a> {
    pub context: &'a dyn PlannerContext,
    pub settings: PlannerSettings,
    catalog: RefCell<Rc<Catalog>>,
    pub layout: RefCell<Layout>,
    pub expansion: RefCell<Expansion>,
    pub sources: Sources,
    pub subqueries: RefCell<Subqueries>,
    /// The query that is being planned.
    pub scope: RefCell<Scope>,
    /// The relations of the plan that is being made, without those of its subplans.
    pub names: RefCell<Vec<(Source, String)>>,
    /// Whether the statement changes a `security_barrier` view, or has the conditions of policies.
    pub has_barrier_marks: bool,
}

impl<'a> Planner<'a> {
    pub fn new(context: &'a dyn PlannerContext, trees: &[Node<'_>], expansion: Expansion) -> Planner<'a> {
        let is_mark = |node: &Node<'_>| matches!(node, Node::Expr(it) if barrier::unmark(it).is_some());
        Planner {
            context,
            settings: context.settings(),
            catalog: context.catalog().into(),
            layout: RefCell::default(),
            expansion: expansion.into(),
            sources: Sources::after(trees.iter().copied()),
            subqueries: RefCell::default(),
            scope: RefCell::default(),
            names: RefCell::default(),
            has_barrier_marks: trees.iter().any(|tree| tree.any(is_mark)),
        }
    }

    pub fn into_shared(self) -> Shared {
        let (Subqueries { plans, names: others, .. }, mut names) =
            (self.subqueries.into_inner(), self.names.into_inner());
        names.extend(others);
        Shared { layout: self.layout.into_inner(), subplans: plans, names, ..Shared::default() }
    }

    pub fn catalog(&self) -> Rc<Catalog> {
        self.catalog.borrow().clone()
    }

    /// Taking a lock may have brought a newer catalog.
    pub fn refresh_catalog(&self) {
        self.catalog.replace(self.context.catalog());
    }

    /// Returns the catalog that says which children a parent has.
    pub fn first_sight(&self, parent: Oid) -> Rc<Catalog> {
        self.expansion.borrow_mut().parents.entry(parent).or_insert_with(|| self.catalog()).clone()
    }

    /// Returns whether rows of `table` may come from other tables.
    pub fn expands(&self, table: &Table) -> bool {
        self.expansion.borrow().parents.contains_key(&table.oid) && !table.only
    }

    pub fn slot(&self, var: Var) -> Slot {
        self.layout.borrow_mut().slot(var)
    }

    pub fn slots(&self, source: Source, width: usize) -> Vec<Slot> {
        self.layout.borrow_mut().slots(source, width)
    }

    pub fn system_slot(&self, source: Source, column: SystemColumn) -> Slot {
        self.slot(Var { source, column: column.position() })
    }

    /// Returns the slot of its `tableoid`, if that can differ from row to row.
    pub fn table_slot(&self, table: &Table) -> Option<Slot> {
        self.expands(table).then(|| self.system_slot(table.source, SystemColumn::TableOid))
    }

    pub fn name(&self, from: &From) {
        self.names.borrow_mut().extend(name_of(&self.catalog(), from));
    }

    /// Returns an expression from the catalog as a query that reads its table from `source` would have it.
    pub fn on_source(&self, stored: &Expr, table: &Relation, source: Source) -> Result<Expr> {
        if let Some(column) = stored.as_row_column() {
            return Ok(Expr::var(Var { source, column }, stored.ty, stored.typmod));
        }
        let mut expr = stored.clone().on_source(source);
        sort_keys::add(&self.catalog(), Some(table), NodeMut::Expr(&mut expr))?;
        fold::constants(self.context, NodeMut::Expr(&mut expr))?;
        Ok(expr)
    }
}

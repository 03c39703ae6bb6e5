//! Tells the estimates what a query knows of its relations, and keeps what they say of its clauses.

use std::rc::Rc;

use smallvec::SmallVec;
use tuplock_catalog::tree::{Expr, ExprKind, Form, JoinKind};
use tuplock_catalog::{Coverage, RelationKind};

use super::clause::Clause;
use super::item::{Item, ItemKind};
use super::level::Level;
use super::table::{Index, Table};
use crate::implication::implies;
use crate::relids::Relids;
use crate::selectivity::{self, Extended, Relations, Site, Variable};
use crate::{PlannerContext, size};

#[derive(Clone, Copy)]
pub struct Estimator<'a> {
    level: &'a Level<'a>,
    /// The member that stands for its relation.
    item: Option<&'a Item>,
}

impl Level<'_> {
    pub fn estimator(&self) -> Estimator<'_> {
        Estimator { level: self, item: None }
    }

    pub(super) fn estimator_for<'a>(&'a self, item: &'a Item) -> Estimator<'a> {
        Estimator { level: self, item: Some(item) }
    }

    /// Returns how many groups some rows form.
    pub fn groups<'e>(&self, keys: impl IntoIterator<Item = &'e Expr>, rows: f64) -> f64 {
        selectivity::groups(&self.estimator(), &keys.into_iter().collect::<Vec<_>>(), rows).value
    }
}

impl Estimator<'_> {
    fn item(&self, relation: usize) -> &Item {
        self.item.filter(|it| it.relation == relation).unwrap_or(&self.level.bases[relation].item)
    }

    /// Returns the share of rows that pass a clause.
    pub fn share(&self, clause: &Clause, site: Site) -> f64 {
        if clause.is_gate {
            return if clause.is_false() { 0.0 } else { 1.0 };
        }
        let known = match site {
            Site::Scan(relation) if !clause.reads.is_within(Relids::of(relation)) => None,
            Site::Join(join) if join.kind != JoinKind::Inner => Some(&clause.known.shares[1]),
            _ => Some(&clause.known.shares[0]),
        };
        let share =
            known.and_then(|it| it.get()).unwrap_or_else(|| selectivity::of_condition(self, &clause.expr, site));
        known.inspect(|it| it.set(Some(share)));
        share
    }

    pub fn share_of_all<'c>(&self, clauses: impl IntoIterator<Item = &'c Rc<Clause>>, site: Site) -> f64 {
        let shares: SmallVec<[_; 8]> = clauses.into_iter().map(|it| (&it.expr, self.share(it, site))).collect();
        selectivity::of_all(self, &shares)
    }

    fn of_table(&self, item: &Item, table: &Table, expr: &Expr) -> Variable {
        let applies = |index: &&Index| {
            let known = || item.restrictions.iter().map(|it| &it.expr).collect::<Vec<_>>();
            index.predicate.as_ref().is_none_or(|it| implies(&known(), it))
        };
        let led = || table.indexes.iter().filter(|it| it.keys[0].is(expr));
        let is_whole = |index: &&Index| index.predicate.is_none();
        let column = plain(expr).as_var().filter(|var| var.source == table.written.source).map(|it| it.column);
        let of_index = |index: &Index| {
            let key = index.keys.iter().position(|key| key.is(expr))?;
            size::column_statistics(self.context(), &index.relation, key, Coverage::Own)
        };
        let is_system_key = matches!(table.relation.kind, RelationKind::System(system)
            if column.and_then(|it| system.columns.get(it)).is_some_and(|it| system.keys.iter().any(|key| key.0 == it.0)));
        Variable {
            statistics: match column {
                Some(column) => table.statistics(self.level.planner, column),
                None => table.indexes.iter().filter(is_whole).find_map(of_index).or_else(|| {
                    let objects = table.extended_statistics(self.level.planner);
                    objects.iter().find_map(|it| it.measured.expressions.get(it.position(expr)?)?.clone())
                }),
            },
            has_hidden_rows: item.restrictions.iter().any(|it| it.barrier_depth > 0),
            is_unique: is_system_key || led().filter(|it| it.is_unique && it.keys.len() == 1).any(|it| applies(&it)),
            index: (led().filter(is_whole).find(|it| it.has_entries && !it.keys[0].is_for_patterns))
                .map(|it| (table.relation.clone(), it.relation.clone())),
        }
    }
}

/// Returns the value whose sort key an expression is.
fn plain(expr: &Expr) -> &Expr {
    if let ExprKind::Apply(Form::SortKey(_), args) = &expr.kind { args[0].without_relabeling() } else { expr }
}

impl Relations for Estimator<'_> {
    fn context(&self) -> &dyn PlannerContext {
        self.level.planner.context
    }

    fn relids(&self, expr: &Expr) -> Relids {
        self.level.relids(expr)
    }

    fn tuples(&self, relation: usize) -> f64 {
        self.item(relation).tuples
    }

    fn pages(&self, relation: usize) -> f64 {
        if let ItemKind::Table(table) = &self.item(relation).kind { table.size.pages } else { 0.0 }
    }

    fn rows(&self, relids: Relids) -> f64 {
        match relids.only() {
            Some(relation) => self.item(relation).rows,
            None => self.level.rel(relids).map_or_else(|| self.level.product_of_rows(relids), |it| it.rows.get()),
        }
    }

    fn variable(&self, expr: &Expr, relation: usize) -> Variable {
        let (item, var) = (self.item(relation), plain(expr).as_var());
        if let Some(placed) = var.and_then(|var| self.level.placeholder(var.source)) {
            return self.variable(placed.placeholder.expr.without_relabeling(), relation);
        }
        let column = var.map(|it| it.column);
        match &item.kind {
            ItemKind::Table(table) => self.of_table(item, table, expr),
            ItemKind::Planned(outcome, _) => outcome.variable(column),
            ItemKind::Cte { cte, .. } => self.level.planner.cte(*cte).map(|it| it.variable(column)).unwrap_or_default(),
            ItemKind::Values(_) => Variable { is_unique: column.is_some(), ..Variable::default() },
            _ => Variable::default(),
        }
    }

    fn has_extended_statistics(&self) -> bool {
        self.level.planner.catalog().has_auxiliaries()
    }

    fn extended_statistics(&self, relation: usize) -> Vec<Extended> {
        match &self.item(relation).kind {
            ItemKind::Table(table) => table.extended_statistics(self.level.planner),
            _ => Vec::new(),
        }
    }

    fn are_equal(&self, a: &Expr, b: &Expr) -> bool {
        self.level.classes.iter().any(|it| !it.is_volatile && it.position(a).is_some() && it.position(b).is_some())
    }
}

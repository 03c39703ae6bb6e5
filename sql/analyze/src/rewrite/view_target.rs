//! Changing rows through a view that reads one table: the statement is moved onto that table.

use std::collections::BTreeSet;

use tuplock_base::{Oid, Result, error};
use tuplock_catalog::tree::*;
use tuplock_catalog::{Catalog, Relation, RelationKind};
use tuplock_syntax::ast::TriggerEvent;
use tuplock_types::Type;

use super::updatable::{
    NO_COLUMNS, NO_TABLE, base_column, check_option, has_base_column, has_trigger, not_updatable, updatable_table,
};
use super::{MAX_SOURCES, Rewriter, defaults};
use crate::Stop;
use crate::barrier;

impl Rewriter<'_, '_> {
    pub(super) fn through_view(
        &mut self,
        query: &mut Query,
        relation: &Relation,
        view: &StoredQuery,
    ) -> Result<(), Stop> {
        let From::Modify(modify) = &mut query.from else { return Ok(()) };
        let first_source = self.analysis.sources;
        let mut body = self.instantiate(relation, view, &modify.target)?;
        let check = self.check_option(relation, view, modify)?;
        self.views.push(relation.oid);
        let base = base_of(&self.analysis.catalog, relation, &body, &modify.action)?;
        let base =
            Table { mode: modify.target.mode, privileges: modify.target.privileges, row_lock: None, ..base.clone() };
        self.analysis.lock(base.oid, base.mode, None)?;
        body.from = From::Nothing;
        self.lock_tables(&body)?;

        let mut filter = body.filter.take();
        if relation.is_set("security_barrier") {
            let terms = filter.into_iter().flat_map(Expr::into_conjuncts);
            filter = Expr::all(terms.map(|it| barrier::mark(it, self.views.len(), base.source)).collect());
        }
        self.assign_base_columns(relation, &body, base.oid, modify)?;
        let (target, results) = (modify.target.source, modify.results);
        let mut rows = vec![results.row, results.old, results.new];
        match (&mut modify.action, filter) {
            (Action::Insert(_, on_conflict), _) => rows.extend(on_conflict.as_ref().map(|it| it.excluded)),
            // A row that the view hides is no row of the target, so the condition comes before the join.
            (Action::Merge(merge), Some(filter)) => {
                let terms = vec![self.copy(barrier::without_marks(filter.clone())), merge.matches.clone()];
                merge.matches = Expr::apply(Form::And, terms, Type::BOOL);
                restrict(&mut modify.input, target, &filter);
            }
            (_, filter) => modify.filter = Expr::all(filter.into_iter().chain(modify.filter.take()).collect()),
        }
        NodeMut::From(&mut modify.input).walk(&mut |node| {
            if let NodeMut::From(From::Table(table)) = node
                && table.source == target
            {
                *table = base.clone();
            }
        });
        modify.target = base.clone();
        NodeMut::Query(query).substitute(&mut |var| {
            let source = if var.source == target { base.source } else { var.source };
            if var.source != target && !rows.contains(&source) {
                return None;
            }
            if let Some(system) = SystemColumn::at(var.column) {
                return Some(Expr::system_column(source, system));
            }
            let mut column = body.targets.get(var.column)?.expr.clone();
            // Each copy of a subquery reads another row, so it needs sources of its own.
            let (outer, shift) = (Node::Expr(&column).outer_sources(), self.analysis.sources - first_source);
            let is_copied = column.has_subquery() && self.analysis.sources <= MAX_SOURCES;
            if is_copied {
                self.analysis.sources += view.sources;
            }
            NodeMut::Expr(&mut column).renumber(&|it| match it {
                _ if it == base.source => source,
                _ if is_copied && !outer.contains(&it) => Source(it.0 + shift),
                _ => it,
            });
            // Where there is no old or no new row, a computed column is null too.
            let is_optional = [results.old, results.new].contains(&source) && column.as_var().is_none();
            Some(if is_optional { column.if_present(source) } else { column })
        });
        self.require_room(relation)?;
        if let (From::Modify(modify), Some(check)) = (&mut query.from, check) {
            modify.checks.insert(0, check);
        }
        Ok(())
    }

    /// Makes the statement give its values to the columns of the table under a view.
    fn assign_base_columns(&self, view: &Relation, body: &Query, base: Oid, modify: &mut Modify) -> Result<()> {
        let verb = match modify.action {
            Action::Insert(..) => "insert into",
            Action::Merge(_) => "merge into",
            _ => "update",
        };
        for (event, values) in modify.action.assignments_mut() {
            if event == TriggerEvent::Insert {
                defaults::add_missing(view, values);
            }
            for (column, value) in &mut values.columns {
                let own = &view.columns[*column];
                for value in defaults::written_values(value, &mut modify.input) {
                    if value.kind == ExprKind::Default && own.default.is_some() {
                        *value = defaults::default_value(own);
                    }
                }
                *column = base_column(&body.targets[*column]).map_err(|why| {
                    error!(FEATURE_NOT_SUPPORTED, "cannot {verb} column \"{}\" of view \"{}\"", own.name, view.name)
                        .detail(format!("View columns that {why} are not updatable."))
                })?;
            }
            let mut assigned = BTreeSet::new();
            if let Some((twice, _)) = values.columns.iter().find(|(column, _)| !assigned.insert(*column)) {
                let name = &self.analysis.catalog.open(base)?.columns[*twice].name;
                return Err(error!(SYNTAX_ERROR, "multiple assignments to same column \"{name}\""));
            }
        }
        Ok(())
    }

    /// Returns the view's condition on a new row, if it has a check option or is below one that cascades.
    fn check_option(&mut self, relation: &Relation, view: &StoredQuery, modify: &Modify) -> Result<Option<ViewCheck>> {
        let option = check_option(&relation.options);
        let cascades =
            option.is_some_and(|it| it.eq_ignore_ascii_case("cascaded")) || modify.checks.iter().any(|it| it.cascades);
        if option.is_none() && !cascades || modify.action == Action::Delete {
            return Ok(None);
        }
        // Its subqueries run apart from those that filter the old rows, so they need sources of their own.
        let Query { from, mut filter, .. } = self.instantiate(relation, view, &modify.target)?;
        let (own, new) = (from.sources(), modify.results.new);
        filter.iter_mut().for_each(|it| NodeMut::Expr(it).renumber(&|it| if own.contains(&it) { new } else { it }));
        Ok(Some(ViewCheck { view: relation.name.clone(), condition: filter, cascades }))
    }
}

/// Returns the table to which a view passes a statement on.
fn base_of<'a>(catalog: &Catalog, view: &Relation, body: &'a Query, action: &Action) -> Result<&'a Table> {
    let events = action.events();
    let base = updatable_table(body).map_err(|why| not_updatable(catalog, view, action, why))?;
    if catalog
        .relation(base.oid)
        .is_some_and(|it| matches!(it.kind, RelationKind::Sequence(_) | RelationKind::MaterializedView { .. }))
    {
        return Err(not_updatable(catalog, view, action, NO_TABLE));
    }
    if events.iter().any(|it| *it != TriggerEvent::Delete) && !has_base_column(body) {
        return Err(not_updatable(catalog, view, action, NO_COLUMNS));
    }
    if events.iter().any(|it| has_trigger(catalog, view, *it)) {
        return Err(error!(FEATURE_NOT_SUPPORTED, "cannot merge into view \"{}\"", view.name)
            .detail("MERGE is not supported for views with INSTEAD OF triggers for some actions but not all.")
            .hint("To enable merging into the view, either provide a full set of INSTEAD OF triggers or drop the existing INSTEAD OF triggers."));
    }
    Ok(base)
}

/// Keeps only those rows of one table in a join that pass `filter`.
fn restrict(from: &mut From, table: Source, filter: &Expr) {
    match from {
        From::Table(it) if it.source == table => {
            *from = From::join(JoinKind::Inner, from.take(), From::Nothing, Some(filter.clone()))
        }
        From::Join(join) => [&mut join.left, &mut join.right].into_iter().for_each(|it| restrict(it, table, filter)),
        _ => {}
    }
}

/// Returns whether `INSTEAD OF` triggers make all the changes.
pub fn has_triggers_for(catalog: &Catalog, view: &Relation, modify: &Modify) -> bool {
    modify.action.events().into_iter().all(|event| has_trigger(catalog, view, event))
}

/// Gives `INSTEAD OF` triggers their rows.
pub fn leave_to_triggers(view: &Relation, modify: &mut Modify) -> Result<()> {
    let source = modify.target.source;
    if !matches!(modify.action, Action::Insert(..)) {
        modify.view_row =
            view.live_columns().map(|(column, it)| Expr::var(Var { source, column }, it.ty, it.typmod)).collect();
    }
    if let Action::Merge(_) = modify.action {
        modify.view_row.push(Expr::presence(source));
    }
    defaults::complete(view, modify)
}

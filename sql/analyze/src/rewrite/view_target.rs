//! Changing rows through a view that reads one table: the statement is moved onto that table.

use std::collections::BTreeSet;
use std::sync::Arc;

use tuplock_base::{Error, Result, error};
use tuplock_catalog::tree::*;
use tuplock_catalog::{Catalog, Relation, RelationKind, Trigger};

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
        if matches!(modify.action, Action::Merge(_) | Action::Insert(_, Some(_))) {
            return Err(Error::unsupported("MERGE or ON CONFLICT on a view").into());
        }
        let first_source = self.analysis.sources;
        let mut body = self.instantiate(relation, view, &modify.target)?;
        let check = self.check_option(relation, view, modify)?;
        self.views.push(relation.oid);
        let base = updatable_table(&body).map_err(|why| not_updatable(relation, &modify.action, why))?;
        let base =
            Table { mode: modify.target.mode, privileges: modify.target.privileges, row_lock: None, ..base.clone() };
        self.analysis.lock(base.oid, base.mode, None)?;
        body.from = From::Nothing;
        self.lock_tables(&body)?;

        let verb = if let Action::Insert(insert, _) = &mut modify.action {
            defaults::add_missing(relation, &mut insert.values);
            "insert into"
        } else {
            let mut own: Vec<Expr> = body.filter.take().into_iter().collect();
            if relation.is_set("security_barrier") {
                own = own
                    .into_iter()
                    .flat_map(Expr::into_conjuncts)
                    .map(|it| barrier::mark(it, self.views.len(), base.source))
                    .collect();
            }
            modify.filter = Expr::all(own.into_iter().chain(modify.filter.take()).collect());
            "update"
        };
        if let Action::Insert(Insert { values, .. }, _) | Action::Update(values) = &mut modify.action {
            for (column, value) in &mut values.columns {
                let own = &relation.columns[*column];
                for value in defaults::written_values(value, &mut modify.input) {
                    if value.kind == ExprKind::Default && own.default.is_some() {
                        *value = defaults::default_value(own);
                    }
                }
                *column = base_column(&body.targets[*column]).ok_or_else(|| {
                    error!(FEATURE_NOT_SUPPORTED, "cannot {verb} column \"{}\" of view \"{}\"", own.name, relation.name)
                        .detail("View columns that are not columns of their base relation are not updatable.")
                })?;
            }
            let mut assigned = BTreeSet::new();
            if let Some((twice, _)) = values.columns.iter().find(|(column, _)| !assigned.insert(*column)) {
                let name = &self.analysis.catalog.open(base.oid)?.columns[*twice].name;
                return Err(error!(SYNTAX_ERROR, "multiple assignments to same column \"{name}\"").into());
            }
        }
        let (target, results) = (modify.target.source, modify.results);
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
            if var.source != target && ![results.row, results.old, results.new].contains(&source) {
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

fn check_option(options: &[(String, String)]) -> Option<&str> {
    options.iter().find(|(name, _)| name == "check_option").map(|(_, value)| value.as_str())
}

/// Fails if `options` have a check option that the view cannot have.
pub fn require_checkable(view: &StoredQuery, options: &[(String, String)]) -> Result<()> {
    let has_column = view.query.columns().iter().any(|it| base_column(it).is_some());
    let obstacle = updatable_table(&view.query).err().or((!has_column).then_some("that have no updatable columns"));
    let Some(why) = check_option(options).and(obstacle) else { return Ok(()) };
    Err(error!(FEATURE_NOT_SUPPORTED, "WITH CHECK OPTION is supported only on automatically updatable views")
        .hint(format!("Views {why} are not automatically updatable.")))
}

/// Returns the column of its table that a view shows as it is.
fn base_column(target: &Target) -> Option<usize> {
    Some(target.expr.as_var()?.column).filter(|it| SystemColumn::at(*it).is_none())
}

/// Returns whether a statement can change the rows of a relation, or one column of them, with no trigger's help.
pub fn is_updatable(catalog: &Catalog, relation: &Relation, mut column: Option<usize>) -> bool {
    let mut relation = relation;
    for _ in 0..super::MAX_VIEW_DEPTH {
        let RelationKind::View(view) = &relation.kind else { return relation.is_table() };
        let Some(base) = updatable_table(&view.query).ok().and_then(|it| catalog.relation(it.oid)) else {
            return false;
        };
        let targets = view.query.columns();
        let found = column.map_or_else(|| targets.iter().find_map(base_column), |it| base_column(targets.get(it)?));
        if found.is_none() {
            return false;
        }
        (relation, column) = (base, column.and(found));
    }
    false
}

/// Returns whether `INSTEAD OF` triggers make the change. If so, this gives them their rows.
pub fn is_left_to_triggers(catalog: &Catalog, view: &Relation, modify: &mut Modify) -> Result<bool> {
    let is_instead =
        |it: &&Arc<Trigger>| it.for_each_row && it.events.iter().any(|it| it.as_str() == modify.action.verb());
    if catalog.triggers(view.oid).find(is_instead).is_none() || matches!(modify.action, Action::Insert(_, Some(_))) {
        return Ok(false);
    }
    if !matches!(modify.action, Action::Insert(..)) {
        let source = modify.target.source;
        modify.view_row =
            view.live_columns().map(|(column, it)| Expr::var(Var { source, column }, it.ty, it.typmod)).collect();
    }
    defaults::complete(view, modify).map(|()| true)
}

/// Returns the one table under a view, or the reason why there is none.
fn updatable_table(view: &Query) -> Result<&Table, &'static str> {
    let grouped = view.grouping.as_ref();
    match &view.from {
        _ if view.distinct.is_some() => Err("containing DISTINCT"),
        _ if grouped.is_some_and(Grouping::is_written) => Err("containing GROUP BY"),
        _ if grouped.is_some_and(|it| it.having.is_some()) => Err("containing HAVING"),
        From::SetOperation(_) => Err("containing UNION, INTERSECT, or EXCEPT"),
        _ if !view.ctes.is_empty() => Err("containing WITH"),
        _ if view.limit.is_some() || view.offset.is_some() => Err("containing LIMIT or OFFSET"),
        _ if grouped.is_some() => Err("that return aggregate functions"),
        _ if view.calls_windows() => Err("that return window functions"),
        _ if !view.set_calls.is_empty() => Err("that return set-returning functions"),
        From::Table(table) => Ok(table),
        _ => Err("that do not select from a single table or view"),
    }
}

fn not_updatable(view: &Relation, action: &Action, why: &str) -> Error {
    let (verb, doing) = match action {
        Action::Insert(..) => ("insert into", "inserting into"),
        Action::Delete => ("delete from", "deleting from"),
        _ => ("update", "updating"),
    };
    let event = action.verb();
    error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "cannot {verb} view \"{}\"", view.name)
        .detail(format!("Views {why} are not automatically updatable."))
        .hint(format!("To enable {doing} the view, provide an INSTEAD OF {event} trigger or an unconditional ON {event} DO INSTEAD rule."))
}

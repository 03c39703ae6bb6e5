//! Row security: the policies of a table become conditions on the rows that a statement finds, and checks of the rows
//! that it writes.
//!
//! A scan becomes a join with nothing, whose condition is that of the policies. So no part of the planner can lose it.
//! This comes last for each query, because the tables that a policy reads are locked after those under its views.

use std::sync::Arc;

use tuplock_base::Result;
use tuplock_catalog::tree::*;
use tuplock_catalog::{Privileges, RowPolicy};
use tuplock_syntax::ast::PolicyCommand::{self, Delete, Insert, Select, Update};
use tuplock_types::Type;

use super::{Rewriter, read_as};
use crate::{Stop, barrier, fail};

/// The policies of one table that apply to one role, in the order of their names.
struct Policies(Vec<Arc<RowPolicy>>);

/// A row passes if it passes any of the terms.
#[derive(PartialEq)]
struct Condition {
    /// This is set for a restrictive policy.
    policy: Option<String>,
    terms: Vec<Query>,
    /// The highest source in any term.
    sources: u32,
}

#[derive(Clone, Copy)]
enum Clause {
    Using,
    /// `WITH CHECK`, for which `USING` stands in where a policy has none.
    Check,
}

impl Policies {
    /// Returns what the permissive policies allow together, and then the demand of each restrictive one.
    fn conditions(&self, command: PolicyCommand, clause: Clause) -> Vec<Condition> {
        let of = |policy: &RowPolicy| match clause {
            _ if ![command, PolicyCommand::All].contains(&policy.command) => None,
            Clause::Using => policy.using.clone(),
            Clause::Check => policy.check.clone().or(policy.using.clone()),
        };
        let any_of = |policy, terms: Vec<Arc<StoredQuery>>| Condition {
            policy,
            sources: terms.iter().map(|it| it.sources).max().unwrap_or(0),
            terms: terms.iter().map(|it| it.query.clone()).collect(),
        };
        // PostgreSQL tests the last name first.
        let allowed = any_of(None, self.0.iter().rev().filter(|it| it.is_permissive).filter_map(|it| of(it)).collect());
        let restrictive = self.0.iter().filter(|it| !it.is_permissive && !allowed.terms.is_empty());
        let demands: Vec<_> = restrictive.filter_map(|it| Some(any_of(Some(it.name.clone()), vec![of(it)?]))).collect();
        [allowed].into_iter().chain(demands).collect()
    }

    /// Returns the conditions on the rows that these commands may find, in the order in which they are tested.
    fn filters(&self, commands: impl IntoIterator<Item = PolicyCommand>) -> Vec<Condition> {
        let mut all: Vec<Condition> = Vec::new();
        for command in commands {
            let mut own = self.conditions(command, Clause::Using);
            own.rotate_left(1);
            for condition in own {
                if all.iter().all(|it| it.terms != condition.terms) {
                    all.push(condition);
                }
            }
        }
        all
    }

    fn checks(&self, action: &Action, reads: bool, returns: bool) -> Vec<(CheckedRow, Condition)> {
        use CheckedRow::*;
        // A row that the statement reads must be one that its user can see.
        let seen = |row, is_read: bool| is_read.then_some((row, Select, Clause::Using));
        let inserted = |is_read| [Some((Inserted, Insert, Clause::Check)), seen(Inserted, is_read)];
        let updated = [Some((Updated, Update, Clause::Check)), seen(Updated, reads)];
        let wanted = match action {
            Action::Insert(_, Some(OnConflict { update: Some(_), .. })) => {
                vec![inserted(reads), [Some((Conflicting, Update, Clause::Using)), seen(Conflicting, reads)], updated]
            }
            Action::Insert(..) => vec![inserted(reads)],
            Action::Update(_) => vec![updated],
            Action::Delete => Vec::new(),
            Action::Merge(_) => vec![
                [Some((MergeUpdates, Update, Clause::Using)), None],
                updated,
                [Some((MergeDeletes, Delete, Clause::Using)), None],
                inserted(reads && returns),
            ],
        };
        let mut all = Vec::new();
        for (row, command, clause) in wanted.into_iter().flatten().flatten() {
            for check in self.conditions(command, clause).into_iter().map(|it| (row, it)) {
                if !all.contains(&check) {
                    all.push(check);
                }
            }
        }
        all
    }
}

impl Rewriter<'_, '_> {
    /// Applies the policies of the tables that a query itself reads or changes.
    pub(super) fn apply_policies(&mut self, query: &mut Query) -> Result<(), Stop> {
        let From::Modify(modify) = &mut query.from else { return self.guard_scans(&mut query.from, None) };
        let filters = self.check_changes(modify, query.width > 0)?;
        let (source, mut filters) = (modify.target.source, Some(filters));
        if !matches!(modify.action, Action::Insert(..)) {
            each_scan(&mut modify.input, &mut |scan, table| {
                if let Some(filters) = filters.take_if(|_| table.source == source) {
                    *scan = barrier::guard(scan.take(), source, filters);
                }
                Ok(())
            })?;
        }
        self.guard_scans(&mut modify.input, filters.is_none().then_some(source))
    }

    /// Guards each table that is only read, which is each but `target`.
    fn guard_scans(&mut self, from: &mut From, target: Option<Source>) -> Result<(), Stop> {
        each_scan(from, &mut |scan, table| {
            if Some(table.source) != target
                && let Some(policies) = self.policies(table)?
            {
                let locked = table.privileges.contains(Privileges::UPDATE).then_some(Update);
                let filters = policies.filters(locked.into_iter().chain([Select]));
                let filters = self.expand(table, &policies, filters.iter().map(|it| (it, table.source)))?;
                *scan = barrier::guard(scan.take(), table.source, filters);
            }
            Ok(())
        })
    }

    /// Gives a change its checks, and returns the conditions for the scan of its target.
    fn check_changes(&mut self, modify: &mut Modify, returns: bool) -> Result<Vec<Expr>, Stop> {
        let (target, results) = (&modify.target, modify.results);
        let Some(policies) = self.policies(target)? else { return Ok(Vec::new()) };
        let reads = target.privileges.contains(Privileges::SELECT);
        let commands = match modify.action {
            Action::Insert(..) => [None, None],
            Action::Update(_) => [Some(Update), reads.then_some(Select)],
            Action::Delete => [Some(Delete), reads.then_some(Select)],
            Action::Merge(_) => [None, reads.then_some(Select)],
        };
        let filters = policies.filters(commands.into_iter().flatten());
        let checks = policies.checks(&modify.action, reads, returns);
        let on_rows = checks.iter().map(|(row, it)| (it, row.source(results)));
        let mut expanded =
            self.expand(target, &policies, filters.iter().map(|it| (it, target.source)).chain(on_rows))?;
        let check = |((row, it), condition): ((_, Condition), _)| PolicyCheck { row, policy: it.policy, condition };
        modify.policy_checks = checks.into_iter().zip(expanded.split_off(filters.len())).map(check).collect();
        Ok(expanded)
    }

    /// Returns `None` if row security does not restrict the one who reads the table.
    fn policies(&self, table: &Table) -> Result<Option<Policies>> {
        let (context, catalog) = (self.analysis.context, &self.analysis.catalog);
        let relation = catalog.open(table.oid)?;
        if !relation.has_row_security() {
            return Ok(None);
        }
        let user = table.read_by.unwrap_or_else(|| context.current_user());
        let applies = catalog.applies_policies(user, relation, context.row_security())?;
        Ok(applies.then(|| Policies(catalog.policies_for(user, table.oid).cloned().collect())))
    }

    /// Makes each condition an expression on the source beside it, and locks and rewrites its subqueries.
    fn expand<'c>(
        &mut self,
        table: &Table,
        policies: &Policies,
        conditions: impl Iterator<Item = (&'c Condition, Source)>,
    ) -> Result<Vec<Expr>, Stop> {
        let mut exprs: Vec<Expr> = conditions.map(|(it, row)| self.on_row(it, row, table)).collect();
        // A policy whose other clause has a subquery counts too, as on PostgreSQL.
        let has_subquery = |it: &Arc<RowPolicy>| {
            it.command == PolicyCommand::All && it.conditions().any(|it| RowPolicy::expression(it).has_subquery())
        };
        if !exprs.iter().any(Expr::has_subquery) && !policies.0.iter().any(has_subquery) {
            return Ok(exprs);
        }
        let relation = self.analysis.catalog.open(table.oid)?.clone();
        if self.views.contains(&table.oid) {
            fail!(
                INVALID_OBJECT_DEFINITION,
                "infinite recursion detected in policy for relation \"{}\"",
                relation.name
            );
        }
        self.require_room(&relation)?;
        for read in exprs.iter().flat_map(|it| Node::Expr(it).tables()) {
            self.analysis.lock(read.oid, read.mode, None)?;
        }
        exprs.iter().for_each(|it| self.note_columns_read(Node::Expr(it)));
        self.views.push(table.oid);
        exprs.iter_mut().try_for_each(|it| self.node(NodeMut::Expr(it)))?;
        self.views.pop();
        Ok(exprs)
    }

    fn on_row(&mut self, condition: &Condition, row: Source, table: &Table) -> Expr {
        let mut terms = Vec::new();
        for mut query in condition.terms.iter().cloned() {
            self.analysis.catalog.update_rows(&mut query);
            let (mut term, first) = (query.targets.swap_remove(0).expr, self.analysis.sources);
            self.analysis.sources += condition.sources;
            NodeMut::Expr(&mut term).renumber(&|it| if it == Source::ROW { row } else { Source(first + it.0) });
            read_as(NodeMut::Expr(&mut term), table.read_by);
            terms.push(term);
        }
        match terms.len() {
            0 => Expr::constant(false.into(), Type::BOOL),
            1 => terms.swap_remove(0),
            _ => Expr::apply(Form::Or, terms, Type::BOOL),
        }
    }
}

/// Visits the tables that are joined here, but not those in subqueries. Each comes with its place in the tree.
fn each_scan(from: &mut From, visit: &mut impl FnMut(&mut From, &Table) -> Result<(), Stop>) -> Result<(), Stop> {
    match from {
        From::Join(join) => each_scan(&mut join.left, visit).and_then(|()| each_scan(&mut join.right, visit)),
        From::Table(table) => {
            let table = table.clone();
            visit(from, &table)
        }
        _ => Ok(()),
    }
}

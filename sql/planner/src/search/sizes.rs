//! Finds out how many rows each relation has. That takes locking its partitions, and planning it if it is a subquery.

use std::rc::Rc;

use tuplock_analyze::Stop;
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, ExprKind, Form, From, Node, Source};

use super::clause::{Clause, Clauses};
use super::distribute::outcome_by_nulls;
use super::family;
use super::item::{Item, ItemKind, union_members};
use super::level::{Column, Level};
use crate::outcome::Demand;
use crate::prepare::{Pushed, drop_unread_columns, is_union_all, push_down, push_into_operands};
use crate::relids::Relids;
use crate::selectivity::{self, Relations, Site, clamp_rows};
use crate::{WHOLE_ROW, fold, size};

/// A condition that is taken out of an `OR` must drop at least a tenth of the rows to be worth testing twice.
const USEFUL_SHARE: f64 = 0.9;

impl Level<'_> {
    /// `demand` is what the query would like of a subquery that is all that it reads.
    pub(super) fn measure(&mut self, demand: &Demand) -> Result<(), Stop> {
        self.restrict_by_alternatives();
        for relation in self.all.iter() {
            self.with_item(relation, Level::expand)?;
        }
        for relation in self.all.iter() {
            self.with_item(relation, |level, item| level.measure_item(item, demand))?;
            let item = &self.bases[relation].item;
            let tables = item.members.iter().flatten().chain([item]).filter(|it| it.rows > 0.0).filter_map(Item::table);
            self.pages += tables.map(|it| it.size.pages).sum::<f64>();
        }
        for position in 0..self.columns.len() {
            self.columns[position].width = self.width(&self.columns[position].expr);
        }
        Ok(())
    }

    fn with_item(
        &mut self,
        relation: usize,
        work: impl FnOnce(&mut Self, &mut Item) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let mut item =
            std::mem::replace(&mut self.bases[relation].item, Item::of(relation, ItemKind::Union, Vec::new()));
        let outcome = work(self, &mut item);
        self.bases[relation].item = item;
        outcome
    }

    /// Finds the members of an append, and gives each the restrictions.
    fn expand(&mut self, item: &mut Item) -> Result<(), Stop> {
        if !matches!(&item.kind, ItemKind::Unplanned(From::SetOperation(it)) if is_union_all(it)) {
            family::expand(self.planner, item)?;
        } else if let ItemKind::Unplanned(From::SetOperation(union)) =
            std::mem::replace(&mut item.kind, ItemKind::Union)
        {
            let mut members = Vec::new();
            for mut side in union_members(self.planner, item.relation, *union)? {
                side.sources.iter().for_each(|source| self.add_source(*source, item.relation));
                side.restrictions = self.restrictions_for(&side, &item.restrictions)?;
                family::expand(self.planner, &mut side)?;
                match side.members.take() {
                    Some(below) => {
                        members.extend(below.into_iter().map(|it| Item { mapping: side.mapping.clone(), ..it }))
                    }
                    None => members.push(side),
                }
            }
            item.members = Some(members);
        }
        for member in item.members.iter_mut().flatten() {
            member.member = Some(0);
            member.restrictions = self.restrictions_for(member, &item.restrictions)?;
        }
        Ok(())
    }

    fn restrictions_for(&self, member: &Item, restrictions: &Clauses) -> Result<Clauses> {
        let mut own = Vec::new();
        for clause in restrictions {
            let mut expr = member.translate(&clause.expr).into_owned();
            if member.mapping.is_some() {
                fold::level(self.planner.context, &mut expr)?;
            }
            for term in expr.into_conjuncts() {
                let term = match outcome_by_nulls(&term, &|var| member.is_never_null(self.planner, var)) {
                    Some(true) => continue,
                    Some(false) => Expr::constant(false.into(), term.ty),
                    None => term,
                };
                own.push(Rc::new(self.restated(clause, term)));
            }
        }
        Ok(own)
    }

    fn measure_item(&mut self, item: &mut Item, demand: &Demand) -> Result<(), Stop> {
        if family::is_excluded(self.planner, item)? {
            (item.rows, item.members) = (0.0, None);
            return Ok(());
        }
        if let Some(members) = &mut item.members {
            members.iter_mut().try_for_each(|member| self.measure_item(member, demand))?;
            members.retain(|member| member.rows > 0.0);
            members.iter_mut().enumerate().for_each(|(position, member)| member.member = Some(position));
            (item.tuples, item.rows) = members.iter().fold((0.0, 0.0), |sum, it| (sum.0 + it.tuples, sum.1 + it.rows));
            return Ok(());
        }
        if let ItemKind::Unplanned(from) = &mut item.kind {
            let from = from.take();
            item.kind = self.plan_item(item, from, demand)?;
        }
        item.tuples = match &item.kind {
            ItemKind::Table(table) => table.size.tuples,
            ItemKind::Planned(outcome, _) => outcome.rows,
            ItemKind::Values(rows) => rows.len() as f64,
            ItemKind::Functions { calls, .. } => {
                calls.iter().map(|it| selectivity::rows_of_call(&self.estimator_for(item), it)).fold(1.0, f64::max)
            }
            ItemKind::Cte { cte, .. } => self.planner.cte(*cte).map_or(1.0, |it| clamp_rows(it.rows)),
            _ => 1.0,
        };
        let is_empty = matches!(&item.kind, ItemKind::Planned(outcome, _) if outcome.rows == 0.0);
        let share = self.estimator_for(item).share_of_all(&item.restrictions, Site::Any);
        item.rows = if is_empty { 0.0 } else { clamp_rows(item.tuples * share) };
        Ok(())
    }

    fn plan_item(&self, item: &mut Item, from: From, demand: &Demand) -> Result<ItemKind, Stop> {
        let (planner, source) = (self.planner, item.sources[0]);
        let fraction = if self.all.len() == 1 { demand.fraction } else { 0.0 };
        let is_on_item = |clause: &Clause| !clause.is_gate && self.placeholders_in(&clause.expr).is_empty();
        Ok(match from {
            From::Query { mut query, alias } => {
                let mut run_conditions = Vec::new();
                item.restrictions.retain(|clause| {
                    let pushed =
                        is_on_item(clause).then(|| push_down(&mut query, source, &clause.expr, &planner.sources));
                    match pushed.unwrap_or(Pushed::No) {
                        Pushed::No => true,
                        Pushed::Yes => false,
                        Pushed::Stops { condition, is_enough } => {
                            run_conditions.push(condition);
                            !is_enough
                        }
                    }
                });
                let read = self.columns_read(item, source);
                drop_unread_columns(&mut query, |column| read.contains(&column) || read.contains(&WHOLE_ROW));
                ItemKind::Planned(
                    planner.query(*query, &Demand { fraction, run_conditions, ..Demand::default() })?,
                    Some(alias),
                )
            }
            From::SetOperation(mut operation) => {
                let sources = &planner.sources;
                item.restrictions
                    .retain(|it| !(is_on_item(it) && push_into_operands(&mut operation, &it.expr, sources)));
                ItemKind::Planned(planner.set_operation(*operation, fraction)?, None)
            }
            From::Values { rows, .. } => ItemKind::Values(Rc::new(
                rows.into_iter().map(|row| planner.programs(row)).collect::<Result<_, Stop>>()?,
            )),
            from => ItemKind::Unplanned(from),
        })
    }

    /// Returns the columns of an item's source that anything reads.
    fn columns_read(&self, item: &Item, source: Source) -> Vec<usize> {
        let needed = self.columns.iter().flat_map(|it| Node::Expr(&item.translate(&it.expr)).vars());
        let tested = item.restrictions.iter().flat_map(|it| Node::Expr(&it.expr).vars());
        let is_whole =
            |it: &&Column| it.var.column == WHOLE_ROW && self.relation_of(it.var.source) == Some(item.relation);
        let whole = self.columns.iter().filter(is_whole).map(|_| WHOLE_ROW);
        needed.chain(tested).filter(|var| var.source == source).map(|var| var.column).chain(whole).collect()
    }

    pub fn placeholders_in(&self, expr: &Expr) -> Vec<Source> {
        let vars = if self.placeholders.is_empty() { Vec::new() } else { Node::Expr(expr).vars() };
        vars.into_iter().map(|var| var.source).filter(|it| self.placeholder(*it).is_some()).collect()
    }

    /// Returns how many bytes the values of an expression are taken to have.
    pub fn width(&self, expr: &Expr) -> f64 {
        match expr.as_var().and_then(|var| self.relation_of(var.source)) {
            Some(relation) => self.width_in(&self.bases[relation].item, expr),
            None => size::type_width(expr.ty, expr.typmod) as f64,
        }
    }

    fn width_in(&self, item: &Item, expr: &Expr) -> f64 {
        let column = expr.as_var().map(|var| var.column);
        let known = match (&item.kind, &item.members) {
            (_, Some(members)) if item.rows > 0.0 => {
                let bytes = members.iter().map(|it| it.rows * self.width_in(it, &it.translate(expr)));
                Some((bytes.sum::<f64>() / item.rows).round())
            }
            (ItemKind::Table(table), _) => {
                column.and_then(|it| table.statistics(self.planner, it)).map(|it| f64::from(it.width))
            }
            (ItemKind::Planned(outcome, _), _) if column == Some(WHOLE_ROW) => Some(
                24.0 + self
                    .columns_read(item, item.sources[0])
                    .iter()
                    .filter_map(|it| outcome.columns.get(*it))
                    .map(|it| it.width)
                    .sum::<f64>(),
            ),
            (ItemKind::Planned(outcome, _), _) => column.and_then(|it| outcome.columns.get(it)).map(|it| it.width),
            _ => None,
        };
        known.filter(|it| *it > 0.0).unwrap_or_else(|| size::type_width(expr.ty, expr.typmod) as f64)
    }

    pub(super) fn product_of_rows(&self, relids: Relids) -> f64 {
        relids.iter().map(|it| self.bases[it].item.rows).filter(|rows| *rows > 0.0).product()
    }

    /// From `(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)` follows `a.x = 1 OR a.x = 3`, which a scan can test.
    fn restrict_by_alternatives(&mut self) {
        for relation in self.all.iter() {
            for clause in self.bases[relation].join_clauses.clone() {
                let is_fit = clause.can_move_to(relation, self.bases[relation].lateral_readers);
                let Some(own) = is_fit.then(|| self.own_alternatives(&clause.expr, relation)).flatten() else {
                    continue;
                };
                let own = Rc::new(self.filter(own, Relids::of(relation)));
                let item = &mut self.bases[relation].item;
                item.tuples = item.table().map_or(item.tuples, |it| it.size.tuples);
                let estimator = self.estimator();
                let share = estimator.share(&own, Site::Any);
                if share > USEFUL_SHARE || estimator.relids(&own.expr).is_empty() {
                    continue;
                }
                // The join must not count the same rows as dropped a second time.
                let whole = estimator.share(&clause, Site::Any);
                clause.known.shares[0].set(Some(if share > 0.0 { (whole / share).min(1.0) } else { whole }));
                self.bases[relation].item.restrictions.push(own);
            }
        }
    }

    fn own_alternatives(&self, condition: &Expr, relation: usize) -> Option<Expr> {
        let ExprKind::Apply(Form::Or, arms) = &condition.kind else { return None };
        let own = |term: &Expr| match term.kind {
            ExprKind::Apply(Form::Or, _) => self.own_alternatives(term, relation),
            _ => (self.relids(term) == Relids::of(relation) && !term.is_volatile()).then(|| term.clone()),
        };
        let mut kept = Vec::new();
        for arm in arms {
            let terms =
                if let ExprKind::Apply(Form::And, terms) = &arm.kind { terms } else { std::slice::from_ref(arm) };
            match Expr::all(terms.iter().filter_map(own).collect())? {
                Expr { kind: ExprKind::Apply(Form::Or, more), .. } => kept.extend(more),
                arm => kept.push(arm),
            }
        }
        Some(Expr::apply(Form::Or, kept, condition.ty))
    }
}

//! Describes the step that changes rows.

use std::rc::Rc;

use tuplock_analyze::deparse::Referent;
use tuplock_base::Result;

use super::describe::{Describer, Node};
use super::marks::action_programs;
use super::step::Step;
use super::targets::var_at;
use super::{Counter, Properties, Value};
use crate::{ActionPlan, Change, ModifyPlan, OnConflictPlan};

impl<'a> Describer<'a> {
    pub fn modify(&mut self, step: &Step<'a>, modify: &'a ModifyPlan, node: &mut Node<'a>) -> Result<()> {
        let verb = match &modify.action {
            ActionPlan::Change(Change::Insert(_)) | ActionPlan::Upsert(..) => "Insert",
            ActionPlan::Change(Change::Update(_)) => "Update",
            ActionPlan::Change(Change::Delete) => "Delete",
            ActionPlan::Merge { .. } => "Merge",
        };
        let (relation, name, children) =
            (&modify.relation, self.names.of_target(modify), step.children_of(modify.target));
        node.set_type("ModifyTable");
        node.kind.put("Operation", Value::text(verb));
        node.title = format!("{verb}{}", self.on_relation(&mut node.object, relation, &name));
        node.is_silent = step.targets.is_empty();
        node.estimate.width = node.inputs[0].estimate.width;
        if node.is_silent {
            (node.estimate.rows, node.estimate.width) = (0.0, 0.0);
        }
        let mut tables = Vec::new();
        for child in &children {
            let mut table = Properties::default();
            node.details
                .line(format!("{verb}{}", self.on_relation(&mut table, &child.relation, &self.names.of_scan(child))));
            tables.push(Value::Object(table.values));
        }
        if !tables.is_empty() {
            node.details.put("Target Tables", Value::Items("Target Table", tables));
        }

        let first = children.first().map_or(name, |it| self.names.of_scan(it));
        for source in [modify.target, modify.results.row, modify.results.old, modify.results.new] {
            self.define_table(source, &first, relation);
        }
        for (source, name) in [(modify.results.old, "old"), (modify.results.new, "new")] {
            // The check option of a view reads the new row too, under the table's name.
            if step.targets.iter().any(|it| tuplock_catalog::tree::Node::Expr(it).outer_sources().contains(&source)) {
                self.printer.define_relation(source, &Rc::from(name), relation);
                self.relations.retain(|it| *it != source);
            }
        }
        self.printer.define_all(modify.results.action, [Referent::Text("MERGE_ACTION()".into())]);
        node.computes(modify.policy_checks.iter().flat_map(|it| &it.condition));
        node.computes(modify.checks.iter().flat_map(|it| &it.1));
        let read = node.inputs[0].rows.get(Counter::Rows);
        match &modify.action {
            ActionPlan::Upsert(_, plan) => self.on_conflict(modify, plan, read, node)?,
            ActionPlan::Merge { .. } if self.options.analyze => add_merged(read, node),
            _ => {}
        }
        node.computes(action_programs(modify));
        Ok(())
    }

    /// The row of `SET (a, b) = (SELECT ...)` is printed by the node below.
    pub fn define_shared_rows(&mut self, modify: &'a ModifyPlan) {
        let ActionPlan::Change(Change::Update(values)) = &modify.action else { return };
        let read = values.columns.iter().flat_map(|it| tuplock_catalog::tree::Node::Expr(&it.1.expr).vars());
        for var in read {
            let is_it = |slot| var_at(&self.shared.layout, var.source, slot) == Some(var);
            if let Some((_, row)) = values.shared.iter().find(|it| is_it(it.0)) {
                self.printer.define(var, Referent::Expr(&row.expr));
            }
        }
    }

    fn on_conflict(
        &mut self,
        modify: &ModifyPlan,
        plan: &'a OnConflictPlan,
        read: u64,
        node: &mut Node<'a>,
    ) -> Result<()> {
        node.details.show("Conflict Resolution", Value::text(if plan.update.is_some() { "UPDATE" } else { "NOTHING" }));
        if plan.names_arbiter {
            let catalog = self.context.catalog();
            let names = plan.arbiters.iter().map(|index| catalog.name_of(*index).into()).collect();
            node.details.show("Conflict Arbiter Indexes", Value::List(names));
        }
        self.define_table(plan.excluded, &self.names.of(plan.excluded), &modify.relation);
        let computed = node.computed.len();
        if self.conditions("Conflict Filter", plan.update.iter().flat_map(|it| &it.1), &[], node)? {
            self.removed("Conflict Filter", node.work.get(Counter::RemovedByConflictFilter), node);
        }
        // The subplans of the new values come first.
        node.computed.truncate(computed);
        if self.options.analyze {
            let conflicts = node.work.get(Counter::Conflicts);
            node.details.show("Tuples Inserted", Value::plain(read.saturating_sub(conflicts)));
            node.details.show("Conflicting Tuples", Value::plain(conflicts));
        }
        Ok(())
    }
}

fn add_merged(read: u64, node: &mut Node<'_>) {
    let changed = [Counter::Inserted, Counter::Updated, Counter::Deleted].map(|it| node.work.get(it));
    let (counts, mut line) = (changed.into_iter().chain([read.saturating_sub(changed.iter().sum())]), String::new());
    for (name, count) in ["Inserted", "Updated", "Deleted", "Skipped"].into_iter().zip(counts) {
        line.extend((count > 0).then(|| format!(" {}={count}", name.to_ascii_lowercase())));
        node.details.put(&format!("Tuples {name}"), Value::plain(count));
    }
    node.details.lines.extend((read > 0).then(|| format!("Tuples:{line}")));
}

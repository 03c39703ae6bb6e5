//! Describes the steps that read a table, or whatever else stands in `FROM`.

use std::rc::Rc;

use tuplock_analyze::deparse::{Referent, function_columns};
use tuplock_base::Result;
use tuplock_catalog::Relation;
use tuplock_catalog::tree::{self, Alias, ExprKind, Form, From, Routine, Source, Var};
use tuplock_storage::ScanDirection;
use tuplock_syntax::quote_identifier;

use super::describe::{Describer, Node};
use super::step::Step;
use super::targets::WHOLE_ROW;
use super::written::numbered;
use super::{Counter, Properties, Value, actual};
use crate::{Access, Bitmap, Program, Scan, SetCallPlan, SubplanUse};

/// Says what a node reads or changes, and the name that this goes by.
pub fn target(properties: &mut Properties, object: Option<(&str, &str)>, schema: Option<&str>, alias: &str) -> String {
    let mut text = String::from(" on");
    if let Some((property, name)) = object {
        text += &format!(
            " {}{}",
            schema.map_or(String::new(), |it| format!("{}.", quote_identifier(it))),
            quote_identifier(name)
        );
        properties.put(property, Value::text(name));
    }
    if object.is_none_or(|(_, name)| name != alias) {
        text += &format!(" {}", quote_identifier(alias));
    }
    schema.into_iter().for_each(|it| properties.put("Schema", Value::text(it)));
    properties.put("Alias", Value::text(alias));
    text
}

impl<'a> Describer<'a> {
    /// Names the columns of all relations, since some may be printed although the plan has no scan for them.
    pub fn define_written(&mut self) {
        let (catalog, written) = (self.context.catalog(), self.written);
        written.spellings.iter().for_each(|(routine, spelling)| self.printer.note_spelling(*routine, spelling.clone()));
        for (&source, from) in &written.items {
            let name = self.names.of(source);
            match from {
                From::Table(table) => {
                    catalog.relation(table.oid).into_iter().for_each(|it| self.define_table(source, &name, it))
                }
                From::Functions { calls, ordinality, alias } => {
                    let columns = function_columns(calls, *ordinality).zip(&alias.columns);
                    columns.for_each(|(var, column)| self.printer.define_column(var, &name, column))
                }
                _ => self.define_columns(source, &name, &self.written.columns(source)),
            }
        }
    }

    pub fn define_table(&mut self, source: Source, name: &Rc<str>, relation: &Relation) {
        self.printer.define_relation(source, name, relation);
        self.define_columns(source, name, &[]);
        if let Some(table) = self.written.table(source) {
            for (column, alias) in &table.column_aliases {
                self.printer.define_column(Var { source, column: *column }, name, alias);
            }
        }
    }

    pub fn define_columns(&mut self, source: Source, name: &Rc<str>, columns: &[String]) {
        let hidden = [(WHOLE_ROW, "*"), (tree::SystemColumn::TableOid.position(), "tableoid")];
        for (column, column_name) in columns.iter().map(String::as_str).enumerate().chain(hidden) {
            self.printer.define_column(Var { source, column }, name, column_name);
        }
        self.relations.push(source);
    }

    /// Makes the columns of a subquery whose scan is left out stand for the targets of its top step.
    pub fn define_subquery(&mut self, source: Source, top: &'a Step<'a>) {
        // The top step may yield them under these very names.
        let own = top.targets.iter().enumerate().filter(|(_, it)| it.as_var().is_none_or(|var| var.source != source));
        own.for_each(|(column, target)| self.printer.define(Var { source, column }, Referent::Expr(target)));
    }

    pub fn on_relation(&self, properties: &mut Properties, relation: &Relation, alias: &str) -> String {
        let catalog = self.context.catalog();
        let schema = catalog.name_of(relation.schema);
        let schema = if schema.starts_with("pg_temp_") { "pg_temp" } else { schema };
        target(properties, Some(("Relation Name", &relation.name)), self.options.verbose.then_some(schema), alias)
    }

    pub fn scan(&mut self, step: &'a Step<'a>, scan: &'a Scan, node: &mut Node<'a>) -> Result<()> {
        let (name, own) = (self.names.of_scan(scan), [scan.source]);
        self.define_table(scan.source, &name, scan.named());
        let conditions = scan.conditions.iter().map(|it| &it.expr).collect();
        match &scan.access {
            Access::Sequential | Access::Keys(..) => node.set_type("Seq Scan"),
            Access::Sample(sample) => {
                node.set_type("Sample Scan");
                let percent = self.printer.text(&sample.percent.expr)?;
                let seed = sample.seed.as_ref().map(|it| self.printer.text(&it.expr)).transpose()?;
                let repeatable = seed.as_ref().map(|it| format!(" REPEATABLE ({it})")).unwrap_or_default();
                node.details.line(format!("Sampling: {} ({percent}){repeatable}", sample.method()));
                node.details.put("Sampling Method", Value::text(sample.method()));
                node.details.put("Sampling Parameters", Value::List(vec![percent]));
                seed.into_iter().for_each(|it| node.details.put("Repeatable Seed", Value::Text(it)));
            }
            Access::Tids(_) | Access::CurrentOf(..) => {
                node.set_type("Tid Scan");
                self.terms("TID Cond", conditions, " AND ", &own, node)?;
            }
            Access::TidRange(_) => {
                node.set_type("Tid Range Scan");
                self.terms("TID Cond", conditions, " AND ", &own, node)?;
            }
            Access::Index(search, direction) | Access::IndexOnly(search, direction) => {
                node.set_type(if matches!(scan.access, Access::Index(..)) { "Index Scan" } else { "Index Only Scan" });
                let is_backward = *direction == ScanDirection::Backward;
                node.title += if is_backward { " Backward" } else { "" };
                node.title += &format!(" using {}", quote_identifier(&search.index.name));
                node.object.put("Scan Direction", Value::text(if is_backward { "Backward" } else { "Forward" }));
                node.object.put("Index Name", Value::text(&search.index.name));
                if self.terms("Index Cond", step.keys.iter().collect(), " AND ", &own, node)? {
                    self.removed("Index Recheck", node.work.get(Counter::RemovedByRecheck), node);
                }
            }
            Access::Bitmap(bitmap) => {
                node.set_type("Bitmap Heap Scan");
                node.inputs.push(self.bitmap(bitmap, scan.source)?);
                if self.terms("Recheck Cond", conditions, " AND ", &own, node)? {
                    self.removed("Index Recheck", node.work.get(Counter::RemovedByRecheck), node);
                }
            }
        }
        node.title += &self.on_relation(&mut node.object, &scan.relation, &name);
        self.filter(step, &own, node)?;
        let count = |counter| node.work.get(counter);
        match &scan.access {
            _ if !self.options.analyze => {}
            Access::Bitmap(_) => {
                let blocks = count(Counter::HeapBlocks);
                node.details.lines.extend((blocks > 0).then(|| format!("Heap Blocks: exact={blocks}")));
                node.details.put("Exact Heap Blocks", Value::plain(blocks));
                node.details.put("Lossy Heap Blocks", Value::plain(0));
            }
            Access::Index(..) | Access::IndexOnly(..) => {
                if let Access::IndexOnly(..) = scan.access {
                    node.details.show("Heap Fetches", Value::plain(count(Counter::HeapFetches)));
                }
                node.details.show("Index Searches", Value::plain(count(Counter::IndexSearches)));
            }
            _ => {}
        }
        Ok(())
    }

    fn bitmap(&mut self, bitmap: &'a Bitmap, source: Source) -> Result<Node<'a>> {
        let meter = self.meters.of_bitmap(bitmap);
        let (Bitmap::Index(_, estimate) | Bitmap::And(_, estimate) | Bitmap::Or(_, estimate)) = bitmap;
        let mut node = Node { estimate: *estimate, rows: meter.clone(), work: meter, ..Node::default() };
        match bitmap {
            Bitmap::Index(search, _) => {
                node.set_type("Bitmap Index Scan");
                node.title += &format!(" on {}", quote_identifier(&search.index.name));
                node.object.put("Index Name", Value::text(&search.index.name));
                let conditions = search.conditions.iter().map(|it| &it.shown).collect();
                self.terms("Index Cond", conditions, " AND ", &[source], &mut node)?;
                if self.options.analyze {
                    node.details.show("Index Searches", Value::plain(node.work.get(Counter::IndexSearches)));
                }
            }
            Bitmap::And(parts, _) | Bitmap::Or(parts, _) => {
                node.set_type(if matches!(bitmap, Bitmap::And(..)) { "BitmapAnd" } else { "BitmapOr" });
                node.relationship = Some("Member");
                node.inputs = parts.iter().map(|part| self.bitmap(part, source)).collect::<Result<_>>()?;
            }
        }
        Ok(node)
    }

    pub fn values(
        &mut self,
        step: &Step<'a>,
        source: Source,
        rows: &'a [Vec<Program>],
        node: &mut Node<'a>,
    ) -> Result<()> {
        let name = self.names.of(source);
        self.define_columns(source, &name, &numbered(rows[0].len()));
        node.set_type("Values Scan");
        node.title += &target(&mut node.object, None, None, &name);
        self.filter(step, &[source], node).map(|()| node.computes(rows.iter().flatten()))
    }

    pub fn cte_scan(
        &mut self,
        step: &Step<'a>,
        source: Source,
        cte: Source,
        alias: &Alias,
        node: &mut Node<'a>,
    ) -> Result<()> {
        let name = self.names.of(source);
        self.define_columns(source, &name, &alias.columns);
        let (node_type, cte_name) = match self.shared.subplans.get(&cte).map(|it| &it.role) {
            Some(SubplanUse::Cte { name, .. }) => ("CTE Scan", name.as_str()),
            _ => ("WorkTable Scan", self.written_cte_name(cte)),
        };
        node.set_type(node_type);
        node.title += &target(&mut node.object, Some(("CTE Name", cte_name)), None, &name);
        self.filter(step, &[source], node)?;
        if node_type == "CTE Scan" {
            actual::add_storage(node);
        }
        Ok(())
    }

    /// Returns the name of the recursive query whose last round is `cte`.
    fn written_cte_name(&self, cte: Source) -> &'a str {
        let recurses = |operator: &crate::Operator| matches!(&operator.kind, crate::OperatorKind::SetOperation(it) if it.operator == tree::SetOperator::RecursiveUnion { cte });
        let name = |subplan: &'a crate::Subplan| match &subplan.role {
            SubplanUse::Cte { name, .. } if super::targets::spine(&subplan.root).any(recurses) => Some(name.as_str()),
            _ => None,
        };
        self.shared.subplans.values().find_map(name).unwrap_or_default()
    }

    pub fn functions(
        &mut self,
        step: &Step<'a>,
        calls: &'a [SetCallPlan],
        ordinality: Option<Source>,
        alias: &Alias,
        node: &mut Node<'a>,
    ) -> Result<()> {
        let own = step.operator.map_or(&[][..], |it| &it.sources);
        let name = own.first().map(|it| self.names.of(*it)).unwrap_or_default();
        self.printer.unqualified.clear();
        let texts = calls.iter().map(|it| self.printer.call_text(&it.call)).collect::<Result<_>>()?;
        self.function_scan(if let [only] = calls { Some(only.call.routine) } else { None }, texts, &name, node);
        own.iter().for_each(|source| self.define_columns(*source, &name, &[]));
        calls.iter().for_each(|it| self.printer.define_row_type(&it.call));
        for (var, column) in function_columns(calls.iter().map(|it| &it.call), ordinality).zip(&alias.columns) {
            self.printer.define_column(var, &name, column);
        }
        self.filter(step, own, node).map(|()| node.computes(calls.iter().flat_map(|it| &it.args)))
    }

    pub fn single_call(&mut self, step: &'a Step<'a>, source: Source, node: &mut Node<'a>) -> Result<()> {
        let routine = match step.keys.first().map(|it| &it.kind) {
            Some(ExprKind::Apply(Form::Call(routine), _)) if !matches!(routine, Routine::Operator(_)) => Some(*routine),
            _ => None,
        };
        let (name, texts) = (self.names.of(source), self.texts(&step.keys, &[])?);
        self.function_scan(routine, texts, &name, node);
        self.define_columns(source, &name, &self.written.columns(source));
        self.filter(step, &[source], node).map(|()| node.computed.extend(&step.keys))
    }

    fn function_scan(&self, only: Option<Routine>, calls: Vec<String>, alias: &str, node: &mut Node<'a>) {
        let catalog = self.context.catalog();
        let function = only.map(|routine| match routine.oid().and_then(|oid| catalog.function(oid)) {
            Some(function) => (function.name.as_str(), catalog.name_of(function.schema)),
            None => (routine.signature().name, "pg_catalog"),
        });
        let schema = function.map(|it| it.1).filter(|_| self.options.verbose);
        node.set_type("Function Scan");
        node.title += &target(&mut node.object, function.map(|it| ("Function Name", it.0)), schema, alias);
        if self.options.verbose {
            node.details.show("Function Call", Value::Text(calls.join(", ")));
        }
    }

    pub fn subquery_scan(&mut self, step: &Step<'a>, source: Source, alias: &Alias, node: &mut Node<'a>) -> Result<()> {
        let (name, mut columns) = (self.names.of(source), self.written.columns(source));
        columns.extend(alias.columns.iter().skip(columns.len()).cloned());
        let own_name = |target: &tree::Expr| match target.as_var().and_then(|var| self.printer.referent(var)) {
            Some(Referent::Column { name, .. }) => name.to_string(),
            _ => "?column?".into(),
        };
        columns.extend(step.inputs[0].targets.iter().skip(columns.len()).map(own_name));
        self.define_columns(source, &name, &columns);
        node.set_type("Subquery Scan");
        node.title += &target(&mut node.object, None, None, &name);
        node.relationship = Some("Subquery");
        self.filter(step, &[], node)
    }
}

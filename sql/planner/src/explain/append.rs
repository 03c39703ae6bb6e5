//! Describes the scans of a table's partitions or children. They go by the table's name, numbered.

use std::rc::Rc;

use tuplock_analyze::deparse;
use tuplock_base::Result;
use tuplock_catalog::tree::Source;
use tuplock_syntax::quote_identifier;

use super::describe::Describer;
use super::step::{Detail, Step};
use crate::{Append, Operator, OperatorKind, Scan};

impl<'a> Describer<'a> {
    pub(super) fn append(&mut self, operator: &'a Operator, append: &'a Append) -> Result<Step> {
        let (source, mut members) = (operator.sources[0], Vec::new());
        let name = self.name(source);
        for (number, member) in (1..).zip(&append.members) {
            self.names.insert(source, format!("{name}_{number}").into());
            members.push(self.operator(member)?);
        }
        self.names.insert(source, name.clone());
        if let OperatorKind::Scan(scan) = &append.members[0].kind {
            self.printer.define_relation(source, &name, scan.named());
        }
        // PostgreSQL counts the members as tables, so it qualifies the columns from here up.
        self.names.insert(Source::ROW, Rc::default());
        let width = members[0].width;
        let mut step =
            Step { width, ..Step::new(if append.merge_keys.is_empty() { "Append" } else { "Merge Append" }, members) };
        let keys = append
            .merge_keys
            .iter()
            .map(|(key, order)| Ok(format!("{}{}", self.text(&key.expr, &[])?, deparse::order(*order))));
        let keys: Vec<String> = keys.collect::<Result<_>>()?;
        step.details.extend((!keys.is_empty()).then_some(("Sort Key", Detail::List(keys))));
        Ok(step)
    }

    /// Returns a line for each table below `target`, whose rows the statement changes.
    pub(super) fn changed_tables(&self, input: &Operator, target: Source, verb: &str) -> Vec<String> {
        let (mut scans, mut pending): (Vec<&Scan>, _) = (Vec::new(), vec![input]);
        while let Some(operator) = pending.pop() {
            match &operator.kind {
                OperatorKind::Scan(scan) if scan.source == target && scan.root.is_some() => scans.push(scan),
                _ => pending.extend(operator.inputs().into_iter().rev()),
            }
        }
        let line = |(number, scan): (usize, &Scan)| {
            let (table, alias) = (&scan.relation.name, format!("{}_{number}", self.name(target)));
            let alias = if alias == *table { String::new() } else { format!(" {}", quote_identifier(&alias)) };
            format!("{verb} on {}{alias}", quote_identifier(table))
        };
        (1..).zip(scans).map(line).collect()
    }
}

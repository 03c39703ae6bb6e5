//! Prints `INSERT`, `UPDATE` and `DELETE`, as the body of a function may hold them.

use std::rc::Rc;

use tuplock_base::{Error, Result};
use tuplock_catalog::Relation;
use tuplock_catalog::tree::{Action, Arbiter, Assignments, From, Insert, Modify, OnConflict, Overriding, Source};
use tuplock_syntax::quote_identifier;

use super::Printer;

impl<'a> Printer<'a> {
    /// All but `RETURNING`.
    pub(super) fn modify(&mut self, modify: &'a Modify) -> Result<()> {
        let table = self.catalog.open(modify.target.oid)?.clone();
        let name = self.claim_name(modify.target.alias.as_ref().unwrap_or(&table.name));
        let results = modify.results;
        for (source, name) in [
            (modify.target.source, &name),
            (results.row, &name),
            (results.old, &"old".into()),
            (results.new, &"new".into()),
        ] {
            self.define_relation(source, name, &table);
        }
        let mut target = self.context.relation_name(&self.catalog, &table);
        if *name != *table.name {
            target += &format!(" AS {}", quote_identifier(&name));
        }
        let others = if let From::Join(join) = &modify.input { &join.right } else { &From::Nothing };
        match &modify.action {
            Action::Insert(insert, on_conflict) => {
                self.push(format_args!(" INSERT INTO {target}"));
                self.insert(&table, insert, &modify.input)?;
                on_conflict.iter().try_for_each(|it| self.on_conflict(&table, &name, it))
            }
            Action::Update(assignments) => {
                let items = self.name_items(others)?;
                self.push(format_args!(" UPDATE {target} SET "));
                self.assignments(&table, assignments)?;
                self.items("   FROM ", &items)?;
                self.clause("  WHERE ", modify.filter.as_ref())
            }
            Action::Delete => {
                let items = self.name_items(others)?;
                self.push(format_args!(" DELETE FROM {target}"));
                self.items("   USING ", &items)?;
                self.clause("  WHERE ", modify.filter.as_ref())
            }
            Action::Merge(_) => Err(Error::unsupported("printing MERGE")),
        }
    }

    fn insert(&mut self, table: &Relation, insert: &'a Insert, input: &'a From) -> Result<()> {
        let columns = &insert.values.columns;
        if columns.is_empty() {
            self.push(" DEFAULT VALUES");
            return Ok(());
        }
        self.push(" ");
        self.column_list(columns.iter().map(|it| table.columns[it.0].name.as_str()));
        self.push(match insert.overriding {
            Some(Overriding::System) => " OVERRIDING SYSTEM VALUE",
            Some(Overriding::User) => " OVERRIDING USER VALUE",
            None => "",
        });
        match input {
            From::Query { query, .. } => {
                self.push(" ");
                self.sublink(query)
            }
            From::Values { rows, .. } => {
                self.push(" VALUES ");
                self.separated(", ", rows, |it, row| it.enclosed(|it| it.separated(",", row, Self::implied)))
            }
            _ => {
                self.line(2, "VALUES ");
                self.enclosed(|it| it.separated(", ", columns, |it, (_, value)| it.implied(value)))
            }
        }
    }

    fn on_conflict(&mut self, table: &Relation, name: &Rc<str>, clause: &'a OnConflict) -> Result<()> {
        self.define_relation(clause.excluded, &"excluded".into(), table);
        self.define_relation(Source::ROW, name, table);
        self.push(" ON CONFLICT");
        match &clause.arbiter {
            Arbiter::Any => {}
            Arbiter::Constraint(oid) => {
                let name = quote_identifier(self.catalog.name_of(*oid)).into_owned();
                self.push(format_args!(" ON CONSTRAINT {name}"));
            }
            Arbiter::Keys { keys, predicate } => {
                let sources =
                    keys.iter().flat_map(|key| tuplock_catalog::tree::Node::Expr(key).outer_sources()).collect();
                let outer = std::mem::replace(&mut self.unqualified, sources);
                self.enclosed(|it| it.separated(", ", keys, Self::index_key))?;
                self.clause("  WHERE ", predicate.as_ref())?;
                self.unqualified = outer;
            }
        }
        let Some((assignments, filter)) = &clause.update else {
            self.push(" DO NOTHING");
            return Ok(());
        };
        self.push(" DO UPDATE SET ");
        self.assignments(table, assignments)?;
        self.clause("  WHERE ", filter.as_ref())
    }

    fn assignments(&mut self, table: &Relation, assignments: &'a Assignments) -> Result<()> {
        if !assignments.shared.is_empty() {
            return Err(Error::unsupported("printing an assignment to several columns"));
        }
        self.separated(", ", &assignments.columns, |it, (column, value)| {
            it.push(format_args!("{} = ", quote_identifier(&table.columns[*column].name)));
            it.implied(value)
        })
    }
}

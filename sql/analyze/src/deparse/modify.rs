//! Prints `INSERT`, `UPDATE`, `DELETE` and `MERGE`, as the body of a function may hold them.

use std::rc::Rc;

use tuplock_base::{Error, Result, bail};
use tuplock_catalog::Relation;
use tuplock_catalog::tree::{
    Action, Arbiter, Assignments, Expr, ExprKind, Form, From, Insert, Merge, MergeAction, MergeCase, Modify, Node,
    OnConflict, Overriding, Source, Var,
};
use tuplock_syntax::quote_identifier;

use super::query::NESTED;
use super::{Printer, Referent};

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
            target += if matches!(modify.action, Action::Insert(..)) { " AS" } else { "" };
            target += &format!(" {}", quote_identifier(&name));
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
            Action::Merge(merge) => {
                self.define(Var { source: results.action, column: 0 }, Referent::Text("MERGE_ACTION()".into()));
                self.push(format_args!(" MERGE INTO {target}"));
                self.merge(&table, merge, &modify.input)
            }
        }
    }

    fn merge(&mut self, table: &Relation, merge: &'a Merge, input: &'a From) -> Result<()> {
        let From::Join(join) = input else { bail!(INTERNAL_ERROR, "MERGE has no source") };
        let items = self.name_items(match &join.left {
            // The binder has added a column that marks the rows of the source.
            From::Join(marked) if matches!(marked.right, From::Values { .. }) => &marked.left,
            source => source,
        })?;
        self.items("   USING ", &items)?;
        self.clause("   ON ", join.on.as_ref())?;
        let names_sides = merge.clauses.iter().any(|it| it.when == MergeCase::NotMatchedBySource);
        for clause in &merge.clauses {
            self.line(
                3,
                match clause.when {
                    MergeCase::Matched => "WHEN MATCHED",
                    MergeCase::NotMatchedBySource => "WHEN NOT MATCHED BY SOURCE",
                    MergeCase::NotMatchedByTarget if names_sides => "WHEN NOT MATCHED BY TARGET",
                    MergeCase::NotMatchedByTarget => "WHEN NOT MATCHED",
                },
            );
            self.clause("    AND ", clause.condition.as_ref())?;
            self.line(4, "THEN ");
            match &clause.action {
                MergeAction::Nothing => self.push("DO NOTHING"),
                MergeAction::Delete => self.push("DELETE"),
                MergeAction::Update(assignments) => {
                    self.push("UPDATE SET ");
                    self.assignments(table, assignments)?;
                }
                MergeAction::Insert(insert) => {
                    self.push("INSERT");
                    self.indented(3, |it| it.insert(table, insert, &From::Nothing))?;
                }
            }
        }
        Ok(())
    }

    fn insert(&mut self, table: &Relation, insert: &'a Insert, input: &'a From) -> Result<()> {
        let columns = &insert.values.columns;
        if columns.is_empty() {
            self.push(" DEFAULT VALUES");
            return Ok(());
        }
        if columns.iter().any(|it| changes_element(&it.1)) {
            return Err(Error::unsupported("printing an INSERT into parts of a column"));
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
                self.indented(NESTED, |it| it.sublink(query))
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
            Arbiter::Keys { keys, predicate, demands } => {
                let sources =
                    keys.iter().flat_map(|key| tuplock_catalog::tree::Node::Expr(key).outer_sources()).collect();
                let outer = std::mem::replace(&mut self.unqualified, sources);
                self.enclosed(|it| {
                    it.separated(", ", keys.iter().enumerate(), |it, (position, key)| {
                        it.index_key(key)?;
                        let Some(demand) = demands.iter().find(|it| it.key == position) else { return Ok(()) };
                        it.push(it.collate(demand.collation));
                        if let Some(class) =
                            tuplock_types::OperatorClass::all().find(|it| Some(it.oid) == demand.operator_class)
                        {
                            it.push(format!(" {}{}", it.context.entry_prefix(&it.catalog, class.oid), class.name));
                        }
                        Ok(())
                    })
                })?;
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
        // The columns of `(a, b) = (SELECT ...)` are neighbours that read the same row.
        let row_of = |value: &Expr| assignments.shared.iter().position(|it| Node::Expr(value).vars().contains(&it.0));
        let groups = assignments.columns.chunk_by(|a, b| row_of(&a.1).is_some() && row_of(&a.1) == row_of(&b.1));
        self.separated(", ", groups, |it, group| {
            let (column, value) = &group[0];
            let Some(row) = row_of(value) else {
                return it.assignment(&quote_identifier(&table.columns[*column].name), value);
            };
            let is_part = |node: &Node<'_>| {
                matches!(
                    node,
                    Node::Expr(Expr {
                        kind: ExprKind::Apply(Form::Row(_) | Form::WithElement | Form::WithSlice { .. }, _),
                        ..
                    })
                )
            };
            if group.iter().any(|(_, value)| Node::Expr(value).any(is_part)) {
                return Err(Error::unsupported("printing the assignment of a subquery to parts of columns"));
            }
            it.column_list(group.iter().map(|(column, _)| table.columns[*column].name.as_str()));
            it.push(" = ");
            it.indented(NESTED, |it| it.expr(&assignments.shared[row].1))
        })
    }

    /// SQL has no expression for an array with one element changed, so the subscripts go to the left side.
    fn assignment(&mut self, target: &str, value: &'a Expr) -> Result<()> {
        match (&value.kind, value.args()) {
            (
                ExprKind::Apply(form @ (Form::WithElement | Form::WithSlice { .. }), _),
                [array, subscripts @ .., element],
            ) => {
                if changes_element(array) {
                    self.assignment(target, array)?;
                    self.push(", ");
                }
                let subscripts = self.capture(|it| it.bounds(form, subscripts))?;
                self.assignment(&format!("{target}{subscripts}"), element)
            }
            (ExprKind::Apply(Form::Row(fields), _), values) if changes_element(value) => {
                self.separated(", ", fields.iter().zip(values), |it, (field, value)| {
                    it.assignment(&format!("{target}.{}", quote_identifier(&field.name)), value)
                })
            }
            (ExprKind::Apply(Form::Cast(_), _), [inner]) if changes_element(inner) => self.assignment(target, inner),
            _ => {
                self.push(format_args!("{target} = "));
                self.implied(value)
            }
        }
    }
}

fn changes_element(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Apply(Form::WithElement | Form::WithSlice { .. }, _) => true,
        ExprKind::Apply(Form::Row(_) | Form::Cast(_), args) => args.iter().any(changes_element),
        _ => false,
    }
}

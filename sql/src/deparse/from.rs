//! Prints `FROM`, and names its tables so that none hides another.

use std::rc::Rc;

use tuplock_base::{Result, bail, error};
use tuplock_storage::WaitPolicy;
use tuplock_syntax::quote_identifier;

use super::query::{NESTED, printed_names};
use super::{Printer, Style, unused_name};
use crate::tree::{Alias, ExprKind, Form, From, Join, JoinKind, Node, SetCall, Source, Table, Var};

/// An entry of `FROM` that is no join, with the names that it is printed under.
pub(super) struct Item<'a> {
    from: &'a From,
    name: Rc<str>,
    columns: Vec<Rc<str>>,
}

impl<'a> Printer<'a> {
    /// Names the entries from left to right, and defines their columns.
    pub(super) fn name_items(&mut self, from: &'a From) -> Result<Vec<Item<'a>>> {
        let (mut items, mut pending) = (Vec::new(), vec![from]);
        while let Some(from) = pending.pop() {
            match from {
                From::Join(join) => pending.extend([&join.right, &join.left]),
                From::Table(table) => {
                    let relation = self.catalog.open(table.oid)?.clone();
                    let name = self.claim_name(table.alias.as_ref().unwrap_or(&relation.name));
                    self.define_relation(table.source, &name, &relation);
                    items.push(Item { from, name, columns: Vec::new() });
                }
                From::Query { query, alias } => items.push(self.name_item(from, alias, columns_of(query.output))),
                From::Cte { source, alias, .. } => items.push(self.name_item(from, alias, columns_of(*source))),
                From::Functions { calls, ordinality, alias } => {
                    items.push(self.name_item(from, alias, function_columns(calls, *ordinality)));
                }
                From::Nothing | From::Values { .. } | From::SetOperation(_) | From::Modify(_) => {}
            }
        }
        Ok(items)
    }

    fn name_item(&mut self, from: &'a From, alias: &Alias, vars: impl Iterator<Item = Var>) -> Item<'a> {
        let (name, mut columns) = (self.claim_name(&alias.name), Vec::new());
        for (wanted, var) in alias.columns.iter().zip(vars) {
            let column = unused_name(wanted, &columns);
            self.define_column(var, &name, &column);
            columns.push(column);
        }
        Item { from, name, columns }
    }

    /// The whole clause. Joins without a condition at its top are a list with commas.
    pub(super) fn items(&mut self, keyword: &str, mut from: &'a From, items: &[Item<'a>]) -> Result<()> {
        let mut list = Vec::new();
        while let From::Join(join) = from
            && join.kind == JoinKind::Inner
            && join.on.is_none()
        {
            list.push(&join.right);
            from = &join.left;
        }
        if *from == From::Nothing {
            return Ok(());
        }
        self.line(0, keyword);
        self.item(from, items)?;
        list.into_iter().rev().try_for_each(|from| {
            self.push(",");
            self.line(4, "");
            self.item(from, items)
        })
    }

    fn item(&mut self, from: &'a From, items: &[Item<'a>]) -> Result<()> {
        if let From::Join(join) = from {
            return self.grouped(|it| it.join(join, items));
        }
        let position = items.iter().position(|item| std::ptr::eq(item.from, from));
        let (before, [item, ..]) = items.split_at(position.unwrap_or(items.len())) else {
            bail!(INTERNAL_ERROR, "an entry of FROM has no name");
        };
        let reads = Node::From(from).outer_sources();
        if before.iter().flat_map(|it| it.from.sources()).any(|source| reads.contains(&source)) {
            self.push("LATERAL ");
        }
        // What it would be called without an alias.
        let (name, columns) = match from {
            From::Table(table) => {
                self.push(if table.only { "ONLY " } else { "" });
                (Some(self.table(table)?), Vec::new())
            }
            From::Cte { cte, .. } => self.cte_reference(*cte).map(|(name, columns)| (Some(name), columns))?,
            From::Query { query, .. }
                if query.is_call
                    && let [only] = &query.targets[..]
                    && let ExprKind::Apply(Form::Call(routine), args) = &only.expr.kind =>
            {
                self.routine(*routine, args)?;
                (None, Vec::new())
            }
            From::Query { query, .. } => {
                self.indented(NESTED, |it| it.enclosed(|it| it.derived_table(query)))?;
                (None, printed_names(query))
            }
            From::Functions { calls, ordinality, .. } => {
                self.functions(calls)?;
                self.push(if ordinality.is_some() { " WITH ORDINALITY" } else { "" });
                (None, Vec::new())
            }
            _ => (None, Vec::new()),
        };
        let renames_columns = !item.columns.iter().map(|it| &**it).eq(&columns);
        if renames_columns || name.as_deref() != Some(&item.name) {
            self.push(format_args!(" {}", quote_identifier(&item.name)));
        }
        if let From::Functions { calls, .. } = from
            && let [SetCall { spread: Some(spread), .. }] = &calls[..]
            && spread.ty == tuplock_types::Type::RECORD
        {
            let defined =
                spread.fields.iter().map(|it| format!("{} {}", quote_identifier(&it.name), it.ty.format(it.typmod)));
            self.push(format_args!("({})", defined.collect::<Vec<_>>().join(", ")));
        } else if renames_columns {
            self.column_list(item.columns.iter().map(|it| &**it));
        }
        Ok(())
    }

    fn table(&mut self, table: &Table) -> Result<String> {
        let relation = self.catalog.open(table.oid)?.clone();
        self.push(match self.ctes.iter().any(|it| it.cte.name == relation.name) {
            true => self.catalog.qualified_name(&relation),
            false => self.backend.relation_name(&self.catalog, &relation),
        });
        Ok(relation.name.clone())
    }

    fn cte_reference(&mut self, source: Source) -> Result<(String, Vec<String>)> {
        let named = self.ctes.iter().find(|it| it.sources.contains(&source));
        let cte = named.ok_or_else(|| error!(INTERNAL_ERROR, "a WITH query has no name"))?.cte;
        self.push(quote_identifier(&cte.name));
        Ok((cte.name.clone(), cte.query.columns().iter().map(|it| it.name.clone()).collect()))
    }

    /// Several calls come only from `unnest(a, b)`.
    fn functions(&mut self, calls: &'a [SetCall]) -> Result<()> {
        match calls {
            [call] => self.routine(call.routine, &call.args),
            _ => {
                self.push("UNNEST");
                self.enclosed(|it| it.separated(", ", calls, |it, call| it.list(&call.args)))
            }
        }
    }

    fn join(&mut self, join: &'a Join, items: &[Item<'a>]) -> Result<()> {
        self.item(&join.left, items)?;
        let words = match join.kind {
            JoinKind::Left => "LEFT JOIN ",
            JoinKind::Right => "RIGHT JOIN ",
            JoinKind::Full => "FULL JOIN ",
            JoinKind::Inner if join.on.is_none() => "CROSS JOIN ",
            JoinKind::Inner => "JOIN ",
            JoinKind::Semi | JoinKind::Anti => bail!(INTERNAL_ERROR, "a stored query has a join of the planner's"),
        };
        self.line(5, words);
        match &join.right {
            From::Join(right) if self.style == Style::Pretty => self.enclosed(|it| it.join(right, items))?,
            right => self.item(right, items)?,
        }
        self.push(if join.on.is_some() { " ON " } else { "" });
        match &join.on {
            Some(on) => self.indented(NESTED, |it| it.grouped(|it| it.implied(on)))?,
            None if join.kind != JoinKind::Inner => self.push(" ON TRUE"),
            None => {}
        }
        Ok(())
    }

    pub(super) fn locking_clauses(&mut self, items: &[Item<'a>]) {
        let lock_of = |item: &Item<'_>| match item.from {
            From::Table(table) => table.row_lock,
            From::Query { query, .. } if !query.has_locking_clause => {
                Node::From(&query.from).tables().into_iter().find_map(|table| table.row_lock)
            }
            _ => None,
        };
        let mut locks: Vec<_> = items.iter().filter_map(|item| Some((lock_of(item)?, &item.name))).collect();
        locks.sort_by_key(|(lock, _)| lock.rank);
        for (lock, name) in locks {
            let wait = match lock.wait {
                WaitPolicy::Block => "",
                WaitPolicy::Skip => " SKIP LOCKED",
                WaitPolicy::Error => " NOWAIT",
            };
            self.line(1, &format!("{} OF {}{wait}", lock.clause(), quote_identifier(name)));
        }
    }
}

fn columns_of(source: Source) -> impl Iterator<Item = Var> {
    (0..).map(move |column| Var { source, column })
}

/// The columns of functions in `FROM`, in the order in which their alias names them.
pub fn function_columns<'c>(
    calls: impl IntoIterator<Item = &'c SetCall>,
    ordinality: Option<Source>,
) -> impl Iterator<Item = Var> {
    let own = calls.into_iter().flat_map(|call| columns_of(call.source).take(call.columns.len()));
    own.chain(ordinality.map(|source| Var { source, column: 0 }))
}

//! Prints `FROM`.

use tuplock_base::{Result, bail, error};
use tuplock_catalog::tree::{From, Join, JoinKind, Node, Query, SetCall, Source, Table, Var};
use tuplock_storage::WaitPolicy;
use tuplock_syntax::quote_identifier;

use super::call::looks_like_call;
use super::items::Item;
use super::query::{NESTED, printed_names};
use super::{Printer, Style};

impl<'a> Printer<'a> {
    /// Prints the whole clause.
    pub(super) fn items(&mut self, keyword: &str, items: &[Item<'a>]) -> Result<()> {
        let sources: Vec<Source> = items.iter().flat_map(|item| item.from.sources()).collect();
        for (position, item) in items.iter().enumerate() {
            if position == 0 {
                self.line(0, keyword);
            } else {
                self.push(",");
                self.line(4, "");
            }
            self.item(item, &sources)?;
        }
        Ok(())
    }

    /// `sources` are those of the whole clause.
    fn item(&mut self, item: &Item<'a>, sources: &[Source]) -> Result<()> {
        let (from, Some(alias)) = (item.from, &item.name) else {
            return self.grouped(|it| it.join(item, sources));
        };
        if item.sides.is_empty()
            && !matches!(from, From::Table(_))
            && Node::From(from).outer_sources().iter().any(|source| sources.contains(source))
        {
            self.push("LATERAL ");
        }
        // These are the names that the item and its columns would have without an alias.
        let names = || item.columns.iter().map(|it| &*it.name);
        let own_names = || if item.renames_columns() { Vec::new() } else { names().map(String::from).collect() };
        let (name, columns) = match from {
            From::Join(_) => {
                item.sides.iter().for_each(|side| self.define_item(side));
                self.enclosed(|it| it.join(item, sources))?;
                self.define_item(item);
                (None, own_names())
            }
            From::Table(table) => {
                self.push(if table.only { "ONLY " } else { "" });
                (Some(self.table(table)?).filter(|_| table.alias.is_none()), own_names())
            }
            From::Cte { cte, .. } => self.cte_reference(*cte).map(|(name, columns)| (Some(name), columns))?,
            From::Query { query, .. } if query.is_call => {
                self.single_call(query)?;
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
        let renames_columns = !names().eq(&columns);
        if renames_columns || name.as_deref() != Some(alias) {
            self.push(format_args!(" {}", quote_identifier(alias)));
        }
        if let From::Functions { calls, .. } = from
            && let [SetCall { spread: Some(spread), .. }] = &calls[..]
            && spread.ty == tuplock_types::Type::RECORD
        {
            let defined = names().zip(spread.fields.iter());
            let defined = defined.map(|(name, it)| format!("{} {}", quote_identifier(name), it.ty.format(it.typmod)));
            self.push(format_args!("({})", defined.collect::<Vec<_>>().join(", ")));
        } else if renames_columns {
            self.column_list(names());
        }
        if let From::Table(Table { sample: Some(sample), .. }) = from {
            self.push(format_args!(" TABLESAMPLE {} ", sample.method()));
            self.enclosed(|it| it.implied(&sample.percent))?;
            if let Some(seed) = &sample.seed {
                self.push(" REPEATABLE ");
                self.enclosed(|it| it.implied(seed))?;
            }
        }
        Ok(())
    }

    fn table(&mut self, table: &Table) -> Result<String> {
        let relation = self.catalog.open(table.oid)?.clone();
        self.push(match self.ctes.iter().any(|it| it.cte.name == relation.name) {
            true => self.catalog.qualified_name(&relation),
            false => self.context.relation_name(&self.catalog, &relation),
        });
        Ok(relation.name.clone())
    }

    fn cte_reference(&mut self, source: Source) -> Result<(String, Vec<String>)> {
        let named = self.ctes.iter().find(|it| it.sources.contains(&source));
        let cte = named.ok_or_else(|| error!(INTERNAL_ERROR, "a WITH query has no name"))?.cte;
        self.push(quote_identifier(&cte.name));
        let added = cte.traversal.iter().flat_map(|it| it.columns()).map(|(name, _)| name.to_owned());
        Ok((cte.name.clone(), cte.query.columns().iter().map(|it| it.name.clone()).chain(added).collect()))
    }

    /// Several calls come only from `unnest(a, b)`.
    fn functions(&mut self, calls: &'a [SetCall]) -> Result<()> {
        match calls {
            [call] => self.plain_call(call.routine, &call.args, call.spelling.as_ref()),
            _ => {
                self.push("UNNEST");
                self.enclosed(|it| it.separated(", ", calls, |it, call| it.list(&call.args)))
            }
        }
    }

    /// Prints a function that yields no set. If it yields a row, `query` reads the fields from a query with the call.
    fn single_call(&mut self, query: &'a Query) -> Result<()> {
        let inner = if let From::Query { query, .. } = &query.from { query } else { query };
        let call = &inner.targets[0].expr;
        if looks_like_call(call) {
            self.expr(call)?;
        } else {
            self.push("CAST(");
            self.expr(call)?;
            self.push(format_args!(" AS {})", call.ty.format(call.typmod)));
        }
        let is_numbered = query.targets[1..].last().is_some_and(|it| it.expr.as_const().is_some());
        self.push(if is_numbered { " WITH ORDINALITY" } else { "" });
        Ok(())
    }

    fn join(&mut self, item: &Item<'a>, sources: &[Source]) -> Result<()> {
        let (From::Join(join), [left, right]) = (item.from, &item.sides[..]) else {
            bail!(INTERNAL_ERROR, "an entry of FROM has no name");
        };
        self.item(left, sources)?;
        let words = match join.kind {
            JoinKind::Left => "LEFT JOIN ",
            JoinKind::Right => "RIGHT JOIN ",
            JoinKind::Full => "FULL JOIN ",
            JoinKind::Inner if join.on.is_none() => "CROSS JOIN ",
            JoinKind::Inner => "JOIN ",
            JoinKind::Semi | JoinKind::Anti => bail!(INTERNAL_ERROR, "a stored query has a join of the planner's"),
        };
        self.line(5, words);
        match right.name {
            None if self.style == Style::Pretty => self.enclosed(|it| it.join(right, sources))?,
            _ => self.item(right, sources)?,
        }
        self.join_condition(join, item)
    }

    fn join_condition(&mut self, join: &'a Join, item: &Item<'a>) -> Result<()> {
        if !item.using.is_empty() {
            self.push(" USING ");
            self.column_list(item.using.iter().map(|it| &**it));
            join.spelling.using_alias.iter().for_each(|name| self.push(format_args!(" AS {}", quote_identifier(name))));
            return Ok(());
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
        let mut locks: Vec<_> = items
            .iter()
            .flat_map(Item::leaves)
            .filter_map(|item| Some((lock_of(item)?, item.name.as_ref()?)))
            .collect();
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

pub(super) fn columns_of(source: Source) -> impl Iterator<Item = Var> {
    (0..).map(move |column| Var { source, column })
}

/// Returns the columns of functions in `FROM`, in the order in which their alias names them.
pub fn function_columns<'c>(
    calls: impl IntoIterator<Item = &'c SetCall>,
    ordinality: Option<Source>,
) -> impl Iterator<Item = Var> {
    let own = calls.into_iter().flat_map(|call| columns_of(call.source).take(call.columns.len()));
    own.chain(ordinality.map(|source| Var { source, column: 0 }))
}

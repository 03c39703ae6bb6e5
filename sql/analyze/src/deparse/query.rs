//! Prints the query of a view. Clauses start on lines of their own, with their keywords flush right:
//!
//! ```text
//!  SELECT id,
//!     name
//!    FROM person
//!   WHERE (id > 0)
//! ```

use std::rc::Rc;

use tuplock_base::Result;
use tuplock_catalog::tree::{Cte, Expr, From, Query, SetOperation, SetOperator, Source, Target, Traversal, Var};
use tuplock_syntax::quote_identifier;

use super::expr::implied_cast;
use super::{Printer, Referent};

/// How much further right a query inside another starts.
pub(super) const NESTED: usize = 8;

pub(super) struct NamedCte<'a> {
    /// A reference reads the CTE's output, or from within the CTE its last round.
    pub sources: [Source; 2],
    pub cte: &'a Cte,
}

/// What is asked of a query's columns.
#[derive(Clone, Copy, Default)]
struct Names<'n> {
    /// The first columns have these names in place of their own, as those of a view do.
    given: &'n [&'n str],
    /// Nothing reads the names, so `?column?` need not be spelled out.
    are_unread: bool,
    /// The query is a side of a set operation, which casts the columns by itself.
    is_operand: bool,
}

impl<'a> Printer<'a> {
    pub(super) fn view(&mut self, query: &'a Query, names: &[&str]) -> Result<()> {
        if !matches!(query.from, From::Join(_)) {
            self.unqualified = query.from.sources();
        }
        self.query(query, Names { given: names, ..Names::default() })
    }

    /// Prints a query in `FROM` or `WITH`.
    pub(super) fn derived_table(&mut self, query: &'a Query) -> Result<()> {
        self.inner_query(query, Names::default())
    }

    /// Prints a query in an expression.
    pub(super) fn sublink(&mut self, query: &'a Query) -> Result<()> {
        self.inner_query(query, Names { are_unread: true, ..Names::default() })
    }

    fn inner_query(&mut self, query: &'a Query, names: Names<'_>) -> Result<()> {
        let outer = std::mem::take(&mut self.unqualified);
        self.query(query, names)?;
        self.unqualified = outer;
        Ok(())
    }

    fn query(&mut self, query: &'a Query, names: Names<'_>) -> Result<()> {
        let (tables, ctes) = (self.tables.len(), self.ctes.len());
        let items = self.name_items(&query.from)?;
        let joined = if query.modify().is_some() { Vec::new() } else { query.from.sources() };
        let outer = std::mem::replace(&mut self.joined, joined);
        if let Some(grouping) = &query.grouping {
            self.define_all(grouping.source, grouping.aggregates.iter().map(Referent::Aggregate));
            grouping
                .sets
                .iter()
                .for_each(|sets| self.define_grouping_sets(sets, &grouping.keys.iter().collect::<Vec<_>>()));
        }
        query.windows.iter().for_each(|it| self.define_window(it, &query.windows, it.name.as_deref()));
        query.set_calls.iter().flatten().for_each(|call| self.define_set_call(call));
        self.with(&query.ctes)?;
        match &query.from {
            From::SetOperation(operation) => self.set_operation(operation, names)?,
            From::Values { source, rows } => self.values(*source, query.columns(), rows)?,
            From::Modify(modify) => {
                self.modify(modify)?;
                if query.width > 0 {
                    self.line(0, "  RETURNING");
                    self.targets(query, names)?;
                }
            }
            _ => self.select(query, &items, names)?,
        }
        self.order_by(query, names)?;
        self.clause(" OFFSET ", query.offset.as_ref())?;
        match &query.limit {
            Some(count) if query.with_ties => {
                self.clause(" FETCH FIRST (", Some(count))?;
                self.push(") ROWS WITH TIES");
            }
            Some(count) if count.as_const().is_some_and(|it| it.is_null()) => self.line(0, " LIMIT ALL"),
            count => self.clause(" LIMIT ", count.as_ref())?,
        }
        if query.has_locking_clause {
            self.locking_clauses(&items);
        }
        self.joined = outer;
        self.tables.truncate(tables);
        self.ctes.truncate(ctes);
        Ok(())
    }

    pub(super) fn clause(&mut self, keyword: &str, expr: Option<&'a Expr>) -> Result<()> {
        let Some(expr) = expr else { return Ok(()) };
        self.line(0, keyword);
        self.indented(NESTED, |it| it.implied(expr))
    }

    fn with(&mut self, ctes: &'a [Cte]) -> Result<()> {
        if ctes.is_empty() {
            return Ok(());
        }
        let is_recursive = ctes.iter().any(|cte| cte.is_recursive || cte.query.last_round().is_some());
        self.push(if is_recursive { " WITH RECURSIVE " } else { " WITH " });
        let named = |cte: &'a Cte| NamedCte {
            sources: [cte.query.output, cte.query.last_round().unwrap_or(cte.query.output)],
            cte,
        };
        self.ctes.extend(ctes.iter().map(named));
        self.indented(NESTED, |it| it.separated(", ", ctes, Self::cte))?;
        self.line(0, "");
        Ok(())
    }

    fn cte(&mut self, cte: &'a Cte) -> Result<()> {
        self.push(quote_identifier(&cte.name));
        let names: Vec<&str> = cte.query.columns().iter().map(|it| it.name.as_str()).collect();
        if !cte.hidden_names.is_empty() {
            self.column_list(names.into_iter().take(cte.hidden_names.len()));
        } else if names != printed_names(&cte.query) {
            self.column_list(names);
        }
        // The sides of a set operation still have their own names.
        let is_renamed = !matches!(cte.query.from, From::SetOperation(_));
        let given: Vec<&str> = cte.hidden_names.iter().filter(|_| is_renamed).map(String::as_str).collect();
        self.push(match cte.materialized {
            None => " AS (",
            Some(true) => " AS MATERIALIZED (",
            Some(false) => " AS NOT MATERIALIZED (",
        });
        self.line(0, "");
        self.inner_query(&cte.query, Names { given: &given, ..Names::default() })?;
        self.line(0, ")");
        cte.traversal.iter().try_for_each(|it| self.traversal(it, &cte.query))
    }

    fn traversal(&mut self, Traversal { search, cycle }: &'a Traversal, query: &Query) -> Result<()> {
        let names = |columns: &[usize]| {
            columns.iter().map(|it| quote_identifier(&query.targets[*it].name)).collect::<Vec<_>>().join(", ")
        };
        if let Some(search) = search {
            let (order, sequence) = (if search.is_breadth_first { "BREADTH" } else { "DEPTH" }, &search.sequence);
            self.push(format_args!(
                " SEARCH {order} FIRST BY {} SET {}",
                names(&search.columns),
                quote_identifier(sequence)
            ));
        }
        let Some(cycle) = cycle else { return Ok(()) };
        self.push(format_args!(" CYCLE {} SET {}", names(&cycle.columns), quote_identifier(&cycle.mark)));
        if [&cycle.closing, &cycle.default].map(Expr::as_const) != [Some(&true.into()), Some(&false.into())] {
            for (word, value) in [(" TO ", &cycle.closing), (" DEFAULT ", &cycle.default)] {
                self.push(word);
                self.implied(value)?;
            }
        }
        self.push(format_args!(" USING {}", quote_identifier(&cycle.path)));
        Ok(())
    }

    pub(super) fn column_list<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) {
        self.push(format_args!("({})", names.into_iter().map(quote_identifier).collect::<Vec<_>>().join(", ")));
    }

    fn values(&mut self, source: Source, columns: &[Target], rows: &'a [Vec<Expr>]) -> Result<()> {
        self.define_all(source, (1..=columns.len()).map(|number| Referent::Text(format!("column{number}").into())));
        self.push(" VALUES ");
        self.indented(NESTED, |it| {
            it.separated(", ", rows, |it, row| it.enclosed(|it| it.separated(",", row, Self::value)))
        })
    }

    fn set_operation(&mut self, operation: &'a SetOperation, names: Names<'_>) -> Result<()> {
        let names = Names { is_operand: true, ..names };
        let continues = |left: &SetOperation| (left.operator, left.all) == (operation.operator, operation.all);
        if as_set_operation(&operation.left).is_some_and(|left| !continues(left)) {
            self.nested_set_operation(&operation.left, names)?;
            self.push(" ");
        } else {
            self.set_operand(&operation.left, names)?;
            self.line(0, "");
        }
        self.push(match operation.operator {
            SetOperator::Union | SetOperator::RecursiveUnion { .. } => "UNION ",
            SetOperator::Intersect => "INTERSECT ",
            SetOperator::Except => "EXCEPT ",
        });
        self.push(if operation.all { "ALL " } else { "" });
        let names = Names { are_unread: true, ..names };
        if as_set_operation(&operation.right).is_some() {
            return self.nested_set_operation(&operation.right, names);
        }
        self.line(0, "");
        self.set_operand(&operation.right, names)
    }

    fn nested_set_operation(&mut self, query: &'a Query, names: Names<'_>) -> Result<()> {
        self.push("(");
        self.indented(NESTED, |it| {
            it.line(0, "");
            it.inner_query(query, names)
        })?;
        self.line(0, ")");
        Ok(())
    }

    fn set_operand(&mut self, query: &'a Query, names: Names<'_>) -> Result<()> {
        if has_outer_clauses(query) {
            self.enclosed(|it| it.inner_query(query, names))
        } else {
            self.inner_query(query, names)
        }
    }

    fn select(&mut self, query: &'a Query, items: &[super::items::Item<'a>], names: Names<'_>) -> Result<()> {
        self.push(" SELECT");
        match &query.distinct {
            Some(keys)
                if query.distinct_on.is_none()
                    && keys.len() == query.width
                    && keys.iter().all(|key| *key < query.width) =>
            {
                self.push(" DISTINCT")
            }
            Some(keys) => {
                self.push(" DISTINCT ON ");
                self.enclosed(|it| it.separated(", ", keys, |it, key| it.sort_key(query, *key, names)))?;
            }
            None => {}
        }
        self.targets(query, names)?;
        self.items("   FROM ", items)?;
        self.clause("  WHERE ", query.filter.as_ref())?;
        if let Some(grouping) = query.grouping.as_ref().filter(|it| it.is_written()) {
            self.line(0, "  GROUP BY ");
            self.indented(NESTED, |it| match &grouping.sets {
                Some(sets) => it.group_by_sets(sets, &grouping.keys),
                None => it.separated(", ", &grouping.keys, Self::key),
            })?;
        }
        self.clause(" HAVING ", query.grouping.as_ref().and_then(|it| it.having.as_ref()))?;
        self.window_clause(&query.windows)
    }

    fn targets(&mut self, query: &'a Query, names: Names<'_>) -> Result<()> {
        for (position, target) in query.columns().iter().enumerate() {
            let text = self.capture(|it| it.indented(NESTED, |it| it.target(target, position, names)))?;
            self.push(if position > 0 { "," } else { "" });
            match text.starts_with('\n') {
                true => self.push(text),
                false if position == 0 => self.push(format_args!(" {text}")),
                false => self.line(4, &text),
            }
        }
        Ok(())
    }

    fn target(&mut self, target: &'a Target, position: usize, names: Names<'_>) -> Result<()> {
        let expr = implied_cast(&target.expr).filter(|_| names.is_operand).unwrap_or(&target.expr);
        self.value(expr)?;
        let name = names.of(target, position);
        let implied = self.column_name(expr).or(names.are_unread.then(|| "?column?".into()));
        if implied.as_deref() != Some(name) {
            self.push(format_args!(" AS {}", quote_identifier(name)));
        }
        Ok(())
    }

    fn column_name(&self, expr: &'a Expr) -> Option<Rc<str>> {
        if let Some((_, name)) = self.join_column(self.as_written(expr)) {
            return Some(name);
        }
        let referent = self.as_written(expr).as_var().and_then(|var: Var| self.referent(var))?;
        if let Referent::Column { name, .. } = referent { Some(name.clone()) } else { None }
    }

    fn order_by(&mut self, query: &'a Query, names: Names<'_>) -> Result<()> {
        let written = &query.order_by[..query.distinct_on.map_or(query.order_by.len(), |it| it.written_sort_keys)];
        if written.is_empty() {
            return Ok(());
        }
        self.line(0, "  ORDER BY ");
        self.separated(", ", written, |it, key| {
            it.indented(NESTED, |it| it.sort_key(query, key.target, names)).map(|()| it.push(super::order(key.order)))
        })
    }

    fn sort_key(&mut self, query: &'a Query, target: usize, names: Names<'_>) -> Result<()> {
        let key = &query.targets[target].expr;
        if matches!(query.from, From::SetOperation(_) | From::Values { .. }) && target < query.width {
            self.push(if matches!(query.from, From::Values { .. }) { "column" } else { "" });
            self.push(target + 1);
            return Ok(());
        }
        // A bare name means a column of the result before it means one of a table.
        let name = self.column_name(key);
        let hides =
            |(position, it): (usize, &Target)| it.expr != *key && name.as_deref() == Some(names.of(it, position));
        if !query.columns().iter().enumerate().any(hides) {
            return self.key(key);
        }
        let bare = (std::mem::take(&mut self.unqualified), std::mem::take(&mut self.joined));
        self.key(key)?;
        (self.unqualified, self.joined) = bare;
        Ok(())
    }
}

impl<'n> Names<'n> {
    fn of(self, target: &'n Target, position: usize) -> &'n str {
        self.given.get(position).copied().unwrap_or(&target.name)
    }
}

/// Returns the names that a query's columns have when its text is read back.
pub(super) fn printed_names(query: &Query) -> Vec<String> {
    match &query.from {
        From::SetOperation(operation) => printed_names(&operation.left),
        From::Values { .. } => (1..=query.width).map(|number| format!("column{number}")).collect(),
        _ => query.columns().iter().map(|it| it.name.clone()).collect(),
    }
}

/// Returns the set operation, if the query is nothing more.
fn as_set_operation(query: &Query) -> Option<&SetOperation> {
    if let (From::SetOperation(operation), false) = (&query.from, has_outer_clauses(query)) {
        Some(operation)
    } else {
        None
    }
}

/// Returns whether it has clauses that a set operation around it would take for its own.
fn has_outer_clauses(query: &Query) -> bool {
    !query.ctes.is_empty() || !query.order_by.is_empty() || query.offset.is_some() || query.limit.is_some()
}

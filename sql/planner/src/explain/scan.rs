//! Describes the operators that read a table, or whatever else stands in `FROM`.

use tuplock_analyze::deparse::function_columns;
use tuplock_base::Result;
use tuplock_catalog::Relation;
use tuplock_catalog::tree::{Alias, Comparison, Expr, ExprKind, Form, Node, Source, Var};
use tuplock_storage::ScanDirection;
use tuplock_syntax::quote_identifier;

use super::describe::{Describer, conjunction, on};
use super::step::Step;
use crate::{Access, Estimate, KeyTest, Operator, OperatorKind, Program, Scan, SetCallPlan, cost};

impl<'a> Describer<'a> {
    pub(super) fn scan(&mut self, scan: &'a Scan, estimate: Estimate) -> Result<Step> {
        let (name, own) = (self.name(scan.source), [scan.source]);
        self.printer.define_relation(scan.source, &name, scan.named());
        let mut step = match &scan.access {
            Access::Sequential | Access::Keys(..) => Step::new("Seq Scan", Vec::new()),
            Access::Tids(_) | Access::TidRange(_) | Access::CurrentOf(..) => {
                let mut step = Step::new("Tid Scan", Vec::new());
                self.conditions("TID Cond", &scan.conditions, &own, &mut step).map(|()| step)?
            }
            Access::Bitmap(_) => {
                let access = scan.searches()[0];
                let mut search = self.index_search("Bitmap Index Scan", scan)?;
                search.estimate = Estimate { startup: 0.0, cost: estimate.startup % cost::DISABLED, ..estimate };
                let title = format!("{} on {}", search.title, quote_identifier(&access.index.name));
                let mut step =
                    Step::new("Bitmap Heap Scan", vec![search.variant(title, "Index Name", &access.index.name)]);
                self.conditions("Recheck Cond", &scan.conditions, &own, &mut step).map(|()| step)?
            }
            Access::Index(access, direction) | Access::IndexOnly(access, direction) => {
                let node_type = if self.is_covered(scan, &access.index) { "Index Only Scan" } else { "Index Scan" };
                let (backward, direction) =
                    if *direction == ScanDirection::Backward { (" Backward", "Backward") } else { ("", "Forward") };
                let title = format!("{node_type}{backward} using {}", quote_identifier(&access.index.name));
                let step = self.index_search(node_type, scan)?.variant("", "Scan Direction", direction);
                step.variant(title, "Index Name", &access.index.name)
            }
        };
        let read = self.shared.layout.columns(scan.source).iter().filter_map(|it| scan.named().columns.get(it.0));
        step.width = read.map(|column| cost::width(column.ty, column.typmod)).sum();
        Ok(self.on_relation(step, &scan.relation, &name))
    }

    /// Returns whether PostgreSQL could answer from the index alone.
    fn is_covered(&self, scan: &Scan, index: &Relation) -> bool {
        let holds = |column: usize| {
            let column = scan.root.as_ref().map_or(column, |it| it.column(column));
            index.as_index().is_some_and(|it| {
                it.included.contains(&column) || it.keys.iter().any(|key| key.expr.as_row_column() == Some(column))
            })
        };
        self.context.settings().enable_indexonlyscan
            && self.shared.layout.columns(scan.source).iter().all(|(column, _)| holds(*column))
    }

    fn index_search(&mut self, node_type: &str, scan: &'a Scan) -> Result<Step> {
        let mut step = Step::new(node_type, Vec::new());
        self.visit(&scan.conditions, &mut step)?;
        let terms = scan.conditions.iter().map(|it| self.index_condition(&it.expr, scan));
        step.details.extend(conjunction(terms.collect::<Result<_>>()?).map(|it| ("Index Cond", it)));
        Ok(step)
    }

    /// Prints a condition with the key on the left, and with alternatives as an array.
    fn index_condition(&mut self, condition: &'a Expr, scan: &'a Scan) -> Result<String> {
        let source = scan.source;
        if let ExprKind::Apply(Form::Or, terms) = &condition.kind
            && let Some(KeyTest::Any(_, array)) =
                scan.searches()[0].conditions.iter().map(|it| &it.test).find(|it| matches!(it, KeyTest::Any(..)))
            && let Some(key) = terms[0].args().iter().find(|it| it.as_const().is_none())
        {
            return Ok(format!("({} = ANY ({}))", self.text(key, &[source])?, self.text(&array.expr, &[])?));
        }
        let is_reversed = |(_, _, right): &(_, _, &Expr)| Node::Expr(right).outer_sources().contains(&source);
        let Some((comparison, value, key)) = condition.as_comparison().filter(is_reversed) else {
            return self.text(condition, &[source]);
        };
        let operator = match comparison.commuted() {
            Comparison::Lt => "<",
            Comparison::Le => "<=",
            Comparison::Eq => "=",
            Comparison::Ne => "<>",
            Comparison::Ge => ">=",
            Comparison::Gt => ">",
        };
        Ok(format!("({} {operator} {})", self.text(key, &[source])?, self.text(value, &[source])?))
    }

    pub(super) fn values(&mut self, source: Source, rows: &'a [Vec<Program>]) -> Result<Step> {
        let (name, first) = (self.name(source), rows.first().map_or(&[][..], Vec::as_slice));
        for column in 0..first.len() {
            self.printer.define_column(Var { source, column }, &name, &format!("column{}", column + 1));
        }
        let mut step =
            if rows.len() == 1 { Step::new("Result", Vec::new()) } else { named("Values Scan", &name, Vec::new()) };
        step.width = first.iter().map(|it| cost::width(it.expr.ty, it.expr.typmod)).sum();
        self.visit(rows.iter().flatten(), &mut step).map(|()| step)
    }

    pub(super) fn cte_scan(&mut self, source: Source, cte: Source, alias: &Alias) -> Step {
        let name = self.name(source);
        for (column, column_name) in alias.columns.iter().enumerate() {
            self.printer.define_column(Var { source, column }, &name, column_name);
        }
        let node_type = if self.shared.subplans.contains_key(&cte) { "CTE Scan" } else { "WorkTable Scan" };
        on(Step::new(node_type, Vec::new()), ("CTE Name", self.ctes.get(&cte).unwrap_or(&"")), &name)
    }

    pub(super) fn function_scan(
        &mut self,
        calls: &'a [SetCallPlan],
        ordinality: Option<Source>,
        alias: &Alias,
    ) -> Result<Step> {
        let name = calls.first().map(|it| self.name(it.call.source)).unwrap_or_default();
        for (var, column) in function_columns(calls.iter().map(|it| &it.call), ordinality).zip(&alias.columns) {
            self.printer.define_column(var, &name, column);
        }
        let mut step = match calls {
            [only] => {
                let (catalog, routine) = (self.context.catalog(), only.call.routine);
                let function = routine.oid().map_or(routine.signature().name, |oid| catalog.name_of(oid));
                on(Step::new("Function Scan", Vec::new()), ("Function Name", function), &name)
            }
            _ => named("Function Scan", &name, Vec::new()),
        };
        self.visit(calls.iter().flat_map(|it| &it.args), &mut step).map(|()| step)
    }

    /// PostgreSQL shows a subquery scan only if it filters or drops columns. Above it, columns go by the subquery's
    /// name.
    pub(super) fn subquery_scan(&mut self, operator: &'a Operator) -> Result<Step> {
        let (OperatorKind::Subquery { input, alias, .. }, &[source]) = (&operator.kind, &operator.sources[..]) else {
            return self.query(operator);
        };
        let (input, name) = (self.query(input)?, self.name(source));
        for &(column, _) in self.shared.layout.columns(source) {
            let var = Var { source, column };
            let own = self.column_name(var);
            let column = alias.columns.get(column).map(String::as_str).or(own.as_deref());
            self.printer.define_column(var, &name, column.unwrap_or("?column?"));
        }
        Ok(named("Subquery Scan", &name, vec![input]))
    }
}

/// A scan of something that has only an alias.
fn named(node_type: &str, alias: &str, inputs: Vec<Step>) -> Step {
    Step::new(node_type, inputs).variant(format!("{node_type} on {}", quote_identifier(alias)), "Alias", alias)
}

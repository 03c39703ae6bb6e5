//! From a typed tree back to SQL, as PostgreSQL prints it.
//!
//! The tree has no names in it, only [`Var`]s. So a [`Printer`] is first told what each one stands for (a
//! [`Referent`]), and then prints. The text shows every cast that the binder added, so that it binds to the same tree
//! again: `v = 'x'` on a `varchar` column comes back as `((v)::text = 'x'::text)`.

mod call;
mod definition;
mod expr;
mod from;
mod items;
mod json;
mod modify;
mod parentheses;
mod partition;
mod plan;
mod query;
mod routine;
mod rule;
mod window;
mod xml;

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::rc::Rc;

use tuplock_base::{Oid, Result};
use tuplock_catalog::tree::{AggregateCall, Expr, Order, Routine, SetCall, Source, SystemColumn, Var, Window};
use tuplock_catalog::{Catalog, NameScope, Relation};
use tuplock_types::Type;

pub use definition::{constraint, index, index_column, index_key, stored_expression, view};
pub use from::function_columns;
pub use partition::{partition_bound, partition_constraint, partition_key, range_edge};
pub use plan::{PlanNode, SubplanName};
pub use routine::{
    Defaults, bound_body, function, parameters, result, standalone, trigger, trigger_action, trigger_condition,
};
pub use rule::rule;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Every operation is in parentheses, and clauses are on lines of their own.
    Plain,
    /// Only the parentheses that a reader needs are printed.
    Pretty,
    /// This is [`Style::Plain`] on one line.
    Line,
}

/// What a [`Var`] is printed as.
#[derive(Clone)]
pub enum Referent<'a> {
    Column {
        table: Rc<str>,
        name: Rc<str>,
    },
    /// What an earlier step computed.
    Expr(&'a Expr),
    /// In a plan, a value that is computed below an outer join. It counts as computed even if it is only a column.
    Placeholder(&'a Expr),
    Aggregate(&'a AggregateCall),
    /// A key of grouping sets, and `GROUPING()` of some.
    Key(&'a Expr),
    Grouping(Vec<&'a Expr>),
    /// See [`Printer::define_window`].
    WindowCall {
        call: &'a AggregateCall,
        window: &'a Window,
        all: &'a [Window],
        name: Option<Rc<str>>,
    },
    SetCall(&'a SetCall),
    Text(Rc<str>),
}

pub struct Printer<'a> {
    context: &'a dyn NameScope,
    catalog: Rc<Catalog>,
    style: Style,
    out: String,
    /// The column at which the current query or `CASE` starts.
    margin: usize,
    referents: BTreeMap<(Source, usize), Referent<'a>>,
    /// The row type of each source that is a relation, or a function that returns one.
    row_types: BTreeMap<Source, Type>,
    /// The sources whose columns go without the name of their table.
    pub unqualified: Vec<Source>,
    /// The sources of the current query. What a join of theirs computes can go by its bare name.
    joined: Vec<Source>,
    /// The names that the body of a function has for its parameters.
    parameter_names: Vec<Option<&'a str>>,
    /// That function's name, which qualifies them where they could be taken for columns.
    function: &'a str,
    /// The names of tables in this query and those around it.
    tables: Vec<Rc<str>>,
    ctes: Vec<query::NamedCte<'a>>,
    plan: plan::PlanNodes<'a>,
}

impl<'a> Printer<'a> {
    pub fn new(context: &'a dyn NameScope, style: Style) -> Printer<'a> {
        Printer {
            context,
            catalog: context.catalog(),
            style,
            out: String::new(),
            margin: 0,
            referents: BTreeMap::new(),
            row_types: BTreeMap::new(),
            unqualified: Vec::new(),
            joined: Vec::new(),
            parameter_names: Vec::new(),
            function: "",
            tables: Vec::new(),
            ctes: Vec::new(),
            plan: plan::PlanNodes::default(),
        }
    }

    /// Claims a name for a table: `wanted`, or `wanted_1` and so on if that is taken.
    pub fn claim_name(&mut self, wanted: &str) -> Rc<str> {
        let name = unused_name(wanted, &self.tables);
        self.tables.push(name.clone());
        name
    }

    pub fn define(&mut self, var: Var, referent: Referent<'a>) {
        self.referents.insert((var.source, var.column), referent);
        self.plan.note_origin(var);
    }

    pub fn define_column(&mut self, var: Var, table: &Rc<str>, name: &str) {
        self.define(var, Referent::Column { table: table.clone(), name: name.into() });
    }

    /// Lets the whole row of a function in `FROM` print as such, if it has a composite type.
    pub fn define_row_type(&mut self, call: &SetCall) {
        let ty = call.spread.as_ref().map(|it| it.ty.base()).filter(|it| it.is_composite());
        self.row_types.extend(ty.map(|ty| (call.source, ty)));
    }

    /// Makes `source` stand for the rows of a relation, which goes by the name `table`.
    pub fn define_relation(&mut self, source: Source, table: &Rc<str>, relation: &Relation) {
        self.row_types.extend(relation.row_type().map(|ty| (source, ty)));
        // An expression that an old snapshot sees may read a column that is gone.
        let own = relation.columns.iter().map(|it| if it.dropped { "?dropped?column?" } else { &it.name }).enumerate();
        for (column, name) in own.chain(SystemColumn::all().map(|it| (it.position(), it.name()))) {
            self.define_column(Var { source, column }, table, name);
        }
    }

    /// Makes the columns of `source` stand for `referents`.
    pub fn define_all(&mut self, source: Source, referents: impl IntoIterator<Item = Referent<'a>>) {
        for (column, referent) in referents.into_iter().enumerate() {
            self.define(Var { source, column }, referent);
        }
    }

    pub fn define_set_call(&mut self, call: &'a SetCall) {
        self.define_all(call.source, call.columns.iter().map(|_| Referent::SetCall(call)));
    }

    pub fn referent(&self, var: Var) -> Option<&Referent<'a>> {
        self.referents.get(&(var.source, var.column))
    }

    /// Returns the key of grouping sets that an expression reads, or else the expression.
    fn as_written(&self, expr: &'a Expr) -> &'a Expr {
        if let Some(Referent::Key(key)) = expr.as_var().and_then(|var| self.referent(var)) { key } else { expr }
    }

    /// Returns the text of one expression.
    pub fn text(&mut self, expr: &'a Expr) -> Result<String> {
        self.capture(|printer| printer.expr(expr))
    }

    pub fn call_text(&mut self, call: &'a SetCall) -> Result<String> {
        self.capture(|printer| printer.plain_call(call.routine, &call.args, call.spelling.as_ref()))
    }

    /// Returns what `print` prints, in place of adding it to the output.
    fn capture(&mut self, print: impl FnOnce(&mut Self) -> Result<()>) -> Result<String> {
        let start = self.out.len();
        // The bar keeps a line break from trimming what came before.
        self.out.push('|');
        print(self)?;
        Ok(tuplock_types::spell_types(self.out.split_off(start).split_off(1), self.context))
    }

    fn push(&mut self, text: impl Display) {
        // Writing to a string cannot fail.
        let _ = write!(self.out, "{text}");
    }

    /// Starts a line, `indent` columns from the margin.
    fn line(&mut self, indent: usize, text: &str) {
        self.out.truncate(self.out.trim_end_matches(' ').len());
        let indent = self.margin + indent;
        self.push(format_args!(
            "{}{text}",
            if self.style == Style::Line { " ".into() } else { format!("\n{:indent$}", "") }
        ));
    }

    /// Prints with the margin `indent` columns further right.
    fn indented(&mut self, indent: usize, print: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.margin += indent;
        let printed = print(self);
        self.margin -= indent;
        printed
    }

    fn separated<T>(
        &mut self,
        separator: &str,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        for (position, item) in items.into_iter().enumerate() {
            self.push(if position > 0 { separator } else { "" });
            print(self, item)?;
        }
        Ok(())
    }

    fn enclosed(&mut self, print: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.push("(");
        print(self)?;
        self.push(")");
        Ok(())
    }

    /// Prints in parentheses, unless the style is pretty.
    fn grouped(&mut self, print: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.style == Style::Pretty { print(self) } else { self.enclosed(print) }
    }

    pub fn collate(&self, collation: Option<Oid>) -> String {
        let name = collation.and_then(|it| self.context.collation_name(&self.catalog, it));
        name.map(|it| format!(" COLLATE {it}")).unwrap_or_default()
    }

    fn operator_name(&self, operator: Routine) -> String {
        let (prefix, name) = match operator.user_operator().and_then(|oid| self.catalog.auxiliary(oid)) {
            Some(own) => (own.prefix(self.context), own.name.as_str()),
            None => (self.context.entry_prefix(&self.catalog, operator.signature().oid), operator.signature().name),
        };
        if prefix.is_empty() { name.into() } else { format!("OPERATOR({prefix}{name})") }
    }
}

/// Returns what follows a sort key. Defaults are left out.
pub fn order(order: Order) -> &'static str {
    match (order.descending, order.nulls_first) {
        (false, false) => "",
        (false, true) => " NULLS FIRST",
        (true, false) => " DESC NULLS LAST",
        (true, true) => " DESC",
    }
}

fn unused_name(wanted: &str, taken: &[Rc<str>]) -> Rc<str> {
    let (mut name, mut number) = (Rc::from(wanted), 0);
    while taken.contains(&name) {
        number += 1;
        // The number must survive the limit on the length of a name, so it goes first while the name is cut.
        let suffix = format!("_{number}");
        let turned = format!("{suffix}{wanted}");
        name = format!("{}{suffix}", &tuplock_syntax::truncate_identifier(&turned)[suffix.len()..]).into();
    }
    name
}

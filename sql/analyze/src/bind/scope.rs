//! What is in scope at each level of a statement.

use std::sync::Arc;

use tuplock_base::{Result, bail};
use tuplock_catalog::Relation;
use tuplock_catalog::tree::{AggregateCall, Expr, FrameUnit, SetCall, Source, SystemColumn, Target, Var, Window};
use tuplock_types::Type;

use super::coerce::Located;

/// One query of a statement, while it is bound.
#[derive(Default)]
pub struct Level {
    pub items: Vec<Item>,
    /// A new item may have the name of one before this, as it does inside a join that has an alias.
    pub first_rival: usize,
    pub ctes: Vec<VisibleCte>,
    pub clause: Clause,
    pub aggregates: Option<(Source, Vec<AggregateCall>)>,
    /// The arguments of each `GROUPING()`.
    pub grouping_calls: Option<(Source, Vec<Vec<Located>>)>,
    pub windows: Vec<Window>,
    /// Each call of a window function is noted, for the error if it is in the wrong place.
    pub window_uses: Vec<(Var, u32)>,
    pub set_calls: Vec<Vec<SetCall>>,
    /// The positions of the set-returning calls in the text. One that is written twice is called once.
    pub set_uses: Vec<u32>,
    /// Each use of one of its columns outside an aggregate, for the error if it is not grouped.
    pub uses: Vec<(Var, u32)>,
    /// Where `merge_action()` is, in the `RETURNING` of a `MERGE`.
    pub merge_action: Option<Source>,
}

/// Something in `FROM` that names refer to.
#[derive(Clone)]
pub struct Item {
    pub name: Option<String>,
    pub table: Option<(Source, Arc<Relation>)>,
    /// This is `None` if the item shows a table's own columns.
    pub columns: Option<Vec<Target>>,
    pub visibility: Visibility,
    /// The item may have no row at all, as on the nullable side of an outer join.
    pub is_optional: bool,
    /// This is set for a subquery or a CTE, which may have no column that names its source.
    pub source: Option<Source>,
    /// The item is a function that returns no row, so its name stands for its one column.
    pub is_scalar: bool,
    /// `*` leaves out so many of the last columns.
    pub unexpanded: usize,
    /// The composite type that a function returns, if the item shows its fields and nothing else.
    pub row_type: Option<Type>,
    /// The item is inside a finished join, whose columns include no system column.
    pub is_joined: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Full,
    /// The columns must be qualified, as those of a table inside a join must.
    Qualified,
    /// The item is the target of a change. Its names are found from a lateral item of `FROM`, and are errors there.
    Forbidden,
    /// The item is in the query, but out of reach from here.
    Hidden,
}

pub struct VisibleCte {
    pub name: String,
    pub output: Source,
    /// An error says why the CTE cannot be read.
    pub columns: Result<Vec<Target>>,
    /// Within the CTE itself, `*` leaves out so many columns, which are those of `SEARCH` and `CYCLE`.
    pub added: usize,
}

/// Where in a statement an expression stands, which decides what it may hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clause {
    #[default]
    Select,
    Where,
    JoinOn,
    GroupBy,
    Having,
    OrderBy,
    WindowKey,
    WindowFrame(FrameUnit),
    Limit,
    Offset,
    Filter,
    FromSubquery,
    FromFunction,
    Values,
    /// The only row of an `INSERT`.
    SingleValues,
    Update,
    MergeWhen,
    Policy,
    Returning,
    Default,
    Check,
    Generated,
    IndexExpression,
    IndexPredicate,
    StatisticsKey,
    /// `ALTER COLUMN TYPE ... USING`
    Transform,
    PartitionKey,
    PartitionBound,
    ExecuteParameter,
    CallArgument,
    CopyWhere,
    PublicationWhere,
    TriggerWhen,
}

impl Clause {
    /// Returns the name that follows "not allowed in".
    pub fn name(self) -> &'static str {
        match self {
            Clause::Select => "SELECT",
            Clause::Where | Clause::PublicationWhere => "WHERE",
            Clause::JoinOn => "JOIN conditions",
            Clause::GroupBy => "GROUP BY",
            Clause::Having => "HAVING",
            Clause::OrderBy => "ORDER BY",
            Clause::WindowKey => "window definitions",
            Clause::WindowFrame(FrameUnit::Range) => "window RANGE",
            Clause::WindowFrame(FrameUnit::Rows) => "window ROWS",
            Clause::WindowFrame(FrameUnit::Groups) => "window GROUPS",
            Clause::Limit => "LIMIT",
            Clause::Offset => "OFFSET",
            Clause::Filter => "FILTER",
            Clause::FromSubquery => "FROM clause of their own query level",
            Clause::FromFunction => "functions in FROM",
            Clause::Values | Clause::SingleValues => "VALUES",
            Clause::Update => "UPDATE",
            Clause::MergeWhen => "MERGE WHEN conditions",
            Clause::Policy => "policy expressions",
            Clause::Returning => "RETURNING",
            Clause::Default => "DEFAULT expressions",
            Clause::Check => "check constraints",
            Clause::Generated => "column generation expressions",
            Clause::IndexExpression => "index expressions",
            Clause::IndexPredicate => "index predicates",
            Clause::StatisticsKey => "statistics expressions",
            Clause::Transform => "transform expressions",
            Clause::PartitionKey => "partition key expressions",
            Clause::PartitionBound => "partition bound",
            Clause::ExecuteParameter => "EXECUTE parameters",
            Clause::CopyWhere => "COPY FROM WHERE conditions",
            Clause::CallArgument => "CALL arguments",
            Clause::TriggerWhen => "trigger WHEN conditions",
        }
    }

    /// Returns the name that follows "argument of".
    pub fn keyword(self) -> &'static str {
        match self {
            Clause::JoinOn => "JOIN/ON",
            Clause::MergeWhen | Clause::TriggerWhen => "WHEN",
            Clause::Policy => "POLICY",
            Clause::Check => "CHECK",
            Clause::PublicationWhere => "PUBLICATION WHERE",
            Clause::IndexPredicate | Clause::CopyWhere => "WHERE",
            other => other.name(),
        }
    }

    pub fn allows_aggregates(self) -> bool {
        matches!(self, Clause::Select | Clause::Having | Clause::OrderBy | Clause::WindowKey)
    }

    pub fn allows_windows(self) -> bool {
        matches!(self, Clause::Select | Clause::OrderBy)
    }

    pub fn allows_sets(self) -> bool {
        matches!(self, Clause::Select | Clause::OrderBy | Clause::GroupBy | Clause::SingleValues)
    }

    pub fn require_subqueries(self) -> Result<()> {
        use Clause::*;
        if matches!(
            self,
            Default
                | Check
                | Generated
                | IndexExpression
                | IndexPredicate
                | StatisticsKey
                | Transform
                | PartitionKey
                | PartitionBound
                | ExecuteParameter
                | CopyWhere
                | CallArgument
                | TriggerWhen
        ) {
            bail!(FEATURE_NOT_SUPPORTED, "cannot use subquery in {}", self.name().trim_end_matches('s'));
        }
        Ok(())
    }
}

impl Item {
    pub fn table(name: &str, source: Source, relation: &Arc<Relation>) -> Item {
        Item {
            name: Some(name.into()),
            table: Some((source, relation.clone())),
            columns: None,
            visibility: Visibility::Full,
            is_optional: false,
            source: None,
            is_scalar: false,
            unexpanded: 0,
            row_type: None,
            is_joined: false,
        }
    }

    pub fn of_columns(name: Option<String>, columns: Vec<Target>) -> Item {
        Item {
            name,
            table: None,
            columns: Some(columns),
            visibility: Visibility::Full,
            is_optional: false,
            source: None,
            is_scalar: false,
            unexpanded: 0,
            row_type: None,
            is_joined: false,
        }
    }

    pub fn with(self, visibility: Visibility) -> Item {
        Item { visibility, ..self }
    }

    /// Returns what `*` stands for.
    pub fn all_columns(&self) -> Vec<Target> {
        match (&self.columns, &self.table) {
            (None, Some((source, relation))) => {
                relation.live_columns().map(|(it, _)| table_column(*source, relation, it)).collect()
            }
            (columns, _) => columns.as_ref().map(|it| it[..it.len() - self.unexpanded].to_vec()).unwrap_or_default(),
        }
    }

    pub fn with_system_columns(&self) -> Option<&(Source, Arc<Relation>)> {
        self.table.as_ref().filter(|(_, relation)| relation.has_rows() || relation.noun() == "table")
    }

    pub fn column(&self, name: &str) -> Result<Option<Target>> {
        let found = match (&self.columns, &self.table) {
            (None, Some((source, relation))) => {
                relation.column_named(name).map(|it| table_column(*source, relation, it))
            }
            (columns, _) => {
                let mut matching = columns.iter().flatten().filter(|column| column.name == name);
                let first = matching.next();
                if matching.next().is_some() {
                    bail!(AMBIGUOUS_COLUMN, "column reference \"{name}\" is ambiguous");
                }
                first.cloned()
            }
        };
        Ok(found.or_else(|| {
            let (source, relation) = self.with_system_columns()?;
            let segment = Some(SystemColumn::Segment).filter(|it| it.name() == name && relation.distribution.is_some());
            Some(Target::new(name, Expr::system_column(*source, SystemColumn::named(name).or(segment)?)))
        }))
    }
}

pub fn table_column(source: Source, relation: &Relation, column: usize) -> Target {
    let definition = &relation.columns[column];
    let expr = Expr::var(Var { source, column }, definition.ty, definition.typmod);
    Target { name: definition.name.clone(), expr, origin: Some((relation.oid, column)) }
}

//! Relations: tables, indexes, sequences and views.
//!
//! A column is known by its position in [`Relation::columns`], which is `attnum - 1`. A dropped column keeps its
//! place, so positions never change. Stored expressions refer to columns as [`Source::ROW`](crate::tree::Source).

use std::sync::Arc;

use parking_lot::Mutex;
use tuplock_base::{Oid, Result, Xid, error};
use tuplock_storage::{IndexFacts, StoreId};
use tuplock_syntax::ast::Firing;
use tuplock_types::{Datum, IndexMethod, OperatorClass, Type, Typmod, parse_bool};

use crate::column_statistics::ColumnStatistics;
use crate::data_type::definer;
use crate::declared::DeclaredRelation;
use crate::distribution::Distribution;
use crate::facets::FacetGrants;
use crate::partition::{Partition, PartitionKey};
use crate::privileges::Acl;
use crate::reshape::Reshapes;
use crate::sequence::Sequence;
use crate::toast::Toast;
use crate::tree::{Expr, Order, StoredQuery};

#[derive(Clone)]
pub struct Relation {
    pub oid: Oid,
    pub name: String,
    pub schema: Oid,
    pub owner: Oid,
    pub acl: Acl,
    pub facet_grants: FacetGrants,
    pub kind: RelationKind,
    pub persistence: Persistence,
    pub columns: Vec<Column>,
    /// How its row type has changed, for the constants of that type which other objects keep.
    pub reshapes: Reshapes,
    /// The heap or B-tree, if it has one. A rewrite gives it another, as it changes `relfilenode` on PostgreSQL.
    pub store: Option<StoreId>,
    /// `None` stands for the tablespace of the database.
    pub tablespace: Option<Oid>,
    /// Storage options: names and values.
    pub options: Vec<(String, String)>,
    /// The statistics change in place, outside any transaction.
    pub statistics: Arc<Mutex<Statistics>>,
    pub comment: Option<String>,
    /// The tables that it inherits from, or the one table or index that it is a partition of.
    pub parents: Vec<Oid>,
    /// On a server with segments, every table and materialized view has a distribution.
    pub distribution: Option<Distribution>,
    pub toast: Toast,
}

#[derive(Clone)]
pub enum RelationKind {
    Table(Table),
    Index(Index),
    Sequence(Sequence),
    View(Arc<StoredQuery>),
    MaterializedView {
        query: Arc<StoredQuery>,
        populated: bool,
    },
    /// The relation has no rows, and exists only for its row type.
    Composite,
    /// A catalog or view whose rows are computed when it is read.
    System(&'static DeclaredRelation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Persistence {
    Permanent,
    Unlogged,
    Temporary,
}

#[derive(Clone, Default)]
pub struct Table {
    pub on_commit: OnCommit,
    pub replica_identity: ReplicaIdentity,
    /// When the [triggers of keys](crate::key_triggers) fire, for those that were ever turned on or off.
    pub key_firings: Vec<(Oid, Firing)>,
    /// Older data directories list the foreign keys whose triggers are all disabled.
    pub unchecked_keys: Vec<Oid>,
    /// The composite type of a typed table.
    pub of_type: Option<Oid>,
    pub foreign: Option<crate::foreign_data::ForeignTable>,
    pub row_security: bool,
    /// The policies restrict the owner too.
    pub forces_row_security: bool,
    pub partition_key: Option<PartitionKey>,
    pub partition: Option<Partition>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnCommit {
    #[default]
    PreserveRows,
    DeleteRows,
    Drop,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReplicaIdentity {
    #[default]
    Default,
    Full,
    Nothing,
    Index(Oid),
}

/// `relpages` and `reltuples`, as the last `VACUUM`, `ANALYZE` or index build counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Statistics {
    pub pages: u32,
    pub tuples: Option<f64>,
    /// `relallvisible` and `relallfrozen`.
    pub all_visible: u32,
    pub all_frozen: u32,
    /// Whether they were counted on another server.
    pub is_imported: bool,
}

impl Statistics {
    /// `reltuples` is a `real`, and the planner sees no more digits than that has.
    pub fn counted(pages: u32, tuples: f64) -> Statistics {
        Statistics { pages, tuples: Some(f64::from(tuples as f32)), ..Statistics::default() }
    }
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    pub typmod: Typmod,
    /// Enforced on new rows. Its [`Constraint`](crate::Constraint) says whether old rows were checked.
    pub not_null: bool,
    pub default: Option<ColumnDefault>,
    /// The value in rows that were stored before the column was added.
    pub missing: Datum,
    /// Rows may hold values of an earlier type of the column, which PostgreSQL stores in the same way.
    pub has_older_type: bool,
    /// How the composite types in its values have changed since some were stored.
    pub reshapes: Reshapes,
    pub dropped: bool,
    pub statistics_target: Option<i16>,
    /// Unlike those of the relation, these statistics change with a transaction.
    pub statistics: Option<Arc<ColumnStatistics>>,
    pub inherited_statistics: Option<Arc<ColumnStatistics>>,
    /// `attstorage`, where it is not the type's own.
    pub storage: Option<char>,
    /// The collation as it was written.
    pub collation: Option<Oid>,
    /// The table has the column only from its parents, and loses it when they do.
    pub only_inherited: bool,
    pub foreign_options: Vec<(String, String)>,
    pub options: Vec<(String, String)>,
    pub comment: Option<String>,
}

/// Where a column's value comes from when a statement gives none. Expressions are already of the column's type.
#[derive(Clone, PartialEq)]
pub enum ColumnDefault {
    Expression(Expr),
    Identity {
        sequence: Oid,
        always: bool,
    },
    /// `GENERATED ALWAYS AS (...) STORED`.
    Stored(Expr),
    /// `GENERATED ALWAYS AS (...) VIRTUAL`: null in the heap, computed when read.
    Virtual(Expr),
}

#[derive(Clone)]
pub struct Index {
    pub table: Oid,
    pub method: &'static IndexMethod,
    pub keys: Vec<IndexKey>,
    /// `INCLUDE` columns. Changing one prevents a HOT update, but is no key change.
    pub included: Vec<usize>,
    pub predicate: Option<Expr>,
    pub unique: bool,
    pub nulls_distinct: bool,
    /// For an exclusion constraint, the name of each key's operator.
    pub exclusion: Vec<String>,
    pub state: IndexState,
    pub clustered: bool,
    /// `indcheckxmin`: built over broken HOT chains by this transaction, so older snapshots must not use it.
    pub usable_after: Option<Xid>,
}

#[derive(Clone, PartialEq)]
pub struct IndexKey {
    pub expr: Expr,
    pub order: Order,
    /// The operator class, if it is not the type's default.
    pub operator_class: Option<&'static OperatorClass>,
    /// The parameters of the operator class. With any, the class is kept even if it is the default.
    pub class_options: Vec<(String, String)>,
    /// The collation as it was written.
    pub collation: Option<Oid>,
}

/// A concurrent build goes through these states in order, and a concurrent drop goes through them backwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum IndexState {
    /// Readers and writers both ignore the index.
    Dead,
    /// The index prevents HOT updates of its columns.
    Live,
    /// The index also gets new entries, and checks their uniqueness.
    Ready,
    /// The index also answers queries.
    Valid,
}

impl Relation {
    pub fn new(oid: Oid, name: String, schema: Oid, owner: Oid, kind: RelationKind) -> Relation {
        Relation {
            oid,
            name,
            schema,
            owner,
            acl: Acl::default(),
            facet_grants: Vec::new(),
            kind,
            persistence: Persistence::Permanent,
            columns: Vec::new(),
            reshapes: Reshapes::default(),
            store: None,
            tablespace: None,
            options: Vec::new(),
            statistics: Arc::default(),
            parents: Vec::new(),
            distribution: None,
            toast: Toast::default(),
            comment: None,
        }
    }

    /// The statistics as `pg_class` has them. Where tuples were counted in partitions, the pages are -1.
    pub fn shown_statistics(&self) -> Statistics {
        let own = *self.statistics.lock();
        match self.kind {
            RelationKind::Sequence(_) => Statistics::counted(1, 1.0),
            RelationKind::Table(_) if self.is_partitioned() && own.tuples.is_some() && !own.is_imported => {
                Statistics { pages: u32::MAX, ..own }
            }
            _ => own,
        }
    }

    /// The type of a column's values. An index may store a key as another type than its expression has.
    pub fn value_type(&self, position: usize) -> (Type, Typmod) {
        match self.as_index().and_then(|it| it.keys.get(position)) {
            Some(key) => (key.expr.ty, key.expr.typmod),
            None => (self.columns[position].ty, self.columns[position].typmod),
        }
    }

    pub fn column_named(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| !column.dropped && column.name == name)
    }

    pub fn require_column(&self, name: &str) -> Result<usize> {
        self.column_named(name)
            .ok_or_else(|| error!(UNDEFINED_COLUMN, "column \"{name}\" of relation \"{}\" does not exist", self.name))
    }

    /// The columns that are not dropped, with their positions.
    pub fn live_columns(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.columns.iter().enumerate().filter(|(_, column)| !column.dropped)
    }

    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.iter().find(|(option, _)| option == name).map(|(_, value)| value.as_str())
    }

    /// A numeric storage option.
    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.option(name)?.parse().ok()
    }

    /// Whether a boolean storage option is on.
    pub fn is_set(&self, name: &str) -> bool {
        self.option(name).and_then(parse_bool) == Some(true)
    }

    pub fn as_index(&self) -> Option<&Index> {
        if let RelationKind::Index(index) = &self.kind { Some(index) } else { None }
    }

    pub fn require_index(&self) -> Result<&Index> {
        self.as_index().ok_or_else(|| error!(WRONG_OBJECT_TYPE, "\"{}\" is not an index", self.name))
    }

    pub fn as_sequence(&self) -> Option<&Sequence> {
        if let RelationKind::Sequence(sequence) = &self.kind { Some(sequence) } else { None }
    }

    pub fn edit_table(&mut self, edit: impl FnOnce(&mut Table)) {
        if let RelationKind::Table(table) = &mut self.kind {
            edit(table);
        }
    }

    pub fn of_type(&self) -> Option<Oid> {
        if let RelationKind::Table(table) = &self.kind { table.of_type } else { None }
    }

    pub fn has_row_security(&self) -> bool {
        matches!(&self.kind, RelationKind::Table(table) if table.row_security)
    }

    pub fn is_table(&self) -> bool {
        matches!(self.kind, RelationKind::Table(_))
    }

    /// Whether its rows are in a heap.
    pub fn has_heap(&self) -> bool {
        self.has_rows() && self.partition_key().is_none() && !self.is_foreign()
    }

    /// Whether its rows are in a heap, or in those of its partitions.
    pub fn has_rows(&self) -> bool {
        matches!(self.kind, RelationKind::Table(_) | RelationKind::MaterializedView { .. }) && !self.is_toast()
    }

    /// What PostgreSQL's messages call it.
    pub fn noun(&self) -> &'static str {
        match self.kind {
            RelationKind::Table(_) if self.is_foreign() => "foreign table",
            RelationKind::Table(_) => "table",
            RelationKind::Index(_) => "index",
            RelationKind::Sequence(_) => "sequence",
            RelationKind::Composite => "composite type",
            RelationKind::View(_) => "view",
            RelationKind::MaterializedView { .. } => "materialized view",
            RelationKind::System(system) if system.is_view => "view",
            RelationKind::System(_) => "table",
        }
    }

    /// The detail of an error that refuses a relation for its kind.
    pub fn wrong_kind_detail(&self) -> String {
        let ending = if self.as_index().is_some() { "es" } else { "s" };
        let partitioned = if self.is_partitioned() { "partitioned " } else { "" };
        format!("This operation is not supported for {partitioned}{}{ending}.", self.noun())
    }

    pub(super) fn references(&self) -> Vec<Oid> {
        let mut oids = vec![self.schema];
        oids.extend(self.of_type());
        oids.extend(self.as_foreign().map(|it| it.server));
        oids.extend(self.live_columns().filter(|_| self.as_index().is_none()).filter_map(|(_, it)| definer(it.ty)));
        oids.extend(
            self.columns.iter().filter_map(|it| it.default.as_ref()?.expression()).flat_map(Expr::named_objects),
        );
        oids.extend(self.live_columns().filter_map(|(_, it)| it.collation).chain(self.key_collations()));
        oids.extend(self.as_index().map(|index| index.table));
        oids.extend(self.as_sequence().and_then(|it| it.owned_by).map(|(table, _)| table));
        oids.extend(self.defining_trees().into_iter().flat_map(|tree| tree.objects()));
        oids
    }
}

impl Column {
    pub fn new(name: impl Into<String>, ty: Type, typmod: Typmod) -> Column {
        Column {
            name: name.into(),
            ty,
            typmod,
            not_null: false,
            default: None,
            missing: Datum::Null,
            has_older_type: false,
            reshapes: Reshapes::default(),
            dropped: false,
            statistics_target: None,
            statistics: None,
            inherited_statistics: None,
            storage: None,
            collation: None,
            only_inherited: false,
            foreign_options: Vec::new(),
            options: Vec::new(),
            comment: None,
        }
    }

    /// The column's value, given what a row stores for it. `None` means that the row ends before the column.
    #[inline]
    pub fn read(&self, stored: Option<Datum>) -> Datum {
        match stored {
            _ if !self.reshapes.0.is_empty() => self.read_reshaped(stored),
            Some(value) if self.has_older_type => self.ty.reinterpret(value),
            Some(value) => value,
            None => self.missing.clone(),
        }
    }

    pub fn is_virtual(&self) -> bool {
        matches!(self.default, Some(ColumnDefault::Virtual(_)))
    }

    #[cold]
    fn read_reshaped(&self, stored: Option<Datum>) -> Datum {
        self.reshapes.apply(self.ty, &self.ty.reinterpret(stored.unwrap_or_else(|| self.missing.clone())))
    }

    pub fn is_generated(&self) -> bool {
        matches!(self.default, Some(ColumnDefault::Stored(_) | ColumnDefault::Virtual(_)))
    }
}

/// Describes an index to the storage layer.
pub fn index_facts(index: &Relation) -> IndexFacts {
    IndexFacts { oid: index.oid, is_unique: index.as_index().is_some_and(|it| it.unique) }
}

impl Index {
    /// The key columns, if no key is an expression.
    pub fn key_columns(&self) -> Option<Vec<usize>> {
        self.keys.iter().map(|key| key.expr.as_row_column()).collect()
    }

    /// Every column that its keys, included columns or predicate read.
    pub fn columns_read(&self) -> Vec<usize> {
        let expressions = self.keys.iter().map(|key| &key.expr).chain(&self.predicate);
        expressions.flat_map(Expr::row_columns).chain(self.included.iter().copied()).collect()
    }
}

impl IndexKey {
    /// The key's operator class. Fails if no class takes the key's values.
    pub fn class(&self, method: &IndexMethod) -> Result<&'static OperatorClass> {
        match self.operator_class {
            Some(class) => class.require_accepts(self.expr.ty).map(|()| class),
            None => OperatorClass::default_for(method, self.expr.ty, |_| true),
        }
    }
}

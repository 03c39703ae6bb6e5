//! `CREATE INDEX`: what an index is made of, and its entry in the catalog.

pub mod build;
pub mod concurrently;
pub mod reindex;
pub mod toast;

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::{Clause, bind, collations};
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::tree::{Expr, Order, Source, SystemColumn, Var};
use tuplock_catalog::{
    Column, ColumnDefault, Index, IndexKey, IndexState, NameScope, Part, Relation, RelationKind, ReplicaIdentity, locks,
};
use tuplock_executor::partition::lock_descendants;
use tuplock_executor::portal::require_unused;
use tuplock_planner::fold::is_immutable_once_inlined;
use tuplock_syntax::ast;
use tuplock_types::{IndexMethod, OperatorClass, Type, Typmod};

use crate::create::{self, Placement};
use crate::options::{self, Subject};
use crate::table::partition;

const MAX_COLUMNS: usize = 32;

/// An index that is yet to be created.
pub struct Definition {
    pub name: Option<String>,
    /// The end of the name that it gets if it has none: `idx`, `key`, `pkey` or `excl`.
    pub label: &'static str,
    pub index: Index,
    /// There is a name for each key, then for each included column.
    pub column_names: Vec<String>,
    pub options: Vec<(String, String)>,
    pub tablespace: Option<tuplock_base::Oid>,
}

pub async fn create(backend: &Rc<Backend>, statement: &ast::CreateIndex) -> Result<()> {
    let Some((table, definition)) = analyze(backend, statement, locks::CREATE_INDEX).await? else { return Ok(()) };
    if table.is_partitioned() && statement.table.only {
        return partition::index::leave_incomplete(backend, &*add(backend, &table, definition).await?).await;
    }
    create_and_build(backend, &table, definition).await.map(drop)
}

/// Locks the table and reads the statement. Returns `None` if `IF NOT EXISTS` applies.
pub async fn analyze(
    backend: &Backend,
    statement: &ast::CreateIndex,
    mode: tuplock_lockmgr::LockMode,
) -> Result<Option<(Arc<Relation>, Definition)>> {
    let user = backend.current_user();
    let table =
        backend.open_relation(&statement.table.name, mode, |catalog, it| catalog.require_owner(user, it)).await?;
    if table.is_partitioned() && statement.concurrently {
        bail!(FEATURE_NOT_SUPPORTED, "cannot create index on partitioned table \"{}\" concurrently", table.name);
    }
    if table.is_partitioned() && !statement.table.only {
        lock_descendants(backend, table.oid, mode).await?;
    }
    if !table.has_rows() || table.is_foreign() {
        return Err(error!(WRONG_OBJECT_TYPE, "cannot create index on relation \"{}\"", table.name)
            .detail(table.wrong_kind_detail()));
    }
    require_unused(backend, &table, "CREATE INDEX")?;
    create::require_create_beside(backend, &table)?;
    let tablespace = crate::tablespace_lookup::choose(backend, statement.tablespace.as_deref(), &table)?;
    let method = method_named(backend, statement.access_method.as_deref())?;
    for (is_wanted, property, feature) in [
        (statement.unique, "can_unique", "unique indexes"),
        (!statement.include.is_empty(), "can_include", "included columns"),
        (statement.elements.len() > 1, "can_multi_col", "multicolumn indexes"),
    ] {
        if is_wanted {
            method.require(property, feature)?;
        }
    }
    let mut definition = Definition::new(&table, method, statement.name.clone(), "idx", &statement.options)?;
    definition.tablespace = tablespace;
    for element in &statement.elements {
        definition.add_element(backend, &table, element)?;
    }
    for element in &statement.include {
        let ast::IndexElement {
            key: ast::IndexKey::Column(column),
            collation: None,
            operator_class: None,
            class_options: _,
            direction: None,
            nulls: None,
        } = element
        else {
            bail!(FEATURE_NOT_SUPPORTED, "expressions are not supported in included columns");
        };
        definition.include(&table, indexed_column(&table, &column.name)?);
    }
    if let Some(predicate) = &statement.predicate {
        definition.index.predicate = Some(immutable(backend, &table, predicate, Clause::IndexPredicate)?);
    }
    (definition.index.unique, definition.index.nulls_distinct) = (statement.unique, !statement.nulls_not_distinct);
    let skips =
        statement.name.as_ref().is_some_and(|name| create::skips(backend, table.schema, name, statement.if_not_exists));
    Ok((!skips).then_some((table, definition)))
}

pub fn method_named(backend: &Backend, name: Option<&str>) -> Result<&'static IndexMethod> {
    let mut name = name.unwrap_or(IndexMethod::BTREE.name);
    if name == "rtree" {
        backend
            .notice(tuplock_base::Error::notice("substituting access method \"gist\" for obsolete method \"rtree\""));
        name = IndexMethod::GIST.name;
    }
    IndexMethod::all()
        .find(|it| it.name == name && backend.catalog().has_entry(it.oid))
        .ok_or_else(|| error!(UNDEFINED_OBJECT, "access method \"{name}\" does not exist"))
}

pub async fn create_and_build(
    backend: &Rc<Backend>,
    table: &Arc<Relation>,
    definition: Definition,
) -> Result<Arc<Relation>> {
    let index = add(backend, table, definition).await?;
    build::blocking(backend, table, &index).await?;
    Ok(index)
}

/// Enters an empty index in the catalog, in the state that its definition has.
pub async fn add(backend: &Backend, table: &Relation, definition: Definition) -> Result<Arc<Relation>> {
    let Definition { name, label, index, mut column_names, options, tablespace } = definition;
    index.check_exclusion(&backend.catalog())?;
    crate::table::distribution::require_local_uniqueness(&backend.catalog(), table, &index, label)?;
    if column_names.len() > MAX_COLUMNS {
        bail!(TOO_MANY_COLUMNS, "cannot use more than {MAX_COLUMNS} columns in an index");
    }
    if index.columns_read().iter().any(|it| matches!(table.columns[*it].default, Some(ColumnDefault::Virtual(_)))) {
        bail!(FEATURE_NOT_SUPPORTED, "indexes on virtual generated columns are not supported");
    }
    partition::index::require_key_in(table, &index, label == "pkey")?;
    for position in 0..column_names.len() {
        let (earlier, [own, ..]) = column_names.split_at_mut(position) else { break };
        let numbered = |number: u32| if number == 0 { own.clone() } else { format!("{own}{number}") };
        *own = (0..).map(numbered).find(|name| !earlier.contains(name)).unwrap_or_default();
    }
    let name = name.unwrap_or_else(|| {
        let columns: Vec<&str> = column_names.iter().map(String::as_str).filter(|_| label != "pkey").collect();
        create::choose_name(&table.name, &columns, label, |name| is_taken(backend, table, name))
    });
    let types = column_types(table, &index)?;
    let is_record = |ty: Type| ty == Type::RECORD || ty == Type::RECORD_ARRAY;
    if let Some((name, (ty, _))) = column_names.iter().zip(&types).find(|(_, (ty, _))| is_record(*ty)) {
        bail!(INVALID_TABLE_DEFINITION, "column \"{name}\" has pseudo-type {ty}");
    }
    let columns =
        column_names.into_iter().zip(types).map(|(name, (ty, typmod))| Column::new(name, ty, typmod)).collect();
    let relation = Placement::beside(table).relation(backend, &name, RelationKind::Index(index));
    create::add(backend, Relation { owner: table.owner, columns, options, tablespace, ..relation }).await
}

/// Locks an index of `table`.
pub async fn open_of(
    backend: &Backend,
    table: &Relation,
    name: &str,
    mode: tuplock_lockmgr::LockMode,
) -> Result<Arc<Relation>> {
    let Some(oid) = backend.catalog().relation_in(table.schema, name).map(|it| it.oid) else {
        bail!(UNDEFINED_OBJECT, "index \"{name}\" for table \"{}\" does not exist", table.name);
    };
    backend.lock_relation(oid, mode).await?;
    let relation = backend.catalog().open(oid)?.clone();
    if relation.require_index()?.table != table.oid {
        bail!(WRONG_OBJECT_TYPE, "\"{name}\" is not an index for table \"{}\"", table.name);
    }
    Ok(relation)
}

/// Makes `chosen` the one index that `CLUSTER` orders the table by.
pub async fn mark_clustered(backend: &Backend, table: &Relation, chosen: Option<&Arc<Relation>>) -> Result<()> {
    if table.is_partitioned() {
        bail!(FEATURE_NOT_SUPPORTED, "cannot mark index clustered in partitioned table");
    }
    chosen.into_iter().try_for_each(|it| require_clusterable(it))?;
    for (relation, index) in backend.catalog().indexes(table.oid) {
        let clustered = chosen.is_some_and(|it| it.oid == relation.oid);
        if index.clustered != clustered {
            build::edit(backend, relation, move |it| it.clustered = clustered).await?;
        }
    }
    Ok(())
}

pub fn require_clusterable(relation: &Relation) -> Result<()> {
    let (name, index) = (&relation.name, relation.require_index()?);
    if !index.method.has("clusterable") {
        bail!(
            FEATURE_NOT_SUPPORTED,
            "cannot cluster on index \"{name}\" because access method does not support clustering"
        );
    }
    if !index.method.has_entries {
        return Err(Error::unsupported(format!("clustering on a {} index", index.method.name)));
    }
    if index.predicate.is_some() {
        bail!(FEATURE_NOT_SUPPORTED, "cannot cluster on partial index \"{name}\"");
    }
    if index.state != IndexState::Valid {
        bail!(FEATURE_NOT_SUPPORTED, "cannot cluster on invalid index \"{name}\"");
    }
    Ok(())
}

pub fn is_taken(backend: &Backend, table: &Relation, name: &str) -> bool {
    backend.editor().is_name_taken(table.schema, name) || backend.catalog().constraint_named(table.oid, name).is_some()
}

impl Definition {
    pub fn new(
        table: &Relation,
        method: &'static IndexMethod,
        name: Option<String>,
        label: &'static str,
        options: &[ast::NamedOption],
    ) -> Result<Definition> {
        let index = Index {
            table: table.oid,
            method,
            keys: Vec::new(),
            included: Vec::new(),
            predicate: None,
            unique: false,
            nulls_distinct: true,
            exclusion: Vec::new(),
            state: IndexState::Valid,
            clustered: false,
            usable_after: None,
        };
        Ok(Definition {
            name,
            label,
            index,
            column_names: Vec::new(),
            tablespace: None,
            options: options::set(Subject::Index(method), &[], options)?,
        })
    }

    /// A copy of `model` for `table`. `index` is the model's, in terms of that table.
    pub fn like(backend: &Backend, table: &Relation, model: &Relation, index: Index) -> Result<Definition> {
        let label = match backend.catalog().constraint_of_index(model.oid).map(|it| &it.kind) {
            Some(tuplock_catalog::ConstraintKind::PrimaryKey { .. }) => {
                crate::table::constraint::require_no_primary_key(backend, table).map(|()| "pkey")?
            }
            Some(tuplock_catalog::ConstraintKind::Exclusion { .. }) => "excl",
            Some(_) => "key",
            None => "idx",
        };
        let column_names = model.columns.iter().map(|column| column.name.clone()).collect();
        Ok(Definition {
            name: None,
            label,
            index,
            column_names,
            options: model.options.clone(),
            tablespace: model.tablespace,
        })
    }

    pub fn add_column(&mut self, backend: &Backend, table: &Relation, column: usize) -> Result<()> {
        let (name, expr) = column_key(table, column);
        // The class may be that of an extension which the database lacks.
        operator_class(backend, self.index.method, None, expr.ty)?;
        self.add_key(
            name,
            IndexKey {
                expr,
                order: Order::ASCENDING,
                operator_class: None,
                class_options: Vec::new(),
                collation: None,
            },
        )
    }

    pub fn include(&mut self, table: &Relation, column: usize) {
        self.index.included.push(column);
        self.column_names.push(table.columns[column].name.clone());
    }

    fn add_key(&mut self, name: &str, mut key: IndexKey) -> Result<()> {
        let method = self.index.method;
        check_key(method, &key)?;
        let default = OperatorClass::default_for(method, key.expr.ty, |_| true).ok();
        key.operator_class.take_if(|class| default == Some(*class) && key.class_options.is_empty());
        self.index.keys.push(key);
        self.column_names.push(name.into());
        Ok(())
    }

    pub fn add_element(&mut self, backend: &Backend, table: &Arc<Relation>, element: &ast::IndexElement) -> Result<()> {
        let (name, expr) = match &element.key {
            ast::IndexKey::Column(column) => column_key(table, indexed_column(table, &column.name)?),
            ast::IndexKey::Expr(expr) => {
                // A `COLLATE` around the whole key belongs to the index, so it gives a literal no type.
                if let ast::ExprKind::Collate { expr, collation } = &expr.kind {
                    bind::collation(backend, immutable(backend, table, expr, Clause::IndexExpression)?.ty, collation)?;
                }
                (bind::column_name(expr).unwrap_or("expr"), immutable(backend, table, expr, Clause::IndexExpression)?)
            }
        };
        let collation = element.collation.as_ref().map(|it| bind::collation(backend, expr.ty, it)).transpose()?;
        let class = operator_class(backend, self.index.method, element.operator_class.as_ref(), expr.ty)?;
        let catalog = backend.catalog();
        let used = collation.unwrap_or_else(|| collations::of_expression(&catalog, table, &expr));
        if used == Oid::INVALID && expr.ty.collation() != Oid::INVALID {
            return Err(collations::indeterminate("index expression"));
        }
        if class.name.ends_with("_pattern_ops") && !catalog.locale(used).is_deterministic() {
            bail!(
                FEATURE_NOT_SUPPORTED,
                "nondeterministic collations are not supported for operator class \"{}\"",
                class.name
            );
        }
        let class_options = crate::options::of_class(class, &element.class_options)?;
        let order = bind::order(element.direction, element.nulls);
        self.add_key(name, IndexKey { expr, order, operator_class: Some(class), class_options, collation })?;
        element.direction.iter().try_for_each(|_| self.index.method.require("can_order", "ASC/DESC options"))?;
        element.nulls.iter().try_for_each(|_| self.index.method.require("can_order", "NULLS FIRST/LAST options"))
    }
}

fn column_key(table: &Relation, column: usize) -> (&str, Expr) {
    let Column { name, ty, typmod, .. } = &table.columns[column];
    (name, Expr::var(Var { source: Source::ROW, column }, *ty, *typmod))
}

/// The class with this name, or else the default for the type, among those that the database has.
pub fn operator_class(
    backend: &Backend,
    method: &IndexMethod,
    name: Option<&ast::QualifiedName>,
    ty: Type,
) -> Result<&'static OperatorClass> {
    let Some(name) = name else {
        return OperatorClass::default_for(method, ty, |oid| backend.catalog().has_entry(oid));
    };
    OperatorClass::named(method, &name.name).filter(|it| backend.is_name_of(name, it.oid, it.name)).ok_or_else(|| {
        error!(
            UNDEFINED_OBJECT,
            "operator class \"{}\" does not exist for access method \"{}\"", name.name, method.name
        )
    })
}

/// Fails unless the key's operator class takes its values.
pub fn check_key(method: &IndexMethod, key: &IndexKey) -> Result<()> {
    let (ty, class) = (key.expr.ty, key.class(method)?);
    if !method.has_entries {
        return (method.check_key)(method, ty, key.expr.typmod);
    }
    // Entries are in the order of the key's own type and collation. The pattern classes agree with the C collation.
    let is_own_order = class.name.ends_with("_pattern_ops") && ty.sort_key().is_none()
        || class.ty == OperatorClass::default_for(method, ty, |_| true)?.ty;
    if !is_own_order || !ty.has_ordering() {
        return Err(Error::unsupported(format!("the operator class {} for type {ty}", class.name)));
    }
    Ok(())
}

/// The types of an index's keys, then of its included columns.
pub fn column_types(table: &Relation, index: &Index) -> Result<Vec<(Type, Typmod)>> {
    let keys = index.keys.iter().map(|key| Ok(key.class(index.method)?.stored((key.expr.ty, key.expr.typmod))));
    keys.chain(index.included.iter().map(|it| Ok((table.columns[*it].ty, table.columns[*it].typmod)))).collect()
}

fn indexed_column(table: &Relation, name: &str) -> Result<usize> {
    table.column_named(name).ok_or_else(|| match SystemColumn::named(name) {
        Some(_) => on_system_column(),
        None => error!(UNDEFINED_COLUMN, "column \"{name}\" does not exist"),
    })
}

fn on_system_column() -> Error {
    error!(FEATURE_NOT_SUPPORTED, "index creation on system columns is not supported")
}

pub fn immutable(backend: &Backend, table: &Arc<Relation>, expr: &ast::Expr, clause: Clause) -> Result<Expr> {
    let bound = bind::standalone(backend, expr, Some(table), clause)?;
    let leave = crate::owner::become_owner(backend, table)?;
    let is_immutable = is_immutable_once_inlined(backend, &bound);
    leave();
    if !is_immutable? {
        bail!(
            INVALID_OBJECT_DEFINITION,
            "functions in {} must be marked IMMUTABLE",
            clause.name().trim_end_matches('s')
        );
    }
    if bound.row_columns().into_iter().any(|column| SystemColumn::at(column).is_some()) {
        return Err(on_system_column());
    }
    Ok(bound)
}

pub async fn record_replica_identity(backend: &Backend, table: Oid, identity: ReplicaIdentity) -> Result<()> {
    let edit = move |relation: &mut Relation| {
        if let RelationKind::Table(table) = &mut relation.kind {
            table.replica_identity = identity;
        }
    };
    backend.editor().edit(table, Part::Main, edit).await
}

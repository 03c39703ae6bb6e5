//! Links a table to a parent and unlinks it. Partitions are children too.

use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::{
    Catalog, Column, ColumnDefault, ColumnMap, Constraint, ConstraintKind, NameScope, Part, Persistence, Relation,
    locks,
};
use tuplock_executor::partition::lock_descendants;
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::QualifiedName;

pub const ONLY_HINT: &str = "Do not specify the ONLY keyword.";

/// Locks a table that is to get a child other than a partition.
pub async fn open_parent(backend: &Backend, name: &QualifiedName, child: &Relation) -> Result<Arc<Relation>> {
    let parent = backend.open_relation(name, locks::INHERIT, |_, _| Ok(())).await?;
    if parent.is_partitioned() {
        bail!(WRONG_OBJECT_TYPE, "cannot inherit from partitioned table \"{}\"", parent.name);
    }
    if parent.as_partition().is_some() {
        bail!(WRONG_OBJECT_TYPE, "cannot inherit from partition \"{}\"", parent.name);
    }
    require_usable_parent(backend, &parent, child).map(|()| parent)
}

pub fn require_usable_parent(backend: &Backend, parent: &Relation, child: &Relation) -> Result<()> {
    if !parent.is_table() {
        bail!(WRONG_OBJECT_TYPE, "inherited relation \"{}\" is not a table or foreign table", parent.name);
    }
    if parent.persistence == Persistence::Temporary && child.persistence != Persistence::Temporary {
        bail!(WRONG_OBJECT_TYPE, "cannot inherit from temporary relation \"{}\"", parent.name);
    }
    if backend.is_temporary_of_another(parent) {
        bail!(WRONG_OBJECT_TYPE, "cannot inherit from temporary relation of another session");
    }
    backend.catalog().require_owner(backend.current_user(), parent)
}

pub async fn inherit(backend: &Backend, child: &Relation, name: &QualifiedName) -> Result<()> {
    require_changeable(child)?;
    if child.is_partitioned() {
        bail!(WRONG_OBJECT_TYPE, "cannot change inheritance of partitioned table");
    }
    let parent = open_parent(backend, name, child).await?;
    require_no_cycle(backend, &parent, child, locks::SELECT).await?;
    if child.parents.contains(&parent.oid) {
        return Err(inherited_twice(&parent));
    }
    require_match(backend, &parent, child)?;
    backend.editor().edit(child.oid, Part::Definition, move |it: &mut Relation| it.parents.push(parent.oid)).await
}

pub fn inherited_twice(parent: &Relation) -> Error {
    error!(DUPLICATE_TABLE, "relation \"{}\" would be inherited from more than once", parent.name)
}

pub async fn disinherit(backend: &Backend, child: &Relation, name: &QualifiedName) -> Result<()> {
    require_changeable(child)?;
    let parent = backend.open_relation(name, locks::SELECT, |_, _| Ok(())).await?;
    if !child.parents.contains(&parent.oid) {
        bail!(UNDEFINED_TABLE, "relation \"{}\" is not a parent of relation \"{}\"", parent.name, child.name);
    }
    unlink(backend, child.oid, parent.oid).await
}

fn require_changeable(child: &Relation) -> Result<()> {
    if child.as_partition().is_some() {
        bail!(WRONG_OBJECT_TYPE, "cannot change inheritance of a partition");
    }
    Ok(())
}

/// Fails if the link would make a cycle. Locks all tables below `child`.
pub async fn require_no_cycle(backend: &Backend, parent: &Relation, child: &Relation, mode: LockMode) -> Result<()> {
    if lock_descendants(backend, child.oid, mode).await?.iter().any(|it| it.oid == parent.oid)
        || parent.oid == child.oid
    {
        return Err(error!(DUPLICATE_TABLE, "circular inheritance not allowed")
            .detail(format!("\"{}\" is already a child of \"{}\".", parent.name, child.name)));
    }
    Ok(())
}

pub fn inheritable(backend: &Backend, parent: Oid) -> Vec<Arc<Constraint>> {
    backend.catalog().constraints(parent).filter(|it| it.is_inheritable()).cloned().collect()
}

/// A table that exists must already have all that it would inherit.
pub fn require_match(backend: &Backend, parent: &Arc<Relation>, child: &Relation) -> Result<()> {
    super::distribution::require_policy_of(child, child.policy(), parent)?;
    let (catalog, columns, table) = (backend.catalog(), ColumnMap::new(parent, child), &child.name);
    super::partition::trigger::require_no_transition_tables(&catalog, parent, child)?;
    let constraints = inheritable(backend, parent.oid);
    for (position, column) in parent.live_columns() {
        let name = &column.name;
        let Some(own) = child.columns.get(columns.column(position)) else {
            bail!(DATATYPE_MISMATCH, "child table is missing column \"{name}\"");
        };
        require_same_type(child, own, column)?;
        if !own.not_null
            && constraints.iter().any(|it| matches!(it.kind, ConstraintKind::NotNull { column } if column == position))
        {
            bail!(DATATYPE_MISMATCH, "column \"{name}\" in child table \"{table}\" must be marked NOT NULL");
        }
        if own.is_generated() != column.is_generated() {
            let not = if own.is_generated() { " not" } else { "" };
            bail!(DATATYPE_MISMATCH, "column \"{name}\" in child table must{not} be a generated column");
        }
        require_same_generation(column, own).map_err(|mut error| {
            error.code = tuplock_base::SqlState::DATATYPE_MISMATCH;
            error
        })?;
    }
    for constraint in &constraints {
        let Some(own) = catalog.counterpart(constraint, child) else {
            bail!(DATATYPE_MISMATCH, "child table is missing constraint \"{}\"", constraint.name);
        };
        if !is_same_test(constraint, own, &columns) {
            bail!(
                DATATYPE_MISMATCH,
                "child table \"{table}\" has different definition for check constraint \"{}\"",
                own.name
            );
        }
        if let Some(weakness) = weakness(constraint, own) {
            bail!(
                INVALID_OBJECT_DEFINITION,
                "constraint \"{}\" conflicts with {weakness} constraint on child table \"{table}\"",
                own.name
            );
        }
    }
    Ok(())
}

pub fn require_same_type(child: &Relation, own: &Column, inherited: &Column) -> Result<()> {
    if (own.ty, own.typmod) != (inherited.ty, inherited.typmod) {
        bail!(DATATYPE_MISMATCH, "child table \"{}\" has different type for column \"{}\"", child.name, own.name);
    }
    if own.collation() != inherited.collation() {
        let (table, name) = (&child.name, &own.name);
        bail!(COLLATION_MISMATCH, "child table \"{table}\" has different collation for column \"{name}\"");
    }
    Ok(())
}

/// The detail of an error, if two columns have different collations.
pub fn collation_conflict(catalog: &tuplock_catalog::Catalog, first: &Column, second: &Column) -> Option<String> {
    let name = |column: &Column| catalog.collation(column.collation()).map(|it| it.name.clone()).unwrap_or_default();
    (name(first) != name(second)).then(|| format!("\"{}\" versus \"{}\"", name(first), name(second)))
}

pub fn require_same_generation(inherited: &Column, own: &Column) -> Result<()> {
    let kind = |column: &Column| match column.default {
        Some(ColumnDefault::Stored(_)) => Some("STORED"),
        Some(ColumnDefault::Virtual(_)) => Some("VIRTUAL"),
        _ => None,
    };
    match kind(inherited).zip(kind(own)) {
        Some((parent, child)) if parent != child => Err(error!(
            INVALID_COLUMN_DEFINITION,
            "column \"{}\" inherits from generated column of different kind", own.name
        )
        .detail(format!("Parent column is {parent}, child column is {child}."))),
        _ => Ok(()),
    }
}

pub fn is_same_test(inherited: &Constraint, own: &Constraint, columns: &ColumnMap) -> bool {
    match (&inherited.kind, &own.kind) {
        (ConstraintKind::Check(inherited), ConstraintKind::Check(own)) => columns.expr(inherited) == *own,
        _ => true,
    }
}

/// Returns the child's `NOT NULL ... NO INHERIT` that is in the way of its parent's `NOT NULL`.
pub fn uninherited_not_null(catalog: &Catalog, inherited: &Constraint, child: &Relation) -> Option<Arc<Constraint>> {
    let own = catalog.counterpart(inherited, child);
    own.filter(|it| it.no_inherit && matches!(it.kind, ConstraintKind::NotNull { .. })).cloned()
}

/// Why a child's own constraint cannot stand for its parent's.
fn weakness(inherited: &Constraint, own: &Constraint) -> Option<&'static str> {
    match own {
        Constraint { no_inherit: true, .. } => Some("non-inherited"),
        Constraint { enforced: false, .. } if inherited.enforced => Some("NOT ENFORCED"),
        Constraint { enforced: true, validated: false, .. } if inherited.validated => Some("NOT VALID"),
        _ => None,
    }
}

/// A column as a child gets it. Only a partition shares its parent's identity.
pub fn inherited_column(parent: &Relation, column: &Column) -> Column {
    let default =
        column.default.clone().filter(|it| parent.is_partitioned() || !matches!(it, ColumnDefault::Identity { .. }));
    Column {
        default,
        storage: column.storage,
        collation: column.collation,
        only_inherited: true,
        ..Column::new(&column.name, column.ty, column.typmod)
    }
}

/// Makes a column's expression, which was its parent's, read the child's columns.
pub fn move_expression(column: &mut Column, columns: &ColumnMap) {
    if let Some(ColumnDefault::Stored(expr) | ColumnDefault::Virtual(expr)) = &mut column.default {
        *expr = columns.expr(expr);
    }
}

/// Gives a child a `CHECK` or `NOT NULL` of its parent, and returns it. Returns `None` if the child's own will do.
pub async fn pass_on(backend: &Backend, constraint: &Constraint, child: Oid) -> Result<Option<Constraint>> {
    let catalog = backend.catalog();
    let child = catalog.open(child)?;
    let (columns, table) = (ColumnMap::new(catalog.open(constraint.table)?, child), &child.name);
    if let Some(own) = catalog.counterpart(constraint, child) {
        let name = &own.name;
        if !is_same_test(constraint, own, &columns) {
            if own.only_inherited {
                bail!(
                    DUPLICATE_OBJECT,
                    "check constraint name \"{name}\" appears multiple times but with different expressions"
                );
            }
            bail!(DUPLICATE_OBJECT, "constraint \"{name}\" for relation \"{table}\" already exists");
        }
        if let Some(weakness) = weakness(constraint, own) {
            bail!(
                INVALID_OBJECT_DEFINITION,
                "constraint \"{name}\" conflicts with {weakness} constraint on relation \"{table}\""
            );
        }
        if matches!(own.kind, ConstraintKind::Check(_)) && !own.only_inherited && child.as_partition().is_some() {
            set_only_inherited(backend, own.oid, true).await?;
        }
        return Ok(None);
    }
    let (kind, name) = match &constraint.kind {
        ConstraintKind::Check(test) => (ConstraintKind::Check(columns.expr(test)), constraint.name.clone()),
        ConstraintKind::NotNull { column } => {
            let column = columns.column(*column);
            super::column::edit(backend, child.oid, column, |it| it.not_null = true).await?;
            let is_taken = |name: &str| catalog.constraint_named(child.oid, name).is_some();
            let spare = || crate::create::choose_name(table, &[&child.columns[column].name], "not_null", is_taken);
            (
                ConstraintKind::NotNull { column },
                if is_taken(&constraint.name) { spare() } else { constraint.name.clone() },
            )
        }
        _ => return Ok(None),
    };
    super::constraint::require_free_name(backend, child, &name)?;
    let (oid, table) = (backend.engine.new_oid(), child.oid);
    let copy = Constraint { oid, name, table, kind, only_inherited: true, comment: None, ..constraint.clone() };
    backend.editor().create(copy.clone()).await?;
    Ok(Some(copy))
}

/// Tells the client that a child already has a `CHECK`. There is no such notice for a `NOT NULL`.
pub fn report_merge(backend: &Backend, constraint: &Constraint) {
    if matches!(constraint.kind, ConstraintKind::Check(_)) {
        backend.notice(Error::notice(format!("merging constraint \"{}\" with inherited definition", constraint.name)));
    }
}

pub async fn set_only_inherited(backend: &Backend, constraint: Oid, value: bool) -> Result<()> {
    backend.editor().edit(constraint, Part::Main, move |it: &mut Constraint| it.only_inherited = value).await
}

/// What the child had from this parent alone becomes its own.
pub async fn unlink(backend: &Backend, child: Oid, parent: Oid) -> Result<()> {
    let unlink = move |it: &mut Relation| {
        it.parents.retain(|oid| *oid != parent);
        it.edit_table(|table| table.partition = None);
    };
    backend.editor().edit(child, Part::Definition, unlink).await?;
    let catalog = backend.catalog();
    let table = catalog.open(child)?;
    for (position, _) in
        table.live_columns().filter(|(_, it)| it.only_inherited && catalog.column_inheritances(table, &it.name) == 0)
    {
        super::column::edit(backend, child, position, |it| it.only_inherited = false).await?;
    }
    for constraint in
        catalog.constraints(child).filter(|it| it.only_inherited && catalog.constraint_inheritances(it) == 0)
    {
        set_only_inherited(backend, constraint.oid, false).await?;
    }
    Ok(())
}

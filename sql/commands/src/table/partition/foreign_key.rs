//! Foreign keys from and to partitioned tables.
//!
//! Rows change in partitions, so a key has a child for each, as on PostgreSQL. One on a partition of the referencing
//! table checks that partition's new rows against the whole referenced table. One for a partition of the referenced
//! table acts on the whole referencing table when a key goes from that partition.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::{Catalog, ColumnMap, Constraint, ConstraintKind, ForeignKey, Part, Relation, locks};
use tuplock_executor::constraints;
use tuplock_executor::partition::lock_descendants;
use tuplock_executor::portal::{in_use, require_unused};

use crate::{create, table};

fn key_of(constraint: &Constraint) -> Result<&ForeignKey> {
    constraint.as_foreign_key().ok_or_else(|| error!(INTERNAL_ERROR, "\"{}\" is not a foreign key", constraint.name))
}

/// Gives a new key its children. Returns those on partitions whose rows have not been checked.
pub async fn descend(backend: &Backend, constraint: &Constraint) -> Result<Vec<Arc<Constraint>>> {
    to_referenced_partitions(backend, constraint, &mut Names::after(constraint)).await?;
    let mut unchecked = Vec::new();
    to_referencing_partitions(backend, constraint, &mut unchecked).await.map(|()| unchecked)
}

/// Gives a new partition its table's foreign keys. Returns the keys that its rows must be checked against.
pub async fn pass_on_all(backend: &Backend, table: Oid, partition: Oid) -> Result<Vec<Arc<Constraint>>> {
    let (catalog, mut unchecked) = (backend.catalog(), Vec::new());
    let own: Vec<_> = catalog
        .constraints(table)
        .filter(|it| it.as_foreign_key().is_some() && !catalog.is_for_referenced_partition(it))
        .collect();
    if let Some(key) = own.iter().find(|it| it.as_foreign_key().is_some_and(|it| it.referenced == partition)) {
        let name = catalog.name_of(partition);
        bail!(
            FEATURE_NOT_SUPPORTED,
            "cannot attach table \"{name}\" as a partition because it is referenced by foreign key \"{}\"",
            key.name
        );
    }
    for constraint in own {
        let referenced = key_of(constraint)?.referenced;
        if catalog.family(partition).contains(&referenced) {
            return Err(in_use(catalog.open(referenced)?, "ALTER TABLE"));
        }
        backend.lock_relation(referenced, locks::ADD_FOREIGN_KEY).await?;
        lock_descendants(backend, referenced, locks::ADD_FOREIGN_KEY).await?;
        on_partition(backend, constraint, catalog.open(partition)?, &mut unchecked).await?;
    }
    // The partition's own key to this table may just have become a child, which needs no children for partitions.
    let catalog = backend.catalog();
    for (constraint, _) in
        catalog.foreign_keys_to(table).filter(|(it, _)| it.parent.is_none() || catalog.is_for_referenced_partition(it))
    {
        backend.lock_relation(constraint.table, locks::ADD_FOREIGN_KEY).await?;
        for_partition(backend, constraint, catalog.open(partition)?, &mut Names::after(constraint)).await?;
    }
    Ok(unchecked)
}

/// Numbers the children that cannot have their key's own name.
struct Names {
    base: String,
    last: u32,
    /// The names that constraints in the schema had when the first name was wanted.
    taken: Option<BTreeSet<String>>,
}

impl Names {
    fn after(constraint: &Constraint) -> Names {
        Names { base: constraint.name.clone(), last: 0, taken: None }
    }

    fn next(&mut self, catalog: &Catalog, table: Oid) -> String {
        let taken = self.taken.get_or_insert_with(|| {
            let tables = catalog.relation(table).into_iter().flat_map(|it| catalog.referrers(it.schema));
            tables.flat_map(|it| catalog.constraints(it.oid())).map(|it| it.name.clone()).collect()
        });
        loop {
            self.last += 1;
            let name = create::choose_name(&self.base, &[], &self.last.to_string(), |_| false);
            if !taken.contains(&name) {
                return name;
            }
        }
    }
}

async fn to_referenced_partitions(backend: &Backend, constraint: &Constraint, names: &mut Names) -> Result<()> {
    for partition in
        backend.catalog().bounds(key_of(constraint)?.referenced).partitions().filter(|it| !it.is_being_detached())
    {
        backend.lock_relation(partition.oid, locks::ADD_FOREIGN_KEY).await?;
        Box::pin(for_partition(backend, constraint, partition, names)).await?;
    }
    Ok(())
}

async fn for_partition(backend: &Backend, parent: &Constraint, partition: &Relation, names: &mut Names) -> Result<()> {
    let (catalog, key) = (backend.catalog(), key_of(parent)?);
    let Some((index, _)) = catalog.indexes(partition.oid).find(|(it, _)| it.parents == [key.index]) else {
        bail!(INTERNAL_ERROR, "index for {} not found in partition {}", key.index, partition.name);
    };
    let referenced_columns = ColumnMap::new(catalog.open(key.referenced)?, partition).columns(&key.referenced_columns);
    let key = ForeignKey { referenced: partition.oid, referenced_columns, index: index.oid, ..key.clone() };
    let child = add_child(backend, parent, parent.table, names.next(&catalog, parent.table), key).await?;
    to_referenced_partitions(backend, &child, names).await
}

async fn to_referencing_partitions(
    backend: &Backend,
    constraint: &Constraint,
    unchecked: &mut Vec<Arc<Constraint>>,
) -> Result<()> {
    for partition in backend.catalog().bounds(constraint.table).partitions().filter(|it| !it.is_being_detached()) {
        backend.lock_relation(partition.oid, locks::ADD_FOREIGN_KEY).await?;
        Box::pin(on_partition(backend, constraint, partition, unchecked)).await?;
    }
    Ok(())
}

async fn on_partition(
    backend: &Backend,
    parent: &Constraint,
    partition: &Relation,
    unchecked: &mut Vec<Arc<Constraint>>,
) -> Result<()> {
    let (catalog, key) = (backend.catalog(), key_of(parent)?);
    require_unused(backend, partition, "ALTER TABLE")?;
    let columns = ColumnMap::new(catalog.open(parent.table)?, partition);
    let key = ForeignKey {
        columns: columns.columns(&key.columns),
        set_on_delete: columns.columns(&key.set_on_delete),
        ..key.clone()
    };
    let is_alike =
        |it: &&Arc<Constraint>| it.parent.is_none() && it.as_foreign_key() == Some(&key) && it.timing == parent.timing;
    if let Some(own) = catalog.constraints(partition.oid).find(is_alike) {
        if own.enforced != parent.enforced {
            bail!(
                INVALID_OBJECT_DEFINITION,
                "constraint \"{}\" enforceability conflicts with constraint \"{}\" on relation \"{}\"",
                parent.name,
                own.name,
                partition.name
            );
        }
        return adopt(backend, parent, own, unchecked).await;
    }
    let is_taken = catalog.constraint_named(partition.oid, &parent.name).is_some();
    let name = if is_taken { Names::after(parent).next(&catalog, partition.oid) } else { parent.name.clone() };
    let child = add_child(backend, parent, partition.oid, name, key).await?;
    unchecked.extend((child.validated && partition.has_heap()).then(|| child.clone()));
    to_referencing_partitions(backend, &child, unchecked).await
}

async fn add_child(
    backend: &Backend,
    parent: &Constraint,
    table: Oid,
    name: String,
    key: ForeignKey,
) -> Result<Arc<Constraint>> {
    let (oid, kind) = (backend.engine.new_oid(), ConstraintKind::ForeignKey(key));
    let child = Constraint {
        oid,
        name,
        table,
        kind,
        parent: Some(parent.oid),
        only_inherited: true,
        comment: None,
        ..parent.clone()
    };
    backend.editor().create(child.clone()).await.map(|()| Arc::new(child))
}

/// A key that the partition has already becomes the child. It no longer acts for itself on the referenced table, and
/// taking its triggers from that takes the strongest lock.
async fn adopt(
    backend: &Backend,
    parent: &Constraint,
    own: &Constraint,
    unchecked: &mut Vec<Arc<Constraint>>,
) -> Result<()> {
    let catalog = backend.catalog();
    if own.enforced {
        backend.lock_relation(key_of(own)?.referenced, locks::DROP).await?;
    }
    for child in
        catalog.child_oids(own.oid).filter(|it| catalog.constraint(*it).is_some_and(|it| it.table == own.table))
    {
        remove_family(backend, child).await?;
    }
    set_parent(backend, own.oid, Some(parent.oid)).await?;
    let catalog = backend.catalog();
    for member in catalog
        .family(own.oid)
        .into_iter()
        .filter_map(|it| catalog.constraint(it))
        .filter(|it| parent.validated && !it.validated)
    {
        unchecked.extend(catalog.open(member.table)?.has_heap().then(|| member.clone()));
        backend.editor().edit(member.oid, Part::Main, |it: &mut Constraint| it.validated = true).await?;
    }
    Ok(())
}

async fn set_parent(backend: &Backend, constraint: Oid, parent: Option<Oid>) -> Result<()> {
    backend
        .editor()
        .edit(constraint, Part::Main, move |it: &mut Constraint| {
            (it.parent, it.only_inherited) = (parent, parent.is_some())
        })
        .await
}

/// Removes the child of a key for a referenced partition, with its own children.
async fn remove_family(backend: &Backend, child: Oid) -> Result<()> {
    let catalog = backend.catalog();
    for member in catalog.family(child).into_iter().filter_map(|it| catalog.constraint(it)) {
        for table in [key_of(member)?.referenced, member.table] {
            backend.lock_relation(table, locks::DROP).await?;
        }
        backend.editor().remove(member.oid).await?;
    }
    Ok(())
}

fn pointing_at(catalog: &Catalog, partition: Oid) -> impl Iterator<Item = &Arc<Constraint>> {
    catalog.foreign_keys_to(partition).map(|(it, _)| it).filter(|it| catalog.is_for_referenced_partition(it))
}

/// Before a partition is detached: no row may refer to one of its rows through its parent.
pub async fn require_unreferenced(backend: &Rc<Backend>, partition: &Relation) -> Result<()> {
    for constraint in pointing_at(&backend.catalog(), partition.oid) {
        backend.lock_relation(constraint.table, locks::DETACH_REFERENCED).await?;
        super::lock_ancestors(backend, partition).await?;
        if constraint.enforced && backend.catalog().constraint(constraint.oid).is_some() {
            constraints::require_no_reference(backend, constraint).await?;
        }
    }
    Ok(())
}

/// A detached table keeps its parent's keys as its own, and the keys that point at its parent no longer reach it.
pub async fn detach(backend: &Backend, partition: Oid) -> Result<()> {
    let catalog = backend.catalog();
    let is_inherited = |it: &&Arc<Constraint>| {
        it.as_foreign_key().is_some() && it.parent.is_some() && !catalog.is_for_referenced_partition(it)
    };

    for constraint in catalog.constraints(partition).filter(is_inherited) {
        set_parent(backend, constraint.oid, None).await?;
        table::foreign_key::lock_to_enforce(backend, constraint).await?;
        to_referenced_partitions(backend, constraint, &mut Names::after(constraint)).await?;
    }
    // This comes last, because a key from the partitioned table to itself has just got a child for the partition.
    for constraint in pointing_at(&backend.catalog(), partition) {
        remove_family(backend, constraint.oid).await?;
    }
    Ok(())
}

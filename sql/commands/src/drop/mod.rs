//! `DROP` of relations, schemas and extensions, and of all that must go with them.

mod dependents;

use std::sync::Arc;

use tuplock_backend::{Backend, OnBusy};
use tuplock_base::{Error, Oid, Result, SqlState, bail, error};
use tuplock_catalog::{
    Column, ConstraintKind, Facet, NameScope, Namespace, Object, Part, Relation, bootstrap, locks, names,
};
use tuplock_executor::partition::lock_descendants;
use tuplock_executor::portal::require_unused;
use tuplock_syntax::ast::{DropBehavior, DropObjects, ObjectKind, QualifiedName};

pub use dependents::{Doomed, Target, describe};

use crate::lookup::{noun, with_article};
use crate::table::column;

/// How many dependents a message names.
const MAX_LISTED: usize = 100;

/// Who is told of the objects that are about to be dropped, and of those among them that were named.
pub type OnDrop = std::cell::Cell<Option<fn(&Backend, &[Doomed], &[Target])>>;

pub async fn run(backend: &Backend, statement: &DropObjects) -> Result<()> {
    let mut found = Vec::new();
    for name in &statement.names {
        found.extend(match statement.kind {
            ObjectKind::Type | ObjectKind::Domain => {
                match crate::type_lookup::lock_type(backend, statement.kind, name, locks::DROP).await {
                    Err(error) if is_missing(&error) => missing(backend, statement, error)?,
                    found => Some(found?.oid()),
                }
            }
            ObjectKind::TextSearch(kind) => match crate::text_search::lock(backend, kind, name, locks::DROP).await {
                Err(error) if is_missing(&error) => missing(backend, statement, error)?,
                found => {
                    let (catalog, user, object) = (backend.catalog(), backend.current_user(), found?);
                    catalog.require_owner_of(user, &object).map(|()| Some(object.oid()))?
                }
            },
            ObjectKind::Collation => crate::collation::lock_to_drop(backend, name, statement.if_exists).await?,
            ObjectKind::Schema | ObjectKind::Extension => open_named(backend, statement, &name.name).await?,
            _ => open_relation(backend, statement, name, locks::DROP).await?.map(|relation| relation.oid),
        });
    }
    objects(backend, &found, statement.behavior).await
}

/// Locks a relation that is to be dropped, and an index's table first. Returns `None` if `IF EXISTS` applies.
pub async fn open_relation(
    backend: &Backend,
    statement: &DropObjects,
    name: &QualifiedName,
    mode: tuplock_lockmgr::LockMode,
) -> Result<Option<Arc<Relation>>> {
    let (noun, user) = (noun(statement.kind), backend.current_user());
    let check = async |relation: &Arc<Relation>| {
        if relation.noun() != noun {
            let own = relation.noun().trim_start_matches("composite ");
            let hint = format!("Use DROP {} to remove {}.", own.to_uppercase(), with_article(own));
            return Err(error!(WRONG_OBJECT_TYPE, "\"{}\" is not {}", relation.name, with_article(noun)).hint(hint));
        }
        let catalog = backend.catalog();
        if bootstrap::is_system_schema(relation.schema)
            || !catalog.schema(relation.schema).is_some_and(|it| catalog.has_privileges_of(user, it.owner))
        {
            catalog.require_owner(user, relation)?;
        }
        // Queries lock a table before its indexes, and a parent before its partitions.
        match (relation.as_index(), relation.as_partition()) {
            (Some(index), _) => backend.lock_relation(index.table, mode).await,
            (_, Some(_)) => backend.lock_relation(relation.parents[0], mode).await,
            _ => Ok(()),
        }
    };
    if let Some(relation) = backend.try_open_relation(name, mode, OnBusy::Wait, check).await? {
        if let Some(index) = relation.as_index().filter(|_| relation.is_partitioned() && !statement.concurrently) {
            lock_descendants(backend, index.table, mode).await?;
        }
        return Ok(Some(relation));
    }
    let code = if statement.kind == ObjectKind::Index { SqlState::UNDEFINED_OBJECT } else { SqlState::UNDEFINED_TABLE };
    missing(
        backend,
        statement,
        match &name.schema {
            Some(schema) if backend.find_schema(&backend.catalog(), schema).is_none() => names::missing_schema(schema),
            _ => Error::new(code, format!("{noun} \"{}\" does not exist", name.name)),
        },
    )
}

async fn open_named(backend: &Backend, statement: &DropObjects, name: &str) -> Result<Option<Oid>> {
    let (namespace, code) = match statement.kind {
        ObjectKind::Schema => (Namespace::Schemas, SqlState::INVALID_SCHEMA_NAME),
        _ => (Namespace::Extensions, SqlState::UNDEFINED_OBJECT),
    };
    let Some(object) = backend.lock_named(namespace, name, locks::DROP).await? else {
        let noun = noun(statement.kind);
        return missing(backend, statement, Error::new(code, format!("{noun} \"{name}\" does not exist")));
    };
    backend.catalog().require_owner_of(backend.current_user(), &object)?;
    if bootstrap::is_system_schema(object.oid()) {
        bail!(DEPENDENT_OBJECTS_STILL_EXIST, "cannot drop schema {name} because it is required by the database system");
    }
    Ok(Some(object.oid()))
}

fn is_missing(error: &Error) -> bool {
    [SqlState::UNDEFINED_OBJECT, SqlState::INVALID_SCHEMA_NAME].contains(&error.code)
}

fn missing<T>(backend: &Backend, statement: &DropObjects, error: Error) -> Result<Option<T>> {
    if !statement.if_exists {
        return Err(error);
    }
    backend.notice(Error::notice(format!("{}, skipping", error.message)));
    Ok(None)
}

/// Drops schemas, relations, constraints and extensions, with what depends on them.
pub async fn objects(backend: &Backend, oids: &[Oid], behavior: DropBehavior) -> Result<()> {
    targets(backend, &oids.iter().copied().map(Target::Object).collect::<Vec<_>>(), behavior).await
}

pub async fn targets(backend: &Backend, targets: &[Target], behavior: DropBehavior) -> Result<()> {
    let doomed = check(backend, targets, behavior).await?;
    remove_all(backend, doomed).await
}

/// Cascades without telling the client.
pub async fn quietly(backend: &Backend, oids: &[Oid]) -> Result<()> {
    let doomed =
        dependents::find(backend, &oids.iter().copied().map(Target::Object).collect::<Vec<_>>(), locks::DROP).await?;
    remove_all(backend, doomed).await
}

/// Finds and locks all that would be dropped. Fails if `behavior` forbids that much, and otherwise tells the client.
pub async fn check(backend: &Backend, targets: &[Target], behavior: DropBehavior) -> Result<Vec<Doomed>> {
    check_under(backend, targets, behavior, locks::DROP).await
}

/// Like [`check`], with another lock.
pub async fn check_under(
    backend: &Backend,
    targets: &[Target],
    behavior: DropBehavior,
    mode: tuplock_lockmgr::LockMode,
) -> Result<Vec<Doomed>> {
    let doomed = dependents::find(backend, targets, mode).await?;
    let cascaded: Vec<_> = doomed.iter().filter_map(|it| Some((it.target, it.needs_cascade?))).collect();
    let lines = |line: &dyn Fn(Target, Target) -> String| {
        let mut lines: Vec<_> = cascaded.iter().take(MAX_LISTED).map(|(what, cause)| line(*what, *cause)).collect();
        lines.extend(match cascaded.len() - lines.len() {
            0 => None,
            1 => Some("and 1 other object (see server log for list)".into()),
            more => Some(format!("and {more} other objects (see server log for list)")),
        });
        lines.join("\n")
    };
    match (cascaded.len(), behavior, targets) {
        (0, ..) => {}
        (count, DropBehavior::Cascade, _) => {
            let all = lines(&|what, _| format!("drop cascades to {}", describe(backend, what)));
            backend.notice(if count == 1 {
                Error::notice(all)
            } else {
                Error::notice(format!("drop cascades to {count} other objects")).detail(all)
            });
        }
        (_, _, targets) => {
            let message = match targets {
                [only] => format!("cannot drop {} because other objects depend on it", describe(backend, *only)),
                _ => "cannot drop desired object(s) because other objects depend on them".into(),
            };
            return Err(Error::new(SqlState::DEPENDENT_OBJECTS_STILL_EXIST, message)
                .detail(lines(&|what, cause| dependents::describe_need(backend, what, cause)))
                .hint("Use DROP ... CASCADE to drop the dependent objects too."));
        }
    }
    backend.attached.get::<OnDrop>().get().into_iter().for_each(|note| note(backend, &doomed, targets));
    Ok(doomed)
}

async fn remove_all(backend: &Backend, doomed: Vec<Doomed>) -> Result<()> {
    for Doomed { target, .. } in doomed.into_iter().rev() {
        match target {
            Target::Object(oid) => remove(backend, oid).await?,
            Target::Default(table, _) | Target::Column(table, _) if backend.catalog().get(table).is_none() => {}
            Target::Default(table, position) => column::edit(backend, table, position, |it| it.default = None).await?,
            Target::Column(table, position) => {
                let name = format!("........pg.dropped.{}........", position + 1);
                let drop =
                    move |it: &mut Column| *it = Column { dropped: true, ..Column::new(&name, it.ty, it.typmod) };
                column::edit(backend, table, position, drop).await?;
                let facet = Facet::Column(position);
                if backend.catalog().get(table).is_some_and(|it| it.grants_on(facet).is_some()) {
                    backend
                        .editor()
                        .edit(table, Part::Column(position), move |it: &mut Object| it.set_grants(facet, Vec::new()))
                        .await?;
                }
            }
        }
    }
    Ok(())
}

async fn remove(backend: &Backend, oid: Oid) -> Result<()> {
    let Some(object) = backend.catalog().get(oid).cloned() else { return Ok(()) };
    match &object {
        Object::Relation(relation) => {
            require_unused(backend, relation, if relation.as_index().is_some() { "DROP INDEX" } else { "DROP TABLE" })?;
            match relation.as_index() {
                Some(index) => backend.xact.widen_predicate_locks(oid, index.table),
                None => backend.xact.before_discarding(oid)?,
            }
            if relation.as_partition().is_some() {
                backend.lock_relation(relation.parents[0], locks::DROP).await?;
                crate::table::partition::lock_default(backend, relation.parents[0]).await?;
            }
            relation.store.into_iter().for_each(|store| backend.stores().drop_store(store));
        }
        Object::Auxiliary(it) if let Some(it) = it.as_statistics() => {
            backend.lock_relation(it.table, locks::STATISTICS).await?
        }
        Object::Rule(rule) => backend.lock_relation(rule.table, locks::RULE).await?,
        Object::Trigger(trigger) => backend.lock_relation(trigger.table, locks::DROP).await?,
        Object::RowPolicy(policy) => backend.lock_relation(policy.table, locks::DROP).await?,
        Object::Constraint(constraint) if backend.catalog().relation(constraint.table).is_some() => {
            // A foreign key is enforced by triggers on both its tables, and dropping a trigger takes this lock.
            // Its child on a referencing partition has none on the referenced table.
            let has_both = constraint.parent.is_none() || backend.catalog().is_for_referenced_partition(constraint);
            for table in constraint
                .as_foreign_key()
                .filter(|_| has_both)
                .map(|key| key.referenced)
                .into_iter()
                .chain([constraint.table])
            {
                backend.lock_relation(table, locks::DROP).await?;
            }
            if let (ConstraintKind::NotNull { column }, Some(_)) =
                (&constraint.kind, backend.catalog().get(constraint.table))
            {
                column::edit(backend, constraint.table, *column, |it| it.not_null = false).await?;
            }
        }
        _ => {}
    }
    backend.editor().remove(oid).await
}

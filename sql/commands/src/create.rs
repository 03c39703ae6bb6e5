//! What the creation of any relation needs: a schema, a name, and its lock.

use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, SqlState, bail, error};
use tuplock_catalog::data_type::ROW_TYPE_OFFSET;
use tuplock_catalog::default_privileges::Class;
use tuplock_catalog::object::is_temporary_schema;
use tuplock_catalog::{
    Catalog, NameScope, Namespace, Persistence, Privileges, Relation, RelationKind, bootstrap, locks, names,
};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{self, QualifiedName};

use crate::initial_privileges::for_new;
use crate::{role_lookup, temporary_schema};

const MAX_NAME_BYTES: usize = 63;

/// Where a new relation goes.
#[derive(Clone, Copy)]
pub struct Placement {
    pub schema: Oid,
    pub persistence: Persistence,
}

pub fn persistence(written: ast::Persistence) -> Persistence {
    match written {
        ast::Persistence::Permanent => Persistence::Permanent,
        ast::Persistence::Unlogged => Persistence::Unlogged,
        ast::Persistence::Temporary => Persistence::Temporary,
    }
}

/// Picks the schema, and locks it so that it cannot be dropped meanwhile.
pub async fn place(backend: &Backend, name: &QualifiedName, written: ast::Persistence) -> Result<Placement> {
    let wanted = persistence(written);
    let first_in_path = backend.session.settings.values().search_path.first().cloned();
    let is_temporary = match &name.schema {
        Some(schema) => schema == "pg_temp" || *schema == backend.temp_schema_name(),
        None => wanted == Persistence::Temporary || first_in_path.is_some_and(|first| first == "pg_temp"),
    };
    if is_temporary {
        if wanted == Persistence::Unlogged {
            bail!(INVALID_TABLE_DEFINITION, "only temporary relations may be created in temporary schemas");
        }
        let schema = temporary_schema::schema(backend).await.map_err(|error| error.at(name.at))?;
        return Ok(Placement { schema, persistence: Persistence::Temporary });
    }
    let mut locked = None;
    loop {
        let schema = creation_schema(backend, &backend.catalog(), name).map_err(|error| error.at(name.at))?;
        if matches!(schema, bootstrap::PG_CATALOG | bootstrap::PG_TOAST) {
            let name = format!("{}.{}", backend.catalog().name_of(schema), name.name);
            let error = error!(INSUFFICIENT_PRIVILEGE, "permission denied to create \"{name}\"");
            return Err(error.detail("System catalog modifications are currently disallowed."));
        }
        if wanted == Persistence::Temporary {
            return Err(error!(INVALID_TABLE_DEFINITION, "cannot create temporary relation in non-temporary schema")
                .at(name.at));
        }
        if locked.replace(schema) == Some(schema) {
            return Ok(Placement { schema, persistence: wanted });
        }
        backend.lock(backend.object_tag(Namespace::Schemas, schema), LockMode::AccessShare).await?;
    }
}

/// Picks the schema of a function or an operator. Unlike a relation, it may go into `pg_catalog`.
pub async fn place_routine(backend: &Backend, name: &QualifiedName) -> Result<Oid> {
    match name.schema.as_deref() {
        Some("pg_catalog") => creation_schema(backend, &backend.catalog(), name),
        _ => Ok(place(backend, name, ast::Persistence::Permanent).await?.schema),
    }
}

fn creation_schema(backend: &Backend, catalog: &Catalog, name: &QualifiedName) -> Result<Oid> {
    if name.database.is_some() {
        backend.find_relation(catalog, name)?;
    }
    let schema = match &name.schema {
        Some(schema) => catalog.schema_named(schema).ok_or_else(|| names::missing_schema(schema))?,
        None => {
            let first = backend.explicit_search_path(catalog).first().and_then(|oid| catalog.schema(*oid));
            first.ok_or_else(|| error!(INVALID_SCHEMA_NAME, "no schema has been selected to create in"))?
        }
    };
    catalog.require_on_schema(backend.current_user(), schema, Privileges::CREATE)?;
    if is_temporary_schema(schema) {
        bail!(INVALID_TABLE_DEFINITION, "cannot create relations in temporary schemas of other sessions");
    }
    Ok(schema.oid)
}

/// Requires the privilege to create another name in a relation's schema.
pub fn require_create_beside(backend: &Backend, relation: &Relation) -> Result<()> {
    let catalog = backend.catalog();
    match catalog.schema(relation.schema).filter(|_| relation.persistence != Persistence::Temporary) {
        Some(schema) => catalog.require_on_schema(backend.current_user(), schema, Privileges::CREATE),
        None => Ok(()),
    }
}

/// Whether `IF NOT EXISTS` applies. If so, the client gets a notice.
pub fn skips(backend: &Backend, schema: Oid, name: &str, if_not_exists: bool) -> bool {
    let skips = if_not_exists && backend.catalog().relation_in(schema, name).is_some();
    if skips {
        let mut notice = Error::notice(format!("relation \"{name}\" already exists, skipping"));
        notice.code = SqlState::DUPLICATE_TABLE;
        backend.notice(notice);
    }
    skips
}

impl Placement {
    pub fn beside(relation: &Relation) -> Placement {
        Placement { schema: relation.schema, persistence: relation.persistence }
    }

    /// A relation of the current user, with a new oid. It exists once it is [added](add).
    pub fn relation(self, backend: &Backend, name: &str, kind: RelationKind) -> Relation {
        let has_row_type = !matches!(kind, RelationKind::Index(_) | RelationKind::Sequence(_));
        let oid = backend.engine.new_oids(1 + if has_row_type { ROW_TYPE_OFFSET } else { 0 });
        let relation = Relation::new(oid, name.into(), self.schema, backend.current_user(), kind);
        Relation { persistence: self.persistence, ..relation }
    }
}

pub fn require_free_name(backend: &Backend, relation: &Relation) -> Result<()> {
    if backend.catalog().relation_in(relation.schema, &relation.name).is_some() {
        bail!(DUPLICATE_TABLE, "relation \"{}\" already exists", relation.name);
    }
    let hint = "A relation has an associated type of the same name, so you must use a name that doesn't conflict with \
        any existing type.";
    match relation.as_index() {
        Some(_) => Ok(()),
        None => crate::type_lookup::require_free_type_name(backend, relation.schema, &relation.name)
            .map_err(|it| it.hint(hint)),
    }
}

/// Enters a relation in the catalog, locked, and with an empty store if its kind has one.
pub async fn add(backend: &Backend, mut relation: Relation) -> Result<Arc<Relation>> {
    if relation.persistence == Persistence::Temporary && relation.as_index().is_none() {
        backend.session.security.require_unrestricted("create temporary table")?;
    }
    if relation.as_index().is_none() {
        backend.catalog().require_types(backend.current_user(), relation.live_columns().map(|it| it.1.ty))?;
    }
    require_free_name(backend, &relation)?;
    let oid = relation.oid;
    backend.lock_relation(oid, locks::CREATE).await?;
    crate::tablespace_lookup::depend_on(backend, relation.tablespace).await?;
    if relation.has_heap() {
        relation.store = Some(backend.stores().create_heap().id());
    } else if relation.as_index().is_some_and(|it| backend.catalog().relation(it.table).is_some_and(|it| it.has_heap()))
    {
        relation.store = Some(backend.stores().create_btree());
    }
    if relation.as_index().is_some() {
        *relation.statistics.lock() = tuplock_catalog::Statistics::counted(0, 0.0);
    }
    let owner = relation.as_index().is_none().then_some(relation.owner);
    if let Some(owner) = owner.filter(|_| !relation.is_composite_type()) {
        let class = if relation.as_sequence().is_some() { Class::Sequences } else { Class::Relations };
        relation.acl = for_new(backend, class, owner, Some(relation.schema)).await?;
    }
    if relation.is_composite_type() {
        let acl = for_new(backend, Class::Types, relation.owner, Some(relation.schema)).await?;
        relation.facet_grants.extend(acl.map(|list| (tuplock_catalog::Facet::RowType, list)));
    }
    let row_type = relation.row_type();
    backend.editor().create(relation).await?;
    if let Some(ty) = row_type {
        backend.depend_on_type(ty).await?;
    }
    role_lookup::depend_on(backend, owner).await?;
    backend.catalog().open(oid).cloned()
}

/// A name such as `orders_id_seq`, cut to fit, and numbered if that is taken.
pub fn choose_name(table: &str, columns: &[&str], label: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let columns = columns.join("_");
    let name = |number: u32| {
        let label = if number == 0 { label.into() } else { format!("{label}{number}") };
        let room = MAX_NAME_BYTES - label.len() - 1 - usize::from(!columns.is_empty());
        // The longer part is shortened first.
        let second = columns.len().min((room / 2).max(room.saturating_sub(table.len())));
        let parts = [
            &table[..table.floor_char_boundary(room - second)],
            &columns[..columns.floor_char_boundary(second)],
            &label,
        ];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_")
    };
    (0..).map(name).find(|name| !is_taken(name)).unwrap_or_default()
}

/// There is one way to store a table.
pub fn require_default_storage(access_method: Option<&str>) -> Result<()> {
    if let Some(name) = access_method.filter(|name| *name != "heap") {
        bail!(UNDEFINED_OBJECT, "access method \"{name}\" does not exist");
    }
    Ok(())
}

//! The direct changes to system catalogs that migrations are known to make.

use tuplock_base::{Error, Oid, Result};
use tuplock_catalog::declared::DeclaredRelation;
use tuplock_catalog::{Constraint, Database, IndexState, Relation, RelationKind, Statistics};
use tuplock_lockmgr::LockMode;
use tuplock_types::{Datum, Type, Typmod};

use super::{CatalogRow, PG_ATTRIBUTE, PG_CLASS, PG_DATABASE, PG_INDEX};
use crate::backend::Backend;

const PG_CONSTRAINT: Oid = Oid(2606);

const ASSIGNABLE: &[(Oid, &[&str])] = &[
    (PG_ATTRIBUTE, &["atttypmod"]),
    (PG_CLASS, &["relpages", "reltuples", "relallvisible", "relallfrozen"]),
    (PG_CONSTRAINT, &["convalidated"]),
    (PG_DATABASE, &["datistemplate", "datallowconn", "datconnlimit"]),
    (PG_INDEX, &["indisvalid", "indisready"]),
];

pub fn require_assignable(catalog: &DeclaredRelation, column: usize) -> Result<()> {
    let name = catalog.columns[column].0;
    match ASSIGNABLE.iter().any(|(oid, names)| *oid == catalog.oid && names.contains(&name)) {
        true => Ok(()),
        false => Err(Error::unsupported(format!("changing {}.{name}", catalog.name))),
    }
}

pub fn require_deletable(catalog: &DeclaredRelation) -> Result<()> {
    if catalog.oid == PG_CLASS { Ok(()) } else { Err(Error::unsupported(format!("deleting from {}", catalog.name))) }
}

impl CatalogRow {
    /// Gives the row these values, of which only assignable ones are new. The caller has locked it.
    pub async fn update(self, backend: &Backend, catalog: &DeclaredRelation, row: &[Datum]) -> Result<()> {
        let CatalogRow { object, part, .. } = self;
        let value = |name: &str| {
            let found = catalog.columns.iter().position(|it| it.0 == name).and_then(|it| row[it].non_null());
            found.ok_or_else(|| Error::unsupported(format!("a null in {}.{name}", catalog.name)))
        };
        let (editor, objects) = (backend.editor(), backend.catalog());
        if object < Oid::FIRST_USER && self.catalog != PG_DATABASE {
            return Err(Error::unsupported(format!("changing the row of a built-in object in {}", catalog.name)));
        }
        match (self.catalog, part) {
            (PG_CLASS, _) => {
                let count = |name| value(name).map(|it| it.as_int().max(0) as u32);
                let (pages, all_visible, all_frozen) =
                    (count("relpages")?, count("relallvisible")?, count("relallfrozen")?);
                let tuples = Some(value("reltuples")?.as_float()).filter(|it| (0.0..f64::INFINITY).contains(it));
                editor
                    .set_counts(object, Statistics { pages, tuples, all_visible, all_frozen, is_imported: false })
                    .await
            }
            (PG_INDEX, _) => {
                // An index that gets no entries must answer no query, so it is not valid either.
                let state = match (value("indisready")?.is_true(), value("indisvalid")?.is_true()) {
                    _ if !value("indislive")?.is_true() => IndexState::Dead,
                    (true, true) => IndexState::Valid,
                    (true, false) => IndexState::Ready,
                    (false, _) => IndexState::Live,
                };
                let edit = move |it: &mut Relation| {
                    if let RelationKind::Index(index) = &mut it.kind {
                        index.state = state
                    }
                };
                editor.edit(object, part, edit).await
            }
            (PG_DATABASE, _) => {
                let (is_template, allows) = (value("datistemplate")?.is_true(), value("datallowconn")?.is_true());
                let limit = u32::try_from(value("datconnlimit")?.as_int()).ok();
                let edit = move |it: &mut Database| {
                    (it.is_template, it.allows_connections, it.connection_limit) = (is_template, allows, limit)
                };
                editor.edit(object, part, edit).await
            }
            (PG_CONSTRAINT, _) => {
                let validated = value("convalidated")?.is_true();
                editor.edit(object, part, move |it: &mut Constraint| it.validated = validated).await
            }
            (_, tuplock_catalog::Part::Column(position))
                if objects.open(object)?.columns.get(position).is_some_and(|it| it.ty == Type::VARCHAR) =>
            {
                let typmod =
                    Some(value("atttypmod")?.as_int() as i32).filter(|it| *it > 4).map_or(Typmod::NONE, Typmod);
                editor.edit(object, part, move |it: &mut Relation| it.columns[position].typmod = typmod).await
            }
            _ => Err(Error::unsupported("changing atttypmod of a column that is no varchar")),
        }
    }

    /// Deletes a table's row of `pg_class`. PostgreSQL would leave what refers to the table dangling, so nothing may.
    pub async fn delete(self, backend: &Backend) -> Result<()> {
        // Writers must not log rows of a table that is gone. Readers do no harm.
        backend.lock_relation(self.object, LockMode::Exclusive).await?;
        let catalog = backend.catalog();
        let table = catalog.open(self.object)?;
        let is_alone = table.parents.is_empty() && catalog.referrer_oids(table.oid).next().is_none();
        let Some(store) = table.store.filter(|_| table.is_table() && is_alone) else {
            return Err(Error::unsupported(format!("deleting \"{}\" from pg_class", table.name)).hint("Use DROP."));
        };
        backend.stores().drop_store(store);
        backend.editor().remove(table.oid).await
    }
}

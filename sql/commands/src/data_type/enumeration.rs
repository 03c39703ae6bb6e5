//! The labels of enum types.

use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_backend::catalog_row::duplicate_row;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::{DataType, Part, TypeKind, locks};
use tuplock_syntax::ast::Side;
use tuplock_types::{Env, Label, Type};

use crate::lookup::already_exists;

const MAX_LABEL_BYTES: usize = 63;

pub async fn create(backend: &Backend, schema: Oid, name: &str, names: &[String]) -> Result<()> {
    let (ty, mut labels) = (Type::enumeration(super::new_oid(backend)), Vec::<Label>::new());
    for name in names {
        require_short(name)?;
        if position(&labels, name).is_ok() {
            let key = format!("(enumtypid, enumlabel)=({}, {name})", ty.oid());
            return Err(duplicate_row(("pg_enum", "pg_enum_typid_label_index"), &key));
        }
        let rank = Label::rank_at(&labels, labels.len())?;
        labels.push(Label { oid: backend.engine.new_oid(), name: name.into(), rank, added_by: None });
    }
    super::add(backend, schema, name, ty, TypeKind::Enum(labels.into())).await
}

pub async fn add_value(
    backend: &Backend,
    ty: Type,
    name: &str,
    if_not_exists: bool,
    neighbor: Option<&(Side, String)>,
) -> Result<()> {
    // If the type was dropped during the wait, PostgreSQL adds a label that nothing refers to.
    let Some(mut labels) = open(backend, ty, name).await? else { return Ok(()) };
    if position(&labels, name).is_ok() {
        return already_exists(backend, taken(name), if_not_exists);
    }
    let at = match neighbor {
        Some((side, neighbor)) => position(&labels, neighbor)? + usize::from(*side == Side::After),
        None => labels.len(),
    };
    // A rollback would leave the new rank in indexes, for the next label to take. That is safe only if the type goes too.
    let is_committed = backend.engine.catalog.cluster().catalog(backend.database).get(ty.oid()).is_some();
    let added_by = is_committed.then(|| backend.xact.assign_top_xid()).transpose()?;
    let rank = Label::rank_at(&labels, at)?;
    labels.insert(at, Label { oid: backend.engine.new_oid(), name: name.into(), rank, added_by });
    store(backend, ty, labels.into()).await
}

pub async fn rename_value(backend: &Backend, ty: Type, from: &str, to: &str) -> Result<()> {
    let mut labels = open(backend, ty, to).await?.unwrap_or_default();
    let at = position(&labels, from)?;
    if position(&labels, to).is_ok() {
        return Err(taken(to));
    }
    labels[at].name = to.into();
    store(backend, ty, labels.into()).await
}

/// Locks the type for giving it the label `new`. Returns its labels, unless it is gone.
async fn open(backend: &Backend, ty: Type, new: &str) -> Result<Option<Vec<Label>>> {
    require_short(new)?;
    backend.lock(backend.type_tag(ty), locks::ALTER_ENUM).await?;
    backend.catalog().get(ty.oid()).map(|_| Ok(backend.labels(ty)?.to_vec())).transpose()
}

async fn store(backend: &Backend, ty: Type, labels: Arc<[Label]>) -> Result<()> {
    backend
        .editor()
        .edit(ty.oid(), Part::Definition, move |it: &mut DataType| it.kind = TypeKind::Enum(labels.clone()))
        .await
}

fn position(labels: &[Label], name: &str) -> Result<usize> {
    match labels.iter().position(|label| label.name == name) {
        Some(position) => Ok(position),
        None => bail!(INVALID_PARAMETER_VALUE, "\"{name}\" is not an existing enum label"),
    }
}

fn taken(name: &str) -> Error {
    error!(DUPLICATE_OBJECT, "enum label \"{name}\" already exists")
}

fn require_short(name: &str) -> Result<()> {
    if name.len() > MAX_LABEL_BYTES {
        return Err(error!(INVALID_NAME, "invalid enum label \"{name}\"")
            .detail(format!("Labels must be {MAX_LABEL_BYTES} bytes or less.")));
    }
    Ok(())
}

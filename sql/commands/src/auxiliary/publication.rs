//! `CREATE PUBLICATION` and `ALTER PUBLICATION`.

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, Severity, bail, error};
use tuplock_catalog::auxiliary::Body;
use tuplock_catalog::publication::{Member, Publication};
use tuplock_catalog::{Auxiliary, Catalog, Persistence, Relation, bootstrap};
use tuplock_syntax::ast::{AuxiliaryKind, CreatePublication, DropBehavior, MemberAction, NamedOption, Published};

use super::published::TABLE_LOCK;
use crate::lookup::full_name;
use crate::options;

pub async fn create(backend: &Backend, statement: &CreatePublication) -> Result<()> {
    let CreatePublication { name, all_tables, members, options } = statement;
    backend.catalog().require_create_on_database(backend.current_user())?;
    if *all_tables && !backend.is_superuser() {
        bail!(INSUFFICIENT_PRIVILEGE, "must be superuser to create FOR ALL TABLES publication");
    }
    super::require_free_name(backend, AuxiliaryKind::Publication, name)?;
    let (inserts, updates, deletes, truncates) = (true, true, true, true);
    let plain = Publication {
        all_tables: *all_tables,
        inserts,
        updates,
        deletes,
        truncates,
        via_root: false,
        generated_columns: false,
    };
    super::add(backend, backend.engine.new_oid(), name, None, Body::Publication(with_options(plain, options)?)).await?;
    if members.iter().any(|it| matches!(it, Published::Schema(_))) && !backend.is_superuser() {
        bail!(INSUFFICIENT_PRIVILEGE, "must be superuser to create FOR TABLES IN SCHEMA publication");
    }
    let object = backend.catalog().auxiliary_named(AuxiliaryKind::Publication, name)?;
    change_members(backend, &object, MemberAction::Add, members).await?;
    if backend.session.settings.show("wal_level")?.1 != "logical" {
        let warning =
            error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "\"wal_level\" is insufficient to publish logical changes");
        backend.notice(
            warning.hint("Set \"wal_level\" to \"logical\" before creating subscriptions.").severity(Severity::Warning),
        );
    }
    Ok(())
}

fn with_options(mut it: Publication, list: &[NamedOption]) -> Result<Publication> {
    for (position, option) in list.iter().enumerate() {
        let (name, text) = (&option.name, option.value.as_ref().map(ToString::to_string).unwrap_or_default());
        match &**name {
            _ if list[..position].iter().any(|it| it.name == *name) => {
                return Err(error!(SYNTAX_ERROR, "conflicting or redundant options").at(option.at));
            }
            "publish" if option.value.is_none() => bail!(SYNTAX_ERROR, "publish requires a parameter"),
            "publish" => {
                const ACTIONS: [&str; 4] = ["insert", "update", "delete", "truncate"];
                let words: Vec<_> =
                    text.split(',').map(|it| it.trim().to_lowercase()).filter(|it| !it.is_empty()).collect();
                if let Some(word) = words.iter().find(|it| !ACTIONS.contains(&it.as_str())) {
                    bail!(SYNTAX_ERROR, "unrecognized value for publication option \"publish\": \"{word}\"");
                }
                [it.inserts, it.updates, it.deletes, it.truncates] =
                    ACTIONS.map(|action| words.iter().any(|it| it == action));
            }
            "publish_via_partition_root" => it.via_root = options::flag(option)?,
            "publish_generated_columns" if ["none", "stored"].iter().any(|it| text.eq_ignore_ascii_case(it)) => {
                it.generated_columns = text.eq_ignore_ascii_case("stored")
            }
            "publish_generated_columns" => {
                return Err(error!(SYNTAX_ERROR, "invalid value for publication parameter \"{name}\": \"{text}\"")
                    .detail("Valid values are \"none\" and \"stored\"."));
            }
            _ => bail!(SYNTAX_ERROR, "unrecognized publication parameter: \"{name}\""),
        }
    }
    Ok(it)
}

/// What narrows the entry of a partitioned table. That needs the changes to be published under the table's own name.
fn narrowing(catalog: &Catalog, member: &Member) -> Option<&'static str> {
    catalog.relation(member.object).filter(|it| it.is_partitioned())?;
    if member.filter.is_some() { Some("WHERE clause") } else { (!member.columns.is_empty()).then_some("column list") }
}

pub async fn set_options(backend: &Backend, object: &Auxiliary, old: &Publication, list: &[NamedOption]) -> Result<()> {
    let (new, catalog) = (with_options(old.clone(), list)?, backend.catalog());
    for (_, member) in catalog.memberships(object.oid).filter(|_| !new.via_root) {
        if let Some(what) = narrowing(&catalog, member) {
            let (name, table) = (&object.name, catalog.name_of(member.object));
            return Err(error!(INVALID_PARAMETER_VALUE, "cannot set parameter \"publish_via_partition_root\" to false for publication \"{name}\"")
                .detail(format!("The publication contains a {what} for partitioned table \"{table}\", which is not allowed when \"publish_via_partition_root\" is false.")));
        }
    }
    super::replace(backend, object.oid, Body::Publication(new)).await
}

pub async fn change_members(
    backend: &Backend,
    object: &Auxiliary,
    action: MemberAction,
    written: &[Published],
) -> Result<()> {
    let (name, has_schemas) = (&object.name, written.iter().any(|it| matches!(it, Published::Schema(_))));
    if has_schemas && action != MemberAction::Drop && !backend.is_superuser() {
        bail!(INSUFFICIENT_PRIVILEGE, "must be superuser to add or set schemas");
    }
    if !written.is_empty() && object.as_publication().is_some_and(|it| it.all_tables) {
        let noun = if has_schemas { "Schemas" } else { "Tables" };
        return Err(error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "publication \"{name}\" is defined as FOR ALL TABLES")
            .detail(format!("{noun} cannot be added to or dropped from FOR ALL TABLES publications.")));
    }
    backend.editor().depend_on([object.oid]).await?;
    let mut listed = super::published::open(backend, object.oid, written).await?;
    let catalog = backend.catalog();
    let present = || catalog.memberships(object.oid);
    let mut dropped = Vec::new();
    if action == MemberAction::Set {
        for (entry, member) in present().filter(|(_, it)| !listed.contains(it)) {
            if entry.kind() == AuxiliaryKind::PublishedTable {
                backend.lock_relation(member.object, TABLE_LOCK).await?;
            }
            dropped.push(entry.oid);
        }
        listed.retain(|new| !present().any(|(_, old)| old == new));
    } else if action == MemberAction::Drop {
        for member in listed.drain(..) {
            dropped.push(entry_to_drop(&catalog, &member)?);
        }
    }
    crate::drop::objects(backend, &dropped, DropBehavior::Cascade).await?;
    listed.sort_by_key(|it| catalog.relation(it.object).is_none());
    for member in listed {
        match catalog.relation(member.object) {
            Some(table) => check_table(backend, object, table, &member, has_schemas)?,
            None => check_schema(backend, object, member.object)?,
        }
        let key = member.name();
        let body = if catalog.relation(member.object).is_some() {
            Body::PublishedTable(member)
        } else {
            Body::PublishedSchema(member)
        };
        backend.editor().create(Auxiliary::new(backend.engine.new_oid(), &key, None, body)).await?;
    }
    Ok(())
}

fn entry_to_drop(catalog: &Catalog, member: &Member) -> Result<Oid> {
    let name = catalog.name_of(member.object);
    match catalog.memberships(member.publication).find(|(_, it)| it.object == member.object) {
        _ if !member.columns.is_empty() => {
            bail!(SYNTAX_ERROR, "column list must not be specified in ALTER PUBLICATION ... DROP")
        }
        None if catalog.relation(member.object).is_some() => {
            bail!(UNDEFINED_OBJECT, "relation \"{name}\" is not part of the publication")
        }
        None => bail!(UNDEFINED_OBJECT, "tables from schema \"{name}\" are not part of the publication"),
        Some(_) if member.filter.is_some() => {
            bail!(SYNTAX_ERROR, "cannot use a WHERE clause when removing a table from a publication")
        }
        Some((entry, _)) => Ok(entry.oid),
    }
}

fn check_table(
    backend: &Backend,
    object: &Auxiliary,
    table: &Relation,
    member: &Member,
    adds_schemas: bool,
) -> Result<()> {
    let (catalog, name, publication) = (backend.catalog(), &table.name, &object.name);
    let no_list = |detail: &str| {
        let name = full_name(backend, table);
        Err(error!(
            INVALID_PARAMETER_VALUE,
            "cannot use column list for relation \"{name}\" in publication \"{publication}\""
        )
        .detail(format!("Column lists cannot be specified {detail}.")))
    };
    let has_schemas =
        adds_schemas || catalog.memberships(object.oid).any(|it| it.0.kind() == AuxiliaryKind::PublishedSchema);
    match narrowing(&catalog, member).filter(|_| object.as_publication().is_some_and(|it| !it.via_root)) {
        Some(_) if member.filter.is_some() => {
            return Err(error!(INVALID_PARAMETER_VALUE, "cannot use publication WHERE clause for relation \"{name}\"")
                .detail(
                    "WHERE clause cannot be used for a partitioned table when publish_via_partition_root is false.",
                ));
        }
        _ if has_schemas && !member.columns.is_empty() => {
            return no_list("in publications containing FOR TABLES IN SCHEMA elements");
        }
        Some(_) => return no_list("for partitioned tables when publish_via_partition_root is false"),
        None => {}
    }
    catalog.require_owner(backend.current_user(), table)?;
    if catalog.member(AuxiliaryKind::PublishedTable, object.oid, table.oid).is_some() {
        bail!(DUPLICATE_OBJECT, "relation \"{name}\" is already member of publication \"{publication}\"");
    }
    let unsupported = |kind: &str| format!("This operation is not supported for {kind} tables.");
    let detail = match table.persistence {
        _ if table.is_publishable() => return Ok(()),
        _ if table.noun() != "table" => table.wrong_kind_detail(),
        Persistence::Permanent => unsupported("system"),
        Persistence::Unlogged => unsupported("unlogged"),
        Persistence::Temporary => unsupported("temporary"),
    };
    Err(error!(INVALID_PARAMETER_VALUE, "cannot add relation \"{name}\" to publication").detail(detail))
}

fn check_schema(backend: &Backend, object: &Auxiliary, schema: Oid) -> Result<()> {
    let (catalog, publication) = (backend.catalog(), &object.name);
    let name = catalog.name_of(schema);
    let refused =
        |detail| Err(error!(INVALID_PARAMETER_VALUE, "cannot add schema \"{name}\" to publication").detail(detail));
    if catalog.memberships(object.oid).any(|(_, it)| !it.columns.is_empty()) {
        Err(error!(INVALID_PARAMETER_VALUE, "cannot add schema to publication \"{publication}\"").detail(
            "Schemas cannot be added if any tables that specify a column list are already part of the publication.",
        ))
    } else if catalog.member(AuxiliaryKind::PublishedSchema, object.oid, schema).is_some() {
        Err(error!(DUPLICATE_OBJECT, "schema \"{name}\" is already member of publication \"{publication}\""))
    } else if matches!(schema, bootstrap::PG_CATALOG | bootstrap::PG_TOAST) {
        refused("This operation is not supported for system schemas.")
    } else if name.starts_with("pg_temp_") {
        refused("Temporary schemas cannot be replicated.")
    } else {
        Ok(())
    }
}

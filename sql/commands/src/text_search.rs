//! `CREATE` and `ALTER TEXT SEARCH CONFIGURATION` and `DICTIONARY`. As on PostgreSQL, a change to what they do waits for
//! nobody who uses them, and leaves stored values and indexes as they are.

use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::object::TextSearch;
use tuplock_catalog::text_search::find;
use tuplock_catalog::{Object, Part, bootstrap, locks};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{
    AlterTextSearch, CreateTextSearch, MappingChange, NamedOption, OptionValue, Persistence, QualifiedName,
    TextSearchChange, TextSearchKind,
};
use tuplock_syntax::quote_identifier;
use tuplock_types::quote_literal;
use tuplock_types::text_search::{Definition, Dictionary, Mapping, TEMPLATES, options, parser};

use crate::{create, owner, role_lookup};

pub async fn create(backend: &Backend, statement: &CreateTextSearch) -> Result<()> {
    let (schema, owner) = (place(backend, &statement.name).await?, backend.current_user());
    let definition = Arc::new(match statement.kind {
        TextSearchKind::Configuration => configuration(backend, &statement.options)?,
        TextSearchKind::Dictionary => {
            let (templates, others): (Vec<_>, _) = statement.options.iter().partition(|it| it.name == "template");
            let template =
                templates.last().ok_or_else(|| error!(INVALID_OBJECT_DEFINITION, "text search template is required"));
            dictionary(template_named(&name_in(template?)?)?, others.into_iter().map(written).collect::<Result<_>>()?)?
        }
    });
    let (oid, name) = (backend.engine.new_oid(), statement.name.name.clone());
    backend.editor().create(TextSearch { oid, name, schema, owner, definition, comment: None }).await?;
    role_lookup::depend_on(backend, [owner]).await
}

async fn place(backend: &Backend, name: &QualifiedName) -> Result<Oid> {
    if name.schema.as_deref() == Some("pg_catalog") {
        return Err(Error::unsupported("adding text search objects to pg_catalog"));
    }
    Ok(create::place(backend, name, Persistence::Permanent).await.map_err(Error::without_position)?.schema)
}

pub fn without_value(option: &NamedOption) -> Error {
    error!(SYNTAX_ERROR, "{} requires a parameter", option.name)
}

pub fn name_in(option: &NamedOption) -> Result<QualifiedName> {
    match option.value.as_ref().ok_or_else(|| without_value(option))? {
        OptionValue::Text(name) => Ok(QualifiedName::bare(name, 0)),
        OptionValue::List(parts) => tuplock_syntax::parse_qualified_name(
            &parts.iter().map(|it| quote_identifier(it)).collect::<Vec<_>>().join("."),
        ),
        _ => bail!(SYNTAX_ERROR, "argument of {} must be a name", option.name),
    }
}

fn configuration(backend: &Backend, options: &[NamedOption]) -> Result<Definition> {
    let (mut has_parser, mut source) = (false, None);
    for option in options {
        match &*option.name {
            "parser" => has_parser = parser::require(&name_in(option)?).map(|()| true)?,
            "copy" => source = Some(find(backend, TextSearchKind::Configuration, &name_in(option)?)?),
            other => bail!(SYNTAX_ERROR, "text search configuration parameter \"{other}\" not recognized"),
        }
    }
    if has_parser && source.is_some() {
        bail!(SYNTAX_ERROR, "cannot specify both PARSER and COPY options");
    }
    Ok(Definition::Configuration(source.map(|it| it.definition.mappings().to_vec()).unwrap_or_default()))
}

fn template_named(name: &QualifiedName) -> Result<Oid> {
    let found =
        TEMPLATES.iter().find(|it| it.1 == name.name && name.schema.as_ref().is_none_or(|it| it == "pg_catalog"));
    found.map(|it| it.0).ok_or_else(|| error!(UNDEFINED_OBJECT, "text search template \"{name}\" does not exist"))
}

/// An option as `pg_ts_dict` shows it.
fn written(option: &NamedOption) -> Result<String> {
    let value = match option.value.as_ref().ok_or_else(|| without_value(option))? {
        OptionValue::Integer(number) => number.to_string(),
        OptionValue::Number(number) => number.clone(),
        OptionValue::Text(text) => quote_literal(text),
        OptionValue::List(parts) => quote_literal(&parts.join(".")),
        OptionValue::Star => return Err(without_value(option)),
    };
    Ok(format!("{} = {value}", quote_identifier(&option.name)))
}

fn dictionary(template: Oid, options: Vec<String>) -> Result<Definition> {
    let options = options.join(", ");
    Dictionary::new(template, &options)?;
    Ok(Definition::Dictionary { template, options: Some(options).filter(|it| !it.is_empty()) })
}

fn require_users_own(backend: &Backend, object: &Arc<TextSearch>) -> Result<()> {
    if object.schema == bootstrap::PG_CATALOG {
        backend.catalog().require_owner_of(backend.current_user(), &Object::TextSearch(object.clone()))?;
        return Err(Error::unsupported(format!("changing a built-in {}", object.kind().noun())));
    }
    Ok(())
}

/// Finds and locks an object for a command that changes or drops it.
pub async fn lock(backend: &Backend, kind: TextSearchKind, name: &QualifiedName, mode: LockMode) -> Result<Object> {
    loop {
        let found = find(backend, kind, name)?;
        require_users_own(backend, &found)?;
        if let Some(locked) = backend.lock_named(Object::TextSearch(found).namespace(), &name.name, mode).await? {
            return Ok(locked);
        }
    }
}

pub async fn alter(backend: &Backend, statement: &AlterTextSearch) -> Result<()> {
    let AlterTextSearch { kind, name, change } = statement;
    if !matches!(change, TextSearchChange::Options(_) | TextSearchChange::Mappings { .. }) {
        lock(backend, *kind, name, locks::DROP).await?;
    }
    let found = find(backend, *kind, name)?;
    let (object, mut changed) = (Object::TextSearch(found.clone()), (*found).clone());
    require_users_own(backend, &found)?;
    backend.catalog().require_owner_of(backend.current_user(), &object)?;
    match change {
        TextSearchChange::Owner(role) => {
            return owner::set_owner(backend, &object, role_lookup::resolve(backend, role)?).await;
        }
        TextSearchChange::Rename(name) => changed.name.clone_from(name),
        TextSearchChange::SetSchema(schema) => {
            changed.schema =
                place(backend, &QualifiedName { schema: Some(schema.clone()), ..QualifiedName::bare(&found.name, 0) })
                    .await?;
            if [found.schema, changed.schema].iter().any(|oid| backend.catalog().name_of(*oid).starts_with("pg_temp_"))
            {
                bail!(FEATURE_NOT_SUPPORTED, "cannot move objects into or out of temporary schemas");
            }
        }
        TextSearchChange::Options(options) => changed.definition = with_options(&found.definition, options)?.into(),
        TextSearchChange::Mappings { token_types, change } => {
            changed.definition = Definition::Configuration(remapped(backend, &found, token_types, change)?).into();
        }
    }
    let catalog = backend.catalog();
    let is_moved = changed.schema != found.schema || matches!(change, TextSearchChange::Rename(_));
    if is_moved && catalog.text_search_in(changed.schema, *kind, &changed.name).is_some() {
        let (noun, schema) = (kind.noun(), catalog.name_of(changed.schema));
        bail!(DUPLICATE_OBJECT, "{noun} \"{}\" already exists in schema \"{schema}\"", changed.name);
    }
    let edit = move |it: &mut TextSearch| *it = TextSearch { comment: it.comment.take(), ..changed.clone() };
    backend.editor().edit(found.oid, Part::Main, edit).await
}

/// An option without a value is removed.
fn with_options(old: &Definition, changes: &[NamedOption]) -> Result<Definition> {
    let Definition::Dictionary { template, options } = old else { return Ok(old.clone()) };
    // No valid option has a comma in it.
    let texts = options.iter().flat_map(|it| it.split(", ")).map(String::from);
    let mut all: Vec<_> =
        options::parse(options.as_deref().unwrap_or(""))?.into_iter().map(|it| it.0).zip(texts).collect();
    for change in changes {
        all.retain(|it| it.0 != change.name);
        if change.value.is_some() {
            all.push((change.name.clone(), written(change)?));
        }
    }
    dictionary(*template, all.into_iter().map(|it| it.1).collect())
}

fn remapped(
    backend: &Backend,
    object: &TextSearch,
    aliases: &[String],
    change: &MappingChange,
) -> Result<Vec<Mapping>> {
    let mut types = Vec::new();
    for alias in aliases {
        let Some(&(ty, ..)) = parser::TOKEN_TYPES.iter().find(|it| it.1 == alias) else {
            bail!(INVALID_PARAMETER_VALUE, "token type \"{alias}\" does not exist");
        };
        types.extend(Some((ty as u32, alias)).filter(|it| !types.contains(it)));
    }
    let dictionary = |name| find(backend, TextSearchKind::Dictionary, name).map(|it| it.oid);
    let (old, is_named) = (object.definition.mappings(), |it: &Mapping| types.iter().any(|ty| ty.0 == it.token_type));
    let is_mapped = |token_type| old.iter().any(|it| it.token_type == token_type);
    let mut mappings = old.to_vec();
    match change {
        MappingChange::Add(names) | MappingChange::Set(names) => {
            let dictionaries = names.iter().map(dictionary).collect::<Result<Vec<_>>>()?;
            if let (MappingChange::Add(_), Some((taken, _))) = (change, types.iter().find(|it| is_mapped(it.0))) {
                const INDEX: &str = "pg_ts_config_map_index";
                let error = error!(UNIQUE_VIOLATION, "duplicate key value violates unique constraint \"{INDEX}\"");
                let detail =
                    format!("Key (mapcfg, maptokentype, mapseqno)=({}, {taken}, 1) already exists.", object.oid);
                return Err(error.detail(detail).table("pg_catalog", "pg_ts_config_map").constraint(INDEX));
            }
            mappings.retain(|it| !is_named(it));
            mappings.extend(types.iter().map(|it| Mapping { token_type: it.0, dictionaries: dictionaries.clone() }));
        }
        MappingChange::Replace { old, new } => {
            let (old, new) = (dictionary(old)?, dictionary(new)?);
            let affected = mappings.iter_mut().filter(|it| types.is_empty() || is_named(it));
            affected.flat_map(|it| &mut it.dictionaries).filter(|it| **it == old).for_each(|it| *it = new);
        }
        MappingChange::Drop { if_exists } => {
            for (_, alias) in types.iter().filter(|it| !is_mapped(it.0)) {
                if !if_exists {
                    bail!(UNDEFINED_OBJECT, "mapping for token type \"{alias}\" does not exist");
                }
                backend.notice(Error::notice(format!("mapping for token type \"{alias}\" does not exist, skipping")));
            }
            mappings.retain(|it| !is_named(it));
        }
    }
    Ok(mappings)
}

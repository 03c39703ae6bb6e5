//! `CREATE` and `ALTER COLLATION`.

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, Severity, SqlState, bail, error};
use tuplock_catalog::collation::{self, Collation, find};
use tuplock_catalog::{Object, Part, bootstrap, locks};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{AlterCollation, CollationChange, CreateCollation, NamedOption, Persistence, QualifiedName};
use tuplock_types::{IcuName, LocaleDefinition, LocaleProvider, icu_locales, is_libc_locale};

use crate::text_search::{name_in, without_value};
use crate::{create, owner, role_lookup};

const OPTIONS: [&str; 8] =
    ["from", "locale", "lc_collate", "lc_ctype", "provider", "deterministic", "rules", "version"];

pub async fn create(backend: &Backend, statement: &CreateCollation) -> Result<()> {
    let (schema, owner) = (place(backend, &statement.name).await?, backend.current_user());
    let (options, name) = (Options::new(&statement.options)?, statement.name.name.clone());
    let definition = match options.get("from") {
        Some(option) => match find(backend, &name_in(option)?)? {
            it if it.oid == collation::DEFAULT => {
                bail!(INVALID_OBJECT_DEFINITION, "collation \"default\" cannot be copied")
            }
            it if tuplock_types::EXTENSION_OIDS.contains(&it.oid) => {
                return Err(Error::unsupported("copying an extension's collation"));
            }
            it => it.definition.clone(),
        },
        None => options.definition(backend)?,
    };
    let version = options.text("version")?.or(definition.version().map(String::from));
    let new = Collation { oid: Oid::INVALID, name, schema, owner, definition, version, comment: None };
    if backend.catalog().collation_in(schema, &new.name).is_some() {
        let mut error = error!(DUPLICATE_OBJECT, "{} already exists", described(&new));
        if !statement.if_not_exists {
            return Err(error);
        }
        error.message += ", skipping";
        backend.notice(error.severity(Severity::Notice));
        return Ok(());
    }
    backend.editor().create(Collation { oid: backend.engine.new_oid(), ..new }).await?;
    role_lookup::depend_on(backend, [owner]).await
}

fn described(collation: &Collation) -> String {
    let encoding = if collation.has_encoding() { " for encoding \"UTF8\"" } else { "" };
    format!("collation \"{}\"{encoding}", collation.name)
}

/// Unlike other objects, collations are often added to `pg_catalog`.
async fn place(backend: &Backend, name: &QualifiedName) -> Result<Oid> {
    let is_superuser = backend.catalog().role(backend.current_user()).is_some_and(|it| it.superuser);
    if is_superuser && name.schema.as_deref() == Some("pg_catalog") {
        return Ok(bootstrap::PG_CATALOG);
    }
    Ok(create::place(backend, name, Persistence::Permanent).await.map_err(Error::without_position)?.schema)
}

struct Options<'a>(&'a [NamedOption]);

impl<'a> Options<'a> {
    fn new(list: &'a [NamedOption]) -> Result<Options<'a>> {
        let conflict = || error!(SYNTAX_ERROR, "conflicting or redundant options");
        for (position, NamedOption { name, at, .. }) in list.iter().enumerate() {
            if !OPTIONS.contains(&name.as_str()) {
                return Err(error!(SYNTAX_ERROR, "collation attribute \"{name}\" not recognized").at(*at));
            }
            if list[..position].iter().any(|earlier| earlier.name == *name) {
                return Err(conflict().at(*at));
            }
        }
        let options = Options(list);
        if options.get("locale").is_some() && options.get("lc_collate").or(options.get("lc_ctype")).is_some() {
            return Err(conflict().detail("LOCALE cannot be specified together with LC_COLLATE or LC_CTYPE."));
        }
        if options.get("from").is_some() && list.len() > 1 {
            return Err(conflict().detail("FROM cannot be specified together with any other options."));
        }
        Ok(options)
    }

    fn get(&self, name: &str) -> Option<&'a NamedOption> {
        self.0.iter().find(|it| it.name == name)
    }

    fn text(&self, name: &str) -> Result<Option<String>> {
        let text = |it: &NamedOption| it.value.as_ref().map(ToString::to_string).ok_or_else(|| without_value(it));
        self.get(name).map(text).transpose()
    }

    fn required(&self, name: &str) -> Result<String> {
        let found = self.text("locale")?.or(self.text(name)?);
        found.ok_or_else(|| error!(INVALID_OBJECT_DEFINITION, "parameter \"{name}\" must be specified"))
    }

    fn definition(&self, backend: &Backend) -> Result<LocaleDefinition> {
        let deterministic = match self.get("deterministic") {
            // A word arrives as a name with one part.
            Some(it) if it.value.is_some() => match self.text(&it.name)?.map(|it| it.to_ascii_lowercase()).as_deref() {
                Some("true" | "on" | "1") => true,
                Some("false" | "off" | "0") => false,
                _ => bail!(SYNTAX_ERROR, "deterministic requires a Boolean value"),
            },
            _ => true,
        };
        let provider = self.text("provider")?.unwrap_or_else(|| "libc".into());
        let Some(provider) = LocaleProvider::named(&provider) else {
            bail!(INVALID_OBJECT_DEFINITION, "unrecognized collation provider: {provider}");
        };
        let definition = match provider {
            LocaleProvider::Libc => LocaleDefinition {
                ctype: self.required("lc_collate").and(self.required("lc_ctype")).map(Some)?,
                ..LocaleDefinition::new(provider, &self.required("lc_collate")?)
            },
            _ => LocaleDefinition::new(provider, &standard_name(backend, provider, &self.required("locale")?)?),
        };
        if !deterministic && provider != LocaleProvider::Icu {
            bail!(FEATURE_NOT_SUPPORTED, "nondeterministic collations not supported with this provider");
        }
        check_rules(provider, self.text("rules")?)?;
        if let Some(name) = definition.collate.iter().chain(&definition.ctype).find(|it| !is_libc_locale(it)) {
            return Err(error!(
                INVALID_PARAMETER_VALUE,
                "could not create locale \"{name}\": No such file or directory"
            )
            .detail(format!("The operating system could not find any locale data for the locale name \"{name}\".")));
        }
        Ok(LocaleDefinition { deterministic, ..definition })
    }
}

pub fn check_rules(provider: LocaleProvider, rules: Option<String>) -> Result<()> {
    match (rules, provider) {
        (None, _) => Ok(()),
        (Some(_), LocaleProvider::Icu) => Err(Error::unsupported("ICU rules")),
        _ => bail!(INVALID_OBJECT_DEFINITION, "ICU rules cannot be specified unless locale provider is ICU"),
    }
}

/// Checks a locale of ICU or of the builtin provider, and returns the name under which it is kept.
pub fn standard_name(backend: &Backend, provider: LocaleProvider, written: &str) -> Result<String> {
    if provider == LocaleProvider::Builtin {
        return match written {
            "C" | "C.UTF-8" | "PG_UNICODE_FAST" => Ok(written.into()),
            "C.UTF8" => Ok("C.UTF-8".into()),
            _ => bail!(WRONG_OBJECT_TYPE, "invalid locale name \"{written}\" for builtin provider"),
        };
    }
    if written.len() > IcuName::LONGEST {
        bail!(INVALID_PARAMETER_VALUE, "could not open collator for locale \"{written}\": U_ILLEGAL_ARGUMENT_ERROR");
    }
    let name = IcuName::new(written);
    let tag = name.tag().unwrap_or_else(|| written.into());
    if tag != written {
        backend.notice(Error::notice(format!("using standard form \"{tag}\" for ICU locale \"{written}\"")));
    }
    let language = tag.split(['-', '_', '@']).next().unwrap_or_default().to_ascii_lowercase();
    if icu_locales().all(|it| it != language) {
        let hint = "To disable ICU locale validation, set the parameter \"icu_validation_level\" to \"disabled\".";
        let warning = error!(INVALID_PARAMETER_VALUE, "ICU locale \"{tag}\" has unknown language \"{language}\"");
        backend.notice(warning.hint(hint).severity(Severity::Warning));
    } else if name.tag().is_none() {
        bail!(INVALID_PARAMETER_VALUE, "could not open collator for locale \"{written}\": U_ILLEGAL_ARGUMENT_ERROR");
    }
    name.check().map(|()| tag)
}

/// Finds and locks a collation for a command that changes or drops it.
pub async fn lock(backend: &Backend, name: &QualifiedName, mode: LockMode) -> Result<Object> {
    loop {
        let found = Object::Collation(find(backend, name)?);
        if found.oid() < Oid::FIRST_USER {
            backend.catalog().require_owner_of(backend.current_user(), &found)?;
            return Err(Error::unsupported("changing a predefined collation"));
        }
        if let Some(locked) = backend.lock_named(found.namespace(), &name.name, mode).await? {
            return Ok(locked);
        }
    }
}

/// Returns `None` if `IF EXISTS` applies.
pub async fn lock_to_drop(backend: &Backend, name: &QualifiedName, if_exists: bool) -> Result<Option<Oid>> {
    let skipped = match lock(backend, name, locks::DROP).await {
        Err(error) if if_exists && error.code == SqlState::INVALID_SCHEMA_NAME => error.message.clone(),
        Err(error) if if_exists && error.code == SqlState::UNDEFINED_OBJECT => {
            format!("collation \"{name}\" does not exist")
        }
        found => {
            let object = found?;
            return backend.catalog().require_owner_of(backend.current_user(), &object).map(|()| Some(object.oid()));
        }
    };
    backend.notice(Error::notice(format!("{skipped}, skipping")));
    Ok(None)
}

pub async fn alter(backend: &Backend, AlterCollation { name, change }: &AlterCollation) -> Result<()> {
    if *change != CollationChange::RefreshVersion {
        lock(backend, name, locks::DROP).await?;
    }
    let found = find(backend, name)?;
    let (object, mut changed) = (Object::Collation(found.clone()), (*found).clone());
    backend.catalog().require_owner_of(backend.current_user(), &object)?;
    match change {
        CollationChange::Owner(role) => {
            return owner::set_owner(backend, &object, role_lookup::resolve(backend, role)?).await;
        }
        CollationChange::Rename(name) => changed.name.clone_from(name),
        CollationChange::SetSchema(schema) => {
            let moved = QualifiedName { schema: Some(schema.clone()), ..QualifiedName::bare(&found.name, 0) };
            changed.schema = place(backend, &moved).await?;
            if [found.schema, changed.schema].iter().any(|it| backend.catalog().name_of(*it).starts_with("pg_temp_")) {
                bail!(FEATURE_NOT_SUPPORTED, "cannot move objects into or out of temporary schemas");
            }
        }
        CollationChange::RefreshVersion => {
            changed.version = found.definition.version().map(String::from);
            if changed.version == found.version {
                backend.notice(Error::notice("version has not changed"));
                return Ok(());
            }
        }
    }
    let catalog = backend.catalog();
    let is_moved = changed.schema != found.schema || matches!(change, CollationChange::Rename(_));
    if let Some(other) = catalog.collation_in(changed.schema, &changed.name).filter(|_| is_moved) {
        bail!(DUPLICATE_OBJECT, "{} already exists in schema \"{}\"", described(&other), catalog.name_of(other.schema));
    }
    let edit = move |it: &mut Collation| *it = Collation { comment: it.comment.take(), ..changed.clone() };
    backend.editor().edit(found.oid, Part::Main, edit).await
}

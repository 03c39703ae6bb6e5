//! The locale of a new database.

use tuplock_backend::Backend;
use tuplock_base::{Error, Result, bail, error};
use tuplock_catalog::Database;
use tuplock_types::{Locale, LocaleDefinition, LocaleProvider, is_libc_locale};

use super::options::Options;
use crate::collation::{check_rules, standard_name};

/// What the options leave out is the template's.
pub fn read(backend: &Backend, options: &Options<'_>, template: &Database) -> Result<Locale> {
    let inherited = template.locale.definition();
    let provider = match options.text("locale_provider") {
        Some(name) => LocaleProvider::named(&name)
            .ok_or_else(|| error!(INVALID_OBJECT_DEFINITION, "unrecognized locale provider: {name}"))?,
        None => inherited.provider,
    };
    let of_libc = |option: &str, inherited: &Option<String>| match options
        .text(option)
        .or(options.text("locale"))
        .or(inherited.clone())
    {
        Some(name) if !is_libc_locale(&name) => {
            Err(error!(WRONG_OBJECT_TYPE, "invalid {} locale name: \"{name}\"", option.to_uppercase()))
        }
        name => Ok(name.map(|it| if matches!(&*it, "" | "POSIX") { "C".into() } else { it })),
    };
    let (collate, ctype) = (of_libc("lc_collate", &inherited.collate)?, of_libc("lc_ctype", &inherited.ctype)?);
    for (option, words, own, name) in [
        ("builtin_locale", "BUILTIN_LOCALE", LocaleProvider::Builtin, "builtin"),
        ("icu_locale", "ICU locale", LocaleProvider::Icu, "ICU"),
    ] {
        if provider != own && options.get(option).is_some() {
            bail!(INVALID_OBJECT_DEFINITION, "{words} cannot be specified unless locale provider is {name}");
        }
    }
    check_rules(provider, options.text("icu_rules"))?;
    let option = format!("{}_locale", provider.name());
    let locale = match options.text(&option).or(options.text("locale")) {
        _ if provider == LocaleProvider::Libc => None,
        Some(written) => Some(standard_name(backend, provider, &written)?),
        None if provider == inherited.provider => inherited.locale.clone(),
        None => bail!(INVALID_PARAMETER_VALUE, "LOCALE or {} must be specified", option.to_uppercase()),
    };
    if options.get("collation_version").is_some() {
        return Err(Error::unsupported("collation versions"));
    }
    let definition = LocaleDefinition { provider, collate, ctype, locale, deterministic: true };
    // Only `template0` is sure to have no index whose order depends on the locale.
    if template.name != "template0" {
        require_same(&definition, &inherited)?;
    }
    Ok(Locale::new(&definition))
}

fn require_same(new: &LocaleDefinition, old: &LocaleDefinition) -> Result<()> {
    let providers = [new, old].map(|it| Some(it.provider.name().to_owned()));
    for (what, verb, new, old) in [
        ("collation", "is incompatible with the", &new.collate, &old.collate),
        ("LC_CTYPE", "is incompatible with the", &new.ctype, &old.ctype),
        ("locale provider", "does not match", &providers[0], &providers[1]),
        ("ICU locale", "is incompatible with the", &new.locale, &old.locale),
    ] {
        if let (Some(new), Some(old)) = (new, old)
            && new != old
        {
            let hint = format!("Use the same {what} as in the template database, or use template0 as template.");
            let message = format!("new {what} ({new}) {verb} {what} of the template database ({old})");
            return Err(error!(INVALID_PARAMETER_VALUE, "{message}").hint(hint));
        }
    }
    Ok(())
}

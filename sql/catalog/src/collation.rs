//! Collations, and what their names mean.
//!
//! The predefined ones cannot change and are many, so they are in no database's catalog. Each is made when it is asked for.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use tuplock_base::{Error, Oid, Result, error};
use tuplock_syntax::ast::QualifiedName;
use tuplock_syntax::quote_identifier;
use tuplock_types::{Collator, Locale, LocaleDefinition, LocaleProvider, Type, icu_locales};

use crate::bootstrap::{INFORMATION_SCHEMA, PG_CATALOG, SUPERUSER};
use crate::{Catalog, Column, IndexKey, NameScope, Namespace, Object, Relation, RelationKind};

pub const DEFAULT: Oid = tuplock_types::Collation::DEFAULT;
pub const C: Oid = tuplock_types::Collation::C;

/// Each ICU locale has an oid from the first range. One for a country also has two from the second, for libc's names.
const FIRST_OF_ICU: u32 = 12_360;
const FIRST_OF_LIBC: u32 = 14_000;

#[derive(Clone)]
pub struct Collation {
    pub oid: Oid,
    pub name: String,
    pub schema: Oid,
    pub owner: Oid,
    pub definition: LocaleDefinition,
    pub version: Option<String>,
    pub comment: Option<String>,
}

/// A predefined collation: its oid, its name, and its locale.
pub struct Predefined(pub Oid, pub Cow<'static, str>, LocaleProvider, Option<&'static str>);

/// They are in the order of their oids.
pub static PREDEFINED: LazyLock<Vec<Predefined>> = LazyLock::new(|| {
    use LocaleProvider::*;
    let mut all = Vec::from(
        [
            (DEFAULT.0, "default", Libc, "C"),
            (811, "pg_c_utf8", Builtin, "C.UTF-8"),
            (C.0, "C", Libc, "C"),
            (951, "POSIX", Libc, "POSIX"),
            (962, "ucs_basic", Builtin, "C"),
            (963, "unicode", Icu, "und"),
            (6411, "pg_unicode_fast", Builtin, "PG_UNICODE_FAST"),
            (12_359, "C.utf8", Libc, "C.utf8"),
        ]
        .map(|(oid, name, provider, locale)| Predefined(Oid(oid), name.into(), provider, Some(locale))),
    );
    for (position, tag) in (0..).zip(icu_locales()) {
        all.push(Predefined(Oid(FIRST_OF_ICU + position), format!("{tag}-x-icu").into(), Icu, Some(tag)));
        if tag.split_once('-').is_some_and(|(_, country)| country.len() == 2) {
            let names = ["", ".utf8"].map(|charset| tag.replace('-', "_") + charset);
            let oids = FIRST_OF_LIBC + 2 * position..;
            all.extend(oids.zip(names).map(|(oid, name)| Predefined(Oid(oid), name.into(), Libc, None)));
        }
    }
    all.sort_by_key(|it| it.0);
    all
});

impl Predefined {
    pub fn collation(&self) -> Arc<Collation> {
        let Predefined(oid, name, provider, locale) = self;
        Collation::built_in(*oid, name, PG_CATALOG, LocaleDefinition::new(*provider, locale.unwrap_or(name)))
    }
}

impl Collation {
    fn built_in(oid: Oid, name: &str, schema: Oid, definition: LocaleDefinition) -> Arc<Collation> {
        let version = definition.version().map(String::from);
        Arc::new(Collation { oid, name: name.into(), schema, owner: SUPERUSER, definition, version, comment: None })
    }

    /// Whether it is for UTF-8 alone, and not for any encoding.
    pub fn has_encoding(&self) -> bool {
        self.definition.provider != LocaleProvider::Icu
            && !matches!(self.definition.collate.as_deref(), Some("C" | "POSIX"))
    }
}

impl Catalog {
    pub fn collation(&self, oid: Oid) -> Option<Arc<Collation>> {
        if oid >= Oid::FIRST_USER {
            return self.local.get(oid)?.as_collation().cloned();
        }
        let predefined = PREDEFINED.binary_search_by_key(&oid, |it| it.0).ok().map(|at| PREDEFINED[at].collation());
        predefined.or_else(|| self.collations_of_extensions().find(|it| it.oid == oid))
    }

    pub fn collation_in(&self, schema: Oid, name: &str) -> Option<Arc<Collation>> {
        let predefined = || (schema == PG_CATALOG).then(|| PREDEFINED.iter().find(|it| it.1 == name))?;
        let own = self.find(Namespace::Collations(schema), name).and_then(Object::as_collation).cloned();
        own.or_else(|| predefined().map(Predefined::collation))
            .or_else(|| self.collations_of_extensions().find(|it| it.schema == schema && it.name == name))
    }

    /// All collations for which `wanted` is true, given their oids and names.
    pub fn collations(&self, wanted: impl Fn(Oid, &str) -> bool) -> Vec<Arc<Collation>> {
        let schemas = self.local.by_name.range(Namespace::Collations(Oid(0))..=Namespace::Collations(Oid(u32::MAX)));
        let own = schemas.flat_map(|(_, names)| names.values()).filter_map(|oid| self.collation(*oid));
        let added = self.collations_of_extensions().chain(own).filter(|it| wanted(it.oid, &it.name));
        PREDEFINED.iter().filter(|it| wanted(it.0, &it.1)).map(Predefined::collation).chain(added).collect()
    }

    fn collations_of_extensions(&self) -> impl Iterator<Item = Arc<Collation>> {
        tuplock_types::Collation::all().filter_map(|it| {
            Some(Collation::built_in(it.oid, it.name, self.schema_of_entry(it.oid)?, Locale::C.definition()))
        })
    }

    pub fn default_locale(&self) -> Locale {
        self.database(self.database).map_or(Locale::C, |it| it.locale)
    }

    pub fn locale(&self, collation: Oid) -> Locale {
        match collation {
            DEFAULT => self.default_locale(),
            C | Oid::INVALID => Locale::C,
            _ if let Some(added) = tuplock_types::Collation::all().find(|it| it.oid == collation) => added.locale(),
            _ => self.collation(collation).map_or(Locale::C, |it| Locale::new(&it.definition)),
        }
    }

    pub fn collator(&self, ty: Type, collation: Oid) -> Collator {
        Collator::new(ty, collation, self.locale(collation))
    }

    /// Returns `pg_type.typcollation`.
    pub fn collation_of_type(&self, ty: Type) -> Oid {
        let mut domains = self.domains(ty).chain(self.domains(ty.base().element().unwrap_or(Type::TEXT)));
        domains.find_map(|(_, it)| it.collation).unwrap_or(ty.collation())
    }

    /// The collation that a new column of this type keeps: the one that was written, or else that of its domain.
    pub fn collation_to_keep(&self, ty: Type, written: Option<Oid>) -> Option<Oid> {
        written.or_else(|| Some(self.collation_of_type(ty)).filter(|it| *it != ty.collation()))
    }
}

impl Column {
    pub fn collation(&self) -> Oid {
        self.collation.unwrap_or(self.ty.collation())
    }
}

impl IndexKey {
    /// Whether it is in the order of bytes whatever its collation is, so that it serves `LIKE`.
    pub fn is_for_patterns(&self) -> bool {
        self.operator_class.is_some_and(|it| it.name.ends_with("_pattern_ops"))
    }
}

impl Relation {
    /// The collations that were written for the keys of an index, or for a partition key.
    pub fn key_collations(&self) -> impl Iterator<Item = Oid> {
        let of_index = self.as_index().into_iter().flat_map(|it| &it.keys).map(|it| &it.collation);
        of_index.chain(self.partition_key().into_iter().flat_map(|it| &it.collations)).flatten().copied()
    }

    /// The text in the tables of `pg_catalog`, and in `information_schema`, is under the C collation.
    pub fn collation_of_column(&self, column: &Column) -> Oid {
        let is_system =
            matches!(self.kind, RelationKind::System(it) if !it.is_view || self.schema == INFORMATION_SCHEMA);
        if is_system && column.collation() == DEFAULT { C } else { column.collation() }
    }
}

pub fn find(scope: &(impl NameScope + ?Sized), name: &QualifiedName) -> Result<Arc<Collation>> {
    let catalog = scope.catalog();
    let schemas = scope.function_schemas(&catalog, name)?;
    schemas.into_iter().find_map(|schema| catalog.collation_in(schema, &name.name)).ok_or_else(|| missing(name))
}

pub fn missing(name: &QualifiedName) -> Error {
    error!(UNDEFINED_OBJECT, "collation \"{name}\" for encoding \"UTF8\" does not exist")
}

pub fn is_visible(scope: &(impl NameScope + ?Sized), collation: &Collation) -> bool {
    find(scope, &QualifiedName::bare(&collation.name, 0)).is_ok_and(|it| it.oid == collation.oid)
}

/// The name, quoted, and with its schema unless the search path finds it.
pub fn name(scope: &(impl NameScope + ?Sized), collation: &Collation) -> String {
    let (catalog, name) = (scope.catalog(), quote_identifier(&collation.name));
    match is_visible(scope, collation) {
        true => name.into(),
        false => format!("{}.{name}", quote_identifier(catalog.name_of(collation.schema))),
    }
}

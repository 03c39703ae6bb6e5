//! Text search configurations and dictionaries, and what their names mean.
//!
//! Those in `pg_catalog` cannot change, so they are constants of the program and are in no database's catalog.

use std::sync::{Arc, LazyLock};

use tuplock_base::{Oid, Result, error};
use tuplock_syntax::ast::{QualifiedName, TextSearchKind};
use tuplock_syntax::quote_identifier;
use tuplock_types::text_search;

use crate::bootstrap::{PG_CATALOG, SUPERUSER};
use crate::object::TextSearch;
use crate::{Catalog, NameScope, Namespace, Object};

pub static BUILT_IN: LazyLock<Vec<Object>> = LazyLock::new(|| {
    let object = |it: &text_search::BuiltIn| TextSearch {
        oid: it.oid,
        name: it.name.clone(),
        schema: PG_CATALOG,
        owner: SUPERUSER,
        definition: it.definition.clone(),
        comment: Some(it.comment.clone()),
    };
    text_search::built_in().iter().map(|it| object(it).into()).collect()
});

impl Catalog {
    pub fn text_search(&self, oid: Oid) -> Option<&Arc<TextSearch>> {
        self.local.get(oid).or_else(|| BUILT_IN.iter().find(|it| it.oid() == oid))?.as_text_search()
    }

    pub fn text_search_in(&self, schema: Oid, kind: TextSearchKind, name: &str) -> Option<&Arc<TextSearch>> {
        let namespace = Namespace::TextSearch(kind, schema);
        let built_in = || BUILT_IN.iter().find(|it| it.name() == name && it.namespace() == namespace);
        self.find(namespace, name).or_else(built_in)?.as_text_search()
    }
}

pub fn find(scope: &dyn NameScope, kind: TextSearchKind, name: &QualifiedName) -> Result<Arc<TextSearch>> {
    let catalog = scope.catalog();
    let schemas = scope.function_schemas(&catalog, name)?;
    let found = schemas.into_iter().find_map(|schema| catalog.text_search_in(schema, kind, &name.name));
    let mut added = tuplock_types::ExtensionDefinition::installed().iter().flat_map(|it| it.dictionaries);
    found.cloned().ok_or_else(|| match added.any(|it| scope.is_name_of(name, it.0, it.1)) {
        true if kind == TextSearchKind::Dictionary => text_search::Dictionary::of_extension(),
        _ => missing(kind, name),
    })
}

pub fn missing(kind: TextSearchKind, name: &QualifiedName) -> tuplock_base::Error {
    error!(UNDEFINED_OBJECT, "{} \"{name}\" does not exist", kind.noun())
}

pub fn is_visible(scope: &dyn NameScope, object: &TextSearch) -> bool {
    find(scope, object.kind(), &QualifiedName::bare(&object.name, 0)).is_ok_and(|it| it.oid == object.oid)
}

pub fn qualified_name(catalog: &Catalog, object: &TextSearch) -> String {
    format!("{}.{}", quote_identifier(catalog.name_of(object.schema)), quote_identifier(&object.name))
}

/// The name, quoted, and with its schema unless the search path finds it.
pub fn name(scope: &dyn NameScope, object: &TextSearch) -> String {
    if is_visible(scope, object) {
        quote_identifier(&object.name).into()
    } else {
        qualified_name(&scope.catalog(), object)
    }
}

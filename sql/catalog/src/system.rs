//! The registry of the relations and functions that show or steer a server.
//!
//! What they do needs a backend, so the code that has one [installs](install) them. They are constants of the program,
//! and the same for every server in it.

use std::any::Any;
use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;
use tuplock_base::Oid;
use tuplock_syntax::ast::QualifiedName;
use tuplock_syntax::quote_identifier;

use crate::bootstrap::{self, INFORMATION_SCHEMA, PG_CATALOG, TUPLOCK_SCHEMA};
use crate::declared::{DeclaredFunction, DeclaredRelation, Implementation};
use crate::initial::tuplock_schema;
use crate::names::NameScope;
use crate::tree::Routine;
use crate::{Catalog, Objects};

/// Where a function or a relation is found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Schema(Oid),
    /// The object is in `pg_catalog`, on a server that has segments.
    Segments,
    /// The object is in the schema of this extension, once that is created.
    Extension(&'static str),
    /// No name leads to the object. The binder calls it for some piece of syntax.
    Internal,
}

#[derive(Default)]
pub struct SystemObjects {
    relations: Vec<(Home, &'static DeclaredRelation)>,
    functions: FxHashMap<&'static str, Vec<(Home, &'static DeclaredFunction)>>,
    unlisted: Objects,
}

static INSTALLED: OnceLock<SystemObjects> = OnceLock::new();

/// Only the first call does anything. Without a call there are no system objects, as in the binder's tests.
pub fn install(register: impl FnOnce(&mut SystemObjects)) {
    INSTALLED.get_or_init(|| {
        let mut all = SystemObjects::default();
        register(&mut all);
        crate::built_in_functions::OF_SERVER.get_or_init(|| all.functions_in(Home::Schema(PG_CATALOG)).collect());
        all.unlisted = tuplock_schema(all.relations_in(Home::Schema(TUPLOCK_SCHEMA)));
        all
    });
}

pub fn installed() -> &'static SystemObjects {
    static NONE: LazyLock<SystemObjects> = LazyLock::new(SystemObjects::default);
    INSTALLED.get().unwrap_or_else(|| &NONE)
}

impl SystemObjects {
    pub fn add_relations<R: Any + Sync>(
        &mut self,
        home: Home,
        all: impl IntoIterator<Item = &'static DeclaredRelation<R>>,
    ) {
        all.into_iter().for_each(|relation| self.relations.push((home, relation)));
    }

    pub fn add_functions<B: Implementation>(
        &mut self,
        home: Home,
        all: impl IntoIterator<Item = &'static DeclaredFunction<B>>,
    ) {
        all.into_iter().for_each(|it| self.functions.entry(it.signature.name).or_default().push((home, it)));
    }

    pub fn relation(&self, oid: Oid) -> Option<&'static DeclaredRelation> {
        self.relations.iter().map(|it| it.1).find(|it| it.oid == oid)
    }

    pub fn relations_in(&self, home: Home) -> impl Iterator<Item = &'static DeclaredRelation> {
        self.relations.iter().filter(move |it| it.0 == home).map(|it| it.1)
    }

    pub fn functions_in(&self, home: Home) -> impl Iterator<Item = &'static DeclaredFunction> {
        self.functions.values().flatten().filter(move |it| it.0 == home).map(|it| it.1)
    }

    pub fn functions_named(&self, name: &str) -> impl Iterator<Item = (Home, &'static DeclaredFunction)> + use<'_> {
        self.functions.get(name).into_iter().flatten().copied()
    }

    /// The schema `tuplock` and its views. They are found by oid and by qualified name, and are in no list.
    pub fn unlisted(&self) -> &Objects {
        &self.unlisted
    }

    fn home_of(&self, function: &DeclaredFunction) -> Option<Home> {
        self.functions_named(function.signature.name).find(|it| std::ptr::addr_eq(it.1, function)).map(|it| it.0)
    }
}

/// One of the functions in [`Home::Internal`].
pub fn internal(name: &'static str) -> Routine {
    let found = installed().functions_named(name).find(|it| it.0 == Home::Internal);
    Routine::System(found.expect("the internal functions are installed before an engine starts").1)
}

/// The overloads that a name may mean.
pub fn functions(scope: &dyn NameScope, catalog: &Catalog, name: &QualifiedName) -> Vec<&'static DeclaredFunction> {
    let (written, in_catalog) = (name.schema.as_deref(), name.schema.as_ref().is_none_or(|it| it == "pg_catalog"));
    let is_reached = |home| match home {
        Home::Schema(PG_CATALOG) => in_catalog,
        Home::Schema(TUPLOCK_SCHEMA) => written.is_some_and(bootstrap::is_tuplock_schema),
        Home::Schema(schema) => written == Some(catalog.name_of(schema)),
        Home::Segments => in_catalog && scope.has_segments(),
        Home::Extension(name) => {
            catalog.schema_of_extension(name).is_some_and(|it| scope.reaches(catalog, it, written))
        }
        Home::Internal => false,
    };
    installed().functions_named(&name.name).filter(|it| is_reached(it.0)).map(|it| it.1).collect()
}

/// The function's name, quoted, and with its schema unless the search path finds it.
pub fn function_name(scope: &dyn NameScope, function: &DeclaredFunction) -> String {
    let catalog = scope.catalog();
    let schema = match installed().home_of(function) {
        Some(Home::Extension(extension)) => {
            catalog.schema_of_extension(extension).filter(|it| !scope.search_path(&catalog).contains(it))
        }
        Some(Home::Schema(INFORMATION_SCHEMA)) => Some(INFORMATION_SCHEMA),
        _ => None,
    };
    let names = schema.map(|it| catalog.name_of(it)).into_iter().chain([function.signature.name]);
    names.map(quote_identifier).collect::<Vec<_>>().join(".")
}

/// The extension that a function comes with.
pub fn extension_of(function: &DeclaredFunction) -> Option<&'static str> {
    if let Some(Home::Extension(name)) = installed().home_of(function) { Some(name) } else { None }
}

//! What names mean to one session: the search path, and who may use which schema.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_syntax::ast::QualifiedName;
use tuplock_syntax::quote_identifier;
use tuplock_types::{EXTENSION_OIDS, Env, Type};

use crate::function::Function;
use crate::privileges::Privileges;
use crate::{Catalog, Object, Persistence, Relation, Schema, bootstrap, system};

pub fn missing_relation(name: &QualifiedName) -> Error {
    error!(UNDEFINED_TABLE, "relation \"{name}\" does not exist")
}

pub fn missing_schema(name: &str) -> Error {
    error!(INVALID_SCHEMA_NAME, "schema \"{name}\" does not exist")
}

impl Catalog {
    /// The relation's name, quoted and with its schema.
    pub fn qualified_name(&self, relation: &Relation) -> String {
        format!("{}.{}", quote_identifier(self.name_of(relation.schema)), quote_identifier(&relation.name))
    }
}

/// Everything that decides what a name means. No method here takes a lock.
pub trait NameScope: Env {
    /// The catalog as it is now. It stays true of an object only while that is locked, so ask again after a wait.
    fn catalog(&self) -> Rc<Catalog>;
    fn current_user(&self) -> Oid;
    /// The names in the setting `search_path`.
    fn written_search_path(&self) -> Arc<[String]>;
    /// The name of the session's schema for temporary tables, which exists once it has made one.
    fn temp_schema_name(&self) -> String;
    fn has_temp_schema(&self) -> bool;
    fn has_segments(&self) -> bool;

    fn is_temporary_of_another(&self, relation: &Relation) -> bool {
        relation.persistence == Persistence::Temporary
            && self.catalog().name_of(relation.schema) != self.temp_schema_name()
    }

    /// `pg_temp` means the session's own temporary schema.
    fn find_schema<'c>(&self, catalog: &'c Catalog, name: &str) -> Option<&'c Arc<Schema>> {
        if name == "pg_temp" { catalog.schema_named(&self.temp_schema_name()) } else { catalog.schema_named(name) }
    }

    /// The schemas in `search_path` that exist and that the user may use.
    fn explicit_search_path(&self, catalog: &Catalog) -> Vec<Oid> {
        let (user, mut path) = (self.current_user(), Vec::new());
        for name in self.written_search_path().iter() {
            let schema = self.find_schema(catalog, if name == "$user" { catalog.name_of(user) } else { name });
            let usable = schema
                .filter(|it| !path.contains(&it.oid) && catalog.require_on_schema(user, it, Privileges::USAGE).is_ok());
            path.extend(usable.map(|schema| schema.oid));
        }
        path
    }

    /// Where names are looked for. The temporary schema and `pg_catalog` come first, unless the setting places them.
    fn search_path(&self, catalog: &Catalog) -> Vec<Oid> {
        let mut path = self.explicit_search_path(catalog);
        let temporary = self.has_temp_schema().then(|| self.find_schema(catalog, "pg_temp")).flatten();
        for implicit in [bootstrap::PG_CATALOG].into_iter().chain(temporary.map(|it| it.oid)) {
            if !path.contains(&implicit) {
                path.insert(0, implicit);
            }
        }
        path
    }

    /// Looks a relation up without locking it.
    fn find_relation(&self, catalog: &Catalog, name: &QualifiedName) -> Result<Option<Arc<Relation>>> {
        if name.database.as_ref().is_some_and(|database| database != catalog.name_of(catalog.database)) {
            bail!(FEATURE_NOT_SUPPORTED, "cross-database references are not implemented: \"{name}\"");
        }
        let Some(schema) = &name.schema else {
            return Ok(self
                .search_path(catalog)
                .into_iter()
                .find_map(|schema| catalog.relation_in(schema, &name.name))
                .cloned());
        };
        let unlisted = || {
            let of_history = bootstrap::is_tuplock_schema(schema).then(|| system::installed().unlisted())?;
            of_history.iter().filter_map(Object::as_relation).find(|it| it.name == name.name).cloned()
        };
        let Some(schema) = self.find_schema(catalog, schema) else { return Ok(unlisted()) };
        if schema.name != self.temp_schema_name() {
            catalog.require_on_schema(self.current_user(), schema, Privileges::USAGE)?;
        }
        if schema.oid == bootstrap::PG_TOAST && catalog.toast_named(&name.name).is_some() {
            return Err(Error::unsupported("this use of a TOAST relation"));
        }
        Ok(catalog.relation_in(schema.oid, &name.name).cloned().or_else(unlisted))
    }

    /// Looks up a TOAST table or its index, which [`NameScope::find_relation`] refuses.
    fn find_toast(&self, catalog: &Catalog, name: &QualifiedName) -> Result<Option<Arc<Relation>>> {
        let schema = name.schema.as_ref().filter(|it| *it == "pg_toast").and_then(|it| catalog.schema_named(it));
        let Some(schema) = schema else { return Ok(None) };
        catalog.require_on_schema(self.current_user(), schema, Privileges::USAGE)?;
        Ok(catalog.toast_named(&name.name).cloned())
    }

    /// A command's error for a name that means nothing.
    fn not_found(&self, name: &QualifiedName) -> Error {
        match &name.schema {
            Some(schema) if self.find_schema(&self.catalog(), schema).is_none() => missing_schema(schema),
            _ => missing_relation(name),
        }
    }

    /// The name as `regclass` prints it: quoted, and with its schema unless the search path finds it.
    fn relation_name(&self, catalog: &Catalog, relation: &Relation) -> String {
        let first =
            self.search_path(catalog).into_iter().find(|schema| catalog.relation_in(*schema, &relation.name).is_some());
        if first == Some(relation.schema) {
            quote_identifier(&relation.name).into()
        } else {
            catalog.qualified_name(relation)
        }
    }

    fn find_type(&self, catalog: &Catalog, name: &QualifiedName) -> Result<Option<Type>> {
        if name.database.is_some() {
            self.find_relation(catalog, name)?;
        }
        let schema = match name.schema.as_deref() {
            None => return Ok(self.search_path(catalog).into_iter().find_map(|it| catalog.type_in(it, &name.name))),
            Some("pg_catalog") => return Ok(catalog.type_in(bootstrap::PG_CATALOG, &name.name)),
            Some(schema) => self.find_schema(catalog, schema).ok_or_else(|| missing_schema(schema))?,
        };
        if schema.name != self.temp_schema_name() {
            catalog.require_on_schema(self.current_user(), schema, Privileges::USAGE)?;
        }
        Ok(catalog.type_in(schema.oid, &name.name))
    }

    /// Whether the type's unqualified name finds it.
    fn is_type_visible(&self, catalog: &Catalog, ty: Type) -> bool {
        let ty = if ty.is_registered() { ty } else { ty.element().unwrap_or(ty) };
        let name = catalog.definition_of(ty).map_or(ty.name(), Object::name);
        self.search_path(catalog).into_iter().find_map(|schema| catalog.type_in(schema, name)) == Some(ty)
    }

    /// The type of a user or an extension, as `regtype` prints it.
    fn type_name(&self, catalog: &Catalog, ty: Type) -> Option<String> {
        let (name, schema) = match catalog.definition_of(ty) {
            Ok(object) => (object.name(), object.defined_type()?.1),
            Err(_) if ty.is_registered() => (ty.element().unwrap_or(ty).name(), catalog.schema_of_entry(ty.oid())?),
            Err(_) => return None,
        };
        let (name, brackets) = (quote_identifier(name), if ty.element().is_some() { "[]" } else { "" });
        Some(match self.is_type_visible(catalog, ty) {
            true => format!("{name}{brackets}"),
            false => format!("{}.{name}{brackets}", quote_identifier(catalog.name_of(schema))),
        })
    }

    /// Whether a name that is `written` with this schema, or with none, leads into `schema`.
    fn reaches(&self, catalog: &Catalog, schema: Oid, written: Option<&str>) -> bool {
        written.map_or_else(|| self.search_path(catalog).contains(&schema), |it| it == catalog.name_of(schema))
    }

    /// Whether a name that is `written` with this schema, or with none, can mean an entry of the registry.
    fn reaches_entry(&self, catalog: &Catalog, oid: Oid, written: Option<&str>) -> bool {
        match catalog.schema_of_entry(oid) {
            Some(bootstrap::PG_CATALOG) => written.is_none_or(|it| it == "pg_catalog"),
            schema => schema.is_some_and(|it| self.reaches(catalog, it, written)),
        }
    }

    /// The quoted schema of an entry of the registry and a dot, or nothing if the search path finds the entry.
    fn entry_prefix(&self, catalog: &Catalog, oid: Oid) -> String {
        let schema = catalog.schema_of_entry(oid).filter(|_| !self.reaches_entry(catalog, oid, None));
        schema.map_or_else(String::new, |it| format!("{}.", quote_identifier(catalog.name_of(it))))
    }

    /// Whether a name can mean an operator class. The schema of a built-in one is not checked.
    fn is_name_of(&self, name: &QualifiedName, oid: Oid, own: &str) -> bool {
        let is_reached = || self.reaches_entry(&self.catalog(), oid, name.schema.as_deref());
        name.name == own && (!EXTENSION_OIDS.contains(&oid) || is_reached())
    }

    /// The collation's name, quoted, and with its schema unless the search path finds it.
    fn collation_name(&self, catalog: &Catalog, oid: Oid) -> Option<String> {
        catalog.collation(oid).map(|it| crate::collation::name(self, &it))
    }

    /// Where a function's name is looked for, in order. The temporary schema must be named.
    fn function_schemas(&self, catalog: &Catalog, name: &QualifiedName) -> Result<Vec<Oid>> {
        let Some(written) = &name.schema else {
            let temporary = self.has_temp_schema().then(|| self.find_schema(catalog, "pg_temp")).flatten();
            let mut path = self.search_path(catalog);
            path.retain(|schema| temporary.is_none_or(|it| it.oid != *schema));
            return Ok(path);
        };
        let schema = self.find_schema(catalog, written).ok_or_else(|| missing_schema(written))?;
        if schema.name != self.temp_schema_name() {
            catalog.require_on_schema(self.current_user(), schema, Privileges::USAGE)?;
        }
        Ok(vec![schema.oid])
    }

    /// The overloads of a name, less those that one with the same inputs hides from earlier in the path.
    fn find_functions(&self, catalog: &Catalog, name: &QualifiedName) -> Result<Vec<Arc<Function>>> {
        let mut found: Vec<Arc<Function>> = Vec::new();
        for schema in self.function_schemas(catalog, name)? {
            for function in catalog.overloads(schema, &name.name) {
                if !found.iter().any(|earlier| earlier.input_types() == function.input_types()) {
                    found.push(function.clone());
                }
            }
        }
        Ok(found)
    }

    /// The function's name, quoted, and with its schema unless the search path finds it.
    fn function_name(&self, catalog: &Catalog, function: &Function) -> String {
        let visible = self.find_functions(catalog, &QualifiedName::bare(&function.name, 0)).unwrap_or_default();
        let name = quote_identifier(&function.name);
        if visible.iter().any(|it| it.oid == function.oid) {
            name.into()
        } else {
            format!("{}.{name}", quote_identifier(catalog.name_of(function.schema)))
        }
    }

    /// The signature as `regprocedure` prints it: `f(integer,text)`.
    fn function_signature(&self, catalog: &Catalog, function: &Function) -> String {
        let types: Vec<_> = function.inputs().map(|it| it.ty.to_string()).collect();
        format!("{}({})", self.function_name(catalog, function), types.join(","))
    }
}

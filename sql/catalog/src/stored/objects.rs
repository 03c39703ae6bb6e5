//! The objects of the catalog, other than relations and their parts.

use base64::prelude::{BASE64_STANDARD, Engine};
use tuplock_syntax::ast::{Parallel, ParameterMode};
use tuplock_types::text_search::{Definition, Mapping};
use tuplock_types::{Label, Locale, LocaleDefinition, LocaleProvider};

use super::StoredForm;
use crate::collation::Collation;
use crate::data_type::{DataType, Domain, RangeType, TypeKind};
use crate::default_privileges::{Class, DefaultPrivileges, Scope};
use crate::facets::Facet;
use crate::function::{Function, FunctionBody, Parameter};
use crate::large_object::{LargeObject, Pages};
use crate::object::{Database, Extension, Membership, Object, Role, Schema, TextSearch};
use crate::privileges::{Grant, Privileges};

// The stored bits are PostgreSQL's.
wrappers!(Privileges);

records! {
    Database {
        "oid" oid, "name" name, "owner" owner, "acl" acl, "is_template" is_template,
        "tablespace" tablespace = crate::tablespace::DEFAULT,
        "allows_connections" allows_connections, "connection_limit" connection_limit, "settings" settings,
        "comment" comment, "locale" locale = Locale::C,
    }
    Collation {
        "oid" oid, "name" name, "schema" schema, "owner" owner, "definition" definition, "version" version,
        "comment" comment,
    }
    LocaleDefinition {
        "provider" provider, "collate" collate, "ctype" ctype, "locale" locale, "deterministic" deterministic,
    }
    Role {
        "oid" oid, "name" name, "superuser" superuser, "inherit" inherit, "create_role" create_role,
        "create_database" create_database, "login" login, "replication" replication,
        "bypass_row_security" bypass_row_security, "connection_limit" connection_limit, "password" password,
        "valid_until" valid_until, "member_of" member_of, "settings" settings, "comment" comment,
    }
    Membership { "role" role, "grantor" grantor, "admin" admin, "inherit" inherit, "set" set }
    Grant { "grantee" grantee, "grantor" grantor, "privileges" privileges, "grantable" grantable }
    DefaultPrivileges { "oid" oid, "name" name, "scope" scope, "acl" acl }
    Scope { "owner" owner, "schema" schema, "class" class }
    Schema {
        "oid" oid, "name" name, "owner" owner, "acl" acl, "facet_grants" facet_grants = Vec::new(), "comment" comment,
    }
    LargeObject { "oid" oid, "name" name, "owner" owner, "acl" acl, "pages" pages, "comment" comment }
    Extension {
        "oid" oid, "name" name, "owner" owner, "schema" schema, "version" version,
        "facet_grants" facet_grants = Vec::new(), "comment" comment,
    }
    DataType {
        "oid" oid, "name" name, "schema" schema, "owner" owner, "acl" acl, "ty" ty, "kind" kind, "comment" comment,
    }
    Label { "oid" oid, "name" name, "rank" rank, "added_by" added_by }
    RangeType { "operator_class" operator_class, "collation" collation, "difference" difference }
    Domain { "over" over, "typmod" typmod, "default" default, "collation" collation = None }
    Function {
        "oid" oid, "name" name, "schema" schema, "owner" owner, "acl" acl, "is_procedure" is_procedure,
        "parameters" parameters, "result" result, "returns_set" returns_set, "body" body, "volatility" volatility,
        "strict" strict, "security_definer" security_definer, "leakproof" leakproof, "parallel" parallel, "cost" cost,
        "rows" rows, "settings" settings, "comment" comment,
    }
    TextSearch { "oid" oid, "name" name, "schema" schema, "owner" owner, "definition" definition, "comment" comment }
    Mapping { "token_type" token_type, "dictionaries" dictionaries }
    Parameter { "name" name, "mode" mode, "ty" ty, "default" default }
}

choices! {
    Object {
        "Database" Database(it), "Role" Role(it), "Schema" Schema(it), "Extension" Extension(it),
        "Collation" Collation(it),
        "RowPolicy" RowPolicy(it), "LargeObject" LargeObject(it),
        "Relation" Relation(it), "Constraint" Constraint(it), "DataType" DataType(it), "Function" Function(it),
        "Auxiliary" Auxiliary(it),
        "Trigger" Trigger(it), "DefaultPrivileges" DefaultPrivileges(it), "TextSearch" TextSearch(it),
        "Rule" Rule(it),
    }
    Definition {
        "Configuration" Configuration(mappings), "Dictionary" Dictionary { "template" template, "options" options },
    }
    LocaleProvider { "Libc" Libc, "Icu" Icu, "Builtin" Builtin }
    TypeKind { "Enum" Enum(labels), "Domain" Domain(domain), "Range" Range(range), "Multirange" Multirange }
    FunctionBody {
        "Plpgsql" Plpgsql(text), "Sql" Sql(text), "Return" Return(query), "Atomic" Atomic(statements),
        "Constructor" Constructor, "Aggregate" Aggregate(steps),
    }
    Class {
        "Relations" Relations, "Sequences" Sequences, "Functions" Functions, "Schemas" Schemas, "Types" Types,
        "LargeObjects" LargeObjects,
    }
    Facet {
        "Whole" Whole, "RowType" RowType, "Column" Column(position), "Language" Language(oid),
        "Function" Function(oid), "DataType" Type(oid),
    }
    ParameterMode { "In" In, "Out" Out, "InOut" InOut, "Variadic" Variadic, "Table" Table }
    Parallel { "Safe" Safe, "Restricted" Restricted, "Unsafe" Unsafe }
}

impl StoredForm for Locale {
    fn write(&self) -> serde_json::Value {
        self.definition().write()
    }

    fn read(stored: &serde_json::Value) -> tuplock_base::Result<Locale> {
        Ok(Locale::new(&LocaleDefinition::read(stored)?))
    }
}

/// Each page is stored as its number and its bytes in base 64.
impl StoredForm for Pages {
    fn write(&self) -> serde_json::Value {
        self.0.iter().map(|(number, page)| (*number, BASE64_STANDARD.encode(page)).write()).collect()
    }

    fn read(stored: &serde_json::Value) -> tuplock_base::Result<Pages> {
        let page = |(number, digits): (u32, String)| {
            Ok((number, BASE64_STANDARD.decode(digits).map_err(super::unreadable)?.into()))
        };
        let pages: Vec<(u32, std::sync::Arc<[u8]>)> =
            Vec::read(stored)?.into_iter().map(page).collect::<tuplock_base::Result<_>>()?;
        Ok(Pages(pages.into_iter().collect()))
    }
}

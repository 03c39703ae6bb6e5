//! The catalogs of row security policies.

use tuplock_analyze::deparse::Style;
use tuplock_backend::Backend;
use tuplock_base::Result;
use tuplock_catalog::privileges::PUBLIC;
use tuplock_catalog::tree::StoredQuery;
use tuplock_catalog::{Catalog, Object, RowPolicy};
use tuplock_syntax::ast::PolicyCommand;
use tuplock_types::{Array, Type};

use super::definitions::{Tree, stored_expression};
use super::values::letter;

relation! { PG_POLICY = table pg_policy 3256, |search, _|
    for it in search.objects().filter_map(Object::as_policy) => {
        oid: OID by Itself = it.oid, polname: NAME = &*it.name, polrelid: OID by Related = it.table,
        polcmd: CHAR = letter(command(it).0), polpermissive: BOOL = it.is_permissive,
        polroles: OID_ARRAY = Array::new(Type::OID, it.roles.iter().copied()),
        polqual: PG_NODE_TREE = it.using.as_ref().map(|_| Tree::PolicyUsing(it.oid).to_string()),
        polwithcheck: PG_NODE_TREE = it.check.as_ref().map(|_| Tree::PolicyCheck(it.oid).to_string()),
    }
}

relation! { PG_POLICIES = view pg_policies 12018, |search, catalog|
    for (it, table) in search.objects().filter_map(Object::as_policy).filter_map(|it| Some((it, catalog.relation(it.table)?))) => {
        schemaname: NAME = catalog.name_of(table.schema), tablename: NAME = &*table.name, policyname: NAME = &*it.name,
        permissive: TEXT = if it.is_permissive { "PERMISSIVE" } else { "RESTRICTIVE" },
        roles: NAME_ARRAY = role_names(catalog, it), cmd: TEXT = command(it).1,
        qual: TEXT = text(search, it, it.using.as_deref())?, with_check: TEXT = text(search, it, it.check.as_deref())?,
    }
}

fn command(policy: &RowPolicy) -> (char, &'static str) {
    match policy.command {
        PolicyCommand::All => ('*', "ALL"),
        PolicyCommand::Select => ('r', "SELECT"),
        PolicyCommand::Insert => ('a', "INSERT"),
        PolicyCommand::Update => ('w', "UPDATE"),
        PolicyCommand::Delete => ('d', "DELETE"),
    }
}

fn role_names(catalog: &Catalog, policy: &RowPolicy) -> Array {
    let mut names: Vec<_> =
        policy.roles.iter().map(|it| if *it == PUBLIC { "public" } else { catalog.name_of(*it) }).collect();
    names.sort_unstable();
    names.dedup();
    Array::new(Type::NAME, names)
}

fn text(backend: &Backend, policy: &RowPolicy, condition: Option<&StoredQuery>) -> Result<Option<String>> {
    condition.map_or(Ok(None), |it| stored_expression(backend, policy.table, RowPolicy::expression(it), Style::Plain))
}

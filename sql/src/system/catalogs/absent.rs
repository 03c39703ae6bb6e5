//! The catalogs of features that tuplock lacks. They have no rows, and exist because clients join them.

use tuplock_base::Result;
use tuplock_types::{Datum, Type};

use super::function;
use crate::backend::Backend;
use crate::catalog::Persistence;
use crate::system::{Body, Rows, SystemFunction};

pub const FUNCTIONS: &[SystemFunction] = &[
    function("pg_get_statisticsobjdef_columns", &[Type::OID], Type::TEXT, Body::Plain(no_such_object)),
    function("pg_get_triggerdef", &[Type::OID], Type::TEXT, Body::Plain(no_such_object)),
    function("pg_get_triggerdef", &[Type::OID, Type::BOOL], Type::TEXT, Body::Plain(no_such_object)),
    function("pg_get_ruledef", &[Type::OID], Type::TEXT, Body::Plain(no_such_object)),
    function("pg_get_ruledef", &[Type::OID, Type::BOOL], Type::TEXT, Body::Plain(no_such_object)),
    function("pg_get_partkeydef", &[Type::OID], Type::TEXT, Body::Plain(no_such_object)),
    function("pg_relation_is_publishable", &[Type::REGCLASS], Type::BOOL, Body::Plain(is_publishable)),
    // Only a partition or a partitioned table has any.
    function(
        "pg_partition_ancestors",
        &[Type::REGCLASS],
        Type::REGCLASS,
        Body::Rows(&[("relid", Type::REGCLASS)], |_, _| Box::pin(async { Ok(Rows::new()) })),
    ),
];

relation! { PG_INHERITS = table pg_inherits 2611 {
    inhrelid: OID, inhparent: OID, inhseqno: INT4, inhdetachpending: BOOL,
} no_rows }

relation! { PG_POLICY = table pg_policy 3256 {
    oid: OID, polname: NAME, polrelid: OID, polcmd: CHAR, polpermissive: BOOL, polroles: OID_ARRAY,
    polqual: PG_NODE_TREE, polwithcheck: PG_NODE_TREE,
} no_rows }

relation! { PG_PUBLICATION = table pg_publication 6104 {
    oid: OID, pubname: NAME, pubowner: OID, puballtables: BOOL, pubinsert: BOOL, pubupdate: BOOL, pubdelete: BOOL,
    pubtruncate: BOOL, pubviaroot: BOOL, pubgencols: CHAR,
} no_rows }

relation! { PG_PUBLICATION_NAMESPACE = table pg_publication_namespace 6237 {
    oid: OID, pnpubid: OID, pnnspid: OID,
} no_rows }

relation! { PG_PUBLICATION_REL = table pg_publication_rel 6106 {
    oid: OID, prpubid: OID, prrelid: OID, prqual: PG_NODE_TREE, prattrs: INT2VECTOR,
} no_rows }

relation! { PG_REWRITE = table pg_rewrite 2618 {
    oid: OID, rulename: NAME, ev_class: OID, ev_type: CHAR, ev_enabled: CHAR, is_instead: BOOL, ev_qual: PG_NODE_TREE,
    ev_action: PG_NODE_TREE,
} no_rows }

relation! { PG_STATISTIC_EXT = table pg_statistic_ext 3381 {
    oid: OID, stxrelid: OID, stxname: NAME, stxnamespace: OID, stxowner: OID, stxkeys: INT2VECTOR,
    stxstattarget: INT2, stxkind: CHAR_ARRAY, stxexprs: PG_NODE_TREE,
} no_rows }

relation! { PG_TRIGGER = table pg_trigger 2620 {
    oid: OID, tgrelid: OID, tgparentid: OID, tgname: NAME, tgfoid: OID, tgtype: INT2, tgenabled: CHAR,
    tgisinternal: BOOL, tgconstrrelid: OID, tgconstrindid: OID, tgconstraint: OID, tgdeferrable: BOOL,
    tginitdeferred: BOOL, tgnargs: INT2, tgattr: INT2VECTOR, tgargs: BYTEA, tgqual: PG_NODE_TREE, tgoldtable: NAME,
    tgnewtable: NAME,
} no_rows }

fn no_rows(_: &Backend) -> Result<Rows> {
    Ok(Rows::new())
}

/// These functions return null for an oid that their catalog does not list.
fn no_such_object(_: &Backend, _: &[Datum]) -> Result<Datum> {
    Ok(Datum::Null)
}

fn is_publishable(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let catalog = backend.catalog();
    Ok(catalog.relation(args[0].as_oid()).map(|it| it.is_table() && it.persistence == Persistence::Permanent).into())
}

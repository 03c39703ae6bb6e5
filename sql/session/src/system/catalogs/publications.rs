//! The catalogs of publications.

use std::sync::Arc;

use tuplock_analyze::deparse::{self, Style};
use tuplock_catalog::publication::{Member, Publication};
use tuplock_catalog::{Auxiliary, Catalog, Relation};
use tuplock_syntax::ast::AuxiliaryKind;
use tuplock_types::{Array, Type};

use super::definitions::Tree;
use super::values::{column_number, letter};

relation! { PG_PUBLICATION = table pg_publication 6104, |_, catalog|
    for (object, it) in catalog.publications() => {
        oid: OID = object.oid, pubname: NAME = &*object.name, pubowner: OID = object.owner,
        puballtables: BOOL = it.all_tables, pubinsert: BOOL = it.inserts, pubupdate: BOOL = it.updates,
        pubdelete: BOOL = it.deletes, pubtruncate: BOOL = it.truncates, pubviaroot: BOOL = it.via_root,
        pubgencols: CHAR = letter(if it.generated_columns { 's' } else { 'n' }),
    }
}

relation! { PG_PUBLICATION_NAMESPACE = table pg_publication_namespace 6237, |_, catalog|
    for (object, it) in members(catalog, AuxiliaryKind::PublishedSchema) => {
        oid: OID = object.oid, pnpubid: OID = it.publication, pnnspid: OID = it.object,
    }
}

relation! { PG_PUBLICATION_REL = table pg_publication_rel 6106, |_, catalog|
    for (object, it) in members(catalog, AuxiliaryKind::PublishedTable) => {
        oid: OID = object.oid, prpubid: OID = it.publication, prrelid: OID = it.object,
        prqual: PG_NODE_TREE = it.filter.as_ref().map(|_| Tree::Predicate(object.oid).to_string()),
        prattrs: INT2VECTOR = (!it.columns.is_empty()).then(|| Array::vector(Type::INT2, it.columns.iter().copied().map(column_number))),
    }
}

relation! { PG_PUBLICATION_TABLES = view pg_publication_tables 12068, |search, catalog|
    for (object, it, table) in published(catalog) => {
        pubname: NAME = &*object.name, schemaname: NAME = catalog.name_of(table.schema), tablename: NAME = &*table.name,
        attnames: NAME_ARRAY = column_names(it, entry(catalog, object, table), table),
        rowfilter: TEXT = entry(catalog, object, table)
            .and_then(|it| it.filter.as_ref())
            .map(|it| deparse::stored_expression(search.backend, table, it, Style::Plain))
            .transpose()?,
    }
}

fn members(catalog: &Catalog, kind: AuxiliaryKind) -> impl Iterator<Item = (&Arc<Auxiliary>, &Member)> {
    catalog.auxiliaries(kind).filter_map(|it| Some((it, it.as_member()?)))
}

/// Each table under whose own name a publication has changes.
fn published(catalog: &Catalog) -> impl Iterator<Item = (&Arc<Auxiliary>, &Publication, &Arc<Relation>)> {
    let pairs =
        catalog.publications().flat_map(move |(object, it)| catalog.relations().map(move |table| (object, it, table)));
    pairs.filter(move |&(object, it, table)| {
        (it.via_root || !table.is_partitioned())
            && catalog.published_as(object, table).is_some_and(|it| it.oid == table.oid)
    })
}

/// A table's own entry does not narrow it if its whole schema is published.
fn entry<'a>(catalog: &'a Catalog, publication: &Auxiliary, table: &Relation) -> Option<&'a Member> {
    let has_schema = catalog.member(AuxiliaryKind::PublishedSchema, publication.oid, table.schema).is_some();
    catalog.member(AuxiliaryKind::PublishedTable, publication.oid, table.oid).filter(|_| !has_schema).map(|it| it.1)
}

fn column_names(publication: &Publication, entry: Option<&Member>, table: &Relation) -> Array {
    let published = table.live_columns().filter(|(position, it)| match entry.filter(|it| !it.columns.is_empty()) {
        Some(entry) => entry.columns.contains(position),
        None => !it.is_generated() || publication.generated_columns && !it.is_virtual(),
    });
    Array::new(Type::NAME, published.map(|(_, it)| it.name.clone()))
}

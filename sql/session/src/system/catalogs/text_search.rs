//! The catalogs of text search.

use std::sync::Arc;

use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::Oid;
use tuplock_catalog::Catalog;
use tuplock_catalog::bootstrap::PG_CATALOG;
use tuplock_catalog::object::TextSearch;
use tuplock_catalog::text_search::{self, BUILT_IN};
use tuplock_syntax::ast::TextSearchKind;
use tuplock_types::text_search::{Definition, TEMPLATES, parser};

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_ts_config_is_visible"(OID) -> BOOL .stable() = |backend, args| {
        is_visible(backend, TextSearchKind::Configuration, args[0].as_oid())
    };
    "pg_ts_dict_is_visible"(OID) -> BOOL .stable() = |backend, args| {
        is_visible(backend, TextSearchKind::Dictionary, args[0].as_oid())
    };
    "pg_ts_parser_is_visible"(OID) -> BOOL .stable() = |_, args| (args[0].as_oid() == parser::OID).then_some(true);
    "pg_ts_template_is_visible"(OID) -> BOOL .stable() = |_, args| {
        TEMPLATES.iter().any(|it| it.0 == args[0].as_oid()).then_some(true)
    };
};

relation! { PG_TS_CONFIG = table pg_ts_config 3602, |_, catalog|
    for it in all(catalog).filter(|it| it.kind() == TextSearchKind::Configuration) => {
        oid: OID = it.oid, cfgname: NAME = &*it.name, cfgnamespace: OID = it.schema, cfgowner: OID = it.owner,
        cfgparser: OID = parser::OID,
    }
}

relation! { PG_TS_CONFIG_MAP = table pg_ts_config_map 3603, |_, catalog|
    for (configuration, token_type, number, dictionary) in all(catalog).flat_map(|it| mappings(it)) => {
        mapcfg: OID = configuration, maptokentype: INT4 = token_type, mapseqno: INT4 = number, mapdict: OID = dictionary,
    }
}

relation! { PG_TS_DICT = table pg_ts_dict 3600, |_, catalog|
    for (it, (template, options)) in all(catalog).filter_map(|it| Some((it, dictionary(it)?))) => {
        oid: OID = it.oid, dictname: NAME = &*it.name, dictnamespace: OID = it.schema, dictowner: OID = it.owner,
        dicttemplate: OID = template, dictinitoption: TEXT = options,
    }
}

relation! { PG_TS_PARSER = table pg_ts_parser 3601, |_, _|
    for [start, token, end, headline, types] in [parser::FUNCTIONS] => {
        oid: OID = parser::OID, prsname: NAME = parser::NAME, prsnamespace: OID = PG_CATALOG, prsstart: REGPROC = start,
        prstoken: REGPROC = token, prsend: REGPROC = end, prsheadline: REGPROC = headline, prslextype: REGPROC = types,
    }
}

relation! { PG_TS_TEMPLATE = table pg_ts_template 3764, |_, _|
    for (oid, name, [init, lexize]) in TEMPLATES => {
        oid: OID = oid, tmplname: NAME = name, tmplnamespace: OID = PG_CATALOG, tmplinit: REGPROC = init,
        tmpllexize: REGPROC = lexize,
    }
}

fn all(catalog: &Catalog) -> impl Iterator<Item = &Arc<TextSearch>> {
    BUILT_IN.iter().chain(catalog.local.iter()).filter_map(|it| it.as_text_search())
}

fn mappings(object: &TextSearch) -> impl Iterator<Item = (Oid, u32, i32, Oid)> {
    object.definition.mappings().iter().flat_map(|mapping| {
        mapping.dictionaries.iter().zip(1..).map(|(it, number)| (object.oid, mapping.token_type, number, *it))
    })
}

fn dictionary(object: &TextSearch) -> Option<(Oid, Option<&str>)> {
    let Definition::Dictionary { template, options } = &*object.definition else { return None };
    Some((*template, options.as_deref()))
}

fn is_visible(backend: &Backend, kind: TextSearchKind, oid: Oid) -> Option<bool> {
    backend.catalog().text_search(oid).filter(|it| it.kind() == kind).map(|it| text_search::is_visible(backend, it))
}

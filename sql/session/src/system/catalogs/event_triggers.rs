//! `pg_event_trigger`, what an event trigger's function can ask, and the functions that identify an object.

use std::rc::Rc;

use tuplock_backend::system::{Body, Rows};
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::Result;
use tuplock_catalog::auxiliary::Event;
use tuplock_catalog::declared::Columns;
use tuplock_commands::event_trigger::{Command, Dropped, read_frame};
use tuplock_commands::identity::{Identity, at_address};
use tuplock_syntax::ast::AuxiliaryKind;
use tuplock_syntax::quote_identifier;
use tuplock_types::{Array, Datum, Type, spell_types};

use super::function;
use super::values::letter;

const ADDRESS: &[Type] = &[Type::OID, Type::OID, Type::INT4];

macro_rules! columns {
    ($($name:ident: $ty:ident),* $(,)?) => { &[$((stringify!($name), Type::$ty)),*] };
}

/// `command` is always null, since only C code can read it on PostgreSQL.
const OF_COMMANDS: Columns = columns! {
    classid: OID, objid: OID, objsubid: INT4, command_tag: TEXT, object_type: TEXT, schema_name: TEXT,
    object_identity: TEXT, in_extension: BOOL, command: TEXT,
};
const OF_DROPPED: Columns = columns! {
    classid: OID, objid: OID, objsubid: INT4, original: BOOL, normal: BOOL, is_temporary: BOOL, object_type: TEXT,
    schema_name: TEXT, object_name: TEXT, object_identity: TEXT, address_names: TEXT_ARRAY, address_args: TEXT_ARRAY,
};
const OF_IDENTITY: Columns = columns! { type: TEXT, schema: TEXT, name: TEXT, identity: TEXT };
const OF_ADDRESS: Columns = columns! { type: TEXT, object_names: TEXT_ARRAY, object_args: TEXT_ARRAY };

pub const FUNCTIONS: &[SystemFunction] = &[
    function(
        "pg_event_trigger_ddl_commands",
        &[],
        Type::RECORD,
        Body::Rows(OF_COMMANDS, |it, _| Box::pin(commands(it))),
    ),
    function(
        "pg_event_trigger_dropped_objects",
        &[],
        Type::RECORD,
        Body::Rows(OF_DROPPED, |it, _| Box::pin(dropped(it))),
    ),
    function("pg_event_trigger_table_rewrite_oid", &[], Type::OID, Body::Plain(rewritten_table)),
    function("pg_event_trigger_table_rewrite_reason", &[], Type::INT4, Body::Plain(rewrite_reason)),
    function(
        "pg_identify_object",
        ADDRESS,
        Type::RECORD,
        Body::Rows(OF_IDENTITY, |it, args| Box::pin(identify(it, args))),
    ),
    function(
        "pg_identify_object_as_address",
        ADDRESS,
        Type::RECORD,
        Body::Rows(OF_ADDRESS, |it, args| Box::pin(identify_as_address(it, args))),
    ),
    function("pg_describe_object", ADDRESS, Type::TEXT, Body::Plain(describe)),
];

relation! { PG_EVENT_TRIGGER = table pg_event_trigger 3466, |_, catalog|
    for (object, it) in catalog.auxiliaries(AuxiliaryKind::EventTrigger).filter_map(|it| Some((it, it.as_event_trigger()?))) => {
        oid: OID = object.oid, evtname: NAME = &*object.name, evtevent: NAME = it.event.name(), evtowner: OID = object.owner,
        evtfoid: OID = it.function, evtenabled: CHAR = letter(['O', 'R', 'A', 'D'][it.firing as usize]),
        evttags: TEXT_ARRAY = (!it.tags.is_empty()).then(|| texts(&it.tags)),
    }
}

fn texts(all: &[String]) -> Array {
    Array::new(Type::TEXT, all.iter().map(Datum::text))
}

fn address(object: Option<&Identity>) -> impl Iterator<Item = Datum> {
    object.map_or_else(Default::default, |it| [it.class.into(), it.oid.into(), it.column.into()]).into_iter()
}

async fn commands(backend: &Rc<Backend>) -> Result<Rows> {
    let row = |Command { tag, kind, object }: &Command| {
        let (schema, text) =
            (object.as_ref().and_then(|it| it.schema.clone()), object.as_ref().map(|it| it.text.clone()));
        let rest = [Datum::text(tag), Datum::text(kind), schema.into(), text.into(), false.into(), Datum::Null];
        address(object.as_ref()).chain(rest).collect()
    };
    read_frame(backend, "pg_event_trigger_ddl_commands", None, |it| it.commands.iter().map(row).collect())
}

async fn dropped(backend: &Rc<Backend>) -> Result<Rows> {
    let row = |Dropped { object, is_original, is_normal }: &Dropped| {
        let flags = [*is_original, *is_normal, object.is_temporary].map(Datum::from);
        let names = [Some(&object.kind), object.schema.as_ref(), object.name.as_ref(), Some(&object.text)];
        let lists = [&object.names, &object.args].map(|it| Datum::from(texts(it)));
        address(Some(object)).chain(flags).chain(names.map(|it| Datum::from(it.cloned()))).chain(lists).collect()
    };
    read_frame(backend, "pg_event_trigger_dropped_objects", Some(Event::Drop), |it| {
        it.dropped.iter().map(row).collect()
    })
}

fn rewritten_table(backend: &Backend, _: &[Datum]) -> Result<Datum> {
    read_frame(backend, "pg_event_trigger_table_rewrite_oid", Some(Event::TableRewrite), |it| it.rewrite.0.into())
}

fn rewrite_reason(backend: &Backend, _: &[Datum]) -> Result<Datum> {
    read_frame(backend, "pg_event_trigger_table_rewrite_reason", Some(Event::TableRewrite), |it| it.rewrite.1.into())
}

fn find(backend: &Backend, args: &[Datum]) -> Option<(Identity, String)> {
    at_address(backend, args[0].as_oid(), args[1].as_oid(), args[2].as_int())
}

async fn identify(backend: &Rc<Backend>, args: &[Datum]) -> Result<Rows> {
    let Some((Identity { kind, schema, name, text, column, names, .. }, _)) = find(backend, args) else {
        return Ok(vec![vec![Datum::Null; OF_IDENTITY.len()]]);
    };
    // A column has the name of its table here.
    let name = if column > 0 { names.get(1).cloned() } else { name };
    let quoted = |name: Option<String>| Datum::from(name.map(|it| quote_identifier(&it).into_owned()));
    Ok(vec![vec![kind.into(), quoted(schema), quoted(name), text.into()]])
}

async fn identify_as_address(backend: &Rc<Backend>, args: &[Datum]) -> Result<Rows> {
    let row = |(it, _): (Identity, String)| vec![it.kind.into(), texts(&it.names).into(), texts(&it.args).into()];
    Ok(vec![find(backend, args).map_or_else(|| vec![Datum::Null; OF_ADDRESS.len()], row)])
}

fn describe(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    Ok(find(backend, args).map(|it| spell_types(it.1, backend)).into())
}

//! `CREATE EVENT TRIGGER`, `ENABLE` and `DISABLE`.

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::auxiliary::{Body, Event, EventTrigger};
use tuplock_catalog::{Auxiliary, Namespace, Part};
use tuplock_syntax::ast::{AuxiliaryKind, CreateEventTrigger, Firing};
use tuplock_types::Type;

use crate::function::support;

/// What follows `CREATE`, `ALTER` and `DROP` in PostgreSQL's command tags.
const NOUNS: &str = "ACCESS METHOD,AGGREGATE,CAST,COLLATION,CONSTRAINT,CONVERSION,DATABASE,DEFAULT PRIVILEGES,DOMAIN,\
    EVENT TRIGGER,EXTENSION,FOREIGN DATA WRAPPER,FOREIGN TABLE,FUNCTION,INDEX,LANGUAGE,LARGE OBJECT,MATERIALIZED VIEW,\
    OPERATOR,OPERATOR CLASS,OPERATOR FAMILY,OWNED,POLICY,PROCEDURE,PUBLICATION,ROLE,ROUTINE,RULE,SCHEMA,SEQUENCE,SERVER,\
    STATISTICS,SUBSCRIPTION,SYSTEM,TABLE,TABLE AS,TABLESPACE,TEXT SEARCH CONFIGURATION,TEXT SEARCH DICTIONARY,\
    TEXT SEARCH PARSER,TEXT SEARCH TEMPLATE,TRANSFORM,TRIGGER,TYPE,USER MAPPING,VIEW";
/// The common tags of commands that fire no trigger.
const UNWATCHED: &str = "SELECT,INSERT,UPDATE,DELETE,MERGE,COPY,TRUNCATE TABLE,VACUUM,ANALYZE,CLUSTER,LOCK TABLE,\
    GRANT ROLE,REVOKE ROLE,REASSIGN OWNED";
const REWRITING: [&str; 3] = ["ALTER TABLE", "ALTER TYPE", "ALTER MATERIALIZED VIEW"];

pub async fn create(backend: &Backend, statement: &CreateEventTrigger) -> Result<()> {
    let CreateEventTrigger { name, event, filters, function } = statement;
    if !backend.is_superuser() {
        let error = error!(INSUFFICIENT_PRIVILEGE, "permission denied to create event trigger \"{name}\"");
        return Err(error.hint("Must be superuser to create an event trigger."));
    }
    let Some(event) = Event::ALL.into_iter().find(|it| it.name() == event) else {
        bail!(SYNTAX_ERROR, "unrecognized event name \"{event}\"");
    };
    if let Some((variable, _)) = filters.iter().find(|it| it.0 != "tag") {
        bail!(SYNTAX_ERROR, "unrecognized filter variable \"{variable}\"");
    } else if filters.len() > 1 {
        bail!(SYNTAX_ERROR, "filter variable \"tag\" specified more than once");
    }
    let tags = filters.iter().flat_map(|it| &it.1).map(|it| tag(event, it)).collect::<Result<_>>()?;
    if backend.catalog().find(Namespace::Auxiliary(AuxiliaryKind::EventTrigger, Oid::INVALID), name).is_some() {
        bail!(DUPLICATE_OBJECT, "event trigger \"{name}\" already exists");
    }
    let found = support::exact(backend, function, &[])?;
    if found.result != Type::EVENT_TRIGGER {
        bail!(INVALID_OBJECT_DEFINITION, "function {function} must return type event_trigger");
    }
    let trigger = EventTrigger { event, function: found.oid, firing: Firing::Origin, tags };
    crate::auxiliary::add(backend, backend.engine.new_oid(), name, None, Body::EventTrigger(trigger)).await
}

fn tag(event: Event, written: &str) -> Result<String> {
    let (tag, is_in) = (written.to_ascii_uppercase(), |list: &str, word: &str| list.split(',').any(|it| it == word));
    let is_known = match tag.split_once(' ') {
        Some(("CREATE" | "ALTER" | "DROP", noun)) => is_in(NOUNS, noun),
        _ => super::supports(&tag) || is_in(UNWATCHED, &tag),
    };
    match event {
        Event::Login => bail!(FEATURE_NOT_SUPPORTED, "tag filtering is not supported for login event triggers"),
        Event::TableRewrite if REWRITING.contains(&&*tag) => Ok(tag),
        Event::CommandStart | Event::CommandEnd | Event::Drop if !is_known => {
            bail!(SYNTAX_ERROR, "filter value \"{written}\" not recognized for filter variable \"tag\"")
        }
        Event::CommandStart | Event::CommandEnd | Event::Drop if super::supports(&tag) => Ok(tag),
        _ => bail!(FEATURE_NOT_SUPPORTED, "event triggers are not supported for {written}"),
    }
}

pub async fn set_firing(backend: &Backend, oid: Oid, firing: Firing) -> Result<()> {
    let edit = move |object: &mut Auxiliary| {
        if let Body::EventTrigger(it) = &mut object.body {
            it.firing = firing;
        }
    };
    backend.editor().edit(oid, Part::Main, edit).await
}

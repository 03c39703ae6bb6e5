//! The functions in the schema `tuplock` with which a test drives a search. A session has one search at a time.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::engine::driven_search::{DrivenSearch, SearchRequest};
use tuplock_backend::{Backend, Engine, SystemFunction};
use tuplock_base::{Error, Result, bail, error};
use tuplock_lockmgr::WaitEvent;
use tuplock_types::{Array, Datum, Type};

use crate::observe::Copier;

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "begin_search"(TEXT_ARRAY, TEXT_ARRAY, TEXT_ARRAY, FLOAT8) -> VOID
        .named(&["parties", "find", "invariants", "timeout"]).defaults(&["{}", "{}", "120"]) = |backend, args| begin(backend, args)?;
    "next_schedule"() -> TEXT_ARRAY = waits |backend, _| {
        let search = current(backend)?;
        let urls = backend.proc.wait(WaitEvent::NextSchedule, search.next_schedule()).await??;
        urls.map(|urls| Array::new(Type::TEXT, urls.iter().map(Datum::text)))
    };
    "party_done"(TEXT) -> VOID .named(&["party"]) = |backend, args| {
        current(backend)?.party_done(args[0].as_str(), None).map(|()| Datum::Void)?
    };
    "party_done"(TEXT, TEXT) -> VOID .named(&["party", "failure"]).called_on_null() = |backend, args| {
        let [party, failure] = [&args[0], &args[1]].map(|it| it.non_null().map(Datum::as_str));
        current(backend)?.party_done(party.unwrap_or_default(), failure).map(|()| Datum::Void)?
    };
    "search_report"(TEXT) -> TEXT .named(&["format"]).defaults(&["text"]) = |backend, args| {
        Datum::text(current(backend)?.report(args[0].as_str())?)
    };
};

type Current = RefCell<Option<Rc<dyn DrivenSearch>>>;

fn current(backend: &Backend) -> Result<Rc<dyn DrivenSearch>> {
    let search = backend.session.attached.get::<Current>().borrow().clone();
    search.ok_or_else(|| error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "this session has begun no search"))
}

fn begin(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    // Whoever has a party's URL is a superuser of the copy.
    if !backend.is_superuser() {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied to begin a search");
    }
    let begin = backend.engine.begin_search.get().ok_or_else(|| Error::unsupported("a search on this server"))?;
    let texts = |list: &Datum| {
        list.as_array().values().iter().filter_map(Datum::non_null).map(|it| it.as_str().into()).collect()
    };
    let [parties, kinds, invariants] = [0, 1, 2].map(|position| texts(&args[position]));
    let [user, database] = [backend.current_user(), backend.database].map(|it| backend.catalog().name_of(it).into());
    let request =
        SearchRequest { copy: copy(backend)?, user, database, parties, kinds, invariants, timeout: args[3].as_float() };
    backend.session.attached.get::<Current>().replace(Some(begin(request)?.into()));
    Ok(Datum::Void)
}

/// Copies the server with all of this database's rows, and makes sure that nobody was writing meanwhile.
fn copy(backend: &Backend) -> Result<Arc<Engine>> {
    let engine = &backend.engine;
    let next_xids = || engine.nodes().map(|node| node.counters().next_xid).collect::<Vec<_>>();
    let (before, sessions) = (next_xids(), engine.sessions.all());
    let is_writing = sessions.iter().any(|it| engine.node.backend_xids(it.proc.pid()).xid.is_some());
    let copy = Copier::new(engine).fresh();
    for relation in backend.catalog().relations() {
        for (node, store) in copy.nodes().flat_map(|node| Some((node, relation.store?))) {
            if relation.has_heap() { node.heap(store).map(drop) } else { node.btree(store).map(drop) }?;
        }
    }
    if is_writing || !engine.prepared.all().is_empty() || next_xids() != before {
        let error = error!(OBJECT_IN_USE, "cannot begin a search while a transaction is writing");
        return Err(error.hint("Commit first, in this session and in all others."));
    }
    Ok(copy)
}

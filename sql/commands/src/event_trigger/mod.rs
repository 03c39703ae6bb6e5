//! Event triggers: which commands they watch, and when they fire.
//!
//! A watched command has a [`Frame`], which gathers what the triggers' functions can ask about it.

mod create;
mod report;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use tuplock_backend::Backend;
use tuplock_backend::journal::Journal;
use tuplock_base::{Oid, Result, error};
use tuplock_catalog::NameScope;
use tuplock_catalog::auxiliary::Event;
use tuplock_catalog::data_type::definer;
use tuplock_executor::routine::routines;
use tuplock_syntax::ast::{AuxiliaryKind, AuxiliaryName, CommentTarget, ObjectKind, Statement};

pub use create::{create, set_firing};
pub use report::{Command, Dropped};

use crate::drop::{Doomed, OnDrop, Target};

/// Why a table is rewritten. The values are the bits of `pg_event_trigger_table_rewrite_reason()`.
#[derive(Clone, Copy)]
pub enum RewriteReason {
    Persistence = 1,
    DefaultValue = 2,
    ColumnType = 4,
}

#[derive(Default)]
pub struct Frame {
    tag: &'static str,
    /// The event whose triggers are running.
    event: Option<Event>,
    pub commands: Vec<Command>,
    pub dropped: Vec<Dropped>,
    /// The table that is about to be rewritten, and the reasons.
    pub rewrite: (Oid, i32),
}

/// The watched commands that are running, the innermost last.
#[derive(Default)]
struct Frames(RefCell<Vec<Frame>>);

fn with_frame<T>(backend: &Backend, work: impl FnOnce(&mut Frame) -> T) -> Option<T> {
    backend.attached.get::<Frames>().0.borrow_mut().last_mut().map(work)
}

/// Reads the frame for a function that only the triggers of `event`, or of any event, may call.
pub fn read_frame<T>(
    backend: &Backend,
    function: &str,
    event: Option<Event>,
    read: impl FnOnce(&Frame) -> T,
) -> Result<T> {
    let found = with_frame(backend, |it| (event.is_none() || it.event == event).then(|| read(it)));
    let kind = event.map_or("an".into(), |it| format!("a {}", it.name()));
    found.flatten().ok_or_else(|| {
        error!(EVENT_TRIGGER_PROTOCOL_VIOLATED, "{function}() can only be called in {kind} event trigger function")
    })
}

/// Objects that all databases share, and event triggers themselves, fire none.
fn supports(tag: &str) -> bool {
    const OTHERS: [&str; 8] = [
        "COMMENT",
        "GRANT",
        "REVOKE",
        "REINDEX",
        "REFRESH MATERIALIZED VIEW",
        "SELECT INTO",
        "SECURITY LABEL",
        "IMPORT FOREIGN SCHEMA",
    ];
    match tag.split_once(' ') {
        Some(("CREATE" | "ALTER" | "DROP", noun)) => {
            !["DATABASE", "ROLE", "TABLESPACE", "SYSTEM", "EVENT TRIGGER"].contains(&noun)
        }
        _ => OTHERS.contains(&tag),
    }
}

fn has_triggers(backend: &Backend) -> bool {
    let catalog = backend.catalog();
    catalog.has_auxiliaries()
        && catalog.auxiliaries(AuxiliaryKind::EventTrigger).next().is_some()
        && backend.session.settings.values().event_triggers
}

pub fn is_watched(backend: &Backend, statement: &Statement) -> bool {
    let is_shared = |kind| {
        matches!(kind, ObjectKind::Database | ObjectKind::Role | ObjectKind::Auxiliary(AuxiliaryKind::Tablespace))
    };
    has_triggers(backend)
        && match statement {
            Statement::Grant(it) => !is_shared(it.kind),
            Statement::Comment(it) => match it.target {
                CommentTarget::Object { kind, .. } => !is_shared(kind),
                _ => !matches!(
                    it.target,
                    CommentTarget::Auxiliary(AuxiliaryName::Bare(
                        AuxiliaryKind::EventTrigger | AuxiliaryKind::Tablespace,
                        _
                    ))
                ),
            },
            _ => supports(statement.tag()),
        }
}

/// The functions of the triggers that fire, in the order of the triggers' names.
fn functions(backend: &Backend, event: Event, tag: &str) -> Vec<Oid> {
    let (catalog, is_replica) = (backend.catalog(), backend.session.settings.values().is_replica);
    let all = catalog.auxiliaries(AuxiliaryKind::EventTrigger).filter_map(|it| it.as_event_trigger());
    let enabled = all.filter(|it| it.event == event && it.firing.is_enabled(is_replica));
    enabled.filter(|it| it.tags.is_empty() || it.tags.iter().any(|it| it == tag)).map(|it| it.function).collect()
}

async fn fire(backend: &Rc<Backend>, event: Event, tag: &str) -> Result<()> {
    with_frame(backend, |it| it.event = Some(event));
    for function in functions(backend, event, tag) {
        routines(backend).fire_event(backend, function, event.name(), tag).await?;
    }
    with_frame(backend, |it| it.event = None);
    Ok(())
}

/// Runs a command between its triggers.
pub async fn watch<T>(
    backend: &Rc<Backend>,
    statement: &Statement,
    command: impl Future<Output = Result<T>>,
) -> Result<T> {
    let (tag, frames) = (statement.tag(), &backend.attached.get::<Frames>().0);
    backend.require_writable(tag)?;
    backend.attached.get::<OnDrop>().set(Some(note_dropped));
    frames.borrow_mut().push(Frame { tag, ..Frame::default() });
    let outcome = async {
        fire(backend, Event::CommandStart, tag).await?;
        let named = match statement {
            Statement::AlterRelation(it) => Some(&it.relation.name),
            Statement::Refresh(it) => Some(&it.name),
            _ => None,
        };
        let named = named.and_then(|it| Some(backend.find_relation(&backend.catalog(), it).ok()??.oid));
        let named = named.or_else(|| match statement {
            Statement::AlterType(it) => definer(crate::type_lookup::find(backend, &it.name).ok()?),
            _ => None,
        });
        let (outcome, journal) = Journal::keep(backend, command).await;
        let (outcome, commands) = (outcome?, report::commands(&backend.catalog(), statement, named, &journal));
        with_frame(backend, |it| it.commands = commands);
        if with_frame(backend, |it| !it.dropped.is_empty()) == Some(true) {
            fire(backend, Event::Drop, tag).await?;
        }
        fire(backend, Event::CommandEnd, tag).await.map(|()| outcome)
    };
    let outcome = outcome.await;
    frames.borrow_mut().pop();
    outcome
}

/// Call this while the objects still exist.
pub fn note_dropped(backend: &Backend, doomed: &[Doomed], named: &[Target]) {
    with_frame(backend, |frame| {
        if frame.event.is_none() {
            // A concurrent drop looks at its index twice.
            let mut known: BTreeSet<_> = frame.dropped.iter().map(Dropped::address).collect();
            let all = report::dropped(&backend.catalog(), doomed, named);
            frame.dropped.extend(all.into_iter().filter(|it| known.insert(it.address())));
        }
    });
}

pub async fn before_rewrite(backend: &Rc<Backend>, table: Oid, reasons: i32) -> Result<()> {
    let note = |frame: &mut Frame| {
        frame.rewrite = (table, reasons);
        frame.tag
    };
    match with_frame(backend, note) {
        Some(tag) => Box::pin(fire(backend, Event::TableRewrite, tag)).await,
        None => Ok(()),
    }
}

/// Fires the triggers of a new session, in a transaction of their own.
pub async fn on_login(backend: &Rc<Backend>) -> Result<()> {
    if !has_triggers(backend) || functions(backend, Event::Login, "LOGIN").is_empty() {
        return Ok(());
    }
    backend.begin();
    Box::pin(fire(backend, Event::Login, "LOGIN")).await?;
    crate::transaction::commit(backend).await
}

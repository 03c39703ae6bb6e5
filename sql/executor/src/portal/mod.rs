//! Portals: statements that have begun, and give their rows when asked.
//!
//! `DECLARE` makes one and so does the protocol's Bind. They share their names, so `FETCH` can read a portal and
//! Execute a cursor. A portal ends with the subtransaction that made it if that aborts, and else with its transaction,
//! unless it is held: then the commit runs it to its end and keeps the rows.

mod cursor;
mod declare;
mod motion;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use smol_str::SmolStr;
use tuplock_backend::client::Formats;
use tuplock_backend::{Backend, ResultColumn};
use tuplock_base::{Error, Result, bail, error};
use tuplock_catalog::Relation;
use tuplock_catalog::tree::Expr;
use tuplock_lockmgr::Instant;
use tuplock_planner::Plan;
use tuplock_syntax::ast::FetchDirection;
use tuplock_types::Datum;

pub use cursor::Cursor;
use declare::Updatable;
pub use declare::{Options, declare};

use crate::active::ActiveQueries;
use crate::constraints::Deferred;
use crate::prepared::Prepared;

pub struct Portal {
    pub name: String,
    pub text: Arc<str>,
    pub created: Instant,
    pub options: Options,
    pub fields: Option<Rc<[ResultColumn]>>,
    /// What Bind made it from.
    pub prepared: Option<Rc<Prepared>>,
    /// For the log: the name of that statement, and the texts of the values if a setting asks for them.
    pub statement_name: SmolStr,
    pub logged_parameters: Vec<Option<String>>,
    pub was_executed: Cell<bool>,
    pub formats: Formats,
    /// The arguments of a command, as constants.
    pub arguments: Vec<Expr>,
    updatable: Vec<Updatable>,
    /// How many subtransactions enclose the portal, or `None` once it has outlived its transaction.
    depth: Cell<Option<usize>>,
    state: RefCell<State>,
}

enum State {
    /// A command, which runs at the first Execute.
    New,
    Ready(Cursor),
    /// It is running, or it failed while it was.
    Busy,
}

/// A session's portals. The unnamed one comes and goes with every statement, so it is kept apart.
#[derive(Default)]
pub struct Portals {
    unnamed: RefCell<Option<Rc<Portal>>>,
    named: RefCell<BTreeMap<String, Rc<Portal>>>,
}

impl Portal {
    pub fn new(backend: &Backend, name: &str, text: Arc<str>, cursor: Option<Cursor>) -> Portal {
        Portal {
            name: name.into(),
            text,
            created: backend.session.statement_start(),
            options: Options::default(),
            fields: cursor.as_ref().and_then(|it| it.fields.clone()),
            prepared: None,
            statement_name: SmolStr::default(),
            logged_parameters: Vec::new(),
            was_executed: Cell::new(false),
            formats: Formats::new(),
            arguments: Vec::new(),
            updatable: Vec::new(),
            depth: Cell::new(Some(backend.transaction.depth())),
            state: RefCell::new(cursor.map_or(State::New, State::Ready)),
        }
    }

    /// A command that has yet to run has no cursor. The portal is of no use until it gets one [back](Self::rest).
    pub fn take(&self) -> Result<Option<Cursor>> {
        match self.state.replace(State::Busy) {
            State::New => Ok(None),
            State::Ready(cursor) => Ok(Some(cursor)),
            State::Busy => Err(self.cannot_run()),
        }
    }

    pub fn rest(&self, cursor: Cursor) {
        self.state.replace(State::Ready(cursor));
    }

    /// Runs `FETCH`.
    pub async fn fetch(&self, backend: &Rc<Backend>, direction: FetchDirection) -> Result<Vec<Vec<Datum>>> {
        let (mut cursor, mut rows) = (self.take()?.ok_or_else(|| self.cannot_run())?, Vec::new());
        cursor.travel(backend, direction, Some(&mut rows)).await?;
        self.rest(cursor);
        Ok(rows)
    }

    /// Runs `MOVE`, and returns how many rows a fetch would have.
    pub async fn skip(&self, backend: &Rc<Backend>, direction: FetchDirection) -> Result<u64> {
        let mut cursor = self.take()?.ok_or_else(|| self.cannot_run())?;
        let count = cursor.travel(backend, direction, None).await?;
        self.rest(cursor);
        Ok(count)
    }

    /// Reads the rest of its rows, after which it needs no transaction.
    pub async fn hold(&self) -> Result<()> {
        let mut cursor = self.take()?.ok_or_else(|| self.cannot_run())?;
        cursor.store().await?;
        self.rest(cursor);
        Ok(())
    }

    fn plan(&self) -> Option<Rc<Plan>> {
        if let State::Ready(cursor) = &*self.state.borrow() { cursor.plan() } else { None }
    }

    fn cannot_run(&self) -> Error {
        error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "portal \"{}\" cannot be run", self.name)
    }
}

/// Refuses a command that would pull a table or index from under this session's own cursors, running statements or
/// pending checks.
pub fn require_unused(backend: &Backend, relation: &Relation, command: &str) -> Result<()> {
    let is_read = Portals::of(backend).all().iter().filter_map(|it| it.plan()).any(|plan| plan.uses(relation.oid));
    if is_read || ActiveQueries::of(backend).uses(relation.oid) {
        return Err(in_use(relation, command));
    }
    Deferred::of(backend).require_none_on(relation, command)
}

pub fn in_use(relation: &Relation, command: &str) -> Error {
    let name = &relation.name;
    error!(OBJECT_IN_USE, "cannot {command} \"{name}\" because it is being used by active queries in this session")
}

impl Portals {
    #[inline]
    pub fn of(backend: &Backend) -> &Portals {
        backend.session.attached.get()
    }

    pub fn get(&self, name: &str) -> Option<Rc<Portal>> {
        if name.is_empty() { self.unnamed.borrow().clone() } else { self.named.borrow().get(name).cloned() }
    }

    /// As SQL asks for it.
    pub fn cursor(&self, name: &str) -> Result<Rc<Portal>> {
        self.get(name).ok_or_else(|| error!(INVALID_CURSOR_NAME, "cursor \"{name}\" does not exist"))
    }

    pub fn all(&self) -> Vec<Rc<Portal>> {
        self.unnamed.borrow().iter().chain(self.named.borrow().values()).cloned().collect()
    }

    /// The unnamed portal can always be replaced.
    pub fn require_free(&self, name: &str) -> Result<()> {
        if !name.is_empty() && self.named.borrow().contains_key(name) {
            bail!(DUPLICATE_CURSOR, "cursor \"{name}\" already exists");
        }
        Ok(())
    }

    pub fn add(&self, portal: Portal) {
        match portal.name.is_empty() {
            true => self.unnamed.replace(Some(Rc::new(portal))),
            false => self.named.borrow_mut().insert(portal.name.clone(), Rc::new(portal)),
        };
    }

    pub fn close(&self, name: &str) {
        drop(if name.is_empty() { self.unnamed.take() } else { self.named.borrow_mut().remove(name) });
    }

    pub fn close_all(&self) {
        self.retain(|_| false);
    }

    /// Closes the transaction's portals, and runs those that are to be held.
    pub async fn before_commit(&self) -> Result<()> {
        self.retain(|it| it.depth.get().is_none() || it.options.hold && matches!(*it.state.borrow(), State::Ready(_)));
        for portal in self.all().iter().filter(|it| it.depth.get().is_some()) {
            Box::pin(portal.hold()).await?;
        }
        Ok(())
    }

    /// Whether any belongs to the running transaction.
    pub fn has_uncommitted(&self) -> bool {
        self.all().iter().any(|it| it.depth.get().is_some())
    }

    pub fn commit(&self) {
        self.retain(|it| it.depth.take().is_none() || it.options.hold);
    }

    /// Hands the portals of subtransactions to the one that is `depth` deep.
    pub fn release_to(&self, depth: usize) {
        self.all().iter().for_each(|it| it.depth.set(it.depth.get().min(Some(depth))));
    }

    /// Closes those that are at least `depth` deep.
    pub fn abort(&self, depth: usize) {
        self.retain(|it| it.depth.get() < Some(depth));
    }

    fn retain(&self, keeps: impl Fn(&Portal) -> bool) {
        self.unnamed.borrow_mut().take_if(|it| !keeps(it));
        let mut named = self.named.borrow_mut();
        if !named.is_empty() {
            named.retain(|_, it| keeps(it));
        }
    }
}

//! Sends each statement where it belongs, and carries out those that are about the session itself.

use std::rc::Rc;

use smol_str::SmolStr;
use tuplock_analyze::{Parameters, Variables, bind};
use tuplock_backend::client::Format;
use tuplock_backend::set::set_setting;
use tuplock_backend::{Backend, Reply, ResultColumn, notify};
use tuplock_base::{Result, bail, error};
use tuplock_catalog::{NameScope, Timing};
use tuplock_commands::Outcome;
use tuplock_executor::constraints::{self, Mode};
use tuplock_executor::prepared::named::{execute_arguments, find_prepared};
use tuplock_executor::{Cursor, NamedStatements, Portals, Prepared, portal, prepared};
use tuplock_settings::Scope;
use tuplock_syntax::ast::{self, Discard, QualifiedName, Statement};

use super::block::warn_outside_block;
use super::{Session, set};
use crate::system::SequenceMemory;

impl Session {
    /// Runs a statement of the simple protocol to its end, and returns its tag.
    pub(super) async fn run_at_once(&mut self, statement: &Statement, is_worth_keeping: bool) -> Result<SmolStr> {
        let cursor = if prepared::is_plannable(statement) {
            let analyzed = prepared::analyze(&self.backend, statement, &mut Parameters::default()).await?;
            let written = is_worth_keeping.then(|| Box::new(analyzed.query.clone()));
            let planned = Rc::new(analyzed.plan(&self.backend).await?);
            if let Some(written) = written {
                Box::pin(self.plans.learn(&self.backend, &written)).await;
            }
            Cursor::of_plan(&self.backend, planned, Vec::new())?
        } else {
            self.command(statement).await?
        };
        let is_binary = |name| Portals::of(&self.backend).get(name).is_some_and(|it| it.options.binary);
        let formats: &[Format] = match statement {
            Statement::Fetch { cursor, .. } if is_binary(cursor) => &[Format::Binary],
            _ => &[],
        };
        self.send_rows(cursor, formats).await
    }

    /// Sends a cursor's rows to the client, and returns the command tag.
    pub(super) async fn send_rows(&self, mut cursor: Cursor, formats: &[Format]) -> Result<SmolStr> {
        cursor.show_rows_of_rules(&self.backend)?;
        if let Some(fields) = &cursor.fields {
            self.send(Reply::Columns(fields, formats));
        }
        Ok(cursor.fetch(&self.backend, formats, None).await?.unwrap_or_default())
    }

    /// Runs a statement that has no plan.
    pub(super) async fn command(&mut self, statement: &Statement) -> Result<Cursor> {
        let Statement::Transaction(transaction) = statement else {
            return Box::pin(command(&self.backend, statement, None)).await;
        };
        let tag = self.block.run(&self.backend, transaction).await?.unwrap_or(statement.tag());
        self.backend.apply_settings();
        Ok(Cursor::of_rows(None, Vec::new(), tag))
    }
}

/// Runs a statement that has no plan and leaves the transaction block alone, for the client or for a routine.
pub async fn command(backend: &Rc<Backend>, statement: &Statement, variables: Option<&Variables>) -> Result<Cursor> {
    if let Some(command) = lasting_command(statement) {
        backend.session.security.require_unrestricted(format_args!("execute {command}"))?;
    }
    match statement {
        Statement::Set { set, local } => set::run(backend, set, if *local { Scope::Local } else { Scope::Session })?,
        Statement::Show(name) => {
            let (fields, rows) = set::show(backend, name.as_deref())?;
            return Ok(Cursor::of_rows(Some(fields), rows, statement.tag()));
        }
        Statement::Call(call) => {
            let mut cursor = crate::routine::call_cursor(backend, call, variables)?;
            return cursor.start(backend).await.map(|()| cursor);
        }
        Statement::Prepare { name, parameter_types, statement } => {
            prepare(backend, name, parameter_types, statement).await?
        }
        Statement::Execute { name, arguments } => {
            let prepared = find_prepared(backend, name)?;
            let values = execute_arguments(backend, name, &prepared, arguments).await?;
            return Cursor::of_plan(backend, prepared.plan(backend, &values).await?, values);
        }
        Statement::Deallocate(Some(name)) => {
            find_prepared(backend, name)?;
            NamedStatements::of(backend).remove(name);
        }
        Statement::Deallocate(None) => NamedStatements::of(backend).clear(),
        Statement::DeclareCursor(cursor) => portal::declare(backend, cursor, variables).await?,
        Statement::Fetch { cursor, direction } => {
            let portal = Portals::of(backend).cursor(cursor)?;
            return Ok(Cursor::of_fetched(portal.fields.clone(), portal.fetch(backend, *direction).await?));
        }
        Statement::Move { cursor, direction } => {
            let count = Portals::of(backend).cursor(cursor)?.skip(backend, *direction).await?;
            return Ok(Cursor::of_rows(None, Vec::new(), format!("MOVE {count}")));
        }
        Statement::Close(Some(name)) => Portals::of(backend).close(&Portals::of(backend).cursor(name)?.name),
        Statement::Close(None) => Portals::of(backend).close_all(),
        Statement::Listen(channel) => notify::listen(backend, channel),
        Statement::Unlisten(channel) => notify::unlisten(backend, channel.as_deref()),
        Statement::Notify { channel, payload } => notify::notify(backend, channel, payload)?,
        Statement::Discard(what) => discard(backend, *what).await?,
        Statement::SetConstraints { names, deferred } => {
            set_constraints(backend, names, if *deferred { Mode::Deferred } else { Mode::Immediate }).await?
        }
        command => {
            tuplock_executor::observe::note_command(backend, command);
            match tuplock_commands::run(backend, command, variables).await? {
                Outcome::Done => {}
                Outcome::Tagged(tag) => return Ok(Cursor::of_rows(None, Vec::new(), tag)),
                Outcome::Rows(rows) => {
                    return Ok(Cursor::of_rows(tuplock_commands::fields(command), rows, command.tag()));
                }
            }
        }
    }
    Ok(Cursor::of_rows(None, Vec::new(), statement.tag()))
}

/// Returns the command's name if it has a lasting effect on the session, other than a setting that can be restored.
fn lasting_command(statement: &Statement) -> Option<&'static str> {
    Some(match statement {
        Statement::Prepare { .. } => "PREPARE",
        Statement::Deallocate(_) => "DEALLOCATE",
        Statement::Close(_) => "CLOSE",
        Statement::Listen(_) => "LISTEN",
        Statement::Unlisten(_) => "UNLISTEN",
        Statement::Discard(_) => "DISCARD",
        _ => return None,
    })
}

/// The columns that a prepared statement will return, if any.
pub fn fields(backend: &Backend, prepared: &Prepared) -> Result<Option<Rc<[ResultColumn]>>> {
    Ok(match &prepared.statement {
        Some(Statement::Show(name)) => Some(set::show(backend, name.as_deref())?.0.into()),
        Some(Statement::Execute { name, .. }) => find_prepared(backend, name).ok().and_then(|it| it.fields.clone()),
        Some(Statement::Fetch { cursor, .. }) => Portals::of(backend).get(cursor).and_then(|it| it.fields.clone()),
        Some(Statement::Call(_)) => prepared.fields.clone(),
        Some(command) if !prepared::is_plannable(command) => tuplock_commands::fields(command).map(Rc::from),
        _ => prepared.fields.clone(),
    })
}

/// Stores a prepared statement. The unnamed statement is replaced, and any other name must be new.
pub fn keep_prepared(backend: &Backend, name: &str, prepared: Prepared) -> Result<()> {
    let all = NamedStatements::of(backend);
    if !name.is_empty() && all.get(name).is_some() {
        bail!(DUPLICATE_PREPARED_STATEMENT, "prepared statement \"{name}\" already exists");
    }
    all.insert(name.into(), Rc::new(prepared));
    Ok(())
}

async fn prepare(backend: &Backend, name: &str, types: &[ast::TypeName], statement: &Statement) -> Result<()> {
    let types = types.iter().map(|ty| Ok(bind::type_name(backend, ty)?.0)).collect::<Result<_>>()?;
    let text = backend.proc.query().unwrap_or_default();
    let mut prepared = Prepared::new(backend, Some(statement.clone()), text, types).await?;
    prepared.from_sql = true;
    keep_prepared(backend, name, prepared)
}

async fn discard(backend: &Rc<Backend>, what: Discard) -> Result<()> {
    let all = what == Discard::All;
    if all {
        backend.transaction.block.forbid("DISCARD ALL")?;
        set_setting(backend, "session_authorization", None, Scope::Session)?;
        set::run(backend, &ast::Set::ResetAll, Scope::Session)?;
        NamedStatements::of(backend).clear();
        Portals::of(backend).close_all();
        notify::unlisten(backend, None);
        backend.xact.locker().release_session_advisory_locks();
    }
    if what == Discard::Plans {
        NamedStatements::of(backend).all().iter().for_each(|(_, prepared)| prepared.forget_plan());
    }
    if all || what == Discard::Sequences {
        SequenceMemory::of(backend).take();
    }
    if all || what == Discard::Temp { tuplock_commands::drop_temporary(backend).await } else { Ok(()) }
}

async fn set_constraints(backend: &Rc<Backend>, names: &[QualifiedName], mode: Mode) -> Result<()> {
    warn_outside_block(backend, "SET CONSTRAINTS");
    if names.is_empty() {
        return constraints::set_mode(backend, None, mode).await;
    }
    let (catalog, mut found) = (backend.catalog(), Vec::new());
    for name in names {
        let schemas = match &name.schema {
            Some(schema) => backend.find_schema(&catalog, schema).map(|it| it.oid).into_iter().collect(),
            None => backend.search_path(&catalog),
        };
        let in_schema = |schema| {
            let of_table = |table| {
                let triggers = catalog.triggers(table).filter(|it| it.name == name.name).filter_map(|it| it.constraint);
                let own = catalog.constraint_named(table, &name.name).map(|it| (it.oid, it.timing));
                triggers.map(|it| (it.oid, it.timing)).chain(own)
            };
            catalog.referrers(schema).flat_map(|table| of_table(table.oid())).collect::<Vec<_>>()
        };
        let named = schemas.into_iter().map(in_schema).find(|all| !all.is_empty());
        for (constraint, timing) in
            named.ok_or_else(|| error!(UNDEFINED_OBJECT, "constraint \"{}\" does not exist", name.name))?
        {
            if timing == Timing::NotDeferrable && mode == Mode::Deferred {
                bail!(WRONG_OBJECT_TYPE, "constraint \"{}\" is not deferrable", name.name);
            }
            found.push(constraint);
        }
    }
    for constraint in found {
        constraints::set_mode(backend, Some(constraint), mode).await?;
    }
    Ok(())
}

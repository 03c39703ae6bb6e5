//! Starts a server from its data directory, and writes to that directory at a clean stop.

mod format_1;
mod indexes;
mod prepared;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;
use std::thread;

use tuplock_backend::durable::Durable;
use tuplock_backend::durable::commit::{has_stored_keys, keep, log_objects};
use tuplock_backend::durable::stored::{self, relations};
use tuplock_backend::{Backend, Config, Engine, Fact, NoClient, Origin, StartupState};
use tuplock_base::{Oid, Result, error, memory};
use tuplock_catalog::{ClusterCatalog, Persistence, bootstrap};
use tuplock_lockmgr::ProcKind;
use tuplock_storage::StoredKeys;
use tuplock_storage::durable::{Batch, Disk, FORMAT, Kind, Opened};

use crate::STACK_SIZE;
use crate::start::connect;

/// The directory is changed only after all of it has been read.
pub fn open(config: Config, disk: Arc<dyn Disk>) -> Result<Arc<Engine>> {
    // Stored expressions need as much stack as their statements did.
    let thread = thread::Builder::new().stack_size(STACK_SIZE).spawn(memory::inherit(|| recover(config, disk)));
    let thread = thread.map_err(|error| error!(INSUFFICIENT_RESOURCES, "could not start a thread: {error}"))?;
    thread.join().unwrap_or_else(|_| Err(error!(INTERNAL_ERROR, "the data directory could not be loaded")))
}

fn recover(config: Config, disk: Arc<dyn Disk>) -> Result<Arc<Engine>> {
    let mut opened = Opened::new(disk, config.seed as u32)?;
    let mut first_changes = format_1::migrate(&mut opened)?;
    let stored = StartupState::read(&opened, &config, &mut first_changes)?;
    let is_new = stored.is_none();
    let mut engine = Engine::with(stored.unwrap_or_else(|| StartupState::nothing(&config)), config)?;
    let (cluster, mut keys, mut prepared) = (engine.catalog.cluster(), StoredKeys::default(), Vec::new());
    if is_new {
        let shared = cluster.shared.iter().map(|it| (Oid::INVALID, it.oid()));
        let local = cluster.databases.iter().flat_map(|(database, all)| all.iter().map(|it| (*database, it.oid())));
        log_objects(&ClusterCatalog::default(), &cluster, &shared.chain(local).collect(), &mut first_changes);
    } else {
        engine = load_stores(engine, &opened, &mut keys, &mut first_changes)?;
        prepared = prepared::read(&opened, &mut first_changes)?;
        engine.sessions.restore_tallies(Fact::Tallies.read(&opened)?.unwrap_or_default());
        Fact::Tallies.delete(&mut first_changes);
    }
    Fact::Format.put(&mut first_changes, &FORMAT);

    engine.durable = Some(Durable::start(&engine, opened, first_changes, is_new)?);
    let engine = Arc::new(engine);
    let prepared = prepared::restore_rows(&engine, prepared, &mut keys)?;
    let mut cleanup = Batch::default();
    run(&engine, restore_indexes(&engine, &mut keys, &mut cleanup))?;
    prepared.into_iter().try_for_each(|it| run(&engine, it.prepare(&mut keys)))?;
    if let Some(Durable { directory, .. }) = &engine.durable {
        directory.append(cleanup, |_| {})?;
        directory.flush_here()?;
    }
    Ok(engine)
}

fn run<T>(engine: &Engine, work: impl Future<Output = Result<T>>) -> Result<T> {
    engine.clock.block_on(work).unwrap_or_else(|stuck| Err(error!(INTERNAL_ERROR, "{stuck}")))
}

pub fn worker(engine: &Arc<Engine>, database: Oid) -> Rc<Backend> {
    let (kind, login, client) = (ProcKind::Client, bootstrap::SUPERUSER, Rc::new(NoClient));
    connect(engine, Origin { kind, database, login, address: None, client }, None)
}

/// Unlogged relations have rows and keys only after a clean stop. `cleanup` removes those from the directory, so that a
/// crash does not bring them back.
fn load_stores(engine: Engine, opened: &Opened, keys: &mut StoredKeys, cleanup: &mut Batch) -> Result<Engine> {
    let (cluster, engine) = (engine.catalog.cluster(), Arc::new(engine));
    let (backend, mut heaps, mut kept_keys) = (worker(&engine, Oid::INVALID), BTreeMap::new(), BTreeSet::new());
    for (_, relation) in relations(&cluster) {
        for (store, xact) in
            relation.store.iter().flat_map(|store| backend.stores().holders().map(|node| (*store, &node.xact)))
        {
            if relation.has_heap() {
                heaps.insert(xact.node().rows_of(store), (relation, xact, xact.restore_heap(store)));
            } else {
                xact.restore_btree(store);
                kept_keys.extend((relation.persistence == Persistence::Permanent).then(|| xact.node().keys_of(store)));
            }
        }
    }
    opened.read(Kind::LAST, |space, id, value| {
        match heaps.get(&space) {
            Some((_, xact, heap)) => heap.restore_row(xact, id, value)?,
            None if space.kind == Kind::Entries => keys.add(space, id, value),
            None => {}
        }
        Ok(())
    })?;
    for (space, (relation, xact, heap)) in heaps {
        heap.finish_restoring(xact);
        if relation.persistence == Persistence::Permanent { heap.keep() } else { cleanup.clear(space) }
    }
    keys.spaces().filter(|space| !kept_keys.contains(space)).for_each(|space| cleanup.clear(space));
    drop(backend);
    Arc::into_inner(engine).ok_or_else(|| error!(INTERNAL_ERROR, "the server is in use before its start"))
}

async fn restore_indexes(engine: &Arc<Engine>, keys: &mut StoredKeys, cleanup: &mut Batch) -> Result<()> {
    let cluster = engine.catalog.cluster();
    let all: Vec<_> = relations(&cluster).filter(|(_, it)| it.as_index().is_some() && it.store.is_some()).collect();
    for of_database in all.chunk_by(|a, b| a.0 == b.0) {
        let (backend, mut lost) = (worker(engine, of_database[0].0), Vec::new());
        backend.begin();
        for (_, index) in of_database {
            indexes::restore(&backend, index, keys, cleanup).await?;
            if backend.btree(index)?.is_lost() {
                lost.push(index);
            } else if has_stored_keys(index) && index.persistence == Persistence::Permanent {
                backend.stores().holders().try_for_each(|node| node.btree(index).map(|it| it.keep()))?;
            }
        }
        // Lost indexes come last, since their expressions may search the other indexes.
        for index in lost {
            indexes::compute_if_lost(&backend, index).await?;
            if index.persistence == Persistence::Permanent {
                keep(&backend, index, cleanup).await?;
            }
            backend.roll_back();
            backend.begin();
        }
    }
    Ok(())
}

/// Stores what survives only a clean stop: unlogged relations, the exact position of each sequence, and the counts of
/// what sessions have done. All sessions must have ended.
pub fn close(engine: &Arc<Engine>) -> Result<()> {
    let Some(durable) = &engine.durable else { return Ok(()) };
    let (cluster, mut changes) = (engine.catalog.cluster(), Batch::default());
    Fact::Tallies.put(&mut changes, &engine.sessions.retired_tallies());
    let backend = worker(engine, Oid::INVALID);
    for (database, relation) in relations(&cluster) {
        match (relation.as_sequence(), relation.persistence) {
            (_, Persistence::Temporary) | (None, Persistence::Permanent) => {}
            (Some(sequence), _) => stored::put_counter(&mut changes, database, sequence, *sequence.counter.lock()),
            (None, Persistence::Unlogged) => run(engine, keep(&backend, relation, &mut changes))?,
        }
    }
    run(engine, prepared::dump_unlogged(engine, &mut changes))?;
    durable.append(engine, changes)?;
    durable.directory.close()
}

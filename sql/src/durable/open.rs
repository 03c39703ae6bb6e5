//! Starts a server from its data directory, and leaves that as a clean stop should.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use tuplock_base::{Oid, Result, error, memory};
use tuplock_lockmgr::ProcKind;
use tuplock_storage::durable::{Batch, Disk, Kind, Opened, Writers};

use super::commit::log_objects;
use super::stored::{self, Stored};
use super::{Durable, Reporter, prepared};
use crate::backend::{Backend, Origin};
use crate::catalog::overlay::Cluster;
use crate::catalog::relation::Statistics;
use crate::catalog::{IndexState, Object, Persistence, Relation, bootstrap};
use crate::client::NoClient;
use crate::engine::{Config, Engine};
use crate::{STACK_SIZE, commands};

/// The directory is changed only after all of it has been read.
pub fn open(config: Config, disk: Arc<dyn Disk>) -> Result<Arc<Engine>> {
    // Stored expressions need as much stack as their statements did.
    let thread = thread::Builder::new().stack_size(STACK_SIZE).spawn(memory::inherit(|| recover(config, disk)));
    let thread = thread.map_err(|error| error!(INSUFFICIENT_RESOURCES, "could not start a thread: {error}"))?;
    thread.join().unwrap_or_else(|_| Err(error!(INTERNAL_ERROR, "the data directory could not be loaded")))
}

fn recover(config: Config, disk: Arc<dyn Disk>) -> Result<Arc<Engine>> {
    let (opened, mut first_changes) = (Opened::new(disk, config.seed as u32)?, Batch::default());
    let stored = Stored::read(&opened, &config, &mut first_changes)?;
    let is_new = stored.is_none();
    let mut engine = Engine::with(stored.unwrap_or_else(|| Stored::nothing(&config)), config)?;
    let cluster = engine.catalog.cluster();
    if is_new {
        let shared = cluster.shared.iter().map(|it| (Oid::INVALID, it.oid()));
        let local = cluster.databases.iter().flat_map(|(database, all)| all.iter().map(|it| (*database, it.oid())));
        log_objects(&Cluster::default(), &cluster, &shared.chain(local).collect(), &mut first_changes)?;
    } else {
        engine = load_rows(engine, &opened, &mut first_changes)?;
    }

    let prepared = if is_new { Vec::new() } else { prepared::read(&opened, &mut first_changes)? };

    let (settings, log) = (engine.settings.clone(), engine.log.clone());
    let reporter = Arc::new(Reporter { settings, log, failure: Default::default() });
    let writers = if engine.clock.is_simulated() { Writers::Callers } else { Writers::Threads };
    let directory = opened.start(reporter.clone(), writers)?;
    directory.append(first_changes, |_| Ok(()))?;
    directory.flush_here()?;
    engine.durable = Some(Durable { directory, logged: Mutex::new(cluster), is_new, reporter });
    let engine = Arc::new(engine);
    let prepared = prepared::restore_rows(&engine, prepared)?;
    run(&engine, build_indexes(&engine))?;
    prepared.into_iter().try_for_each(|it| run(&engine, it.prepare()))?;
    Ok(engine)
}

fn run<T>(engine: &Engine, work: impl Future<Output = Result<T>>) -> Result<T> {
    engine.clock.block_on(work).unwrap_or_else(|stuck| Err(error!(INTERNAL_ERROR, "{stuck}")))
}

pub fn worker(engine: &Arc<Engine>, database: Oid) -> Rc<Backend> {
    let (kind, login, client) = (ProcKind::Client, bootstrap::SUPERUSER, Rc::new(NoClient));
    Backend::new(engine, Origin { kind, database, login, address: None, client })
}

fn relations(cluster: &Cluster) -> impl Iterator<Item = (Oid, &Arc<Relation>)> {
    let databases = cluster.databases.iter();
    databases.flat_map(|(database, all)| all.iter().filter_map(Object::as_relation).map(|it| (*database, it)))
}

/// Unlogged tables have rows only after a clean stop, and `cleanup` sees that a crash does not bring those back.
fn load_rows(engine: Engine, opened: &Opened, cleanup: &mut Batch) -> Result<Engine> {
    let (cluster, engine) = (engine.catalog.cluster(), Arc::new(engine));
    let (backend, mut heaps) = (worker(&engine, Oid::INVALID), BTreeMap::new());
    for (_, relation) in relations(&cluster) {
        for (store, xact) in
            relation.store.iter().flat_map(|store| backend.with_workers().map(|node| (*store, &node.xact)))
        {
            if relation.has_heap() {
                *relation.statistics.lock() = Statistics::default();
                heaps.insert(xact.node().rows_of(store), (relation, xact, xact.restore_heap(store)));
            } else {
                xact.restore_btree(store);
            }
        }
    }
    opened.read(Kind::LAST, |space, id, value| match heaps.get(&space) {
        Some((_, xact, heap)) => heap.restore_row(xact, id, value),
        None => Ok(()),
    })?;
    for (space, (relation, xact, heap)) in heaps {
        heap.finish_restoring(xact);
        let (pages, rows) = (heap.page_count(), heap.stats().live_tuples);
        if rows > 0 {
            let mut sum = relation.statistics.lock();
            *sum = Statistics { pages: sum.pages + pages, tuples: Some(sum.tuples.unwrap_or(0.0) + rows as f64) };
        }
        if relation.persistence == Persistence::Permanent { heap.keep() } else { cleanup.clear(space) }
    }
    drop(backend);
    Arc::into_inner(engine).ok_or_else(|| error!(INTERNAL_ERROR, "the server is in use before its start"))
}

/// Those on plain columns come first, since another's expression may read a table.
async fn build_indexes(engine: &Arc<Engine>) -> Result<()> {
    let cluster = engine.catalog.cluster();
    let mut indexes: Vec<_> =
        relations(&cluster).filter_map(|(database, it)| Some((database, it, it.as_index()?))).collect();
    indexes.retain(|(_, it, index)| it.store.is_some() && index.state >= IndexState::Ready);
    indexes.sort_by_key(|(_, _, index)| index.predicate.is_some() || index.key_columns().is_none());
    for of_database in indexes.chunk_by(|a, b| a.0 == b.0) {
        let backend = worker(engine, of_database[0].0);
        for (_, index, _) in of_database {
            commands::restore_index(&backend, index).await?;
        }
    }
    Ok(())
}

/// Stores what only a clean stop keeps: the rows of unlogged tables, and exactly where each sequence stands.
pub fn close(engine: &Arc<Engine>, durable: &Durable) -> Result<()> {
    let (cluster, backend, mut changes) = (engine.catalog.cluster(), worker(engine, Oid::INVALID), Batch::default());
    for (database, relation) in relations(&cluster).filter(|(_, it)| it.persistence != Persistence::Temporary) {
        if let Some(sequence) = relation.as_sequence() {
            stored::put_counter(&mut changes, database, sequence, *sequence.counter.lock())?;
        } else if relation.has_heap() && relation.persistence == Persistence::Unlogged {
            for node in backend.with_workers() {
                run(engine, node.heap(relation)?.dump(&node.xact, &mut changes))?;
            }
        }
    }
    durable.append(engine, changes)?;
    durable.directory.close()
}

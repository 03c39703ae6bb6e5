//! The entries that are JSON: how they are written, and the server that they describe.

use std::collections::BTreeMap;
use std::sync::Arc;

use tuplock_base::{Oid, Result, error};
use tuplock_catalog::stored::unreadable;
use tuplock_catalog::{
    ClusterCatalog, Counter, Object, Objects, Relation, Sequence, Statistics, StoredForm, bootstrap, initial,
};
use tuplock_storage::durable::{Batch, Kind, Opened, Space};
use tuplock_storage::{NodeConfig, StoreId};

use crate::engine::Config;

/// The ids in [`Kind::Server`].
#[derive(Clone, Copy)]
pub enum Fact {
    /// The number of segments. This is written last at the first start.
    Segments = 1,
    NextOid = 2,
    Settings = 3,
    /// The format of the entries. Format 1 does not record it.
    Format = 4,
    /// The counts behind `pg_stat_user_tables` and its kin, from a clean stop to the next start.
    Tallies = 5,
}

impl Fact {
    const SPACE: Space = Space::of(Kind::Server, 0);

    pub fn put(self, changes: &mut Batch, value: &impl StoredForm) {
        put(changes, Fact::SPACE, self as u64, value);
    }

    pub fn read<T: StoredForm>(self, opened: &Opened) -> Result<Option<T>> {
        let mut found = None;
        opened.read(Kind::Server, |_, id, value| {
            if id == self as u64 {
                found = Some(T::from_bytes(value)?);
            }
            Ok(())
        })?;
        Ok(found)
    }

    pub fn delete(self, changes: &mut Batch) {
        changes.delete(Fact::SPACE, self as u64);
    }
}

pub fn put(changes: &mut Batch, space: Space, id: u64, value: &impl StoredForm) {
    changes.put(space, id, &[&value.to_bytes()]);
}

/// [`Oid::INVALID`] stands for the objects that all databases share.
pub(crate) fn objects_of(database: Oid) -> Space {
    Space::of(Kind::Catalog, database.0.into())
}

pub(crate) fn sequences_of(database: Oid) -> Space {
    Space::of(Kind::Sequences, database.0.into())
}

pub fn statistics_of(database: Oid) -> Space {
    Space::of(Kind::Statistics, database.0.into())
}

/// System relations and domains are made at each start, so that a newer server has its own. A relation is stored only
/// for its grants and its comments.
pub(crate) fn is_as_built(object: &Object) -> bool {
    let has_comments = |it: &Relation| it.comment.is_some() || it.columns.iter().any(|it| it.comment.is_some());
    object.oid() < Oid::FIRST_USER
        && match object {
            Object::Relation(it) => it.acl.is_none() && !has_comments(it),
            other => matches!(other, Object::DataType(_) | Object::Constraint(_)),
        }
}

pub(crate) fn put_object(changes: &mut Batch, database: Oid, object: &Object) {
    let space = objects_of(if object.namespace().is_shared() { Oid::INVALID } else { database });
    put(changes, space, object.oid().0.into(), object);
}

pub fn put_counter(changes: &mut Batch, database: Oid, sequence: &Sequence, counter: Counter) {
    put(changes, sequences_of(database), sequence.counter_id.0, &counter);
}

/// Statistics hold only for as long as the relation has the same store.
pub(crate) fn put_statistics(changes: &mut Batch, database: Oid, relation: &Relation) {
    put(changes, statistics_of(database), relation.oid.0.into(), &(relation.store, *relation.statistics.lock()));
}

/// What a server starts from, its rows aside.
pub struct StartupState {
    pub cluster: ClusterCatalog,
    pub settings: Vec<(String, String)>,
    pub next_oid: Oid,
    /// Each node has its own.
    pub counters: Vec<NodeConfig>,
}

impl StartupState {
    pub fn nothing(config: &Config) -> StartupState {
        let cluster = initial::cluster(!config.segments.is_empty(), config.locale);
        let counters =
            (0..=config.segments.len() as u16).map(|number| NodeConfig { number, ..config.counters }).collect();
        StartupState { cluster, settings: Vec::new(), next_oid: Oid::FIRST_USER, counters }
    }

    /// There is nothing to read until a first start has finished. `cleanup` removes what is no longer of use.
    pub fn read(opened: &Opened, config: &Config, cleanup: &mut Batch) -> Result<Option<StartupState>> {
        let Some(made) = Fact::Segments.read::<u16>(opened)? else {
            let mut last = None;
            opened.read(Kind::LAST, |space, _, _| {
                if last.replace(space) != Some(space) {
                    cleanup.clear(space);
                }
                Ok(())
            })?;
            return Ok(None);
        };
        if usize::from(made) != config.segments.len() {
            let hint = if made == 0 {
                "Start it without --segments.".into()
            } else {
                format!("Start it with --segments {made}.")
            };
            let error = error!(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                "the data directory has {made} segments, not {}",
                config.segments.len()
            );
            return Err(error.hint(hint));
        }
        let (mut stored, mut objects) = (StartupState::nothing(config), BTreeMap::<Oid, Objects>::new());
        stored.next_oid = Fact::NextOid.read(opened)?.unwrap_or(stored.next_oid);
        stored.settings = Fact::Settings.read(opened)?.unwrap_or_default();
        let (mut counters, mut statistics) = (BTreeMap::new(), BTreeMap::new());
        opened.read(Kind::Statistics, |space, id, value| {
            match space.kind {
                Kind::Server if id <= Fact::Tallies as u64 => {}
                Kind::Counters => {
                    let read = NodeConfig::stored(space.node, value).ok_or_else(|| unreadable("counters"))?;
                    stored.counters.iter_mut().filter(|it| it.number == space.node).for_each(|it| *it = read);
                }
                Kind::Catalog => objects.entry(Oid(space.number as u32)).or_default().put(Object::from_bytes(value)?),
                Kind::Sequences => _ = counters.insert((space, id), Counter::from_bytes(value)?),
                Kind::Prepared | Kind::PreparedRows | Kind::PreparedEntries => {}
                Kind::Statistics => {
                    statistics.insert((space, id), <(Option<StoreId>, Statistics)>::from_bytes(value)?);
                }
                _ => return Err(unreadable(format!("entry {id} of {space:?}"))),
            }
            Ok(())
        })?;
        stored.cluster = with_built_ins(objects, &stored.cluster);
        for (database, relation) in relations(&stored.cluster) {
            if let Some(sequence) = relation.as_sequence()
                && let Some(counter) = counters.remove(&(sequences_of(database), sequence.counter_id.0))
            {
                *sequence.counter.lock() = counter;
            }
            let counted = statistics.remove(&(statistics_of(database), relation.oid.0.into()));
            if let Some((_, counted)) = counted.filter(|(store, _)| *store == relation.store) {
                *relation.statistics.lock() = counted;
            }
        }
        counters.into_keys().chain(statistics.into_keys()).for_each(|(space, id)| cleanup.delete(space, id));
        Ok(Some(stored))
    }
}

/// Adds what every server of this version has, and no user can have dropped.
fn with_built_ins(mut stored: BTreeMap<Oid, Objects>, new: &ClusterCatalog) -> ClusterCatalog {
    let complete = |mut objects: Objects, built_in: &Objects| {
        for object in built_in.iter().filter(|it| it.as_database().is_none() && it.oid() != bootstrap::PUBLIC_SCHEMA) {
            match (objects.get(object.oid()), object) {
                (None, _) => objects.put(object.clone()),
                (Some(Object::Relation(stored)), Object::Relation(current)) => {
                    let (acl, comment) = (stored.acl.clone(), stored.comment.clone());
                    let mut relation = Relation { acl, comment, ..Relation::clone(current) };
                    for column in &mut relation.columns {
                        column.comment =
                            stored.column_named(&column.name).and_then(|it| stored.columns[it].comment.clone());
                    }
                    objects.put(relation.into());
                }
                _ => {}
            }
        }
        objects
    };
    let shared = complete(stored.remove(&Oid::INVALID).unwrap_or_default(), &new.shared);
    let template = new.databases.values().next().cloned().unwrap_or_default();
    let databases = shared.iter().filter_map(Object::as_database);
    let databases =
        databases.map(|it| (it.oid, complete(stored.remove(&it.oid).unwrap_or_default(), &template))).collect();
    ClusterCatalog { shared, databases }
}

/// All relations, each with its database.
pub fn relations(cluster: &ClusterCatalog) -> impl Iterator<Item = (Oid, &Arc<Relation>)> {
    let databases = cluster.databases.iter();
    databases.flat_map(|(database, all)| all.iter().filter_map(Object::as_relation).map(|it| (*database, it)))
}

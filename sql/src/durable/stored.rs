//! The entries that are JSON: how they are written, and the server that they describe.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tuplock_base::{Error, Oid, Result, error};
use tuplock_storage::durable::{Batch, Kind, Opened, Space};
use tuplock_storage::{NodeConfig, StoreId};

use crate::catalog::overlay::Cluster;
use crate::catalog::sequence::{Counter, Sequence};
use crate::catalog::{Object, Objects, bootstrap};
use crate::engine::Config;

/// The ids in [`Kind::Server`].
#[derive(Clone, Copy)]
pub enum Fact {
    /// How many there are. This is written last at the first start.
    Segments = 1,
    NextOid = 2,
    Settings = 3,
}

impl Fact {
    pub fn put(self, changes: &mut Batch, value: &impl Serialize) -> Result<()> {
        put(changes, Space::of(Kind::Server, 0), self as u64, value)
    }
}

pub fn put(changes: &mut Batch, space: Space, id: u64, value: &impl Serialize) -> Result<()> {
    let json =
        serde_json::to_vec(value).map_err(|error| error!(INTERNAL_ERROR, "could not store an object: {error}"))?;
    changes.put(space, id, &[&json]);
    Ok(())
}

pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    // An expression nests as deeply as its statement did.
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).map_err(unreadable)
}

fn unreadable(cause: impl ToString) -> Error {
    error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "the data directory holds something that this version cannot read")
        .detail(cause.to_string())
        .hint("Use the tuplock that wrote it, or a newer one.")
}

/// [`Oid::INVALID`] stands for the objects that all databases share.
pub fn objects_of(database: Oid) -> Space {
    Space::of(Kind::Catalog, database.0.into())
}

pub fn sequences_of(database: Oid) -> Space {
    Space::of(Kind::Sequences, database.0.into())
}

/// System relations are made at each start, so that a newer server has its own.
pub fn is_built_in(object: &Object) -> bool {
    object.oid() < Oid::FIRST_USER && object.as_relation().is_some()
}

pub fn put_object(changes: &mut Batch, database: Oid, object: &Object) -> Result<()> {
    let space = objects_of(if object.namespace().is_shared() { Oid::INVALID } else { database });
    put(changes, space, object.oid().0.into(), object)
}

pub fn put_counter(changes: &mut Batch, database: Oid, sequence: &Sequence, counter: Counter) -> Result<()> {
    put(changes, sequences_of(database), sequence.counter_id.0, &counter)
}

/// What a server starts from, its rows aside.
pub struct Stored {
    pub cluster: Cluster,
    pub settings: Vec<(String, String)>,
    pub next_oid: Oid,
    /// For each node.
    pub counters: Vec<NodeConfig>,
}

impl Stored {
    pub fn nothing(config: &Config) -> Stored {
        let cluster = bootstrap::cluster(!config.segments.is_empty());
        let counters =
            (0..=config.segments.len() as u16).map(|number| NodeConfig { number, ..config.counters }).collect();
        Stored { cluster, settings: Vec::new(), next_oid: Oid::FIRST_USER, counters }
    }

    /// Nothing, unless a first start was finished. What is no longer of use is removed by `cleanup`.
    pub fn read(opened: &Opened, config: &Config, cleanup: &mut Batch) -> Result<Option<Stored>> {
        let (mut stored, mut segments) = (Stored::nothing(config), None::<u16>);
        let (mut objects, mut counters) = (BTreeMap::<Oid, Objects>::new(), BTreeMap::new());
        opened.read(Kind::Sequences, |space, id, value| {
            let database = Oid(space.number as u32);
            match space.kind {
                Kind::Server if id == Fact::Segments as u64 => segments = Some(parse(value)?),
                Kind::Server if id == Fact::NextOid as u64 => stored.next_oid = parse(value)?,
                Kind::Server if id == Fact::Settings as u64 => stored.settings = parse(value)?,
                Kind::Counters => {
                    let read = NodeConfig::stored(space.node, value).ok_or_else(|| unreadable("counters"))?;
                    stored.counters.iter_mut().filter(|it| it.number == space.node).for_each(|it| *it = read);
                }
                Kind::Catalog => objects.entry(database).or_default().put(parse(value)?),
                Kind::Sequences => _ = counters.insert((database, StoreId(id)), parse::<Counter>(value)?),
                _ => return Err(unreadable(format!("entry {id} of {space:?}"))),
            }
            Ok(())
        })?;
        if segments.is_none() {
            let mut last = None;
            opened.read(Kind::LAST, |space, _, _| {
                if last.replace(space) != Some(space) {
                    cleanup.clear(space);
                }
                Ok(())
            })?;
            return Ok(None);
        }
        if let Some(made) = segments.filter(|made| usize::from(*made) != config.segments.len()) {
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
        stored.cluster = with_built_ins(objects, &stored.cluster);
        for (database, objects) in &stored.cluster.databases {
            for sequence in objects.iter().filter_map(|it| it.as_relation()?.as_sequence()) {
                if let Some(counter) = counters.remove(&(*database, sequence.counter_id)) {
                    *sequence.counter.lock() = counter;
                }
            }
        }
        counters.into_keys().for_each(|(database, id)| cleanup.delete(sequences_of(database), id.0));
        Ok(Some(stored))
    }
}

/// Adds what every server of this version has, and no user can have dropped.
fn with_built_ins(mut stored: BTreeMap<Oid, Objects>, new: &Cluster) -> Cluster {
    let complete = |mut objects: Objects, built_in: &Objects| {
        for object in built_in.iter().filter(|it| it.as_database().is_none() && it.oid() != bootstrap::PUBLIC_SCHEMA) {
            if !objects.contains(object.oid()) {
                objects.put(object.clone());
            }
        }
        objects
    };
    let shared = complete(stored.remove(&Oid::INVALID).unwrap_or_default(), &new.shared);
    let template = new.databases.values().next().cloned().unwrap_or_default();
    let databases = shared.iter().filter_map(Object::as_database);
    let databases =
        databases.map(|it| (it.oid, complete(stored.remove(&it.oid).unwrap_or_default(), &template))).collect();
    Cluster { shared, databases }
}

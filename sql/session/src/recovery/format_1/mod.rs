//! The migration from format 1 to format 2. It reads JSON and bytes as format 1 has them, and none of today's objects.
//!
//! - Format 1 numbered the built-in functions by their place in a list. Values of `regproc` and `regprocedure` get
//!   PostgreSQL's oids instead, in rows and in the catalog.
//! - It counted each table at the start. Those counts are stored now.
//! - It stored no index keys. A start computes and stores whatever keys it does not find, so nothing is done here.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};
use tuplock_backend::Fact;
use tuplock_backend::durable::stored;
use tuplock_base::{Oid, Result};
use tuplock_catalog::StoredForm;
use tuplock_catalog::stored::unreadable;
use tuplock_storage::durable::{Batch, Kind, Opened, Space};
use tuplock_types::{Array, Datum, Record, Type, row};

/// The number of bytes before the values in a row, and in a prepared transaction's tuple.
const ROW_HEADER: usize = 10;
const PREPARED_HEADER: usize = 34 + ROW_HEADER;

/// PostgreSQL's oid for each function, in the order of format 1, which counts from 1.
static FUNCTION_OIDS: LazyLock<Vec<i64>> =
    LazyLock::new(|| include_str!("function_oids.txt").split_whitespace().flat_map(str::parse).collect());

#[derive(Default)]
struct Tables {
    /// The types of each store's columns, if any of them can hold a function.
    columns: BTreeMap<u64, Vec<Type>>,
    /// The types of each partitioned table's key, by its oid.
    partition_keys: BTreeMap<u64, Vec<Type>>,
}

/// Returns the changes that make a directory one of format 2. `opened` then reads as if they were made.
pub fn migrate(opened: &mut Opened) -> Result<Batch> {
    let mut changes = Batch::default();
    if Fact::Format.read::<u32>(opened)?.is_some() {
        return Ok(changes);
    }
    let (mut tables, mut entries) = (Tables::default(), Vec::new());
    opened.read(Kind::Prepared, |space, id, value| {
        if matches!(space.kind, Kind::Catalog | Kind::Prepared) {
            entries.push((space, id, Value::from_bytes(value)?));
        }
        Ok(())
    })?;
    for (_, _, entry) in &mut entries {
        each_object(entry, &mut |object| tables.note(object))?;
    }
    let counts = migrate_rows(opened, &tables, &mut changes)?;
    for (space, id, entry) in &mut entries {
        let before = entry.clone();
        each_object(entry, &mut |object| tables.migrate(object))?;
        if *entry != before {
            stored::put(&mut changes, *space, *id, entry);
        }
        let store = &entry["Relation"]["store"];
        if let Some((pages, rows)) = store.as_u64().and_then(|store| counts.get(&store)) {
            let statistics = json!([store, { "pages": pages, "tuples": rows }]);
            stored::put(&mut changes, stored::statistics_of(Oid(space.number as u32)), *id, &statistics);
        }
    }
    opened.amend(&changes);
    Ok(changes)
}

/// Returns the pages and the rows of each store, on all nodes together.
fn migrate_rows(opened: &Opened, tables: &Tables, changes: &mut Batch) -> Result<BTreeMap<u64, (u64, u64)>> {
    let mut on_nodes = BTreeMap::<Space, (u64, u64)>::new();
    opened.read(Kind::Rows, |space, id, value| {
        let (store, header) = match (space.kind, value.first_chunk()) {
            (Kind::PreparedRows, Some(store)) => (u64::from_le_bytes(*store), PREPARED_HEADER),
            (Kind::Rows, _) => {
                let (pages, rows) = on_nodes.entry(space).or_default();
                (*pages, *rows) = ((id >> 16) + 1, *rows + 1);
                (space.number, ROW_HEADER)
            }
            _ => return Ok(()),
        };
        let Some(types) = tables.columns.get(&store) else { return Ok(()) };
        let (header, old) = value.split_at_checked(header).ok_or_else(|| unreadable("A row is too short."))?;
        let new = row::to_bytes(&renumbered_all(row::Reader::new(old), types.iter().copied())?);
        if new != old {
            changes.put(space, id, &[header, &new]);
        }
        Ok(())
    })?;
    let mut counts = BTreeMap::<u64, (u64, u64)>::new();
    for (space, (pages, rows)) in on_nodes {
        let sum = counts.entry(space.number).or_default();
        *sum = (sum.0 + pages, sum.1 + rows);
    }
    Ok(counts)
}

/// Visits every JSON object in a value, at any depth.
fn each_object(value: &mut Value, visit: &mut impl FnMut(&mut Value) -> Result<()>) -> Result<()> {
    if value.is_object() {
        visit(value)?;
    }
    match value {
        Value::Object(fields) => fields.values_mut().try_for_each(|it| each_object(it, visit)),
        Value::Array(items) => items.iter_mut().try_for_each(|it| each_object(it, visit)),
        _ => Ok(()),
    }
}

/// Reads the types from a list of columns or expressions.
fn types_of(list: &Value) -> Result<Vec<Type>> {
    list.as_array().into_iter().flatten().map(|it| Type::read(&it["ty"])).collect()
}

impl Tables {
    fn note(&mut self, object: &Value) -> Result<()> {
        if let Some(store) = object["store"].as_u64() {
            let types = types_of(&object["columns"])?;
            // A prepared transaction may have added columns.
            let is_newest = self.columns.get(&store).is_none_or(|known| known.len() <= types.len());
            if is_newest && types.iter().map(|ty| ty.innermost()).any(|ty| names_function(ty) || ty.is_row()) {
                self.columns.insert(store, types);
            }
        }
        if let (Some(oid), Some(keys)) = (object["oid"].as_u64(), object.pointer("/kind/Table/partition_key/keys")) {
            self.partition_keys.insert(oid, types_of(keys)?);
        }
        Ok(())
    }

    /// The catalog holds values in constants, in the columns that older rows lack, and in the bounds of partitions.
    fn migrate(&self, object: &mut Value) -> Result<()> {
        for path in ["/kind/Const", "/missing"] {
            let ty = object["ty"].clone();
            object.pointer_mut(path).map_or(Ok(()), |value| renumber_stored(value, Type::read(&ty)?))?;
        }
        let key = object["parents"][0].as_u64().and_then(|parent| self.partition_keys.get(&parent));
        let Some((key, bound)) = key.zip(object.pointer_mut("/kind/Table/partition/bound")) else { return Ok(()) };
        for path in ["/List", "/Range/from", "/Range/to"] {
            let values = bound.pointer_mut(path).and_then(Value::as_array_mut).into_iter().flatten();
            for (value, ty) in values.zip(key.iter().cycle()) {
                let value = if value.is_array() { Some(value) } else { value.get_mut("Value") };
                value.map_or(Ok(()), |value| renumber_stored(value, *ty))?;
            }
        }
        Ok(())
    }
}

fn names_function(ty: Type) -> bool {
    matches!(ty.base(), Type::REGPROC | Type::REGPROCEDURE)
}

fn renumber_stored(value: &mut Value, ty: Type) -> Result<()> {
    *value = renumbered(Datum::read(value)?, ty)?.write();
    Ok(())
}

fn renumbered_all(values: impl Iterator<Item = Datum>, types: impl Iterator<Item = Type>) -> Result<Vec<Datum>> {
    values.zip(types).map(|(value, ty)| renumbered(value, ty)).collect()
}

fn renumbered(value: Datum, ty: Type) -> Result<Datum> {
    Ok(match value {
        Datum::Int(oid) if names_function(ty) => {
            let new = usize::try_from(oid - 1).ok().and_then(|place| FUNCTION_OIDS.get(place));
            Datum::Int(*new.unwrap_or(&oid))
        }
        Datum::Array(array) => {
            let values = renumbered_all(array.values().iter().cloned(), std::iter::repeat(array.element()))?;
            Array::shaped(array.element(), array.dimensions(), values)?.into()
        }
        Datum::Record(record) => {
            let values = renumbered_all(record.values().iter().cloned(), record.fields().iter().map(|it| it.ty))?;
            Record::new(record.fields().into(), values)?.into()
        }
        other => other,
    })
}

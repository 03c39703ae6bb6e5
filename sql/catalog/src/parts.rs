//! Oids for things that have their own rows in PostgreSQL's catalogs, but are parts of other objects here.

use tuplock_base::Oid;

use crate::data_type::definer;
use crate::{Catalog, Object};

/// The bits of a [`part_oid`] that number the part, and those that it keeps of the whole.
const PART_BITS: u32 = 11;

const WHOLE_BITS: u32 = 20;

/// The part number of a view's rule. The other parts of a relation are the defaults of its columns.
pub const RULE: usize = 2047;

/// Makes an oid for a part that has its own row on PostgreSQL. The result is above the oids of all objects.
pub fn part_oid(whole: Oid, part: usize) -> Oid {
    Oid(1 << 31 | whole.0 << PART_BITS | part as u32 & ((1 << PART_BITS) - 1))
}

pub fn part_number(oid: Oid) -> Option<usize> {
    (oid.0 >> 31 == 1).then_some(oid.0 as usize & ((1 << PART_BITS) - 1))
}

/// The object with this oid, or those that it may be a part of.
pub fn wholes_of(catalog: &Catalog, oid: Oid) -> impl Iterator<Item = &Object> {
    let first = oid.0 >> PART_BITS & ((1 << WHOLE_BITS) - 1);
    let wholes = (oid.0 >> 31 == 1).then(|| (first..=catalog.last_oid().0).step_by(1 << WHOLE_BITS).map(Oid));
    let definer = (!catalog.local.contains(oid)).then(|| catalog.type_by_oid(oid)).flatten().and_then(definer);
    [oid]
        .into_iter()
        .chain(definer)
        .chain(wholes.into_iter().flatten())
        .filter_map(|oid| catalog.get(oid))
        .chain(catalog.large_object(oid))
}

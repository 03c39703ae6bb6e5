//! The kinds of index, and what each can do.
//!
//! Only a B-tree has entries. The others are defined, locked and maintained as on PostgreSQL, and computing their keys
//! can fail as it does there, but the planner reads the table instead. None of them can be unique, so no check needs one.

use OptionValues::*;
use tuplock_base::{Oid, Result, bail};

use crate::{Type, Typmod, extension};

#[derive(Debug)]
pub struct IndexMethod {
    pub oid: Oid,
    pub name: &'static str,
    /// The names that `pg_indexam_has_property` and its kin know, with spaces between them.
    pub properties: &'static str,
    /// The storage parameters that `WITH (...)` may set.
    pub options: &'static [(&'static str, OptionValues)],
    /// The index keeps its keys in a B-tree, which the planner can search.
    pub has_entries: bool,
    /// The index points at pages and not at rows, so an update of its columns can still be HOT.
    pub summarizes: bool,
    /// Fails for a key that the method refuses although an operator class takes its type.
    pub check_key: fn(&IndexMethod, Type, Typmod) -> Result<()>,
}

/// The values that a storage parameter may take.
#[derive(Clone, Copy, Debug)]
pub enum OptionValues {
    Bool,
    Integer(i64, i64),
    Real(f64, f64),
    Words(&'static [&'static str]),
}

const FILLFACTOR: (&str, OptionValues) = ("fillfactor", Integer(10, 100));

#[rustfmt::skip]
pub(crate) static BUILT_IN: [IndexMethod; 6] = [
    IndexMethod { has_entries: true, ..IndexMethod::new(403, "btree", &[FILLFACTOR, ("deduplicate_items", Bool)],
        "can_order can_unique can_multi_col can_exclude can_include clusterable index_scan bitmap_scan backward_scan \
        orderable returnable search_array search_nulls") },
    IndexMethod::new(405, "hash", &[FILLFACTOR], "can_exclude index_scan bitmap_scan backward_scan"),
    IndexMethod::new(783, "gist", &[FILLFACTOR, ("buffering", Words(&["auto", "on", "off"]))],
        "can_multi_col can_exclude can_include clusterable index_scan bitmap_scan returnable search_nulls"),
    IndexMethod::new(2742, "gin", &[("fastupdate", Bool), ("gin_pending_list_limit", Integer(64, i32::MAX as i64))],
        "can_multi_col bitmap_scan"),
    IndexMethod::new(4000, "spgist", &[FILLFACTOR], "can_exclude can_include index_scan bitmap_scan returnable search_nulls"),
    IndexMethod { summarizes: true, ..IndexMethod::new(3580, "brin",
        &[("pages_per_range", Integer(1, 131_072)), ("autosummarize", Bool)], "can_multi_col bitmap_scan search_nulls") },
];

impl IndexMethod {
    pub const BTREE: &IndexMethod = &BUILT_IN[0];
    pub const HASH: &IndexMethod = &BUILT_IN[1];
    pub const GIST: &IndexMethod = &BUILT_IN[2];
    pub const GIN: &IndexMethod = &BUILT_IN[3];
    pub const SPGIST: &IndexMethod = &BUILT_IN[4];
    pub const BRIN: &IndexMethod = &BUILT_IN[5];

    /// Defines a method whose indexes have no entries.
    pub const fn new(
        oid: u32,
        name: &'static str,
        options: &'static [(&'static str, OptionValues)],
        properties: &'static str,
    ) -> IndexMethod {
        let oid = Oid(oid);
        IndexMethod {
            oid,
            name,
            properties,
            options,
            has_entries: false,
            summarizes: false,
            check_key: |_, _, _| Ok(()),
        }
    }

    pub fn all() -> impl Iterator<Item = &'static IndexMethod> {
        extension::entries(|it| it.index_methods)
    }

    pub fn has(&self, property: &str) -> bool {
        self.properties.split_whitespace().any(|it| it.eq_ignore_ascii_case(property))
    }

    /// Fails unless the method has the property. `feature` is what the error calls it.
    pub fn require(&self, property: &str, feature: &str) -> Result<()> {
        if !self.has(property) {
            bail!(FEATURE_NOT_SUPPORTED, "access method \"{}\" does not support {feature}", self.name);
        }
        Ok(())
    }
}

impl PartialEq for IndexMethod {
    fn eq(&self, other: &IndexMethod) -> bool {
        self.oid == other.oid
    }
}

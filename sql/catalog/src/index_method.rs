//! The kinds of index, and what each can do.
//!
//! Only a B-tree has entries. The others are defined, locked and maintained as on PostgreSQL, and computing their keys
//! can fail as it does there, but the planner reads the table instead. None of them can be unique, so no check needs one.

use IndexMethod::*;
use tuplock_base::{Oid, Result, bail, error};
use tuplock_storage::IndexFacts;

use crate::Relation;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IndexMethod {
    #[default]
    BTree,
    Hash,
    Gist,
    Gin,
    SpGist,
    Brin,
}

/// In the order of the variants. The properties have the names that `pg_indexam_has_property` and its kin know.
#[rustfmt::skip]
const METHODS: [(IndexMethod, &str, u32, &str); 6] = [
    (BTree, "btree", 403, "can_order can_unique can_multi_col can_exclude can_include clusterable index_scan bitmap_scan \
        backward_scan orderable returnable search_array search_nulls"),
    (Hash, "hash", 405, "can_exclude index_scan bitmap_scan backward_scan"),
    (Gist, "gist", 783, "can_multi_col can_exclude can_include clusterable index_scan bitmap_scan returnable search_nulls"),
    (Gin, "gin", 2742, "can_multi_col bitmap_scan"),
    (SpGist, "spgist", 4000, "can_exclude can_include index_scan bitmap_scan returnable search_nulls"),
    (Brin, "brin", 3580, "can_multi_col bitmap_scan search_nulls"),
];

impl IndexMethod {
    pub fn all() -> impl Iterator<Item = IndexMethod> {
        METHODS.iter().map(|it| it.0)
    }

    pub fn named(name: &str) -> Result<IndexMethod> {
        let missing = || error!(UNDEFINED_OBJECT, "access method \"{name}\" does not exist");
        IndexMethod::all().find(|it| it.name() == name).ok_or_else(missing)
    }

    pub fn name(self) -> &'static str {
        METHODS[self as usize].1
    }

    pub fn oid(self) -> Oid {
        Oid(METHODS[self as usize].2)
    }

    pub fn has(self, property: &str) -> bool {
        METHODS[self as usize].3.split_whitespace().any(|it| it.eq_ignore_ascii_case(property))
    }

    /// `feature` is what the error calls the property.
    pub fn require(self, property: &str, feature: &str) -> Result<()> {
        if !self.has(property) {
            bail!(FEATURE_NOT_SUPPORTED, "access method \"{}\" does not support {feature}", self.name());
        }
        Ok(())
    }

    pub fn has_entries(self) -> bool {
        self == BTree
    }

    /// It points at pages and not at rows, so an update of its columns can still be HOT.
    pub fn summarizes(self) -> bool {
        self == Brin
    }
}

/// What a key of variable length is taken to need.
const VARIABLE_WIDTH: u32 = 16;

/// The index, as the storage layer wants to be told of it.
pub fn index_facts(index: &Relation) -> IndexFacts {
    let widths = index.columns.iter().map(|it| u32::try_from(it.ty.length()).unwrap_or(VARIABLE_WIDTH));
    IndexFacts { oid: index.oid, key_width: widths.sum(), is_unique: index.as_index().is_some_and(|it| it.unique) }
}

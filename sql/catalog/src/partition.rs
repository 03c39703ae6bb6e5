//! Partition keys and bounds.

use std::sync::Arc;

use imbl::OrdMap;
use tuplock_base::{Oid, Xid};
use tuplock_storage::Snapshot;
use tuplock_types::{Collator, Datum, Locale, Type, partition_hash};

use crate::tree::Expr;
use crate::{Relation, RelationKind};

#[derive(Clone)]
pub struct PartitionKey {
    pub strategy: Strategy,
    pub keys: Vec<Expr>,
    /// The collations as they were written.
    pub collations: Vec<Option<Oid>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    Range,
    List,
    Hash,
}

#[derive(Clone)]
pub struct Partition {
    pub bound: Bound,
    /// The first transaction of a `DETACH CONCURRENTLY`. Snapshots that see it no longer see the partition.
    pub detached_by: Option<Xid>,
    /// Those of the parts of the key.
    pub(crate) locales: Vec<Locale>,
    /// The bound with sort keys in the place of values, if that differs.
    pub(crate) ordered: Option<Bound>,
}

#[derive(Clone)]
pub enum Bound {
    Range { from: Edge, to: Edge },
    List(Vec<Datum>),
    Hash { modulus: u32, remainder: u32 },
    Default,
}

/// A position in the order of all keys. An edge with a value for each column lies just before that key.
pub type Edge = Vec<Limit>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    Min,
    Value(Datum),
    Max,
}

/// What a partition is found by. The order is that in which PostgreSQL locks and scans partitions.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Start {
    /// The lower bound of a range, or one value of a list.
    Edge(Edge),
    Hash {
        modulus: u32,
        remainder: u32,
    },
    Default,
}

/// The partitions of one table, by the sort keys of their bounds. Cheap to clone.
#[derive(Clone, Default)]
pub struct Bounds(pub OrdMap<Start, Arc<Relation>>);

pub fn edge(key: &[Datum]) -> Edge {
    key.iter().cloned().map(Limit::Value).collect()
}

impl Strategy {
    pub fn name(self) -> &'static str {
        ["range", "list", "hash"][self as usize]
    }
}

impl PartitionKey {
    pub fn collation(&self, position: usize) -> Option<Oid> {
        *self.collations.get(position)?
    }
}

impl Partition {
    pub fn new(bound: Bound, locales: Vec<Locale>) -> Partition {
        let ordered = locales.iter().any(|it| !it.is_bytewise()).then(|| match &bound {
            Bound::Range { from, to } => Bound::Range { from: ordered(from, &locales), to: ordered(to, &locales) },
            Bound::List(values) => Bound::List(values.iter().map(|it| sort_key(it, locales[0])).collect()),
            other => other.clone(),
        });
        Partition { bound, detached_by: None, locales, ordered }
    }
}

fn sort_key(value: &Datum, locale: Locale) -> Datum {
    Collator::new(Type::TEXT, Oid::INVALID, locale).key(value).into_owned()
}

/// Puts sort keys in the place of an edge's values.
pub fn ordered(edge: &[Limit], locales: &[Locale]) -> Edge {
    let key = |(limit, locale): (&Limit, &Locale)| match limit {
        Limit::Value(value) => Limit::Value(sort_key(value, *locale)),
        other => other.clone(),
    };
    edge.iter().zip(locales).map(key).collect()
}

impl Bound {
    pub fn starts(&self) -> Vec<Start> {
        match *self {
            Bound::Range { ref from, .. } => vec![Start::Edge(from.clone())],
            Bound::List(ref values) => values.chunks(1).map(|value| Start::Edge(edge(value))).collect(),
            Bound::Hash { modulus, remainder } => vec![Start::Hash { modulus, remainder }],
            Bound::Default => vec![Start::Default],
        }
    }
}

impl Bounds {
    /// The partition for a row with these sort keys.
    pub fn find(&self, strategy: Strategy, key: &[Datum]) -> Option<&Arc<Relation>> {
        let found = match strategy {
            Strategy::List => self.0.get(&Start::Edge(edge(key))),
            Strategy::Range if key.iter().any(Datum::is_null) => None,
            Strategy::Range => self.range_at(&edge(key)),
            Strategy::Hash => {
                let hash = partition_hash(key);
                let start = |modulus| Start::Hash { modulus, remainder: (hash % u64::from(modulus)) as u32 };
                self.moduli().find_map(|modulus| self.0.get(&start(modulus)))
            }
        };
        found.or_else(|| self.default_partition())
    }

    pub fn range_at(&self, edge: &Edge) -> Option<&Arc<Relation>> {
        let (_, partition) = self.0.get_prev(&Start::Edge(edge.clone()))?;
        matches!(partition.ordered_bound(), Some(Bound::Range { to, .. }) if edge < to).then_some(partition)
    }

    /// The moduli of the hash partitions, in ascending order.
    pub fn moduli(&self) -> impl Iterator<Item = u32> {
        let after = |modulus: &u32| match self.0.get_next(&Start::Hash { modulus: modulus + 1, remainder: 0 })? {
            (Start::Hash { modulus, .. }, _) => Some(*modulus),
            _ => None,
        };
        std::iter::successors(after(&0), after)
    }

    pub fn default_partition(&self) -> Option<&Arc<Relation>> {
        self.0.get(&Start::Default)
    }

    /// Yields each partition once, in the order of their bounds.
    pub fn partitions(&self) -> impl Iterator<Item = &Arc<Relation>> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.0.values().filter(move |partition| seen.insert(partition.oid))
    }
}

impl Relation {
    pub fn partition_key(&self) -> Option<&PartitionKey> {
        if let RelationKind::Table(table) = &self.kind { table.partition_key.as_ref() } else { None }
    }

    /// Whether it is a table with a partition key, or an index of one. Neither stores anything.
    pub fn is_partitioned(&self) -> bool {
        self.partition_key().is_some() || self.as_index().is_some() && self.store.is_none() && !self.is_toast()
    }

    pub fn as_partition(&self) -> Option<&Partition> {
        if let RelationKind::Table(table) = &self.kind { table.partition.as_ref() } else { None }
    }

    pub fn bound(&self) -> Option<&Bound> {
        Some(&self.as_partition()?.bound)
    }

    /// The bound as [`Bounds`] has it.
    pub fn ordered_bound(&self) -> Option<&Bound> {
        self.as_partition().map(|it| it.ordered.as_ref().unwrap_or(&it.bound))
    }

    pub fn is_default_partition(&self) -> bool {
        matches!(self.bound(), Some(Bound::Default))
    }

    /// Whether, for this snapshot, a concurrent detach has taken it from its parent.
    pub fn is_detached_for(&self, snapshot: &Snapshot) -> bool {
        self.as_partition().and_then(|it| it.detached_by).is_some_and(|xid| snapshot.had_ended(xid))
    }

    pub fn is_being_detached(&self) -> bool {
        self.as_partition().is_some_and(|it| it.detached_by.is_some())
    }
}

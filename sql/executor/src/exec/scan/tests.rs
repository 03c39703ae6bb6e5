//! Searches of a real B-tree, against a plain filter.

use std::sync::Arc;

use fastrand::Rng;
use tuplock_base::{Oid, Pid, Tid};
use tuplock_catalog::tree::{Comparison, Order};
use tuplock_lockmgr::{Clock, Instant, LockLimits, LockManager, Proc, ProcKind};
use tuplock_storage::*;
use tuplock_types::{Datum, KeyLayout, key};

use super::search::Search;

const LAYOUTS: [KeyLayout; 3] = [KeyLayout::Integers(1), KeyLayout::Text, KeyLayout::Integers(1)];
const INEQUALITIES: [Comparison; 4] = [Comparison::Lt, Comparison::Le, Comparison::Ge, Comparison::Gt];
const TABLE: Relation<'static> = Relation { database: Oid(5), oid: Oid(1), name: "t", fillfactor: 100, private: false };
/// The tuples are so large that a few fill a page.
const SIZE: u16 = 800;

struct Format([Order; 3]);

impl IndexFormat for Format {
    fn name(&self) -> &str {
        "i"
    }

    fn options(&self) -> IndexOptions {
        IndexOptions {
            key_columns: 3,
            has_included_columns: false,
            is_unique: false,
            fillfactor: 90,
            deduplicates: false,
        }
    }

    fn column_length(&self, position: usize, bytes: &[u8]) -> Option<usize> {
        LAYOUTS[position].length(self.0[position], bytes)
    }

    fn tuple_size(&self, _: &[u8]) -> u16 {
        SIZE
    }
}

#[derive(Debug)]
enum Condition {
    Any(usize, Comparison, Vec<Datum>),
    Null(usize),
    NotNull(usize),
    Row(Comparison, Vec<(usize, Datum)>),
}

fn value(rng: &mut Rng, position: usize) -> Datum {
    match position {
        _ if rng.u8(..10) == 0 => Datum::Null,
        1 => Datum::text(["", "a", "aa", "ab", "b", "ÿ"][rng.usize(..6)]),
        _ => Datum::Int([i64::MIN, -256, -1, 0, 1, 255, 256, i64::MAX][rng.usize(..8)]),
    }
}

impl Condition {
    fn random(rng: &mut Rng, keys: usize) -> Condition {
        let (at, inequality) = (rng.usize(..keys), INEQUALITIES[rng.usize(..4)]);
        let comparison = if rng.bool() { Comparison::Eq } else { inequality };
        match rng.u8(..12) {
            0 => Condition::Null(at),
            1 => Condition::NotNull(at),
            2 => Condition::Row(inequality, (at..keys).map(|at| (at, value(rng, at))).collect()),
            3 => Condition::Row(inequality, [at, rng.usize(..keys)].map(|at| (at, value(rng, at))).into()),
            4..8 => Condition::Any(at, comparison, vec![value(rng, at)]),
            _ => Condition::Any(at, comparison, (0..rng.usize(..6)).map(|_| value(rng, at)).collect()),
        }
    }

    fn add_to(&self, search: &mut Search) {
        match self {
            Condition::Any(at, comparison, values) => search.compare(*at, *comparison, values),
            Condition::Null(at) => search.require_null(*at),
            Condition::NotNull(at) => search.require_not_null(*at),
            Condition::Row(comparison, members) => search.compare_row(*comparison, members),
        }
    }

    fn holds(&self, row: &[Datum]) -> bool {
        let compare = |how: &Comparison, a: &Datum, b: &Datum| !a.is_null() && !b.is_null() && how.holds(a.cmp(b));
        match self {
            Condition::Any(at, how, values) => values.iter().any(|value| compare(how, &row[*at], value)),
            Condition::Null(at) => row[*at].is_null(),
            Condition::NotNull(at) => !row[*at].is_null(),
            Condition::Row(how, members) => {
                let deciding = members.iter().find(|(at, value)| value.is_null() || row[*at] != *value);
                deciding.or(members.last()).is_some_and(|(at, value)| compare(how, &row[*at], value))
            }
        }
    }
}

#[test]
fn a_search_finds_what_a_filter_does() {
    let (node, clock) = (
        Node::new(LockManager::new(LockLimits::default()), NodeConfig::default()),
        Clock::simulated(Instant::default()),
    );
    let xact = Xact::new(node, Proc::new(Pid(1), ProcKind::Client, clock.clone(), None), TABLE.database);
    xact.begin();
    for seed in 0..std::env::var("TUPLOCK_SEEDS").map_or(20, |count| count.parse().unwrap()) {
        let rng = &mut Rng::with_seed(seed);
        let format = Format([(); 3].map(|()| Order { descending: rng.bool(), nulls_first: rng.bool() }));
        let (heap, index, mut builder) = (xact.create_heap(), xact.create_btree(), IndexBuilder::new(0));
        let mut rows = Vec::new();
        for item in 0..rng.u16(..500) {
            let (row, tid, mut bytes) = ([0, 1, 2].map(|at| value(rng, at)), Tid { page: 0, item }, Vec::new());
            row.iter().zip(format.0).for_each(|(value, order)| key::encode(value, order, &mut bytes));
            builder.add(NewKey::new(&bytes, SIZE), tid, Uniqueness::NotUnique).unwrap();
            rows.push((bytes, tid, row));
        }
        assert_eq!(clock.block_on(builder.finish(&xact, &index, &format)).unwrap().unwrap(), Insertion::Done);
        rows.sort();

        for _ in 0..200 {
            let keys = rng.usize(1..=3);
            let conditions: Vec<_> = (0..rng.usize(..5)).map(|_| Condition::random(rng, keys)).collect();
            let mut search = Search::new(format.0.into_iter().take(keys));
            conditions.iter().for_each(|it| it.add_to(&mut search));
            let unknown = rng.usize(..12);
            search.set_layouts(|at| Some(LAYOUTS[at]).filter(|_| at != unknown));
            let (direction, mut found) =
                ([ScanDirection::Forward, ScanDirection::Backward][rng.usize(..2)], Vec::new());
            let passes = |row: &[Datum]| conditions.iter().all(|it| it.holds(row));
            let mut expected: Vec<_> = rows.iter().filter(|it| passes(&it.2)).collect();
            if let Some(range) = search.range() {
                let filter = (!search.is_one_range()).then_some(&search as &dyn KeyFilter);
                let index = (Arc::clone(&index), IndexFacts { oid: Oid(2), is_unique: false });
                let mut scan = IndexScan::new(index, heap.clone(), range, filter, direction);
                clock.block_on(scan.collect_roots(&xact, TABLE, Visibility::Any, &mut found)).unwrap().unwrap();

                let mut announced = 0;
                search.ranges(&mut |low, high| {
                    announced += expected.iter().filter(|it| *low <= *it.0 && *it.0 < *high).count()
                });
                assert_eq!(announced, expected.len(), "seed {seed}: {conditions:?}");
            }
            if search.is_lossy() {
                found.retain(|tid| expected.iter().any(|it| it.1 == *tid));
            }
            if direction == ScanDirection::Backward {
                expected.reverse();
            }
            let expected: Vec<Tid> = expected.iter().map(|it| it.1).collect();
            assert_eq!(found, expected, "seed {seed}: {direction:?} {conditions:?}");
        }
    }
}

//! Indexes, against a plain ordered set and against their heap.

use std::collections::{BTreeMap, BTreeSet};

use tuplock_base::Tid;

use super::session::{Database, INDEX, IntKey, LIMITS, Record, past};
use crate::*;

fn random_bound(rng: &mut fastrand::Rng) -> Entry {
    let key = random_key(rng);
    [key[..].into(), past(&key), Entry::new(), past(&[])][rng.usize(..4)].clone()
}

fn random_key(rng: &mut fastrand::Rng) -> [u8; 4] {
    [6, 6, 6, 2].map(|choices| [0, 254, 1, 2, 128, 253][rng.usize(..choices)])
}

fn scan_of(db: &Database, range: (Entry, Entry), direction: ScanDirection) -> IndexScan<'static> {
    IndexScan::new((db.index.clone(), INDEX), db.heap.clone(), range, None, direction)
}

#[test]
fn scans_agree_with_an_ordered_set_while_entries_come_and_go() {
    let (db, mut rng) = (Database::new(0), fastrand::Rng::with_seed(7));
    let session = db.session();
    let mut model: BTreeSet<([u8; 4], Tid)> = BTreeSet::new();
    for round in 0..60 {
        let (lower, upper) = (random_bound(&mut rng), random_bound(&mut rng));
        let direction = if rng.bool() { ScanDirection::Forward } else { ScanDirection::Backward };
        let mut scan = scan_of(&db, (lower.clone(), upper.clone()), direction);
        let before = model.clone();
        // Every other scan takes predicate locks.
        session.commit();
        let snapshot = match round % 2 {
            0 => session.xact.snapshot(),
            _ => session.xact.serializable_snapshot(false, LIMITS, || session.xact.snapshot()),
        };
        let mut next = || {
            while !scan.is_done() {
                if let Some(entry) =
                    scan.next_entry(&session.xact, db.relation, Visibility::Snapshot(&snapshot)).unwrap()
                {
                    return Some(Tid { page: entry[7].into(), item: entry[9].into() });
                }
            }
            None
        };
        let mut found: Vec<_> = std::iter::from_fn(&mut next).take(rng.usize(..200)).collect();

        // The tree splits and loses pages under the scan. New entries get new tids, so they can be told apart.
        for item in 0..if round < 30 { 200 } else { 10 } {
            let (key, tid) = (random_key(&mut rng), Tid { page: round, item });
            let size = [16, 400, 2704][usize::from(key[0] % 3)];
            assert_eq!(
                db.run(session.index_wide(u32::from_be_bytes(key), size, tid, UniqueCheck::None)),
                Insertion::Done
            );
            model.insert((key, tid));
        }
        let doomed = rng.u16(..10);
        let is_dead = |tid: Tid| round % 3 == 0 && tid.item % 10 == doomed || round == 50 && tid.item > 2;
        db.run(db.index.remove_all(&session.xact, is_dead));
        model.retain(|&(_, tid)| !is_dead(tid));

        found.extend(std::iter::from_fn(next));
        found.retain(|&tid| tid.page != round && !is_dead(tid));
        let lasting = before.intersection(&model).filter(|(key, _)| *lower <= key[..] && key[..] < *upper);
        let mut expected: Vec<_> = lasting.map(|&(_, tid)| tid).collect();
        if direction == ScanDirection::Backward {
            expected.reverse();
            // The entries of one posting list come forward, so only the order of the keys is certain.
            let key_of: BTreeMap<Tid, [u8; 4]> = before.iter().map(|&(key, tid)| (tid, key)).collect();
            found.chunk_by_mut(|a, b| key_of[a] == key_of[b]).for_each(|equal| equal.sort_by(|a, b| b.cmp(a)));
        }
        assert_eq!(found, expected, "round {round}");
        assert_eq!(db.index.entry_count(), model.len() as u64);
    }
}

#[test]
fn a_scan_removes_the_dead_entries_that_it_meets() {
    let db = Database::new(3);
    let (session, reader) = (db.session(), db.session());
    reader.read_repeatably();
    db.run(session.delete(2));
    session.commit();
    let entries_after_a_look = || {
        assert_eq!(db.run(session.find(2, &session.xact.snapshot())), None);
        db.index.entry_count()
    };
    assert_eq!(entries_after_a_look(), 3);
    reader.commit();
    assert_eq!(entries_after_a_look(), 2);
}

#[test]
fn a_build_indexes_roots_and_reports_broken_chains() {
    let db = Database::new(3);
    let (session, reader) = (db.session(), db.session());
    reader.read_repeatably();
    db.run(session.update(1, Record::bumped));
    db.run(session.delete(2));
    session.commit();
    let entries = |mut scan: BuildScan| {
        let mut entries = Vec::new();
        while let Some(entry) = db.run(scan.next(&session.xact, db.relation)) {
            entries.push((entry.row.tid.item, entry.root.item, entry.alive));
        }
        (entries, scan.found_broken_chains())
    };
    let blocking = BuildScan::blocking(db.heap.clone(), Uniqueness::Unique);
    assert_eq!(entries(blocking), (vec![(2, 2, false), (3, 3, true), (4, 1, true)], true));
    let concurrent = BuildScan::concurrent(db.heap.clone(), session.xact.snapshot());
    assert_eq!(entries(concurrent), (vec![(3, 3, true), (4, 1, true)], false));
}

#[test]
fn a_unique_build_fails_only_for_two_live_rows() {
    let db = Database::new(0);
    let xact = db.session().xact;
    let build = |third| {
        let mut builder = IndexBuilder::new(0);
        for (item, uniqueness) in [(3, third), (2, Uniqueness::NotUnique), (1, Uniqueness::Unique)] {
            builder.add(NewKey::new(b"key", 16), Tid { page: 0, item }, uniqueness).unwrap();
        }
        let index = xact.create_btree();
        (db.run(builder.finish(&xact, &index, &IntKey)), index.contains(&xact, b"key", Tid { page: 0, item: 3 }))
    };
    assert_eq!(build(Uniqueness::NotUnique), (Insertion::Done, true));
    assert_eq!(build(Uniqueness::Unique), (Insertion::Conflict(Tid { page: 0, item: 3 }), false));
}

#[test]
fn an_index_is_as_large_as_postgresqls() {
    let indexes = [0, 407, 408, 10_000].map(|rows| Database::new(rows).index);
    assert_eq!(indexes.map(|index| (index.page_count(), index.height())), [(1, 0), (2, 0), (4, 1), (30, 1)]);
}

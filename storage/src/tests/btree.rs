//! Indexes, against a plain ordered set and against their heap.

use std::collections::BTreeSet;
use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use tuplock_base::Tid;

use super::session::{Database, INDEX, LIMITS, Record};
use crate::*;

fn random_bound(rng: &mut fastrand::Rng) -> Bound<Vec<u8>> {
    let prefix = random_key(rng)[..rng.usize(1..=4)].to_vec();
    [Included(prefix.clone()), Excluded(prefix), Unbounded][rng.usize(..3)].clone()
}

fn random_key(rng: &mut fastrand::Rng) -> [u8; 4] {
    [(); 4].map(|()| [0, 1, 2, 128, 254, 255][rng.usize(..6)])
}

/// Whether `key` is within a bound that may give only its first bytes.
fn within(key: &[u8], lower: Bound<&[u8]>, upper: Bound<&[u8]>) -> bool {
    let cut = |bound: Bound<&[u8]>| match bound {
        Included(prefix) | Excluded(prefix) => &key[..prefix.len()],
        Unbounded => key,
    };
    let open = Unbounded::<&[u8]>;
    RangeBounds::<&[u8]>::contains(&(lower, open), &cut(lower))
        && RangeBounds::<&[u8]>::contains(&(open, upper), &cut(upper))
}

#[test]
fn scans_agree_with_an_ordered_set_while_entries_come_and_go() {
    let (db, mut rng) = (Database::new(0), fastrand::Rng::with_seed(7));
    let session = db.session();
    let mut model: BTreeSet<([u8; 4], Tid)> = BTreeSet::new();
    for round in 0..60 {
        let (lower, upper) = (random_bound(&mut rng), random_bound(&mut rng));
        let (lower, upper) = (lower.as_ref().map(Vec::as_slice), upper.as_ref().map(Vec::as_slice));
        let direction = if rng.bool() { ScanDirection::Forward } else { ScanDirection::Backward };
        let mut scan = IndexScan::new(db.index.clone(), INDEX, db.heap.clone(), direction);
        scan.seek(lower, upper);
        let before = model.clone();
        // Every other scan goes page by page, as a serializable one does.
        session.commit();
        let snapshot = match round % 2 {
            0 => session.xact.snapshot(),
            _ => session.xact.serializable_snapshot(false, LIMITS, || session.xact.snapshot()),
        };
        let mut next = || scan.next_root(&session.xact, db.relation, Visibility::Snapshot(&snapshot)).unwrap();
        let mut found: Vec<_> = std::iter::from_fn(&mut next).take(rng.usize(..200)).collect();

        // The tree splits and merges under the scan. New entries get new tids, so they can be told apart.
        for item in 0..if round < 30 { 200 } else { 10 } {
            let (key, tid) = (random_key(&mut rng), Tid { page: round, item });
            assert_eq!(db.run(session.index(u32::from_be_bytes(key), tid, UniqueCheck::None)), Insertion::Done);
            model.insert((key, tid));
        }
        let doomed = rng.u16(..10);
        let is_dead = |tid: Tid| round % 3 == 0 && tid.item % 10 == doomed || round == 50 && tid.item > 2;
        db.run(db.index.remove_all(&session.xact, is_dead));
        model.retain(|&(_, tid)| !is_dead(tid));

        found.extend(std::iter::from_fn(next));
        found.retain(|&tid| tid.page != round && !is_dead(tid));
        let lasting = before.intersection(&model).filter(|(key, _)| within(key, lower, upper));
        let mut expected: Vec<_> = lasting.map(|&(_, tid)| tid).collect();
        if direction == ScanDirection::Backward {
            expected.reverse();
        }
        assert_eq!(found, expected, "round {round}");
        assert_eq!(db.index.shape(4).entries, model.len() as u64);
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
        db.index.shape(4).entries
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
            builder.add(b"key", Tid { page: 0, item }, uniqueness).unwrap();
        }
        let index = xact.create_btree();
        (db.run(builder.finish(&xact, &index)), index.contains(&xact, b"key", Tid { page: 0, item: 3 }))
    };
    assert_eq!(build(Uniqueness::NotUnique), (Insertion::Done, true));
    assert_eq!(build(Uniqueness::Unique), (Insertion::Conflict(Tid { page: 0, item: 3 }), false));
}

#[test]
fn an_index_is_about_as_large_as_postgresqls() {
    let shapes = [0, 100, 10_000].map(|rows| Database::new(rows).index.shape(4));
    assert_eq!(shapes.map(|shape| (shape.pages, shape.height)), [(1, 0), (2, 0), (30, 1)]);
}

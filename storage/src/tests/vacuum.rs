//! Vacuum, rewriting, and the memory that they give back.

use tuplock_base::{MultiXactId, Oid, Tid, Xid};

use super::session::{Database, Record};
use crate::*;

#[test]
fn vacuum_keeps_what_a_snapshot_in_its_database_can_see() {
    let db = Database::new(500);
    let (reader, writer, elsewhere) = (db.session(), db.session(), db.session_in(Oid(1)));
    reader.read_repeatably();
    elsewhere.read_repeatably();
    (101..=500).for_each(|id| _ = db.run(writer.delete(id)));
    writer.commit();
    let stats = HeapStats { live_tuples: 100, dead_tuples: 400, changes_since_analyze: 900, inserts_since_vacuum: 500 };
    assert_eq!(db.heap.stats(), stats);
    let kept = VacuumReport { live_tuples: 100, recently_dead_tuples: 400, ..VacuumReport::default() };
    assert_eq!(db.vacuum(VacuumOptions::PLAIN), kept);
    assert_eq!(reader.values().len(), 500);

    reader.commit();
    assert_eq!(db.vacuum(VacuumOptions::PLAIN).removed_tuples, 400);
    assert_eq!((db.heap.page_count(), db.index.entry_count(), db.heap.stats().dead_tuples), (1, 100, 0));
    assert_eq!(db.run(writer.insert_unindexed(Record::new(0))), Tid { page: 0, item: 101 });
}

#[test]
fn freezing_clears_an_ended_xmax_and_spares_a_running_one() {
    let db = Database::new(2);
    let (ended, running) = (db.session(), db.session());
    db.run(ended.lock(1, LockStrength::Update, WaitPolicy::Block));
    ended.commit();
    db.run(running.lock(2, LockStrength::Update, WaitPolicy::Block));
    let stamps = || ended.scan().iter().map(|(_, header, _)| (header.xmin.0, header.xmax)).collect::<Vec<_>>();
    db.vacuum(VacuumOptions::PLAIN);
    assert_eq!((stamps(), db.heap.frozen_below().0), (vec![(750, 751), (750, 752)], Xid(750)));
    db.vacuum(VacuumOptions::FREEZE);
    assert_eq!((stamps(), db.heap.frozen_below().0), (vec![(750, 0), (750, 752)], Xid(752)));
}

#[test]
fn aborts_and_multixacts_are_forgotten_once_every_heap_is_past_them() {
    let db = Database::new(2);
    let (a, b) = (db.session(), db.session());
    let untouched = a.xact.create_heap();
    a.commit();
    db.run(a.lock(2, LockStrength::KeyShare, WaitPolicy::Block));
    db.run(b.update(2, Record::bumped));
    db.run(b.insert(Record::new(3)));
    let first_abort = b.xact.top_xid().unwrap();
    while !db.node.is_held_back_by(&db.heap) {
        db.run(a.lock(1, LockStrength::Share, WaitPolicy::Block));
        db.run(b.lock(1, LockStrength::Share, WaitPolicy::Block));
        a.commit();
        b.abort();
    }
    db.vacuum(VacuumOptions::PLAIN);
    assert!(!db.node.is_held_back_by(&db.heap) && db.node.is_held_back_by(&untouched));
    assert_eq!(db.node.xid_status(first_abort), Some(XidStatus::Aborted));

    db.run(untouched.vacuum(&a.xact, &[], VacuumOptions::PLAIN));
    assert_eq!(db.node.xid_status(first_abort), None);
    assert!(db.node.multixact_members(1).is_err());
    assert_eq!(a.values(), [(1, 0), (2, 0)]);
    assert_eq!(db.run(a.update(2, Record::bumped)).unwrap().v, 1);
}

#[test]
fn the_counters_pass_2_to_the_32_and_skip_the_reserved_numbers() {
    let near_the_end = (1 << 32) - 3;
    let config = NodeConfig {
        first_xid: Xid(near_the_end),
        first_multixact: MultiXactId(near_the_end),
        ..NodeConfig::default()
    };
    let db = Database::configured(config, 100, 1);
    let (old, locker, writer) = (db.session(), db.session(), db.session());
    old.read_repeatably();
    let mut shown = Vec::new();
    for _ in 0..5 {
        db.run(locker.lock(1, LockStrength::KeyShare, WaitPolicy::Block));
        db.run(writer.update(1, Record::bumped));
        let multixact = locker.scan()[0].1.xmax;
        shown.push((db.node.multixact_members(multixact).unwrap()[0].xid.0 as u32, multixact));
        locker.commit();
        writer.commit();
        db.vacuum(VacuumOptions::FREEZE);
    }
    assert_eq!(shown, [(u32::MAX - 1, u32::MAX - 2), (3, u32::MAX - 1), (5, u32::MAX), (7, 1), (9, 2)]);
    assert_eq!((old.values(), writer.values()), (vec![(1, 0)], vec![(1, 5)]));
}

#[test]
fn a_rewrite_keeps_old_versions_and_their_chains() {
    let db = Database::new(3);
    let (reader, writer) = (db.session(), db.session());
    db.run(writer.delete(3));
    writer.commit();
    let (snapshot, command) = reader.statement();
    db.run(writer.update(1, Record::bumped));
    writer.commit();

    let order: Vec<_> = writer.scan_heap(&db.heap, Visibility::NotDead).iter().rev().map(|row| row.0).collect();
    let new = writer.xact.create_heap();
    let report = db.run(new.rewrite_from(&writer.xact, db.relation, &db.heap, &order));
    writer.commit();
    assert_eq!((report.live_tuples, report.recently_dead_tuples), (2, 1));
    let seen = reader.scan_heap(&new, Visibility::Snapshot(&snapshot));
    assert_eq!(seen.iter().map(|row| (row.0.item, row.2.id, row.2.v)).collect::<Vec<_>>(), [(2, 2, 0), (3, 1, 0)]);
    let follow = Follow { lock_updates: true, to_latest: true };
    let request = LockRequest { command, strength: LockStrength::Update, policy: WaitPolicy::Block, follow };
    let latest = Locked { tid: Tid { page: 0, item: 1 }, traversed: true };
    assert_eq!(db.run(new.lock(&reader.xact, db.relation, seen[1].0, request)), Outcome::Done(latest));
}

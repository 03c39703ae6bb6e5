//! Snapshots, subtransactions, and the lives of stores.

use std::pin::pin;
use std::task::{Context, Waker};

use tuplock_base::{Oid, Xid};
use tuplock_lockmgr::LockTag;

use super::session::{Database, Record, Session};
use crate::*;

#[test]
fn a_snapshot_sees_what_had_committed_and_its_own_earlier_commands() {
    let db = Database::new(1);
    let (reader, early, late) = (db.session(), db.session(), db.session());
    db.run(early.update(1, Record::bumped));
    db.run(late.insert(Record::new(2)));
    late.commit();
    reader.read_repeatably();
    early.commit();
    assert_eq!(reader.values(), [(1, 0), (2, 0)]);

    let (before, _) = reader.statement();
    db.run(reader.delete(2));
    assert_eq!(reader.scan_heap(&db.heap, Visibility::Snapshot(&before)).len(), 2);
    assert_eq!(reader.values(), [(1, 0)]);
    let now: Vec<_> = reader.scan_heap(&db.heap, Visibility::Now).iter().map(|row| row.2.v).collect();
    assert_eq!(now, [1]);
}

#[test]
fn a_subtransaction_gets_its_xid_after_its_parents_and_shares_their_fate() {
    let db = Database::new(0);
    let (session, other) = (db.session(), db.session());
    let xact = &session.xact;
    xact.begin_subtransaction();
    xact.begin_subtransaction();
    assert_eq!(xact.top_xid(), None);
    db.run(session.insert(Record::new(1)));
    let (top, inner) = (xact.top_xid().unwrap(), xact.assign_xid().unwrap());
    assert_eq!(inner, Xid(top.0 + 2));
    xact.commit_subtransaction();
    assert_eq!(db.node.xid_status(inner), Some(XidStatus::InProgress));
    xact.abort_subtransaction();
    assert_eq!(db.node.xid_status(inner), Some(XidStatus::Aborted));
    let xid_locks = db.node.locks().locks().into_iter().filter(|lock| matches!(lock.tag, LockTag::Transaction(_)));
    assert_eq!(xid_locks.map(|lock| lock.tag).collect::<Vec<_>>(), [LockTag::Transaction(top)]);

    xact.begin_subtransaction();
    db.run(session.insert(Record::new(2)));
    xact.commit_subtransaction();
    assert_eq!(other.values(), []);
    session.commit();
    assert_eq!(other.values(), [(2, 0)]);
}

#[test]
fn a_commit_is_visible_before_its_locks_go() {
    let db = Database::new(0);
    let (writer, reader) = (db.session(), db.session());
    db.run(writer.insert(Record::new(1)));
    let xid_lock = LockTag::Transaction(writer.xact.top_xid().unwrap());
    let mut seen = None;
    writer.xact.commit(|| seen = Some((reader.values(), db.node.locks().locks().iter().any(|it| it.tag == xid_lock))));
    assert_eq!(seen, Some((vec![(1, 0)], true)));
}

#[test]
fn backend_xmin_follows_the_oldest_snapshot_still_held() {
    let db = Database::new(0);
    let (reader, writer) = (db.session(), db.session());
    let xmin = || db.node.backend_xids(reader.xact.proc().pid()).xmin;
    let first = reader.xact.snapshot();
    let xid = writer.xact.assign_xid().unwrap();
    writer.commit();
    let (second, copy) = (reader.xact.snapshot(), first.clone());
    drop(first);
    assert_eq!(xmin(), Some(xid));
    drop(copy);
    assert_eq!(xmin(), Some(Xid(xid.0 + 1)));
    drop(second);
    assert_eq!(xmin(), None);
}

#[test]
fn a_concurrent_build_waits_only_for_older_snapshots_that_could_use_its_index() {
    let db = Database::new(0);
    let [builder, reader, vacuum, safe, _idle] = [(); 5].map(|()| db.session());
    let elsewhere = db.session_in(Oid(1));
    vacuum.xact.declare(StatusFlag::Vacuum);
    safe.xact.declare(StatusFlag::SafeIndexBuild);
    [&reader, &vacuum, &safe, &elsewhere].into_iter().for_each(Session::read_repeatably);
    let mut wait = pin!(builder.xact.wait_for_older_snapshots(builder.xact.snapshot().xmin()));
    assert!(wait.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    assert_eq!(db.node.locks().blocking_pids(builder.xact.proc().pid()), [reader.xact.proc().pid()]);
    reader.commit();
    db.run(wait);
}

#[test]
fn stores_come_and_go_with_their_transactions() {
    let db = Database::new(0);
    let (session, exists) = (db.session(), |id| db.node.heap(id).is_ok());
    let xact = &session.xact;
    let kept = xact.create_heap().id();
    xact.begin_subtransaction();
    let undone = xact.create_heap().id();
    xact.drop_store(kept);
    xact.abort_subtransaction();
    xact.begin_subtransaction();
    xact.drop_store(db.heap.id());
    xact.commit_subtransaction();
    assert_eq!([kept, undone, db.heap.id()].map(exists), [true, false, true]);
    session.commit();
    assert_eq!([kept, db.heap.id()].map(exists), [true, false]);

    let abandoned = xact.create_heap().id();
    drop(session);
    assert!(!exists(abandoned));
}

#[test]
fn a_copy_of_a_store_goes_its_own_way() {
    let db = Database::new(300);
    let session = db.session();
    let [heap, index] = [db.heap.id(), db.index.id()].map(|original| {
        let id = db.node.new_store_id();
        db.run(session.xact.copy_store(original, id));
        id
    });
    let (heap, index) = (db.node.heap(heap).unwrap(), db.node.btree(index).unwrap());
    session.commit();
    let mut copy = db.clone();
    (copy.heap, copy.index) = (heap, index);
    let other = copy.session();
    assert_eq!(other.scan(), session.scan());
    db.run(other.delete(300)).unwrap();
    other.commit();
    assert_eq!((session.values().len(), other.values().len()), (300, 299));
}

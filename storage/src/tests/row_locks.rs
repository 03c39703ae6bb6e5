//! Tests of row locks that the notation of `story.rs` cannot express.

use std::pin::pin;
use std::sync::Barrier;
use std::task::{Context, Wake, Waker};
use std::thread::{self, Thread};

use tuplock_base::{MultiXactId, Tid};
use tuplock_lockmgr::LockTag;

use super::session::{Database, Record, Session};
use crate::LockStrength::{KeyShare, NoKeyUpdate, Share, Update};
use crate::*;

#[test]
fn the_four_strengths_conflict_as_the_manual_says() {
    let strengths = [KeyShare, Share, NoKeyUpdate, Update];
    let conflicts = strengths.map(|held| {
        let marks = strengths.map(|wanted| {
            let db = Database::new(1);
            let (holder, asker) = (db.session(), db.session());
            db.run(holder.lock(1, held, WaitPolicy::Block));
            if db.run(asker.lock(1, wanted, WaitPolicy::Skip)).is_none() { 'X' } else { '.' }
        });
        String::from_iter(marks)
    });
    assert_eq!(conflicts, ["...X", "..XX", ".XXX", "XXXX"]);
}

#[test]
fn sharing_many_rows_takes_one_multixact_and_no_room_in_the_lock_table() {
    let db = Database::new(50);
    let (a, b) = (db.session(), db.session());
    for id in 1..=50 {
        db.run(a.lock(id, Share, WaitPolicy::Block));
        db.run(b.lock(id, KeyShare, WaitPolicy::Block));
    }
    assert!(a.scan().iter().all(|(_, header, _)| header.xmax == 1));
    let members = db.node.multixact_members(1).unwrap();
    let members: Vec<_> = members.iter().map(|member| (Some(member.xid), member.status.short_name())).collect();
    assert_eq!(members, [(a.xact.top_xid(), "sh"), (b.xact.top_xid(), "keysh")]);
    assert_eq!(db.node.counters().next_multixact, MultiXactId(2));
    assert_eq!(db.node.counters().next_multixact_offset, 3);
    assert!(
        db.node.locks().locks().iter().all(|it| matches!(it.tag, LockTag::Transaction(_) | LockTag::VirtualXid(_)))
    );
    let error = db.node.multixact_members(2).unwrap_err();
    assert_eq!(error.message, "MultiXactId 2 has not been created yet -- apparent wraparound");
}

#[test]
fn a_command_cannot_change_a_row_twice_nor_one_that_it_made() {
    let db = Database::new(1);
    let session = db.session();
    db.run(session.update(1, Record::bumped));
    let command = session.xact.command();
    let delete = |item| {
        let change = ChangeTarget { tid: Tid { page: 0, item }, command, crosscheck: None };
        db.run(db.heap.delete(&session.xact, db.relation, change))
    };
    assert_eq!(delete(1), Outcome::SelfModified { cmax: command });
    assert_eq!(delete(2), Outcome::Invisible);
}

#[test]
fn a_crosscheck_refuses_a_row_that_its_snapshot_does_not_see() {
    let db = Database::new(0);
    let (old, writer) = (db.session(), db.session());
    let (snapshot, command) = old.statement();
    db.run(writer.insert(Record::new(1)));
    writer.commit();
    let delete = |crosscheck| {
        let change = ChangeTarget { tid: Tid { page: 0, item: 1 }, command, crosscheck };
        db.run(db.heap.delete(&old.xact, db.relation, change))
    };
    assert_eq!(delete(Some(&snapshot)), Outcome::Updated);
    assert_eq!(delete(None), Outcome::Done(()));
}

#[test]
fn a_speculative_row_is_waited_for_by_its_token_until_it_is_taken_back() {
    let db = Database::new(0);
    let (a, b, c) = (db.session(), db.session(), db.session());
    let (row, insertion) = db.run(a.speculate(Record::new(1)));
    assert_eq!(insertion, Insertion::Done);
    let (rival, insertion) = db.run(c.speculate(Record::new(1)));
    assert_eq!(insertion, Insertion::Conflict(row.tid()));
    rival.abort();

    let mut offer = pin!(b.offer(Record { v: 7, ..Record::new(1) }));
    assert!(offer.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    assert_eq!(b.xact.proc().wait_event().map(|event| event.name()), Some("spectoken"));
    row.abort();
    assert!(db.run(offer).is_some());
    assert_eq!(a.values(), []);
    [&a, &b, &c].into_iter().for_each(Session::commit);
    assert_eq!(a.values(), [(1, 7)]);
}

#[test]
fn a_deferred_check_passes_once_the_rival_is_gone() {
    let db = Database::new(1);
    let session = db.session();
    let tid = db.run(session.insert_unindexed(Record::new(1)));
    let conflict = Insertion::Conflict(Tid { page: 0, item: 1 });
    assert_eq!(db.run(session.index(1, tid, UniqueCheck::Partial)), conflict);
    assert_eq!(db.run(session.index(1, tid, UniqueCheck::Recheck)), conflict);
    db.run(session.delete(1));
    assert_eq!(db.run(session.index(1, tid, UniqueCheck::Recheck)), Insertion::Done);
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: std::sync::Arc<Self>) {
        self.0.unpark();
    }
}

/// Nobody advances the virtual clock, so no timer ever fires.
fn block_on<T>(future: impl Future<Output = tuplock_base::Result<T>>) -> T {
    let (mut future, waker) = (pin!(future), Waker::from(std::sync::Arc::new(Unpark(thread::current()))));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            std::task::Poll::Ready(result) => return result.unwrap(),
            std::task::Poll::Pending => thread::park(),
        }
    }
}

#[test]
fn transfers_on_several_threads_keep_the_total_in_every_snapshot() {
    const ACCOUNTS: u32 = 4;
    let (db, start) = (Database::new(ACCOUNTS), Barrier::new(4));
    let transfers = |seed| {
        let (session, mut rng) = (db.session(), fastrand::Rng::with_seed(seed));
        start.wait();
        for _ in 0..1500 {
            // Rows are updated in order of id, so there is no deadlock. A key-share lock blocks none of them.
            let from = rng.u32(1..ACCOUNTS);
            block_on(session.lock(rng.u32(1..=ACCOUNTS), KeyShare, WaitPolicy::Skip));
            for (id, amount) in [(from, u32::MAX), (rng.u32(from + 1..=ACCOUNTS), 1)] {
                let pad = rng.u8(..120);
                block_on(session.update(id, |old| Record { v: old.v.wrapping_add(amount), pad, ..old })).unwrap();
            }
            if rng.u8(..8) == 0 {
                session.abort()
            } else {
                session.commit()
            }
            let snapshot = session.xact.snapshot();
            let balance = |id| block_on(session.find(id, &snapshot)).unwrap().1.v;
            assert_eq!((1..=ACCOUNTS).map(balance).fold(0, u32::wrapping_add), 0);
        }
    };
    thread::scope(|scope| {
        let workers = [1, 2, 3].map(|seed| scope.spawn(move || transfers(seed)));
        let (xact, indexes) = (db.session().xact, [db.index.clone()]);
        start.wait();
        while !workers.iter().all(|worker| worker.is_finished()) {
            block_on(db.heap.vacuum(&xact, &indexes, VacuumOptions::FREEZE));
            thread::yield_now();
        }
    });
    assert_eq!(db.session().values().len(), ACCOUNTS as usize);
}

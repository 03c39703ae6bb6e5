//! Where rows go. Every figure here was read from PostgreSQL 18.

use tuplock_base::{SqlState, Tid};

use super::session::{Database, Record};
use crate::*;

fn tid(page: u32, item: u16) -> Tid {
    Tid { page, item }
}

/// Inserts as into a table of two `int`s.
fn insert_two_ints(db: &Database, xact: &Xact, bytes: &[u8]) -> Tid {
    db.run(db.heap.insert(xact, db.relation, xact.writing_command(), NewRow { bytes, stored_len: 32 }))
}

#[test]
fn pages_fill_up_to_the_fillfactor() {
    for (fillfactor, thousandth) in [(100, tid(4, 96)), (50, tid(8, 96)), (10, tid(45, 10))] {
        let db = Database::configured(NodeConfig::default(), fillfactor, 0);
        let xact = db.session().xact;
        assert_eq!((0..1000).map(|_| insert_two_ints(&db, &xact, b"")).last(), Some(thousandth));
    }
}

#[test]
fn a_hot_row_stays_on_its_page_and_reuses_line_pointers() {
    let db = Database::new(0);
    let session = db.session();
    let mut tids = vec![insert_two_ints(&db, &session.xact, b"")];
    session.commit();
    for _ in 0..1000 {
        let (snapshot, command) = session.statement();
        let (mut buffer, visibility) = (RowBuffer::default(), Visibility::Snapshot(&snapshot));
        let old =
            db.heap.fetch_from_root(&session.xact, db.relation, tids[0], visibility, &mut buffer).unwrap().unwrap();
        let (change, row) =
            (ChangeTarget { tid: old.tid, command, crosscheck: None }, NewRow { bytes: b"", stored_len: 32 });
        match db.run(db.heap.update(&session.xact, db.relation, change, row, ChangedColumns::Unindexed)) {
            Outcome::Done(Updated { tid, hot: true }) => tids.push(tid),
            other => panic!("{other:?}"),
        }
        session.commit();
    }
    assert_eq!([100, 204, 205, 206, 500, 1000].map(|update| tids[update].item), [101, 205, 2, 3, 94, 188]);
    assert_eq!(db.heap.page_count(), 1);
}

/// After each 500 random changes: the rows, the pages, and a checksum of which row is where.
fn churn(fillfactor: u8) -> Vec<(usize, u32, u64)> {
    let db = Database::configured(NodeConfig::default(), fillfactor, 0);
    let session = db.session();
    let mut state = 1u64;
    let mut random = |below: u32| {
        state = (state * 1_103_515_245 + 12_345) % (1 << 31);
        (state >> 8) as u32 % below
    };
    for id in 0..300 {
        db.run(session.insert(Record { id, v: 0, pad: random(100) as u8 }));
    }
    session.commit();
    let (mut next, mut figures) = (300, Vec::new());
    for round in 0..6 {
        for _ in 0..500 {
            let (kind, id, pad) = (random(10), random(next), random(100) as u8);
            match kind {
                0..6 => db.run(session.update(id, |old| Record { pad, ..old })),
                6..8 => db.run(session.update(id, |old| Record { id: next, pad, ..old })),
                8 => db.run(session.delete(id)),
                _ => db.run(session.insert(Record { id: next, v: 0, pad })),
            };
            next += u32::from(matches!(kind, 6 | 7 | 9));
            session.commit();
        }
        let rows = session.scan();
        let place = |tid: Tid| u64::from(tid.page) * 300 + u64::from(tid.item);
        let checksum = rows.iter().map(|(tid, _, record)| u64::from(record.id + 1) * place(*tid)).sum();
        figures.push((rows.len(), db.heap.page_count(), checksum));
        if round % 2 == 1 {
            db.vacuum(VacuumOptions::PLAIN);
        }
    }
    figures
}

#[test]
fn rows_land_where_postgresql_puts_them_through_pruning_and_vacuum() {
    assert_eq!(
        churn(100),
        [
            (299, 4, 43_151_481),
            (322, 5, 73_933_741),
            (372, 5, 105_973_014),
            (394, 5, 156_131_612),
            (432, 6, 210_535_501),
            (459, 6, 295_720_598)
        ]
    );
    assert_eq!(
        churn(70),
        [
            (299, 6, 62_231_329),
            (322, 8, 108_096_423),
            (372, 8, 186_905_719),
            (394, 9, 271_892_440),
            (432, 9, 339_121_413),
            (459, 10, 481_275_197)
        ]
    );
}

#[test]
fn a_long_row_takes_only_its_stored_length() {
    let db = Database::new(0);
    let (xact, long) = (db.session().xact, vec![7; 3_000_000]);
    assert_eq!([&long[..], b"short"].map(|bytes| insert_two_ints(&db, &xact, bytes)), [tid(0, 1), tid(0, 2)]);
    let mut buffer = RowBuffer::default();
    assert_eq!(
        db.heap.fetch(&xact, db.relation, tid(0, 1), Visibility::Now, &mut buffer).unwrap().unwrap().bytes,
        long
    );
}

#[test]
fn a_row_that_fits_no_page_is_refused() {
    let db = Database::new(0);
    let xact = db.session().xact;
    let insert = |stored_len| db.heap.insert(&xact, db.relation, xact.command(), NewRow { bytes: b"", stored_len });
    assert_eq!(db.run(insert(8160)), tid(0, 1));
    let error = db.clock.block_on(insert(8161)).unwrap().unwrap_err();
    assert_eq!(error.code, SqlState::PROGRAM_LIMIT_EXCEEDED);
    assert_eq!(error.message, "row is too big: size 8168, maximum size 8160");
}

#[test]
fn a_tid_that_names_nothing_finds_nothing() {
    let db = Database::new(1);
    let xact = db.session().xact;
    for nowhere in [tid(0, 0), tid(0, 2), tid(0, u16::MAX), tid(1, 1), tid(u32::MAX, 1)] {
        assert!(
            db.heap.fetch(&xact, db.relation, nowhere, Visibility::Any, &mut RowBuffer::default()).unwrap().is_none()
        );
    }
}

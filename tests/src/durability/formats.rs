//! Directories that earlier versions wrote. They are never written again: each must open as it is.

use std::fs;
use std::path::Path;

use super::disk::FakeDisk;
use super::{start_with_segments, until_stopped, with_user};

fn stored(name: &str) -> FakeDisk {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("directories").join(name)).unwrap();
    let read = |file: fs::DirEntry| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap());
    FakeDisk::holding(files.map(|file| read(file.unwrap())).collect())
}

#[test]
fn format_1_opens_whole() {
    until_stopped(&stored("format-1"), async |user| {
        for (sql, answer) in [
            ("SELECT name || ' ' || total FROM shop.totals", "Ada 12.50,Cyd 1.00"),
            ("SELECT c::text FROM shop.customers c", "(1,Ada,{new},ADA),(3,Cyd,{new},CYD)"),
            ("SELECT length(note) FROM shop.orders ORDER BY id", "4,4,10000"),
            ("TABLE shop.names", "Ada,Bo,Cy"),
            (
                "SELECT concat_ws('|', b, f, n, c, y, d, t, ts, i, u, j, ip) FROM shop.kinds",
                "t|1.5|1000000000000000000000000000000|x  |\\x00ff|2020-02-29|12:00:00|2020-02-29 12:00:00|1 mon 2 days|\
                 a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|{\"a\": [1]}|10.0.0.1/8",
            ),
            ("INSERT INTO shop.customers (name) VALUES ('Di') RETURNING id || shout || tags[1]", "34DInew"),
            (
                "INSERT INTO shop.customers (name) VALUES ('ADA')",
                "duplicate key value violates unique constraint \"customers_lower_idx\"",
            ),
            (
                "INSERT INTO shop.customers (name) VALUES ('')",
                "new row for relation \"customers\" violates check constraint \"customers_name_check\"",
            ),
            ("DELETE FROM shop.customers WHERE id = 1; SELECT count(*) FROM shop.orders", "1"),
            ("SELECT obj_description('shop.orders'::regclass)", "what was bought"),
            ("SELECT has_table_privilege('app', 'shop.totals', 'SELECT')", "t"),
            ("SELECT rolconfig FROM pg_roles WHERE rolname = 'app'", "{lock_timeout=2s}"),
            (
                "SELECT left(rolpassword, 13) || rolvaliduntil::date FROM pg_authid WHERE rolname = 'app'",
                "SCRAM-SHA-2562100-01-01",
            ),
            ("SELECT count(*) FROM pgrowlocks('shop.orders')", "0"),
            ("SHOW deadlock_timeout", "250ms"),
        ] {
            assert_eq!(user.ask(sql).await, answer, "{sql}");
        }
    });
}

#[test]
fn format_1_keeps_types_routines_partitions_and_a_prepared_transaction() {
    until_stopped(&stored("format-1-objects"), async |user| {
        for (sql, answer) in [
            (
                "SELECT concat_ws(' ', tableoid::regclass, mood, pair, span) FROM notes ORDER BY id",
                "early low (1,x) [1,3),late high",
            ),
            ("SELECT r::text FROM ranked r ORDER BY rank", "(40,1),(2,2)"),
            ("INSERT INTO notes VALUES (0)", "value for domain positive violates check constraint \"positive_check\""),
            ("INSERT INTO notes VALUES (3, 'high'); TABLE log", "got 20,got 3,long ago"),
            ("COMMIT PREPARED 'pending'", ""),
            ("SELECT id FROM early ORDER BY id", "1,2,3"),
        ] {
            assert_eq!(user.ask(sql).await, answer, "{sql}");
        }
    });
}

#[test]
fn format_1_keeps_the_rows_of_each_segment() {
    with_user(&start_with_segments(&stored("format-1-segments"), 3).unwrap(), async |user| {
        assert_eq!(
            user.ask("SELECT id || ' on ' || gp_segment_id FROM spread ORDER BY id").await,
            "1 on 1,2 on 0,5 on 2"
        );
        assert_eq!(
            user.ask(
                "UPDATE spread SET id = 8 FROM copied c WHERE spread.id = c.id - 2 RETURNING spread.gp_segment_id"
            )
            .await,
            "0"
        );
    });
}

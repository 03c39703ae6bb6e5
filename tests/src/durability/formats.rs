//! Directories that earlier versions wrote. They are never written again: each must open as it is.

use std::fs;
use std::path::Path;

use super::disk::FakeDisk;
use super::until_stopped;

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

//! Xids and multixact ids have 64 bits, of which clients see the low 32. These servers start just short of where those
//! wrap.

use tuplock_base::{MultiXactId, Xid};
use tuplock_lockmgr::{Clock, Instant};
use tuplock_session::Config;
use tuplock_storage::NodeConfig;

use crate::user::User;

const WRAP: u64 = 1 << 32;
const ROUNDS: usize = 40;

fn near_the_end(story: impl AsyncFnOnce([User; 3])) {
    let clock = Clock::simulated(Instant::from_unix_micros(0));
    let counters =
        NodeConfig { first_xid: Xid(WRAP - 20), first_multixact: MultiXactId(WRAP - 20), ..NodeConfig::default() };
    let engine = tuplock_session::start_engine(Config { counters, ..Config::new(clock.clone(), 0) }).unwrap();
    let finished = clock.block_on(async {
        let mut users = [User::new(&engine).await, User::new(&engine).await, User::new(&engine).await];
        users[0].run("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0), (2, 0)").await;
        story(users).await;
    });
    finished.unwrap();
}

#[test]
fn snapshots_and_vacuum_are_right_across_the_end_of_the_xids() {
    near_the_end(async |[mut writer, mut old, _]| {
        let xmin = "SELECT xmin FROM t WHERE id = 1";
        assert!(old.number(&format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {xmin}")).await > WRAP - 30);
        for _ in 0..ROUNDS {
            writer.run("UPDATE t SET n = n + 1 WHERE id = 1").await;
            writer.run("BEGIN; UPDATE t SET n = -1; ROLLBACK").await;
            // 0, 1 and 2 mean something else to clients.
            assert!(writer.number(xmin).await >= 3);
        }
        assert!(writer.number(xmin).await < 100);
        assert!(writer.number("SELECT pg_current_xact_id()").await > WRAP);

        writer.run("VACUUM FREEZE t").await;
        assert_eq!(old.ask("SELECT n FROM t ORDER BY id").await, "0,0");
        assert_eq!(old.ask("DELETE FROM t").await, "could not serialize access due to concurrent update");
        old.run("ROLLBACK").await;

        writer.run("VACUUM FREEZE t").await;
        assert!(writer.number("SELECT age(relfrozenxid) FROM pg_class WHERE relname = 't'").await < 3);
        writer.run("VACUUM FULL t").await;
        assert_eq!(old.ask("SELECT n FROM t ORDER BY id").await, format!("{ROUNDS},0"));
    });
}

#[test]
fn shared_row_locks_hold_across_the_end_of_the_multixacts() {
    near_the_end(async |[mut first, mut second, mut rival]| {
        let mut multixacts = Vec::new();
        for round in 0..ROUNDS {
            for user in [&mut first, &mut second] {
                assert_eq!(user.ask("BEGIN; SELECT id FROM t WHERE id = 1 FOR SHARE").await, "1");
            }
            multixacts.push(rival.number("SELECT xmax FROM t WHERE id = 1").await);
            first.run("COMMIT").await;
            assert_eq!(rival.ask("SELECT id FROM t FOR UPDATE SKIP LOCKED").await, "2");
            if round % 3 == 0 {
                rival.run("VACUUM (FREEZE, TRUNCATE off) t").await;
                assert_eq!(rival.ask("SELECT id FROM t FOR UPDATE SKIP LOCKED").await, "2");
            }
            second.run("COMMIT").await;
        }
        assert_eq!(multixacts[18..22], [WRAP - 2, WRAP - 1, 1, 2]);
        assert_eq!(rival.ask("SELECT id FROM t FOR UPDATE NOWAIT").await, "1,2");
    });
}

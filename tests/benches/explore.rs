//! How fast `tuplock explore` searches, on one core.

use std::time::Instant;

use tuplock::Explorer;

const SCHEMA: &str =
    "CREATE TABLE account (id int PRIMARY KEY, n int); INSERT INTO account VALUES (1, 0), (2, 0), (3, 0)";

pub fn searches() {
    transfers();
    let update = |id| format!("UPDATE account SET n = n + 1 WHERE id = {id};");
    let block = |ids: [u32; 2]| format!("BEGIN; {} COMMIT", ids.map(update).concat());
    let skew = |id| format!("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT sum(n) FROM account; {} COMMIT", update(id));
    for (name, scripts) in [
        ("the same two rows", [[1, 2], [1, 2], [1, 2]].map(block)),
        ("rows in a chain", [[1, 2], [2, 3], [1, 3]].map(block)),
        ("serializable write skew", [1, 2, 3].map(skew)),
    ] {
        let explorer = Explorer::new().schema(SCHEMA).threads(1);
        let explorer = scripts.into_iter().fold(explorer, |explorer, sql| explorer.session("session", sql));
        let started = Instant::now();
        let report = explorer.run().unwrap();
        assert!(report.is_safe(), "{report}");
        let (runs, seconds) = (report.runs(), started.elapsed().as_secs_f64());
        println!(
            "explore, 3 sessions of 4 statements, {name}: {runs} runs in {seconds:.2} s, {:.0} a second",
            runs as f64 / seconds
        );
    }
}

/// One search is over in a few runs, so it is made many times.
fn transfers() {
    let transfer = |from, to| {
        format!(
            "BEGIN; SELECT id FROM account WHERE id IN ({from}, {to}) ORDER BY id FOR UPDATE;
             UPDATE account SET n = n - 1 WHERE id = {from}; UPDATE account SET n = n + 1 WHERE id = {to}; COMMIT"
        )
    };
    let explorer = Explorer::new().schema(SCHEMA).threads(1).session("a", transfer(1, 2)).session("b", transfer(2, 1));
    let started = Instant::now();
    let runs: u64 = (0..300).map(|_| explorer.run().unwrap().runs()).sum();
    let rate = runs as f64 / started.elapsed().as_secs_f64();
    println!("explore, two transfers that lock their rows in order: {rate:.0} runs a second, set-up included");
}

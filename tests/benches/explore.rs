//! How fast `tuplock explore` searches, on one core.

use std::time::Instant;

use tuplock::Explorer;

const SCHEMA: &str =
    "CREATE TABLE account (id int PRIMARY KEY, n int); INSERT INTO account VALUES (1, 0), (2, 0), (3, 0)";

pub fn searches() {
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

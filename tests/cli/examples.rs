//! `explore` and `trace` on the files in `examples/`.

use std::fs;
use std::path::{Path, PathBuf};

use super::tuplock;

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").join(name)
}

#[test]
fn the_readme_shows_the_real_reports() {
    for (folder, command) in [
        ("transfer", "explore --schema schema.sql pay.sql refund.sql"),
        ("migration", "trace --schema schema.sql unsafe.sql"),
    ] {
        let (status, report) = tuplock(&example(folder), command);
        assert_eq!(status, 1);
        assert!(include_str!("../../README.md").contains(&format!("$ tuplock {command}\n{report}```")), "{report}");
    }
}

#[test]
fn the_exit_status_tells_safe_from_found_from_cut_off_from_broken() {
    for (folder, command, status, words) in [
        ("transfer", "explore pay.sql refund-sorted.sql", 0, "there is no deadlock, no anomaly and no failure"),
        ("transfer", "explore pay.sql refund-sorted.sql --max-runs 2", 3, "INCOMPLETE"),
        ("transfer", "explore pay.sql refund.sql --replay ab", 0, "replay of one schedule, which has no deadlock"),
        ("transfer", "explore pay.sql refund.sql --replay z", 2, "does not fit"),
        ("transfer", "explore pay.sql missing.sql", 2, "error: missing.sql: "),
        ("transfer", "explore pay.sql", 2, "name a file twice"),
        ("lost-update", "explore sell.sql sell.sql --format json", 1, "\"kind\": \"anomaly\""),
        ("lost-update", "explore sell.sql sell.sql --isolation REPEATABLE-READ", 0, "complete"),
        ("lost-update", "explore sell.sql sell.sql --isolation none", 2, "invalid value"),
        ("migration", "trace safe.sql", 0, "No findings in 5 statements, and 1 accepted."),
        ("migration", "trace safe.sql --single-transaction", 2, "safe.sql:4: CREATE INDEX CONCURRENTLY cannot run"),
        ("migration", "trace unsafe.sql --format json", 1, "\"until_line\": 5"),
        ("migration", "trace unsafe.sql --format markdown", 1, "- `unsafe.sql:4` **scan** on `invoice`"),
    ] {
        let (actual, output) = tuplock(&example(folder), &format!("{command} --schema schema.sql"));
        assert!(actual == status && output.contains(words), "{command} gave {actual}:\n{output}");
    }
}

#[test]
fn an_emitted_spec_shows_the_deadlock_and_can_be_explored_itself() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["schema.sql", "pay.sql", "refund.sql"] {
        let text = fs::read_to_string(example("transfer").join(name)).unwrap();
        let from_windows = format!("\u{feff}{}", text.trim_end().trim_end_matches(';').replace('\n', "\r\n"));
        fs::write(folder.path().join(name), from_windows).unwrap();
    }
    assert_eq!(tuplock(folder.path(), "explore --schema schema.sql pay.sql refund.sql --emit-spec found.spec").0, 1);
    assert!(tuplock(folder.path(), "spec found.spec").1.contains("ERROR:  deadlock detected"));
    let (status, report) = tuplock(folder.path(), "explore found.spec");
    assert!(status == 1 && report.contains("found.spec:11  UPDATE account SET balance = balance - 10"), "{report}");
}

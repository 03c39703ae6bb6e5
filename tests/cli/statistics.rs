//! The option `--statistics`.

use std::fs;

use crate::served::Served;
use crate::tuplock;

const DUMP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/production-statistics.sql");

/// The rows of `job` are stored against the order of their keys, and are too few for an index to pay.
fn project(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let schema = "CREATE TABLE job (id int PRIMARY KEY, n int); INSERT INTO job VALUES (2, 0), (1, 0); ANALYZE job;";
    for (name, text) in [("schema.sql", schema)].iter().chain(files) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    fs::copy(DUMP, folder.path().join("production.sql")).unwrap();
    folder
}

#[test]
fn explore_keeps_to_the_plan_of_production() {
    let folder = project(&[
        ("all.sql", "UPDATE job SET n = 1 WHERE id IN (1, 2);"),
        ("each.sql", "BEGIN; UPDATE job SET n = 2 WHERE id = 2; UPDATE job SET n = 2 WHERE id = 1; COMMIT;"),
    ]);
    let command = "explore --find deadlock --schema schema.sql all.sql each.sql";
    assert!(tuplock(folder.path(), command).1.contains("is planned in the order of an index"));
    let (status, report) = tuplock(folder.path(), &format!("{command} --statistics production.sql --emit-spec x.spec"));
    assert!(status == 1 && report.contains("no spec is written, because its plans come from"), "{report}");
    assert!(!report.contains("is planned"), "{report}");
}

#[test]
fn trace_reports_a_scan_that_production_would_choose() {
    let migration = "SET lock_timeout = '1s'; BEGIN; LOCK job; SELECT sum(n) FROM job WHERE id > 5; COMMIT;";
    let folder = project(&[("migration.sql", migration)]);
    assert_eq!(tuplock(folder.path(), "trace --schema schema.sql migration.sql").0, 0);
    let (status, report) =
        tuplock(folder.path(), "trace --schema schema.sql --statistics production.sql migration.sql");
    assert!(status == 1 && report.contains("scan"), "{report}");
}

#[tokio::test]
async fn serve_turns_the_setting_on() {
    let served = Served::new(&["--statistics", DUMP]);
    let row = served.client().await.query_one("SHOW tuplock.plan_from_statistics", &[]).await.unwrap();
    assert_eq!(row.get::<_, &str>(0), "on");
}

#[test]
fn each_command_names_a_file_that_is_missing() {
    let folder = project(&[]);
    for command in ["serve --port 0", "explore schema.sql schema.sql", "trace schema.sql"] {
        let (status, report) = tuplock(folder.path(), &format!("{command} --statistics absent.sql"));
        assert!(status == 2 && report.contains("absent.sql: No such file"), "{report}");
    }
}

//! The `tuplock` binary: what it prints, and its exit status.

mod examples;
mod killed;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(target_os = "linux")]
mod programs;
mod serve;
mod served;
mod statistics;

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};

const SPEC: &str = "
setup { CREATE TABLE t () }
teardown { DROP TABLE t }
session a
step hold { BEGIN; LOCK t }
teardown { COMMIT }
session b
step wait { SET lock_timeout = '5min'; SELECT * FROM t }
step next { SELECT 1 AS one }
permutation hold wait next
";

const OUTPUT: &str = "Parsed test spec with 2 sessions

starting permutation: hold wait next
step hold: BEGIN; LOCK t
step wait: SET lock_timeout = '5min'; SELECT * FROM t <waiting ...>
step wait: <... completed>
ERROR:  canceling statement due to lock timeout
step next: SELECT 1 AS one
one
---
  1
(1 row)

";

/// The exit status, and all that it printed.
fn tuplock(folder: &Path, arguments: &str) -> (i32, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_tuplock")).current_dir(folder).args(arguments.split(' ')).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn folder_with(spec: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("t.spec"), spec).unwrap();
    folder
}

#[test]
fn a_spec_with_a_long_timeout_runs_on_the_simulated_clock() {
    assert_eq!(tuplock(folder_with(SPEC).path(), "spec t.spec"), (0, OUTPUT.into()));
}

#[test]
fn a_spec_saved_on_windows_gives_the_same_output() {
    let saved = format!("\u{feff}{}", SPEC.replace('\n', "\r\n"));
    assert_eq!(tuplock(folder_with(&saved).path(), "spec t.spec"), (0, OUTPUT.into()));
}

#[test]
fn a_spec_sees_waits_on_segments_and_their_detector() {
    let folder = folder_with(
        "setup { CREATE TABLE t AS SELECT generate_series(1, 2) id DISTRIBUTED BY (id) }
         session a
         step a2 { BEGIN; DELETE FROM t WHERE id = 2 }
         step a1 { DELETE FROM t WHERE id = 1 }
         session b
         step b1 { BEGIN; DELETE FROM t WHERE id = 1 }
         step b2 { DELETE FROM t WHERE id = 2 }
         permutation a2 b1 b2 a1",
    );
    let (status, printed) = tuplock(folder.path(), "spec --segments 3 -c gp_enable_global_deadlock_detector=on t.spec");
    let end = "step a1: DELETE FROM t WHERE id = 1 <waiting ...>
step b2: <... completed>
ERROR:  canceling statement due to user request: \"cancelled by global deadlock detector\"
step a1: <... completed>
";
    assert!(status == 0 && printed.ends_with(end), "{printed}");
}

#[test]
fn check_needs_an_expected_output_and_accept_writes_it() {
    let folder = folder_with(SPEC);
    let (path, expected) = (folder.path(), folder.path().join("t.out"));
    assert_eq!(tuplock(path, "spec --check .").0, 2);
    assert_eq!(tuplock(path, "spec --accept .").0, 0);
    assert_eq!(fs::read_to_string(&expected).unwrap(), OUTPUT);
    assert_eq!(tuplock(path, "spec --check ."), (0, "ok ./t.spec\n1 passed, 0 failed\n".into()));

    fs::write(&expected, OUTPUT.replace("  1\n", "  2\n")).unwrap();
    let (status, printed) = tuplock(path, "spec --check t.spec");
    assert!(status == 1 && printed.contains("\n-  2\n+  1\n"), "{printed}");
}

#[test]
fn a_bad_spec_gets_its_file_line_and_cause() {
    let (status, printed) = tuplock(folder_with(&SPEC.replace("hold wait next", "hold wiat")).path(), "spec t.spec");
    assert!(status == 2 && printed.contains("t.spec:10") && printed.contains("wiat"), "{printed}");
}

#[test]
fn a_spec_runs_on_another_server() {
    let server = tuplock::Server::start().unwrap();
    let folder = folder_with(&SPEC.replace("5min", "50ms").replace("wait next", "wait(*) next"));
    let (status, printed) = tuplock(folder.path(), &format!("spec --connect {} t.spec", server.url()));
    assert_eq!((status, printed), (0, OUTPUT.replace("5min", "50ms")));
}

#[test]
fn a_port_in_use_gets_advice() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let (status, printed) = tuplock(Path::new("."), &format!("serve --port {}", taken.local_addr().unwrap().port()));
    assert!(status == 2 && printed.contains("choose another port: tuplock serve --port"), "{printed}");
}

#[test]
fn other_machines_are_not_let_in_unasked() {
    let (status, printed) = tuplock(Path::new("."), "serve --host 0.0.0.0 --port 0");
    assert!(status == 2 && printed.contains("--trust"), "{printed}");
}

#[test]
fn a_bad_setting_is_named() {
    assert_eq!(
        tuplock(Path::new("."), "serve --port 0 -c nope=1"),
        (2, "error: unrecognized configuration parameter \"nope\"\n".into())
    );
}

#[tokio::test]
async fn with_no_command_it_serves_and_says_how_to_connect() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tuplock"));
    let mut process = command.args(["--port", "0", "-c", "lock_timeout=3s"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    let port = lines.find_map(|line| {
        Some(line.strip_prefix("    psql -h 127.0.0.1 -p ")?.strip_suffix(" -U postgres")?.to_owned())
    });
    let shown = async {
        let conninfo = format!("host=127.0.0.1 user=postgres port={}", port?);
        let (client, connection) = tokio_postgres::connect(&conninfo, tokio_postgres::NoTls).await.ok()?;
        tokio::spawn(connection);
        client.query_one("SHOW lock_timeout", &[]).await.ok()?.try_get::<_, String>(0).ok()
    };
    let shown = shown.await;
    process.kill().and_then(|()| process.wait()).unwrap();
    assert_eq!(shown.as_deref(), Some("3s"));
}

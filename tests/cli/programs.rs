//! `explore --run`, with commands that go wrong.

use std::fs;
use std::process::Command;
use std::time::Duration;

fn explore(command: &str, options: &[&str]) -> (i32, String, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let mut explore = Command::new(env!("CARGO_BIN_EXE_tuplock"));
    explore.current_dir(&folder).args(["explore", "--run", command, "--run", "sleep 600"]).args(options);
    let output = explore.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap(), folder)
}

#[test]
fn a_command_that_never_connects_is_named_with_its_output() {
    let (status, output, _) = explore("echo $PGUSER at $PGHOST; exit 7", &[]);
    assert!(status == 2 && output.contains("status 7 without") && output.contains("postgres at 127.0.0.1"), "{output}");
}

#[test]
fn a_command_that_hangs_is_never_safe_and_leaves_no_process() {
    let (status, output, folder) = explore("sleep 600 & echo $! > child; wait", &["--timeout", "2"]);
    assert!(status == 3 && output.contains("INCOMPLETE"), "{output}");
    let stat = format!("/proc/{}/stat", fs::read_to_string(folder.path().join("child")).unwrap().trim());
    let has_ended = |_| {
        std::thread::sleep(Duration::from_millis(10));
        fs::read_to_string(&stat).ok().is_none_or(|it| it.contains(") Z "))
    };
    assert!((0..1000).any(has_ended));
}

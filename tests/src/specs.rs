//! Runs the isolation specs in `specs/`. Their expected output was recorded on PostgreSQL 18, with
//! `tuplock spec --connect CONNINFO --accept`.

use std::path::Path;

use tuplock_isolation::{Expected, STEP_TIMEOUT, Spec, find_specs, run_embedded};

#[test]
fn specs_print_what_postgresql_does() {
    let thread = std::thread::Builder::new().stack_size(tuplock_session::STACK_SIZE).spawn(|| {
        let mut paths = find_specs(&Path::new(env!("CARGO_MANIFEST_DIR")).join("specs")).unwrap();
        assert!(!paths.is_empty());
        paths.retain(|path| !passes(path));
        paths
    });
    let failed = thread.unwrap().join().unwrap();
    assert!(failed.is_empty(), "these differ from PostgreSQL: {failed:?}");
}

fn passes(path: &Path) -> bool {
    let (spec, expected, mut output) = (Spec::read(path).unwrap(), Expected::of(path).unwrap(), Vec::new());
    let finished = run_embedded(&spec, &Default::default(), STEP_TIMEOUT, &mut output).is_ok();
    let output = String::from_utf8(output).unwrap();
    let passes = finished && expected.matches(&output);
    if !passes {
        println!("{}\n{}", path.display(), expected.diff(&output));
    }
    passes
}

use std::path::Path;

use super::*;

const TWO_SESSIONS: &str =
    "session a\nstep a1 { 1 }\nstep a2 {\n 2\n }\n# a comment\nsession \"b \"\"\"\nstep b1 {3}\n";

fn parse(text: &str) -> Result<Spec, SpecError> {
    Spec::parse(Path::new("specs/demo.spec"), text)
}

#[test]
fn blocks_lose_their_outer_spaces_but_not_their_newlines() {
    let spec = parse(TWO_SESSIONS).unwrap();
    assert_eq!(spec.steps.iter().map(|step| step.sql.as_str()).collect::<Vec<_>>(), ["1", "\n 2\n", "3"]);
    assert_eq!((spec.name.as_str(), spec.sessions[1].name.as_str()), ("demo", "b \""));
}

#[test]
fn a_byte_order_mark_and_carriage_returns_change_nothing() {
    assert_eq!(parse(&format!("\u{feff}{}", TWO_SESSIONS.replace('\n', "\r\n"))), parse(TWO_SESSIONS));
}

#[test]
fn without_permutations_every_interleaving_is_run() {
    let spec = parse(TWO_SESSIONS).unwrap();
    let names =
        |turns: Vec<PermutationStep>| turns.iter().map(|turn| spec.step(turn.step).name.clone()).collect::<String>();
    assert_eq!(spec.permutations().map(names).collect::<Vec<_>>(), ["a1a2b1", "a1b1a2", "b1a1a2"]);
    assert!(spec.unused_steps().is_empty());
}

#[test]
fn a_step_takes_several_marks() {
    let spec = parse(&format!("{TWO_SESSIONS} permutation b1(*, a1, a2 notices 2)")).unwrap();
    assert_eq!(spec.listed[0][0].blockers, [Marker::Once, Marker::Step(StepId(0)), Marker::Notices(StepId(1), 2)]);
    assert_eq!(spec.unused_steps(), ["a1", "a2"]);
}

#[test]
fn a_bad_spec_gets_file_line_and_cause() {
    for (ending, column, cause) in [
        ("step a1 {}", 6, "duplicate step name: a1"),
        ("step b2 { SELECT", 9, "unterminated sql block"),
        ("step \"b2\n", 6, "unexpected newline in quoted identifier"),
        ("step b2", 8, "expected SQL in braces, found the end of the file"),
        ("setup {}", 1, "expected `step`, `session` or `permutation`, found `setup`"),
        ("permutation a1; b1", 15, "unexpected character ';'"),
        ("permutation a1 é", 16, "undefined step \"é\" specified in permutation"),
        ("permutation a1(a2)", 16, "permutation step \"a1\" cannot block on its own session"),
        ("permutation a1(c)", 16, "undefined blocking step \"c\" referenced in permutation step \"a1\""),
    ] {
        let error = parse(&format!("{TWO_SESSIONS}{ending}")).unwrap_err().to_string();
        assert!(error.starts_with(&format!("error: {cause}\n --> specs/demo.spec:9:{column}\n")), "{error}");
    }
}

#[test]
fn every_truncation_of_a_spec_is_read_or_refused() {
    let text = format!("setup {{é}} {TWO_SESSIONS} permutation b1(*, a2 notices 2) a1");
    for (end, _) in text.char_indices() {
        match parse(&text[..end]) {
            Ok(spec) => assert!(!spec.steps.is_empty()),
            Err(error) => assert!(error.to_string().contains("demo.spec"), "{error}"),
        }
    }
}

//! Of three segments, account 2 is on the first and account 1 on the second.

use super::*;

pub fn with_detector(explorer: Explorer) -> Explorer {
    explorer.segments(3).setting("gp_enable_global_deadlock_detector", "on")
}

fn segments_of(found: &Finding) -> BTreeSet<i32> {
    found.cycle.iter().filter_map(|edge| edge.segment).collect()
}

#[test]
fn the_global_detector_cancels_a_cycle_between_segments() {
    let crossing = || with_detector(explorer(ACCOUNTS, &[&updates(&[2, 1]), &updates(&[1, 2])]));
    let expected = [
        "a:3 row account (id)=(1) FOR NO KEY UPDATE <- b:2 FOR NO KEY UPDATE",
        "b:3 row account (id)=(2) FOR NO KEY UPDATE <- a:2 FOR NO KEY UPDATE",
    ];
    assert_eq!(cycle(crossing()), expected);
    let found = finding(crossing(), Find::Deadlock);
    let last = found.timeline.last().unwrap();
    assert!(found.summary.ends_with(&format!("the global deadlock detector cancels {}", last.session)), "{found:?}");
    assert!(last.note.starts_with("ERROR 57014"), "{found:?}");
    assert_eq!(segments_of(&found), [0, 1].into());
    assert!(found.spec.unwrap().contains("--segments 3 -c 'gp_enable_global_deadlock_detector=on'"));
}

#[test]
fn with_the_detector_off_updates_queue_up_instead() {
    assert_safe(explorer(ACCOUNTS, &[&updates(&[2, 1]), &updates(&[1, 2])]).segments(3));
}

#[test]
fn with_the_detector_off_unique_inserts_wait_for_ever() {
    let inserts = |a, b| format!("BEGIN; INSERT INTO t VALUES ({a}); INSERT INTO t VALUES ({b}); COMMIT");
    let crossing = explorer("CREATE TABLE t (id int PRIMARY KEY)", &[&inserts(1, 2), &inserts(2, 1)]);
    let found = finding(crossing.segments(3), Find::Deadlock);
    assert_eq!(found.summary, "a and b wait for each other, and nothing ever ends the wait");
    assert_eq!(segments_of(&found), [0, 1].into());
}

#[test]
fn a_statement_deadlocks_with_itself_as_its_segments_work_at_the_same_time() {
    let all = "UPDATE account SET n = n + 1 WHERE id IN (1, 2)";
    assert_safe(explorer(ACCOUNTS, &[all, all]));
    let found = finding(with_detector(explorer(ACCOUNTS, &[all, all])), Find::Deadlock);
    assert_eq!(segments_of(&found), [0, 1].into());
}

#[test]
fn a_cycle_on_one_segment_is_left_to_that_segment() {
    let found = finding(with_detector(explorer(ACCOUNTS, &[&updates(&[2, 3]), &updates(&[3, 2])])), Find::Deadlock);
    assert!(found.timeline.last().unwrap().note.starts_with("ERROR 40P01"), "{found:?}");
}

#[test]
fn a_lock_timeout_ends_a_wait_on_a_segment() {
    let script = |ids| format!("SET lock_timeout = '100ms'; {}", updates(ids));
    assert_safe(with_detector(explorer(ACCOUNTS, &[&script(&[1, 2]), &script(&[2, 1])])));
}

#[test]
fn a_lost_update_is_found_on_a_segment() {
    finding(with_detector(explorer(ACCOUNTS, &[ADD_UNLOCKED, ADD_UNLOCKED])), Find::Anomaly);
}

//! What is usually done about a finding.

use tuplock_base::SqlState;

use super::report::CycleEdge;

pub const OF_ANOMALY: &str = "Lock what you read before you act on it, with SELECT ... FOR NO KEY UPDATE, or let one \
    UPDATE compute the new value (SET n = n + 1). Where the decision rests on several rows, or on the absence of one, \
    use a constraint, lock a parent row first, or run at SERIALIZABLE and retry on error 40001.";

pub const OF_INVARIANT: &str = "Make the rule a constraint if it can be one. If not, lock the rows that the check reads \
    before reading them, with SELECT ... FOR NO KEY UPDATE, or run at SERIALIZABLE and retry on error 40001.";

/// `code` is that of the last error before the failure.
pub fn of_failure(code: Option<SqlState>) -> &'static str {
    match code.as_ref().map_or("", |it| it.as_str()) {
        "23505" | "23P01" => {
            "Another session can insert the same key between a check and an insert. Use INSERT ... ON CONFLICT, with no \
            target if several keys can collide, or catch the error and read the row again."
        }
        "23503" => "Lock the referenced row before relying on it, with SELECT ... FOR KEY SHARE, or catch the error.",
        "40001" | "40P01" => "Run the whole transaction again after error 40001 or 40P01.",
        "XX000" => "Two commands change one row of a catalog. Have both take a lock first, such as an advisory lock.",
        _ => {
            "Lock what you read before you act on it, with SELECT ... FOR NO KEY UPDATE, or catch the error and start again."
        }
    }
}

pub fn of_deadlock(cycle: &[CycleEdge]) -> String {
    let any = |test: &dyn Fn(&CycleEdge) -> bool| cycle.iter().any(test);
    let all = |kind: &str| cycle.iter().all(|edge| edge.kind == kind);
    let is_one_thing = cycle.array_windows().all(|[a, b]| (a.kind, &a.table, &a.key) == (b.kind, &b.table, &b.key));
    let is_key_lock =
        |modes: [Option<&str>; 2]| modes.contains(&Some("FOR KEY SHARE")) && modes.contains(&Some("FOR UPDATE"));
    let cure = if any(&|edge| is_key_lock([edge.mode, edge.held_mode])) {
        "A foreign key's check locks the referenced row FOR KEY SHARE, and of the row locks only FOR UPDATE conflicts with \
        that. Use FOR NO KEY UPDATE unless the row is deleted or its key changes. Otherwise lock the referenced row first, \
        before touching the rows that refer to it."
    } else if any(&|edge| edge.kind == "transaction") {
        "One session waits for another's whole transaction, as CREATE INDEX CONCURRENTLY does for every running statement. \
        Do not let others wait for a lock that such a session holds: have them poll, as with pg_try_advisory_lock."
    } else if is_one_thing {
        "Each holds a weak lock and then wants a stronger one on the same thing. Take the strongest lock that the \
        transaction will need at its start."
    } else if all("row") {
        "Lock rows in one order everywhere, such as by table and then by primary key: sort a batch, or begin with \
        SELECT ... ORDER BY id FOR NO KEY UPDATE. That goes for the rows that triggers and foreign keys lock, too."
    } else if cycle.iter().all(|edge| matches!(edge.kind, "row" | "unique key")) {
        "A row that is not yet committed holds its unique key. Insert and lock rows in one order everywhere, by sorting \
        each batch by that key."
    } else if all("advisory lock") {
        "Take advisory locks in one order everywhere, such as by ascending key."
    } else if any(&|edge| edge.mode == Some("AccessExclusiveLock") || edge.held_mode == Some("AccessExclusiveLock")) {
        "Have the schema change begin with LOCK TABLE on its tables, in the order in which the other sessions use them, or \
        give each table a transaction of its own. Set a lock_timeout below deadlock_timeout there, so that it is the one to \
        give way, and retry it."
    } else {
        "Take these locks in one order in every transaction, and the strongest mode first."
    };
    cure.into()
}

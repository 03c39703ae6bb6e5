//! From what a migration's statements did, to their locks and findings.

use std::collections::BTreeMap;

use tuplock_base::Oid;
use tuplock_lockmgr::{LockMode, LockTag};
use tuplock_session::{RelationFacts, Session};

use super::advice::safe_way;
use super::recorder::Act;
use super::report::{Hazard, HazardFinding, TracedLock, TracedStatement, Until};
use crate::script::{InputError, PsqlAnswer, ScriptPlace, Sql};

/// What a comment says to accept findings: `-- tuplock: accept rewrite, scan`.
const DIRECTIVE: &str = "tuplock:";

type Relations = BTreeMap<Oid, RelationFacts>;

pub struct Judge {
    pub statements: Vec<TracedStatement>,
    /// The relations as they were before the migration, and before the statement.
    original: Relations,
    before: Relations,
    held: Vec<Held>,
}

struct Held {
    tag: LockTag,
    mode: LockMode,
    /// The statement and the entry that report this lock, if it is reported.
    entry: Option<(usize, usize)>,
}

fn relations(session: &Session) -> Relations {
    session.relations().into_iter().map(|it| (it.oid, it)).collect()
}

impl Judge {
    pub fn new(session: &Session) -> Judge {
        let original = relations(session);
        Judge { statements: Vec::new(), before: original.clone(), original, held: Vec::new() }
    }

    /// `is_open` says whether the statement's transaction goes on.
    pub fn statement(
        &mut self,
        place: &ScriptPlace,
        sql: &Sql,
        answer: &PsqlAnswer,
        acts: Vec<Act>,
        session: &Session,
        is_open: bool,
    ) -> Result<(), InputError> {
        let (after, number) = (relations(session), self.statements.len());
        let (locks, rewrites, scans, findings) = Default::default();
        let text = answer.query.to_string();
        self.statements.push(TracedStatement { place: place.clone(), sql: text, locks, rewrites, scans, findings });
        // A rollback brings back an old heap, which takes no lock and no work.
        let has_worked = answer.tag != "ROLLBACK";
        let is_rewritten =
            |old: &&RelationFacts| old.has_rows && after.get(&old.oid).is_some_and(|new| new.store != old.store);
        let rewritten: Vec<Oid> =
            self.before.values().filter(is_rewritten).map(|it| it.oid).filter(|_| has_worked).collect();
        let last_work = acts.iter().rposition(|act| !matches!(act, Act::Ends | Act::Releases(..))).filter(|_| !is_open);
        let (mut hazards, mut has_committed) = (Vec::new(), false);
        for (at, act) in acts.into_iter().enumerate() {
            match act {
                Act::AsksWithoutTimeout(tag @ LockTag::Relation { relation, .. }, mode) => {
                    let is_covered = |other: LockMode| self.modes(tag).any(|held| held.conflicts_with(other));
                    let may_wait =
                        LockMode::ALL.into_iter().any(|other| mode.conflicts_with(other) && !is_covered(other));
                    if let Some(blocked) = self.blocked(relation, mode).filter(|_| may_wait) {
                        let reason = format!(
                            "asks for {mode} with no lock_timeout set. While it waits, all {blocked} queue behind it."
                        );
                        hazards.push((Hazard::NoLockTimeout, relation, reason));
                    }
                }
                Act::AsksWithoutTimeout(..) => {}
                Act::Takes(tag, mode) => {
                    let lock = self.lock(tag, mode, &after, session, has_committed);
                    let entry = lock.map(|lock| (number, add_lock(&mut self.statements[number].locks, lock)));
                    self.held.push(Held { tag, mode, entry });
                }
                Act::Releases(tag, mode) => {
                    let held = self.held.iter().position(|it| (it.tag, it.mode) == (tag, mode));
                    let Some((taken, entry)) = held.and_then(|held| self.held.remove(held).entry) else { continue };
                    let lock = &mut self.statements[taken].locks[entry];
                    (lock.until, lock.until_line) = match last_work {
                        _ if taken != number => (Until::Line, Some(place.line)),
                        Some(last) if at > last => (Until::EndOfStatement, None),
                        _ => (Until::MidStatement, None),
                    };
                }
                Act::Scans(table) => {
                    let name = self.before.get(&table).or(after.get(&table)).map(|it| it.name.clone());
                    let scans = &mut self.statements[number].scans;
                    scans.extend(name.filter(|name| !scans.contains(name)));
                    let on_table = self
                        .held
                        .iter()
                        .filter(|it| matches!(it.tag, LockTag::Relation { relation, .. } if relation == table));
                    if let Some(held) = on_table.max_by_key(|it| it.mode).filter(|_| !rewritten.contains(&table))
                        && let Some(blocked) = self.blocked(table, held.mode)
                    {
                        let earlier = held.entry.filter(|(taken, _)| *taken != number);
                        let origin =
                            earlier.map(|(taken, _)| format!(" from line {}", self.statements[taken].place.line));
                        let (mode, origin) = (held.mode, origin.unwrap_or_default());
                        let reason = format!(
                            "scans the whole table while holding {mode}{origin}, so {blocked} wait for as long as that takes."
                        );
                        hazards.push((Hazard::Scan, table, reason));
                    }
                }
                Act::Ends => has_committed = true,
            }
        }
        for table in rewritten {
            self.statements[number].rewrites.push(self.before[&table].name.clone());
            if self.original.contains_key(&table) {
                hazards.push((
                    Hazard::Rewrite,
                    table,
                    "rewrites the table and its indexes, and nothing can read or write it meanwhile.".into(),
                ));
            }
        }
        let accepted = accepted(place, sql)?;
        for (name, table, reason) in hazards {
            let table = self.before.get(&table).unwrap_or(&self.original[&table]).name.clone();
            let (safe_way, accepted) =
                (safe_way(name, &answer.query, reason.contains(" from line ")), accepted.contains(&name));
            let findings = &mut self.statements[number].findings;
            // Of several locks on one table, the last is the strongest.
            findings.retain(|other| (other.name, &other.table) != (name, &table));
            findings.push(HazardFinding { name, table, reason, safe_way, accepted });
        }
        self.before = after;
        Ok(())
    }

    fn modes(&self, tag: LockTag) -> impl Iterator<Item = LockMode> {
        self.held.iter().filter(move |it| it.tag == tag).map(|it| it.mode)
    }

    /// What a lock keeps others from doing to a table or view that they may be using.
    fn blocked(&self, relation: Oid, mode: LockMode) -> Option<&'static str> {
        let relation = self.original.get(&relation).filter(|it| !matches!(it.noun, "index" | "sequence"))?;
        describe(relation, mode, false).blocks()
    }

    /// Returns `None` for a relation that came and went within the statement, or that is the server's own.
    fn lock(
        &self,
        tag: LockTag,
        mode: LockMode,
        after: &Relations,
        session: &Session,
        has_committed: bool,
    ) -> Option<TracedLock> {
        let other = |kind, name| TracedLock {
            kind,
            name,
            mode: mode.name(),
            is_new: false,
            blocks_reads: false,
            blocks_writes: false,
            until: Until::EndOfMigration,
            until_line: None,
        };
        match tag {
            LockTag::Relation { relation, .. } => {
                let facts = self.before.get(&relation).or(after.get(&relation))?;
                let is_new = !self.original.contains_key(&relation);
                // A concurrent drop takes an index out of use, and commits, before it locks it.
                let is_unused = is_new || (has_committed && facts.noun == "index" && !after.contains_key(&relation));
                Some(TracedLock { is_new, ..describe(facts, mode, is_unused) })
            }
            LockTag::Object { object, .. } => {
                Some(other("object", session.object_name(object).unwrap_or_else(|| "(dropped)".into())))
            }
            _ => Some(other("advisory lock", tag.to_string().trim_start_matches("advisory lock ").into())),
        }
    }
}

fn describe(relation: &RelationFacts, mode: LockMode, is_unused: bool) -> TracedLock {
    TracedLock {
        kind: relation.noun,
        name: relation.name.clone(),
        mode: mode.name(),
        is_new: false,
        blocks_reads: !is_unused && mode.conflicts_with(LockMode::AccessShare),
        blocks_writes: !is_unused
            && mode.conflicts_with(LockMode::RowExclusive)
            && relation.noun != "materialized view",
        until: Until::EndOfMigration,
        until_line: None,
    }
}

/// Adds a lock, in the place of the same one if that was taken and let go before. Returns its place.
fn add_lock(locks: &mut Vec<TracedLock>, lock: TracedLock) -> usize {
    let is_same = |it: &TracedLock| (&it.name, it.mode, it.is_new) == (&lock.name, lock.mode, lock.is_new);
    let place = locks.iter().position(is_same).unwrap_or(locks.len());
    locks.splice(place..locks.len().min(place + 1), [lock]);
    place
}

/// The findings that a statement's comments name. Words after the last name are the writer's reason.
fn accepted(place: &ScriptPlace, sql: &Sql) -> Result<Vec<Hazard>, InputError> {
    let mut hazards = Vec::new();
    for comment in sql.comments.iter().map(|it| it.trim_matches(['-', '/', '*', ' ', '\t', '\n']).to_lowercase()) {
        let Some(directive) = comment.strip_prefix(DIRECTIVE) else { continue };
        let names = Hazard::ALL.map(Hazard::name).join(", ");
        let misread =
            || place.error(format_args!("write the comment as \"{DIRECTIVE} accept NAME, NAME\", with any of {names}"));
        for part in directive.trim_start().strip_prefix("accept ").ok_or_else(misread)?.split(',') {
            let mut words = part.split_whitespace();
            let name = words.next().unwrap_or_default().trim_end_matches([':', '.', ';']);
            hazards.push(Hazard::ALL.into_iter().find(|hazard| hazard.name() == name).ok_or_else(misread)?);
            if words.next().is_some() {
                break;
            }
        }
    }
    Ok(hazards)
}

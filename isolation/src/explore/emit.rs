//! Writes a run as an isolation spec, for PostgreSQL to confirm.

use std::collections::BTreeSet;
use std::path::Path;

use tuplock_lockmgr::Steering;

use super::Find;
use super::explain::Story;
use super::lab::Lab;
use super::report::{MomentState, ScriptStatement, WAITS_FOR_PREPARED};
use super::world::members;
use crate::prose::one_line;
use crate::sandbox::Sandbox;
use crate::script::InputError;
use crate::{STEP_TIMEOUT, Setup, Spec, run_embedded};

/// For each kind of object that users make, the statements that drop them. Dependants go with their owners.
const DROPS: [&str; 5] = [
    "SELECT format('DROP EXTENSION IF EXISTS %I CASCADE', extname) FROM pg_extension WHERE extname <> 'plpgsql' ORDER BY oid",
    "SELECT format('DROP %s IF EXISTS %I.%I CASCADE', CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW' \
     WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END, nspname, relname) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace \
     WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'S') AND relpersistence <> 't' ORDER BY relkind = 'S', c.oid DESC",
    "SELECT format('DROP ROUTINE IF EXISTS %s CASCADE', oid::regprocedure) FROM pg_proc WHERE oid >= 16384 ORDER BY oid",
    "SELECT format('DROP TYPE IF EXISTS %s CASCADE', t.oid::regtype) FROM pg_type t LEFT JOIN pg_class c ON c.oid = typrelid \
     WHERE t.oid >= 16384 AND (typtype IN ('e', 'd', 'r') OR relkind = 'c') ORDER BY t.oid",
    "SELECT format('DROP SCHEMA IF EXISTS %I CASCADE', nspname) FROM pg_namespace WHERE oid >= 16384 AND nspname !~ '^pg_' \
     AND nspname <> 'public' ORDER BY oid",
];

/// Lists the statements that drop what exists in either sandbox.
pub fn teardown(sandboxes: [&Sandbox; 2]) -> Result<Vec<String>, InputError> {
    let (mut drops, mut seen) = (Vec::new(), BTreeSet::new());
    for query in DROPS {
        for sandbox in sandboxes {
            let mut psql = sandbox.connect()?;
            let rows = sandbox.block_on(psql.query(query.into()))?.rows;
            drops.extend(rows.into_iter().flatten().flatten().filter(|drop| seen.insert(drop.clone())));
        }
    }
    Ok(drops)
}

/// `shown` is how much of the timeline leads up to the finding.
pub fn spec(lab: &Lab, kind: Find, summary: &str, story: &Story, shown: usize) -> Result<String, String> {
    let (workload, timeline, names) = (&lab.workload, &story.timeline, lab.names());
    if timeline[..shown].iter().any(|moment| moment.state == MomentState::Paused) {
        return Err("it needs a switch of sessions inside a statement, which a spec cannot ask for".into());
    } else if timeline.iter().any(|moment| moment.note == WAITS_FOR_PREPARED) {
        return Err("a spec cannot go on past a wait for a prepared transaction".into());
    } else if story.outcome.is_stuck {
        return Err("its sessions wait for ever, and so would the spec".into());
    }
    let mut all = workload
        .cast
        .parties
        .iter()
        .filter_map(|it| it.script())
        .chain([&workload.schema])
        .flat_map(|script| script.statements());
    if let Some((place, _)) = all.find(|(_, sql)| sql.copy_data.is_some()) {
        return Err(format!("a spec cannot hold the data of the COPY at {place}"));
    }
    let mut text = format!("# {}.\n", one_line(summary));
    // A cluster needs its settings from the start. Otherwise each session sets them, so any server can run the spec.
    let (server, settings) = match &lab.explorer.setup {
        Setup { statistics: Some(_), .. } => {
            return Err("its plans come from --statistics, and PostgreSQL would plan for the real rows".into());
        }
        Setup { segments: 0, settings, locale, .. } => {
            (Setup { locale: locale.clone(), ..Setup::default() }, &settings[..])
        }
        cluster => {
            let options = cluster.settings.iter().map(|(name, value)| format!(" -c '{name}={}'", one_line(value)));
            text += &format!("# For tuplock spec --segments {}{}\n", cluster.segments, options.collect::<String>());
            (cluster.clone(), &[][..])
        }
    };
    text.extend(server.locale.iter().map(|name| format!("# For a database with the locale {name}\n")));
    text.push('\n');
    for query in lab.original.statements.iter().map(|it| &**it).chain(["RESET ALL"]) {
        text += &format!("setup {}\n", block(query));
    }
    let large = timeline.iter().filter_map(|it| lab.tables.get(&it.statement.as_ref()?.profile.large_table?));
    for table in large.collect::<BTreeSet<_>>() {
        let counts = format!("relpages = 1, reltuples = {}", Steering::ROWS_PER_PAGE);
        let update = format!("UPDATE pg_class SET {counts} WHERE oid = '{}'::regclass", table.replace('\'', "''"));
        text += &format!("setup {}\n", block(&update));
    }
    if !story.teardown.is_empty() {
        text += &format!("teardown {}\n", block(&story.teardown.join(";\n  ")));
    }
    let (mut steps, mut permutation) = (vec![Vec::new(); names.len()], String::new());
    for (at, moment) in timeline.iter().enumerate().filter(|(_, moment)| moment.starts) {
        let session = names.iter().position(|name| *name == moment.session).unwrap_or_default();
        let name = format!("{}{}", char::from(b'a' + session as u8), steps[session].len() + 1);
        let sql = moment.statement.as_ref().map_or("ROLLBACK; SELECT pg_advisory_unlock_all()".into(), steered);
        steps[session].push(format!("step {name} {}\n", block(&sql)));
        // The wait that closes a cycle may be over before the tester looks.
        let is_brief = timeline.get(at + 1).is_some_and(|next| next.session == moment.session && !next.starts);
        permutation += &format!(" {name}{}", if is_brief && moment.state == MomentState::Waits { "(*)" } else { "" });
    }
    for (session, name) in names.iter().enumerate() {
        let wait = if members(story.checkers).any(|it| it == session) { "10ms" } else { "10s" };
        let set = |(name, value): &(String, String)| {
            format!("SELECT set_config('{name}', '{}', false); ", value.replace('\'', "''"))
        };
        let setup = settings.iter().map(set).collect::<String>() + &format!("SET deadlock_timeout = '{wait}'");
        text += &format!(
            "\nsession \"{}\"\nsetup {}\n{}",
            name.replace('"', "\"\""),
            block(&setup),
            steps[session].concat()
        );
    }
    let checks = match kind {
        Find::Deadlock | Find::Failure => Vec::new(),
        Find::Anomaly => {
            story.outcome.contents.keys().map(|table| format!("SELECT * FROM {table} t ORDER BY t::text")).collect()
        }
        Find::Invariant => lab.explorer.invariants.clone(),
    };
    if !checks.is_empty() {
        text += &format!("\nsession \"(afterwards)\"\nstep result {}\n", block(&checks.join(";\n  ")));
        permutation += " result";
    }
    text += &format!("\npermutation{permutation}\n");
    let error = timeline[..shown].last().filter(|it| kind == Find::Failure && it.statement.is_some());
    let wanted: Vec<&str> = match kind {
        Find::Deadlock => vec!["deadlock detected", "global deadlock detector"],
        _ => error.and_then(|it| it.note.split_once(": ")).map(|it| it.1).into_iter().collect(),
    };
    confirm(&text, &wanted, &server).map(|()| text)
}

/// Returns a statement with the settings that give it its plan.
fn steered(statement: &ScriptStatement) -> String {
    let each = |command: fn(String) -> String| statement.profile.settings().map(command).collect::<String>();
    let end = if statement.sql.contains("--") && statement.profile.settings().next().is_some() { "\n" } else { "" };
    format!("{}{}{end}{}", each(|it| format!("SET {it} = off; ")), statement.sql, each(|it| format!("; RESET {it}")))
}

/// A block ends at its first closing brace, so one in a string is written as an escape.
fn block(sql: &str) -> String {
    let is_plain = |parts: &[&str], at: usize| !parts[at - 1].ends_with(['e', 'E', '&']) && !parts[at].contains('\\');
    let parts: Vec<&str> = sql.split('\'').collect();
    let quoted = parts.iter().enumerate().map(|(at, part)| match at % 2 {
        0 => part.to_string(),
        _ if part.contains('}') && is_plain(&parts, at) => format!(" E'{}'", part.replace('}', "\\175")),
        _ => format!("'{part}'"),
    });
    let sql = if sql.contains('}') { quoted.collect() } else { sql.to_owned() };
    if sql.contains("--") { format!("{{ {sql}\n}}") } else { format!("{{ {sql} }}") }
}

/// Runs the spec here, so that one which would not work is not handed out. Its output must have one of `wanted`, if
/// there are any.
fn confirm(text: &str, wanted: &[&str], server: &Setup) -> Result<(), String> {
    let spec =
        Spec::parse(Path::new("finding.spec"), text).map_err(|_| "a spec cannot hold SQL with a } in this place")?;
    let mut output = Vec::new();
    let ended = run_embedded(&spec, server, STEP_TIMEOUT, &mut output);
    let output = String::from_utf8_lossy(&output);
    match ended {
        Err(_) => Err(format!("it does not run as a spec: {}", output.lines().last().unwrap_or_default())),
        Ok(()) if !wanted.is_empty() && !wanted.iter().any(|it| output.contains(it)) => {
            Err("it depends on timing that a spec cannot ask for".into())
        }
        Ok(()) => Ok(()),
    }
}

//! A trace for a terminal, and for a pull request.

use std::fmt::{self, Display, Formatter};

use super::report::{HazardFinding, Trace, TracedLock, TracedStatement, Until};
use crate::prose::{count, one_line, paragraph};

impl Display for Trace {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for statement in self.statements() {
            writeln!(f, "{}  {}", statement.place, one_line(&statement.sql))?;
            let rows: Vec<[String; 4]> = statement.locks.iter().map(cells).collect();
            let [mode, thing, blocks] =
                [0, 1, 2].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
            rows.iter().try_for_each(|[a, b, c, d]| writeln!(f, "    {a:mode$}  {b:thing$}  {c:blocks$}  {d}"))?;
            work(statement).iter().try_for_each(|work| writeln!(f, "    {work}"))?;
            for HazardFinding { name, table, reason, safe_way, accepted } in &statement.findings {
                let label = if *accepted { "accepted" } else { "FINDING" };
                f.write_str(&paragraph("    ", &format!("{label} {} on {table}: It {reason}", name.name())))?;
                if !accepted {
                    f.write_str(&paragraph("    ", &format!("Safe way: {safe_way}")))?;
                }
            }
        }
        writeln!(f, "\n{}", self.summary())
    }
}

impl Trace {
    pub fn to_markdown(&self) -> String {
        let mut text = format!("## Locks of this migration\n\n{}\n", self.summary());
        let open = self.statements().flat_map(|it| it.findings.iter().map(move |finding| (&it.place, finding)));
        for (number, (place, HazardFinding { name, table, reason, safe_way, accepted })) in open.enumerate() {
            let (place, name, table) = (code(&place.to_string()), name.name(), code(table));
            let advice = if *accepted { "*Accepted.*".into() } else { format!("*Safe way:* {safe_way}") };
            text += &format!(
                "{}- {place} **{name}** on {table}: It {reason} {advice}\n",
                if number == 0 { "\n" } else { "" }
            );
        }
        for migration in &self.migrations {
            text +=
                &format!("\n### {}\n\n| Line | Statement | Locks | Work |\n|---|---|---|---|\n", code(&migration.file));
            for statement in &migration.statements {
                let lock = |lock: &TracedLock| {
                    let ([mode, _, blocks, until], strong) =
                        (cells(lock), if lock.blocks().is_some() { "**" } else { "" });
                    format!("{mode} on {} {}: {strong}{blocks}{strong}, {until}", lock.kind, code(&lock.name))
                };
                let locks = statement.locks.iter().map(lock).collect::<Vec<_>>().join("<br>");
                let work = work(statement).iter().map(|it| code(it)).collect::<Vec<_>>().join("<br>");
                let row = [statement.place.line.to_string(), code(&statement.sql), locks, work];
                text += &format!("| {} |\n", row.map(|cell| cell.replace('|', "\\|")).join(" | "));
            }
        }
        text
    }

    fn summary(&self) -> String {
        let findings = |accepted| {
            self.statements().flat_map(|it| &it.findings).filter(|it| it.accepted == accepted).count() as u64
        };
        let open = if self.is_clean() { "No findings".into() } else { count(findings(false), "finding") };
        let accepted = if findings(true) > 0 { format!(", and {} accepted", findings(true)) } else { String::new() };
        format!("{open} in {}{accepted}.", count(self.statements().count() as u64, "statement"))
    }
}

fn cells(lock: &TracedLock) -> [String; 4] {
    let blocks = match lock.blocks() {
        Some(what) => format!("blocks {what}"),
        None if lock.is_new => "new".into(),
        None => "blocks neither".into(),
    };
    let until = match (lock.until, lock.until_line) {
        (_, Some(line)) => format!("until line {line}"),
        (Until::MidStatement, _) => "for part of the statement".into(),
        (Until::EndOfStatement, _) => "until the statement ends".into(),
        _ => "until the migration ends".into(),
    };
    [lock.mode.into(), format!("{} {}", lock.kind, one_line(&lock.name)), blocks, until]
}

fn work(TracedStatement { rewrites, scans, .. }: &TracedStatement) -> Vec<String> {
    let scans = scans.iter().filter(|table| !rewrites.contains(table)).map(|table| format!("scans {table}"));
    rewrites.iter().map(|table| format!("rewrites {table}")).chain(scans).collect()
}

/// A code span, within which nothing is markup.
fn code(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let padding = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{padding}{}{padding}{fence}", one_line(text))
}

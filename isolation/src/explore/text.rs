//! The report for a terminal.

use std::fmt::{self, Display, Formatter};

use textwrap::core::display_width;

use super::Find;
use super::report::{CycleEdge, Exploration, Finding, Moment, MomentState, ScriptStatement, SearchEnd, SerialOrder};
use crate::prose::{WIDTH, count, one_line, paragraph};

const NARROWEST_COLUMN: usize = 24;

impl Display for Exploration {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.findings.iter().try_for_each(|finding| self.finding(f, finding))?;
        if !self.timeline.is_empty() {
            self.timeline(f, &self.timeline)?;
        }
        self.warnings.iter().try_for_each(|warning| writeln!(f, "Warning: {warning}"))?;
        f.write_str(&paragraph("", &self.verdict()))
    }
}

impl Exploration {
    pub(super) fn verdict(&self) -> String {
        let (runs, found) = (count(self.runs, "run"), self.found());
        let missing = self.sought.iter().filter(|kind| !found.contains(kind)).map(|kind| match kind {
            Find::Deadlock => "no deadlock",
            Find::Anomaly => "no anomaly",
            Find::Invariant => "no broken invariant",
        });
        let missing = missing.collect::<Vec<_>>().join(" and ");
        let cut_off =
            |why| format!("The search is INCOMPLETE: {why} after {runs}. It saw {missing}, but that proves nothing.");
        match self.search {
            SearchEnd::Replay if missing.is_empty() => "This was a replay of one schedule.".into(),
            SearchEnd::Replay => format!("This was a replay of one schedule, which has {missing}."),
            SearchEnd::Complete if missing.is_empty() => format!("The search is complete, after {runs}."),
            SearchEnd::Complete => format!("The search is complete, after {runs}: there is {missing}."),
            SearchEnd::Found => format!("The search stopped with this, after {runs}."),
            SearchEnd::MaxRuns => cut_off("it reached --max-runs"),
            SearchEnd::Timeout => cut_off("it reached --timeout"),
            SearchEnd::RunTooLong => cut_off("some runs were too long to follow, and it ended"),
        }
    }

    fn finding(&self, f: &mut Formatter<'_>, finding: &Finding) -> fmt::Result {
        writeln!(f, "{}: {}.\n", title(finding.kind), finding.summary.trim_end_matches(';'))?;
        self.timeline(f, &finding.timeline)?;
        finding.cycle.iter().try_for_each(|it| edge(f, it))?;
        finding.serial_orders.iter().try_for_each(|it| writeln!(f, "{}", serial_order(it)))?;
        let gap = if finding.kind == Find::Invariant { "" } else { "\n" };
        writeln!(
            f,
            "{gap}{}Run it again with --replay {}\n",
            paragraph("", &format!("Usual cure: {}", finding.cure)),
            finding.replay
        )
    }

    /// Prints a column for each session that takes part. Each statement has its line number before it.
    fn timeline(&self, f: &mut Formatter<'_>, timeline: &[Moment]) -> fmt::Result {
        let names: Vec<&String> =
            self.sessions.iter().filter(|name| timeline.iter().any(|it| it.session == **name)).collect();
        let width = ((WIDTH - 2) / names.len().max(1)).max(NARROWEST_COLUMN) - 3;
        let mut row = |cells: Vec<&str>, rule: &str| {
            let padded =
                cells.iter().map(|cell| format!("{cell}{}", " ".repeat(width.saturating_sub(display_width(cell)))));
            writeln!(f, "  {}", padded.collect::<Vec<_>>().join(rule).trim_end())
        };
        row(names.iter().map(|name| name.as_str()).collect(), " | ")?;
        row(vec![&"-".repeat(width); names.len()], "-+-")?;
        for moment in timeline {
            let wrap = |text: &str, indent| {
                let options = textwrap::Options::new(width).initial_indent(indent).subsequent_indent("   ");
                textwrap::wrap(text, options).into_iter().map(String::from).collect::<Vec<_>>()
            };
            let mut lines = Vec::new();
            match &moment.statement {
                Some(it) if moment.starts => {
                    lines.extend(wrap(&format!("{}: {}", it.place.line, one_line(&it.sql)), ""))
                }
                Some(it) => lines.push(format!("{}: (goes on)", it.place.line)),
                None => {}
            }
            if !moment.is_echo() {
                lines.extend(wrap(&format!("-> {}", one_line(&moment.note)), "   "));
            }
            for line in &lines {
                row(names.iter().map(|name| if **name == moment.session { line } else { "" }).collect(), " | ")?;
            }
        }
        writeln!(f)
    }
}

impl Moment {
    /// Whether the note only repeats how the statement begins.
    pub(super) fn is_echo(&self) -> bool {
        self.state == MomentState::Done
            && self.statement.as_ref().is_some_and(|it| it.sql.to_uppercase().starts_with(&self.note))
    }
}

pub(super) fn title(kind: Find) -> &'static str {
    match kind {
        Find::Deadlock => "Deadlock",
        Find::Anomaly => "Anomaly",
        Find::Invariant => "Broken invariant",
    }
}

fn edge(f: &mut Formatter<'_>, edge: &CycleEdge) -> fmt::Result {
    let CycleEdge { waiter, blocker, kind, .. } = edge;
    let thing = match (&edge.table, &edge.key) {
        (Some(table), Some(key)) => format!("{kind} {key} of {table}"),
        (Some(table), None) if matches!(*kind, "row" | "unique key") => format!("a {kind} of {table}"),
        (Some(name), None) | (None, Some(name)) => format!("{kind} {name}"),
        (None, None) if *kind == "transaction" => format!("the end of {blocker}'s transaction"),
        (None, None) => format!("a {kind}"),
    };
    let show = |it: &Option<ScriptStatement>| {
        it.as_ref().map(|it| format!("{}  {}", it.place, one_line(&it.sql))).unwrap_or_default()
    };
    let mode = |mode: Option<&str>| mode.map(|mode| format!(" ({mode})")).unwrap_or_default();
    let place = edge.segment.filter(|it| *it >= 0).map(|it| format!(" on segment {it}")).unwrap_or_default();
    writeln!(f, "{waiter} waits for {thing}{}{place} at\n    {}", mode(edge.mode), show(&edge.waiting_statement))?;
    let verb = if edge.held_mode.is_some() && *kind != "unique key" { "locked" } else { "changed" };
    match &edge.locking_statement {
        Some(_) => writeln!(
            f,
            "  because {blocker} {verb} it{} at\n    {}",
            mode(edge.held_mode),
            show(&edge.locking_statement)
        ),
        None if *kind == "transaction" => Ok(()),
        None => writeln!(f, "  because {blocker} is ahead of it in the queue"),
    }
}

pub(super) fn serial_order(order: &SerialOrder) -> String {
    let SerialOrder { serial, actual, .. } = order;
    let difference = match (&order.statement, &order.table) {
        (Some(statement), _) => format!("{} would answer \"{serial}\", and not \"{actual}\"", statement.place),
        (None, Some(table)) => format!("{table} would have {serial} where it has {actual}"),
        (None, None) => "the last would wait for ever".into(),
    };
    format!("In the order {}: {}.", order.transactions.join(", "), one_line(&difference))
}

//! The report for a terminal.

use std::fmt::{self, Display, Formatter};

use textwrap::core::display_width;

use super::Find;
use super::report::{CycleEdge, Exploration, Finding, Moment, MomentState, ScriptStatement, SearchEnd, SerialOrder};
use crate::layout;
use crate::prose::{WIDTH, count, one_line, paragraph};

const NARROWEST_COLUMN: usize = 24;

impl Display for Exploration {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&paragraph("", &self.verdict()))?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "Warning: {warning}"))?;
        writeln!(f)?;
        self.findings.iter().try_for_each(|finding| self.finding(f, finding))?;
        if !self.timeline.is_empty() {
            self.timeline(f, &self.timeline)?;
        }
        f.write_str(&paragraph("", &self.account()))
    }
}

/// `a, b and c`
fn listed(items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

impl Exploration {
    pub(super) fn verdict(&self) -> String {
        let with_article =
            |kind| format!("{} {}", if kind == Find::Anomaly { "an" } else { "a" }, title(kind).to_lowercase());
        let none = listed(self.sought.iter().map(|kind| format!("no {}", title(*kind).to_lowercase())));
        match self.search {
            _ if !self.findings.is_empty() => format!("Found {}.", listed(self.found().into_iter().map(with_article))),
            SearchEnd::Replay => format!("This was a replay of one schedule, which has {none}."),
            SearchEnd::Complete => format!("The search is complete: there is {none}."),
            SearchEnd::Sample => {
                format!("The search is INCOMPLETE: it was a sample, and saw {none}, which proves nothing.")
            }
            _ => format!("The search is INCOMPLETE: it was cut off, and saw {none}, which proves nothing."),
        }
    }

    /// Says how far the search went, and what it left out.
    pub(super) fn account(&self) -> String {
        let plans = if self.plans > 1 { format!(", under {} choices of plans", self.plans) } else { String::new() };
        let runs = count(self.runs, "run") + &plans;
        let mut sentences = vec![match self.search {
            SearchEnd::Replay => "Only this one schedule was run.".into(),
            SearchEnd::Complete | SearchEnd::Sample => format!("The search made {runs}."),
            SearchEnd::Found => format!("The search stopped with this, after {runs}."),
            SearchEnd::MaxRuns => format!("The search reached --max-runs after {runs}."),
            SearchEnd::Timeout => format!("The search reached --timeout after {runs}."),
            SearchEnd::RunTooLong => format!("The search ended after {runs}, since some were too long to follow."),
        }];
        sentences.extend(self.switches.map(|most| {
            format!(
                "It has covered every order in which a session that could go on gives way at most {}.",
                count(most.into(), "time")
            )
        }));
        sentences.extend(self.left_out.iter().map(|what| format!("It is incomplete because {what}.")));
        if self.findings.is_empty() && self.search != SearchEnd::Replay {
            let kinds = [(Find::Deadlock, "deadlocks"), (Find::Anomaly, "anomalies"), (Find::Failure, "failures")];
            let unsought = kinds.into_iter().filter(|it| !self.sought.contains(&it.0)).map(|it| it.1);
            let always = ["background vacuum", "timeouts that fire while nothing waits"];
            sentences.push(format!("It leaves out {}.", listed(unsought.chain(always).map(String::from))));
        }
        sentences.join(" ")
    }

    fn finding(&self, f: &mut Formatter<'_>, finding: &Finding) -> fmt::Result {
        writeln!(f, "{}: {}.", title(finding.kind), finding.summary.trim_end_matches(';'))?;
        finding.needs.iter().try_for_each(|need| f.write_str(&paragraph("", &format!("This happens if {need}."))))?;
        writeln!(f)?;
        self.timeline(f, &finding.timeline)?;
        finding
            .output
            .iter()
            .flat_map(|it| it.lines())
            .try_for_each(|line| writeln!(f, "  > {}", line.replace(char::is_control, " ")))?;
        finding.cycle.iter().try_for_each(|it| edge(f, it))?;
        finding.serial_orders.iter().try_for_each(|it| writeln!(f, "{}", serial_order(it)))?;
        let has_details = !finding.cycle.is_empty() || !finding.serial_orders.is_empty() || finding.output.is_some();
        let gap = if has_details { "\n" } else { "" };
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
                    let mut clauses = layout::lines(&it.sql).into_iter();
                    lines.extend(wrap(&format!("{}: {}", it.place.line, clauses.next().unwrap_or_default()), ""));
                    lines.extend(clauses.flat_map(|clause| wrap(&clause, "   ")));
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
        Find::Failure => "Failure",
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
        it.as_ref().map(|it| format!("{}  {}", it.place, layout::lines(&it.sql).join(" "))).unwrap_or_default()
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

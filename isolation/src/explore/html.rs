//! The report as one file for a browser, with the drawings of the live page.

use tuplock_page::{self as page, Html, Party, html};

use super::report::{CycleEdge, Exploration, Finding, Moment, MomentState, ScriptStatement};
use super::text::{serial_order, title};

impl Exploration {
    /// Makes a page that needs no other file.
    pub fn to_html(&self) -> String {
        let findings: Html = self.findings.iter().map(|finding| self.finding_in_html(finding)).collect();
        let replayed = (!self.timeline.is_empty()).then(|| self.schedule(&self.timeline));
        let warnings: Html = self.warnings.iter().map(|warning| html!("<p>Warning: {}</p>", warning)).collect();
        let verdict = html!("<section><h2>{}</h2>{}</section>", self.verdict(), warnings);
        let search = html!("<section><h2>The search</h2>{}<p>{}</p></section>", replayed, self.account());
        page::report("tuplock explore", html!("{}{}{}", verdict, findings, search))
    }

    fn finding_in_html(&self, finding: &Finding) -> Html {
        let cycle: Vec<_> = finding.cycle.iter().map(edge).collect();
        let has_victim = finding.timeline.iter().any(|it| it.state == MomentState::Failed);
        let victim = cycle.first().filter(|_| has_victim).map(|it| it.waiter.id.as_str());
        html!(
            "<section><h2>{}: {}</h2>{}{}{}{}<p><b>Usual cure:</b> {}</p></section>\
             <section><h2>How it comes about</h2>{}<p>Run it again with <code>--replay {}</code></p></section>",
            title(finding.kind),
            finding.summary.trim_end_matches(';'),
            finding.needs.iter().map(|need| html!("<p>This happens if {}.</p>", need)).collect::<Html>(),
            finding.output.as_ref().map(|output| html!("<pre>{}</pre>", output)),
            (!cycle.is_empty()).then(|| html!("{}{}", page::graph(&cycle, victim), page::story(&cycle))),
            finding.serial_orders.iter().map(|order| html!("<p>{}</p>", serial_order(order))).collect::<Html>(),
            finding.cure,
            self.schedule(&finding.timeline),
            finding.replay
        )
    }

    /// Draws a column for each session that takes part.
    fn schedule(&self, timeline: &[Moment]) -> Html {
        let names: Vec<_> =
            self.sessions.iter().filter(|name| timeline.iter().any(|it| it.session == **name)).collect();
        let row = |moment: &Moment| {
            let statement = moment.statement.as_ref().map(|it| {
                let text = if moment.starts { crate::layout::lines(&it.sql).join("\n") } else { "(goes on)".into() };
                html!(r#"<pre><span class="place">{}</span>{}</pre>"#, it.place.to_string(), text)
            });
            let class = format!("{:?}", moment.state).to_lowercase();
            let note = (!moment.is_echo()).then(|| html!(r#"<span class="note {}">{}</span>"#, class, moment.note));
            let cell = html!("{}{}", statement, note);
            let cells = names.iter().map(|name| html!("<td>{}</td>", (**name == moment.session).then_some(&cell)));
            html!("<tr>{}</tr>", cells.collect::<Html>())
        };
        html!(
            r#"<table class="schedule"><tr>{}</tr>{}</table>"#,
            names.iter().map(|name| html!("<th>{}</th>", name)).collect::<Html>(),
            timeline.iter().map(row).collect::<Html>()
        )
    }
}

fn edge(edge: &CycleEdge) -> page::Edge {
    let party = |id: &String, statement: &Option<ScriptStatement>, mode: Option<&str>| Party {
        id: id.clone(),
        name: None,
        query: statement.as_ref().map(|it| it.sql.clone()),
        place: statement.as_ref().map(|it| it.place.to_string()),
        mode: mode.map(String::from),
    };
    page::Edge {
        waiter: party(&edge.waiter, &edge.waiting_statement, edge.mode),
        blocker: party(&edge.blocker, &edge.locking_statement, edge.held_mode),
        holds: edge.locking_statement.is_some() || edge.kind == "transaction",
        kind: edge.kind.into(),
        relation: edge.table.clone(),
        key: edge.key.clone(),
        segment: edge.segment,
    }
}

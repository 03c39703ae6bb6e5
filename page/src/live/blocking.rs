//! The present: the blocking tree, the graph, and each lock's queue.

use std::collections::{BTreeMap, BTreeSet};

use super::read::{TextRow, span};
use super::view::Route;
use crate::html::count;
use crate::{Edge, Html, Party, graph, html};

/// A longer list is folded after this many items.
const SHOWN: usize = 4;
/// Below this depth the tree goes on as a flat list.
const MAX_DEPTH: usize = 6;

struct Wait<'a> {
    edge: Edge,
    row: &'a TextRow,
}

struct Tree<'a> {
    /// For each blocker, the waits that are listed under it.
    under: BTreeMap<&'a str, Vec<&'a Wait<'a>>>,
    sessions: BTreeMap<&'a str, &'a TextRow>,
    placed: BTreeSet<&'a str>,
}

pub fn sections(rows: &[TextRow], sessions: &[TextRow], address: &Route) -> Html {
    let waits: Vec<_> = rows.iter().map(|row| Wait { edge: row.edge(), row }).collect();
    let mut by_waiter = BTreeMap::<_, Vec<&Wait>>::new();
    waits.iter().for_each(|it| by_waiter.entry((&*it.edge.waiter.id, it.edge.segment)).or_default().push(it));
    // Every holder is shown. Of the sessions ahead in a queue, only the one nearest to a root is.
    let mut main: Vec<&Wait> = Vec::new();
    for own in by_waiter.values() {
        let nearest =
            own.iter().min_by_key(|it| it.row.get::<u32>("depth")).filter(|_| own.iter().all(|it| !it.edge.holds));
        main.extend(own.iter().filter(|it| it.edge.holds).chain(nearest));
    }
    main.sort_by_key(|it| it.row.get::<u32>("queue_position"));
    let waiters: BTreeSet<&str> = main.iter().map(|it| &*it.edge.waiter.id).collect();
    let longest = rows.iter().map(|it| it.seconds("seconds")).fold(0.0, f64::max);
    html!(
        r#"<section id="now"><h2>{} waiting <span class="quiet">the longest for {}</span></h2>{}</section>
<section id="graph"><h2>Wait-for graph</h2><p class="quiet">A solid arrow leads to the session that holds the lock, and a dotted one to a session that is only ahead in the queue.</p>{}</section>
<section id="queues"><h2>Queues</h2>{}</section>"#,
        count(waiters.len(), "session") + if waiters.len() == 1 { " is" } else { " are" },
        span(longest),
        tree(&main, &waiters, sessions),
        graph(&main.iter().map(|it| it.edge.clone()).collect::<Vec<_>>(), None),
        queues(&waits, address)
    )
}

fn tree<'a>(waits: &[&'a Wait<'a>], waiters: &BTreeSet<&str>, sessions: &'a [TextRow]) -> Html {
    let sessions = sessions.iter().filter_map(|row| Some((row.text("pid")?, row))).collect();
    let mut tree = Tree { under: BTreeMap::new(), sessions, placed: BTreeSet::new() };
    waits.iter().for_each(|it| tree.under.entry(&it.edge.blocker.id).or_default().push(it));
    // Roots come first, the worst of them at the top. What is left then hangs on a cycle.
    let mut tops: Vec<&Party> = tree.under.values().map(|waits| &waits[0].edge.blocker).collect();
    tops.sort_by_cached_key(|it| {
        let behind = tree.behind(&it.id);
        (waiters.contains(&*it.id), !behind.contains(&*it.id), usize::MAX - behind.len())
    });
    let mut items = Vec::new();
    for top in tops {
        if !tree.placed.insert(&top.id) {
            continue;
        }
        let (session, behind) = (tree.sessions.get(&*top.id).copied(), tree.behind(&top.id));
        let (class, role) = match waiters.contains(&*top.id) {
            true if behind.contains(&*top.id) => ("victim", "is in a deadlock".into()),
            true => ("waiter", format!("waits, and blocks {}", count(behind.len(), "session"))),
            false => ("root", format!("blocks {}", count(behind.len(), "session"))),
        };
        let state = session.and_then(|it| {
            let state = it.text("state")?;
            let link = if state.contains("transaction") { "," } else { " in a transaction" };
            let age = it.get("seconds").map(|age| format!("{link} begun {} ago", span(age)));
            Some(html!(r#" <span class="quiet">{}{}</span>"#, state, age))
        });
        let line = html!(r#"{} <span class="badge {}">{}</span>{}"#, top.who(), class, role, state);
        items.push(html!(r#"<li class="top">{}{}</li>"#, line, tree.branch(&top.id, 0)));
    }
    html!(r#"<ul class="tree">{}</ul>"#, fold("roots", items, "blocker"))
}

impl<'a> Tree<'a> {
    /// Returns the sessions that wait for this one, directly or not.
    fn behind(&self, id: &'a str) -> BTreeSet<&'a str> {
        let (mut all, mut pending) = (BTreeSet::new(), vec![id]);
        while let Some(id) = pending.pop() {
            let waiters = self.under.get(id).into_iter().flatten().map(|it| &*it.edge.waiter.id);
            pending.extend(waiters.filter(|waiter| all.insert(*waiter)));
        }
        all
    }

    /// Lists the statements by which a session is in the way, each with the sessions that wait because of it.
    fn branch(&mut self, id: &'a str, depth: usize) -> Html {
        let mut by_cause = BTreeMap::<_, Vec<&Wait>>::new();
        for wait in self.under.get(id).into_iter().flatten() {
            by_cause
                .entry(Some(&wait.edge.blocker).filter(|_| wait.edge.holds).map(|it| (&it.query, &it.mode)))
                .or_default()
                .push(wait);
        }
        let group = |(number, waits): (usize, Vec<&'a Wait>)| {
            let Edge { blocker, holds, kind, .. } = &waits[0].edge;
            let (label, shown) = match &blocker.query {
                Some(_) if *holds => (html!("took the lock{} with", blocker.mode()), blocker.statement()),
                _ if *holds && kind == "transaction" => {
                    (html!("last ran"), self.sessions.get(id).and_then(|it| it.party("").statement()))
                }
                _ => Default::default(),
            };
            let cause = shown.map(|shown| html!(r#"<div class="cause"><span>{}</span>{}</div>"#, label, shown));
            let items = waits.iter().map(|wait| self.waiter(wait, depth)).collect();
            html!("{}<ul>{}</ul>", cause, fold(&format!("behind-{id}-{number}"), items, "session"))
        };
        by_cause.into_values().enumerate().map(group).collect()
    }

    fn waiter(&mut self, Wait { edge, row }: &'a Wait, depth: usize) -> Html {
        let waiter = &edge.waiter;
        html!(
            r#"<li class="{}">{} <span class="badge waiter">waits {}</span> {} {}{}{}{}</li>"#,
            if edge.holds { "solid" } else { "dotted" },
            waiter.who(),
            span(row.seconds("seconds")),
            if edge.holds { "for" } else { "in the queue for" },
            edge.object(),
            waiter.mode(),
            waiter.statement(),
            (depth < MAX_DEPTH && self.placed.insert(&waiter.id)).then(|| self.branch(&waiter.id, depth + 1))
        )
    }
}

/// Joins list items, and folds all but the first few behind a line that opens them.
fn fold(id: &str, mut items: Vec<Html>, noun: &str) -> Html {
    let rest = items.split_off(if items.len() > SHOWN + 1 { SHOWN } else { items.len() });
    let more = (!rest.is_empty()).then(|| {
        let label = count(rest.len(), &format!("more {noun}"));
        html!(
            r#"<li class="more"><details id="{}"><summary>{}</summary><ul>{}</ul></details></li>"#,
            id,
            label,
            Html::from_iter(rest)
        )
    });
    items.into_iter().chain(more).collect()
}

fn queues(waits: &[Wait], address: &Route) -> Html {
    let mut locks = BTreeMap::<_, Vec<&Wait>>::new();
    waits
        .iter()
        .for_each(|it| locks.entry((it.row.text("datname"), it.edge.segment, it.edge.thing())).or_default().push(it));
    let queue = |(number, mut waits): (usize, Vec<&Wait>)| {
        // A row's first waiter has left the queue of the tuple lock, and waits for a holder.
        waits.sort_by_key(|it| (it.edge.is_for_row() && !it.edge.holds, it.row.get::<u32>("queue_position")));
        let chips = |parties: &mut dyn Iterator<Item = &Party>| {
            let mut seen = BTreeSet::new();
            parties.filter(|it| seen.insert(&it.id)).map(|it| html!("<li>{}{}</li>", it.who(), it.mode())).collect()
        };
        let holders = chips(&mut waits.iter().filter(|it| it.edge.holds).map(|it| &it.edge.blocker));
        let queued = chips(&mut waits.iter().map(|it| &it.edge.waiter));
        let Wait { edge, row } = waits[0];
        let table = edge.relation.as_ref().filter(|_| edge.is_for_row());
        let link = table.map(|it| html!(r#" <a href="{}">open rows</a>"#, address.of_rows(row.text("datname"), it)));
        html!(
            r#"<li><h3>{}{}</h3><div class="queue"><span>held by</span><ul class="root">{}</ul><span>in line</span><ol class="waiter">{}</ol></div></li>"#,
            edge.object(),
            link,
            fold(&format!("holders-{number}"), holders, "holder"),
            fold(&format!("queue-{number}"), queued, "session")
        )
    };
    let mut locks: Vec<_> = locks.into_values().collect();
    locks.sort_by_key(|waits| usize::MAX - waits.len());
    html!(r#"<ul class="queues">{}</ul>"#, fold("locks", locks.into_iter().enumerate().map(queue).collect(), "lock"))
}

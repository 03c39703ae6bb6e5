//! The wait-for graph, in SVG. Blockers stand to the left of those who wait for them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::html::{clip, count};
use crate::{Edge, Html, Party, html};

const BOX: (f64, f64) = (124.0, 42.0);
/// The distance from one box to the next.
const PITCH: (f64, f64) = (306.0, 64.0);
const MARGIN: f64 = 26.0;
/// This many sessions that wait alike, and block nobody, are drawn as one box.
const CROWD: usize = 4;
const MAX_BOXES: usize = 24;

struct GraphNode<'a> {
    party: &'a Party,
    /// How many sessions the box stands for.
    size: usize,
    /// The box's column and row.
    place: (usize, usize),
}

/// `victim` is a party's id. A solid arrow leads to a holder, and a dotted one to a session that is ahead in a queue.
pub fn graph(edges: &[Edge], victim: Option<&str>) -> Html {
    let (edges, sizes) = simplify(edges);
    let (nodes, left_out) = arrange(&edges, &sizes);
    let mut arrows = BTreeMap::<_, Vec<&Edge>>::new();
    for edge in edges.iter().filter(|it| nodes.contains_key(&*it.waiter.id) && nodes.contains_key(&*it.blocker.id)) {
        arrows.entry((&*edge.waiter.id, &*edge.blocker.id)).or_default().push(edge);
    }
    let arrow =
        |(&(from, to), same): (_, &Vec<_>)| arrow(&nodes[from], &nodes[to], same, arrows.contains_key(&(to, from)));
    let waits = |id: &str| edges.iter().any(|it| it.waiter.id == id);
    let boxes = nodes.iter().map(|(id, node)| match victim == Some(id) {
        true => draw_box(node, "victim", "victim"),
        false if waits(id) => draw_box(node, "waiter", "waits"),
        false => draw_box(node, "root", "root blocker"),
    });
    let last = nodes.values().fold((0, 0), |last, it| (it.place.0.max(last.0), it.place.1.max(last.1)));
    let (x, y) = corner(last);
    let (width, height) = (x + BOX.0 + MARGIN, y + BOX.1 + MARGIN + 12.0);
    html!(
        r#"<figure><svg class="graph" role="img" aria-label="Wait-for graph" width="{0}" viewBox="0 0 {0} {1}">{2}{3}</svg>{4}</figure>"#,
        width,
        height,
        arrows.iter().map(arrow).collect::<Html>(),
        boxes.collect::<Html>(),
        (left_out > 0).then(|| html!("<figcaption>Not drawn: {} more.</figcaption>", count(left_out, "session")))
    )
}

/// Leaves out the queue where a holder is in the way, and all but one of a crowd. Gives the size of each crowd.
fn simplify(edges: &[Edge]) -> (Vec<&Edge>, BTreeMap<&str, usize>) {
    let held: BTreeSet<_> = edges.iter().filter(|it| it.holds).map(|it| (&it.waiter.id, it.segment)).collect();
    let (mut queued, mut by_waiter) = (BTreeSet::new(), BTreeMap::<&str, Vec<&Edge>>::new());
    for edge in edges {
        let wait = (&edge.waiter.id, edge.segment);
        if edge.holds || (!held.contains(&wait) && queued.insert(wait)) {
            by_waiter.entry(&edge.waiter.id).or_default().push(edge);
        }
    }
    let blockers: BTreeSet<&str> = by_waiter.values().flatten().map(|it| &*it.blocker.id).collect();
    let (mut crowds, mut sizes) = (BTreeMap::<Vec<_>, Vec<&str>>::new(), BTreeMap::new());
    for (id, own) in by_waiter.iter().filter(|(id, _)| !blockers.contains(*id)) {
        crowds
            .entry(own.iter().map(|it| (&it.blocker.id, it.holds, &it.relation, it.segment)).collect())
            .or_default()
            .push(id);
    }
    for crowd in crowds.values().filter(|crowd| crowd.len() >= CROWD) {
        sizes.insert(crowd[0], crowd.len());
        crowd[1..].iter().for_each(|id| _ = by_waiter.remove(id));
    }
    (by_waiter.into_values().flatten().collect(), sizes)
}

/// Each group of sessions that wait for each other gets rows of its own. Also says how many did not fit.
fn arrange<'a>(edges: &[&'a Edge], sizes: &BTreeMap<&str, usize>) -> (BTreeMap<&'a str, GraphNode<'a>>, usize) {
    let parties: BTreeMap<&str, &Party> =
        edges.iter().flat_map(|it| [&it.waiter, &it.blocker]).map(|it| (&*it.id, it)).collect();
    let blockers = |id: &'a str| edges.iter().filter(move |it| it.waiter.id == id).map(|it| &*it.blocker.id);
    let waiters = |id: &'a str| edges.iter().filter(move |it| it.blocker.id == id).map(|it| &*it.waiter.id);
    let (mut nodes, mut top) = (BTreeMap::new(), 0);
    for &first in parties.keys() {
        if nodes.contains_key(first) || nodes.len() >= MAX_BOXES {
            continue;
        }
        let (mut group, mut pending) = (BTreeSet::from([first]), vec![first]);
        while let Some(id) = pending.pop() {
            pending.extend(blockers(id).chain(waiters(id)).filter(|other| group.insert(other)));
        }
        let mut pending: VecDeque<_> =
            group.iter().filter(|id| blockers(id).next().is_none()).map(|id| (*id, 0)).collect();
        let mut heights = BTreeMap::new();
        while nodes.len() < MAX_BOXES {
            // A group with no root has a cycle. Going from blocker to blocker finds it, and the drawing begins there.
            let on_cycle = || {
                let unplaced = *group.iter().find(|id| !nodes.contains_key(*id))?;
                let walk = std::iter::successors(Some(unplaced), |id| blockers(id).find(|it| !nodes.contains_key(it)));
                Some((walk.take(2 * group.len() + 1).last()?, 0))
            };
            let Some((id, column)) = pending.pop_front().or_else(on_cycle) else { break };
            if !nodes.contains_key(id) {
                let row = heights.entry(column).and_modify(|row| *row += 1).or_insert(top);
                nodes.insert(
                    id,
                    GraphNode { party: parties[id], size: sizes.get(id).copied().unwrap_or(1), place: (column, *row) },
                );
                pending.extend(waiters(id).map(|waiter| (waiter, column + 1)));
            }
        }
        top = heights.into_values().max().map_or(top, |row| row + 1);
    }
    let left_out = parties.keys().filter(|id| !nodes.contains_key(*id)).map(|id| sizes.get(id).unwrap_or(&1)).sum();
    (nodes, left_out)
}

fn corner((column, row): (usize, usize)) -> (f64, f64) {
    (MARGIN / 2.0 + column as f64 * PITCH.0, MARGIN + row as f64 * PITCH.1)
}

fn draw_box(GraphNode { party, size, place }: &GraphNode<'_>, class: &str, role: &str) -> Html {
    let (name, note) = match &party.name {
        _ if *size > 1 => (count(*size, "session"), "waiting alike".into()),
        Some(name) => (name.clone(), format!("{} · {role}", party.id)),
        None => (party.id.clone(), role.into()),
    };
    let (x, y) = corner(*place);
    html!(
        r#"<g class="{}" transform="translate({} {})"><title>{}</title><rect width="{}" height="{}" rx="6"/><text x="{6}" y="18" class="name">{7}</text><text x="{6}" y="33">{8}</text></g>"#,
        class,
        x,
        y,
        name,
        BOX.0,
        BOX.1,
        BOX.0 / 2.0,
        clip(&name, 14),
        note
    )
}

/// One arrow for all of a session's waits for another, which can be on several segments.
fn arrow(from: &GraphNode<'_>, to: &GraphNode<'_>, edges: &[&Edge], is_mutual: bool) -> Html {
    let ((x1, y1), (x2, y2)) = (corner(from.place), corner(to.place));
    let (side, middle) = (if x1 < x2 { 1.0 } else { -1.0 }, BOX.1 / 2.0);
    let (start, end, bend) = match from.place.0.abs_diff(to.place.0) {
        0 => ((x1 + BOX.0, y1 + middle), (x2 + BOX.0, y2 + middle), (30.0, 0.0)),
        1 => {
            let (shift, out) = (if is_mutual { side * 10.0 } else { 0.0 }, (1.0 + side) / 2.0 * BOX.0);
            ((x1 + out, y1 + middle + shift), (x2 + BOX.0 - out, y2 + middle + shift), (0.0, 0.0))
        }
        // The arrow passes under the boxes in between.
        _ => ((x1 + BOX.0 / 2.0, y1 + BOX.1), (x2 + BOX.0 / 2.0, y2 + BOX.1), (0.0, 40.0)),
    };
    let control = ((start.0 + end.0) / 2.0 + bend.0, (start.1 + end.1) / 2.0 + bend.1);
    let angle = (end.1 - control.1).atan2(end.0 - control.0).to_degrees();
    let edge = edges[0];
    let thing = if from.size > 1 && edge.is_for_row() {
        edge.relation.as_ref().map(|it| format!("rows of {it}"))
    } else {
        None
    };
    let nodes: Vec<_> = edges
        .iter()
        .filter_map(|it| it.segment)
        .map(|id| if id < 0 { "coord".into() } else { format!("seg{id}") })
        .collect();
    let thing = thing.unwrap_or_else(|| edge.thing());
    let label = if nodes.is_empty() { thing } else { format!("{}: {thing}", nodes.join(",")) };
    let is_below = (is_mutual && side > 0.0) || bend.1 > 0.0;
    html!(
        r#"<g class="{}"><title>{} waits for {}: {}</title><path d="M{} {} Q{} {} {} {}"/><polygon points="0,0 -9,-4 -9,4" transform="translate({8} {9}) rotate({10})"/><text x="{11}" y="{12}">{13}</text></g>"#,
        if edge.holds { "solid" } else { "dotted" },
        edge.waiter.label(),
        edge.blocker.label(),
        label,
        start.0,
        start.1,
        control.0,
        control.1,
        end.0,
        end.1,
        angle,
        control.0,
        control.1 - bend.1 / 2.0 + if is_below { 14.0 } else { -6.0 },
        clip(&label, 30)
    )
}

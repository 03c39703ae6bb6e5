//! The last minute: a lane for each session, with its waits and its open transaction.

use std::collections::BTreeMap;

use super::read::{EDGE_COLUMNS, ReadError, TextRow, ViewReader, span};
use crate::html::{clip, count};
use crate::{Html, Party, html};

const SECONDS: f64 = 60.0;
const MAX_WAITS: usize = 1000;
const MAX_LANES: usize = 16;
const LANE: f64 = 20.0;
/// Where the lanes begin and end.
const LEFT: f64 = 170.0;
const RIGHT: f64 = 1080.0;
const LEGEND: [(&str, &str); 6] = [
    ("waiting", "waiting now"),
    ("granted", "granted"),
    ("timeout", "timeout"),
    ("deadlock", "deadlock"),
    ("cancelled", "cancelled"),
    ("open", "open transaction"),
];

#[derive(Default)]
struct Lane {
    party: Party,
    bars: Vec<Html>,
    /// How much the session has to do with waits. The lightest lanes are left out first.
    weight: f64,
}

fn x(ago: f64) -> f64 {
    RIGHT - (ago / SECONDS).clamp(0.0, 1.0) * (RIGHT - LEFT)
}

impl Lane {
    fn add(&mut self, class: &str, (ago, length): (f64, f64), title: String) {
        let (left, right) = (x(ago + length), x(ago));
        let (top, height) = if class == "open" { (8.0, 4.0) } else { (3.0, 14.0) };
        self.bars.push(html!(
            r#"<rect class="{}" x="{}" y="{}" width="{}" height="{}"><title>{}</title></rect>"#,
            class,
            left.min(RIGHT - 2.0),
            top,
            (right - left).max(2.0),
            height,
            title
        ));
    }
}

pub async fn section(reader: &ViewReader, waits: &[TextRow], sessions: &[TextRow]) -> Result<Html, ReadError> {
    let sql = format!(
        "SELECT {EDGE_COLUMNS}, wait_id, outcome, extract(epoch FROM now() - (wait_start + duration)) AS ago FROM pg_tuplock.lock_waits \
         WHERE wait_start + duration > now() - interval '{SECONDS} s' ORDER BY wait_id DESC LIMIT {MAX_WAITS}"
    );
    let (finished, mut lanes) = (reader.rows(&sql).await?, BTreeMap::<u32, Lane>::new());
    let new_lane = |row: &TextRow| Lane { party: row.party(""), ..Lane::default() };
    for row in sessions {
        let lane = lanes.entry(row.get("pid").unwrap_or(0)).or_insert_with(|| new_lane(row));
        row.get("seconds")
            .into_iter()
            .for_each(|age| lane.add("open", (0.0, age), format!("in a transaction for {}", span(age))));
    }
    let is_one_wait =
        |a: &TextRow, b: &TextRow| ["pid", "wait_id"].iter().all(|column| a.text(column) == b.text(column));
    for rows in finished.chunk_by(is_one_wait).chain(waits.chunk_by(is_one_wait)) {
        let (row, blockers): (_, Vec<_>) =
            (&rows[0], rows.iter().take(3).map(|it| it.party("blocker_").label()).collect());
        let (outcome, length) = (row.text("outcome").unwrap_or("waiting"), row.seconds("seconds"));
        let title = format!("{outcome}, {}: {}, blocked by {}", span(length), row.edge().thing(), blockers.join(", "));
        let lane = lanes.entry(row.get("pid").unwrap_or(0)).or_insert_with(|| new_lane(row));
        lane.add(outcome, (row.seconds("ago"), length), title);
        lane.weight += length.min(SECONDS);
    }
    for root in waits.iter().filter_map(|row| row.get("root_pid")) {
        lanes.entry(root).and_modify(|lane| lane.weight = f64::INFINITY);
    }
    let mut lanes: Vec<_> = lanes.into_iter().collect();
    lanes.sort_by(|a, b| b.1.weight.total_cmp(&a.1.weight));
    let left_out = lanes.split_off(lanes.len().min(MAX_LANES)).len();
    lanes.sort_by_key(|(pid, _)| *pid);
    let drawing = match lanes.is_empty() {
        true => html!(r#"<p class="quiet">No session is connected, and none has waited.</p>"#),
        false => draw(lanes.into_iter().map(|(_, lane)| lane).collect()),
    };
    let notes = [
        (left_out > 0).then(|| format!("Not drawn: {} that waited less. ", count(left_out, "session"))),
        (finished.len() == MAX_WAITS).then(|| "Only the latest waits are drawn; tuplock.lock_waits has more.".into()),
    ];
    let notes: String = notes.into_iter().flatten().collect();
    Ok(html!(r#"<section id="timeline"><h2>The last minute</h2>{}<p class="quiet">{}</p></section>"#, drawing, notes))
}

fn draw(lanes: Vec<Lane>) -> Html {
    let height = lanes.len() as f64 * LANE;
    let tick = |ago: u8| {
        let label = if ago == 0 { "now".into() } else { format!("{ago} s ago") };
        html!(
            r#"<path d="M{0} 0 V{1}"/><text class="tick" x="{0}" y="{2}">{3}</text>"#,
            x(ago.into()),
            height,
            height + 14.0,
            label
        )
    };
    let lane = |(number, Lane { party, bars, .. }): (usize, Lane)| {
        let name = party.name.as_ref().map(|name| clip(name, 16) + " ");
        html!(
            r#"<g transform="translate(0 {})"><text y="14">{}{}</text>{}</g>"#,
            number as f64 * LANE,
            name,
            party.id,
            Html::from_iter(bars)
        )
    };
    html!(
        r#"<p class="legend">{}</p><svg class="timeline" role="img" aria-label="Each session's waits" viewBox="0 0 {} {}">{}{}</svg>"#,
        LEGEND.iter().map(|(class, label)| html!(r#"<span class="{}">{}</span>"#, class, label)).collect::<Html>(),
        RIGHT + 16.0,
        height + 18.0,
        (0..=60).step_by(10).map(tick).collect::<Html>(),
        lanes.into_iter().enumerate().map(lane).collect::<Html>()
    )
}

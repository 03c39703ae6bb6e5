//! Puts the figures of a node, estimated and actual, together with its description and with the nodes below it.

use super::describe::Node;
use super::{Counter, Meter, Options, Properties, Value};

const ARROW: &str = "->  ";

/// Returns the node's properties, and the pages that it and those below it have visited. `place` says what the node
/// is to its parent.
pub(super) fn properties(node: Node<'_>, place: Properties, options: Options) -> (Properties, u64) {
    let (mut all, mut title) = (node.kind, node.title);
    all.append(place, 0);
    all.put("Parallel Aware", Value::plain(false));
    all.put("Async Capable", Value::plain(false));
    all.append(node.object, 0);
    if options.costs {
        let crate::Estimate { rows, width, startup, cost, .. } = node.estimate;
        title += &format!("  (cost={startup:.2}..{cost:.2} rows={rows:.0} width={width:.0})");
        all.put("Startup Cost", Value::fixed(startup, 2));
        all.put("Total Cost", Value::fixed(cost, 2));
        all.put("Plan Rows", Value::fixed(rows, 0));
        all.put("Plan Width", Value::fixed(width, 0));
    }
    if options.analyze {
        let startup = if node.is_hash || node.is_silent { Counter::TotalTime } else { Counter::StartupTime };
        let rows = if node.is_silent { 0 } else { node.rows.get(Counter::Rows) };
        title += &add_loops(&mut all, &node.rows, startup, rows, options);
    }
    all.line(title);

    let mut body = Properties::default();
    let is_disabled = node.estimate.disabled > node.inputs.iter().map(|it| it.estimate.disabled).sum();
    body.show_if(is_disabled, "Disabled", Value::plain(is_disabled));
    if !node.output.is_empty() {
        body.show("Output", Value::List(node.output));
    }
    body.append(node.details, 0);

    let inputs = node.inputs.into_iter().zip(["Outer"].into_iter().chain(std::iter::repeat("Inner")));
    let inputs = inputs.map(|(input, side)| (node.relationship.unwrap_or(side), None, input));
    let initial = node.initial.into_iter().map(|(name, it)| ("InitPlan", Some(name), it));
    let subplans = node.subplans.into_iter().map(|(name, it)| ("SubPlan", Some(name), it));
    let (mut below, mut plans) = (Properties::default(), Vec::new());
    let mut pages = if node.is_hash { 0 } else { node.work.get(Counter::PageVisits) };
    for (relationship, name, child) in initial.chain(inputs).chain(subplans) {
        let (mut place, indent) = (Properties::default(), if name.is_some() { 2 } else { 0 });
        place.put("Parent Relationship", Value::text(relationship));
        if let Some(name) = name {
            place.put("Subplan Name", Value::text(&name));
            below.line(name);
        }
        let (mut child, visited) = properties(child, place, options);
        for (position, line) in child.lines.iter_mut().enumerate() {
            line.insert_str(0, if position == 0 { ARROW } else { "    " });
        }
        plans.push(below.take_lines(child, indent));
        pages += visited;
    }
    if options.buffers {
        add_buffers(&mut body, pages);
    }
    if options.wal {
        add_log_usage(&mut body, &node.rows);
    }
    if !plans.is_empty() {
        below.put("Plans", Value::Items("Plan", plans));
    }
    body.append(below, 0);
    all.append(body, 2);
    (all, pages)
}

/// Returns the end of the node's first line.
fn add_loops(all: &mut Properties, meter: &Meter, startup: Counter, rows: u64, options: Options) -> String {
    let loops = meter.get(Counter::Loops);
    let average = |count: u64| count as f64 / loops.max(1) as f64;
    let ([startup, total], rows) =
        ([startup, Counter::TotalTime].map(|it| average(meter.get(it)) / 1e3), average(rows));
    if options.timing {
        all.put("Actual Startup Time", Value::fixed(startup, 3));
        all.put("Actual Total Time", Value::fixed(total, 3));
    }
    all.put("Actual Rows", Value::fixed(rows, 2));
    all.put("Actual Loops", Value::plain(loops));
    match loops {
        0 => " (never executed)".into(),
        _ if options.timing => format!(" (actual time={startup:.3}..{total:.3} rows={rows:.2} loops={loops})"),
        _ => format!(" (actual rows={rows:.2} loops={loops})"),
    }
}

/// Every page is in memory, so each visit is a hit.
pub fn add_buffers(properties: &mut Properties, pages: u64) {
    if pages > 0 {
        properties.line(format!("Buffers: shared hit={pages}"));
    }
    let kinds = ["Shared", "Local"].map(|pool| ["Hit", "Read", "Dirtied", "Written"].map(|it| format!("{pool} {it}")));
    for kind in kinds.into_iter().flatten().chain(["Temp Read".into(), "Temp Written".into()]) {
        properties.put(&format!("{kind} Blocks"), Value::plain(if kind == "Shared Hit" { pages } else { 0 }));
    }
}

/// The log has no page images, and no buffers that could fill up.
fn add_log_usage(properties: &mut Properties, meter: &Meter) {
    let [records, bytes] = [Counter::LogRecords, Counter::LogBytes].map(|it| meter.get(it));
    if records > 0 {
        properties.line(format!("WAL: records={records} bytes={bytes}"));
    }
    for (name, count) in [("Records", records), ("FPI", 0), ("Bytes", bytes), ("Buffers Full", 0)] {
        properties.put(&format!("WAL {name}"), Value::plain(count));
    }
}

impl Node<'_> {
    pub fn has_run(&self) -> bool {
        self.work.get(Counter::Loops) > 0
    }

    pub fn kilobytes(&self) -> u64 {
        self.work.get(Counter::Memory).div_ceil(1024)
    }
}

/// Shows the room for the rows that a node has kept.
pub(super) fn add_storage(node: &mut Node<'_>) {
    if node.has_run() {
        node.details.line(format!("Storage: Memory  Maximum Storage: {}kB", node.kilobytes()));
        node.details.put("Storage", Value::text("Memory"));
        node.details.put("Maximum Storage", Value::plain(node.kilobytes()));
    }
}

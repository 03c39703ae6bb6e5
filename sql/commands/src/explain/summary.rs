//! What `EXPLAIN` prints after the plan.

use tuplock_backend::Backend;
use tuplock_executor::trigger::TriggerTotals;
use tuplock_planner::explain::{Options, Properties, Serialization, Value, add_buffers};

use super::Explained;
use super::run::Execution;

/// `SETTINGS` shows these, and those of the categories for query tuning.
const OTHER_SETTINGS: [&str; 10] = [
    "debug_parallel_query",
    "effective_io_concurrency",
    "hash_mem_multiplier",
    "maintenance_io_concurrency",
    "max_parallel_workers",
    "max_parallel_workers_per_gather",
    "parallel_leader_participation",
    "search_path",
    "temp_buffers",
    "work_mem",
];

pub fn add(
    report: &mut Properties,
    backend: &Backend,
    explained: &Explained,
    execution: Option<Execution>,
    options: Options,
) {
    if options.settings {
        add_settings(report, backend);
    }
    if options.buffers || options.memory {
        add_planning(report, explained.memory.div_ceil(1024), options);
    }
    let add_time = |report: &mut Properties, name, time: f64| {
        if options.summary {
            report.line(format!("{name}: {time:.3} ms"));
            report.put(name, Value::fixed(time, 3));
        }
    };
    add_time(report, "Planning Time", explained.time);
    let Some(mut execution) = execution else { return };
    add_triggers(report, backend, &mut execution.triggers, options);
    if let Some(form) = options.serialize {
        add_serialization(report, form, &execution, options);
    }
    add_time(report, "Execution Time", execution.time);
}

fn add_settings(report: &mut Properties, backend: &Backend) {
    let mut rows = backend.session.settings.rows();
    rows.retain(|it| {
        let is_for_plans = it.category.starts_with("Query Tuning") && it.name != "default_statistics_target";
        (is_for_plans || OTHER_SETTINGS.contains(&it.name)) && it.setting != it.boot_val
    });
    if !rows.is_empty() {
        let settings: Vec<String> = rows.iter().map(|it| format!("{} = '{}'", it.name, it.shown)).collect();
        report.line(format!("Settings: {}", settings.join(", ")));
    }
    report.put("Settings", Value::Object(rows.into_iter().map(|it| (it.name.into(), Value::Text(it.shown))).collect()));
}

/// The catalog has no pages, and the allocator has no reserve of a statement's own.
fn add_planning(report: &mut Properties, kilobytes: usize, options: Options) {
    let mut planning = Properties::default();
    if options.buffers {
        add_buffers(&mut planning, 0);
    }
    if options.memory {
        report.line("Planning:");
        planning.line(format!("Memory: used={kilobytes}kB  allocated={kilobytes}kB"));
        planning.put("Memory Used", Value::plain(kilobytes));
        planning.put("Memory Allocated", Value::plain(kilobytes));
    }
    let planning = report.take_lines(planning, 2);
    report.put("Planning", planning);
}

fn add_triggers(report: &mut Properties, backend: &Backend, all: &mut [TriggerTotals], options: Options) {
    let (catalog, tables): (_, Vec<_>) = (backend.catalog(), all.iter().map(|it| it.trigger.table).collect());
    all.sort_by_key(|it| (tables.iter().position(|table| *table == it.trigger.table), it.trigger.name.clone()));
    let mut items = Vec::new();
    for TriggerTotals { trigger, calls, microseconds } in all {
        let (mut item, mut line) = (Properties::default(), String::from("Trigger"));
        let (table, time) = (catalog.name_of(trigger.table), *microseconds as f64 / 1000.0);
        item.put("Trigger Name", Value::text(&trigger.name));
        line.extend((options.verbose || trigger.constraint.is_none()).then(|| format!(" {}", trigger.name)));
        if let Some(constraint) = &trigger.constraint {
            item.put("Constraint Name", Value::text(constraint));
            line += &format!(" for constraint {constraint}");
        }
        item.put("Relation", Value::text(table));
        line.extend(tables.iter().any(|it| *it != trigger.table).then(|| format!(" on {table}")));
        line += ":";
        if options.timing {
            item.put("Time", Value::fixed(time, 3));
            line += &format!(" time={time:.3}");
        }
        item.put("Calls", Value::plain(&calls));
        item.line(format!("{line} calls={calls}"));
        items.push(report.take_lines(item, 0));
    }
    report.put("Triggers", Value::Items("Trigger", items));
}

fn add_serialization(report: &mut Properties, form: Serialization, execution: &Execution, options: Options) {
    let (mut all, mut line) = (Properties::default(), String::from("Serialization: "));
    let (form, kilobytes) =
        (if form == Serialization::Text { "text" } else { "binary" }, execution.serialized_bytes.div_ceil(1024));
    if options.timing {
        all.put("Time", Value::fixed(execution.serialization_time, 3));
        line += &format!("time={:.3} ms  ", execution.serialization_time);
    }
    all.put("Output Volume", Value::plain(kilobytes));
    all.put("Format", Value::text(form));
    all.line(format!("{line}output={kilobytes}kB  format={form}"));
    if options.buffers {
        add_buffers(&mut all, 0);
    }
    let all = report.take_lines(all, 0);
    report.put("Serialization", all);
}

//! Describes the steps that sort rows, group them, or look at their neighbours.

use tuplock_analyze::deparse::{self, Referent};
use tuplock_base::Result;
use tuplock_catalog::tree::{AggregateCall, Expr, Order, Routine};
use tuplock_syntax::quote_identifier;
use tuplock_types::{Builtin, WindowKind};

use super::describe::{Describer, Node};
use super::step::Step;
use super::{Counter, Properties, Value, actual};
use crate::{AggregatePlan, Aggregation, GroupingMethod, OperatorKind, Program, Rollup, WindowPlan};

fn programs(call: &AggregatePlan) -> impl Iterator<Item = &Program> {
    call.filter.iter().chain(&call.args).chain(call.order_by.iter().map(|it| &it.0))
}

fn is_hashed(rollup: &Rollup) -> bool {
    matches!(rollup.method, GroupingMethod::Hashed { .. })
}

impl<'a> Describer<'a> {
    pub fn sort_keys(
        &mut self,
        keys: impl IntoIterator<Item = &'a Expr>,
        orders: impl IntoIterator<Item = Order>,
    ) -> Result<Vec<String>> {
        let text = |(key, order)| {
            let (mut text, column) = (self.text(key, &[])?, self.printer.origin_column(key));
            let found = column.and_then(|var| self.written.collation(&self.context.catalog(), var));
            if let Some((_, Some(cast))) = found {
                text = format!("(({text})::{})", cast.ty.format(cast.typmod));
            }
            Ok(text + &self.printer.collate(found.map(|it| it.0)) + deparse::order(order))
        };
        keys.into_iter().zip(orders).map(text).collect()
    }

    pub fn sort(
        &mut self,
        step: &'a Step<'a>,
        keys: &[(Program, Order)],
        presorted: usize,
        node: &mut Node<'a>,
    ) -> Result<()> {
        node.set_type(if presorted > 0 { "Incremental Sort" } else { "Sort" });
        node.details.show("Sort Key", Value::List(self.sort_keys(&step.keys, keys.iter().map(|it| it.1))?));
        if presorted > 0 {
            node.details.show("Presorted Key", Value::List(self.texts(&step.keys[..presorted], &[])?));
        }
        let method = if node.work.get(Counter::BoundedSorts) > 0 { "top-N heapsort" } else { "quicksort" };
        let peak = node.kilobytes();
        if presorted == 0 && node.has_run() {
            node.details.line(format!("Sort Method: {method}  Memory: {peak}kB"));
            node.details.put("Sort Method", Value::text(method));
            node.details.put("Sort Space Used", Value::plain(peak));
            node.details.put("Sort Space Type", Value::text("Memory"));
        } else if presorted > 0 {
            add_sort_groups("Full-sort Groups", [Counter::SortGroups, Counter::BoundedSorts], node);
            add_sort_groups("Pre-sorted Groups", [Counter::PresortedGroups, Counter::BoundedPresortedGroups], node);
        }
        Ok(())
    }

    /// PostgreSQL prints the keys of a grouping or a window as its input has them.
    fn in_input<T>(&mut self, node: &Node<'a>, print: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        node.inputs.first().into_iter().for_each(|input| self.printer.enter(input.id));
        let printed = print(self);
        self.printer.enter(node.id);
        printed
    }

    pub fn aggregate(&mut self, step: &'a Step<'a>, plan: &'a Aggregation, node: &mut Node<'a>) -> Result<()> {
        let Aggregation { source, aggregates, sets, rollups, .. } = plan;
        let calls = aggregates.iter().map(|it| Referent::Aggregate(&it.call));
        source.iter().zip([calls]).for_each(|(source, calls)| self.printer.define_all(*source, calls));
        let (title, strategy) = match (rollups.iter().any(is_hashed), rollups.iter().all(is_hashed)) {
            (true, true) => ("HashAggregate", "Hashed"),
            (true, false) => ("MixedAggregate", "Mixed"),
            _ if plan.keys.is_empty() => ("Aggregate", "Plain"),
            _ => ("GroupAggregate", "Sorted"),
        };
        if strategy == "Sorted" && aggregates.is_empty() && sets.is_none() {
            node.set_type("Group");
        } else {
            node.set_type("Aggregate");
            node.title = title.into();
            node.kind.put("Strategy", Value::text(strategy));
            node.kind.put("Partial Mode", Value::text("Simple"));
        }
        if let Some(sets) = sets {
            self.printer.define_grouping_sets(sets, &step.keys.iter().collect::<Vec<_>>());
            let (hashed, sorted): (Vec<_>, Vec<_>) = rollups.iter().partition(|it| is_hashed(it));
            let mut items = Vec::new();
            for rollup in hashed.into_iter().chain(sorted) {
                let rollup = self.in_input(node, |it| it.rollup(&step.keys, rollup))?;
                items.push(node.details.take_lines(rollup, 0));
            }
            node.details.put("Grouping Sets", Value::Items("Grouping Set", items));
        } else if strategy != "Plain" {
            let keys = rollups.iter().flat_map(|it| &it.keys).map(|key| &step.keys[*key]);
            let keys = self.in_input(node, |it| it.texts(keys, &[]))?;
            node.details.show("Group Key", Value::List(keys));
        }
        let filter = std::mem::take(&mut node.details);
        self.filter(step, &[], node)?;
        node.computes(aggregates.iter().flat_map(programs));
        // The figures of the hash tables come between the filter and the count of the rows that it removed.
        let mut tail = std::mem::replace(&mut node.details, filter);
        node.details.values.extend(tail.values.drain(..tail.values.len().min(1)));
        node.details.lines.extend(tail.lines.drain(..tail.lines.len().min(1)));
        if rollups.iter().any(is_hashed) {
            self.hash_tables(node);
        }
        node.details.append(tail, 0);
        Ok(())
    }

    fn hash_tables(&self, node: &mut Node<'a>) {
        if self.options.costs {
            node.details.put("Planned Partitions", Value::plain(0));
        }
        if node.has_run() {
            node.details.line(format!("Batches: 1  Memory Usage: {}kB", node.kilobytes()));
            node.details.put("HashAgg Batches", Value::plain(1));
            node.details.put("Peak Memory Usage", Value::plain(node.kilobytes()));
            node.details.put("Disk Usage", Value::plain(0));
        }
    }

    fn rollup(&mut self, keys: &'a [Expr], rollup: &Rollup) -> Result<Properties> {
        let (mut properties, keys) = (Properties::default(), rollup.keys.iter().map(|key| &keys[*key]));
        let mut indent = "";
        if let GroupingMethod::Sorted(orders) = &rollup.method {
            properties.show("Sort Key", Value::List(self.sort_keys(keys.clone(), orders.iter().copied())?));
            indent = "  ";
        }
        let (name, texts) = (if is_hashed(rollup) { "Hash Key" } else { "Group Key" }, self.texts(keys, &[])?);
        let mut sets = Vec::new();
        for (_, length) in &rollup.sets {
            let set = &texts[..*length];
            properties.line(format!("{indent}{name}: {}", if set.is_empty() { "()".into() } else { set.join(", ") }));
            sets.push(Value::List(set.into()));
        }
        properties.put(&format!("{name}s"), Value::Items(name, sets));
        Ok(properties)
    }

    pub fn window(&mut self, step: &'a Step<'a>, plan: &'a WindowPlan, node: &mut Node<'a>) -> Result<()> {
        node.set_type("WindowAgg");
        node.computes(plan.calls.iter().flat_map(programs));
        let (window, mut parts) = (&plan.window, Vec::new());
        let (partition_by, order_by) = step.keys.split_at(plan.partition_by.len());
        for (words, keys) in [("PARTITION BY", partition_by), ("ORDER BY", order_by)] {
            let keys = self.in_input(node, |it| it.texts(keys, &[]))?;
            parts.extend((!keys.is_empty()).then(|| format!("{words} {}", keys.join(", "))));
        }
        // PostgreSQL gives the cheapest frame to functions that only count rows.
        if window.calls.iter().all(is_ranking) {
            parts.push("ROWS UNBOUNDED PRECEDING".into());
        } else if let Some(frame) = &window.frame {
            parts.push(self.printer.frame_text(frame)?);
        }
        let name = window.name.clone().unwrap_or_else(|| format!("w{}", nameless_windows(step)));
        node.details.show("Window", Value::Text(format!("{} AS ({})", quote_identifier(&name), parts.join(" "))));
        self.printer.define_window(window, &[], Some(&name));
        self.conditions("Run Condition", &plan.run_conditions, &[], node)?;
        self.filter(step, &[], node).map(|()| actual::add_storage(node))
    }
}

/// Counts the windows without a name in a query, from this step down.
fn nameless_windows(step: &Step<'_>) -> usize {
    let own = matches!(step.kind(), Some(OperatorKind::Window(it)) if it.window.name.is_none());
    usize::from(own) + step.inputs.iter().filter(|it| it.queries.is_empty()).map(nameless_windows).sum::<usize>()
}

fn is_ranking(call: &AggregateCall) -> bool {
    let Routine::Builtin(Builtin::Window(function)) = call.routine else { return false };
    !function.kind.reads_frame() && !matches!(function.kind, WindowKind::Lag | WindowKind::Lead)
}

/// Shows one kind of an incremental sort's batches, given the counters of all and of those that used a heap.
fn add_sort_groups(kind: &str, counters: [Counter; 2], node: &mut Node<'_>) {
    let ([groups, bounded], peak) = (counters.map(|it| node.work.get(it)), node.kilobytes());
    if groups == 0 {
        return;
    }
    let methods = [("top-N heapsort", bounded), ("quicksort", groups - bounded)].into_iter().filter(|it| it.1 > 0);
    let methods: Vec<String> = methods.map(|it| it.0.into()).collect();
    let all = node.work.get(Counter::SortGroups) + node.work.get(Counter::PresortedGroups);
    let average = (node.work.get(Counter::SortGroupMemory) / all).div_ceil(1024);
    let (plural, list) = (if methods.len() > 1 { "s" } else { "" }, methods.join(", "));
    node.details.line(format!(
        "{kind}: {groups}  Sort Method{plural}: {list}  Average Memory: {average}kB  Peak Memory: {peak}kB"
    ));
    let space = [("Average Sort Space Used", average), ("Peak Sort Space Used", peak)];
    let members = vec![
        ("Group Count".into(), Value::plain(groups)),
        ("Sort Methods Used".into(), Value::List(methods)),
        ("Sort Space Memory".into(), Value::Object(space.map(|(name, it)| (name.into(), Value::plain(it))).into())),
    ];
    node.details.put(kind, Value::Object(members));
}

//! A plan as `EXPLAIN` shows it, and its two formats.

use tuplock_types::Json;

use super::options::Options;
use crate::Estimate;
use crate::cost::DISABLED;

/// One of PostgreSQL's plan nodes.
#[derive(Default)]
pub struct Step {
    /// The first line of the text, such as `Hash Left Join`.
    pub title: String,
    /// What the title says, as JSON has it: `Node Type`, `Join Type` and so on.
    pub attributes: Vec<(&'static str, String)>,
    /// What its rows hold, if the report is verbose.
    pub output: Vec<String>,
    pub details: Vec<(&'static str, Detail)>,
    /// Lines that name the tables below the one that it changes.
    pub targets: Vec<String>,
    pub estimate: Estimate,
    /// The bytes in a row.
    pub width: usize,
    /// Each `InitPlan 1` or `CTE name` runs once, before the inputs.
    pub initial: Vec<(String, Step)>,
    pub inputs: Vec<Step>,
    /// Each `SubPlan 1` is run by an expression.
    pub subplans: Vec<(String, Step)>,
}

pub enum Detail {
    One(String),
    List(Vec<String>),
}

/// What a run of the whole plan came to. Times are in milliseconds.
#[derive(Clone, Copy)]
pub struct Actual {
    pub rows: u64,
    pub first_row: f64,
    pub total: f64,
}

pub struct Report {
    pub plan: Step,
    pub planning_time: f64,
    pub actual: Option<Actual>,
    pub options: Options,
}

/// Names with values that are JSON already.
type Members = Vec<(&'static str, String)>;

impl Step {
    pub fn new(node_type: &str, inputs: Vec<Step>) -> Step {
        let width = inputs.iter().map(|it| it.width).sum();
        let estimate = inputs.first().map(|it| it.estimate).unwrap_or_default();
        let attributes = vec![("Node Type", node_type.into())];
        let output = inputs.iter().flat_map(|it| it.output.clone()).collect();
        Step { title: node_type.into(), attributes, output, estimate, width, inputs, ..Step::default() }
    }

    /// Sets a title that also tells one of the node's attributes.
    pub fn variant(mut self, title: impl Into<String>, attribute: &'static str, value: &str) -> Step {
        self.attributes.push((attribute, value.into()));
        Step { title: title.into(), ..self }
    }

    /// Returns each child with its relationship to this step.
    fn children(&self) -> Vec<(Members, &Step)> {
        let place = |relationship, name: Option<&String>| {
            let name = name.map(|name| ("Subplan Name", string(name)));
            [("Parent Relationship", string(relationship))].into_iter().chain(name).collect()
        };
        let relationship = |position| match position {
            _ if self.title.ends_with("Append") => "Member",
            _ if self.title.starts_with("Subquery Scan") => "Subquery",
            0 => "Outer",
            _ => "Inner",
        };
        let initial = self.initial.iter().map(|(name, it)| (place("InitPlan", Some(name)), it));
        let inputs = self.inputs.iter().enumerate().map(|(position, it)| (place(relationship(position), None), it));
        initial.chain(inputs).chain(self.subplans.iter().map(|(name, it)| (place("SubPlan", Some(name)), it))).collect()
    }

    /// Returns whether a setting turns off this node itself, and not just one below it.
    fn is_disabled(&self) -> bool {
        self.estimate.startup >= DISABLED && self.inputs.iter().all(|it| it.estimate.cost < DISABLED)
    }

    /// Returns the costs up to the first row and the last, without the penalty for disabled nodes.
    fn costs(&self) -> (f64, f64) {
        (self.estimate.startup % DISABLED, self.estimate.cost % DISABLED)
    }
}

impl Report {
    pub fn text(&self) -> Vec<String> {
        let mut lines = Vec::new();
        self.text_of(&self.plan, 0, "", &mut lines);
        if let Some(Actual { rows, first_row, total }) = self.actual {
            let time = if self.options.timing { format!("time={first_row:.3}..{total:.3} ") } else { String::new() };
            lines[0] += &format!(" (actual {time}rows={rows}.00 loops=1)");
        }
        lines.extend(self.summary().into_iter().map(|(name, time)| format!("{name}: {time} ms")));
        lines
    }

    fn text_of(&self, step: &Step, indent: usize, arrow: &str, lines: &mut Vec<String>) {
        let mut title = format!("{:indent$}{arrow}{}", "", step.title);
        if self.options.costs {
            let (startup, total) = step.costs();
            title += &format!("  (cost={startup:.2}..{total:.2} rows={:.0} width={})", step.estimate.rows, step.width);
        }
        lines.push(title);
        let indent = indent + arrow.len() + 2;
        lines.extend(step.is_disabled().then(|| format!("{:indent$}Disabled: true", "")));
        lines.extend((!step.output.is_empty()).then(|| format!("{:indent$}Output: {}", "", step.output.join(", "))));
        lines.extend(step.targets.iter().map(|target| format!("{:indent$}{target}", "")));
        lines.extend(step.details.iter().map(|(name, detail)| match detail {
            Detail::One(text) => format!("{:indent$}{name}: {text}", ""),
            Detail::List(items) => format!("{:indent$}{name}: {}", "", items.join(", ")),
        }));
        let named = |subplans: &[(String, Step)], lines: &mut Vec<String>| {
            for (name, subplan) in subplans {
                lines.push(format!("{:indent$}{name}", ""));
                self.text_of(subplan, indent + 2, "->  ", lines);
            }
        };
        named(&step.initial, lines);
        step.inputs.iter().for_each(|input| self.text_of(input, indent, "->  ", lines));
        named(&step.subplans, lines);
    }

    pub fn json(&self) -> String {
        let mut out = String::from("[\n  {\n    \"Plan\": ");
        self.json_of(&self.plan, Vec::new(), self.actual, 4, &mut out);
        out.extend(self.summary().into_iter().map(|(name, time)| format!(",\n    \"{name}\": {time}")));
        out + "\n  }\n]"
    }

    /// `place` says what the step is to its parent.
    fn json_of(&self, step: &Step, place: Members, actual: Option<Actual>, indent: usize, out: &mut String) {
        let line = |extra: usize| format!("\n{}", " ".repeat(indent + extra));
        let members = self.members(step, place, actual).into_iter();
        *out += "{";
        *out += &members.map(|(name, value)| format!("{}\"{name}\": {value}", line(2))).collect::<Vec<_>>().join(",");
        let children = step.children();
        if !children.is_empty() {
            *out += &format!(",{}\"Plans\": [", line(2));
            for (position, (place, child)) in children.into_iter().enumerate() {
                *out += &format!("{}{}", if position > 0 { "," } else { "" }, line(4));
                self.json_of(child, place, None, indent + 4, out);
            }
            *out += &format!("{}]", line(2));
        }
        *out += &format!("{}}}", line(0));
    }

    fn members(&self, step: &Step, place: Members, actual: Option<Actual>) -> Members {
        let mut members: Members = step.attributes.iter().map(|(name, value)| (*name, string(value))).collect();
        let kind = members.iter().take_while(|it| ["Node Type", "Strategy", "Operation"].contains(&it.0)).count();
        let serial = ["Parallel Aware", "Async Capable"].map(|name| (name, "false".into()));
        members.splice(kind..kind, place.into_iter().chain(serial));
        if self.options.costs {
            let (startup, total) = step.costs();
            members.extend([("Startup Cost", format!("{startup:.2}")), ("Total Cost", format!("{total:.2}"))]);
            members
                .extend([("Plan Rows", format!("{:.0}", step.estimate.rows)), ("Plan Width", step.width.to_string())]);
        }
        if let Some(Actual { rows, first_row, total }) = actual {
            let times =
                [("Actual Startup Time", format!("{first_row:.3}")), ("Actual Total Time", format!("{total:.3}"))];
            members.extend(times.into_iter().filter(|_| self.options.timing));
            members.extend([("Actual Rows", format!("{rows}.00")), ("Actual Loops", "1".into())]);
        }
        members.push(("Disabled", step.is_disabled().to_string()));
        members.extend((!step.output.is_empty()).then(|| ("Output", list(&step.output))));
        members.extend(step.details.iter().map(|(name, detail)| match detail {
            Detail::One(text) => (*name, string(text)),
            Detail::List(items) => (*name, list(items)),
        }));
        members
    }

    fn summary(&self) -> Members {
        let times = [("Planning Time", self.planning_time)].into_iter();
        let times = times.chain(self.actual.map(|it| ("Execution Time", it.total)));
        times.filter(|_| self.options.summary).map(|(name, time)| (name, format!("{time:.3}"))).collect()
    }
}

fn list(items: &[String]) -> String {
    format!("[{}]", items.iter().map(|it| string(it)).collect::<Vec<_>>().join(", "))
}

fn string(text: &str) -> String {
    Json::String(text.into()).to_string()
}

//! The four formats of `EXPLAIN`.

use tuplock_types::Json;

use super::{Properties, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Xml,
    Json,
    Yaml,
}

/// Returns the rows of the result, given a report on each query. One that has no plan is only named.
pub fn print(format: Format, reports: Vec<(Properties, Option<&str>)>) -> Vec<String> {
    if format == Format::Text {
        let texts: Vec<String> = reports.iter().map(|(report, _)| report.lines.join("\n")).collect();
        let text = if texts.is_empty() { "Query rewrites to nothing".into() } else { texts.join("\n\n") };
        return text.split('\n').filter(|_| !text.is_empty()).map(String::from).collect();
    }
    let queries =
        reports.into_iter().map(|(report, planless)| planless.map_or(Value::Object(report.values), Value::text));
    let mut out = String::new();
    match format {
        Format::Yaml => queries.for_each(|query| {
            out += if out.is_empty() { "" } else { "\n" };
            yaml_item(&query, 0, &mut out);
        }),
        Format::Xml => {
            out += "<explain xmlns=\"http://www.postgresql.org/2009/explain\">\n";
            queries.for_each(|query| match &query {
                Value::Text(name) => out += &format!("  <{} />\n", tag(name)),
                _ => xml("Query", &query, 1, &mut out),
            });
            out += "</explain>";
        }
        _ => json(&Value::Items("", queries.collect()), 0, &mut out),
    }
    vec![out]
}

fn new_line(depth: usize) -> String {
    format!("\n{}", "  ".repeat(depth))
}

fn string(text: &str) -> String {
    Json::String(text.into()).to_string()
}

fn json(value: &Value, depth: usize, out: &mut String) {
    let (brackets, members): (_, Vec<_>) = match value {
        Value::Text(text) => return *out += &string(text),
        Value::Plain(text) => return *out += text,
        Value::List(items) => {
            return *out += &format!("[{}]", items.iter().map(|it| string(it)).collect::<Vec<_>>().join(", "));
        }
        Value::Object(members) => (['{', '}'], members.iter().map(|(name, it)| (Some(name), it)).collect()),
        Value::Items(_, items) => (['[', ']'], items.iter().map(|it| (None, it)).collect()),
    };
    out.push(brackets[0]);
    for (position, (name, member)) in members.into_iter().enumerate() {
        *out += if position > 0 { "," } else { "" };
        *out += &new_line(depth + 1);
        out.extend(name.map(|name| string(name) + ": "));
        json(member, depth + 1, out);
    }
    *out += &new_line(depth);
    out.push(brackets[1]);
}

fn yaml_item(item: &Value, depth: usize, out: &mut String) {
    *out += "- ";
    let Value::Object(members) = item else { return json(item, depth, out) };
    for (position, (name, value)) in members.iter().enumerate() {
        out.extend((position > 0).then(|| new_line(depth + 1)));
        yaml_member(name, value, depth + 1, out);
    }
}

fn yaml_member(name: &str, value: &Value, depth: usize, out: &mut String) {
    *out += &format!("{name}: ");
    match value {
        Value::Text(_) | Value::Plain(_) => json(value, depth, out),
        Value::List(items) => out.extend(items.iter().map(|it| format!("{}- {}", new_line(depth + 1), string(it)))),
        Value::Object(members) => {
            for (name, value) in members {
                *out += &new_line(depth + 1);
                yaml_member(name, value, depth + 1, out);
            }
        }
        Value::Items(_, items) => {
            for item in items {
                *out += &new_line(depth + 1);
                yaml_item(item, depth + 1, out);
            }
        }
    }
}

fn tag(name: &str) -> String {
    name.replace(|it: char| !it.is_ascii_alphanumeric() && !"_.".contains(it), "-")
}

fn xml(name: &str, value: &Value, depth: usize, out: &mut String) {
    let (tag, indent) = (tag(name), "  ".repeat(depth));
    *out += &format!("{indent}<{tag}>");
    if let Value::Text(text) | Value::Plain(text) = value {
        *out += &text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\r', "&#x0d;");
    } else {
        *out += "\n";
        match value {
            Value::List(items) => items.iter().for_each(|it| xml("Item", &Value::text(it), depth + 1, out)),
            Value::Object(members) => members.iter().for_each(|(name, it)| xml(name, it, depth + 1, out)),
            Value::Items(name, items) => items.iter().for_each(|it| xml(name, it, depth + 1, out)),
            Value::Text(_) | Value::Plain(_) => {}
        }
        *out += &indent;
    }
    *out += &format!("</{tag}>\n");
}

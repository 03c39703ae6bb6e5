//! What is said of a plan or of one node. The text puts several properties on a line and leaves out dull ones, so
//! its lines are kept beside the properties that the other formats print.

use std::fmt::Display;

#[derive(Default)]
pub struct Properties {
    pub(super) values: Vec<(String, Value)>,
    pub(super) lines: Vec<String>,
}

pub enum Value {
    Text(String),
    /// A number or a Boolean.
    Plain(String),
    List(Vec<String>),
    Object(Vec<(String, Value)>),
    /// XML gives each item a tag of this name.
    Items(&'static str, Vec<Value>),
}

impl Value {
    pub fn text(text: impl Display) -> Value {
        Value::Text(text.to_string())
    }

    pub fn plain(value: impl Display) -> Value {
        Value::Plain(value.to_string())
    }

    pub fn fixed(number: f64, digits: usize) -> Value {
        Value::Plain(format!("{number:.digits$}"))
    }
}

impl Properties {
    /// Adds a property that has a line of its own in the text.
    pub fn show(&mut self, name: &str, value: Value) {
        match &value {
            Value::Text(text) | Value::Plain(text) => self.line(format!("{name}: {text}")),
            Value::List(items) => self.line(format!("{name}: {}", items.join(", "))),
            Value::Object(_) | Value::Items(..) => {}
        }
        self.put(name, value);
    }

    /// Adds a property that the text has only if it is `notable`.
    pub fn show_if(&mut self, notable: bool, name: &str, value: Value) {
        if notable { self.show(name, value) } else { self.put(name, value) }
    }

    /// Adds a property to all formats but the text.
    pub fn put(&mut self, name: &str, value: Value) {
        self.values.push((name.into(), value));
    }

    /// Adds a line to the text alone.
    pub fn line(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    pub fn append(&mut self, other: Properties, indent: usize) {
        let values = self.take_lines(other, indent);
        if let Value::Object(values) = values {
            self.values.extend(values);
        }
    }

    /// Adds the lines of `other` to the text, and returns its properties.
    pub fn take_lines(&mut self, other: Properties, indent: usize) -> Value {
        self.lines.extend(other.lines.iter().map(|line| format!("{:indent$}{line}", "")));
        Value::Object(other.values)
    }
}

//! Result tables and messages, laid out as libpq lays them out.

use crate::Diagnostic;

#[derive(Default)]
pub struct ResultTable {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Option<String>>>,
}

impl ResultTable {
    /// A column is aligned right unless one of its values does not look like a number. Widths count bytes.
    pub fn render(&self) -> String {
        if self.columns.is_empty() {
            return String::new();
        }
        let rows: Vec<Vec<&str>> =
            self.rows.iter().map(|row| row.iter().map(|value| value.as_deref().unwrap_or("")).collect()).collect();
        let layout = |(index, name): (usize, &String)| {
            let mut values = rows.iter().filter_map(|row| row.get(index));
            let width = values.clone().map(|value| value.len()).fold(name.len(), usize::max);
            (width, values.all(|value| value.is_empty() || looks_numeric(value)))
        };
        let layouts: Vec<(usize, bool)> = self.columns.iter().enumerate().map(layout).collect();
        let line = |cells: &[&str]| {
            let padded = cells.iter().zip(&layouts).map(|(cell, &(width, numeric))| {
                let padding = " ".repeat(width - cell.len());
                if numeric { padding + cell } else { format!("{cell}{padding}") }
            });
            padded.collect::<Vec<_>>().join("|") + "\n"
        };
        let heading = line(&self.columns.iter().map(String::as_str).collect::<Vec<_>>());
        let rule = layouts.iter().map(|(width, _)| "-".repeat(*width)).collect::<Vec<_>>().join("+");
        let body: String = rows.iter().map(|row| line(row)).collect();
        format!("{heading}{rule}\n{body}({} {})\n\n", rows.len(), if rows.len() == 1 { "row" } else { "rows" })
    }
}

fn looks_numeric(value: &str) -> bool {
    value.chars().all(|c| c.is_ascii_digit() || ".Ee -".contains(c))
        && !value.starts_with(['E', 'e'])
        && value.ends_with(|c: char| c.is_ascii_digit())
}

impl Diagnostic {
    pub(super) fn first_line(&self) -> String {
        format!("{}:  {}\n", self.severity, self.text)
    }

    /// Lays out every field but the context. `sql` is the query that the message answers.
    pub(super) fn as_notice(&self, sql: &str) -> String {
        let query = self.internal_query.as_deref().unwrap_or(sql);
        let pointer = self.position.and_then(|position| point_at(query, position)).unwrap_or_default();
        let fields = [("DETAIL", &self.detail), ("HINT", &self.hint), ("QUERY", &self.internal_query)];
        self.first_line() + &pointer + &fields.map(|(label, text)| field(label, text)).concat()
    }

    pub(super) fn as_error(&self, sql: &str) -> String {
        self.as_notice(sql) + &field("CONTEXT", &self.context)
    }
}

fn field(label: &str, text: &Option<String>) -> String {
    text.as_ref().map(|text| format!("{label}:  {text}\n")).unwrap_or_default()
}

/// The line that holds a position, cut to fit a screen, with a caret below it.
fn point_at(query: &str, position: u32) -> Option<String> {
    const WIDTH: usize = 60;
    const KEPT_AFTER_CARET: usize = 10;
    let mut column = (position as usize).checked_sub(1)?;
    let (number, line) = query.split('\n').enumerate().find_map(|(index, line)| {
        let line: Vec<char> = line.replace('\t', " ").chars().collect();
        match column.checked_sub(line.len() + 1) {
            Some(further) => column = further,
            None => return Some((index + 1, line)),
        }
        None
    })?;
    let end = line.len().min(WIDTH.max(column + KEPT_AFTER_CARET));
    let start = end.saturating_sub(WIDTH);
    let prefix = format!("LINE {number}: {}", if start > 0 { "..." } else { "" });
    let shown: String = line[start..end].iter().collect();
    let suffix = if end < line.len() { "..." } else { "" };
    Some(format!("{prefix}{shown}{suffix}\n{}^\n", " ".repeat(prefix.len() + column - start)))
}

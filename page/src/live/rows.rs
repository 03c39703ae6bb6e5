//! A table's locked rows, with what their xmax says.

use super::read::{ReadError, TextRow, ViewReader};
use super::view::Route;
use crate::{Html, html};

const MAX_TABLES: usize = 100;
const MAX_LOCKS: usize = 200;

pub async fn section(reader: &ViewReader, address: &Route) -> Result<Html, ReadError> {
    let sql = format!(
        "SELECT regexp_replace(oid::regclass::text, '^public[.]', '') AS name FROM pg_class \
         WHERE relkind = 'r' AND oid >= 16384 AND relpersistence <> 't' \
         ORDER BY 1 LIMIT {MAX_TABLES}"
    );
    let link = |name: &str| {
        let current = if address.table.as_deref() == Some(name) { "page" } else { "false" };
        html!(
            r#"<a href="{}" aria-current="{}">{}</a>"#,
            address.of_rows(address.database.as_deref(), name),
            current,
            name
        )
    };
    let tables = reader.rows(&sql).await?;
    let content = match &address.table {
        None if tables.is_empty() => html!(r#"<p class="quiet">There are no tables yet.</p>"#),
        None => html!(
            r#"<p class="quiet">A row lock lies in the row itself, and <code>pg_locks</code> does not show it. Open a table to see its own.</p>"#
        ),
        Some(table) => match locks(reader, table).await {
            Err(ReadError::Other(cause)) => html!("<p>{}</p>", cause),
            other => other?,
        },
    };
    let links: Html = tables.iter().filter_map(|row| row.text("name")).map(link).collect();
    Ok(html!(r#"<section id="rows"><h2>Locked rows</h2><nav aria-label="Tables">{}</nav>{}</section>"#, links, content))
}

async fn locks(reader: &ViewReader, table: &str) -> Result<Html, ReadError> {
    let oid = reader.table_oid(table).await?.ok_or_else(|| ReadError::Other(format!("There is no table {table}.")))?;
    let sql = format!(
        "SELECT l.*, (SELECT application_name FROM pg_stat_activity a WHERE a.pid = l.pid) \
         FROM (SELECT * FROM pg_tuplock.row_locks('{oid}') LIMIT {MAX_LOCKS}) l"
    );
    let locks = reader.rows(&sql).await?;
    if locks.is_empty() {
        return Ok(html!("<p>No row of {} is locked now.</p>", table));
    }
    let member = |row: &TextRow| {
        let party = row.party("");
        html!(
            r#"<div><span class="pid">xid {}</span> {}{}{}{}</div>"#,
            row.text("xid"),
            if party.id.is_empty() { html!("has ended") } else { party.who() },
            party.mode(),
            (row.text("is_update") == Some("t")).then_some(" by changing it"),
            party.statement()
        )
    };
    let line = |members: &[TextRow]| {
        let row = &members[0];
        html!(
            r#"<tr><td><span class="thing">{}</span></td><td>{}{}</td><td>{}{}</td><td>{}</td><td>{}</td></tr>"#,
            row.text("key"),
            row.text("tid"),
            row.text("segment").map(|id| format!(" on segment {id}")),
            row.text("bits").filter(|bits| bits.contains("IS_MULTI")).map(|_| "multixact "),
            row.text("locker"),
            row.text("bits")
                .into_iter()
                .flat_map(|it| it.split(' '))
                .map(|bit| html!("<code>{}</code><br>", bit))
                .collect::<Html>(),
            members.iter().map(member).collect::<Html>()
        )
    };
    let is_one_row =
        |a: &TextRow, b: &TextRow| ["segment", "tid"].iter().all(|column| a.text(column) == b.text(column));
    Ok(html!(
        "<table><tr><th>Row</th><th>ctid</th><th>xmax</th><th>Lock bits</th><th>Held by</th></tr>{}</table>{}",
        locks.chunk_by(is_one_row).map(line).collect::<Html>(),
        (locks.len() == MAX_LOCKS).then(|| html!(r#"<p class="quiet">These are the first {} locks.</p>"#, MAX_LOCKS))
    ))
}

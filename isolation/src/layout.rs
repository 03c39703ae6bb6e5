//! Lays out a long statement for people, and shortens the lists of columns that an ORM writes.

use sqlparser::ast::{Expr, Ident, SelectItem, SetExpr, Statement};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::prose::one_line;

/// A statement up to this long is shown as it came.
const SHORT: usize = 120;
/// sqlparser's trees are printed and dropped by recursion, so they must stay small.
const MAX_TOKENS: usize = 1500;
const SHOWN_COLUMNS: usize = 3;

/// Returns the lines in which to show a statement.
pub fn lines(sql: &str) -> Vec<String> {
    let Some(statement) = shortened(sql) else { return vec![one_line(sql)] };
    let mut lines: Vec<String> = Vec::new();
    // Each clause gets a line.
    for line in format!("{statement:#}").lines() {
        match lines.last_mut().filter(|_| line.starts_with([' ', ')'])) {
            Some(clause) => *clause = format!("{clause} {}", line.trim_start()),
            None => lines.push(line.into()),
        }
    }
    lines.iter().map(|line| one_line(line)).collect()
}

/// Returns `None` for a short statement, and for one that sqlparser does not print back token for token.
fn shortened(sql: &str) -> Option<Statement> {
    let written = (sql.len() > SHORT).then(|| words(sql))?.filter(|it| it.len() <= MAX_TOKENS)?;
    let [mut statement] = <[Statement; 1]>::try_from(Parser::parse_sql(&PostgreSqlDialect {}, sql).ok()?).ok()?;
    words(&format!("{statement:#}")).filter(|printed| *printed == written)?;
    let columns = match &mut statement {
        Statement::Query(query) => match &mut *query.body {
            SetExpr::Select(select) => Some(&mut select.projection),
            _ => None,
        },
        Statement::Insert(insert) => insert.returning.as_mut(),
        Statement::Update(update) => update.returning.as_mut(),
        _ => None,
    };
    let is_column = |item: &SelectItem| match item {
        SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => {
            matches!(expr, Expr::Identifier(_) | Expr::CompoundIdentifier(_))
        }
        _ => false,
    };
    if let Some(columns) = columns.filter(|it| it.len() > SHOWN_COLUMNS && it.iter().all(is_column)) {
        columns.truncate(SHOWN_COLUMNS - 1);
        columns.push(SelectItem::UnnamedExpr(Expr::Identifier(Ident::new("..."))));
    }
    Some(statement)
}

fn words(sql: &str) -> Option<Vec<String>> {
    let word = |token: Token| match token {
        Token::Whitespace(_) | Token::SemiColon => None,
        Token::Word(word) if word.quote_style.is_none() => Some(word.value.to_lowercase()),
        other => Some(other.to_string()),
    };
    Some(Tokenizer::new(&PostgreSqlDialect {}, sql).tokenize().ok()?.into_iter().filter_map(word).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_of_columns_is_shortened_and_each_clause_gets_a_line() {
        let columns: Vec<String> = (1..30).map(|it| format!("\"shop\".\"c{it}\"")).collect();
        let sql =
            format!("SELECT {} FROM \"shop\" WHERE \"shop\".\"id\" = '7'::INTEGER FOR UPDATE", columns.join(", "));
        let expected =
            r#"SELECT "shop"."c1", "shop"."c2", ...|FROM "shop"|WHERE "shop"."id" = '7'::INTEGER FOR UPDATE"#;
        assert_eq!(lines(&sql).join("|"), expected);
    }

    #[test]
    fn what_cannot_be_printed_back_is_shown_as_it_came() {
        for sql in [format!("DO $$ BEGIN {} END $$", "NULL; ".repeat(30)), format!("SELECT 1{}", " + 1".repeat(5000))] {
            assert_eq!(lines(&sql), [one_line(&sql)]);
        }
    }
}

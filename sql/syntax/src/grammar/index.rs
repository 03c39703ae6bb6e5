//! CREATE INDEX.

use super::name::*;
use super::*;

pub fn create_index(p: &mut Parser) -> Result<Statement> {
    let unique = p.eat(UNIQUE);
    p.expect(INDEX)?;
    let concurrently = p.eat(CONCURRENTLY);
    let if_not_exists = if_not_exists(p);
    let index_name = if if_not_exists { Some(name(p)?) } else { optional_name(p) };
    p.expect(ON)?;
    Ok(Statement::CreateIndex(Box::new(CreateIndex {
        name: index_name,
        unique,
        concurrently,
        if_not_exists,
        table: relation(p)?,
        access_method: p.after(&[USING], name)?,
        elements: p.parenthesized_list(index_element)?,
        include: p.after(&[INCLUDE], |p| p.parenthesized_list(index_element))?.unwrap_or_default(),
        nulls_not_distinct: nulls_not_distinct(p) == Some(true),
        options: option::with_options(p)?,
        tablespace: p.after(&[TABLESPACE], name)?,
        predicate: p.after(&[WHERE], expr)?,
    })))
}

/// Returns `None` if neither NULLS DISTINCT nor NULLS NOT DISTINCT comes next.
pub fn nulls_not_distinct(p: &mut Parser) -> Option<bool> {
    p.eat_choice(&[(&[NULLS, DISTINCT], false), (&[NULLS, NOT, DISTINCT], true)])
}

pub fn index_element(p: &mut Parser) -> Result<IndexElement> {
    let key = unordered_element(p)?;
    Ok(IndexElement { direction: call::direction(p), nulls: call::nulls_order(p), ..key })
}

pub fn unordered_element(p: &mut Parser) -> Result<IndexElement> {
    let key = if p.at(b'(') {
        IndexKey::Expr(p.parenthesized(expr)?)
    } else if call::at_function(p) || (is_name(p.peek()) && p.at_ahead(1, b'.')) {
        IndexKey::Expr(call::function(p)?)
    } else {
        IndexKey::Column(ident(p)?)
    };
    let collation = p.after(&[COLLATE], qualified_name)?;
    let operator_class = (is_name(p.peek()) && !call::at_nulls_order(p)).then(|| qualified_name(p)).transpose()?;
    let class_options = if operator_class.is_some() && p.at(b'(') { option::storage_options(p)? } else { Vec::new() };
    Ok(IndexElement { key, collation, operator_class, class_options, direction: None, nulls: None })
}

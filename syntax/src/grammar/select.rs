//! One SELECT, from its select list to its WINDOW clause.

use super::name::*;
use super::query::IntoSlot;
use super::*;
use crate::keyword::Label;

pub fn select(p: &mut Parser, into: IntoSlot) -> Result<Box<Select>> {
    let mut select = Box::<Select>::default();
    p.expect(SELECT)?;
    if !p.eat(ALL) && p.eat(DISTINCT) {
        select.distinct = Some(p.after(&[ON], |p| p.parenthesized_list(expr))?.map_or(Distinct::Rows, Distinct::On));
    }
    if select.distinct.is_some() || p.at(b',') || !ends_targets(p.peek()) {
        select.targets = p.list(target)?;
    }
    if p.eat(INTO) {
        into_clause(p, into)?;
    }
    select.from = p.list_after(&[FROM], from::from_item)?;
    select.filter = p.after(&[WHERE], expr)?;
    if p.at_any(&[GROUP, HAVING, WINDOW]) {
        grouping_and_windows(p, &mut select)?;
    }
    Ok(select)
}

/// `TABLE name`
pub fn table(p: &mut Parser) -> Result<Box<Select>> {
    let at = p.position();
    p.expect(TABLE)?;
    Ok(Box::new(Select {
        targets: vec![Target { expr: Expr { kind: ExprKind::Star(Vec::new()), at }, alias: None }],
        from: vec![FromItem::Table { relation: relation(p)?, alias: None }],
        ..Select::default()
    }))
}

/// Whether a token can follow an item of a select list, other than as its label.
pub fn ends_targets(kind: Kind) -> bool {
    match kind {
        Kind::Keyword(FROM | INTO | WHERE | GROUP | HAVING | WINDOW | UNION | INTERSECT | EXCEPT) => true,
        Kind::Keyword(ORDER | LIMIT | OFFSET | FETCH | FOR | ON | RETURNING | WITH) => true,
        _ => matches!(kind, Kind::End | Kind::Char(b',' | b')' | b';')),
    }
}

pub fn is_bare_label(kind: Kind) -> bool {
    match kind {
        Kind::Keyword(keyword) => keyword.label() == Label::Bare,
        _ => matches!(kind, Kind::Word | Kind::QuotedName(_)),
    }
}

pub fn target(p: &mut Parser) -> Result<Target> {
    let at = p.position();
    if p.eat(b'*') {
        return Ok(Target { expr: Expr { kind: ExprKind::Star(Vec::new()), at }, alias: None });
    }
    let expr = operator::target_expr(p)?;
    let alias = if is_bare_label(p.peek()) { Some(p.take_text()) } else { p.after(&[AS], label)? };
    Ok(Target { expr, alias })
}

fn into_clause(p: &mut Parser, into: IntoSlot) -> Result<()> {
    // `INTO temp` alone names a table.
    let has_prefix = is_name(p.peek_ahead(1)) || p.at_ahead(1, TABLE);
    let persistence = if has_prefix { create::persistence(p) } else { Persistence::Permanent };
    p.eat(TABLE);
    let name = qualified_name(p)?;
    let Some(slot) = into else {
        return Err(error!(SYNTAX_ERROR, "SELECT ... INTO is not allowed here").at(name.at));
    };
    *slot = Some(Box::new(table::new_table(name, persistence)));
    Ok(())
}

fn grouping_and_windows(p: &mut Parser, select: &mut Select) -> Result<()> {
    p.nested(Cost::Clause, |p| {
        if p.eat_all(&[GROUP, BY]) {
            // These choose whether to drop repeated grouping sets, and a plain list is a single set.
            p.eat_any(&[ALL, DISTINCT]);
            select.group_by = p.list(grouping_element)?;
        }
        select.having = p.after(&[HAVING], expr)?;
        select.windows = p.list_after(&[WINDOW], |p| {
            let name = name(p)?;
            p.expect(AS)?;
            Ok((name, call::window(p)?))
        })?;
        Ok(())
    })
}

fn grouping_element(p: &mut Parser) -> Result<Expr> {
    match (p.peek(), p.peek_ahead(1)) {
        (Kind::Keyword(keyword @ (ROLLUP | CUBE)), Kind::Char(b'(')) => p.unsupported(keyword.as_str()),
        (Kind::Keyword(GROUPING), Kind::Keyword(SETS)) => p.unsupported("GROUPING SETS"),
        (Kind::Char(b'('), Kind::Char(b')')) => p.unsupported("an empty grouping set"),
        _ => expr(p),
    }
}

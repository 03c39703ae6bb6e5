//! One SELECT, from its select list to its WINDOW clause.

use super::name::*;
use super::query::IntoSlot;
use super::*;
use crate::keyword::LabelRule;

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

/// Parses `TABLE name`.
pub fn table(p: &mut Parser) -> Result<Box<Select>> {
    let at = p.position();
    p.expect(TABLE)?;
    Ok(Box::new(Select {
        targets: vec![Target { expr: Expr { kind: ExprKind::Star(Vec::new()), at }, alias: None }],
        from: vec![FromItem::Table { relation: relation(p)?, alias: None, sample: None }],
        ..Select::default()
    }))
}

/// Returns whether a token can follow an item of a select list, other than as its label.
pub fn ends_targets(kind: Kind) -> bool {
    match kind {
        Kind::Keyword(FROM | INTO | WHERE | GROUP | HAVING | WINDOW | UNION | INTERSECT | EXCEPT) => true,
        Kind::Keyword(ORDER | LIMIT | OFFSET | FETCH | FOR | ON | RETURNING | WITH) => true,
        _ => matches!(kind, Kind::End | Kind::Char(b',' | b')' | b';')),
    }
}

pub fn is_bare_label(kind: Kind) -> bool {
    match kind {
        Kind::Keyword(keyword) => keyword.label() == LabelRule::Bare,
        _ => matches!(kind, Kind::Word | Kind::QuotedName(_)),
    }
}

pub fn target(p: &mut Parser) -> Result<Target> {
    let at = p.position();
    if p.eat(b'*') {
        return Ok(Target { expr: Expr { kind: ExprKind::Star(Vec::new()), at }, alias: None });
    }
    let expr = operator::target_expr(p)?;
    let alias = if is_bare_label(p.peek()) && !table::at_distributed(p, 0) {
        Some(p.take_text())
    } else {
        p.after(&[AS], label)?
    };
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
            select.distinct_sets = !p.eat(ALL) && p.eat(DISTINCT);
            select.group_by = p.list(group_item)?;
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

fn group_item(p: &mut Parser) -> Result<GroupItem> {
    let at = p.position();
    match (p.peek(), p.peek_ahead(1)) {
        (Kind::Keyword(keyword @ (ROLLUP | CUBE)), Kind::Char(b'(')) => {
            p.advance();
            let parts = p.parenthesized_list(group_keys)?;
            Ok(if keyword == CUBE { GroupItem::Cube(parts, at) } else { GroupItem::Rollup(parts) })
        }
        _ if p.eat_all(&[GROUPING, SETS]) => {
            p.nested(Cost::Clause, |p| p.parenthesized_list(group_item)).map(GroupItem::Sets)
        }
        (Kind::Char(b'('), Kind::Char(b')')) => p.parenthesized(|_| Ok(GroupItem::Keys(Vec::new()))),
        _ => group_keys(p).map(GroupItem::Keys),
    }
}

/// Here `(a, b)` is two keys, and only `ROW(a, b)` is a row.
fn group_keys(p: &mut Parser) -> Result<Vec<Expr>> {
    let is_list = p.at(b'(');
    Ok(match expr(p)? {
        Expr { kind: ExprKind::Row(keys), .. } if is_list => keys,
        key => vec![key],
    })
}

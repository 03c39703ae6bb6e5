//! Whole queries: WITH, set operations, and the clauses that apply to their result.

use super::name::*;
use super::primary::{boxed_expr, primary};
use super::*;

/// Where the first SELECT of a statement leaves its INTO clause. None where INTO is not allowed.
pub type IntoSlot<'a> = Option<&'a mut Option<Box<NewTable>>>;

/// Returns whether a query, not in parentheses, starts at a token. `values` alone may name a column.
pub fn starts_query(p: &Parser, ahead: usize) -> bool {
    match p.keyword_ahead(ahead) {
        Some(SELECT | WITH | TABLE) => true,
        Some(VALUES) => p.at_ahead(ahead + 1, b'('),
        _ => false,
    }
}

/// Returns whether a parenthesis opens a query, in a place where it could open a list of names.
pub fn at_parenthesized_query(p: &Parser) -> bool {
    p.at(b'(') && (p.at_ahead(1, b'(') || starts_query(p, 1))
}

pub fn query(p: &mut Parser) -> Result<Box<Query>> {
    query_with_into(p, None)
}

pub fn view_query(p: &mut Parser) -> Result<Box<Query>> {
    let mut into = None;
    let query = query_with_into(p, Some(&mut into))?;
    into.map_or(Ok(query), |_| Err(error!(FEATURE_NOT_SUPPORTED, "views must not contain SELECT INTO")))
}

fn query_with_into(p: &mut Parser, into: IntoSlot) -> Result<Box<Query>> {
    p.nested(Cost::Clause, |p| {
        let with = with_clause(p)?;
        query_after_with(p, with, into)
    })
}

pub fn query_after_with(p: &mut Parser, with: Option<With>, into: IntoSlot) -> Result<Box<Query>> {
    let first = term(p, into)?;
    let mut query = continue_query(p, first)?;
    if with.is_some() {
        if let (Some(_), Some(outer)) = (&query.with, &with) {
            return Err(repeated("WITH", outer.at));
        }
        query.with = with;
    }
    Ok(query)
}

/// Reads the rest of a query whose first term has been read.
pub fn continue_query(p: &mut Parser, first: Box<Query>) -> Result<Box<Query>> {
    let mut query = intersections(p, first)?;
    while let Some(op) = p.eat_choice(&[(&[UNION], SetOperator::Union), (&[EXCEPT], SetOperator::Except)]) {
        query = set_operation(p, op, query)?;
    }
    result_clauses(p, &mut query)?;
    Ok(query)
}

fn intersections(p: &mut Parser, mut query: Box<Query>) -> Result<Box<Query>> {
    while p.eat(INTERSECT) {
        query = set_operation(p, SetOperator::Intersect, query)?;
    }
    Ok(query)
}

fn set_operation(p: &mut Parser, op: SetOperator, left: Box<Query>) -> Result<Box<Query>> {
    let all = !p.eat(DISTINCT) && p.eat(ALL);
    p.deepen(Cost::Branch)?;
    let right = p.nested(Cost::Expression, |p| {
        let first = term(p, None)?;
        if op == SetOperator::Intersect { Ok(first) } else { intersections(p, first) }
    })?;
    Ok(Box::new(QueryBody::SetOperation { op, all, left, right }.into()))
}

fn term(p: &mut Parser, into: IntoSlot) -> Result<Box<Query>> {
    let body = match p.peek() {
        Kind::Char(b'(') => return p.parenthesized(|p| query_with_into(p, into)),
        Kind::Keyword(VALUES) => QueryBody::Values(p.list_after(&[VALUES], |p| p.parenthesized_list(expr))?),
        Kind::Keyword(TABLE) => QueryBody::Select(select::table(p)?),
        _ => QueryBody::Select(select::select(p, into)?),
    };
    Ok(Box::new(body.into()))
}

pub fn with_clause(p: &mut Parser) -> Result<Option<With>> {
    let at = p.position();
    p.after(&[WITH], |p| {
        let names_a_cte = p.at_ahead(1, AS) || p.at_ahead(1, b'(');
        Ok(With { recursive: !names_a_cte && p.eat(RECURSIVE), ctes: p.nested(Cost::Clause, |p| p.list(cte))?, at })
    })
}

fn cte(p: &mut Parser) -> Result<Cte> {
    let name = ident(p)?;
    let columns = p.optional_list(name::name)?;
    p.expect(AS)?;
    let materialized = p.eat_choice(&[(&[MATERIALIZED], true), (&[NOT, MATERIALIZED], false)]);
    let statement = p.parenthesized(dml::inner_statement)?;
    let at = p.position();
    let search = p.after(&[SEARCH], |p| search(p, at))?;
    let at = p.position();
    Ok(Cte { name, columns, materialized, statement, search, cycle: p.after(&[CYCLE], |p| cycle(p, at))? })
}

fn search(p: &mut Parser, at: u32) -> Result<Box<Search>> {
    let is_breadth_first = p.expect_choice(&[(&[BREADTH, FIRST, BY], true), (&[DEPTH, FIRST, BY], false)])?;
    let columns = p.list(name)?;
    p.expect(SET)?;
    Ok(Box::new(Search { is_breadth_first, columns, sequence: name(p)?, at }))
}

fn cycle(p: &mut Parser, at: u32) -> Result<Box<Cycle>> {
    let constant = |p: &mut Parser| {
        let refusal = p.error("syntax error");
        let is_literal = |it: &Expr| matches!(it.kind, ExprKind::Literal(_));
        match primary::primary(p)? {
            value if is_literal(&value) || matches!(&value.kind, ExprKind::Cast { expr, .. } if is_literal(expr)) => {
                Ok(value)
            }
            _ => Err(refusal),
        }
    };
    let columns = p.list(name)?;
    p.expect(SET)?;
    let mark = name(p)?;
    let values = p.after(&[TO], |p| Ok([constant(p)?, p.expect(DEFAULT).and_then(|()| constant(p))?]))?;
    p.expect(USING)?;
    Ok(Box::new(Cycle { columns, mark, values, path: name(p)?, at }))
}

fn repeated(clause: &str, at: u32) -> Error {
    error!(SYNTAX_ERROR, "multiple {clause} clauses not allowed").at(at)
}

/// ORDER BY, then LIMIT and the locking clauses in either order. A query in parentheses may have its own already.
fn result_clauses(p: &mut Parser, query: &mut Query) -> Result<()> {
    if !p.at_any(&[ORDER, FOR, LIMIT, OFFSET, FETCH]) {
        return Ok(());
    }
    let order_by = call::order_by(p)?;
    let locked_first = p.at(FOR);
    locking_clauses(p, &mut query.locking)?;
    let limits = p.nested(Cost::Expression, limits)?;
    if !locked_first {
        locking_clauses(p, &mut query.locking)?;
    }
    if let Some(key) = order_by.first() {
        if !query.order_by.is_empty() {
            return Err(repeated("ORDER BY", key.expr.start()));
        }
        query.order_by = order_by;
    }
    apply_limits(limits, query)
}

#[derive(Default)]
struct Limits {
    /// The count and the offset each come with the position of their clause.
    count: Option<(u32, Box<Expr>)>,
    offset: Option<(u32, Box<Expr>)>,
    /// The position of `WITH TIES`.
    ties: Option<u32>,
}

fn apply_limits(limits: Limits, query: &mut Query) -> Result<()> {
    for (clause, new, slot) in [("OFFSET", limits.offset, &mut query.offset), ("LIMIT", limits.count, &mut query.limit)]
    {
        match new {
            Some((at, _)) if slot.is_some() => return Err(repeated(clause, at)),
            Some((_, new)) => *slot = Some(new),
            None => {}
        }
    }
    let Some(at) = limits.ties else { return Ok(()) };
    if query.order_by.is_empty() {
        return Err(error!(SYNTAX_ERROR, "WITH TIES cannot be specified without ORDER BY clause").at(at));
    }
    if query.locking.iter().any(|clause| clause.wait == LockWait::SkipLocked) {
        return Err(error!(SYNTAX_ERROR, "SKIP LOCKED and WITH TIES options cannot be used together").at(at));
    }
    query.with_ties = true;
    Ok(())
}

fn limits(p: &mut Parser) -> Result<Limits> {
    let mut limits = Limits::default();
    loop {
        match p.keyword() {
            Some(LIMIT) if limits.count.is_none() => limits.count = Some((p.position(), limit(p)?)),
            Some(FETCH) if limits.count.is_none() => fetch_first(p, &mut limits)?,
            Some(OFFSET) if limits.offset.is_none() => limits.offset = Some((p.position(), offset(p)?)),
            _ => return Ok(limits),
        }
    }
}

fn offset(p: &mut Parser) -> Result<Box<Expr>> {
    p.advance();
    let count = boxed_expr(p)?;
    p.eat_any(&[ROW, ROWS]);
    Ok(count)
}

fn limit(p: &mut Parser) -> Result<Box<Expr>> {
    let clause_at = p.position();
    p.advance();
    let at = p.position();
    let count = if p.eat(ALL) { Box::new(Expr { kind: ExprKind::Literal(Literal::Null), at }) } else { boxed_expr(p)? };
    if p.eat(b',') {
        expr(p)?;
        let error = error!(SYNTAX_ERROR, "LIMIT #,# syntax is not supported");
        return Err(error.hint("Use separate LIMIT and OFFSET clauses.").at(clause_at));
    }
    Ok(count)
}

fn fetch_first(p: &mut Parser, limits: &mut Limits) -> Result<()> {
    let clause_at = p.position();
    p.expect_choice(&[(&[FETCH, FIRST], ()), (&[FETCH, NEXT], ())])?;
    let at = p.position();
    let literal = |literal| Expr { kind: ExprKind::Literal(literal), at };
    let count = if p.at_any(&[ROW, ROWS]) && matches!(p.keyword_ahead(1), Some(ONLY | WITH)) {
        literal(Literal::Integer(1))
    } else if option::at_number(p) {
        literal(operator::number(&option::signed_number(p)?.to_string()))
    } else {
        p.nested(Cost::Expression, primary)?
    };
    limits.count = Some((clause_at, Box::new(count)));
    p.expect_choice(&[(&[ROW], ()), (&[ROWS], ())])?;
    let at = p.position();
    limits.ties = p.expect_choice(&[(&[ONLY], None), (&[WITH, TIES], Some(at))])?;
    Ok(())
}

fn locking_clauses(p: &mut Parser, clauses: &mut Vec<LockingClause>) -> Result<()> {
    const STRENGTHS: &[(&[Keyword], LockStrength)] = &[
        (&[UPDATE], LockStrength::Update),
        (&[NO, KEY, UPDATE], LockStrength::NoKeyUpdate),
        (&[SHARE], LockStrength::Share),
        (&[KEY, SHARE], LockStrength::KeyShare),
    ];
    const WAITS: &[(&[Keyword], LockWait)] = &[(&[NOWAIT], LockWait::NoWait), (&[SKIP, LOCKED], LockWait::SkipLocked)];
    if p.eat_all(&[FOR, READ, ONLY]) {
        return Ok(());
    }
    while p.eat(FOR) {
        clauses.push(LockingClause {
            strength: p.expect_choice(STRENGTHS)?,
            of: p.list_after(&[OF], qualified_name)?,
            wait: p.eat_choice(WAITS).unwrap_or(LockWait::Block),
        });
    }
    Ok(())
}

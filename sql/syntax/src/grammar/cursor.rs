//! Prepared statements and cursors. Each rule but [`fetch_or_move`] follows its statement's first word.

use super::name::*;
use super::*;

pub fn prepare(p: &mut Parser) -> Result<Statement> {
    if p.at(TRANSACTION) && is_string(p.peek_ahead(1)) {
        p.advance();
        return string(p).map(|gid| Statement::Transaction(Transaction::Prepare(gid)));
    }
    let (name, parameter_types) = (name(p)?, p.optional_list(type_name)?);
    p.expect(AS)?;
    Ok(Statement::Prepare { name, parameter_types, statement: Box::new(dml::outer_statement(p)?) })
}

pub fn execute(p: &mut Parser) -> Result<Statement> {
    Ok(Statement::Execute { name: name(p)?, arguments: p.optional_list(expr)? })
}

pub fn deallocate(p: &mut Parser) -> Result<Statement> {
    if is_name(p.peek_ahead(1)) || p.at_ahead(1, ALL) {
        p.eat(PREPARE);
    }
    name_or_all(p).map(Statement::Deallocate)
}

pub fn declare(p: &mut Parser) -> Result<Statement> {
    const OPTIONS: &[(&[Keyword], Keyword)] = &[
        (&[BINARY], BINARY),
        (&[SCROLL], SCROLL),
        (&[NO, SCROLL], NO),
        (&[INSENSITIVE], INSENSITIVE),
        (&[ASENSITIVE], ASENSITIVE),
    ];
    let name = name(p)?;
    let options: Vec<_> = std::iter::from_fn(|| p.eat_choice(OPTIONS)).collect();
    p.expect(CURSOR)?;
    let hold = p.eat_choice(&[(&[WITH, HOLD], true), (&[WITHOUT, HOLD], false)]).unwrap_or(false);
    p.expect(FOR)?;
    let query = *query::query(p)?;
    let has = |option| options.contains(&option);
    for (one, other, both) in
        [(SCROLL, NO, "SCROLL and NO SCROLL"), (ASENSITIVE, INSENSITIVE, "ASENSITIVE and INSENSITIVE")]
    {
        if has(one) && has(other) {
            return Err(error!(INVALID_CURSOR_DEFINITION, "cannot specify both {both}"));
        }
    }
    let scroll = (has(SCROLL) || has(NO)).then(|| has(SCROLL));
    let cursor = DeclareCursor { name, binary: has(BINARY), insensitive: has(INSENSITIVE), scroll, hold, query };
    Ok(Statement::DeclareCursor(Box::new(cursor)))
}

pub fn fetch_or_move(p: &mut Parser) -> Result<Statement> {
    let is_move = p.at(MOVE);
    p.advance();
    let direction = fetch_direction(p)?;
    p.eat_any(&[FROM, IN]);
    let cursor = name(p)?;
    Ok(if is_move { Statement::Move { cursor, direction } } else { Statement::Fetch { cursor, direction } })
}

fn fetch_direction(p: &mut Parser) -> Result<FetchDirection> {
    use FetchDirection::*;
    // A last word is the cursor's name, even if it is `next`.
    let is_last = matches!(p.peek_ahead(1), Kind::End | Kind::Char(b';'));
    let Some(word @ (NEXT | PRIOR | FIRST | LAST | ABSOLUTE | RELATIVE | FORWARD | BACKWARD)) =
        p.keyword().filter(|_| !is_last)
    else {
        return count(p).map(Forward);
    };
    p.advance();
    Ok(match word {
        NEXT => Forward(1),
        PRIOR => Backward(1),
        FIRST => Absolute(1),
        LAST => Absolute(-1),
        ABSOLUTE => Absolute(signed_integer(p)?.into()),
        RELATIVE => Relative(signed_integer(p)?.into()),
        FORWARD => Forward(count(p)?),
        _ => Backward(count(p)?),
    })
}

fn count(p: &mut Parser) -> Result<i64> {
    if option::at_number(p) { signed_integer(p).map(i64::from) } else { Ok(if p.eat(ALL) { i64::MAX } else { 1 }) }
}

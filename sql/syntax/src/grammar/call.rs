//! Calls of functions, aggregates and window functions.

use super::name::*;
use super::*;

/// Parses what follows a name that is no column: `(args)`, `'text'` or `(modifiers) 'text'`.
pub fn call_or_constant(p: &mut Parser, names: Vec<String>, at: u32) -> Result<Expr> {
    let mut call = Box::new(Call::plain(qualify(names, at)?, Vec::new()));
    let has_parentheses = p.at(b'(');
    if has_parentheses {
        arguments(p, &mut call)?;
    }
    let could_be_type = !has_parentheses || !(call.args.is_empty() || call.distinct || call.variadic);
    if could_be_type && is_string(p.peek()) {
        return constant(p, call);
    }
    if p.at(WITHIN) && p.at_ahead(1, GROUP) {
        within_group(p, &mut call)?;
    }
    p.nested(Cost::Expression, |p| filter_and_over(p, &mut call))?;
    Ok(Expr { kind: ExprKind::Call(call), at })
}

fn constant(p: &mut Parser, call: Box<Call>) -> Result<Expr> {
    if let Some(name) = call.arg_names.first() {
        return Err(error!(SYNTAX_ERROR, "type modifier cannot have parameter name").at(name.at));
    }
    if let Some(key) = call.order_by.first() {
        return Err(error!(SYNTAX_ERROR, "type modifier cannot have ORDER BY").at(key.expr.start()));
    }
    let modifiers = call.args.iter().map(types::modifier).collect::<Result<_>>()?;
    Ok(types::constant(TypeName { name: call.name, modifiers, array_dimensions: 0 }, types::string_literal(p)?))
}

/// Returns whether a call comes next, in a place where a plain name could too.
pub fn at_function(p: &Parser) -> bool {
    if special_call::at_special_call(p) || (is_function_name(p.peek()) && !is_name(p.peek())) {
        return true;
    }
    let mut length = 1;
    while p.at_ahead(length, b'.') {
        length += 2;
    }
    p.at_ahead(length, b'(') && if length == 1 { is_function_name(p.peek()) } else { is_name(p.peek()) }
}

/// Parses a call with no FILTER or OVER, as in FROM or in an index.
pub fn function(p: &mut Parser) -> Result<Expr> {
    if special_call::at_special_call(p) {
        return special_call::special_call(p);
    }
    let at = p.position();
    let name = if is_name(p.peek()) { qualified_name(p)? } else { QualifiedName::bare(p.take_text(), at) };
    let mut call = Box::new(Call::plain(name, Vec::new()));
    arguments(p, &mut call)?;
    Ok(Expr { kind: ExprKind::Call(call), at })
}

fn arguments(p: &mut Parser, call: &mut Call) -> Result<()> {
    p.expect(b'(')?;
    call.star = p.eat(b'*');
    if !call.star && !p.at(b')') {
        call.distinct = p.eat(DISTINCT);
        let quantified = call.distinct || p.eat(ALL);
        loop {
            call.variadic = !quantified && p.eat(VARIADIC);
            argument(p, call)?;
            if call.variadic || !p.eat(b',') {
                break;
            }
        }
        call.order_by = order_by(p)?;
    }
    p.expect(b')')
}

pub fn at_named_argument(p: &Parser) -> bool {
    is_function_name(p.peek()) && p.at_ahead(1, Kind::Arrow)
}

pub fn argument(p: &mut Parser, call: &mut Call) -> Result<()> {
    let is_named = at_named_argument(p);
    if is_named {
        argument_name(p, &mut call.arg_names)?;
    }
    let value = expr(p)?;
    if !is_named && !call.arg_names.is_empty() {
        return Err(error!(SYNTAX_ERROR, "positional argument cannot follow named argument").at(value.start()));
    }
    call.args.push(value);
    Ok(())
}

fn argument_name(p: &mut Parser, names: &mut Vec<Ident>) -> Result<()> {
    const MAX_ARGUMENTS: usize = 100;
    let Ident { at, name } = Ident { at: p.position(), name: p.take_text() };
    if names.len() == MAX_ARGUMENTS {
        return Err(error!(TOO_MANY_ARGUMENTS, "cannot pass more than {MAX_ARGUMENTS} arguments to a function").at(at));
    }
    if names.iter().any(|earlier| earlier.name == name) {
        return Err(error!(SYNTAX_ERROR, "argument name \"{name}\" used more than once").at(at));
    }
    names.push(Ident { name, at });
    p.expect(Kind::Arrow)
}

fn within_group(p: &mut Parser, call: &mut Call) -> Result<()> {
    let rivals = [
        (!call.order_by.is_empty(), "multiple ORDER BY clauses"),
        (call.distinct, "DISTINCT"),
        (call.variadic, "VARIADIC"),
    ];
    if let Some((_, rival)) = rivals.into_iter().find(|(is_written, _)| *is_written) {
        return Err(error!(SYNTAX_ERROR, "cannot use {rival} with WITHIN GROUP").at(p.position()));
    }
    p.eat_all(&[WITHIN, GROUP]);
    call.order_by = p.parenthesized(|p| if p.at(ORDER) { order_by(p) } else { p.fail() })?;
    call.within_group = true;
    Ok(())
}

pub fn filter_and_over(p: &mut Parser, call: &mut Call) -> Result<()> {
    if p.eat(FILTER) {
        p.expect(b'(')?;
        p.expect(WHERE)?;
        call.filter = Some(expr(p)?);
        p.expect(b')')?;
    }
    call.over = p.after(&[OVER], |p| p.nested(Cost::Clause, over))?;
    Ok(())
}

fn over(p: &mut Parser) -> Result<Box<Over>> {
    Ok(Box::new(if p.at(b'(') { Over::Window(window(p)?) } else { Over::Named(ident(p)?) }))
}

pub fn window(p: &mut Parser) -> Result<Window> {
    let at = p.position();
    p.parenthesized(|p| {
        Ok(Window {
            base: if p.at_any(&[PARTITION, RANGE, ROWS, GROUPS]) { None } else { optional_name(p) },
            partition_by: p.list_after(&[PARTITION, BY], expr)?,
            order_by: order_by(p)?,
            frame: frame(p)?,
            at,
        })
    })
}

fn frame(p: &mut Parser) -> Result<Option<Box<Frame>>> {
    const UNITS: &[(&[Keyword], FrameUnit)] =
        &[(&[RANGE], FrameUnit::Range), (&[ROWS], FrameUnit::Rows), (&[GROUPS], FrameUnit::Groups)];
    const EXCLUSIONS: &[(&[Keyword], FrameExclusion)] = &[
        (&[EXCLUDE, CURRENT, ROW], FrameExclusion::CurrentRow),
        (&[EXCLUDE, GROUP], FrameExclusion::Group),
        (&[EXCLUDE, TIES], FrameExclusion::Ties),
        (&[EXCLUDE, NO, OTHERS], FrameExclusion::NoOthers),
    ];
    let Some(unit) = p.eat_choice(UNITS) else { return Ok(None) };
    let between = p.eat(BETWEEN);
    let start = (p.position(), frame_bound(p)?);
    let mut end = None;
    if between {
        p.expect(AND)?;
        end = Some((p.position(), frame_bound(p)?));
    }
    check_frame(&start, end.as_ref())?;
    let end = end.map_or(FrameBound::CurrentRow, |(_, bound)| bound);
    let exclude = p.eat_choice(EXCLUSIONS).unwrap_or(FrameExclusion::NoOthers);
    Ok(Some(Box::new(Frame { unit, start: start.1, end, exclude, between })))
}

/// Each bound comes with its position.
fn check_frame(start: &(u32, FrameBound), end: Option<&(u32, FrameBound)>) -> Result<()> {
    use FrameBound::*;
    let (at, problem) = match (start, end) {
        ((at, UnboundedFollowing), _) => (at, "start cannot be UNBOUNDED FOLLOWING"),
        ((at, Following(_)), None) => (at, "starting from following row cannot end with current row"),
        (_, Some((at, UnboundedPreceding))) => (at, "end cannot be UNBOUNDED PRECEDING"),
        ((_, CurrentRow), Some((at, Preceding(_)))) => (at, "starting from current row cannot have preceding rows"),
        ((_, Following(_)), Some((at, Preceding(_) | CurrentRow))) => {
            (at, "starting from following row cannot have preceding rows")
        }
        _ => return Ok(()),
    };
    Err(error!(WINDOWING_ERROR, "frame {problem}").at(*at))
}

fn frame_bound(p: &mut Parser) -> Result<FrameBound> {
    if p.eat_all(&[UNBOUNDED, PRECEDING]) {
        return Ok(FrameBound::UnboundedPreceding);
    } else if p.eat_all(&[UNBOUNDED, FOLLOWING]) {
        return Ok(FrameBound::UnboundedFollowing);
    } else if p.eat_all(&[CURRENT, ROW]) {
        return Ok(FrameBound::CurrentRow);
    }
    let offset = expr(p)?;
    if p.eat(PRECEDING) {
        Ok(FrameBound::Preceding(offset))
    } else {
        p.expect(FOLLOWING).map(|()| FrameBound::Following(offset))
    }
}

pub fn order_by(p: &mut Parser) -> Result<Vec<SortKey>> {
    if !p.eat_all(&[ORDER, BY]) {
        return Ok(Vec::new());
    }
    p.nested(Cost::Expression, |p| {
        p.list(|p| {
            let expr = expr(p)?;
            let direction = if p.eat(USING) { Some(sort_operator(p)?) } else { direction(p) };
            Ok(SortKey { expr, direction, nulls: nulls_order(p) })
        })
    })
}

fn sort_operator(p: &mut Parser) -> Result<Direction> {
    let at = p.position();
    let op = operator::operator(p)?;
    match (op.schema.as_deref(), &*op.name) {
        (None | Some("pg_catalog"), "<") => Ok(Direction::Ascending),
        (None | Some("pg_catalog"), ">") => Ok(Direction::Descending),
        (_, name) => Err(Error::unsupported(format_args!("ORDER BY USING {name}")).at(at)),
    }
}

pub fn direction(p: &mut Parser) -> Option<Direction> {
    p.eat_choice(&[(&[ASC], Direction::Ascending), (&[DESC], Direction::Descending)])
}

pub fn at_nulls_order(p: &Parser) -> bool {
    p.at(NULLS) && matches!(p.keyword_ahead(1), Some(FIRST | LAST))
}

pub fn nulls_order(p: &mut Parser) -> Option<NullsOrder> {
    if !at_nulls_order(p) {
        return None;
    }
    p.eat_choice(&[(&[NULLS, FIRST], NullsOrder::First), (&[NULLS, LAST], NullsOrder::Last)])
}

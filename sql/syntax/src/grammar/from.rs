//! The FROM clause.

use super::name::*;
use super::*;

pub fn from_item(p: &mut Parser) -> Result<FromItem> {
    p.nested(Cost::Clause, |p| {
        let mut item = operand(p)?;
        while p.at_any(&[JOIN, INNER, LEFT, RIGHT, FULL, CROSS, NATURAL]) {
            p.deepen(Cost::Branch)?;
            item = FromItem::Join(join(p, item)?);
        }
        Ok(item)
    })
}

/// A join with ON or USING takes further joins into its right side, as in `a JOIN b JOIN c ON x ON y`.
fn join(p: &mut Parser, left: FromItem) -> Result<Box<Join>> {
    const OUTER_KINDS: &[(&[Keyword], JoinKind)] =
        &[(&[LEFT], JoinKind::Left), (&[RIGHT], JoinKind::Right), (&[FULL], JoinKind::Full)];
    let cross = p.eat(CROSS);
    let natural = !cross && p.eat(NATURAL);
    let outer = if cross || p.eat(INNER) { None } else { p.eat_choice(OUTER_KINDS) };
    if outer.is_some() {
        p.eat(OUTER);
    }
    p.expect(JOIN)?;
    let right = if cross || natural { p.nested(Cost::Clause, operand) } else { from_item(p) }?;
    let condition = match (cross, natural) {
        (true, _) => JoinCondition::Cross,
        (_, true) => JoinCondition::Natural,
        _ => join_condition(p)?,
    };
    Ok(Box::new(Join { kind: outer.unwrap_or(JoinKind::Inner), left, right, condition, alias: None }))
}

fn join_condition(p: &mut Parser) -> Result<JoinCondition> {
    if p.eat(USING) {
        return Ok(JoinCondition::Using { columns: p.parenthesized_list(name)?, alias: p.after(&[AS], name)? });
    }
    p.expect(ON)?;
    expr(p).map(JoinCondition::On)
}

fn operand(p: &mut Parser) -> Result<FromItem> {
    let lateral = p.eat(LATERAL);
    if p.at(ROWS) && p.at_ahead(1, FROM) {
        p.unsupported("ROWS FROM")
    } else if p.at(b'(') {
        if lateral { lateral_subquery(p) } else { parenthesized(p) }
    } else if call::at_function(p) {
        function(p, lateral)
    } else if lateral {
        qualified_name(p)?;
        p.fail()
    } else {
        table(p)
    }
}

fn table(p: &mut Parser) -> Result<FromItem> {
    Ok(FromItem::Table { relation: relation(p)?, alias: alias(p)?, sample: p.after(&[TABLESAMPLE], sample)? })
}

fn sample(p: &mut Parser) -> Result<Box<TableSample>> {
    let (method, arguments) = (routine::function_name(p)?, p.parenthesized_list(expr)?);
    Ok(Box::new(TableSample { method, arguments, seed: p.after(&[REPEATABLE], |p| p.parenthesized(expr))? }))
}

fn lateral_subquery(p: &mut Parser) -> Result<FromItem> {
    Ok(FromItem::Subquery { lateral: true, query: p.parenthesized(query::query)?, alias: alias(p)? })
}

/// Parses a subquery or a join. `((SELECT 1) UNION ...)` starts as `((SELECT 1) a JOIN ...)` does.
fn parenthesized(p: &mut Parser) -> Result<FromItem> {
    p.expect(b'(')?;
    let query = if query::starts_query(p, 0) {
        query::query(p)?
    } else {
        match from_item(p)? {
            FromItem::Subquery { lateral: false, query, alias: None } => query::continue_query(p, query)?,
            FromItem::Join(mut join) if join.alias.is_none() => {
                p.expect(b')')?;
                join.alias = alias(p)?;
                return Ok(FromItem::Join(join));
            }
            _ => return p.fail(),
        }
    };
    p.expect(b')')?;
    Ok(FromItem::Subquery { lateral: false, query, alias: alias(p)? })
}

fn alias(p: &mut Parser) -> Result<Option<Alias>> {
    if !p.eat(AS) && (!is_name(p.peek()) || table::at_distributed(p, 0)) {
        return Ok(None);
    }
    Ok(Some(Alias { name: name(p)?, columns: p.optional_list(name)? }))
}

fn function(p: &mut Parser, lateral: bool) -> Result<FromItem> {
    let call = p.nested(Cost::Expression, call::function)?;
    let ordinality = p.at_ahead(1, ORDINALITY) && p.eat_all(&[WITH, ORDINALITY]);
    let mut function =
        Box::new(FromFunction { lateral, call, ordinality, alias: None, column_definitions: Vec::new() });
    let has_as = p.eat(AS);
    function.alias = optional_name(p).map(|name| Alias { name, columns: Vec::new() });
    let lists_names = p.at_ahead(2, b',') || p.at_ahead(2, b')');
    match &mut function.alias {
        Some(alias) if lists_names || !p.at(b'(') => alias.columns = p.optional_list(name)?,
        None if !has_as => {}
        _ => function.column_definitions = p.parenthesized_list(column_definition)?,
    }
    Ok(FromItem::Function(function))
}

fn column_definition(p: &mut Parser) -> Result<(Ident, TypeName)> {
    let definition = (ident(p)?, type_name(p)?);
    p.refuse(&[(&[COLLATE], "COLLATE in a column definition list")])?;
    Ok(definition)
}

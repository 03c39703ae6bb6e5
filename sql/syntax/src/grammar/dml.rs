//! INSERT, UPDATE, DELETE and MERGE.

use super::from::from_item;
use super::name::*;
use super::query::IntoSlot;
use super::*;

/// Parses a query or a change of rows, at the top of a statement. SELECT INTO creates a table.
pub fn outer_statement(p: &mut Parser) -> Result<Statement> {
    let mut into = None;
    let source = query_or_change(p, Some(&mut into))?;
    let Some(table) = into else { return Ok(source) };
    let create =
        CreateTableAs { form: TableAsForm::SelectInto, table: *table, columns: Vec::new(), source, with_data: true };
    Ok(Statement::CreateTableAs(Box::new(create)))
}

/// Parses a query or a change of rows, inside WITH.
pub fn inner_statement(p: &mut Parser) -> Result<Statement> {
    query_or_change(p, None)
}

pub fn copied_statement(p: &mut Parser) -> Result<Statement> {
    let mut into = None;
    let statement = query_or_change(p, Some(&mut into))?;
    into.map_or(Ok(statement), |_| Err(error!(FEATURE_NOT_SUPPORTED, "COPY (SELECT INTO) is not supported")))
}

fn query_or_change(p: &mut Parser, into: IntoSlot) -> Result<Statement> {
    p.nested(Cost::Clause, |p| {
        let with = query::with_clause(p)?;
        let change = match p.keyword() {
            Some(INSERT) => insert,
            Some(UPDATE) => update,
            Some(DELETE) => delete,
            Some(MERGE) => merge,
            _ => return query::query_after_with(p, with, into).map(Statement::Query),
        };
        p.advance();
        change(p, with)
    })
}

fn insert(p: &mut Parser, with: Option<With>) -> Result<Statement> {
    p.expect(INTO)?;
    let relation = Relation { name: qualified_name(p)?, only: false };
    let table = TargetTable { relation, alias: p.after(&[AS], name)? };
    let columns = if query::at_parenthesized_query(p) { Vec::new() } else { p.optional_list(target_column)? };
    let overriding = overriding(p);
    let all_defaults = columns.is_empty() && overriding.is_none() && p.eat_all(&[DEFAULT, VALUES]);
    let source = if all_defaults { None } else { Some(query::query(p)?) };
    let on_conflict = on_conflict(p)?;
    let returning = returning(p)?;
    Ok(Statement::Insert(Box::new(Insert { with, table, columns, overriding, source, on_conflict, returning })))
}

fn target_column(p: &mut Parser) -> Result<TargetColumn> {
    Ok(TargetColumn { at: p.position(), name: name(p)?, path: primary::indirection(p)? })
}

fn overriding(p: &mut Parser) -> Option<Overriding> {
    p.eat_choice(&[
        (&[OVERRIDING, SYSTEM, VALUE], Overriding::SystemValue),
        (&[OVERRIDING, USER, VALUE], Overriding::UserValue),
    ])
}

fn on_conflict(p: &mut Parser) -> Result<Option<Box<OnConflict>>> {
    let at = p.position();
    p.after(&[ON, CONFLICT], |p| {
        let target = if p.at(b'(') {
            let at = p.position();
            let elements = p.parenthesized_list(index::index_element)?;
            Some(ConflictTarget::Index { elements, predicate: p.after(&[WHERE], expr)?, at })
        } else {
            let at = p.position();
            p.after(&[ON, CONSTRAINT], name)?.map(|name| ConflictTarget::Constraint(Ident { name, at }))
        };
        let action = if p.eat_all(&[DO, NOTHING]) {
            ConflictAction::Nothing
        } else {
            p.expect_all(&[DO, UPDATE])?;
            ConflictAction::Update { assignments: assignments(p)?, filter: p.after(&[WHERE], expr)? }
        };
        Ok(Box::new(OnConflict { target, action, at }))
    })
}

fn returning(p: &mut Parser) -> Result<Option<Returning>> {
    p.after(&[RETURNING], |p| {
        let mut returning = Returning { old_alias: None, new_alias: None, targets: Vec::new() };
        if p.eat(WITH) {
            p.parenthesized_list(|p| returning_alias(p, &mut returning))?;
        }
        returning.targets = p.list(select::target)?;
        Ok(returning)
    })
}

fn returning_alias(p: &mut Parser, returning: &mut Returning) -> Result<()> {
    let at = p.position();
    let row = p.expect_choice(&[(&[OLD, AS], OLD), (&[NEW, AS], NEW)])?;
    let slot = if row == OLD { &mut returning.old_alias } else { &mut returning.new_alias };
    match slot.replace(Ident { name: name(p)?, at }) {
        Some(_) => Err(error!(SYNTAX_ERROR, "{} cannot be specified multiple times", row.as_str()).at(at)),
        None => Ok(()),
    }
}

fn target_table(p: &mut Parser) -> Result<TargetTable> {
    let relation = relation(p)?;
    let alias = if p.eat(AS) || (is_name(p.peek()) && !p.at(SET)) { Some(name(p)?) } else { None };
    Ok(TargetTable { relation, alias })
}

fn assignments(p: &mut Parser) -> Result<Vec<Assignment>> {
    fn value(p: &mut Parser) -> Result<Expr> {
        p.expect(b'=')?;
        expr(p)
    }
    p.expect(SET)?;
    p.list(|p| {
        Ok(if p.at(b'(') {
            Assignment::Multiple { columns: p.parenthesized_list(target_column)?, source: value(p)? }
        } else {
            Assignment::Single { column: target_column(p)?, value: value(p)? }
        })
    })
}

fn filter_or_cursor(p: &mut Parser) -> Result<Option<Expr>> {
    p.after(&[WHERE], |p| {
        let at = p.position();
        match p.after(&[CURRENT, OF], name)? {
            Some(cursor) => Ok(Expr { kind: ExprKind::CurrentOf(cursor), at }),
            None => expr(p),
        }
    })
}

fn update(p: &mut Parser, with: Option<With>) -> Result<Statement> {
    Ok(Statement::Update(Box::new(Update {
        with,
        table: target_table(p)?,
        assignments: assignments(p)?,
        from: p.list_after(&[FROM], from_item)?,
        filter: filter_or_cursor(p)?,
        returning: returning(p)?,
    })))
}

fn delete(p: &mut Parser, with: Option<With>) -> Result<Statement> {
    p.expect(FROM)?;
    Ok(Statement::Delete(Box::new(Delete {
        with,
        table: target_table(p)?,
        using: p.list_after(&[USING], from_item)?,
        filter: filter_or_cursor(p)?,
        returning: returning(p)?,
    })))
}

fn merge(p: &mut Parser, with: Option<With>) -> Result<Statement> {
    p.expect(INTO)?;
    let table = target_table(p)?;
    p.expect(USING)?;
    let source = from_item(p)?;
    p.expect(ON)?;
    let on = expr(p)?;
    let mut clauses = Vec::new();
    while clauses.is_empty() || p.at(WHEN) {
        clauses.push(merge_clause(p)?);
    }
    Ok(Statement::Merge(Box::new(Merge { with, table, source, on, clauses, returning: returning(p)? })))
}

fn merge_clause(p: &mut Parser) -> Result<MergeClause> {
    let when = p.expect_choice(&[
        (&[WHEN, MATCHED], MergeMatch::Matched),
        (&[WHEN, NOT, MATCHED, BY, SOURCE], MergeMatch::NotMatchedBySource),
        (&[WHEN, NOT, MATCHED, BY, TARGET], MergeMatch::NotMatchedByTarget),
        (&[WHEN, NOT, MATCHED], MergeMatch::NotMatchedByTarget),
    ])?;
    let condition = p.after(&[AND], expr)?;
    p.expect(THEN)?;
    let action = if p.eat_all(&[DO, NOTHING]) {
        MergeAction::Nothing
    } else if when == MergeMatch::NotMatchedByTarget {
        merge_insert(p)?
    } else if p.eat(DELETE) {
        MergeAction::Delete
    } else {
        p.expect(UPDATE)?;
        MergeAction::Update(assignments(p)?)
    };
    Ok(MergeClause { when, condition, action })
}

fn merge_insert(p: &mut Parser) -> Result<MergeAction> {
    p.expect(INSERT)?;
    if p.eat_all(&[DEFAULT, VALUES]) {
        return Ok(MergeAction::Insert { columns: Vec::new(), overriding: None, values: Vec::new() });
    }
    let (columns, overriding) = (p.optional_list(target_column)?, overriding(p));
    p.expect(VALUES)?;
    Ok(MergeAction::Insert { columns, overriding, values: p.parenthesized_list(expr)? })
}

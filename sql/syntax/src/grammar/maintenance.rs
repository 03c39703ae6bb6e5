//! LOCK, TRUNCATE, VACUUM, ANALYZE, CLUSTER, REINDEX and REFRESH. Each rule follows its statement's first word.

use super::name::*;
use super::option::{flag, utility_options};
use super::*;

pub fn lock(p: &mut Parser) -> Result<Statement> {
    const MODES: &[(&[Keyword], TableLockMode)] = &[
        (&[ACCESS, SHARE, MODE], TableLockMode::AccessShare),
        (&[ROW, SHARE, MODE], TableLockMode::RowShare),
        (&[ROW, EXCLUSIVE, MODE], TableLockMode::RowExclusive),
        (&[SHARE, UPDATE, EXCLUSIVE, MODE], TableLockMode::ShareUpdateExclusive),
        (&[SHARE, MODE], TableLockMode::Share),
        (&[SHARE, ROW, EXCLUSIVE, MODE], TableLockMode::ShareRowExclusive),
        (&[EXCLUSIVE, MODE], TableLockMode::Exclusive),
        (&[ACCESS, EXCLUSIVE, MODE], TableLockMode::AccessExclusive),
    ];
    p.eat(TABLE);
    let relations = p.list(relation)?;
    let mode = if p.eat(IN) { p.expect_choice(MODES)? } else { TableLockMode::AccessExclusive };
    Ok(Statement::Lock { relations, mode, nowait: p.eat(NOWAIT) })
}

pub fn truncate(p: &mut Parser) -> Result<Statement> {
    p.eat(TABLE);
    let relations = p.list(relation)?;
    let restart_identity = !p.eat_all(&[CONTINUE, IDENTITY]) && p.eat_all(&[RESTART, IDENTITY]);
    Ok(Statement::Truncate { relations, restart_identity, behavior: drop_behavior(p) })
}

/// Parses options in parentheses, or else keywords in a fixed order. Each keyword is given with all its spellings.
fn options_or_flags(p: &mut Parser, flags: &[&[Keyword]]) -> Result<Vec<NamedOption>> {
    let mut options = utility_options(p)?;
    if options.is_empty() {
        for spellings in flags {
            flag(p, spellings, &mut options);
        }
    }
    Ok(options)
}

pub fn vacuum(p: &mut Parser) -> Result<Statement> {
    let options = options_or_flags(p, &[&[FULL], &[FREEZE], &[VERBOSE], &[ANALYZE, ANALYSE]])?;
    Ok(Statement::Vacuum { options, tables: vacuum_tables(p)? })
}

pub fn analyze(p: &mut Parser) -> Result<Statement> {
    Ok(Statement::Analyze { options: options_or_flags(p, &[&[VERBOSE]])?, tables: vacuum_tables(p)? })
}

fn vacuum_tables(p: &mut Parser) -> Result<Vec<VacuumTable>> {
    if p.at_statement_end() {
        return Ok(Vec::new());
    }
    p.list(|p| Ok(VacuumTable { relation: relation(p)?, columns: p.optional_list(name)? }))
}

pub fn cluster(p: &mut Parser) -> Result<Statement> {
    let allows_old_form = !p.at(b'(');
    let mut cluster = Cluster { options: options_or_flags(p, &[&[VERBOSE]])?, table: None, index: None };
    if allows_old_form && is_name(p.peek()) && p.at_ahead(1, ON) {
        cluster.index = Some(p.take_text());
        cluster.table = p.after(&[ON], qualified_name)?;
    } else if !p.at_statement_end() {
        cluster.table = Some(qualified_name(p)?);
        cluster.index = p.after(&[USING], name)?;
    }
    Ok(Statement::Cluster(Box::new(cluster)))
}

pub fn reindex(p: &mut Parser) -> Result<Statement> {
    let mut options = utility_options(p)?;
    let Some(kind @ (INDEX | TABLE | SCHEMA | DATABASE | SYSTEM)) = p.keyword() else { return p.fail() };
    p.advance();
    flag(p, &[CONCURRENTLY], &mut options);
    let target = match kind {
        INDEX => ReindexTarget::Index(qualified_name(p)?),
        TABLE => ReindexTarget::Table(qualified_name(p)?),
        SCHEMA => ReindexTarget::Schema(name(p)?),
        DATABASE => ReindexTarget::Database(optional_name(p)),
        _ => ReindexTarget::System(optional_name(p)),
    };
    Ok(Statement::Reindex(Box::new(Reindex { options, target })))
}

pub fn refresh(p: &mut Parser) -> Result<Statement> {
    p.expect_all(&[MATERIALIZED, VIEW])?;
    let refresh =
        Refresh { concurrently: p.eat(CONCURRENTLY), name: qualified_name(p)?, with_data: table::with_data(p) };
    Ok(Statement::Refresh(Box::new(refresh)))
}

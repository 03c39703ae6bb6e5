//! Transaction control.

use super::name::*;
use super::*;

pub fn transaction(p: &mut Parser) -> Result<Transaction> {
    let first = p.keyword();
    p.advance();
    match first {
        Some(START) => return p.expect(TRANSACTION).and_then(|()| modes(p)).map(Transaction::Start),
        Some(COMMIT) if p.eat(PREPARED) => return string(p).map(Transaction::CommitPrepared),
        Some(ROLLBACK) if p.eat(PREPARED) => return string(p).map(Transaction::RollbackPrepared),
        Some(SAVEPOINT) => return name(p).map(Transaction::Savepoint),
        Some(RELEASE) => return savepoint(p).map(Transaction::Release),
        _ => p.eat_any(&[WORK, TRANSACTION]),
    };
    match first {
        Some(BEGIN) => modes(p).map(Transaction::Begin),
        Some(COMMIT | END) => Ok(Transaction::Commit { chain: chain(p) }),
        Some(ROLLBACK) if p.eat(TO) => savepoint(p).map(Transaction::RollbackTo),
        _ => Ok(Transaction::Rollback { chain: chain(p) }),
    }
}

fn savepoint(p: &mut Parser) -> Result<String> {
    if is_name(p.peek_ahead(1)) {
        p.eat(SAVEPOINT);
    }
    name(p)
}

fn chain(p: &mut Parser) -> bool {
    p.eat_choice(&[(&[AND, CHAIN], true), (&[AND, NO, CHAIN], false)]).unwrap_or(false)
}

const MODES: &[(&[Keyword], TransactionMode)] = &[
    (&[ISOLATION, LEVEL, READ, UNCOMMITTED], TransactionMode::Isolation(IsolationLevel::ReadUncommitted)),
    (&[ISOLATION, LEVEL, READ, COMMITTED], TransactionMode::Isolation(IsolationLevel::ReadCommitted)),
    (&[ISOLATION, LEVEL, REPEATABLE, READ], TransactionMode::Isolation(IsolationLevel::RepeatableRead)),
    (&[ISOLATION, LEVEL, SERIALIZABLE], TransactionMode::Isolation(IsolationLevel::Serializable)),
    (&[READ, ONLY], TransactionMode::ReadOnly(true)),
    (&[READ, WRITE], TransactionMode::ReadOnly(false)),
    (&[DEFERRABLE], TransactionMode::Deferrable(true)),
    (&[NOT, DEFERRABLE], TransactionMode::Deferrable(false)),
];

/// Parses any number of modes. Commas between them are optional.
fn modes(p: &mut Parser) -> Result<Vec<TransactionMode>> {
    let mut modes = Vec::new();
    while let Some(mode) = p.eat_choice(MODES) {
        modes.push(mode);
        while p.eat(b',') {
            modes.push(p.expect_choice(MODES)?);
        }
    }
    Ok(modes)
}

pub fn required_modes(p: &mut Parser) -> Result<Vec<TransactionMode>> {
    let modes = modes(p)?;
    if modes.is_empty() { p.fail() } else { Ok(modes) }
}

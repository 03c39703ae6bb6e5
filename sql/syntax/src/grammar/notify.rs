//! `LISTEN`, `UNLISTEN` and `NOTIFY`. Each rule follows its statement's first word.

use super::name::*;
use super::*;

pub fn listen(p: &mut Parser) -> Result<Statement> {
    name(p).map(Statement::Listen)
}

pub fn unlisten(p: &mut Parser) -> Result<Statement> {
    Ok(Statement::Unlisten(if p.eat(b'*') { None } else { Some(name(p)?) }))
}

pub fn notify(p: &mut Parser) -> Result<Statement> {
    Ok(Statement::Notify { channel: name(p)?, payload: if p.eat(b',') { string(p)? } else { String::new() } })
}

//! A function for each rule of the grammar. Each starts at the first token of its rule, unless its comment says what
//! it follows, and stops after the last.

mod aggregate;
mod alter;
mod alter_table;
mod auxiliary;
mod call;
mod collation;
mod constraint;
mod copy;
mod create;
mod cursor;
mod data_type;
mod dml;
mod external;
mod from;
mod grant;
mod index;
mod json;
mod maintenance;
mod name;
mod notify;
mod object;
mod operator;
mod option;
mod partition;
mod policy;
mod predicate;
mod primary;
mod query;
mod role;
mod routine;
mod rule;
mod select;
mod sequence;
mod setting;
mod special_call;
mod table;
mod text_search;
mod transaction;
mod trigger;
mod types;
mod xml;

use tuplock_base::{Error, Result, error};

pub use operator::expr;
pub use routine::select_of;
pub use types::type_name;

use crate::ast::*;
use crate::keyword::Keyword::{self, *};
use crate::lexer::Kind;
use crate::parser::{Cost, Parser};

const UNSUPPORTED: &[(&[Keyword], &str)] =
    &[(&[IMPORT, FOREIGN, SCHEMA], "IMPORT FOREIGN SCHEMA"), (&[LOAD], "LOAD"), (&[SECURITY, LABEL], "SECURITY LABEL")];

pub fn statement(p: &mut Parser) -> Result<Statement> {
    // These rules follow the statement's first word.
    let rest: fn(&mut Parser) -> Result<Statement> = match p.keyword() {
        None | Some(SELECT | VALUES | TABLE | WITH | INSERT | UPDATE | DELETE | MERGE) => {
            return dml::outer_statement(p);
        }
        Some(BEGIN | START | COMMIT | END | ROLLBACK | ABORT | SAVEPOINT | RELEASE) => {
            return transaction::transaction(p).map(Statement::Transaction);
        }
        Some(FETCH | MOVE) => return cursor::fetch_or_move(p),
        Some(GRANT | REVOKE) => return grant::grant_or_revoke(p),
        Some(ALTER) => alter::alter,
        Some(ANALYZE | ANALYSE) => maintenance::analyze,
        Some(CALL) => routine::call,
        Some(CHECKPOINT) => |_| Ok(Statement::Checkpoint),
        Some(CLOSE) => |p| name::name_or_all(p).map(Statement::Close),
        Some(CLUSTER) => maintenance::cluster,
        Some(COMMENT) => object::comment,
        Some(COPY) => copy::copy,
        Some(CREATE) => create::create,
        Some(DEALLOCATE) => cursor::deallocate,
        Some(DECLARE) => cursor::declare,
        Some(DISCARD) => setting::discard,
        Some(DO) => routine::anonymous_block,
        Some(DROP) => object::drop,
        Some(EXECUTE) => cursor::execute,
        Some(EXPLAIN) => explain,
        Some(LISTEN) => notify::listen,
        Some(LOCK) => maintenance::lock,
        Some(NOTIFY) => notify::notify,
        Some(PREPARE) => cursor::prepare,
        Some(REASSIGN) => role::reassign_owned,
        Some(REFRESH) => maintenance::refresh,
        Some(REINDEX) => maintenance::reindex,
        Some(RESET) => |p| Ok(Statement::Set { set: setting::reset(p)?, local: false }),
        Some(SET) => setting::set_statement,
        Some(SHOW) => |p| setting::setting_or_all(p).map(Statement::Show),
        Some(TRUNCATE) => maintenance::truncate,
        Some(UNLISTEN) => notify::unlisten,
        Some(VACUUM) => maintenance::vacuum,
        Some(_) => return p.refuse(UNSUPPORTED).and_then(|()| p.fail()),
    };
    p.advance();
    rest(p)
}

/// Parses what follows EXPLAIN.
fn explain(p: &mut Parser) -> Result<Statement> {
    let mut options = if query::at_parenthesized_query(p) { Vec::new() } else { option::utility_options(p)? };
    if options.is_empty() {
        option::flag(p, &[ANALYZE, ANALYSE], &mut options);
        option::flag(p, &[VERBOSE], &mut options);
    }
    let statement = match p.keyword() {
        Some(DECLARE | EXECUTE | REFRESH) => statement(p),
        _ if p.eat(CREATE) => create::create_from_query(p),
        _ => dml::outer_statement(p),
    }?;
    Ok(Statement::Explain { options, statement: Box::new(statement) })
}

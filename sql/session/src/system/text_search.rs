//! The functions of text search that run a query, and the names of its trigger functions.

use std::collections::BTreeMap;
use std::rc::Rc;

use tuplock_backend::system::{Body, Rows};
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Result, bail, memory};
use tuplock_catalog::declared::Columns;
use tuplock_executor::prepared;
use tuplock_syntax::ast::Statement;
use tuplock_types::text_search::{Query, Rules, Vector, rewrite};
use tuplock_types::{Datum, Signature, Type};

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "tsvector_update_trigger"() -> TRIGGER = |_, _| not_a_trigger()?;
    "tsvector_update_trigger_column"() -> TRIGGER = |_, _| not_a_trigger()?;
    "ts_rewrite"(TSQUERY, TEXT) -> TSQUERY = waits |backend, args| rewrite_by_rows(backend, args).await?;
};

pub const SET_FUNCTIONS: &[SystemFunction] = &[ts_stat(&[Type::TEXT]), ts_stat(&[Type::TEXT, Type::TEXT])];

const fn ts_stat(args: &'static [Type]) -> SystemFunction {
    const COLUMNS: Columns = &[("word", Type::TEXT), ("ndoc", Type::INT4), ("nentry", Type::INT4)];
    let body = Body::Rows(COLUMNS, |backend, args| Box::pin(statistics(backend, args)));
    SystemFunction { signature: Signature::new("ts_stat", args, Type::RECORD).volatile(), body }
}

fn not_a_trigger() -> Result<Datum> {
    bail!(FEATURE_NOT_SUPPORTED, "trigger functions can only be called as triggers")
}

/// Runs a query whose columns must have these types, and skips the rows that have a null.
async fn for_each_row(
    backend: &Rc<Backend>,
    text: &str,
    (types, complaint): (&[Type], &str),
    mut visit: impl FnMut(&[Datum]) -> Result<()>,
) -> Result<()> {
    crate::routine::nested(backend, async {
        let parsed = tuplock_syntax::parse(text).map_err(|error| error.within_query(text))?;
        let statement = match &parsed.statements[..] {
            [only] if matches!(only.statement, Statement::Query(_)) => &only.statement,
            _ => bail!(INVALID_CURSOR_DEFINITION, "cannot open this statement as a cursor"),
        };
        let analyzed =
            prepared::analyze_in(backend, statement, None).await.map_err(|error| error.within_query(text))?;
        if !analyzed.fields().is_some_and(|all| all.iter().map(|it| it.ty.base()).eq(types.iter().copied())) {
            bail!(INVALID_PARAMETER_VALUE, "{complaint}");
        }
        let (mut running, mut row) = (analyzed.plan(backend).await?.start(backend, Vec::new())?, Vec::new());
        while running.next(&mut row).await? {
            if !row.iter().any(Datum::is_null) {
                visit(&row).and_then(|()| memory::check())?;
            }
        }
        Ok(())
    })
    .await
}

async fn rewrite_by_rows(backend: &Rc<Backend>, args: &[Datum]) -> Result<Datum> {
    let mut rules = Vec::new();
    let shape = (&[Type::TSQUERY; 2][..], "ts_rewrite query must return two tsquery columns");
    for_each_row(backend, args[1].as_str(), shape, |row| {
        rules.push((Query::of(&row[0])?, Query::of(&row[1])?));
        Ok(())
    })
    .await?;
    rewrite(Query::of(&args[0])?, rules, Rules::OfTable, &**backend)?.to_datum()
}

/// The second argument has the letters of the weights that count.
async fn statistics(backend: &Rc<Backend>, args: &[Datum]) -> Result<Rows> {
    let mut letters = args.get(1).map_or("", Datum::as_str).to_ascii_uppercase();
    letters.retain(|it| matches!(it, 'A'..='D'));
    let mut counts = BTreeMap::<_, (i64, i64)>::new();
    let shape = (&[Type::TSVECTOR][..], "ts_stat query must return one tsvector column");
    for_each_row(backend, args[0].as_str(), shape, |row| {
        for lexeme in Vector::of(&row[0])?.0 {
            let entries = match &*letters {
                "" => lexeme.positions.len().max(1),
                _ => lexeme.positions.iter().filter(|it| letters.contains(it.letter())).count(),
            };
            if entries > 0 {
                let count = counts.entry(lexeme.text).or_default();
                *count = (count.0 + 1, count.1 + entries as i64);
            }
        }
        Ok(())
    })
    .await?;
    Ok(counts.into_iter().rev().map(|(word, count)| vec![Datum::Text(word), count.0.into(), count.1.into()]).collect())
}

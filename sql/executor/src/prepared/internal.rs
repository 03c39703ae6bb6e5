//! The queries that the server writes for itself, such as those that check foreign keys.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tuplock_backend::{Backend, ReadView};
use tuplock_base::{Oid, Result};
use tuplock_types::{Datum, Type};

use super::Prepared;

/// How many of its own queries a backend keeps prepared.
const MAX_INTERNAL: usize = 1000;

#[derive(Default)]
struct InternalStatements(RefCell<FxHashMap<TextAndTypes, Rc<Prepared>>>);

type TextAndTypes = (String, Vec<Type>);

/// Runs one of the server's own queries as `user`, as far as its first row. `view` is called once the locks are held.
///
/// A change has no row, except for an empty one if rules have put another command in its place.
pub async fn run_internal(
    backend: &Rc<Backend>,
    user: Oid,
    text: &str,
    parameters: Vec<(Type, Datum)>,
    view: fn(&Backend) -> Result<ReadView>,
) -> Result<Option<Vec<Datum>>> {
    let (types, values): (Vec<Type>, Vec<Datum>) = parameters.into_iter().unzip();
    let _user = backend.session.security.act_as(Some(user));
    let _all_rows = backend.session.security.enforce_key();
    let outcome = Box::pin(async {
        let key = (text.to_owned(), types);
        let known = backend.attached.get::<InternalStatements>().0.borrow().get(&key).cloned();
        let prepared = match known {
            Some(prepared) => prepared,
            None => {
                let statement = tuplock_syntax::parse(text)?.statements.pop().map(|it| it.statement);
                let prepared = Rc::new(Prepared::new(backend, statement, text.into(), key.1.clone()).await?);
                let mut all = backend.attached.get::<InternalStatements>().0.borrow_mut();
                if all.len() >= MAX_INTERNAL {
                    all.clear();
                }
                // One without parameters checks a whole table, whose types may differ the next time.
                if key.1.is_empty() { prepared } else { all.entry(key).or_insert(prepared).clone() }
            }
        };
        let planned = prepared.plan_in(backend, &values, view).await?;
        let (mut running, mut row) = (planned.start_in(backend, values, view(backend)?)?, Vec::new());
        while running.next(&mut row).await? {
            if planned.fields.is_some() {
                return Ok(Some(row));
            }
        }
        Ok(planned.products.as_ref().filter(|it| it.tagged.is_none()).map(|_| Vec::new()))
    });
    let row: Result<_> = outcome.await;
    row.map_err(|mut error| {
        error.position = None;
        error.context(format_args!("SQL statement \"{text}\""))
    })
}

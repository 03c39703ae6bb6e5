//! Subqueries in expressions. An init plan runs when it is first needed, and a hashed subplan is read whole.

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use rustc_hash::FxHashSet;
use tuplock_base::{Result, bail};
use tuplock_catalog::tree::Source;
use tuplock_planner::{Part, Program, Subplan, SubplanUse, operation};
use tuplock_types::{Datum, Field, Record};

use super::Execution;

/// The distinct rows of a hashed subplan.
#[derive(Default)]
struct Hashed {
    whole: FxHashSet<Vec<Datum>>,
    /// These equal nothing, but leave it unknown whether a row that agrees with their other values is there.
    with_nulls: FxHashSet<Vec<Datum>>,
}

pub fn value(execution: &Rc<Execution>, source: Source) -> LocalBoxFuture<'_, Result<Datum>> {
    Box::pin(async move {
        let (part, subplan) = (Part::Subplan(source), &execution.shared.subplans[&source]);
        execution.forget(execution.shared.rescans.outdated_by(part));
        // The segments share what is the same for the whole statement.
        let kept = if subplan.parameters.is_empty() { &execution.home().kept } else { &execution.kept };
        match &subplan.role {
            SubplanUse::Any { test, hashed: None, is_never_null } => {
                let result = any_row(execution, subplan, test).await?;
                Ok(if *is_never_null { result.is_true().into() } else { result })
            }
            SubplanUse::Any { hashed: Some(operands), is_never_null, .. } => {
                let table = match kept.get(part) {
                    Some(table) => table,
                    None => Hashed::read(execution, subplan).await.map(Rc::new).inspect(|it| kept.put(part, it))?,
                };
                table.look_up(execution, operands, *is_never_null).await
            }
            _ if !subplan.is_initial => run(execution, subplan).await,
            _ => match kept.get(part) {
                Some(value) => Ok(Datum::clone(&value)),
                None => run(execution, subplan).await.inspect(|value| kept.put(part, &Rc::new(value.clone()))),
            },
        }
    })
}

async fn run(execution: &Rc<Execution>, subplan: &Subplan) -> Result<Datum> {
    let mut rows = execution.open(&subplan.root);
    if let SubplanUse::Exists = subplan.role {
        return Ok(Datum::Bool(rows.next(execution).await?));
    }
    let (mut values, mut has_row) = (Vec::new(), false);
    while rows.next(execution).await? {
        if std::mem::replace(&mut has_row, true) && !matches!(subplan.role, SubplanUse::Array(_)) {
            bail!(CARDINALITY_VIOLATION, "more than one row returned by a subquery used as an expression");
        }
        values.extend(execution.values(&subplan.output));
    }
    Ok(match &subplan.role {
        SubplanUse::Array(element) => operation::array(*element, values)?,
        SubplanUse::Row(types) if has_row => Record::new(Field::numbered(types.iter().copied()), values)?.into(),
        _ => values.pop().unwrap_or(Datum::Null),
    })
}

async fn any_row(execution: &Rc<Execution>, subplan: &Subplan, test: &Program) -> Result<Datum> {
    let (mut rows, mut result) = (execution.open(&subplan.root), Datum::Bool(false));
    while !result.is_true() && rows.next(execution).await? {
        match execution.eval(test).await? {
            Datum::Bool(false) => {}
            outcome => result = outcome,
        }
    }
    Ok(result)
}

impl Hashed {
    async fn read(execution: &Rc<Execution>, subplan: &Subplan) -> Result<Hashed> {
        let (mut rows, mut table) = (execution.open(&subplan.root), Hashed::default());
        while rows.next(execution).await? {
            let row = execution.save(&subplan.output);
            if row.iter().any(Datum::is_null) { &mut table.with_nulls } else { &mut table.whole }.insert(row);
        }
        Ok(table)
    }

    async fn look_up(&self, execution: &Rc<Execution>, operands: &[Program], is_never_null: bool) -> Result<Datum> {
        if self.whole.is_empty() && (is_never_null || self.with_nulls.is_empty()) {
            return Ok(false.into());
        }
        let mut wanted = Vec::new();
        execution.eval_all(operands, &mut wanted).await?;
        let found = self.whole.contains(&wanted);
        if found || is_never_null {
            return Ok(found.into());
        }
        let whole = wanted.iter().any(Datum::is_null).then_some(&self.whole);
        for row in self.with_nulls.iter().chain(whole.into_iter().flatten()) {
            execution.breathe().await?;
            if row.iter().zip(&wanted).all(|(a, b)| a.is_null() || b.is_null() || a == b) {
                return Ok(Datum::Null);
            }
        }
        Ok(false.into())
    }
}

//! Subqueries in expressions. One that reads nothing of the outer row runs once, when it is first needed.

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use rustc_hash::FxHashSet;
use tuplock_base::{Result, bail};
use tuplock_catalog::tree::Source;
use tuplock_planner::{Operator, Program, Subplan, SubplanUse, operation};
use tuplock_types::{Datum, Field, Record};

use super::{Execution, Output};

/// What is kept of a subquery that has run.
pub enum Answer {
    Value(Datum),
    Set(FxHashSet<Datum>),
    Rows(Vec<Vec<Datum>>),
}

pub fn value(execution: &Rc<Execution>, source: Source) -> LocalBoxFuture<'_, Result<Datum>> {
    Box::pin(async move {
        let subplan = &execution.shared.subplans[&source];
        if let (SubplanUse::Any { test, .. }, true) = (&subplan.role, !subplan.parameters.is_empty()) {
            return any_row(execution, subplan, test).await;
        }
        let kept = execution.home().subplans.borrow().get(&source).cloned();
        let answer = match kept {
            Some(answer) => answer,
            None => Rc::new(run(execution, subplan).await?),
        };
        if subplan.parameters.is_empty() {
            execution.home().subplans.borrow_mut().insert(source, answer.clone());
        }
        match (&*answer, &subplan.role) {
            (Answer::Value(value), _) => Ok(value.clone()),
            (Answer::Set(set), SubplanUse::Any { hashed: Some(operand), .. }) if !set.is_empty() => {
                let operand = execution.eval(&operand[0]).await?;
                let found = !operand.is_null() && set.contains(&operand);
                let unknown = !found && (operand.is_null() || set.contains(&Datum::Null));
                Ok(if unknown { Datum::Null } else { Datum::Bool(found) })
            }
            (Answer::Rows(rows), SubplanUse::Any { test, .. }) => {
                let mut result = Datum::Bool(false);
                for row in rows {
                    execution.breathe().await?;
                    execution.restore(&subplan.output, row);
                    if settles(&mut result, execution.eval(test).await?) {
                        break;
                    }
                }
                Ok(result)
            }
            _ => Ok(Datum::Bool(false)),
        }
    })
}

async fn run(execution: &Rc<Execution>, subplan: &Subplan) -> Result<Answer> {
    let mut rows = execution.open(&subplan.root);
    if let SubplanUse::Exists = subplan.role {
        return Ok(Answer::Value(Datum::Bool(rows.next(execution).await?)));
    }
    let mut all = Vec::new();
    while rows.next(execution).await? {
        if !all.is_empty() && matches!(subplan.role, SubplanUse::Scalar | SubplanUse::Row(_)) {
            bail!(CARDINALITY_VIOLATION, "more than one row returned by a subquery used as an expression");
        }
        all.push(execution.save(&subplan.output));
    }
    Ok(match &subplan.role {
        SubplanUse::Any { hashed: Some(_), .. } => Answer::Set(all.into_iter().flatten().collect()),
        SubplanUse::Any { .. } => Answer::Rows(all),
        SubplanUse::Array(element) => Answer::Value(operation::array(*element, all.into_iter().flatten().collect())?),
        SubplanUse::Row(types) => Answer::Value(
            all.pop().map(|row| Record::new(Field::numbered(types.iter().copied()), row)).transpose()?.into(),
        ),
        _ => Answer::Value(all.pop().and_then(|mut row| row.pop()).unwrap_or(Datum::Null)),
    })
}

/// Yields the rows that `input` made when it first ran in this statement.
pub async fn once(out: Output<'_>, input: &Operator) -> Result<()> {
    let execution = out.execution;
    let (source, slots) = (input.sources[0], execution.slots(input));
    if !execution.home().subplans.borrow().contains_key(&source) {
        let (mut rows, mut all) = (execution.open(input), Vec::new());
        while rows.next(execution).await? {
            all.push(execution.save(&slots));
        }
        execution.home().subplans.borrow_mut().insert(source, Rc::new(Answer::Rows(all)));
    }
    let answer = execution.home().subplans.borrow()[&source].clone();
    let Answer::Rows(rows) = &*answer else { bail!(INTERNAL_ERROR, "could not find the rows of a function") };
    for row in rows {
        execution.breathe().await?;
        execution.restore(&slots, row);
        out.emit().await?;
    }
    Ok(())
}

async fn any_row(execution: &Rc<Execution>, subplan: &Subplan, test: &Program) -> Result<Datum> {
    let mut rows = execution.open(&subplan.root);
    let mut result = Datum::Bool(false);
    while rows.next(execution).await? && !settles(&mut result, execution.eval(test).await?) {}
    Ok(result)
}

/// Adds one row's test to the result of `ANY`, and says whether that is now certain.
fn settles(result: &mut Datum, test: Datum) -> bool {
    if !matches!(test, Datum::Bool(false)) {
        *result = test;
    }
    matches!(result, Datum::Bool(true))
}

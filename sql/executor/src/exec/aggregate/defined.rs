//! The state of a user's aggregate. Its steps are functions, which may wait.

use tuplock_base::{Result, bail, memory};
use tuplock_planner::{Step, StepsPlan};
use tuplock_types::Datum;

use crate::exec::{Execution, waiting};

#[derive(Default)]
pub struct Transition {
    value: Datum,
    /// The rows that have gone into the value. It is `None` while a strict step has no value to start from.
    rows: Option<u64>,
}

async fn call(execution: &Execution, step: &Step, args: &[Datum]) -> Result<Datum> {
    memory::check()?;
    match step.operation.may_wait() {
        true => Box::pin(waiting::wait(&step.operation, &execution.backend, args, execution.view.as_ref())).await,
        false => step.operation.apply(execution.backend.as_ref(), args),
    }
}

impl Transition {
    pub fn new(steps: &StepsPlan) -> Transition {
        Transition { value: steps.initial.clone(), rows: steps.initial.non_null().map(|_| 0) }
    }

    fn take_with(&mut self, args: &[Datum]) -> Vec<Datum> {
        [std::mem::take(&mut self.value)].into_iter().chain(args.iter().cloned()).collect()
    }

    pub async fn add(&mut self, execution: &Execution, steps: &StepsPlan, args: &[Datum]) -> Result<()> {
        match (steps.transition.is_strict, self.rows) {
            (true, _) if args.iter().any(Datum::is_null) => return Ok(()),
            (true, None) => self.value = args.first().cloned().unwrap_or_default(),
            (true, _) if self.value.is_null() => {}
            _ => self.value = call(execution, &steps.transition, &self.take_with(args)).await?,
        }
        if self.value.is_null() && steps.inverse.is_some() {
            bail!(NULL_VALUE_NOT_ALLOWED, "moving-aggregate transition function must not return null");
        }
        self.rows = Some(self.rows.unwrap_or(0) + 1);
        Ok(())
    }

    /// Takes back a row. If that is impossible, it returns false and the state is unusable.
    pub async fn remove(&mut self, execution: &Execution, steps: &StepsPlan, args: &[Datum]) -> Result<bool> {
        let Some(inverse) = &steps.inverse else { return Ok(false) };
        match self.rows {
            _ if inverse.is_strict && args.iter().any(Datum::is_null) => {}
            None | Some(0 | 1) => *self = Transition::new(steps),
            Some(rows) => {
                (self.value, self.rows) = (call(execution, inverse, &self.take_with(args)).await?, Some(rows - 1));
                return Ok(!self.value.is_null());
            }
        }
        Ok(true)
    }

    pub async fn finish(&self, execution: &Execution, steps: &StepsPlan, direct: Vec<Datum>) -> Result<Datum> {
        let Some(finish) = &steps.finish else { return Ok(self.value.clone()) };
        let mut args: Vec<Datum> = [self.value.clone()].into_iter().chain(direct).collect();
        args.resize(finish.operation.arity(), Datum::Null);
        call(execution, finish, &args).await
    }
}

//! The stack machine that runs expressions.

use std::rc::Rc;

use tuplock_base::{Result, error, memory};
use tuplock_catalog::tree::{Comparison, Source};
use tuplock_planner::{Op, Operation, Program, Slot};
use tuplock_types::Datum;

use super::{Execution, subplan};

/// Why the synchronous loop stopped.
enum Stop<'a> {
    Done(Datum),
    Wait(&'a Operation, Vec<Datum>),
    Subplan(Source),
    /// Its functions have taken so long that others must have a turn.
    Overdue,
}

/// Compares a column with a given integer, as most filters do.
#[derive(Clone, Copy)]
pub(super) struct IntegerTest {
    pub slot: Slot,
    comparison: Comparison,
    given: i64,
}

impl IntegerTest {
    #[inline]
    pub fn holds(self, frame: &[Datum]) -> bool {
        matches!(frame[self.slot.0], Datum::Int(own) if self.comparison.holds(own.cmp(&self.given)))
    }
}

impl Execution {
    pub(super) async fn eval(self: &Rc<Self>, program: &Program) -> Result<Datum> {
        let mut next = 0;
        match self.run(&program.ops, &mut next)? {
            Stop::Done(value) => Ok(value),
            // The future is boxed, so that every operator does not carry room for a wait.
            stop => Box::pin(self.resume(program, next, stop)).await,
        }
    }

    async fn resume<'a>(self: &Rc<Self>, program: &'a Program, mut next: usize, mut stop: Stop<'a>) -> Result<Datum> {
        loop {
            let value = match stop {
                Stop::Done(value) => return Ok(value),
                Stop::Wait(operation, args) => {
                    Some(super::waiting::wait(operation, &self.backend, &args, self.view.as_ref()).await?)
                }
                Stop::Subplan(source) => Some(subplan::value(self, source).await?),
                Stop::Overdue => self.breathe().await.map(|()| None)?,
            };
            self.stack.borrow_mut().extend(value);
            stop = self.run(&program.ops, &mut next)?;
        }
    }

    /// If that is all that a program does.
    #[inline]
    pub(super) fn as_integer_test(&self, program: &Program) -> Option<IntegerTest> {
        let [Op::Load(slot), given, Op::Apply(operation)] = &program.ops[..] else { return None };
        let given = match given {
            Op::Const(value) => value,
            Op::Param(number) => self.parameters.get(*number)?,
            _ => return None,
        };
        let Datum::Int(given) = *given else { return None };
        Some(IntegerTest { slot: *slot, comparison: operation.of_integers?, given })
    }

    pub(super) async fn eval_all(
        self: &Rc<Self>,
        programs: impl IntoIterator<Item = &Program>,
        values: &mut Vec<Datum>,
    ) -> Result<()> {
        values.clear();
        for program in programs {
            values.push(match program.slot() {
                Some(slot) => self.get(slot),
                None => self.eval(program).await?,
            });
        }
        Ok(())
    }

    pub(super) async fn passes(self: &Rc<Self>, conditions: &[Program]) -> Result<bool> {
        for condition in conditions {
            let holds = match self.as_integer_test(condition) {
                Some(test) => test.holds(&self.frame.borrow()),
                None => matches!(self.eval(condition).await?, Datum::Bool(true)),
            };
            if !holds {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn run<'a>(&self, ops: &'a [Op], next: &mut usize) -> Result<Stop<'a>> {
        let (mut stack, mut frame) = (self.stack.borrow_mut(), self.frame.borrow_mut());
        let pop = |stack: &mut Vec<Datum>| stack.pop().unwrap_or(Datum::Null);
        while let Some(op) = ops.get(*next) {
            *next += 1;
            match op {
                Op::Const(value) => stack.push(value.clone()),
                Op::Load(slot) => stack.push(frame[slot.0].clone()),
                Op::Param(number) => {
                    let missing = || error!(UNDEFINED_PARAMETER, "there is no parameter ${}", number + 1);
                    stack.push(self.parameters.get(*number).ok_or_else(missing)?.clone());
                }
                Op::Store(slot) => frame[slot.0] = pop(&mut stack),
                Op::Apply(operation)
                    if let Some(comparison) = operation.of_integers
                        && let [.., Datum::Int(left), Datum::Int(right)] = stack[..] =>
                {
                    stack.pop();
                    stack.last_mut().into_iter().for_each(|top| *top = Datum::Bool(comparison.holds(left.cmp(&right))));
                }
                Op::Apply(operation) => {
                    let first = stack.len() - operation.arity();
                    let result = operation.apply(self.backend.as_ref(), &stack[first..]);
                    stack.truncate(first);
                    stack.push(result?);
                    memory::check()?;
                    if self.backend.proc.is_overdue() {
                        return Ok(Stop::Overdue);
                    }
                }
                Op::Wait(operation) => {
                    let first = stack.len() - operation.arity();
                    return Ok(Stop::Wait(operation, stack.split_off(first)));
                }
                Op::Subplan(source) => return Ok(Stop::Subplan(*source)),
                Op::Merge { decisive, end } => {
                    let operand = pop(&mut stack);
                    if matches!(operand, Datum::Bool(value) if value == *decisive) {
                        *next = *end;
                    } else if !operand.is_null() {
                        continue;
                    }
                    stack.pop();
                    stack.push(operand);
                }
                Op::Jump(to) => *next = *to,
                Op::JumpUnless(to) => {
                    if !matches!(pop(&mut stack), Datum::Bool(true)) {
                        *next = *to;
                    }
                }
                Op::JumpIfPresent(to) => {
                    if stack.pop_if(|top| top.is_null()).is_none() {
                        *next = *to;
                    }
                }
            }
        }
        Ok(Stop::Done(pop(&mut stack)))
    }
}

//! The stack machine that runs expressions.

use std::rc::Rc;

use tuplock_base::{Result, error, memory};
use tuplock_types::Datum;

use super::{Execution, Operation, subplan};
use crate::plan::{Op, Program};
use crate::tree::Source;

/// Why the synchronous loop stopped.
enum Stop<'a> {
    Done(Datum),
    Wait(&'a Operation, Vec<Datum>),
    Subplan(Source),
}

impl Execution {
    pub(super) async fn eval(self: &Rc<Self>, program: &Program) -> Result<Datum> {
        let mut next = 0;
        loop {
            let value = match self.run(&program.ops, &mut next)? {
                Stop::Done(value) => return Ok(value),
                Stop::Wait(operation, args) => operation.wait(&self.backend, &args, self.view.as_ref()).await?,
                Stop::Subplan(source) => subplan::value(self, source).await?,
            };
            self.stack.borrow_mut().push(value);
        }
    }

    pub(super) async fn eval_all(
        self: &Rc<Self>,
        programs: impl IntoIterator<Item = &Program>,
        values: &mut Vec<Datum>,
    ) -> Result<()> {
        values.clear();
        for program in programs {
            values.push(self.eval(program).await?);
        }
        Ok(())
    }

    pub(super) async fn passes(self: &Rc<Self>, conditions: &[Program]) -> Result<bool> {
        for condition in conditions {
            if !matches!(self.eval(condition).await?, Datum::Bool(true)) {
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
                Op::Apply(operation) => {
                    let first = stack.len() - operation.arity();
                    let result = operation.apply(&self.backend, &stack[first..]);
                    stack.truncate(first);
                    stack.push(result?);
                    memory::check()?;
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

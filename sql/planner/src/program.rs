//! Expressions compiled to a flat program for a stack machine.
//!
//! `a = 1 AND f(b)` becomes `Const(true) Load(a) Const(1) Apply(=) Merge Load(b) Apply(f) Merge`. Only
//! [`Op::Wait`] and [`Op::Subplan`] can block, so the executor runs all the rest in a plain loop.

use std::rc::Rc;

use tuplock_analyze::{Stop, fail};
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, ExprKind, Form, Source};
use tuplock_types::Datum;

use crate::operation::Operation;
use crate::{Planner, Slot, list};

pub type Program = Rc<Code>;

pub struct Code {
    /// What it computes, for the planner and for `EXPLAIN`.
    pub expr: Expr,
    pub ops: Vec<Op>,
}

pub enum Op {
    Const(Datum),
    Load(Slot),
    Param(usize),
    /// Pops into a slot.
    Store(Slot),
    /// Replaces its arguments with its result.
    Apply(Box<Operation>),
    /// Does the same as `Apply`, for a function that may block.
    Wait(Box<Operation>),
    Subplan(Source),
    /// Pops an operand of `AND` or `OR` into the result below it, and jumps if the operand is `decisive`.
    Merge {
        decisive: bool,
        end: usize,
    },
    Jump(usize),
    /// Pops a condition, and jumps unless it is true.
    JumpUnless(usize),
    /// Jumps if the top is not null, and else pops it.
    JumpIfPresent(usize),
}

impl Code {
    /// Returns the slot, if the program does nothing but read one.
    #[inline]
    pub fn slot(&self) -> Option<Slot> {
        if let [Op::Load(slot)] = self.ops[..] { Some(slot) } else { None }
    }
}

impl Planner<'_> {
    pub(super) fn program(&self, expr: Expr) -> Result<Program, Stop> {
        let mut ops = Vec::new();
        self.compile(&expr, &mut ops)?;
        Ok(Rc::new(Code { expr, ops }))
    }

    /// Compiles a key that is only hashed. PostgreSQL hashes the text itself under a deterministic collation, and that
    /// decides the order of a hash table.
    pub(super) fn hashed(&self, key: &Program) -> Result<Program, Stop> {
        match &key.expr.kind {
            ExprKind::Apply(Form::SortKey(collator), args) if collator.keeps_equality() => {
                let mut ops = Vec::new();
                self.compile(&args[0], &mut ops)?;
                Ok(Rc::new(Code { expr: key.expr.clone(), ops }))
            }
            _ => Ok(key.clone()),
        }
    }

    pub(super) fn all_hashed(&self, keys: &[Program]) -> Result<Vec<Program>, Stop> {
        keys.iter().map(|key| self.hashed(key)).collect()
    }

    pub(super) fn programs(&self, exprs: impl IntoIterator<Item = Expr>) -> Result<Vec<Program>, Stop> {
        exprs.into_iter().map(|expr| self.program(expr)).collect()
    }

    pub(super) fn optional_program(&self, expr: Option<Expr>) -> Result<Option<Program>, Stop> {
        expr.map(|expr| self.program(expr)).transpose()
    }

    /// A program for each term of a conjunction.
    pub(super) fn conditions(&self, expr: Option<Expr>) -> Result<Vec<Program>, Stop> {
        self.programs(expr.into_iter().flat_map(Expr::into_conjuncts))
    }

    pub(super) fn compile(&self, expr: &Expr, ops: &mut Vec<Op>) -> Result<(), Stop> {
        match &expr.kind {
            ExprKind::Const(value) => ops.push(Op::Const(value.clone())),
            ExprKind::Var(var) => ops.push(Op::Load(self.slot(*var))),
            ExprKind::Param(number) => ops.push(Op::Param(*number)),
            ExprKind::Default => fail!(SYNTAX_ERROR, "DEFAULT is not allowed in this context"),
            ExprKind::Subquery(subquery) => {
                self.plan_subqueries(expr)?;
                ops.push(Op::Subplan(subquery.query.output));
            }
            _ if let Some(key) = expr.as_compared_const() => ops.push(Op::Const(key.into_owned())),
            _ if let Some(plain) = expr.as_plain_equality() => self.compile(&plain, ops)?,
            ExprKind::Apply(form, args) => self.compile_form(expr, form, args, ops)?,
        }
        Ok(())
    }

    fn compile_form(&self, expr: &Expr, form: &Form, args: &[Expr], ops: &mut Vec<Op>) -> Result<(), Stop> {
        let mut exits = Vec::new();
        let mut exit = |ops: &mut Vec<Op>, op| {
            exits.push(ops.len());
            ops.push(op);
        };
        match (form, args) {
            (Form::And | Form::Or, _) => {
                let decisive = *form == Form::Or;
                ops.push(Op::Const(Datum::Bool(!decisive)));
                for arg in args {
                    self.compile(arg, ops)?;
                    exit(ops, Op::Merge { decisive, end: 0 });
                }
            }
            (Form::Coalesce, [others @ .., last]) => {
                for arg in others {
                    self.compile(arg, ops)?;
                    exit(ops, Op::JumpIfPresent(0));
                }
                self.compile(last, ops)?;
            }
            (Form::Case | Form::RowComparison | Form::OptionalRow, [branches @ .., otherwise]) => {
                for branch in branches.chunks_exact(2) {
                    let operands = if *form == Form::RowComparison { self.keep_operands(branch, ops)? } else { None };
                    let compile = |planner: &Self, part, ops: &mut Vec<Op>| match operands {
                        Some(slots) => Ok(compile_on_slots(part, slots, ops)?),
                        None => planner.compile(part, ops),
                    };
                    compile(self, &branch[0], ops)?;
                    let test = ops.len();
                    ops.push(Op::JumpUnless(0));
                    compile(self, &branch[1], ops)?;
                    exit(ops, Op::Jump(0));
                    ops[test] = Op::JumpUnless(ops.len());
                }
                self.compile(otherwise, ops)?;
            }
            (_, [operand, items]) if list::is_searchable(form, operand, items) => {
                self.compile_search(form, operand, items, ops)?
            }
            (Form::Let(var), [value, body]) => {
                self.compile(value, ops)?;
                ops.push(Op::Store(self.slot(*var)));
                self.compile(body, ops)?;
            }
            _ => {
                args.iter().try_for_each(|arg| self.compile(arg, ops))?;
                if let Some(operation) = Operation::new(expr)? {
                    ops.push(if operation.may_wait() { Op::Wait } else { Op::Apply }(Box::new(operation)));
                }
            }
        }
        let here = ops.len();
        for exit in exits {
            if let Op::Merge { end, .. } | Op::Jump(end) | Op::JumpIfPresent(end) = &mut ops[exit] {
                *end = here;
            }
        }
        Ok(())
    }

    /// A pair in a comparison of rows is compared twice: for equality, and then for order. If it is volatile, this
    /// computes it once, into two slots.
    fn keep_operands(&self, branch: &[Expr], ops: &mut Vec<Op>) -> Result<Option<[Slot; 2]>, Stop> {
        if !branch[1].is_volatile() {
            return Ok(None);
        }
        let slots = [(); 2].map(|()| self.layout.borrow_mut().spare());
        for (operand, slot) in branch[1].args().iter().zip(slots) {
            self.compile(operand, ops)?;
            ops.push(Op::Store(slot));
        }
        Ok(Some(slots))
    }
}

/// Compiles a comparison, or a test of its outcome, whose two operands are in `slots`.
fn compile_on_slots(expr: &Expr, slots: [Slot; 2], ops: &mut Vec<Op>) -> Result<()> {
    match expr.args() {
        [tested] => compile_on_slots(tested, slots, ops)?,
        _ => ops.extend(slots.map(Op::Load)),
    }
    ops.extend(Operation::new(expr)?.map(|operation| Op::Apply(Box::new(operation))));
    Ok(())
}

//! `IN` and `NOT IN` with a long list that is the same for every row. It is sorted once, and then searched.

use tuplock_analyze::Stop;
use tuplock_base::Result;
use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form, Node, Routine};
use tuplock_types::{Array, Call, Datum, Operator, Signature, Type};

use crate::operation::Operation;
use crate::{Op, Planner, selectivity};

const SHORTEST: f64 = 9.0;

static SORT: Operator = Operator {
    signature: Signature::new("sort", &[Type::ANYARRAY], Type::ANYARRAY),
    implementation: sort,
    comparison: None,
};

static SEARCH: Operator = Operator {
    signature: Signature::new("search", &[Type::ANYELEMENT, Type::ANYARRAY], Type::BOOL).called_on_null(),
    implementation: search,
    comparison: None,
};

/// Nulls come last.
fn sort(args: &[Datum], call: &Call) -> Result<Datum> {
    let mut values = args[0].as_array().values().to_vec();
    values.sort_unstable();
    Ok(Array::new(call.result.element().unwrap_or(call.result), values).into())
}

fn search(args: &[Datum], _: &Call) -> Result<Datum> {
    let [value, Datum::Array(list)] = args else { return Ok(Datum::Null) };
    Ok(match list.values() {
        [] => false.into(),
        _ if value.is_null() => Datum::Null,
        list if list.binary_search(value).is_ok() => true.into(),
        [.., Datum::Null] => Datum::Null,
        _ => false.into(),
    })
}

pub fn is_searchable(form: &Form, operand: &Expr, list: &Expr) -> bool {
    let (routine, wanted) = match form {
        Form::Any(routine) => (routine, Comparison::Eq),
        Form::All(routine) => (routine, Comparison::Ne),
        _ => return false,
    };
    let varies =
        |node: &Node<'_>| matches!(node, Node::Expr(Expr { kind: ExprKind::Var(_) | ExprKind::Subquery(_), .. }));
    routine.comparison() == Some(wanted)
        && selectivity::array_length(None, list) >= SHORTEST
        // A comparison of arrays or rows can fail.
        && !matches!(routine.signature().args, [Type::ANYARRAY | Type::RECORD, _])
        && list.ty.element().is_some_and(|element| operand.ty.compares_directly_with(element))
        && !Node::Expr(list).any(varies)
        && list.is_immutable()
}

impl Planner<'_> {
    pub(super) fn compile_search(
        &self,
        form: &Form,
        operand: &Expr,
        list: &Expr,
        ops: &mut Vec<Op>,
    ) -> Result<(), Stop> {
        let apply = |form, args: &[Type], ty| {
            let expr = Expr::apply(form, args.iter().map(|ty| Expr::null(*ty)).collect(), ty);
            Operation::new(&expr).map(|it| it.map(|operation| Op::Apply(Box::new(operation))))
        };
        let call = |operator| Form::Call(Routine::Operator(operator));
        self.compile(operand, ops)?;
        // The list may have parameters, so each execution sorts it, and keeps it in its frame.
        let (kept, skip) = (self.layout.borrow_mut().spare(), ops.len() + 1);
        ops.extend([Op::Load(kept), Op::JumpIfPresent(0)]);
        self.compile(list, ops)?;
        ops.extend(apply(call(&SORT), &[list.ty], list.ty)?);
        ops.extend([Op::Store(kept), Op::Load(kept)]);
        ops[skip] = Op::JumpIfPresent(ops.len());
        ops.extend(apply(call(&SEARCH), &[operand.ty, list.ty], Type::BOOL)?);
        if let Form::All(_) = form {
            ops.extend(apply(Form::Not, &[Type::BOOL], Type::BOOL)?);
        }
        Ok(())
    }
}

//! Puts the body of a simple SQL function in the place of its call, if that computes the same thing.

use tuplock_analyze::collations::with_implicit;
use tuplock_analyze::inline::{during_inlining, pass_arguments};
use tuplock_analyze::sort_keys;
use tuplock_base::{Oid, Result, memory};
use tuplock_catalog::tree::{Expr, ExprKind, Form, Node, NodeMut, UserFunction};
use tuplock_types::Volatility;

use super::{Caller, Folder, Reach, fold};
use crate::PlannerContext;
use crate::selectivity::cost_of_call;

/// An expression is not computed twice if it costs more operator calls than this.
const MAX_REPEATED_COST: f64 = 10.0;
/// Functions that are nested deeper than this are called.
const MAX_NESTING: usize = 32;

/// `call` has folded arguments.
pub fn body(folder: Folder<'_>, called: UserFunction, call: &Expr) -> Result<Option<Expr>> {
    let (context, args) = (folder.context, call.args());
    let callers = || std::iter::successors(folder.caller, |it| it.outer);
    let has_constants = args.iter().all(|it| it.as_const().is_some());
    if folder.reach == Reach::Estimate {
        let value =
            (has_constants && call.own_volatility() != Volatility::Volatile).then(|| context.stable_value(call));
        return Ok(value.flatten().map(|it| Expr::constant(it, call.ty)));
    }
    // The executor calls an immutable function of constants before the planner starts.
    if has_constants && call.own_volatility() == Volatility::Immutable && folder.caller.is_none()
        || callers().any(|it| it.function == called.oid)
        || callers().count() >= MAX_NESTING
    {
        return Ok(None);
    }
    let catalog = context.catalog();
    let Some(function) = catalog.function(called.oid) else { return Ok(None) };
    let Some(mut body) = context.only_expression(function, call)? else { return Ok(None) };
    let (mut uses, mut volatility) = (vec![0; args.len()], Volatility::Immutable);
    if !spell_out_shared(context, &mut body) {
        return Ok(None);
    }
    Node::Expr(&body).walk(&mut |node| match node {
        Node::Expr(Expr { kind: ExprKind::Param(position), .. }) => uses[*position] += 1,
        Node::Expr(expr) => volatility = volatility.max(expr.own_volatility()),
        _ => {}
    });
    if volatility > call.own_volatility()
        || function.strict && (uses.contains(&0) || !is_strict(&body))
        || args.iter().zip(&uses).any(|(arg, uses)| *uses > 1 && !may_repeat(context, arg))
        || depth(&body) + depth(call) > tuplock_syntax::MAX_DEPTH as usize
    {
        return Ok(None);
    }
    context.check_interrupts()?;
    memory::check()?;
    if let Some(collator) = args.first().and_then(Expr::collator) {
        let variable = |(position, arg): (usize, &Expr)| {
            let value = Expr { kind: ExprKind::Param(position), ty: arg.ty, typmod: arg.typmod };
            if arg.ty.collation() == Oid::INVALID { value } else { with_implicit(value, collator.collation) }
        };
        pass_arguments(NodeMut::Expr(&mut body), &Vec::from_iter(args.iter().enumerate().map(variable)));
    }
    sort_keys::add(&catalog, None, NodeMut::Expr(&mut body))?;
    pass_arguments(NodeMut::Expr(&mut body), &Vec::from_iter(args.iter().map(|it| it.without_locale().clone())));
    let caller = Caller { function: called.oid, outer: folder.caller };
    fold(Folder { caller: Some(&caller), ..folder }, &mut body).map_err(|error| during_inlining(error, function))?;
    Ok(Some(body))
}

/// Returns whether an expression may be computed several times in the place of once.
pub fn may_repeat(context: &dyn PlannerContext, expr: &Expr) -> bool {
    let mut cost = 0.0;
    Node::Expr(expr).walk(&mut |node| match node {
        Node::Expr(Expr { kind: ExprKind::Apply(Form::Call(routine), _), .. }) => {
            cost += cost_of_call(context, *routine)
        }
        Node::Expr(cast @ Expr { kind: ExprKind::Apply(Form::Cast(_), _), .. }) => {
            cost += f64::from(std::ptr::eq(cast.without_relabeling(), *cast))
        }
        _ => {}
    });
    cost <= MAX_REPEATED_COST && !expr.is_volatile() && !expr.has_subquery()
}

/// The operand of `CASE x WHEN` has a source of its own, whose number the statement may be using. So it is written out
/// wherever it is read. Returns false if one must not be repeated.
fn spell_out_shared(context: &dyn PlannerContext, expr: &mut Expr) -> bool {
    let ExprKind::Apply(form, args) = &mut expr.kind else { return true };
    if !args.iter_mut().all(|arg| spell_out_shared(context, arg)) {
        return false;
    }
    if let (&mut Form::Let(var), [value, body]) = (form, &mut args[..]) {
        if !may_repeat(context, value) {
            return false;
        }
        NodeMut::Expr(body).substitute(&mut |read| (read == var).then(|| value.clone()));
        *expr = args.swap_remove(1);
    }
    true
}

/// Returns whether it is null as soon as any value in it is.
fn is_strict(expr: &Expr) -> bool {
    let is_own_strict = match &expr.kind {
        ExprKind::Apply(Form::Call(routine), _) => routine.is_strict(),
        ExprKind::Apply(form, _) => matches!(
            form,
            Form::Cast(_)
                | Form::Not
                | Form::Field(_)
                | Form::Element
                | Form::Collate(_)
                | Form::Localized(_)
                | Form::SortKey(_)
                | Form::Spelled(_)
                | Form::Keyword(_)
        ),
        _ => true,
    };
    is_own_strict && expr.args().iter().all(is_strict)
}

fn depth(expr: &Expr) -> usize {
    1 + expr.args().iter().map(depth).max().unwrap_or(0)
}

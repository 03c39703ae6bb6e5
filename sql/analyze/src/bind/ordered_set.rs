//! Binds `WITHIN GROUP`. The function is chosen by its direct arguments and the sorted values together.

use tuplock_base::{Result, bail, error};
use tuplock_catalog::aggregate::AggregateKind;
use tuplock_catalog::tree::{AggregateCall, Expr, ExprKind, Form, Routine};
use tuplock_syntax::ast;
use tuplock_types::{Builtin, Coercion};

use super::Binder;
use super::call::Resolved;
use super::select::order_of;

impl Binder<'_, '_> {
    pub(super) fn ordered_set(&mut self, call: &ast::Call, resolved: Resolved) -> Result<AggregateCall> {
        let (Resolved { routine, mut args, ty, .. }, name, sorted) = (resolved, &call.name, call.order_by.len());
        let defined = routine.oid().and_then(|oid| self.analysis.catalog.function(oid));
        let (is_hypothetical, wanted) = match routine {
            _ if routine.is_ordered_set() && call.over.is_some() => {
                bail!(FEATURE_NOT_SUPPORTED, "OVER is not supported for ordered-set aggregate {name}")
            }
            Routine::Builtin(Builtin::OrderedSet(it)) if it.is_hypothetical() => (true, sorted),
            Routine::Builtin(Builtin::OrderedSet(_)) => (false, args.len() - 1),
            _ if let Some((function, it)) = defined.and_then(|it| Some((it, it.as_aggregate()?)))
                && routine.is_ordered_set() =>
            {
                // A variadic list of direct arguments is as long as that of the sorted values.
                let is_variadic = it.direct == function.parameters.len();
                (it.kind == AggregateKind::Hypothetical, if is_variadic { it.direct - 1 + sorted } else { it.direct })
            }
            _ if routine.is_plain_aggregate() => {
                bail!(WRONG_OBJECT_TYPE, "{name} is not an ordered-set aggregate, so it cannot have WITHIN GROUP")
            }
            Routine::Builtin(Builtin::Window(_)) => {
                bail!(WRONG_OBJECT_TYPE, "window function {name} cannot have WITHIN GROUP")
            }
            _ => bail!(WRONG_OBJECT_TYPE, "WITHIN GROUP specified, but {name} is not an aggregate function"),
        };
        let given = call.args.len();
        if given != wanted {
            let written = |arg: &Expr| match &arg.kind {
                ExprKind::Apply(Form::Cast(Coercion::Implicit), operands) => operands[0].ty.to_string(),
                _ => arg.ty.to_string(),
            };
            let types = args.iter().map(written).collect::<Vec<_>>().join(", ");
            let hint = match is_hypothetical {
                true => format!(
                    "To use the hypothetical-set aggregate {name}, the number of hypothetical direct arguments (here \
                     {given}) must match the number of ordering columns (here {sorted})."
                ),
                false => format!(
                    "There is an ordered-set aggregate {name}, but it requires {wanted} direct argument{}, not {given}.",
                    if wanted == 1 { "" } else { "s" }
                ),
            };
            return Err(error!(UNDEFINED_FUNCTION, "function {name}({types}) does not exist").hint(hint));
        }
        let mut order_by = Vec::new();
        for (position, (mut value, key)) in args.split_off(given).into_iter().zip(&call.order_by).enumerate() {
            if let Some(position) = (given + position).checked_sub(sorted).filter(|_| is_hypothetical) {
                let pair = vec![(value, key.expr.start()), (args[position].clone(), call.args[position].start())];
                let mut pair = self.unify("WITHIN GROUP", pair)?.0;
                (args[position], value) = (pair.remove(1), pair.remove(0));
            }
            let order = order_of(key, value.ty)?;
            order_by.push((value, order));
        }
        Ok(AggregateCall { routine, args, distinct: false, order_by, filter: None, ty })
    }
}

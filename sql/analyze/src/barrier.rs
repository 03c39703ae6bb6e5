//! What keeps a statement's functions from seeing the rows that a `security_barrier` view or a policy hides.
//!
//! A view that is read stays a subquery behind a [`fence`], which only leakproof conditions may pass. The condition of
//! a policy, or of a view that is changed, stands among the statement's own with a [`mark`] that has it tested first.
//! The rewriter sets both as calls, which the planner takes off again.

use tuplock_catalog::system;
use tuplock_catalog::tree::{Expr, ExprKind, Form, From, JoinKind, Node, Routine, Source, SystemColumn};
use tuplock_types::Type;

/// Comparisons of these types, and of their relatives, are leakproof.
const LEAKPROOF_TYPES: &[Type] = &[
    Type::CHAR,
    Type::TID,
    Type::INET,
    Type::MACADDR,
    Type::MACADDR8,
    Type::MONEY,
    Type::TIMETZ,
    Type::VARBIT,
    Type::PG_LSN,
    Type::XID8,
    Type::BOOL,
    Type::INT8,
    Type::FLOAT8,
    Type::OID,
    Type::TEXT,
    Type::BPCHAR,
    Type::BYTEA,
    Type::UUID,
    Type::DATE,
    Type::TIME,
    Type::TIMESTAMP,
    Type::TIMESTAMPTZ,
    Type::INTERVAL,
];

/// The built-in functions and operators that are leakproof, besides comparisons.
const LEAKPROOF_CALLS: &[&str] = &[
    "^@",
    "starts_with",
    "~<~",
    "~<=~",
    "~>=~",
    "~>~",
    "md5",
    "sha224",
    "sha256",
    "sha384",
    "sha512",
    "crc32",
    "crc32c",
];

/// The depth of the first condition of a table's policies. The others count down from here, and stay above all views.
pub const FIRST_POLICY: usize = 1 << 30;

const MARK: &str = "security barrier";
const FENCE: &str = "security fence";

/// Stands for `OFFSET 0`, which nothing is moved across.
pub fn fence() -> Expr {
    Expr::apply(Form::Call(system::internal(FENCE)), Vec::new(), Type::INT8)
}

pub fn is_fence(offset: &Expr) -> bool {
    arguments(offset, FENCE).is_some()
}

/// Returns whether an expression reveals nothing of a row except through its value, not even by an error.
pub fn is_leakproof(expr: &Expr) -> bool {
    let (form, args) = match &expr.without_relabeling().kind {
        ExprKind::Apply(form, args) => (form, args),
        // A subquery that reads nothing from outside is only a value.
        ExprKind::Subquery(it) => return it.test.is_none() && Node::Expr(expr).outer_sources().is_empty(),
        _ => return true,
    };
    let is_safe = match form {
        Form::And | Form::Or | Form::Not | Form::IsNull | Form::IsNotNull | Form::Is(_) => true,
        Form::Case | Form::RowComparison | Form::Row(_) | Form::Field(_) => true,
        Form::Collate(_) | Form::Localized(_) => true,
        Form::Array => expr.ty.element() == args.first().map(|it| it.ty),
        Form::SortKey(_) => args[0].ty.compares_directly_with(Type::TEXT),
        Form::Call(routine) | Form::Any(routine) | Form::All(routine) | Form::IsDistinct(routine) => {
            args.first().is_some_and(|it| is_leakproof_call(*routine, it.ty))
        }
        // These make a number wider, which cannot fail.
        Form::Cast(_) => {
            [Type::INT2, Type::INT4, Type::INT8, Type::FLOAT4].contains(&args[0].ty)
                && [Type::FLOAT4, Type::FLOAT8, Type::NUMERIC].contains(&expr.ty)
                && expr.typmod.is_none()
        }
        _ => false,
    };
    is_safe && args.iter().all(is_leakproof) || Node::Expr(expr).outer_sources().is_empty()
}

/// `operand` is the type of the first argument.
pub fn is_leakproof_call(routine: Routine, operand: Type) -> bool {
    match routine {
        Routine::User(function) => function.leakproof,
        _ => {
            (routine.comparison().is_some() || LEAKPROOF_CALLS.contains(&routine.signature().name))
                && LEAKPROOF_TYPES.iter().any(|ty| operand.compares_directly_with(*ty))
        }
    }
}

/// `depth` counts the views down to this one, from 1. The condition of the deepest is tested first.
pub fn mark(condition: Expr, depth: usize, table: Source) -> Expr {
    let args = vec![
        condition,
        Expr::constant((depth as i64).into(), Type::INT4),
        Expr::system_column(table, SystemColumn::TableOid),
    ];
    Expr::apply(Form::Call(system::internal(MARK)), args, Type::BOOL)
}

/// Replaces a marked condition with the terms that `split` makes of it, each with the same mark.
pub fn split_marked(expr: Expr, split: impl FnOnce(Expr) -> Vec<Expr>) -> Vec<Expr> {
    match &expr.kind {
        ExprKind::Apply(form, args) if unmark(&expr).is_some() => {
            let marked = |term| Expr::apply(form.clone(), [&[term], &args[1..]].concat(), Type::BOOL);
            split(args[0].clone()).into_iter().map(marked).collect()
        }
        _ => vec![expr],
    }
}

/// Puts a table's scan under the conditions of its policies, which are in the order in which they must be tested.
pub fn guard(scan: From, table: Source, conditions: Vec<Expr>) -> From {
    let marked = conditions.into_iter().enumerate().map(|(position, it)| mark(it, FIRST_POLICY - position, table));
    From::join(JoinKind::Inner, scan, From::Nothing, Expr::all(marked.collect()))
}

/// Returns the scan under a [`guard`]. Anything else comes back as it is.
pub fn guarded(from: &From) -> &From {
    match from {
        From::Join(join) if join.right == From::Nothing => &join.left,
        other => other,
    }
}

/// Returns the condition and its depth, if `expr` is marked.
pub fn unmark(expr: &Expr) -> Option<(&Expr, usize)> {
    let args = arguments(expr, MARK)?;
    Some((&args[0], args[1].as_const()?.as_int() as usize))
}

/// Returns a condition without the marks on its terms.
pub fn without_marks(condition: Expr) -> Expr {
    let terms = condition.clone().into_conjuncts().into_iter();
    Expr::all(terms.map(|it| unmark(&it).map_or(&it, |(inner, _)| inner).clone()).collect()).unwrap_or(condition)
}

fn arguments<'a>(expr: &'a Expr, of: &str) -> Option<&'a [Expr]> {
    match &expr.kind {
        ExprKind::Apply(Form::Call(Routine::System(function)), args) if function.signature.name == of => Some(args),
        _ => None,
    }
}

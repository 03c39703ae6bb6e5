//! Which operands the pretty style leaves without parentheses. Like PostgreSQL, it trusts a reader with the
//! precedence of arithmetic and of `AND`, `OR` and `NOT`, and with no other.

use tuplock_catalog::tree::{Expr, ExprKind, Form, Routine, Spelling};
use tuplock_types::{Cast, Category, Coercion};

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// A name, a literal, or something that ends in a bracket or keyword of its own.
    Closed,
    /// A binary operator, with how tightly it binds.
    Arithmetic(u8),
    /// Any other operator, a test or a subquery.
    Operation,
    Quantified,
    And,
    Or,
    Not,
}

fn shape(expr: &Expr) -> Shape {
    let (form, args) = match &expr.kind {
        ExprKind::Apply(form, args) => (form, args.as_slice()),
        ExprKind::Subquery(_) => return Shape::Operation,
        _ => return Shape::Closed,
    };
    match (form, args) {
        (Form::Call(Routine::Operator(operator)), [_, _]) => match operator.signature.name {
            "+" | "-" => Shape::Arithmetic(1),
            "*" | "/" | "%" => Shape::Arithmetic(2),
            _ => Shape::Operation,
        },
        (Form::Call(Routine::Operator(_)) | Form::IsNull | Form::IsNotNull | Form::Is(_) | Form::IsDistinct(_), _) => {
            Shape::Operation
        }
        (Form::Not, [Expr { kind: ExprKind::Apply(Form::Is(_), _), .. }]) => Shape::Operation,
        (Form::Not, [operand]) if super::expr::as_all(operand).is_some() => Shape::Operation,
        (Form::Any(_) | Form::All(_), _) => Shape::Quantified,
        (Form::Json(tuplock_syntax::ast::JsonForm::Is { .. }), _) => Shape::Quantified,
        (Form::Collate(_), _) => Shape::Quantified,
        (Form::And, _) => Shape::And,
        (Form::Or, _) => Shape::Or,
        (Form::Not, _) => Shape::Not,
        (Form::Cast(Coercion::Comparison), _) => Shape::Closed,
        (Form::Cast(_), [operand]) if !is_function(operand, expr) && shape(operand) != Shape::Closed => {
            Shape::Quantified
        }
        (Form::Spelled(Spelling::Not), _) => Shape::Not,
        (Form::Call(it), _) if it.is_operator() => Shape::Operation,
        (Form::Spelled(Spelling::CastFunction), [call]) => call.args().first().map_or(Shape::Closed, shape),
        (Form::Spelled(Spelling::CastAsCall), [cast]) => shape(cast),
        (Form::Let(_), [_, body]) => shape(body),
        _ => Shape::Closed,
    }
}

/// Returns whether PostgreSQL has a function for this cast, as opposed to relabeling the value or going through its
/// text.
pub fn is_function(from: &Expr, to: &Expr) -> bool {
    let relabels = Cast::find(from.ty, to.ty, Coercion::Explicit).is_some_and(|it| it.is_binary_coercible());
    let through_text = (from.ty.category() == Category::String) != (to.ty.category() == Category::String);
    !to.typmod.is_none() || !(relabels || through_text)
}

/// `operand` is one of the arguments of `parent`.
pub fn are_needed(operand: &Expr, parent: &Expr) -> bool {
    use Shape::*;
    match (shape(operand), shape(parent)) {
        (Closed, _) | (Arithmetic(_) | Operation, And | Or | Not) | (And | Not, And | Or) | (Or, Or) => false,
        (Arithmetic(inner), Arithmetic(outer)) => {
            inner < outer || inner == outer && !std::ptr::eq(operand, &parent.args()[0])
        }
        _ => true,
    }
}

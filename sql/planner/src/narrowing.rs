//! Lets an index on a date or a timestamp search for a value of a wider type, as in `day > now()`.
//!
//! The comparison widens the column, but an index holds the column's own values. So it searches for the nearest of
//! those: `day > '2020-01-01 12:00'` finds the same rows as `day > '2020-01-01'`.

use tuplock_base::Result;
use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form, Routine};
use tuplock_types::{Call, Cast, Coercion, Datum, Operator, Type, operators};

const MICROS_PER_DAY: i64 = 86_400_000_000;
/// No time zone is this many days from UTC.
const REACH: i64 = 2;

/// These round a value up or down to the type of the call. The last gives null if it would have to round.
static NARROWING: &[Operator] = operators! {
    "up"(ANY) -> ANY .stable() = |args, call| Ok(neighbors(&args[0], call, Comparison::Ge)?[1].clone());
    "down"(ANY) -> ANY .stable() = |args, call| Ok(neighbors(&args[0], call, Comparison::Gt)?[0].clone());
    "exactly"(ANY) -> ANY .stable() = |args, call| {
        let [below, _] = neighbors(&args[0], call, Comparison::Gt)?;
        Ok((widened(&below, call)? == args[0]).then_some(below).into())
    };
};

/// Returns how a condition compares a widened `key`, and with which value of the key's own type that is the same test.
pub fn narrowed(condition: &Expr, key: &Expr) -> Option<(Comparison, Expr)> {
    let (comparison, left, right) = condition.as_comparison()?;
    let is_key = |side| is_widened(side, key);
    let (comparison, value) =
        if is_key(left) { (comparison, right) } else { is_key(right).then_some((comparison.commuted(), left))? };
    let operator = match comparison {
        Comparison::Ge | Comparison::Lt => &NARROWING[0],
        Comparison::Gt | Comparison::Le => &NARROWING[1],
        Comparison::Eq => &NARROWING[2],
        Comparison::Ne => return None,
    };
    Some((comparison, Expr::apply(Form::Call(Routine::Operator(operator)), vec![value.clone()], key.ty.base())))
}

fn is_widened(operand: &Expr, key: &Expr) -> bool {
    matches!(&operand.kind, ExprKind::Apply(Form::Cast(Coercion::Comparison), args) if args[0].without_relabeling() == key)
}

/// PostgreSQL compares the two types directly, so these calls cost nothing there.
pub fn is_narrowing(operator: &Operator) -> bool {
    NARROWING.as_ptr_range().contains(&std::ptr::from_ref(operator))
}

/// Returns the last value of the narrow type that fails a comparison with `value`, and the first that passes it.
fn neighbors(value: &Datum, call: &Call, comparison: Comparison) -> Result<[Datum; 2]> {
    let (micros, is_date) = (value.as_timestamp(), call.result == Type::DATE);
    if let i64::MIN | i64::MAX = micros {
        let infinite = if is_date { Datum::Date(if micros < 0 { i32::MIN } else { i32::MAX }) } else { value.clone() };
        return Ok([infinite.clone(), infinite]);
    }
    let narrow = |number: i64| if is_date { Datum::Date(number as i32) } else { Datum::Timestamp(number) };
    let (near, reach) =
        if is_date { (micros.div_euclid(MICROS_PER_DAY), REACH + 1) } else { (micros, REACH * MICROS_PER_DAY) };
    let (mut fails, mut passes) = (near - reach, near + reach);
    while passes - fails > 1 {
        let middle = fails.midpoint(passes);
        if comparison.holds(widened(&narrow(middle), call)?.compare(value)) { passes = middle } else { fails = middle }
    }
    Ok([fails, passes].map(narrow))
}

fn widened(narrow: &Datum, call: &Call) -> Result<Datum> {
    let cast = Cast::find(call.result, call.args[0].base(), Coercion::Explicit);
    cast.map_or(Ok(Datum::Null), |it| {
        it.apply_with(narrow, tuplock_types::Typmod::NONE, Coercion::Comparison, call.env)
    })
}

//! What a query does with the values that differ from run to run: times, random numbers and the values of sequences.
//! One that is only stored cannot change what the query locks.

use tuplock_catalog::tree::{Action, Expr, ExprKind, Form, From, Node, Query};
use tuplock_catalog::{Catalog, ConstraintKind};
use tuplock_types::Type;

const RANDOM: [&str; 4] = ["array_sample", "array_shuffle", "random", "random_normal"];

fn is_time(expr: &Expr) -> bool {
    let ty = expr.ty.base();
    [Type::TIMESTAMPTZ, Type::TIMESTAMP, Type::TIMETZ, Type::TIME].contains(&ty.element().unwrap_or(ty))
}

/// A time that only goes into another time, as in `now() + interval '1 day'`, is not compared.
pub fn compares_times(catalog: &Catalog, query: &Query) -> bool {
    let in_expr = |node: &Node<'_>| match node {
        Node::Expr(expr @ Expr { kind: ExprKind::Apply(form, args), .. }) => {
            let is_choice = matches!(form, Form::Greatest | Form::Least | Form::NullIf(_));
            let is_blind = matches!(form, Form::IsNull | Form::IsNotNull | Form::Row(_) | Form::Spelled(_));
            args.iter().any(is_time) && !is_blind && (is_choice || !is_time(expr))
        }
        _ => false,
    };
    Node::Query(query).any(|node| match node {
        Node::Query(query) => {
            let keys = query.order_by.iter().map(|it| it.target).chain(query.distinct.iter().flatten().copied());
            let calls = query.grouping.iter().flat_map(|it| &it.aggregates);
            let orders = query.windows.iter().map(|it| &it.order_by).chain(calls.clone().map(|it| &it.order_by));
            let mut ordered = (keys.map(|it| &query.targets[it].expr))
                .chain(query.grouping.iter().flat_map(|it| &it.keys))
                .chain(calls.flat_map(|it| &it.args))
                .chain(orders.flatten().map(|it| &it.0));
            ordered.any(is_time)
        }
        Node::From(From::Modify(modify)) => (catalog.constraints(modify.target.oid))
            .any(|it| matches!(&it.kind, ConstraintKind::Check(test) if Node::Expr(test).any(in_expr))),
        node => in_expr(node),
    })
}

fn calls(expr: &Expr, names: &[&str]) -> bool {
    matches!(&expr.kind, ExprKind::Apply(Form::Call(routine), _) if names.contains(&routine.signature().name))
}

fn count(node: Node<'_>, test: impl Fn(&Expr) -> bool) -> usize {
    let mut count = 0;
    node.walk(&mut |node| count += usize::from(matches!(node, Node::Expr(expr) if test(expr))));
    count
}

/// The expressions whose values an `INSERT` or an `UPDATE` stores.
fn stored(query: &Query) -> impl Iterator<Item = &Expr> + Clone {
    let assignments = query.modify().and_then(|modify| match &modify.action {
        Action::Insert(insert, _) => Some(&insert.values),
        Action::Update(assignments) => Some(assignments),
        Action::Delete | Action::Merge(_) => None,
    });
    assignments.into_iter().flat_map(|it| &it.columns).map(|it| &it.1)
}

pub fn decides_by_chance(query: &Query) -> bool {
    let chances = |node| count(node, |it| calls(it, &RANDOM));
    let listed = query.modify().map(|it| &it.input).filter(|it| matches!(it, From::Values { .. })).map(Node::From);
    let mut pauses = Vec::new();
    Node::Query(query).walk(&mut |node| match node {
        Node::Expr(expr) if calls(expr, &["pg_sleep", "pg_sleep_for"]) => pauses.push(Node::Expr(expr)),
        _ => {}
    });
    let harmless = stored(query).filter(|it| !it.has_subquery()).map(Node::Expr).chain(listed).chain(pauses);
    chances(Node::Query(query)) > harmless.map(chances).sum()
}

pub fn uses_sequence_value(query: &Query) -> bool {
    fn is_next(expr: &Expr) -> bool {
        let is_cast =
            |it: &Expr| matches!(expr.kind, ExprKind::Apply(Form::Cast(_) | Form::Spelled(_), _)) && is_next(it);
        calls(expr, &["nextval"]) || expr.args().first().is_some_and(is_cast)
    }
    count(Node::Query(query), |it| calls(it, &["nextval"])) > stored(query).filter(|it| is_next(it)).count()
}

//! An outer join whose null rows a condition above it rejects is an inner join. One that keeps only its null rows is
//! an anti join.
//!
//! That frees the order of the joins, and it is why `FOR UPDATE` may name the nullable side of such a join. No right
//! join is left afterwards.

use tuplock_catalog::tree::{Expr, ExprKind, Form, From, JoinKind, Source, Var};

use super::nulls::nulling;
use super::{Placeholder, forced_null, non_null, swap_sides};

/// What holds of every row that reaches the result.
#[derive(Clone, Default)]
struct Known {
    present: Vec<Source>,
    null: Vec<Var>,
}

pub fn reduce(from: &mut From, filter: Option<&Expr>, placeholders: &[Placeholder]) {
    if has_outer_join(from) {
        reduce_under(from, &Known::default().with(filter, placeholders), placeholders);
    }
}

fn has_outer_join(from: &From) -> bool {
    let From::Join(join) = from else { return false };
    join.kind != JoinKind::Inner || has_outer_join(&join.left) || has_outer_join(&join.right)
}

fn reduce_under(from: &mut From, above: &Known, placeholders: &[Placeholder]) {
    let From::Join(join) = from else { return };
    let is_present = |side: &From| side.sources().iter().any(|source| above.present.contains(source));
    join.kind = match (join.kind, is_present(&join.left), is_present(&join.right)) {
        (JoinKind::Left, _, true) | (JoinKind::Right, true, _) | (JoinKind::Full, true, true) => JoinKind::Inner,
        (JoinKind::Full, true, false) => JoinKind::Left,
        (JoinKind::Full, false, true) => JoinKind::Right,
        (kind, ..) => kind,
    };
    if join.kind == JoinKind::Right {
        swap_sides(join);
    }
    if let (JoinKind::Left, Some(on), [_, ..]) = (join.kind, &join.on, &above.null[..]) {
        let right = join.right.sources();
        if non_null(on, &|var| vec![var]).iter().any(|var| above.null.contains(var) && right.contains(&var.source)) {
            join.kind = JoinKind::Anti;
        }
    }
    let (left, right) = match join.kind {
        JoinKind::Inner | JoinKind::Semi => {
            let both = above.clone().with(join.on.as_ref(), placeholders);
            (both.clone(), both)
        }
        JoinKind::Full => Default::default(),
        _ => (above.clone(), Known::default().with(join.on.as_ref(), placeholders)),
    };
    reduce_under(&mut join.left, &left, placeholders);
    reduce_under(&mut join.right, &right, placeholders);
}

impl Known {
    fn with(mut self, condition: Option<&Expr>, placeholders: &[Placeholder]) -> Known {
        let Some(condition) = condition else { return self };
        self.present.extend(non_null(condition, &|var| present_with(var, placeholders)));
        let terms = if let ExprKind::Apply(Form::And, terms) = &condition.kind {
            terms
        } else {
            std::slice::from_ref(condition)
        };
        for tested in placeholders
            .iter()
            .filter(|it| terms.iter().any(|term| term.as_var().is_some_and(|var| var.source == it.source)))
        {
            self.present.extend(non_null(&tested.expr, &|var| present_with(var, placeholders)));
        }
        self.null.extend(terms.iter().filter_map(forced_null));
        self
    }
}

/// Returns the relations that have a row wherever a column is not null.
fn present_with(var: Var, placeholders: &[Placeholder]) -> Vec<Source> {
    let Some(Placeholder { expr, scope, .. }) = placeholders.iter().find(|it| it.source == var.source) else {
        return vec![var.source];
    };
    let mut present = nulling(expr, &|var| present_with(var, placeholders));
    present.extend(scope.iter().filter(|_| scope.len() == 1));
    present
}

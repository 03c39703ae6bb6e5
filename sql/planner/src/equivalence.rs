//! Carries constants across joins: from `a.k = b.k AND a.k = 5` follows `b.k = 5`, which can prune `b`.

use tuplock_catalog::tree::{Comparison, Expr, ExprKind, From, JoinKind, Node, Source};

/// Equalities of a column and a constant. A row of the column's table that fails one has no effect on the result.
pub fn implied(from: &From, filter: Option<&Expr>) -> Vec<Expr> {
    let mut links = Links::default();
    links.add(filter, &from.sources());
    links.add_from(from);
    let (mut implied, Links { mut known, mut pending }) = (Vec::new(), links);
    while let Some((operand, value)) = known.pop() {
        for (equality, side) in
            pending.extract_if(.., |(it, side)| *it.args()[1 - *side].without_relabeling() == operand)
        {
            let mut equality = equality.clone();
            let ExprKind::Apply(_, args) = &mut equality.kind else { continue };
            args[1 - side] = value.clone();
            known.push((args[side].without_relabeling().clone(), value.clone()));
            implied.push(equality);
        }
    }
    implied
}

#[derive(Default)]
struct Links<'a> {
    /// Operands and their constant values.
    known: Vec<(Expr, Expr)>,
    /// Equalities, each with the operand that follows from the other.
    pending: Vec<(&'a Expr, usize)>,
}

impl<'a> Links<'a> {
    fn add_from(&mut self, from: &'a From) {
        match from {
            From::Join(join) => {
                let restricted = match join.kind {
                    JoinKind::Inner | JoinKind::Semi => from.sources(),
                    JoinKind::Left | JoinKind::Anti => join.right.sources(),
                    JoinKind::Right => join.left.sources(),
                    JoinKind::Full => Vec::new(),
                };
                self.add(join.on.as_ref(), &restricted);
                [&join.left, &join.right].into_iter().for_each(|side| self.add_from(side));
            }
            // This is the usual source of a `MERGE`.
            From::Query { query, .. } if query.is_simple() => {
                for (column, Expr { kind, .. }) in query.columns().iter().map(|it| &it.expr).enumerate() {
                    let value = match (kind, &query.from) {
                        (ExprKind::Var(var), From::Values { source, rows })
                            if rows.len() == 1 && var.source == *source =>
                        {
                            &rows[0][var.column]
                        }
                        _ => &query.targets[column].expr,
                    };
                    self.known.extend(value.as_const().map(|_| (query.column(column), value.clone())));
                }
            }
            _ => {}
        }
    }

    /// `condition` drops rows only of the `restricted` sources.
    fn add(&mut self, condition: Option<&'a Expr>, restricted: &[Source]) {
        let Some(condition) = condition else { return };
        if let ExprKind::Apply(tuplock_catalog::tree::Form::And, terms) = &condition.kind {
            return terms.iter().for_each(|term| self.add(Some(term), restricted));
        }
        let Some((Comparison::Eq, left, right)) = condition.as_comparison() else { return };
        for (side, (own, other)) in [(left, right), (right, left)].into_iter().enumerate() {
            let reads = Node::Expr(own).outer_sources();
            if matches!(reads[..], [only] if restricted.contains(&only))
                && own.ty.compares_directly_with(other.ty)
                && own.is_immutable()
            {
                match other.as_const() {
                    Some(_) => self.known.push((own.without_relabeling().clone(), other.clone())),
                    None => self.pending.push((condition, side)),
                }
            }
        }
    }
}

//! Binds `SEARCH` and `CYCLE`, and turns them into the columns that they stand for.
//!
//! A view keeps the clauses as they were written. The rewriter wraps each side of the `UNION` in a query that computes
//! their columns. With `CYCLE a SET mark USING path` those are:
//!
//! ```text
//! SELECT *, false, ARRAY[ROW(a)] FROM (first)
//! UNION ALL
//! SELECT *, ROW(a) = ANY (path), path || ARRAY[ROW(a)] FROM (rest) WHERE mark <> true
//! ```

use std::sync::Arc;

use tuplock_base::{Result, bail, error};
use tuplock_catalog::tree::*;
use tuplock_syntax::ast;
use tuplock_types::{Field, Type, Typmod};

use super::from::outputs;
use super::{Binder, Parameters, function};
use crate::{Analysis, Stop};

impl Binder<'_, '_> {
    /// `own` has the columns that the CTE's query yields.
    pub(super) fn traversal(&mut self, cte: &ast::Cte, own: &[Target]) -> Result<Option<Box<Traversal>>, Stop> {
        let mut traversal = Traversal::default();
        if let Some(ast::Search { is_breadth_first, columns, sequence, at }) = cte.search.as_deref() {
            let columns = positions("search", columns, &[("sequence", sequence)], own).map_err(|it| it.at(*at))?;
            traversal.search =
                Some(Search { is_breadth_first: *is_breadth_first, columns, sequence: sequence.clone() });
        }
        if let Some(ast::Cycle { columns, mark, values, path, at }) = cte.cycle.as_deref() {
            let values = match values {
                Some(values) => self.all_located(values)?,
                None => [true, false].map(|it| (Expr::constant(it.into(), Type::BOOL), *at)).into(),
            };
            let (values, ty, _) = self.unify("CYCLE", values)?;
            ty.require_equality()?;
            let columns =
                positions("cycle", columns, &[("mark", mark), ("path", path)], own).map_err(|it| it.at(*at))?;
            let (closing, default) = (values[0].clone(), values[1].clone());
            traversal.cycle = Some(Cycle { columns, mark: mark.clone(), closing, default, path: path.clone() });
        }
        let sequence = cte.search.iter().map(|it| ("search sequence", &it.sequence, it.at));
        let marks = cte.cycle.iter().flat_map(|it| [("cycle mark", &it.mark, it.at), ("cycle path", &it.path, it.at)]);
        let added: Vec<_> = sequence.chain(marks).collect();
        for (position, (role, name, at)) in added.iter().enumerate() {
            if let Some((other, ..)) = added[position + 1..].iter().find(|it| it.1 == *name) {
                return Err(error!(SYNTAX_ERROR, "{role} column name and {other} column name are the same")
                    .at(*at)
                    .into());
            }
        }
        Ok((!added.is_empty()).then(|| Box::new(traversal)))
    }
}

/// Finds the columns that a clause lists, and checks the names of those that it adds.
fn positions(clause: &str, names: &[String], added: &[(&str, &String)], own: &[Target]) -> Result<Vec<usize>> {
    let (find, mut found) = (|name: &String| own.iter().position(|it| it.name == *name), Vec::new());
    for name in names {
        match find(name) {
            None => bail!(SYNTAX_ERROR, "{clause} column \"{name}\" not in WITH query column list"),
            Some(it) if found.contains(&it) => {
                bail!(DUPLICATE_COLUMN, "{clause} column \"{name}\" specified more than once")
            }
            Some(it) => found.push(it),
        }
    }
    if let Some((role, name)) = added.iter().find(|(_, name)| find(name).is_some()) {
        bail!(SYNTAX_ERROR, "{clause} {role} column name \"{name}\" already used in WITH query column list");
    }
    Ok(found)
}

/// The columns that the clauses add after the first `width` of `source`.
pub fn added_columns(traversal: Option<&Traversal>, source: Source, width: usize) -> Vec<Target> {
    let target = |(column, (name, ty))| Target::new(name, Expr::var(Var { source, column }, ty, Typmod::NONE));
    (width..).zip(traversal.into_iter().flat_map(Traversal::columns)).map(target).collect()
}

/// Fails unless a CTE that has either clause is a plain recursive union.
pub fn check_form(cte: &ast::Cte, query: &Query) -> Result<()> {
    let is_select = |side: &Query| !matches!(side.from, From::SetOperation(_));
    match (&query.from, query.last_round()) {
        _ if cte.search.is_none() && cte.cycle.is_none() => Ok(()),
        (From::SetOperation(union), Some(_)) if !is_select(&union.left) => {
            bail!(FEATURE_NOT_SUPPORTED, "with a SEARCH or CYCLE clause, the left side of the UNION must be a SELECT")
        }
        (From::SetOperation(union), Some(_)) if !is_select(&union.right) => {
            bail!(SYNTAX_ERROR, "with a SEARCH or CYCLE clause, the right side of the UNION must be a SELECT")
        }
        (_, Some(_)) => Ok(()),
        (_, None) => Err(error!(SYNTAX_ERROR, "WITH query is not recursive").at(cte.name.at)),
    }
}

/// Makes a CTE's query compute the columns of its clauses.
pub fn expand_traversal(analysis: &mut Analysis<'_>, cte: &mut Cte) -> Result<()> {
    let (Some(traversal), round, width) = (cte.traversal.take(), cte.query.last_round(), cte.query.width) else {
        return Ok(());
    };
    let From::SetOperation(union) = &mut cte.query.from else { return Ok(()) };
    let Some(reader) = find_reader(&union.right.from, round) else {
        bail!(
            FEATURE_NOT_SUPPORTED,
            "with a SEARCH or CYCLE clause, the recursive reference to WITH query \"{}\" must be at the top level of its right-hand SELECT",
            cte.name
        );
    };
    union.right.add_columns(added_columns(Some(&traversal), reader, width).into_iter().map(|it| it.expr).collect());
    let (first, rest, context) = (&union.left, &union.right, analysis.context);
    let keys = |side: &Query, columns: &[usize]| columns.iter().map(|it| side.column(*it)).collect::<Vec<_>>();
    let step = |side, columns| Expr::apply(Form::Array, vec![row(keys(side, columns))], Type::RECORD_ARRAY);
    let (mut initial, mut next, mut filter) = (Vec::new(), Vec::new(), None);
    match &traversal.search {
        Some(Search { is_breadth_first: true, columns, .. }) => {
            let at_depth = |depth, side| with_depth(row([vec![depth], keys(side, columns)].concat()));
            initial.push(at_depth(Expr::constant(0.into(), Type::INT8), first));
            let depth = Expr::apply(Form::Field(0), vec![rest.column(width)], Type::INT8);
            next.push(at_depth(function(context, "int8inc", vec![depth])?, rest));
        }
        Some(Search { columns, .. }) => {
            initial.push(step(first, columns));
            next.push(function(context, "array_cat", vec![rest.column(width), step(rest, columns)])?);
        }
        None => {}
    }
    if let Some(Cycle { columns, closing, default, .. }) = &traversal.cycle {
        let (mark, path) = (rest.column(rest.width - 2), rest.column(rest.width - 1));
        let (mut parameters, key) = (Parameters::default(), row(keys(rest, columns)));
        let mut binder = Binder::new(analysis, &mut parameters);
        let ExprKind::Apply(Form::Call(equals), _) =
            binder.operator("=", (Expr::null(key.ty), 0), (Expr::null(key.ty), 0))?.kind
        else {
            bail!(INTERNAL_ERROR, "rows have no equality operator");
        };
        let is_known = Expr::apply(Form::Any(equals), vec![key, path.clone()], Type::BOOL);
        initial.extend([default.clone(), step(first, columns)]);
        next.push(Expr::apply(Form::Case, vec![is_known, closing.clone(), default.clone()], closing.ty));
        next.push(function(context, "array_cat", vec![path, step(rest, columns)])?);
        filter = Some(binder.operator("<>", (mark, 0), (closing.clone(), 0))?);
    }
    for (side, name, added, filter) in
        [(&mut union.left, "*TLOCRN*", initial, None), (&mut union.right, "*TROCRN*", next, filter)]
    {
        let own = outputs(side, side.output);
        let alias = Alias { name: name.into(), columns: own.iter().map(|it| it.name.clone()).collect() };
        let targets = own.into_iter().take(width).chain(added.into_iter().map(|it| Target::new("", it))).collect();
        let from = From::Query { query: Box::new(side.clone()), alias };
        *side = Query { filter, ..Query::new(analysis.new_source(), from, targets) };
    }
    cte.query.targets.extend(added_columns(Some(&traversal), union.source, width));
    cte.query.width = cte.query.targets.len();
    Ok(())
}

fn find_reader(from: &From, round: Option<Source>) -> Option<Source> {
    match from {
        From::Cte { source, cte, .. } if Some(*cte) == round => Some(*source),
        From::Join(join) => find_reader(&join.left, round).or_else(|| find_reader(&join.right, round)),
        _ => None,
    }
}

fn row(values: Vec<Expr>) -> Expr {
    Expr::apply(Form::Row(Field::numbered(values.iter().map(|it| it.ty))), values, Type::RECORD)
}

/// Names the first field of a row as PostgreSQL does for a breadth-first search.
fn with_depth(mut row: Expr) -> Expr {
    if let ExprKind::Apply(Form::Row(fields), _) = &mut row.kind {
        Arc::make_mut(fields)[0] = Field::new("*DEPTH*", Type::INT8);
    }
    row
}

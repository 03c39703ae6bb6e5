//! Binds `WITH`.

use std::collections::BTreeSet;

use tuplock_base::{Error, Result, error};
use tuplock_catalog::tree::{Cte, ExprKind, From, Node, Query, SetOperator, Source, Target};
use tuplock_syntax::ast::{self, QueryBody, Statement};

use super::Binder;
use super::from::outputs;
use super::recursion::check_references;
use super::scope::VisibleCte;
use super::traversal::{added_columns, check_form};
use crate::{Stop, fail};

/// The error for reading an item of `WITH RECURSIVE` that is not bound yet. It is final only if no order avoids it.
const NOT_YET_BOUND: &str = "mutual recursion between WITH items is not implemented";

impl Binder<'_, '_> {
    /// Returns the CTEs in an order in which each reads only earlier ones and itself.
    pub(super) fn with(&mut self, with: Option<&ast::With>) -> Result<Vec<Cte>, Stop> {
        let Some(with) = with else { return Ok(Vec::new()) };
        let mut names = BTreeSet::new();
        for ast::Ident { name, at } in with.ctes.iter().map(|it| &it.name) {
            if !names.insert(name) {
                return Err(error!(DUPLICATE_ALIAS, "WITH query name \"{name}\" specified more than once")
                    .at(*at)
                    .into());
            }
            if with.recursive {
                // A CTE that is not bound yet must still hide a table of its name.
                let refusal = error!(FEATURE_NOT_SUPPORTED, "{NOT_YET_BOUND}");
                self.level.ctes.push(VisibleCte::refused(name, Source::ROW, refusal));
            }
        }
        let (mut ctes, mut pending, mut next) = (Vec::new(), Vec::from_iter(&with.ctes), 0);
        while let Some(cte) = pending.get(next) {
            match self.cte(cte, with) {
                Err(Stop::Failed(error)) if with.recursive && error.message == NOT_YET_BOUND => next += 1,
                bound => {
                    ctes.push(bound?);
                    pending.remove(std::mem::take(&mut next));
                }
            }
            if next > 0 && self.analysis.sources > crate::rewrite::MAX_SOURCES {
                fail!(STATEMENT_TOO_COMPLEX, "too many items of WITH RECURSIVE read later ones");
            }
        }
        pending
            .first()
            .map_or(Ok(ctes), |it| Err(error!(FEATURE_NOT_SUPPORTED, "{NOT_YET_BOUND}").at(it.name.at).into()))
    }

    fn cte(&mut self, cte: &ast::Cte, with: &ast::With) -> Result<Cte, Stop> {
        let ast::Ident { name, at } = &cte.name;
        let modifies = !matches!(cte.statement, Statement::Query(_));
        if modifies && self.outer.len() > 1 {
            let message = "WITH clause containing a data-modifying statement must be at the top level";
            return Err(error!(FEATURE_NOT_SUPPORTED, "{message}").at(*at).into());
        }
        let mut query =
            if with.recursive { self.nested(|binder| binder.recursive(cte))? } else { self.statement(&cte.statement)? };
        check_form(cte, &query)?;
        self.note_records(&query, query.output);
        let hidden_names = query.columns().iter().take(cte.columns.len()).map(|it| it.name.clone()).collect();
        let own = named_columns(cte, &query, query.output)?;
        query.targets.iter_mut().zip(&own).for_each(|(target, column)| target.name.clone_from(&column.name));
        let traversal = self.traversal(cte, &own)?;
        self.level.ctes.push(if modifies && own.is_empty() {
            let refusal = error!(FEATURE_NOT_SUPPORTED, "WITH query \"{name}\" does not have a RETURNING clause");
            VisibleCte::refused(name, query.output, refusal)
        } else {
            let added = added_columns(traversal.as_deref(), query.output, own.len());
            VisibleCte { name: name.clone(), output: query.output, columns: Ok([own, added].concat()), added: 0 }
        });
        let (name, materialized) = (name.clone(), cte.materialized);
        Ok(Cte { name, query, materialized, hidden_names, is_recursive: with.recursive, traversal })
    }

    /// Binds a CTE that may read itself, in the right side of a `UNION`.
    fn recursive(&mut self, cte: &ast::Cte) -> Result<Query, Stop> {
        let (name, round) = (&cte.name.name, self.analysis.new_source());
        let refuse = |message: String| VisibleCte::refused(name, round, error!(INVALID_RECURSION, "{message}"));
        let union = if let Statement::Query(query) = &cte.statement { Some(&**query) } else { None };
        let Some(
            union @ ast::Query {
                with,
                body: QueryBody::SetOperation { op: op @ ast::SetOperator::Union, all, left, right },
                ..
            },
        ) = union
        else {
            let fault = match union {
                Some(_) => "does not have the form non-recursive-term UNION [ALL] recursive-term",
                None => "must not contain data-modifying statements",
            };
            self.level.ctes.push(refuse(format!("recursive query \"{name}\" {fault}")));
            return self.statement(&cte.statement);
        };
        let clauses = [
            union.order_by.first().map(|key| ("ORDER BY", Some(key.expr.start()))),
            union.offset.as_ref().map(|count| ("OFFSET", Some(count.start()))),
            union.limit.as_ref().map(|count| ("LIMIT", Some(count.start()))),
            union.locking.first().map(|_| ("FOR UPDATE/SHARE", None)),
        ];
        if let Some((clause, at)) = clauses.into_iter().flatten().next() {
            // The clause is a fault only if the query reads itself, but the error points at the clause.
            let refusal = error!(FEATURE_NOT_SUPPORTED, "{clause} in a recursive query is not implemented");
            let refusal = at.into_iter().fold(refusal, Error::at);
            self.level.ctes.push(VisibleCte::refused(name, round, refusal.clone()));
            let point_at_clause = |error: Error| if error.message == refusal.message { refusal } else { error };
            return self.statement(&cte.statement).map_err(|stop| stop.map_error(point_at_clause));
        }
        self.level
            .ctes
            .push(refuse(format!("recursive reference to query \"{name}\" must not appear within a subquery")));
        let ctes = self.with(with.as_ref())?;
        self.level.ctes.push(refuse(format!(
            "recursive reference to query \"{name}\" must not appear within its non-recursive term"
        )));
        let first = self.query(left)?;
        let columns = named_columns(cte, &first, round)?;
        let added = added_columns(self.traversal(cte, &columns)?.as_deref(), round, columns.len());
        let (added, visible) = (added.len(), [columns.clone(), added].concat());
        self.level.ctes.push(VisibleCte { name: name.clone(), output: round, columns: Ok(visible), added });
        let rest = self.operand_query(right)?;
        check_references(&rest, name, round, |reader| self.cte_uses[&reader])?;
        let reads_itself = Node::Query(&rest).outer_sources().contains(&round);
        let mut query = self.set_operation(*op, *all, [(first, left), (rest, right)])?;
        query.ctes = ctes;
        if let (From::SetOperation(union), true) = (&mut query.from, reads_itself) {
            union.operator = SetOperator::RecursiveUnion { cte: round };
            if union.right.grouping.as_ref().is_some_and(|it| !it.aggregates.is_empty()) {
                fail!(INVALID_RECURSION, "aggregate functions are not allowed in a recursive query's recursive term");
            }
            if let Some((number, (first, overall))) = columns
                .iter()
                .zip(&query.targets)
                .enumerate()
                .find(|(_, (a, b))| (a.expr.ty, a.expr.typmod) != (b.expr.ty, b.expr.typmod))
            {
                let (number, first, overall) =
                    (number + 1, first.expr.ty.format(first.expr.typmod), overall.expr.ty.format(overall.expr.typmod));
                return Err(error!(DATATYPE_MISMATCH, "recursive query \"{name}\" column {number} has type {first} in non-recursive term but type {overall} overall")
                    .hint("Cast the output of the non-recursive term to the correct type.").into());
            }
            if !all && !columns.iter().all(|column| column.expr.ty.is_hashable()) {
                return Err(error!(FEATURE_NOT_SUPPORTED, "could not implement recursive UNION")
                    .detail("All column datatypes must be hashable.")
                    .into());
            }
        }
        Ok(query)
    }

    /// Returns `None` if no CTE and no transition table has the name.
    pub(super) fn cte_reference(
        &mut self,
        name: &ast::QualifiedName,
        alias: Option<&ast::Alias>,
    ) -> Result<Option<From>> {
        let is_named = |cte: &&VisibleCte| cte.name == name.name && name.schema.is_none();
        let Some(found) = self.levels().flat_map(|level| level.ctes.iter().rev()).find(is_named) else {
            return self.transition_table(name, alias);
        };
        let (cte, added, mut columns) =
            (found.output, found.added, found.columns.clone().map_err(|error| error.at(name.at))?);
        let source = self.analysis.new_source();
        self.cte_uses.insert(source, name.at);
        for column in &mut columns {
            if let ExprKind::Var(var) = &mut column.expr.kind {
                let fields = self.records.iter().find(|it| it.0 == *var).map(|it| it.1.clone());
                var.source = source;
                self.records.extend(fields.map(|it| (*var, it)));
            }
        }
        let alias = self.add_query(source, Some(&name.name), columns, alias)?;
        self.level.items.last_mut().into_iter().for_each(|item| item.unexpanded = added);
        Ok(Some(From::Cte { source, cte, alias }))
    }
}

impl VisibleCte {
    fn refused(name: &str, output: Source, refusal: Error) -> VisibleCte {
        VisibleCte { name: name.into(), output, columns: Err(refusal), added: 0 }
    }
}

fn named_columns(cte: &ast::Cte, query: &Query, source: Source) -> Result<Vec<Target>> {
    let mut columns = outputs(query, source);
    if cte.columns.len() > columns.len() {
        let (name, available, specified) = (&cte.name.name, columns.len(), cte.columns.len());
        let error = error!(
            INVALID_COLUMN_REFERENCE,
            "WITH query \"{name}\" has {available} columns available but {specified} columns specified"
        );
        return Err(error.at(cte.name.at));
    }
    columns.iter_mut().zip(&cte.columns).for_each(|(column, name)| column.name.clone_from(name));
    Ok(columns)
}

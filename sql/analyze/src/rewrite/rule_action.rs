//! Joins one action of a rule with the statement that the rule applies to.

use std::cell::RefCell;
use std::collections::BTreeMap;

use tuplock_base::{Error, Result, bail, error, memory};
use tuplock_catalog::tree::*;
use tuplock_catalog::{Relation, Rule, RuleAction, locks};

use super::{Rewriter, defaults};
use crate::Stop;

/// The statement that a rule applies to.
pub(super) struct Subject<'a> {
    query: &'a Query,
    /// The statement's change, with its defaults in place.
    modify: Modify,
    relation: &'a Relation,
}

impl<'a> Subject<'a> {
    pub fn new(query: &'a Query, modify: &Modify, relation: &'a Relation) -> Result<Subject<'a>> {
        let mut modify = modify.clone();
        defaults::complete(relation, &mut modify).map(|()| Subject { query, modify, relation })
    }

    /// Returns what a column of `NEW` stands for.
    fn new_value(&self, column: usize) -> Result<Expr> {
        let definition = self.relation.columns.get(column);
        if let Some(generation) =
            definition.filter(|it| it.is_generated()).and_then(|it| it.default.as_ref()?.expression())
        {
            let mut value = generation.clone();
            return substitute(NodeMut::Expr(&mut value), &[Source::ROW], |var| self.new_value(var.column))
                .map(|()| value);
        }
        let old = match (definition, SystemColumn::at(column)) {
            (Some(it), _) => Expr::var(Var { source: self.modify.target.source, column }, it.ty, it.typmod),
            (None, system) => Expr::system_column(self.modify.target.source, system.unwrap_or(SystemColumn::TableOid)),
        };
        let (values, otherwise) = match &self.modify.action {
            Action::Insert(insert, _) => (&insert.values, Expr::null(old.ty)),
            Action::Update(values) => (values, old),
            _ => return Ok(old),
        };
        let Some((_, value)) = values.columns.iter().find(|it| it.0 == column) else { return Ok(otherwise) };
        if values.shared.iter().any(|(row, _)| Node::Expr(value).vars().contains(row)) {
            bail!(
                FEATURE_NOT_SUPPORTED,
                "NEW variables in ON UPDATE rules cannot reference columns that are part of a multiple assignment in the subject UPDATE command"
            );
        }
        Ok(value.clone())
    }

    /// Joins what an action reads with what the statement reads. The target's rows count only if something reads them.
    fn join(
        &self,
        (from, filter): (&mut From, &mut Option<Expr>),
        condition: Option<Expr>,
        has_old: bool,
    ) -> Result<()> {
        let (target, input) = (self.modify.target.source, &self.modify.input);
        let reads_target = |node: Node<'_>| node.vars().iter().any(|var| var.source == target);
        let join = |left, right| From::join(JoinKind::Inner, left, right, None);
        let (mut others, own) = (input.clone(), from.take());
        let scan = take_table(&mut others, target);
        let is_set_operation = matches!(own, From::SetOperation(_));
        *from = match has_old {
            // A lateral reference must come after the table that it reads.
            _ if reads_target(Node::From(&own)) || reads_target(Node::From(&others)) => join(input.clone(), own),
            true => join(join(others, own), scan),
            false if self.modify.filter.iter().any(|it| reads_target(Node::Expr(it))) => join(input.clone(), own),
            false => join(others, own),
        };
        *filter = Expr::all([filter.take(), condition, self.modify.filter.clone()].into_iter().flatten().collect());
        if is_set_operation && (filter.is_some() || matches!(from, From::Join(_))) {
            bail!(FEATURE_NOT_SUPPORTED, "conditional UNION/INTERSECT/EXCEPT statements are not implemented");
        }
        Ok(())
    }
}

impl Rewriter<'_, '_> {
    /// For a conditional `INSTEAD` rule, returns the test for the rows that it leaves to the statement.
    pub(super) fn spared_by(&mut self, rule: &Rule, subject: &Subject<'_>) -> Result<Option<Expr>, Stop> {
        let Some(mut condition) = rule.condition.clone().filter(|_| rule.is_instead) else { return Ok(None) };
        self.adopt(NodeMut::Expr(&mut condition), rule, subject)?;
        Ok(Some(Expr::test(Form::Is(Some(true)), condition).negated()))
    }

    /// `prepare` gets the action before the statement's parts are added to it.
    pub(super) fn instantiate_action(
        &mut self,
        rule: &Rule,
        action: &RuleAction,
        subject: &Subject<'_>,
        prepare: impl FnOnce(&mut Self, &mut Query) -> Result<(), Stop>,
    ) -> Result<RuleAction, Stop> {
        let Some(mut query) = action.query().cloned() else { return Ok(action.clone()) };
        let is_rule_row = |var: &Var| [Rule::OLD, Rule::NEW].contains(&var.source);
        let trees = rule.condition.iter().map(Node::Expr).chain([Node::Query(&query)]);
        let has_old = trees.flat_map(Node::vars).any(|var| is_rule_row(&var));
        self.analysis.lock(rule.table, locks::SELECT, None)?;
        self.adopt(NodeMut::Query(&mut query), rule, subject)?;
        let mut condition = rule.condition.clone();
        condition.iter_mut().try_for_each(|it| self.adopt(NodeMut::Expr(it), rule, subject))?;
        prepare(self, &mut query)?;
        if let Some(cte) = subject.query.ctes.iter().find(|it| query.ctes.iter().any(|own| own.name == it.name)) {
            let name = &cte.name;
            return Err(error!(
                FEATURE_NOT_SUPPORTED,
                "WITH query name \"{name}\" appears in both a rule action and the query being rewritten"
            )
            .into());
        }
        query.ctes.extend(subject.query.ctes.iter().cloned());
        if query.modify().is_some() {
            self.replace_returning(&mut query, subject)?;
        }
        let joined = match &mut query.from {
            From::Modify(modify) => match &mut **modify {
                Modify { action: Action::Insert(..), input: From::Query { query: select, .. }, .. } => {
                    require_fit_for_select(&query.targets, subject)?;
                    (&mut select.from, &mut select.filter)
                }
                Modify { input, filter, .. } => (input, filter),
            },
            from => (from, &mut query.filter),
        };
        subject.join(joined, condition, has_old)?;
        Ok(RuleAction::Query(query))
    }

    /// Makes a copy of one of a rule's trees a part of the statement, and locks its tables.
    fn adopt(&mut self, mut tree: NodeMut<'_>, rule: &Rule, subject: &Subject<'_>) -> Result<(), Stop> {
        let (first, target) = (self.analysis.sources, subject.modify.target.source);
        self.analysis.sources += rule.sources;
        self.analysis.catalog.update_rows_in(tree.again(), &rule.rows());
        tree.again().renumber(&|source| if source == Rule::OLD { target } else { Source(first + source.0) });
        tree.again().walk(&mut |node| match node {
            NodeMut::From(From::Table(table)) => table.read_by = Some(subject.relation.owner),
            NodeMut::From(From::Modify(modify)) => modify.target.read_by = Some(subject.relation.owner),
            _ => {}
        });
        tree.as_node().tables().into_iter().try_for_each(|table| self.analysis.lock(table.oid, table.mode, None))?;
        Ok(substitute(tree, &[Source(first + Rule::NEW.0)], |var| Ok(self.copy(subject.new_value(var.column)?)))?)
    }

    /// The action's `RETURNING` gives the columns of the rule's table, and the statement's is computed from those.
    fn replace_returning(&mut self, action: &mut Query, subject: &Subject<'_>) -> Result<()> {
        let (Some(own), theirs) = (action.modify().map(|it| it.results), subject.modify.results) else { return Ok(()) };
        let columns = std::mem::take(&mut action.targets);
        if !columns.is_empty() {
            action.targets.clone_from(&subject.query.targets);
        }
        (action.output, action.width) = (subject.query.output, action.targets.len());
        for target in &mut action.targets {
            substitute(NodeMut::Expr(&mut target.expr), &[theirs.row, theirs.old, theirs.new], |var| {
                let row = [(theirs.old, own.old), (theirs.new, own.new)].into_iter().find(|it| it.0 == var.source);
                let mut value = match (columns.get(var.column), row) {
                    (Some(column), _) => self.copy(column.expr.clone()),
                    (None, Some((_, row))) if var.column == SystemColumn::TableOid.position() => {
                        return Ok(Expr::presence(row));
                    }
                    (None, _) => return Err(Error::unsupported("returning a column that the rule does not return")),
                };
                let Some((_, row)) = row else { return Ok(value) };
                NodeMut::Expr(&mut value).renumber(&|it| if it == own.row { row } else { it });
                Ok(if value.as_var().is_some_and(|it| it.source == row) { value } else { value.if_present(row) })
            })?;
        }
        Ok(())
    }

    /// Gives the subqueries of an expression sources of their own, so that it can stand beside its original.
    pub(super) fn copy(&mut self, mut expr: Expr) -> Expr {
        if expr.has_subquery() {
            let (outer, fresh) =
                (Node::Expr(&expr).outer_sources(), RefCell::new((BTreeMap::new(), &mut *self.analysis)));
            NodeMut::Expr(&mut expr).renumber(&|source| {
                let (known, analysis) = &mut *fresh.borrow_mut();
                if outer.contains(&source) {
                    source
                } else {
                    *known.entry(source).or_insert_with(|| analysis.new_source())
                }
            });
        }
        expr
    }
}

/// The rows of the statement go into the `SELECT` of an `INSERT`, where nothing else can read them.
fn require_fit_for_select(returning: &[Target], subject: &Subject<'_>) -> Result<()> {
    if subject.query.ctes.iter().any(|it| it.query.modify().is_some()) {
        bail!(
            FEATURE_NOT_SUPPORTED,
            "INSERT ... SELECT rule actions are not supported for queries having data-modifying statements in WITH"
        );
    }
    let hidden = subject.modify.input.sources();
    if returning.iter().flat_map(|it| Node::Expr(&it.expr).vars()).any(|var| hidden.contains(&var.source)) {
        return Err(Error::unsupported("returning a column of another table through an INSERT ... SELECT rule action"));
    }
    Ok(())
}

/// Takes a table out of a list of entries of `FROM`.
fn take_table(from: &mut From, source: Source) -> From {
    match from {
        From::Table(table) if table.source == source => from.take(),
        From::Join(join) if join.kind == JoinKind::Inner && join.on.is_none() => {
            let [left, right] = [&mut join.left, &mut join.right].map(|side| take_table(side, source));
            *from = From::join(JoinKind::Inner, join.left.take(), join.right.take(), None);
            From::join(JoinKind::Inner, left, right, None)
        }
        _ => From::Nothing,
    }
}

/// Replaces the columns of some sources. Each rule of a chain may multiply the size of an expression.
fn substitute(tree: NodeMut<'_>, sources: &[Source], mut value: impl FnMut(Var) -> Result<Expr>) -> Result<()> {
    let mut outcome = Ok(());
    tree.substitute(&mut |var| {
        (outcome.is_ok() && sources.contains(&var.source)).then_some(())?;
        memory::check().and_then(|()| value(var)).map_err(|error| outcome = Err(error)).ok()
    });
    outcome
}

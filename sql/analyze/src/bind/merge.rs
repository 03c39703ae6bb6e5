//! Binds `MERGE`.

use tuplock_base::{Result, error};
use tuplock_catalog::tree::*;
use tuplock_catalog::{Privileges, Relation, RelationKind};
use tuplock_syntax::ast::{self, MergeMatch};
use tuplock_types::{Datum, Type, Typmod};

use super::from::Locking;
use super::insert::Columns;
use super::modify::{Changed, Parts};
use super::scope::Visibility;
use super::{Binder, Clause};
use crate::{Stop, fail};

impl Binder<'_, '_> {
    pub(super) fn merge(&mut self, merge: &ast::Merge) -> Result<Query, Stop> {
        if merge.with.as_ref().is_some_and(|it| it.recursive) {
            fail!(SYNTAX_ERROR, "WITH RECURSIVE is not supported for MERGE statement");
        }
        for (position, clause) in merge.clauses.iter().enumerate() {
            if merge.clauses[..position]
                .iter()
                .any(|earlier| earlier.when == clause.when && earlier.condition.is_none())
            {
                fail!(SYNTAX_ERROR, "unreachable WHEN clause specified after unconditional WHEN clause");
            }
        }
        let privileges = merge.clauses.iter().fold(Privileges::NONE, |all, clause| {
            all | match clause.action {
                ast::MergeAction::Insert { .. } => Privileges::INSERT,
                ast::MergeAction::Update(_) => Privileges::UPDATE,
                ast::MergeAction::Delete => Privileges::DELETE,
                ast::MergeAction::Nothing => Privileges::SELECT,
            }
        });
        let (ctes, changed) = (self.with(merge.with.as_ref())?, self.changed(&merge.table, privileges)?);
        if let it @ Relation { kind: RelationKind::MaterializedView { .. } | RelationKind::Sequence(_), .. } =
            &*changed.relation
        {
            let error = error!(FEATURE_NOT_SUPPORTED, "cannot execute MERGE on relation \"{}\"", it.name);
            return Err(error.detail(format!("This operation is not supported for {}s.", it.noun())).into());
        }
        let mut source = self.item(&merge.source, Locking::Own(&[]))?;
        self.add_item(changed.item(changed.table.source))?;
        let on = self.condition(&merge.on, Clause::JoinOn)?;
        let clauses: Vec<_> =
            merge.clauses.iter().map(|clause| self.merge_clause(&changed, clause)).collect::<Result<_, _>>()?;

        let acts = |case| clauses.iter().any(|clause| clause.when == case && clause.action != MergeAction::Nothing);
        let kind = match (acts(MergeCase::NotMatchedByTarget), acts(MergeCase::NotMatchedBySource)) {
            (false, false) => JoinKind::Inner,
            (true, false) => JoinKind::Left,
            (false, true) => JoinKind::Right,
            (true, true) => JoinKind::Full,
        };
        let mut matches = on.clone();
        if acts(MergeCase::NotMatchedBySource) {
            // A source row may be all nulls, so its presence needs a column of its own.
            let present = Var { source: self.analysis.new_source(), column: 0 };
            let marker = From::Values {
                source: present.source,
                rows: vec![vec![Expr::constant(Datum::Bool(true), Type::BOOL)]],
            };
            source = From::join(JoinKind::Inner, source, marker, None);
            let is_present = Expr::test(Form::IsNotNull, Expr::var(present, Type::BOOL, Typmod::NONE));
            matches = Expr::apply(Form::And, vec![is_present, matches], Type::BOOL);
        }
        let input = From::join(kind, source, changed.scan(), Some(on));
        self.finish(
            Parts { ctes, changed, input, filter: None },
            Action::Merge(Merge { matches, clauses }),
            merge.returning.as_ref(),
        )
    }

    /// A clause sees only the sides that have a row.
    fn merge_clause(&mut self, changed: &Changed, clause: &ast::MergeClause) -> Result<MergeClause, Stop> {
        let target = self.level.items.len() - 1;
        let (when, hidden) = match clause.when {
            MergeMatch::Matched => (MergeCase::Matched, 0),
            MergeMatch::NotMatchedBySource => (MergeCase::NotMatchedBySource, target),
            MergeMatch::NotMatchedByTarget => {
                self.level.items[target].visibility = Visibility::Hidden;
                (MergeCase::NotMatchedByTarget, 0)
            }
        };
        let bound = self.hiding(hidden, |binder| {
            let condition = binder.optional_condition(clause.condition.as_ref(), Clause::MergeWhen)?;
            let action = match &clause.action {
                ast::MergeAction::Nothing => MergeAction::Nothing,
                ast::MergeAction::Delete => MergeAction::Delete,
                ast::MergeAction::Update(assignments) => MergeAction::Update(binder.assignments(changed, assignments)?),
                ast::MergeAction::Insert { columns, overriding, values } => {
                    let columns = Columns::new(changed, columns)?;
                    let values = binder.new_row(&columns, values, Clause::Values)?;
                    MergeAction::Insert(binder.inserted(&columns, values, *overriding)?)
                }
            };
            Ok(MergeClause { when, condition, action })
        });
        self.level.items[target].visibility = Visibility::Full;
        bound
    }
}

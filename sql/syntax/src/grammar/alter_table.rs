//! ALTER TABLE, and the ALTER of other relations, which shares its list of actions.

use super::name::*;
use super::option::storage_options;
use super::*;

pub fn alter_relation(p: &mut Parser) -> Result<AlterRelation> {
    let kind = p.expect_choice(object::RELATION_KINDS)?;
    if !matches!(kind, ObjectKind::Sequence | ObjectKind::View) {
        p.refuse(&[(&[ALL, IN, TABLESPACE], "ALL IN TABLESPACE")])?;
    }
    let if_exists = if_exists(p);
    let relation = match kind {
        ObjectKind::Table | ObjectKind::ForeignTable => relation(p)?,
        _ => Relation { name: qualified_name(p)?, only: false },
    };
    Ok(AlterRelation { kind, relation, if_exists, change: change(p, kind)? })
}

fn change(p: &mut Parser, kind: ObjectKind) -> Result<RelationChange> {
    if matches!(kind, ObjectKind::Table | ObjectKind::Index) && p.eat_all(&[ATTACH, PARTITION]) {
        let partition = qualified_name(p)?;
        return Ok(RelationChange::Attach {
            partition,
            bound: (kind == ObjectKind::Table).then(|| partition::bound(p)).transpose()?,
        });
    }
    if kind == ObjectKind::Table && p.eat_all(&[DETACH, PARTITION]) {
        let partition = qualified_name(p)?;
        let mode = p.eat_choice(&[(&[CONCURRENTLY], DetachMode::Concurrently), (&[FINALIZE], DetachMode::Finalize)]);
        return Ok(RelationChange::Detach { partition, mode: mode.unwrap_or(DetachMode::AtOnce) });
    }
    if matches!(kind, ObjectKind::Index | ObjectKind::MaterializedView) {
        p.refuse(&[(&[DEPENDS, ON], "DEPENDS ON EXTENSION"), (&[NO, DEPENDS, ON], "NO DEPENDS ON EXTENSION")])?;
    }
    if p.eat(RENAME) {
        return rename(p, kind);
    }
    if kind != ObjectKind::Index && p.eat_all(&[SET, SCHEMA]) {
        return name(p).map(RelationChange::SetSchema);
    }
    let options = if kind == ObjectKind::Sequence { sequence::options(p)? } else { Vec::new() };
    Ok(if options.is_empty() {
        RelationChange::Actions(p.list(action)?)
    } else {
        RelationChange::SequenceOptions(options)
    })
}

/// Parses what follows RENAME.
fn rename(p: &mut Parser, kind: ObjectKind) -> Result<RelationChange> {
    fn new_name(p: &mut Parser) -> Result<String> {
        p.expect(TO)?;
        name(p)
    }
    if p.at(TO) || matches!(kind, ObjectKind::Index | ObjectKind::Sequence) {
        return new_name(p).map(RelationChange::Rename);
    }
    if kind == ObjectKind::Table && p.eat(CONSTRAINT) {
        return Ok(RelationChange::RenameConstraint { from: name(p)?, to: new_name(p)? });
    }
    p.eat(COLUMN);
    Ok(RelationChange::RenameColumn { from: name(p)?, to: new_name(p)? })
}

/// The words that start a phrase, and the rule for its rest. A phrase comes before any that it starts with.
type Phrases<T> = &'static [(&'static [Keyword], fn(&mut Parser) -> Result<T>)];

const ACTIONS: Phrases<AlterAction> = &[
    (&[ADD], add),
    (&[ENABLE, ROW, LEVEL, SECURITY], |_| Ok(AlterAction::RowSecurity(true))),
    (&[DISABLE, ROW, LEVEL, SECURITY], |_| Ok(AlterAction::RowSecurity(false))),
    (&[FORCE, ROW, LEVEL, SECURITY], |_| Ok(AlterAction::ForceRowSecurity(true))),
    (&[NO, FORCE, ROW, LEVEL, SECURITY], |_| Ok(AlterAction::ForceRowSecurity(false))),
    (&[INHERIT], |p| qualified_name(p).map(AlterAction::Inherit)),
    (&[NO, INHERIT], |p| qualified_name(p).map(AlterAction::NoInherit)),
    (&[OF], |p| qualified_name(p).map(Some).map(AlterAction::OfType)),
    (&[NOT, OF], |_| Ok(AlterAction::OfType(None))),
    (&[ENABLE, TRIGGER], |p| trigger::enable(p, Firing::Origin)),
    (&[ENABLE, ALWAYS, TRIGGER], |p| trigger::enable(p, Firing::Always)),
    (&[ENABLE, REPLICA, TRIGGER], |p| trigger::enable(p, Firing::Replica)),
    (&[DISABLE, TRIGGER], |p| trigger::enable(p, Firing::Disabled)),
    (&[ENABLE, RULE], |p| rule::enable(p, Firing::Origin)),
    (&[ENABLE, ALWAYS, RULE], |p| rule::enable(p, Firing::Always)),
    (&[ENABLE, REPLICA, RULE], |p| rule::enable(p, Firing::Replica)),
    (&[DISABLE, RULE], |p| rule::enable(p, Firing::Disabled)),
    (&[DROP, CONSTRAINT], |p| {
        Ok(AlterAction::DropConstraint { if_exists: if_exists(p), name: name(p)?, behavior: drop_behavior(p) })
    }),
    (&[DROP], |p| {
        p.eat(COLUMN);
        Ok(AlterAction::DropColumn { if_exists: if_exists(p), column: name(p)?, behavior: drop_behavior(p) })
    }),
    (&[ALTER, CONSTRAINT], |p| constraint::alter_constraint(p).map(AlterAction::AlterConstraint)),
    (&[ALTER], alter_column),
    (&[VALIDATE, CONSTRAINT], |p| name(p).map(AlterAction::ValidateConstraint)),
    (&[CLUSTER, ON], |p| name(p).map(Some).map(AlterAction::ClusterOn)),
    (&[SET, WITHOUT, CLUSTER], |_| Ok(AlterAction::ClusterOn(None))),
    (&[SET, WITHOUT, OIDS], |_| Ok(AlterAction::SetWithoutOids)),
    (&[SET, LOGGED], |_| Ok(AlterAction::SetPersistence(Persistence::Permanent))),
    (&[SET, UNLOGGED], |_| Ok(AlterAction::SetPersistence(Persistence::Unlogged))),
    (&[SET, ACCESS, METHOD, DEFAULT], |_| Ok(AlterAction::SetAccessMethod(None))),
    (&[SET, ACCESS, METHOD], |p| name(p).map(Some).map(AlterAction::SetAccessMethod)),
    (&[OPTIONS], |p| external::option_changes(p).map(AlterAction::ForeignOptions)),
    (&[SET, TABLESPACE], |p| name(p).map(AlterAction::SetTablespace)),
    (&[SET], |p| storage_options(p).map(AlterAction::SetOptions)),
    (&[RESET], |p| storage_options(p).map(AlterAction::ResetOptions)),
    (&[OWNER, TO], |p| role::role_spec(p).map(AlterAction::Owner)),
    (&[REPLICA, IDENTITY, DEFAULT], |_| Ok(AlterAction::ReplicaIdentity(ReplicaIdentity::Default))),
    (&[REPLICA, IDENTITY, FULL], |_| Ok(AlterAction::ReplicaIdentity(ReplicaIdentity::Full))),
    (&[REPLICA, IDENTITY, NOTHING], |_| Ok(AlterAction::ReplicaIdentity(ReplicaIdentity::Nothing))),
    (&[REPLICA, IDENTITY, USING, INDEX], |p| name(p).map(ReplicaIdentity::Index).map(AlterAction::ReplicaIdentity)),
];

const COLUMN_CHANGES: Phrases<ColumnChange> = &[
    (&[TYPE], retype),
    (&[SET, DATA, TYPE], retype),
    (&[SET, DEFAULT], |p| expr(p).map(ColumnChange::SetDefault)),
    (&[DROP, DEFAULT], |_| Ok(ColumnChange::DropDefault)),
    (&[SET, NOT, NULL], |_| Ok(ColumnChange::SetNotNull)),
    (&[DROP, NOT, NULL], |_| Ok(ColumnChange::DropNotNull)),
    (&[SET, EXPRESSION, AS], |p| p.parenthesized(expr).map(ColumnChange::SetExpression)),
    (&[DROP, EXPRESSION], |p| Ok(ColumnChange::DropExpression { if_exists: if_exists(p) })),
    (&[ADD, GENERATED], |p| {
        let when = sequence::generated_when(p)?;
        sequence::identity(p, when).map(ColumnChange::AddIdentity)
    }),
    (&[DROP, IDENTITY], |p| Ok(ColumnChange::DropIdentity { if_exists: if_exists(p) })),
    (&[SET, STATISTICS], |p| statistics_target(p).map(ColumnChange::SetStatistics)),
    (&[SET, STORAGE], |p| name_or_default(p).map(ColumnChange::SetStorage)),
    (&[SET, COMPRESSION], |p| name_or_default(p).map(ColumnChange::SetCompression)),
    (&[RESET], |p| storage_options(p).map(ColumnChange::ResetOptions)),
    (&[OPTIONS], |p| external::option_changes(p).map(ColumnChange::ForeignOptions)),
];

fn action(p: &mut Parser) -> Result<AlterAction> {
    if p.at(SET) && table::at_distributed(p, 1) {
        return p.unsupported("ALTER TABLE ... SET DISTRIBUTED");
    }
    p.expect_choice(ACTIONS)?(p)
}

fn add(p: &mut Parser) -> Result<AlterAction> {
    if constraint::at_table_constraint(p) {
        return Ok(AlterAction::AddConstraint(Box::new(constraint::table_constraint(p)?)));
    }
    p.eat(COLUMN);
    Ok(AlterAction::AddColumn { if_not_exists: if_not_exists(p), column: Box::new(table::column_definition(p)?) })
}

fn alter_column(p: &mut Parser) -> Result<AlterAction> {
    p.eat(COLUMN);
    if let Kind::Integer(_) = p.peek() {
        return statistics_by_number(p);
    }
    let column = ident(p)?;
    let change = if let Some(rest) = p.eat_choice(COLUMN_CHANGES) {
        rest(p)?
    } else if p.at_ahead(1, b'(') && p.eat(SET) {
        ColumnChange::SetOptions(storage_options(p)?)
    } else {
        sequence::identity_changes(p)?
    };
    Ok(AlterAction::AlterColumn { column, change })
}

fn statistics_by_number(p: &mut Parser) -> Result<AlterAction> {
    let (at, number) = (p.position(), integer(p)?);
    p.expect_all(&[SET, STATISTICS])?;
    let target = statistics_target(p)?;
    match i16::try_from(number) {
        Ok(column @ 1..) => Ok(AlterAction::SetStatisticsByNumber { column, target }),
        _ => Err(error!(INVALID_PARAMETER_VALUE, "column number must be in range from 1 to {}", i16::MAX).at(at)),
    }
}

fn statistics_target(p: &mut Parser) -> Result<Option<i32>> {
    if p.eat(DEFAULT) { Ok(None) } else { signed_integer(p).map(Some) }
}

fn retype(p: &mut Parser) -> Result<ColumnChange> {
    Ok(ColumnChange::Type {
        type_name: Box::new(type_name(p)?),
        collation: p.after(&[COLLATE], qualified_name)?,
        using: p.after(&[USING], expr)?,
    })
}

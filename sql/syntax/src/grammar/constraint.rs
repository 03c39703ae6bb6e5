//! Constraints on tables and columns, and their attributes.

use super::name::*;
use super::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Attribute {
    Deferrable(bool),
    InitiallyDeferred(bool),
    Enforced(bool),
    NotValid,
    NoInherit,
}

const ATTRIBUTES: &[(&[Keyword], Attribute)] = &[
    (&[DEFERRABLE], Attribute::Deferrable(true)),
    (&[NOT, DEFERRABLE], Attribute::Deferrable(false)),
    (&[INITIALLY, DEFERRED], Attribute::InitiallyDeferred(true)),
    (&[INITIALLY, IMMEDIATE], Attribute::InitiallyDeferred(false)),
    (&[ENFORCED], Attribute::Enforced(true)),
    (&[NOT, ENFORCED], Attribute::Enforced(false)),
    (&[NOT, VALID], Attribute::NotValid),
    (&[NO, INHERIT], Attribute::NoInherit),
];

/// The attributes that may follow a column's constraint.
const COLUMN_ATTRIBUTES: &[(&[Keyword], Attribute)] = ATTRIBUTES.split_at(6).0;

/// The attributes written so far.
#[derive(Default)]
struct Attributes {
    deferrable: Option<bool>,
    initially_deferred: Option<bool>,
    enforced: Option<bool>,
    not_valid: Option<bool>,
    no_inherit: Option<bool>,
}

impl Attributes {
    /// Returns the value that the attribute had before, and the one it has now.
    fn set(&mut self, attribute: Attribute, at: u32) -> Result<(Option<bool>, bool)> {
        let (slot, value) = match attribute {
            Attribute::Deferrable(value) => (&mut self.deferrable, value),
            Attribute::InitiallyDeferred(value) => (&mut self.initially_deferred, value),
            Attribute::Enforced(value) => (&mut self.enforced, value),
            Attribute::NotValid => (&mut self.not_valid, true),
            Attribute::NoInherit => (&mut self.no_inherit, true),
        };
        let before = slot.replace(value);
        if self.deferrable == Some(false) && self.initially_deferred == Some(true) {
            return Err(error!(SYNTAX_ERROR, "constraint declared INITIALLY DEFERRED must be DEFERRABLE").at(at));
        }
        Ok((before, value))
    }

    fn is_deferrable(&self) -> bool {
        self.deferrable == Some(true) || self.initially_deferred == Some(true)
    }

    fn apply(&self, constraint: &mut Constraint) {
        constraint.deferrable = self.is_deferrable();
        constraint.initially_deferred = self.initially_deferred == Some(true);
        constraint.enforced = self.enforced != Some(false);
        constraint.not_valid = self.not_valid.is_some() || !constraint.enforced;
        constraint.no_inherit |= self.no_inherit.is_some();
    }
}

fn allows(kind: &ConstraintKind, attribute: Attribute) -> bool {
    use ConstraintKind::*;
    match attribute {
        Attribute::Deferrable(_) | Attribute::InitiallyDeferred(_) => {
            matches!(kind, PrimaryKey(_) | Unique(_) | Exclusion(_) | ForeignKey(_))
        }
        Attribute::Enforced(_) => matches!(kind, Check(_) | ForeignKey(_)),
        Attribute::NotValid => matches!(kind, Check(_) | ForeignKey(_) | NotNull { .. }),
        Attribute::NoInherit => matches!(kind, Check(_) | NotNull { .. }),
    }
}

fn spelling(attribute: Attribute) -> String {
    let words = ATTRIBUTES.iter().filter(|entry| entry.1 == attribute).flat_map(|entry| entry.0);
    words.map(|word| word.as_str()).collect::<Vec<_>>().join(" ")
}

fn attributes(p: &mut Parser) -> Result<Attributes> {
    let mut attributes = Attributes::default();
    while let (at, Some(attribute)) = (p.position(), p.eat_choice(ATTRIBUTES)) {
        let (before, now) = attributes.set(attribute, at)?;
        if before == Some(!now) {
            return Err(error!(SYNTAX_ERROR, "conflicting constraint properties").at(at));
        }
    }
    Ok(attributes)
}

pub fn new_constraint(name: Option<String>, kind: ConstraintKind, at: u32) -> Constraint {
    Constraint {
        name,
        kind,
        deferrable: false,
        initially_deferred: false,
        not_valid: false,
        no_inherit: false,
        enforced: true,
        at,
    }
}

pub fn at_table_constraint(p: &Parser) -> bool {
    p.at_any(&[CONSTRAINT, CHECK, NOT, UNIQUE, PRIMARY, FOREIGN])
        || (p.at(EXCLUDE) && (p.at_ahead(1, b'(') || p.at_ahead(1, USING)))
}

pub fn table_constraint(p: &mut Parser) -> Result<Constraint> {
    let at = p.position();
    let name = p.after(&[CONSTRAINT], name)?;
    let (title, kind) = if p.eat(CHECK) {
        ("CHECK", ConstraintKind::Check(p.parenthesized(expr)?))
    } else if p.eat_all(&[NOT, NULL]) {
        ("NOT NULL", ConstraintKind::NotNull { column: name::name(p)? })
    } else if p.eat_all(&[PRIMARY, KEY]) {
        ("PRIMARY KEY", ConstraintKind::PrimaryKey(table_key(p)?))
    } else if p.eat(UNIQUE) {
        ("UNIQUE", ConstraintKind::Unique(table_unique_key(p)?))
    } else if p.eat(EXCLUDE) {
        ("EXCLUDE", ConstraintKind::Exclusion(Box::new(exclusion(p)?)))
    } else {
        p.expect_all(&[FOREIGN, KEY])?;
        let columns = p.parenthesized(columns_and_period)?;
        ("FOREIGN KEY", references(p, columns)?)
    };
    let attributes_at = p.position();
    let attributes = attributes(p)?;
    let given = [
        attributes.is_deferrable().then_some(Attribute::Deferrable(true)),
        attributes.not_valid.and(Some(Attribute::NotValid)),
        attributes.no_inherit.and(Some(Attribute::NoInherit)),
        attributes.enforced.map(Attribute::Enforced),
    ];
    if let Some(unfit) = given.into_iter().flatten().find(|&attribute| !allows(&kind, attribute)) {
        let unfit = spelling(unfit);
        return Err(error!(FEATURE_NOT_SUPPORTED, "{title} constraints cannot be marked {unfit}").at(attributes_at));
    }
    let mut constraint = new_constraint(name, kind, at);
    attributes.apply(&mut constraint);
    Ok(constraint)
}

/// Parses what follows ALTER CONSTRAINT.
pub fn alter_constraint(p: &mut Parser) -> Result<AlterConstraint> {
    let name = name(p)?;
    if p.eat(INHERIT) {
        return Ok(AlterConstraint { name, deferral: None, enforced: None, inherit: Some(true) });
    }
    let at = p.position();
    let attributes = attributes(p)?;
    if attributes.not_valid.is_some() {
        return Err(error!(FEATURE_NOT_SUPPORTED, "constraints cannot be altered to be NOT VALID").at(at));
    }
    let deferral = match (attributes.deferrable, attributes.initially_deferred) {
        (None, None) => None,
        (_, Some(true)) => Some(Deferral::InitiallyDeferred),
        (Some(true), _) => Some(Deferral::InitiallyImmediate),
        _ => Some(Deferral::NotDeferrable),
    };
    Ok(AlterConstraint {
        name,
        deferral,
        enforced: attributes.enforced,
        inherit: attributes.no_inherit.and(Some(false)),
    })
}

fn table_unique_key(p: &mut Parser) -> Result<Key> {
    match index::nulls_not_distinct(p) {
        Some(_) if !p.at(b'(') => p.fail(),
        nulls => Ok(Key { nulls_not_distinct: nulls == Some(true), ..table_key(p)? }),
    }
}

fn table_key(p: &mut Parser) -> Result<Key> {
    if let Some(index) = p.after(&[USING, INDEX], name)? {
        return Ok(Key { using_index: Some(index), ..Key::default() });
    }
    p.expect(b'(')?;
    let columns = p.list(name)?;
    let without_overlaps = p.eat_all(&[WITHOUT, OVERLAPS]);
    p.expect(b')')?;
    Ok(Key { without_overlaps, ..key_clauses(p, columns)? })
}

fn exclusion(p: &mut Parser) -> Result<Exclusion> {
    let element = |p: &mut Parser| {
        let element = index::index_element(p)?;
        p.expect(WITH)?;
        Ok((element, if p.at(OPERATOR) { operator::operator(p)? } else { operator::qualified_symbol(p)? }))
    };
    Ok(Exclusion {
        access_method: p.after(&[USING], name)?,
        elements: p.parenthesized_list(element)?,
        key: key_clauses(p, Vec::new())?,
        predicate: p.after(&[WHERE], |p| p.parenthesized(expr))?,
    })
}

fn key_clauses(p: &mut Parser, columns: Vec<String>) -> Result<Key> {
    let include = p.after(&[INCLUDE], |p| p.parenthesized_list(name))?.unwrap_or_default();
    Ok(Key { include, ..key_storage(p, columns)? })
}

fn key_storage(p: &mut Parser, columns: Vec<String>) -> Result<Key> {
    let options = option::with_options(p)?;
    Ok(Key { columns, options, tablespace: p.after(&[USING, INDEX, TABLESPACE], name)?, ..Key::default() })
}

/// Also returns whether `PERIOD` comes before the last column.
fn columns_and_period(p: &mut Parser) -> Result<(Vec<String>, bool)> {
    let (mut columns, mut period) = (vec![name(p)?], false);
    while !period && p.eat(b',') {
        period = is_name(p.peek_ahead(1)) && p.eat(PERIOD);
        columns.push(name(p)?);
    }
    Ok((columns, period))
}

fn references(p: &mut Parser, (columns, period): (Vec<String>, bool)) -> Result<ConstraintKind> {
    p.expect(REFERENCES)?;
    let table = qualified_name(p)?;
    let (referenced_columns, referenced_period) =
        if p.at(b'(') { p.parenthesized(columns_and_period)? } else { Default::default() };
    let at = p.position();
    if p.eat_all(&[MATCH, PARTIAL]) {
        return Err(error!(FEATURE_NOT_SUPPORTED, "MATCH PARTIAL not yet implemented").at(at));
    }
    let match_full = !p.eat_all(&[MATCH, SIMPLE]) && p.eat_all(&[MATCH, FULL]);
    let (mut on_update, mut on_delete) = (None, None);
    loop {
        let at = p.position();
        if on_delete.is_none() && p.eat_all(&[ON, DELETE]) {
            on_delete = Some(referential_action(p)?);
        } else if on_update.is_none() && p.eat_all(&[ON, UPDATE]) {
            let (action, columns) = referential_action(p)?;
            if !columns.is_empty() {
                let action = if action == ReferentialAction::SetNull { "SET NULL" } else { "SET DEFAULT" };
                let problem = "is only supported for ON DELETE actions";
                return Err(error!(FEATURE_NOT_SUPPORTED, "a column list with {action} {problem}").at(at));
            }
            on_update = Some(action);
        } else {
            break;
        }
    }
    let on_update = on_update.unwrap_or(ReferentialAction::NoAction);
    let (on_delete, delete_set_columns) = on_delete.unwrap_or((ReferentialAction::NoAction, Vec::new()));
    let key = ForeignKey {
        columns,
        table,
        referenced_columns,
        period,
        referenced_period,
        match_full,
        on_update,
        on_delete,
        delete_set_columns,
    };
    Ok(ConstraintKind::ForeignKey(Box::new(key)))
}

fn referential_action(p: &mut Parser) -> Result<(ReferentialAction, Vec<String>)> {
    let sets_columns = p.at(SET);
    let action = p.expect_choice(&[
        (&[NO, ACTION], ReferentialAction::NoAction),
        (&[RESTRICT], ReferentialAction::Restrict),
        (&[CASCADE], ReferentialAction::Cascade),
        (&[SET, NULL], ReferentialAction::SetNull),
        (&[SET, DEFAULT], ReferentialAction::SetDefault),
    ])?;
    Ok((action, if sets_columns { p.optional_list(name)? } else { Vec::new() }))
}

/// Parses everything after a column's type. An attribute belongs to the constraint before it.
pub fn column_constraints(p: &mut Parser, column: &mut ColumnDefinition) -> Result<()> {
    constraints(p, column, |_| None)
}

/// Parses everything after a domain's base type. Its constraints have no attributes.
pub fn domain_constraints(p: &mut Parser, column: &mut ColumnDefinition) -> Result<()> {
    constraints(p, column, |attribute| {
        Some(match attribute {
            Attribute::Enforced(_) => {
                error!(INVALID_OBJECT_DEFINITION, "specifying constraint enforceability not supported for domains")
            }
            _ => error!(FEATURE_NOT_SUPPORTED, "specifying constraint deferrability not supported for domains"),
        })
    })
}

fn constraints(p: &mut Parser, column: &mut ColumnDefinition, refuse: fn(Attribute) -> Option<Error>) -> Result<()> {
    let mut attributes = Attributes::default();
    loop {
        let at = p.position();
        if p.eat(COLLATE) {
            if column.collation.replace(qualified_name(p)?).is_some() {
                return Err(error!(SYNTAX_ERROR, "multiple COLLATE clauses not allowed").at(at));
            }
        } else if let Some(attribute) = p.eat_choice(COLUMN_ATTRIBUTES) {
            if let Some(error) = refuse(attribute) {
                return Err(error.at(at));
            }
            let Some(last) = column.constraints.last_mut().filter(|last| allows(&last.kind, attribute)) else {
                return Err(error!(SYNTAX_ERROR, "misplaced {} clause", spelling(attribute)).at(at));
            };
            if attributes.set(attribute, at)?.0.is_some() {
                let pair = match attribute {
                    Attribute::Deferrable(_) => "DEFERRABLE/NOT DEFERRABLE",
                    Attribute::InitiallyDeferred(_) => "INITIALLY IMMEDIATE/DEFERRED",
                    _ => "ENFORCED/NOT ENFORCED",
                };
                return Err(error!(SYNTAX_ERROR, "multiple {pair} clauses not allowed").at(at));
            }
            attributes.apply(last);
        } else if p.at_any(&[CONSTRAINT, NOT, NULL, UNIQUE, PRIMARY, CHECK, DEFAULT, GENERATED, REFERENCES]) {
            let name = p.after(&[CONSTRAINT], name)?;
            let mut constraint = new_constraint(name, column_constraint(p, &column.name.name)?, at);
            constraint.no_inherit = allows(&constraint.kind, Attribute::NoInherit) && p.eat_all(&[NO, INHERIT]);
            column.constraints.push(constraint);
            attributes = Attributes::default();
        } else {
            return Ok(());
        }
    }
}

fn column_constraint(p: &mut Parser, column: &str) -> Result<ConstraintKind> {
    Ok(if p.eat_all(&[NOT, NULL]) {
        ConstraintKind::NotNull { column: column.into() }
    } else if p.eat(NULL) {
        ConstraintKind::Null
    } else if p.eat(UNIQUE) {
        let nulls_not_distinct = index::nulls_not_distinct(p) == Some(true);
        ConstraintKind::Unique(Key { nulls_not_distinct, ..key_storage(p, vec![column.into()])? })
    } else if p.eat_all(&[PRIMARY, KEY]) {
        ConstraintKind::PrimaryKey(key_storage(p, vec![column.into()])?)
    } else if p.eat(CHECK) {
        ConstraintKind::Check(p.parenthesized(expr)?)
    } else if p.eat(DEFAULT) {
        ConstraintKind::Default(operator::restricted_expr(p)?)
    } else if p.eat(GENERATED) {
        generated(p)?
    } else {
        references(p, (vec![column.into()], false))?
    })
}

/// Parses what follows GENERATED.
fn generated(p: &mut Parser) -> Result<ConstraintKind> {
    let (at, when) = (p.position(), sequence::generated_when(p)?);
    if !p.at_ahead(1, b'(') {
        return sequence::identity(p, when).map(ConstraintKind::Identity);
    }
    p.expect(AS)?;
    let expr = p.parenthesized(expr)?;
    let stored = !p.eat(VIRTUAL) && p.eat(STORED);
    if when != GeneratedWhen::Always {
        return Err(error!(SYNTAX_ERROR, "for a generated column, GENERATED ALWAYS must be specified").at(at));
    }
    Ok(ConstraintKind::Generated { expr, stored })
}

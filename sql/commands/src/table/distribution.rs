//! With segments: how a new table is distributed, and the rules that follow from that.

use tuplock_backend::{Backend, OneNodeFeature};
use tuplock_base::{Error, Result, Severity, bail, error};
use tuplock_catalog::distribution::Distribution;
use tuplock_catalog::tree::SystemColumn;
use tuplock_catalog::{Catalog, Column, Index, IndexKey, Policy, Relation};
use tuplock_syntax::ast::{self, ConstraintKind, DistributedBy, NamedOption};
use tuplock_types::parse_bool;

const APPEND_ONLY: [&str; 2] = ["appendonly", "appendoptimized"];
/// The options of an append-optimized table. They change only how Cloudberry stores it.
const STORAGE_OPTIONS: [&str; 5] = ["orientation", "compresstype", "compresslevel", "blocksize", "checksum"];

/// If the table is append-optimized, returns the statement without the clauses that make it so.
pub fn as_heap(backend: &Backend, table: &ast::NewTable) -> Option<ast::NewTable> {
    backend.engine.has_segments().then_some(())?;
    let is_own = |it: &NamedOption| APPEND_ONLY.contains(&&*it.name) || STORAGE_OPTIONS.contains(&&*it.name);
    let options = table.options.iter().filter(|it| !is_own(it)).cloned().collect();
    let access_method = table.access_method.clone().filter(|it| !is_append_method(it));
    Some(ast::NewTable { options, access_method, ..table.clone() })
}

fn is_append_method(name: &str) -> bool {
    matches!(name, "ao_row" | "ao_column")
}

fn is_append_optimized(table: &ast::NewTable) -> bool {
    let is_on = |it: &NamedOption| it.value.as_ref().is_none_or(|value| parse_bool(&value.to_string()) == Some(true));
    table.access_method.as_deref().is_some_and(is_append_method)
        || table.options.iter().any(|it| APPEND_ONLY.contains(&&*it.name) && is_on(it))
}

fn can_be_key(catalog: &Catalog, column: &Column) -> bool {
    let collator = catalog.collator(column.ty, column.collation());
    column.ty.has_equality() && collator.keeps_equality() && !column.is_generated()
}

/// Chooses the distribution of a table that already has its columns and parents.
pub fn choose(
    backend: &Backend,
    relation: &Relation,
    written: &ast::NewTable,
    constraints: &[ast::Constraint],
) -> Result<Option<Distribution>> {
    if !backend.engine.has_segments() {
        return match &written.distributed {
            Some(clause) => Err(error!(SYNTAX_ERROR, "syntax error at or near \"{}\"", clause.word).at(clause.at)),
            None => Ok(None),
        };
    }
    let name = SystemColumn::Segment.name();
    if relation.column_named(name).is_some() {
        bail!(DUPLICATE_COLUMN, "column name \"{name}\" conflicts with a system column name");
    }
    let keys = constraints.iter().filter_map(|it| match &it.kind {
        ConstraintKind::PrimaryKey(key) => Some(("PRIMARY KEY", &key.columns)),
        ConstraintKind::Unique(key) => Some(("UNIQUE constraint", &key.columns)),
        _ => None,
    });
    let (keys, catalog) = (keys.collect::<Vec<_>>(), backend.catalog());
    let parents = relation.parents.iter().filter_map(|it| catalog.relation(*it));
    let policy = match (&written.distributed, parents.clone().next()) {
        (Some(clause), _) => written_policy(backend, relation, &clause.by)?,
        (None, Some(parent)) => policy_in(relation, parent),
        (None, None) => default_policy(backend, relation, &keys)?,
    };
    for (kind, columns) in keys {
        if policy == Policy::Random {
            bail!(
                INVALID_TABLE_DEFINITION,
                "{} and DISTRIBUTED RANDOMLY are incompatible",
                kind.trim_end_matches(" constraint")
            );
        }
        if !policy.key().iter().all(|column| columns.contains(&relation.columns[*column].name)) {
            bail!(INVALID_TABLE_DEFINITION, "{kind} and DISTRIBUTED BY definitions are incompatible");
        }
    }
    parents.into_iter().try_for_each(|parent| require_policy_of(relation, &policy, parent))?;
    let inherited = catalog.relation(relation.parents.first().copied().unwrap_or_default());
    let append_optimized = is_append_optimized(written) || inherited.is_some_and(|it| it.is_append_optimized());
    Ok(Some(Distribution { policy, append_optimized }))
}

/// The parent's policy, in terms of the child's columns.
fn policy_in(child: &Relation, parent: &Relation) -> Policy {
    match parent.policy() {
        Policy::Hashed(key) => {
            Policy::Hashed(key.iter().filter_map(|it| child.column_named(&parent.columns[*it].name)).collect())
        }
        other => other.clone(),
    }
}

/// A statement finds the rows of a whole family by the key of the table that it names.
pub fn require_policy_of(child: &Relation, policy: &Policy, parent: &Relation) -> Result<()> {
    if parent.distribution.is_some() && *policy != policy_in(child, parent) {
        bail!(
            FEATURE_NOT_SUPPORTED,
            "distribution policy for \"{}\" must be the same as that for \"{}\"",
            child.name,
            parent.name
        );
    }
    Ok(())
}

fn written_policy(backend: &Backend, relation: &Relation, by: &DistributedBy) -> Result<Policy> {
    let names = match by {
        DistributedBy::Randomly => return Ok(Policy::Random),
        DistributedBy::Replicated => return Ok(Policy::Replicated),
        DistributedBy::Columns(names) => names,
    };
    let mut key = Vec::new();
    for name in names {
        let Some(position) = relation.column_named(name) else {
            bail!(UNDEFINED_COLUMN, "column \"{name}\" named in 'DISTRIBUTED BY' clause does not exist");
        };
        if key.contains(&position) {
            bail!(DUPLICATE_COLUMN, "duplicate column in DISTRIBUTED BY clause");
        }
        if !can_be_key(&backend.catalog(), &relation.columns[position]) {
            return Err(Error::unsupported(format_args!("column \"{name}\" as a distribution key")));
        }
        key.push(position);
    }
    Ok(Policy::Hashed(key))
}

fn default_policy(backend: &Backend, relation: &Relation, keys: &[(&str, &Vec<String>)]) -> Result<Policy> {
    if let Some((_, first)) = keys.first() {
        let common: Vec<String> =
            first.iter().filter(|name| keys.iter().all(|(_, key)| key.contains(name))).cloned().collect();
        if common.is_empty() {
            bail!(INVALID_TABLE_DEFINITION, "UNIQUE or PRIMARY KEY definitions are incompatible with each other");
        }
        return written_policy(backend, relation, &DistributedBy::Columns(common));
    }
    let Some((position, column)) = relation.live_columns().find(|(_, it)| can_be_key(&backend.catalog(), it)) else {
        return Ok(Policy::Random);
    };
    let notice = Error::notice(format!(
        "Table doesn't have 'DISTRIBUTED BY' clause -- Using column named '{}' as the Apache Cloudberry data \
         distribution key for this table.",
        column.name
    ));
    backend.notice(notice.hint(
        "The 'DISTRIBUTED BY' clause determines the distribution of data. Make sure column(s) chosen are the optimal \
         data distribution key to minimize skew.",
    ));
    Ok(Policy::Hashed(vec![position]))
}

/// Each segment checks only its own rows, so rows that could collide must be on one segment. `label` is the index's.
pub fn require_local_uniqueness(catalog: &Catalog, table: &Relation, index: &Index, label: &str) -> Result<()> {
    if index.is_exclusion() && table.distribution.is_some() {
        return Err(Error::unsupported("an exclusion constraint with segments"));
    }
    let Some(distribution) = table.distribution.as_ref().filter(|_| index.unique) else { return Ok(()) };
    let kind = match label {
        "pkey" => "PRIMARY KEY definition",
        "key" => "UNIQUE constraint",
        _ => "UNIQUE index",
    };
    if distribution.policy == Policy::Random {
        bail!(INVALID_TABLE_DEFINITION, "{kind} and DISTRIBUTED RANDOMLY are incompatible");
    }
    // Values that such a collation calls equal have different hashes.
    let is_loose = |key: &IndexKey| {
        key.expr.as_row_column().is_some_and(|it| distribution.policy.key().contains(&it))
            && key.collation.is_some_and(|it| !catalog.collator(key.expr.ty, it).keeps_equality())
    };
    if index.keys.iter().any(is_loose) {
        return Err(Error::unsupported("a unique index with a nondeterministic collation on a distribution key"));
    }
    let is_missing = |column: &&usize| !index.keys.iter().any(|key| key.expr.as_row_column() == Some(**column));
    let Some(column) = distribution.policy.key().iter().find(is_missing) else { return Ok(()) };
    Err(error!(INVALID_TABLE_DEFINITION, "{kind} must contain all columns in the table's distribution key").detail(
        format!("Distribution key column \"{}\" is not included in the constraint.", table.columns[*column].name),
    ))
}

/// Fails if the column is in the distribution key, since rows would have to move.
pub fn require_no_key(table: &Relation, column: usize) -> Result<()> {
    if table.policy().key().contains(&column) {
        return Err(Error::unsupported("dropping or changing a column of the distribution key"));
    }
    Ok(())
}

/// The constraint as a cluster keeps it, where that differs.
pub fn constraint(backend: &Backend, written: &ast::Constraint) -> Result<Option<ast::Constraint>> {
    match written.kind {
        _ if !backend.engine.has_segments() => Ok(None),
        ConstraintKind::ForeignKey(_) if written.enforced => {
            let warning = error!(
                FEATURE_NOT_SUPPORTED,
                "referential integrity (FOREIGN KEY) constraints are not supported in Greenplum Database, will not be enforced"
            );
            backend.notice(warning.severity(Severity::Warning));
            Ok(Some(ast::Constraint { enforced: false, not_valid: true, ..written.clone() }))
        }
        ConstraintKind::PrimaryKey(_) | ConstraintKind::Unique(_)
            if written.deferrable || written.initially_deferred =>
        {
            OneNodeFeature::DeferrableUnique.require(backend).map(|()| None)
        }
        _ => Ok(None),
    }
}

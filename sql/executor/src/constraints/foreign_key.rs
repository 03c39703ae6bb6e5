//! Foreign keys, enforced by ordinary queries as on PostgreSQL.
//!
//! A new reference runs `SELECT ... FOR KEY SHARE` on the referenced row. That lock keeps the key from changing until
//! the transaction ends, and it is why inserting a child row blocks `SELECT FOR UPDATE` of its parent.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::{Backend, ReadView};
use tuplock_base::{Error, Oid, Result, SqlState, Tid, error};
use tuplock_catalog::{Catalog, Constraint, ForeignKey, ReferentialAction, Relation, locks};
use tuplock_syntax::quote_identifier;
use tuplock_types::{Datum, Type};

use crate::prepared::run_internal;
use crate::table::{Table, any_row, describe_key};

/// A foreign key with both its tables.
struct Link<'a> {
    backend: &'a Rc<Backend>,
    catalog: Rc<Catalog>,
    name: &'a str,
    key: &'a ForeignKey,
    child: Arc<Relation>,
    parent: Arc<Relation>,
}

/// Checks a row that was inserted, or whose foreign key has changed.
pub async fn check(backend: &Rc<Backend>, constraint: &Constraint, tid: Tid, values: &[Datum]) -> Result<()> {
    let link = Link::new(backend, constraint)?;
    if !Table::open(backend, &link.child)?.is_live(tid) {
        return Ok(());
    }
    if values.iter().any(Datum::is_null) {
        // The referenced table is opened even so, for a moment.
        backend.lock_relation(link.parent.oid, locks::SELECT_FOR).await?;
        backend.unlock_relation(link.parent.oid, locks::SELECT_FOR);
        return link.check_nulls(values);
    }
    backend.lock_relation(link.parent.oid, locks::SELECT_FOR).await?;
    let link = Link::new(backend, constraint)?;
    // A partition that is being detached must not count, however old the transaction's snapshot is.
    let view = if link.parent.is_partitioned() { Backend::latest_view } else { Backend::view };
    if link.parent_has(link.child_parameters(values), view).await? { Ok(()) } else { Err(link.not_present(values)) }
}

/// Runs the key's action after a referenced key was deleted, or updated to `new`.
pub async fn act(backend: &Rc<Backend>, constraint: &Constraint, old: &[Datum], new: Option<&[Datum]>) -> Result<()> {
    use ReferentialAction::*;
    let key = Link::new(backend, constraint)?.key;
    let action = if new.is_some() { key.on_update } else { key.on_delete };
    backend
        .lock_relation(
            constraint.table,
            if matches!(action, NoAction | Restrict) { locks::SELECT_FOR } else { locks::WRITE },
        )
        .await?;
    let link = Link::new(backend, constraint)?;
    let child = link.name_of(&link.child);
    let set = |value: &dyn Fn(usize) -> String| {
        let columns = if new.is_some() { &key.columns } else { &key.set_on_delete };
        let items = columns
            .iter()
            .enumerate()
            .map(|(n, column)| format!("{} = {}", quoted(&link.child, *column), value(n + 1)));
        format!("UPDATE {child} SET {}", items.collect::<Vec<_>>().join(", "))
    };
    let (change, values) = match (action, new) {
        (NoAction | Restrict, _) => return link.restrict(old, action).await,
        (Cascade, None) => (format!("DELETE FROM {child}"), old.to_vec()),
        (Cascade, Some(new)) => (set(&|number| format!("${number}")), [new, old].concat()),
        (SetNull, _) => (set(&|_| "NULL".into()), old.to_vec()),
        (SetDefault, _) => (set(&|_| "DEFAULT".into()), old.to_vec()),
    };
    let text = format!("{change} WHERE {}", link.child_condition(values.len() - old.len()));
    if run_internal(backend, link.child.owner, &text, link.parent_parameters(&values), newest_rows).await?.is_some() {
        let (parent, name, child) = (&link.parent.name, link.name, &link.child.name);
        return Err(error!(
            INTERNAL_ERROR,
            "referential integrity query on \"{parent}\" from constraint \"{name}\" on \"{child}\" gave unexpected result"
        )
        .hint("This is most likely due to a rule having rewritten the query."));
    }
    // The default may be the very key that is gone.
    if action == SetDefault { link.restrict(old, NoAction).await } else { Ok(()) }
}

/// Checks all rows of a table with one query. It locks none: the caller's table locks keep them from changing.
pub async fn validate(backend: &Rc<Backend>, constraint: &Constraint) -> Result<()> {
    let link = Link::new(backend, constraint)?;
    if link.key.has_period {
        return validate_each_row(&link).await;
    }
    let (child, parent) = (link.name_of(&link.child), link.name_of(&link.parent));
    let own: Vec<String> = link.key.columns.iter().map(|it| format!("fk.{}", quoted(&link.child, *it))).collect();
    let referenced: Vec<String> =
        link.key.referenced_columns.iter().map(|it| format!("pk.{}", quoted(&link.parent, *it))).collect();
    let on: Vec<String> =
        referenced.iter().zip(&own).enumerate().map(|(position, (a, b))| link.equality(position, a, b)).collect();
    let present: Vec<String> = own.iter().map(|it| format!("{it} IS NOT NULL")).collect();
    let text = format!(
        "SELECT {} FROM {child} fk LEFT OUTER JOIN {parent} pk ON ( {}) WHERE {} IS NULL AND ({})",
        own.join(", "),
        on.join(" AND "),
        referenced[0],
        present.join(if link.key.match_full { " OR " } else { " AND " }),
    );
    let row =
        run_internal(backend, tuplock_catalog::bootstrap::SUPERUSER, &text, Vec::new(), Backend::latest_view).await?;
    let Some(values) = &row else { return Ok(()) };
    link.check_nulls(values)?;
    Err(link.not_present(values))
}

/// No join can tell whether a period is covered, so each row is checked as a new one would be.
async fn validate_each_row(link: &Link<'_>) -> Result<()> {
    let check = async |row: &[Datum]| {
        let values: Vec<Datum> = link.key.columns.iter().map(|it| row[*it].clone()).collect();
        link.check_nulls(&values)?;
        if values.iter().any(Datum::is_null) || link.parent_has(link.child_parameters(&values), Backend::view).await? {
            return Ok(false);
        }
        Err(link.not_present(&values))
    };
    // The partitions are checked for their own constraints.
    if link.child.has_heap() { any_row(link.backend, &link.child, check).await.map(drop) } else { Ok(()) }
}

/// Fails if any row refers to a partition that is to be detached. `constraint` is the key's child for that partition.
pub async fn require_no_reference(backend: &Rc<Backend>, constraint: &Constraint) -> Result<()> {
    let link = Link::new(backend, constraint)?;
    let own: Vec<String> = link.key.columns.iter().map(|it| format!("fk.{}", quoted(&link.child, *it))).collect();
    let referenced = link.key.referenced_columns.iter().map(|it| format!("pk.{}", quoted(&link.parent, *it)));
    let on: Vec<String> =
        referenced.zip(&own).enumerate().map(|(position, (a, b))| link.equality(position, &a, b)).collect();
    let (child, parent) = (link.name_of(&link.child), link.name_of(&link.parent));
    let text = format!("SELECT {} FROM {child} fk JOIN {parent} pk ON ( {})", own.join(", "), on.join(" AND "));
    let row =
        run_internal(backend, tuplock_catalog::bootstrap::SUPERUSER, &text, Vec::new(), Backend::latest_view).await?;
    let Some(values) = &row else { return Ok(()) };
    let error = error!(
        FOREIGN_KEY_VIOLATION,
        "removing partition \"{}\" violates foreign key constraint \"{}\"", link.parent.name, link.name
    );
    let key = link.describe(&link.child, &link.key.columns, values);
    Err(link.violation(error, format!("{key} is still referenced from table \"{}\".", link.child.name)))
}

/// Whether an index on one type can be searched for a value of the other, with no cast.
pub fn share_operators(a: Type, b: Type) -> bool {
    a.compares_directly_with(b) || [a, b].iter().all(|it| [Type::DATE, Type::TIMESTAMP, Type::TIMESTAMPTZ].contains(it))
}

/// Under REPEATABLE READ, a referencing row that is too new for the transaction's snapshot must still be found.
/// Changing it is then a serialization failure.
fn newest_rows(backend: &Backend) -> Result<ReadView> {
    Ok(ReadView { crosscheck: backend.transaction.snapshot(), ..backend.latest_view()? })
}

impl<'a> Link<'a> {
    fn new(backend: &'a Rc<Backend>, constraint: &'a Constraint) -> Result<Link<'a>> {
        let key = constraint.as_foreign_key().ok_or_else(|| error!(INTERNAL_ERROR, "not a foreign key"))?;
        let catalog = backend.catalog();
        let (child, parent) = (catalog.open(constraint.table)?.clone(), catalog.open(key.referenced)?.clone());
        Ok(Link { backend, catalog, name: &constraint.name, key, child, parent })
    }

    fn child_parameters(&self, values: &[Datum]) -> Vec<(Type, Datum)> {
        self.key.columns.iter().map(|it| self.child.columns[*it].ty).zip(values.iter().cloned()).collect()
    }

    /// One key of the referenced table, or a new one and an old one.
    fn parent_parameters(&self, values: &[Datum]) -> Vec<(Type, Datum)> {
        self.key
            .referenced_columns
            .iter()
            .cycle()
            .map(|it| self.parent.columns[*it].ty)
            .zip(values.iter().cloned())
            .collect()
    }

    /// Compares one column of the key as the referenced table's index does, whatever the types would otherwise pick.
    fn equality(&self, position: usize, parent: &str, child: &str) -> String {
        let own = self.child.columns[self.key.columns[position]].ty;
        let referenced = self.parent.columns[self.key.referenced_columns[position]].ty;
        if self.key.has_period && position + 1 == self.key.columns.len() {
            return format!("{parent} OPERATOR(pg_catalog.&&) {child}");
        }
        let schema =
            self.catalog.schema_of_entry(referenced.base().oid()).filter(|_| referenced.base().element().is_none());
        let schema = quote_identifier(schema.map_or("pg_catalog", |it| self.catalog.name_of(it)));
        let cast =
            if share_operators(own, referenced) { String::new() } else { format!("::{schema}.{}", referenced.name()) };
        format!("{parent} OPERATOR({schema}.=) {child}{cast}{}", self.collate(position))
    }

    /// Where two columns meet that both have a collation of their own, that of the referenced one decides.
    fn collate(&self, position: usize) -> String {
        let own = self.child.columns[self.key.columns[position]].collation();
        let referenced = self.parent.columns[self.key.referenced_columns[position]].collation();
        let chosen = (own != referenced && own != Oid::INVALID).then(|| self.catalog.collation(referenced)).flatten();
        chosen.map_or_else(String::new, |it| {
            format!(" COLLATE {}.{}", quote_identifier(self.catalog.name_of(it.schema)), quote_identifier(&it.name))
        })
    }

    /// Its parameters come after the first `skipped`.
    fn child_condition(&self, skipped: usize) -> String {
        let terms = self
            .key
            .columns
            .iter()
            .enumerate()
            .map(|(n, it)| self.equality(n, &format!("${}", skipped + n + 1), &quoted(&self.child, *it)));
        terms.collect::<Vec<_>>().join(" AND ")
    }

    fn parent_condition(&self) -> String {
        let terms = self
            .key
            .referenced_columns
            .iter()
            .enumerate()
            .map(|(n, it)| self.equality(n, &quoted(&self.parent, *it), &format!("${}", n + 1)));
        terms.collect::<Vec<_>>().join(" AND ")
    }

    /// Locks the referenced rows that overlap the key in the parameters, and yields their periods as `r`.
    fn parent_periods(&self) -> String {
        let period = quoted(&self.parent, self.key.referenced_columns[self.key.columns.len() - 1]);
        let (parent, condition) = (self.name_of(&self.parent), self.parent_condition());
        format!("(SELECT {period} AS r FROM {parent} x WHERE {condition} FOR KEY SHARE OF x) x1")
    }

    async fn parent_has(&self, parameters: Vec<(Type, Datum)>, view: fn(&Backend) -> Result<ReadView>) -> Result<bool> {
        if !self.key.has_period {
            return self.finds(&self.parent, self.parent_condition(), parameters, view).await;
        }
        let (periods, last) = (self.parent_periods(), parameters.len());
        let text = format!("SELECT 1 FROM {periods} HAVING ${last} OPERATOR(pg_catalog.<@) pg_catalog.range_agg(x1.r)");
        Ok(run_internal(self.backend, self.parent.owner, &text, parameters, view).await?.is_some())
    }

    async fn finds(
        &self,
        table: &Relation,
        condition: String,
        parameters: Vec<(Type, Datum)>,
        view: fn(&Backend) -> Result<ReadView>,
    ) -> Result<bool> {
        let text = format!("SELECT 1 FROM {} x WHERE {condition} FOR KEY SHARE OF x", self.name_of(table));
        Ok(run_internal(self.backend, table.owner, &text, parameters, view).await?.is_some())
    }

    /// A key covers a table's partitions, but not its other children.
    fn name_of(&self, table: &Relation) -> String {
        let only = if table.is_partitioned() { "" } else { "ONLY " };
        format!("{only}{}.{}", in_quotes(self.catalog.name_of(table.schema)), in_quotes(&table.name))
    }

    /// Fails if a row still refers to a key that is gone.
    async fn restrict(&self, old: &[Datum], action: ReferentialAction) -> Result<()> {
        let mut condition = self.child_condition(0);
        if self.key.has_period {
            // It is enough that other rows now cover the part of each referencing period that was lost.
            let (period, last, periods) =
                (quoted(&self.child, self.key.columns[old.len() - 1]), old.len(), self.parent_periods());
            condition += &format!(
                " AND NOT coalesce(({period} OPERATOR(pg_catalog.*) ${last}) OPERATOR(pg_catalog.<@) \
                 (SELECT pg_catalog.range_agg(r) FROM {periods}), false)"
            );
        } else if action == ReferentialAction::NoAction
            && self.parent_has(self.parent_parameters(old), newest_rows).await?
        {
            // With NO ACTION it is enough that some row has the key now.
            return Ok(());
        }
        if !self.finds(&self.child, condition, self.parent_parameters(old), newest_rows).await? {
            return Ok(());
        }
        let (code, what, still) = match action {
            ReferentialAction::Restrict => (SqlState::RESTRICT_VIOLATION, "RESTRICT setting of ", ""),
            _ => (SqlState::FOREIGN_KEY_VIOLATION, "", "still "),
        };
        let (parent, child, name) = (&self.parent.name, &self.child.name, self.name);
        let message = format!(
            "update or delete on table \"{parent}\" violates {what}foreign key constraint \"{name}\" on table \"{child}\""
        );
        let key = self.describe(&self.parent, &self.key.referenced_columns, old);
        Err(self.violation(Error::new(code, message), format!("{key} is {still}referenced from table \"{child}\".")))
    }

    fn check_nulls(&self, values: &[Datum]) -> Result<()> {
        if self.key.match_full && values.iter().any(Datum::is_null) && !values.iter().all(Datum::is_null) {
            return Err(self.violation(
                self.bad_reference(),
                "MATCH FULL does not allow mixing of null and nonnull key values.".into(),
            ));
        }
        Ok(())
    }

    fn not_present(&self, values: &[Datum]) -> Error {
        let key = self.describe(&self.child, &self.key.columns, values);
        self.violation(self.bad_reference(), format!("{key} is not present in table \"{}\".", self.parent.name))
    }

    fn bad_reference(&self) -> Error {
        error!(
            FOREIGN_KEY_VIOLATION,
            "insert or update on table \"{}\" violates foreign key constraint \"{}\"", self.child.name, self.name
        )
    }

    fn violation(&self, error: Error, detail: String) -> Error {
        error.detail(detail).table(self.catalog.name_of(self.child.schema), &self.child.name).constraint(self.name)
    }

    fn describe(&self, table: &Relation, columns: &[usize], values: &[Datum]) -> String {
        let parts = columns
            .iter()
            .zip(values)
            .map(|(it, value)| (table.columns[*it].name.clone(), table.columns[*it].ty, value));
        describe_key(self.backend, table, parts).unwrap_or_else(|| "Key".into())
    }
}

/// The name is always in quotes, as PostgreSQL shows these queries in the context of an error.
fn quoted(table: &Relation, column: usize) -> String {
    in_quotes(&table.columns[column].name)
}

fn in_quotes(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

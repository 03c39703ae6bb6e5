//! The rows of `pg_event_trigger_ddl_commands()` and `pg_event_trigger_dropped_objects()`.

use tuplock_backend::journal::Entry;
use tuplock_base::Oid;
use tuplock_catalog::object::is_temporary_schema;
use tuplock_catalog::{Catalog, Namespace, Object, Part, RelationKind};
use tuplock_syntax::ast::{GrantObjects, RelationChange, Statement, TypeChange};

use crate::drop::{Doomed, Target};
use crate::identity::Identity;
use crate::lookup::noun;

pub struct Command {
    pub tag: &'static str,
    pub kind: String,
    /// `GRANT` and `REVOKE` name only a kind.
    pub object: Option<Identity>,
}

pub struct Dropped {
    pub object: Identity,
    /// The command has named it.
    pub is_original: bool,
    /// It only used something that is dropped, and was no part of it.
    pub is_normal: bool,
}

impl Dropped {
    pub(super) fn address(&self) -> (Oid, Oid, i64) {
        (self.object.class, self.object.oid, self.object.column)
    }
}

/// Users know a composite type as a type, and not as a relation.
fn identity(catalog: &Catalog, object: &Object) -> Identity {
    let composite = object.as_relation().filter(|it| it.is_composite_type()).and_then(|it| it.row_type());
    composite.map_or_else(|| Identity::of(catalog, object), |ty| Identity::of_type(catalog, ty))
}

/// Lists the commands into which PostgreSQL splits a statement. `named` is the relation or type that it alters.
pub fn commands(catalog: &Catalog, statement: &Statement, named: Option<Oid>, journal: &[Entry]) -> Vec<Command> {
    let tag = statement.tag();
    let command = |tag, object: Identity| Command { tag, kind: object.kind.clone(), object: Some(object) };
    let touched = || journal.iter().filter_map(|(oid, part)| Some((catalog.get(*oid)?, *part)));
    let created = || touched().filter(|it| it.1.is_none()).map(|it| it.0);
    let each = |tag, noun: &'static str| {
        created().filter(move |it| it.noun() == noun).map(move |it| command(tag, identity(catalog, it)))
    };
    let between_sequences = |inner: Vec<Command>| -> Vec<Command> {
        each("CREATE SEQUENCE", "sequence").chain(inner).chain(each("ALTER SEQUENCE", "sequence")).collect()
    };
    match statement {
        _ if tag.starts_with("DROP ") => Vec::new(),
        Statement::Grant(it) => {
            let ending = if matches!(it.objects, GrantObjects::Future { .. }) { "S" } else { "" };
            vec![Command { tag, kind: noun(it.kind).to_uppercase() + ending, object: None }]
        }
        Statement::CreateTable(_) => {
            let has_foreign_key =
                created().any(|it| it.as_constraint().is_some_and(|it| it.as_foreign_key().is_some()));
            let altered = each("ALTER TABLE", "table").filter(|_| has_foreign_key);
            let is_own = |it: &Command| {
                it.object.as_ref().and_then(|it| catalog.relation(it.oid)).is_some_and(|it| it.parents.is_empty())
            };
            between_sequences(
                each(tag, "table")
                    .chain(each(tag, "foreign table"))
                    .chain(each("CREATE INDEX", "index").filter(is_own))
                    .chain(altered)
                    .collect(),
            )
        }
        Statement::AlterRelation(it) if let RelationChange::RenameColumn { to, .. } = &it.change => {
            let column = |table: &Object| Identity::of_column(catalog, table, table.as_relation()?.column_named(to)?);
            named.and_then(|oid| column(catalog.get(oid)?)).map(|it| command(tag, it)).into_iter().collect()
        }
        Statement::AlterRelation(it) if let RelationChange::RenameConstraint { to, .. } = &it.change => {
            let renamed = named.and_then(|table| catalog.find(Namespace::Constraints(table), to));
            renamed.map(|it| command(tag, identity(catalog, it))).into_iter().collect()
        }
        Statement::AlterType(it) if matches!(it.change, TypeChange::Attributes(..)) => named
            .and_then(|oid| catalog.get(oid))
            .map(|it| command(tag, Identity::of(catalog, it)))
            .into_iter()
            .collect(),
        Statement::AlterRelation(_) | Statement::AlterType(_) | Statement::Refresh(_) => between_sequences(
            named.and_then(|oid| catalog.get(oid)).map(|it| command(tag, identity(catalog, it))).into_iter().collect(),
        ),
        Statement::Reindex(_) => {
            let mut indexes: Vec<_> = touched().map(|it| it.0).filter(|it| it.noun() == "index").collect();
            indexes.sort_by_key(|it| it.oid());
            indexes.dedup_by_key(|it| it.oid());
            indexes.into_iter().map(|it| command(tag, identity(catalog, it))).collect()
        }
        _ => {
            let subject = touched().find(|it| !it.0.as_schema().is_some_and(|it| is_temporary_schema(it)));
            let subject = subject.and_then(|(object, part)| match part {
                Some(Part::Comment(Some(position))) => Identity::of_column(catalog, object, position),
                _ => Some(identity(catalog, object)),
            });
            subject.map(|it| command(tag, it)).into_iter().collect()
        }
    }
}

pub fn dropped(catalog: &Catalog, doomed: &[Doomed], named: &[Target]) -> Vec<Dropped> {
    let mut all = Vec::new();
    for Doomed { target, needs_cascade } in doomed {
        let (Target::Object(oid) | Target::Column(oid, _) | Target::Default(oid, _)) = *target;
        let Some(whole) = catalog.get(oid) else { continue };
        let object = match *target {
            Target::Object(_) => Some(identity(catalog, whole)),
            Target::Column(_, position) => Identity::of_column(catalog, whole, position),
            Target::Default(_, position) => Identity::of_default(catalog, whole, position),
        };
        let Some(mut object) = object else { continue };
        if let Some(trigger) = whole.as_trigger().and_then(|it| catalog.get(it.table)) {
            object.schema = Identity::of(catalog, trigger).schema;
        }
        all.push(Dropped { object, is_original: named.contains(target), is_normal: needs_cascade.is_some() });
        let parts = parts(catalog, whole, *target).into_iter();
        let is_user = |part: &Identity| part.kind == "rule" && needs_cascade.is_some();
        all.extend(parts.map(|object| Dropped { is_original: false, is_normal: is_user(&object), object }));
    }
    all
}

/// What has a row of its own in PostgreSQL's catalogs, and is only a part of the target here.
fn parts(catalog: &Catalog, object: &Object, target: Target) -> Vec<Identity> {
    let (relation, mut parts) = (object.as_relation(), Vec::new());
    if let (Target::Object(_), Some((ty, _))) = (target, object.defined_type()) {
        parts.extend(relation.map(|it| {
            if it.is_composite_type() { Identity::of(catalog, object) } else { Identity::of_type(catalog, ty) }
        }));
        parts.extend(ty.array().map(|it| Identity::of_type(catalog, it)));
    }
    let Some(relation) = relation else { return parts };
    let is_dropped =
        |position| target == Target::Object(relation.oid) || target == Target::Column(relation.oid, position);
    let with_default = relation.live_columns().filter(|(position, it)| {
        is_dropped(*position) && it.default.as_ref().is_some_and(|it| it.expression().is_some())
    });
    parts.extend(with_default.filter_map(|(position, _)| Identity::of_default(catalog, object, position)));
    let has_query = matches!(relation.kind, RelationKind::View(_) | RelationKind::MaterializedView { .. });
    parts.extend((has_query && target == Target::Object(relation.oid)).then(|| Identity::of_query(catalog, relation)));
    parts
}

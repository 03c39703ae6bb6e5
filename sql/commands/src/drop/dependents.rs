//! What depends on what. It is worked out from the objects themselves, so there is no second record to keep true.

use std::collections::{BTreeMap, BTreeSet};

use tuplock_analyze::bind::relies_on_primary_key;
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, error};
use tuplock_catalog::data_type::definer;
use tuplock_catalog::tree::{Node, SystemColumn};
use tuplock_catalog::{Catalog, ColumnDefault, Constraint, ConstraintKind, NameScope, Object, Relation, RelationKind};
use tuplock_lockmgr::LockMode;
use tuplock_types::Type;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Object(Oid),
    Column(Oid, usize),
    /// The default of a column.
    Default(Oid, usize),
}

pub struct Doomed {
    pub target: Target,
    /// What it depends on, if it goes only because of `CASCADE`.
    pub needs_cascade: Option<Target>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bond {
    /// The dependent is a part of the other object, and is dropped with it even without `CASCADE`.
    Part,
    /// The dependent uses the other object.
    User,
}

enum Visit {
    /// Visits an object. The second value is what it uses, unless it is a target of the `DROP` or a part.
    Enter(Target, Option<Target>),
    Leave(Target),
}

/// The targets and all that depends on them, each before its own dependents. Each is locked before those are sought.
///
/// The search is depth first and takes the newest dependent first. That gives PostgreSQL's order of locks, and of lines
/// in a message.
pub async fn find(backend: &Backend, targets: &[Target], mode: LockMode) -> Result<Vec<Doomed>> {
    let (mut doomed, mut causes) = (Vec::new(), BTreeMap::<Target, Option<Target>>::new());
    let mut pending: Vec<_> = targets.iter().rev().map(|target| Visit::Enter(*target, None)).collect();
    while let Some(visit) = pending.pop() {
        let (target, cause) = match visit {
            Visit::Enter(target, cause) => (target, cause),
            Visit::Leave(target) => {
                doomed.push(target);
                continue;
            }
        };
        if let Some(first) = causes.get_mut(&target) {
            *first = cause.and(*first);
            continue;
        }
        lock(backend, target, mode).await?;
        let catalog = backend.catalog();
        if matches!(target, Target::Object(oid) if catalog.get(oid).is_none()) {
            continue;
        }
        causes.insert(target, cause);
        pending.push(Visit::Leave(target));
        let found = dependents(&catalog, target).into_iter();
        pending.extend(found.map(|(it, bond)| Visit::Enter(it, (bond == Bond::User).then_some(target))));
    }
    let mut doomed: Vec<_> =
        doomed.into_iter().rev().map(|target| Doomed { target, needs_cascade: causes[&target] }).collect();
    for target in targets {
        if let Some(owner) = required_by(&backend.catalog(), *target).filter(|owner| !causes.contains_key(owner)) {
            let (target, owner) = (describe(backend, *target), describe(backend, owner));
            return Err(error!(DEPENDENT_OBJECTS_STILL_EXIST, "cannot drop {target} because {owner} requires it")
                .hint(format!("You can drop {owner} instead.")));
        }
    }
    // A column or its default is not worth naming when its whole table goes.
    for entry in &mut doomed {
        let (Target::Column(table, column) | Target::Default(table, column)) = entry.target else { continue };
        let is_default_of_doomed =
            entry.target != Target::Column(table, column) && causes.contains_key(&Target::Column(table, column));
        entry.needs_cascade.take_if(|_| is_default_of_doomed || causes.contains_key(&Target::Object(table)));
    }
    Ok(doomed)
}

async fn lock(backend: &Backend, target: Target, mode: LockMode) -> Result<()> {
    let (Target::Object(oid) | Target::Column(oid, _) | Target::Default(oid, _)) = target;
    let Some(object) = backend.catalog().get(oid).cloned() else { return Ok(()) };
    match object {
        Object::Relation(_) => backend.lock_relation(oid, mode).await?,
        _ => backend.lock(backend.object_tag(object.namespace(), oid), mode).await?,
    }
    let own_type = object.defined_type().filter(|_| target == Target::Object(oid)).map(|it| it.0);
    for ty in own_type.into_iter().flat_map(|ty| [ty].into_iter().chain(ty.array())) {
        backend.lock(backend.type_tag(ty), mode).await?;
    }
    Ok(())
}

/// The object that a target is an inner part of, and without which it cannot be dropped.
fn required_by(catalog: &Catalog, target: Target) -> Option<Target> {
    let Target::Object(oid) = target else { return None };
    if let Some(ty) = catalog.get(oid).and_then(Object::made_for) {
        return Some(Target::Object(catalog.get(ty).and_then(Object::made_for).unwrap_or(ty)));
    }
    if let Some(wrapper) = catalog.auxiliary(oid).and_then(|it| it.as_wrapper()) {
        return wrapper.extension.map(Target::Object);
    }
    if let Some(Object::Trigger(trigger)) = catalog.get(oid) {
        return trigger.parent.map(Target::Object);
    }
    if let Some(parent) = catalog.relation(oid).filter(|it| it.as_index().is_some()).and_then(|it| it.parents.first()) {
        return Some(Target::Object(*parent));
    }
    if let Some(constraint) = catalog.constraint_of_index(oid) {
        return Some(Target::Object(constraint.oid));
    }
    let (table, column) = catalog.relation(oid)?.as_sequence()?.owned_by?;
    let is_identity = matches!(catalog.relation(table)?.columns[column].default, Some(ColumnDefault::Identity { sequence, .. }) if sequence == oid);
    is_identity.then_some(Target::Column(table, column))
}

/// An object or one column of it, which others may need.
#[derive(Clone, Copy)]
struct Need<'a> {
    object: &'a Object,
    column: Option<usize>,
}

impl Need<'_> {
    /// The oids by which an expression can name the object.
    fn oids(self) -> impl Iterator<Item = Oid> {
        let types = self.object.defined_type().into_iter().flat_map(|(ty, _)| [Some(ty), ty.array()]).flatten();
        [self.object.oid()].into_iter().chain(types.map(Type::oid))
    }

    /// The table, if the object is its primary key.
    fn keyed_table(self) -> Option<Oid> {
        self.object.as_constraint().filter(|it| matches!(it.kind, ConstraintKind::PrimaryKey { .. })).map(|it| it.table)
    }

    /// A superset of the objects that need this one, oldest first.
    fn candidates(self, catalog: &Catalog) -> Vec<&Object> {
        let mut oids: BTreeSet<Oid> = self.oids().flat_map(|oid| catalog.referrer_oids(oid)).collect();
        let others = match self.keyed_table() {
            Some(table) => catalog.referrers(table).collect(),
            None => Vec::from_iter(self.object.as_extension().into_iter().flat_map(|_| catalog.local.iter())),
        };
        oids.extend(others.into_iter().filter(|it| self.is_used_by(it)).map(Object::oid));
        oids.into_iter().filter_map(|oid| catalog.get(oid)).collect()
    }

    fn is_extension_of(self, user: &Object) -> bool {
        self.object.as_extension().is_some_and(|it| it.is_needed_by(user))
    }

    fn is_used_by(self, user: &Object) -> bool {
        user.trees().into_iter().any(|tree| self.is_in(tree)) || self.is_extension_of(user)
    }

    fn is_in(self, tree: Node<'_>) -> bool {
        match (self.object, self.column) {
            (Object::Relation(relation), Some(column)) => tree.needs_column(relation, column),
            (Object::Extension(extension), _) => extension.is_used_in(tree),
            _ => {
                let used = tree.objects();
                self.oids().any(|oid| used.contains(&oid))
                    || self.keyed_table().is_some_and(|table| relies_on_primary_key(tree, table))
            }
        }
    }
}

fn dependents(catalog: &Catalog, target: Target) -> Vec<(Target, Bond)> {
    let (oid, column) = match target {
        Target::Object(oid) => (oid, None),
        Target::Column(table, column) => (table, Some(column)),
        Target::Default(..) => return Vec::new(),
    };
    let Some(object) = catalog.get(oid) else { return Vec::new() };
    let (need, mut found) = (Need { object, column }, Vec::new());
    for referrer in need.candidates(catalog) {
        let is_user = || need.is_used_by(referrer);
        match referrer {
            Object::Relation(relation) if relation.schema == oid => {
                let belongs_to_table =
                    relation.as_index().is_some() || relation.as_sequence().is_some_and(|it| it.owned_by.is_some());
                found.extend((!belongs_to_table).then_some((Target::Object(relation.oid), Bond::User)));
            }
            Object::Relation(index) if index.as_index().is_some() && need.is_extension_of(referrer) => {
                // The index of a constraint goes with its column.
                found.extend(
                    catalog.constraint_of_index(index.oid).is_none().then_some((Target::Object(index.oid), Bond::User)),
                )
            }
            Object::Relation(relation) => of_relation(catalog, relation, need, &mut found),
            Object::Constraint(constraint) => found.extend(bond(catalog, constraint, need).map(|bond| {
                // The child of a foreign key cannot go without the whole key.
                let whole = std::iter::successors(Some(constraint), |it| catalog.constraint(it.parent?)).last();
                (Target::Object(whole.filter(|_| bond == Bond::User).unwrap_or(constraint).oid), bond)
            })),
            Object::Rule(rule) if rule.table == oid && column.is_none_or(|it| rule.reads_column(it)) => {
                found.push((Target::Object(rule.oid), if column.is_none() { Bond::Part } else { Bond::User }))
            }
            Object::Trigger(trigger) => {
                let is_part = trigger.table == oid || trigger.parent == Some(oid);
                let is_part =
                    column.is_none() && (is_part || trigger.constraint.is_some_and(|it| it.referenced == Some(oid)));
                let is_affected = match column {
                    Some(column) => trigger.table == oid && trigger.uses_column(column) || is_user(),
                    None => referrer.references().contains(&oid) || is_user(),
                };
                let bond = if is_part { Bond::Part } else { Bond::User };
                found.extend(is_affected.then_some((Target::Object(trigger.oid), bond)));
            }
            Object::Auxiliary(it)
                if let Some(member) = it.as_member().filter(|it| [it.publication, it.object].contains(&oid)) =>
            {
                let bond =
                    column.map_or(Some(Bond::Part), |it| member.columns_read().contains(&it).then_some(Bond::User));
                found.extend(bond.map(|bond| (Target::Object(it.oid), bond)));
            }
            Object::Auxiliary(it) if it.as_wrapper().is_some_and(|it| it.extension == Some(oid)) => {
                found.push((Target::Object(it.oid), Bond::Part))
            }
            Object::Auxiliary(it) if let Some(statistics) = it.as_statistics().filter(|it| it.table == oid) => {
                let is_affected = column.is_none_or(|column| statistics.columns_read().contains(&column));
                found.extend(is_affected.then_some((Target::Object(it.oid), Bond::Part)));
            }
            Object::RowPolicy(it) if it.table == oid && column.is_none() => {
                found.push((Target::Object(it.oid), Bond::Part))
            }
            _ if (column.is_some() || !referrer.references().contains(&oid)) && !is_user() => {}
            // A constructor also takes the subtype, but it goes only with its own type.
            part if part.made_for().is_some_and(|it| it != oid) && object.as_schema().is_none() => {}
            part if part.made_for().is_some() => found.push((Target::Object(part.oid()), Bond::Part)),
            Object::DefaultPrivileges(it) => found.push((Target::Object(it.oid), Bond::Part)),
            other => found.push((Target::Object(other.oid()), Bond::User)),
        }
    }
    if column.is_none() && catalog.has_children(oid) {
        let bond = if catalog.relation(oid).is_some_and(|it| it.has_heap() || it.is_foreign()) {
            Bond::User
        } else {
            Bond::Part
        };
        found.extend(catalog.child_oids(oid).map(|child| (Target::Object(child), bond)));
        found.sort_by_key(|(Target::Object(oid) | Target::Column(oid, _) | Target::Default(oid, _), _)| *oid);
    }
    if column.is_none() && catalog.get(oid).is_some_and(|it| it.as_relation().is_none_or(|it| it.is_composite_type())) {
        // Columns of the array type come first. Within one table, the last column comes first.
        found
            .chunk_by_mut(|a, b| matches!((a.0, b.0), (Target::Column(a, _), Target::Column(b, _)) if a == b))
            .for_each(<[_]>::reverse);
        found.sort_by_key(|(it, _)| array_used(catalog, *it, oid).is_none());
    }
    match (catalog.get(oid), column) {
        (Some(Object::Constraint(constraint)), _) => {
            found.extend(constraint.index().map(|index| (Target::Object(index), Bond::Part)))
        }
        (Some(Object::Relation(table)), Some(column)) => {
            let reads = |default: &ColumnDefault| matches!(default, ColumnDefault::Stored(it) | ColumnDefault::Virtual(it) if it.row_columns().contains(&column));
            let generated = table.live_columns().filter(|(_, it)| it.default.as_ref().is_some_and(reads));
            found.extend(generated.map(|(position, _)| (Target::Column(oid, position), Bond::User)));
        }
        _ => {}
    }
    found
}

/// The type of a column, if that is an array of the type which `object` defines.
fn array_used(catalog: &Catalog, target: Target, object: Oid) -> Option<Type> {
    let ty = match target {
        Target::Column(table, position) => catalog.relation(table)?.columns[position].ty,
        Target::Object(oid) => catalog.get(oid)?.as_data_type()?.member_type()?,
        Target::Default(..) => return None,
    };
    (ty.element().is_some() && definer(ty) == Some(object)).then_some(ty)
}

/// How `relation` and its parts depend on what is needed.
fn of_relation(catalog: &Catalog, relation: &Relation, need: Need<'_>, found: &mut Vec<(Target, Bond)>) {
    let (oid, column) = (need.object.oid(), need.column);
    let is_in_trees = || relation.defining_trees().into_iter().any(|tree| need.is_in(tree));
    let as_user = || (relation.key_collations().any(|it| it == oid) || is_in_trees()).then_some(Bond::User);
    let bond = match &relation.kind {
        RelationKind::Table(table) if table.of_type == Some(oid) && column.is_none() => Some(Bond::User),
        RelationKind::Table(_) if relation.as_foreign().is_some_and(|it| it.server == oid) => Some(Bond::User),
        RelationKind::Index(index) if index.table != oid => as_user(),
        // An index that a constraint owns is dropped with the constraint.
        RelationKind::Index(_) if catalog.constraint_of_index(relation.oid).is_some() => None,
        RelationKind::Index(index) => column.is_none_or(|it| index.columns_read().contains(&it)).then_some(Bond::Part),
        RelationKind::Sequence(sequence) if catalog.relation(oid).is_some() => {
            column.is_none_or(|it| sequence.owned_by == Some((oid, it))).then_some(Bond::Part)
        }
        _ => as_user(),
    };
    found.extend(bond.map(|bond| (Target::Object(relation.oid), bond)));
    for (position, it) in relation.live_columns() {
        let is_needed = definer(it.ty) == Some(oid)
            || it.collation == Some(oid)
            || need.object.as_extension().is_some_and(|own| own.is_used_by(it));
        if column.is_none() && is_needed && relation.as_index().is_none() {
            let is_stored =
                (relation.is_table() || relation.is_composite_type()) && !relation.is_partitioned_by(position);
            found.push((
                if is_stored { Target::Column(relation.oid, position) } else { Target::Object(relation.oid) },
                Bond::User,
            ));
        }
        let (target, expr) = match &it.default {
            Some(ColumnDefault::Expression(expr)) => (Target::Default(relation.oid, position), expr),
            Some(ColumnDefault::Stored(expr) | ColumnDefault::Virtual(expr)) => {
                (Target::Column(relation.oid, position), expr)
            }
            _ => continue,
        };
        found.extend(need.is_in(Node::Expr(expr)).then_some((target, Bond::User)));
    }
}

fn bond(catalog: &Catalog, constraint: &Constraint, need: Need<'_>) -> Option<Bond> {
    let (oid, column) = (need.object.oid(), need.column);
    let has = |columns: &[usize]| column.is_none_or(|it| columns.contains(&it));
    if constraint.table == oid && has(&catalog.columns_of(constraint)) {
        return Some(Bond::Part);
    }
    match &constraint.kind {
        ConstraintKind::ForeignKey(key) => {
            (key.referenced == oid && has(&key.referenced_columns) || key.index == oid).then_some(Bond::User)
        }
        ConstraintKind::Check(test) => need.is_in(Node::Expr(test)).then_some(Bond::User),
        _ => None,
    }
}

/// Describes a dependency, as in `column a of table t depends on type mood[]`.
pub fn describe_need(backend: &Backend, target: Target, cause: Target) -> String {
    let array = if let Target::Object(oid) = cause { array_used(&backend.catalog(), target, oid) } else { None };
    let cause = array.map_or_else(|| describe(backend, cause), |array| format!("type {array}"));
    format!("{} depends on {cause}", describe(backend, target))
}

/// Names a target as PostgreSQL's messages do: `constraint k on table t`.
pub fn describe(backend: &Backend, target: Target) -> String {
    let catalog = backend.catalog();
    let column = |table: Oid, column: usize| {
        let Some(it) = catalog.relation(table) else { return format!("column of object {table}") };
        let name = SystemColumn::at(column).map_or_else(|| &*it.columns[column].name, |it| it.name());
        format!("column {name} of {} {}", it.noun(), backend.relation_name(&catalog, it))
    };
    match target {
        Target::Column(table, position) => column(table, position),
        Target::Default(table, position) => format!("default value for {}", column(table, position)),
        Target::Object(oid) => match catalog.get(oid) {
            Some(Object::Collation(it)) => format!("collation {}", tuplock_catalog::collation::name(backend, it)),
            Some(Object::DataType(it)) => format!("type {}", it.ty),
            Some(Object::Relation(it)) if it.is_composite_type() => {
                format!("type {}", backend.relation_name(&catalog, it))
            }
            Some(Object::Constraint(it)) if catalog.relation(it.table).is_none() => format!("constraint {}", it.name),
            Some(Object::Relation(it)) => format!("{} {}", it.noun(), backend.relation_name(&catalog, it)),
            Some(Object::Constraint(it)) => {
                format!("constraint {} on {}", it.name, describe(backend, Target::Object(it.table)))
            }
            Some(Object::Rule(it)) => format!("rule {} on {}", it.name, describe(backend, Target::Object(it.table))),
            Some(Object::Trigger(it)) => {
                format!("trigger {} on {}", it.name, describe(backend, Target::Object(it.table)))
            }
            Some(Object::RowPolicy(it)) => {
                format!("policy {} on {}", it.name, describe(backend, Target::Object(it.table)))
            }
            Some(Object::Function(it)) => format!("function {}", backend.function_signature(&catalog, it)),
            Some(Object::Auxiliary(it)) if let Some(member) = it.as_member() => {
                let [object, publication] =
                    [member.object, member.publication].map(|it| describe(backend, Target::Object(it)));
                format!("publication of {object} in {publication}")
            }
            Some(Object::Auxiliary(it)) if let Some(mapping) = it.as_user_mapping() => {
                let user = it.owner.map_or("public", |it| catalog.name_of(it));
                format!("user mapping for {user} on server {}", catalog.name_of(mapping.server))
            }
            Some(Object::Auxiliary(it)) => format!("{} {}", it.kind().noun(), it.designation(&it.prefix(backend))),
            Some(Object::DefaultPrivileges(it)) => {
                let (class, role) = (it.scope.class.facts().1, catalog.name_of(it.scope.owner));
                let place = it.scope.schema.map(|schema| format!(" in schema {}", catalog.name_of(schema)));
                format!("default privileges on new {class} belonging to role {role}{}", place.unwrap_or_default())
            }
            Some(Object::TextSearch(it)) => {
                format!("{} {}", it.kind().noun(), tuplock_catalog::text_search::name(backend, it))
            }
            Some(other) => format!("{} {}", other.noun(), other.name()),
            None => format!("object {oid}"),
        },
    }
}

//! `pg_depend`, by which `pg_dump` orders a dump.

use tuplock_analyze::bind::relies_on_primary_key;
use tuplock_backend::Search;
use tuplock_base::Oid;
use tuplock_catalog::parts::part_oid;
use tuplock_catalog::tree::{Expr, Node};
use tuplock_catalog::{
    Catalog, ColumnDefault, Constraint, ConstraintKind, Facet, Namespace, Object, Relation, RelationKind, bootstrap,
};
use tuplock_types::{ExtensionDefinition, Type};

use super::columns::{self, PG_ATTRDEF};
use super::definitions::stored_query;
use super::relations::PG_CLASS;
use super::values::{column_number, letter};
use super::{cluster, rules};

relation! { PG_DEPEND = table pg_depend 2608, |search, catalog|
    for (from, to, kind) in search.objects().flat_map(|it| Dependencies::of(catalog, it)) => {
        classid: OID = from.class, objid: OID by Related = from.oid, objsubid: INT4 = from.column,
        refclassid: OID = to.class, refobjid: OID by Related = to.oid, refobjsubid: INT4 = to.column,
        deptype: CHAR = letter(kind),
    }
}

relation! { PG_SHDEPEND = table pg_shdepend 1214, |backend, _|
    for (database, object, role, kind) in on_roles(backend) => {
        dbid: OID = database, classid: OID = object.class, objid: OID = object.oid, objsubid: INT4 = object.column,
        refclassid: OID = cluster::PG_AUTHID.oid, refobjid: OID = role, deptype: CHAR = letter(kind),
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Address {
    class: Oid,
    oid: Oid,
    /// Column 0 stands for the whole object.
    column: i64,
}

impl Address {
    fn new(class: Oid, oid: Oid) -> Address {
        Address { class, oid, column: 0 }
    }

    fn of(object: &Object) -> Address {
        Address::new(object.namespace().class(), object.listed_oid())
    }

    fn of_type(ty: Type) -> Address {
        Address::new(Namespace::Types(Oid::INVALID).class(), ty.oid())
    }

    /// Returns the address that other objects depend on. For a composite type, that is the type and not its relation.
    fn of_target(object: &Object) -> Address {
        let composite = object.as_relation().filter(|it| it.is_composite_type()).and_then(|it| it.row_type());
        composite.map_or(Address::of(object), Address::of_type)
    }

    fn column(table: Oid, position: usize) -> Address {
        Address { class: PG_CLASS.oid, oid: table, column: column_number(position) }
    }
}

/// The dependencies of an object and its parts. A kind is `n` (normal), `a` (dropped along) or `i` (internal part).
struct Dependencies<'a> {
    catalog: &'a Catalog,
    all: Vec<(Address, Address, char)>,
}

impl Dependencies<'_> {
    fn of(catalog: &Catalog, object: &Object) -> Vec<(Address, Address, char)> {
        let (mut found, own) = (Dependencies { catalog, all: Vec::new() }, Address::of(object));
        match object {
            _ if object.oid() < Oid::FIRST_USER => {}
            Object::Relation(relation) => found.relation(own, relation),
            Object::RowPolicy(policy) => {
                policy.conditions().for_each(|it| found.on_query(own, it.node()));
                found.all.retain(|(_, to, _)| (to.oid, to.column) != (policy.table, 0));
                found.on_objects(own, [policy.table], 'a');
            }
            Object::Constraint(constraint) => found.constraint(own, constraint),
            Object::Rule(rule) => {
                found.on_objects(own, [rule.table], 'a');
                let columns = 0..catalog.relation(rule.table).map_or(0, |it| it.columns.len());
                if rule.actions.is_empty() || rule.actions.iter().any(|it| it.query().is_some()) {
                    found.on_columns(
                        own,
                        rule.table,
                        &columns.filter(|it| rule.reads_column(*it)).collect::<Vec<_>>(),
                        'n',
                    );
                }
                rule.trees().into_iter().for_each(|tree| found.on_query(own, tree));
            }
            Object::Trigger(trigger) => {
                found.on_objects(
                    own,
                    [trigger.table].into_iter().chain(trigger.constraint.and_then(|it| it.referenced)),
                    'a',
                );
                found.on_objects(own, [trigger.function], 'n');
                found.on_objects(own, trigger.parent, 'P');
                trigger.condition.iter().for_each(|it| found.on_expression(own, it));
            }
            Object::Function(function) => {
                found.on_objects(own, object.references(), 'n');
                function.body.queries().iter().for_each(|query| found.on_query(own, query.node()));
            }
            Object::DataType(it) if it.ty.is_multirange() => found.on_objects(own, [it.schema], 'n'),
            Object::Auxiliary(it) if let Some(statistics) = it.as_statistics() => {
                found.on_objects(own, statistics.columns().next().is_none().then_some(statistics.table), 'a');
                statistics
                    .columns_read()
                    .into_iter()
                    .for_each(|it| found.add(own, Address::column(statistics.table, it), 'a'));
                found.on_objects(own, object.references().into_iter().filter(|oid| *oid != statistics.table), 'n');
            }
            Object::Auxiliary(it) if let Some(member) = it.as_member() => {
                found.on_objects(own, object.references(), 'a');
                member
                    .columns_read()
                    .into_iter()
                    .for_each(|it| found.add(own, Address::column(member.object, it), 'n'));
            }
            Object::Auxiliary(it) if let Some(extension) = it.as_wrapper().and_then(|it| it.extension) => {
                found.on_objects(own, [extension], 'e')
            }
            Object::DefaultPrivileges(it) => found.on_objects(own, it.scope.schema, 'a'),
            Object::Extension(extension) => {
                let definition = ExtensionDefinition::named(&extension.name);
                let required = definition.into_iter().flat_map(|it| it.requires);
                let required = required.filter_map(|it| catalog.find(Namespace::Extensions, it)).map(Object::oid);
                found.on_objects(own, object.references().into_iter().chain(required), 'n');
                // These dependencies tell `pg_dump` to leave out the extension's members.
                let members = definition.into_iter().flat_map(|it| it.members());
                members.for_each(|(class, oid)| found.add(Address::new(class, oid), own, 'e'));
            }
            other => found.on_objects(own, other.references(), 'n'),
        }
        found.on_objects(own, object.made_for(), 'i');
        if let Some((ty, array)) = object.defined_type().and_then(|(ty, _)| Some((ty, ty.array()?))) {
            found.add(Address::of_type(array), Address::of_type(ty), 'i');
        }
        found.all
    }

    fn add(&mut self, from: Address, to: Address, kind: char) {
        let is_pinned = to.oid < Oid::FIRST_USER && to.oid != bootstrap::PUBLIC_SCHEMA;
        if !is_pinned && !self.all.contains(&(from, to, kind)) {
            self.all.push((from, to, kind));
        }
    }

    fn on_objects(&mut self, from: Address, oids: impl IntoIterator<Item = Oid>, kind: char) {
        let catalog = self.catalog;
        let address =
            |oid| catalog.get(oid).map(Address::of_target).or_else(|| catalog.type_by_oid(oid).map(Address::of_type));
        oids.into_iter().filter_map(address).for_each(|it| self.add(from, it, kind));
    }

    /// Adds a dependency on each column, or on the table itself if there are no columns.
    fn on_columns(&mut self, from: Address, table: Oid, columns: &[usize], kind: char) {
        columns.iter().for_each(|column| self.add(from, Address::column(table, *column), kind));
        self.on_objects(from, columns.is_empty().then_some(table), kind);
    }

    fn on_expression(&mut self, from: Address, expr: &Expr) {
        self.on_objects(from, expr.named_objects(), 'n');
    }

    fn on_query(&mut self, from: Address, query: Node<'_>) {
        let catalog = self.catalog;
        self.on_objects(from, query.objects().into_iter().filter(|oid| catalog.relation(*oid).is_none()), 'n');
        for table in query.objects().into_iter().filter_map(|oid| catalog.relation(oid)) {
            let read = table.live_columns().map(|it| it.0).filter(|column| query.needs_column(table, *column));
            self.on_columns(from, table.oid, &read.collect::<Vec<_>>(), 'n');
            let key = catalog.primary_key(table.oid).and_then(|(index, _)| catalog.constraint_of_index(index));
            self.on_objects(from, key.filter(|_| relies_on_primary_key(query, table.oid)).map(|it| it.oid), 'n');
        }
    }

    fn relation(&mut self, own: Address, relation: &Relation) {
        let catalog = self.catalog;
        self.on_objects(own, relation.key_collations(), 'n');
        if let Some(index) = relation.as_index() {
            self.on_objects(own, relation.parents.iter().copied(), 'P');
            match catalog.constraint_of_index(relation.oid) {
                Some(constraint) => self.on_objects(own, [constraint.oid], 'i'),
                None => self.on_columns(own, index.table, &index.columns_read(), 'a'),
            }
            return index
                .keys
                .iter()
                .map(|key| &key.expr)
                .chain(&index.predicate)
                .for_each(|it| self.on_expression(own, it));
        }
        match relation.row_type().map(Address::of_type) {
            Some(ty) if relation.is_composite_type() => {
                self.add(own, ty, 'i');
                self.on_objects(ty, [relation.schema], 'n');
            }
            ty => {
                ty.into_iter().for_each(|ty| self.add(ty, own, 'i'));
                self.on_objects(own, [relation.schema], 'n');
            }
        }
        self.on_objects(
            own,
            relation.parents.iter().copied(),
            if relation.as_partition().is_some() { 'a' } else { 'n' },
        );
        self.on_objects(own, relation.of_type(), 'n');
        self.on_objects(own, relation.as_foreign().map(|it| it.server), 'n');
        relation.partition_key().into_iter().flat_map(|it| &it.keys).for_each(|key| self.on_expression(own, key));
        if let RelationKind::Sequence(sequence) = &relation.kind
            && let Some((table, column)) = sequence.owned_by
        {
            let default = catalog.relation(table).and_then(|it| it.columns[column].default.as_ref());
            let is_identity = matches!(default, Some(ColumnDefault::Identity { sequence, .. }) if *sequence == own.oid);
            self.add(own, Address::column(table, column), if is_identity { 'i' } else { 'a' });
        }
        for (position, column) in relation.live_columns() {
            self.add(Address::column(own.oid, position), Address::of_type(column.ty), 'n');
            self.on_objects(Address::column(own.oid, position), column.collation, 'n');
            let Some(expr) = columns::default_of(column) else { continue };
            let default = Address::new(PG_ATTRDEF.oid, part_oid(own.oid, position));
            self.add(default, Address::column(own.oid, position), if column.is_generated() { 'i' } else { 'a' });
            expr.user_columns().into_iter().for_each(|read| self.add(default, Address::column(own.oid, read), 'n'));
            self.on_expression(default, expr);
        }
        if let Some(query) = stored_query(relation) {
            let rule = Address::new(rules::PG_REWRITE.oid, rules::rule_of_view(own.oid));
            self.add(rule, own, 'i');
            self.on_query(rule, query.node());
        }
    }

    fn constraint(&mut self, own: Address, constraint: &Constraint) {
        // A domain's constraint reads no column of a table.
        let columns =
            self.catalog.relation(constraint.table).map(|_| self.catalog.columns_of(constraint)).unwrap_or_default();
        for trigger in self.catalog.key_triggers(constraint) {
            self.add(Address::new(Namespace::Triggers(trigger.table).class(), trigger.oid), own, 'i');
        }
        self.on_objects(own, constraint.parent, 'P');
        self.on_columns(own, constraint.table, &columns, 'a');
        match &constraint.kind {
            ConstraintKind::Check(test) => {
                columns.iter().for_each(|column| self.add(own, Address::column(constraint.table, *column), 'n'));
                self.on_expression(own, test);
            }
            ConstraintKind::ForeignKey(key) => {
                self.on_columns(own, key.referenced, &key.referenced_columns, 'n');
                self.on_objects(own, [key.index], 'n');
            }
            _ => {}
        }
    }
}

/// Lists each object with its database and a role that owns it (`o`), is named in its grants (`a`), or is the
/// target of a policy (`r`).
fn on_roles(backend: &Search<'_>) -> Vec<(Oid, Address, Oid, char)> {
    let (own, mut all) = (backend.catalog.clone(), Vec::new());
    let mut add = |database, object: &Object| {
        let owner = object.owner().filter(|_| object.as_relation().is_none_or(|it| it.as_index().is_none()));
        let targets = object.as_policy().into_iter().flat_map(|it| &it.roles).map(|it| (*it, 'r'));
        let mut roles: Vec<_> =
            owner.map(|it| (it, 'o')).into_iter().chain(targets).map(|it| (Address::of(object), it)).collect();
        for (facet, list) in object.all_grants() {
            let address = match (facet, object.defined_type()) {
                (Facet::Column(column), _) => Address::column(object.oid(), column),
                (Facet::RowType, Some((ty, _))) => Address::of_type(ty),
                (Facet::Function(oid), _) => Address::new(super::functions::PG_PROC.oid, oid),
                (Facet::Type(oid), _) => Address::new(super::types::PG_TYPE.oid, oid),
                (Facet::Language(oid), _) => Address::new(super::extensions::PG_LANGUAGE.oid, oid),
                _ => Address::of(object),
            };
            let named = tuplock_commands::role_lookup::mentioned(list).into_iter().filter(|it| Some(*it) != owner);
            roles.extend(named.map(|it| (address, (it, 'a'))));
        }
        let of_users = roles.into_iter().filter(|(_, (role, _))| *role >= Oid::FIRST_USER);
        all.extend(of_users.map(|(address, (role, kind))| (database, address, role, kind)));
    };
    for database in own.shared.iter().filter(|it| it.as_database().is_some()) {
        add(Oid::INVALID, database);
        let committed = backend.engine.catalog.cluster().catalog(database.oid());
        let catalog = if database.oid() == backend.database { &own } else { &committed };
        catalog.local.iter().for_each(|object| add(database.oid(), object));
    }
    all
}

//! What event triggers and `pg_identify_object` say of an object: its kind, and a name that needs no search path.

use tuplock_backend::{Backend, reg_names};
use tuplock_base::Oid;
use tuplock_catalog::auxiliary::Body;
use tuplock_catalog::object::{is_temporary, is_temporary_schema};
use tuplock_catalog::parts::part_oid;
use tuplock_catalog::{Catalog, Function, Namespace, Object, Relation, built_in_functions};
use tuplock_syntax::quote_identifier;
use tuplock_types::Type;

use crate::drop::{Target, describe};

const PG_ATTRDEF: Oid = Oid(2604);
const TYPES: Namespace = Namespace::Types(Oid::INVALID);

#[derive(Clone, Default)]
pub struct Identity {
    pub class: Oid,
    pub oid: Oid,
    /// Column 0 stands for the whole object.
    pub column: i64,
    pub kind: String,
    pub schema: Option<String>,
    /// The name, if that alone is unique in the schema.
    pub name: Option<String>,
    pub text: String,
    /// What `pg_get_object_address` takes.
    pub names: Vec<String>,
    pub args: Vec<String>,
    pub is_temporary: bool,
}

fn dotted(names: &[String]) -> String {
    names.iter().map(|it| quote_identifier(it)).collect::<Vec<_>>().join(".")
}

fn schema_name(catalog: &Catalog, oid: Oid) -> Option<String> {
    catalog.schema(oid).map(|it| if is_temporary_schema(it) { "pg_temp".into() } else { it.name.clone() })
}

/// The schema of a type, and the name of the type or of its elements.
fn place_of(catalog: &Catalog, ty: Type) -> (Option<String>, String) {
    match catalog.definition_of(ty).ok().and_then(|it| Some((it.defined_type()?.1, it.name()))) {
        Some((schema, name)) => (schema_name(catalog, schema), name.into()),
        None => {
            let schema = catalog.schema_of_entry(ty.oid()).and_then(|it| schema_name(catalog, it));
            (schema, ty.array_element().unwrap_or(ty).name().into())
        }
    }
}

/// A type that the SQL standard names has no schema.
fn type_name(catalog: &Catalog, ty: Type) -> String {
    let ((schema, name), element) = (place_of(catalog, ty), ty.array_element().unwrap_or(ty));
    let is_keyword = matches!(element, Type::BIT | Type::NUMERIC | Type::INTERVAL | Type::JSON);
    if ty.is_builtin() && (is_keyword || element.to_string() != quote_identifier(&name)) {
        return ty.to_string();
    }
    dotted(&[schema.unwrap_or_default(), name]) + if element == ty { "" } else { "[]" }
}

impl Identity {
    pub fn of_type(catalog: &Catalog, ty: Type) -> Identity {
        let ((schema, name), text) = (place_of(catalog, ty), type_name(catalog, ty));
        Identity {
            class: TYPES.class(),
            oid: ty.oid(),
            kind: "type".into(),
            is_temporary: schema.as_deref() == Some("pg_temp"),
            schema,
            name: Some(if ty.array_element().is_some() { format!("_{name}") } else { name }),
            names: vec![text.clone()],
            text,
            ..Identity::default()
        }
    }

    /// A composite type is identified as its relation here.
    pub fn of(catalog: &Catalog, object: &Object) -> Identity {
        let holder = object.references().first().and_then(|it| catalog.get(*it));
        let schema = holder.and_then(|it| schema_name(catalog, it.oid()));
        let names: Vec<String> = schema.iter().cloned().chain([object.name().into()]).collect();
        let own = Identity {
            class: object.namespace().class(),
            oid: object.oid(),
            kind: object.noun().into(),
            schema,
            name: Some(object.name().into()),
            text: dotted(&names),
            names,
            is_temporary: is_temporary(catalog, object),
            ..Identity::default()
        };
        let args = |types: &[Type]| types.iter().map(|ty| type_name(catalog, *ty)).collect::<Vec<_>>();
        match (object, holder) {
            (Object::DataType(it), _) => Identity::of_type(catalog, it.ty),
            (Object::LargeObject(it), _) => {
                Identity { oid: object.listed_oid(), name: None, text: it.name.clone(), ..own }
            }
            (Object::Extension(it), _) => {
                Identity { schema: None, text: quote_identifier(&it.name).into(), names: vec![it.name.clone()], ..own }
            }
            (Object::DefaultPrivileges(it), _) => {
                let ((letter, class, _), role) = (it.scope.class.facts(), catalog.name_of(it.scope.owner).to_owned());
                let place =
                    own.schema.iter().map(|it| format!(" in schema {}", quote_identifier(it))).collect::<String>();
                let text =
                    format!("for role {}{place} on {}", quote_identifier(&role), class.replace("relations", "tables"));
                let (names, args) = ([role].into_iter().chain(own.schema.clone()).collect(), vec![letter.to_string()]);
                Identity { kind: "default acl".into(), schema: None, name: None, text, names, args, ..own }
            }
            (Object::Function(it), _) => {
                let args = args(&it.input_types());
                Identity {
                    kind: noun_of(it).into(),
                    name: None,
                    text: format!("{}({})", own.text, args.join(",")),
                    args,
                    ..own
                }
            }
            (Object::Auxiliary(it), _) if matches!(it.body, Body::Operator(_)) => {
                let (args, schema) = (args(&it.types()), dotted(&own.names[..1]));
                let text =
                    format!("{schema}.{}({}{})", it.name, if args.len() == 1 { "NONE," } else { "" }, args.join(","));
                Identity { name: None, text, args, ..own }
            }
            (Object::Auxiliary(it), _) if let Some(cast) = it.as_cast() => {
                let (names, args) = (args(&[cast.from]), args(&[cast.to]));
                Identity { name: None, text: format!("({} AS {})", names[0], args[0]), names, args, ..own }
            }
            (Object::Auxiliary(it), Some(server)) if it.as_user_mapping().is_some() => {
                let user = it.owner.map_or("public", |it| catalog.name_of(it));
                let text = format!("{} on server {}", quote_identifier(user), server.name());
                Identity { name: None, text, names: vec![user.into()], args: vec![server.name().into()], ..own }
            }
            (Object::Auxiliary(it), Some(publication))
                if let Some(member) = it.as_member().and_then(|it| catalog.get(it.object)) =>
            {
                let Identity { text, names, .. } = Identity::of(catalog, member);
                let text = format!("{text} in publication {}", publication.name());
                Identity { name: None, text, names, args: vec![publication.name().into()], ..own }
            }
            (Object::Relation(_) | Object::Auxiliary(_), _) | (_, None | Some(Object::Schema(_))) => own,
            (_, Some(holder)) => own.on(Identity::of(catalog, holder)),
        }
    }

    /// Turns it into a part of a table or a domain, as a constraint or a trigger is.
    fn on(self, whole: Identity) -> Identity {
        let is_of_domain = whole.class == TYPES.class();
        let kind = match &*self.kind {
            "constraint" => format!("{} constraint", if is_of_domain { "domain" } else { "table" }),
            _ => self.kind,
        };
        let (names, args) =
            if is_of_domain { (whole.names, self.names) } else { ([whole.names, self.names].concat(), Vec::new()) };
        let schema = whole.schema.filter(|_| kind.ends_with("constraint"));
        Identity { kind, schema, name: None, text: format!("{} on {}", self.text, whole.text), names, args, ..self }
    }

    pub fn of_column(catalog: &Catalog, table: &Object, position: usize) -> Option<Identity> {
        let mut own = Identity::of(catalog, table);
        own.names.push(table.as_relation()?.columns.get(position)?.name.clone());
        let (kind, text) = (format!("{} column", own.kind), dotted(&own.names));
        Some(Identity { column: position as i64 + 1, kind, name: None, text, ..own })
    }

    pub fn of_default(catalog: &Catalog, table: &Object, position: usize) -> Option<Identity> {
        let own = Identity::of_column(catalog, table, position)?;
        let (oid, text) = (part_oid(own.oid, position), format!("for {}", own.text));
        Some(Identity { class: PG_ATTRDEF, oid, column: 0, kind: "default value".into(), text, ..own })
    }

    /// The rule that holds a view's query.
    pub fn of_query(catalog: &Catalog, view: &Relation) -> Identity {
        const PG_REWRITE: Oid = Oid(2618);
        let (oid, names) = (part_oid(view.oid, tuplock_catalog::parts::RULE), vec!["_RETURN".to_owned()]);
        let whole = Identity::of(catalog, &view.clone().into());
        let (kind, is_temporary) = ("rule".into(), whole.is_temporary);
        Identity { class: PG_REWRITE, oid, kind, text: dotted(&names), names, is_temporary, ..Identity::default() }
            .on(whole)
    }
}

fn noun_of(function: &Function) -> &'static str {
    if function.as_aggregate().is_some() || built_in_functions::is_aggregate(function.oid) {
        "aggregate"
    } else {
        function.noun()
    }
}

/// Finds the object at an address of `pg_depend`. Also returns its description, as in the messages of `DROP`.
pub fn at_address(backend: &Backend, class: Oid, oid: Oid, column: i64) -> Option<(Identity, String)> {
    let catalog = backend.catalog();
    let whole = || tuplock_catalog::parts::wholes_of(&catalog, oid).find_map(|it| Some((it, it.as_relation()?)));
    if class == TYPES.class() {
        return catalog.type_by_oid(oid).map(|ty| (Identity::of_type(&catalog, ty), format!("type {ty}")));
    } else if class == PG_ATTRDEF {
        let (object, table) = whole()?;
        let position = (0..table.columns.len()).find(|it| part_oid(table.oid, *it) == oid)?;
        return Some((
            Identity::of_default(&catalog, object, position)?,
            describe(backend, Target::Default(table.oid, position)),
        ));
    } else if let Some((_, view)) = whole().filter(|it| part_oid(it.1.oid, tuplock_catalog::parts::RULE) == oid) {
        let description = format!("rule _RETURN on {}", describe(backend, Target::Object(view.oid)));
        return Some((Identity::of_query(&catalog, view), description)).filter(|it| it.0.class == class);
    } else if let Some(trigger) =
        catalog.key_trigger_by_oid(oid).filter(|_| class == Namespace::Triggers(Oid::INVALID).class())
    {
        let description = format!("trigger {} on {}", trigger.name, describe(backend, Target::Object(trigger.table)));
        return Some((Identity::of(&catalog, &trigger.into()), description));
    } else if class == Namespace::Functions(Oid::INVALID).class() {
        let name = reg_names::name_of(backend, Type::REGPROCEDURE, oid)?;
        return Some((
            Identity::of(&catalog, &Object::Function(reg_names::find(backend, oid)?)),
            format!("function {name}"),
        ));
    }
    let object = catalog.get(oid).filter(|it| it.namespace().class() == class)?;
    Some(match usize::try_from(column - 1) {
        Ok(position) => {
            (Identity::of_column(&catalog, object, position)?, describe(backend, Target::Column(oid, position)))
        }
        Err(_) => (Identity::of(&catalog, object), describe(backend, Target::Object(oid))),
    })
}

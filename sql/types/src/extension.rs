//! Extensions, and the registry of all that they and the server bring.
//!
//! An [`ExtensionDefinition`] is plain data and a constant of the program. What is built in has the same shape, so one lookup
//! finds both. The registry knows no database: it is the catalog that hides an entry until `CREATE EXTENSION`.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;
use tuplock_base::{Oid, Result, bail};

use crate::{
    BaseType, Builtin, Candidate, CastRule, Collation, IndexMethod, Operator, OperatorClass, OptionValues, Type, cast,
    comparison, functions, index_method, operator_class, ty,
};

pub struct ExtensionDefinition {
    pub name: &'static str,
    pub version: &'static str,
    pub comment: &'static str,
    /// Whoever may create a schema may create a trusted extension. The others need a superuser.
    pub trusted: bool,
    /// The extensions that must be created first.
    pub requires: &'static [&'static str],
    /// The names of the types, functions and operators that tuplock lacks, with spaces between them. Using one is error 0A000.
    pub lacks: &'static str,
    pub settings: &'static [ExtensionSetting],
    pub types: &'static [BaseType],
    pub casts: &'static [CastRule],
    pub functions: &'static [&'static [Builtin]],
    pub operators: &'static [&'static [Operator]],
    pub collations: &'static [Collation],
    pub index_methods: &'static [IndexMethod],
    pub operator_classes: &'static [OperatorClass],
    /// The text search dictionaries that a `regdictionary` can name.
    pub dictionaries: &'static [(Oid, &'static str)],
    /// The handler and the validator of the foreign-data wrapper that has the extension's name.
    pub wrapper: Option<(Oid, Oid)>,
}

/// A setting that any user may change. Functions read it with [`Env::setting`](crate::Env::setting).
pub struct ExtensionSetting {
    pub name: &'static str,
    pub values: OptionValues,
    pub default: &'static str,
}

/// The oids for the members of extensions. PostgreSQL's releases use none of them.
pub const EXTENSION_OIDS: Range<Oid> = Oid(8000)..Oid(10_000);

impl ExtensionDefinition {
    /// Defines an untrusted extension with no members.
    pub const fn new(name: &'static str, version: &'static str, comment: &'static str) -> ExtensionDefinition {
        ExtensionDefinition {
            name,
            version,
            comment,
            trusted: false,
            requires: &[],
            lacks: "",
            settings: &[],
            types: &[],
            casts: &[],
            functions: &[],
            operators: &[],
            collations: &[],
            index_methods: &[],
            operator_classes: &[],
            dictionaries: &[],
            wrapper: None,
        }
    }

    /// Lists each member as the oid of the catalog that lists it and its own oid.
    pub fn members(&self) -> impl Iterator<Item = (Oid, Oid)> + use<> {
        let types = self.types.iter().map(|it| (Oid(1247), it.ty.oid()));
        types
            .chain(self.casts.iter().map(|it| (Oid(2605), it.oid)))
            .chain(self.functions.iter().copied().flatten().map(|it| (Oid(1255), it.signature().oid)))
            .chain(self.operators.iter().copied().flatten().map(|it| (Oid(2617), it.signature.oid)))
            .chain(self.dictionaries.iter().map(|it| (Oid(3600), it.0)))
            .chain(self.collations.iter().map(|it| (Oid(3456), it.oid)))
            .chain(self.index_methods.iter().map(|it| (Oid(2601), it.oid)))
            .chain(self.operator_classes.iter().flat_map(|it| [(Oid(2616), it.oid), (Oid(2753), it.family)]))
    }

    /// The extension that has a member with this oid.
    pub fn owning(oid: Oid) -> Option<&'static ExtensionDefinition> {
        EXTENSION_OIDS.contains(&oid).then(|| registry().owners.get(&oid))?.map(|it| it.0)
    }

    pub fn named(name: &str) -> Option<&'static ExtensionDefinition> {
        ExtensionDefinition::installed().iter().copied().find(|it| it.name == name)
    }

    /// Returns the extensions that `CREATE EXTENSION` can create.
    pub fn installed() -> &'static [&'static ExtensionDefinition] {
        &registry().extensions
    }

    /// The installed extensions that have a type or a collation with a sort key.
    pub fn with_sort_keys() -> &'static [&'static ExtensionDefinition] {
        &registry().with_sort_keys
    }

    /// Installs extensions for the whole process, before its first engine starts. A later call can add none.
    pub fn install(extensions: &[&'static ExtensionDefinition]) -> Result<()> {
        let mut all = Registry::default();
        for &extension in extensions {
            let name = extension.name;
            if all.extensions.iter().any(|it| it.name == name) {
                bail!(DUPLICATE_OBJECT, "extension \"{name}\" is installed twice");
            }
            for (catalog, oid) in extension.members() {
                // Only the operator classes of one family may name the same oid.
                let is_shared = |(other, its): (&ExtensionDefinition, Oid)| {
                    (other.name, its, catalog) == (name, catalog, Oid(2753))
                };
                if !EXTENSION_OIDS.contains(&oid) || !all.owners.insert(oid, (extension, catalog)).is_none_or(is_shared)
                {
                    bail!(DUPLICATE_OBJECT, "extension \"{name}\" has a member with oid {oid}, which is not free");
                }
            }
            let of_types = extension.types.iter().map(|it| it.sort_key);
            if of_types.chain(extension.collations.iter().map(|it| it.sort_key)).any(|it| it.is_some()) {
                all.with_sort_keys.push(extension);
            }
            all.types.extend(extension.types.iter().map(|it| (it.ty.oid(), it)));
            all.extensions.push(extension);
        }
        INSTALLED.get_or_init(|| all);
        if let Some(late) = extensions.iter().find(|it| ExtensionDefinition::named(it.name).is_none()) {
            bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "extension \"{}\" is installed too late", late.name);
        }
        Ok(())
    }
}

type ByName<T> = FxHashMap<&'static str, Vec<&'static T>>;

/// The indexes that cover what is built in are made when first needed, so that the server starts quickly.
#[derive(Default)]
struct Registry {
    extensions: Vec<&'static ExtensionDefinition>,
    with_sort_keys: Vec<&'static ExtensionDefinition>,
    /// The extension and the catalog of each member.
    owners: FxHashMap<Oid, (&'static ExtensionDefinition, Oid)>,
    types: FxHashMap<Oid, &'static BaseType>,
    casts: OnceLock<FxHashMap<(Type, Type), &'static CastRule>>,
    functions: OnceLock<ByName<Builtin>>,
    operators: OnceLock<ByName<Operator>>,
}

static INSTALLED: OnceLock<Registry> = OnceLock::new();

fn registry() -> &'static Registry {
    static NO_EXTENSIONS: LazyLock<Registry> = LazyLock::new(Registry::default);
    INSTALLED.get().unwrap_or_else(|| &NO_EXTENSIONS)
}

/// The entries of one kind: first those that are built in, then those of each extension.
pub(crate) fn entries<T>(kind: fn(&ExtensionDefinition) -> &'static [T]) -> impl Iterator<Item = &'static T> {
    static BUILT_IN: LazyLock<ExtensionDefinition> = LazyLock::new(|| ExtensionDefinition {
        types: ty::BUILT_IN,
        casts: cast::built_in().leak(),
        functions: functions::FUNCTIONS,
        operators: [&[&*comparison::built_in().leak()], functions::OPERATORS].concat().leak(),
        index_methods: &index_method::BUILT_IN,
        operator_classes: operator_class::built_in().leak(),
        ..ExtensionDefinition::new("", "", "")
    });
    kind(&BUILT_IN).iter().chain(ExtensionDefinition::installed().iter().flat_map(move |it| kind(it)))
}

/// The entry of a type that an extension adds.
pub(crate) fn added_type(oid: u32) -> Option<&'static BaseType> {
    EXTENSION_OIDS.contains(&Oid(oid)).then(|| registry().types.get(&Oid(oid)).copied())?
}

impl CastRule {
    pub fn find(from: Type, to: Type) -> Option<&'static CastRule> {
        let index = || entries(|it| it.casts).map(|it| ((it.from, it.to), it)).collect();
        registry().casts.get_or_init(index).get(&(from, to)).copied()
    }
}

fn by_name<T>(entries: impl Iterator<Item = &'static T>) -> ByName<T>
where
    &'static T: Candidate,
{
    let mut map = ByName::default();
    for entry in entries {
        map.entry(entry.signature().name).or_default().push(entry);
    }
    map
}

pub fn all_builtins() -> impl Iterator<Item = &'static Builtin> {
    entries(|it| it.functions).copied().flatten()
}

/// The overloads of a function, set-returning function or aggregate.
pub fn builtins(name: &str) -> impl Iterator<Item = &'static Builtin> + use<> {
    let listed = registry().functions.get_or_init(|| by_name(all_builtins())).get(name);
    // The registry's own functions come first, so that most sessions never need the others.
    let of_operators = if listed.is_none() { crate::operator_functions::named(name) } else { &[] };
    let of_type = if listed.is_none() { crate::conversion_functions::named(name) } else { None };
    listed.into_iter().flatten().copied().chain(of_operators).chain(of_type)
}

pub fn all_operators() -> impl Iterator<Item = &'static Operator> {
    entries(|it| it.operators).copied().flatten()
}

/// The overloads of an operator.
pub fn operators(name: &str) -> &'static [&'static Operator] {
    registry().operators.get_or_init(|| by_name(all_operators())).get(name).map_or(&[], Vec::as_slice)
}

//! The oids of built-in objects. They are PostgreSQL 18's, and never change, since rows can hold them.
//!
//! The tables are recorded from PostgreSQL's catalogs, and also list what tuplock lacks. So a new built-in function or
//! operator has its oid already. Each line is an oid, a name, and then more words about the object.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use tuplock_base::Oid;

use crate::{CallSite, CastRule, Signature, Type, choose_overload};

#[derive(Clone, Copy)]
pub struct Line {
    pub oid: Oid,
    pub name: &'static str,
    rest: &'static str,
}

impl Line {
    fn words(self) -> impl Iterator<Item = &'static str> {
        self.rest.split_whitespace()
    }

    /// Returns the argument types of a function, or `None` if tuplock lacks one of them.
    pub fn argument_types(self) -> Option<Vec<Type>> {
        self.words().map(Type::from_name).collect()
    }
}

/// A table is read only when a catalog or a `regproc` first needs it.
struct Table(FxHashMap<&'static str, Vec<Line>>);

impl Table {
    fn read(text: &'static str) -> Table {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for mut words in text.lines().map(|line| line.splitn(3, ' ')) {
            let (oid, name) = (oid(words.next().unwrap_or_default()), words.next().unwrap_or_default());
            by_name.entry(name).or_default().push(Line { oid, name, rest: words.next().unwrap_or_default() });
        }
        Table(by_name)
    }

    fn named(&self, name: &str) -> impl Iterator<Item = Line> + use<'_> {
        self.0.get(name).into_iter().flatten().copied()
    }

    fn has_fit(&self, name: &str, args: &[Type], takes: impl Fn(usize) -> bool) -> bool {
        let overloads = self.named(name).filter_map(Line::argument_types).filter(|it| takes(it.len()));
        let site = CallSite { name, args, arg_names: &[] };
        choose_overload(site, overloads.map(|it| it[..args.len()].to_vec()).collect(), &[]).is_ok()
    }

    fn find(&self, name: &str, types: &[Type]) -> Option<Oid> {
        self.named(name).find(|line| line.words().eq(types.iter().map(|ty| ty.name()))).map(|line| line.oid)
    }
}

fn oid(word: &str) -> Oid {
    Oid(word.parse().expect("the recorded tables are sound"))
}

/// Each line also has the types of the function's arguments.
static FUNCTIONS: LazyLock<Table> = LazyLock::new(|| Table::read(include_str!("functions.txt")));
/// Each line also has the types of the operator's operands.
static OPERATORS: LazyLock<Table> = LazyLock::new(|| Table::read(include_str!("operators.txt")));
/// Each cast is named after its target type, and its line also has the source type.
static CASTS: LazyLock<Table> = LazyLock::new(|| Table::read(include_str!("casts.txt")));
/// Each line also has the class's index method, and the oid and name of its family.
static OPERATOR_CLASSES: LazyLock<Table> = LazyLock::new(|| Table::read(include_str!("operator_classes.txt")));
/// Each line is a type, with the oids of its functions for input and output.
static CONVERSIONS: LazyLock<Table> = LazyLock::new(|| Table::read(include_str!("conversions.txt")));

/// Each line is a table or a view, with its schema.
static RELATIONS: LazyLock<Table> = LazyLock::new(|| Table::read(include_str!("relations.txt")));

/// Returns whether PostgreSQL comes with this table or view.
pub fn has_relation(schema: &str, name: &str) -> bool {
    RELATIONS.named(name).any(|line| line.rest == schema)
}

pub fn function(signature: &Signature) -> Option<Oid> {
    if signature.oid != Oid::INVALID {
        return Some(signature.oid);
    }
    let mut args = signature.args.to_vec();
    if let Some(last) = args.last_mut().filter(|_| signature.variadic) {
        *last = last.array().unwrap_or(*last);
    }
    FUNCTIONS.find(signature.name, &args)
}

/// Lists every function that PostgreSQL has, in no order.
pub fn functions() -> impl Iterator<Item = Line> {
    FUNCTIONS.0.values().flatten().copied()
}

/// Returns whether PostgreSQL has a function that would fit a call which none of tuplock's fits.
pub fn has_function_for(name: &str, args: &[Type]) -> bool {
    // The table does not say which arguments have defaults.
    let has_defaults = crate::builtins(name).next().is_none();
    FUNCTIONS.has_fit(name, args, |count| count == args.len() || has_defaults && count > args.len())
}

/// The same for an operator.
pub fn has_operator_for(name: &str, operands: &[Type]) -> bool {
    OPERATORS.has_fit(name, operands, |count| count == operands.len())
}

pub fn operator(signature: &Signature) -> Option<Oid> {
    Some(signature.oid).filter(|it| *it != Oid::INVALID).or_else(|| OPERATORS.find(signature.name, signature.args))
}

/// Returns the name of the function of each operator.
pub fn operator_functions() -> FxHashMap<Oid, &'static str> {
    let lines = include_str!("operator_functions.txt").lines().filter_map(|line| line.split_once(' '));
    lines.map(|(operator, function)| (oid(operator), function)).collect()
}

pub fn cast(from: Type, to: Type) -> Option<Oid> {
    CASTS
        .find(to.name(), &[from])
        .or_else(|| CastRule::find(from, to).map(|it| it.oid).filter(|it| *it != Oid::INVALID))
}

pub(crate) struct OperatorClassOids {
    pub class: Oid,
    pub family: Oid,
    pub family_name: &'static str,
}

pub(crate) fn operator_class(method: &str, name: &str) -> Option<OperatorClassOids> {
    OPERATOR_CLASSES.named(name).find_map(|line| match line.words().collect::<Vec<_>>()[..] {
        [own, family, family_name] if own == method => {
            Some(OperatorClassOids { class: line.oid, family: oid(family), family_name })
        }
        _ => None,
    })
}

/// Returns `typinput`, `typoutput`, `typreceive` and `typsend`. Each is invalid if the type has no such function.
pub fn conversions(ty: Type) -> [Oid; 4] {
    const OF_ARRAYS: [u32; 4] = [750, 751, 2400, 2401];
    const OF_ENUMS: [u32; 4] = [3506, 3507, 3532, 3533];
    const DOMAIN_IN: Oid = Oid(2597);
    const DOMAIN_RECV: Oid = Oid(2598);
    if ty.is_domain() {
        let [_, output, _, send] = conversions(ty.base());
        return [DOMAIN_IN, output, DOMAIN_RECV, send];
    }
    if ty.is_enum() {
        return OF_ENUMS.map(Oid);
    }
    if ty.is_registered() && !ty.is_builtin() && ty.element().is_none() {
        return [Oid::INVALID; 4];
    }
    let ty = match ty {
        _ if ty.is_composite() => Type::RECORD,
        _ if ty.is_multirange() => Type::INT4MULTIRANGE,
        _ if ty.subtype().is_some() => Type::INT4RANGE,
        _ => ty,
    };
    let Some(line) = CONVERSIONS.named(ty.name()).find(|line| line.oid == ty.oid()) else { return OF_ARRAYS.map(Oid) };
    let mut words = line.words();
    std::array::from_fn(|_| words.next().map_or(Oid::INVALID, oid))
}

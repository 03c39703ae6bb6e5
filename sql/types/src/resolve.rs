//! Which function or operator a call means, by the rules in the chapter "Type Conversion" of PostgreSQL's manual.
//!
//! An exact match wins. Failing that, the candidates that the arguments reach by implicit casts are narrowed in
//! steps until one is left: most exact matches, most preferred types, the category that suits the unknown
//! literals, and at last the guess that the unknown literals have the type of the other arguments. So
//! `round(4, 4)` is `round(numeric, int4)`, and `'a' || 'b'` is `text || text`.

use std::borrow::Cow;

use tuplock_base::{Error, Result, bail, error};

use crate::{Cast, Category, Coercion, Operator, Signature, Type, operators};

/// Something that a call may mean.
pub trait Candidate {
    fn signature(&self) -> &Signature;
}

/// A call as it was written. A string literal, a NULL or an untyped parameter is `Type::UNKNOWN`.
#[derive(Clone, Copy, Debug)]
pub struct CallSite<'a> {
    /// The name is used only in error messages.
    pub name: &'a str,
    pub args: &'a [Type],
    /// The names of the last arguments, where these were written as `name => value`.
    pub arg_names: &'a [&'a str],
}

#[derive(Debug)]
pub struct Resolved<C> {
    pub candidate: C,
    /// What to pass to the implementation, in order.
    pub args: Vec<Argument>,
    /// The result type is never polymorphic.
    pub result: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    pub source: Source,
    /// The type to cast the argument to, implicitly. It is never polymorphic, but can be `Type::UNKNOWN` for an "any".
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// An index into the arguments as written.
    Given(usize),
    /// The parameter's default, as input text for its type.
    Default(&'static str),
}

/// A candidate whose parameters have been matched to the arguments of a call.
struct Fit<C> {
    candidate: C,
    /// The declared type of each argument as written.
    declared: Cow<'static, [Type]>,
}

enum Failure {
    NoMatch,
    Ambiguous,
}

/// Chooses among the functions of one name. The errors are 42883 and 42725, without a position.
pub fn resolve_function<C: Candidate>(site: CallSite, candidates: impl IntoIterator<Item = C>) -> Result<Resolved<C>> {
    let fits = candidates
        .into_iter()
        .filter_map(|candidate| Some(Fit { declared: declared_types(candidate.signature(), site)?, candidate }));
    let fit = choose(site.args, fits.collect(), &[]).map_err(|failure| function_error(site, failure))?;
    finish(fit, site)
}

/// Chooses an operator among those that `is_visible` accepts. A prefix operator has no left operand.
pub fn resolve_operator(
    name: &str,
    left: Option<Type>,
    right: Type,
    is_visible: impl Fn(&Signature) -> bool,
) -> Result<Resolved<&'static Operator>> {
    let both = [left.unwrap_or(right), right];
    let args = &both[usize::from(left.is_none())..];
    let assumed = match *args {
        [Type::UNKNOWN, known] | [known, Type::UNKNOWN] => &[known, known],
        _ => args,
    };
    let fit = |&candidate: &&'static Operator| Fit { candidate, declared: candidate.signature.args.into() };
    let candidates =
        operators(name).iter().filter(|it| it.signature.args.len() == args.len() && is_visible(&it.signature));
    let is_exact =
        |operator: &&&Operator| operator.signature.args.iter().copied().eq(assumed.iter().map(|ty| ty.base()));
    let chosen = match candidates.clone().find(is_exact) {
        Some(exact) => fit(exact),
        None => {
            choose(args, candidates.map(fit).collect(), &[]).map_err(|why| operator_error(name, left, right, why))?
        }
    };
    finish(chosen, CallSite { name, args, arg_names: &[] })
}

/// Chooses among overloads, each given by the declared types of the arguments as written. `added` has the source and
/// the target of each implicit cast that users have made.
pub fn choose_overload(site: CallSite, declared: Vec<Vec<Type>>, added: &[(Type, Type)]) -> Result<usize> {
    choose_position(site.args, declared, added).map_err(|failure| function_error(site, failure))
}

/// Like [`choose_overload`], for operators with as many operands as the call has.
pub fn choose_operator(site: CallSite, declared: Vec<Vec<Type>>, added: &[(Type, Type)]) -> Result<usize> {
    if let [Type::UNKNOWN, known] | [known, Type::UNKNOWN] = *site.args
        && let Some(exact) = [known, known.base()].iter().find_map(|ty| declared.iter().position(|it| *it == [*ty; 2]))
    {
        return Ok(exact);
    }
    let (left, right) = (site.args.get(1).map(|_| site.args[0]), site.args[site.args.len() - 1]);
    choose_position(site.args, declared, added).map_err(|failure| operator_error(site.name, left, right, failure))
}

fn choose_position(args: &[Type], declared: Vec<Vec<Type>>, added: &[(Type, Type)]) -> Result<usize, Failure> {
    let fits =
        declared.into_iter().enumerate().map(|(candidate, declared)| Fit { candidate, declared: declared.into() });
    choose(args, fits.collect(), added).map(|fit| fit.candidate)
}

/// What `ty`, which may be polymorphic, stands for in a call.
pub fn concrete_type(declared: &[Type], given: &[Type], ty: Type) -> Result<Type> {
    Bindings::deduce(declared, given).unwrap_or_default().concrete(ty)
}

/// The parameter that the argument at `index` goes to.
fn parameter(signature: &Signature, site: CallSite, index: usize) -> Option<usize> {
    let positional = site.args.len() - site.arg_names.len();
    match index.checked_sub(positional) {
        Some(named) => signature.arg_names.iter().position(|&name| name == site.arg_names[named]),
        None if signature.variadic => Some(index.min(signature.args.len() - 1)),
        None => Some(index),
    }
    .filter(|&parameter| parameter < signature.args.len() && (index < positional || parameter >= positional))
}

/// The declared type of each argument as written, if the call has the shape for it.
pub fn declared_types(signature: &Signature, site: CallSite) -> Option<Cow<'static, [Type]>> {
    if site.arg_names.is_empty() && site.args.len() == signature.args.len() {
        return Some(signature.args.into());
    }
    let parameters = (0..site.args.len()).map(|index| parameter(signature, site, index)).collect::<Option<Vec<_>>>()?;
    let mut required = 0..signature.args.len() - signature.defaults.len();
    required.all(|p| parameters.contains(&p)).then(|| parameters.iter().map(|&p| signature.args[p]).collect())
}

fn choose<C>(args: &[Type], mut fits: Vec<Fit<C>>, added: &[(Type, Type)]) -> Result<Fit<C>, Failure> {
    if let Some(exact) = fits.iter().position(|fit| *fit.declared == *args) {
        return Ok(fits.swap_remove(exact));
    }
    fits.retain(|fit| accepts(&fit.declared, args, added));
    if fits.is_empty() {
        return Err(Failure::NoMatch);
    }
    // From here on a domain counts as its base.
    let args = &args.iter().map(|ty| ty.base()).collect::<Vec<_>>()[..];
    keep_best(&mut fits, args, |declared, given| declared == given);
    keep_best(&mut fits, args, |declared, given| {
        declared == given || declared.is_preferred() && declared.category() == given.category()
    });
    if fits.len() > 1 && args.contains(&Type::UNKNOWN) {
        narrow_by_category(&mut fits, args);
        let mut known = args.iter().filter(|&&ty| ty != Type::UNKNOWN);
        if let Some(&ty) = known.next().filter(|&first| fits.len() > 1 && known.all(|ty| ty == first)) {
            fits.retain(|fit| accepts(&fit.declared, &vec![ty; args.len()], added));
        }
    }
    fits.pop().filter(|_| fits.is_empty()).ok_or(Failure::Ambiguous)
}

/// Keeps the candidates that pass the test at the most arguments of known type.
fn keep_best<C>(fits: &mut Vec<Fit<C>>, args: &[Type], test: fn(Type, Type) -> bool) {
    let score = |fit: &Fit<C>| {
        fit.declared
            .iter()
            .zip(args)
            .filter(|&(&declared, &given)| given != Type::UNKNOWN && test(declared, given))
            .count()
    };
    let best = fits.iter().map(score).max();
    fits.retain(|fit| Some(score(fit)) == best);
}

/// Gives each unknown literal a category: string if any candidate takes one there, else the one they all take.
fn narrow_by_category<C>(fits: &mut Vec<Fit<C>>, args: &[Type]) {
    let mut wanted = Vec::new();
    for index in (0..args.len()).filter(|&index| args[index] == Type::UNKNOWN) {
        let mut types = fits.iter().map(|fit| fit.declared[index]);
        let category = match fits[0].declared[index].category() {
            _ if types.clone().any(|ty| ty.category() == Category::String) => Category::String,
            first if types.clone().all(|ty| ty.category() == first) => first,
            _ => return,
        };
        wanted.push((index, category, types.any(|ty| ty.category() == category && ty.is_preferred())));
    }
    let suits = |fit: &Fit<C>| {
        wanted.iter().all(|&(index, category, preferred)| {
            fit.declared[index].category() == category && (!preferred || fit.declared[index].is_preferred())
        })
    };
    if fits.iter().any(suits) {
        fits.retain(suits);
    }
}

impl Type {
    pub fn is_polymorphic(self) -> bool {
        use Type as T;
        matches!(self, T::ANYELEMENT | T::ANYNONARRAY | T::ANYENUM | T::ANYARRAY | T::ANYRANGE | T::ANYMULTIRANGE)
            || self.is_any_compatible()
    }

    /// Whether it is one of the polymorphic types whose arguments are cast to a common type.
    pub fn is_any_compatible(self) -> bool {
        matches!(
            self,
            Type::ANYCOMPATIBLE
                | Type::ANYCOMPATIBLENONARRAY
                | Type::ANYCOMPATIBLEARRAY
                | Type::ANYCOMPATIBLERANGE
                | Type::ANYCOMPATIBLEMULTIRANGE
        )
    }
}

fn casts_implicitly(from: Type, to: Type) -> bool {
    Cast::find(from, to, Coercion::Implicit).is_some()
}

fn accepts(declared: &[Type], args: &[Type], added: &[(Type, Type)]) -> bool {
    let reaches = |from: Type, to: Type| casts_implicitly(from, to) || added.contains(&(from.base(), to.base()));
    declared.iter().zip(args).all(|(&to, &from)| to == Type::ANY || to.is_polymorphic() || reaches(from, to))
        && Bindings::deduce(declared, args).is_some()
}

/// What the polymorphic types stand for in one call.
#[derive(Default)]
struct Bindings {
    element: Option<Type>,
    array: Option<Type>,
    range: Option<Type>,
    compatible: Option<Type>,
    compatible_range: Option<Type>,
    is_opaque: bool,
}

impl Bindings {
    fn deduce(declared: &[Type], args: &[Type]) -> Option<Bindings> {
        let mut bindings = Bindings::default();
        let mut compatible = Vec::new();
        let agree = |slot: &mut Option<Type>, ty: Type| (*slot.get_or_insert(ty) == ty).then_some(());
        for (&declared, &given) in declared.iter().zip(args).filter(|(_, given)| **given != Type::UNKNOWN) {
            match declared {
                Type::ANYNONARRAY if given.base().element().is_some() => return None,
                Type::ANYENUM if !given.is_enum() => return None,
                Type::ANYELEMENT | Type::ANYNONARRAY | Type::ANYENUM => agree(&mut bindings.element, given)?,
                // A column of statistics has this type, which says nothing of its elements.
                Type::ANYARRAY if given == Type::ANYARRAY => bindings.is_opaque = true,
                Type::ANYARRAY => {
                    agree(&mut bindings.array, given.base())?;
                    agree(&mut bindings.element, given.base().element()?)?;
                }
                Type::ANYRANGE | Type::ANYCOMPATIBLERANGE if given.base().is_multirange() => return None,
                Type::ANYMULTIRANGE | Type::ANYCOMPATIBLEMULTIRANGE if !given.base().is_multirange() => return None,
                Type::ANYRANGE | Type::ANYMULTIRANGE => {
                    agree(&mut bindings.range, given.base().range_type()?)?;
                    agree(&mut bindings.element, bindings.range?.subtype()?)?;
                }
                Type::ANYCOMPATIBLERANGE | Type::ANYCOMPATIBLEMULTIRANGE => {
                    agree(&mut bindings.compatible_range, given.base().range_type()?)?;
                    compatible.push(bindings.compatible_range?.subtype()?);
                }
                Type::ANYCOMPATIBLE | Type::ANYCOMPATIBLENONARRAY => compatible.push(given),
                Type::ANYCOMPATIBLEARRAY => compatible.push(given.base().element()?),
                _ => {}
            }
        }
        if declared.contains(&Type::ANYENUM) && !bindings.element.is_some_and(Type::is_enum) {
            return None;
        }
        if !compatible.is_empty() {
            let common = common_type(compatible.iter().copied()).ok()?;
            bindings.compatible = Some(compatible.iter().all(|&ty| casts_implicitly(ty, common)).then_some(common)?);
            // A range cannot be cast to one of another subtype.
            if bindings.compatible_range.is_some_and(|it| it.subtype() != Some(common))
                || declared.contains(&Type::ANYCOMPATIBLENONARRAY) && common.base().element().is_some()
            {
                return None;
            }
        }
        Some(bindings)
    }

    fn concrete(&self, declared: Type) -> Result<Type> {
        let unknown = |which: &str| {
            error!(DATATYPE_MISMATCH, "could not determine polymorphic type {which}because input has type unknown")
        };
        let element = || self.element.ok_or_else(|| unknown(""));
        let found = |ty: Option<Type>| ty.ok_or_else(|| unknown(&format!("{declared} ")));
        match declared {
            _ if self.is_opaque && declared.is_polymorphic() => {
                bail!(DATATYPE_MISMATCH, "cannot determine element type of \"anyarray\" argument")
            }
            Type::ANYELEMENT | Type::ANYNONARRAY | Type::ANYENUM => element(),
            Type::ANYARRAY => self.array.map_or_else(|| element()?.require_array(), Ok),
            Type::ANYRANGE => element().and_then(|_| found(self.range)),
            Type::ANYMULTIRANGE => element().and_then(|_| found(self.range.and_then(Type::multirange_type))),
            Type::ANYCOMPATIBLERANGE => found(self.compatible_range),
            Type::ANYCOMPATIBLEMULTIRANGE => found(self.compatible_range.and_then(Type::multirange_type)),
            Type::ANYCOMPATIBLE | Type::ANYCOMPATIBLENONARRAY => Ok(self.compatible.unwrap_or(Type::TEXT)),
            Type::ANYCOMPATIBLEARRAY => self.compatible.unwrap_or(Type::TEXT).require_array(),
            _ => Ok(declared),
        }
    }
}

fn finish<C: Candidate>(Fit { candidate, declared }: Fit<C>, site: CallSite) -> Result<Resolved<C>> {
    const MAX_ARGUMENTS: usize = 100;
    if site.args.len() > MAX_ARGUMENTS {
        bail!(TOO_MANY_ARGUMENTS, "cannot pass more than {MAX_ARGUMENTS} arguments to a function");
    }
    let signature = candidate.signature();
    let mut bindings = Bindings::deduce(&declared, site.args).unwrap_or_default();
    if bindings.is_opaque
        && signature.args.iter().chain([&signature.result]).filter(|it| it.is_polymorphic()).count() == 1
    {
        bindings = Bindings { array: Some(Type::ANYARRAY), ..Bindings::default() };
    }
    let required = signature.args.len() - signature.defaults.len();
    let argument = |position: usize| {
        let given = match site.arg_names {
            [] => (position < site.args.len()).then_some(position),
            _ => (0..site.args.len()).find(|&index| parameter(signature, site, index) == Some(position)),
        };
        let (source, ty) = match (given, position.checked_sub(required).and_then(|p| signature.defaults.get(p))) {
            (Some(index), _)
                if declared[index] == Type::ANY || declared[index] == Type::RECORD && site.args[index].is_row() =>
            {
                (Source::Given(index), site.args[index])
            }
            (Some(index), _) => (Source::Given(index), bindings.concrete(declared[index])?),
            (None, Some(text)) => (Source::Default(text), bindings.concrete(signature.args[position])?),
            (None, None) => return Err(function_error(site, Failure::NoMatch)),
        };
        Ok(Argument { source, ty })
    };
    let args = (0..site.args.len().max(signature.args.len())).map(argument).collect::<Result<_>>()?;
    let result = bindings.concrete(signature.result)?;
    Ok(Resolved { candidate, args, result })
}

fn function_error(site: CallSite, failure: Failure) -> Error {
    let positional = site.args.len() - site.arg_names.len();
    let args = site.args.iter().enumerate().map(|(index, ty)| match index.checked_sub(positional) {
        Some(named) => format!("{} => {ty}", site.arg_names[named]),
        None => ty.to_string(),
    });
    let call = format!("{}({})", site.name, args.collect::<Vec<_>>().join(", "));
    match failure {
        Failure::NoMatch => error!(UNDEFINED_FUNCTION, "function {call} does not exist")
            .hint("No function matches the given name and argument types. You might need to add explicit type casts."),
        Failure::Ambiguous => error!(AMBIGUOUS_FUNCTION, "function {call} is not unique")
            .hint("Could not choose a best candidate function. You might need to add explicit type casts."),
    }
}

fn operator_error(name: &str, left: Option<Type>, right: Type, failure: Failure) -> Error {
    let call = left.map_or_else(|| format!("{name} {right}"), |left| format!("{left} {name} {right}"));
    match failure {
        Failure::NoMatch => error!(UNDEFINED_FUNCTION, "operator does not exist: {call}").hint(if left.is_some() {
            "No operator matches the given name and argument types. You might need to add explicit type casts."
        } else {
            "No operator matches the given name and argument type. You might need to add an explicit type cast."
        }),
        Failure::Ambiguous => error!(AMBIGUOUS_FUNCTION, "operator is not unique: {call}")
            .hint("Could not choose a best candidate operator. You might need to add explicit type casts."),
    }
}

/// The input at `index` has the type `found`, of another category than the type chosen before it.
#[derive(Clone, Copy, Debug)]
pub struct TypeMismatch {
    pub index: usize,
    pub chosen: Type,
    pub found: Type,
}

impl TypeMismatch {
    /// `construct` is `UNION`, `CASE`, `COALESCE` and so on.
    pub fn error(self, construct: &str) -> Error {
        error!(DATATYPE_MISMATCH, "{construct} types {} and {} cannot be matched", self.chosen, self.found)
    }
}

/// Finds the type of a UNION, CASE, ARRAY, VALUES or the like, which is text if all inputs are unknown. An input may
/// still lack an implicit cast to it. For CASE, the ELSE branch comes first.
pub fn common_type(types: impl IntoIterator<Item = Type>) -> Result<Type, TypeMismatch> {
    let (mut chosen, mut first, mut all_alike) = (Type::UNKNOWN, None, true);
    for (index, found) in types.into_iter().enumerate() {
        all_alike &= *first.get_or_insert(found) == found;
        let found = found.base();
        if found == Type::UNKNOWN || found == chosen {
            continue;
        }
        if chosen != Type::UNKNOWN && chosen.category() != found.category() {
            return Err(TypeMismatch { index, chosen, found });
        }
        if chosen == Type::UNKNOWN
            || !chosen.is_preferred() && casts_implicitly(chosen, found) && !casts_implicitly(found, chosen)
        {
            chosen = found;
        }
    }
    // A domain stays only if every input has it.
    Ok(if chosen == Type::UNKNOWN { Type::TEXT } else { first.filter(|_| all_alike).unwrap_or(chosen) })
}

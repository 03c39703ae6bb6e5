//! Evaluates JSON paths. A path yields items one by one, and whoever takes them may stop it.

use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

use tuplock_base::{Error, Result, bail, error};

use super::{Mode, Path, Step, parse};
use crate::numeric::Rounding;
use crate::regexp::{Pattern, compile};
use crate::{Builtin, Call, Datum, Env, Json, Numeric, Operator, Type};

const NAMES: &[&str] = &["target", "path", "vars", "silent"];
const DEFAULTS: &[&str] = &["{}", "false"];

pub const OPERATORS: &[Operator] = operators! {
    "@?"(JSONB, JSONPATH) -> BOOL = exists;
    "@@"(JSONB, JSONPATH) -> BOOL = is_match;
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "jsonb_path_exists"(JSONB, JSONPATH, JSONB, BOOL) -> BOOL .named(NAMES).defaults(DEFAULTS) = exists;
    "jsonb_path_match"(JSONB, JSONPATH, JSONB, BOOL) -> BOOL .named(NAMES).defaults(DEFAULTS) = is_match;
    "jsonb_path_query_first"(JSONB, JSONPATH, JSONB, BOOL) -> JSONB .named(NAMES).defaults(DEFAULTS) =
        |a, call| Ok(query(a, call)?.into_iter().next().into());
    "jsonb_path_query_array"(JSONB, JSONPATH, JSONB, BOOL) -> JSONB .named(NAMES).defaults(DEFAULTS) = |a, call| {
        let array = Json::Array(query(a, call)?.into());
        array.check_nesting(0).map(|()| array.into())
    };
};

pub const SET_FUNCTIONS: &[Builtin] = set_functions! {
    "jsonb_path_query"(JSONB, JSONPATH, JSONB, BOOL) -> JSONB .named(NAMES).defaults(DEFAULTS) =
        |a, call| Ok(Box::new(query(a, call)?.into_iter().map(|item| Ok(item.into()))));
};

type Flow = Result<ControlFlow<()>>;
type Sink<'a> = &'a mut dyn FnMut(&Json) -> Flow;

#[derive(Clone, Copy)]
struct Scope<'a> {
    env: &'a dyn Env,
    mode: Mode,
    root: &'a Json,
    variables: Option<&'a Json>,
    current: &'a Json,
    /// The last subscript of the array that is being subscripted.
    last: i64,
}

/// Runs `take` on the path in the arguments. A failure gives `None` if the call is silent, as the operators are.
fn run<T>(args: &[Datum], call: &Call, take: impl FnOnce(Scope, &Path) -> Result<T>) -> Result<Option<T>> {
    let ((mode, path), root) = (parse::path(args[1].as_str(), call.env)?, args[0].as_jsonb());
    let variables = args.get(2).map(Datum::as_jsonb);
    if variables.is_some_and(|it| it.kind() != "object") {
        return Err(error!(INVALID_PARAMETER_VALUE, "\"vars\" argument is not an object")
            .detail("Jsonpath parameters should be encoded as key-value pairs of \"vars\" object."));
    }
    let outcome = take(Scope { env: call.env, mode, root, variables, current: root, last: 0 }, &path);
    if is_silent(args) { quietly(outcome) } else { outcome.map(Some) }
}

fn is_silent(args: &[Datum]) -> bool {
    args.get(3).is_none_or(Datum::is_true)
}

/// Only errors about the data can be suppressed.
fn quietly<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.code.as_str().starts_with("22") => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Collects the items of a path. After a silent error, it returns the items that came before.
pub fn query(args: &[Datum], call: &Call) -> Result<Vec<Json>> {
    let mut items = Vec::new();
    run(args, call, |scope, path| scope.collect(path, &mut items))?;
    Ok(items)
}

fn exists(args: &[Datum], call: &Call) -> Result<Datum> {
    Ok(run(args, call, |scope, path| scope.exists(path))?.into())
}

fn is_match(args: &[Datum], call: &Call) -> Result<Datum> {
    match query(args, call)?[..] {
        [Json::Bool(truth)] => Ok(truth.into()),
        [Json::Null] => Ok(Datum::Null),
        _ if is_silent(args) => Ok(Datum::Null),
        _ => bail!(SINGLETON_SQL_JSON_ITEM_REQUIRED, "single boolean result is expected"),
    }
}

/// Compiles a pattern under the flags of XQuery.
pub fn pattern(pattern: &str, flags: &str, env: &dyn Env) -> Result<Rc<Pattern>> {
    if flags.contains('x') && !flags.contains('q') {
        bail!(FEATURE_NOT_SUPPORTED, "XQuery \"x\" flag (expanded regular expressions) is not implemented");
    }
    let newlines = ["p", "s", "n", "w"][usize::from(flags.contains('s')) + 2 * usize::from(flags.contains('m'))];
    compile(pattern, &(flags.replace(['s', 'm', 'x'], "") + newlines), env.default_locale(), env)
}

fn each<'a>(items: impl IntoIterator<Item = &'a Json>, sink: Sink) -> Flow {
    for item in items {
        if sink(item)?.is_break() {
            return Ok(Break(()));
        }
    }
    Ok(Continue(()))
}

fn descend(item: &Json, sink: Sink) -> Flow {
    match item {
        _ if sink(item)?.is_break() => Ok(Break(())),
        Json::Array(items) => each(items.iter(), &mut |it| descend(it, sink)),
        Json::Object(members) => each(members.iter().map(|it| &it.1), &mut |it| descend(it, sink)),
        _ => Ok(Continue(())),
    }
}

fn is_below_descendants(path: &Path) -> bool {
    matches!(path, Path::Step(base, step) if matches!(step, Step::Descendants) || is_below_descendants(base))
}

impl Scope<'_> {
    fn collect(self, path: &Path, items: &mut Vec<Json>) -> Result<()> {
        let mut keep = |item: &Json| {
            items.push(item.clone());
            Ok(Continue(()))
        };
        self.walk(path, &mut keep).map(drop)
    }

    fn exists(self, path: &Path) -> Result<bool> {
        match self.mode {
            // Here PostgreSQL skips the items that are not numbers.
            Mode::Lax if let Path::Sign(_, operand) = path => {
                Ok(self.operand(operand)?.iter().any(|item| matches!(item, Json::Number(_))))
            }
            Mode::Lax => Ok(self.walk(path, &mut |_| Ok(Break(())))?.is_break()),
            Mode::Strict => Ok(!self.operand(path)?.is_empty()),
        }
    }

    fn unwrapped(self, item: &Json) -> &[Json] {
        match item {
            Json::Array(items) if self.mode == Mode::Lax => items,
            _ => std::slice::from_ref(item),
        }
    }

    fn operand(self, path: &Path) -> Result<Vec<Json>> {
        let mut items = Vec::new();
        self.collect(path, &mut items)?;
        Ok(items.iter().flat_map(|item| self.unwrapped(item)).cloned().collect())
    }

    fn walk(self, path: &Path, sink: Sink) -> Flow {
        self.env.check_interrupts()?;
        match path {
            Path::Root => sink(self.root),
            Path::Current => sink(self.current),
            Path::Last => sink(&Json::Number(self.last.into())),
            Path::Literal(value) => sink(value),
            Path::Variable(name) => match self.variables.map(|all| all.get(name)) {
                Some(Some(value)) => sink(value),
                _ => bail!(UNDEFINED_OBJECT, "could not find jsonpath variable \"{name}\""),
            },
            Path::Step(base, step) => {
                let forgives = self.mode == Mode::Lax || is_below_descendants(base);
                let fault = |error: Error| if forgives { Ok(Continue(())) } else { Err(error) };
                let unwraps = matches!(step, Step::Member(_) | Step::Members | Step::Filter(_))
                    || matches!(step, Step::Method(name) if !["type", "size"].contains(name));
                self.walk(base, &mut |item| {
                    let items = if unwraps { self.unwrapped(item) } else { std::slice::from_ref(item) };
                    each(items, &mut |item| self.step(step, item, &fault, sink))
                })
            }
            Path::Sign(sign, operand) => each(&self.operand(operand)?, &mut |item| match item {
                Json::Number(number) if *sign == "-" => sink(&Json::Number(number.negate()?)),
                Json::Number(_) => sink(item),
                _ => {
                    bail!(SQL_JSON_NUMBER_NOT_FOUND, "operand of unary jsonpath operator {sign} is not a numeric value")
                }
            }),
            Path::Binary(operator, both) if !path.is_predicate() => sink(&Json::Number(self.compute(operator, both)?)),
            _ => sink(&self.test(path)?.map_or(Json::Null, Json::Bool)),
        }
    }

    /// `fault` decides about an item that lacks what the step asks for.
    fn step(self, step: &Step, item: &Json, fault: &dyn Fn(Error) -> Flow, sink: Sink) -> Flow {
        let only = |what: &str, kind: &str| format!("jsonpath {what} can only be applied to {kind}");
        let no_array = |what: &str| fault(error!(SQL_JSON_ARRAY_NOT_FOUND, "{}", only(what, "an array")));
        let elements = if let Json::Array(items) = item { Some(&items[..]) } else { None };
        let elements = elements.or((self.mode == Mode::Lax).then_some(std::slice::from_ref(item)));
        match (step, item, elements) {
            (Step::Member(key), Json::Object(_), _) => match item.get(key) {
                Some(value) => sink(value),
                None => fault(error!(SQL_JSON_MEMBER_NOT_FOUND, "JSON object does not contain key \"{key}\"")),
            },
            (Step::Member(_), ..) => {
                fault(error!(SQL_JSON_MEMBER_NOT_FOUND, "{}", only("member accessor", "an object")))
            }
            (Step::Members, Json::Object(members), _) => each(members.iter().map(|it| &it.1), sink),
            (Step::Members, ..) => {
                fault(error!(SQL_JSON_OBJECT_NOT_FOUND, "{}", only("wildcard member accessor", "an object")))
            }
            (Step::Descendants, ..) => descend(item, sink),
            (Step::Elements, _, Some(items)) => each(items, sink),
            (Step::Elements, ..) => no_array("wildcard array accessor"),
            (Step::Subscripts(ranges), _, Some(items)) => {
                let scope = Scope { last: items.len() as i64 - 1, ..self };
                for (first, last) in ranges {
                    let first = scope.subscript(first)?;
                    let last = last.as_ref().map_or(Ok(first), |last| scope.subscript(last))?;
                    if first < 0 || first > last || last > scope.last {
                        let _ = fault(error!(INVALID_SQL_JSON_SUBSCRIPT, "jsonpath array subscript is out of bounds"))?;
                    }
                    if each((first.max(0)..=last.min(scope.last)).map(|at| &items[at as usize]), sink)?.is_break() {
                        return Ok(Break(()));
                    }
                }
                Ok(Continue(()))
            }
            (Step::Subscripts(_), ..) => no_array("array accessor"),
            (Step::Filter(test), ..) if (Scope { current: item, ..self }).test(test)? == Some(true) => sink(item),
            (Step::Filter(_), ..) => Ok(Continue(())),
            (Step::Method("type"), ..) => sink(&Json::String(item.kind().into())),
            (Step::Method("size"), _, Some(items)) => sink(&Json::Number((items.len() as i64).into())),
            (Step::Method("size"), ..) => no_array("item method .size()"),
            (Step::Method(name), Json::Number(number), _) => sink(&Json::Number(match *name {
                "abs" => number.abs()?,
                _ => number.round(0, if *name == "floor" { Rounding::Floor } else { Rounding::Ceiling })?,
            })),
            (Step::Method(name), ..) => {
                bail!(NON_NUMERIC_SQL_JSON_ITEM, "{}", only(&format!("item method .{name}()"), "a numeric value"))
            }
        }
    }

    fn subscript(self, path: &Path) -> Result<i64> {
        let mut items = Vec::new();
        self.collect(path, &mut items)?;
        let [Json::Number(number)] = &items[..] else {
            bail!(INVALID_SQL_JSON_SUBSCRIPT, "jsonpath array subscript is not a single numeric value");
        };
        let whole = number.round(0, Rounding::Truncate)?.to_integer(Type::INT4).map(|it| it.as_int());
        whole.map_err(|_| error!(INVALID_SQL_JSON_SUBSCRIPT, "jsonpath array subscript is out of integer range"))
    }

    fn compute(self, operator: &str, [left, right]: &[Path; 2]) -> Result<Numeric> {
        let side = match (&self.operand(left)?[..], &self.operand(right)?[..]) {
            ([Json::Number(a)], [Json::Number(b)]) => {
                let all = [Numeric::add, Numeric::subtract, Numeric::multiply, Numeric::divide, Numeric::modulo];
                return all["+-*/%".find(operator).unwrap_or(0)](a, b);
            }
            ([Json::Number(_)], _) => "right",
            _ => "left",
        };
        bail!(
            SINGLETON_SQL_JSON_ITEM_REQUIRED,
            "{side} operand of jsonpath operator {operator} is not a single numeric value"
        )
    }

    /// Evaluates a predicate. `None` means unknown, which is also the result of an error in the predicate.
    fn test(self, path: &Path) -> Result<Option<bool>> {
        let truths: Vec<Option<bool>> = match path {
            Path::Not(test) => return Ok(self.test(test)?.map(|truth| !truth)),
            Path::IsUnknown(test) => return Ok(Some(self.test(test)?.is_none())),
            Path::Exists(path) => return quietly(self.exists(path)),
            Path::Binary(operator @ ("&&" | "||"), both) => {
                let (decisive, left) = (Some(*operator == "||"), self.test(&both[0])?);
                let right = if left == decisive { left } else { self.test(&both[1])? };
                return Ok(if right == decisive { right } else { left.and(right) });
            }
            Path::LikeRegex(operand, text, flags) => {
                let (Some(items), pattern) = (quietly(self.operand(operand))?, pattern(text, flags, self.env)?) else {
                    return Ok(None);
                };
                let test = |item: &Json| {
                    if let Json::String(text) = item { pattern.is_match(text, self.env).map(Some) } else { Ok(None) }
                };
                items.iter().map(test).collect::<Result<_>>()?
            }
            Path::Binary(operator, both) => {
                let Some(left) = quietly(self.operand(&both[0]))? else { return Ok(None) };
                let Some(right) = quietly(self.operand(&both[1]))? else { return Ok(None) };
                left.iter().flat_map(|a| right.iter().map(move |b| compare(operator, a, b))).collect()
            }
            _ => return Ok(None),
        };
        let (is_true, is_unknown) = (truths.contains(&Some(true)), truths.contains(&None));
        Ok((!is_unknown || is_true && self.mode == Mode::Lax).then_some(is_true))
    }
}

fn compare(operator: &str, a: &Json, b: &Json) -> Option<bool> {
    let order = match (a, b) {
        (Json::String(a), Json::String(b)) if operator == "starts with" => return Some(a.starts_with(b.as_str())),
        _ if operator == "starts with" => return None,
        (Json::Null, Json::Null) => std::cmp::Ordering::Equal,
        (Json::Null, _) | (_, Json::Null) => return Some(operator == "!="),
        (Json::Bool(a), Json::Bool(b)) => a.cmp(b),
        (Json::Number(a), Json::Number(b)) => a.cmp(b),
        (Json::String(a), Json::String(b)) => a.cmp(b),
        _ => return None,
    };
    Some(if operator == "!=" { order.is_ne() } else { operator.contains(['<', '=', '>'][(order as i8 + 1) as usize]) })
}

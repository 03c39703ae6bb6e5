//! Functions and operators on arrays.

use rustc_hash::FxHashSet;
use tuplock_base::{Error, Result, bail, error};

use super::{count, rows};
use crate::array::{Dimensions, check_dimension_count, element_count, filled};
use crate::datum::check_size;
use crate::{Array, Builtin, Call, Datum, Dimension, Operator, Rows, Slice, Type};

pub const OPERATORS: &[Operator] = operators! {
    "||"(ANYCOMPATIBLEARRAY, ANYCOMPATIBLEARRAY) -> ANYCOMPATIBLEARRAY .called_on_null() = concatenate;
    "||"(ANYCOMPATIBLEARRAY, ANYCOMPATIBLE) -> ANYCOMPATIBLEARRAY .called_on_null() = append;
    "||"(ANYCOMPATIBLE, ANYCOMPATIBLEARRAY) -> ANYCOMPATIBLEARRAY .called_on_null() = prepend;
    "@>"(ANYARRAY, ANYARRAY) -> BOOL = |a, call| Ok(memberships(&a[1], &a[0], call)?.all(|found| found).into());
    "<@"(ANYARRAY, ANYARRAY) -> BOOL = |a, call| Ok(memberships(&a[0], &a[1], call)?.all(|found| found).into());
    "&&"(ANYARRAY, ANYARRAY) -> BOOL = |a, call| Ok(memberships(&a[0], &a[1], call)?.any(|found| found).into());
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "array_cat"(ANYCOMPATIBLEARRAY, ANYCOMPATIBLEARRAY) -> ANYCOMPATIBLEARRAY .called_on_null() = concatenate;
    "array_append"(ANYCOMPATIBLEARRAY, ANYCOMPATIBLE) -> ANYCOMPATIBLEARRAY .called_on_null() = append;
    "array_prepend"(ANYCOMPATIBLE, ANYCOMPATIBLEARRAY) -> ANYCOMPATIBLEARRAY .called_on_null() = prepend;
    "cardinality"(ANYARRAY) -> INT4 = |a, _| count(a[0].as_array().values().len());
    "array_ndims"(ANYARRAY) -> INT4 = |a, _| Ok(non_empty(&a[0]).map(|array| array.dimensions().len() as i32).into());
    "array_dims"(ANYARRAY) -> TEXT = |a, _| Ok(non_empty(&a[0]).map(Array::bounds_text).into());
    "array_length"(ANYARRAY, INT4) -> INT4 = |a, _| Ok(dimension(a).map(|dimension| dimension.length).into());
    "array_lower"(ANYARRAY, INT4) -> INT4 = |a, _| Ok(dimension(a).map(|dimension| dimension.lower).into());
    "array_upper"(ANYARRAY, INT4) -> INT4 = |a, _| Ok(dimension(a).map(Dimension::upper).into());
    "array_position"(ANYCOMPATIBLEARRAY, ANYCOMPATIBLE) -> INT4 .called_on_null() = position;
    "array_position"(ANYCOMPATIBLEARRAY, ANYCOMPATIBLE, INT4) -> INT4 .called_on_null() = position;
    "array_positions"(ANYCOMPATIBLEARRAY, ANYCOMPATIBLE) -> INT4_ARRAY .called_on_null() =
        |a, call| Ok(positions(a, call)?.map(|found| Array::new(Type::INT4, found)).into());
    "array_remove"(ANYCOMPATIBLEARRAY, ANYCOMPATIBLE) -> ANYCOMPATIBLEARRAY .called_on_null() = remove;
    "array_replace"(ANYCOMPATIBLEARRAY, ANYCOMPATIBLE, ANYCOMPATIBLE) -> ANYCOMPATIBLEARRAY .called_on_null() = replace;
    "array_to_string"(ANYARRAY, TEXT) -> TEXT .stable() = to_string;
    "array_to_string"(ANYARRAY, TEXT, TEXT) -> TEXT .called_on_null().stable() = to_string;
    "array_fill"(ANYELEMENT, INT4_ARRAY) -> ANYARRAY .called_on_null() = fill;
    "array_fill"(ANYELEMENT, INT4_ARRAY, INT4_ARRAY) -> ANYARRAY .called_on_null() = fill;
    "trim_array"(ANYARRAY, INT4) -> ANYARRAY = trim;
    "array_reverse"(ANYARRAY) -> ANYARRAY = |a, _| reorder(&a[0], |items| items.reverse());
    "array_sort"(ANYARRAY) -> ANYARRAY = sort;
    "array_sort"(ANYARRAY, BOOL) -> ANYARRAY .named(&["array", "descending"]) = sort;
    "array_sort"(ANYARRAY, BOOL, BOOL) -> ANYARRAY .named(&["array", "descending", "nulls_first"]) = sort;
    "array_shuffle"(ANYARRAY) -> ANYARRAY .volatile() = shuffle;
    "array_sample"(ANYARRAY, INT4) -> ANYARRAY .volatile() = sample;
    "width_bucket"(ANYCOMPATIBLE, ANYCOMPATIBLEARRAY) -> INT4 = width_bucket;
};

pub const SET_FUNCTIONS: &[Builtin] = set_functions! {
    "unnest"(ANYARRAY) -> ANYELEMENT = unnest;
    "generate_subscripts"(ANYARRAY, INT4) -> INT4 = |a, _| rows(subscripts(a));
    "generate_subscripts"(ANYARRAY, INT4, BOOL) -> INT4 =
        |a, _| if a[2].as_bool() { rows(subscripts(a).rev()) } else { rows(subscripts(a)) };
};

fn non_empty(value: &Datum) -> Option<&Array> {
    Some(&**value.non_null()?.as_array()).filter(|array| !array.values().is_empty())
}

fn dimension(args: &[Datum]) -> Option<Dimension> {
    args[0].as_array().dimensions().get(usize::try_from(args[1].as_int() - 1).ok()?).copied()
}

fn subscripts(args: &[Datum]) -> impl DoubleEndedIterator<Item = Datum> + use<> {
    dimension(args).into_iter().flat_map(|dimension| dimension.lower..=dimension.upper()).map(Datum::from)
}

fn unnest(args: &[Datum], _: &Call) -> Result<Rows> {
    let array = args[0].as_array().clone();
    rows((0..array.values().len()).map(move |offset| array.values()[offset].clone()))
}

/// Builds an array of one dimension, with the same lower bound as `model`.
fn list(model: Option<&Array>, element: Type, values: Vec<Datum>) -> Result<Datum> {
    let lower = model.map_or(1, |model| model.dimensions()[0].lower);
    Ok(Array::shaped(element, &[Dimension { lower, length: values.len() as i32 }], values)?.into())
}

fn extended(array: &Datum, element: Type, extend: impl FnOnce(&[Datum]) -> Vec<Datum>) -> Result<Datum> {
    let array = non_empty(array);
    if array.is_some_and(|array| array.dimensions().len() > 1) {
        bail!(DATA_EXCEPTION, "argument must be empty or one-dimensional array");
    }
    list(array, element, extend(array.map_or(&[], Array::values)))
}

fn append(args: &[Datum], call: &Call) -> Result<Datum> {
    extended(&args[0], call.args[1], |values| [values, &args[1..]].concat())
}

fn prepend(args: &[Datum], call: &Call) -> Result<Datum> {
    extended(&args[1], call.args[0], |values| [&args[..1], values].concat())
}

/// An array with one dimension fewer than the other joins it as one item.
fn concatenate(args: &[Datum], _: &Call) -> Result<Datum> {
    let (Some(left), Some(right)) = (non_empty(&args[0]), non_empty(&args[1])) else {
        let keep_left = non_empty(&args[0]).is_some() || args[1].is_null();
        return Ok(args[usize::from(!keep_left)].clone());
    };
    let incompatible =
        |detail: &str| Err(error!(ARRAY_SUBSCRIPT_ERROR, "cannot concatenate incompatible arrays").detail(detail));
    let (a, b) = (left.dimensions(), right.dimensions());
    let (outer, inner) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let added = match outer.len() - inner.len() {
        0 if outer[1..] == inner[1..] => inner[0].length,
        0 => return incompatible("Arrays with differing element dimensions are not compatible for concatenation."),
        1 if outer[1..] == *inner => 1,
        1 => return incompatible("Arrays with differing dimensions are not compatible for concatenation."),
        _ => {
            return incompatible(&format!(
                "Arrays of {} and {} dimensions are not compatible for concatenation.",
                a.len(),
                b.len()
            ));
        }
    };
    let mut dimensions = Dimensions::from(outer);
    dimensions[0].length += added;
    element_count(&dimensions)?;
    Ok(Array::shaped(left.element(), &dimensions, [left.values(), right.values()].concat())?.into())
}

/// For each element of `items`, whether `set` has it. NULL is never found.
fn memberships<'a>(items: &'a Datum, set: &'a Datum, call: &Call) -> Result<impl Iterator<Item = bool> + use<'a>> {
    let order = call.order_of(set.as_array().element());
    set.as_array().element().require_equality()?;
    let set: FxHashSet<_> =
        set.as_array().values().iter().filter_map(Datum::non_null).map(|it| order.key(it)).collect();
    Ok(items.as_array().values().iter().map(move |item| set.contains(&order.key(item))))
}

/// Returns the array unless it is NULL. It must have one dimension and equality; `doing` goes in the error.
fn searchable<'a>(value: &'a Datum, doing: &str) -> Result<Option<&'a Array>> {
    let Some(array) = value.non_null().map(Datum::as_array) else { return Ok(None) };
    if array.dimensions().len() > 1 {
        bail!(FEATURE_NOT_SUPPORTED, "{doing} multidimensional arrays is not supported");
    }
    array.element().require_equality().map(|()| Some(&**array))
}

fn positions<'a>(args: &'a [Datum], call: &Call) -> Result<Option<impl Iterator<Item = i64> + use<'a>>> {
    Ok(searchable(&args[0], "searching for elements in")?.map(|array| {
        let lower = array.dimensions().first().map_or(1, |dimension| dimension.lower);
        let is_sought = equal_to(&args[1], array, call);
        array.values().iter().zip(i64::from(lower)..).filter(move |(value, _)| is_sought(value)).map(|found| found.1)
    }))
}

fn position(args: &[Datum], call: &Call) -> Result<Datum> {
    let Some(mut found) = positions(args, call)? else { return Ok(Datum::Null) };
    let values = args[0].as_array().values();
    match args.get(2) {
        _ if values.is_empty() || args[1].is_null() && !values.contains(&Datum::Null) => Ok(Datum::Null),
        Some(Datum::Null) => bail!(NULL_VALUE_NOT_ALLOWED, "initial position must not be null"),
        start => Ok(found.find(|&position| start.is_none_or(|start| position >= start.as_int())).into()),
    }
}

fn remove(args: &[Datum], call: &Call) -> Result<Datum> {
    let Some(array) = searchable(&args[0], "removing elements from")? else { return Ok(Datum::Null) };
    let is_sought = equal_to(&args[1], array, call);
    list(non_empty(&args[0]), array.element(), array.values().iter().filter(|it| !is_sought(it)).cloned().collect())
}

fn replace(args: &[Datum], call: &Call) -> Result<Datum> {
    let Some(array) = non_empty(&args[0]) else { return Ok(args[0].clone()) };
    array.element().require_equality()?;
    let is_sought = equal_to(&args[1], array, call);
    Ok(array.map(array.element(), |value| Ok(if is_sought(value) { &args[2] } else { value }.clone()))?.into())
}

fn to_string(args: &[Datum], call: &Call) -> Result<Datum> {
    if args[0].is_null() || args[1].is_null() {
        return Ok(Datum::Null);
    }
    let (array, mut out, mut separator) = (args[0].as_array(), String::new(), "");
    for value in array.values() {
        let text = match (value, args.get(2).and_then(Datum::non_null)) {
            (Datum::Null, None) => continue,
            (Datum::Null, Some(text)) => text.as_str().into(),
            _ => array.element().to_text(value, call.env)?,
        };
        check_size(out.len() + separator.len() + text.len())?;
        out.extend([separator, &text]);
        separator = args[1].as_str();
    }
    Ok(out.into())
}

fn fill(args: &[Datum], call: &Call) -> Result<Datum> {
    let wrong = |detail: &str| error!(ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts").detail(detail);
    let numbers = |list: &Datum| -> Result<Vec<i32>, Error> {
        match list.non_null().map(Datum::as_array) {
            None => bail!(NULL_VALUE_NOT_ALLOWED, "dimension array or low bound array cannot be null"),
            Some(list) if list.dimensions().len() > 1 => Err(wrong("Dimension array must be one dimensional.")),
            Some(list) if list.values().contains(&Datum::Null) => {
                bail!(NULL_VALUE_NOT_ALLOWED, "dimension values cannot be null")
            }
            Some(list) => Ok(list.values().iter().map(|number| number.as_int() as i32).collect()),
        }
    };
    let lengths = numbers(&args[1])?;
    check_dimension_count(lengths.len())?;
    let lowers = args.get(2).map_or_else(|| Ok(vec![1; lengths.len()]), numbers)?;
    if lowers.len() != lengths.len() {
        return Err(wrong("Low bound array has different size than dimensions array."));
    }
    let dimensions: Dimensions =
        lowers.into_iter().zip(lengths).map(|(lower, length)| Dimension { lower, length }).collect();
    Ok(Array::shaped(call.args[0], &dimensions, filled(&args[0], call.args[0], &dimensions)?)?.into())
}

fn trim(args: &[Datum], _: &Call) -> Result<Datum> {
    let (array, trimmed) = (args[0].as_array(), args[1].as_int() as i32);
    let first = array.dimensions().first().copied().unwrap_or(Dimension { lower: 1, length: 0 });
    if !(0..=first.length).contains(&trimmed) {
        bail!(ARRAY_SUBSCRIPT_ERROR, "number of elements to trim must be between 0 and {}", first.length);
    }
    Ok(array.slice(&[Slice { lower: None, upper: Some(first.upper().saturating_sub(trimmed)) }]).into())
}

/// Rearranges the items of the first dimension.
fn reorder(value: &Datum, arrange: impl FnOnce(&mut [&[Datum]])) -> Result<Datum> {
    let Some(array) = non_empty(value) else { return Ok(value.clone()) };
    let mut items: Vec<_> =
        array.values().chunks(array.values().len() / array.dimensions()[0].length as usize).collect();
    arrange(&mut items);
    Ok(Array::shaped(array.element(), array.dimensions(), items.concat())?.into())
}

fn require_ordering(element: Type) -> Result<()> {
    if !element.has_ordering() {
        bail!(UNDEFINED_FUNCTION, "could not identify a comparison function for type {element}");
    }
    Ok(())
}

/// Returns a test for the elements of `array` that equal `sought`.
fn equal_to<'a>(sought: &'a Datum, array: &Array, call: &Call) -> impl Fn(&Datum) -> bool + use<'a> {
    let order = call.order_of(array.element());
    move |value| order.compare(value, sought).is_eq()
}

fn shuffle(args: &[Datum], call: &Call) -> Result<Datum> {
    reorder(&args[0], |items| items.sort_by_cached_key(|_| call.env.random()))
}

fn sample(args: &[Datum], call: &Call) -> Result<Datum> {
    let first = args[0].as_array().dimensions().first().copied().unwrap_or(Dimension { lower: 1, length: 0 });
    let size = args[1].as_int() as i32;
    if !(0..=first.length).contains(&size) {
        bail!(INVALID_PARAMETER_VALUE, "sample size must be between 0 and {}", first.length);
    }
    let shuffled = shuffle(args, call)?;
    let (array, mut dimensions) = (shuffled.as_array(), shuffled.as_array().dimensions().to_vec());
    if size == 0 {
        return Ok(Array::new(array.element(), Vec::<Datum>::new()).into());
    }
    dimensions[0] = Dimension { lower: 1, length: size };
    let count = array.values().len() / first.length as usize * size as usize;
    Ok(Array::shaped(array.element(), &dimensions, array.values()[..count].to_vec())?.into())
}

/// This is a binary search, which trusts the thresholds to be in order.
fn width_bucket(args: &[Datum], call: &Call) -> Result<Datum> {
    let thresholds = args[1].as_array();
    if thresholds.dimensions().len() > 1 {
        bail!(ARRAY_SUBSCRIPT_ERROR, "thresholds must be one-dimensional array");
    }
    if thresholds.values().iter().any(Datum::is_null) {
        bail!(NULL_VALUE_NOT_ALLOWED, "thresholds array must not contain NULLs");
    }
    require_ordering(thresholds.element())?;
    let order = call.order_of(thresholds.element());
    let (mut low, mut high) = (0, thresholds.values().len());
    while low < high {
        let middle = low.midpoint(high);
        if order.compare(&args[0], &thresholds.values()[middle]).is_lt() { high = middle } else { low = middle + 1 }
    }
    count(low)
}

fn sort(args: &[Datum], call: &Call) -> Result<Datum> {
    let (array, descending) = (args[0].as_array(), args.get(1).is_some_and(Datum::is_true));
    let nulls_first = args.get(2).map_or(descending, Datum::is_true);
    if array.dimensions().first().is_some_and(|first| first.length > 1) {
        // PostgreSQL has another code for elements than for sub-arrays.
        require_ordering(array.element()).map_err(|it| match array.dimensions() {
            [_] => error!(FEATURE_NOT_SUPPORTED, "{}", it.message),
            _ => it,
        })?;
    }
    let is_late = |item: &[Datum]| (array.dimensions().len() == 1 && item[0].is_null()) != nulls_first;
    let collator = call.order_of(array.element());
    let compare =
        |a: &[Datum], b: &[Datum]| a.iter().map(|it| collator.key(it)).cmp(b.iter().map(|it| collator.key(it)));
    let order = |a: &&[Datum], b: &&[Datum]| {
        is_late(a).cmp(&is_late(b)).then_with(|| if descending { compare(b, a) } else { compare(a, b) })
    };
    reorder(&args[0], |items| items.sort_by(order))
}

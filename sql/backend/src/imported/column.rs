//! From the arguments of `pg_restore_attribute_stats` to the statistics of a column.

use tuplock_base::{Error, Result, bail, error};
use tuplock_catalog::tree::SystemColumn;
use tuplock_catalog::{ColumnStatistics, Coverage, Relation};
use tuplock_types::{Datum, Env, Type, Typmod};

use super::Arguments;

const SHARES: [&str; 3] = ["most_common_freqs", "most_common_elem_freqs", "elem_count_histogram"];
/// Neither of a pair means anything without the other.
const PAIRS: [[&str; 2]; 3] = [
    ["most_common_vals", "most_common_freqs"],
    ["most_common_elems", "most_common_elem_freqs"],
    ["range_length_histogram", "range_empty_frac"],
];

/// A dump names the column of a table, and numbers that of an index.
pub enum ColumnName<'a> {
    Name(&'a str),
    Number(i64),
}

impl ColumnName<'_> {
    pub fn of(arguments: &Arguments) -> Result<ColumnName<'_>> {
        match (arguments.get("attname"), arguments.get("attnum")) {
            (Some(name), None) => Ok(ColumnName::Name(name.as_str())),
            (None, Some(number)) => Ok(ColumnName::Number(number.as_int())),
            (Some(_), Some(_)) => bail!(INVALID_PARAMETER_VALUE, "cannot specify both \"attname\" and \"attnum\""),
            (None, None) => bail!(INVALID_PARAMETER_VALUE, "must specify either \"attname\" or \"attnum\""),
        }
    }

    /// `verb` says what would have been done to a system column.
    pub fn position_in(&self, relation: &Relation, verb: &str) -> Result<usize> {
        let system = SystemColumn::all().find(|it| match self {
            ColumnName::Name(name) => it.name() == *name,
            ColumnName::Number(number) => -1 - *it as i64 == *number,
        });
        match (self, system.filter(|_| relation.has_rows())) {
            (_, Some(it)) => {
                bail!(FEATURE_NOT_SUPPORTED, "cannot {verb} statistics on system column \"{}\"", it.name())
            }
            (ColumnName::Name(name), _) => relation.require_column(name),
            (ColumnName::Number(number), _) => {
                let found = relation.live_columns().map(|it| it.0).find(|it| *it as i64 + 1 == *number);
                let name = &relation.name;
                found.ok_or_else(|| error!(UNDEFINED_COLUMN, "column {number} of relation \"{name}\" does not exist"))
            }
        }
    }
}

impl Arguments {
    pub fn coverage(&self) -> Result<Coverage> {
        Ok(if self.require("inherited")?.is_true() { Coverage::Inherited } else { Coverage::Own })
    }
}

/// Returns `found` with the parts replaced that are given and valid.
pub fn restored_column(
    env: &dyn Env,
    relation: &Relation,
    position: usize,
    mut found: ColumnStatistics,
    arguments: &mut Arguments,
) -> ColumnStatistics {
    let (ty, typmod) = relation.value_type(position);
    reject_malformed(arguments);
    reject_unfit(arguments, &relation.columns[position].name, ty.base());
    let real = |name| arguments.get(name).map(|it| it.as_float() as f32);
    found.null_fraction = real("null_frac").unwrap_or(found.null_fraction);
    found.width = arguments.get("avg_width").map_or(found.width, |it| it.as_int() as i32);
    found.distinct = real("n_distinct").unwrap_or(found.distinct);
    found.correlation = real("correlation").or(found.correlation);
    let empty_fraction = real("range_empty_frac");
    let reals = |list: &Datum| list.as_array().values().iter().map(|it| it.as_float() as f32).collect::<Vec<_>>();
    let [shares, element_shares, element_counts] = SHARES.map(|name| arguments.get(name).map(reals));
    let mut list = |name, ty, length: Option<usize>| {
        let values = read_list(env, name, arguments.get(name)?.as_str(), (ty, typmod), length);
        values.map_err(|error| arguments.warnings.push(error)).ok()
    };
    if let Some((values, shares)) = list("most_common_vals", ty, shares.as_ref().map(Vec::len)).zip(shares) {
        found.common = values.into_iter().zip(shares).collect();
    }
    found.histogram = list("histogram_bounds", ty, None).unwrap_or(found.histogram);
    let elements = ty.base().element().and_then(|element| list("most_common_elems", element, None));
    found.common_elements = elements.zip(element_shares).or(found.common_elements);
    found.element_counts = element_counts.unwrap_or(found.element_counts);
    found.range_bounds =
        list("range_bounds_histogram", ty.range_type().unwrap_or(ty), None).unwrap_or(found.range_bounds);
    found.range_lengths =
        list("range_length_histogram", Type::FLOAT8, None).zip(empty_fraction).or(found.range_lengths);
    ColumnStatistics { is_imported: true, ..found }
}

fn reject_malformed(arguments: &mut Arguments) {
    let given = arguments.clone();
    for name in SHARES {
        let fault = match given.get(name).map(Datum::as_array) {
            Some(array) if array.dimensions().len() != 1 => "must not be a multidimensional array",
            Some(array) if array.values().iter().any(Datum::is_null) => "array must not contain null values",
            _ => continue,
        };
        let names = PAIRS.into_iter().find(|pair| pair.contains(&name)).unwrap_or([name; 2]);
        arguments.reject(&names, error!(INVALID_PARAMETER_VALUE, "argument \"{name}\" {fault}"));
    }
    for [a, b] in PAIRS.into_iter().filter(|[a, b]| given.get(a).is_some() != given.get(b).is_some()) {
        let (missing, present) = if given.get(a).is_none() { (a, b) } else { (b, a) };
        let warning = error!(
            INVALID_PARAMETER_VALUE,
            "argument \"{missing}\" must be specified when argument \"{present}\" is specified"
        );
        arguments.reject(&[present], warning);
    }
}

/// Rejects the kinds of statistics that a column of this type cannot have.
fn reject_unfit(arguments: &mut Arguments, column: &str, ty: Type) {
    let mut reject = |names: &[&str], warning: Error, [a, b]: [&str; 2]| {
        if names.iter().any(|name| arguments.get(name).is_some()) {
            arguments.reject(names, warning.detail(format!("Cannot set STATISTIC_KIND_{a} or STATISTIC_KIND_{b}.")));
        }
    };
    if !ty.element().is_some_and(Type::has_equality) {
        let warning = error!(WARNING, "could not determine element type of column \"{column}\"");
        reject(&["most_common_elems", "elem_count_histogram"], warning, ["MCELEM", "DECHIST"]);
    }
    if !ty.has_ordering() {
        let warning = error!(INVALID_PARAMETER_VALUE, "could not determine less-than operator for column \"{column}\"");
        reject(&["histogram_bounds", "correlation"], warning, ["HISTOGRAM", "CORRELATION"]);
    }
    if ty.range_type().is_none() {
        let warning = error!(INVALID_PARAMETER_VALUE, "column \"{column}\" is not a range type");
        let kinds = ["RANGE_LENGTH_HISTOGRAM", "BOUNDS_HISTOGRAM"];
        reject(&["range_length_histogram", "range_bounds_histogram"], warning, kinds);
    }
}

/// Reads the text of an array. Its values may be arrays themselves, so it has no type that could read it.
fn read_list(
    env: &dyn Env,
    name: &str,
    text: &str,
    (ty, typmod): (Type, Typmod),
    length: Option<usize>,
) -> Result<Vec<Datum>> {
    let texts = Type::TEXT_ARRAY.input(text, env)?;
    let read = |it: &Datum| it.non_null().map_or(Ok(Datum::Null), |it| read_value(env, it.as_str(), ty, typmod));
    let values = texts.as_array().values().iter().map(read).collect::<Result<Vec<_>>>()?;
    if texts.as_array().dimensions().len() != 1 {
        bail!(INVALID_PARAMETER_VALUE, "\"{name}\" must be a one-dimensional array");
    } else if values.iter().any(Datum::is_null) {
        bail!(INVALID_PARAMETER_VALUE, "\"{name}\" array must not contain null values");
    } else if length.is_some_and(|it| it != values.len()) {
        bail!(
            INVALID_PARAMETER_VALUE,
            "could not parse \"{name}\": incorrect number of elements (same as \"most_common_freqs\" required)"
        );
    }
    Ok(values)
}

/// Statistics are committed with a new label of an enum or not at all, so they may use it at once.
fn read_value(env: &dyn Env, text: &str, ty: Type, typmod: Typmod) -> Result<Datum> {
    let labels = ty.base().is_enum().then(|| env.labels(ty.base())).transpose()?;
    match labels.iter().flat_map(|it| it.iter()).find(|it| it.name == text) {
        Some(label) => Ok(label.rank.clone()),
        None => ty.input_with_typmod(text, typmod, env),
    }
}

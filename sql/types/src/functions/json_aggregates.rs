//! The aggregates that build JSON arrays and objects.

use tuplock_base::{Result, bail};

use super::sql_json::SeenKeys;
use crate::json::write;
use crate::{Accumulator, Builtin, Call, Datum, Type};

pub const AGGREGATES: &[Builtin] = aggregates! {
    "json_agg"(ANYELEMENT) -> JSON .called_on_null().stable() = JsonArray(Items::default());
    "jsonb_agg"(ANYELEMENT) -> JSONB .called_on_null().stable() = JsonArray(Items::default());
    "json_agg_strict"(ANYELEMENT) -> JSON .called_on_null().stable() = JsonArray(Items::without_nulls());
    "jsonb_agg_strict"(ANYELEMENT) -> JSONB .called_on_null().stable() = JsonArray(Items::without_nulls());
    "json_object_agg"(ANY, ANY) -> JSON .called_on_null().stable() = JsonObject(Items::default(), None);
    "jsonb_object_agg"(ANY, ANY) -> JSONB .called_on_null().stable() = JsonObject(Items::default(), None);
    "json_object_agg_strict"(ANY, ANY) -> JSON .called_on_null().stable() = JsonObject(Items::without_nulls(), None);
    "jsonb_object_agg_strict"(ANY, ANY) -> JSONB .called_on_null().stable() = JsonObject(Items::without_nulls(), None);
    "json_object_agg_unique"(ANY, ANY) -> JSON .called_on_null().stable() = unique(Items::default());
    "jsonb_object_agg_unique"(ANY, ANY) -> JSONB .called_on_null().stable() = unique(Items::default());
    "json_object_agg_unique_strict"(ANY, ANY) -> JSON .called_on_null().stable() = unique(Items::without_nulls());
    "jsonb_object_agg_unique_strict"(ANY, ANY) -> JSONB .called_on_null().stable() = unique(Items::without_nulls());
};

#[derive(Default)]
struct Items {
    /// The text between the brackets. There is none before the first row.
    text: Option<String>,
    skips_nulls: bool,
}

impl Items {
    fn without_nulls() -> Items {
        Items { text: None, skips_nulls: true }
    }

    /// Returns the text to write a value to, unless it is left out.
    fn next(&mut self, value: &Datum, separator: &str) -> Option<&mut String> {
        let text = self.text.get_or_insert_default();
        if self.skips_nulls && value.is_null() {
            return None;
        }
        text.push_str(if text.is_empty() { "" } else { separator });
        Some(text)
    }

    fn between(&self, open: &str, close: &str, call: &Call) -> Result<Datum> {
        self.text.as_ref().map_or(Ok(Datum::Null), |text| write::finish([open, text, close].concat(), call))
    }
}

struct JsonArray(Items);

impl Accumulator for JsonArray {
    fn add(&mut self, args: &[Datum], call: &Call) -> Result<()> {
        let separator = if matches!(args[0], Datum::Array(_) | Datum::Record(_)) { ", \n " } else { ", " };
        self.0.next(&args[0], separator).map_or(Ok(()), |text| write::value(&args[0], call.args[0], call.env, text))
    }

    fn finish(&self, call: &Call) -> Result<Datum> {
        self.0.between("[", "]", call)
    }
}

struct JsonObject(Items, Option<SeenKeys>);

fn unique(items: Items) -> JsonObject {
    JsonObject(items, Some(SeenKeys::default()))
}

impl Accumulator for JsonObject {
    fn add(&mut self, args: &[Datum], call: &Call) -> Result<()> {
        match (&args[0], call.result) {
            (Datum::Null, Type::JSON) => bail!(NULL_VALUE_NOT_ALLOWED, "null value not allowed for object key"),
            (Datum::Null, _) => bail!(INVALID_PARAMETER_VALUE, "field name must not be null"),
            (key, _) => self.1.iter_mut().try_for_each(|seen| seen.add(key, call.args[0], call))?,
        }
        self.0.next(&args[1], ", ").map_or(Ok(()), |text| write::member(args, 0, call, text))
    }

    fn finish(&self, call: &Call) -> Result<Datum> {
        self.0.between("{ ", " }", call)
    }
}

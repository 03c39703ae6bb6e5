//! Enum types.
//!
//! A value is the rank of its label, as a numeric. The first labels have the ranks 1, 2 and 3, and one that is added
//! between two others gets the mean of theirs. So no rank ever changes, and stored values and index keys keep their order.

use smol_str::SmolStr;
use tuplock_base::{Oid, Result, Xid, bail, error};

use crate::io::{Context, Io, put};
use crate::scalar::text;
use crate::{Array, Builtin, Call, Datum, Env, Numeric, Type};

#[derive(Clone, Debug)]
pub struct Label {
    pub oid: Oid,
    pub name: SmolStr,
    pub rank: Datum,
    /// The transaction that added the label to an older type, and so may not use the label.
    pub added_by: Option<Xid>,
}

pub(crate) const IO: Io = Io { input, output, receive: text::receive, send: text::send };

pub(crate) const FUNCTIONS: &[Builtin] = functions! {
    "enum_first"(ANYENUM) -> ANYENUM .called_on_null().stable() = |_, call| end(call, <[Label]>::first);
    "enum_last"(ANYENUM) -> ANYENUM .called_on_null().stable() = |_, call| end(call, <[Label]>::last);
    "enum_range"(ANYENUM) -> ANYARRAY .called_on_null().stable() = |_, call| range(None, None, call);
    "enum_range"(ANYENUM, ANYENUM) -> ANYARRAY .called_on_null().stable() =
        |a, call| range(a[0].non_null(), a[1].non_null(), call);
};

impl Label {
    /// The rank for a new label that goes at `position` among these.
    pub fn rank_at(labels: &[Label], position: usize) -> Result<Datum> {
        let rank = |position: Option<usize>| Some(labels.get(position?)?.rank.as_numeric());
        let new = match (rank(position.checked_sub(1)), rank(Some(position))) {
            (Some(before), Some(after)) => before.add(after)?.multiply(&Numeric::scaled(5, 1))?,
            (Some(last), None) => last.add(&1.into())?,
            (None, Some(first)) => first.subtract(&1.into())?,
            (None, None) => 1.into(),
        };
        Ok(new.into())
    }

    fn value(&self, ty: Type, env: &dyn Env) -> Result<Datum> {
        if self.added_by.is_some_and(|xid| env.is_own_transaction(xid)) {
            let error =
                error!(UNSAFE_NEW_ENUM_VALUE_USAGE, "unsafe use of new value \"{}\" of enum type {ty}", self.name);
            return Err(error.hint("New enum values must be committed before they can be used."));
        }
        Ok(self.rank.clone())
    }
}

fn input(text: &str, cx: &Context) -> Result<Datum> {
    match cx.env.labels(cx.ty)?.iter().find(|label| label.name == text) {
        Some(label) => label.value(cx.ty, cx.env),
        None => bail!(INVALID_TEXT_REPRESENTATION, "invalid input value for enum {}: \"{text}\"", cx.ty),
    }
}

fn output(value: &Datum, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    let labels = cx.env.labels(cx.ty)?;
    match labels.binary_search_by(|label| label.rank.compare(value)) {
        Ok(position) => put(out, labels[position].name.as_str()),
        Err(_) => bail!(INVALID_BINARY_REPRESENTATION, "invalid internal value for enum: {}", value.as_numeric()),
    }
}

fn end(call: &Call, pick: fn(&[Label]) -> Option<&Label>) -> Result<Datum> {
    match pick(&call.env.labels(call.result)?) {
        Some(label) => label.value(call.result, call.env),
        None => bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "enum {} contains no values", call.result),
    }
}

fn range(first: Option<&Datum>, last: Option<&Datum>, call: &Call) -> Result<Datum> {
    let (ty, labels) = (call.args[0], call.env.labels(call.args[0])?);
    let within = |it: &&Label| first.is_none_or(|first| it.rank >= *first) && last.is_none_or(|last| it.rank <= *last);
    let values = labels.iter().filter(within).map(|label| label.value(ty, call.env));
    Ok(Array::new(ty, values.collect::<Result<Vec<_>>>()?).into())
}

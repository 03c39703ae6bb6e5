//! Values of a composite type that has changed since they were stored.
//!
//! As on PostgreSQL, `ALTER TYPE` neither locks nor rewrites the tables that hold such values. A stored value has the
//! names and types of its fields, and those tell which change it has missed. It is brought up to date when it is read.

use std::sync::Arc;

use tuplock_types::{Array, Datum, Field, Record, Type};

use crate::Relation;

/// How a value with some earlier fields becomes one with today's.
#[derive(Clone)]
pub struct Reshape {
    pub ty: Type,
    pub from: Arc<[Field]>,
    pub to: Arc<[Field]>,
    /// For each of today's fields, its place among the earlier ones.
    pub places: Vec<Option<usize>>,
}

#[derive(Clone, Default)]
pub struct Reshapes(pub Vec<Reshape>);

impl Reshape {
    /// Returns `None` if the relation's row type is as it was.
    pub fn between(before: &Relation, after: &Relation) -> Option<Reshape> {
        let place = |(column, _)| before.live_columns().position(|(earlier, _)| earlier == column);
        let places = after.live_columns().map(place).collect();
        let change = Reshape { ty: after.row_type()?, from: before.fields(), to: after.fields(), places };
        (change.from != change.to || change.moves_values()).then_some(change)
    }

    /// Whether it adds or drops a field.
    pub fn moves_values(&self) -> bool {
        !self.places.iter().copied().eq((0..self.from.len()).map(Some))
    }

    pub fn rearrange<T: Clone>(&self, values: &[T], null: impl Fn(&Field) -> T) -> Vec<T> {
        let value = |(place, field): (&Option<usize>, _)| {
            place.and_then(|it| values.get(it).cloned()).unwrap_or_else(|| null(field))
        };
        self.places.iter().zip(&*self.to).map(value).collect()
    }
}

fn are_alike(a: &[Field], b: &[Field]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.name == b.name && a.ty == b.ty)
}

impl Reshapes {
    pub fn find(&self, ty: Type, fields: &[Field]) -> Option<&Reshape> {
        self.0.iter().find(|it| it.ty == ty && are_alike(&it.from, fields))
    }

    /// Notes one more change. Returns false if some older values now look like new ones, although they are not.
    pub fn add(&mut self, change: &Reshape) -> bool {
        for earlier in self.0.iter_mut().filter(|it| it.ty == change.ty) {
            (earlier.places, earlier.to) = (change.rearrange(&earlier.places, |_| None), change.to.clone());
        }
        self.0.push(change.clone());
        self.0.extract_if(.., |it| are_alike(&it.from, &it.to)).filter(Reshape::moves_values).count() == 0
    }

    /// Brings the rows in a value up to date, however deep they are in arrays and other rows.
    pub fn apply(&self, ty: Type, value: &Datum) -> Datum {
        let changed = match value {
            Datum::Array(array) if !array.element().is_registered() => {
                let values = array.values().iter().map(|it| self.apply(array.element(), it)).collect();
                Array::shaped(array.element(), array.dimensions(), values).map(Datum::from)
            }
            Datum::Record(record) => {
                let (fields, values) = match self.find(ty.base(), record.fields()) {
                    Some(change) => (change.to.clone(), change.rearrange(record.values(), |_| Datum::Null)),
                    None => (record.fields().into(), record.values().to_vec()),
                };
                let values = fields.iter().zip(&values).map(|(field, value)| self.apply(field.ty, value)).collect();
                Record::new(fields, values).map(Datum::from)
            }
            _ => return value.clone(),
        };
        // The value gets neither deeper nor longer, so it is within the limits as it was.
        changed.unwrap_or_else(|_| value.clone())
    }
}

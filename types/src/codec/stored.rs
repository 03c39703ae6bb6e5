//! Types and values inside a stored catalog: a type is its oid, and a value is a row of one column.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tuplock_base::Oid;

use super::row;
use crate::{Datum, Type};

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.oid().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Type, D::Error> {
        let oid = Oid::deserialize(deserializer)?;
        Type::from_oid(oid).ok_or_else(|| D::Error::custom(format!("there is no type with OID {oid}")))
    }
}

impl Serialize for Datum {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        row::to_bytes(std::slice::from_ref(self)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Datum {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Datum, D::Error> {
        row::Reader::new(&Vec::deserialize(deserializer)?).next().ok_or_else(|| D::Error::custom("a value is empty"))
    }
}

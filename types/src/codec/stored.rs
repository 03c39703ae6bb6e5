//! Types and values inside a stored catalog: a built-in type is its oid, another is three numbers,
//! and a value is a row of one column.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tuplock_base::Oid;

use super::row;
use crate::{Datum, Type};

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_builtin() { self.oid().serialize(serializer) } else { self.to_parts().serialize(serializer) }
    }
}

impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Type, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Stored {
            Builtin(Oid),
            UserDefined([u32; 3]),
        }
        let (oid, ty) = match Stored::deserialize(deserializer)? {
            Stored::Builtin(oid) => (oid, Type::from_oid(oid)),
            Stored::UserDefined(parts) => (Oid(parts[0]), Type::from_parts(parts)),
        };
        ty.ok_or_else(|| D::Error::custom(format!("there is no type with OID {oid}")))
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

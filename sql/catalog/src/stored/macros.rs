//! Short forms for the entries of the schema. Each gives both directions, so those cannot disagree.

/// Structs, as JSON objects. Each field is its stored name, its name in the code, and perhaps a default. The fields
/// after a `;` are not stored, and start from the value that is given. A function after `=>` completes what was read.
macro_rules! records {
    ($($ty:ty { $($name:literal $field:ident $(= $default:expr)?),* $(,)? $(; $($unstored:ident = $start:expr),*)? }
       $(=> $complete:expr;)?)*) => {
        $(impl super::StoredForm for $ty {
            fn write(&self) -> serde_json::Value {
                super::json::object([$(($name, super::StoredForm::write(&self.$field))),*])
            }

            fn read(stored: &serde_json::Value) -> tuplock_base::Result<Self> {
                let fields = super::json::Fields::of(stored, &[$($name),*])?;
                Ok(Self { $($field: records!(@read fields $name $($default)?),)* $($($unstored: $start),*)? })
                    $(.and_then($complete))?
            }
        })*
    };
    (@read $fields:ident $name:literal) => { $fields.read($name)? };
    (@read $fields:ident $name:literal $default:expr) => { $fields.read_or($name, || $default)? };
}

/// Enums. A variant is its stored name, or an object with that one name if it holds anything. Several unnamed values
/// are an array. The variants after a `;` never reach a data directory.
macro_rules! choices {
    ($($ty:ty { $($name:literal $variant:ident $(($($value:ident),*))? $({ $($key:literal $field:ident $(= $default:expr)?),* })?),* $(,)?
                $(; $($unstored:ident),*)? })*) => {
        $(impl super::StoredForm for $ty {
            fn write(&self) -> serde_json::Value {
                match self {
                    $(Self::$variant $(($($value),*))? $({ $($field),* })? => super::json::variant($name, [
                        $($(super::StoredForm::write($value)),*)?
                        $(super::json::object([$(($key, super::StoredForm::write($field))),*]))?
                    ]),)*
                    $($(Self::$unstored { .. })|* => serde_json::Value::Null,)?
                }
            }

            #[allow(unused_parens, reason = "one value is written like several")]
            fn read(stored: &serde_json::Value) -> tuplock_base::Result<Self> {
                match super::json::split_variant(stored)? {
                    $(($name, _contents) => {
                        $(let ($($value),*) = super::StoredForm::read(_contents)?;)?
                        $(let fields = super::json::Fields::of(_contents, &[$($key),*])?;
                          $(let $field = records!(@read fields $key $($default)?);)*)?
                        Ok(Self::$variant $(($($value),*))? $({ $($field),* })?)
                    })*
                    (name, _) => Err(super::unreadable(format!("There is no {} \"{name}\".", stringify!($ty)))),
                }
            }
        })*
    };
}

/// Stores a struct with one unnamed field as that field.
macro_rules! wrappers {
    ($($ty:ty),*) => {
        $(impl super::StoredForm for $ty {
            fn write(&self) -> serde_json::Value {
                super::StoredForm::write(&self.0)
            }

            fn read(stored: &serde_json::Value) -> tuplock_base::Result<Self> {
                super::StoredForm::read(stored).map(Self)
            }
        })*
    };
}

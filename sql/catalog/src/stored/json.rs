//! Numbers, text and containers as JSON, and the pieces that the macros are made of.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Map, Value};
use smol_str::SmolStr;
use tuplock_base::Result;

use super::{StoredForm, unreadable};

pub fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    fields.into_iter().collect()
}

pub fn variant<const N: usize>(name: &str, values: [Value; N]) -> Value {
    match N {
        0 => name.into(),
        1 => values.into_iter().map(|only| (name, only)).collect(),
        _ => object([(name, values.into())]),
    }
}

/// Splits a stored variant into its name and its contents.
pub fn split_variant(stored: &Value) -> Result<(&str, &Value)> {
    let with_contents = || stored.as_object().filter(|it| it.len() == 1)?.iter().map(|it| (&**it.0, it.1)).next();
    stored.as_str().map(|name| (name, &Value::Null)).or_else(with_contents).ok_or_else(|| expected("A variant"))
}

pub struct Fields<'a>(&'a Map<String, Value>);

impl<'a> Fields<'a> {
    pub fn of(stored: &'a Value, known: &[&str]) -> Result<Fields<'a>> {
        let fields = stored.as_object().ok_or_else(|| expected("An object"))?;
        match fields.keys().find(|name| !known.contains(&name.as_str())) {
            Some(name) => Err(unreadable(format!("There is no field \"{name}\"."))),
            None => Ok(Fields(fields)),
        }
    }

    pub fn read<T: StoredForm>(&self, name: &str) -> Result<T> {
        T::read(self.0.get(name).unwrap_or(&Value::Null))
    }

    pub fn read_or<T: StoredForm>(&self, name: &str, default: impl FnOnce() -> T) -> Result<T> {
        self.0.get(name).map_or_else(|| Ok(default()), T::read)
    }
}

fn expected(what: &str) -> tuplock_base::Error {
    unreadable(format!("{what} was expected."))
}

fn items(stored: &Value) -> Result<&[Value]> {
    stored.as_array().map(Vec::as_slice).ok_or_else(|| expected("An array"))
}

macro_rules! scalars {
    ($($ty:ty),*) => {
        $(impl StoredForm for $ty {
            fn write(&self) -> Value {
                serde_json::json!(self)
            }

            fn read(stored: &Value) -> Result<Self> {
                Self::deserialize(stored).map_err(unreadable)
            }
        })*
    };
}

scalars!(bool, char, u8, u16, u32, u64, usize, i16, i32, i64, f64, String, SmolStr, Arc<str>, Value);

/// JSON has no infinity, which is what a function's cost becomes if it is too large. That is stored as null.
impl StoredForm for f32 {
    fn write(&self) -> Value {
        (*self).into()
    }

    fn read(stored: &Value) -> Result<f32> {
        Ok(Option::<f64>::read(stored)?.map_or(f32::INFINITY, |it| it as f32))
    }
}

impl<T: StoredForm> StoredForm for Option<T> {
    fn write(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::write)
    }

    fn read(stored: &Value) -> Result<Self> {
        (!stored.is_null()).then(|| T::read(stored)).transpose()
    }
}

macro_rules! lists {
    ($($list:ty),*) => {
        $(impl<T: StoredForm> StoredForm for $list {
            fn write(&self) -> Value {
                self.iter().map(T::write).collect()
            }

            fn read(stored: &Value) -> Result<Self> {
                items(stored)?.iter().map(T::read).collect()
            }
        })*
    };
}

lists!(Vec<T>, Arc<[T]>);

macro_rules! pointers {
    ($($pointer:ident),*) => {
        $(impl<T: StoredForm> StoredForm for $pointer<T> {
            fn write(&self) -> Value {
                T::write(self)
            }

            fn read(stored: &Value) -> Result<Self> {
                T::read(stored).map($pointer::new)
            }
        })*
    };
}

pointers!(Box, Arc);

impl<T: StoredForm> StoredForm for Mutex<T> {
    fn write(&self) -> Value {
        self.lock().write()
    }

    fn read(stored: &Value) -> Result<Self> {
        T::read(stored).map(Mutex::new)
    }
}

macro_rules! tuples {
    ($(($($ty:ident $item:ident),*))*) => {
        $(impl<$($ty: StoredForm),*> StoredForm for ($($ty),*) {
            fn write(&self) -> Value {
                let ($($item),*) = self;
                [$($item.write()),*].into()
            }

            fn read(stored: &Value) -> Result<Self> {
                let [$($item),*] = items(stored)? else { return Err(expected("An array of another length")) };
                Ok(($($ty::read($item)?),*))
            }
        })*
    };
}

tuples!((A a, B b) (A a, B b, C c) (A a, B b, C c, D d));

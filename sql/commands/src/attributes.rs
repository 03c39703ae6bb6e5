//! The list of attributes that defines an aggregate or an operator.

use tuplock_analyze::bind;
use tuplock_backend::Backend;
use tuplock_base::{Error, Result, Severity, bail, error};
use tuplock_syntax::ast::{Attribute, AttributeValue, QualifiedName};
use tuplock_types::{Type, parse_bool};

#[derive(Clone, Copy)]
pub struct Attributes<'a>(pub &'a [Attribute]);

impl<'a> Attributes<'a> {
    /// `known` has spaces between the names.
    pub fn warn_of_unknown(self, backend: &Backend, noun: &str, known: &str) {
        for Attribute { name, .. } in self.0.iter().filter(|it| !known.split(' ').any(|name| name == it.name)) {
            backend
                .notice(error!(SYNTAX_ERROR, "{noun} attribute \"{name}\" not recognized").severity(Severity::Warning));
        }
    }

    /// The last mention counts. An old spelling ends in `1`.
    pub fn find(self, name: &str) -> Option<&'a Attribute> {
        self.0.iter().rfind(|it| it.name.strip_suffix('1').unwrap_or(&it.name) == name)
    }

    fn value(self, name: &str) -> Result<Option<&'a AttributeValue>> {
        let value =
            |it: &'a Attribute| it.value.as_ref().ok_or_else(|| error!(SYNTAX_ERROR, "{name} requires a parameter"));
        self.find(name).map(value).transpose()
    }

    pub fn name(self, name: &str) -> Result<Option<&'a QualifiedName>> {
        Ok(if let Some(AttributeValue::Name(it)) = self.value(name)? { Some(it) } else { None })
    }

    pub fn text(self, name: &str) -> Result<Option<&'a str>> {
        Ok(self.value(name)?.map(|value| match value {
            AttributeValue::Text(text) => text.as_str(),
            AttributeValue::Name(it) => &it.name,
            AttributeValue::Type(it) => &it.name.name,
        }))
    }

    pub fn ty(self, backend: &Backend, name: &str) -> Result<Option<Type>> {
        match self.value(name)? {
            Some(AttributeValue::Type(it)) => {
                Ok(Some(bind::type_name(backend, it).map_err(Error::without_position)?.0))
            }
            Some(_) => bail!(SYNTAX_ERROR, "argument of {name} must be a type name"),
            None => Ok(None),
        }
    }

    /// An attribute without a value is true.
    pub fn flag(self, name: &str) -> Result<Option<bool>> {
        match self.find(name).map(|it| &it.value) {
            None => Ok(None),
            Some(None) => Ok(Some(true)),
            Some(Some(AttributeValue::Text(text))) if let Some(value) = parse_bool(text) => Ok(Some(value)),
            Some(_) => bail!(SYNTAX_ERROR, "{name} requires a Boolean value"),
        }
    }
}

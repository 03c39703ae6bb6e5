//! Binds the functions of SQL/JSON.

use tuplock_base::{Result, bail, error};
use tuplock_catalog::tree::{Expr, Form, Node};
use tuplock_syntax::ast::{JsonCall, JsonForm, JsonWanted};
use tuplock_types::{Category, Type, Typmod};

use super::coerce::Located;
use super::{Binder, type_name};
use crate::Stop;

impl Binder<'_, '_> {
    pub(super) fn json(&mut self, call: &JsonCall) -> Result<Expr, Stop> {
        let returning = call.returning.as_ref().map(|it| type_name(self.analysis.context, it)).transpose()?;
        let mut given = self.all_located(&call.args)?;
        let (ty, typmod) = match returning {
            Some((ty, _)) if let Err(error) = require_returnable(call.form, ty) => {
                return Err(error.at(call.returning.as_ref().map_or(0, |it| it.name.at)).into());
            }
            Some(returning) => returning,
            None => (usual_type(call.form, &given), Typmod::NONE),
        };
        if let JsonForm::Aggregate(_) = call.form {
            let value = given.remove(0);
            return Ok(if value.0.ty == ty { value.0 } else { self.explicit(value, ty, typmod)? });
        }
        let args = given.into_iter().enumerate().map(|(position, value)| match (call.form, position) {
            (JsonForm::Object { .. } | JsonForm::Array { .. } | JsonForm::Scalar, _) => self.settled(value),
            (form, 0) => self.json_document(form, value),
            (_, 1) if value.0.ty == Type::JSONPATH => Ok(value.0),
            (_, 1) => self.explicit(value, Type::JSONPATH, Typmod::NONE),
            (_, 2 | 3) => self.json_default(value, ty, typmod),
            _ => self.settled(value),
        });
        let args = args.collect::<Result<_>>()?;
        Ok(Expr { typmod, ..Expr::apply(Form::Json(call.form), args, ty) })
    }

    fn json_document(&mut self, form: JsonForm, value: Located) -> Result<Expr> {
        let (ty, at) = (value.0.ty, value.1);
        match form {
            JsonForm::Path { .. } if ty == Type::UNKNOWN => self.coerce(value, Type::JSONB),
            _ if ty == Type::UNKNOWN || holds_json(ty) => self.settled(value),
            JsonForm::Is { .. } => Err(error!(DATATYPE_MISMATCH, "cannot use type {ty} in IS JSON predicate")),
            JsonForm::Path { .. } => self.explicit(value, Type::JSONB, Typmod::NONE).map_err(|error| error.at(at)),
            _ => self.explicit(value, Type::JSON, Typmod::NONE).map_err(|error| error.at(at)),
        }
    }

    fn json_default(&mut self, value: Located, ty: Type, typmod: Typmod) -> Result<Expr> {
        if !Node::Expr(&value.0).vars().is_empty() {
            return Err(error!(DATATYPE_MISMATCH, "DEFAULT expression must not contain column references").at(value.1));
        }
        match value.0.as_const() {
            // A domain is checked only if the null becomes the result.
            Some(constant) if constant.is_null() => Ok(Expr::null(ty)),
            _ if value.0.ty == ty && typmod.is_none() => Ok(value.0),
            _ => self.explicit(value, ty, typmod),
        }
    }
}

fn holds_json(ty: Type) -> bool {
    matches!(ty.base(), Type::JSON | Type::JSONB | Type::BYTEA) || ty.category() == Category::String
}

fn usual_type(form: JsonForm, args: &[Located]) -> Type {
    match form {
        JsonForm::Object { .. } | JsonForm::Array { .. } | JsonForm::Aggregate(_)
            if args.iter().any(|it| it.0.ty == Type::JSONB) =>
        {
            Type::JSONB
        }
        JsonForm::Is { .. } | JsonForm::Path { wanted: JsonWanted::Existence, .. } => Type::BOOL,
        JsonForm::Serialize | JsonForm::Path { wanted: JsonWanted::Scalar, .. } => Type::TEXT,
        JsonForm::Path { .. } => Type::JSONB,
        _ => Type::JSON,
    }
}

fn require_returnable(form: JsonForm, ty: Type) -> Result<()> {
    match form {
        _ if ty.is_pseudo() => {
            bail!(FEATURE_NOT_SUPPORTED, "returning pseudo-types is not supported in SQL/JSON functions")
        }
        JsonForm::Serialize if ty != Type::BYTEA && ty.category() != Category::String => {
            Err(error!(DATATYPE_MISMATCH, "cannot use type {ty} in RETURNING clause of JSON_SERIALIZE()")
                .hint("Try returning a string type or bytea."))
        }
        JsonForm::Path { .. } => Ok(()),
        _ if holds_json(ty) => Ok(()),
        _ => bail!(CANNOT_COERCE, "cannot cast type json to {ty}"),
    }
}

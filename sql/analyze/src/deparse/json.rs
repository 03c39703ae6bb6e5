//! Prints the functions of SQL/JSON.

use tuplock_base::Result;
use tuplock_catalog::tree::Expr;
use tuplock_syntax::ast::{JsonBehavior, JsonForm, JsonKind, JsonWanted};
use tuplock_syntax::quote_identifier;

use super::Printer;

impl<'a> Printer<'a> {
    pub(super) fn json(&mut self, form: JsonForm, call: &'a Expr) -> Result<()> {
        let (args, returning) = (call.args(), format!(" RETURNING {}", call.ty.format(call.typmod)));
        let keys = |unique| if unique { " WITH UNIQUE KEYS" } else { "" };
        if let JsonForm::Is { kind, unique } = form {
            let kind = match kind {
                JsonKind::Value => "",
                JsonKind::Scalar => " SCALAR",
                JsonKind::Array => " ARRAY",
                JsonKind::Object => " OBJECT",
            };
            return self
                .grouped(|it| it.operand(&args[0], call).map(|()| it.push(format!(" IS JSON{kind}{}", keys(unique)))));
        }
        self.push(form.name().to_ascii_uppercase());
        self.enclosed(|it| {
            match form {
                JsonForm::Object { .. } => {
                    it.separated(", ", args.chunks(2), |it, pair| it.separated(" : ", pair, Self::json_argument))?
                }
                JsonForm::Path { wanted, on_empty, on_error } => {
                    return it.json_path(args, &returning, wanted, [on_empty, on_error]);
                }
                _ => it.separated(", ", args, Self::json_argument)?,
            }
            it.push(match form {
                JsonForm::Object { absent_on_null, unique } => {
                    [if absent_on_null { " ABSENT ON NULL" } else { "" }, keys(unique), &returning].concat()
                }
                JsonForm::Array { absent_on_null: false } => format!(" NULL ON NULL{returning}"),
                JsonForm::Parse { unique } => keys(unique).into(),
                JsonForm::Scalar => String::new(),
                _ => returning,
            });
            Ok(())
        })
    }

    /// A string needs no cast where it would be read as that type anyway.
    fn json_argument(&mut self, arg: &'a Expr) -> Result<()> {
        match arg.as_const() {
            Some(value) if matches!(arg.ty, tuplock_types::Type::TEXT | tuplock_types::Type::JSONPATH) => {
                self.literal(value, arg.ty).map(drop)
            }
            _ => self.expr(arg),
        }
    }

    fn json_path(
        &mut self,
        args: &'a [Expr],
        returning: &str,
        wanted: JsonWanted,
        behaviors: [JsonBehavior; 2],
    ) -> Result<()> {
        self.separated(", ", &args[..2], Self::json_argument)?;
        self.push(if args.len() > 4 { " PASSING " } else { "" });
        self.separated(", ", args[4..].chunks(2), |it, pair| {
            let name = pair[0].as_const().map_or("", |name| name.as_str());
            it.expr(&pair[1]).map(|()| it.push(format_args!(" AS {}", quote_identifier(name))))
        })?;
        self.push(if wanted == JsonWanted::Existence { "" } else { returning });
        self.push(match wanted {
            JsonWanted::Existence | JsonWanted::Scalar => "",
            JsonWanted::Item => " WITHOUT WRAPPER KEEP QUOTES",
            JsonWanted::Unquoted => " WITHOUT WRAPPER OMIT QUOTES",
            JsonWanted::Wrapped => " WITH UNCONDITIONAL WRAPPER KEEP QUOTES",
            JsonWanted::WrappedIfSeveral => " WITH CONDITIONAL WRAPPER KEEP QUOTES",
        });
        for ((behavior, value), event) in behaviors.into_iter().zip(&args[2..]).zip([" ON EMPTY", " ON ERROR"]) {
            self.push(match behavior {
                JsonBehavior::Null | JsonBehavior::False => continue,
                JsonBehavior::Error => " ERROR",
                JsonBehavior::True => " TRUE",
                JsonBehavior::Unknown => " UNKNOWN",
                JsonBehavior::EmptyArray => " EMPTY ARRAY",
                JsonBehavior::EmptyObject => " EMPTY OBJECT",
                JsonBehavior::Default => " DEFAULT ",
            });
            if behavior == JsonBehavior::Default {
                self.expr(value)?;
            }
            self.push(event);
        }
        Ok(())
    }
}

//! Prints calls of functions, in the syntax in which they were written.

use tuplock_base::Result;
use tuplock_catalog::system;
use tuplock_catalog::tree::{Expr, ExprKind, Form, Routine, Spelling};
use tuplock_syntax::quote_identifier;
use tuplock_types::{Datum, Type};

use super::expr::implied_cast;
use super::{Printer, parentheses};

impl<'a> Printer<'a> {
    pub(super) fn function(&mut self, routine: Routine, call: &'a Expr, spelling: Option<&Spelling>) -> Result<()> {
        let name = if let Routine::Builtin(_) = routine { routine.signature().name } else { "" };
        let is_usual = || Spelling::is_usually_sql_syntax(name, call.args().len());
        if spelling.map_or_else(is_usual, |it| *it == Spelling::SqlSyntax) && self.sql_syntax(name, call)? {
            return Ok(());
        }
        self.plain_call(routine, call.args(), spelling)
    }

    pub(super) fn routine_name(&self, routine: Routine) -> String {
        let signature = routine.signature();
        match routine {
            Routine::System(function) => system::function_name(self.context, function).to_string(),
            Routine::User(user) => {
                let function = self.catalog.function(user.oid);
                function.map(|it| self.context.function_name(&self.catalog, it)).unwrap_or_default()
            }
            _ => self.context.entry_prefix(&self.catalog, signature.oid) + &quote_identifier(signature.name),
        }
    }

    pub(super) fn plain_call(&mut self, routine: Routine, args: &'a [Expr], spelling: Option<&Spelling>) -> Result<()> {
        let signature = routine.signature();
        self.push(self.routine_name(routine));
        let written: Vec<(usize, Option<&String>)> = match spelling {
            Some(Spelling::Arguments(written)) => written.iter().map(|it| (it.position, it.name.as_ref())).collect(),
            _ => (0..args.len()).map(|position| (position, None)).collect(),
        };
        // PostgreSQL packs the values for a variadic parameter in an array, unless they may be of any type.
        if let (true, Some((last, fixed))) = (signature.variadic, signature.args.split_last())
            && *last != Type::ANY
            && args.len() > fixed.len()
        {
            return self.enclosed(|it| {
                args[..fixed.len()].iter().try_for_each(|arg| it.expr(arg).map(|()| it.push(", ")))?;
                it.push("VARIADIC ARRAY[");
                it.list(&args[fixed.len()..]).map(|()| it.push("]"))
            });
        }
        let is_variadic = matches!(routine, Routine::User(user) if user.variadic);
        self.enclosed(|it| {
            it.separated(", ", written, |it, (position, name)| {
                it.push(if is_variadic && position + 1 == args.len() { "VARIADIC " } else { "" });
                name.into_iter().for_each(|name| it.push(format_args!("{} => ", quote_identifier(name))));
                it.expr(&args[position])
            })
        })
    }

    /// Prints nothing and returns false if PostgreSQL has only the plain syntax for this call.
    fn sql_syntax(&mut self, name: &str, call: &'a Expr) -> Result<bool> {
        let trim = match name {
            "ltrim" => "TRIM(LEADING",
            "rtrim" => "TRIM(TRAILING",
            _ => "TRIM(BOTH",
        };
        // The text around the arguments, and their order.
        let (template, order): (String, &[usize]) = match (name, call.args()) {
            ("extract", [Expr { kind: ExprKind::Const(Datum::Text(field)), .. }, value]) => {
                self.push(format_args!("EXTRACT({} FROM ", quote_identifier(field)));
                return self.implied(value).map(|()| self.push(")")).map(|()| true);
            }
            ("timezone", [value]) => {
                return self.enclosed(|it| it.zone_operand(value, call).map(|()| it.push(" AT LOCAL"))).map(|()| true);
            }
            ("timezone", [zone, value]) => {
                let operand = |it: &mut Self, operand| it.zone_operand(operand, call);
                return self.enclosed(|it| it.separated(" AT TIME ZONE ", [value, zone], operand)).map(|()| true);
            }
            ("btrim" | "ltrim" | "rtrim", [_]) => (format!("{trim} FROM ?)"), &[0]),
            ("btrim" | "ltrim" | "rtrim", [_, _]) => (format!("{trim} ? FROM ?)"), &[1, 0]),
            ("position", [_, _]) => ("POSITION((?) IN (?))".into(), &[1, 0]),
            ("substring", [_, start]) if start.ty == Type::INT4 => ("SUBSTRING(? FROM ?)".into(), &[0, 1]),
            ("substring", [_, start, _]) if start.ty == Type::INT4 => ("SUBSTRING(? FROM ? FOR ?)".into(), &[0, 1, 2]),
            ("substring", [_, _, _]) => ("SUBSTRING(? SIMILAR ? ESCAPE ?)".into(), &[0, 1, 2]),
            ("overlay", [_, _, _]) => ("OVERLAY(? PLACING ? FROM ?)".into(), &[0, 1, 2]),
            ("overlay", [_, _, _, _]) => ("OVERLAY(? PLACING ? FROM ? FOR ?)".into(), &[0, 1, 2, 3]),
            ("normalize" | "is_normalized", [_, Expr { kind: ExprKind::Const(Datum::Text(form)), .. }]) => {
                let template = match (name, &*form.to_ascii_uppercase()) {
                    ("normalize", "NFC") => "NORMALIZE(?)".into(),
                    ("normalize", form) => format!("NORMALIZE(?, {form})"),
                    (_, "NFC") => "(? IS NORMALIZED)".into(),
                    (_, form) => format!("(? IS {form} NORMALIZED)"),
                };
                (template, &[0])
            }
            ("overlaps", [_, _, _, _]) => ("((?, ?) OVERLAPS (?, ?))".into(), &[0, 1, 2, 3]),
            (_, args) => return self.xml_syntax(name, args),
        };
        for (number, text) in template.split('?').enumerate() {
            self.push(text);
            order.get(number).into_iter().try_for_each(|position| self.implied(&call.args()[*position]))?;
        }
        Ok(true)
    }

    fn zone_operand(&mut self, operand: &'a Expr, call: &Expr) -> Result<()> {
        if implied_cast(operand).is_some() { self.implied(operand) } else { self.operand(operand, call) }
    }
}

/// Returns whether the grammar takes it for a call, which needs no parentheses as an index key and may stand in `FROM`.
pub(super) fn looks_like_call(expr: &Expr) -> bool {
    use Form::*;
    match &expr.kind {
        ExprKind::Apply(Call(it), _) if it.is_operator() => false,
        ExprKind::Apply(Call(_) | VariadicCall(_) | Coalesce | Greatest | Least | NullIf(_) | Keyword(_), _) => true,
        ExprKind::Apply(Json(form), _) => !matches!(form, tuplock_syntax::ast::JsonForm::Is { .. }),
        ExprKind::Apply(Spelled(Spelling::CastAsCall), args) => {
            args[0].args().first().is_some_and(|operand| parentheses::is_function(operand, expr))
        }
        ExprKind::Apply(Spelled(spelling), _) => {
            matches!(spelling, Spelling::SqlSyntax | Spelling::Arguments(_) | Spelling::NullIf)
        }
        _ => false,
    }
}

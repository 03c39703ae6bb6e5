//! Prints the calls that stand for the XML constructs.

use tuplock_base::Result;
use tuplock_catalog::tree::Expr;
use tuplock_syntax::quote_identifier;
use tuplock_types::Datum;

use super::Printer;

impl<'a> Printer<'a> {
    /// Prints nothing and returns false if the call stands for none of them.
    pub(super) fn xml_syntax(&mut self, name: &str, args: &'a [Expr]) -> Result<bool> {
        let is_true = |flag: &Expr| flag.as_const().is_some_and(Datum::is_true);
        let form = |flag| if is_true(flag) { "DOCUMENT" } else { "CONTENT" };
        match (name, args) {
            ("xmlisdocument", [value]) => return self.expr(value).map(|()| self.push(" IS DOCUMENT")).map(|()| true),
            ("xmlconcat", _) => {
                self.push("XMLCONCAT(");
                self.list(args)?;
            }
            ("xmlparse", [flag, text, preserves]) => {
                self.push(format_args!("XMLPARSE({} ", form(flag)));
                self.expr(text)?;
                self.push(if is_true(preserves) { " PRESERVE WHITESPACE" } else { " STRIP WHITESPACE" });
            }
            ("xmlserialize", [flag, value]) => {
                self.push(format_args!("XMLSERIALIZE({} ", form(flag)));
                self.expr(value)?;
                self.push(" AS text NO INDENT");
            }
            ("xmlforest" | "xmlattributes", _) => {
                self.push(format_args!("{}(", name.to_uppercase()));
                self.separated(", ", args.chunks_exact(2), |it, pair| {
                    it.expr(&pair[1]).map(|()| it.push(format_args!(" AS {}", identifier(&pair[0]))))
                })?;
            }
            ("xmlelement" | "xmlpi", [own_name, rest @ ..]) => {
                self.push(format_args!("{}(NAME {}", name.to_uppercase(), identifier(own_name)));
                let lacks_attributes = name == "xmlelement" && rest.first().is_some_and(|it| it.as_const().is_some());
                for arg in &rest[usize::from(lacks_attributes)..] {
                    self.push(", ");
                    self.expr(arg)?;
                }
            }
            _ => return Ok(false),
        }
        self.push(")");
        Ok(true)
    }
}

fn identifier(name: &Expr) -> String {
    if let Some(Datum::Text(name)) = name.as_const() { quote_identifier(name).to_string() } else { String::new() }
}

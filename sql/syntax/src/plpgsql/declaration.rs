//! Blocks: their declarations and their exception handlers.

use tuplock_base::{Result, SqlState, error};

use super::*;
use crate::ast::QualifiedName;

/// The words that can name a variable only in quotes.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "all", "begin", "by", "case", "declare", "else", "end", "execute", "for", "foreach", "from", "if", "in", "into",
    "loop", "not", "null", "or", "strict", "then", "to", "using", "when", "while",
];

impl Parser<'_> {
    /// Starts at DECLARE or BEGIN.
    pub(super) fn block(&mut self, label: Option<String>) -> Result<Statement> {
        self.scoped(Scope::new(label.clone(), ScopeKind::Block), |p| {
            let mut declared = Vec::new();
            while p.eat("declare") {
                while !p.at_any(&["begin", "declare"]) {
                    declared.extend(p.declaration()?);
                    p.expect(";")?;
                }
            }
            let line = p.line();
            p.expect("begin")?;
            let (body, mut handlers, sqlstate) = (p.body()?, Vec::new(), p.variables.len());
            if p.eat("exception") {
                for name in ["sqlstate", "sqlerrm"] {
                    let variable = p.declare(name, VariableType::Given);
                    p.variables[variable].constant = true;
                }
                p.expect("when")?;
                handlers = p.list("when", Self::handler)?;
            }
            p.expect("end")?;
            p.end_label(label.as_deref())?;
            let kind = StatementKind::Block(Block { label, declared, body, handlers, sqlstate });
            Ok(Statement { kind, line, name: "statement block" })
        })
    }

    fn handler(&mut self) -> Result<Handler> {
        let conditions = self.list("or", |p| if p.eat("others") { Ok(None) } else { Ok(Some(p.condition()?.1)) })?;
        self.expect("then")?;
        Ok(Handler { conditions, body: self.body()? })
    }

    /// Parses the name of an error, or `SQLSTATE 'code'`.
    pub(super) fn condition(&mut self) -> Result<(String, SqlState)> {
        if self.eat("sqlstate") {
            let invalid = self.error("invalid SQLSTATE code");
            let Some(text) = self.string() else { return self.fail() };
            return SqlState::parse(&text).map(|code| (text, code)).ok_or(invalid);
        }
        let name = self.name()?;
        match SqlState::named(&name) {
            Some(code) => Ok((name, code)),
            None => Err(error!(UNDEFINED_OBJECT, "unrecognized exception condition \"{name}\"")),
        }
    }

    /// Returns the new variable, unless the declaration only gives an old one another name.
    fn declaration(&mut self) -> Result<Option<usize>> {
        if self.at_any(RESERVED) {
            return self.fail();
        }
        let (line, duplicate, name) = (self.line(), self.error("duplicate declaration"), self.name()?);
        if self.scopes.last().is_some_and(|scope| scope.find(&name).is_some()) {
            return Err(duplicate);
        }
        if self.at_ahead(1, "for") && self.eat("alias") && self.eat("for") {
            let (at, names) = (self.position(), self.list(".", Self::name)?);
            let Some((variable, [])) = self.find(&names) else {
                return Err(error!(UNDEFINED_OBJECT, "variable \"{}\" does not exist", names.join(".")).at(at));
            };
            self.scopes.last_mut().into_iter().for_each(|scope| scope.names.push((name.clone(), variable)));
            return Ok(None);
        }
        let scroll = self.scroll()?;
        if self.eat("cursor") {
            let cursor = self.bound_cursor(&name, scroll)?;
            let variable = self.declare(&name, VariableType::Named(crate::parse_type_name("pg_catalog.refcursor")?));
            self.variables[variable].cursor = Some(cursor);
            return Ok(Some(variable));
        }
        let constant = self.eat("constant");
        let (ty, is_array) = self.variable_type(&[";", "collate", "not", ":=", "=", "default"])?;
        let collation = self.after("collate", |p| p.list(".", Self::name))?.map(|mut names| {
            let name = QualifiedName::bare(names.pop().unwrap_or_default(), 0);
            QualifiedName { schema: names.pop(), ..name }
        });
        let (at, not_null) = (self.position(), self.after("not", |p| p.expect("null"))?.is_some());
        let default = self.eat_any(&[":=", "=", "default"]).then(|| self.expression(&[";"])).transpose()?;
        if not_null && default.is_none() {
            let message = format!("variable \"{name}\" must have a default value, since it's declared NOT NULL");
            return Err(Error::new(SqlState::NULL_VALUE_NOT_ALLOWED, message).at(at));
        }
        let variable = self.declare(&name, VariableType::Given);
        self.variables[variable] =
            Variable { name, ty, is_array, collation, constant, not_null, default, cursor: None, line };
        Ok(Some(variable))
    }

    /// Parses what follows CURSOR.
    fn bound_cursor(&mut self, name: &str, scroll: Option<bool>) -> Result<BoundCursor> {
        self.scoped(Scope::new(Some(name.into()), ScopeKind::Block), |p| {
            let parameter = |p: &mut Self| {
                let (name, (ty, is_array)) = (p.name()?, p.variable_type(&[")", ","])?);
                let variable = p.declare(&name, ty);
                p.variables[variable].is_array = is_array;
                Ok(variable)
            };
            let parameters = p.after("(", |p| p.list(",", parameter).and_then(|all| p.expect(")").map(|()| all)))?;
            p.choice(&[("for", ()), ("is", ())])?;
            let tokens = p.skip_to(&[";"], "statement")?;
            Ok(BoundCursor {
                query: p.sql(SqlKind::Statement, tokens)?,
                parameters: parameters.unwrap_or_default(),
                scroll,
            })
        })
    }

    /// Parses a type, and says whether `[]` follows `%TYPE` or `%ROWTYPE`.
    fn variable_type(&mut self, ends: &[&str]) -> Result<(VariableType, bool)> {
        let (at, length) = (self.position(), (1..).step_by(2).find(|ahead| !self.at_ahead(*ahead, ".")).unwrap_or(1));
        if self.at_any(ends) {
            return Err(self.error("missing data type declaration"));
        }
        if !self.at_ahead(length, "%") {
            let tokens = self.skip_to(ends, "expression")?;
            let mut name = crate::parse_type_name(self.source(tokens)).map_err(|mut error| {
                error.position = error.position.map(|inner| at + inner);
                error
            })?;
            name.name.at = at;
            return Ok((VariableType::Named(name), false));
        }
        let mut names = self.list(".", Self::name)?;
        self.expect("%")?;
        let qualify = |names| {
            QualifiedName::from_parts(names, at).map_err(|names| {
                error!(SYNTAX_ERROR, "improper qualified name (too many dotted names): {}", names.join("."))
            })
        };
        let ty = match (self.choice(&[("rowtype", true), ("type", false)])?, self.find(&names)) {
            (true, _) => VariableType::RowOf(qualify(names)?),
            (false, Some((variable, fields @ ([] | [_])))) => {
                VariableType::OfVariable(variable, fields.first().cloned())
            }
            (false, _) if names.len() == 1 => {
                return Err(error!(UNDEFINED_OBJECT, "variable \"{}\" does not exist", names[0]));
            }
            (false, _) => {
                let column = names.pop().unwrap_or_default();
                VariableType::OfColumn(qualify(names)?, column)
            }
        };
        let mut is_array = self.eat("array");
        while self.eat("[") {
            self.index += usize::from(matches!(self.peek(), Kind::Integer(_)));
            is_array = self.expect("]").map(|()| true)?;
        }
        Ok((ty, is_array))
    }
}

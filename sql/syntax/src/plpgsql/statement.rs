//! The choice of statement, and those that neither nest nor use a cursor.

use tuplock_base::{Result, Severity, bail, error};

use super::*;

impl Parser<'_> {
    /// Parses statements up to a word that ends a list of them.
    pub(super) fn body(&mut self) -> Result<Body> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            bail!(STATEMENT_TOO_COMPLEX, "stack depth limit exceeded");
        }
        let mut body = Vec::new();
        while self.at_assignment() || !self.at_any(&["end", "else", "elsif", "elseif", "when", "exception"]) {
            if !self.eat("null") {
                body.push(self.statement()?);
            }
            self.expect(";")?;
        }
        self.nesting -= 1;
        Ok(body)
    }

    fn at_assignment(&self) -> bool {
        let length = (1..).step_by(2).find(|ahead| !self.at_ahead(*ahead, ".")).unwrap_or(1);
        self.name_at(self.index).is_some() && [":=", "=", "["].iter().any(|it| self.at_ahead(length, it))
    }

    fn statement(&mut self) -> Result<Statement> {
        use StatementKind as Is;
        let label = self.label()?;
        if self.at_any(&["declare", "begin"]) {
            return self.block(label);
        }
        let (line, at) = (self.line(), self.position());
        let (name, kind) = match () {
            () if self.at_any(&["loop", "while", "for", "foreach"]) => self.any_loop(label)?,
            () if label.is_some() || self.name_at(self.index).is_none() => return self.fail(),
            () if self.at_assignment() => ("assignment", self.assignment()?),
            () if self.eat("if") => ("IF", self.conditional()?),
            () if self.eat("case") => ("CASE", self.case()?),
            () if self.eat("exit") => ("EXIT", self.jump(Jump::Exit, at)?),
            () if self.eat("continue") => ("CONTINUE", self.jump(Jump::Continue, at)?),
            () if self.eat("return") => self.any_return(at)?,
            () if self.eat("raise") => ("RAISE", Is::Raise(Box::new(self.raise()?))),
            () if self.eat("assert") => {
                let condition = self.expression(&[";", ","])?;
                ("ASSERT", Is::Assert { condition, message: self.after(",", |p| p.expression(&[";"]))? })
            }
            () if self.eat("execute") => ("EXECUTE", self.dynamic_statement()?),
            () if self.at("perform") => ("PERFORM", Is::Perform(self.perform()?)),
            () if self.at_any(&["call", "do"]) => {
                let (name, tokens) = (if self.at("do") { "DO" } else { "CALL" }, self.skip_to(&[";"], "statement")?);
                (name, Is::Call(self.sql(SqlKind::Statement, tokens)?))
            }
            () if self.eat("get") => self.diagnostics(at)?,
            () if self.eat("open") => ("OPEN", self.open()?),
            () if self.at("fetch") => ("FETCH", self.fetch()?),
            () if self.at("move") => ("MOVE", self.fetch()?),
            () if self.eat("close") => ("CLOSE", Is::Close(self.cursor()?)),
            () if self.eat("commit") => ("COMMIT", Is::EndTransaction { commit: true, chain: self.chain()? }),
            () if self.eat("rollback") => ("ROLLBACK", Is::EndTransaction { commit: false, chain: self.chain()? }),
            () => ("SQL statement", self.static_statement()?),
        };
        Ok(Statement { kind, line, name })
    }

    fn chain(&mut self) -> Result<bool> {
        let chain = self.after("and", |p| Ok((!p.eat("no"), p.expect("chain")?).0))?;
        Ok(chain.unwrap_or(false))
    }

    fn assignment(&mut self) -> Result<StatementKind> {
        let (start, mut target) = (self.index, self.target()?);
        while !self.eat_any(&[":=", "="]) {
            if self.eat(".") {
                target.path.push(Step::Field(self.name()?));
                continue;
            }
            self.expect("[")?;
            let subscript = if self.at(":") { None } else { Some(self.expression(&["]", ":"])?) };
            let is_element = self.eat("]");
            let subscript = match subscript {
                Some(subscript) if is_element => subscript,
                lower => {
                    self.expect(":")?;
                    let upper = if self.at("]") { None } else { Some(self.expression(&["]"])?) };
                    self.expect("]")?;
                    if matches!(target.path.last(), Some(Step::Element(_))) || self.at("[") || self.at(".") {
                        return Err(
                            Error::unsupported("assigning to a slice of several dimensions").at(self.position())
                        );
                    }
                    target.path.push(Step::Slice(Box::new([lower, upper])));
                    continue;
                }
            };
            match target.path.last_mut() {
                Some(Step::Element(subscripts)) => subscripts.push(subscript),
                _ => target.path.push(Step::Element(vec![subscript])),
            }
        }
        Ok(StatementKind::Assign(target, self.assigned(start)?))
    }

    /// Parses what follows RETURN.
    fn any_return(&mut self, at: u32) -> Result<(&'static str, StatementKind)> {
        let Context { returns, has_outputs, .. } = *self.context;
        let name = match () {
            () if self.eat("next") => "RETURN NEXT",
            () if self.eat("query") => "RETURN QUERY",
            () => "RETURN",
        };
        if name != "RETURN" && returns != Returns::Set {
            return Err(error!(DATATYPE_MISMATCH, "cannot use {name} in a non-SETOF function").at(at));
        }
        if name == "RETURN QUERY" {
            return Ok((name, StatementKind::ReturnQuery(self.command(";")?)));
        }
        let refusal = |place| error!(DATATYPE_MISMATCH, "{name} cannot have a parameter in {place}");
        let refusal = match returns {
            Returns::Set if name == "RETURN" => {
                Some(refusal("function returning set").hint("Use RETURN NEXT or RETURN QUERY."))
            }
            Returns::Nothing => Some(error!(SYNTAX_ERROR, "RETURN cannot have a parameter in a procedure")),
            Returns::Void => Some(refusal("function returning void")),
            _ => has_outputs.then(|| refusal("function with OUT parameters")),
        };
        let value = match refusal {
            Some(refusal) if !self.at(";") => return Err(refusal.at(self.position())),
            Some(_) => None,
            None => Some(self.expression(&[";"])?),
        };
        Ok((name, if name == "RETURN" { StatementKind::Return(value) } else { StatementKind::ReturnNext(value) }))
    }

    /// Parses what follows RAISE.
    fn raise(&mut self) -> Result<Raise> {
        use Severity::*;
        let levels = [
            ("exception", Error),
            ("warning", Warning),
            ("notice", Notice),
            ("info", Info),
            ("log", Log),
            ("debug", Debug),
        ];
        let level = self.choice(&levels).ok();
        let (severity, format) = (level.unwrap_or(Error), self.string());
        let mut raise = Raise { severity, condition: None, format, arguments: Vec::new(), options: Vec::new() };
        if let Some(format) = &raise.format {
            while self.eat(",") {
                raise.arguments.push(self.expression(&[";", ",", "using"])?);
            }
            let wanted = format.replace("%%", "").matches('%').count();
            if wanted != raise.arguments.len() && self.at_any(&[";", "using"]) {
                let amount = if wanted > raise.arguments.len() { "few" } else { "many" };
                bail!(SYNTAX_ERROR, "too {amount} parameters specified for RAISE");
            }
        } else if !self.at("using") && (level.is_some() || !self.at(";")) {
            raise.condition = Some(self.condition()?);
        }
        let option = |p: &mut Self| {
            let found = Diagnostic::NAMES.iter().find(|(_, _, name)| !name.is_empty() && p.eat(name));
            let (option, ..) = found.ok_or_else(|| p.error("unrecognized RAISE statement option"))?;
            if !p.eat_any(&["=", ":="]) {
                return Err(p.error("syntax error, expected \"=\""));
            }
            Ok((*option, p.expression(&[";", ","])?))
        };
        raise.options = self.after("using", |p| p.list(",", option))?.unwrap_or_default();
        Ok(raise)
    }

    /// Parses what follows GET.
    fn diagnostics(&mut self, at: u32) -> Result<(&'static str, StatementKind)> {
        let stacked = !self.eat("current") && self.eat("stacked");
        self.expect("diagnostics")?;
        let items = self.list(",", |p| {
            let target = p.target()?;
            p.choice(&[("=", ()), (":=", ())])?;
            let found = Diagnostic::NAMES.iter().find(|(_, name, _)| p.eat(name));
            let (item, name, _) = found.ok_or_else(|| p.error("unrecognized GET DIAGNOSTICS item"))?;
            if *item != Diagnostic::Context && stacked != (*item > Diagnostic::Context) {
                let (name, area) = (name.to_uppercase(), if stacked { "STACKED" } else { "CURRENT" });
                return Err(
                    error!(SYNTAX_ERROR, "diagnostics item {name} is not allowed in GET {area} DIAGNOSTICS").at(at)
                );
            }
            Ok((target, *item))
        })?;
        Ok((if stacked { "GET STACKED DIAGNOSTICS" } else { "GET DIAGNOSTICS" }, StatementKind::Diagnostics(items)))
    }
}

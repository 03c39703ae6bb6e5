//! Conditions and loops.

use tuplock_base::{Result, error};

use super::*;

impl Parser<'_> {
    /// Parses what follows IF.
    pub(super) fn conditional(&mut self) -> Result<StatementKind> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.eat_any(&["elsif", "elseif"]) {
            branches.push((self.expression_before("then")?, self.body()?));
        }
        let otherwise = self.after("else", Self::body)?.unwrap_or_default();
        self.end("if")?;
        Ok(StatementKind::If { operand: None, branches, otherwise: Some(otherwise) })
    }

    /// Parses what follows CASE.
    pub(super) fn case(&mut self) -> Result<StatementKind> {
        let operand = (!self.at("when")).then(|| self.expression(&["when"])).transpose()?;
        let name = format!("__Case__Variable_{}__", self.variables.len());
        let operand = operand.map(|operand| (self.declare(&name, VariableType::Given), operand));
        self.expect("when")?;
        let branches = self.list("when", |p| {
            let test = match &operand {
                Some((variable, _)) => p.case_test(*variable)?,
                None => p.expression(&["then"])?,
            };
            p.expect("then")?;
            Ok((test, p.body()?))
        })?;
        let otherwise = self.after("else", Self::body)?;
        self.end("case")?;
        Ok(StatementKind::If { operand, branches, otherwise })
    }

    fn end(&mut self, word: &str) -> Result<()> {
        self.expect("end").and_then(|()| self.expect(word))
    }

    pub(super) fn any_loop(&mut self, label: Option<String>) -> Result<(&'static str, StatementKind)> {
        self.scoped(Scope::new(label.clone(), ScopeKind::Loop), |p| {
            let (name, kind) = match () {
                () if p.eat("while") => ("WHILE", Loop::While(p.expression(&["loop"])?)),
                () if p.eat("for") => p.for_loop()?,
                () if p.eat("foreach") => ("FOREACH over array", p.for_each()?),
                () => ("LOOP", Loop::Forever),
            };
            p.expect("loop")?;
            let body = p.body()?;
            p.end("loop")?;
            p.end_label(label.as_deref())?;
            Ok((name, StatementKind::Loop { label, kind: Box::new(kind), body }))
        })
    }

    /// Parses what follows FOR. Only what comes after IN tells whether the loop declares its variable.
    fn for_loop(&mut self) -> Result<(&'static str, Loop)> {
        let (start, at) = (self.index, self.position());
        let names = self.list(",", |p| p.list(".", Self::name))?;
        self.expect("in")?;
        let (head, only) = (self.index, if let [only] = &names[..] { only.last() } else { None });
        let named = self.name_at(head).and_then(|name| Some(self.find(&[name])?.0));
        if let Some(cursor) = named.filter(|it| self.variables[*it].cursor.is_some()) {
            self.index += 1;
            let name =
                only.ok_or_else(|| error!(SYNTAX_ERROR, "cursor FOR loop must have only one target variable").at(at))?;
            let arguments = self.cursor_arguments(cursor)?;
            return Ok((
                "FOR over cursor",
                Loop::Cursor { record: self.declare(name, VariableType::Given), cursor, arguments },
            ));
        }
        let reverse = self.eat("reverse");
        let first = self.skip_to(&["loop", ".."], "expression")?;
        if self.eat("..") {
            let name =
                only.ok_or_else(|| error!(SYNTAX_ERROR, "integer FOR loop must have only one target variable").at(at))?;
            let (from, to) = (self.sql(SqlKind::Expression, first)?, self.expression(&["loop", "by"])?);
            let step = self.after("by", |p| p.expression(&["loop"]))?;
            let variable = self.declare(name, VariableType::Given);
            return Ok((
                "FOR with integer loop variable",
                Loop::Range { variable, from: from.into(), to: to.into(), step, reverse },
            ));
        }
        if reverse {
            return Err(error!(SYNTAX_ERROR, "cannot specify REVERSE in query FOR loop").at(self.token(head).start));
        }
        if names.len() == 1 && self.find(&names[0]).is_none() {
            let message = "loop variable of loop over rows must be a record variable or list of scalar variables";
            return Err(error!(SYNTAX_ERROR, "{message}").at(at));
        }
        self.index = start;
        let targets = self.list(",", Self::target)?;
        self.index = head;
        let name = if self.at("execute") { "FOR over EXECUTE statement" } else { "FOR over SELECT rows" };
        Ok((name, Loop::Rows { targets, command: self.command("loop")? }))
    }

    /// Parses what follows FOREACH.
    fn for_each(&mut self) -> Result<Loop> {
        let targets = self.list(",", Self::target)?;
        let slice = self.after("slice", |p| {
            let Kind::Integer(dimensions) = p.peek() else { return p.fail() };
            p.index += 1;
            Ok(dimensions as usize)
        })?;
        self.expect("in")?;
        self.expect("array")?;
        Ok(Loop::Elements { targets, slice: slice.unwrap_or(0), array: self.expression(&["loop"])? })
    }

    /// Parses what follows EXIT or CONTINUE.
    pub(super) fn jump(&mut self, jump: Jump, start: u32) -> Result<StatementKind> {
        let (at, label) = (self.position(), (!self.at_any(&[";", "when"])).then(|| self.name()).transpose()?);
        let is_meant =
            |scope: &&Scope| if label.is_some() { scope.label == label } else { scope.kind == ScopeKind::Loop };
        let problem = match (self.scopes.iter().rev().find(is_meant), &label, jump) {
            (None, Some(label), _) => error!(
                SYNTAX_ERROR,
                "there is no label \"{label}\" attached to any block or loop enclosing this statement"
            )
            .at(at),
            (Some(Scope { kind: ScopeKind::Block, .. }), Some(label), Jump::Continue) => {
                error!(SYNTAX_ERROR, "block label \"{label}\" cannot be used in CONTINUE").at(at)
            }
            (None, None, Jump::Exit) => {
                error!(SYNTAX_ERROR, "EXIT cannot be used outside a loop, unless it has a label").at(start)
            }
            (None, None, Jump::Continue) => error!(SYNTAX_ERROR, "CONTINUE cannot be used outside a loop").at(start),
            _ => {
                return Ok(StatementKind::Jump {
                    jump,
                    label,
                    condition: self.after("when", |p| p.expression(&[";"]))?,
                });
            }
        };
        Err(problem)
    }
}

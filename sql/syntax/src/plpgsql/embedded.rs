//! The pieces of SQL in a body: where each ends, and which variables it mentions.

use std::ops::Range;

use tuplock_base::{Result, error};

use super::*;

impl<'a> Parser<'a> {
    /// Moves to the first of `ends` that is in no parentheses, and returns the tokens before it.
    pub(super) fn skip_to(&mut self, ends: &[&str], what: &str) -> Result<Range<usize>> {
        let (start, mut depth) = (self.index, 0u32);
        while depth > 0 || !self.at_any(ends) {
            match self.peek() {
                Kind::Char(b'(' | b'[') => depth += 1,
                Kind::Char(b')' | b']') if depth > 0 => depth -= 1,
                Kind::Invalid => return self.fail(),
                Kind::Char(b';') | Kind::End if depth == 0 => {
                    let wanted =
                        if ends[0] == "loop" || ends[0] == "then" { ends[0].to_uppercase() } else { ends[0].into() };
                    return Err(error!(SYNTAX_ERROR, "missing \"{wanted}\" at end of SQL {what}").at(self.position()));
                }
                Kind::Char(b')' | b']' | b';') | Kind::End => return Err(self.error("mismatched parentheses")),
                _ => {}
            }
            self.index += 1;
        }
        if self.index == start {
            return Err(self.error(if what == "statement" { "missing SQL statement" } else { "missing expression" }));
        }
        Ok(start..self.index)
    }

    /// Stops at the first of `ends`.
    pub(super) fn expression(&mut self, ends: &[&str]) -> Result<Sql> {
        let tokens = self.skip_to(ends, "expression")?;
        self.sql(SqlKind::Expression, tokens)
    }

    /// Parses an expression, and consumes the word that ends it.
    pub(super) fn expression_before(&mut self, end: &str) -> Result<Sql> {
        let expression = self.expression(&[end])?;
        self.expect(end).map(|()| expression)
    }

    /// Parses a query, or `EXECUTE` with its arguments. Stops at `end`.
    pub(super) fn command(&mut self, end: &str) -> Result<Command> {
        if !self.eat("execute") {
            let tokens = self.skip_to(&[end], "statement")?;
            return self.sql(SqlKind::Statement, tokens).map(Command::Static);
        }
        let text = self.expression(&[end, "using"])?;
        let arguments = self.after("using", |p| p.list(",", |p| p.expression(&[end, ","])))?;
        Ok(Command::Dynamic { text, arguments: arguments.unwrap_or_default() })
    }

    /// Parses what follows EXECUTE, where it starts a statement.
    pub(super) fn dynamic_statement(&mut self) -> Result<StatementKind> {
        let (text, mut into, mut arguments) = (self.expression(&[";", "into", "using"])?, None, Vec::new());
        loop {
            if into.is_none() && self.eat("into") {
                into = Some(self.receivers()?);
            } else if arguments.is_empty() && self.eat("using") {
                arguments = self.list(",", |p| p.expression(&[";", ",", "into"]))?;
            } else {
                return Ok(StatementKind::Run { command: Command::Dynamic { text, arguments }, into });
            }
        }
    }

    /// Parses any other statement, less its `INTO` clause.
    pub(super) fn static_statement(&mut self) -> Result<StatementKind> {
        let (start, mut into, mut clause) = (self.index, None, 0..0);
        let is_routine = self.at("create")
            && (1..4).any(|ahead| ["function", "procedure"].iter().any(|it| self.at_ahead(ahead, it)));
        // A semicolon does not end it inside parentheses, or inside BEGIN ATOMIC.
        let mut depth = 0u32;
        while depth > 0 || !self.at(";") {
            let follows = |word: &str| self.index > start && self.lexeme(self.index - 1).eq_ignore_ascii_case(word);
            match self.peek() {
                Kind::End => return Err(self.error("unexpected end of function definition")),
                Kind::Invalid => return self.fail(),
                _ if self.at("(") || is_routine && self.at_any(&["begin", "case"]) => depth += 1,
                _ if self.at(")") || is_routine && self.at("end") => depth = depth.saturating_sub(1),
                _ if self.at("into") && !is_routine && !["insert", "merge", "as", "."].into_iter().any(follows) => {
                    if into.is_some() {
                        return Err(self.error("INTO specified more than once"));
                    }
                    clause.start = self.position();
                    self.index += 1;
                    into = Some(self.receivers()?);
                    clause.end = self.position();
                    continue;
                }
                _ => {}
            }
            self.index += 1;
        }
        let text = self.blanked(start..self.index, clause);
        let sql = self.parsed(SqlKind::Statement, start..self.index, text.trim_end(), &text)?;
        Ok(StatementKind::Run { command: Command::Static(sql), into })
    }

    /// Parses what follows INTO.
    pub(super) fn receivers(&mut self) -> Result<Into> {
        Ok(Into { strict: self.eat("strict"), targets: self.list(",", Self::target)? })
    }

    /// Starts at PERFORM, which stands for SELECT.
    pub(super) fn perform(&mut self) -> Result<Sql> {
        let tokens = self.skip_to(&[";"], "statement")?;
        let text = format!("SELECT{}", &self.source(tokens.clone())["perform".len()..]);
        self.parsed(SqlKind::Statement, tokens, &text, &text).map_err(|mut error| {
            error.position = error.position.map(|at| at + 1);
            error
        })
    }

    /// Parses the value of an assignment whose target starts at the token `start`.
    pub(super) fn assigned(&mut self, start: usize) -> Result<Sql> {
        let (target, value) = (self.token(start).start..self.position(), self.skip_to(&[";"], "expression")?);
        let tokens = start..value.end;
        let sql = self.parsed(
            SqlKind::Assignment,
            tokens.clone(),
            self.source(tokens.clone()),
            &self.blanked(tokens, target),
        )?;
        Ok(Sql { mentions: self.mentions(value.clone()), variable: self.only_variable(value), ..sql })
    }

    /// Parses the test of `WHEN a, b` in a `CASE` whose operand is in `variable`.
    pub(super) fn case_test(&mut self, variable: usize) -> Result<Sql> {
        let (tokens, name) = (self.skip_to(&["then"], "expression")?, self.variables[variable].name.clone());
        self.sql(SqlKind::Expression, tokens.clone())?;
        let text = format!("\"{name}\" IN ({})", self.source(tokens.clone()));
        let mut sql = self.parsed(SqlKind::Expression, tokens, &text, &text)?;
        sql.mentions.push(Mention { label: None, name, variable });
        Ok(Sql { variable: None, ..sql })
    }

    pub(super) fn sql(&mut self, kind: SqlKind, tokens: Range<usize>) -> Result<Sql> {
        let text = self.source(tokens.clone());
        self.parsed(kind, tokens, text, text)
    }

    /// `shown` is what errors quote, and `text` is what is parsed.
    fn parsed(&mut self, kind: SqlKind, tokens: Range<usize>, shown: &str, text: &str) -> Result<Sql> {
        let (start, prefix) = (self.token(tokens.start).start, kind.prefix());
        let mut parsed = crate::parse_with(&format!("{prefix}{text}"), self.strings).map_err(|mut error| {
            error.position = error.position.map(|at| (start + at).saturating_sub(prefix.len() as u32));
            error
        })?;
        let Some(crate::ParsedStatement { statement, .. }) = parsed.statements.pop() else { return self.fail() };
        let (mentions, variable) = (self.mentions(tokens.clone()), self.only_variable(tokens));
        self.sql_count += 1;
        Ok(Sql { id: self.sql_count - 1, kind, text: shown.into(), statement, mentions, variable })
    }

    fn mentions(&self, tokens: Range<usize>) -> Vec<Mention> {
        let words: std::collections::BTreeSet<String> = tokens.filter_map(|index| self.name_at(index)).collect();
        let in_scope = self.scopes.iter().rev().flat_map(|scope| scope.names.iter().rev().map(|it| (&scope.label, it)));
        let mentioned = in_scope.filter(|(_, (name, _))| words.contains(name));
        mentioned
            .map(|(label, (name, variable))| Mention { label: label.clone(), name: name.clone(), variable: *variable })
            .collect()
    }

    fn only_variable(&self, tokens: Range<usize>) -> Option<usize> {
        let is_reserved = matches!(self.token(tokens.start).kind, Kind::Keyword(it) if it.category() == crate::keyword::Category::Reserved);
        Some(self.find(&[self.name_at(tokens.start).filter(|_| tokens.len() == 1 && !is_reserved)?])?.0)
    }

    /// Returns the text of the tokens, with spaces in the place of `bytes`.
    fn blanked(&self, tokens: Range<usize>, bytes: Range<u32>) -> String {
        let (start, mut text) = (self.token(tokens.start).start, self.source(tokens).to_owned());
        let within = |at: u32| (at.saturating_sub(start) as usize).min(text.len());
        let range = within(bytes.start)..within(bytes.end);
        text.replace_range(range.clone(), &" ".repeat(range.len()));
        text
    }

    pub(super) fn source(&self, tokens: Range<usize>) -> &'a str {
        let (start, end) = (self.token(tokens.start).start, self.token(tokens.end.saturating_sub(1)).end);
        self.text.get(start as usize..end as usize).unwrap_or_default()
    }
}

//! The grammar of a spec.
//!
//! ```text
//! spec        = ("setup" SQL)* ("teardown" SQL)? session+ permutation*
//! session     = "session" NAME ("setup" SQL)? ("step" NAME SQL)+ ("teardown" SQL)?
//! permutation = "permutation" (NAME ("(" blocker ("," blocker)* ")")?)+
//! blocker     = "*" | NAME ("notices" NUMBER)?
//! ```

use std::collections::HashMap;
use std::ops::Range;

use super::lexer::{Token, tokens};
use super::{Flaw, Marker, PermutationStep, Spec, SpecSession, Step, StepId};

pub fn parse(text: &str) -> Result<Spec, Flaw> {
    let mut parser = Parser { tokens: tokens(text)?, next: 0, spec: Spec::default(), steps: HashMap::new() };
    while let Some(sql) = parser.block("setup")? {
        parser.spec.setups.push(sql);
    }
    parser.spec.teardown = parser.block("teardown")?;
    parser.expect("session")?;
    parser.session()?;
    while parser.eat("session") {
        parser.session()?;
    }
    while parser.eat("permutation") {
        let mut turns = vec![parser.turn()?];
        while matches!(parser.peek(), Token::Name(_)) {
            turns.push(parser.turn()?);
        }
        parser.spec.listed.push(turns);
    }
    match parser.peek() {
        Token::End => Ok(parser.spec),
        _ if parser.spec.listed.is_empty() => Err(parser.unexpected("`step`, `session` or `permutation`")),
        _ => Err(parser.unexpected("a step name or `permutation`")),
    }
}

struct Parser {
    tokens: Vec<(Token, Range<usize>)>,
    next: usize,
    spec: Spec,
    steps: HashMap<String, StepId>,
}

impl Parser {
    fn session(&mut self) -> Result<(), Flaw> {
        let name = self.name("a session name")?;
        let setup = self.block("setup")?;
        self.expect("step")?;
        self.step()?;
        while self.eat("step") {
            self.step()?;
        }
        let teardown = self.block("teardown")?;
        self.spec.sessions.push(SpecSession { name, setup, teardown });
        Ok(())
    }

    fn step(&mut self) -> Result<(), Flaw> {
        let name = self.name("a step name")?;
        if self.steps.insert(name.clone(), StepId(self.spec.steps.len())).is_some() {
            return Err(self.at_last(format!("duplicate step name: {name}")));
        }
        let sql = self.sql()?;
        self.spec.steps.push(Step { name, sql, session: self.spec.sessions.len() });
        Ok(())
    }

    fn turn(&mut self) -> Result<PermutationStep, Flaw> {
        let name = self.name("a step name")?;
        let Some(&step) = self.steps.get(&name) else {
            return Err(self.at_last(format!("undefined step \"{name}\" specified in permutation")));
        };
        let mut blockers = Vec::new();
        if self.eat("(") {
            blockers.push(self.blocker(step)?);
            while self.eat(",") {
                blockers.push(self.blocker(step)?);
            }
            self.expect(")")?;
        }
        Ok(PermutationStep { step, blockers })
    }

    fn blocker(&mut self, blocked: StepId) -> Result<Marker, Flaw> {
        if self.eat("*") {
            return Ok(Marker::Once);
        }
        let name = self.name("a step name or `*`")?;
        let Step { name: blocked, session, .. } = self.spec.step(blocked);
        let Some(&step) = self.steps.get(&name) else {
            let cause = format!("undefined blocking step \"{name}\" referenced in permutation step \"{blocked}\"");
            return Err(self.at_last(cause));
        };
        if self.spec.step(step).session == *session {
            return Err(self.at_last(format!("permutation step \"{blocked}\" cannot block on its own session")));
        }
        if !self.eat("notices") {
            return Ok(Marker::Step(step));
        }
        let Token::Number(count) = *self.peek() else { return Err(self.unexpected("a number")) };
        self.next += 1;
        Ok(Marker::Notices(step, count))
    }

    fn block(&mut self, keyword: &'static str) -> Result<Option<String>, Flaw> {
        self.eat(keyword).then(|| self.sql()).transpose()
    }

    fn sql(&mut self) -> Result<String, Flaw> {
        let Token::Sql(sql) = self.peek().clone() else { return Err(self.unexpected("SQL in braces")) };
        self.next += 1;
        Ok(sql)
    }

    fn name(&mut self, wanted: &str) -> Result<String, Flaw> {
        let Token::Name(name) = self.peek().clone() else { return Err(self.unexpected(wanted)) };
        self.next += 1;
        Ok(name)
    }

    fn peek(&self) -> &Token {
        &self.tokens[self.next].0
    }

    fn eat(&mut self, word: &'static str) -> bool {
        let found = *self.peek() == Token::Fixed(word);
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, word: &'static str) -> Result<(), Flaw> {
        if self.eat(word) { Ok(()) } else { Err(self.unexpected(&format!("`{word}`"))) }
    }

    fn unexpected(&self, wanted: &str) -> Flaw {
        let (token, span) = &self.tokens[self.next];
        let found = match token {
            Token::Fixed(word) => format!("`{word}`"),
            Token::Name(name) => format!("`{name}`"),
            Token::Number(number) => format!("`{number}`"),
            Token::Sql(_) => "SQL in braces".into(),
            Token::End => "the end of the file".into(),
        };
        Flaw { span: span.clone(), cause: format!("expected {wanted}, found {found}") }
    }

    fn at_last(&self, cause: String) -> Flaw {
        Flaw { span: self.tokens[self.next - 1].1.clone(), cause }
    }
}

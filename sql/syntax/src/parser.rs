//! The cursor that the grammar's functions move over the tokens.
//!
//! **Errors.** PostgreSQL blames the first token that no valid statement could have in its place. The grammar never
//! goes back, so that is the current token, unless a look at several words ([`Parser::at_all`]) matched some of them:
//! `DROP TABLE t IF` fails at `IF`, but `BEGIN READ x` fails at `x`.
//!
//! **Depth.** Whatever walks a tree recurses, so the parser bounds its height. A rule that nests runs inside
//! [`Parser::nested`]. A rule that loops, as for `a + b + c`, calls [`Parser::deepen`] each time it puts a new node on
//! top of all it has read so far.

use std::mem;

use tuplock_base::{Error, Result, Severity, SqlState, bail, memory};

use crate::MAX_DEPTH;
use crate::identifier::fold;
use crate::keyword::Keyword;
use crate::lexer::{Kind, Token, Tokens, error_near, tokenize};

/// How many levels of [`MAX_DEPTH`] a construct uses up, in proportion to the stack it needs.
#[derive(Clone, Copy)]
pub enum Cost {
    /// One more link in a chain of operators or casts.
    Link = 1,
    /// One more join or set operation.
    Branch = 2,
    Expression = 4,
    Clause = 8,
}

pub struct Parser<'a> {
    text: &'a str,
    tokens: Tokens,
    /// The current token. It never moves past the last.
    index: usize,
    /// The furthest token that a partly matched sequence of words stopped at.
    furthest: usize,
    /// The depth of the construct being read.
    depth: u32,
    /// The depth of the deepest node in that construct so far.
    deepest: u32,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, strings: crate::StringSyntax) -> Result<Self> {
        if u32::try_from(text.len()).is_err() {
            bail!(PROGRAM_LIMIT_EXCEEDED, "query string is too long");
        }
        Ok(Parser { text, tokens: tokenize(text, strings), index: 0, furthest: 0, depth: 0, deepest: 0 })
    }

    pub fn into_notices(self) -> Vec<Error> {
        self.tokens.notices
    }

    pub fn warn(&mut self, message: &str, at: u32) {
        self.tokens.notices.push(Error::new(SqlState::WARNING, message).severity(Severity::Warning).at(at));
    }

    fn token(&self, index: usize) -> Token {
        self.tokens.list[index.min(self.tokens.list.len() - 1)]
    }

    pub fn peek(&self) -> Kind {
        self.tokens.list[self.index].kind
    }

    pub fn peek_ahead(&self, ahead: usize) -> Kind {
        self.token(self.index + ahead).kind
    }

    pub fn keyword(&self) -> Option<Keyword> {
        self.keyword_ahead(0)
    }

    pub fn keyword_ahead(&self, ahead: usize) -> Option<Keyword> {
        match self.peek_ahead(ahead) {
            Kind::Keyword(keyword) => Some(keyword),
            _ => None,
        }
    }

    /// Returns where the current token starts.
    pub fn position(&self) -> u32 {
        self.tokens.list[self.index].start
    }

    /// Returns where the previous token ends.
    pub fn end_of_previous(&self) -> u32 {
        self.token(self.index.saturating_sub(1)).end
    }

    /// Returns the current token as written.
    pub fn lexeme(&self) -> &'a str {
        self.lexeme_ahead(0)
    }

    pub fn lexeme_ahead(&self, ahead: usize) -> &'a str {
        let token = self.token(self.index + ahead);
        self.text.get(token.start as usize..token.end as usize).unwrap_or_default()
    }

    pub fn advance(&mut self) {
        self.index = (self.index + 1).min(self.tokens.list.len() - 1);
    }

    /// Consumes a word or a quoted token, and returns what it stands for.
    pub fn take_text(&mut self) -> String {
        let text = match self.peek() {
            Kind::QuotedName(index) | Kind::String(index) | Kind::Bits(index) => {
                mem::take(&mut self.tokens.values[index as usize])
            }
            _ => fold(self.lexeme()),
        };
        self.advance();
        text
    }

    pub fn at(&self, kind: impl Into<Kind>) -> bool {
        self.peek() == kind.into()
    }

    pub fn at_ahead(&self, ahead: usize, kind: impl Into<Kind>) -> bool {
        self.peek_ahead(ahead) == kind.into()
    }

    pub fn at_any(&self, keywords: &[Keyword]) -> bool {
        self.keyword().is_some_and(|keyword| keywords.contains(&keyword))
    }

    pub fn at_statement_end(&self) -> bool {
        matches!(self.peek(), Kind::End | Kind::Char(b';'))
    }

    /// Ask only about words that are valid here: a partial match moves the blame for a syntax error forward.
    pub fn at_all(&mut self, words: &[Keyword]) -> bool {
        let matched = words.iter().enumerate().take_while(|&(ahead, &word)| self.at_ahead(ahead, word)).count();
        if matched < words.len() {
            self.furthest = self.furthest.max(self.index + matched);
        }
        matched == words.len()
    }

    pub fn eat(&mut self, kind: impl Into<Kind>) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    pub fn eat_any(&mut self, keywords: &[Keyword]) -> bool {
        let found = self.at_any(keywords);
        if found {
            self.advance();
        }
        found
    }

    pub fn eat_all(&mut self, words: &[Keyword]) -> bool {
        let found = self.at_all(words);
        if found {
            self.index += words.len();
        }
        found
    }

    /// Consumes the first of several phrases that comes next, and returns its meaning.
    pub fn eat_choice<T: Copy>(&mut self, choices: &[(&[Keyword], T)]) -> Option<T> {
        choices.iter().find(|(words, _)| self.eat_all(words)).map(|&(_, meaning)| meaning)
    }

    pub fn expect(&mut self, kind: impl Into<Kind>) -> Result<()> {
        if self.eat(kind) { Ok(()) } else { self.fail() }
    }

    pub fn expect_all(&mut self, words: &[Keyword]) -> Result<()> {
        if self.eat_all(words) { Ok(()) } else { self.fail() }
    }

    pub fn expect_choice<T: Copy>(&mut self, choices: &[(&[Keyword], T)]) -> Result<T> {
        self.eat_choice(choices).ok_or_else(|| self.error("syntax error"))
    }

    /// Runs `rule` if `words` come next.
    pub fn after<T>(&mut self, words: &[Keyword], rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.eat_all(words) { rule(self).map(Some) } else { Ok(None) }
    }

    /// Parses one or more items between commas.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        loop {
            items.push(item(self)?);
            memory::check()?;
            if !self.eat(b',') {
                return Ok(items);
            }
        }
    }

    /// Parses a list if `words` come next, else nothing.
    pub fn list_after<T>(&mut self, words: &[Keyword], item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.eat_all(words) { self.list(item) } else { Ok(Vec::new()) }
    }

    pub fn parenthesized<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let inside = rule(self);
        if inside.is_ok() {
            self.expect(b')')?;
        }
        inside
    }

    pub fn parenthesized_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parenthesized(|p| p.list(item))
    }

    /// Parses a list in parentheses if one comes next, else nothing.
    pub fn optional_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.at(b'(') { self.parenthesized_list(item) } else { Ok(Vec::new()) }
    }

    pub fn fail<T>(&self) -> Result<T> {
        Err(self.error("syntax error"))
    }

    #[cold]
    pub fn error(&self, problem: &str) -> Error {
        let token = self.token(self.index.max(self.furthest));
        match &self.tokens.error {
            Some(error) if token.kind == Kind::Invalid => error.clone(),
            _ => error_near(problem, self.text, token.start as usize, token.end as usize),
        }
    }

    /// Refuses the construct that starts at the current token.
    pub fn unsupported<T>(&self, what: &str) -> Result<T> {
        Err(Error::unsupported(what).at(self.position()))
    }

    /// Refuses, by name, the first of several phrases that comes next.
    pub fn refuse(&mut self, phrases: &[(&[Keyword], &str)]) -> Result<()> {
        match phrases.iter().find(|(words, _)| self.at_all(words)) {
            Some((_, what)) => self.unsupported(what),
            None => Ok(()),
        }
    }

    pub fn nested<T>(&mut self, cost: Cost, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (depth, deepest) = (self.depth, self.deepest);
        self.deepest = depth;
        self.deepen(cost)?;
        self.depth = self.deepest;
        let result = rule(self);
        (self.depth, self.deepest) = (depth, self.deepest.max(deepest));
        result
    }

    pub fn deepen(&mut self, cost: Cost) -> Result<()> {
        self.deepest += cost as u32;
        if self.deepest > MAX_DEPTH {
            bail!(STATEMENT_TOO_COMPLEX, "stack depth limit exceeded");
        }
        memory::check()
    }
}

//! PL/pgSQL: from the text of a body to a [`Program`].
//!
//! The language has no expressions of its own. Its parser finds where each piece of SQL ends, gives that to the SQL
//! parser, and notes which variables the piece mentions. Errors point into the body.

mod ast;
mod control;
mod cursor;
mod declaration;
mod embedded;
mod statement;

use tuplock_base::{Error, Result, error};

pub use ast::*;

use crate::identifier::fold;
use crate::lexer::{Kind, StringSyntax, Token, Tokens, error_near, tokenize};

/// Blocks, loops and conditions may nest this deep.
const MAX_NESTING: usize = 100;

/// What a body may rely on.
pub struct Context {
    /// The function's name, which qualifies its parameters.
    pub label: String,
    /// The names of each variable that the caller fills, such as `$1` and `id`.
    pub variables: Vec<Vec<String>>,
    pub returns: Returns,
    pub has_outputs: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Returns {
    Value,
    Set,
    Void,
    /// The routine is a procedure.
    Nothing,
}

/// An error comes with the line that the parser had reached.
pub fn parse(text: &str, context: &Context, strings: StringSyntax) -> Result<Program, (Error, u32)> {
    if u32::try_from(text.len()).is_err() {
        return Err((error!(PROGRAM_LIMIT_EXCEEDED, "query string is too long"), 1));
    }
    let mut p = Parser {
        text,
        strings,
        tokens: tokenize(text, strings),
        index: 0,
        line_ends: text.match_indices('\n').map(|(at, _)| at as u32).collect(),
        context,
        scopes: vec![Scope::new(Some(context.label.clone()), ScopeKind::Block)],
        variables: Vec::new(),
        sql_count: 0,
        nesting: 0,
    };
    for names in &context.variables {
        let variable = p.declare(names.last().map_or("", String::as_str), VariableType::Given);
        p.scopes[0].names.extend(names.iter().rev().skip(1).map(|name| (name.clone(), variable)));
    }
    program(&mut p).map_err(|error| (error, p.line()))
}

fn program(p: &mut Parser) -> Result<Program> {
    let (mut on_conflict, mut print_strict_params) = (Conflict::Error, false);
    while p.eat("#") {
        if p.eat("print_strict_params") {
            print_strict_params = p.choice(&[("on", true), ("off", false)])?;
        } else {
            p.expect("variable_conflict")?;
            use Conflict::*;
            on_conflict = p.choice(&[("error", Error), ("use_variable", UseVariable), ("use_column", UseColumn)])?;
        }
    }
    let label = p.label()?;
    let body = p.block(label)?;
    p.eat(";");
    if p.peek() != Kind::End {
        return p.fail();
    }
    Ok(Program {
        variables: std::mem::take(&mut p.variables),
        body,
        sql_count: p.sql_count,
        on_conflict,
        print_strict_params,
    })
}

struct Parser<'a> {
    text: &'a str,
    strings: StringSyntax,
    tokens: Tokens,
    index: usize,
    line_ends: Vec<u32>,
    context: &'a Context,
    /// The outermost scope comes first.
    scopes: Vec<Scope>,
    variables: Vec<Variable>,
    sql_count: usize,
    nesting: usize,
}

struct Scope {
    label: Option<String>,
    kind: ScopeKind,
    names: Vec<(String, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ScopeKind {
    Block,
    Loop,
}

impl Scope {
    fn new(label: Option<String>, kind: ScopeKind) -> Scope {
        Scope { label, kind, names: Vec::new() }
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.names.iter().rev().find(|(known, _)| known == name).map(|(_, variable)| *variable)
    }
}

impl<'a> Parser<'a> {
    fn token(&self, index: usize) -> Token {
        self.tokens.list[index.min(self.tokens.list.len() - 1)]
    }

    fn peek(&self) -> Kind {
        self.token(self.index).kind
    }

    fn position(&self) -> u32 {
        self.token(self.index).start
    }

    fn line(&self) -> u32 {
        self.line_ends.partition_point(|end| *end < self.position()) as u32 + 1
    }

    fn lexeme(&self, index: usize) -> &'a str {
        let token = self.token(index);
        self.text.get(token.start as usize..token.end as usize).unwrap_or_default()
    }

    /// Returns whether the current token is written as this word or symbol. A quoted name never is.
    fn at(&self, word: &str) -> bool {
        self.at_ahead(0, word)
    }

    fn at_ahead(&self, ahead: usize, word: &str) -> bool {
        self.lexeme(self.index + ahead).eq_ignore_ascii_case(word)
    }

    fn at_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.at(word))
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.at(word);
        self.index += usize::from(found);
        found
    }

    fn eat_any(&mut self, words: &[&str]) -> bool {
        words.iter().any(|word| self.eat(word))
    }

    fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) { Ok(()) } else { self.fail() }
    }

    fn choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        choices.iter().find(|(word, _)| self.eat(word)).map_or_else(|| self.fail(), |(_, meaning)| Ok(*meaning))
    }

    /// Runs `rule` if `word` comes next.
    fn after<T>(&mut self, word: &str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.eat(word).then(|| rule(self)).transpose()
    }

    /// Parses one or more items between separators.
    fn list<T>(&mut self, separator: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Returns the name that a token stands for. `$1` is one too.
    fn name_at(&self, index: usize) -> Option<String> {
        match self.token(index).kind {
            Kind::Word | Kind::Keyword(_) => Some(fold(self.lexeme(index))),
            Kind::QuotedName(value) => Some(self.tokens.values[value as usize].clone()),
            Kind::Parameter(number) => Some(format!("${number}")),
            _ => None,
        }
    }

    fn name(&mut self) -> Result<String> {
        let Some(name) = self.name_at(self.index) else { return self.fail() };
        self.index += 1;
        Ok(name)
    }

    fn string(&mut self) -> Option<String> {
        let Kind::String(value) = self.peek() else { return None };
        self.index += 1;
        Some(self.tokens.values[value as usize].clone())
    }

    fn fail<T>(&self) -> Result<T> {
        Err(self.error("syntax error"))
    }

    fn error(&self, problem: &str) -> Error {
        let token = self.token(self.index);
        match &self.tokens.error {
            Some(error) if token.kind == Kind::Invalid => error.clone(),
            _ => error_near(problem, self.text, token.start as usize, token.end as usize),
        }
    }

    /// Adds a variable to the innermost scope.
    fn declare(&mut self, name: &str, ty: VariableType) -> usize {
        let (variable, line) = (self.variables.len(), self.line());
        let (is_array, collation, constant, not_null, default, cursor) = Default::default();
        self.variables.push(Variable {
            name: name.into(),
            ty,
            is_array,
            collation,
            constant,
            not_null,
            default,
            cursor,
            line,
        });
        self.scopes.last_mut().into_iter().for_each(|scope| scope.names.push((name.into(), variable)));
        variable
    }

    fn scoped<T>(&mut self, scope: Scope, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.push(scope);
        let inside = rule(self);
        self.scopes.pop();
        inside
    }

    /// Returns the variable that the first one or two of some dotted names mean, and the names that are left.
    fn find<'n>(&self, names: &'n [String]) -> Option<(usize, &'n [String])> {
        self.scopes.iter().rev().find_map(|scope| {
            let labelled = names.get(1).filter(|_| scope.label.as_ref() == names.first()).and_then(|it| scope.find(it));
            labelled.map(|it| (it, &names[2..])).or_else(|| Some((scope.find(names.first()?)?, &names[1..])))
        })
    }

    /// Parses a variable that is to be changed, or a field of one.
    fn target(&mut self) -> Result<Target> {
        let (at, names) = (self.position(), self.list(".", Self::name)?);
        let Some((variable, fields)) = self.find(&names) else {
            return Err(error!(SYNTAX_ERROR, "\"{}\" is not a known variable", names.join(".")).at(at));
        };
        if self.variables[variable].constant {
            let name = &self.variables[variable].name;
            return Err(error!(ERROR_IN_ASSIGNMENT, "variable \"{name}\" is declared CONSTANT").at(at));
        }
        Ok(Target { variable, path: fields.iter().cloned().map(Step::Field).collect() })
    }

    /// Parses `<<label>>`, if it comes next.
    fn label(&mut self) -> Result<Option<String>> {
        self.after("<<", |p| p.name().and_then(|label| p.expect(">>").map(|()| label)))
    }

    /// Parses the label that may follow `END` or `END LOOP`.
    fn end_label(&mut self, label: Option<&str>) -> Result<()> {
        let (at, Some(end)) = (self.position(), self.name_at(self.index)) else { return Ok(()) };
        self.index += 1;
        match label {
            Some(label) if label == end => Ok(()),
            Some(label) => {
                Err(error!(SYNTAX_ERROR, "end label \"{end}\" differs from block's label \"{label}\"").at(at))
            }
            None => Err(error!(SYNTAX_ERROR, "end label \"{end}\" specified for unlabeled block").at(at)),
        }
    }
}

//! Cuts a script into commands where psql would.
//!
//! A semicolon ends a statement unless it is in quotes, a comment, parentheses or the `BEGIN ATOMIC ... END` of a
//! routine. Nothing is parsed here, so a mistake in the SQL gets the server's message.

use std::mem;
use std::ops::Range;
use std::path::Path;

use super::{Action, Command, InputError, ScriptPlace, Sql, Template, read_file};
use crate::spec::clean_text;

/// Commands that change only what psql prints, and the guards that `pg_dump` puts around its output.
const IGNORED: [&str; 10] = ["a", "echo", "pset", "qecho", "restrict", "t", "timing", "unrestrict", "warn", "x"];

pub fn read(start: ScriptPlace, text: &str, depth: usize) -> Result<Vec<Command>, InputError> {
    let text = clean_text(text);
    let (commands, pending) = Default::default();
    let mut reader = Reader { text: &text, next: 0, here: start, depth, commands, pending, last_end: 0, ifs: vec![] };
    while let Some(byte) = reader.rest().bytes().next() {
        reader.token(byte)?;
    }
    reader.end_statement(None);
    match reader.ifs.pop() {
        Some(place) => Err(place.error("this \\if has no \\endif")),
        None => Ok(reader.commands),
    }
}

struct Reader<'a> {
    text: &'a str,
    next: usize,
    here: ScriptPlace,
    /// How many files include this one.
    depth: usize,
    commands: Vec<Command>,
    pending: Pending,
    /// The line on which the last statement ended.
    last_end: u32,
    ifs: Vec<ScriptPlace>,
}

/// The statement that is being read.
#[derive(Default)]
struct Pending {
    line: u32,
    text: String,
    /// The length of `text` up to its last token.
    length: usize,
    variables: Vec<Range<usize>>,
    comments: Vec<String>,
    parentheses: u32,
    blocks: u32,
    /// The statement's first words, and its latest one, in lower case.
    first_words: Vec<String>,
    last_word: String,
    reads_stdin: bool,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.next..]
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken = &self.rest()[..length];
        self.next += length;
        self.here.line += taken.matches('\n').count() as u32;
        taken
    }

    fn line_length(&self) -> usize {
        self.rest().find('\n').unwrap_or(self.rest().len())
    }

    fn token(&mut self, byte: u8) -> Result<(), InputError> {
        let rest = self.rest();
        let unterminated = |what| self.here.error(format_args!("unterminated {what}"));
        let length = match rest.as_bytes() {
            [b'-', b'-', ..] => return self.comment(Some(self.line_length())),
            [b'/', b'*', ..] => return self.comment(block_comment_length(rest)),
            [b'\\', b';' | b':', ..] => self.take(1).len(),
            [b'\\', ..] => return self.backslash(),
            [b';', ..] if self.pending.parentheses == 0 && self.pending.blocks == 0 => {
                self.take(1);
                self.end_statement(None);
                return Ok(());
            }
            [b'\'' | b'"', ..] => rest[1..].find(byte as char).ok_or_else(|| unterminated("quotes"))? + 2,
            [b'e' | b'E', b'\'', ..] => escape_string_length(rest).ok_or_else(|| unterminated("quotes"))?,
            [b'$', ..] => dollar_string_length(rest).ok_or_else(|| unterminated("dollar quotes"))?,
            [b':', b':', ..] => 2,
            [b':', ..] => variable_length(rest).map_or(1, |length| {
                self.pending.variables.push(self.pending.text.len()..self.pending.text.len() + length);
                length
            }),
            _ if is_word(byte) => rest.bytes().take_while(|byte| is_word(*byte) || *byte == b'$').count(),
            _ => 1,
        };
        if self.pending.text.is_empty() {
            self.pending.line = self.here.line;
        }
        let token = self.take(length);
        self.pending.push(token);
        Ok(())
    }

    fn comment(&mut self, length: Option<usize>) -> Result<(), InputError> {
        let trails = self.pending.text.is_empty() && self.here.line == self.last_end;
        let comment = self.take(length.ok_or_else(|| self.here.error("unterminated /* comment"))?);
        match self.commands.last_mut() {
            Some(Command { action: Action::Sql(last), .. }) if trails => last.comments.push(comment.into()),
            _ => self.pending.comments.push(comment.into()),
        }
        if !self.pending.text.is_empty() {
            self.pending.text += comment;
        }
        Ok(())
    }

    fn end_statement(&mut self, stores: Option<String>) {
        if self.pending.text.is_empty() {
            return;
        }
        let Pending { line, text, length, variables, comments, reads_stdin, .. } = mem::take(&mut self.pending);
        self.last_end = self.here.line;
        let template = Template { text: text[..length].into(), variables };
        let sql = Sql { template, comments, stores, copy_data: reads_stdin.then(|| self.copy_data()), parsed: None };
        self.commands.push(Command { place: ScriptPlace { line, ..self.here.clone() }, action: Action::Sql(sql) });
    }

    /// Reads from the next line up to `\.` or the end of the file.
    fn copy_data(&mut self) -> String {
        self.take((self.line_length() + 1).min(self.rest().len()));
        let lines = self.rest().split_inclusive('\n').take_while(|line| line.trim_end_matches('\n') != "\\.");
        let data = self.take(lines.map(str::len).sum());
        self.take(self.line_length());
        data.into()
    }

    fn backslash(&mut self) -> Result<(), InputError> {
        let place = self.here.clone();
        self.take(1);
        let name = self.take(self.rest().find(|c: char| c.is_whitespace() || c == '\\').unwrap_or(self.rest().len()));
        let arguments = self.arguments()?;
        let words: Vec<&str> = arguments.iter().map(|it| &*it.text).collect();
        let action = match (name, words.as_slice()) {
            ("g", []) | ("gset", [] | [_]) if self.pending.text.is_empty() => {
                return Err(place.error(format_args!("\\{name} needs a query before it, with no semicolon")));
            }
            ("g", []) | ("gset", [] | [_]) => {
                self.end_statement((name == "gset").then(|| words.concat()));
                return Ok(());
            }
            _ if IGNORED.contains(&name) => return Ok(()),
            ("encoding", [encoding]) if encoding.replace('-', "").eq_ignore_ascii_case("utf8") => return Ok(()),
            _ if !self.pending.text.is_empty() => {
                return Err(place.error(format_args!("tuplock does not support \\{name} inside a statement")));
            }
            ("i" | "include" | "ir" | "include_relative", [file]) => {
                let folder = Path::new(&*place.file).parent().filter(|_| matches!(name, "ir" | "include_relative"));
                self.commands.extend(read_file(&folder.unwrap_or(Path::new("")).join(file), self.depth + 1)?);
                return Ok(());
            }
            ("set", [variable, ..]) => Action::Set(variable.to_string(), join(&arguments[1..])),
            ("unset", [variable]) => Action::Unset(variable.to_string()),
            ("c" | "connect", [_]) => Action::Connect(join(&arguments)),
            ("q" | "quit", []) => Action::Quit,
            ("if", [_]) => {
                self.ifs.push(place.clone());
                Action::If(join(&arguments))
            }
            ("elif" | "else" | "endif", _) if self.ifs.is_empty() => {
                return Err(place.error(format_args!("this \\{name} has no \\if")));
            }
            ("elif", [_]) => Action::ElseIf(join(&arguments)),
            ("else", []) => Action::Else,
            ("endif", []) => {
                self.ifs.pop();
                Action::EndIf
            }
            _ => {
                let written = [&[name], &words[..]].concat().join(" ");
                return Err(place.error(format_args!("tuplock does not support psql's \\{written}")));
            }
        };
        self.commands.push(Command { place, action });
        Ok(())
    }

    /// Reads up to the end of the line, a comment, the next command, or the `\\` that goes back to SQL.
    fn arguments(&mut self) -> Result<Vec<Template>, InputError> {
        let mut arguments = Vec::new();
        loop {
            self.take(self.rest().len() - self.rest().trim_start_matches([' ', '\t', '\r']).len());
            if self.rest().starts_with("\\\\") {
                self.take(2);
                return Ok(arguments);
            }
            if self.rest().is_empty() || self.rest().starts_with(['\n', '\\']) || self.rest().starts_with("-- ") {
                return Ok(arguments);
            }
            arguments.push(self.argument()?);
        }
    }

    fn argument(&mut self) -> Result<Template, InputError> {
        let (mut text, mut variables) = (String::new(), Vec::new());
        while let Some(first) = self.rest().chars().next().filter(|c| !matches!(c, ' ' | '\t' | '\r' | '\n' | '\\')) {
            let line = &self.rest()[..self.line_length()];
            match (first, variable_length(line)) {
                ('`', _) => return Err(self.here.error("tuplock does not support shell commands in backquotes")),
                ('\'' | '"', _) => {
                    let end = line[1..].find(first).ok_or_else(|| self.here.error("unterminated quotes"))?;
                    let quoted = self.take(end + 2);
                    let doubled = usize::from(self.rest().starts_with('\''));
                    text += if first == '"' { quoted } else { &quoted[1..=end + doubled] };
                }
                (_, Some(length)) => {
                    variables.push(text.len()..text.len() + length);
                    text += self.take(length);
                }
                _ => text += self.take(first.len_utf8()),
            }
        }
        Ok(Template { text: text.into(), variables })
    }
}

impl Pending {
    fn push(&mut self, token: &str) {
        let is_blank = token.bytes().all(|byte| byte.is_ascii_whitespace());
        if !(is_blank && self.text.is_empty()) {
            self.text += token;
        }
        if !is_blank {
            self.length = self.text.len();
        }
        match token {
            "(" => self.parentheses += 1,
            ")" => self.parentheses = self.parentheses.saturating_sub(1),
            _ if self.parentheses == 0 && token.bytes().all(is_word) => self.word(token.to_ascii_lowercase()),
            _ => {}
        }
    }

    fn word(&mut self, word: String) {
        if self.first_words.len() < 4 {
            self.first_words.push(word.clone());
        }
        let command = self.first_words[0].as_str();
        match (self.last_word.as_str(), word.as_str()) {
            ("from", "stdin") if command == "copy" => self.reads_stdin = true,
            ("begin", "atomic") if self.first_words.iter().any(|it| it == "function" || it == "procedure") => {
                self.blocks += 1
            }
            (_, "case") if self.blocks > 0 => self.blocks += 1,
            (_, "end") => self.blocks = self.blocks.saturating_sub(1),
            _ => {}
        }
        self.last_word = word;
    }
}

fn join(parts: &[Template]) -> Template {
    let (mut text, mut variables) = (String::new(), Vec::new());
    for part in parts {
        variables.extend(part.variables.iter().map(|it| it.start + text.len()..it.end + text.len()));
        text += &part.text;
    }
    Template { text: text.into(), variables }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn variable_length(text: &str) -> Option<usize> {
    [(":'", "'"), (":\"", "\""), (":{?", "}"), (":", "")].into_iter().find_map(|(open, close)| {
        let inside = text.strip_prefix(open)?;
        let name = inside.bytes().take_while(|byte| is_word(*byte)).count();
        (name > 0 && inside[name..].starts_with(close)).then_some(open.len() + name + close.len())
    })
}

fn block_comment_length(text: &str) -> Option<usize> {
    let (mut open, mut at) = (1, 2);
    while open > 0 {
        (open, at) = match text.as_bytes().get(at..at + 2)? {
            b"/*" => (open + 1, at + 2),
            b"*/" => (open - 1, at + 2),
            _ => (open, at + 1),
        };
    }
    Some(at)
}

fn escape_string_length(text: &str) -> Option<usize> {
    let mut at = 2;
    loop {
        at += match text.as_bytes().get(at..)? {
            [b'\\', ..] | [b'\'', b'\'', ..] => 2,
            [b'\'', ..] => return Some(at + 1),
            _ => 1,
        };
    }
}

/// A dollar sign that opens no string is a token by itself.
fn dollar_string_length(text: &str) -> Option<usize> {
    let tag = text[1..].bytes().take_while(|byte| is_word(*byte)).count();
    if !text[1 + tag..].starts_with('$') || text[1..].starts_with(|c: char| c.is_ascii_digit()) {
        return Some(1);
    }
    let (delimiter, inside) = text.split_at(tag + 2);
    Some(inside.find(delimiter)? + 2 * delimiter.len())
}

//! Regular expressions, rewritten from PostgreSQL's syntax to that of the `regex` crate.
//!
//! Back references and look-around are refused. Where several alternatives match at one place, the first is taken,
//! and PostgreSQL takes the longest; whether there is a match never differs. Classes and case are those of ASCII.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::str::Chars;

use regex::{Captures, Regex};
use tuplock_base::{Error, Result, bail, error};

use super::like::{escape_character, pattern_operators, similar};
use super::{count, rows};
use crate::datum::check_size;
use crate::scalar::text::char_offset;
use crate::{Array, Builtin, Call, Datum, Operator, Rows, Type};

pub const OPERATORS: &[Operator] = pattern_operators! {
    "~" = |a, call| Ok(is_match(a, "", call)?.into());
    "!~" = |a, call| Ok((!is_match(a, "", call)?).into());
    "~*" = |a, call| Ok(is_match(a, "i", call)?.into());
    "!~*" = |a, call| Ok((!is_match(a, "i", call)?).into());
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "substring"(TEXT, TEXT) -> TEXT = |a, call| substring(a[0].as_str(), a[1].as_str(), call);
    "substring"(TEXT, TEXT, TEXT) -> TEXT =
        |a, call| substring(a[0].as_str(), &similar(a[1].as_str(), escape_character(&a[2])?)?, call);
    "regexp_like"(TEXT, TEXT, TEXT) -> BOOL .defaults(&[""]) =
        |a, call| Ok(is_match(a, single(&a[2], "regexp_like")?, call)?.into());
    "regexp_match"(TEXT, TEXT, TEXT) -> TEXT_ARRAY .defaults(&[""]) = regexp_match;
    "regexp_replace"(TEXT, TEXT, TEXT, TEXT) -> TEXT .defaults(&[""]) = regexp_replace;
    "regexp_count"(TEXT, TEXT, INT4, TEXT) -> INT4 .defaults(&["1", ""]) = regexp_count;
    "regexp_substr"(TEXT, TEXT, INT4, INT4, TEXT, INT4) -> TEXT .defaults(&["1", "1", "", "0"]) = regexp_substr;
    "regexp_split_to_array"(TEXT, TEXT, TEXT) -> TEXT_ARRAY .defaults(&[""]) =
        |a, call| Ok(Array::new(Type::TEXT, split(a, "regexp_split_to_array", call)?).into());
};

pub const SET_FUNCTIONS: &[Builtin] = set_functions! {
    "regexp_matches"(TEXT, TEXT, TEXT) -> TEXT_ARRAY .defaults(&[""]) = regexp_matches;
    "regexp_split_to_table"(TEXT, TEXT, TEXT) -> TEXT .defaults(&[""]) =
        |a, call| rows(split(a, "regexp_split_to_table", call)?);
};

/// The patterns that a session used last, with their flags, so that a scan compiles each once.
#[derive(Default)]
pub struct PatternCache(RefCell<VecDeque<(String, String, Rc<Regex>)>>);

const CACHED_PATTERNS: usize = 32;

fn compile(pattern: &str, flags: &str, call: &Call) -> Result<Rc<Regex>> {
    let mut cache = call.env.patterns().0.borrow_mut();
    if let Some((.., regex)) = cache.iter().find(|entry| entry.0 == pattern && entry.1 == flags) {
        return Ok(regex.clone());
    }
    let regex = Rc::new(Regex::new(&translate(pattern, flags)?).map_err(|error| compile_error(&error))?);
    cache.truncate(CACHED_PATTERNS - 1);
    cache.push_front((pattern.into(), flags.into(), regex.clone()));
    Ok(regex)
}

fn invalid(reason: &str) -> Error {
    error!(INVALID_REGULAR_EXPRESSION, "invalid regular expression: {reason}")
}

fn compile_error(error: &regex::Error) -> Error {
    const REASONS: [(&str, &str); 7] = [
        ("look-around", ""),
        ("class range", "invalid character range"),
        ("character class", "brackets [] not balanced"),
        ("group", "parentheses () not balanced"),
        ("missing expression", "quantifier operand invalid"),
        ("repetition", "invalid repetition count(s)"),
        ("limit", "regular expression is too complex"),
    ];
    let message = error.to_string();
    match REASONS.iter().find(|reason| message.lines().last().is_some_and(|line| line.contains(reason.0))) {
        Some((_, "")) => Error::unsupported("lookahead and lookbehind in regular expressions"),
        Some((_, reason)) => invalid(reason),
        None => invalid("invalid escape \\ sequence"),
    }
}

#[derive(Default)]
struct Options {
    ignore_case: bool,
    /// `.` and `[^x]` do not match a newline.
    stop_at_newline: bool,
    /// `^` and `$` match at each line.
    line_anchors: bool,
    expanded: bool,
    literal: bool,
}

impl Options {
    fn set(&mut self, flag: char) -> Result<()> {
        match flag {
            'g' => {}
            'i' | 'c' => self.ignore_case = flag == 'i',
            'x' | 't' => self.expanded = flag == 'x',
            'q' => self.literal = true,
            'n' | 'm' | 'p' | 'w' | 's' => {
                (self.stop_at_newline, self.line_anchors) = ("nmp".contains(flag), "nmw".contains(flag))
            }
            'b' | 'e' => return Err(Error::unsupported("basic and extended regular expressions")),
            _ => bail!(INVALID_PARAMETER_VALUE, "invalid regular expression option: \"{flag}\""),
        }
        Ok(())
    }
}

fn translate(pattern: &str, flags: &str) -> Result<String> {
    let mut options = Options::default();
    flags.chars().try_for_each(|flag| options.set(flag))?;
    let embedded = pattern.strip_prefix("(?").and_then(|rest| rest.split_once(')'));
    let pattern = match embedded.filter(|(flags, _)| !options.literal && flags.chars().all(|c| c.is_ascii_alphabetic()))
    {
        Some((flags, rest)) => flags.chars().try_for_each(|flag| options.set(flag)).map(|()| rest)?,
        None => pattern,
    };
    let switches = [(options.ignore_case, "(?i)"), (!options.stop_at_newline, "(?s)"), (options.line_anchors, "(?m)")];
    let mut out: String = switches.into_iter().filter(|switch| switch.0).map(|switch| switch.1).collect();
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        match c {
            _ if !c.is_ascii() => out += &format!("(?-i:{c})"),
            _ if options.literal => out += &regex::escape(&c.to_string()),
            '\\' => out += &escape(&mut chars)?,
            '[' => bracket(&mut chars, &options, &mut out)?,
            '{' if !chars.as_str().starts_with(|c: char| c.is_ascii_digit()) => out += "\\{",
            '#' if options.expanded => _ = chars.find(|&c| c == '\n'),
            _ if options.expanded && c.is_whitespace() => {}
            _ => out.push(c),
        }
    }
    // `substring` with SIMILAR makes its whole first part lazy in this way.
    Ok(match out.split_once("){1,1}?(") {
        Some((first, rest)) => format!("{})({rest}", first.replace(".*", ".*?")),
        None => out,
    })
}

fn escape(chars: &mut Chars) -> Result<String> {
    let bad = || invalid("invalid escape \\ sequence");
    Ok(match chars.next().ok_or_else(bad)? {
        'd' => "[0-9]",
        'D' => "[^0-9]",
        's' => "[[:space:]]",
        'S' => "[^[:space:]]",
        'w' => "[[:word:]]",
        'W' => "[^[:word:]]",
        'y' => r"(?-u:\b)",
        'Y' => r"(?-u:\B)",
        'm' => r"(?-u:\b{start})",
        'M' => r"(?-u:\b{end})",
        'Z' => r"\z",
        'b' => r"\x08",
        'B' => r"\\",
        'e' => r"\x1b",
        '0'..='9' => return Err(Error::unsupported("back references and octal escapes in regular expressions")),
        c if "AafnrtvxuU".contains(c) => return Ok(format!("\\{c}")),
        c if c.is_ascii_alphabetic() => return Err(bad()),
        c => return Ok(regex::escape(&c.to_string())),
    }
    .into())
}

/// What follows a `[`. The `regex` crate gives more characters a meaning there.
fn bracket(chars: &mut Chars, options: &Options, out: &mut String) -> Result<()> {
    const CLASSES: &str = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
    let negated = chars.as_str().starts_with('^');
    *out += if negated && chars.next().is_some() { "[^" } else { "[" };
    let start = out.len();
    while let Some(c) = chars.next() {
        let class = chars.as_str().strip_prefix(':').filter(|_| c == '[').and_then(|rest| rest.split_once(":]"));
        match (c, class) {
            (_, Some((name, _))) if !CLASSES.split(' ').any(|class| class == name) => {
                return Err(invalid("invalid character class"));
            }
            (_, Some((name, rest))) => {
                *out += &format!("[:{name}:]");
                *chars = rest.chars();
            }
            (']', _) if out.len() > start => {
                *out += if negated && options.stop_at_newline { "\\n]" } else { "]" };
                return Ok(());
            }
            ('\\', _) => *out += &escape(chars)?,
            ('-', _) if out.len() > start && !chars.as_str().starts_with(']') => out.push('-'),
            _ => *out += &regex::escape(&c.to_string()),
        }
    }
    Err(invalid("brackets [] not balanced"))
}

/// The flags of a function that has no use for `g`.
fn single<'a>(flags: &'a Datum, function: &str) -> Result<&'a str> {
    if flags.as_str().contains('g') {
        bail!(INVALID_PARAMETER_VALUE, "{function}() does not support the \"global\" option");
    }
    Ok(flags.as_str())
}

fn is_match(args: &[Datum], flags: &str, call: &Call) -> Result<bool> {
    Ok(compile(args[1].as_str(), flags, call)?.is_match(args[0].as_str()))
}

/// The matches from a byte offset on. Unlike in the `regex` crate, an empty match may directly follow another match.
fn matches<'a>(regex: &'a Regex, text: &'a str, from: usize) -> impl Iterator<Item = Captures<'a>> {
    std::iter::successors(regex.captures_at(text, from), |last| {
        let last = last.get_match();
        let step = if last.is_empty() { text[last.end()..].chars().next()?.len_utf8() } else { 0 };
        regex.captures_at(text, last.end() + step)
    })
}

/// The groups or, with none, the whole match.
fn groups<'a>(captures: &'a Captures) -> impl Iterator<Item = Datum> + 'a {
    (usize::from(captures.len() > 1)..captures.len())
        .map(|group| captures.get(group).map(|group| group.as_str()).into())
}

fn substring(text: &str, pattern: &str, call: &Call) -> Result<Datum> {
    Ok(compile(pattern, "", call)?.captures(text).and_then(|captures| groups(&captures).next()).into())
}

fn regexp_match(args: &[Datum], call: &Call) -> Result<Datum> {
    let flags =
        single(&args[2], "regexp_match").map_err(|error| error.hint("Use the regexp_matches function instead."))?;
    let captures = compile(args[1].as_str(), flags, call)?.captures(args[0].as_str());
    Ok(captures.map(|captures| Array::new(Type::TEXT, groups(&captures))).into())
}

fn limit(flags: &Datum) -> usize {
    if flags.as_str().contains('g') { usize::MAX } else { 1 }
}

fn regexp_matches(args: &[Datum], call: &Call) -> Result<Rows> {
    let regex = compile(args[1].as_str(), args[2].as_str(), call)?;
    let found = matches(&regex, args[0].as_str(), 0).take(limit(&args[2]));
    rows(found.map(|captures| Array::new(Type::TEXT, groups(&captures)).into()).collect::<Vec<_>>())
}

fn regexp_replace(args: &[Datum], call: &Call) -> Result<Datum> {
    let (text, regex) = (args[0].as_str(), compile(args[1].as_str(), args[3].as_str(), call)?);
    let (mut out, mut copied) = (String::new(), 0);
    for captures in matches(&regex, text, 0).take(limit(&args[3])) {
        out += &text[copied..captures.get_match().start()];
        copied = captures.get_match().end();
        let mut chars = args[2].as_str().chars().peekable();
        while let Some(c) = chars.next() {
            match chars.next_if(|next| c == '\\' && matches!(next, '1'..='9' | '&' | '\\')) {
                None | Some('\\') => out.push(c),
                Some(group) => {
                    out += captures.get(group.to_digit(10).unwrap_or(0) as usize).map_or("", |group| group.as_str())
                }
            }
            check_size(out.len())?;
        }
    }
    Ok((out + &text[copied..]).into())
}

fn at_least(least: i64, value: &Datum, name: &str) -> Result<usize> {
    match value.as_int() {
        value if value < least => bail!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"{name}\": {value}"),
        value => Ok((value - least) as usize),
    }
}

fn regexp_count(args: &[Datum], call: &Call) -> Result<Datum> {
    let (text, start) = (args[0].as_str(), at_least(1, &args[2], "start")?);
    let regex = compile(args[1].as_str(), single(&args[3], "regexp_count")?, call)?;
    count(matches(&regex, text, char_offset(text, start)).count())
}

fn regexp_substr(args: &[Datum], call: &Call) -> Result<Datum> {
    let (text, start, skipped) = (args[0].as_str(), at_least(1, &args[2], "start")?, at_least(1, &args[3], "n")?);
    let regex = compile(args[1].as_str(), single(&args[4], "regexp_substr")?, call)?;
    let group = at_least(0, &args[5], "subexpr")?;
    let found = matches(&regex, text, char_offset(text, start)).nth(skipped);
    Ok(found.and_then(|found| if group == 0 { Some(found[0].into()) } else { groups(&found).nth(group - 1) }).into())
}

/// An empty match does not split at either end, nor right after another match.
fn split(args: &[Datum], function: &str, call: &Call) -> Result<Vec<Datum>> {
    let (text, regex) = (args[0].as_str(), compile(args[1].as_str(), single(&args[2], function)?, call)?);
    let (mut parts, mut start) = (Vec::new(), 0);
    for found in regex.find_iter(text) {
        if found.end() > start && found.start() < text.len() {
            parts.push(text[start..found.start()].into());
            start = found.end();
        }
    }
    parts.push(text[start..].into());
    Ok(parts)
}

//! Operands joined by `&`, `|`, `!` and parentheses, as `query_int` and `ltxtquery` have them.
//!
//! A query is kept in postfix order, so nothing that reads, prints or tests one recurses.

use std::fmt::Display;

use tuplock_base::{Error, Result, bail, error};

/// The most operands, operators and open parentheses that a query may have.
const MAX_ITEMS: usize = 65_535;

pub struct Query<T>(Vec<Item<T>>);

enum Item<T> {
    Operand(T),
    Operator(char),
}

pub fn syntax_error() -> Error {
    error!(SYNTAX_ERROR, "syntax error")
}

impl<T> Query<T> {
    /// `operand` takes one operand from the front of the text.
    pub fn parse<'a>(mut text: &'a str, operand: impl Fn(&mut &'a str) -> Result<T>) -> Result<Query<T>> {
        let (mut items, mut pending, mut wants_operand) = (Vec::new(), Vec::new(), true);
        loop {
            if items.len() + pending.len() > MAX_ITEMS {
                bail!(STATEMENT_TOO_COMPLEX, "statement too complex");
            }
            text = text.trim_start_matches(' ');
            let next = text.chars().next();
            match (wants_operand, next) {
                (true, Some(prefix @ ('!' | '('))) => pending.push(prefix),
                (true, _) => {
                    items.push(Item::Operand(operand(&mut text)?));
                    wants_operand = false;
                    continue;
                }
                (false, Some('&' | '|' | ')') | None) => {
                    let binds_first = |it: &mut char| *it != '(' && (*it != '|' || next != Some('&'));
                    items.extend(std::iter::from_fn(|| pending.pop_if(binds_first)).map(Item::Operator));
                    match next {
                        None if pending.is_empty() => return Ok(Query(items)),
                        Some(')') if pending.pop().is_some() => {}
                        Some(infix @ ('&' | '|')) => {
                            pending.push(infix);
                            wants_operand = true;
                        }
                        _ => return Err(syntax_error()),
                    }
                }
                (false, _) => return Err(syntax_error()),
            }
            text = &text[1..];
        }
    }

    /// Computes a result from the operands up. `!` gets no left side.
    fn fold<R>(&self, mut leaf: impl FnMut(&T) -> Result<R>, join: impl Fn(Option<R>, char, R) -> R) -> Result<R> {
        let mut stack = Vec::new();
        for item in &self.0 {
            let result = match *item {
                Item::Operand(ref operand) => leaf(operand)?,
                Item::Operator(operator) => {
                    let right = stack.pop().ok_or_else(syntax_error)?;
                    join(stack.pop_if(|_| operator != '!'), operator, right)
                }
            };
            stack.push(result);
        }
        stack.pop().ok_or_else(syntax_error)
    }

    pub fn holds(&self, test: impl FnMut(&T) -> Result<bool>) -> Result<bool> {
        self.fold(test, |left, operator, right| match left {
            Some(left) if operator == '&' => left && right,
            Some(left) => left || right,
            None => !right,
        })
    }

    pub fn to_text(&self) -> Result<String>
    where
        T: Display,
    {
        let enclosed = |(mut text, top): (String, char), needs: &str| {
            if needs.contains(top) {
                text.insert_str(0, "( ");
                text += " )";
            }
            text
        };
        let join = |left, operator, right| match left {
            Some(left) => (enclosed(left, "|") + &format!(" {operator} {}", enclosed(right, "|")), operator),
            None => (format!("!{}", enclosed(right, "|&!")), operator),
        };
        Ok(self.fold(|operand| Ok((operand.to_string(), ' ')), join)?.0)
    }
}

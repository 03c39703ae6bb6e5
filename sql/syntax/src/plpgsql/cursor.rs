//! OPEN, FETCH and MOVE.

use tuplock_base::{Result, error};

use super::*;
use crate::ast::FetchDirection;

impl Parser<'_> {
    /// Parses `[NO] SCROLL`, if it comes next.
    pub(super) fn scroll(&mut self) -> Result<Option<bool>> {
        Ok(self.after("no", |p| p.expect("scroll").map(|()| false))?.or_else(|| self.eat("scroll").then_some(true)))
    }

    pub(super) fn cursor(&mut self) -> Result<usize> {
        let (at, names) = (self.position(), self.list(".", Self::name)?);
        match self.find(&names) {
            Some((variable, [])) => Ok(variable),
            Some(_) => Err(error!(DATATYPE_MISMATCH, "cursor variable must be a simple variable").at(at)),
            None => Err(error!(SYNTAX_ERROR, "\"{}\" is not a known variable", names.join(".")).at(at)),
        }
    }

    /// Parses what follows OPEN.
    pub(super) fn open(&mut self) -> Result<StatementKind> {
        let cursor = self.cursor()?;
        if self.variables[cursor].cursor.is_some() {
            return Ok(StatementKind::Open { cursor, how: Open::Bound(self.cursor_arguments(cursor)?) });
        }
        let scroll = self.scroll()?;
        if !self.eat("for") {
            return Err(self.error("syntax error, expected \"FOR\""));
        }
        Ok(StatementKind::Open { cursor, how: Open::For { command: self.command(";")?, scroll } })
    }

    /// Returns the arguments in the order of the cursor's parameters, however they are written.
    pub(super) fn cursor_arguments(&mut self, cursor: usize) -> Result<Vec<Sql>> {
        let Variable { name: own, cursor, .. } = &self.variables[cursor];
        let names: Vec<_> =
            cursor.iter().flat_map(|it| &it.parameters).map(|it| self.variables[*it].name.clone()).collect();
        let (own, at) = (own.clone(), self.position());
        match (self.eat("("), names.is_empty()) {
            (false, true) => return Ok(Vec::new()),
            (true, true) => return Err(error!(SYNTAX_ERROR, "cursor \"{own}\" has no arguments").at(at)),
            (false, false) => return Err(error!(SYNTAX_ERROR, "cursor \"{own}\" has arguments").at(at)),
            (true, false) => {}
        }
        let mut values: Vec<Option<Sql>> = names.iter().map(|_| None).collect();
        for written in 0..names.len() {
            let (at, mut position) = (self.position(), written);
            if self.token(self.index + 1).kind == Kind::Arrow {
                let name = self.name()?;
                let unknown = || error!(SYNTAX_ERROR, "cursor \"{own}\" has no argument named \"{name}\"").at(at);
                position = names.iter().position(|it| *it == name).ok_or_else(unknown)?;
                self.index += 1;
            }
            if values[position].replace(self.expression(&[")", ","])?).is_some() {
                let name = &names[position];
                return Err(error!(
                    SYNTAX_ERROR,
                    "value for parameter \"{name}\" of cursor \"{own}\" specified more than once"
                )
                .at(at));
            }
            let (end, problem) = if written + 1 == names.len() { (")", "too many") } else { (",", "not enough") };
            if !self.eat(end) {
                return Err(error!(SYNTAX_ERROR, "{problem} arguments for cursor \"{own}\"").at(self.position()));
            }
        }
        Ok(values.into_iter().flatten().collect())
    }

    /// Starts at FETCH or MOVE.
    pub(super) fn fetch(&mut self) -> Result<StatementKind> {
        use FetchDirection::*;
        let (at, is_move) = (self.position(), self.choice(&[("fetch", false), ("move", true)])?);
        // A word for a direction means that direction, even if a cursor has the same name.
        let is_bare = !self.at_any(&["next", "prior", "first", "last", "absolute", "relative", "forward", "backward"])
            && ["into", ";", "."].iter().any(|it| self.at_ahead(1, it));
        let (direction, count, is_one): (fn(i64) -> FetchDirection, _, _) = match () {
            () if is_bare || self.eat("next") => (Forward, Count::Fixed(1), true),
            () if self.eat("prior") => (Backward, Count::Fixed(1), true),
            () if self.eat("first") => (Absolute, Count::Fixed(1), true),
            () if self.eat("last") => (Absolute, Count::Fixed(-1), true),
            () if self.eat("absolute") => (Absolute, self.count()?, true),
            () if self.eat("relative") => (Relative, self.count()?, true),
            () => {
                let direction = if !self.eat("forward") && self.eat("backward") { Backward } else { Forward };
                let is_one = self.at_any(&["from", "in"]);
                (direction, self.count()?, is_one)
            }
        };
        if !self.eat_any(&["from", "in"]) && !is_bare {
            return Err(self.error("expected FROM or IN"));
        }
        let cursor = self.cursor()?;
        let targets =
            if is_move { Vec::new() } else { self.expect("into").and_then(|()| self.list(",", Self::target))? };
        if !is_move && !is_one {
            return Err(error!(FEATURE_NOT_SUPPORTED, "FETCH statement cannot return multiple rows").at(at));
        }
        Ok(StatementKind::Fetch { cursor, direction, count, targets })
    }

    fn count(&mut self) -> Result<Count> {
        Ok(match () {
            () if self.at_any(&["from", "in"]) => Count::Fixed(1),
            () if self.eat("all") => Count::Fixed(i64::MAX),
            () => Count::Computed(self.expression(&["from", "in"])?),
        })
    }
}

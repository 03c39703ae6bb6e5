//! Binds `OVER` and the `WINDOW` clause.

use tuplock_base::{Result, bail, error};
use tuplock_catalog::tree::{AggregateCall, Edge, Expr, Frame, FrameUnit, Node, Routine, Side, Var, Window};
use tuplock_syntax::ast::{self, FrameBound};
use tuplock_types::{Builtin, Cast, Coercion, Type, Typmod, range_offset_types};

use super::call::Resolved;
use super::scope::Level;
use super::select::order_of;
use super::{Binder, Clause};
use crate::{Stop, fail};

impl Binder<'_, '_> {
    pub(super) fn named_windows(&mut self, windows: &[(String, ast::Window)]) -> Result<(), Stop> {
        for (name, written) in windows {
            if self.level.window_named(name).is_ok() {
                return Err(error!(WINDOWING_ERROR, "window \"{name}\" is already defined").at(written.at).into());
            }
            let window = self.window(written)?;
            self.level.windows.push(Window { name: Some(name.clone()), ..window });
        }
        Ok(())
    }

    pub(super) fn window_call(&mut self, call: &ast::Call, over: &ast::Over, resolved: Resolved) -> Result<Expr, Stop> {
        let (Resolved { routine, args, ty, .. }, name) = (resolved, &call.name);
        match routine {
            _ if routine.is_plain_aggregate() && args.is_empty() && !call.star => {
                fail!(WRONG_OBJECT_TYPE, "{name}(*) must be used to call a parameterless aggregate function")
            }
            Routine::Builtin(Builtin::Window(_)) if call.filter.is_some() => {
                fail!(FEATURE_NOT_SUPPORTED, "FILTER is not implemented for non-aggregate window functions")
            }
            Routine::Builtin(Builtin::Window(_)) => {}
            _ if routine.is_plain_aggregate() => {}
            _ => fail!(
                WRONG_OBJECT_TYPE,
                "OVER specified, but {name} is not a window function nor an aggregate function"
            ),
        }
        if call.distinct || !call.order_by.is_empty() {
            let what = if call.distinct { "DISTINCT" } else { "aggregate ORDER BY" };
            fail!(FEATURE_NOT_SUPPORTED, "{what} is not implemented for window functions");
        }
        let filter = self.optional_condition(call.filter.as_ref(), Clause::Filter)?;
        if let Some(at) = self.level.window_call_in(&args) {
            return Err(error!(WINDOWING_ERROR, "window function calls cannot be nested").at(at).into());
        }
        if !self.level.clause.allows_windows() {
            let is_definition = matches!(self.level.clause, Clause::WindowKey | Clause::WindowFrame(_));
            let place = if is_definition { "window definitions" } else { self.level.clause.name() };
            fail!(WINDOWING_ERROR, "window functions are not allowed in {place}");
        }
        let position = match over {
            ast::Over::Named(window) => self.level.window_named(&window.name).map_err(|error| error.at(window.at))?,
            ast::Over::Window(written) => {
                let (window, windows) = (self.window(written)?, &mut self.level.windows);
                windows.iter().position(|it| it.is_same(&window)).unwrap_or_else(|| {
                    windows.push(window);
                    windows.len() - 1
                })
            }
        };
        let Window { source, calls, .. } = &mut self.level.windows[position];
        let bound = AggregateCall { routine, args, distinct: false, order_by: Vec::new(), filter, ty };

        let column = calls.iter().position(|it| *it == bound).unwrap_or_else(|| {
            calls.push(bound);
            calls.len() - 1
        });
        let var = Var { source: *source, column };
        self.level.window_uses.push((var, name.at));
        Ok(Expr::var(var, ty, Typmod::NONE))
    }

    fn window(&mut self, written: &ast::Window) -> Result<Window, Stop> {
        let (mut partition_by, mut order_by) = (Vec::new(), Vec::new());
        if let Some(name) = &written.base {
            let base = self.level.base_window(name, written).map_err(|error| error.at(written.at))?;
            (partition_by, order_by) = (base.partition_by.clone(), base.order_by.clone());
        }
        let mut bind_key = |key| self.within(Clause::WindowKey, |binder| binder.settled_expr(key));
        for key in &written.order_by {
            let value = bind_key(&key.expr)?;
            let order = order_of(key, value.ty)?;
            order_by.push((value, order));
        }
        for key in &written.partition_by {
            let value = bind_key(key)?;
            value.ty.require_equality().map_err(|error| error.at(key.start()))?;
            partition_by.push(value);
        }
        let frame = written.frame.as_ref().map(|frame| self.frame(frame, &order_by, written.at)).transpose()?;
        let (source, base) = (self.analysis.new_source(), written.base.clone());
        Ok(Window { source, name: None, base, partition_by, order_by, frame, calls: Vec::new() })
    }

    fn frame(
        &mut self,
        frame: &ast::Frame,
        order_by: &[(Expr, tuplock_catalog::tree::Order)],
        at: u32,
    ) -> Result<Frame, Stop> {
        let &ast::Frame { unit, exclude, between, .. } = frame;
        if unit == FrameUnit::Groups && order_by.is_empty() {
            return Err(error!(WINDOWING_ERROR, "GROUPS mode requires an ORDER BY clause").at(at).into());
        }
        let mut edge = |bound: &ast::FrameBound| -> Result<_, Stop> {
            let (side, offset) = match bound {
                FrameBound::UnboundedPreceding => return Ok(Edge { side: Side::Preceding, offset: None }),
                FrameBound::CurrentRow => return Ok(Edge { side: Side::Current, offset: None }),
                FrameBound::UnboundedFollowing => return Ok(Edge { side: Side::Following, offset: None }),
                FrameBound::Preceding(offset) => (Side::Preceding, offset),
                FrameBound::Following(offset) => (Side::Following, offset),
            };
            let bound = self.within(Clause::WindowFrame(unit), |binder| match (unit, order_by) {
                (FrameUnit::Range, [(key, _)]) => binder.range_offset(offset, key.ty.base()),
                (FrameUnit::Range, _) => {
                    let message = "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column";
                    Err(error!(WINDOWING_ERROR, "{message}").at(at).into())
                }
                _ => binder.argument_of(unit.as_str(), offset, Type::INT8),
            })?;
            if self.level.provides(&Node::Expr(&bound).outer_sources()) {
                let error =
                    error!(INVALID_COLUMN_REFERENCE, "argument of {} must not contain variables", unit.as_str());
                return Err(error.at(offset.start()).into());
            }
            Ok(Edge { side, offset: Some(bound) })
        };
        Ok(Frame { unit, start: edge(&frame.start)?, end: edge(&frame.end)?, exclude, between })
    }

    fn range_offset(&mut self, offset: &ast::Expr, key: Type) -> Result<Expr, Stop> {
        let (value, at) = self.located(offset)?;
        let (own, types) = (value.ty, range_offset_types(key));
        let unsupported = format!("RANGE with offset PRECEDING/FOLLOWING is not supported for column type {key}");
        if types.is_empty() {
            return Err(error!(FEATURE_NOT_SUPPORTED, "{unsupported}").at(at).into());
        }
        let fits = |ty: &Type| own == Type::UNKNOWN || Cast::find(own, *ty, Coercion::Implicit).is_some();
        let preferred = if own == Type::UNKNOWN { key } else { own };
        match types.iter().find(|ty| **ty == preferred).or_else(|| types.iter().find(|ty| fits(ty))) {
            Some(ty) => Ok(self.coerce((value, at), *ty)?),
            None => Err(error!(FEATURE_NOT_SUPPORTED, "{unsupported} and offset type {own}")
                .hint("Cast the offset value to an appropriate type.")
                .at(at)
                .into()),
        }
    }
}

impl Level {
    fn window_named(&self, name: &str) -> Result<usize> {
        let position = self.windows.iter().position(|it| it.name.as_deref() == Some(name));
        position.ok_or_else(|| error!(UNDEFINED_OBJECT, "window \"{name}\" does not exist"))
    }

    /// A copy may add an order and a frame, and change nothing.
    fn base_window(&self, name: &str, copy: &ast::Window) -> Result<&Window> {
        let base = &self.windows[self.window_named(name)?];
        if !copy.partition_by.is_empty() {
            bail!(WINDOWING_ERROR, "cannot override PARTITION BY clause of window \"{name}\"");
        }
        if !copy.order_by.is_empty() && !base.order_by.is_empty() {
            bail!(WINDOWING_ERROR, "cannot override ORDER BY clause of window \"{name}\"");
        }
        if base.frame.is_some() {
            let error = error!(WINDOWING_ERROR, "cannot copy window \"{name}\" because it has a frame clause");
            let is_bare = copy.order_by.is_empty() && copy.frame.is_none();
            return Err(if is_bare { error.hint("Omit the parentheses in this OVER clause.") } else { error });
        }
        Ok(base)
    }

    /// Returns where the text has a window function of this query that these expressions read.
    pub fn window_call_in<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Option<u32> {
        let mut vars = exprs.into_iter().filter(|_| !self.window_uses.is_empty()).flat_map(|it| Node::Expr(it).vars());
        vars.find_map(|var| self.window_uses.iter().rfind(|(used, _)| *used == var).map(|(_, at)| *at))
    }
}

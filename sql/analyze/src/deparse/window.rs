//! Prints windows and grouping sets.

use tuplock_base::Result;
use tuplock_catalog::tree::{Edge, Expr, Frame, FrameExclusion, GroupingSets, Order, Side, Window};
use tuplock_syntax::ast::GroupItem;
use tuplock_syntax::quote_identifier;

use super::query::NESTED;
use super::{Printer, Referent};

impl<'a> Printer<'a> {
    /// Makes the window's calls print with `name`, or else with its definition. `all` are the query's windows.
    pub fn define_window(&mut self, window: &'a Window, all: &'a [Window], name: Option<&str>) {
        let call = |call| Referent::WindowCall { call, window, all, name: name.map(Into::into) };
        self.define_all(window.source, window.calls.iter().map(call));
    }

    pub fn define_grouping_sets(&mut self, sets: &'a GroupingSets, keys: &[&'a Expr]) {
        let call = |args: &Vec<usize>| Referent::Grouping(args.iter().map(|key| keys[*key]).collect());
        self.define_all(sets.source, sets.calls.iter().map(call));
        for (position, key) in keys.iter().enumerate() {
            self.define(sets.key(position), Referent::Key(key));
        }
    }

    pub(super) fn window_clause(&mut self, all: &'a [Window]) -> Result<()> {
        let named: Vec<_> = all.iter().filter_map(|window| Some((window.name.as_ref()?, window))).collect();
        if !named.is_empty() {
            self.line(0, "  WINDOW ");
        }
        self.separated(", ", named, |it, (name, window)| {
            it.push(format_args!("{} AS ", quote_identifier(name)));
            it.indented(NESTED, |it| it.window(window, all))
        })
    }

    /// Leaves out what the window has from its base.
    pub(super) fn window(&mut self, window: &'a Window, all: &'a [Window]) -> Result<()> {
        let base = all.iter().find(|it| it.name.is_some() && it.name == window.base);
        let partition_by = if base.is_some() { &[] } else { &window.partition_by[..] };
        let order_by = if base.is_some_and(|it| !it.order_by.is_empty()) { &[] } else { &window.order_by[..] };
        let mut parts: Vec<String> = window.base.iter().map(|name| quote_identifier(name).to_string()).collect();
        if !partition_by.is_empty() {
            parts.push(format!("PARTITION BY {}", self.capture(|it| it.separated(", ", partition_by, Self::key))?));
        }
        if !order_by.is_empty() {
            parts.push(format!("ORDER BY {}", self.capture(|it| it.sort_keys(order_by))?));
        }
        parts.extend(window.frame.as_ref().map(|frame| self.frame_text(frame)).transpose()?);
        self.push(format_args!("({})", parts.join(" ")));
        Ok(())
    }

    pub(super) fn sort_keys(&mut self, keys: &'a [(Expr, Order)]) -> Result<()> {
        self.separated(", ", keys, |it, (key, order)| it.key(key).map(|()| it.push(super::order(*order))))
    }

    pub fn frame_text(&mut self, frame: &'a Frame) -> Result<String> {
        let mut edge = |Edge { side, offset }: &'a Edge<Expr>| -> Result<String> {
            let print = |offset| self.capture(|it| it.implied(offset));
            let distance = offset.as_ref().map_or(Ok("UNBOUNDED".into()), print)?;
            Ok(match side {
                Side::Preceding => format!("{distance} PRECEDING"),
                Side::Current => "CURRENT ROW".into(),
                Side::Following => format!("{distance} FOLLOWING"),
            })
        };
        let (unit, start, end) = (frame.unit.as_str(), edge(&frame.start)?, edge(&frame.end)?);
        let exclusion = match frame.exclude {
            FrameExclusion::NoOthers => "",
            FrameExclusion::CurrentRow => " EXCLUDE CURRENT ROW",
            FrameExclusion::Group => " EXCLUDE GROUP",
            FrameExclusion::Ties => " EXCLUDE TIES",
        };
        Ok(match frame.between {
            true => format!("{unit} BETWEEN {start} AND {end}{exclusion}"),
            false => format!("{unit} {start}{exclusion}"),
        })
    }

    pub(super) fn group_by_sets(&mut self, sets: &'a GroupingSets, keys: &'a [Expr]) -> Result<()> {
        self.push(if sets.distinct { "DISTINCT " } else { "" });
        self.separated(", ", &sets.written, |it, item| match item {
            GroupItem::Keys(set) if !set.is_empty() => it.separated(", ", set, |it, key| it.key(&keys[*key])),
            _ => it.group_item(item, keys),
        })
    }

    fn group_item(&mut self, item: &'a GroupItem<usize>, keys: &'a [Expr]) -> Result<()> {
        let set =
            |it: &mut Self, set: &[usize]| it.enclosed(|it| it.separated(", ", set, |it, key| it.key(&keys[*key])));
        let (word, parts) = match item {
            GroupItem::Keys(keys) => return set(self, keys),
            GroupItem::Rollup(parts) => ("ROLLUP", parts),
            GroupItem::Cube(parts, _) => ("CUBE", parts),
            GroupItem::Sets(items) => {
                self.push("GROUPING SETS ");
                return self.enclosed(|it| it.separated(", ", items, |it, item| it.group_item(item, keys)));
            }
        };
        self.push(word);
        self.enclosed(|it| {
            it.separated(", ", parts, |it, part| if let [key] = part[..] { it.key(&keys[key]) } else { set(it, part) })
        })
    }
}

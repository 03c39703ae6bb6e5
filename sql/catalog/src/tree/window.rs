//! Windows, and the calls over them.

pub use tuplock_syntax::ast::{FrameExclusion, FrameUnit};

use super::{AggregateCall, Expr, Order, Source};

#[derive(Clone, PartialEq)]
pub struct Window {
    /// The columns of this source are the calls.
    pub source: Source,
    /// The name, if the window is in the `WINDOW` clause.
    pub name: Option<String>,
    /// The window whose keys it has copied.
    pub base: Option<String>,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<(Expr, Order)>,
    pub frame: Option<Frame>,
    /// The calls of aggregates and window functions, which have no `DISTINCT` and no order of their own.
    pub calls: Vec<AggregateCall>,
}

/// Which rows of its partition a row sees. `E` is how an offset is given.
#[derive(Clone, PartialEq)]
pub struct Frame<E = Expr> {
    pub unit: FrameUnit,
    pub start: Edge<E>,
    pub end: Edge<E>,
    pub exclude: FrameExclusion,
    /// It was written with both edges.
    pub between: bool,
}

#[derive(Clone, PartialEq)]
pub struct Edge<E> {
    pub side: Side,
    /// `None` means `UNBOUNDED`, or for [`Side::Current`] no distance at all.
    pub offset: Option<E>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Preceding,
    Current,
    Following,
}

impl<E> Default for Frame<E> {
    /// The default frame runs from the first row to the last peer.
    fn default() -> Frame<E> {
        let (start, end) = (Edge { side: Side::Preceding, offset: None }, Edge { side: Side::Current, offset: None });
        Frame { unit: FrameUnit::Range, start, end, exclude: FrameExclusion::NoOthers, between: false }
    }
}

impl<E> Frame<E> {
    /// Copies the frame with other offsets.
    pub fn with<F>(&self, [start, end]: [Option<F>; 2]) -> Frame<F> {
        let (start, end) = (Edge { side: self.start.side, offset: start }, Edge { side: self.end.side, offset: end });
        Frame { unit: self.unit, start, end, exclude: self.exclude, between: self.between }
    }
}

impl Window {
    /// The order in which it needs its rows.
    pub fn sort_keys(&self) -> Vec<(Expr, Order)> {
        let written = |key: &Expr| self.order_by.iter().find(|(it, _)| it == key).map(|(_, order)| *order);
        let mut keys: Vec<_> =
            self.partition_by.iter().map(|key| (key.clone(), written(key).unwrap_or(Order::ASCENDING))).collect();
        keys.extend(self.order_by.iter().filter(|(key, _)| !self.partition_by.contains(key)).cloned());
        keys
    }
}

impl Window {
    pub fn is_same(&self, other: &Window) -> bool {
        (&self.base, &self.partition_by, &self.order_by, &self.frame)
            == (&other.base, &other.partition_by, &other.order_by, &other.frame)
    }
}

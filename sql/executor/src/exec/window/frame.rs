//! Which rows of a partition are in a row's frame.

use std::cmp::Ordering;
use std::ops::Range;
use std::rc::Rc;

use tuplock_base::{Result, bail};
use tuplock_catalog::tree::{Edge, Frame, FrameExclusion, FrameUnit, Side};
use tuplock_planner::WindowPlan;
use tuplock_types::{Datum, RangeEdge};

use crate::exec::Execution;

/// The groups of *peers* among the rows read so far. Peers are rows that are equal in the window's order.
#[derive(Default)]
pub struct Partition {
    /// Each group's first row and its keys.
    groups: Vec<(usize, Vec<Datum>)>,
    size: usize,
}

/// Where a row stands in its partition.
#[derive(Default)]
pub struct Place {
    pub row: usize,
    pub group: usize,
    pub peers: Range<usize>,
}

impl Partition {
    pub fn push(&mut self, keys: &[Datum]) {
        if self.groups.last().is_none_or(|(_, last)| last != keys) {
            self.groups.push((self.size, keys.to_vec()));
        }
        self.size += 1;
    }

    /// A group past the last starts at the end of the partition.
    fn first_row(&self, group: usize) -> usize {
        self.groups.get(group).map_or(self.size, |(row, _)| *row)
    }

    pub fn is_in_last_group(&self, row: usize) -> bool {
        self.groups.last().is_none_or(|(first, _)| *first <= row)
    }

    /// Brings a place up to date after its row has moved on.
    pub fn locate(&self, place: &mut Place) {
        if self.first_row(place.group + 1) <= place.row {
            place.group += 1;
        }
        place.peers = self.first_row(place.group)..self.first_row(place.group + 1);
    }
}

pub struct Framer<'a> {
    execution: &'a Execution,
    plan: &'a WindowPlan,
    pub frame: Frame<Datum>,
}

impl<'a> Framer<'a> {
    pub async fn new(execution: &'a Rc<Execution>, plan: &'a WindowPlan) -> Result<Framer<'a>> {
        let mut offsets = [None, None];
        for (offset, (edge, which)) in
            offsets.iter_mut().zip([(&plan.frame.start, "starting"), (&plan.frame.end, "ending")])
        {
            let Some(program) = &edge.offset else { continue };
            match offset.insert(execution.eval(program).await?) {
                Datum::Null => bail!(NULL_VALUE_NOT_ALLOWED, "frame {which} offset must not be null"),
                Datum::Int(..0) if plan.frame.unit != FrameUnit::Range => {
                    bail!(INVALID_PRECEDING_OR_FOLLOWING_SIZE, "frame {which} offset must not be negative")
                }
                _ => {}
            }
        }
        Ok(Framer { execution, plan, frame: plan.frame.with(offsets) })
    }

    /// The frame's ranges, in order. An exclusion can cut a frame in three. Otherwise it is all in the first range.
    pub fn rows(&self, partition: &Partition, place: &Place) -> Result<[Range<usize>; 3]> {
        let start = self.edge(&self.frame.start, partition, place, 0)?;
        let end = self.edge(&self.frame.end, partition, place, 1)?.max(start);
        let own = place.row..place.row + 1;
        let (gap, kept) = match self.frame.exclude {
            FrameExclusion::NoOthers => return Ok([start..end, 0..0, 0..0]),
            FrameExclusion::CurrentRow => (own, 0..0),
            FrameExclusion::Group => (place.peers.clone(), 0..0),
            FrameExclusion::Ties => (place.peers.clone(), own),
        };
        Ok([0..gap.start, kept, gap.end..end].map(|it| it.start.clamp(start, end)..it.end.clamp(start, end)))
    }

    /// The first row that the edge names or, if `past` is 1, the row after its last.
    fn edge(&self, edge: &Edge<Datum>, partition: &Partition, place: &Place, past: usize) -> Result<usize> {
        let moved = |from: usize| match (&edge.offset, edge.side) {
            (Some(Datum::Int(count)), Side::Preceding) => (from + past).saturating_sub(*count as usize),
            (Some(Datum::Int(count)), _) => (from + past).saturating_add(*count as usize),
            _ => from + past,
        };
        Ok(match (edge.side, &edge.offset, self.frame.unit) {
            (Side::Preceding, None, _) => 0,
            (Side::Following, None, _) => partition.size,
            (_, _, FrameUnit::Rows) => moved(place.row).min(partition.size),
            (_, Some(offset), FrameUnit::Range) => {
                partition.first_row(self.group_by_value(edge.side, offset, partition, place.group, past)?)
            }
            _ => partition.first_row(moved(place.group)),
        })
    }

    /// Null is at no distance from null, and out of reach of any other value.
    fn group_by_value(
        &self,
        side: Side,
        offset: &Datum,
        partition: &Partition,
        own: usize,
        past: usize,
    ) -> Result<usize> {
        let (base, (key, order), env) =
            (&partition.groups[own].1[0], &self.plan.window.order_by[0], &*self.execution.backend);
        if base.is_null() {
            return Ok(own + past);
        }
        let in_order = |ordering: Ordering| if order.descending { ordering.reverse() } else { ordering };
        let side = in_order(if side == Side::Preceding { Ordering::Less } else { Ordering::Greater });
        let (edge, mut groups) = (RangeEdge::new(base, key.ty.base(), offset, side, env)?, 0..partition.groups.len());
        while !groups.is_empty() {
            let middle = groups.start.midpoint(groups.end);
            let found = match &partition.groups[middle].1[0] {
                Datum::Null if order.nulls_first => Ordering::Less,
                Datum::Null => Ordering::Greater,
                value => in_order(edge.locate(value, env)?),
            };
            if found.is_lt() || found.is_eq() && past == 1 { groups.start = middle + 1 } else { groups.end = middle }
        }
        Ok(groups.start)
    }
}

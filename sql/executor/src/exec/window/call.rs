//! One call of a window function, or of an aggregate over a window.

use std::ops::Range;
use std::rc::Rc;

use tuplock_base::{Result, bail};
use tuplock_catalog::tree::{FrameExclusion, Routine, Side};
use tuplock_planner::{AggregatePlan, Slot, WindowPlan};
use tuplock_types::{Builtin, Datum, WindowKind};

use super::frame::{Framer, Partition, Place};
use super::running::Running;
use crate::exec::aggregate::Aggregator;
use crate::exec::{Execution, RowSet};

/// One call, within one partition.
pub struct Caller<'a> {
    aggregator: Aggregator<'a>,
    /// Each row has an entry, which is `None` if the row does not count for an aggregate.
    args: Vec<Option<Vec<Datum>>>,
    /// Set if the arguments are volatile and a row can be read any number of times. They are then computed each time.
    recomputes: bool,
    /// An aggregate of these rows, and its result.
    running: Option<(Range<usize>, Running<'a>, Datum)>,
    start_moves: bool,
}

/// The rows of a partition, and the slots that they go back to.
type Saved<'a> = (&'a RowSet, &'a [Slot]);

/// Returns `None` for an aggregate.
pub fn kind_of(plan: &AggregatePlan) -> Option<WindowKind> {
    if let Routine::Builtin(Builtin::Window(it)) = plan.call.routine { Some(it.kind) } else { None }
}

impl<'a> Caller<'a> {
    pub fn new(execution: &'a Rc<Execution>, window: &WindowPlan, plan: &'a AggregatePlan) -> Caller<'a> {
        let frame = &window.frame;
        let moves = frame.start.side != Side::Preceding || frame.start.offset.is_some();
        let excludes = frame.exclude != FrameExclusion::NoOthers;
        let recomputes = (moves || excludes || kind_of(plan).is_some()) && plan.call.is_volatile();
        Caller {
            aggregator: Aggregator::new(execution, plan),
            args: Vec::new(),
            recomputes,
            running: None,
            start_moves: moves,
        }
    }

    fn kind(&self) -> Option<WindowKind> {
        kind_of(self.aggregator.plan)
    }

    /// Takes note of the partition's next row, which is in the frame.
    pub async fn add_row(&mut self) -> Result<()> {
        let args = if self.recomputes { None } else { self.read_row().await? };
        self.args.push(args);
        Ok(())
    }

    async fn read_row(&self) -> Result<Option<Vec<Datum>>> {
        let (Aggregator { execution, plan, .. }, mut values) = (&self.aggregator, Vec::new());
        let counts = match self.kind() {
            Some(_) => execution.eval_all(&plan.args, &mut values).await.map(|()| true)?,
            None => self.aggregator.inputs(&mut values).await?,
        };
        Ok(counts.then_some(values))
    }

    /// The result is null for a row that is not there.
    async fn argument(&self, row: Option<usize>, position: usize, (rows, slots): Saved<'_>) -> Result<Datum> {
        let Aggregator { execution, plan, .. } = self.aggregator;
        let (Some(row), Some(program)) = (row.filter(|row| *row < rows.len()), plan.args.get(position)) else {
            return Ok(Datum::Null);
        };
        if let Some(values) = &self.args[row] {
            return Ok(values[position].clone());
        }
        execution.restore(slots, rows.row(row));
        execution.eval(program).await
    }

    pub async fn value(
        &mut self,
        framer: &Framer<'_>,
        partition: &Partition,
        place: &Place,
        saved: Saved<'_>,
    ) -> Result<Datum> {
        if self.recomputes && framer.frame.exclude != FrameExclusion::NoOthers {
            self.running = None;
        }
        let Some(kind) = self.kind() else { return self.aggregate(framer.rows(partition, place)?, saved).await };
        let (&Place { row, group, ref peers }, size) = (place, self.args.len());
        let pieces = if kind.reads_frame() { framer.rows(partition, place)? } else { Default::default() };
        let mut frame = pieces.into_iter().flatten();
        let count = match self.aggregator.plan.args.len() {
            0 | 1 => 1,
            _ => match self.argument(Some(row), 1, saved).await? {
                Datum::Int(count) => count,
                _ => return Ok(Datum::Null),
            },
        };
        let read = match kind {
            WindowKind::RowNumber => return Ok((row as i64 + 1).into()),
            WindowKind::Rank => return Ok((peers.start as i64 + 1).into()),
            WindowKind::DenseRank => return Ok((group as i64 + 1).into()),
            WindowKind::PercentRank => return Ok((peers.start as f64 / (size - 1).max(1) as f64).into()),
            WindowKind::CumeDist => return Ok((peers.end as f64 / size as f64).into()),
            WindowKind::Ntile => {
                let buckets = self.argument(Some(0), 0, saved).await?;
                return ntile(row, size, &self.args[0].insert(vec![buckets])[0]);
            }
            WindowKind::Lag | WindowKind::Lead => {
                match row.checked_add_signed(count as isize * if kind == WindowKind::Lag { -1 } else { 1 }) {
                    Some(other) if other < size => Some(other),
                    _ => return self.argument(Some(row), 2, saved).await,
                }
            }
            WindowKind::FirstValue => frame.next(),
            WindowKind::LastValue => frame.next_back(),
            WindowKind::NthValue => match usize::try_from(count - 1) {
                Ok(skipped) => frame.nth(skipped),
                Err(_) => {
                    bail!(INVALID_ARGUMENT_FOR_NTH_VALUE_FUNCTION, "argument of nth_value must be greater than zero")
                }
            },
        };
        self.argument(read, 0, saved).await
    }

    /// Goes on from the last row's frame where it can, so that a running total costs no more than a total.
    async fn aggregate(&mut self, pieces: [Range<usize>; 3], (rows, slots): Saved<'_>) -> Result<Datum> {
        let [frame, rest @ ..] = pieces;
        let is_whole = rest.iter().all(Range::is_empty);
        let last =
            self.running.take().filter(|(last, ..)| is_whole && last.start <= frame.start && last.end <= frame.end);
        let moved = match last {
            Some((last, accumulator, result)) if last == frame => {
                return Ok(self.running.insert((last, accumulator, result)).2.clone());
            }
            Some((last, mut accumulator, _))
                if frame.start < last.end && (!self.recomputes || frame.start == last.start) =>
            {
                let left = &self.args[last.start..frame.start];
                accumulator.remove(&self.aggregator, left).await?.then_some((accumulator, last.end..frame.end))
            }
            _ => None,
        };
        let (mut accumulator, new) = match moved {
            Some(moved) => moved,
            None => (Running::new(&self.aggregator, self.start_moves)?, frame.clone()),
        };
        for row in new.chain(rest.into_iter().flatten()) {
            self.aggregator.execution.breathe().await?;
            if self.recomputes {
                self.aggregator.execution.restore(slots, rows.row(row));
                self.args[row] = self.read_row().await?;
            }
            if let Some(args) = &self.args[row] {
                accumulator.add(&self.aggregator, args).await?;
            }
        }
        let result = accumulator.finish(&self.aggregator).await?;
        self.running = is_whole.then(|| (frame, accumulator, result.clone()));
        Ok(result)
    }
}

/// The first buckets get the rows that are left over.
fn ntile(row: usize, size: usize, buckets: &Datum) -> Result<Datum> {
    let Datum::Int(buckets) = *buckets else { return Ok(Datum::Null) };
    if buckets <= 0 {
        bail!(INVALID_ARGUMENT_FOR_NTILE_FUNCTION, "argument of ntile must be greater than zero");
    }
    let (row, small, larger) = (row as i64, size as i64 / buckets, size as i64 % buckets);
    Ok((1 + if row < larger * (small + 1) { row / (small + 1) } else { (row - larger) / small }).into())
}

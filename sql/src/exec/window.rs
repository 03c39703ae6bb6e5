//! Window functions. The input is sorted, and is read a partition at a time.

use std::ops::Range;

use tuplock_base::{Result, bail};
use tuplock_types::{Accumulator, Builtin, Datum, WindowKind};

use super::Output;
use super::aggregate::Aggregator;
use super::window_frame::{Framer, Partition, Place};
use crate::plan::WindowPlan;
use crate::tree::Routine;

/// One call, within one partition.
struct Caller<'a> {
    aggregator: Aggregator<'a>,
    /// For each row. None where the row does not count for an aggregate.
    args: Vec<Option<Vec<Datum>>>,
    /// An aggregate of these rows, and its result.
    running: Option<(Range<usize>, Box<dyn Accumulator>, Datum)>,
}

pub async fn run(out: Output<'_>, plan: &WindowPlan) -> Result<()> {
    let execution = out.execution;
    let (framer, slots) = (Framer::new(execution, plan).await?, execution.slots(&plan.input));
    let mut input = execution.open(&plan.input);
    let (mut key, mut next_key) = (Vec::new(), Vec::new());
    let mut has_more = input.next(execution).await?;
    while has_more {
        let caller = |plan| Caller { aggregator: Aggregator::new(execution, plan), args: Vec::new(), running: None };
        let (mut callers, mut rows, mut partition) =
            (plan.calls.iter().map(caller).collect::<Vec<_>>(), Vec::new(), Partition::default());
        execution.eval_all(&plan.partition_by, &mut key).await?;
        while has_more {
            execution.eval_all(&plan.partition_by, &mut next_key).await?;
            if next_key != key && !rows.is_empty() {
                break;
            }
            execution.eval_all(&plan.order_by, &mut next_key).await?;
            partition.push(&next_key);
            for caller in &mut callers {
                caller.read_row().await?;
            }
            rows.push(execution.save(&slots));
            has_more = input.next(execution).await?;
        }
        // The input stands at the first row of the next partition, and must find that as it left it.
        let ahead = execution.save(&slots);
        for (place, row) in partition.places().zip(&rows) {
            execution.breathe().await?;
            let mut results = Vec::with_capacity(callers.len());
            for caller in &mut callers {
                results.push(caller.value(&framer, &partition, &place).await?);
            }
            execution.restore(&slots, row);
            execution.load(plan.window.source, &results);
            out.emit().await?;
        }
        execution.restore(&slots, &ahead);
    }
    Ok(())
}

impl Caller<'_> {
    fn kind(&self) -> Option<WindowKind> {
        if let Routine::Builtin(Builtin::Window(it)) = self.aggregator.plan.call.routine { Some(it.kind) } else { None }
    }

    async fn read_row(&mut self) -> Result<()> {
        let (Aggregator { execution, plan, .. }, mut values) = (&self.aggregator, Vec::new());
        let counts = match self.kind() {
            Some(_) => execution.eval_all(&plan.args, &mut values).await.map(|()| true)?,
            None => self.aggregator.inputs(&mut values).await?,
        };
        self.args.push(counts.then_some(values));
        Ok(())
    }

    fn argument(&self, row: usize, position: usize) -> Option<&Datum> {
        self.args.get(row)?.as_ref()?.get(position)
    }

    async fn value(&mut self, framer: &Framer<'_>, partition: &Partition, place: &Place) -> Result<Datum> {
        let Some(kind) = self.kind() else { return self.aggregate(framer.rows(partition, place)?).await };
        let (Place { row, group, peers }, size) = (place, self.args.len());
        let pieces = if kind.reads_frame() { framer.rows(partition, place)? } else { Default::default() };
        let mut frame = pieces.into_iter().flatten();
        let read = |row: Option<usize>| row.and_then(|row| self.argument(row, 0)).cloned();
        Ok(match (kind, self.argument(*row, 1)) {
            (_, Some(Datum::Null)) => Datum::Null,
            (WindowKind::RowNumber, _) => (*row as i64 + 1).into(),
            (WindowKind::Rank, _) => (peers.start as i64 + 1).into(),
            (WindowKind::DenseRank, _) => (*group as i64 + 1).into(),
            (WindowKind::PercentRank, _) => (peers.start as f64 / (size - 1).max(1) as f64).into(),
            (WindowKind::CumeDist, _) => (peers.end as f64 / size as f64).into(),
            (WindowKind::Ntile, _) => read(Some(0)).map_or(Ok(Datum::Null), |buckets| ntile(*row, size, &buckets))?,
            (WindowKind::Lag | WindowKind::Lead, distance) => {
                let distance =
                    distance.map_or(1, Datum::as_int) as isize * if kind == WindowKind::Lag { -1 } else { 1 };
                read(row.checked_add_signed(distance)).or_else(|| self.argument(*row, 2).cloned()).into()
            }
            (WindowKind::FirstValue, _) => read(frame.next()).into(),
            (WindowKind::LastValue, _) => read(frame.next_back()).into(),
            (WindowKind::NthValue, number) => match usize::try_from(number.map_or(0, Datum::as_int) - 1) {
                Ok(skipped) => read(frame.nth(skipped)).into(),
                Err(_) => {
                    bail!(INVALID_ARGUMENT_FOR_NTH_VALUE_FUNCTION, "argument of nth_value must be greater than zero")
                }
            },
        })
    }

    /// Goes on from the last row's frame where it can, so that a running total costs no more than a total.
    async fn aggregate(&mut self, pieces: [Range<usize>; 3]) -> Result<Datum> {
        let (call, [frame, rest @ ..]) = (self.aggregator.call(), pieces);
        let is_whole = rest.iter().all(Range::is_empty);
        let last =
            self.running.take().filter(|(last, ..)| is_whole && last.start <= frame.start && last.end <= frame.end);
        let moved = match last {
            Some((last, accumulator, result)) if last == frame => {
                return Ok(self.running.insert((last, accumulator, result)).2.clone());
            }
            Some((last, mut accumulator, _)) if frame.start <= last.end => {
                let mut left = self.args[last.start..frame.start].iter().flatten();
                left.all(|args| accumulator.remove(args)).then_some((accumulator, last.end..frame.end))
            }
            _ => None,
        };
        let (mut accumulator, new) = match moved {
            Some(moved) => moved,
            None => (self.aggregator.accumulator()?, frame.clone()),
        };
        for args in new.chain(rest.into_iter().flatten()).filter_map(|row| self.args[row].as_ref()) {
            self.aggregator.execution.breathe().await?;
            accumulator.add(args, &call)?;
        }
        let result = accumulator.finish(&call)?;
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

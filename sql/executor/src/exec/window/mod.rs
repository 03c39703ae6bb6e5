//! Window functions. The input is sorted, and is read only as far as the current row's values need.

mod call;
mod frame;
mod running;

use tuplock_base::Result;
use tuplock_catalog::tree::{Frame, FrameExclusion, FrameUnit, Side};
use tuplock_planner::explain::Counter;
use tuplock_planner::{AggregatePlan, Slot, WindowPlan};
use tuplock_types::{Datum, WindowKind};

use self::call::{Caller, kind_of};
use self::frame::{Framer, Partition, Place};
use super::{Output, RowSet, Rows};

/// How far past the current row the calls look.
#[derive(Clone, Copy, Default)]
struct Reach {
    rows: usize,
    /// They need the first row that is not a peer.
    past_peers: bool,
}

struct Input<'a> {
    out: Output<'a>,
    plan: &'a WindowPlan,
    slots: Vec<Slot>,
    rows: Rows<'a>,
    /// The keys of the current partition, and a buffer for those of each row.
    key: Vec<Datum>,
    other_key: Vec<Datum>,
    position: Position,
}

enum Position {
    Within,
    /// The input has yielded this row, which is the first of the next partition.
    Beyond(Vec<Datum>),
    End,
}

pub async fn run(out: Output<'_>, plan: &WindowPlan) -> Result<()> {
    let execution = out.execution;
    let (framer, slots) = (Framer::new(execution, plan).await?, execution.slots(&plan.input));
    let reach = Reach::of(plan, &framer.frame);
    let (rows, key, other_key) = (execution.open(&plan.input), Vec::new(), Vec::new());
    let mut input = Input { out, plan, slots: slots.clone(), rows, key, other_key, position: Position::End };
    if input.rows.next(execution).await? {
        input.position = Position::Beyond(execution.save(&slots));
    }
    while let Position::Beyond(first) = std::mem::replace(&mut input.position, Position::Within) {
        let mut callers: Vec<_> = plan.calls.iter().map(|call| Caller::new(execution, plan, call)).collect();
        let (mut rows, mut partition, mut results) = (RowSet::new(slots.len()), Partition::default(), Vec::new());
        execution.restore(&slots, &first);
        execution.eval_all(&plan.partition_by, &mut input.key).await?;
        input.add(&mut rows, &mut partition, &mut callers).await?;
        let mut place = Place::default();
        loop {
            execution.breathe().await?;
            let is_short = |partition: &Partition, rows: &RowSet| {
                rows.len() <= place.row.saturating_add(reach.rows)
                    || reach.past_peers && partition.is_in_last_group(place.row)
            };
            while is_short(&partition, &rows) && input.advance(rows.last()).await? {
                input.add(&mut rows, &mut partition, &mut callers).await?;
            }
            if place.row == rows.len() {
                break;
            }
            partition.locate(&mut place);
            results.clear();
            for caller in &mut callers {
                results.push(caller.value(&framer, &partition, &place, (&rows, &slots)).await?);
            }
            execution.restore(&slots, rows.row(place.row));
            execution.load(plan.window.source, &results);
            if !execution.passes(&plan.run_conditions).await? {
                if plan.is_top && plan.partition_by.is_empty() {
                    return Ok(());
                }
                input.pass_over(&rows, place.row).await?;
                break;
            }
            out.peak(Counter::Memory, rows.bytes());
            out.emit().await?;
            place.row += 1;
        }
    }
    Ok(())
}

impl Input<'_> {
    /// Returns whether the partition has another row, which is then in the frame. The input finds its `last` there.
    async fn advance(&mut self, last: Option<&[Datum]>) -> Result<bool> {
        let execution = self.out.execution;
        if !matches!(self.position, Position::Within) {
            return Ok(false);
        }
        last.into_iter().for_each(|last| execution.restore(&self.slots, last));
        if !self.rows.next(execution).await? {
            self.position = Position::End;
            return Ok(false);
        }
        execution.eval_all(&self.plan.partition_by, &mut self.other_key).await?;
        if self.other_key != self.key {
            self.position = Position::Beyond(execution.save(&self.slots));
        }
        Ok(matches!(self.position, Position::Within))
    }

    async fn add(&mut self, rows: &mut RowSet, partition: &mut Partition, callers: &mut [Caller<'_>]) -> Result<()> {
        self.out.execution.eval_all(&self.plan.order_by, &mut self.other_key).await?;
        partition.push(&self.other_key);
        rows.push(self.out.execution.values(&self.slots));
        for caller in callers {
            caller.add_row().await?;
        }
        Ok(())
    }

    /// From the `first` row that fails a run condition on, the partition's rows are dropped. But a window above may
    /// still need them, and then gets them with nulls, which fail the condition up there.
    async fn pass_over(&mut self, rows: &RowSet, first: usize) -> Result<()> {
        self.out.execution.load(self.plan.window.source, &[]);
        if !self.plan.is_top {
            self.out.replay(&self.slots, rows.iter().skip(first)).await?;
        }
        let mut last = rows.last();
        while self.advance(last.take()).await? {
            if !self.plan.is_top {
                self.out.emit().await?;
            }
        }
        Ok(())
    }
}

impl Reach {
    const ALL: Reach = Reach { rows: usize::MAX, past_peers: false };
    const PEERS: Reach = Reach { rows: 0, past_peers: true };

    fn ahead(rows: i64) -> Reach {
        Reach { rows: rows.max(0) as usize, past_peers: false }
    }

    fn or(self, other: Reach) -> Reach {
        Reach { rows: self.rows.max(other.rows), past_peers: self.past_peers || other.past_peers }
    }

    fn of(plan: &WindowPlan, frame: &Frame<Datum>) -> Reach {
        // PostgreSQL keeps track of the end of a frame that goes by values, even for a call that ignores the frame.
        let is_tracked = frame.unit != FrameUnit::Rows
            && (frame.end.offset.is_some() || frame.end.side == Side::Current && !plan.order_by.is_empty());
        let tracked = if is_tracked { Reach::of_frame(frame, 0) } else { Reach::default() };
        let of_call = |call: &AggregatePlan| {
            let distance = call.args.get(1).map_or(Some(&Datum::Int(1)), |it| it.expr.as_const());
            match (kind_of(call), distance) {
                (Some(WindowKind::RowNumber | WindowKind::Rank | WindowKind::DenseRank), _) => Reach::default(),
                (Some(WindowKind::Lead), Some(Datum::Int(rows))) => Reach::ahead(*rows).or(tracked),
                (Some(WindowKind::Lag), Some(Datum::Int(rows))) => Reach::ahead(rows.saturating_neg()).or(tracked),
                (Some(kind), _) if !kind.reads_frame() => Reach::ALL,
                (Some(_), _) => Reach::of_frame(frame, 0),
                // An aggregate finds the end of its frame by looking at the row after it.
                (None, _) => Reach::of_frame(frame, 1),
            }
        };
        plan.calls.iter().map(of_call).fold(Reach::default(), Reach::or)
    }

    fn of_frame(frame: &Frame<Datum>, extra: i64) -> Reach {
        let reach = match (frame.unit, frame.end.side, &frame.end.offset) {
            (FrameUnit::Rows, Side::Following, Some(Datum::Int(rows))) => Reach::ahead(rows.saturating_add(extra)),
            (_, Side::Following, _) => Reach::ALL,
            (FrameUnit::Rows, Side::Current, _) => Reach::ahead(extra),
            (FrameUnit::Rows, Side::Preceding, _) => Reach::default(),
            _ => Reach::PEERS,
        };
        if matches!(frame.exclude, FrameExclusion::Group | FrameExclusion::Ties) {
            reach.or(Reach::PEERS)
        } else {
            reach
        }
    }
}

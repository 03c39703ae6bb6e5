//! The directions of `FETCH` and `MOVE`, as steps forward and back.

use std::rc::Rc;

use tuplock_backend::Backend;
use tuplock_base::{Result, error};
use tuplock_syntax::ast::FetchDirection::{self, *};
use tuplock_types::Datum;

use super::Cursor;

/// Where a `FETCH` gathers its rows.
type Fetched<'a> = Option<&'a mut Vec<Vec<Datum>>>;

impl Cursor {
    /// Returns the number of rows that count as fetched.
    pub(super) async fn travel(
        &mut self,
        backend: &Rc<Backend>,
        direction: FetchDirection,
        fetched: Fetched<'_>,
    ) -> Result<u64> {
        self.start(backend).await?;
        let distance = match direction {
            Forward(0) | Backward(0) | Relative(0) if fetched.is_none() || !self.is_on_row() => {
                return Ok(self.is_on_row().into());
            }
            Forward(0) | Backward(0) | Relative(0) => {
                self.step(backend, -1, None).await?;
                1
            }
            Backward(i64::MAX) if fetched.is_none() && self.position == 0 => return Ok(0),
            Forward(count) => return self.step(backend, count, fetched).await,
            Backward(count) => return self.step(backend, -count, fetched).await,
            Relative(distance) => distance,
            Absolute(from_end @ ..0) => {
                self.step(backend, i64::MAX, None).await?;
                from_end
            }
            Absolute(number) => match number - self.position as i64 {
                0 if number == 0 => return Ok(0),
                ahead @ 1.. => ahead,
                behind => {
                    self.step(backend, behind - 1, None).await?;
                    if number == 0 {
                        return Ok(0);
                    }
                    1
                }
            },
        };
        self.step(backend, distance - distance.signum(), None).await?;
        self.step(backend, distance.signum(), fetched).await
    }

    /// Goes over up to `count` rows, or back if that is negative.
    async fn step(&mut self, backend: &Backend, count: i64, mut fetched: Fetched<'_>) -> Result<u64> {
        let (width, mut passed) = (self.fields.as_ref().map_or(0, |it| it.len()), 0);
        while passed < count.unsigned_abs() && if count > 0 { self.next().await? } else { self.previous()? } {
            passed += 1;
            if let Some(rows) = &mut fetched {
                rows.push(self.row.iter().take(width).cloned().collect());
            }
            backend.proc.breathe().await?;
        }
        Ok(passed)
    }

    fn previous(&mut self) -> Result<bool> {
        let seen = self.seen.as_ref().ok_or_else(|| {
            error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "cursor can only scan forward")
                .hint("Declare it with SCROLL option to enable backward scan.")
        })?;
        (self.position, self.is_at_end) = (self.position.saturating_sub(1), false);
        let row = (self.position as usize).checked_sub(1).and_then(|index| seen.get(index));
        Ok(row.map(|row| self.row.clone_from(row)).is_some())
    }
}

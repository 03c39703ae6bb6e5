use tuplock_base::Result;

use crate::{Accumulator, Builtin, Call, Datum};

pub const AGGREGATES: &[Builtin] = aggregates! {
    "count"() -> INT8 = Count(0);
    "count"(ANY) -> INT8 = Count(0);
};

struct Count(i64);

impl Accumulator for Count {
    fn add(&mut self, _: &[Datum], _: &Call) -> Result<()> {
        self.0 += 1;
        Ok(())
    }

    fn finish(&self, _: &Call) -> Result<Datum> {
        Ok(self.0.into())
    }
}

//! The aggregates on pairs of numbers. Each takes the dependent variable first.

use tuplock_base::Result;

use crate::scalar::float::fit;
use crate::{Accumulator, Builtin, Call, Datum, Type};

pub const AGGREGATES: &[Builtin] = aggregates! {
    "regr_count"(FLOAT8, FLOAT8) -> INT8 = Pairs::new(|_| None);
    "regr_avgx"(FLOAT8, FLOAT8) -> FLOAT8 = Pairs::new(|it| Some(it.x / it.count));
    "regr_avgy"(FLOAT8, FLOAT8) -> FLOAT8 = Pairs::new(|it| Some(it.y / it.count));
    "regr_sxx"(FLOAT8, FLOAT8) -> FLOAT8 = Pairs::new(|it| Some(it.xx));
    "regr_syy"(FLOAT8, FLOAT8) -> FLOAT8 = Pairs::new(|it| Some(it.yy));
    "regr_sxy"(FLOAT8, FLOAT8) -> FLOAT8 = Pairs::new(|it| Some(it.xy));
    "covar_pop"(FLOAT8, FLOAT8) -> FLOAT8 = Pairs::new(|it| Some(it.xy / it.count));
    "covar_samp"(FLOAT8, FLOAT8) -> FLOAT8 = Pairs::new(|it| (it.count > 1.0).then(|| it.xy / (it.count - 1.0)));
    "corr"(FLOAT8, FLOAT8) -> FLOAT8 =
        Pairs::new(|it| (it.xx != 0.0 && it.yy != 0.0).then(|| it.xy / (it.xx * it.yy).sqrt()));
    "regr_r2"(FLOAT8, FLOAT8) -> FLOAT8 =
        Pairs::new(|it| (it.xx != 0.0).then(|| if it.yy == 0.0 { 1.0 } else { it.xy * it.xy / (it.xx * it.yy) }));
    "regr_slope"(FLOAT8, FLOAT8) -> FLOAT8 = Pairs::new(|it| (it.xx != 0.0).then(|| it.xy / it.xx));
    "regr_intercept"(FLOAT8, FLOAT8) -> FLOAT8 =
        Pairs::new(|it| (it.xx != 0.0).then(|| (it.y - it.x * it.xy / it.xx) / it.count));
};

/// Sums of the values, and of the products of their distances from the means, by the method of Youngs and Cramer.
#[derive(Default)]
struct Sums {
    count: f64,
    x: f64,
    y: f64,
    xx: f64,
    yy: f64,
    xy: f64,
}

struct Pairs(Sums, fn(&Sums) -> Option<f64>);

impl Pairs {
    fn new(statistic: fn(&Sums) -> Option<f64>) -> Pairs {
        Pairs(Sums::default(), statistic)
    }
}

impl Accumulator for Pairs {
    fn add(&mut self, args: &[Datum], call: &Call) -> Result<()> {
        let (old, y, x) = (&self.0, args[0].as_float(), args[1].as_float());
        let (count, sum_x, sum_y) = (old.count + 1.0, old.x + x, old.y + y);
        let (dx, dy, scale) = (x * count - sum_x, y * count - sum_y, 1.0 / (count * old.count).max(1.0));
        let (xx, yy, xy) = (old.xx + dx * dx * scale, old.yy + dy * dy * scale, old.xy + dx * dy * scale);
        let (of_x, of_y) = ([old.x, x], [old.y, y]);
        if call.result == Type::FLOAT8 {
            for (sum, operands) in [(sum_x, of_x), (xx, of_x), (sum_y, of_y), (yy, of_y)] {
                fit(sum, Type::FLOAT8, &operands)?;
            }
        }
        self.0 = Sums { count, x: sum_x, y: sum_y, xx, yy, xy };
        Ok(())
    }

    fn finish(&self, call: &Call) -> Result<Datum> {
        let count = self.0.count as i64;
        Ok(if call.result == Type::INT8 { count.into() } else { self.1(&self.0).filter(|_| count > 0).into() })
    }
}

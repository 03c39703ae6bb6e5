//! How many different values there are, and how they fill a hash table.

use tuplock_catalog::tree::{Expr, Node};
use tuplock_types::Type;

use super::operand::Operand;
use super::{Count, Relations, Site, clamp_rows};

/// A column, or an expression that has statistics, by which rows are grouped.
struct Key<'a> {
    expr: &'a Expr,
    relation: usize,
    distinct: Count,
}

/// Returns how many groups `rows` rows form.
pub fn groups(relations: &dyn Relations, keys: &[&Expr], rows: f64) -> Count {
    let (rows, mut product, mut found) = (clamp_rows(rows), 1.0, Vec::new());
    for &key in keys {
        if key.ty == Type::BOOL {
            product *= 2.0;
            continue;
        }
        let whole = Operand::new(relations, key, Site::Any);
        if whole.statistics().is_some() || whole.is_unique() {
            add(&mut found, &whole);
        } else if whole.varies() {
            // A function is taken to keep the values of its columns apart.
            Node::Expr(key).walk(&mut |node| match *node {
                Node::Expr(column) if column.as_var().is_some() => {
                    add(&mut found, &Operand::new(relations, column, Site::Any))
                }
                _ => {}
            });
        } else if key.is_volatile() {
            return Count { value: rows, is_guess: false };
        }
    }
    found.sort_by_key(|it| it.relation);
    for keys in found.chunk_by(|a, b| a.relation == b.relation) {
        product *= in_relation(relations, keys);
    }
    Count { value: product.ceil().clamp(1.0, rows), is_guess: found.iter().any(|it| it.distinct.is_guess) }
}

/// Of two columns that a join makes equal, only the one with fewer values counts.
fn add<'a>(keys: &mut Vec<Key<'a>>, operand: &Operand<'a>) {
    let Some(relation) = operand.relids.only() else { return };
    let new = Key { expr: operand.plain, relation, distinct: operand.distinct() };
    let is_joined = |old: &Key<'_>| old.relation != relation && operand.relations.are_equal(new.expr, old.expr);
    if !keys.iter().any(|old| old.expr == new.expr || is_joined(old) && old.distinct.value <= new.distinct.value) {
        keys.retain(|old| !is_joined(old));
        keys.push(new);
    }
}

fn in_relation(relations: &dyn Relations, keys: &[Key<'_>]) -> f64 {
    let (relation, each) = (keys[0].relation, keys.iter().map(|it| (it.expr, it.distinct.value)).collect());
    let (tuples, counts) =
        (relations.tuples(relation), super::extended::distinct_counts(relations, relation, each).into_iter());
    if tuples <= 0.0 {
        return 1.0;
    }
    // Several columns of one table are probably correlated.
    let most = if counts.len() > 1 { counts.clone().fold(tuples * 0.1, f64::max).min(tuples) } else { tuples };
    let (all, rows) = (counts.product::<f64>().min(most), relations.rows(crate::relids::Relids::of(keys[0].relation)));
    // A group is lost only if the conditions drop every one of its rows.
    clamp_rows(if rows < tuples { all * (1.0 - ((tuples - rows) / tuples).powf(tuples / all)) } else { all })
}

/// Returns how many different values an expression has among all rows of its relation.
pub fn distinct_values(relations: &dyn Relations, expr: &Expr) -> Count {
    Operand::new(relations, expr, Site::Any).distinct()
}

/// Returns the share of the rows that the fullest bucket of a hash table on `key` holds, and the share of the most
/// common value.
pub fn hash_bucket(relations: &dyn Relations, key: &Expr, buckets: f64) -> (f64, f64) {
    let key = Operand::new(relations, key, Site::Any);
    let (commonest, distinct) = (key.common().first().map_or(0.0, |it| f64::from(it.1)), key.distinct());
    if distinct.is_guess {
        return (commonest.max(0.1), commonest);
    }
    let left = match key.tuples() {
        tuples if tuples > 0.0 => clamp_rows(distinct.value * (relations.rows(key.relids) / tuples)),
        _ => distinct.value,
    };
    let average = (1.0 - key.nulls()) / distinct.value;
    let skew = if average > 0.0 && commonest > average { commonest / average } else { 1.0 };
    ((1.0 / left.min(buckets) * skew).clamp(1e-6, 1.0), commonest)
}

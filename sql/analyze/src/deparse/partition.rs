//! Prints partition keys, bounds, and the constraints that bounds amount to.

use tuplock_base::{Result, error};
use tuplock_catalog::partition::{Bound, Limit, Strategy};
use tuplock_catalog::tree::Expr;
use tuplock_catalog::{Edge, NameScope, PartitionKey, Relation};
use tuplock_types::{Datum, Type};

use super::{Style, index_key, stored_expression};

/// Prints what follows `PARTITION BY`.
pub fn partition_key(context: &dyn NameScope, table: &Relation) -> Option<String> {
    let all = Keys::of(context, table).ok()?;
    let PartitionKey { strategy, keys, .. } = all.key;
    let text = |(position, key)| super::definition::key(context, table, key, Style::Plain) + &all.collate(position);
    let keys: Vec<_> = keys.iter().enumerate().map(text).collect();
    Some(format!("{} ({})", strategy.name().to_uppercase(), keys.join(", ")))
}

pub fn partition_bound(context: &dyn NameScope, partition: &Relation) -> Result<Option<String>> {
    let catalog = context.catalog();
    let (Some(bound), Some(parent)) = (partition.bound(), catalog.ancestors(partition).next()) else { return Ok(None) };
    Ok(Some(match bound {
        Bound::Default => "DEFAULT".into(),
        Bound::Hash { modulus, remainder } => format!("FOR VALUES WITH (modulus {modulus}, remainder {remainder})"),
        Bound::Range { from, to } => {
            format!("FOR VALUES FROM {} TO {}", range_edge(context, parent, from)?, range_edge(context, parent, to)?)
        }
        Bound::List(values) => {
            let values = values.iter().map(|value| Keys::of(context, parent)?.literal(0, value));
            format!("FOR VALUES IN ({})", values.collect::<Result<Vec<_>>>()?.join(", "))
        }
    }))
}

pub fn range_edge(context: &dyn NameScope, parent: &Relation, edge: &Edge) -> Result<String> {
    let limits = edge.iter().enumerate().map(|(position, limit)| match limit {
        Limit::Min => Ok("MINVALUE".into()),
        Limit::Value(value) => Keys::of(context, parent)?.literal(position, value),
        Limit::Max => Ok("MAXVALUE".into()),
    });
    Ok(format!("({})", limits.collect::<Result<Vec<_>>>()?.join(", ")))
}

/// Prints a partition's constraint with those of the tables above it. Returns `None` if any row would do.
pub fn partition_constraint(context: &dyn NameScope, partition: &Relation) -> Result<Option<String>> {
    let (catalog, mut terms, mut child) = (context.catalog(), Vec::new(), partition);
    for parent in catalog.ancestors(partition) {
        let own = child.bound().map(|bound| Keys::of(context, parent)?.terms(bound)).transpose()?;
        terms.splice(0..0, own.unwrap_or_default());
        child = parent;
    }
    Ok((!terms.is_empty()).then(|| joined(terms, "AND")))
}

fn joined(terms: Vec<String>, word: &str) -> String {
    if terms.len() == 1 { terms.concat() } else { format!("({})", terms.join(&format!(" {word} "))) }
}

struct Keys<'a> {
    context: &'a dyn NameScope,
    table: &'a Relation,
    key: &'a PartitionKey,
}

impl<'a> Keys<'a> {
    fn of(context: &'a dyn NameScope, table: &'a Relation) -> Result<Keys<'a>> {
        let key =
            table.partition_key().ok_or_else(|| error!(INTERNAL_ERROR, "\"{}\" has no partition key", table.name))?;
        Ok(Keys { context, table, key })
    }

    fn text(&self, expr: &Expr) -> Result<String> {
        stored_expression(self.context, self.table, expr, Style::Line)
    }

    fn constant(&self, position: usize, value: &Datum) -> Result<String> {
        let key = &self.key.keys[position];
        self.text(&Expr { typmod: key.typmod, ..Expr::constant(value.clone(), key.ty) })
    }

    /// Prints a value without its type.
    fn literal(&self, position: usize, value: &Datum) -> Result<String> {
        let text = self.constant(position, value)?;
        let end = text.rfind('\'').map(|quote| quote + 1).or_else(|| text.find("::"));
        Ok(text[..end.unwrap_or(text.len())].into())
    }

    fn operand(&self, position: usize) -> Result<String> {
        let key = &self.key.keys[position];
        let text = self.text(key).map(|text| if key.ty == Type::VARCHAR { format!("({text})::text") } else { text })?;
        Ok(text + &self.collate(position))
    }

    /// Prints the collation of a part of the key, unless that is its own.
    fn collate(&self, position: usize) -> String {
        let own = crate::collations::of_expression(&self.context.catalog(), self.table, &self.key.keys[position]);
        super::Printer::new(self.context, Style::Plain).collate(self.key.collation(position).filter(|it| *it != own))
    }

    fn compare(&self, position: usize, operator: &str, value: &Datum) -> Result<String> {
        Ok(format!("({} {operator} {})", self.operand(position)?, self.constant(position, value)?))
    }

    fn present(&self) -> Result<Vec<String>> {
        self.key.keys.iter().map(|key| Ok(format!("({} IS NOT NULL)", self.text(key)?))).collect()
    }

    /// Returns conditions that the caller joins by `AND`.
    fn terms(&self, bound: &Bound) -> Result<Vec<String>> {
        let bounds = self.context.catalog().bounds(self.table.oid);
        let others = || bounds.partitions().filter_map(|it| it.bound());
        let terms = match bound {
            Bound::Range { from, to } => return Ok([self.present()?, self.range(from, to)?].concat()),
            Bound::List(values) => return self.list(values),
            Bound::Hash { modulus, remainder } => {
                let keys: Vec<_> = self.key.keys.iter().map(|key| index_key(self.context, self.table, key)).collect();
                return Ok(vec![format!(
                    "satisfies_hash_partition('{}'::oid, {modulus}, {remainder}, {})",
                    self.table.oid,
                    keys.join(", ")
                )]);
            }
            Bound::Default if others().all(|it| matches!(it, Bound::Default)) => return Ok(Vec::new()),
            Bound::Default if self.key.strategy == Strategy::List => {
                let mut values: Vec<Datum> = others()
                    .flat_map(|it| if let Bound::List(values) = it { values.clone() } else { Vec::new() })
                    .collect();
                values.sort();
                self.list(&values)?
            }
            Bound::Default => {
                let ranges = others().filter_map(|it| {
                    if let Bound::Range { from, to } = it { Some(self.range(from, to)) } else { None }
                });
                let ranges =
                    ranges.map(|terms| terms.map(|it| if it.is_empty() { "true".into() } else { joined(it, "AND") }));
                [self.present()?, vec![joined(ranges.collect::<Result<_>>()?, "OR")]].concat()
            }
        };
        Ok(vec![format!("(NOT {})", joined(terms, "AND"))])
    }

    fn list(&self, values: &[Datum]) -> Result<Vec<String>> {
        let present: Vec<&Datum> = values.iter().filter_map(Datum::non_null).collect();
        let equality = match present[..] {
            [] => None,
            [only] => Some(self.compare(0, "=", only)?),
            _ => {
                let values = present.iter().map(|value| self.constant(0, value)).collect::<Result<Vec<_>>>()?;
                Some(format!("({} = ANY (ARRAY[{}]))", self.operand(0)?, values.join(", ")))
            }
        };
        if present.len() == values.len() {
            return Ok(self.present()?.into_iter().chain(equality).collect());
        }
        Ok(vec![joined(
            [format!("({} IS NULL)", self.text(&self.key.keys[0])?)].into_iter().chain(equality).collect(),
            "OR",
        )])
    }

    fn range(&self, from: &Edge, to: &Edge) -> Result<Vec<String>> {
        let mut terms = Vec::new();
        while let (Limit::Value(value), true) = (&from[terms.len()], from[terms.len()] == to[terms.len()]) {
            terms.push(self.compare(terms.len(), "=", value)?);
        }
        let first = terms.len();
        for (edge, [strict, inclusive], open) in [(from, [">", ">="], Limit::Min), (to, ["<", "<="], Limit::Max)] {
            let (mut ways, mut equal) = (Vec::new(), Vec::new());
            for (position, limit) in edge.iter().enumerate().skip(first) {
                let Limit::Value(value) = limit else { break };
                let is_inclusive = edge.get(position + 1).map_or(open == Limit::Min, |next| *next == open);
                let last = self.compare(position, if is_inclusive { inclusive } else { strict }, value)?;
                ways.push(joined([equal.clone(), vec![last]].concat(), "AND"));
                equal.push(self.compare(position, "=", value)?);
            }
            terms.extend((!ways.is_empty()).then(|| joined(ways, "OR")));
        }
        Ok(terms)
    }
}

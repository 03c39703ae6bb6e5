//! `FOR VALUES`: computes a new partition's bound, and checks it against the others.

use std::rc::Rc;

use tuplock_analyze::{Clause, bind, deparse, sort_keys};
use tuplock_backend::Backend;
use tuplock_base::{Error, Result, bail, error};
use tuplock_catalog::partition::{Bound, Limit, Partition, Strategy, edge, ordered};
use tuplock_catalog::tree::Expr;
use tuplock_catalog::{Bounds, Edge, PartitionKey, Relation, Start};
use tuplock_executor::RowExpressions;
use tuplock_syntax::ast::{self, BoundValues};
use tuplock_types::{Coercion, Datum, Locale};

struct Reader<'a> {
    backend: &'a Rc<Backend>,
    parent: &'a Relation,
    key: &'a PartitionKey,
    bounds: Bounds,
    locales: &'a [Locale],
    name: &'a str,
}

pub async fn read(
    backend: &Rc<Backend>,
    parent: &Relation,
    name: &str,
    written: &ast::PartitionBound,
) -> Result<Partition> {
    let key =
        parent.partition_key().ok_or_else(|| error!(INTERNAL_ERROR, "\"{}\" has no partition key", parent.name))?;
    let locales: Vec<_> = sort_keys::of_partition_key(&backend.catalog(), parent)?.iter().map(|it| it.locale).collect();
    let reader = Reader { backend, parent, key, bounds: backend.catalog().bounds(parent.oid), locales: &locales, name };
    let bound = match (key.strategy, &written.values) {
        (Strategy::Hash, BoundValues::Default) => {
            bail!(INVALID_TABLE_DEFINITION, "a hash-partitioned table may not have a default partition")
        }
        (_, BoundValues::Default) => match reader.bounds.default_partition() {
            Some(other) => {
                let error = error!(
                    INVALID_OBJECT_DEFINITION,
                    "partition \"{name}\" conflicts with existing default partition \"{}\"", other.name
                );
                Err(error.at(written.at))
            }
            None => Ok(Bound::Default),
        },
        (Strategy::List, BoundValues::List(values)) => reader.list(values).await,
        (Strategy::Range, BoundValues::Range { from, to }) => reader.range(from, to).await,
        (Strategy::Hash, BoundValues::Hash { modulus, remainder }) => reader.hash(*modulus, *remainder, written.at),
        (strategy, _) => {
            let error =
                error!(INVALID_TABLE_DEFINITION, "invalid bound specification for a {} partition", strategy.name());
            Err(error.at(written.at))
        }
    };
    Ok(Partition::new(bound?, locales))
}

/// Computes one value of a bound, in the type of its key.
pub async fn value(backend: &Rc<Backend>, parent: &Relation, key: &Expr, written: &ast::Expr) -> Result<Datum> {
    let at = written.start();
    let value = bind::standalone(backend.as_ref(), written, None, Clause::PartitionBound)?;
    let Some(value) =
        bind::cast(backend.as_ref(), value, key.ty, key.typmod, Coercion::Assignment).map_err(|error| error.at(at))?
    else {
        let column = deparse::index_key(backend.as_ref(), parent, key);
        return Err(error!(
            DATATYPE_MISMATCH,
            "specified value cannot be cast to type {} for column \"{column}\"", key.ty
        )
        .at(at));
    };
    RowExpressions::constant(backend, value).await
}

impl Reader<'_> {
    fn overlap(&self, other: &Relation, at: u32) -> Error {
        error!(INVALID_OBJECT_DEFINITION, "partition \"{}\" would overlap partition \"{}\"", self.name, other.name)
            .at(at)
    }

    async fn list(&self, written: &[ast::Expr]) -> Result<Bound> {
        let (mut values, mut seen) = (Vec::new(), std::collections::BTreeSet::new());
        for expr in written {
            let value = [value(self.backend, self.parent, &self.key.keys[0], expr).await?];
            if let Some(other) = self.bounds.0.get(&Start::Edge(ordered(&edge(&value), self.locales))) {
                return Err(self.overlap(other, expr.start()));
            }
            values.extend(value.into_iter().filter(|it| seen.insert(it.clone())));
        }
        Ok(Bound::List(values))
    }

    async fn range(&self, lower: &[ast::Expr], upper: &[ast::Expr]) -> Result<Bound> {
        if let Some((word, _)) = [("FROM", lower), ("TO", upper)].iter().find(|(_, it)| it.len() != self.key.keys.len())
        {
            bail!(INVALID_TABLE_DEFINITION, "{word} must specify exactly one value per partitioning column");
        }
        let (least, greatest) = (self.edge(lower).await?, self.edge(upper).await?);
        let (from, to) = (ordered(&least, self.locales), ordered(&greatest, self.locales));
        // Errors point at the first column that decides a comparison.
        let at = |written: &[ast::Expr], a: &Edge, b: &Edge| {
            written[a.iter().zip(b).position(|(a, b)| a != b).unwrap_or(0)].start()
        };
        if from >= to {
            let [first, last] =
                [&least, &greatest].map(|it| deparse::range_edge(self.backend.as_ref(), self.parent, it));
            let detail = format!("Specified lower bound {} is greater than or equal to upper bound {}.", first?, last?);
            let place = if from == to { lower[lower.len() - 1].start() } else { at(lower, &from, &to) };
            return Err(error!(
                INVALID_OBJECT_DEFINITION,
                "empty range bound specified for partition \"{}\"", self.name
            )
            .detail(detail)
            .at(place));
        }
        if let Some(other) = self.bounds.range_at(&from) {
            let start = if let Some(Bound::Range { from, .. }) = other.ordered_bound() { from } else { &from };
            return Err(self.overlap(other, at(lower, &from, start)));
        }
        match self.bounds.0.get_next(&Start::Edge(from.clone())) {
            Some((Start::Edge(next), other)) if *next < to => Err(self.overlap(other, at(upper, &to, next))),
            _ => Ok(Bound::Range { from: least, to: greatest }),
        }
    }

    async fn edge(&self, written: &[ast::Expr]) -> Result<Edge> {
        let mut edge = Edge::new();
        for (key, expr) in self.key.keys.iter().zip(written) {
            let limit = match &expr.kind {
                ast::ExprKind::Column(name) if *name == ["minvalue"] => Limit::Min,
                ast::ExprKind::Column(name) if *name == ["maxvalue"] => Limit::Max,
                _ => match value(self.backend, self.parent, key, expr).await? {
                    Datum::Null => bail!(INVALID_OBJECT_DEFINITION, "cannot specify NULL in range bound"),
                    value => Limit::Value(value),
                },
            };
            if let Some(last @ (Limit::Min | Limit::Max)) = edge.last().filter(|last| **last != limit) {
                let word = if *last == Limit::Min { "MINVALUE" } else { "MAXVALUE" };
                return Err(
                    error!(DATATYPE_MISMATCH, "every bound following {word} must also be {word}").at(expr.start())
                );
            }
            edge.push(limit);
        }
        Ok(edge)
    }

    fn hash(&self, modulus: u32, remainder: u32, at: u32) -> Result<Bound> {
        if modulus == 0 {
            bail!(INVALID_TABLE_DEFINITION, "modulus for hash partition must be an integer value greater than zero");
        }
        if remainder >= modulus {
            bail!(INVALID_TABLE_DEFINITION, "remainder for hash partition must be less than modulus");
        }
        let own = Start::Hash { modulus, remainder };
        for (start, other) in self.bounds.0.get_prev(&own).into_iter().chain(self.bounds.0.get_next(&own)) {
            let (&Start::Hash { modulus: theirs, .. }, name) = (start, &other.name) else { continue };
            if !theirs.max(modulus).is_multiple_of(theirs.min(modulus)) {
                let relation = if theirs < modulus { "divisible by" } else { "a factor of" };
                return Err(error!(INVALID_OBJECT_DEFINITION, "every hash partition modulus must be a factor of the next larger modulus")
                    .detail(format!("The new modulus {modulus} is not {relation} {theirs}, the modulus of existing partition \"{name}\".")));
            }
        }
        let shares_rows = |theirs: u32| {
            let start = |remainder| Start::Hash { modulus: theirs, remainder };
            if theirs <= modulus {
                return self.bounds.0.get(&start(remainder % theirs));
            }
            let mut finer = self.bounds.0.range(start(0)..start(theirs));
            finer
                .find(|(it, _)| matches!(it, Start::Hash { remainder: theirs, .. } if theirs % modulus == remainder))
                .map(|(_, it)| it)
        };
        self.bounds
            .moduli()
            .find_map(shares_rows)
            .map_or(Ok(Bound::Hash { modulus, remainder }), |other| Err(self.overlap(other, at)))
    }
}

//! With segments: Cloudberry's classic form, `PARTITION BY RANGE (b) (START (1) END (7) EVERY (3))`.
//!
//! Each step becomes a `CREATE TABLE ... PARTITION OF`.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::{Clause, bind};
use tuplock_backend::Backend;
use tuplock_base::{Result, bail, error};
use tuplock_catalog::Relation;
use tuplock_catalog::partition::Strategy;
use tuplock_catalog::tree::{Expr, ExprKind};
use tuplock_executor::RowExpressions;
use tuplock_syntax::ast::{self, QualifiedName};
use tuplock_types::{Coercion, Datum};

use super::bound;
use crate::create::choose_name;

/// A tiny step must not fill the memory with tables.
const MAX_PARTITIONS: usize = 32_767;

pub async fn create_all(
    backend: &Rc<Backend>,
    parent: &Arc<Relation>,
    written: &ast::NewTable,
    list: &ast::ClassicPartitions,
) -> Result<()> {
    let at = list.at;
    if !backend.engine.has_segments() {
        return Err(error!(SYNTAX_ERROR, "syntax error at or near \"(\"").at(at));
    }
    let keys = parent.partition_key().filter(|it| it.strategy == Strategy::Range).map(|it| &it.keys[..]);
    let Some([key @ Expr { kind: ExprKind::Var(var), .. }]) = keys else {
        bail!(INVALID_TABLE_DEFINITION, "START and END need a range partition key of one column");
    };
    let mut steps = Vec::new();
    for range in &list.ranges {
        add_steps(backend, parent, (key, var.column), range, &mut steps).await?;
    }
    let schema = Some(backend.catalog().name_of(parent.schema).to_string());
    let beside = |name| QualifiedName { database: None, schema: schema.clone(), name, at };
    let literal = |value: &Datum| -> Result<Vec<ast::Expr>> {
        let text = key.ty.to_text(value, backend.as_ref())?;
        Ok(vec![ast::Expr { kind: ast::ExprKind::Literal(ast::Literal::String(text)), at }])
    };
    for (number, (from, to)) in (1..).zip(&steps) {
        let name = beside(choose_name(&parent.name, &[], &format!("1_prt_{number}"), |_| false));
        let values = ast::BoundValues::Range { from: literal(from)?, to: literal(to)? };
        let statement = ast::CreateTable {
            table: ast::NewTable { name, if_not_exists: false, distributed: None, ..written.clone() },
            of_type: None,
            elements: Vec::new(),
            parents: vec![beside(parent.name.to_string())],
            bound: Some(ast::PartitionBound { values, at }),
            key: None,
            foreign: None,
        };
        backend.proc.breathe().await?;
        Box::pin(crate::table::create(backend, &statement)).await?;
    }
    Ok(())
}

/// Adds the lower and upper bound of each step. The last step stops at `END`.
async fn add_steps(
    backend: &Rc<Backend>,
    parent: &Arc<Relation>,
    (key, column): (&Expr, usize),
    range: &ast::ClassicRange,
    steps: &mut Vec<(Datum, Datum)>,
) -> Result<()> {
    let mut from = bound::value(backend, parent, key, &range.start).await?;
    let end = bound::value(backend, parent, key, &range.end).await?;
    if from.non_null().is_none() || end.non_null().is_none() {
        bail!(INVALID_OBJECT_DEFINITION, "cannot specify NULL in range bound");
    }
    if let Some(every) = &range.every {
        let next = successor(backend, parent, (key, column), every)?;
        let mut row = vec![Datum::Null; parent.columns.len()];
        while from < end {
            row[column] = from.clone();
            let to = next.eval(backend, 0, &row).await?;
            if to.non_null().is_none_or(|to| *to <= from) {
                return Err(error!(INVALID_OBJECT_DEFINITION, "EVERY must advance the bound").at(every.start()));
            }
            if to >= end {
                break;
            }
            steps.push((std::mem::replace(&mut from, to.clone()), to));
            if steps.len() >= MAX_PARTITIONS {
                bail!(PROGRAM_LIMIT_EXCEEDED, "EVERY would make more than {MAX_PARTITIONS} partitions");
            }
        }
    }
    steps.push((from, end));
    Ok(())
}

/// Binds `column + every`, in the column's type.
fn successor(
    backend: &Backend,
    parent: &Arc<Relation>,
    (key, column): (&Expr, usize),
    every: &ast::Expr,
) -> Result<RowExpressions> {
    // The step alone may name no column.
    bind::standalone(backend, every, None, Clause::PartitionBound)?;
    let at = every.start();
    let left = ast::Expr { kind: ast::ExprKind::Column(vec![parent.columns[column].name.to_string()]), at };
    let op = ast::Operator { schema: None, name: "+".into() };
    let kind = ast::ExprKind::Operator { op, left: Some(left.into()), right: every.clone().into() };
    let sum = bind::standalone(backend, &ast::Expr { kind, at }, Some(parent), Clause::PartitionKey)?;
    match bind::cast(backend, sum, key.ty, key.typmod, Coercion::Assignment)? {
        Some(next) => RowExpressions::new(backend, vec![next]),
        None => Err(error!(DATATYPE_MISMATCH, "EVERY does not give a value of type {}", key.ty).at(at)),
    }
}

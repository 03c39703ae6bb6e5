//! A statement that rules have turned into several queries, or into none, or into another command.
//!
//! It goes the way of any statement as an empty query that carries the others. Those run in turn, under one snapshot.
//! Each sees what the earlier ones have changed.

use std::rc::Rc;

use tuplock_analyze::rewrite::rules::{self, Origin};
use tuplock_analyze::{Analysis, Stop};
use tuplock_backend::{Backend, ReadView, Reply, notify};
use tuplock_base::{Result, bail};
use tuplock_catalog::RuleAction;
use tuplock_catalog::tree::{From, Query};
use tuplock_types::Datum;

use super::{Analyzed, Planned};
use crate::Cursor;

#[derive(Clone)]
pub struct Products<Q> {
    pub actions: Vec<RuleAction<Q>>,
    origins: Vec<Origin>,
    /// The command that was written.
    verb: &'static str,
    /// The query whose rows and count are those of the statement.
    pub(super) tagged: Option<usize>,
}

/// A plan, and the query that `EXPLAIN` needs beside it.
pub type PlannedProduct = (Rc<Planned>, Query);

impl Analyzed {
    pub(super) fn with_rules(analysis: &mut Analysis<'_>, query: Query) -> Result<Analyzed, Stop> {
        let verb_of = |query: &Query| query.modify().map_or("SELECT", |it| it.action.verb());
        let (verb, all) = (verb_of(&query), rules::apply(analysis, query)?);
        let stands_in = |it: &rules::Product| it.origin != Origin::Also && it.action.query().map(verb_of) == Some(verb);
        let tagged =
            all.iter().position(|it| it.origin == Origin::Statement).or_else(|| all.iter().rposition(stands_in));
        let mut products =
            Products { actions: Vec::new(), origins: all.iter().map(|it| it.origin).collect(), verb, tagged };
        let mut locks = std::mem::take(&mut analysis.locks);
        for product in all {
            products.actions.push(match product.action {
                RuleAction::Query(query) => {
                    let mut analyzed = Analyzed::new(analysis, query)?;
                    locks.append(&mut analyzed.locks);
                    analyzed.requirements =
                        product.requirements.iter().chain(&*analyzed.requirements).cloned().collect();
                    RuleAction::Query(analyzed)
                }
                RuleAction::Notify { channel, payload } => RuleAction::Notify { channel, payload },
            });
        }
        if let ([RuleAction::Query(only)], Some(_)) = (&products.actions[..], tagged) {
            return Ok(Analyzed { locks, ..only.clone() });
        }
        let fields = tagged.and_then(|it| products.actions[it].query()?.fields());
        let empty = Query::new(analysis.new_source(), From::Nothing, Vec::new());
        Ok(Analyzed { fields, locks, products: Some(Box::new(products)), ..Analyzed::new(analysis, empty)? })
    }

    /// The statement's query, and those that rules have made of it.
    pub(super) fn queries(&self) -> impl Iterator<Item = &Query> {
        let products = self.products.iter().flat_map(|it| &it.actions).filter_map(RuleAction::query);
        [self].into_iter().chain(products).map(|it| &it.query)
    }

    /// Returns the one query that `COPY` can run.
    pub fn for_copy(self) -> Result<Analyzed> {
        let Some(products) = &self.products else { return Ok(self) };
        match &products.actions[..] {
            [RuleAction::Query(only)] => Ok(only.clone()),
            [_] => bail!(FEATURE_NOT_SUPPORTED, "COPY query must not be a utility command"),
            _ => Err(rules::not_single(&products.origins, "COPY")),
        }
    }

    pub(super) async fn plan_products(
        self,
        products: Products<Analyzed>,
        backend: &Backend,
        view: &ReadView,
    ) -> Result<Planned> {
        let Products { actions: analyzed, origins, verb, tagged } = products;
        let (mut whole, mut actions) = (self.plan_without_index_locks(backend)?, Vec::new());
        for action in analyzed {
            actions.push(match action {
                RuleAction::Query(it) => {
                    let (query, planned) = (it.query.clone(), Box::pin(it.plan_in(backend, view)).await?);
                    whole.locks.extend(&planned.locks);
                    whole.relations += planned.relations;
                    RuleAction::Query((Rc::new(planned), query))
                }
                RuleAction::Notify { channel, payload } => RuleAction::Notify { channel, payload },
            });
        }
        Ok(Planned {
            verb,
            modifies: true,
            products: Some(Rc::new(Products { actions, origins, verb, tagged })),
            ..whole
        })
    }
}

/// One run of all the queries.
pub struct RunningProducts {
    backend: Rc<Backend>,
    products: Rc<Products<PlannedProduct>>,
    parameters: Vec<Datum>,
    view: ReadView,
    /// The client also gets the rows of the queries that do not stand for the statement.
    pub shows_all_rows: bool,
    /// The statement's rows, once all has run.
    rows: Option<std::vec::IntoIter<Vec<Datum>>>,
}

impl RunningProducts {
    pub(super) fn new(
        backend: &Rc<Backend>,
        products: &Rc<Products<PlannedProduct>>,
        parameters: Vec<Datum>,
        view: ReadView,
    ) -> RunningProducts {
        let (backend, products) = (backend.clone(), products.clone());
        RunningProducts { backend, products, parameters, view, shows_all_rows: false, rows: None }
    }

    pub async fn next(&mut self, row: &mut Vec<Datum>) -> Result<bool> {
        if self.rows.is_none() {
            self.rows = Some(self.run().await?.into_iter());
        }
        Ok(self.rows.as_mut().and_then(Iterator::next).map(|next| *row = next).is_some())
    }

    async fn run(&self) -> Result<Vec<Vec<Datum>>> {
        let (backend, mut rows) = (&self.backend, Vec::new());
        for (position, action) in self.products.actions.iter().enumerate() {
            let planned = match action {
                RuleAction::Query((planned, _)) => planned,
                RuleAction::Notify { channel, payload } => {
                    notify::notify(backend, channel, payload)?;
                    continue;
                }
            };
            backend.xact.next_command()?;
            let view =
                ReadView { snapshot: self.view.snapshot.at_command(backend.xact.command()), ..self.view.clone() };
            let running = planned.start_in(backend, self.parameters.clone(), view)?;
            if self.products.tagged == Some(position) {
                rows = Box::pin(running.collect()).await?;
                continue;
            }
            let mut cursor = Cursor::of_running(planned, running);
            if let Some(fields) = planned.fields.as_ref().filter(|_| self.shows_all_rows) {
                backend.stream(Reply::Columns(fields, &[])).await?;
                Box::pin(cursor.fetch(backend, &[], None)).await?;
            }
            Box::pin(cursor.finish()).await?;
        }
        Ok(rows)
    }
}

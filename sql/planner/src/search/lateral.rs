//! Which relations read the rows of which others, as `LATERAL` allows.

use super::level::{Level, Placed};
use crate::relids::Relids;
use tuplock_catalog::tree::Node;

impl Level<'_> {
    pub(super) fn need_lateral_columns(&mut self) {
        for relation in self.all.iter() {
            for column in self.bases[relation].lateral_columns.clone() {
                self.need(&column, Some(Relids::of(relation)));
            }
        }
    }

    /// Works out which relations must wait for the rows of which others, once the placeholders have their places.
    pub(super) fn link_lateral_relations(&mut self) {
        for position in 0..self.placeholders.len() {
            let Placed { placeholder, at, lateral, .. } = &self.placeholders[position];
            let (expr, at, lateral) = (placeholder.expr.clone(), *at, *lateral);
            self.need(&expr, Some(at));
            at.iter().for_each(|relation| self.bases[relation].direct_lateral |= lateral);
            if let Some(relation) = at.only().filter(|_| !lateral.is_empty()) {
                let mut columns = Vec::new();
                self.each_column(Node::Expr(&expr), &mut |it| columns.push(it.clone()));
                columns.retain(|it| self.relids(it).overlaps(lateral));
                self.bases[relation].lateral_columns.extend(columns);
            }
        }
        for relation in self.all.iter() {
            let named: Relids = self.bases[relation].lateral_columns.iter().map(|it| self.relids(it)).collect();
            let base = &mut self.bases[relation];
            base.direct_lateral |= named;
            base.lateral = base.direct_lateral;
        }
        if self.bases.iter().all(|it| it.lateral.is_empty()) {
            return;
        }
        for middle in self.all.iter() {
            let further = self.bases[middle].lateral;
            self.bases.iter_mut().filter(|it| it.lateral.contains(middle)).for_each(|it| it.lateral |= further);
        }
        for reader in self.all.iter() {
            self.bases[reader].lateral.iter().for_each(|it| self.bases[it].lateral_readers |= Relids::of(reader));
        }
    }

    /// Returns the relations outside `relids` whose rows they read.
    pub(super) fn lateral_of(&self, relids: Relids) -> Relids {
        relids.iter().map(|it| self.bases[it].lateral).collect::<Relids>() - relids
    }
}

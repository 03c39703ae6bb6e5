//! Counts the rows and pages of a scan, for the statistics views.

use tuplock_base::Oid;
use tuplock_catalog::Metric;

use crate::backend::Backend;

/// Counts a scan when that ends, however it does.
pub struct Counted<'a> {
    backend: &'a Backend,
    relation: Oid,
    pub rows: i64,
    pub pages: i64,
}

impl Counted<'_> {
    pub fn scan(backend: &Backend, relation: Oid) -> Counted<'_> {
        Counted { backend, relation, rows: 0, pages: 0 }
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.backend.session.count(self.relation, Metric::Scan, self.rows);
        if self.pages > 0 {
            self.backend.session.count(self.relation, Metric::Pages, self.pages);
        }
    }
}

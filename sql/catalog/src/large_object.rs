//! Large objects. Each is one object of the catalog, which gives it transactions, snapshots and a place in the log.

use std::sync::Arc;

use imbl::OrdMap;
use tuplock_base::{Error, Oid, error};

use crate::{Acl, Catalog, Namespace, Object};

/// PostgreSQL's `LOBLKSIZE`.
pub const PAGE_BYTES: u64 = 2048;
pub const MAX_BYTES: u64 = i32::MAX as u64 * PAGE_BYTES;

#[derive(Clone)]
pub struct LargeObject {
    pub oid: Oid,
    /// The number by which users know it. They may choose one that is the oid of something else.
    pub name: String,
    pub owner: Oid,
    pub acl: Acl,
    pub pages: Pages,
    pub comment: Option<String>,
}

/// The bytes of a large object. What no page holds reads as zeros.
#[derive(Clone, Default)]
pub struct Pages(pub OrdMap<u32, Arc<[u8]>>);

pub fn missing(number: Oid) -> Error {
    error!(UNDEFINED_OBJECT, "large object {number} does not exist")
}

impl Pages {
    pub fn size(&self) -> u64 {
        self.0.get_max().map_or(0, |(number, page)| u64::from(*number) * PAGE_BYTES + page.len() as u64)
    }

    /// Reads a range that is within the size.
    pub fn read(&self, start: u64, length: usize) -> Vec<u8> {
        let (mut bytes, end) = (vec![0; length], start + length as u64);
        for (number, page) in self.0.range((start / PAGE_BYTES) as u32..=(end / PAGE_BYTES) as u32) {
            let first = u64::from(*number) * PAGE_BYTES;
            let (from, to) = (start.max(first), end.min(first + page.len() as u64));
            if from < to {
                let own = &page[(from - first) as usize..(to - first) as usize];
                bytes[(from - start) as usize..][..own.len()].copy_from_slice(own);
            }
        }
        bytes
    }

    pub fn write(&mut self, mut start: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let offset = (start % PAGE_BYTES) as usize;
            let (own, rest) = bytes.split_at(bytes.len().min(PAGE_BYTES as usize - offset));
            self.edit_page(start, |page| {
                page.resize(page.len().max(offset + own.len()), 0);
                page[offset..][..own.len()].copy_from_slice(own);
            });
            (start, bytes) = (start + own.len() as u64, rest);
        }
    }

    pub fn truncate(&mut self, size: u64) {
        self.edit_page(size, |page| page.resize((size % PAGE_BYTES) as usize, 0));
        while let Some(last) = self.0.get_max().map(|it| it.0).filter(|it| u64::from(*it) > size / PAGE_BYTES) {
            self.0.remove(&last);
        }
    }

    fn edit_page(&mut self, offset: u64, edit: impl FnOnce(&mut Vec<u8>)) {
        let number = (offset / PAGE_BYTES) as u32;
        let mut page = self.0.get(&number).map(|it| it.to_vec()).unwrap_or_default();
        edit(&mut page);
        self.0.insert(number, page.into());
    }
}

impl Object {
    /// The oid under which the system catalogs list it.
    pub fn listed_oid(&self) -> Oid {
        self.as_large_object().and_then(|it| it.name.parse().ok()).map_or(self.oid(), Oid)
    }
}

impl Catalog {
    pub fn large_object(&self, number: Oid) -> Option<&Object> {
        self.get(*self.local.by_name.get(&Namespace::LargeObjects)?.get(&*number.to_string())?)
    }
}

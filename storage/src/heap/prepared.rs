//! A prepared transaction's part of a heap in a data directory: the tuples that it inserted, changed or locked.
//!
//! Each is an entry in the transaction's own space. The value is the store, the tid, the tid of the next version and the
//! xid of the claim, in 8 bytes each and 0 for none; a byte for the claim's status and one that is 1 if the tuple is new;
//! and then the tuple as a row is stored, with no values unless it is new.

use tuplock_base::{CommandId, Result, Tid, Xid, error};

use super::durable::{read_row, stored_header};
use super::stats::RowChange;
use super::tuple::{Hint, Successor, Tuple};
use super::xmax::Claims;
use super::{Heap, Visibility};
use crate::durable::{Batch, Kind, Space, id_of, tid_of};
use crate::xact::Fate;
use crate::{Holdings, Member, MemberStatus, StoreId, Xact};

/// This bit is set in the ids of entries that others add, which keeps them apart from those numbered at the prepare.
const INHERITED: u64 = 1 << 63;

pub struct PreparedTuple<'a> {
    pub store: StoreId,
    tid: Tid,
    successor: Option<Tid>,
    claim: Option<Member>,
    tuple: Tuple,
    /// Only a new tuple has its values stored.
    bytes: Option<&'a [u8]>,
}

impl<'a> PreparedTuple<'a> {
    pub fn read(value: &'a [u8]) -> Result<PreparedTuple<'a>> {
        let read = || {
            let (numbers, rest) = value.split_first_chunk::<32>()?;
            let [store, tid, successor, xid] = std::array::from_fn(|n| u64::from_le_bytes(numbers.as_chunks().0[n]));
            let (&[status, is_new], row) = rest.split_first_chunk()?;
            let (tid, tuple, bytes) = read_row(tid, row)?;
            let claim = Some(Member { xid: Xid(xid), status: MemberStatus::numbered(status)? }).filter(|_| xid != 0);
            let (successor, bytes) = (tid_of(successor).filter(|_| successor != 0), (is_new == 1).then_some(bytes));
            Some(PreparedTuple { store: StoreId(store), tid, successor, claim, tuple, bytes })
        };
        read().ok_or_else(|| error!(DATA_CORRUPTED, "a prepared transaction has an invalid row"))
    }

    fn put(&self, changes: &mut Batch, space: Space, id: u64) {
        let PreparedTuple { store, tid, successor, claim, tuple, bytes } = self;
        let numbers = [store.0, id_of(*tid), successor.map_or(0, id_of), claim.map_or(0, |it| it.xid.0)];
        let flags = [claim.map_or(0, |it| it.status as u8), bytes.is_some().into()];
        let numbers = numbers.map(u64::to_le_bytes);
        changes.put(space, id, &[numbers.as_flattened(), &flags, &stored_header(tuple), bytes.unwrap_or_default()]);
    }
}

impl Xact {
    pub fn prepared_rows(&self, xid: Xid) -> Space {
        Space { kind: Kind::PreparedRows, ..self.node().rows_of(StoreId(xid.0)) }
    }
}

/// Joins the claims of this transaction and its subtransactions, under the xid that updated the tuple if any did.
fn our_claim(xact: &Xact, tuple: &Tuple) -> Option<Member> {
    let claims = Claims::on(tuple, xact);
    let ours = claims.iter().filter(|claim| claim.fate == Fate::Ours).map(|claim| claim.member);
    ours.reduce(|a, b| Member {
        xid: if b.status.is_update() { b.xid } else { a.xid },
        status: a.status.join(b.status),
    })
}

impl Heap {
    /// Adds the tuples of the transaction that is being prepared, numbering them on from `count`. Row locks are recorded
    /// nowhere but in the tuples, so this reads the whole heap.
    pub async fn dump_prepared(&self, xact: &Xact, own: &Holdings, changes: &mut Batch, count: &mut u64) -> Result<()> {
        let (space, is_own_heap) = (xact.prepared_rows(own.xid), own.created.contains(&self.id));
        for number in 0..self.page_count() {
            xact.proc().breathe().await?;
            let page = self.pages.read(xact, number);
            for (item, tuple) in page.tuples() {
                let (is_new, claim) = match is_own_heap {
                    true => (tuple.is_visible(xact, Visibility::Now), None),
                    false => (xact.is_ours(tuple.xmin) && !tuple.has(Hint::XminAborted), our_claim(xact, tuple)),
                };
                if is_new || claim.is_some() {
                    let (tid, bytes) = (Tid { page: number, item }, is_new.then(|| page.bytes(tuple)));
                    let successor = tuple.successor().filter(|_| claim.is_some_and(|it| it.status.is_update()));
                    *count += 1;
                    PreparedTuple { store: self.id, tid, successor, claim, tuple: tuple.clone(), bytes }
                        .put(changes, space, *count);
                    self.log_inherited(xact, tid, tuple, changes);
                }
            }
        }
        Ok(())
    }

    /// A new version inherits the locks on the old one. Those of prepared transactions must outlive a restart there too.
    pub(super) fn log_inherited(&self, xact: &Xact, tid: Tid, tuple: &Tuple, changes: &mut Batch) {
        for member in tuple.xmax().into_iter().flat_map(|xmax| xmax.members(xact)) {
            let prepared = xact.node().procs.read(xact.proc()).prepared_top_of(member.xid);
            if let Some(xid) = prepared.filter(|&xid| !xact.is_ours(xid)) {
                let (claim, id) = (Some(member), INHERITED | xact.node().new_store_id().0);
                PreparedTuple { store: self.id, tid, successor: None, claim, tuple: tuple.clone(), bytes: None }.put(
                    changes,
                    xact.prepared_rows(xid),
                    id,
                );
            }
        }
    }

    /// Puts back the tuple if it is new. All tuples come before any claim, since one may be on another's tuple.
    pub fn restore_prepared_tuple(&self, xact: &Xact, stored: &PreparedTuple<'_>) -> Result<()> {
        let PreparedTuple { tid, tuple, bytes: Some(bytes), .. } = stored else { return Ok(()) };
        // A heap that the transaction has rewritten also has the rows of others.
        let is_ours = xact.is_ours(tuple.xmin);
        let mut restored =
            if is_ours { Tuple::new(tuple.xmin, CommandId::default(), tuple.size) } else { tuple.clone() };
        restored.root = tuple.root;
        self.put_back(xact, *tid, restored, bytes)?;
        // Of a heap that the transaction has created, only the last version of each row is stored.
        if xact.has_just_created(self.id) {
            self.put_back_root(xact, *tid)?;
        }
        self.log_insert(xact, *tid, tuple, bytes);
        self.count(xact, RowChange::Insert);
        Ok(())
    }

    /// A version that was only locked may have been replaced since, and its place taken by another.
    pub fn restore_prepared_claim(&self, xact: &Xact, stored: &PreparedTuple<'_>) {
        xact.top_xid().into_iter().for_each(|xid| self.mark_needed(xid));
        let PreparedTuple { tid, successor, claim: Some(member), .. } = *stored else { return };
        let Some(mut page) = self.pages.contains(tid.page).then(|| self.pages.write(xact, tid.page)) else { return };
        let Some(tuple) = page.tuple(tid.item).filter(|it| it.xmin == stored.tuple.xmin) else { return };
        let xmax = Claims::on(tuple, xact).with(xact, member);
        if member.status.is_update() {
            let is_heap_only =
                |next: Tid| next.page == tid.page && page.tuple(next.item).is_some_and(Tuple::is_heap_only);
            let link = |next| if is_heap_only(next) { Successor::HeapOnly(next) } else { Successor::Indexed(next) };
            let successor = successor.map(link);
            page.retire(tid.item, xmax, (member.xid, CommandId::default()), successor);
            self.log_delete(xact, tid);
            self.count(xact, RowChange::Delete);
        } else {
            page.lock(tid.item, xmax);
        }
    }
}

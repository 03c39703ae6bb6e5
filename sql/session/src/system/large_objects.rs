//! The functions and catalogs of large objects.

use std::cell::RefCell;
use std::sync::Arc;

use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Error, Oid, Result, VirtualXid, bail, error, memory};
use tuplock_catalog::default_privileges::Class;
use tuplock_catalog::large_object::{LargeObject, MAX_BYTES, PAGE_BYTES, Pages, missing};
use tuplock_catalog::privileges::PUBLIC;
use tuplock_catalog::{Catalog, Grant, Grants, Object, Part, Privileges, locks};
use tuplock_commands::{address, initial_privileges, role_lookup};
use tuplock_executor::active::catalog_of_statement;

use tuplock_types::Datum;

use super::catalogs::acl_items::acl;

/// The flags of `lo_open`.
const WRITE: i64 = 0x20000;
const READ: i64 = 0x40000;
/// The size of the largest `bytea`.
const MAX_READ: u64 = (1 << 30) - 5;

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "lo_creat"(INT4) -> OID = waits |backend, _| create(backend, Oid::INVALID, "lo_creat()").await?;
    "lo_create"(OID) -> OID = waits |backend, args| create(backend, args[0].as_oid(), "lo_create()").await?;
    "lo_unlink"(OID) -> INT4 = waits |backend, args| unlink(backend, args[0].as_oid()).await.map(|()| 1)?;
    "lo_from_bytea"(OID, BYTEA) -> OID = waits |backend, args| {
        let number = create(backend, args[0].as_oid(), "lo_from_bytea()").await?;
        Handle::open(backend, number, WRITE)?.write(backend, args[1].as_bytes()).await.map(|_| number)?
    };
    "lo_get"(OID) -> BYTEA = |backend, args| Handle::open(backend, args[0].as_oid(), READ)?.read(backend, u64::MAX)?;
    "lo_get"(OID, INT8, INT4) -> BYTEA = |backend, args| {
        let length = u64::try_from(args[2].as_int());
        let length = length.map_err(|_| error!(INVALID_PARAMETER_VALUE, "requested length cannot be negative"))?;
        Handle::open(backend, args[0].as_oid(), READ)?.at(args[1].as_int())?.read(backend, length)?
    };
    "lo_put"(OID, INT8, BYTEA) -> VOID = waits |backend, args| {
        backend.require_writable("lo_put()")?;
        let handle = Handle::open(backend, args[0].as_oid(), WRITE)?.at(args[1].as_int())?;
        handle.write(backend, args[2].as_bytes()).await.map(|_| Datum::Void)?
    };
    "lo_open"(OID, INT4) -> INT4 = |backend, args| open(backend, args[0].as_oid(), args[1].as_int())?;
    "lo_close"(INT4) -> INT4 = |backend, args| handle(backend, &args[0]).map(|_| keep(backend, &args[0], None)).map(|()| 0)?;
    "loread"(INT4, INT4) -> BYTEA = |backend, args| {
        let own = handle(backend, &args[0])?;
        let bytes = own.read(backend, args[1].as_int().max(0) as u64)?;
        keep(backend, &args[0], Some(Handle { position: own.position + bytes.len() as u64, ..own }));
        bytes
    };
    "lowrite"(INT4, BYTEA) -> INT4 = waits |backend, args| {
        let moved = writable(backend, &args[0], "lowrite()")?.write(backend, args[1].as_bytes()).await?;
        keep(backend, &args[0], Some(moved));
        args[1].as_bytes().len() as i64
    };
    "lo_lseek"(INT4, INT4, INT4) -> INT4 = |backend, args| narrow(seek(backend, args)?, "lo_lseek", &args[0])?;
    "lo_lseek64"(INT4, INT8, INT4) -> INT8 = |backend, args| seek(backend, args)? as i64;
    "lo_tell"(INT4) -> INT4 = |backend, args| narrow(handle(backend, &args[0])?.position, "lo_tell", &args[0])?;
    "lo_tell64"(INT4) -> INT8 = |backend, args| handle(backend, &args[0])?.position as i64;
    "lo_truncate"(INT4, INT4) -> INT4 = waits |backend, args| truncate(backend, args, "lo_truncate()").await?;
    "lo_truncate64"(INT4, INT8) -> INT4 = waits |backend, args| truncate(backend, args, "lo_truncate64()").await?;
    "lo_import"(TEXT) -> OID = |backend, _| refuse_file(backend, "lo_import")?;
    "lo_import"(TEXT, OID) -> OID = |backend, _| refuse_file(backend, "lo_import")?;
    "lo_export"(OID, TEXT) -> INT4 = |backend, _| refuse_file(backend, "lo_export")?;
};

relation! { PG_LARGEOBJECT_METADATA = table pg_largeobject_metadata 2995, |search, catalog|
    for (number, it) in search.objects().filter_map(numbered) => {
        oid: OID by Itself = number, lomowner: OID = it.owner, lomacl: ACLITEM_ARRAY = acl(catalog, &it.acl),
    }
}

relation! { PG_LARGEOBJECT = table pg_largeobject 2613, |search, _|
    for (number, (position, page)) in search.objects().filter_map(numbered)
        .flat_map(|(number, it)| it.pages.0.iter().map(move |page| (number, page))) => {
        loid: OID by Itself = number, pageno: INT4 = i64::from(*position), data: BYTEA = page.to_vec(),
    }
}

fn numbered(object: &Object) -> Option<(Oid, &Arc<LargeObject>)> {
    Some((object.listed_oid(), object.as_large_object()?))
}

/// An open large object.
#[derive(Clone)]
struct Handle {
    number: Oid,
    position: u64,
    /// A handle that only reads keeps the bytes that its statement saw. One that may write sees the latest.
    seen: Option<Pages>,
}

/// The handles by their descriptors. They last until the transaction that opened them ends.
#[derive(Default)]
struct Descriptors(RefCell<(Option<VirtualXid>, Vec<Option<Handle>>)>);

fn with_handles<T>(backend: &Backend, work: impl FnOnce(&mut Vec<Option<Handle>>) -> T) -> T {
    let (transaction, handles) = &mut *backend.attached.get::<Descriptors>().0.borrow_mut();
    if transaction.replace(backend.xact.virtual_xid()) != *transaction {
        handles.clear();
    }
    work(handles)
}

fn handle(backend: &Backend, descriptor: &Datum) -> Result<Handle> {
    let descriptor = descriptor.as_int();
    let found = with_handles(backend, |all| all.get(usize::try_from(descriptor).ok()?)?.clone());
    found.ok_or_else(|| error!(UNDEFINED_OBJECT, "invalid large-object descriptor: {descriptor}"))
}

/// Replaces the handle of a valid descriptor.
fn keep(backend: &Backend, descriptor: &Datum, handle: Option<Handle>) {
    with_handles(backend, |all| all.get_mut(descriptor.as_int() as usize).map(|it| *it = handle));
}

fn writable(backend: &Backend, descriptor: &Datum, function: &str) -> Result<Handle> {
    backend.require_writable(function)?;
    let own = handle(backend, descriptor)?;
    if own.seen.is_some() {
        let descriptor = descriptor.as_int();
        bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "large object descriptor {descriptor} was not opened for writing");
    }
    Ok(own)
}

pub fn grants<'a>(backend: &Backend, catalog: &'a Catalog, object: &Object) -> Grants<'a> {
    let mut grants = Grants::of(catalog, object);
    if backend.session.settings.values().lo_compat_privileges {
        grants.list.push(Grant::plain(PUBLIC, grants.owner, Privileges::OF_LARGE_OBJECT));
    }
    grants
}

fn latest(backend: &Backend, number: Oid) -> Result<Arc<LargeObject>> {
    backend.catalog().large_object(number).and_then(Object::as_large_object).cloned().ok_or_else(|| missing(number))
}

impl Handle {
    fn open(backend: &Backend, number: Oid, flags: i64) -> Result<Handle> {
        let (catalog, wanted) = match flags {
            _ if flags & WRITE != 0 => (backend.catalog(), Privileges::OF_LARGE_OBJECT),
            _ if flags & READ != 0 => (catalog_of_statement(backend), Privileges::SELECT),
            _ => bail!(INVALID_PARAMETER_VALUE, "invalid flags for opening a large object: {flags}"),
        };
        let object = catalog.large_object(number).ok_or_else(|| missing(number))?;
        if !grants(backend, &catalog, object).held_by(backend.current_user()).contains(wanted) {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied for large object {number}");
        }
        let seen = object.as_large_object().filter(|_| flags & WRITE == 0).map(|it| it.pages.clone());
        Ok(Handle { number, position: 0, seen })
    }

    fn at(self, position: i64) -> Result<Handle> {
        match u64::try_from(position) {
            Ok(position @ ..=MAX_BYTES) => Ok(Handle { position, ..self }),
            _ => bail!(INVALID_PARAMETER_VALUE, "invalid large object seek target: {position}"),
        }
    }

    fn pages(&self, backend: &Backend) -> Result<Pages> {
        self.seen.clone().map_or_else(|| Ok(latest(backend, self.number)?.pages.clone()), Ok)
    }

    fn read(&self, backend: &Backend, length: u64) -> Result<Vec<u8>> {
        let pages = self.pages(backend)?;
        let length = length.min(pages.size().saturating_sub(self.position));
        if length > MAX_READ {
            bail!(PROGRAM_LIMIT_EXCEEDED, "large object read request is too large");
        }
        memory::require_room(length as usize)?;
        Ok(pages.read(self.position, length as usize))
    }

    /// Returns the handle at its new position.
    async fn write(self, backend: &Backend, bytes: &[u8]) -> Result<Handle> {
        let end = self.position + bytes.len() as u64;
        if end > MAX_BYTES {
            bail!(INVALID_PARAMETER_VALUE, "invalid large object write request size: {}", bytes.len());
        }
        let (start, bytes) = (self.position, bytes.to_vec());
        self.edit(backend, start, move |pages| pages.write(start, &bytes)).await?;
        Ok(Handle { position: end, ..self })
    }

    /// Two transactions that start a change in the same page meet there, as on its row in `pg_largeobject`.
    async fn edit(&self, backend: &Backend, offset: u64, edit: impl Fn(&mut Pages) + 'static) -> Result<()> {
        let (oid, part) = (latest(backend, self.number)?.oid, Part::Column((offset / PAGE_BYTES) as usize));
        backend.editor().edit(oid, part, move |it: &mut LargeObject| edit(&mut it.pages)).await
    }
}

async fn create(backend: &Backend, number: Oid, function: &str) -> Result<Oid> {
    backend.require_writable(function)?;
    if backend.engine.has_segments() {
        return Err(Error::unsupported("a large object with segments"));
    }
    let (mut oid, owner) = (backend.engine.new_oid(), backend.current_user());
    while backend.catalog().large_object(oid).is_some() {
        oid = backend.engine.new_oid();
    }
    let number = if number == Oid::INVALID { oid } else { number };
    let acl = initial_privileges::for_new(backend, Class::LargeObjects, owner, None).await?;
    let object = LargeObject { oid, name: number.to_string(), owner, acl, pages: Pages::default(), comment: None };
    backend.editor().create(object).await?;
    role_lookup::depend_on(backend, [owner]).await.map(|()| number)
}

async fn unlink(backend: &Backend, number: Oid) -> Result<()> {
    backend.require_writable("lo_unlink()")?;
    let owner = latest(backend, number)?.owner;
    let is_open_to_all = backend.session.settings.values().lo_compat_privileges;
    if !is_open_to_all && !backend.catalog().has_privileges_of(backend.current_user(), owner) {
        bail!(INSUFFICIENT_PRIVILEGE, "must be owner of large object {number}");
    }
    with_handles(backend, |all| all.iter_mut().for_each(|it| _ = it.take_if(|it| it.number == number)));
    let object = address::lock_large_object(backend, &number.to_string(), locks::DROP).await?;
    backend.editor().remove(object.oid()).await
}

fn open(backend: &Backend, number: Oid, flags: i64) -> Result<i64> {
    if flags & WRITE != 0 {
        backend.require_writable("lo_open(INV_WRITE)")?;
    }
    let handle = Handle::open(backend, number, flags)?;
    Ok(with_handles(backend, |all| {
        let free = all.iter().position(Option::is_none).unwrap_or(all.len());
        all.resize(all.len().max(free + 1), None);
        all[free] = Some(handle);
        free as i64
    }))
}

fn seek(backend: &Backend, args: &[Datum]) -> Result<u64> {
    let own = handle(backend, &args[0])?;
    let origin = match args[2].as_int() {
        0 => 0,
        1 => own.position,
        2 => own.pages(backend)?.size(),
        whence => bail!(INVALID_PARAMETER_VALUE, "invalid whence setting: {whence}"),
    };
    let moved = own.at((origin as i64).wrapping_add(args[1].as_int()))?;
    keep(backend, &args[0], Some(moved.clone()));
    Ok(moved.position)
}

fn narrow(position: u64, function: &str, descriptor: &Datum) -> Result<i32> {
    let descriptor = descriptor.as_int();
    i32::try_from(position).map_err(|_| {
        error!(NUMERIC_VALUE_OUT_OF_RANGE, "{function} result out of range for large-object descriptor {descriptor}")
    })
}

async fn truncate(backend: &Backend, args: &[Datum], function: &str) -> Result<i32> {
    let (own, size) = (writable(backend, &args[0], function)?, args[1].as_int());
    let Ok(size @ ..=MAX_BYTES) = u64::try_from(size) else {
        bail!(INVALID_PARAMETER_VALUE, "invalid large object truncation target: {size}");
    };
    own.edit(backend, size, move |pages| pages.truncate(size)).await.map(|()| 0)
}

fn refuse_file(backend: &Backend, function: &str) -> Result<Datum> {
    if !backend.is_superuser() {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied for function {function}");
    }
    Err(Error::unsupported("files on the server").hint(format!("Use the client's {function}.")))
}

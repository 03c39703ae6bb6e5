//! Checks values against the constraints of domains.
//!
//! A constraint may call a function that waits, so reading a value from its text checks nothing. Whatever makes a
//! value of a domain, or an array, a row or a range that holds one, sends it here afterwards.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use tuplock_analyze::sort_keys;
use tuplock_backend::Backend;
use tuplock_base::{Result, error};
use tuplock_catalog::ConstraintKind;
use tuplock_types::{Datum, Range, Type};

use super::RowExpressions;

/// The compiled constraints of the domains that a backend has met, as of one generation of its catalog.
#[derive(Default)]
pub struct DomainChecks(RefCell<BTreeMap<Type, Rc<Constraints>>>, Cell<u64>);

struct Constraints {
    not_null: bool,
    names: Vec<String>,
    tests: RowExpressions,
}

impl DomainChecks {
    #[inline]
    pub fn of(backend: &Backend) -> &DomainChecks {
        backend.attached.get()
    }

    pub async fn run(&self, backend: &Rc<Backend>, ty: Type, value: &Datum) -> Result<()> {
        if !ty.may_hold_domain() && ty != Type::RECORD {
            return Ok(());
        }
        self.inside(backend, value).await?;
        if let Some(subtype) = ty.range_type().and_then(Type::subtype) {
            let ranges = match value {
                Datum::Range(range) => std::slice::from_ref(&**range),
                Datum::Multirange(all) => all.ranges(),
                _ => &[],
            };
            for bound in ranges.iter().filter_map(Range::ends).flatten().filter(|it| !it.value.is_null()) {
                self.test(backend, subtype, &bound.value).await?;
            }
        }
        if ty.is_domain() { self.test(backend, ty, value).await } else { Ok(()) }
    }

    /// Checks the elements of an array, or the fields of a row.
    pub async fn inside(&self, backend: &Rc<Backend>, value: &Datum) -> Result<()> {
        let inner: Vec<(Type, &Datum)> = match value {
            Datum::Array(array) => array.values().iter().map(|it| (array.element(), it)).collect(),
            Datum::Record(record) => record.fields().iter().map(|it| it.ty).zip(record.values()).collect(),
            _ => Vec::new(),
        };
        for (ty, value) in inner.into_iter().filter(|(ty, _)| ty.may_hold_domain()) {
            Box::pin(self.run(backend, ty, value)).await?;
        }
        Ok(())
    }

    async fn test(&self, backend: &Rc<Backend>, ty: Type, value: &Datum) -> Result<()> {
        let generation = backend.catalog_generation();
        if self.1.replace(generation) != generation {
            self.0.take();
        }
        let known = self.0.borrow().get(&ty).cloned();
        let constraints = known.map_or_else(|| compile(backend, ty), Ok)?;
        self.0.borrow_mut().entry(ty).or_insert_with(|| constraints.clone());
        let mut fault = (constraints.not_null && value.is_null())
            .then(|| error!(NOT_NULL_VIOLATION, "domain {ty} does not allow null values"));
        for (position, name) in constraints.names.iter().enumerate() {
            let row = std::slice::from_ref(value);
            if fault.is_none() && Box::pin(constraints.tests.eval(backend, position, row)).await? == Datum::Bool(false)
            {
                let error = error!(CHECK_VIOLATION, "value for domain {ty} violates check constraint \"{name}\"");
                fault = Some(error.constraint(name));
            }
        }
        let Some(mut error) = fault else { return Ok(()) };
        let catalog = backend.catalog();
        if let Some((domain, _)) = catalog.domains(ty).next() {
            (error.schema, error.data_type) = (Some(catalog.name_of(domain.schema).into()), Some(domain.name.clone()));
        }
        Err(error)
    }
}

/// The innermost domain's constraints come first. Those of one domain are in the order of their names.
fn compile(backend: &Backend, ty: Type) -> Result<Rc<Constraints>> {
    let (catalog, mut not_null, mut checks) = (backend.catalog(), false, Vec::new());
    for (depth, (domain, _)) in catalog.domains(ty).enumerate() {
        for constraint in catalog.constraints(domain.oid) {
            match &constraint.kind {
                ConstraintKind::Check(test) => {
                    let tests = sort_keys::on_rows(&catalog, &*catalog.row_of(domain.oid)?, vec![test.clone()])?;
                    checks.extend(tests.into_iter().map(|test| (depth, constraint.name.clone(), test)));
                }
                _ => not_null = true,
            }
        }
    }
    checks.sort_by(|a, b| b.0.cmp(&a.0).then(a.1.cmp(&b.1)));
    let (names, tests) = checks.into_iter().map(|(_, name, test)| (name, test)).unzip();
    Ok(Rc::new(Constraints { not_null, names, tests: RowExpressions::new(backend, tests)? }))
}

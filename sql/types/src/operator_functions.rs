//! The functions by which PostgreSQL carries out its operators, such as `int4pl` for `+`. Schemas name them in the
//! definitions of aggregates and operators. Each is made from its operator when one is first asked for.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::{Builtin, Function, Signature, all_operators, oids};

static BY_NAME: LazyLock<BTreeMap<&'static str, Vec<Builtin>>> = LazyLock::new(|| {
    let (names, mut all) = (oids::operator_functions(), BTreeMap::<_, Vec<_>>::new());
    for operator in all_operators() {
        let Some(&name) = oids::operator(&operator.signature).and_then(|oid| names.get(&oid)) else { continue };
        let signature = Signature { name, ..operator.signature };
        let function = Builtin::Scalar(Function { signature, implementation: operator.implementation });
        let overloads = all.entry(name).or_default();
        let is_known = |it: &Builtin| matches!(it, Builtin::Scalar(it) if it.signature.args == signature.args);
        if !overloads.iter().any(is_known) && oids::function(&signature).is_some() {
            overloads.push(function);
        }
    }
    all
});

pub(crate) fn named(name: &str) -> &'static [Builtin] {
    BY_NAME.get(name).map_or(&[], Vec::as_slice)
}

pub fn operator_functions() -> impl Iterator<Item = &'static Builtin> {
    BY_NAME.values().flatten()
}

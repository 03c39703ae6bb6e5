//! `pg_aggregate`.

use tuplock_base::Oid;
use tuplock_catalog::aggregate::{Aggregate, AggregateKind, StateUse, Steps};
use tuplock_catalog::{Catalog, built_in_functions};
use tuplock_types::{Datum, Type};

use super::values::{count, letter};

relation! { PG_AGGREGATE = table pg_aggregate 2600, |_, catalog|
    for (oid, it) in all(catalog) => {
        aggfnoid: REGPROC = oid, aggkind: CHAR = letter(['n', 'o', 'h'][it.kind as usize]), aggnumdirectargs: INT2 = count(it.direct),
        aggtransfn: REGPROC = it.plain.transition, aggfinalfn: REGPROC = it.plain.finish.unwrap_or_default(),
        aggcombinefn: REGPROC = it.combine.unwrap_or_default(), aggserialfn: REGPROC = it.serialize.unwrap_or_default(),
        aggdeserialfn: REGPROC = it.deserialize.unwrap_or_default(), aggmtransfn: REGPROC = moving(&it, |it| it.transition),
        aggminvtransfn: REGPROC = moving(&it, |it| it.inverse.unwrap_or_default()),
        aggmfinalfn: REGPROC = moving(&it, |it| it.finish.unwrap_or_default()), aggfinalextra: BOOL = it.plain.finish_takes_extra,
        aggmfinalextra: BOOL = moving(&it, |it| it.finish_takes_extra), aggfinalmodify: CHAR = state_use(&it, Some(&it.plain)),
        aggmfinalmodify: CHAR = state_use(&it, it.moving.as_ref()), aggsortop: OID = it.sort_operator.unwrap_or_default(),
        aggtranstype: OID = it.plain.state.oid(), aggtransspace: INT4 = it.plain.space, aggmtranstype: OID = moving(&it, |it| it.state.oid()),
        aggmtransspace: INT4 = moving(&it, |it| it.space), agginitval: TEXT = it.plain.initial.clone(),
        aggminitval: TEXT = moving(&it, |it| it.initial.clone()),
    }
}

fn all(catalog: &Catalog) -> impl Iterator<Item = (Oid, Aggregate)> {
    // The steps of a built-in aggregate are not SQL functions here.
    let plain = Steps {
        state: Type::INTERNAL,
        space: 0,
        initial: None,
        transition: Oid::INVALID,
        inverse: None,
        finish: None,
        finish_takes_extra: false,
        finish_modifies: StateUse::ReadOnly,
    };
    let (kind, [combine, serialize, deserialize, sort_operator]) = (AggregateKind::Normal, [None; 4]);
    let opaque = Aggregate { kind, direct: 0, plain, moving: None, combine, serialize, deserialize, sort_operator };
    let built_in = built_in_functions::names(catalog).filter(|it| built_in_functions::is_aggregate(it.0));
    let users = catalog.local.iter().filter_map(|it| Some((it.oid(), it.as_function()?.as_aggregate()?.clone())));
    built_in.map(move |it| (it.0, opaque.clone())).chain(users)
}

fn moving<T: Default>(aggregate: &Aggregate, value: fn(&Steps) -> T) -> T {
    aggregate.moving.as_ref().map(value).unwrap_or_default()
}

fn state_use(aggregate: &Aggregate, steps: Option<&Steps>) -> Datum {
    let default = if aggregate.kind == AggregateKind::Normal { StateUse::ReadOnly } else { StateUse::ReadWrite };
    letter(['r', 's', 'w'][steps.map_or(default, |it| it.finish_modifies) as usize])
}

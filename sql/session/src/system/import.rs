//! The functions that import and clear the planner's statistics.

use tuplock_backend::SystemFunction;
use tuplock_backend::system::Body;
use tuplock_commands::maintenance::import;
use tuplock_types::{Datum, Signature, Type};

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_clear_relation_stats"(TEXT, TEXT) -> VOID .called_on_null() .named(&["schemaname", "relname"])
        = waits |backend, args| import::clear_relation(backend, args).await.map(|()| Datum::Void)?;
    "pg_clear_attribute_stats"(TEXT, TEXT, TEXT, BOOL) -> VOID .called_on_null()
        .named(&["schemaname", "relname", "attname", "inherited"])
        = waits |backend, args| import::clear_column(backend, args).await.map(|()| Datum::Void)?;
};

pub const FUNCTIONS_OF_PAIRS: &[SystemFunction] = &[
    SystemFunction {
        signature: of_pairs("pg_restore_relation_stats"),
        body: Body::Typed(|backend, types, args| {
            Box::pin(async move { import::restore_relation(backend, types, args).await.map(Datum::from) })
        }),
    },
    SystemFunction {
        signature: of_pairs("pg_restore_attribute_stats"),
        body: Body::Typed(|backend, types, args| {
            Box::pin(async move { import::restore_column(backend, types, args).await.map(Datum::from) })
        }),
    },
];

const fn of_pairs(name: &'static str) -> Signature {
    Signature::new(name, &[Type::ANY], Type::BOOL).variadic().called_on_null().volatile()
}

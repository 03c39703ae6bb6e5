//! Short forms for the entries of the system tables.

/// Defines a relation by its columns, each with its value for one of `items`. A column without a value is null, and
/// so is one that the query does not read. `by` gives a column a `declared::Key`, which `items` heeds by starting
/// from the [`Search`](tuplock_backend::search::Search), the first parameter.
macro_rules! relation {
    ($constant:ident = $kind:ident $name:ident $oid:literal, |$search:pat_param, $catalog:pat_param|
     for $item:pat in $items:expr => { $($column:ident: $ty:ident $(by $key:ident)? $(= $value:expr)?),* $(,)? }) => {
        relation!($constant = $kind $name $oid { $($column: $ty $(by $key)?),* } |search| {
            let ($search, $catalog) = (search, &*search.catalog);
            let (mut rows, width) = (Vec::new(), search.width([$(stringify!($column)),*].len()));
            for $item in $items {
                let mut row = Vec::with_capacity(width);
                $(if row.len() < width {
                    row.push(relation!(@value search.reads(row.len()) $(, $value)?));
                })*
                rows.push(row);
            }
            Ok(rows)
        });
    };
    ($constant:ident = $kind:ident $name:ident $oid:literal { $($column:ident: $ty:ident $(by $key:ident)?),* $(,)? }
     $rows:expr) => {
        pub const $constant: tuplock_backend::system::SystemRelation = tuplock_backend::system::SystemRelation {
            oid: tuplock_base::Oid($oid),
            name: stringify!($name),
            is_view: relation!(@is_view $kind),
            columns: &[$((stringify!($column), tuplock_types::Type::$ty)),*],
            keys: &[$($((stringify!($column), tuplock_catalog::declared::Key::$key),)?)*],
            rows: $rows,
        };
    };
    (@is_view table) => { false };
    (@is_view view) => { true };
    (@value $is_read:expr) => { tuplock_types::Datum::Null };
    (@value $is_read:expr, $value:expr) => {
        if $is_read { tuplock_types::Datum::from($value) } else { tuplock_types::Datum::Null }
    };
}

/// Defines a list of relations that have no rows.
macro_rules! empty_relations {
    ($($kind:ident $name:ident $oid:literal $columns:tt)*) => {
        &[$({
            relation!(EMPTY = $kind $name $oid $columns |_| Ok(Vec::new()));
            EMPTY
        }),*]
    };
}

/// Defines volatile functions, one to a line. `waits` marks a body that may block.
macro_rules! functions {
    ($($name:literal ($($arg:ident),*) -> $result:ident $(.$option:ident($($value:expr)?))*
       = $($waits:ident)? |$backend:pat_param, $args:pat_param| $body:expr;)*) => {
        &[$(tuplock_backend::system::SystemFunction {
            signature: tuplock_types::Signature::new($name, &[$(tuplock_types::Type::$arg),*], tuplock_types::Type::$result)
                .volatile()$(.$option($($value)?))*,
            body: functions!(@body $($waits)? |$backend, $args| $body),
        }),*]
    };
    (@body waits |$backend:pat_param, $args:pat_param| $body:expr) => {
        tuplock_backend::system::Body::Waits(|$backend, $args| Box::pin(async move { Ok(tuplock_types::Datum::from($body)) }))
    };
    (@body |$backend:pat_param, $args:pat_param| $body:expr) => {
        tuplock_backend::system::Body::Plain(|$backend, $args| Ok(tuplock_types::Datum::from($body)))
    };
}

//! Short forms for the entries of the system tables.

/// Defines a relation by its columns, each with its value for one of `items`. A column without a value is null.
macro_rules! relation {
    ($constant:ident = $kind:ident $name:ident $oid:literal, |$backend:pat_param, $catalog:pat_param|
     for $item:pat in $items:expr => { $($column:ident: $ty:ident $(= $value:expr)?),* $(,)? }) => {
        relation!($constant = $kind $name $oid { $($column: $ty),* } |backend| {
            let catalog = backend.catalog();
            let ($backend, $catalog) = (backend, &*catalog);
            let mut rows = Vec::new();
            for $item in $items {
                rows.push(vec![$(relation!(@value $($value)?)),*]);
            }
            Ok(rows)
        });
    };
    ($constant:ident = $kind:ident $name:ident $oid:literal { $($column:ident: $ty:ident),* $(,)? } $rows:expr) => {
        pub const $constant: $crate::system::SystemRelation = $crate::system::SystemRelation {
            oid: tuplock_base::Oid($oid),
            name: stringify!($name),
            is_view: relation!(@is_view $kind),
            columns: &[$((stringify!($column), tuplock_types::Type::$ty)),*],
            rows: $rows,
        };
    };
    (@is_view table) => { false };
    (@is_view view) => { true };
    (@value) => { tuplock_types::Datum::Null };
    (@value $value:expr) => { tuplock_types::Datum::from($value) };
}

/// Defines volatile functions, one to a line. `waits` marks a body that may block.
macro_rules! functions {
    ($($name:literal ($($arg:ident),*) -> $result:ident $(.$option:ident($($value:expr)?))*
       = $($waits:ident)? |$backend:pat_param, $args:pat_param| $body:expr;)*) => {
        &[$($crate::system::SystemFunction {
            signature: tuplock_types::Signature::new($name, &[$(tuplock_types::Type::$arg),*], tuplock_types::Type::$result)
                .volatile()$(.$option($($value)?))*,
            body: functions!(@body $($waits)? |$backend, $args| $body),
        }),*]
    };
    (@body waits |$backend:pat_param, $args:pat_param| $body:expr) => {
        $crate::system::Body::Waits(|$backend, $args| Box::pin(async move { Ok(tuplock_types::Datum::from($body)) }))
    };
    (@body |$backend:pat_param, $args:pat_param| $body:expr) => {
        $crate::system::Body::Plain(|$backend, $args| Ok(tuplock_types::Datum::from($body)))
    };
}

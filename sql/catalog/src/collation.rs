//! Collations.

/// The oid, name and locale of each. All order text by its bytes.
pub const COLLATIONS: [(u32, &str, Option<&str>); 4] =
    [(100, "default", None), (950, "C", Some("C")), (951, "POSIX", Some("POSIX")), (962, "ucs_basic", Some("C"))];

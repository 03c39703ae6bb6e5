//! What types and functions need from the session that calls them.

use std::sync::Arc;

use tuplock_base::{Error, Oid, Result, Xid};
use tuplock_syntax::StringSyntax;

use crate::text_search::{self, Definition};
use crate::{Encoding, Field, Formats, Label, Locale, PatternCache, Type, Typmod};

/// The session as types and functions see it. Times are microseconds since the Unix epoch.
pub trait Env {
    /// Only the types that need the formats ask for them. They are cheap to clone.
    fn formats(&self) -> Formats;

    /// The encoding of the strings in binary forms.
    fn client_encoding(&self) -> Encoding {
        Encoding::UTF8
    }

    fn string_syntax(&self) -> StringSyntax {
        StringSyntax::Standard
    }

    fn transaction_time(&self) -> i64;

    fn statement_time(&self) -> i64;

    fn clock_time(&self) -> i64;

    /// Returns 64 bits from the session's generator, which `setseed()` can make repeatable.
    fn random(&self) -> u64;

    /// Returns 128 bits that no one can predict or repeat.
    fn entropy(&self) -> Result<u128>;

    /// Sends a notice or warning to the client.
    fn notice(&self, notice: Error);

    /// Fails if the statement has been cancelled or has timed out. It is for a function whose time can grow much faster
    /// than its arguments, and is cheap enough for an inner loop.
    fn check_interrupts(&self) -> Result<()> {
        Ok(())
    }

    /// Returns the value of an extension's setting, as `SHOW` prints it.
    fn setting(&self, name: &str) -> Result<String> {
        Err(Error::unsupported(format!("reading {name} here")))
    }

    /// Changes an extension's setting, as `SET` does.
    fn set_setting(&self, name: &str, _value: &str) -> Result<()> {
        Err(Error::unsupported(format!("setting {name} here")))
    }

    /// The locale of the database.
    fn default_locale(&self) -> Locale {
        Locale::C
    }

    /// The session's compiled regular expressions.
    fn patterns(&self) -> &PatternCache;

    /// Returns an object's name as the reg* type `ty` prints it, quoted and qualified as needed, or `None` if there is
    /// no such object. It is not called for the types of this crate.
    fn object_name(&self, ty: Type, oid: Oid) -> Option<String>;

    /// Finds the object that `name` means as input to the reg* type `ty`. Numbers and `-` do not come here.
    fn object_oid(&self, ty: Type, name: &str) -> Result<Oid>;

    /// Finds a text search configuration or dictionary. A session also has those of its database.
    fn text_search_definition(&self, oid: Oid) -> Option<Arc<Definition>> {
        text_search::built_in().iter().find(|it| it.oid == oid).map(|it| it.definition.clone())
    }

    /// The configuration that `default_text_search_config` names.
    fn default_text_search_config(&self) -> Result<Oid> {
        self.object_oid(Type::REGCONFIG, "pg_catalog.english")
    }

    /// Returns the labels of an enum type, in their order.
    fn labels(&self, ty: Type) -> Result<Arc<[Label]>>;

    /// Returns the fields of a composite type.
    fn fields(&self, ty: Type) -> Result<Arc<[Field]>>;

    /// The typmod that a domain gives its base.
    fn domain_typmod(&self, ty: Type) -> Typmod;

    /// Whether this is the xid of the session's present transaction.
    fn is_own_transaction(&self, xid: Xid) -> bool;
}

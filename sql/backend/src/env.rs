//! What types and built-in functions ask of the session that calls them.

use std::sync::Arc;

use tuplock_analyze::bind;
use tuplock_base::{Error, Oid, Result, Xid, bail, error};
use tuplock_catalog::{NameScope, names, text_search};
use tuplock_lockmgr::Draw;
use tuplock_settings::{Privilege, Scope};
use tuplock_syntax::StringSyntax;
use tuplock_syntax::ast::TextSearchKind;
use tuplock_syntax::{parse_qualified_name, parse_type_name, quote_identifier};
use tuplock_types::text_search::Definition;
use tuplock_types::{Env, ExtensionDefinition, Field, Formats, Label, PatternCache, Type, Typmod};

use crate::backend::Backend;
use crate::reg_names;

fn text_search_kind(reg: Type) -> TextSearchKind {
    if reg == Type::REGCONFIG { TextSearchKind::Configuration } else { TextSearchKind::Dictionary }
}

impl Env for Backend {
    fn formats(&self) -> Formats {
        self.session.settings.values().formats.clone()
    }

    fn client_encoding(&self) -> tuplock_types::Encoding {
        self.session.settings.values().client_encoding
    }

    fn string_syntax(&self) -> StringSyntax {
        match &*self.session.settings.values() {
            values if values.standard_conforming_strings => StringSyntax::Standard,
            values => StringSyntax::Escaped { warns: values.escape_string_warning },
        }
    }

    fn default_locale(&self) -> tuplock_types::Locale {
        *self.locale.get_or_init(|| self.catalog().default_locale())
    }

    fn transaction_time(&self) -> i64 {
        self.proc.draw(Draw::TransactionTime, self.transaction.started().unix_micros())
    }

    fn statement_time(&self) -> i64 {
        self.proc.draw(Draw::StatementTime, self.session.statement_start().unix_micros())
    }

    fn clock_time(&self) -> i64 {
        self.proc.draw(Draw::ClockTime, self.engine.clock.now().unix_micros())
    }

    fn random(&self) -> u64 {
        self.proc.draw(Draw::Random, self.session.random.draw() as i64) as u64
    }

    fn entropy(&self) -> Result<u128> {
        if self.engine.clock.is_simulated() {
            let half = || u128::from(self.proc.draw(Draw::Entropy, self.session.random.draw_entropy()) as u64);
            return Ok(half() << 64 | half());
        }
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|_| error!(INTERNAL_ERROR, "could not generate random values"))?;
        Ok(u128::from_le_bytes(bytes))
    }

    fn notice(&self, notice: Error) {
        Backend::notice(self, notice);
    }

    fn check_interrupts(&self) -> Result<()> {
        if self.proc.is_overdue() { self.proc.check_interrupts() } else { Ok(()) }
    }

    fn setting(&self, name: &str) -> Result<String> {
        Ok(self.session.settings.show(name)?.1)
    }

    fn set_setting(&self, name: &str, value: &str) -> Result<()> {
        self.session.settings.set(name, Some(value), Scope::Session, Privilege::Ordinary)
    }

    fn patterns(&self) -> &PatternCache {
        &self.session.patterns
    }

    fn text_search_definition(&self, oid: Oid) -> Option<Arc<Definition>> {
        Some(self.catalog().text_search(oid)?.definition.clone())
    }

    fn default_text_search_config(&self) -> Result<Oid> {
        self.object_oid(Type::REGCONFIG, &self.session.settings.values().text_search_config)
    }

    fn labels(&self, ty: Type) -> Result<Arc<[Label]>> {
        let labels = self.catalog().definition_of(ty)?.as_data_type().and_then(|it| it.labels()).cloned();
        labels.ok_or_else(|| error!(WRONG_OBJECT_TYPE, "{ty} is not an enum"))
    }

    fn fields(&self, ty: Type) -> Result<Arc<[Field]>> {
        self.catalog().fields_of(ty)
    }

    fn domain_typmod(&self, ty: Type) -> Typmod {
        self.catalog().domain_typmod(ty)
    }

    fn is_own_transaction(&self, xid: Xid) -> bool {
        self.xact.top_xid() == Some(xid)
    }

    fn object_name(&self, ty: Type, oid: Oid) -> Option<String> {
        let catalog = self.catalog();
        match ty {
            Type::REGDICTIONARY if let Some((_, name)) = added_dictionaries().find(|it| it.0 == oid) => {
                catalog.has_entry(oid).then(|| self.entry_prefix(&catalog, oid) + name)
            }
            Type::REGCLASS => Some(self.relation_name(&catalog, catalog.relation(oid)?)),
            Type::REGTYPE => self.type_name(&catalog, catalog.type_by_oid(oid)?),
            Type::REGNAMESPACE => Some(quote_identifier(&catalog.schema(oid)?.name).into()),
            Type::REGROLE => Some(quote_identifier(&catalog.role(oid)?.name).into()),
            Type::REGPROC | Type::REGPROCEDURE | Type::REGCOLLATION => reg_names::name_of(self, ty, oid),
            Type::REGOPER | Type::REGOPERATOR => reg_names::name_of(self, ty, oid),
            Type::REGCONFIG | Type::REGDICTIONARY => catalog
                .text_search(oid)
                .filter(|it| it.kind() == text_search_kind(ty))
                .map(|it| text_search::name(self, it)),
            _ => None,
        }
    }

    fn object_oid(&self, ty: Type, text: &str) -> Result<Oid> {
        let without_position = |mut error: Error| {
            error.position = None;
            error
        };
        if ty == Type::REGTYPE {
            return parse_type_name(text)
                .and_then(|name| bind::type_name(self, &name))
                .map(|(ty, _)| ty.oid())
                .map_err(without_position);
        }
        if matches!(ty, Type::REGPROC | Type::REGPROCEDURE | Type::REGOPER | Type::REGOPERATOR | Type::REGCOLLATION) {
            return reg_names::oid_of(self, ty, text).map_err(without_position);
        }
        let (catalog, name) = (self.catalog(), parse_qualified_name(text).map_err(without_position)?);
        match ty {
            Type::REGDICTIONARY
                if let Some(it) = added_dictionaries().find(|it| self.is_name_of(&name, it.0, it.1)) =>
            {
                Ok(it.0)
            }
            Type::REGCLASS if let Some(toast) = self.find_toast(&catalog, &name)? => Ok(toast.oid),
            Type::REGCLASS => {
                self.find_relation(&catalog, &name)?.map(|it| it.oid).ok_or_else(|| names::missing_relation(&name))
            }
            Type::REGCONFIG | Type::REGDICTIONARY => {
                let kind = text_search_kind(ty);
                let is_in_no_schema = name.schema.as_ref().is_some_and(|it| self.find_schema(&catalog, it).is_none());
                if is_in_no_schema {
                    Err(text_search::missing(kind, &name))
                } else {
                    Ok(text_search::find(self, kind, &name)?.oid)
                }
            }
            Type::REGNAMESPACE | Type::REGROLE if name.schema.is_some() => bail!(INVALID_NAME, "invalid name syntax"),
            Type::REGNAMESPACE => {
                catalog.schema_named(&name.name).map(|it| it.oid).ok_or_else(|| names::missing_schema(&name.name))
            }
            Type::REGROLE => catalog
                .role_named(&name.name)
                .map(|it| it.oid)
                .ok_or_else(|| error!(UNDEFINED_OBJECT, "role \"{name}\" does not exist")),
            _ => Err(Error::unsupported(format!("names as input for {ty}"))),
        }
    }
}

fn added_dictionaries() -> impl Iterator<Item = (Oid, &'static str)> {
    ExtensionDefinition::installed().iter().flat_map(|it| it.dictionaries).copied()
}

//! The operators of an exclusion constraint. Two rows conflict if the operator of each key holds between their values.
//!
//! An index keeps only the names. Each must belong to its key's operator class, so the name and the type identify it.

use tuplock_base::{Result, error};
use tuplock_types::{IndexMethod, Operator, OperatorClass, Resolved, Type, resolve_operator};

use crate::{Catalog, Index};

/// The operators that give the same result whichever operand comes first, if both are of one type.
const COMMUTATIVE: [&str; 8] = ["=", "<>", "&&", "-|-", "~=", "%", "+", "*"];

impl Index {
    pub fn is_exclusion(&self) -> bool {
        !self.exclusion.is_empty()
    }

    /// Whether it belongs to a key `WITHOUT OVERLAPS`.
    pub fn is_temporal(&self) -> bool {
        self.unique && self.is_exclusion()
    }

    pub fn exclusion_operators(&self, catalog: &Catalog) -> Result<Vec<Resolved<&'static Operator>>> {
        self.keys.iter().zip(&self.exclusion).map(|(key, name)| operator_between(catalog, name, key.expr.ty)).collect()
    }

    /// Fails unless each operator suits its key.
    pub fn check_exclusion(&self, catalog: &Catalog) -> Result<()> {
        for (key, operator) in self.keys.iter().zip(self.exclusion_operators(catalog)?) {
            let (signature, class) = (&operator.candidate.signature, key.class(self.method)?);
            let operands: Vec<String> = signature.args.iter().map(Type::to_string).collect();
            let (name, operands, family) = (signature.name, operands.join(","), class.family_name);
            if !COMMUTATIVE.contains(&name) {
                return Err(error!(WRONG_OBJECT_TYPE, "operator {name}({operands}) is not commutative")
                    .detail("Only commutative operators can be used in exclusion constraints."));
            }
            if !commutative_members(class).contains(&name) {
                return Err(error!(
                    WRONG_OBJECT_TYPE,
                    "operator {name}({operands}) is not a member of operator family \"{family}\""
                )
                .detail("The exclusion operator must be related to the index operator class for the constraint."));
            }
        }
        Ok(())
    }
}

/// The operator for two values of one type, whatever the search path is.
pub fn operator_between(catalog: &Catalog, name: &str, ty: Type) -> Result<Resolved<&'static Operator>> {
    resolve_operator(name, Some(ty.base()), ty.base(), |it| catalog.has_entry(it.oid))
}

fn commutative_members(class: &OperatorClass) -> &'static [&'static str] {
    match (class.name, class.ty.name()) {
        _ if class.method == IndexMethod::BTREE || class.method == IndexMethod::HASH => &["="],
        ("text_ops" | "gist_ltree_ops", _) => &["="],
        ("inet_ops", _) => &["=", "<>", "&&"],
        ("gist_trgm_ops", _) => &["=", "%"],
        (_, "anyrange" | "anymultirange") => &["=", "&&", "-|-"],
        (_, "box" | "circle" | "polygon") => &["~=", "&&"],
        (_, "point") => &["~="],
        (_, "cube" | "_int4") => &["=", "&&"],
        (_, "tsvector" | "tsquery" | "hstore" | "_ltree") => &[],
        // The rest are those of btree_gist.
        _ => &["=", "<>"],
    }
}

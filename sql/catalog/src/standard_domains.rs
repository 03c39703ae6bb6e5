//! The domains of `information_schema`. Queries that were copied from its views cast to them.

use tuplock_base::Oid;
use tuplock_types::{Coercion, Collation, Comparison, Datum, Operator, Type, Typmod};

use crate::bootstrap::{INFORMATION_SCHEMA, SUPERUSER};
use crate::tree::{Expr, Form, Routine, Source, Var};
use crate::{Constraint, ConstraintKind, DataType, Domain, Object, Timing, TypeKind};

static AT_LEAST: Operator = Operator::comparison(&[Type::INT4; 2], Comparison::Ge);
static EQUALS: Operator = Operator::comparison(&[Type::TEXT; 2], Comparison::Eq);

/// The modifier of `varchar(3)`.
const THREE_CHARACTERS: Typmod = Typmod(7);

pub fn objects() -> impl Iterator<Item = Object> {
    let value = |ty, typmod| Expr::var(Var { source: Source::ROW, column: 0 }, ty, typmod);
    let cast = |expr, ty| Expr::apply(Form::Cast(Coercion::Implicit), vec![expr], ty);
    let bounds = vec![value(Type::INT4, Typmod::NONE), Expr::constant(0.into(), Type::INT4)];
    let answers = ["YES", "NO"].map(|it| Expr::constant(Datum::text(it), Type::VARCHAR));
    let answers = cast(Expr::apply(Form::Array, answers.into(), Type::VARCHAR_ARRAY), Type::TEXT_ARRAY);
    let choice = vec![cast(value(Type::VARCHAR, THREE_CHARACTERS), Type::TEXT), answers];
    [
        domain(13_342, "cardinal_number", Type::INT4, Typmod::NONE),
        check(13_342, "cardinal_number_domain_check", Form::Call(Routine::Operator(&AT_LEAST)), bounds),
        domain(13_345, "character_data", Type::VARCHAR, Typmod::NONE),
        domain(13_347, "sql_identifier", Type::NAME, Typmod::NONE),
        domain(13_355, "yes_or_no", Type::VARCHAR, THREE_CHARACTERS),
        check(13_355, "yes_or_no_check", Form::Any(Routine::Operator(&EQUALS)), choice),
    ]
    .into_iter()
}

fn domain(oid: u32, name: &str, over: Type, typmod: Typmod) -> Object {
    let ty = Type::domain(Oid(oid), over).expect("any built-in type can have a domain");
    let collation = (over == Type::VARCHAR).then_some(Collation::C);
    let kind = TypeKind::Domain(Domain { over, typmod, collation, default: None });
    DataType {
        oid: ty.oid(),
        name: name.into(),
        schema: INFORMATION_SCHEMA,
        owner: SUPERUSER,
        acl: None,
        ty,
        kind,
        comment: None,
    }
    .into()
}

fn check(domain: u32, name: &str, form: Form, args: Vec<Expr>) -> Object {
    Constraint {
        oid: Oid(domain + 1),
        name: name.into(),
        table: Oid(domain),
        kind: ConstraintKind::Check(Expr::apply(form, args, Type::BOOL)),
        timing: Timing::NotDeferrable,
        validated: true,
        enforced: true,
        no_inherit: false,
        only_inherited: Default::default(),
        parent: None,
        comment: None,
    }
    .into()
}

//! Functions and procedures that users define, and how their names are found.

use std::sync::Arc;

use tuplock_base::{Oid, Result, bail};
use tuplock_syntax::ast::{Parallel, ParameterMode, Volatility};
use tuplock_types::{Field, Type};

use crate::aggregate::Aggregate;
use crate::privileges::{Acl, Privileges};
use crate::tree::{Expr, StoredQuery};
use crate::{Catalog, Namespace};

#[derive(Clone)]
pub struct Function {
    pub oid: Oid,
    pub name: String,
    pub schema: Oid,
    pub owner: Oid,
    pub acl: Acl,
    pub is_procedure: bool,
    pub parameters: Vec<Parameter>,
    /// `record` if there are several output parameters, or a procedure has any.
    pub result: Type,
    pub returns_set: bool,
    pub body: FunctionBody,
    pub volatility: Volatility,
    pub strict: bool,
    pub security_definer: bool,
    pub leakproof: bool,
    pub parallel: Parallel,
    pub cost: f32,
    /// How many rows a call is thought to yield, or 0 if it returns no set.
    pub rows: f32,
    /// Its `SET` clauses: names and values.
    pub settings: Vec<(String, String)>,
    pub comment: Option<String>,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: Option<String>,
    pub mode: ParameterMode,
    pub ty: Type,
    pub default: Option<Expr>,
}

#[derive(Clone)]
pub enum FunctionBody {
    Plpgsql(Arc<str>),
    Sql(Arc<str>),
    /// `RETURN expr`, as a query. Like `Atomic`, it is bound when written, and reads its inputs as parameters.
    Return(Arc<StoredQuery>),
    /// `BEGIN ATOMIC`
    Atomic(Arc<[StoredQuery]>),
    /// The function builds a value of the range or multirange type that it returns.
    Constructor,
    Aggregate(Arc<Aggregate>),
}

impl FunctionBody {
    /// Its statements, if they are bound.
    pub fn queries(&self) -> &[StoredQuery] {
        match self {
            FunctionBody::Plpgsql(_)
            | FunctionBody::Sql(_)
            | FunctionBody::Constructor
            | FunctionBody::Aggregate(_) => &[],
            FunctionBody::Return(query) => std::slice::from_ref(query),
            FunctionBody::Atomic(queries) => queries,
        }
    }
}

impl Function {
    pub fn new(oid: Oid, name: &str, schema: Oid, owner: Oid, body: FunctionBody) -> Function {
        Function {
            oid,
            name: name.into(),
            schema,
            owner,
            acl: None,
            is_procedure: false,
            parameters: Vec::new(),
            result: Type::VOID,
            returns_set: false,
            body,
            volatility: Volatility::Volatile,
            strict: false,
            security_definer: false,
            leakproof: false,
            parallel: Parallel::Unsafe,
            cost: 100.0,
            rows: 0.0,
            settings: Vec::new(),
            comment: None,
        }
    }

    pub fn noun(&self) -> &'static str {
        if self.is_procedure { "procedure" } else { "function" }
    }

    pub fn as_aggregate(&self) -> Option<&Aggregate> {
        if let FunctionBody::Aggregate(it) = &self.body { Some(it) } else { None }
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|it| it.mode.is_input())
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|it| it.mode.is_output())
    }

    pub fn input_types(&self) -> Vec<Type> {
        self.inputs().map(|it| it.ty).collect()
    }

    /// Its output parameters, as the columns of its result.
    pub fn output_fields(&self) -> Vec<Field> {
        let name = |it: &Parameter, number: usize| it.name.clone().unwrap_or_else(|| format!("column{number}"));
        self.outputs().zip(1..).map(|(it, number)| Field::new(&name(it, number), it.ty)).collect()
    }

    /// The key that is unique in the function's schema. The overloads of one name sort together.
    pub fn key(&self) -> String {
        self.inputs().fold(format!("{}\0", self.name), |key, it| format!("{key} {}", it.ty.oid()))
    }

    pub(super) fn references(&self) -> Vec<Oid> {
        let defaults = self.parameters.iter().filter_map(|it| it.default.as_ref()).flat_map(Expr::named_objects);
        [self.schema]
            .into_iter()
            .chain(defaults)
            .chain(self.as_aggregate().into_iter().flat_map(Aggregate::parts))
            .chain(self.parameters.iter().map(|it| it.ty).chain([self.result]).filter_map(crate::data_type::definer))
            .chain(self.body.queries().iter().flat_map(StoredQuery::objects))
            .collect()
    }
}

impl Catalog {
    pub fn function(&self, oid: Oid) -> Option<&Arc<Function>> {
        self.get(oid)?.as_function()
    }

    pub fn overloads(&self, schema: Oid, name: &str) -> Vec<&Arc<Function>> {
        let Some(keys) = self.local.by_name.get(&Namespace::Functions(schema)) else { return Vec::new() };
        let range = Arc::<str>::from(format!("{name}\0"))..Arc::from(format!("{name}\u{1}"));
        keys.range::<_, Arc<str>>(range).filter_map(|(_, oid)| self.function(*oid)).collect()
    }

    /// Whether a user has defined any function in this database.
    pub fn has_functions(&self) -> bool {
        self.local.by_name.range(Namespace::Functions(Oid(0))..=Namespace::Functions(Oid(u32::MAX))).next().is_some()
    }

    pub fn function_privileges(&self, user: Oid, function: &Function) -> Privileges {
        if function.acl.is_none() { Privileges::EXECUTE } else { self.privileges(user, function.owner, &function.acl) }
    }

    pub fn require_execute(&self, user: Oid, function: &Function) -> Result<()> {
        if !self.function_privileges(user, function).contains(Privileges::EXECUTE) {
            let noun = function.as_aggregate().map_or(function.noun(), |_| "aggregate");
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied for {noun} {}", function.name);
        }
        Ok(())
    }
}

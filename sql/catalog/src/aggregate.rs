//! Aggregates that users define. Each is a [`Function`](crate::Function) whose body names the functions of its steps.

use tuplock_base::Oid;
use tuplock_types::Type;

#[derive(Clone)]
pub struct Aggregate {
    pub kind: AggregateKind,
    /// How many of its parameters are direct arguments.
    pub direct: usize,
    pub plain: Steps,
    /// The steps for a window whose start moves.
    pub moving: Option<Steps>,
    // Only a parallel plan would call these three.
    pub combine: Option<Oid>,
    pub serialize: Option<Oid>,
    pub deserialize: Option<Oid>,
    pub sort_operator: Option<Oid>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AggregateKind {
    Normal,
    OrderedSet,
    Hypothetical,
}

/// One way to compute an aggregate. A function is a user's or a built-in one.
#[derive(Clone)]
pub struct Steps {
    pub state: Type,
    /// The declared size of the state in bytes, or 0.
    pub space: i32,
    /// The first state, as input for its type.
    pub initial: Option<String>,
    pub transition: Oid,
    pub inverse: Option<Oid>,
    pub finish: Option<Oid>,
    /// `finish` also takes a null for each aggregated argument.
    pub finish_takes_extra: bool,
    pub finish_modifies: StateUse,
}

/// What the final function does to the state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StateUse {
    ReadOnly,
    Shareable,
    ReadWrite,
}

/// The built-in aggregates whose state is `internal`: the transition function, the final function with its result, and
/// the aggregate. Such steps cannot be called here, so a user's aggregate that has both runs as the built-in one.
pub const INTERNAL_STEPS: &[(&str, &str, Type, &str)] = &[
    ("array_agg_transfn", "array_agg_finalfn", Type::ANYARRAY, "array_agg"),
    ("array_agg_array_transfn", "array_agg_array_finalfn", Type::ANYARRAY, "array_agg"),
    ("string_agg_transfn", "string_agg_finalfn", Type::TEXT, "string_agg"),
    ("json_agg_transfn", "json_agg_finalfn", Type::JSON, "json_agg"),
    ("jsonb_agg_transfn", "jsonb_agg_finalfn", Type::JSONB, "jsonb_agg"),
    ("numeric_avg_accum", "numeric_avg", Type::NUMERIC, "avg"),
    ("numeric_avg_accum", "numeric_sum", Type::NUMERIC, "sum"),
    ("ordered_set_transition", "percentile_disc_final", Type::ANYELEMENT, "percentile_disc"),
    ("ordered_set_transition", "percentile_cont_float8_final", Type::FLOAT8, "percentile_cont"),
    ("ordered_set_transition", "mode_final", Type::ANYELEMENT, "mode"),
    ("ordered_set_transition_multi", "rank_final", Type::INT8, "rank"),
    ("ordered_set_transition_multi", "dense_rank_final", Type::INT8, "dense_rank"),
];

/// Returns the result of a function of PostgreSQL's that a definition may name, though it cannot be called here.
pub(crate) fn result_of_support_function(name: &str, args: &[Type]) -> Option<Type> {
    const OF_PARALLEL_PLANS: [&str; 3] = ["numeric_avg_", "array_agg_", "string_agg_"];
    let is_estimator = name.ends_with("sel") && args.len() >= 4 && args[0] == Type::INTERNAL;
    match OF_PARALLEL_PLANS.iter().find_map(|prefix| name.strip_prefix(prefix)) {
        Some("combine" | "deserialize") => Some(Type::INTERNAL),
        Some("serialize") => Some(Type::BYTEA),
        _ if is_estimator => Some(Type::FLOAT8),
        _ if INTERNAL_STEPS.iter().any(|it| it.0 == name) => Some(Type::INTERNAL),
        _ => INTERNAL_STEPS.iter().find(|it| it.1 == name).map(|it| it.2),
    }
}

impl Aggregate {
    /// The functions, types and operator that it is made of.
    pub fn parts(&self) -> Vec<Oid> {
        let of_steps = |it: &Steps| [Some(it.transition), it.inverse, it.finish, crate::data_type::definer(it.state)];
        let steps = [&self.plain].into_iter().chain(&self.moving).flat_map(of_steps);
        steps.chain([self.combine, self.serialize, self.deserialize, self.sort_operator]).flatten().collect()
    }
}

impl Steps {
    /// Returns the name of the built-in aggregate that has these steps, if their state is `internal`.
    pub fn built_in_twin(&self) -> Option<&'static str> {
        let name = crate::built_in_functions::name;
        let names = (name(self.transition)?, name(self.finish?)?);
        INTERNAL_STEPS.iter().find(|it| (it.0, it.1) == names).map(|it| it.3)
    }
}

//! Aggregates and auxiliary objects.

use tuplock_syntax::ast::AuxiliaryKind;

use crate::aggregate::{Aggregate, AggregateKind, StateUse, Steps};
use crate::auxiliary::{Auxiliary, Body, Conversion, Event, EventTrigger, UserCast, UserOperator};
use crate::extended_statistics::{Combination, Dependency, ExtendedStatistics, Measured, StatisticsKind};
use crate::foreign_data::{ForeignTable, Server, UserMapping, Wrapper};
use crate::publication::{Member, Publication};
use crate::tablespace::Tablespace;

records! {
    Aggregate {
        "kind" kind, "direct" direct, "plain" plain, "moving" moving, "combine" combine, "serialize" serialize,
        "deserialize" deserialize, "sort_operator" sort_operator,
    }
    Steps {
        "state" state, "space" space, "initial" initial, "transition" transition, "inverse" inverse, "finish" finish,
        "finish_takes_extra" finish_takes_extra, "finish_modifies" finish_modifies,
    }
    Auxiliary { "oid" oid, "name" name, "schema" schema, "owner" owner, "acl" acl, "body" body, "comment" comment }
    UserOperator {
        "operands" operands, "function" function, "commutator" commutator, "negator" negator, "restrict" restrict,
        "join" join, "hashes" hashes, "merges" merges,
    }
    UserCast { "from" from, "to" to, "coercion" coercion, "method" method }
    ExtendedStatistics { "table" table, "keys" keys, "kinds" kinds, "target" target, "own" own, "inherited" inherited }
    Measured { "distinct" distinct, "dependencies" dependencies, "common" common, "expressions" expressions }
    Dependency { "deciding" deciding, "decided" decided, "degree" degree }
    Combination { "values" values, "share" share, "base_share" base_share }
    EventTrigger { "event" event, "function" function, "firing" firing, "tags" tags }
    Wrapper { "handler" handler, "validator" validator, "extension" extension, "options" options }
    Server { "wrapper" wrapper, "kind" kind, "version" version, "options" options }
    UserMapping { "server" server, "options" options }
    ForeignTable { "server" server, "options" options }
    Publication {
        "all_tables" all_tables, "inserts" inserts, "updates" updates, "deletes" deletes, "truncates" truncates,
        "via_root" via_root, "generated_columns" generated_columns,
    }
    Member { "publication" publication, "object" object, "columns" columns, "filter" filter }
    Tablespace { "location" location, "options" options }
}

choices! {
    AggregateKind { "Normal" Normal, "OrderedSet" OrderedSet, "Hypothetical" Hypothetical }
    StateUse { "ReadOnly" ReadOnly, "Shareable" Shareable, "ReadWrite" ReadWrite }
    AuxiliaryKind {
        "Operator" Operator, "Cast" Cast, "Statistics" Statistics, "EventTrigger" EventTrigger,
        "Wrapper" Wrapper, "Server" Server, "UserMapping" UserMapping, "Publication" Publication,
        "PublishedTable" PublishedTable, "PublishedSchema" PublishedSchema, "Tablespace" Tablespace,
    }
    Body {
        "Operator" Operator(it), "Cast" Cast(it), "Statistics" Statistics(it), "EventTrigger" EventTrigger(it),
        "Wrapper" Wrapper(it), "Server" Server(it), "UserMapping" UserMapping(it), "Publication" Publication(it),
        "PublishedTable" PublishedTable(it), "PublishedSchema" PublishedSchema(it), "Tablespace" Tablespace(it),
    }
    StatisticsKind { "Distinct" Distinct, "Dependencies" Dependencies, "CommonValues" CommonValues }
    Event {
        "CommandStart" CommandStart, "CommandEnd" CommandEnd, "Drop" Drop, "TableRewrite" TableRewrite, "Login" Login,
    }
    Conversion { "Function" Function(function), "InOut" InOut, "Binary" Binary }
}

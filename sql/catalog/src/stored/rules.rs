//! Rewrite rules.

use crate::rule::{Rule, RuleAction};

records! {
    Rule {
        "oid" oid, "name" name, "table" table, "event" event, "condition" condition, "is_instead" is_instead,
        "actions" actions, "sources" sources, "firing" firing, "comment" comment,
    }
}

choices! {
    RuleAction { "Query" Query(query), "Notify" Notify { "channel" channel, "payload" payload } }
}

//! One session's wait for another, and the sentences that tell it.

use crate::{Html, html};

#[derive(Clone, Default)]
pub struct Party {
    /// A pid, or a script's name.
    pub id: String,
    /// The session's `application_name`.
    pub name: Option<String>,
    /// The statement that waits, or that took the lock.
    pub query: Option<String>,
    /// The statement's file and line.
    pub place: Option<String>,
    pub mode: Option<String>,
}

/// The fields are those of `tuplock.blocking`.
#[derive(Clone, Default)]
pub struct Edge {
    pub waiter: Party,
    pub blocker: Party,
    pub holds: bool,
    pub kind: String,
    pub relation: Option<String>,
    pub key: Option<String>,
    pub segment: Option<i32>,
}

impl Party {
    pub(crate) fn label(&self) -> String {
        self.name.as_ref().map_or_else(|| self.id.clone(), |name| format!("{name} ({})", self.id))
    }

    pub(crate) fn who(&self) -> Html {
        match &self.name {
            Some(name) => html!(r#"<b>{}</b> <span class="pid">{}</span>"#, name, self.id),
            None => html!("<b>{}</b>", self.id),
        }
    }

    pub(crate) fn statement(&self) -> Option<Html> {
        let place = self.place.as_ref().map(|place| html!(r#"<span class="place">{}</span>"#, place));
        Some(html!("<pre>{}{}</pre>", place, self.query.as_ref()?))
    }

    pub(crate) fn mode(&self) -> Option<Html> {
        self.mode.as_ref().map(|mode| html!(r#" <span class="mode">{}</span>"#, mode))
    }
}

impl Edge {
    /// What is waited for, as `row (id)=(1) of accounts`.
    pub(crate) fn thing(&self) -> String {
        let kind = self.kind.as_str();
        match (&self.relation, &self.key) {
            (Some(table), Some(key)) => format!("{kind} {key} of {table}"),
            (Some(table), None) if self.is_for_row() => format!("a {kind} of {table}"),
            (Some(name), None) | (None, Some(name)) => format!("{kind} {name}"),
            (None, None) if kind == "transaction" => "the end of a transaction".into(),
            (None, None) if kind == "object" => "an object".into(),
            (None, None) => format!("a {kind}"),
        }
    }

    pub(crate) fn is_for_row(&self) -> bool {
        matches!(self.kind.as_str(), "row" | "unique key")
    }

    pub(crate) fn node(&self) -> Option<String> {
        self.segment.map(|id| if id < 0 { "the coordinator".into() } else { format!("segment {id}") })
    }

    /// Names what is waited for, and the node that it is on.
    pub(crate) fn object(&self) -> Html {
        html!(r#"<span class="thing">{}</span>{}"#, self.thing(), self.node().map(|node| format!(" on {node}")))
    }

    /// Says what the blocker has done, in words that follow its name.
    pub(crate) fn cause(&self) -> Html {
        let (blocker, with) = (&self.blocker, self.blocker.query.as_ref().map_or(".", |_| " with"));
        let deed = match self.kind.as_str() {
            _ if !self.holds => html!("was ahead in the queue, asking for{}", blocker.mode()),
            "transaction" => html!("was still in its transaction"),
            "catalog entry" => html!("had changed it, in a transaction that first wrote"),
            "unique key" => html!("had written that key"),
            _ => html!("had locked it{}", blocker.mode()),
        };
        html!("{}{}{}", deed, with, blocker.statement())
    }
}

/// A cycle in plain sentences, one for each edge.
pub fn story(edges: &[Edge]) -> Html {
    let step = |edge: &Edge| {
        let waiter = &edge.waiter;
        html!(
            "<li>{} waited for {}{}{}{}because {} {}</li>",
            waiter.who(),
            edge.object(),
            waiter.mode(),
            waiter.query.as_ref().map_or(" ", |_| " while running"),
            waiter.statement(),
            edge.blocker.who(),
            edge.cause()
        )
    };
    html!(r#"<ol class="story">{}</ol>"#, edges.iter().map(step).collect::<Html>())
}

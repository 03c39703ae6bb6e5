//! Markup that is safe to send. Text can get into it only through [`html!`](crate::html), which escapes it.

use std::fmt;

pub(crate) const STYLE: &str = include_str!("assets/page.css");

#[derive(Clone, Default)]
pub struct Html(String);

/// Works like `format!`, with each argument escaped unless it is [`Html`]. The template cannot name variables.
#[macro_export]
macro_rules! html {
    ($template:literal $(, $argument:expr)* $(,)?) => {
        $crate::Html::from_template(format!(concat!($template) $(, $crate::Markup::markup(&$argument))*))
    };
}

pub trait Markup {
    fn markup(&self) -> String;
}

impl Html {
    #[doc(hidden)]
    pub fn from_template(markup: String) -> Html {
        Html(markup)
    }
}

impl Markup for Html {
    fn markup(&self) -> String {
        self.0.clone()
    }
}

impl Markup for str {
    fn markup(&self) -> String {
        html_escape::encode_quoted_attribute(self).into_owned()
    }
}

impl Markup for String {
    fn markup(&self) -> String {
        self.as_str().markup()
    }
}

impl Markup for usize {
    fn markup(&self) -> String {
        self.to_string()
    }
}

/// A coordinate needs only one decimal place.
impl Markup for f64 {
    fn markup(&self) -> String {
        format!("{self:.1}")
    }
}

impl<T: Markup + ?Sized> Markup for &T {
    fn markup(&self) -> String {
        (**self).markup()
    }
}

impl<T: Markup> Markup for Option<T> {
    fn markup(&self) -> String {
        self.as_ref().map(T::markup).unwrap_or_default()
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(parts: I) -> Html {
        Html(parts.into_iter().map(|part| part.0).collect())
    }
}

impl fmt::Display for Html {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub(crate) fn document(title: &str, head: Html, body: Html) -> String {
    let page = html!(
        r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>{}</head>
<body>{}</body></html>
"#,
        title,
        head,
        body
    );
    page.0
}

/// Makes a page that needs no other file, and can run no script.
pub fn report(title: &str, body: Html) -> String {
    let head = html!(
        r#"<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"><style>{}</style>"#,
        Html(STYLE.into())
    );
    document(title, head, html!("<header><h1>{}</h1></header><main>{}</main>", title, body))
}

/// Cuts the text to at most `length` characters.
pub(crate) fn clip(text: &str, length: usize) -> String {
    match text.chars().count() > length {
        true => text.chars().take(length - 1).chain(['…']).collect(),
        false => text.into(),
    }
}

/// `1 session`, `2 sessions`
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

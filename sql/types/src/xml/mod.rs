//! The type `xml`. A value is its text as it was written, which has been checked to be well-formed.

pub(crate) mod functions;

use rustc_hash::FxHashSet;
use tuplock_base::{Result, error};
use xmlparser::{ElementEnd, Reference, Stream, Token, Tokenizer};

use crate::io::{Context, Io, put, utf8};
use crate::{Datum, Env};

/// This is libxml2's limit.
const MAX_DEPTH: usize = 256;

pub(crate) const IO: Io =
    Io { input, output, receive: |bytes, cx| input(utf8(std::mem::take(bytes))?, cx), send: output };

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// There is one element at the top.
    Document,
    Content,
}

impl Form {
    fn of_session(env: &dyn Env) -> Form {
        if env.setting("xmloption").is_ok_and(|it| it == "document") { Form::Document } else { Form::Content }
    }
}

fn input(text: &str, cx: &Context) -> Result<Datum> {
    check(text, Form::of_session(cx.env)).map(|()| text.into())
}

/// The declaration is left out unless it says more than the default.
fn output(value: &Datum, _: &Context, out: &mut Vec<u8>) -> Result<()> {
    let (declaration, rest) = Declaration::split(value.as_str());
    let declaration = declaration.to_text();
    put(out, &declaration)?;
    put(out, rest.strip_prefix('\n').filter(|_| declaration.is_empty()).unwrap_or(rest))
}

/// What `<?xml ...?>` says, apart from the encoding.
#[derive(Clone, Copy, Default)]
struct Declaration<'a> {
    version: Option<&'a str>,
    standalone: Option<bool>,
}

impl Declaration<'_> {
    /// Returns a text's declaration, and what follows it.
    fn split(text: &str) -> (Declaration<'_>, &str) {
        match text.starts_with("<?xml").then(|| Tokenizer::from(text).next()) {
            Some(Some(Ok(Token::Declaration { version, standalone, span, .. }))) => {
                (Declaration { version: Some(version.as_str()), standalone }, &text[span.end()..])
            }
            _ => (Declaration::default(), text),
        }
    }

    fn to_text(self) -> String {
        let standalone = match (self.version.unwrap_or("1.0"), self.standalone) {
            ("1.0", None) => return String::new(),
            (_, None) => "",
            (_, Some(true)) => " standalone=\"yes\"",
            (_, Some(false)) => " standalone=\"no\"",
        };
        format!("<?xml version=\"{}\"{standalone}?>", self.version.unwrap_or("1.0"))
    }
}

fn check(text: &str, form: Form) -> Result<()> {
    // Content may be a whole document, and must be one if it has a document type.
    let is_prolog = |it: &_| {
        matches!(it, Ok(Token::Declaration { .. } | Token::Comment { .. } | Token::ProcessingInstruction { .. }))
    };
    let first = Tokenizer::from(text).find(|it| !is_prolog(it));
    let has_doctype = matches!(first, Some(Ok(Token::DtdStart { .. } | Token::EmptyDtd { .. })));
    let checked = match form == Form::Document || has_doctype {
        true => Checker::default().run(Tokenizer::from(text), Form::Document),
        false => {
            let start = text.len() - Declaration::split(text).1.len();
            Checker::default().run(Tokenizer::from_fragment(text, start..text.len()), Form::Content)
        }
    };
    checked.map_err(|detail| match form {
        Form::Document => error!(INVALID_XML_DOCUMENT, "invalid XML document").detail(detail),
        Form::Content => error!(INVALID_XML_CONTENT, "invalid XML content").detail(detail),
    })
}

/// Checks the rules that span tokens. No entity is expanded, and no outside file is read.
#[derive(Default)]
struct Checker<'a> {
    /// Each name is a prefix and a local part.
    open: Vec<[&'a str; 2]>,
    attributes: FxHashSet<[&'a str; 2]>,
    entities: FxHashSet<&'a str>,
    /// A document type that is kept elsewhere may declare any entity.
    has_outside_entities: bool,
}

impl<'a> Checker<'a> {
    fn run(mut self, tokens: Tokenizer<'a>, form: Form) -> Result<(), String> {
        let mut has_element = false;
        for token in tokens {
            match token.map_err(|error| error.to_string())? {
                Token::ElementStart { .. } if self.open.len() >= MAX_DEPTH => {
                    return Err(format!("Elements are nested more than {MAX_DEPTH} deep."));
                }
                Token::ElementStart { prefix, local, .. } => {
                    self.open.push([prefix.as_str(), local.as_str()]);
                    (self.attributes, has_element) = (FxHashSet::default(), true);
                }
                Token::Attribute { prefix, local, value, .. } => {
                    if !self.attributes.insert([prefix.as_str(), local.as_str()]) {
                        return Err(format!("Attribute {local} is given twice."));
                    }
                    self.references(value.as_str())?;
                }
                Token::ElementEnd { end: ElementEnd::Empty, .. } => _ = self.open.pop(),
                Token::ElementEnd { end: ElementEnd::Close(prefix, local), .. }
                    if self.open.pop() != Some([prefix.as_str(), local.as_str()]) =>
                {
                    return Err(format!("The end tag {local} does not match a start tag."));
                }
                Token::Text { text } => self.references(text.as_str())?,
                Token::ProcessingInstruction { target, .. } if target.as_str().eq_ignore_ascii_case("xml") => {
                    return Err("The XML declaration is malformed or misplaced.".into());
                }
                Token::DtdStart { external_id, .. } | Token::EmptyDtd { external_id, .. } => {
                    self.has_outside_entities = external_id.is_some();
                }
                Token::EntityDeclaration { name, .. } => _ = self.entities.insert(name.as_str()),
                _ => {}
            }
        }
        match self.open.last() {
            Some([_, name]) => Err(format!("The element {name} is not closed.")),
            None if form == Form::Document && !has_element => Err("The document has no element.".into()),
            None => Ok(()),
        }
    }

    fn references(&self, text: &str) -> Result<(), String> {
        for (at, _) in text.match_indices('&') {
            match Stream::from(&text[at..]).consume_reference().map_err(|error| error.to_string())? {
                Reference::Entity(name) if !self.has_outside_entities && !self.entities.contains(name) => {
                    return Err(format!("Entity '{name}' is not defined."));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

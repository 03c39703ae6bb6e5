//! Functions that build and test XML.
//!
//! The parser turns each construct with a syntax of its own, such as `XMLELEMENT`, into a call of the function of that
//! name. Its keywords and names become constant arguments.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tuplock_base::{Result, bail, error};
use xmlparser::XmlCharExt;

use super::{Declaration, Form, check};
use crate::datetime::iso_8601;
use crate::{Accumulator, Builtin, Call, Datum, Env, Type, check_size};

pub const FUNCTIONS: &[Builtin] = functions! {
    "xml"(TEXT) -> XML .stable() = |a, call| Type::XML.input(a[0].as_str(), call.env);
    "xml_is_well_formed"(TEXT) -> BOOL .stable() = |a, call| Ok(check(a[0].as_str(), Form::of_session(call.env)).is_ok().into());
    "xml_is_well_formed_document"(TEXT) -> BOOL = is_document;
    "xml_is_well_formed_content"(TEXT) -> BOOL = |a, _| Ok(check(a[0].as_str(), Form::Content).is_ok().into());
    "xmltext"(TEXT) -> XML = |a, _| Ok(escape(a[0].as_str(), |c| c == '"').into());
    "xmlcomment"(TEXT) -> XML = |a, _| match a[0].as_str() {
        text if text.contains("--") || text.ends_with('-') => bail!(INVALID_XML_COMMENT, "invalid XML comment"),
        text => Ok(format!("<!--{text}-->").into()),
    };
    "xmlconcat2"(XML, XML) -> XML .called_on_null() = |a, _| concatenate(a);
    "xmlconcat"(XML) -> XML .variadic().called_on_null() = |a, _| concatenate(a);
    "xmlisdocument"(XML) -> BOOL = is_document;
    // The first argument is true for DOCUMENT. The last of XMLPARSE, for PRESERVE WHITESPACE, changes nothing.
    "xmlparse"(BOOL, TEXT, BOOL) -> XML = |a, _| {
        check(a[1].as_str(), if a[0].as_bool() { Form::Document } else { Form::Content }).map(|()| a[1].clone())
    };
    "xmlserialize"(BOOL, XML) -> TEXT = |a, _| match a[0].as_bool() && check(a[1].as_str(), Form::Document).is_err() {
        true => bail!(NOT_AN_XML_DOCUMENT, "not an XML document"),
        false => Ok(a[1].clone()),
    };
    "xmlpi"(TEXT) -> XML = instruction;
    "xmlpi"(TEXT, TEXT) -> XML = instruction;
    // These two take a name and a value in turn.
    "xmlforest"(ANY) -> XML .variadic().called_on_null() = |a, call| {
        named_values(a, call, |name, text| format!("<{name}>{text}</{name}>"), Place::Content)
    };
    "xmlattributes"(ANY) -> TEXT .variadic().called_on_null() = |a, call| {
        named_values(a, call, |name, text| format!(" {name}=\"{text}\""), Place::Attribute)
    };
    // The arguments are the name, the text of the attributes, and the content.
    "xmlelement"(TEXT, TEXT) -> XML .called_on_null() = element;
    "xmlelement"(TEXT, TEXT, ANY) -> XML .variadic().called_on_null() = element;
};

pub const AGGREGATES: &[Builtin] = aggregates! {
    "xmlagg"(XML) -> XML = Parts(Vec::new());
};

struct Parts(Vec<Datum>);

impl Accumulator for Parts {
    fn add(&mut self, args: &[Datum], _: &Call) -> Result<()> {
        self.0.push(args[0].clone());
        check_size(size_of_val(&self.0[..]))
    }

    fn finish(&self, _: &Call) -> Result<Datum> {
        if let [only] = &self.0[..] { Ok(only.clone()) } else { concatenate(&self.0) }
    }
}

fn is_document(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(check(args[0].as_str(), Form::Document).is_ok().into())
}

/// The result declares what all the parts declare.
fn concatenate(values: &[Datum]) -> Result<Datum> {
    let (declarations, texts): (Vec<_>, Vec<_>) =
        values.iter().filter_map(Datum::non_null).map(|it| Declaration::split(it.as_str())).unzip();
    check_size(texts.iter().map(|it| it.len()).sum())?;
    let common = declarations.into_iter().reduce(|a, b| Declaration {
        version: a.version.filter(|_| a.version == b.version),
        standalone: a.standalone.zip(b.standalone).map(|(a, b)| a && b),
    });
    Ok(common.map(|it| it.to_text() + &texts.concat()).into())
}

fn instruction(args: &[Datum], _: &Call) -> Result<Datum> {
    let (name, text) =
        (xml_name(args[0].as_str()), args.get(1).map(|it| format!(" {}", it.as_str().trim_start_matches(' '))));
    if name.eq_ignore_ascii_case("xml") {
        return Err(error!(SYNTAX_ERROR, "invalid XML processing instruction")
            .detail(format!("XML processing instruction target name cannot be \"{name}\".")));
    }
    if text.as_ref().is_some_and(|it| it.contains("?>")) {
        return Err(error!(INVALID_XML_PROCESSING_INSTRUCTION, "invalid XML processing instruction")
            .detail("XML processing instruction cannot contain \"?>\"."));
    }
    Ok(format!("<?{name}{}?>", text.unwrap_or_default()).into())
}

fn element(args: &[Datum], call: &Call) -> Result<Datum> {
    let [name, attributes] = [0, 1].map(|it| args[it].non_null().map_or("", Datum::as_str));
    let (name, mut content) = (xml_name(name), None::<String>);
    for (value, ty) in args.iter().zip(call.args).skip(2).filter(|it| !it.0.is_null()) {
        let content = content.get_or_insert_default();
        *content += &text_of(value, *ty, Place::Content, call.env)?;
        check_size(content.len())?;
    }
    Ok(content
        .map_or_else(|| format!("<{name}{attributes}/>"), |it| format!("<{name}{attributes}>{it}</{name}>"))
        .into())
}

/// The result is null if each value is.
fn named_values(args: &[Datum], call: &Call, write: fn(&str, &str) -> String, place: Place) -> Result<Datum> {
    let mut all = None::<String>;
    for (pair, types) in args.chunks(2).zip(call.args.chunks(2)) {
        if let ([Datum::Text(name), value], [_, ty]) = (pair, types)
            && !value.is_null()
        {
            let all = all.get_or_insert_default();
            *all += &write(&xml_name(name), &text_of(value, *ty, place, call.env)?);
            check_size(all.len())?;
        }
    }
    Ok(all.into())
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Content,
    Attribute,
}

/// Writes an SQL value in the form that XML Schema gives its type.
fn text_of(value: &Datum, ty: Type, place: Place, env: &dyn Env) -> Result<String> {
    let text = match (value, ty.base()) {
        (Datum::Array(array), ty) if ty.element().is_some() => {
            let items = array.values().iter().filter_map(Datum::non_null);
            let item = |it| Ok(format!("<element>{}</element>", text_of(it, array.element(), Place::Content, env)?));
            items.map(item).collect::<Result<String>>()?
        }
        (Datum::Bool(value), _) => value.to_string(),
        (Datum::Date(i32::MIN | i32::MAX) | Datum::Timestamp(i64::MIN | i64::MAX), ty) => {
            let noun = if ty == Type::DATE { "date" } else { "timestamp" };
            return Err(error!(DATETIME_FIELD_OVERFLOW, "{noun} out of range")
                .detail(format!("XML does not support infinite {noun} values.")));
        }
        (Datum::Date(_) | Datum::Timestamp(_), ty) => iso_8601(value, ty, env),
        (Datum::Bytea(bytes), Type::BYTEA) if env.setting("xmlbinary").is_ok_and(|it| it == "hex") => {
            bytes.iter().map(|byte| format!("{byte:02X}")).collect()
        }
        (Datum::Bytea(bytes), Type::BYTEA) => {
            bytes.chunks(54).map(|it| STANDARD.encode(it)).collect::<Vec<_>>().join("\r\n")
        }
        (_, ty) if ty == Type::XML || place == Place::Attribute => ty.to_text(value, env)?,
        (_, ty) => escape(&ty.to_text(value, env)?, |_| false).replace("&#13;", "&#x0d;"),
    };
    Ok(if place == Place::Attribute { escape(&text, |c| "\"\n\t".contains(c) || !c.is_ascii()) } else { text })
}

/// Escapes the characters that are markup anywhere, and those that `is_special` picks.
fn escape(text: &str, is_special: fn(char) -> bool) -> String {
    let mut out = String::new();
    for c in text.chars() {
        match c {
            '&' => out += "&amp;",
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            _ if c != '\r' && !is_special(c) => out.push(c),
            '"' => out += "&quot;",
            _ if c.is_ascii() => out += &format!("&#{};", u32::from(c)),
            _ => out += &format!("&#x{:X};", u32::from(c)),
        }
    }
    out
}

/// Spells the characters of an identifier that an XML name cannot have as `_x0020_`.
fn xml_name(identifier: &str) -> String {
    let spell = |(at, c): (usize, char)| {
        let is_allowed = if at == 0 { c.is_xml_name_start() && c != ':' } else { c.is_xml_name() };
        if is_allowed && !identifier[at..].starts_with("_x") { c.into() } else { format!("_x{:04X}_", u32::from(c)) }
    };
    identifier.char_indices().map(spell).collect()
}

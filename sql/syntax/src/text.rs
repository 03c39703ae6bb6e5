//! What can be done with the text of a statement from its tokens alone.

use crate::lexer::{Kind, StringSyntax, tokenize};

/// Puts `values` in the places of `$1`, `$2` and so on.
pub fn with_parameters(text: &str, values: &[String]) -> String {
    let (mut filled, mut copied) = (String::new(), 0);
    for token in tokenize(text, StringSyntax::Standard).list {
        if let Kind::Parameter(number) = token.kind
            && let Some(value) = values.get((number as usize).wrapping_sub(1))
        {
            filled.extend([&text[copied..token.start as usize], value]);
            copied = token.end as usize;
        }
    }
    filled + &text[copied..]
}

/// Returns the statement without its constants, comments, layout and letter case. A list of constants counts as one.
pub fn shape_of(text: &str) -> String {
    let mut shape = String::new();
    for token in tokenize(text, StringSyntax::Standard).list {
        let written = text.get(token.start as usize..token.end as usize).unwrap_or_default();
        match token.kind {
            Kind::String(_) | Kind::Bits(_) | Kind::Integer(_) | Kind::Number | Kind::Parameter(_) => {
                shape.truncate(shape.strip_suffix("? , ").unwrap_or(&shape).len());
                shape.push('?');
            }
            Kind::QuotedName(_) => shape += written,
            _ => shape += &written.to_ascii_lowercase(),
        }
        shape.push(' ');
    }
    shape
}

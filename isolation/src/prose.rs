//! Putting reports into words.

/// The width of a line in a report.
pub const WIDTH: usize = 100;
/// Longer SQL is cut short.
const LONGEST_LINE: usize = 300;

/// Wraps the text, with `indent` before each line and a newline at the end.
pub fn paragraph(indent: &str, text: &str) -> String {
    let options = textwrap::Options::new(WIDTH).initial_indent(indent).subsequent_indent(indent).break_words(false);
    textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation)) + "\n"
}

/// Replaces all white space and control characters with single spaces.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    if line.len() > LONGEST_LINE { format!("{} ...", &line[..line.floor_char_boundary(LONGEST_LINE)]) } else { line }
}

/// `1 run`, `2 runs`
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

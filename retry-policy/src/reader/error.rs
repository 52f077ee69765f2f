//! What is wrong with a file, and where.

use std::fmt;
use std::ops::Range;

/// A range of bytes in the text that was parsed.
pub type Span = Range<usize>;

/// A fault in a TOML file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The text at fault.
    pub span: Span,
    /// The line on which it starts, counted from 1.
    pub line: usize,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
}

impl Error {
    /// A fault at `span` of `text`.
    pub fn new(text: &str, span: Span, message: impl Into<String>) -> Self {
        // A syntax error's span may cut a character in two, or pass the end of the text.
        let is_boundary = |&offset: &usize| text.is_char_boundary(offset);
        let start = (0..=span.start.min(text.len()))
            .rfind(is_boundary)
            .unwrap_or(0);
        let span = start
            ..(span.end..text.len())
                .find(is_boundary)
                .unwrap_or(text.len());
        let line = text[..span.start].matches('\n').count() + 1;
        Self {
            span,
            line,
            message: message.into(),
            help: None,
        }
    }

    /// The same fault, with what to do about it.
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }
}

/// The message and the help, without the place: the caller knows the file's name.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        match &self.help {
            Some(help) => write!(formatter, "; {help}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

/// A user's text inside a message: in backticks, on one line and of modest length.
pub(super) fn quoted(text: &str) -> String {
    const MAX_CHARACTERS: usize = 80;
    let mut quoted = String::from('`');
    for (index, character) in text.chars().enumerate() {
        if index == MAX_CHARACTERS {
            quoted.push('…');
            break;
        } else if character.is_control() {
            quoted.extend(character.escape_default());
        } else {
            quoted.push(character);
        }
    }
    quoted + "`"
}

//! Splits bracketed trees into tokens.

/// The bytes that a backslash escapes. Before any other byte, a backslash is literal.
pub const ESCAPABLE_BYTES: &[u8] = b"()\\/*- \t\r\n\x0C";

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Open(Spacing),
    Close(Spacing),
    Atom(&'a str),
}

/// What precedes a bracket.
#[derive(Clone, Copy, PartialEq)]
pub enum Spacing {
    LineStart,
    Space,
    None,
}

impl Token<'_> {
    pub fn get_depth_change(self) -> i64 {
        match self {
            Self::Open(_) => 1,
            Self::Close(_) => -1,
            Self::Atom(_) => 0,
        }
    }

    pub fn is_line_initial_open(self) -> bool {
        self == Self::Open(Spacing::LineStart)
    }
}

/// A token with its line number.
pub type LocatedToken<'a> = (u64, Token<'a>);

/// The conventions of a file.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// Whether each bracket starts with a label.
    pub labeled: bool,
    /// Whether `\)` is part of a word. Otherwise it is a word that ends in a backslash, and a closing bracket.
    pub escapes_closing_bracket: bool,
}

pub fn split_tokens(text: &str, dialect: Dialect) -> Vec<LocatedToken<'_>> {
    let bytes = text.as_bytes();
    let mut tokens = Vec::new();
    let mut offset = 0;
    let mut line = 1;
    let mut depth = 0usize;
    while let Some(&byte) = bytes.get(offset) {
        let start = offset;
        offset += 1;
        if byte.is_ascii_whitespace() {
            line += u64::from(byte == b'\n');
            continue;
        }
        let spacing = match bytes[..start].last() {
            None | Some(b'\n') => Spacing::LineStart,
            Some(previous) if previous.is_ascii_whitespace() => Spacing::Space,
            Some(_) => Spacing::None,
        };
        let is_first_on_line = tokens.last().is_none_or(|&(previous_line, _)| previous_line < line);
        match &bytes[start..] {
            // A comment, or the copyright notice at the top of a Penn Treebank file.
            [b'#' | b'*' | b';' | b'%', ..] if is_first_on_line && depth == 0 => offset = find_line_end(bytes, start),
            [b';', b';', ..] if spacing == Spacing::LineStart => offset = find_line_end(bytes, start),
            [b'(' | b')', b')', ..]
                if dialect.labeled && spacing == Spacing::Space && is_unescaped_word(byte, &tokens) =>
            {
                tokens.push((line, Token::Atom(&text[start..offset])));
            }
            [b'(', ..] => {
                tokens.push((line, Token::Open(spacing)));
                depth += 1;
            }
            [b')', ..] => {
                tokens.push((line, Token::Close(spacing)));
                depth = depth.saturating_sub(1);
            }
            _ => {
                offset = find_atom_end(bytes, start, dialect);
                tokens.push((line, Token::Atom(&text[start..offset])));
            }
        }
    }
    tokens
}

fn find_line_end(bytes: &[u8], start: usize) -> usize {
    memchr::memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |distance| start + distance)
}

/// Checks whether `bracket` is the word of a leaf that is tagged as that bracket, as in `(-LRB- ()` and `(-RRB- ))`.
fn is_unescaped_word(bracket: u8, previous_tokens: &[LocatedToken]) -> bool {
    let [.., (_, Token::Open(_)), (_, Token::Atom(label))] = previous_tokens else { return false };
    *label == if bracket == b'(' { "-LRB-" } else { "-RRB-" }
}

fn find_atom_end(bytes: &[u8], start: usize, dialect: Dialect) -> usize {
    let mut end = start;
    loop {
        match &bytes[end..] {
            [b'\\', b')', ..] if !dialect.escapes_closing_bracket => return end + 1,
            [b'\\', next, ..] if ESCAPABLE_BYTES.contains(next) => end += 2,
            [byte, ..] if !b"()".contains(byte) && !byte.is_ascii_whitespace() => end += 1,
            _ => return end,
        }
    }
}

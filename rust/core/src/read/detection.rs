//! Recognizes markup and CoNLL-U from the first bytes of a file, whatever its suffix.

use encoding_rs::{Encoding, UTF_8};
use memchr::memmem;

use super::options::{MarkupDialect, Source};

/// The length of the text from which a file's format and line wrapping are detected.
pub const SAMPLE_BYTES: usize = 32 << 10;
/// The prefix of an HTML file in which a `<meta>` element can declare the encoding.
const MAX_DECLARATION_OFFSET: usize = 4096;

fn starts_with_ignore_case(text: &[u8], prefix: &[u8]) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

/// HTML elements that occur inside running text, such as a review or a post. They do not make a file markup.
const INLINE_ELEMENTS: [&str; 14] =
    ["a", "b", "i", "u", "em", "strong", "span", "font", "code", "sub", "sup", "br", "img", "script"];

/// Returns the kind of markup that `head` starts with, or `None` for text such as `<unk> the cat` or `<Ann> hello`.
pub fn detect_markup(head: &[u8]) -> Option<MarkupDialect> {
    let mut text = head.trim_ascii_start();
    let mut declared_dialect = None;
    while text.starts_with(b"<?") || text.starts_with(b"<!") {
        if starts_with_ignore_case(text, b"<!doctype html") {
            return Some(MarkupDialect::Html);
        } else if text.starts_with(b"<?xml") || starts_with_ignore_case(text, b"<!doctype") {
            declared_dialect = Some(MarkupDialect::Xml);
        }
        let terminator: &[u8] = if text.starts_with(b"<!--") { b"-->" } else { b">" };
        let Some(offset) = memmem::find(text, terminator) else { return declared_dialect };
        text = text[offset + terminator.len()..].trim_ascii_start();
    }
    let Some(tag) = text.strip_prefix(b"<") else { return declared_dialect };
    let is_name_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_:.-".contains(byte);
    let (name, rest) = tag.split_at(tag.iter().take_while(is_name_byte).count());
    let name = name.to_ascii_lowercase();
    if name == b"html" {
        return Some(MarkupDialect::Html);
    } else if declared_dialect.is_some() {
        return declared_dialect;
    }
    if INLINE_ELEMENTS.iter().any(|element| element.as_bytes() == name) {
        return None;
    }
    let attributes = &rest[..memchr::memchr(b'>', rest)?];
    let is_tag = !name.first()?.is_ascii_digit() && attributes.first().is_none_or(u8::is_ascii_whitespace);
    // `<s>` and `</s>` are tokens in the text of language models.
    let has_end_tag = name != b"s" && memmem::find(rest, b"</").is_some();
    if !(is_tag && (attributes.contains(&b'=') || has_end_tag)) {
        return None;
    }
    let is_html = matches!(&name[..], b"head" | b"meta" | b"body" | b"div" | b"p" | b"h1" | b"h2" | b"table" | b"ul");
    Some(if is_html { MarkupDialect::Html } else { MarkupDialect::Sgml })
}

/// Returns the dialect of a markup file. That of its suffix, `expected`, applies unless the content is HTML.
pub fn select_dialect(expected: Option<MarkupDialect>, source: &Source, head: &[u8]) -> MarkupDialect {
    let is_page = || source.detects_format && memmem::find(&head.to_ascii_lowercase(), b"<html").is_some();
    match (expected, detect_markup(head)) {
        (Some(_), Some(MarkupDialect::Html)) if is_page() => MarkupDialect::Html,
        (expected, detected) => expected.or(detected).unwrap_or(MarkupDialect::Sgml),
    }
}

/// Returns the encoding that an XML declaration or an HTML `<meta>` element in `head` declares.
pub fn find_declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    // An editor that converts a file to UTF-8 leaves its declaration unchanged.
    let is_utf8 = !str::from_utf8(head).is_err_and(|error| error.error_len().is_some());
    if is_utf8 && !head.is_ascii() {
        return Some(UTF_8);
    }
    let text = head[..head.len().min(MAX_DECLARATION_OFFSET)].to_ascii_lowercase();
    text.split(|&byte| byte == b'<').find_map(|tag| {
        let key: &[u8] = match tag {
            _ if tag.starts_with(b"?xml") => b"encoding",
            _ if tag.starts_with(b"meta") => b"charset",
            _ => return None,
        };
        let mut words = tag[memmem::find(tag, key)? + key.len()..].split(|byte| b" \t=\"';/?>".contains(byte));
        Encoding::for_label_no_replacement(words.find(|word| !word.is_empty())?).map(Encoding::output_encoding)
    })
}

/// Returns whether `head` starts with a sentence of CoNLL-U or CoNLL-U Plus.
pub fn is_conllu(head: &[u8]) -> bool {
    let mut lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let first_byte = head.trim_ascii_start().first();
    if !matches!(first_byte, Some(b'#' | b'0' | b'1')) {
        return false;
    } else if head.trim_ascii_start().starts_with(b"# global.columns") {
        return true;
    }
    let Some(line) = lines.find(|line| !line.is_empty() && !line.starts_with(b"#")) else { return false };
    let has_tabs = line.contains(&b'\t');
    let columns: Vec<_> = if has_tabs {
        line.split(|&byte| byte == b'\t').collect()
    } else {
        line.split(u8::is_ascii_whitespace).filter(|column| !column.is_empty()).collect()
    };
    let [id, _, _, _, _, _, head_id, _, dependencies, _] = columns[..] else { return false };
    let is_first_id = id == b"1" || id == b"0.1" || id.starts_with(b"1-");
    let is_head_id = head_id == b"_" || head_id.iter().all(u8::is_ascii_digit);
    is_first_id
        && is_head_id
        && (dependencies == b"_" || (has_tabs && dependencies.contains(&b':')) || dependencies == head_id)
}

//! Parses XML. quick-xml parses the tags; the text between them is streamed directly, so that it can be of any length.

use std::io::BufRead;
use std::sync::Arc;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use quick_xml::parser::{ElementParser, Parser};

use super::entities::{Entities, EntityError, ExpansionBudget, MAX_REFERENCE_BYTES, parse_reference};
use super::extractor::{Attributes, MAX_DEPTH, TextExtractor, get_local_name};
use super::input::{MarkupInput, recover_error};
use crate::read::block::Block;
use crate::read::options::Source;
use crate::{Error, Result};

/// A start tag up to this length is parsed without a copy. In SGML a longer one is ordinary text.
const MAX_SHORT_TAG_BYTES: usize = 4096;

pub struct XmlParser {
    reader: Reader<MarkupInput>,
    /// Whether a violation of well-formedness that may hide text is an error.
    is_strict: bool,
    entities: Entities,
    text_budget: ExpansionBudget,
    /// Separate from `text_budget`, so that the records are the same whether or not attributes are read.
    attribute_budget: ExpansionBudget,
    tag_buffer: Vec<u8>,
    entity_text: String,
}

impl XmlParser {
    pub fn new(input: MarkupInput, is_strict: bool) -> Self {
        let mut reader = Reader::from_reader(input);
        // The extractor matches the end tags, since it can continue after a mismatch.
        reader.config_mut().check_end_names = false;
        reader.config_mut().allow_unmatched_ends = true;
        Self {
            reader,
            is_strict,
            entities: Entities::default(),
            text_budget: ExpansionBudget::default(),
            attribute_budget: ExpansionBudget::default(),
            tag_buffer: Vec::new(),
            entity_text: String::new(),
        }
    }

    /// Parses at least `byte_count` more bytes. Returns true at the end of the file, or at a fault that ends parsing.
    pub fn parse(
        &mut self,
        byte_count: u64,
        extractor: &mut TextExtractor,
        source: &Source,
        block: &mut Block,
    ) -> Result<bool> {
        let end = self.reader.get_ref().get_position() + byte_count;
        let mut is_finished = false;
        while !is_finished && self.reader.get_ref().get_position() < end {
            is_finished = self.parse_token(extractor, source, block)?;
        }
        block.skipped.merge(std::mem::take(&mut self.reader.get_mut().skipped));
        Ok(is_finished)
    }

    fn parse_token(&mut self, extractor: &mut TextExtractor, source: &Source, block: &mut Block) -> Result<bool> {
        let input = self.reader.get_mut();
        input.start_token();
        let text = input.peek(MAX_SHORT_TAG_BYTES)?;
        let text_len = match text {
            [] => {
                if self.is_strict && extractor.get_depth() > 0 {
                    let name = extractor.get_open_name();
                    input.report_error(&format!("the XML ends before </{name}>. Copy or download the file again"))?;
                }
                return Ok(true);
            }
            [b'&', ..] => match parse_reference(&text[..text.len().min(MAX_REFERENCE_BYTES)]) {
                Some(name) => {
                    self.entity_text.clear();
                    let result = self.entities.resolve(name, &mut self.text_budget, &mut self.entity_text);
                    let reference_len = name.len() + 2;
                    input.consume(reference_len);
                    return self.push_entity(result, extractor, block);
                }
                None => 1,
            },
            [b'<', b'/', rest @ ..] if let Some(name_len) = match_end_tag(rest, extractor.get_open_name()) => {
                input.consume(name_len + "</>".len());
                extractor.close_elements(extractor.get_depth() - 1, block);
                return Ok(false);
            }
            [b'<', b'/' | b'!' | b'?', ..] => return self.parse_tag(extractor, source, block),
            [b'<', b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.., ..] => match parse_short_tag(text, self.is_strict) {
                Some((tag, is_empty, tag_len)) if !self.is_strict || extractor.get_depth() < MAX_DEPTH => {
                    let attributes = read_attributes(&tag, extractor, &self.entities, &mut self.attribute_budget);
                    start_element(&tag, attributes, is_empty, extractor, source, block);
                    input.consume(tag_len);
                    return Ok(false);
                }
                _ if self.is_strict => return self.parse_tag(extractor, source, block),
                _ => 1,
            },
            [b'<', ..] => 1,
            _ => memchr::memchr2(b'<', b'&', text).unwrap_or(text.len()),
        };
        extractor.push_text(&text[..text_len], block);
        input.consume(text_len);
        Ok(false)
    }

    fn push_entity(
        &mut self,
        result: std::result::Result<(), EntityError>,
        extractor: &mut TextExtractor,
        block: &mut Block,
    ) -> Result<bool> {
        let Err(error) = result else {
            extractor.push_text(self.entity_text.as_bytes(), block);
            return Ok(false);
        };
        if self.is_strict || !matches!(error, EntityError::Undeclared(_)) {
            self.reader.get_mut().report_error(&error.describe())?;
        }
        extractor.push_text(b" ", block);
        Ok(matches!(error, EntityError::ExpansionLimit))
    }

    fn parse_tag(&mut self, extractor: &mut TextExtractor, source: &Source, block: &mut Block) -> Result<bool> {
        let mut buffer = std::mem::take(&mut self.tag_buffer);
        buffer.clear();
        match self.reader.read_event_into(&mut buffer) {
            Ok(Event::Start(_) | Event::Empty(_)) if extractor.get_depth() == MAX_DEPTH => {
                let message = format!("the XML is nested more than {MAX_DEPTH} deep. Close its elements");
                return self.reader.get_mut().report_error(&message).map(|()| true);
            }
            Ok(ref event @ (Event::Start(ref tag) | Event::Empty(ref tag))) => {
                let attributes = read_attributes(tag, extractor, &self.entities, &mut self.attribute_budget);
                start_element(tag, attributes, matches!(event, Event::Empty(_)), extractor, source, block);
            }
            Ok(Event::End(tag)) => {
                let name = get_local_name(tag.name().0);
                if self.is_strict && !extractor.get_open_name().eq_ignore_ascii_case(name) {
                    let open_name = extractor.get_open_name();
                    let expected =
                        if open_name.is_empty() { "no end tag".to_owned() } else { format!("</{open_name}>") };
                    self.reader.get_mut().report_error(&format!(
                        "the XML has </{name}> where {expected} is expected. Correct it, or pass format=\"html\""
                    ))?;
                }
                extractor.end_element(name, block);
            }
            Ok(Event::CData(text)) => extractor.push_text(text.as_bytes(), block),
            Ok(Event::DocType(doctype)) => self.entities.parse_doctype(&doctype),
            Ok(_) => {}
            Err(quick_xml::Error::Io(error)) => {
                return Err(Arc::try_unwrap(error).map_or_else(|error| Error::Data(error.to_string()), recover_error));
            }
            Err(error) => {
                let message = format!("the XML is not well-formed ({error}). Correct it, or pass format=\"html\"");
                return self.reader.get_mut().report_error(&message).map(|()| true);
            }
        }
        self.tag_buffer = buffer;
        Ok(false)
    }
}

/// Returns the attributes of `tag`, or none if `extractor` does not use them.
fn read_attributes(
    tag: &BytesStart,
    extractor: &TextExtractor,
    entities: &Entities,
    budget: &mut ExpansionBudget,
) -> Attributes {
    let mut attributes = Vec::new();
    if extractor.needs_attributes(get_local_name(tag.name().0)) {
        for attribute in tag.html_attributes().with_checks(false).flatten() {
            if !attribute.key.0.starts_with("xmlns") {
                let value = entities.expand_attribute(&attribute.value, budget);
                attributes.push((get_local_name(attribute.key.0).to_owned(), value));
            }
        }
    }
    attributes
}

fn start_element(
    tag: &BytesStart,
    attributes: Attributes,
    is_empty: bool,
    extractor: &mut TextExtractor,
    source: &Source,
    block: &mut Block,
) {
    extractor.start_element(get_local_name(tag.name().0), attributes, source, block);
    if is_empty {
        extractor.close_elements(extractor.get_depth() - 1, block);
    }
}

/// Returns the length of `open_name` if `text` starts with that name and `>`.
fn match_end_tag(text: &[u8], open_name: &str) -> Option<usize> {
    let (name, rest) = text.split_at_checked(open_name.len())?;
    let is_match = !name.is_empty() && rest.first() == Some(&b'>') && name.eq_ignore_ascii_case(open_name.as_bytes());
    is_match.then_some(name.len())
}

/// Parses the start tag at the start of `text`. Returns it, whether it ends with `/>`, and its length.
///
/// Unless `is_strict`, quotes need not be balanced, and a `<` inside the tag shows that it is ordinary text.
fn parse_short_tag(text: &[u8], is_strict: bool) -> Option<(BytesStart<'_>, bool, usize)> {
    let text = &text[1..text.len().min(MAX_SHORT_TAG_BYTES)];
    let name_end = text.iter().position(|&byte| matches!(byte, b'>' | b'<' | b'/') || byte.is_ascii_whitespace())?;
    let end = match text[name_end] {
        b'>' => name_end,
        _ if is_strict => ElementParser::default().feed(text)?,
        _ => memchr::memchr2(b'<', b'>', text).filter(|&end| text[end] == b'>')?,
    };
    let content = str::from_utf8(&text[..end]).ok()?;
    let is_empty = content.ends_with('/');
    let content = content.strip_suffix('/').unwrap_or(content);
    Some((BytesStart::from_content(content, name_end.min(content.len())), is_empty, end + "<>".len()))
}

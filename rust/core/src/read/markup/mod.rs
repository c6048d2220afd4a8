//! Streams the text of XML and HTML.
//!
//! `input` validates the bytes, `xml` or `html` parses them, and `extractor` decides from the `elements` where words
//! and documents end. No file or URL that a document refers to is ever opened.

mod elements;
mod entities;
mod extractor;
mod html;
mod input;
mod xml;

use extractor::TextExtractor;
use html::HtmlParser;
use input::MarkupInput;
use xml::XmlParser;

use super::block::Block;
use super::decoder::InputDecoder;
use super::metadata::Metadata;
use super::options::{
    BLOCK_BYTES, MAX_WORD_BYTES, MarkupDialect, MarkupLayout, ReadOptions, Source, WORD_LENGTH_ERROR,
};
use crate::tokenize::Tokenizer;
use crate::{Error, Result};

/// The input that is parsed between two checks of the block's size.
const STEP_BYTES: u64 = 1 << 16;
/// A block ends after this much input even if it has little text, so that the caller can check for interrupts.
const MAX_STEPS_PER_BLOCK: u64 = 8 * BLOCK_BYTES as u64 / STEP_BYTES;

enum Parser {
    Xml(Box<XmlParser>),
    Html(Box<HtmlParser>),
}

pub struct MarkupReader {
    parser: Parser,
    extractor: TextExtractor,
    /// The incomplete word at the end of the previous block.
    remainder: Vec<u8>,
}

impl MarkupReader {
    /// Creates a reader. `head` is the text already read from `decoder`.
    pub fn new(
        decoder: InputDecoder,
        head: Vec<u8>,
        dialect: MarkupDialect,
        layout: MarkupLayout,
        options: ReadOptions,
    ) -> Self {
        let input = MarkupInput::new(decoder, head, options);
        let parser = match dialect {
            MarkupDialect::Html => Parser::Html(Box::new(HtmlParser::new(input))),
            _ => Parser::Xml(Box::new(XmlParser::new(input, dialect == MarkupDialect::Xml))),
        };
        Self { parser, extractor: TextExtractor::new(layout, dialect), remainder: Vec::new() }
    }

    /// Returns the metadata of the records read so far. Records are collected from the first call on.
    pub fn collect_metadata(&mut self) -> &mut Metadata {
        self.extractor.metadata.get_or_insert_default()
    }

    /// Appends text until the block is full. Returns true at the end of the file.
    pub fn read_text(&mut self, source: &Source, tokenizer: &Tokenizer, block: &mut Block) -> Result<bool> {
        block.buffer.append(&mut self.remainder);
        for _ in 0..MAX_STEPS_PER_BLOCK {
            let is_finished = match &mut self.parser {
                Parser::Xml(parser) => parser.parse(STEP_BYTES, &mut self.extractor, source, block)?,
                Parser::Html(parser) => parser.parse(STEP_BYTES, &mut self.extractor, source, block)?,
            };
            if is_finished {
                self.extractor.finish(block);
                return Ok(true);
            } else if block.is_full() {
                break;
            }
        }
        let start = block.get_segment_start();
        let boundary = tokenizer.find_last_boundary(&block.buffer[start..]).unwrap_or(0);
        self.remainder.extend(block.buffer.drain(start + boundary..));
        if self.remainder.len() > MAX_WORD_BYTES {
            return Err(Error::Data(format!("{}: {WORD_LENGTH_ERROR}", source.name)));
        }
        block.end_segment(None, false);
        Ok(false)
    }
}

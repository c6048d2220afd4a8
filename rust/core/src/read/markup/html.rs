//! Parses HTML with html5gum, which follows the WHATWG tokenizer and so accepts any input.

use std::io::{self, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use html5gum::{IoReader, StartTag, Token, Tokenizer};

use super::elements;
use super::extractor::{TextExtractor, get_local_name};
use super::input::{MarkupInput, recover_error};
use crate::Result;
use crate::read::block::Block;
use crate::read::options::Source;

/// The input, which stays accessible while the tokenizer owns a handle to it.
#[derive(Clone)]
struct SharedInput(Arc<Mutex<MarkupInput>>);

impl SharedInput {
    fn lock(&self) -> MutexGuard<'_, MarkupInput> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Read for SharedInput {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.lock().read(bytes)
    }
}

pub struct HtmlParser {
    tokenizer: Tokenizer<IoReader<SharedInput>>,
    input: SharedInput,
}

impl HtmlParser {
    pub fn new(input: MarkupInput) -> Self {
        let input = SharedInput(Arc::new(Mutex::new(input)));
        Self { tokenizer: Tokenizer::new(IoReader::new(input.clone())), input }
    }

    /// Parses at least `byte_count` more bytes. Returns true at the end of the file.
    pub fn parse(
        &mut self,
        byte_count: u64,
        extractor: &mut TextExtractor,
        source: &Source,
        block: &mut Block,
    ) -> Result<bool> {
        let end = self.input.lock().get_position() + byte_count;
        let is_finished = loop {
            match self.tokenizer.next().transpose().map_err(recover_error)? {
                None => break true,
                Some(Token::String(text)) => extractor.push_text(&text, block),
                Some(Token::StartTag(tag)) => self.start_element(&tag, extractor, source, block),
                Some(Token::EndTag(tag)) => {
                    extractor.end_element(get_local_name(&String::from_utf8_lossy(&tag.name)), block);
                }
                Some(_) => {}
            }
            let mut input = self.input.lock();
            input.start_token();
            if input.get_position() >= end {
                break false;
            }
        };
        block.skipped.merge(std::mem::take(&mut self.input.lock().skipped));
        Ok(is_finished)
    }

    fn start_element(&mut self, tag: &StartTag<()>, extractor: &mut TextExtractor, source: &Source, block: &mut Block) {
        let convert_text = |text: &[u8]| String::from_utf8_lossy(text).into_owned();
        let full_name = String::from_utf8_lossy(&tag.name);
        let name = get_local_name(&full_name);
        let mut attributes = Vec::new();
        if extractor.needs_attributes(name) {
            attributes.extend(tag.attributes.iter().map(|(key, value)| (convert_text(key), convert_text(value))));
        }
        extractor.start_element(name, attributes, source, block);
        if tag.self_closing || elements::is_void(name) {
            extractor.end_element(name, block);
        } else if let Some(state) = html5gum::naive_next_state(&tag.name) {
            self.tokenizer.set_state(state);
        }
    }
}

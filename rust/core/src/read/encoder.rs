//! Encodes blocks of text, in one pass, as a lexicon and a stream of its ids.
//!
//! Each thread scans blocks with thread-local ids. The results are then consumed in order and remapped,
//! which costs one table lookup per token and makes the output independent of the thread count. That step is serial,
//! so the threads count their own ids, and those counts are added to the lexicon at the end.

use std::fs::File;
use std::io::Write;
use std::ops::{ControlFlow, Range};
use std::path::PathBuf;
use std::sync::Arc;

use super::block::{Block, DocumentVisitor, EmptyPolicy};
use super::documents::has_content;
use super::options::{ReadOptions, Source};
use super::skipped::SkippedRecords;
use crate::tokenize::{
    DOCUMENT_START, Lexicon, LinkCounts, SpanCache, StringArena, Substituter, SubstitutionTable, TokenStream, Tokenizer,
};
use crate::{Error, Executor, Result};

/// Keeps ids clear of the `DOCUMENT_START` bit.
const MAX_LEXICON_SIZE: usize = DOCUMENT_START as usize / 2;

/// The destination of the encoded tokens.
pub enum TokenStorage {
    /// Tokens are counted and discarded.
    Discard,
    /// Tokens are stored in memory, up to this number.
    Memory(usize),
    /// Tokens are written to the file at this path.
    File(PathBuf),
}

/// The tokens of one block, as ids local to one thread's cache.
#[derive(Default)]
struct ScannedBlock {
    thread_index: usize,
    /// If the cache was cleared before this block, the counts of its earlier ids.
    retired_counts: Option<Vec<u64>>,
    new_words: StringArena,
    ids: Vec<u32>,
    /// The positions in `ids` at which documents end.
    document_ends: Vec<(usize, EmptyPolicy)>,
    skipped: SkippedRecords,
    links: LinkCounts,
}

/// The state of one scanning thread.
struct Worker {
    thread_index: usize,
    cache: SpanCache,
    /// The count of each id of `cache`. It is empty with substitutions, whose tokens only the serial step knows.
    counts: Vec<u64>,
}

impl Worker {
    fn scan_block(
        &mut self,
        block: Block,
        sources: &[Source],
        options: &ReadOptions,
        counts_ids: bool,
    ) -> Result<ScannedBlock> {
        let retired_counts = self.cache.clear_if_full().then(|| std::mem::take(&mut self.counts));
        let scanned = ScannedBlock { thread_index: self.thread_index, retired_counts, ..ScannedBlock::default() };
        let mut scanner = Scanner { cache: &mut self.cache, scanned, has_dropped_content: false };
        let skipped = block.visit_documents(sources, options, &mut scanner)?;
        let scanned = scanner.scanned;
        let new_words = self.cache.take_new_words();
        if counts_ids {
            self.counts.resize(self.counts.len() + new_words.len(), 0);
            count_ids(&scanned.ids, &mut self.counts);
        }
        Ok(ScannedBlock { new_words, skipped, links: self.cache.take_link_counts(), ..scanned })
    }
}

fn count_ids(ids: &[u32], counts: &mut [u64]) {
    for &id in ids {
        counts[id as usize] += 1;
    }
}

struct Scanner<'a> {
    cache: &'a mut SpanCache,
    scanned: ScannedBlock,
    /// Whether the current document has content without tokens, such as a URL. It then counts as a document, as it
    /// does for `DocumentCollector`.
    has_dropped_content: bool,
}

impl DocumentVisitor for Scanner<'_> {
    fn visit_text(&mut self, buffer: &[u8], range: Range<usize>) {
        let previous_len = self.scanned.ids.len();
        self.cache.encode_text(buffer, range.clone(), &mut self.scanned.ids);
        if self.scanned.ids.len() == previous_len {
            self.has_dropped_content |= has_content(&String::from_utf8_lossy(&buffer[range]));
        }
    }

    fn end_document(&mut self, empty_policy: EmptyPolicy) {
        let empty_policy = if std::mem::take(&mut self.has_dropped_content) { EmptyPolicy::Keep } else { empty_policy };
        self.scanned.document_ends.push((self.scanned.ids.len(), empty_policy));
    }
}

/// The result of encoding the blocks read so far.
#[derive(Default)]
pub struct EncodedCorpus {
    /// The distinct words. Their counts are complete after [`Encoder::finish`].
    pub lexicon: Lexicon,
    /// The token stream, if it is stored in memory.
    pub tokens: Vec<u32>,
    /// The number of tokens, stored or not.
    pub token_count: u64,
    /// The number of documents, including empty ones.
    pub document_count: u64,
    /// The number of documents without tokens.
    pub empty_document_count: u64,
    /// The token count of each document, including empty ones, if requested.
    pub document_lengths: Option<Vec<u64>>,
    /// The invalid records that were dropped.
    pub skipped: SkippedRecords,
    /// The links that were dropped.
    pub links: LinkCounts,
    current_document_length: u64,
    substituter: Option<Substituter>,
}

impl EncodedCorpus {
    fn end_document(&mut self, empty_policy: EmptyPolicy) {
        let length = std::mem::take(&mut self.current_document_length);
        if length == 0 && empty_policy == EmptyPolicy::Drop {
            return;
        }
        self.document_count += 1;
        self.empty_document_count += u64::from(length == 0);
        if let Some(lengths) = &mut self.document_lengths {
            lengths.push(length);
        }
    }

    fn extend_document(&mut self, ids: &mut [u32]) {
        if self.current_document_length == 0
            && let Some(first) = ids.first_mut()
        {
            *first |= DOCUMENT_START;
        }
        self.current_document_length += ids.len() as u64;
    }

    /// Adds the `counts` of one thread's ids, which `id_map` maps to shared ids.
    fn add_counts(&mut self, counts: &[u64], id_map: &[u32]) {
        for (count, &id) in counts.iter().zip(id_map) {
            self.lexicon.counts[id as usize] += count;
        }
    }

    /// Adds a block and returns its tokens. `id_map` maps the ids of the block's thread to shared ids.
    fn append_block(&mut self, scanned: ScannedBlock, id_map: &mut Vec<u32>) -> Vec<u32> {
        let ScannedBlock { retired_counts, new_words, mut ids, mut document_ends, skipped, links, .. } = scanned;
        if let Some(counts) = retired_counts {
            self.add_counts(&counts, id_map);
            id_map.clear();
        }
        match &self.substituter {
            Some(substituter) => substituter.intern_all(&new_words, &mut self.lexicon, id_map),
            None => self.lexicon.intern_all(&new_words, id_map),
        }
        let id_map = id_map.as_slice();
        for id in &mut ids {
            *id = id_map[*id as usize];
        }
        if let Some(substituter) = &mut self.substituter {
            substituter.substitute_block(&mut ids, document_ends.iter_mut().map(|(end, _)| end), &mut self.lexicon);
            count_ids(&ids, &mut self.lexicon.counts);
        }
        let mut start = 0;
        for (end, empty_policy) in document_ends {
            self.extend_document(&mut ids[start..end]);
            self.end_document(empty_policy);
            start = end;
        }
        self.extend_document(&mut ids[start..]);
        self.token_count += ids.len() as u64;
        self.skipped.merge(skipped);
        self.links += links;
        ids
    }
}

/// An incremental encoder of text blocks.
pub struct Encoder {
    workers: Vec<Worker>,
    id_maps: Vec<Vec<u32>>,
    storage: TokenStorage,
    file: Option<File>,
    max_lexicon_bytes: usize,
    /// The result so far.
    pub encoded: EncodedCorpus,
}

impl Encoder {
    /// Creates an encoder. With `record_lengths`, it records the length of each document.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Io`] if the token file cannot be created.
    pub fn new(
        tokenizer: Tokenizer,
        thread_count: usize,
        storage: TokenStorage,
        max_lexicon_bytes: usize,
        record_lengths: bool,
    ) -> Result<Self> {
        let file = match &storage {
            TokenStorage::File(path) => Some(File::create(path).map_err(Error::with_path(path))?),
            _ => None,
        };
        let thread_count = thread_count.max(1);
        let create_worker =
            |thread_index| Worker { thread_index, cache: SpanCache::new(tokenizer), counts: Vec::new() };
        Ok(Self {
            workers: (0..thread_count).map(create_worker).collect(),
            id_maps: vec![Vec::new(); thread_count],
            storage,
            file,
            max_lexicon_bytes,
            encoded: EncodedCorpus { document_lengths: record_lengths.then(Vec::new), ..EncodedCorpus::default() },
        })
    }

    /// Makes the encoder join phrases and mask numbers. Call it before encoding any block.
    pub fn set_substitutions(&mut self, table: Arc<SubstitutionTable>) {
        self.encoded.substituter = Some(Substituter::new(table));
    }

    /// Encodes `blocks`, which come from `sources` or from memory. Progress is measured in tokens.
    ///
    /// # Errors
    ///
    /// Returns [`Error::LexiconLimitExceeded`] or [`Error::TokenLimitExceeded`] if a memory limit is exceeded,
    /// and otherwise the first read, write or interruption error.
    pub fn encode_blocks(
        &mut self,
        executor: &Executor,
        blocks: impl Iterator<Item = Result<Block>> + Send,
        sources: &[Source],
        options: &ReadOptions,
    ) -> Result<()> {
        let counts_ids = self.encoded.substituter.is_none();
        let scan_block = |worker: &mut Worker, block| worker.scan_block(block, sources, options, counts_ids);
        let encoded = &mut self.encoded;
        executor.run_pipeline(&mut self.workers, blocks, scan_block, |scanned| {
            let id_map = &mut self.id_maps[scanned.thread_index];
            let ids = encoded.append_block(scanned, id_map);
            executor.advance(ids.len() as u64);
            let word_count = encoded.lexicon.counts.len();
            let byte_count = encoded.lexicon.estimate_bytes();
            if byte_count > self.max_lexicon_bytes || word_count >= MAX_LEXICON_SIZE {
                return Err(Error::LexiconLimitExceeded { word_count, byte_count });
            }
            match (&self.storage, &mut self.file) {
                (TokenStorage::Memory(max_tokens), _) if encoded.tokens.len() + ids.len() > *max_tokens => {
                    return Err(Error::TokenLimitExceeded);
                }
                (TokenStorage::Memory(_), _) => encoded.tokens.extend_from_slice(&ids),
                (TokenStorage::File(path), Some(file)) => {
                    file.write_all(bytemuck::cast_slice(&ids)).map_err(Error::with_path(path))?;
                }
                _ => {}
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    /// Returns the result and its token stream.
    pub fn finish(mut self) -> (EncodedCorpus, TokenStream) {
        for (worker, id_map) in self.workers.iter().zip(&self.id_maps) {
            self.encoded.add_counts(&worker.counts, id_map);
        }
        let tokens = match self.storage {
            TokenStorage::File(path) => TokenStream::File { path, len: self.encoded.token_count },
            _ => TokenStream::Memory(std::mem::take(&mut self.encoded.tokens)),
        };
        (self.encoded, tokens)
    }
}

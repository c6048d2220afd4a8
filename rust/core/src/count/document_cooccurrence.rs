//! Counts the documents that contain both words of each pair.

use std::ops::Range;

use super::accumulator::Accumulator;
use super::accumulator::accumulate_rows;
use super::counting_sort::Buckets;
use super::row_source::RowSource;
use super::subsample::{PAGE_TOKENS, TokenRange};
use crate::linalg::CsrMatrix;
use crate::simd::prefetch;
use crate::tokenize::DOCUMENT_START;
use crate::{Executor, Result};

struct Segment {
    /// The distinct words of each document, concatenated.
    words: Vec<u32>,
    /// The offset of each document in `words`, followed by the length of `words`.
    starts: Vec<u32>,
    /// The documents of each word.
    documents: Buckets,
    token_count: u64,
}

impl Segment {
    /// Indexes the documents that start in `token_range`, including any text beyond its end.
    fn new(token_range: &TokenRange, word_count: usize, document_bounds: &[u64]) -> Result<Self> {
        let positions = token_range.get_corpus_positions();
        let align_to_document = |position| {
            let bound = document_bounds[document_bounds.partition_point(|&bound| bound < position)];
            bound - positions.start + token_range.range.start
        };
        let start = align_to_document(positions.start);
        let end = align_to_document(positions.end);
        let mut words = Vec::new();
        let mut starts = Vec::new();
        let mut document_ids = Vec::new();
        let mut last_seen = vec![0; word_count];
        let mut page = Vec::new();
        let mut pending_flag = DOCUMENT_START;
        let mut token_count = 0;
        for page_start in (start..end).step_by(PAGE_TOKENS as usize) {
            page.clear();
            token_range.sampler.sample(page_start..end.min(page_start + PAGE_TOKENS), &mut pending_flag, &mut page)?;
            token_count += page.len() as u64;
            for &token in &page {
                if token & DOCUMENT_START != 0 {
                    starts.push(words.len() as u32);
                }
                let word = token & !DOCUMENT_START;
                let document = starts.len() as u32;
                if std::mem::replace(&mut last_seen[word as usize], document) != document {
                    words.push(word);
                    document_ids.push(document - 1);
                }
            }
        }
        starts.push(words.len() as u32);
        let documents = Buckets::new(word_count, &words, u32::MAX, |entry| document_ids[entry]);
        Ok(Self { words, starts, documents, token_count })
    }

    #[inline(always)]
    fn get_document_words(&self, document: u32) -> &[u32] {
        &self.words[self.starts[document as usize] as usize..self.starts[document as usize + 1] as usize]
    }
}

/// Rows that count, for each pair of words, the documents that contain both.
pub struct DocumentCooccurrenceRows {
    segments: Vec<Segment>,
    event_counts: Vec<u64>,
}

impl DocumentCooccurrenceRows {
    /// Indexes documents. `document_bounds` lists the first position of each document, then the corpus length.
    ///
    /// # Errors
    ///
    /// Returns an error if a token file is unreadable or corrupt.
    pub fn new(
        executor: &Executor,
        token_ranges: &[TokenRange],
        word_count: usize,
        document_bounds: &[u64],
    ) -> Result<Self> {
        let tasks = TokenRange::split_for_threads(token_ranges, executor.thread_count());
        let segments =
            executor.map(tasks.iter(), |token_range| Segment::new(token_range, word_count, document_bounds))?;
        let mut event_counts = vec![0; word_count];
        for segment in &segments {
            for document in 0..segment.starts.len() as u32 - 1 {
                let words = segment.get_document_words(document);
                for &word in words {
                    event_counts[word as usize] += words.len() as u64;
                }
            }
        }
        Ok(Self { segments, event_counts })
    }
}

impl RowSource for DocumentCooccurrenceRows {
    fn shape(&self) -> (usize, usize) {
        (self.event_counts.len(), self.event_counts.len())
    }

    fn count_tokens(&self) -> u64 {
        self.segments.iter().map(|segment| segment.token_count).sum()
    }

    fn count_events(&self, row: usize) -> u64 {
        self.event_counts[row]
    }

    fn fill_rows(&self, rows: Range<usize>, accumulator: &mut Accumulator, output: &mut CsrMatrix<i64>) -> Result<()> {
        accumulate_rows!(self, rows, accumulator, output, |row, TRACKING| {
            for segment in &self.segments {
                for entry in segment.documents.get_range(row) {
                    if let Some(&upcoming) = segment.documents.values.get(entry + 4) {
                        prefetch(&segment.words, segment.starts[upcoming as usize] as usize);
                    }
                    for &word in segment.get_document_words(segment.documents.values[entry]) {
                        accumulator.add::<TRACKING>(word, 1);
                    }
                }
            }
        })
    }
}

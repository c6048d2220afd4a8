//! Reads files and encodes their text.
//!
//! `decoder` decompresses and decodes a file. [`BlockReader`] splits the result sequentially into blocks of about
//! one megabyte. [`Block`] finds the documents of a block on any thread, and [`Encoder`] converts them to tokens.

mod archive;
mod block;
mod block_reader;
mod compression;
mod conllu;
mod conllu_columns;
mod csv;
mod decoder;
mod dependency_contexts;
mod detection;
mod documents;
mod encoder;
mod json;
mod json_array;
mod markup;
mod metadata;
mod options;
mod phrases;
mod prefetch;
mod skipped;
mod wrapping;

pub use archive::{ExtractedMember, extract_archive};
pub use block::{Block, DocumentVisitor, EmptyPolicy};
pub use block_reader::BlockReader;
pub use compression::measure_window_bytes;
pub use csv::read_column_names;
pub use decoder::{InputDecoder, find_encoding};
pub use detection::is_conllu;
pub use documents::{DocumentCollector, OwnedSentence};
pub use encoder::{EncodedCorpus, Encoder, TokenStorage};
pub use metadata::{Metadata, read_metadata};
pub(crate) use options::BLOCK_BYTES;
pub use options::{DocumentUnit, Format, MarkupDialect, MarkupLayout, ReadOptions, Source, TermOptions};
pub use phrases::PHRASE_KIND_NAMES;
pub(crate) use phrases::Phrase;
pub use skipped::SkippedRecords;

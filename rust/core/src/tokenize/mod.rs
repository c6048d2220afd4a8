//! Converts text to word ids.
//!
//! [`Tokenizer`] defines a word, in scalar code. It runs rarely: `markup` removes links and decodes entities, `spans`
//! splits the text at guaranteed word boundaries, and [`SpanCache`] caches the words of each span. A
//! [`SubstitutionTable`] then joins phrases and masks numbers.

mod inline_hash_map;
mod language;
mod lexicon;
mod markup;
mod normalization;
mod segmentation;
mod span_cache;
mod spans;
mod string_arena;
mod substitution;
mod token_stream;
mod tokenizer;
mod trie;

pub use language::{Language, get_stop_words};
pub use lexicon::{Lexicon, UNMAPPED_ID};
pub use markup::LinkCounts;
pub(crate) use segmentation::can_start_token;
pub use span_cache::SpanCache;
pub use string_arena::StringArena;
pub(crate) use substitution::Substituter;
pub use substitution::{NUMBER_TOKEN, SubstitutionTable};
pub use token_stream::TokenStream;
pub(crate) use token_stream::{DOCUMENT_START, read_values};
pub(crate) use tokenizer::TOKEN_SEPARATOR;
pub use tokenizer::{CONTEXT_PREFIX, Rules, Split, Tokenizer};
pub use trie::Trie;

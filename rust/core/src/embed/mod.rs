//! Sparse features of words and texts. A product with a table of vectors turns them into embeddings.

mod bags;
mod ngrams;

pub use bags::build_bags;
pub use ngrams::{count_ngrams, encode_ngrams};

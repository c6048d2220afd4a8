//! Nearest-neighbor search over word vectors and passages.

mod passages;
mod quantized_index;
mod top_k;

pub use passages::PassageSearch;
pub use quantized_index::QuantizedIndex;
pub use top_k::{NO_WORD, Objective, TopKSearch};

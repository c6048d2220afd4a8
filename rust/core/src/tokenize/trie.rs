//! Finds listed sequences of adjacent words.

use std::ops::Range;

use foldhash::HashMap;

use super::token_stream::DOCUMENT_START;
use crate::{Error, Result};

const MAX_PHRASE_WORDS: usize = 100;
/// An absent node or row. An `Option` would double the size of the tables.
const ABSENT: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct TrieEdge {
    /// The node from which longer sequences continue, or `ABSENT`.
    child: u32,
    /// The row of the sequence that ends here, or `ABSENT`.
    row: u32,
}

impl TrieEdge {
    const EMPTY: Self = Self { child: ABSENT, row: ABSENT };
}

/// A trie of sequences of word ids.
pub struct Trie {
    root_edges: Vec<TrieEdge>,
    /// The other edges, by node and word id.
    inner_edges: HashMap<(u32, u32), TrieEdge>,
}

impl Trie {
    /// Builds a trie whose rows follow the order of `sequences`. One with an id of `word_count` or more never matches.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`] if a sequence has more than 100 words.
    pub fn new<'a>(sequences: impl Iterator<Item = &'a [u32]>, word_count: usize) -> Result<Self> {
        let mut trie = Self { root_edges: vec![TrieEdge::EMPTY; word_count], inner_edges: HashMap::default() };
        let mut node_count = 0;
        for (row, ids) in (0..).zip(sequences) {
            if ids.len() > MAX_PHRASE_WORDS {
                let message = format!("A phrase has {} words, expected at most {MAX_PHRASE_WORDS}.", ids.len());
                return Err(Error::Usage(message));
            }
            if ids.is_empty() || ids.iter().any(|&id| id as usize >= word_count) {
                continue;
            }
            let mut edge = &mut trie.root_edges[ids[0] as usize];
            for &id in &ids[1..] {
                if edge.child == ABSENT {
                    edge.child = node_count;
                    node_count += 1;
                }
                let node = edge.child;
                edge = trie.inner_edges.entry((node, id)).or_insert(TrieEdge::EMPTY);
            }
            edge.row = row;
        }
        Ok(trie)
    }

    /// Calls `visit` with the row and the span of each sequence that starts in `tokens[range]`.
    #[inline]
    pub(crate) fn for_each_match(&self, tokens: &[u32], range: Range<usize>, mut visit: impl FnMut(u32, Range<usize>)) {
        for start in range {
            let mut edge = self.root_edges[(tokens[start] & !DOCUMENT_START) as usize];
            let mut end = start + 1;
            loop {
                if edge.row != ABSENT {
                    visit(edge.row, start..end);
                }
                // No key has the `DOCUMENT_START` bit, so a match never crosses a document boundary.
                if edge.child != ABSENT
                    && let Some(&token) = tokens.get(end)
                    && let Some(&next_edge) = self.inner_edges.get(&(edge.child, token))
                {
                    edge = next_edge;
                    end += 1;
                } else {
                    break;
                }
            }
        }
    }
}

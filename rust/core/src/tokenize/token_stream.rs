//! A text as a stream of word ids, in memory or in a file.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// The flag on the first token of a document. No token represents a boundary, so a token's position
/// does not depend on blank lines or on how the text is split into files.
pub(crate) const DOCUMENT_START: u32 = 1 << 31;

/// A sequence of lexicon ids. The top bit of a token marks the start of a document.
pub enum TokenStream {
    /// Tokens in memory.
    Memory(Vec<u32>),
    /// Tokens in a work file, in native byte order.
    File {
        /// The work file.
        path: PathBuf,
        /// The number of tokens.
        len: u64,
    },
}

impl TokenStream {
    /// Returns the number of tokens.
    pub fn len(&self) -> u64 {
        match self {
            Self::Memory(tokens) => tokens.len() as u64,
            Self::File { len, .. } => *len,
        }
    }

    /// Returns whether the stream has no tokens.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn read_range(&self, range: Range<u64>) -> Result<Cow<'_, [u32]>> {
        match self {
            Self::Memory(tokens) => Ok(Cow::Borrowed(&tokens[range.start as usize..range.end as usize])),
            Self::File { path, .. } => {
                read_values(path, 4 * range.start, (range.end - range.start) as usize).map(Cow::Owned)
            }
        }
    }
}

/// Reads `count` values from a work file. The file is closed on return, so no descriptor limit applies.
pub(crate) fn read_values<T: bytemuck::Pod>(path: &Path, offset: u64, count: usize) -> Result<Vec<T>> {
    let mut values = vec![T::zeroed(); count];
    let mut read = || {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(bytemuck::cast_slice_mut(&mut values))
    };
    read().map_err(Error::with_path(path))?;
    Ok(values)
}

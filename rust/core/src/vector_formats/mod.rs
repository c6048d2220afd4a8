//! Reads and writes word vectors in the word2vec text and binary, GloVe and fastText `.vec` formats, and reads
//! fastText's models.

mod binary;
mod fasttext;
mod text;
mod vectors;

use std::fs::File;
use std::io::Write;
use std::path::Path;

use encoding_rs::Encoding;
use vectors::INVALID_WORD_MESSAGE;
pub use vectors::{SkippedEntry, WordVectors};

use crate::read::InputDecoder;
use crate::tokenize::StringArena;
use crate::{Error, Executor, Result};

const VALUES_PER_TASK: usize = 1 << 16;
/// GloVe appends this word, and does not count it in its header.
const GLOVE_UNKNOWN_WORD: &str = "<unk>";

/// Reads the first `limit` entries of a vector file. The format is detected from the content.
///
/// # Errors
///
/// Returns [`Error::Io`] if the file is unreadable, and [`Error::Data`] if it is empty or malformed.
pub fn read_vectors(
    executor: &Executor,
    path: &Path,
    encoding: &'static Encoding,
    limit: usize,
) -> Result<WordVectors> {
    let file_name = path.display().to_string();
    let mut input = InputDecoder::open_bytes(path, &file_name)?;
    let mut head = Vec::new();
    input.read_bytes(&mut head, 1 << 16)?;
    let (vectors, declared_count) = if head.starts_with(&fasttext::MAGIC) {
        (fasttext::read_model(executor, input, head, encoding, limit)?, None)
    } else if let Some(header) = binary::detect_header(&head) {
        (binary::read_binary(executor, input, head, header, encoding, limit)?, Some(header.row_count))
    } else {
        drop(input); // a decompressor can hold a large window
        text::read_text(executor, InputDecoder::open(path, &file_name, encoding)?, limit)?
    };
    if let Some(position) = vectors.find_encoding_mismatch() {
        return Err(Error::Data(format!("{file_name}, {} {position}: {INVALID_WORD_MESSAGE}", vectors.position_unit)));
    }
    let entry_count = vectors.entry_count;
    let last_word = vectors.words.words().iter().last();
    if let Some(declared_count) = declared_count
        && declared_count.min(limit) != entry_count
        && !(last_word == Some(GLOVE_UNKNOWN_WORD) && declared_count == entry_count - 1)
    {
        return Err(Error::Data(format!(
            "{file_name}: the header promises {declared_count} vectors and the file holds {entry_count}. \
             Copy it again, or fix the header."
        )));
    }
    if last_word.is_none() {
        return Err(Error::Data(format!("{file_name}: the file contains no vectors.")));
    }
    Ok(vectors)
}

/// An output format for word vectors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VectorFormat {
    /// word2vec text and fastText `.vec`.
    Text,
    /// GloVe.
    TextWithoutHeader,
    /// word2vec binary.
    Binary,
}

/// Writes one row of `values` for each word. Text uses the shortest representation that round-trips.
///
/// # Errors
///
/// Returns [`Error::Io`] if the file cannot be written.
pub fn write_vectors(
    executor: &Executor,
    path: &Path,
    words: &StringArena,
    values: &[f32],
    format: VectorFormat,
) -> Result<()> {
    let dim = values.len() / words.len().max(1);
    let mut file = File::create(path).map_err(Error::with_path(path))?;
    if format != VectorFormat::TextWithoutHeader {
        writeln!(file, "{} {dim}", words.len()).map_err(Error::with_path(path))?;
    }
    let batch_size = VALUES_PER_TASK.div_ceil(dim.max(1));
    let format_rows = |start: usize| {
        let mut bytes = Vec::with_capacity(14 * batch_size * dim);
        for row in start..words.len().min(start + batch_size) {
            bytes.extend_from_slice(words.get(row).as_bytes());
            let vector = &values[row * dim..][..dim];
            if format == VectorFormat::Binary {
                bytes.push(b' ');
                bytes.extend(vector.iter().flat_map(|value| value.to_le_bytes()));
            } else {
                append_decimals(&mut bytes, vector, b' ');
            }
            bytes.push(b'\n');
        }
        executor.advance(batch_size as u64);
        Ok(bytes)
    };
    executor.map_to_sink((0..words.len()).step_by(batch_size), format_rows, |bytes| {
        file.write_all(&bytes).map_err(Error::with_path(path))
    })
}

/// Formats each row of `dim` values as CSV cells, with a comma before each.
///
/// # Errors
///
/// Returns [`Error::Usage`] if `dim` is zero, and [`Error::Interrupted`] if the call is canceled.
pub fn format_csv_rows(executor: &Executor, values: &[f32], dim: usize) -> Result<Vec<String>> {
    if dim == 0 {
        return Err(Error::Usage("dim is 0, expected at least 1".into()));
    }
    let format_row = |vector: &[f32]| {
        let mut bytes = Vec::with_capacity(14 * dim);
        append_decimals(&mut bytes, vector, b',');
        String::from_utf8(bytes).expect("decimals are ASCII")
    };
    let mut rows = Vec::new();
    let format_batch = |batch: &[f32]| Ok(batch.chunks(dim).map(format_row).collect::<Vec<_>>());
    executor.map_to_sink(values.chunks(VALUES_PER_TASK.next_multiple_of(dim)), format_batch, |batch_rows| {
        rows.extend(batch_rows);
        Ok(())
    })?;
    Ok(rows)
}

/// Appends `separator` and the shortest decimal that round-trips, for each value.
fn append_decimals(bytes: &mut Vec<u8>, values: &[f32], separator: u8) {
    let mut digits = zmij::Buffer::new();
    for &value in values {
        bytes.push(separator);
        bytes.extend_from_slice(digits.format(value).as_bytes());
    }
}

//! The word2vec binary format: a text header, then each word followed by a space and its 32-bit floats.

use encoding_rs::Encoding;

use super::vectors::{INVALID_WORD_MESSAGE, Word, WordVectors, are_finite, decode_floats, parse_header};
use crate::read::{BLOCK_BYTES, InputDecoder};
use crate::{Error, Executor, Result};

#[derive(Clone, Copy)]
pub struct Header {
    pub row_count: usize,
    dim: usize,
    byte_len: usize,
}

/// Returns the header if the bytes at the position of the first vector are not text.
pub fn detect_header(head: &[u8]) -> Option<Header> {
    let byte_len = memchr::memchr(b'\n', head)? + 1;
    let (row_count, dim) = parse_header(&head[..byte_len])?;
    let body = &head[byte_len..];
    let line = body.split(|&byte| byte == b'\n').find(|line| !line.trim_ascii().is_empty())?;
    let numbers = line.trim_ascii().rsplit(u8::is_ascii_whitespace).filter(|field| !field.is_empty());
    let is_text = numbers.take_while(|field| fast_float2::parse::<f32, _>(field).is_ok()).count() >= dim.min(8);
    let values = &body[memchr::memchr(b' ', body)? + 1..];
    let is_binary_byte = |byte: &u8| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace();
    (!is_text && values.iter().take(4 * dim).any(is_binary_byte)).then_some(Header { row_count, dim, byte_len })
}

/// Returns the offset of the space that ends the word of the first entry in `unread`.
fn find_word_end(unread: &[u8], dim: usize) -> Option<usize> {
    let space = memchr::memchr(b' ', unread)?;
    // A space can be a word itself. After an empty word instead, the values would be followed by a newline.
    let is_space_word =
        matches!(unread, [b' ', b' ', ..] | [b'\n', b' ', b' ', ..]) && unread.get(space + 1 + 4 * dim) != Some(&b'\n');
    Some(space + usize::from(is_space_word))
}

/// `buffer` contains the bytes already read from `input`. Progress is measured in vectors.
pub fn read_binary(
    executor: &Executor,
    mut input: InputDecoder,
    mut buffer: Vec<u8>,
    header: Header,
    encoding: &'static Encoding,
    limit: usize,
) -> Result<WordVectors> {
    let mut vectors = WordVectors::new(header.dim, "vector");
    let mut offset = header.byte_len;
    let mut vector = Vec::new();
    let file_name = input.file_name().to_owned();
    while vectors.entry_count < limit {
        let entry_number = vectors.entry_count as u64 + 1;
        let build_error = |message: &str| Error::Data(format!("{file_name}, vector {entry_number}: {message}"));
        let unread = &buffer[offset..];
        let entry = find_word_end(unread, header.dim)
            .and_then(|space| Some((&unread[..space], unread.get(space + 1..space + 1 + 4 * header.dim)?)));
        let Some((word, values)) = entry else {
            if input.is_finished() && unread.trim_ascii().is_empty() {
                break;
            } else if input.is_finished() || unread.len() > 4 * header.dim + BLOCK_BYTES {
                return Err(build_error("the file is cut off or damaged here. Copy it again."));
            }
            buffer.drain(..std::mem::take(&mut offset));
            input.read_bytes(&mut buffer, BLOCK_BYTES)?;
            executor.check_interrupt()?;
            continue;
        };
        offset += word.len() + 1 + values.len();
        let word = Word::decode(word.strip_prefix(b"\n").unwrap_or(word), encoding);
        if matches!(word, Word::Invalid) {
            return Err(build_error(INVALID_WORD_MESSAGE));
        }
        decode_floats(values, &mut vector);
        if !are_finite(&vector) {
            return Err(build_error("a value is not a finite number. Write the file again."));
        }
        vectors.push_entry(&word, &vector, entry_number);
        executor.advance(1);
    }
    Ok(vectors)
}

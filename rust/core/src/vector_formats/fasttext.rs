//! fastText's `.bin` models (Bojanowski et al. 2017).
//!
//! A word's vector is the mean of its row and the rows of its hashed character n-grams. The n-gram rows are most of
//! the file, so each is added to its words as it is read, and none is stored.

use encoding_rs::Encoding;

use super::vectors::{MAX_DIM, Word, WordVectors, are_finite, decode_floats};
use crate::read::{BLOCK_BYTES, InputDecoder};
use crate::{Error, Executor, Result};

pub const MAGIC: [u8; 4] = 793_712_314_u32.to_le_bytes();
const LATEST_VERSION: usize = 12;
const SUPERVISED_MODEL: usize = 3;
const END_OF_SENTENCE: &[u8] = b"</s>";
/// Bounds the number of n-grams per byte of a word. fastText's default is 6.
const MAX_NGRAM_CHARACTERS: usize = 64;
const FNV_OFFSET_BASIS: u32 = 2_166_136_261;
const FNV_PRIME: u32 = 16_777_619;

/// Reads little-endian fields. `buffer[offset..]` is read from `input` and not yet consumed.
struct FieldReader<'a> {
    executor: &'a Executor<'a>,
    input: InputDecoder,
    buffer: Vec<u8>,
    offset: usize,
}

impl FieldReader<'_> {
    fn build_error(&self, problem: &str) -> Error {
        Error::Data(format!("{}: the fastText model {problem}", self.input.file_name()))
    }

    fn build_damage_error(&self) -> Error {
        self.build_error("is cut off or damaged. Copy it again.")
    }

    fn read_bytes(&mut self, len: usize) -> Result<&[u8]> {
        while self.buffer.len() - self.offset < len {
            if self.input.is_finished() {
                return Err(self.build_damage_error());
            }
            self.buffer.drain(..std::mem::take(&mut self.offset));
            self.input.read_bytes(&mut self.buffer, BLOCK_BYTES)?;
            self.executor.check_interrupt()?;
        }
        self.offset += len;
        Ok(&self.buffer[self.offset - len..self.offset])
    }

    fn read_array<const LEN: usize>(&mut self) -> Result<[u8; LEN]> {
        Ok(self.read_bytes(LEN)?.try_into().expect("the slice has LEN bytes"))
    }

    /// Reads 32 bits. A negative number becomes a large one, which no size can match.
    fn read_u32(&mut self) -> Result<usize> {
        Ok(u32::from_le_bytes(self.read_array()?) as usize)
    }

    fn read_u64(&mut self) -> Result<u64> {
        Ok(u64::from_le_bytes(self.read_array()?))
    }

    fn read_nul_terminated(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        loop {
            match self.read_array()? {
                [0] => return Ok(bytes),
                _ if bytes.len() == BLOCK_BYTES => return Err(self.build_damage_error()),
                [byte] => bytes.push(byte),
            }
        }
    }

    fn read_row(&mut self, dim: usize, row: &mut Vec<f32>) -> Result<()> {
        decode_floats(self.read_bytes(4 * dim)?, row);
        self.executor.advance(1);
        Ok(())
    }
}

/// The training arguments that determine the word vectors.
struct ModelConfig {
    dim: usize,
    bucket_count: usize,
    min_ngram_len: usize,
    max_ngram_len: usize,
}

impl ModelConfig {
    fn read(reader: &mut FieldReader) -> Result<Self> {
        reader.read_bytes(MAGIC.len())?;
        let version = reader.read_u32()?;
        if version > LATEST_VERSION {
            let problem = format!("has format version {version}, expected at most {LATEST_VERSION}.");
            return Err(reader.build_error(&format!("{problem} Read its .vec file instead.")));
        }
        let dim = reader.read_u32()?;
        reader.read_bytes(6 * 4)?; // ws, epoch, minCount, neg, wordNgrams, loss
        let model = reader.read_u32()?;
        let bucket_count = reader.read_u32()?;
        let min_ngram_len = reader.read_u32()?;
        let max_ngram_len = reader.read_u32()?;
        reader.read_bytes(4 + 8)?; // lrUpdateRate, t
        if !(1..=MAX_DIM).contains(&dim) || max_ngram_len > MAX_NGRAM_CHARACTERS {
            return Err(reader.build_damage_error());
        }
        // Classifiers of earlier versions record an n-gram length that they did not use.
        let has_ngrams = bucket_count > 0 && !(version < LATEST_VERSION && model == SUPERVISED_MODEL);
        Ok(Self { dim, bucket_count, min_ngram_len, max_ngram_len: if has_ngrams { max_ngram_len } else { 0 } })
    }

    /// Calls `emit` with the bucket of each character n-gram of `<word>`.
    fn for_each_bucket(&self, word: &[u8], mut emit: impl FnMut(u32)) {
        if word == END_OF_SENTENCE {
            return;
        }
        let padded = [b"<", word, b">"].concat();
        let characters: Vec<_> = padded.chunk_by(|_, next| next & 0xC0 == 0x80).collect();
        for start in 0..characters.len() {
            let mut hash = FNV_OFFSET_BASIS;
            for (character, ngram_len) in characters[start..].iter().zip(1..=self.max_ngram_len) {
                for &byte in *character {
                    // fastText's variant of FNV-1a extends the sign of each byte.
                    hash = (hash ^ byte as i8 as u32).wrapping_mul(FNV_PRIME);
                }
                let is_bare_marker = ngram_len == 1 && (start == 0 || start + 1 == characters.len());
                if ngram_len >= self.min_ngram_len && !is_bare_marker {
                    emit(hash % self.bucket_count as u32);
                }
            }
        }
    }
}

struct DictionaryEntry {
    spelling: Vec<u8>,
    count: u64,
}

/// Reads the dictionary and the header of the input matrix. Returns the words, without a classifier's labels.
fn read_dictionary(reader: &mut FieldReader, config: &ModelConfig) -> Result<Vec<DictionaryEntry>> {
    let entry_count = reader.read_u32()?;
    let word_count = reader.read_u32()?;
    reader.read_bytes(4 + 8)?; // the numbers of labels and of tokens
    let is_pruned = reader.read_u64()?.cast_signed() >= 0;
    let mut entries = Vec::new();
    for _ in 0..entry_count {
        entries.push(DictionaryEntry { spelling: reader.read_nul_terminated()?, count: reader.read_u64()? });
        reader.read_bytes(1)?; // the type: labels follow all words
    }
    entries.truncate(word_count);
    if is_pruned || reader.read_array()? == [1] {
        return Err(reader.build_error("is quantized (.ftz). Read the .bin or .vec file that it was made from."));
    }
    let shape = (reader.read_u64()?, reader.read_u64()?);
    let total_count = entries.iter().try_fold(0_i64, |total, entry| total.checked_add_unsigned(entry.count));
    if shape != ((entries.len() + config.bucket_count) as u64, config.dim as u64) || total_count.is_none() {
        return Err(reader.build_damage_error());
    }
    Ok(entries)
}

/// Reads the first `limit` words. `buffer` contains the bytes already read. Progress is measured in rows.
pub fn read_model(
    executor: &Executor,
    input: InputDecoder,
    buffer: Vec<u8>,
    encoding: &'static Encoding,
    limit: usize,
) -> Result<WordVectors> {
    let mut reader = FieldReader { executor, input, buffer, offset: 0 };
    let config = ModelConfig::read(&mut reader)?;
    let entries = read_dictionary(&mut reader, &config)?;

    let mut vectors = WordVectors::new(config.dim, "vector");
    let mut row = Vec::new();
    // The bucket and the word index of each n-gram.
    let mut ngrams = Vec::new();
    let mut summand_counts = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        reader.read_row(config.dim, &mut row)?;
        let word = Word::decode(&entry.spelling, encoding);
        if index < limit && vectors.push_entry(&word, &row, index as u64 + 1) {
            vectors.words.add_count(word.get_usable_text().expect("the word was added"), entry.count);
            let previous_len = ngrams.len();
            config.for_each_bucket(&entry.spelling, |bucket| ngrams.push((bucket, summand_counts.len() as u32)));
            summand_counts.push(1 + ngrams.len() - previous_len);
        }
    }

    ngrams.sort_unstable();
    let mut next_bucket = 0;
    for (bucket, word_index) in ngrams {
        while next_bucket <= bucket {
            reader.read_row(config.dim, &mut row)?;
            next_bucket += 1;
        }
        for (sum, value) in vectors.values[word_index as usize * config.dim..].iter_mut().zip(&row) {
            *sum += value;
        }
    }
    for (vector, summand_count) in vectors.values.chunks_mut(config.dim).zip(summand_counts) {
        vector.iter_mut().for_each(|sum| *sum /= summand_count as f32);
    }
    if !are_finite(&vectors.values) {
        return Err(reader.build_error("has a value that is not a finite number. Train or copy it again."));
    }
    Ok(vectors)
}

//! Decompresses and decodes a file to UTF-8 in which every line ends with `\n`.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use super::archive::{self, OnlyTarMember, TAR_BLOCK_BYTES};
use super::compression::{ByteStream, Compression, ExpansionLimit, convert_stream_error};
use super::detection::{SAMPLE_BYTES, find_declared_encoding};
use super::options::{Format, MAX_RECORD_BYTES, ReadOptions, Source};
use crate::{Error, Result};

/// Replaces undecodable bytes, so that UTF-8 validation reports them with their line number.
const INVALID_BYTE: u8 = 0xFF;
/// The first read of a file. A larger one would waste time on allocation if the files are tiny.
const FIRST_READ_BYTES: usize = 4096;

/// Returns the encoding with a WHATWG `label`, such as `cp1252`.
pub fn find_encoding(label: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes())
}

/// A reader of a file that may be compressed and in any encoding.
pub struct InputDecoder {
    path: PathBuf,
    file_name: String,
    stream: ByteStream,
    /// Bytes that were read from `stream` for detection, and that the next read returns first.
    lookahead: Vec<u8>,
    decoder: Option<Decoder>,
    bom_len: usize,
    /// A `\r` that ended the last read, and may be the start of `\r\n`.
    pending_carriage_return: bool,
    is_finished: bool,
}

impl InputDecoder {
    /// Opens a text file. A byte order mark overrides `encoding`. Messages refer to the file as `file_name`.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Io`] if the file is unreadable, and [`Error::Data`] if it is a corrupt archive.
    pub fn open(path: &Path, file_name: &str, encoding: &'static Encoding) -> Result<Self> {
        Self::open_bytes(path, file_name)?.with_encoding(encoding)
    }

    /// Opens a file of a corpus, whose content may be `prefetched`. Returns it with a sample of its first text.
    pub(super) fn open_source(
        source: &Source,
        prefetched: Option<Vec<u8>>,
        options: &ReadOptions,
    ) -> Result<(Self, Vec<u8>)> {
        let mut input = match prefetched {
            Some(bytes) => Self::new(Box::new(io::empty()), bytes, &source.path, &source.name),
            None => Self::open_file(&source.path, &source.name)?,
        };
        if !source.is_extracted {
            input.unpack(options.max_window_bytes)?;
        }
        let may_be_markup = match source.format {
            Format::Markup(..) => true,
            Format::Text(_) => source.detects_format && input.peek(TAR_BLOCK_BYTES)?.trim_ascii().starts_with(b"<"),
            _ => false,
        };
        let mut encoding = options.encoding;
        if may_be_markup && encoding == UTF_8 {
            encoding = find_declared_encoding(input.peek(SAMPLE_BYTES)?).unwrap_or(UTF_8);
        }
        let mut input = input.with_encoding(encoding)?;
        let mut head = Vec::new();
        input.read_text(&mut head, FIRST_READ_BYTES)?;
        if !input.is_finished {
            input.read_text(&mut head, SAMPLE_BYTES - FIRST_READ_BYTES)?;
        }
        Ok((input, head))
    }

    fn with_encoding(mut self, encoding: &'static Encoding) -> Result<Self> {
        let (encoding, bom_len) = Encoding::for_bom(self.peek(3)?).unwrap_or((encoding, 0));
        self.lookahead.drain(..bom_len);
        self.decoder = (encoding != UTF_8).then(|| encoding.new_decoder_without_bom_handling());
        self.bom_len = bom_len;
        Ok(self)
    }

    /// Opens a file for `read_bytes`. It may be compressed, or be the only file in a ZIP or tar archive.
    pub(crate) fn open_bytes(path: &Path, file_name: &str) -> Result<Self> {
        let mut input = Self::open_file(path, file_name)?;
        input.unpack(usize::MAX)?;
        Ok(input)
    }

    fn open_file(path: &Path, file_name: &str) -> Result<Self> {
        let file = File::open(path).map_err(Error::with_path(path))?;
        Ok(Self::new(Box::new(BufReader::new(file)), Vec::new(), path, file_name))
    }

    fn new(stream: ByteStream, lookahead: Vec<u8>, path: &Path, file_name: &str) -> Self {
        Self {
            path: path.to_owned(),
            file_name: file_name.to_owned(),
            stream,
            lookahead,
            decoder: None,
            bom_len: 0,
            pending_carriage_return: false,
            is_finished: false,
        }
    }

    /// Replaces the stream by its content, if it is compressed or an archive.
    fn unpack(&mut self, max_window_bytes: usize) -> Result<()> {
        let head = self.peek(TAR_BLOCK_BYTES)?;
        let content = if let Some(compression) = Compression::detect(head) {
            compression.decompress(BufReader::new(self.take_stream()), max_window_bytes).map(Some)
        } else if archive::is_zip(head) {
            archive::open_only_zip_member(&self.path, max_window_bytes)
        } else {
            Ok(None)
        };
        if let Some(content) = content.map_err(|error| self.convert_error(error))? {
            let limit = ExpansionLimit::for_file(&self.path).map_err(|error| self.convert_error(error))?;
            self.stream = limit.wrap(content);
            self.lookahead.clear();
        }
        if archive::is_tar(self.peek(TAR_BLOCK_BYTES)?) {
            let member = OnlyTarMember::open(self.take_stream()).map_err(|error| self.convert_error(error))?;
            self.stream = Box::new(member);
        }
        Ok(())
    }

    fn take_stream(&mut self) -> ByteStream {
        let stream = std::mem::replace(&mut self.stream, Box::new(io::empty()));
        Box::new(Cursor::new(std::mem::take(&mut self.lookahead)).chain(stream))
    }

    /// Returns the next `size` bytes or more, or all that remain, without consuming them.
    fn peek(&mut self, size: usize) -> Result<&[u8]> {
        let missing_len = size.saturating_sub(self.lookahead.len());
        let result = (&mut self.stream).take(missing_len as u64).read_to_end(&mut self.lookahead);
        result.map_err(|error| self.convert_error(error))?;
        Ok(&self.lookahead)
    }

    pub(crate) fn file_name(&self) -> &str {
        &self.file_name
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// Returns the file offset at which the text starts, or `None` if transcoding changes offsets.
    pub(super) fn get_text_offset(&self) -> Option<u64> {
        self.decoder.is_none().then_some(self.bom_len as u64)
    }

    /// Appends the text of the next `size` bytes to `text`, without validating it.
    ///
    /// # Errors
    ///
    /// See [`Self::open`].
    pub fn read_text(&mut self, text: &mut Vec<u8>, size: usize) -> Result<()> {
        let start = text.len();
        if std::mem::take(&mut self.pending_carriage_return) {
            text.push(b'\r');
        }
        if self.decoder.is_some() {
            let mut bytes = Vec::new();
            self.read_bytes(&mut bytes, size)?;
            self.decode_bytes(&bytes, text);
        } else {
            self.read_bytes(text, size)?;
        }
        if !self.is_finished && text[start..].ends_with(b"\r") {
            text.pop();
            self.pending_carriage_return = true;
        }
        let mut offset = start;
        while let Some(distance) = memchr::memchr(b'\r', &text[offset..]) {
            offset += distance + 1;
            if text.get(offset) != Some(&b'\n') {
                text[offset - 1] = b'\n';
            }
        }
        Ok(())
    }

    /// Reads all of a small file, such as a word list.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Data`] if the file is binary, not valid text or larger than 256 MB. See also [`Self::open`].
    pub fn read_to_string(mut self) -> Result<String> {
        let mut text = Vec::new();
        self.read_text(&mut text, 1 << 16)?;
        if let Some(message) = detect_binary(&self.file_name, &text) {
            return Err(Error::Data(message + "."));
        }
        while !self.is_finished && text.len() <= MAX_RECORD_BYTES {
            self.read_text(&mut text, 1 << 20)?;
        }
        if !self.is_finished {
            return Err(Error::Data(format!("{}: the file is larger than 256 MB. Check the path.", self.file_name)));
        }
        match validate_text(&text) {
            Ok(text) => Ok(text.replace("\r\n", "\n")),
            Err(error) => {
                let line = 1 + memchr::memchr_iter(b'\n', &text[..error.offset]).count() as u64;
                Err(Error::at_line(&self.file_name, line, &format!("{}.", error.message)))
            }
        }
    }

    pub(crate) fn read_bytes(&mut self, bytes: &mut Vec<u8>, size: usize) -> Result<()> {
        bytes.reserve(size);
        let buffered_len = size.min(self.lookahead.len());
        bytes.extend(self.lookahead.drain(..buffered_len));
        match (&mut self.stream).take((size - buffered_len) as u64).read_to_end(bytes) {
            Ok(read_len) => self.is_finished = buffered_len + read_len < size,
            Err(error) => return Err(self.convert_error(error)),
        }
        Ok(())
    }

    fn convert_error(&self, error: io::Error) -> Error {
        convert_stream_error(error, &self.path, &self.file_name)
    }

    fn decode_bytes(&mut self, mut bytes: &[u8], text: &mut Vec<u8>) {
        let Some(decoder) = &mut self.decoder else { return };
        let mut chunk = [0; 1 << 14];
        loop {
            let (result, read_len, written_len) =
                decoder.decode_to_utf8_without_replacement(bytes, &mut chunk, self.is_finished);
            text.extend_from_slice(&chunk[..written_len]);
            bytes = &bytes[read_len..];
            match result {
                DecoderResult::InputEmpty => break,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => text.push(INVALID_BYTE),
            }
        }
        if self.is_finished {
            self.decoder = Some(decoder.encoding().new_decoder_without_bom_handling());
        }
    }
}

/// The first byte at which a buffer is not valid text.
pub(super) struct TextError {
    pub offset: usize,
    pub message: &'static str,
}

/// Checks that `bytes` is UTF-8 without NUL bytes.
pub(super) fn validate_text(bytes: &[u8]) -> std::result::Result<&str, TextError> {
    let message = "the text is not valid in its encoding (UTF-8 by default). \
        Specify the encoding (such as encoding=\"cp1252\" or --encoding cp1252)";
    let text =
        simdutf8::compat::from_utf8(bytes).map_err(|error| TextError { offset: error.valid_up_to(), message })?;
    match memchr::memchr(0, bytes) {
        Some(offset) => {
            Err(TextError { offset, message: "the text contains a NUL byte, which indicates binary data. Remove it" })
        }
        None => Ok(text),
    }
}

/// Returns an error message if `head`, the first bytes of a file, is not text.
pub(super) fn detect_binary(file_name: &str, head: &[u8]) -> Option<String> {
    let head = &head[..head.len().min(4096)];
    let is_utf8 = !str::from_utf8(head).is_err_and(|error| error.error_len().is_some());
    // A single NUL in valid UTF-8 is reported for its line instead.
    let max_nul_count = if is_utf8 { 1 } else { 0 };
    let is_binary = memchr::memchr_iter(0, head).count() > max_nul_count || head.starts_with(b"%PDF-");
    is_binary.then(|| {
        format!(
            "{file_name}: this is a binary file, not text. Save it as plain text (it may be compressed), \
             or pass encoding=\"utf-16le\" if it is UTF-16 without a byte order mark"
        )
    })
}

//! Streaming decompression of gzip, zstd, bzip2 and xz, with limits on memory and on expansion.

use std::io::{self, BufRead, ErrorKind, Read};
use std::path::Path;

use zstd::zstd_safe::{self, DCtx, DParameter, InBuffer, OutBuffer};

use crate::Error;

/// The output that a compressed file of any size may have.
const MIN_EXPANSION_LIMIT: u64 = 512 << 20;
/// Natural text compresses by a factor of 3 to 20, and a run of one byte by 1,000 or more.
const MAX_EXPANSION_RATIO: u64 = 250;
/// The decoder memory that `xz -9` requires. It is always allowed, since a short file uses only a part of it.
const XZ_PRESET_BYTES: usize = 66 << 20;

pub type ByteStream = Box<dyn Read + Send + Sync>;

/// A compression format for a single stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Zstd,
    Bzip2,
    Xz,
}

impl Compression {
    /// Recognizes the format from the first bytes of a file.
    pub fn detect(head: &[u8]) -> Option<Self> {
        match head {
            [0x1F, 0x8B, ..] => Some(Self::Gzip),
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstd),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, 0x59, ..]
            | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, 0x45, ..] => Some(Self::Bzip2),
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            _ => None,
        }
    }

    /// Wraps `input` in a decoder that fails if its window would take more than `max_window_bytes`.
    pub fn decompress(
        self,
        input: impl BufRead + Send + Sync + 'static,
        max_window_bytes: usize,
    ) -> io::Result<ByteStream> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            Self::Zstd => Box::new(ZstdDecoder::new(input, max_window_bytes)?),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
            Self::Xz => {
                let memory_limit = max_window_bytes.max(XZ_PRESET_BYTES) as u64;
                let stream = liblzma::stream::Stream::new_stream_decoder(memory_limit, liblzma::stream::CONCATENATED)?;
                Box::new(liblzma::bufread::XzDecoder::new_stream(input, stream))
            }
        })
    }
}

/// Returns the memory that the decoder of a file needs for its window, or 0 if that is negligible or unknown.
pub fn measure_window_bytes(path: &Path) -> usize {
    let measure = || {
        let mut input = io::BufReader::new(std::fs::File::open(path)?);
        match Compression::detect(input.fill_buf()?) {
            Some(Compression::Zstd) => {
                let mut decoder = ZstdDecoder::new(input, usize::MAX)?;
                decoder.read_exact(&mut [0])?;
                Ok(decoder.context.sizeof())
            }
            Some(Compression::Xz) => Ok(XZ_PRESET_BYTES),
            _ => io::Result::Ok(0),
        }
    };
    measure().unwrap_or(0)
}

/// A zstd decoder that limits the resident part of its window, which is at most the size of the output so far.
struct ZstdDecoder<R> {
    input: R,
    context: DCtx<'static>,
    max_window_bytes: usize,
    output_bytes: usize,
    is_inside_frame: bool,
}

impl<R: BufRead> ZstdDecoder<R> {
    fn new(input: R, max_window_bytes: usize) -> io::Result<Self> {
        let mut context = DCtx::create();
        // Published dumps are often compressed with `zstd --long=31`.
        context.set_parameter(DParameter::WindowLogMax(31)).map_err(convert_zstd_error)?;
        Ok(Self { input, context, max_window_bytes, output_bytes: 0, is_inside_frame: false })
    }
}

impl<R: BufRead> Read for ZstdDecoder<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let mut output = OutBuffer::around(bytes);
        while output.pos() == 0 && output.capacity() > 0 {
            let mut input = InBuffer::around(self.input.fill_buf()?);
            let is_input_finished = input.src.is_empty();
            if is_input_finished && !self.is_inside_frame {
                break;
            }
            let size_hint = self.context.decompress_stream(&mut output, &mut input).map_err(convert_zstd_error)?;
            self.is_inside_frame = size_hint != 0;
            let consumed_len = input.pos();
            self.input.consume(consumed_len);
            if is_input_finished && self.is_inside_frame && output.pos() == 0 {
                return Err(io::Error::new(ErrorKind::UnexpectedEof, "incomplete frame"));
            }
        }
        self.output_bytes += output.pos();
        let window_bytes = self.context.sizeof();
        if window_bytes.min(self.output_bytes) > self.max_window_bytes {
            let message = format!("its zstd window of {} MB", window_bytes / 1_000_000);
            return Err(io::Error::new(ErrorKind::OutOfMemory, message));
        }
        Ok(output.pos())
    }
}

fn convert_zstd_error(code: usize) -> io::Error {
    io::Error::other(zstd_safe::get_error_name(code))
}

/// The number of bytes that a compressed file may still expand to.
pub struct ExpansionLimit(u64);

impl ExpansionLimit {
    /// Creates the limit for the file at `path`. A pipe has no known size, and so no limit.
    pub fn for_file(path: &Path) -> io::Result<Self> {
        let metadata = std::fs::metadata(path)?;
        let size = if metadata.is_file() { metadata.len() } else { u64::MAX };
        Ok(Self(size.saturating_mul(MAX_EXPANSION_RATIO).max(MIN_EXPANSION_LIMIT)))
    }

    /// Accounts for `byte_count` more bytes of output.
    pub fn consume(&mut self, byte_count: u64) -> io::Result<()> {
        self.0 = self.0.checked_sub(byte_count).ok_or_else(|| {
            let message = format!(
                "the archive expands to more than {MAX_EXPANSION_RATIO} times its size and more than 512 MiB, \
                 which natural text does not. If you trust it, unpack it first."
            );
            io::Error::new(ErrorKind::FileTooLarge, message)
        })?;
        Ok(())
    }

    /// Applies the limit to `stream`.
    pub fn wrap(self, stream: ByteStream) -> ByteStream {
        Box::new(LimitedStream { stream, limit: self })
    }
}

struct LimitedStream {
    stream: ByteStream,
    limit: ExpansionLimit,
}

impl Read for LimitedStream {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let read_len = self.stream.read(bytes)?;
        self.limit.consume(read_len as u64)?;
        Ok(read_len)
    }
}

/// Converts an error of a decoder or of an archive reader. Messages refer to the file as `file_name`.
pub fn convert_stream_error(error: io::Error, path: &Path, file_name: &str) -> Error {
    let build_memory_error = |subject: &str| {
        Error::MemoryLimitExceeded(format!(
            "{file_name}: {subject} does not fit in the memory budget. \
             Allow that much more (memory= or --memory), or decompress the file first."
        ))
    };
    let xz_error = error.get_ref().and_then(|cause| cause.downcast_ref::<liblzma::stream::Error>());
    match error.kind() {
        _ if error.raw_os_error().is_some() => Error::with_path(path)(error),
        _ if xz_error == Some(&liblzma::stream::Error::MemLimit) => build_memory_error("its xz dictionary"),
        ErrorKind::OutOfMemory => build_memory_error(&error.to_string()),
        ErrorKind::FileTooLarge | ErrorKind::Unsupported => Error::Data(format!("{file_name}: {error}")),
        _ => {
            Error::Data(format!("{file_name}: the archive is cut off or damaged ({error}). Copy or download it again."))
        }
    }
}

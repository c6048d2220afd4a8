//! ZIP and tar archives: streaming of a single member, and extraction of all.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use zip::{CompressionMethod, ZipArchive};

use super::compression::{ByteStream, Compression, ExpansionLimit, convert_stream_error};
use crate::{Error, Executor, Result};

pub const TAR_BLOCK_BYTES: usize = 512;
/// The disk space that an extracted file takes at least.
const MIN_FILE_BYTES: u64 = 4096;
const COPY_BUFFER_BYTES: usize = 1 << 18;
const MAX_LISTED_MEMBERS: usize = 5;

pub fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

pub fn is_tar(head: &[u8]) -> bool {
    head.get(257..).is_some_and(|magic| magic.starts_with(b"ustar\0") || magic.starts_with(b"ustar  \0"))
}

/// Returns whether a member is one that macOS adds to an archive.
fn is_hidden(name: &str) -> bool {
    name.starts_with("__MACOSX/") || name.rsplit('/').next().is_some_and(|file_name| file_name.starts_with('.'))
}

fn build_member_count_error(names: &[&str]) -> io::Error {
    let names = &names[..names.len().min(MAX_LISTED_MEMBERS)];
    let message = match names {
        [] => "the archive holds no file. Check the path.".to_owned(),
        _ => format!("the archive holds several files, such as {names:?}. Unpack it, and give the one to read."),
    };
    io::Error::new(ErrorKind::Unsupported, message)
}

/// A file in a ZIP archive. It is decompressed here, since the reader of the `zip` crate borrows its archive.
struct ZipMember {
    name: String,
    method: CompressionMethod,
    is_encrypted: bool,
    start: u64,
    compressed_size: u64,
    checksum: u32,
}

fn list_zip_members(path: &Path) -> io::Result<Vec<ZipMember>> {
    let convert_error = |error: zip::result::ZipError| io::Error::other(error.to_string());
    let mut archive = ZipArchive::new(BufReader::new(File::open(path)?)).map_err(convert_error)?;
    let mut members = Vec::new();
    for index in 0..archive.len() {
        let file = archive.by_index_raw(index).map_err(convert_error)?;
        if file.is_file() {
            // Many programs write UTF-8 names without setting the flag for it.
            let name = str::from_utf8(file.name_raw()).map_or_else(|_| file.name(), |name| Ok(name.into()));
            members.push(ZipMember {
                name: name.map_err(convert_error)?.replace('\\', "/"),
                method: file.compression(),
                is_encrypted: file.encrypted(),
                start: file.data_start().ok_or(ErrorKind::InvalidData)?,
                compressed_size: file.compressed_size(),
                checksum: file.crc32(),
            });
        }
    }
    Ok(members)
}

impl ZipMember {
    fn open(&self, path: &Path, max_window_bytes: usize) -> io::Result<ByteStream> {
        let build_error = |cause| {
            io::Error::new(ErrorKind::Unsupported, format!("the file {:?} {cause}. Unpack it first.", self.name))
        };
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(self.start))?;
        let input = BufReader::new(file.take(self.compressed_size));
        let stream: ByteStream = match self.method {
            _ if self.is_encrypted => return Err(build_error("is encrypted")),
            CompressionMethod::STORE => Box::new(input),
            CompressionMethod::DEFLATE => Box::new(flate2::bufread::DeflateDecoder::new(input)),
            CompressionMethod::DEFLATE64 => Box::new(deflate64::Deflate64Decoder::with_buffer(input)),
            CompressionMethod::BZIP2 => Compression::Bzip2.decompress(input, max_window_bytes)?,
            CompressionMethod::ZSTD => Compression::Zstd.decompress(input, max_window_bytes)?,
            CompressionMethod::XZ => Compression::Xz.decompress(input, max_window_bytes)?,
            _ => return Err(build_error("has an unsupported compression method")),
        };
        Ok(Box::new(ChecksumReader { stream: flate2::CrcReader::new(stream), expected: self.checksum }))
    }
}

struct ChecksumReader {
    stream: flate2::CrcReader<ByteStream>,
    expected: u32,
}

impl Read for ChecksumReader {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let read_len = self.stream.read(bytes)?;
        if read_len == 0 && !bytes.is_empty() && self.stream.crc().sum() != self.expected {
            return Err(io::Error::other("wrong checksum"));
        }
        Ok(read_len)
    }
}

/// Opens the only file of a ZIP archive. Returns `None` for a container format such as `.docx`.
pub fn open_only_zip_member(path: &Path, max_window_bytes: usize) -> io::Result<Option<ByteStream>> {
    let has_zip_suffix = path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("zip"));
    let mut members = match list_zip_members(path) {
        Err(_) if !has_zip_suffix => return Ok(None),
        members => members?,
    };
    members.retain(|member| !is_hidden(&member.name));
    match &members[..] {
        [member] => member.open(path, max_window_bytes).map(Some),
        _ if !has_zip_suffix => Ok(None),
        _ => Err(build_member_count_error(&members.iter().map(|member| member.name.as_str()).collect::<Vec<_>>())),
    }
}

/// A reader of the only file of a tar archive. It fails at the end of that file if another follows.
pub struct OnlyTarMember {
    stream: ByteStream,
    name: String,
    size: u64,
    remaining_bytes: u64,
    is_finished: bool,
}

impl OnlyTarMember {
    pub fn open(mut stream: ByteStream) -> io::Result<Self> {
        let (name, size) = find_next_tar_file(&mut stream)?.ok_or_else(|| build_member_count_error(&[]))?;
        Ok(Self { stream, name, size, remaining_bytes: size, is_finished: false })
    }
}

impl Read for OnlyTarMember {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.remaining_bytes > 0 {
            let read_len = (&mut self.stream).take(self.remaining_bytes).read(bytes)?;
            self.remaining_bytes -= read_len as u64;
            return if read_len == 0 && !bytes.is_empty() {
                Err(ErrorKind::UnexpectedEof.into())
            } else {
                Ok(read_len)
            };
        }
        if !std::mem::replace(&mut self.is_finished, true) {
            skip_bytes(&mut self.stream, get_tar_padding(self.size))?;
            if let Some((next_name, _)) = find_next_tar_file(&mut self.stream)? {
                return Err(build_member_count_error(&[&self.name, &next_name]));
            }
            // A decoder verifies its checksum at the end of the stream.
            io::copy(&mut self.stream, &mut io::sink())?;
        }
        Ok(0)
    }
}

fn get_tar_padding(size: u64) -> u64 {
    size.wrapping_neg() % TAR_BLOCK_BYTES as u64
}

fn skip_bytes(stream: &mut ByteStream, byte_count: u64) -> io::Result<u64> {
    io::copy(&mut stream.take(byte_count), &mut io::sink())
}

/// Advances to the content of the next visible file, and returns its name and size.
fn find_next_tar_file(stream: &mut ByteStream) -> io::Result<Option<(String, u64)>> {
    loop {
        let mut block = [0; TAR_BLOCK_BYTES];
        stream.read_exact(&mut block)?;
        if !is_tar(&block) {
            return if block == [0; TAR_BLOCK_BYTES] { Ok(None) } else { Err(ErrorKind::InvalidData.into()) };
        }
        let header = tar::Header::from_byte_slice(&block);
        let name = String::from_utf8_lossy(&header.path_bytes()).into_owned();
        let size = header.entry_size()?;
        if header.entry_type().is_file() && !is_hidden(&name) {
            return Ok(Some((name, size)));
        }
        skip_bytes(stream, size.saturating_add(get_tar_padding(size)))?;
    }
}

/// A member of an archive: its path there, and the number that names its extracted file. A symbolic link has none.
pub type ExtractedMember = (String, Option<usize>);

struct Extractor<'a> {
    executor: &'a Executor<'a>,
    directory: &'a Path,
    convert_error: &'a dyn Fn(io::Error) -> Error,
    limit: ExpansionLimit,
    max_window_bytes: usize,
    buffer: Vec<u8>,
    file_sizes: Vec<u64>,
    members: Vec<ExtractedMember>,
}

impl Extractor<'_> {
    /// Copies `input` to `output`, and returns the number of bytes.
    fn copy_stream(&mut self, mut input: impl Read, output_path: &Path) -> Result<u64> {
        let mut output = File::create(output_path).map_err(Error::with_path(output_path))?;
        self.limit.consume(MIN_FILE_BYTES).map_err(self.convert_error)?;
        let mut size = 0;
        loop {
            self.executor.check_interrupt()?;
            let read_len = input.read(&mut self.buffer).map_err(self.convert_error)?;
            if read_len == 0 {
                return Ok(size);
            }
            self.limit.consume(read_len as u64).map_err(self.convert_error)?;
            output.write_all(&self.buffer[..read_len]).map_err(Error::with_path(output_path))?;
            self.executor.advance(read_len as u64);
            size += read_len as u64;
        }
    }

    /// Extracts a file. If it is compressed itself, it is decompressed now, within the limit of the whole archive.
    fn extract_file(&mut self, name: String, input: impl Read) -> Result<()> {
        let path = self.directory.join(self.file_sizes.len().to_string());
        let mut input = BufReader::new(input);
        let size = match Compression::detect(input.fill_buf().map_err(self.convert_error)?) {
            None => self.copy_stream(input, &path)?,
            Some(compression) => {
                let compressed_path = self.directory.join("compressed");
                self.copy_stream(input, &compressed_path)?;
                let stream = File::open(&compressed_path)
                    .and_then(|file| compression.decompress(BufReader::new(file), self.max_window_bytes));
                self.copy_stream(stream.map_err(self.convert_error)?, &path)?
            }
        };
        self.members.push((name, Some(self.file_sizes.len())));
        self.file_sizes.push(size);
        Ok(())
    }

    fn extract_tar(&mut self, stream: ByteStream) -> Result<()> {
        let mut archive = tar::Archive::new(stream);
        // Concatenated archives are read whole, and the decoder reaches its checksum.
        archive.set_ignore_zeros(true);
        let mut file_numbers = HashMap::new();
        for entry in archive.entries().map_err(self.convert_error)? {
            let entry = entry.map_err(self.convert_error)?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let entry_type = entry.header().entry_type();
            if entry_type.is_file() || entry_type.is_gnu_sparse() {
                file_numbers.insert(entry.path_bytes().into_owned(), self.file_sizes.len());
                self.extract_file(name, entry)?;
            } else if entry_type.is_hard_link() || entry_type.is_symlink() {
                let target = entry.link_name_bytes().filter(|_| entry_type.is_hard_link());
                let file_number = target.and_then(|target| file_numbers.get(&*target).copied());
                let size = file_number.map_or(0, |number| self.file_sizes[number]);
                self.limit.consume(size.max(MIN_FILE_BYTES)).map_err(self.convert_error)?;
                self.members.push((name, file_number));
            }
        }
        Ok(())
    }
}

/// Extracts a ZIP or tar archive into `directory`. The files are named by numbers, never by the members' paths.
///
/// Returns `None` if the file is not such an archive. Progress is measured in bytes.
///
/// # Errors
///
/// Returns [`Error::Data`] if the archive is damaged or expands without bound, [`Error::MemoryLimitExceeded`] if a
/// decoder needs more than `max_window_bytes`, and [`Error::Io`] if a file cannot be read or written.
pub fn extract_archive(
    executor: &Executor,
    path: &Path,
    file_name: &str,
    directory: &Path,
    max_window_bytes: usize,
) -> Result<Option<Vec<ExtractedMember>>> {
    let convert_error = &|error| convert_stream_error(error, path, file_name);
    let mut extractor = Extractor {
        executor,
        directory,
        convert_error,
        limit: ExpansionLimit::for_file(path).map_err(convert_error)?,
        max_window_bytes,
        buffer: vec![0; COPY_BUFFER_BYTES],
        file_sizes: Vec::new(),
        members: Vec::new(),
    };
    let mut file = BufReader::new(File::open(path).map_err(convert_error)?);
    let head = file.fill_buf().map_err(convert_error)?;
    if is_zip(head) {
        for member in list_zip_members(path).map_err(convert_error)? {
            let stream = member.open(path, max_window_bytes).map_err(convert_error)?;
            extractor.extract_file(member.name, stream)?;
        }
        return Ok(Some(extractor.members));
    }
    let mut stream = match Compression::detect(head) {
        Some(compression) => compression.decompress(file, max_window_bytes).map_err(convert_error)?,
        None => Box::new(file),
    };
    let mut header = Vec::new();
    (&mut stream).take(TAR_BLOCK_BYTES as u64).read_to_end(&mut header).map_err(convert_error)?;
    if !is_tar(&header) {
        return Ok(None);
    }
    let limit = ExpansionLimit::for_file(path).map_err(convert_error)?;
    extractor.extract_tar(limit.wrap(Box::new(Cursor::new(header).chain(stream))))?;
    Ok(Some(extractor.members))
}

//! The settings and limits that all readers share.

use std::path::PathBuf;

/// The target size of a block of text.
pub const BLOCK_BYTES: usize = 1 << 20;
/// The maximum size of a table record, a CoNLL-U sentence or a file that is read at once.
pub const MAX_RECORD_BYTES: usize = 256 << 20;
/// The maximum length of text without a word boundary.
pub const MAX_WORD_BYTES: usize = 16 << 20;
pub const WORD_LENGTH_ERROR: &str = "16 MB pass without a break between words. Separate the words with spaces.";

/// The extent of one document in a plain or parsed file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DocumentUnit {
    /// A paragraph in a hard-wrapped file, and otherwise the same as `Line`.
    Automatic,
    /// A line, a sentence in CoNLL-U, or a paragraph in markup.
    Line,
    /// The text between blank lines, or between `# newpar` comments in CoNLL-U.
    Paragraph,
    /// The sentences between `# newdoc` comments in CoNLL-U.
    Document,
    /// The entire file.
    File,
}

/// The syntax of a markup file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkupDialect {
    /// XML, in which a mismatched tag or an undeclared entity is an error.
    Xml,
    /// XML-like tags that need not be closed or quoted, as in many older corpora.
    Sgml,
    /// HTML.
    Html,
}

/// Where the documents of a markup file are.
#[derive(Clone, Debug)]
pub struct MarkupLayout {
    /// The extent of one document, unless `record_element` is set.
    pub unit: DocumentUnit,
    /// The name of the element that is one document.
    pub record_element: Option<String>,
    /// The name of the element in a record that holds its text. The record's other elements are then metadata.
    pub text_element: Option<String>,
}

/// The format of an input file.
#[derive(Clone, Debug)]
pub enum Format {
    /// Plain text.
    Text(DocumentUnit),
    /// Parsed text in CoNLL-U.
    Conllu(DocumentUnit),
    /// Delimited text with a header, and the name of the text column.
    Csv(String),
    /// JSON Lines or a JSON array, and the name of the text field.
    Json(String),
    /// XML or HTML. Without a dialect, the content decides.
    Markup(Option<MarkupDialect>, MarkupLayout),
}

impl Format {
    pub(super) fn is_single_document(&self) -> bool {
        matches!(self, Self::Text(DocumentUnit::File) | Self::Conllu(DocumentUnit::File))
            || matches!(self, Self::Markup(_, MarkupLayout { unit: DocumentUnit::File, record_element: None, .. }))
    }
}

/// An input file.
#[derive(Clone, Debug)]
pub struct Source {
    /// The path to open.
    pub path: PathBuf,
    /// The name of the file in messages.
    pub name: String,
    /// The format of the content.
    pub format: Format,
    /// The sorted line numbers at which the selected records of a table start. `None` selects all records.
    /// The records of a JSON array or of markup are numbered from 1 instead.
    pub selected_lines: Option<Vec<u64>>,
    /// Whether content that contradicts `format` is recognized, such as markup in a text file.
    pub detects_format: bool,
    /// Whether the file was extracted from an archive. It is then not decompressed again.
    pub is_extracted: bool,
}

impl Source {
    pub(super) fn selects_line(&self, line: u64) -> bool {
        self.selected_lines.as_ref().is_none_or(|lines| lines.binary_search(&line).is_ok())
    }
}

/// The settings that apply to every file of a corpus.
#[derive(Clone, Copy, Debug)]
pub struct ReadOptions {
    /// The encoding of a file without a byte order mark.
    pub encoding: &'static encoding_rs::Encoding,
    /// Whether to drop and report invalid records instead of failing at the first.
    pub skip_invalid: bool,
    /// Whether `"` encloses cells in delimited text.
    pub quoting: bool,
    /// The terms to extract from parsed sentences.
    pub terms: TermOptions,
    /// The memory that a decompressor may use.
    pub max_window_bytes: usize,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            encoding: encoding_rs::UTF_8,
            skip_invalid: false,
            quoting: true,
            terms: TermOptions::default(),
            max_window_bytes: usize::MAX,
        }
    }
}

/// The terms to extract from a parsed sentence.
#[derive(Clone, Copy, Debug, Default)]
pub struct TermOptions {
    /// Lemmas replace word forms.
    pub lemmas: bool,
    /// Words become `word/TAG`.
    pub tags: bool,
    /// A head gets the context `dependent/relation`.
    pub dependencies: bool,
    /// A dependent gets the context `head/relation-1`.
    pub inverse: bool,
    /// A preposition is collapsed into a relation such as `prep_with` (Levy and Goldberg 2014).
    pub collapse: bool,
    /// A bit mask of the phrase kinds to mark after each sentence. If it is nonzero, contexts follow the
    /// markers instead of the words.
    pub phrase_mask: u16,
}

impl TermOptions {
    pub(super) fn requires_heads(&self) -> bool {
        self.dependencies || self.phrase_mask != 0
    }
}

/// Compares a column or field name with a requested name, ignoring case and surrounding whitespace.
pub fn matches_column_name(column: &str, name: &str) -> bool {
    column.trim().to_lowercase() == name.trim().to_lowercase()
}

//! The column declaration of CoNLL-U Plus (<https://universaldependencies.org/ext-format.html>).

use super::conllu::{FORM, ID, Row};

const STANDARD_NAMES: [&str; 10] = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"];

/// The positions of the standard columns in a file that declares its columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ColumnLayout {
    indices: [Option<u8>; 10],
    pub column_count: u8,
}

impl ColumnLayout {
    pub const STANDARD: Self = Self {
        indices: [Some(0), Some(1), Some(2), Some(3), Some(4), Some(5), Some(6), Some(7), Some(8), Some(9)],
        column_count: 10,
    };

    /// Parses a comment. Returns `None` unless it is `# global.columns = ...`.
    pub fn parse(comment: &str) -> Option<Result<Self, &'static str>> {
        let declaration = comment.strip_prefix('#')?.trim_start().strip_prefix("global.columns")?;
        let names = declaration.trim_start().strip_prefix('=')?.split_ascii_whitespace();
        let Ok(column_count) = u8::try_from(names.clone().count()) else {
            return Some(Err("global.columns declares more than 255 columns. Remove some"));
        };
        let find_index = |name: &str| names.clone().position(|declared| declared.eq_ignore_ascii_case(name));
        let indices = STANDARD_NAMES.map(|name| find_index(name).map(|index| index as u8));
        Some(match indices[FORM] {
            Some(_) => Ok(Self { indices, column_count }),
            None => Err("global.columns declares no FORM column. Give a file that has the words"),
        })
    }

    /// Parses the declaration among the comments at the start of a file, if there is one.
    pub fn find(head: &[u8]) -> Option<Result<Self, &'static str>> {
        let lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
        lines.take_while(|line| line.starts_with(b"#")).find_map(|line| Self::parse(str::from_utf8(line).ok()?))
    }

    /// Returns whether the lines have an ID column.
    pub fn has_ids(&self) -> bool {
        self.indices[ID].is_some()
    }

    /// Returns the standard columns of `line`, with `_` for absent ones. The error is the line's column count.
    pub fn split_line<'a>(&self, line: &'a str) -> Result<Row<'a>, usize> {
        let has_tabs = line.contains('\t') || self.column_count == 1;
        let cells: Vec<_> = if has_tabs { line.split('\t').collect() } else { line.split_ascii_whitespace().collect() };
        if cells.len() != usize::from(self.column_count) {
            return Err(cells.len());
        }
        let get_cell = |index: Option<u8>| index.map(|index| cells[usize::from(index)]).filter(|cell| !cell.is_empty());
        Ok(self.indices.map(|index| get_cell(index).unwrap_or("_")))
    }
}

//! Converts a sequence of tags and text into documents and their metadata.

use super::elements::{self, Role};
use crate::read::block::Block;
use crate::read::metadata::Metadata;
use crate::read::options::{DocumentUnit, MarkupDialect, MarkupLayout, Source};

/// The maximum number of open elements. It bounds the search for an end tag's element.
pub const MAX_DEPTH: usize = 512;

pub type Attributes = Vec<(String, String)>;

/// The boundary between the text so far and the next text, from the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Boundary {
    None,
    Word,
    /// The end of an unknown element. It is a word boundary if running text follows directly.
    Tentative,
    Paragraph,
    /// `<lb break="no"/>`, which cancels the whitespace around it.
    Joined,
}

/// What applies inside an element. Its children inherit it.
#[derive(Clone, Copy, Default)]
struct Scope {
    is_ignored: bool,
    is_in_paragraph: bool,
    is_in_record: bool,
    is_in_text_element: bool,
}

struct OpenElement {
    /// The start of its name in `TextExtractor::names`.
    name_start: usize,
    scope: Scope,
    end_boundary: Boundary,
    has_text: bool,
    is_record: bool,
    attributes: Attributes,
}

pub struct TextExtractor {
    layout: MarkupLayout,
    is_html: bool,
    stack: Vec<OpenElement>,
    /// The concatenated local names of the open elements, in lower case.
    names: String,
    boundary: Boundary,
    document_has_text: bool,
    record_count: u64,
    is_record_selected: bool,
    record_cells: Attributes,
    /// The metadata of the records so far, if it is requested.
    pub metadata: Option<Metadata>,
}

/// Removes the namespace prefix.
pub fn get_local_name(name: &str) -> &str {
    name.bytes().rposition(|byte| byte == b':').map_or(name, |colon| &name[colon + 1..])
}

impl TextExtractor {
    pub fn new(mut layout: MarkupLayout, dialect: MarkupDialect) -> Self {
        for name in [&mut layout.record_element, &mut layout.text_element].into_iter().flatten() {
            *name = get_local_name(name).to_ascii_lowercase();
        }
        Self {
            layout,
            is_html: dialect == MarkupDialect::Html,
            stack: Vec::new(),
            names: String::new(),
            boundary: Boundary::None,
            document_has_text: false,
            record_count: 0,
            is_record_selected: false,
            record_cells: Vec::new(),
            metadata: None,
        }
    }

    pub fn get_depth(&self) -> usize {
        self.stack.len()
    }

    /// Returns the name of the innermost open element, or `""`.
    pub fn get_open_name(&self) -> &str {
        self.stack.last().map_or("", |element| &self.names[element.name_start..])
    }

    fn get_name(&self, index: usize) -> &str {
        let end = self.stack.get(index + 1).map_or(self.names.len(), |child| child.name_start);
        &self.names[self.stack[index].name_start..end]
    }

    fn get_scope(&self) -> Scope {
        self.stack.last().map_or_else(Scope::default, |element| element.scope)
    }

    /// Returns whether `start_element` uses the attributes of the element `name`.
    pub fn needs_attributes(&self, name: &str) -> bool {
        (self.metadata.is_some() && !self.get_scope().is_in_record) || elements::is_line_break(name)
    }

    fn add_boundary(&mut self, boundary: Boundary) {
        self.boundary = match (self.boundary, boundary) {
            (Boundary::Joined, Boundary::Paragraph) | (Boundary::Paragraph, Boundary::Joined) => Boundary::Paragraph,
            (previous, _) => previous.max(boundary),
        };
    }

    /// Opens the element with the local name `name`.
    pub fn start_element(&mut self, name: &str, attributes: Attributes, source: &Source, block: &mut Block) {
        if self.is_html && elements::has_optional_end(name) {
            let mut open_indices = (0..self.stack.len()).rev();
            let is_match =
                |&index: &usize| self.get_name(index) == name || elements::starts_scope(self.get_name(index));
            if let Some(index) = open_indices.find(is_match).filter(|&index| self.get_name(index) == name) {
                self.close_elements(index, block);
            }
        }
        self.close_elements(MAX_DEPTH - 1, block);
        let parent_scope = self.get_scope();
        let is_in_running_text =
            parent_scope.is_in_paragraph || self.stack.last().is_some_and(|parent| parent.has_text);
        let parent_start = self.stack.last().map_or(0, |parent| parent.name_start);
        let name_start = self.names.len();
        self.names.push_str(name);
        self.names[name_start..].make_ascii_lowercase();
        let (parent_name, name) = self.names[parent_start..].split_at(name_start - parent_start);
        let role = elements::get_role(name, parent_name, self.is_html);
        let is_named = |expected: &Option<String>| expected.as_deref() == Some(name);
        let is_record = !parent_scope.is_in_record && !parent_scope.is_ignored && is_named(&self.layout.record_element);
        let scope = Scope {
            is_ignored: parent_scope.is_ignored || (role == Role::Ignored && !is_record),
            is_in_paragraph: match role {
                Role::Paragraph | Role::Sentence => true,
                Role::Division => false,
                _ => parent_scope.is_in_paragraph,
            },
            is_in_record: parent_scope.is_in_record || is_record,
            is_in_text_element: parent_scope.is_in_text_element || is_named(&self.layout.text_element),
        };
        let joins_word =
            elements::is_line_break(name) && attributes.iter().any(|(key, value)| key == "break" && value == "no");
        let (start_boundary, end_boundary) = match role {
            _ if scope.is_ignored => (Boundary::None, Boundary::None),
            _ if joins_word => (Boundary::Joined, Boundary::None),
            Role::Formatting | Role::Ignored => (Boundary::None, Boundary::None),
            Role::Phrase => (Boundary::Word, Boundary::Word),
            Role::Sentence | Role::Unknown if is_in_running_text => (Boundary::Word, Boundary::Word),
            Role::Unknown => (Boundary::Paragraph, Boundary::Tentative),
            Role::Sentence | Role::Paragraph | Role::Division => (Boundary::Paragraph, Boundary::Paragraph),
        };
        self.add_boundary(start_boundary);
        self.stack.push(OpenElement { name_start, scope, end_boundary, has_text: false, is_record, attributes });
        if is_record {
            self.start_record(source);
        }
    }

    fn start_record(&mut self, source: &Source) {
        self.record_count += 1;
        self.is_record_selected = source.selects_line(self.record_count);
        if self.metadata.is_none() {
            return;
        }
        let mut cells = Vec::new();
        for (index, element) in self.stack.iter().enumerate().rev() {
            let prefix = if element.is_record { String::new() } else { format!("{}_", self.get_name(index)) };
            cells.extend(element.attributes.iter().map(|(key, value)| (format!("{prefix}{key}"), value.clone())));
        }
        self.record_cells = cells;
    }

    /// Closes the innermost element with the local name `name`.
    pub fn end_element(&mut self, name: &str, block: &mut Block) {
        match (0..self.stack.len()).rfind(|&index| self.get_name(index).eq_ignore_ascii_case(name)) {
            Some(index) => self.close_elements(index, block),
            None if elements::get_role(name, "", self.is_html) == Role::Formatting => {}
            None => self.add_boundary(Boundary::Word),
        }
    }

    /// Closes elements until `depth` remain.
    pub fn close_elements(&mut self, depth: usize, block: &mut Block) {
        while self.stack.len() > depth
            && let Some(element) = self.stack.pop()
        {
            self.names.truncate(element.name_start);
            self.add_boundary(element.end_boundary);
            if element.is_record && self.is_record_selected {
                block.end_segment(None, true);
                self.document_has_text = false;
                if let Some(metadata) = &mut self.metadata {
                    let cells = self.record_cells.drain(..).map(|(key, value)| (key, Some(value.trim().to_owned())));
                    metadata.push_record(self.record_count, cells);
                }
            }
        }
    }

    /// Adds character data, with line breaks and their indentation reduced to one space.
    pub fn push_text(&mut self, text: &[u8], block: &mut Block) {
        let scope = self.get_scope();
        let is_selected = self.layout.record_element.is_none() || (scope.is_in_record && self.is_record_selected);
        if scope.is_ignored || !is_selected {
            return;
        } else if self.layout.text_element.is_some() && !scope.is_in_text_element {
            return self.push_cell_text(text);
        } else if !self.stack.is_empty() && text.iter().all(u8::is_ascii_whitespace) {
            return self.add_boundary(if text.is_empty() { Boundary::None } else { Boundary::Word });
        }
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text).chain([text.len()]) {
            let line = &text[start..end];
            if start > 0 && self.stack.is_empty() {
                // Outside all elements the text is plain, with a document on each line.
                self.add_boundary(Boundary::Paragraph);
            } else if start > 0 || line.first().is_some_and(u8::is_ascii_whitespace) {
                self.add_boundary(Boundary::Word);
            }
            start = end + 1;
            let words = line.trim_ascii();
            if !words.is_empty() {
                self.write_boundary(block);
                block.buffer.extend_from_slice(words);
                if line.last().is_some_and(u8::is_ascii_whitespace) {
                    self.boundary = Boundary::Word;
                }
            }
        }
    }

    fn write_boundary(&mut self, block: &mut Block) {
        let splits_paragraphs = self.layout.record_element.is_none() && self.layout.unit != DocumentUnit::File;
        match std::mem::replace(&mut self.boundary, Boundary::None) {
            _ if !self.document_has_text => {}
            Boundary::None | Boundary::Joined => {}
            Boundary::Word | Boundary::Tentative => block.buffer.push(b' '),
            Boundary::Paragraph if splits_paragraphs => block.end_paragraph(),
            Boundary::Paragraph => block.buffer.extend_from_slice(b"\n\n"),
        }
        self.document_has_text = true;
        if let Some(element) = self.stack.last_mut() {
            element.has_text = true;
        }
    }

    /// Adds text of a record outside its text element to the cell that is named after the innermost element.
    fn push_cell_text(&mut self, text: &[u8]) {
        let Some(element) = self.stack.last_mut().filter(|_| self.metadata.is_some()) else { return };
        let name = &self.names[element.name_start..];
        let text = String::from_utf8_lossy(text);
        match self.record_cells.last_mut() {
            Some((key, cell)) if element.has_text && key == name => cell.push_str(&text),
            _ if text.trim().is_empty() => {}
            _ => {
                self.record_cells.push((name.to_owned(), text.into_owned()));
                element.has_text = true;
            }
        }
    }

    /// Ends the last document of the file.
    pub fn finish(&mut self, block: &mut Block) {
        self.close_elements(0, block);
        match self.layout.unit {
            _ if self.layout.record_element.is_some() => {}
            DocumentUnit::File => block.end_segment(None, true),
            _ => block.end_paragraph(),
        }
    }
}

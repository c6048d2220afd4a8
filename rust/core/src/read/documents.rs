//! Collects the original text of documents, for a parser or a concordance.

use std::ops::Range;

use super::block::{DocumentVisitor, EmptyPolicy};
use super::conllu::Sentence;
use crate::tokenize::can_start_token;

/// An owned CoNLL-U sentence: its comments, its words, and its other rows with the number of preceding words.
pub type OwnedSentence = (Vec<String>, Vec<[String; 10]>, Vec<(usize, [String; 10])>);

/// Returns whether `text` counts as a document under [`EmptyPolicy::Drop`].
pub(super) fn has_content(text: &str) -> bool {
    text.contains(can_start_token)
}

/// A visitor that stores documents without tokenizing them.
#[derive(Default)]
pub struct DocumentCollector {
    /// The completed documents of plain files and tables.
    pub texts: Vec<String>,
    /// The sentences of parsed files.
    pub sentences: Vec<OwnedSentence>,
    current_text: String,
}

impl DocumentVisitor for DocumentCollector {
    fn visit_text(&mut self, buffer: &[u8], range: Range<usize>) {
        self.current_text.push_str(&String::from_utf8_lossy(&buffer[range]));
    }

    fn end_document(&mut self, empty_policy: EmptyPolicy) {
        let text = std::mem::take(&mut self.current_text);
        if empty_policy == EmptyPolicy::Keep || has_content(&text) {
            self.texts.push(text);
        }
    }

    fn visit_sentence(&mut self, sentence: &Sentence, _: &[u8]) {
        let comments = sentence.comments.iter().map(|&comment| comment.to_owned()).collect();
        let words = sentence.words.iter().map(|word| word.map(str::to_owned)).collect();
        let extra_rows = sentence.extra_rows.iter().map(|(index, row)| (*index, row.map(str::to_owned))).collect();
        self.sentences.push((comments, words, extra_rows));
    }
}

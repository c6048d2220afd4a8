//! Extracts the terms of a parsed sentence: its words and, optionally, their dependency contexts or its phrases.

use super::conllu::{DEPREL, FORM, LEMMA, Row, Sentence, UPOS, get_base_relation};
use super::options::TermOptions;
use super::phrases::{Phrase, find_phrases};
use crate::tokenize::{CONTEXT_PREFIX, TOKEN_SEPARATOR};

#[derive(Clone, Copy)]
struct Link {
    head: usize,
    /// The preposition that is collapsed into the relation.
    preposition: Option<usize>,
}

/// Writes sentences as separated tokens, reusing its buffers.
#[derive(Default)]
pub struct TermWriter {
    pub text: Vec<u8>,
    links: Vec<Option<Link>>,
    first_dependent: Vec<Option<usize>>,
    next_sibling: Vec<Option<usize>>,
    phrases: Vec<Phrase>,
    /// For each word, the number of preceding words that are not punctuation.
    preceding_word_counts: Vec<usize>,
}

fn is_punctuation(word: &Row) -> bool {
    word[UPOS] == "PUNCT" || word[DEPREL] == "punct"
}

impl TermWriter {
    /// Replaces `text` with the terms of `sentence`, each followed by a separator.
    pub fn write_sentence(&mut self, sentence: &Sentence, options: TermOptions) {
        self.text.clear();
        if options.dependencies {
            self.build_links(sentence, options);
        }
        self.preceding_word_counts.clear();
        let mut word_count = 0;
        for word in 0..sentence.words.len() {
            self.preceding_word_counts.push(word_count);
            if is_punctuation(&sentence.words[word]) {
                continue;
            }
            self.write_word(sentence, options, word);
            self.text.push(TOKEN_SEPARATOR);
            word_count += 1;
            if options.dependencies && options.phrase_mask == 0 {
                self.write_contexts(sentence, options, word, &[]);
            }
        }
        if options.phrase_mask != 0 {
            self.write_phrase_markers(sentence, options, word_count);
        }
    }

    fn write_phrase_markers(&mut self, sentence: &Sentence, options: TermOptions, word_count: usize) {
        find_phrases(sentence, options.phrase_mask, &mut self.phrases);
        for index in 0..self.phrases.len() {
            let phrase = self.phrases[index];
            if phrase.positions().iter().any(|&word| is_punctuation(&sentence.words[word])) {
                continue;
            }
            phrase.write_marker(|word| word_count - self.preceding_word_counts[word], &mut self.text);
            self.text.push(TOKEN_SEPARATOR);
            if options.dependencies {
                for &word in phrase.positions() {
                    self.write_contexts(sentence, options, word, phrase.positions());
                }
            }
        }
    }

    /// Writes the contexts of `word`, except its links to `phrase_words`.
    #[inline(always)]
    fn write_contexts(&mut self, sentence: &Sentence, options: TermOptions, word: usize, phrase_words: &[usize]) {
        if let Some(link) = self.links[word].filter(|link| options.inverse && !phrase_words.contains(&link.head)) {
            self.write_context(sentence, options, link.head, word, "-1");
        }
        let mut current = self.first_dependent[word];
        while let Some(dependent) = current {
            if !phrase_words.contains(&dependent) {
                self.write_context(sentence, options, dependent, dependent, "");
            }
            current = self.next_sibling[dependent];
        }
    }

    fn write_word(&mut self, sentence: &Sentence, options: TermOptions, word: usize) {
        let word = &sentence.words[word];
        let column = if options.lemmas && word[LEMMA] != "_" { LEMMA } else { FORM };
        self.text.extend(word[column].as_bytes());
        if options.tags {
            self.text.push(b'/');
            self.text.extend(word[UPOS].as_bytes());
        }
    }

    /// Writes `word` with the relation between `dependent` and its head.
    fn write_context(
        &mut self,
        sentence: &Sentence,
        options: TermOptions,
        word: usize,
        dependent: usize,
        suffix: &str,
    ) {
        self.text.push(CONTEXT_PREFIX as u8);
        self.write_word(sentence, options, word);
        self.text.push(b'/');
        match self.links[dependent].and_then(|link| link.preposition) {
            None => self.text.extend(sentence.words[dependent][DEPREL].as_bytes()),
            Some(preposition) => {
                self.text.extend(b"prep");
                let fixed_words = (preposition + 1..sentence.words.len()).take_while(|&index| {
                    sentence.heads[index] == Some(preposition) && get_base_relation(&sentence.words[index]) == "fixed"
                });
                for index in std::iter::once(preposition).chain(fixed_words) {
                    self.text.push(b'_');
                    self.text.extend(sentence.words[index][FORM].bytes().map(|byte| byte.to_ascii_lowercase()));
                }
            }
        }
        self.text.extend(suffix.as_bytes());
        self.text.push(TOKEN_SEPARATOR);
    }

    fn build_links(&mut self, sentence: &Sentence, options: TermOptions) {
        let Sentence { words, heads, .. } = sentence;
        self.links.clear();
        self.links.extend(heads.iter().map(|head| head.map(|head| Link { head, preposition: None })));
        if options.collapse {
            self.collapse_prepositions(sentence);
        }
        self.first_dependent.clear();
        self.first_dependent.resize(words.len(), None);
        self.next_sibling.resize(words.len(), None);
        for word in (0..words.len()).rev() {
            self.links[word].take_if(|link| is_punctuation(&words[word]) || is_punctuation(&words[link.head]));
            if let Some(link) = self.links[word] {
                self.next_sibling[word] = self.first_dependent[link.head].replace(word);
            }
        }
    }

    fn collapse_prepositions(&mut self, sentence: &Sentence) {
        let Sentence { words, heads, .. } = sentence;
        for (word, &head) in heads.iter().enumerate() {
            // Two bytes reject most relations other than `case`, `pobj` and `fixed`.
            let may_collapse =
                matches!(words[word][DEPREL].as_bytes(), [b'c', b'a', ..] | [b'p', b'o', ..] | [b'f', b'i', ..]);
            if !may_collapse {
                continue;
            }
            let Some(head) = head else { continue };
            match (get_base_relation(&words[word]), get_base_relation(&words[head]), heads[head]) {
                // In Universal Dependencies the preposition depends on the noun. If there are two, the last is used.
                ("case", "obl" | "nmod", Some(grandparent)) if matches!(words[word][UPOS], "ADP" | "SCONJ" | "_") => {
                    self.links[head] = Some(Link { head: grandparent, preposition: Some(word) });
                    self.links[word] = None;
                }
                // In Stanford Dependencies the noun depends on the preposition.
                ("pobj", "prep" | "agent", Some(grandparent)) => {
                    self.links[word] = Some(Link { head: grandparent, preposition: Some(head) });
                    self.links[head] = None;
                }
                ("fixed", "case", _) if self.links[head].is_none() => self.links[word] = None,
                _ => {}
            }
        }
    }
}

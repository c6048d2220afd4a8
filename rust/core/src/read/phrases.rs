//! Finds the phrases of a parsed sentence, and represents them as marker tokens in a token stream.

use super::conllu::{DEPREL, Row, Sentence, UPOS, get_base_relation};
use crate::tokenize::CONTEXT_PREFIX;

/// The name of each phrase kind. Its index is the kind's number and its bit in a mask of kinds.
pub const PHRASE_KIND_NAMES: [&str; 9] = [
    "adjective_noun",
    "noun_noun",
    "subject_verb",
    "verb_object",
    "subject_verb_object",
    "adverb_word",
    "determiner_noun",
    "preposition_noun",
    "conjunction_word",
];
/// The syntactic type of a phrase, in the order of [`PHRASE_KIND_NAMES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PhraseKind {
    AdjectiveNoun,
    NounNoun,
    SubjectVerb,
    VerbObject,
    SubjectVerbObject,
    AdverbWord,
    DeterminerNoun,
    PrepositionNoun,
    ConjunctionWord,
}

impl PhraseKind {
    const ALL: [Self; PHRASE_KIND_NAMES.len()] = [
        Self::AdjectiveNoun,
        Self::NounNoun,
        Self::SubjectVerb,
        Self::VerbObject,
        Self::SubjectVerbObject,
        Self::AdverbWord,
        Self::DeterminerNoun,
        Self::PrepositionNoun,
        Self::ConjunctionWord,
    ];
}

/// The maximum number of words from the first word of a phrase to its last.
const MAX_PHRASE_SPAN: usize = 100;

/// The positions of two or three words, in the order of the kind's name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Phrase {
    pub kind: PhraseKind,
    positions: [usize; 3],
}

impl Phrase {
    pub fn positions(&self) -> &[usize] {
        let len = if self.kind == PhraseKind::SubjectVerbObject { 3 } else { 2 };
        &self.positions[..len]
    }

    /// Writes the marker token. It follows the sentence, and refers to each word by its backward distance.
    pub(super) fn write_marker(&self, get_distance: impl Fn(usize) -> usize, output: &mut Vec<u8>) {
        output.extend([CONTEXT_PREFIX as u8, CONTEXT_PREFIX as u8, b'0' + self.kind as u8]);
        for &position in self.positions() {
            output.push(b' ');
            output.extend(itoa::Buffer::new().format(get_distance(position)).as_bytes());
        }
    }

    /// Parses a marker token. The positions of the result are backward distances.
    pub fn from_marker(token: &str) -> Option<Self> {
        let fields = token.strip_prefix(CONTEXT_PREFIX)?.strip_prefix(CONTEXT_PREFIX)?;
        let mut numbers = fields.split(' ').map(|field| field.parse::<usize>().ok());
        let kind = *PhraseKind::ALL.get(numbers.next()??)?;
        let positions = [numbers.next()??, numbers.next()??, numbers.next().flatten().unwrap_or(0)];
        Some(Self { kind, positions })
    }
}

/// Returns the kind of the phrase that `word` forms with its `head`.
fn classify_dependency(word: &Row, head: &Row) -> Option<PhraseKind> {
    let is_noun = |word: &Row| matches!(word[UPOS], "NOUN" | "PROPN");
    let is_argument = is_noun(word) && head[UPOS] == "VERB";
    Some(match get_base_relation(word) {
        "amod" if is_noun(head) => PhraseKind::AdjectiveNoun,
        "compound" if is_noun(word) && is_noun(head) => PhraseKind::NounNoun,
        "nsubj" if is_argument && word[DEPREL] == "nsubj:pass" => PhraseKind::VerbObject,
        "obj" | "dobj" | "nsubjpass" if is_argument => PhraseKind::VerbObject,
        "nsubj" if is_argument => PhraseKind::SubjectVerb,
        "obl" if is_argument && word[DEPREL] == "obl:agent" => PhraseKind::SubjectVerb,
        "advmod" if matches!(head[UPOS], "VERB" | "ADJ" | "ADV") => PhraseKind::AdverbWord,
        "det" if is_noun(head) => PhraseKind::DeterminerNoun,
        "case" if is_noun(head) && word[UPOS] == "ADP" => PhraseKind::PrepositionNoun,
        "cc" => PhraseKind::ConjunctionWord,
        _ => return None,
    })
}

/// Replaces `phrases` with the sentence's phrases of the kinds in `kind_mask`. A passive counts as its active form.
pub(super) fn find_phrases(sentence: &Sentence, kind_mask: u16, phrases: &mut Vec<Phrase>) {
    phrases.clear();
    let mut subjects = vec![None; sentence.words.len()];
    for (word, &head) in sentence.heads.iter().enumerate() {
        let Some(head) = head else { continue };
        let Some(kind) = classify_dependency(&sentence.words[word], &sentence.words[head]) else { continue };
        if kind == PhraseKind::SubjectVerb {
            subjects[head] = Some(word);
        }
        let positions = if kind == PhraseKind::VerbObject { [head, word, 0] } else { [word, head, 0] };
        phrases.push(Phrase { kind, positions });
    }
    for index in 0..phrases.len() {
        if let Phrase { kind: PhraseKind::VerbObject, positions: [verb, object, _] } = phrases[index]
            && let Some(subject) = subjects[verb]
        {
            phrases.push(Phrase { kind: PhraseKind::SubjectVerbObject, positions: [subject, verb, object] });
        }
    }
    phrases.retain(|phrase| {
        let is_selected = kind_mask & (1 << phrase.kind as u8) != 0;
        let is_within_span = |&a: &usize| phrase.positions().iter().all(|&b| a.abs_diff(b) < MAX_PHRASE_SPAN);
        is_selected && phrase.positions().iter().all(is_within_span)
    });
}

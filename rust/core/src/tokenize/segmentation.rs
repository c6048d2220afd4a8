//! Splits normalized text into words, hashtags, mentions and emoji.

use std::ops::Range;
use std::sync::LazyLock;

use icu_segmenter::options::WordBreakInvariantOptions;
use icu_segmenter::{WordSegmenter, WordSegmenterBorrowed};
use unicode_normalization::char::is_combining_mark;
use unicode_properties::UnicodeEmoji;
use unicode_segmentation::UnicodeSegmentation;

use super::language::Language;
use super::tokenizer::Tokenizer;

/// The underscores and joiners that UAX #29 attaches to the end of a word.
const TRAILING_CONNECTORS: [char; 6] = ['_', '‿', '⁀', '⁔', '\u{200C}', '\u{200D}'];

static DICTIONARY_SEGMENTER: LazyLock<WordSegmenterBorrowed<'static>> =
    LazyLock::new(|| WordSegmenter::new_dictionary(WordBreakInvariantOptions::default()));

/// Returns whether `character` is a letter of a script that has no spaces between words.
#[inline]
fn is_unspaced(character: char) -> bool {
    // Ideographs are the most frequent, and are tested first.
    matches!(character, '\u{4E00}'..='\u{9FFF}')
        || character >= '\u{E01}'
            && matches!(character,
                '\u{E01}'..='\u{E3A}' | '\u{E40}'..='\u{E4E}' // Thai
                | '\u{E81}'..='\u{ECE}' | '\u{EDC}'..='\u{EDF}' // Lao
                | '\u{1000}'..='\u{103F}' | '\u{1050}'..='\u{108F}' | '\u{109A}'..='\u{109D}' // Myanmar
                | '\u{1780}'..='\u{17D3}' | '\u{17D7}' | '\u{17DC}'..='\u{17DD}' // Khmer
                | '\u{3041}'..='\u{309F}' | '\u{30A1}'..='\u{30FA}' | '\u{30FC}'..='\u{30FF}' | '\u{31F0}'..='\u{31FF}' // kana
                | '\u{3005}'..='\u{3007}' | '\u{3400}'..='\u{4DBF}' // other ideographs
                | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}'
            )
}

/// Excludes the emoji that prose uses as punctuation: digits, ©, arrows, bullets and the wavy dash.
fn is_emoji(character: char) -> bool {
    !matches!(character, '\0'..='\u{22FF}' | '\u{25A0}'..='\u{25FF}' | '\u{3000}'..='\u{303F}')
        && character.is_emoji_char()
}

/// Returns whether `character` is a letter, a digit or an emoji.
pub(crate) fn can_start_token(character: char) -> bool {
    matches!(character, '\u{4E00}'..='\u{9FFF}') || character.is_alphanumeric() || is_emoji(character)
}

fn is_tag_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '\u{200C}') || is_combining_mark(character)
}

/// Iterates over the segments of UAX #29 that have a letter or a digit. These are the words of `Rules::Version1`.
pub(super) fn iter_unicode_words(text: &str) -> impl Iterator<Item = &str> {
    text.unicode_words()
        .map(|word| word.trim_start_matches(|c: char| !c.is_alphanumeric()).trim_end_matches(TRAILING_CONNECTORS))
}

/// Calls `emit` with each token of `text`.
pub(super) fn split_tokens(text: &str, tokenizer: &Tokenizer, emit: &mut impl FnMut(&str)) {
    // The library is much faster on ASCII, to which the other rules rarely apply.
    let is_plain = |byte: u8| byte.is_ascii() && !matches!(byte, b'#' | b'@' | b'-');
    if tokenizer.language == Language::Other && text.bytes().all(is_plain) {
        return iter_unicode_words(text).for_each(emit);
    }
    let mut start = 0;
    while let Some(tag) = find_tag(text, start, tokenizer.keeps_hyphens) {
        split_by_script(&text[start..tag.start], tokenizer, emit);
        start = tag.end;
        emit(&text[tag]);
    }
    split_by_script(&text[start..], tokenizer, emit);
}

/// Returns whether the last base character of `text` can be part of a tag. A combining mark belongs to its base.
fn ends_with_tag_character(text: &str) -> bool {
    text.chars().rfind(|&character| !is_combining_mark(character)).is_some_and(is_tag_character)
}

/// Finds the first hashtag or mention after `previous_end`, which is 0 or the end of another.
fn find_tag(text: &str, previous_end: usize, keeps_hyphens: bool) -> Option<Range<usize>> {
    let mut position = previous_end;
    loop {
        let start = position + memchr::memchr2(b'#', b'@', &text.as_bytes()[position..])?;
        let is_mention = text.as_bytes()[start] == b'@';
        let can_start = match text[..start].chars().next_back() {
            // Tags can be chained, as in #a#b, but a Chinese hashtag has a closing mark.
            Some(previous) if start == previous_end => is_mention || !is_unspaced(previous),
            Some(previous) => is_unspaced(previous) || !ends_with_tag_character(&text[..start]),
            None => true,
        };
        position = start + 1;
        if can_start {
            position += measure_tag_name(&text[position..], is_mention, keeps_hyphens);
            if text[start..position].contains(char::is_alphabetic) {
                return Some(start..position);
            }
        }
    }
}

/// Returns the length in bytes of the name of a hashtag or a mention at the start of `text`.
fn measure_tag_name(text: &str, is_mention: bool, keeps_hyphens: bool) -> usize {
    // Japanese appends words directly to a user name in Latin letters.
    let allows_unspaced = !is_mention || text.starts_with(is_unspaced);
    let is_name_character = |c: char| is_tag_character(c) && (allows_unspaced || !is_unspaced(c));
    let mut len = 0;
    for (index, character) in text.char_indices() {
        let is_joiner = is_mention && matches!(character, '.' | '@') || keeps_hyphens && character == '-';
        if is_name_character(character) {
            len = index + character.len_utf8();
        } else if !is_joiner || index == 0 || index > len {
            break;
        }
    }
    len
}

fn split_by_script(mut text: &str, tokenizer: &Tokenizer, emit: &mut impl FnMut(&str)) {
    while !text.is_empty() {
        let (spaced, remainder) = text.split_at(text.find(is_unspaced).unwrap_or(text.len()));
        if spaced.contains(can_start_token) {
            split_spaced(spaced, tokenizer, emit);
        }
        let (unspaced, remainder) = remainder.split_at(remainder.find(|c| !is_unspaced(c)).unwrap_or(remainder.len()));
        if !unspaced.is_empty() {
            split_unspaced(unspaced, emit);
        }
        text = remainder;
    }
}

fn split_unspaced(text: &str, emit: &mut impl FnMut(&str)) {
    let mut start = 0;
    for end in DICTIONARY_SEGMENTER.segment_str(text) {
        let word = &text[start..end];
        if word.contains(can_start_token) {
            emit(word);
        }
        start = end;
    }
}

fn split_spaced(text: &str, tokenizer: &Tokenizer, emit: &mut impl FnMut(&str)) {
    let trim_segment = |(start, segment): (usize, &str)| {
        let offset = segment.find(can_start_token)?;
        Some(start + offset..start + segment.trim_end_matches(TRAILING_CONNECTORS).len())
    };
    let is_hyphenated = |left: &Range<usize>, right: &Range<usize>| {
        &text[left.end..right.start] == "-"
            && text[left.start..].starts_with(char::is_alphanumeric)
            && text[right.start..].starts_with(char::is_alphanumeric)
    };
    let mut ranges = text.split_word_bound_indices().filter_map(trim_segment).peekable();
    while let Some(mut range) = ranges.next() {
        while tokenizer.keeps_hyphens
            && let Some(next) = ranges.next_if(|next| is_hyphenated(&range, next))
        {
            range.end = next.end;
        }
        let mut word = &text[range];
        while let Some((elided, remainder)) = tokenizer.language.split_elision(word) {
            emit(elided);
            word = remainder;
        }
        emit(word);
    }
}

//! Unicode normalization and lowercasing.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::language::Language;
use super::tokenizer::{Rules, Split, Tokenizer};

/// The decomposed and composed forms of the Thai and Lao vowel AM. The dictionaries list the composed form.
const VOWEL_AM_FORMS: [(&str, &str); 2] = [("\u{E4D}\u{E32}", "\u{E33}"), ("\u{ECD}\u{EB2}", "\u{EB3}")];
const THAI_AND_LAO_LEAD_BYTE: u8 = 0xE0;

/// The treatment of a character that must not pass through NFKC together with its neighbors.
#[derive(Clone, Copy)]
enum Exception {
    Copy,
    ReplaceWithSpace,
    SurroundWithSpaces,
}

fn find_exception(character: char, split: Split) -> Option<Exception> {
    let in_running_text = match character {
        // NFKC neither changes nor composes these, so this only saves time.
        '\u{4E00}'..='\u{9FFF}' | '、' | '。' | '–' | '—' | '“' | '”' => Exception::Copy,
        // NFKC would decompose these Thai and Lao letters, and the dictionaries would miss their words.
        '\u{E33}' | '\u{EB3}' | '\u{EDC}' | '\u{EDD}' => Exception::Copy,
        // Footnote marks: superscripts, then circled and parenthesized numbers.
        '¹' | '²' | '³' | '⁰' | '⁴'..='⁹' | 'ᵃ' | 'ᵇ' | 'ᶜ' => Exception::ReplaceWithSpace,
        '①'..='⒛' | '⓪'..='⓿' | '❶'..='➓' | '㉑'..='㉟' | '㊱'..='㊿' => Exception::ReplaceWithSpace,
        '¼'..='¾' | '⅐'..='⅟' | '↉' => Exception::SurroundWithSpaces,
        _ => return None,
    };
    Some(if split == Split::Words { in_running_text } else { Exception::Copy })
}

/// Applies NFKC, unifies apostrophes and removes the invisible marks that editors insert into words.
fn append_nfkc(text: &str, output: &mut String) {
    if text.is_ascii() {
        output.push_str(text);
        return;
    }
    let map_before_nfkc = |c| match c {
        '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{FEFF}' => None,
        '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' => None,
        '\u{FE00}'..='\u{FE0F}' | '\u{E0100}'..='\u{E01EF}' => None,
        // NFKC would split "don´t" with a space, and join "TM" to the name before it.
        '´' => Some('\''),
        '™' | '℠' => Some(' '),
        _ => Some(c),
    };
    let map_after_nfkc = |c| if matches!(c, '‘' | '’' | 'ʼ') { '\'' } else { c };
    output.extend(text.chars().filter_map(map_before_nfkc).nfkc().map(map_after_nfkc));
}

/// Returns the canonical spelling of `text`.
pub(super) fn normalize<'a>(text: &'a str, tokenizer: &Tokenizer) -> Cow<'a, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let mut output = String::with_capacity(text.len());
    if tokenizer.rules == Rules::Version1 {
        append_nfkc(text, &mut output);
        return Cow::Owned(output);
    }
    let mut start = 0;
    for (index, character) in text.char_indices() {
        let Some(exception) = find_exception(character, tokenizer.split) else { continue };
        if start < index {
            append_nfkc(&text[start..index], &mut output);
        }
        match exception {
            Exception::Copy => output.push(character),
            Exception::ReplaceWithSpace => output.push(' '),
            Exception::SurroundWithSpaces => output.extend([' ', character, ' '].into_iter().nfkc()),
        }
        start = index + character.len_utf8();
    }
    append_nfkc(&text[start..], &mut output);
    if memchr::memchr(THAI_AND_LAO_LEAD_BYTE, output.as_bytes()).is_some() {
        for (decomposed, composed) in VOWEL_AM_FORMS {
            if output.contains(decomposed) {
                output = output.replace(decomposed, composed);
            }
        }
    }
    if tokenizer.keeps_hyphens {
        output = output.replace('\u{2010}', "-");
    }
    Cow::Owned(output)
}

/// Lowercases a normalized word.
pub(super) fn lowercase_word<'a>(word: &'a str, tokenizer: &Tokenizer) -> Cow<'a, str> {
    let is_caseless = |c: char| matches!(c, '\0'..='@' | '['..='\x7F' | '\u{3041}'..='\u{9FFF}');
    if word.chars().all(is_caseless) {
        return Cow::Borrowed(word);
    }
    let mut lowercase = match tokenizer.language {
        Language::Turkic => word.replace('I', "ı").to_lowercase(),
        _ => word.to_lowercase(),
    };
    if lowercase.is_ascii() {
        return Cow::Owned(lowercase);
    }
    // Unicode lowercases İ to an i with a second dot.
    if tokenizer.rules != Rules::Version1 && lowercase.contains('\u{307}') {
        lowercase = lowercase.replace("i\u{307}", "i");
    }
    // A few letters have a composed form in lower case only, such as j with a caron.
    Cow::Owned(if lowercase == word { lowercase } else { lowercase.nfc().collect() })
}

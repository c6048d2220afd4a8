//! Decodes the HTML character references in running text, and removes its URLs and e-mail addresses.
//!
//! None of them contains whitespace. So a vectorized scan finds the few chunks between whitespace that may have one,
//! and only those reach the regular expressions.

use std::ops::{AddAssign, Range};
use std::sync::LazyLock;

use regex::Regex;

use crate::simd::vectorized;

const WINDOW_BYTES: usize = 64;
/// A trigger is recognized by up to three bytes.
const PADDED_WINDOW_BYTES: usize = WINDOW_BYTES + 2;

/// Identify a URL that has a path but no scheme, such as `t.co/a`. With any suffix, `node.js/react` would be one.
const COMMON_DOMAINS: &str = "com|org|net|edu|gov|mil|int|info|biz|app|dev|news|social|ai|ar|at|au|be|br|ca|ch|cn|co|\
    cz|de|dk|es|eu|fi|fm|fr|gg|gl|gr|hk|ie|il|in|io|it|jp|kr|ly|me|mx|nl|no|nz|pl|pt|ru|se|to|tr|tv|tw|ua|uk|us|za";
/// Ranges approximate the Unicode classes, which would take milliseconds to compile.
const ALPHANUMERIC: &str = r"0-9A-Za-z\u{C0}-\u{DFF}\u{1E00}-\u{1FFF}";
/// Scripts in which the next word follows a URL without a space.
const UNSPACED: &str = r"\u{E01}-\u{109F}\u{1780}-\u{17FF}\u{3041}-\u{30FF}\u{3400}-\u{9FFF}\u{AC00}-\u{D7A3}";

static LINK: LazyLock<Regex> = LazyLock::new(|| {
    let host = format!(r"(?:[{ALPHANUMERIC}][{ALPHANUMERIC}-]*\.)+");
    let scheme = r"[A-Za-z][A-Za-z0-9+]*://";
    let www = format!(r"(?-u:\b)[Ww]{{3}}\.[{ALPHANUMERIC}]");
    let bare_domain = format!(r"{host}(?:{COMMON_DOMAINS})(?::[0-9]+)?/");
    let remainder = format!(r"[{UNSPACED}]*(?:[/=_][{UNSPACED}]+|[!#-;=?-~{ALPHANUMERIC}])*");
    let mailbox = format!(r"(?:mailto:|@)?(?:[{ALPHANUMERIC}_]+[.%+'-])*[{ALPHANUMERIC}_]+");
    let pattern = format!(r"{mailbox}@{host}[A-Za-z]{{2,}}|(?:{scheme}|{www}|{bare_domain}){remainder}");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Web APIs often escape text twice, as in `&amp;quot;`.
static CHARACTER_REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("&(?:amp;)*#?[0-9A-Za-z]+;").expect("the pattern is valid"));

/// The numbers of links that were removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LinkCounts {
    /// The number of URLs.
    pub urls: u64,
    /// The number of e-mail addresses.
    pub emails: u64,
}

impl AddAssign for LinkCounts {
    fn add_assign(&mut self, other: Self) {
        self.urls += other.urls;
        self.emails += other.emails;
    }
}

/// Returns whether the bytes at `index` are `&`, `/`, `@` or `ww.`. Every link and reference contains one of them.
#[inline(always)]
fn is_trigger(window: &[u8; PADDED_WINDOW_BYTES], index: usize) -> bool {
    let byte = window[index];
    let is_www = ((byte | 0x20) == b'w') & ((window[index + 1] | 0x20) == b'w') & (window[index + 2] == b'.');
    (byte == b'&') | (byte == b'/') | (byte == b'@') | is_www
}

#[inline(always)]
fn find_trigger(buffer: &[u8], range: Range<usize>) -> Option<usize> {
    for start in range.clone().step_by(WINDOW_BYTES) {
        let mut padded = [0; PADDED_WINDOW_BYTES];
        let window = buffer[start..].first_chunk().unwrap_or_else(|| {
            padded[..range.end - start].copy_from_slice(&buffer[start..range.end]);
            &padded
        });
        if (0..WINDOW_BYTES).fold(0, |flags, index| flags | u8::from(is_trigger(window, index))) != 0 {
            let offset = (0..WINDOW_BYTES).find(|&index| is_trigger(window, index))?;
            return Some(start + offset).filter(|&position| position < range.end);
        }
    }
    None
}

/// Returns the first chunk between ASCII whitespace in `buffer[range]` that may contain a link or a reference.
pub(super) fn find_markup_chunk(buffer: &[u8], range: Range<usize>) -> Option<Range<usize>> {
    let trigger = vectorized!(find_trigger(buffer, range.clone()))?;
    let is_space = |&index: &usize| buffer[index].is_ascii_whitespace();
    let start = (range.start..trigger).rfind(is_space).map_or(range.start, |index| index + 1);
    let end = (trigger..range.end).find(is_space).unwrap_or(range.end);
    Some(start..end)
}

/// Decodes the character references in `text`, then replaces each link with a space and counts it.
pub(super) fn remove_markup(text: &str, counts: &mut LinkCounts) -> String {
    let decoded = replace_matches(&CHARACTER_REFERENCE, text, |reference, output| {
        match reference[1..].trim_start_matches("amp;") {
            "" => output.push('&'),
            name => output.push_str(&html_escape::decode_html_entities(&format!("&{name}"))),
        }
    });
    replace_matches(&LINK, &decoded, |link, output| {
        let is_email = link.contains('@') && !link.contains('/');
        if is_email && link.starts_with('@') {
            output.push_str(link); // a mention with its server, as on Mastodon
            return;
        }
        counts.emails += u64::from(is_email);
        counts.urls += u64::from(!is_email);
        // A word can run into the scheme, as in "seehttps://".
        if let Some((scheme, _)) = link.split_once("://")
            && let Some(word) = scheme.strip_suffix("https").or_else(|| scheme.strip_suffix("http"))
            && word.ends_with(char::is_alphanumeric)
        {
            output.push_str(word);
        }
        output.push(' ');
    })
}

/// Calls `replace` with each match and the output. `Regex::replace_all` would compute capture groups, which is slow.
fn replace_matches(pattern: &Regex, text: &str, mut replace: impl FnMut(&str, &mut String)) -> String {
    let mut output = String::with_capacity(text.len());
    let mut start = 0;
    for occurrence in pattern.find_iter(text) {
        output.push_str(&text[start..occurrence.start()]);
        replace(occurrence.as_str(), &mut output);
        start = occurrence.end();
    }
    output + &text[start..]
}

//! Rules and word lists that depend on the language.

/// The languages whose words the general rules get wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    /// No special rule applies.
    #[default]
    Other,
    /// Has elision.
    Catalan,
    /// Has elision.
    French,
    /// Has elision.
    Irish,
    /// Has elision.
    Italian,
    /// Turkish or Azerbaijani, in which `I` is the capital of `ı`.
    Turkic,
}

impl Language {
    /// Returns the rules for an ISO 639-1 code.
    pub fn from_code(code: &str) -> Self {
        match code {
            "ca" => Self::Catalan,
            "fr" => Self::French,
            "ga" => Self::Irish,
            "it" => Self::Italian,
            "az" | "tr" => Self::Turkic,
            _ => Self::Other,
        }
    }

    /// Splits `word` into a leading elided word, without its apostrophe, and the remainder.
    pub(super) fn split_elision(self, word: &str) -> Option<(&str, &str)> {
        if matches!(self, Self::Other | Self::Turkic) {
            return None;
        }
        let (prefix, remainder) = word.split_once('\'')?;
        let is_elided = match (self, prefix.to_lowercase().as_str()) {
            (Self::Catalan, "d" | "l" | "m" | "n" | "s" | "t") => true,
            (Self::French, "c" | "ç" | "d" | "j" | "l" | "m" | "n" | "s" | "t") => true,
            (Self::French, "qu" | "jusqu" | "lorsqu" | "parcequ" | "puisqu" | "quoiqu") => true,
            (Self::Irish, "b" | "d" | "m") => true,
            // Any Italian word can be elided. The exceptions are English names, such as O'Brien and McDonald's.
            (Self::Italian, prefix) => prefix != "o" && !remainder.eq_ignore_ascii_case("s"),
            _ => false,
        };
        is_elided.then_some((prefix, remainder))
    }
}

/// Returns the stop list for an ISO 639-1 code: that of NLTK if it has one, and otherwise that of Stopwords ISO.
pub fn get_stop_words(code: &str) -> Option<&'static [&'static str]> {
    stop_words::lookup(code)
}

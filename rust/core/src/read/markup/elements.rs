//! What the elements of HTML, TEI and common corpus formats mean for the text.

/// The effect of an element on word and document boundaries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Formatting, which can start and end inside a word.
    Formatting,
    /// A word or a phrase.
    Phrase,
    /// A paragraph. Unknown elements inside it are phrases.
    Paragraph,
    /// A phrase inside a paragraph, and otherwise a paragraph.
    Sentence,
    /// A group of paragraphs.
    Division,
    /// An element whose content is not part of the text.
    Ignored,
    /// A phrase if it stands in running text, and otherwise a division.
    Unknown,
}

/// Returns the role of the element `name` inside the element `parent`. Both are local names in lower case.
pub fn get_role(name: &str, parent: &str, is_html: bool) -> Role {
    match name {
        "s" | "u" if is_html => Role::Formatting,
        "sic" | "orig" | "abbr" if parent == "choice" => Role::Ignored,
        "a" | "abbr" | "add" | "b" | "big" | "c" | "choice" | "corr" | "damage" | "em" | "emph" | "ex" | "expan"
        | "font" | "g" | "hi" | "i" | "ins" | "italic" | "m" | "mark" | "orig" | "reg" | "ruby" | "sic" | "small"
        | "span" | "strong" | "sub" | "subst" | "supplied" | "tt" | "unclear" | "wbr" => Role::Formatting,
        "br" | "cb" | "code" | "img" | "lb" | "mw" | "pb" | "pc" | "sup" | "t" | "tok" | "token" | "w" | "wf"
        | "word" => Role::Phrase,
        "ab" | "blockquote" | "caption" | "cell" | "dd" | "dt" | "figcaption" | "h1" | "h2" | "h3" | "h4" | "h5"
        | "h6" | "head" | "lg" | "li" | "option" | "p" | "para" | "pre" | "td" | "th" | "u" => Role::Paragraph,
        "l" | "s" | "seg" | "sentence" | "title" => Role::Sentence,
        "article" | "aside" | "body" | "div" | "dl" | "footer" | "form" | "header" | "hr" | "item" | "list"
        | "main" | "nav" | "ol" | "row" | "section" | "sp" | "table" | "tr" | "ul" => Role::Division,
        "del" | "facsimile" | "fw" | "iframe" | "noscript" | "rdg" | "rp" | "rt" | "script" | "standoff" | "style"
        | "svg" | "teiheader" | "template" => Role::Ignored,
        _ => Role::Unknown,
    }
}

/// Returns whether `name` marks a break of a line, column or page, which `break="no"` places inside a word.
pub fn is_line_break(name: &str) -> bool {
    matches!(name, "lb" | "cb" | "pb")
}

/// Returns whether the HTML element `name` never has an end tag.
pub fn is_void(name: &str) -> bool {
    matches!(
        name,
        "area"
            | "base"
            | "br"
            | "col"
            | "embed"
            | "hr"
            | "img"
            | "input"
            | "link"
            | "meta"
            | "source"
            | "track"
            | "wbr"
    )
}

/// Returns whether the start of the HTML element `name` ends an open element of the same name.
pub fn has_optional_end(name: &str) -> bool {
    matches!(name, "p" | "li" | "dd" | "dt" | "tr" | "td" | "th" | "option")
}

/// Returns whether the HTML element `name` starts a nested list or table.
pub fn starts_scope(name: &str) -> bool {
    matches!(name, "ul" | "ol" | "dl" | "table")
}

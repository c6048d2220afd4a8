//! Resolves the entity references of XML. External entities are never fetched, and expansion is limited.

use std::collections::HashMap;

/// The maximum length of `&name;`.
pub const MAX_REFERENCE_BYTES: usize = 128;
const MAX_NESTING_DEPTH: usize = 16;
/// The text that the declared entities of a file may expand to, in addition to a multiple of its references.
const BASE_EXPANSION_BYTES: usize = 4 << 20;
const EXPANSION_RATIO: usize = 100;

/// The reason that a reference has no text.
pub enum EntityError {
    Undeclared(String),
    External(String),
    ExpansionLimit,
}

impl EntityError {
    pub fn describe(&self) -> String {
        match self {
            Self::Undeclared(name) => format!("the XML entity &{name}; is not declared in the file. Declare it there"),
            Self::External(name) => {
                format!("the XML entity &{name}; is external, and is never fetched. Replace it with its text")
            }
            Self::ExpansionLimit => "the XML entities expand without limit. Remove their declarations".to_owned(),
        }
    }
}

/// The bytes that declared entities may still expand to.
pub struct ExpansionBudget(usize);

impl Default for ExpansionBudget {
    fn default() -> Self {
        Self(BASE_EXPANSION_BYTES)
    }
}

/// Returns the name in the reference that `text` starts with, or `None` if its `&` is an ordinary character.
pub fn parse_reference(text: &[u8]) -> Option<&str> {
    let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"#_:.-".contains(byte);
    let end = 1 + text[1..text.len().min(MAX_REFERENCE_BYTES)].iter().position(|byte| !is_name_byte(byte))?;
    (end > 1 && text[end] == b';').then(|| str::from_utf8(&text[1..end]).ok())?
}

/// Returns the text of a numeric reference, or of a named one of HTML, which many DTDs declare.
fn decode_html_reference(name: &str) -> Option<String> {
    let reference = format!("&{name};");
    let text = html5gum::Tokenizer::new(&reference).flatten().find_map(|token| match token {
        html5gum::Token::String(text) => Some(String::from_utf8_lossy(&text).into_owned()),
        _ => None,
    })?;
    // HTML also resolves a prefix of the name, such as `&not` in `&notable;`.
    (text == ";" || !text.ends_with(';')).then_some(text)
}

/// The entities that a file declares. An external entity has no text.
#[derive(Default)]
pub struct Entities(HashMap<String, Option<String>>);

impl Entities {
    /// Adds the declarations in the content of `<!DOCTYPE ...>`.
    pub fn parse_doctype(&mut self, doctype: &str) {
        for declaration in doctype.split("<!ENTITY").skip(1) {
            let Some((name, definition)) = declaration.trim_start().split_once(char::is_whitespace) else { continue };
            let mut characters = definition.trim_start().chars();
            let quote = characters.next().filter(|quote| matches!(quote, '"' | '\''));
            let text = quote.and_then(|quote| characters.as_str().split(quote).next()).map(remove_tags);
            self.0.entry(name.to_owned()).or_insert(text);
        }
    }

    /// Appends the text of the reference `&name;` to `output`.
    pub fn resolve(&self, name: &str, budget: &mut ExpansionBudget, output: &mut String) -> Result<(), EntityError> {
        // Unused allowance does not accumulate, so that no single reference can take much memory.
        budget.0 = (budget.0 + EXPANSION_RATIO * (name.len() + 2)).min(BASE_EXPANSION_BYTES);
        self.resolve_nested(name, 0, budget, output)
    }

    /// Returns `text` with its references replaced. Those that have no text are left as they are.
    pub fn expand_attribute(&self, text: &str, budget: &mut ExpansionBudget) -> String {
        let mut output = String::new();
        let result = replace_references(text, &mut output, |name, output| self.resolve(name, budget, output));
        result.map_or_else(|_| text.to_owned(), |()| output)
    }

    fn resolve_nested(
        &self,
        name: &str,
        depth: usize,
        budget: &mut ExpansionBudget,
        output: &mut String,
    ) -> Result<(), EntityError> {
        if let Some(text) = quick_xml::escape::resolve_xml_entity(name) {
            output.push_str(text);
            return Ok(());
        } else if let Some(character) = parse_code_point(name) {
            output.push(character);
            return Ok(());
        }
        match self.0.get(name) {
            None => output.push_str(&decode_html_reference(name).ok_or_else(|| EntityError::Undeclared(name.into()))?),
            Some(None) => return Err(EntityError::External(name.into())),
            Some(Some(_)) if depth == MAX_NESTING_DEPTH => return Err(EntityError::ExpansionLimit),
            Some(Some(text)) => {
                budget.0 = budget.0.checked_sub(text.len()).ok_or(EntityError::ExpansionLimit)?;
                replace_references(text, output, |name, output| self.resolve_nested(name, depth + 1, budget, output))?;
            }
        }
        Ok(())
    }
}

/// Parses `#233` or `#xE9`. Control characters are left to HTML's rules, in which `#146` is Windows-1252.
fn parse_code_point(name: &str) -> Option<char> {
    let digits = name.strip_prefix('#')?;
    let code_point = digits.strip_prefix('x').map_or_else(|| digits.parse(), |hex| u32::from_str_radix(hex, 16));
    char::from_u32(code_point.ok()?).filter(|character| character.is_ascii_whitespace() || !character.is_control())
}

fn replace_references(
    mut text: &str,
    output: &mut String,
    mut resolve: impl FnMut(&str, &mut String) -> Result<(), EntityError>,
) -> Result<(), EntityError> {
    while let Some(start) = text.find('&') {
        output.push_str(&text[..start]);
        let name = parse_reference(&text.as_bytes()[start..]);
        match name {
            Some(name) => resolve(name, output)?,
            None => output.push('&'),
        }
        text = &text[start + name.map_or(1, |name| name.len() + 2)..];
    }
    output.push_str(text);
    Ok(())
}

fn remove_tags(text: &str) -> String {
    let mut parts = text.split('<');
    let first_part = parts.next().into_iter();
    first_part.chain(parts.map(|part| part.split_once('>').map_or(part, |(_, text)| text))).collect()
}

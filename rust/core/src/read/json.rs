//! Parses one record of a JSON file.

use serde_json::{Map, Value};

use super::json_array::find_string_end;
use super::options::matches_column_name;

pub type JsonFields = Map<String, Value>;

/// Returns the text in `text_field`, and the other fields. The text is empty if it is null or `text_field` is empty.
pub fn parse_record(line: &[u8], text_field: &str) -> Result<(String, JsonFields), String> {
    let line = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line);
    let parsed = serde_json::from_slice(line).or_else(|_| serde_json::from_slice(&convert_python_values(line)));
    let mut fields: JsonFields = parsed.map_err(|error| {
        let cause = error.to_string().replace(" at line 1 ", " at ");
        format!("the line is not one complete JSON object ({cause}). Write one object on each line")
    })?;
    if text_field.is_empty() {
        return Ok((String::new(), fields));
    }
    let value = fields.shift_remove(text_field).or_else(|| {
        let key = fields.keys().find(|key| matches_column_name(key, text_field))?.clone();
        fields.shift_remove(&key)
    });
    match value {
        Some(Value::Array(_) | Value::Object(_)) => {
            Err(format!("the field {text_field:?} contains a list or an object. Specify a field that contains text"))
        }
        Some(value) => Ok((format_cell(value).unwrap_or_default(), fields)),
        None => {
            let field_names: Vec<_> = fields.keys().collect();
            Err(format!(
                "the record has no field {text_field:?}, only {field_names:?}. Set text_column to one of those"
            ))
        }
    }
}

/// Rewrites what Python's `json` module writes beyond the standard: `NaN`, `Infinity` and lone surrogates.
fn convert_python_values(record: &[u8]) -> Vec<u8> {
    const CONSTANTS: [(&[u8], &[u8]); 3] = [(b"NaN", b"null"), (b"Infinity", b"\"inf\""), (b"-Infinity", b"\"-inf\"")];
    let mut output = Vec::with_capacity(record.len());
    let mut rest = record;
    while let Some(&byte) = rest.first() {
        if let Some((constant, replacement)) = CONSTANTS.iter().find(|(constant, _)| rest.starts_with(constant)) {
            output.extend_from_slice(replacement);
            rest = &rest[constant.len()..];
        } else if byte == b'"' {
            let (string, remainder) = rest.split_at(find_string_end(rest, 0).unwrap_or(rest.len()));
            let start = output.len();
            output.extend_from_slice(string);
            replace_lone_surrogates(&mut output[start..]);
            rest = remainder;
        } else {
            output.push(byte);
            rest = &rest[1..];
        }
    }
    output
}

/// Replaces the escape of each unpaired surrogate in a JSON string with that of U+FFFD.
fn replace_lone_surrogates(string: &mut [u8]) {
    const ESCAPE_LEN: usize = 6;
    let parse_escape = |string: &[u8], offset: usize| {
        let digits = string.get(offset..offset + ESCAPE_LEN)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut offset = 0;
    while let Some(distance) = string.get(offset..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        offset += distance;
        offset += match (parse_escape(string, offset), parse_escape(string, offset + ESCAPE_LEN)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 2 * ESCAPE_LEN,
            (Some(0xD800..=0xDFFF), _) => {
                string[offset..offset + ESCAPE_LEN].copy_from_slice(b"\\uFFFD");
                ESCAPE_LEN
            }
            _ => 2,
        };
    }
}

/// Converts a JSON value to the text of a table cell. Null becomes `None`.
pub fn format_cell(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}

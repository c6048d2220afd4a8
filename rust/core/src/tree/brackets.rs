//! Reads and writes bracketed trees, as in the Penn Treebank and the Stanford Sentiment Treebank.

use super::bracket_tokens::{Dialect, ESCAPABLE_BYTES, LocatedToken, Spacing, Token, split_tokens};
use super::structure::{ChildIndex, Tree, Visit};

/// The Penn Treebank names of brackets. The parentheses come first.
const BRACKET_NAMES: [(&str, &str); 6] =
    [("-LRB-", "("), ("-RRB-", ")"), ("-LSB-", "["), ("-RSB-", "]"), ("-LCB-", "{"), ("-RCB-", "}")];
const EMPTY_ELEMENT: &str = "-NONE-";

/// The reason why a tree cannot be read.
#[derive(Debug, PartialEq, Eq)]
pub struct BracketError {
    /// The line on which the tree starts.
    pub line: u64,
    /// The cause and the remedy.
    pub message: &'static str,
}

fn unescape_atom(atom: &str) -> String {
    let mut text = String::new();
    let mut rest = atom;
    while let Some((before, after)) = rest.split_once('\\') {
        text.push_str(before);
        if after.bytes().next().is_some_and(|next| ESCAPABLE_BYTES.contains(&next)) {
            text.push_str(&after[..1]);
            rest = &after[1..];
        } else {
            text.push('\\');
            rest = after;
        }
    }
    text + rest
}

fn find_named_bracket(atom: &str) -> Option<&'static str> {
    BRACKET_NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(atom)).map(|&(_, bracket)| bracket)
}

fn decode_word(atom: &str) -> String {
    find_named_bracket(atom).map_or_else(|| unescape_atom(atom), str::to_owned)
}

fn write_escaped(atom: &str, output: &mut String) {
    for character in atom.chars() {
        if character.is_ascii_whitespace() || "()\\".contains(character) {
            output.push('\\');
        }
        output.push(character);
    }
}

fn write_word(word: &str, output: &mut String) {
    if find_named_bracket(word).is_some() {
        output.push('\\');
    }
    match BRACKET_NAMES[..2].iter().find(|&&(_, bracket)| bracket == word) {
        Some((name, _)) => output.push_str(name),
        None => write_escaped(word, output),
    }
}

/// Returns the problem with the first bracket that would lose a word or turn a label into one.
fn find_malformed_leaf(tokens: &[LocatedToken], labeled: bool) -> Option<&'static str> {
    use Token::{Atom, Close, Open};
    let is_tagged_leaf = |window: &[LocatedToken]| matches!(window, [(_, Open(_)), (_, Atom(_)), (_, Atom(_)), ..]);
    let has_tags = labeled && tokens.windows(3).any(is_tagged_leaf);
    (0..tokens.len()).find_map(|start| match tokens[start..] {
        [(_, Open(_)), (_, Close(_)), ..] => {
            Some("a bracket has no word. Remove it, or write a parenthesis as -LRB- or -RRB-")
        }
        // Without the space, this is how `to_brackets` writes a word without a label.
        [(_, Open(_)), (_, Atom(_)), (_, Close(Spacing::Space | Spacing::LineStart)), ..] if has_tags => {
            Some("a label has no word. Add the word, or remove the bracket")
        }
        [(_, Atom(_)), (_, Atom(_)), (_, Open(Spacing::None)), ..] if labeled => {
            Some("a word contains a parenthesis. Write it as -LRB- or -RRB-")
        }
        _ => None,
    })
}

/// Builds a tree from balanced tokens. Drops empty elements, and the nodes that contain nothing else.
fn build_tree(mut tokens: &[LocatedToken], labeled: bool) -> Tree {
    let mut tree = Tree::default();
    // The completed nodes whose parent is still open.
    let mut completed = Vec::new();
    // For each open node, the index of its first child in `completed`, and its label.
    let mut open_nodes = Vec::new();
    loop {
        let consumed_count = match *tokens {
            [(_, Token::Open(_)), (_, Token::Atom(label)), (_, Token::Atom(atom)), (_, Token::Close(_)), ..]
                if labeled =>
            {
                if label != EMPTY_ELEMENT {
                    completed.push(tree.push_node(&unescape_atom(label), Some(decode_word(atom))));
                }
                4
            }
            [(_, Token::Open(_)), (_, Token::Atom(atom)), (_, Token::Close(_)), ..] => {
                completed.push(tree.push_node("", Some(decode_word(atom))));
                3
            }
            [(_, Token::Open(_)), (_, Token::Atom(label)), ..] if labeled => {
                open_nodes.push((completed.len(), label));
                2
            }
            [(_, Token::Open(_)), ..] => {
                open_nodes.push((completed.len(), ""));
                1
            }
            [(_, Token::Atom(atom)), ..] => {
                completed.push(tree.push_node("", Some(decode_word(atom))));
                1
            }
            [(_, Token::Close(_)), ..] => {
                let (first_child, label) = open_nodes.pop().expect("the tokens are balanced");
                let children = completed.split_off(first_child);
                if !children.is_empty() {
                    completed.push(tree.push_parent(&unescape_atom(label), &children));
                }
                1
            }
            [] => return tree,
        };
        tokens = &tokens[consumed_count..];
    }
}

/// Detects trees that span several lines without indentation, from the first and the last line that opens a bracket.
fn has_unindented_trees(tokens: &[LocatedToken]) -> bool {
    let sum_depth = |tokens: &[LocatedToken]| tokens.iter().map(|(_, token)| token.get_depth_change()).sum::<i64>();
    let opens_line = |(_, token): &LocatedToken| token.is_line_initial_open();
    let second_line = tokens.iter().skip(1).position(opens_line).map_or(0, |index| index + 1);
    let last_line = tokens.iter().rposition(opens_line).unwrap_or(0);
    sum_depth(tokens) == 0 && sum_depth(&tokens[..second_line]) > 0 && sum_depth(&tokens[last_line..]) < 0
}

/// Parses each tree of `text`. Unless `labeled`, brackets contain only words and other brackets.
pub fn parse_brackets(text: &str, labeled: bool) -> Vec<Result<Tree, BracketError>> {
    let count_errors = |trees: &[Result<Tree, BracketError>]| trees.iter().filter(|tree| tree.is_err()).count();
    let trees = parse_dialect(text, Dialect { labeled, escapes_closing_bracket: true });
    if count_errors(&trees) == 0 || !text.contains("\\)") {
        return trees;
    }
    // Treebanks that escape nothing write a backslash as `(SYM \)`.
    let literal_trees = parse_dialect(text, Dialect { labeled, escapes_closing_bracket: false });
    if count_errors(&literal_trees) < count_errors(&trees) { literal_trees } else { trees }
}

fn parse_dialect(text: &str, dialect: Dialect) -> Vec<Result<Tree, BracketError>> {
    let tokens = split_tokens(text, dialect);
    // A bracket at the start of a line starts a new tree, so that an unclosed tree does not include the next one.
    let splits_at_lines = !has_unindented_trees(&tokens);
    let mut trees = Vec::new();
    let mut rest = tokens.as_slice();
    while let Some(&(line, first_token)) = rest.first() {
        let get_token = |index: usize| {
            let (_, token) = rest[index];
            token
        };
        let starts_next_tree = |index: usize| index > 0 && splits_at_lines && get_token(index).is_line_initial_open();
        let mut depth = 0;
        let end = (0..rest.len()).take_while(|&index| !starts_next_tree(index)).position(|index| {
            depth += get_token(index).get_depth_change();
            depth <= 0
        });
        let has_trailing_token = end.is_some_and(|end| match rest[end..] {
            [(end_line, _), (next_line, next), ..] => next_line == end_line && next.get_depth_change() <= 0,
            _ => false,
        });
        let message = match (first_token, end) {
            (Token::Atom(_), _) => "there is text outside any tree. Remove it, or start its line with #",
            _ if first_token.get_depth_change() < 0 || has_trailing_token => {
                "the tree ends too soon. Remove a closing bracket, or write it as -RRB-"
            }
            (_, None) => "the tree that starts here is not closed. Add the missing bracket",
            (_, Some(end)) => {
                let tree = build_tree(&rest[..=end], dialect.labeled);
                trees.push(match find_malformed_leaf(&rest[..=end], dialect.labeled) {
                    _ if tree.words.is_empty() => {
                        Err(BracketError { line, message: "the tree has no word. Remove it" })
                    }
                    Some(message) => Err(BracketError { line, message }),
                    None => Ok(tree),
                });
                rest = &rest[end + 1..];
                continue;
            }
        };
        trees.push(Err(BracketError { line, message }));
        let next_start = (1..rest.len()).find(|&index| starts_next_tree(index)).unwrap_or(rest.len());
        rest = &rest[next_start..];
    }
    trees
}

impl Tree {
    /// Formats the tree on one line. A head word is written among its dependents, in sentence order.
    pub fn to_brackets(&self) -> String {
        let children = ChildIndex::new(&self.parents);
        let mut output = String::new();
        self.traverse(&children, |step| match step {
            Visit::Enter(node) => {
                output.push_str(if output.is_empty() { "(" } else { " (" });
                write_escaped(&self.labels[node], &mut output);
            }
            Visit::Word(node) => {
                let word = &self.words[self.word_indices[node] as usize];
                if children.get(node).is_empty() {
                    if !self.labels[node].is_empty() {
                        output.push(' ');
                    }
                    write_word(word, &mut output);
                } else {
                    // Without its own brackets, a word that precedes its siblings would be parsed as a label.
                    output.push_str(" (");
                    write_word(word, &mut output);
                    output.push(')');
                }
            }
            Visit::Leave(_) => output.push(')'),
        });
        output
    }
}

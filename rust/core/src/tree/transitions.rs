//! Binary trees as sequences of shifts and reduces.

use super::structure::{NO_INDEX, Tree};
use crate::{Error, Result};

impl Tree {
    /// Returns `S` for each word and `R` for each other node of the binarized tree, in post-order.
    pub fn to_transitions(&self) -> String {
        self.simplify(true)
            .word_indices
            .iter()
            .map(|&word_index| if word_index == NO_INDEX { 'R' } else { 'S' })
            .collect()
    }

    /// Builds a binary tree from a string of `S` and `R`, in which white space is ignored.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Data`] with the 0-based position in `transitions` of the first invalid character.
    pub fn from_transitions(words: Vec<String>, transitions: &str) -> Result<Self> {
        let word_count = words.len();
        let mut buffer = words.into_iter();
        let mut tree = Self::default();
        let mut stack = Vec::new();
        let build_error = |position: usize, message: String| {
            let expected = format!("{word_count} words take {word_count} S and {} R", word_count.saturating_sub(1));
            Err(Error::Data(format!("Position {position}: {message}. {expected}.")))
        };
        for (position, transition) in transitions.chars().enumerate().filter(|(_, letter)| !letter.is_whitespace()) {
            let node = match (transition, &stack[..]) {
                ('S', _) if buffer.len() > 0 => tree.push_node("", buffer.next()),
                ('S', _) => return build_error(position, "S finds no word left in the buffer".into()),
                ('R', [.., _, _]) => tree.push_parent("", &stack.split_off(stack.len() - 2)),
                ('R', _) => {
                    return build_error(position, format!("R needs two nodes on the stack, which has {}", stack.len()));
                }
                _ => return build_error(position, format!("{transition:?} is neither S nor R")),
            };
            stack.push(node);
        }
        if stack.len() != 1 || buffer.len() != 0 {
            let message =
                format!("the transitions end with {} on the stack and {} in the buffer", stack.len(), buffer.len());
            return build_error(transitions.chars().count(), message);
        }
        Ok(tree)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::tree::{Schedule, parse_brackets};

    /// Returns a word count and a valid sequence that reduces wherever `choices` is true and the stack permits.
    fn build_sequence(choices: &[bool]) -> (usize, String) {
        let mut word_count = 1;
        let mut depth = 1;
        let mut transitions = "S".to_owned();
        for &reduce in choices {
            if reduce && depth > 1 {
                transitions.push('R');
                depth -= 1;
            } else {
                transitions.push('S');
                depth += 1;
                word_count += 1;
            }
        }
        (word_count, transitions + &"R".repeat(depth - 1))
    }

    fn build_words(count: usize) -> Vec<String> {
        (0..count).map(|word| word.to_string()).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

        #[test]
        fn brackets_and_transitions_round_trip(choices: Vec<bool>, word in r"[()\\/* a\n-]{1,4}|-[LR]RB-|\PC+") {
            let (count, transitions) = build_sequence(&choices);
            let mut tree = Tree::from_transitions(vec![word; count], &transitions).unwrap();
            prop_assert_eq!(tree.parents.len(), 2 * count - 1);
            prop_assert_eq!(tree.to_transitions(), transitions);
            tree.labels.fill("x".into());
            prop_assert_eq!(parse_brackets(&tree.to_brackets(), true), vec![Ok(tree)]);
        }

        #[test]
        fn from_transitions_reports_error_position(transitions in "[SR]{0,12}", count in 0usize..7) {
            let count_shifts = |end: usize| transitions[..end].matches('S').count();
            let is_invalid_prefix = |end: usize| count_shifts(end) > count || 2 * count_shifts(end) <= end;
            let is_incomplete = transitions.len() + 1 != 2 * count;
            let error_position = (0..transitions.len())
    .find(|&position| is_invalid_prefix(position + 1))
    .or(is_incomplete.then_some(transitions.len()));
            match (Tree::from_transitions(build_words(count), &transitions), error_position) {
                (Err(error), Some(position)) => {
                    let start = format!("Position {position}:");
                    prop_assert!(error.to_string().starts_with(&start));
                }
                (result, _) => prop_assert_eq!(result.is_ok(), error_position.is_none()),
            }
        }

        #[test]
        fn schedule_orders_children_before_parents(forest in prop::collection::vec(any::<Vec<bool>>(), 1..5)) {
            let mut parents = Vec::new();
            let mut word_indices = Vec::new();
            let mut sizes = Vec::new();
            for (count, transitions) in forest.iter().map(|choices| build_sequence(choices)) {
                let tree = Tree::from_transitions(build_words(count), &transitions).unwrap();
                sizes.push(tree.parents.len());
                parents.extend(tree.parents);
                word_indices.extend(tree.word_indices);
            }
            let schedule = Schedule::new(&parents, &word_indices, &sizes).unwrap();
            let level = |row: i64| schedule.levels.partition_point(|&start| start <= row as usize);
            prop_assert_eq!(schedule.children.len(), parents.len() - sizes.len());
            for (&child, &parent) in schedule.children.iter().zip(&schedule.parents) {
                prop_assert!(level(child) < level(parent));
            }
        }

        #[test]
        fn parse_brackets_returns_valid_trees_for_any_text(text in r"[()\\ a\n#-]{0,30}", labeled: bool) {
            for tree in parse_brackets(&text, labeled).into_iter().flatten() {
                prop_assert!(tree.validate().is_ok());
                prop_assert_eq!(tree.to_transitions().len(), 2 * tree.words.len() - 1);
            }
        }
    }
}

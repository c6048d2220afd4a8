//! The tree type, its validation and its traversal.

use crate::{Error, Result};

/// The parent of a root, and the word index of a node without a word.
pub const NO_INDEX: i32 = -1;

/// A constituency tree has its words at the leaves, and stores each node after its children. In a dependency
/// tree, node `i` is word `i`. Siblings are ordered by index.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tree {
    /// The words, in sentence order.
    pub words: Vec<String>,
    /// The label of each node, which may be empty.
    pub labels: Vec<String>,
    /// The parent of each node, or [`NO_INDEX`].
    pub parents: Vec<i32>,
    /// The index in `words` of each node's word, or [`NO_INDEX`].
    pub word_indices: Vec<i32>,
}

/// Each node's children, from left to right.
pub(super) struct ChildIndex {
    pub starts: Vec<usize>,
    pub nodes: Vec<usize>,
}

impl ChildIndex {
    pub fn new(parents: &[i32]) -> Self {
        let mut starts = vec![0; parents.len() + 2];
        for &parent in parents.iter().filter(|&&parent| parent != NO_INDEX) {
            starts[parent as usize + 2] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut nodes = vec![0; starts[parents.len() + 1]];
        for (node, &parent) in parents.iter().enumerate().filter(|&(_, &parent)| parent != NO_INDEX) {
            nodes[starts[parent as usize + 1]] = node;
            starts[parent as usize + 1] += 1;
        }
        Self { starts, nodes }
    }

    pub fn get(&self, node: usize) -> &[usize] {
        &self.nodes[self.starts[node]..self.starts[node + 1]]
    }
}

/// Returns the height of each node of a forest. The error is a node that is on a cycle or has an invalid parent.
pub(super) fn compute_heights(parents: &[i32]) -> std::result::Result<Vec<u32>, usize> {
    let mut pending_children = vec![0u32; parents.len()];
    for (node, &parent) in parents.iter().enumerate().filter(|&(_, &parent)| parent != NO_INDEX) {
        *pending_children.get_mut(parent as usize).ok_or(node)? += 1;
    }
    let mut ready: Vec<_> = (0..parents.len()).filter(|&node| pending_children[node] == 0).collect();
    let mut heights = vec![0; parents.len()];
    while let Some(node) = ready.pop() {
        let Ok(parent) = usize::try_from(parents[node]) else { continue };
        heights[parent] = heights[parent].max(heights[node] + 1);
        pending_children[parent] -= 1;
        if pending_children[parent] == 0 {
            ready.push(parent);
        }
    }
    match pending_children.iter().position(|&count| count > 0) {
        Some(node) => Err(node),
        None => Ok(heights),
    }
}

/// An event of a left-to-right traversal.
#[derive(Clone, Copy)]
pub(super) enum Visit {
    Enter(usize),
    Word(usize),
    Leave(usize),
}

impl Tree {
    /// Builds a dependency tree. `heads` are 0-based, with [`NO_INDEX`] for the root.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`] if the lengths differ or are zero, and [`Error::Data`] if `heads` is not a tree.
    pub fn from_heads(words: Vec<String>, heads: Vec<i32>, labels: Vec<String>) -> Result<Self> {
        let word_count = words.len();
        if word_count == 0 || heads.len() != word_count || labels.len() != word_count {
            return Err(Error::Usage(format!(
                "A tree needs words, and a head and a label for each: got {word_count} words, {} heads and {} labels.",
                heads.len(),
                labels.len()
            )));
        }
        let root_count = heads.iter().filter(|&&head| head == NO_INDEX).count();
        let message = match compute_heights(&heads) {
            Err(word) if heads[word] as usize >= word_count => format!("Word {word} has the head {}", heads[word]),
            Err(word) => format!("Word {word} is on a cycle of heads"),
            Ok(_) if root_count > 1 => format!("{root_count} words have no head"),
            Ok(_) => return Ok(Self { words, labels, parents: heads, word_indices: (0..word_count as i32).collect() }),
        };
        Err(Error::Data(format!("{message}. Count the {word_count} words from 0, and give one the head None.")))
    }

    /// Validates the arrays, which traversals assume to be consistent.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Data`] unless the arrays describe exactly one tree with a word at every leaf.
    pub fn validate(&self) -> Result<()> {
        let node_count = self.parents.len();
        let valid_indices = NO_INDEX..self.words.len() as i32;
        let leaves_have_words = |heights: Vec<u32>| {
            heights.iter().zip(&self.word_indices).all(|(&height, &index)| height > 0 || index != NO_INDEX)
        };
        let is_valid = self.labels.len() == node_count
            && self.word_indices.len() == node_count
            && self.word_indices.iter().all(|index| valid_indices.contains(index))
            && self.parents.iter().filter(|&&parent| parent == NO_INDEX).count() == 1
            && compute_heights(&self.parents).is_ok_and(leaves_have_words);
        if !is_valid {
            return Err(Error::Data("These arrays are not a tree. Create one with the methods of Tree.".into()));
        }
        Ok(())
    }

    pub(super) fn push_node(&mut self, label: &str, word: Option<String>) -> usize {
        self.word_indices.push(if word.is_some() { self.words.len() as i32 } else { NO_INDEX });
        self.words.extend(word);
        self.labels.push(label.to_owned());
        self.parents.push(NO_INDEX);
        self.parents.len() - 1
    }

    pub(super) fn push_parent(&mut self, label: &str, children: &[usize]) -> usize {
        let node = self.push_node(label, None);
        for &child in children {
            self.parents[child] = node as i32;
        }
        node
    }

    pub(super) fn traverse(&self, children: &ChildIndex, mut visit: impl FnMut(Visit)) {
        let root = self.parents.iter().position(|&parent| parent == NO_INDEX);
        let mut stack: Vec<_> = root.map(Visit::Enter).into_iter().collect();
        while let Some(step) = stack.pop() {
            visit(step);
            if let Visit::Enter(node) = step {
                let child_nodes = children.get(node);
                let (left, right) = child_nodes.split_at(child_nodes.partition_point(|&child| child < node));
                stack.push(Visit::Leave(node));
                stack.extend(right.iter().rev().copied().map(Visit::Enter));
                if self.word_indices[node] != NO_INDEX {
                    stack.push(Visit::Word(node));
                }
                stack.extend(left.iter().rev().copied().map(Visit::Enter));
            }
        }
    }

    /// Returns the constituency tree with each unary chain collapsed to its highest label. With `binary`, nodes are
    /// right-binarized with unlabeled nodes. A head combines with its right dependents first, nearest first.
    pub fn simplify(&self, binary: bool) -> Self {
        struct OpenNode {
            /// The index in `completed` of the first child.
            first_child: usize,
            has_visited_word: bool,
        }
        let children = ChildIndex::new(&self.parents);
        let mut output = Self::default();
        // The completed nodes whose parent is still open.
        let mut completed = Vec::new();
        let mut open_nodes = Vec::new();
        self.traverse(&children, |step| match step {
            Visit::Enter(_) => open_nodes.push(OpenNode { first_child: completed.len(), has_visited_word: false }),
            Visit::Word(node) => {
                open_nodes.last_mut().expect("the node is open").has_visited_word = true;
                completed.push(output.push_node("", Some(self.words[self.word_indices[node] as usize].clone())));
            }
            Visit::Leave(node) => {
                let OpenNode { first_child, .. } = open_nodes.pop().expect("the node is open");
                while completed.len() > first_child + 1 {
                    let joined = completed.split_off(if binary { completed.len() - 2 } else { first_child });
                    completed.push(output.push_parent("", &joined));
                }
                if !self.labels[node].is_empty() {
                    output.labels[completed[first_child]].clone_from(&self.labels[node]);
                }
                if binary && open_nodes.last().is_some_and(|parent| parent.has_visited_word) {
                    let joined = completed.split_off(completed.len() - 2);
                    completed.push(output.push_parent("", &joined));
                }
            }
        });
        // A non-projective tree has no constituency tree. The result has its shape, over the words in sentence order.
        Self { words: self.words.clone(), ..output }
    }
}

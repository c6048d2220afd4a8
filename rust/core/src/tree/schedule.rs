//! Compiles a batch of trees to a flat schedule, in which all nodes of one height can be computed together.

use super::structure::{ChildIndex, NO_INDEX, compute_heights};
use crate::{Error, Result};

/// Nodes and words are numbered consecutively across all trees. Rows are the nodes sorted by height.
#[derive(Debug, Default)]
pub struct Schedule {
    /// The first row of each height, followed by the number of rows.
    pub levels: Vec<usize>,
    /// The node of each row.
    pub nodes: Vec<i64>,
    /// The row of each node.
    pub rows: Vec<i64>,
    /// The word of each row, or [`NO_INDEX`].
    pub words: Vec<i64>,
    /// The child row of each edge. Edges are sorted by parent row, and then from left to right.
    pub children: Vec<i64>,
    /// The parent row of each edge.
    pub parents: Vec<i64>,
    /// The first edge of each row, followed by the number of edges.
    pub edges: Vec<i64>,
    /// The row of each tree's root.
    pub roots: Vec<i64>,
}

impl Schedule {
    /// Compiles trees with `node_counts` nodes from their concatenated `parents` and `word_indices`.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Data`] if the lengths disagree or `parents` is not a forest.
    pub fn new(parents: &[i32], word_indices: &[i32], node_counts: &[usize]) -> Result<Self> {
        let build_error = || Error::Data("These arrays are not trees. Create them with the methods of Tree.".into());
        let node_count = parents.len();
        if word_indices.len() != node_count
            || node_counts.iter().sum::<usize>() != node_count
            || node_count > i32::MAX as usize / 2
        {
            return Err(build_error());
        }
        let add_offset =
            |index: i32, offset: usize| if index == NO_INDEX { NO_INDEX } else { index.wrapping_add(offset as i32) };
        let mut forest_parents = Vec::with_capacity(node_count);
        let mut words = Vec::with_capacity(node_count);
        let mut word_offset = 0;
        for &tree_size in node_counts {
            let nodes = forest_parents.len()..forest_parents.len() + tree_size;
            forest_parents.extend(parents[nodes.clone()].iter().map(|&parent| add_offset(parent, nodes.start)));
            words.extend(word_indices[nodes.clone()].iter().map(|&index| i64::from(add_offset(index, word_offset))));
            word_offset += word_indices[nodes].iter().filter(|&&index| index != NO_INDEX).count();
        }
        let heights = compute_heights(&forest_parents).map_err(|_| build_error())?;
        // A counting sort that treats each height as the parent of its nodes.
        let by_height = ChildIndex::new(&heights.iter().map(|&height| height as i32).collect::<Vec<_>>());
        let level_count = heights.iter().max().map_or(0, |&height| height as usize + 1);
        let levels = by_height.starts[..=level_count].to_vec();
        let mut schedule = Self { levels, rows: vec![0; node_count], ..Self::default() };
        let children = ChildIndex::new(&forest_parents);
        for (&node, row) in by_height.nodes.iter().zip(0..) {
            schedule.rows[node] = row;
            schedule.nodes.push(node as i64);
            schedule.words.push(words[node]);
            schedule.edges.push(schedule.children.len() as i64);
            schedule.children.extend(children.get(node).iter().map(|&child| schedule.rows[child]));
            schedule.parents.resize(schedule.children.len(), row);
        }
        schedule.edges.push(schedule.children.len() as i64);
        schedule.roots = (0..forest_parents.len())
            .filter(|&node| forest_parents[node] == NO_INDEX)
            .map(|node| schedule.rows[node])
            .collect();
        Ok(schedule)
    }
}

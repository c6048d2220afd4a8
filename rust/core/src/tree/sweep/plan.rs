//! The indices of a sweep: each row's input, parent and children, and the division of the work.

use std::ops::Range;

use super::cell::{Cell, CellKind};
use crate::linalg::split_evenly;
use crate::tree::structure::{ChildIndex, NO_INDEX};
use crate::{Error, Result};

/// The rows of one step, or the inputs of one block, keep their gates and messages in the L2 cache.
const MAX_BLOCK_ROWS: usize = 144;

/// The arrays of a [`Schedule`](crate::tree::Schedule) that a sweep reads, and the input of each word.
#[derive(Clone, Copy)]
pub struct Forest<'a> {
    /// The first edge of each row, followed by the number of edges.
    pub edges: &'a [i64],
    /// The child row of each edge.
    pub children: &'a [i64],
    /// The word of each row, or a negative number.
    pub row_words: &'a [i64],
    /// The input of each word.
    pub word_inputs: &'a [i64],
}

#[derive(Clone, Copy)]
pub struct Parent {
    pub row: usize,
    /// The child's position among its siblings.
    pub position: usize,
}

pub struct Plan {
    pub input_count: usize,
    pub inputs: Vec<Option<usize>>,
    pub parents: Vec<Option<Parent>>,
    /// The rows that have each input.
    pub rows_by_input: ChildIndex,
    /// The leaves that send each message, whose key is `input * slot_count + slot`.
    pub leaves_by_message: ChildIndex,
    children: ChildIndex,
    heights: Vec<usize>,
    gate_starts: Vec<usize>,
}

impl Plan {
    pub fn new(cell: Cell, forest: Forest, input_count: usize) -> Result<Self> {
        let inputs = find_inputs(forest, input_count)?;
        let children = convert_children(forest)?;
        let row_count = inputs.len();
        let message_count = input_count * cell.slot_count;
        if message_count > i32::MAX as usize {
            return Err(Error::Usage(format!("inputs has {input_count} rows. Pass only those that the batch uses.")));
        }

        let mut parents = vec![None; row_count];
        let mut heights = vec![0; row_count];
        let mut gate_starts = vec![0; row_count + 1];
        // A `ChildIndex` has a group for each of its keys, so both lists are padded.
        let mut input_keys = vec![NO_INDEX; row_count.max(input_count)];
        let mut message_keys = vec![NO_INDEX; row_count.max(message_count)];
        for (row, &input) in inputs.iter().enumerate() {
            let child_rows = children.get(row);
            let is_leaf = child_rows.is_empty();
            let fits_slots = input.is_none() && child_rows.len() <= cell.slot_count;
            check_structure(if is_leaf { input.is_some() } else { fits_slots || cell.kind == CellKind::ChildSum })?;
            for (position, &child) in child_rows.iter().enumerate() {
                check_structure(child < row && parents[child].replace(Parent { row, position }).is_none())?;
                heights[row] = heights[row].max(heights[child] + 1);
                if let (0, Some(input)) = (heights[child], inputs[child]) {
                    message_keys[child] = (input * cell.slot_count + cell.get_slot(position)) as i32;
                }
            }
            input_keys[row] = input.map_or(NO_INDEX, |input| input as i32);
            gate_starts[row + 1] = gate_starts[row] + if is_leaf { 0 } else { cell.get_inner_width(child_rows.len()) };
        }
        check_structure(heights.is_sorted())?;
        let rows_by_input = ChildIndex::new(&input_keys);
        let leaves_by_message = ChildIndex::new(&message_keys);
        Ok(Self { input_count, inputs, parents, rows_by_input, leaves_by_message, children, heights, gate_starts })
    }

    pub fn row_count(&self) -> usize {
        self.inputs.len()
    }

    /// The total length of the gates of the inner rows.
    pub fn gate_length(&self) -> usize {
        self.gate_starts[self.row_count()]
    }

    pub fn get_gate_range(&self, row: usize) -> Range<usize> {
        self.gate_starts[row]..self.gate_starts[row + 1]
    }

    pub fn get_children(&self, row: usize) -> &[usize] {
        self.children.get(row)
    }

    /// Returns the input of `row` if it is a leaf.
    pub fn get_leaf_input(&self, row: usize) -> Option<usize> {
        self.inputs[row].filter(|_| self.heights[row] == 0)
    }

    /// Splits the inputs into blocks, whose number is a multiple of `thread_count` if there are enough inputs.
    pub fn split_inputs(&self, thread_count: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let block_count = self.input_count.div_ceil(MAX_BLOCK_ROWS).max(1).next_multiple_of(thread_count);
        split_evenly(self.input_count, self.input_count.div_ceil(block_count).max(1))
    }

    /// Distributes the value of each row to `shard_count` shards of whole trees, with about equal numbers of rows.
    /// Also returns the index of each row in its shard.
    pub fn split_trees<T>(&self, shard_count: usize, values: impl Iterator<Item = T>) -> (Vec<Shard<T>>, Vec<usize>) {
        let row_count = self.row_count();
        let mut subtree_sizes = vec![1; row_count];
        for (row, parent) in self.parents.iter().enumerate() {
            if let Some(parent) = parent {
                subtree_sizes[parent.row] += subtree_sizes[row];
            }
        }
        // Roots are visited from the tallest, so that few shards have the narrow steps of tall trees.
        let mut row_shards = vec![0; row_count];
        let mut assigned_count = 0;
        for row in (0..row_count).rev() {
            if let Some(parent) = self.parents[row] {
                row_shards[row] = row_shards[parent.row];
            } else {
                row_shards[row] = (assigned_count + subtree_sizes[row] / 2) * shard_count / row_count;
                assigned_count += subtree_sizes[row];
            }
        }
        let mut shards: Vec<_> = (0..shard_count).map(|_| Shard { rows: Vec::new(), values: Vec::new() }).collect();
        let mut shard_indices = Vec::with_capacity(row_count);
        for (row, value) in values.enumerate() {
            let shard = &mut shards[row_shards[row]];
            shard_indices.push(shard.rows.len());
            shard.rows.push(row);
            shard.values.push(value);
        }
        shards.retain(|shard| !shard.rows.is_empty());
        (shards, shard_indices)
    }

    /// Returns ranges of the ascending `rows` that each hold inner rows of one height.
    pub fn split_steps(&self, rows: &[usize]) -> Vec<Range<usize>> {
        let mut steps = Vec::new();
        let mut start = 0;
        for level in rows.chunk_by(|&left, &right| self.heights[left] == self.heights[right]) {
            if self.heights[level[0]] > 0 {
                steps
                    .extend(split_evenly(level.len(), MAX_BLOCK_ROWS).map(|step| start + step.start..start + step.end));
            }
            start += level.len();
        }
        steps
    }
}

/// The ascending rows of some whole trees, with a value for each.
pub struct Shard<T> {
    pub rows: Vec<usize>,
    pub values: Vec<T>,
}

fn check_structure(is_valid: bool) -> Result<()> {
    let message = "batch does not hold trees that this network accepts. Create it with batch_trees.";
    is_valid.then_some(()).ok_or_else(|| Error::Usage(message.into()))
}

fn convert_children(forest: Forest) -> Result<ChildIndex> {
    check_structure(forest.edges.len() == forest.row_words.len() + 1 && forest.edges.is_sorted())?;
    check_structure(forest.edges[0] == 0 && forest.edges.last() == Some(&(forest.children.len() as i64)))?;
    let convert_indices = |indices: &[i64]| indices.iter().map(|&index| index as usize).collect();
    Ok(ChildIndex { starts: convert_indices(forest.edges), nodes: convert_indices(forest.children) })
}

fn find_inputs(forest: Forest, input_count: usize) -> Result<Vec<Option<usize>>> {
    let word_count = forest.row_words.iter().max().map_or(0, |word| word.saturating_add(1).max(0) as usize);
    if forest.word_inputs.len() != word_count {
        let actual_count = forest.word_inputs.len();
        return Err(Error::Usage(format!("The batch has {word_count} words, but {actual_count} have an input.")));
    }
    if let Some(input) = forest.word_inputs.iter().find(|&&input| !(0..input_count as i64).contains(&input)) {
        return Err(Error::Usage(format!("words has the index {input}, but inputs has {input_count} rows.")));
    }
    let find_input = |&word: &i64| usize::try_from(word).ok().map(|word| forest.word_inputs[word] as usize);
    Ok(forest.row_words.iter().map(find_input).collect())
}

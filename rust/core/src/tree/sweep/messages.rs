//! Buffers of the products between states and messages.

use std::ops::Range;

use super::Sweep;
use crate::linalg::PackedMatrix;

/// Collects the rows of a product's left operand, and holds the product. Its buffers are reused.
#[derive(Default)]
pub struct RowProduct {
    pub left: Vec<f32>,
    output: Vec<f32>,
}

impl RowProduct {
    /// Multiplies the collected rows by `right`, and returns the rows of the product.
    pub fn multiply(&mut self, right: &PackedMatrix) -> std::slice::ChunksExact<'_, f32> {
        let length = self.left.len() / right.depth() * right.width();
        self.output.resize(length.max(self.output.len()), 0.0);
        right.multiply(&self.left, &mut self.output[..length]);
        self.output[..length].chunks_exact(right.width())
    }
}

/// The messages that the leaves with some inputs send through one slot, or their gradients.
pub struct LeafMessages {
    pub keys: Vec<usize>,
    /// A row for each of `keys`.
    pub values: Vec<f32>,
}

impl Sweep<'_> {
    /// Returns the keys of the messages that leaves with one of `inputs` send through `slot`.
    pub(super) fn find_message_keys(&self, inputs: Range<usize>, slot: usize) -> Vec<usize> {
        let keys = inputs.map(|input| input * self.cell.slot_count + slot);
        keys.filter(|&key| !self.plan.leaves_by_message.get(key).is_empty()).collect()
    }

    /// Returns the row of each key, which is empty if no leaf sends that message.
    pub(super) fn index_messages<'a>(&self, blocks: &'a [Vec<LeafMessages>]) -> Vec<&'a [f32]> {
        let mut rows = vec![&[][..]; self.plan.input_count * self.cell.slot_count];
        for messages in blocks.iter().flatten() {
            for (&key, row) in messages.keys.iter().zip(messages.values.chunks_exact(self.cell.message_width())) {
                rows[key] = row;
            }
        }
        rows
    }
}

//! The forward and backward passes of the tree networks on a CPU.
//!
//! A child's *slot* selects the block of the weight that multiplies its h, and the product is its *message*. A node's
//! gates are a bias, or the term of its word, plus the messages of its children. Half of the children in a binary tree
//! are leaves, so a leaf's state and messages are computed once for each distinct input.
//!
//! Threads take blocks of inputs, and then shards of whole trees, so they never wait for each other between two
//! heights. Every sum has a fixed order, and no result depends on the number of threads.

mod activation;
mod backward;
mod cell;
mod forward;
mod messages;
mod parameter_gradients;
mod plan;

pub use cell::CellKind;
pub use plan::Forest;

use crate::{Error, Result};
use cell::Cell;
use plan::Plan;

/// The differentiable arguments of a sweep, or their gradients, as row-major matrices.
#[derive(Clone, Copy)]
pub struct Operands<T> {
    /// The word vectors, with shape `(input_count, dim)`.
    pub inputs: T,
    /// Shape `(dim, word_gate_count * state_dim)`.
    pub word_weight: T,
    /// Shape `(word_gate_count * state_dim,)`.
    pub word_bias: T,
    /// Shape `(slot_count * state_dim, message_gate_count * state_dim)`.
    pub weight: T,
    /// The term of an inner node without a word, with shape `(message_gate_count * state_dim,)`.
    pub bias: T,
}

impl<T: AsRef<[f32]>> Operands<T> {
    fn get_lengths(&self) -> [usize; 5] {
        [&self.inputs, &self.word_weight, &self.word_bias, &self.weight, &self.bias].map(|values| values.as_ref().len())
    }
}

/// The results of the forward pass, all of which the backward pass reads.
#[derive(Clone, Copy)]
pub struct Activations<T> {
    /// Each row's h.
    pub hidden: T,
    /// Each row's c. Empty for [`CellKind::Tanh`].
    pub memory: T,
    /// The gates of each input, before their nonlinearities.
    pub word_gates: T,
    /// The activated gates of the inner rows. It may be longer than they are, or empty if no backward pass follows.
    pub gates: T,
}

/// A network and a batch, with sizes that are known to agree.
pub struct Sweep<'a> {
    cell: Cell,
    plan: Plan,
    operands: Operands<&'a [f32]>,
    dim: usize,
}

impl<'a> Sweep<'a> {
    /// Checks the arguments, and indexes the trees.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`] if the sizes disagree, an index is out of range, or the cell does not accept the trees.
    pub fn new(kind: CellKind, state_dim: usize, operands: Operands<&'a [f32]>, forest: Forest) -> Result<Self> {
        let Operands { inputs, word_weight, word_bias, weight, bias } = operands;
        let slot_count = weight.len().checked_div(state_dim * bias.len()).unwrap_or(0);
        let dim = word_weight.len().checked_div(word_bias.len()).unwrap_or(0);
        check_sizes(slot_count > 0 && dim > 0)?;
        let cell = Cell { kind, state_dim, slot_count };
        let input_count = inputs.len() / dim;
        let word_width = cell.word_width();
        let message_width = cell.message_width();
        let weight_length = slot_count * state_dim * message_width;
        let expected = [input_count * dim, dim * word_width, word_width, weight_length, message_width];
        check_sizes(operands.get_lengths() == expected)?;
        Ok(Self { cell, plan: Plan::new(cell, forest, input_count)?, operands, dim })
    }

    fn check_activations(&self, activations: &Activations<impl AsRef<[f32]>>, has_gates: bool) -> Result<()> {
        let row_count = self.plan.row_count();
        check_sizes(activations.hidden.as_ref().len() == row_count * self.cell.state_dim)?;
        check_sizes(activations.memory.as_ref().len() == row_count * self.cell.memory_dim())?;
        check_sizes(activations.word_gates.as_ref().len() == self.plan.input_count * self.cell.word_width())?;
        check_sizes(!has_gates || activations.gates.as_ref().len() >= self.plan.gate_length())
    }

    /// Iterates over the blocks of the weight, one for each slot.
    fn iter_slot_weights(&self) -> impl Iterator<Item = &[f32]> {
        self.operands.weight.chunks_exact(self.cell.state_dim * self.cell.message_width())
    }
}

fn check_sizes(is_consistent: bool) -> Result<()> {
    let message = "The shapes of the network's parameters do not match its dim and state_dim.";
    is_consistent.then_some(()).ok_or_else(|| Error::Usage(message.into()))
}

/// Returns row `index` of a matrix with `width` columns.
fn get_row(matrix: &[f32], width: usize, index: usize) -> &[f32] {
    &matrix[index * width..][..width]
}

/// Removes the first `length` values from `buffer`, and returns them.
fn take_values<'a>(buffer: &mut &'a mut [f32], length: usize) -> &'a mut [f32] {
    buffer.split_off_mut(..length).expect("the length of the buffer was checked")
}

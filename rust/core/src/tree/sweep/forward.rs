//! The forward pass: the distinct inputs first, and then the inner rows by height.

use std::iter;
use std::ops::Range;

use super::activation::add_values;
use super::cell::State;
use super::messages::{LeafMessages, RowProduct};
use super::plan::Shard;
use super::{Activations, Sweep, get_row, take_values};
use crate::linalg::PackedMatrix;
use crate::{Executor, Result};

struct RowOutput<'a> {
    state: State<'a>,
    /// Empty for a leaf, and if no backward pass follows.
    gates: &'a mut [f32],
}

/// What every shard reads.
struct ShardInputs<'a> {
    slot_weights: &'a [PackedMatrix],
    word_gates: &'a [f32],
    word_states: &'a [f32],
    leaf_messages: &'a [&'a [f32]],
    shard_indices: &'a [usize],
}

impl Sweep<'_> {
    /// Fills `activations`.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`](crate::Error::Usage) if a buffer has the wrong length.
    pub fn run_forward(&self, executor: &Executor, activations: Activations<&mut [f32]>) -> Result<()> {
        let has_gates = !activations.gates.is_empty();
        self.check_activations(&activations, has_gates)?;
        let Activations { mut hidden, mut memory, word_gates, mut gates } = activations;
        let cell = self.cell;
        let word_weight = PackedMatrix::new(self.operands.word_weight, cell.word_width());
        let slot_weights: Vec<_> =
            self.iter_slot_weights().map(|weight| PackedMatrix::new(weight, cell.message_width())).collect();

        let mut word_states = vec![0.0; self.plan.input_count * cell.state_width()];
        let mut remaining_gates = &mut *word_gates;
        let mut remaining_states = word_states.as_mut_slice();
        let blocks = self.plan.split_inputs(executor.thread_count()).map(|inputs| {
            let gates = take_values(&mut remaining_gates, inputs.len() * cell.word_width());
            let states = take_values(&mut remaining_states, inputs.len() * cell.state_width());
            (inputs, gates, states)
        });
        let message_blocks = executor.map(blocks, |(inputs, gates, states)| {
            word_weight.multiply(&self.operands.inputs[inputs.start * self.dim..inputs.end * self.dim], gates);
            self.compute_word_states(gates, states);
            Ok(self.compute_leaf_messages(inputs, states, &slot_weights))
        })?;

        let outputs = (0..self.plan.row_count()).map(|row| RowOutput {
            state: State {
                hidden: take_values(&mut hidden, cell.state_dim),
                memory: take_values(&mut memory, cell.memory_dim()),
            },
            gates: take_values(&mut gates, if has_gates { self.plan.get_gate_range(row).len() } else { 0 }),
        });
        let (shards, shard_indices) = self.plan.split_trees(executor.thread_count(), outputs);
        let shard_inputs = ShardInputs {
            slot_weights: &slot_weights,
            word_gates,
            word_states: &word_states,
            leaf_messages: &self.index_messages(&message_blocks),
            shard_indices: &shard_indices,
        };
        executor.for_each(shards.into_iter(), |shard| {
            self.compute_shard(shard, &shard_inputs);
            Ok(())
        })
    }

    /// Adds the bias to each row of `word_gates`, and computes the state of a leaf with those gates.
    fn compute_word_states(&self, word_gates: &mut [f32], states: &mut [f32]) {
        let cell = self.cell;
        let mut leaf_gates = vec![0.0; cell.leaf_width()];
        let states = states.chunks_exact_mut(cell.state_width());
        for (gates, state) in word_gates.chunks_exact_mut(cell.word_width()).zip(states) {
            add_values(gates, self.operands.word_bias);
            leaf_gates.copy_from_slice(&gates[..cell.leaf_width()]);
            cell.compute_state(&mut leaf_gates, iter::empty(), &mut cell.split_state(state));
        }
    }

    fn compute_leaf_messages(
        &self,
        inputs: Range<usize>,
        states: &[f32],
        weights: &[PackedMatrix],
    ) -> Vec<LeafMessages> {
        let cell = self.cell;
        let compute_slot = |(slot, weight): (usize, &PackedMatrix)| {
            let keys = self.find_message_keys(inputs.clone(), slot);
            let mut hidden = Vec::with_capacity(keys.len() * cell.state_dim);
            for key in &keys {
                let state = get_row(states, cell.state_width(), key / cell.slot_count - inputs.start);
                hidden.extend_from_slice(&state[..cell.state_dim]);
            }
            let mut values = vec![0.0; keys.len() * cell.message_width()];
            weight.multiply(&hidden, &mut values);
            LeafMessages { keys, values }
        };
        weights.iter().enumerate().map(compute_slot).collect()
    }

    fn compute_shard(&self, shard: Shard<RowOutput>, inputs: &ShardInputs) {
        let Self { cell, plan, .. } = self;
        let Shard { rows, values: mut outputs } = shard;
        for (&row, output) in rows.iter().zip(&mut outputs) {
            let Some(input) = plan.get_leaf_input(row) else { break };
            let (hidden, memory) = get_row(inputs.word_states, cell.state_width(), input).split_at(cell.state_dim);
            output.state.hidden.copy_from_slice(hidden);
            output.state.memory.copy_from_slice(memory);
        }

        let mut products: Vec<_> = iter::repeat_with(RowProduct::default).take(cell.slot_count).collect();
        let mut temporary_gates = Vec::new();
        for step in plan.split_steps(&rows) {
            let (earlier_outputs, step_outputs) = outputs.split_at_mut(step.start);
            let get_state = |row: usize| &earlier_outputs[inputs.shard_indices[row]].state;
            let step_rows = &rows[step];

            products.iter_mut().for_each(|product| product.left.clear());
            for &row in step_rows {
                for (position, &child) in plan.get_children(row).iter().enumerate() {
                    if plan.get_leaf_input(child).is_none() {
                        products[cell.get_slot(position)].left.extend_from_slice(get_state(child).hidden);
                    }
                }
            }
            let slot_products = products.iter_mut().zip(inputs.slot_weights);
            let mut inner_messages: Vec<_> = slot_products.map(|(product, weight)| product.multiply(weight)).collect();

            let mut messages = Vec::new();
            for (&row, output) in step_rows.iter().zip(step_outputs) {
                let children = plan.get_children(row);
                temporary_gates.resize(cell.get_inner_width(children.len()), 0.0);
                let gates = if output.gates.is_empty() { &mut temporary_gates[..] } else { &mut *output.gates };
                let word_term = plan.inputs[row].map(|input| get_row(inputs.word_gates, cell.word_width(), input));
                messages.clear();
                for (position, &child) in children.iter().enumerate() {
                    let slot = cell.get_slot(position);
                    messages.push(match plan.get_leaf_input(child) {
                        Some(input) => inputs.leaf_messages[input * cell.slot_count + slot],
                        None => inner_messages[slot].next().expect("each inner child has a row in the product"),
                    });
                }
                cell.sum_messages(gates, word_term.unwrap_or(self.operands.bias), &messages);
                let child_memories = children.iter().map(|&child| &*get_state(child).memory);
                cell.compute_state(gates, child_memories, &mut output.state);
            }
        }
    }
}

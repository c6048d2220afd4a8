//! The backward pass: the inner rows from the greatest height, then the distinct inputs, then the parameters.

use std::iter;
use std::ops::Range;

use super::activation::add_values;
use super::cell::State;
use super::messages::{LeafMessages, RowProduct};
use super::parameter_gradients::GateGradients;
use super::plan::Shard;
use super::{Activations, Operands, Sweep, check_sizes, get_row, take_values};
use crate::linalg::PackedMatrix;
use crate::{Executor, Result};

struct RowGradient<'a> {
    state: State<'a>,
    gates: &'a mut [f32],
}

impl Sweep<'_> {
    /// Fills `gradients`, given the gradients of each row's h and c. `None` stands for zeros. `gradients.inputs` may be
    /// empty, if it is not needed.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Usage`](crate::Error::Usage) if a buffer has the wrong length.
    pub fn run_backward(
        &self,
        executor: &Executor,
        activations: Activations<&[f32]>,
        output_gradients: [Option<&[f32]>; 2],
        mut gradients: Operands<&mut [f32]>,
    ) -> Result<()> {
        let Self { cell, plan, .. } = self;
        self.check_activations(&activations, true)?;
        let has_input_gradient = !gradients.inputs.is_empty();
        let expected =
            Operands { inputs: if has_input_gradient { self.operands.inputs } else { &[] }, ..self.operands };
        check_sizes(gradients.get_lengths() == expected.get_lengths())?;
        let transposed_weights: Vec<_> =
            self.iter_slot_weights().map(|weight| PackedMatrix::from_transpose(weight, cell.message_width())).collect();

        let mut state_gradients = self.concatenate_gradients(output_gradients)?;
        let mut gate_gradients = vec![0.0; plan.gate_length()];
        let mut remaining_gates = gate_gradients.as_mut_slice();
        let row_gradients = state_gradients.chunks_exact_mut(cell.state_width()).enumerate().map(|(row, state)| {
            let gates = take_values(&mut remaining_gates, plan.get_gate_range(row).len());
            RowGradient { state: cell.split_state(state), gates }
        });
        let (shards, shard_indices) = plan.split_trees(executor.thread_count(), row_gradients);
        executor.for_each(shards.into_iter(), |shard| {
            self.propagate_shard(shard, &shard_indices, activations, &transposed_weights);
            Ok(())
        })?;

        let transposed_word_weight =
            has_input_gradient.then(|| PackedMatrix::from_transpose(self.operands.word_weight, cell.word_width()));
        let mut word_gradients = vec![0.0; activations.word_gates.len()];
        let mut remaining_words = word_gradients.as_mut_slice();
        let mut remaining_inputs = &mut *gradients.inputs;
        let input_width = if has_input_gradient { self.dim } else { 0 };
        let blocks = plan.split_inputs(executor.thread_count()).map(|inputs| {
            let word_gradients = take_values(&mut remaining_words, inputs.len() * cell.word_width());
            let input_gradients = take_values(&mut remaining_inputs, inputs.len() * input_width);
            (inputs, word_gradients, input_gradients)
        });
        let message_blocks = executor.map(blocks, |(inputs, word_gradients, input_gradients)| {
            let mut leaf_gradients = self.sum_leaf_gradients(inputs.clone(), &state_gradients);
            let mut messages = Vec::new();
            for (slot, weight) in transposed_weights.iter().enumerate() {
                messages.push(self.propagate_messages(
                    inputs.clone(),
                    slot,
                    weight,
                    &gate_gradients,
                    &mut leaf_gradients,
                ));
            }
            self.propagate_words(inputs, activations.word_gates, &mut leaf_gradients, &gate_gradients, word_gradients);
            if let Some(weight) = &transposed_word_weight {
                weight.multiply(word_gradients, input_gradients);
            }
            Ok(messages)
        })?;

        let leaf_messages = self.index_messages(&message_blocks);
        let gates =
            GateGradients { inner_rows: &gate_gradients, words: &word_gradients, leaf_messages: &leaf_messages };
        self.compute_parameter_gradients(executor, activations.hidden, &gates, &mut gradients)
    }

    /// Returns the gradients of each row's h and c, side by side.
    fn concatenate_gradients(&self, output_gradients: [Option<&[f32]>; 2]) -> Result<Vec<f32>> {
        let row_count = self.plan.row_count();
        let parts = [(output_gradients[0], self.cell.state_dim), (output_gradients[1], self.cell.memory_dim())];
        for (gradient, width) in parts {
            check_sizes(gradient.is_none_or(|gradient| gradient.len() == row_count * width))?;
        }
        let mut rows = Vec::with_capacity(row_count * self.cell.state_width());
        for row in 0..row_count {
            for (gradient, width) in parts {
                match gradient {
                    Some(gradient) => rows.extend_from_slice(get_row(gradient, width, row)),
                    None => rows.resize(rows.len() + width, 0.0),
                }
            }
        }
        Ok(rows)
    }

    /// Computes the gradients of the inner rows' gates. A leaf receives only the gradient of its c.
    fn propagate_shard(
        &self,
        shard: Shard<RowGradient>,
        shard_indices: &[usize],
        activations: Activations<&[f32]>,
        transposed_weights: &[PackedMatrix],
    ) {
        let Self { cell, plan, .. } = self;
        let Shard { rows, values: mut gradients } = shard;
        let get_memory = |row: usize| get_row(activations.memory, cell.memory_dim(), row);
        let mut products: Vec<_> = iter::repeat_with(RowProduct::default).take(cell.slot_count).collect();
        let mut senders = vec![Vec::new(); cell.slot_count];
        for step in plan.split_steps(&rows).into_iter().rev() {
            let (earlier_gradients, step_gradients) = gradients.split_at_mut(step.start);
            for (&row, gradient) in rows[step].iter().zip(step_gradients) {
                let gates = &activations.gates[plan.get_gate_range(row)];
                cell.compute_gate_gradient(gates, get_memory(row), &mut gradient.state, gradient.gates);
                let children = plan.get_children(row);
                for (position, &child) in children.iter().enumerate() {
                    cell.propagate_to_child(
                        gates,
                        gradient.state.memory,
                        position,
                        get_memory(child),
                        gradient.gates,
                        earlier_gradients[shard_indices[child]].state.memory,
                    );
                }
                for (position, &child) in children.iter().enumerate() {
                    if plan.get_leaf_input(child).is_none() {
                        let slot = cell.get_slot(position);
                        cell.push_message_gradient(&mut products[slot].left, position, gradient.gates);
                        senders[slot].push(shard_indices[child]);
                    }
                }
            }
            for (slot, product) in products.iter_mut().enumerate() {
                for (index, hidden_gradient) in senders[slot].drain(..).zip(product.multiply(&transposed_weights[slot]))
                {
                    add_values(earlier_gradients[index].state.hidden, hidden_gradient);
                }
                product.left.clear();
            }
        }
    }

    /// Returns, for each of `inputs`, the sum of the state gradients of its leaves.
    fn sum_leaf_gradients(&self, inputs: Range<usize>, state_gradients: &[f32]) -> Vec<f32> {
        let width = self.cell.state_width();
        let mut sums = vec![0.0; inputs.len() * width];
        for (input, sum) in inputs.zip(sums.chunks_exact_mut(width)) {
            for &row in self.plan.rows_by_input.get(input) {
                if self.plan.get_leaf_input(row).is_some() {
                    add_values(sum, get_row(state_gradients, width, row));
                }
            }
        }
        sums
    }

    /// Returns the gradients of the leaves' messages in `slot`, and adds their effect on h to `leaf_gradients`.
    fn propagate_messages(
        &self,
        inputs: Range<usize>,
        slot: usize,
        transposed_weight: &PackedMatrix,
        gate_gradients: &[f32],
        leaf_gradients: &mut [f32],
    ) -> LeafMessages {
        let Self { cell, plan, .. } = self;
        let keys = self.find_message_keys(inputs.clone(), slot);
        let mut product = RowProduct::default();
        product.left.reserve_exact(keys.len() * cell.message_width());
        for &key in &keys {
            let start = product.left.len();
            for parent in plan.leaves_by_message.get(key).iter().filter_map(|&leaf| plan.parents[leaf]) {
                let gate_gradient = &gate_gradients[plan.get_gate_range(parent.row)];
                if product.left.len() == start {
                    cell.push_message_gradient(&mut product.left, parent.position, gate_gradient);
                } else {
                    cell.add_message_gradient(&mut product.left[start..], parent.position, gate_gradient);
                }
            }
        }
        for (key, hidden_gradient) in keys.iter().zip(product.multiply(transposed_weight)) {
            let start = (key / cell.slot_count - inputs.start) * cell.state_width();
            add_values(&mut leaf_gradients[start..][..cell.state_dim], hidden_gradient);
        }
        LeafMessages { keys, values: product.left }
    }

    /// Writes the gradient of each input's gates, from its leaves and from the inner rows that have it as their word.
    fn propagate_words(
        &self,
        inputs: Range<usize>,
        word_gates: &[f32],
        leaf_gradients: &mut [f32],
        gate_gradients: &[f32],
        word_gradients: &mut [f32],
    ) {
        let Self { cell, plan, .. } = self;
        let mut gates = vec![0.0; cell.leaf_width()];
        let mut state_values = vec![0.0; cell.state_width()];
        let mut state = cell.split_state(&mut state_values);
        let leaf_gradients = leaf_gradients.chunks_exact_mut(cell.state_width());
        let word_gradients = word_gradients.chunks_exact_mut(cell.word_width());
        for (input, (leaf_gradient, word_gradient)) in inputs.zip(leaf_gradients.zip(word_gradients)) {
            gates.copy_from_slice(&get_row(word_gates, cell.word_width(), input)[..cell.leaf_width()]);
            cell.compute_state(&mut gates, iter::empty(), &mut state);
            cell.compute_gate_gradient(&gates, state.memory, &mut cell.split_state(leaf_gradient), word_gradient);
            // The gate range of a leaf is empty.
            for &row in plan.rows_by_input.get(input) {
                cell.add_term_gradient(word_gradient, &gate_gradients[plan.get_gate_range(row)]);
            }
        }
    }
}

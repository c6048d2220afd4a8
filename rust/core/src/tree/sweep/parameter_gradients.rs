//! The gradients of the weights and biases. Each gate's columns of a weight are one product over the whole batch.

use super::activation::add_values;
use super::{Operands, Sweep, get_row};
use crate::linalg::sum_outer_products;
use crate::{Executor, Result};

/// The gradients of all gates, before their nonlinearities.
pub struct GateGradients<'a> {
    pub inner_rows: &'a [f32],
    pub words: &'a [f32],
    pub leaf_messages: &'a [&'a [f32]],
}

/// The messages that pass through one slot.
#[derive(Default)]
struct SlotMessages<'a> {
    /// The h of each sender.
    hidden: Vec<f32>,
    /// An array of gates that holds each message's gradient, and the sender's position in that array.
    gradients: Vec<(&'a [f32], usize)>,
}

#[derive(Clone, Copy)]
enum Task {
    WordWeight { gate: usize },
    Weight { slot: usize, gate: usize },
    WordBias,
    Bias,
}

impl Sweep<'_> {
    pub(super) fn compute_parameter_gradients(
        &self,
        executor: &Executor,
        hidden: &[f32],
        gates: &GateGradients,
        gradients: &mut Operands<&mut [f32]>,
    ) -> Result<()> {
        let state_dim = self.cell.state_dim;
        let word_width = self.cell.word_width();
        let message_width = self.cell.message_width();
        let slots = self.collect_messages(hidden, gates);
        let mut tasks: Vec<_> = (0..word_width / state_dim).map(|gate| Task::WordWeight { gate }).collect();
        for slot in 0..slots.len() {
            tasks.extend((0..message_width / state_dim).map(|gate| Task::Weight { slot, gate }));
        }
        tasks.extend([Task::Bias, Task::WordBias]);

        let run_task = |task| Ok((task, self.compute_task(task, gates, &slots)));
        executor.map_to_sink(tasks.into_iter(), run_task, |(task, values)| {
            let copy_columns = |matrix: &mut [f32], width: usize, gate: usize| {
                for (row, columns) in matrix.chunks_exact_mut(width).zip(values.chunks_exact(state_dim)) {
                    row[gate * state_dim..][..state_dim].copy_from_slice(columns);
                }
            };
            match task {
                Task::WordWeight { gate } => copy_columns(gradients.word_weight, word_width, gate),
                Task::Weight { slot, gate } => {
                    copy_columns(&mut gradients.weight[slot * state_dim * message_width..], message_width, gate);
                }
                Task::WordBias => gradients.word_bias.copy_from_slice(&values),
                Task::Bias => gradients.bias.copy_from_slice(&values),
            }
            Ok(())
        })
    }

    fn collect_messages<'a>(&self, hidden: &[f32], gates: &GateGradients<'a>) -> Vec<SlotMessages<'a>> {
        let Self { cell, plan, .. } = self;
        let mut slots: Vec<_> = (0..cell.slot_count).map(|_| SlotMessages::default()).collect();
        let mut senders = vec![Vec::new(); cell.slot_count];
        let mut add_message = |slot: usize, sender: usize, gradient: &'a [f32], position: usize| {
            senders[slot].push(get_row(hidden, cell.state_dim, sender));
            slots[slot].gradients.push((gradient, position));
        };
        for (key, gradient) in gates.leaf_messages.iter().enumerate() {
            if let Some(&leaf) = plan.leaves_by_message.get(key).first() {
                add_message(key % cell.slot_count, leaf, gradient, 0);
            }
        }
        for (row, parent) in plan.parents.iter().enumerate() {
            if let (Some(parent), None) = (parent, plan.get_leaf_input(row)) {
                let gradient = &gates.inner_rows[plan.get_gate_range(parent.row)];
                add_message(cell.get_slot(parent.position), row, gradient, parent.position);
            }
        }
        for (slot, rows) in slots.iter_mut().zip(senders) {
            slot.hidden = rows.concat();
        }
        slots
    }

    fn compute_task(&self, task: Task, gates: &GateGradients, slots: &[SlotMessages]) -> Vec<f32> {
        let Self { cell, plan, .. } = self;
        let word_gradients = gates.words.chunks_exact(cell.word_width());
        match task {
            Task::WordWeight { gate } => {
                let rows: Vec<_> = word_gradients.map(|gradient| get_row(gradient, cell.state_dim, gate)).collect();
                sum_outer_products(self.operands.inputs, self.dim, &rows, cell.state_dim)
            }
            Task::Weight { slot, gate } => {
                let get_gradient = |&(gradient, position)| cell.get_message_gradient(gradient, position, gate);
                let rows: Vec<_> = slots[slot].gradients.iter().map(get_gradient).collect();
                sum_outer_products(&slots[slot].hidden, cell.state_dim, &rows, cell.state_dim)
            }
            Task::WordBias => {
                let mut sums = vec![0.0; cell.word_width()];
                word_gradients.for_each(|gradient| add_values(&mut sums, gradient));
                sums
            }
            Task::Bias => {
                let mut sums = vec![0.0; cell.message_width()];
                for row in (0..plan.row_count()).filter(|&row| plan.inputs[row].is_none()) {
                    cell.add_term_gradient(&mut sums, &gates.inner_rows[plan.get_gate_range(row)]);
                }
                sums
            }
        }
    }
}

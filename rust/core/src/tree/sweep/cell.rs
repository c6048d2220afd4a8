//! The arithmetic of one node. Symbols follow Tai et al. (2015).
//!
//! A node's gates lie side by side as i, o, u and the forget gates. A message has the same layout, except that in the
//! Child-Sum cell it has a single forget gate, which belongs to the child that sends it.

use super::activation::{add_values, apply_sigmoid, apply_tanh, compute_tanh, update_values};
use super::get_row;

/// The index of the first forget gate.
const FORGET: usize = 3;

/// The function that composes children.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CellKind {
    /// h = tanh(gates), with a slot for each child.
    Tanh,
    /// The N-ary Tree-LSTM, with a slot for each child.
    Nary,
    /// The Child-Sum Tree-LSTM, whose children share one slot.
    ChildSum,
}

/// A node's h and c, or their gradients.
pub struct State<'a> {
    pub hidden: &'a mut [f32],
    pub memory: &'a mut [f32],
}

#[derive(Clone, Copy)]
pub struct Cell {
    pub kind: CellKind,
    pub state_dim: usize,
    pub slot_count: usize,
}

impl Cell {
    pub fn memory_dim(self) -> usize {
        if self.kind == CellKind::Tanh { 0 } else { self.state_dim }
    }

    /// The length of a node's h and c together.
    pub fn state_width(self) -> usize {
        self.state_dim + self.memory_dim()
    }

    pub fn leaf_width(self) -> usize {
        if self.kind == CellKind::Tanh { self.state_dim } else { FORGET * self.state_dim }
    }

    pub fn word_width(self) -> usize {
        if self.kind == CellKind::ChildSum { self.message_width() } else { self.leaf_width() }
    }

    pub fn message_width(self) -> usize {
        self.get_inner_width(1)
    }

    /// Returns the length of the gates of an inner node.
    pub fn get_inner_width(self, child_count: usize) -> usize {
        match self.kind {
            CellKind::Tanh => self.state_dim,
            CellKind::Nary => (FORGET + self.slot_count) * self.state_dim,
            CellKind::ChildSum => (FORGET + child_count) * self.state_dim,
        }
    }

    /// Returns the slot of the child at `position` among its siblings.
    pub fn get_slot(self, position: usize) -> usize {
        if self.kind == CellKind::ChildSum { 0 } else { position }
    }

    pub fn split_state(self, values: &mut [f32]) -> State<'_> {
        let (hidden, memory) = values.split_at_mut(self.state_dim);
        State { hidden, memory }
    }

    /// Returns the node's gate that receives gate `gate` of the message from the child at `position`.
    fn get_receiving_gate(self, gate: usize, position: usize) -> usize {
        if self.kind == CellKind::ChildSum && gate == FORGET { FORGET + position } else { gate }
    }

    /// Returns the gate of a bias or a word's term that a node's gate `gate` starts from.
    fn get_term_gate(self, gate: usize) -> usize {
        if self.kind == CellKind::ChildSum { gate.min(FORGET) } else { gate }
    }

    /// Sets the gates of an inner node to `term` plus the messages of its children.
    pub fn sum_messages(self, gates: &mut [f32], term: &[f32], messages: &[&[f32]]) {
        // Every child of a Child-Sum node contributes to i, o and u, but only to its own forget gate.
        let shared_width = if self.kind == CellKind::ChildSum { self.leaf_width() } else { gates.len() };
        let (shared_gates, forget_gates) = gates.split_at_mut(shared_width);
        if let &[left, right] = messages {
            update_values(shared_gates, [term, left, right], |_, [term, left, right]| term + left + right);
        } else {
            shared_gates.copy_from_slice(&term[..shared_width]);
            messages.iter().for_each(|message| add_values(shared_gates, message));
        }
        for (forget, message) in forget_gates.chunks_exact_mut(self.state_dim).zip(messages) {
            update_values(forget, [&term[shared_width..], &message[shared_width..]], |_, [term, message]| {
                term + message
            });
        }
    }

    /// Adds the gradient of the term in [`Self::sum_messages`] to `term_gradient`.
    pub fn add_term_gradient(self, term_gradient: &mut [f32], gate_gradient: &[f32]) {
        for (gate, values) in gate_gradient.chunks_exact(self.state_dim).enumerate() {
            add_values(&mut term_gradient[self.get_term_gate(gate) * self.state_dim..][..self.state_dim], values);
        }
    }

    /// Returns the gradient of gate `gate` of a child's message, which is a part of its parent's `gate_gradient`.
    pub fn get_message_gradient(self, gate_gradient: &[f32], position: usize, gate: usize) -> &[f32] {
        get_row(gate_gradient, self.state_dim, self.get_receiving_gate(gate, position))
    }

    /// Appends the gradient of a child's message to `rows`.
    pub fn push_message_gradient(self, rows: &mut Vec<f32>, position: usize, gate_gradient: &[f32]) {
        for gate in 0..self.message_width() / self.state_dim {
            rows.extend_from_slice(self.get_message_gradient(gate_gradient, position, gate));
        }
    }

    /// Adds the gradient of a child's message to `message_gradient`.
    pub fn add_message_gradient(self, message_gradient: &mut [f32], position: usize, gate_gradient: &[f32]) {
        for (gate, sums) in message_gradient.chunks_exact_mut(self.state_dim).enumerate() {
            add_values(sums, self.get_message_gradient(gate_gradient, position, gate));
        }
    }

    /// Activates `gates` in place, and computes c = i * u + Σ f * c(child) and h = o * tanh(c).
    pub fn compute_state<'a>(
        self,
        gates: &mut [f32],
        child_memories: impl Iterator<Item = &'a [f32]>,
        state: &mut State,
    ) {
        if self.kind == CellKind::Tanh {
            apply_tanh(gates);
            state.hidden.copy_from_slice(gates);
            return;
        }
        apply_sigmoid(&mut gates[..2 * self.state_dim]);
        apply_tanh(&mut gates[2 * self.state_dim..FORGET * self.state_dim]);
        apply_sigmoid(&mut gates[FORGET * self.state_dim..]);

        let ([input, output, candidate], forget_gates) = self.split_gates(gates);
        update_values(state.memory, [input, candidate], |_, [i, u]| i * u);
        for (forget, child_memory) in forget_gates.zip(child_memories) {
            update_values(state.memory, [forget, child_memory], |c, [f, child]| c + f * child);
        }
        update_values(
            state.hidden,
            [output, state.memory],
            #[inline(always)]
            |_, [o, c]| o * compute_tanh(c),
        );
    }

    /// Completes the gradient of c, and writes that of the gates before their nonlinearities. The forget gates are left
    /// to [`Self::propagate_to_child`].
    pub fn compute_gate_gradient(self, gates: &[f32], memory: &[f32], gradient: &mut State, gate_gradient: &mut [f32]) {
        if self.kind == CellKind::Tanh {
            update_values(gate_gradient, [gradient.hidden, gates], |_, [dh, h]| dh * (1.0 - h * h));
            return;
        }
        let ([input, output, candidate], _) = self.split_gates(gates);
        let (input_gradient, other_gradients) = gate_gradient.split_at_mut(self.state_dim);
        let (output_gradient, other_gradients) = other_gradients.split_at_mut(self.state_dim);
        let candidate_gradient = &mut other_gradients[..self.state_dim];

        // The gradient of o replaces tanh(c) in place.
        update_values(
            output_gradient,
            [memory],
            #[inline(always)]
            |_, [c]| compute_tanh(c),
        );
        update_values(gradient.memory, [gradient.hidden, output, output_gradient], |dc, [dh, o, tanh]| {
            dc + dh * o * (1.0 - tanh * tanh)
        });
        update_values(output_gradient, [gradient.hidden, output], |tanh, [dh, o]| dh * tanh * o * (1.0 - o));
        update_values(input_gradient, [gradient.memory, input, candidate], |_, [dc, i, u]| dc * u * i * (1.0 - i));
        update_values(candidate_gradient, [gradient.memory, input, candidate], |_, [dc, i, u]| dc * i * (1.0 - u * u));
    }

    /// Propagates the complete `memory_gradient` of a node to the forget gate and the c of its child at `position`.
    pub fn propagate_to_child(
        self,
        gates: &[f32],
        memory_gradient: &[f32],
        position: usize,
        child_memory: &[f32],
        gate_gradient: &mut [f32],
        child_memory_gradient: &mut [f32],
    ) {
        if self.kind == CellKind::Tanh {
            return;
        }
        let forget = get_row(gates, self.state_dim, FORGET + position);
        let forget_gradient = &mut gate_gradient[(FORGET + position) * self.state_dim..][..self.state_dim];
        update_values(forget_gradient, [memory_gradient, forget, child_memory], |_, [dc, f, c]| dc * c * f * (1.0 - f));
        update_values(child_memory_gradient, [memory_gradient, forget], |sum, [dc, f]| sum + dc * f);
    }

    /// Returns i, o and u, and the forget gates.
    fn split_gates(self, gates: &[f32]) -> ([&[f32]; FORGET], impl Iterator<Item = &[f32]>) {
        let forget_gates = gates[FORGET * self.state_dim..].chunks_exact(self.state_dim);
        (std::array::from_fn(|gate| get_row(gates, self.state_dim, gate)), forget_gates)
    }
}

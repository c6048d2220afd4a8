//! Fits a schedule into steps of fixed sizes, so that one recorded sequence of GPU kernels serves every batch.

use crate::{Error, Result};

/// The fixed sizes of a padded schedule.
#[derive(Debug)]
pub struct Capacity {
    /// The number of leaf rows.
    pub leaf_count: usize,
    /// The number of rows in each step.
    pub step_row_counts: Vec<usize>,
    /// The number of edges in each step.
    pub step_edge_counts: Vec<usize>,
    /// If set, every row takes exactly this many edges.
    pub arity: Option<usize>,
    /// The number of steps in use is rounded up to a multiple of this.
    pub step_multiple: usize,
}

/// A schedule over the first `step_count` steps of a [`Capacity`]. Its rows are the leaves, and then those of each step.
#[derive(Debug, PartialEq, Eq)]
pub struct PaddedSchedule {
    /// The number of steps in use.
    pub step_count: usize,
    /// The padded row of each row of the plain schedule.
    pub rows: Vec<i64>,
    /// The child row of each edge. A padding edge has the number of rows, which denotes a state of zeros.
    pub children: Vec<i64>,
    /// The parent of each edge, relative to the first row of its step. A padding edge has 0.
    pub step_parents: Vec<i64>,
    /// The parent of each edge, relative to the first inner row. A padding edge has 0.
    pub inner_parents: Vec<i64>,
}

/// The position of an inner row. `row` and `first_edge` are relative to the start of `step`.
#[derive(Clone, Copy)]
struct Slot {
    step: usize,
    row: usize,
    first_edge: usize,
}

impl Capacity {
    /// Pads the schedule that has `leaf_count` leaves, and the `children` and `edges` of a [`super::Schedule`].
    ///
    /// A row takes the first step that follows those of its children and has room for it. Returns `None` if some row
    /// has no such step, or has more children than `arity`.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Data`] if the arrays are not a schedule, or the capacity is inconsistent.
    pub fn pad(&self, leaf_count: usize, children: &[i64], edges: &[i64]) -> Result<Option<PaddedSchedule>> {
        if self.step_row_counts.len() != self.step_edge_counts.len() || self.step_multiple == 0 {
            return Err(Error::Data("A capacity needs an edge count for each step, and step_multiple above 0.".into()));
        }
        let child_lists = list_children(leaf_count, children, edges)
            .ok_or_else(|| Error::Data("These arrays are not a schedule. Create one with batch_trees.".into()))?;
        Ok(self.assign_slots(leaf_count, &child_lists).map(|slots| self.fill(leaf_count, &child_lists, &slots)))
    }

    fn assign_slots(&self, leaf_count: usize, child_lists: &[&[i64]]) -> Option<Vec<Slot>> {
        if leaf_count > self.leaf_count {
            return None;
        }
        let step_count = self.step_row_counts.len();
        let mut free_slots: Vec<_> = (0..step_count).map(|step| Slot { step, row: 0, first_edge: 0 }).collect();
        let mut slots: Vec<Slot> = Vec::with_capacity(child_lists.len());
        for children in child_lists {
            let edge_count = self.arity.unwrap_or(children.len());
            if children.len() > edge_count {
                return None;
            }
            let inner_children = children.iter().filter_map(|&child| (child as usize).checked_sub(leaf_count));
            let first_step = inner_children.map(|child| slots[child].step + 1).max().unwrap_or(0);
            let slot = free_slots[first_step..].iter_mut().find(|slot| {
                slot.row < self.step_row_counts[slot.step]
                    && edge_count <= self.step_edge_counts[slot.step] - slot.first_edge
            })?;
            slots.push(*slot);
            slot.row += 1;
            slot.first_edge += edge_count;
        }
        Some(slots)
    }

    fn fill(&self, leaf_count: usize, child_lists: &[&[i64]], slots: &[Slot]) -> PaddedSchedule {
        let used_step_count = slots.iter().map(|slot| slot.step + 1).max().unwrap_or(1);
        let step_count = used_step_count.next_multiple_of(self.step_multiple).min(self.step_row_counts.len());
        let row_starts = compute_starts(&self.step_row_counts[..step_count]);
        let edge_starts = compute_starts(&self.step_edge_counts[..step_count]);
        let zero_row = self.leaf_count + row_starts[step_count];
        let edge_count = edge_starts[step_count];
        let mut schedule = PaddedSchedule {
            step_count,
            rows: (0..leaf_count as i64).collect(),
            children: vec![zero_row as i64; edge_count],
            step_parents: vec![0; edge_count],
            inner_parents: vec![0; edge_count],
        };
        for (slot, children) in slots.iter().zip(child_lists) {
            let inner_row = row_starts[slot.step] + slot.row;
            schedule.rows.push((self.leaf_count + inner_row) as i64);
            for (&child, edge) in children.iter().zip(edge_starts[slot.step] + slot.first_edge..) {
                schedule.children[edge] = schedule.rows[child as usize];
                schedule.step_parents[edge] = slot.row as i64;
                schedule.inner_parents[edge] = inner_row as i64;
            }
        }
        schedule
    }
}

/// Returns the children of each inner row, or `None` if an index is out of range or a child follows its parent.
fn list_children<'a>(leaf_count: usize, children: &'a [i64], edges: &[i64]) -> Option<Vec<&'a [i64]>> {
    let mut child_lists = Vec::new();
    for (bounds, row) in edges.get(leaf_count..)?.windows(2).zip(leaf_count as i64..) {
        let row_children = children.get(usize::try_from(bounds[0]).ok()?..usize::try_from(bounds[1]).ok()?)?;
        if !row_children.iter().all(|child| (0..row).contains(child)) {
            return None;
        }
        child_lists.push(row_children);
    }
    Some(child_lists)
}

/// Returns the sum of each prefix of `counts`, from the empty one to the whole.
fn compute_starts(counts: &[usize]) -> Vec<usize> {
    let mut starts = vec![0];
    for count in counts {
        starts.push(starts[starts.len() - 1] + count);
    }
    starts
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The schedule of `((a b) (c d))`.
    const CHILDREN: [i64; 6] = [0, 1, 2, 3, 4, 5];
    const EDGES: [i64; 8] = [0, 0, 0, 0, 0, 2, 4, 6];

    fn build_capacity(step_row_counts: &[usize]) -> Capacity {
        Capacity {
            leaf_count: 5,
            step_row_counts: step_row_counts.to_vec(),
            step_edge_counts: step_row_counts.iter().map(|count| 2 * count).collect(),
            arity: Some(2),
            step_multiple: 2,
        }
    }

    #[test]
    fn pad_defers_rows_of_a_full_step() {
        let schedule = build_capacity(&[1; 6]).pad(4, &CHILDREN, &EDGES).unwrap().unwrap();
        assert_eq!(schedule.step_count, 4);
        assert_eq!(schedule.rows, [0, 1, 2, 3, 5, 6, 7]);
        assert_eq!(schedule.children, [0, 1, 2, 3, 5, 6, 9, 9]);
    }

    #[test]
    fn pad_returns_none_beyond_capacity() {
        assert_eq!(build_capacity(&[1, 1]).pad(4, &CHILDREN, &EDGES).unwrap(), None);
    }

    #[test]
    fn pad_rejects_child_after_parent() {
        assert!(build_capacity(&[4, 4]).pad(4, &[0, 1, 2, 6, 4, 5], &EDGES).is_err());
    }
}

//! Concatenates chunks of rows in order, with the copying spread over all threads.
//!
//! A pipeline's sink runs on one thread at a time. Copying there, into pages that are touched for the first time, would
//! make a fifth of counting serial. So the sink only assigns a destination to each chunk, and the workers copy.

use std::mem::{MaybeUninit, take};
use std::sync::Mutex;

use super::csr::CsrMatrix;
use crate::Result;
use crate::parallel::lock;

/// Uninitialized cells of the result.
struct Destination<'a, T> {
    indices: &'a mut [MaybeUninit<u32>],
    values: &'a mut [MaybeUninit<T>],
}

/// The chunks that have a destination, and are not yet copied to it.
pub(crate) struct PendingCopies<'a, T>(Mutex<Vec<(CsrMatrix<T>, Destination<'a, T>)>>);

impl<T: Copy> PendingCopies<'_, T> {
    /// Copies chunks until none is pending. Any thread may call it.
    pub(crate) fn copy_all(&self) {
        loop {
            let Some((chunk, destination)) = lock(&self.0).pop() else { break };
            destination.indices.write_copy_of_slice(&chunk.indices);
            destination.values.write_copy_of_slice(&chunk.values);
        }
    }
}

/// Receives the chunks in order.
pub(crate) struct ChunkSink<'a, 'b, T> {
    indptr: &'a mut Vec<i64>,
    unassigned: Destination<'a, T>,
    assigned_count: usize,
    pending: &'b PendingCopies<'a, T>,
    /// The first chunk that exceeds the capacity, and all later ones.
    overflow: Vec<CsrMatrix<T>>,
}

impl<T> ChunkSink<'_, '_, T> {
    pub(crate) fn push(&mut self, chunk: CsrMatrix<T>) {
        let cell_count = chunk.values.len();
        let capacity = self.unassigned.indices.len().min(self.unassigned.values.len());
        if !self.overflow.is_empty() || cell_count > capacity {
            self.overflow.push(chunk);
            return;
        }
        let (indices, other_indices) = take(&mut self.unassigned.indices).split_at_mut(cell_count);
        let (values, other_values) = take(&mut self.unassigned.values).split_at_mut(cell_count);
        self.unassigned = Destination { indices: other_indices, values: other_values };
        self.indptr.extend(chunk.indptr[1..].iter().map(|end| self.assigned_count as i64 + end));
        self.assigned_count += cell_count;
        lock(&self.pending.0).push((chunk, Destination { indices, values }));
    }
}

/// Returns the concatenation of the chunks that `produce` pushes. `capacity` should bound their number of cells.
pub(crate) fn concatenate_chunks<T: Copy>(
    column_count: usize,
    capacity: usize,
    produce: impl FnOnce(&mut ChunkSink<T>, &PendingCopies<T>) -> Result<()>,
) -> Result<CsrMatrix<T>> {
    let mut matrix = CsrMatrix::with_capacity(column_count, capacity);
    let pending = PendingCopies(Mutex::default());
    let unassigned =
        Destination { indices: matrix.indices.spare_capacity_mut(), values: matrix.values.spare_capacity_mut() };
    let mut sink = ChunkSink {
        indptr: &mut matrix.indptr,
        unassigned,
        assigned_count: 0,
        pending: &pending,
        overflow: Vec::new(),
    };
    produce(&mut sink, &pending)?;
    pending.copy_all();
    let ChunkSink { assigned_count, overflow, .. } = sink;
    drop(pending);
    // SAFETY: The destinations partition the first `assigned_count` cells of both vectors. Each was filled by
    // `copy_all`, whose other calls have returned, since they borrow `pending`. A panic in one propagates.
    unsafe {
        matrix.indices.set_len(assigned_count);
        matrix.values.set_len(assigned_count);
    }
    for chunk in overflow {
        matrix.append(&chunk);
    }
    matrix.shrink_to_fit();
    Ok(matrix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concatenate_chunks_keeps_the_order_at_any_capacity() {
        let build_row = |length: u32| CsrMatrix {
            column_count: 9,
            indptr: vec![0, i64::from(length)],
            indices: (0..length).collect(),
            values: vec![i64::from(length); length as usize],
        };
        for capacity in 0..8 {
            let matrix = concatenate_chunks(9, capacity, |sink, pending| {
                sink.push(build_row(2));
                pending.copy_all();
                for length in [3, 0, 1] {
                    sink.push(build_row(length));
                }
                Ok(())
            })
            .unwrap();
            assert_eq!(matrix.indptr, [0, 2, 5, 5, 6]);
            assert_eq!(matrix.indices, [0, 1, 0, 1, 2, 0]);
            assert_eq!(matrix.values, [2, 2, 3, 3, 3, 1]);
        }
    }
}

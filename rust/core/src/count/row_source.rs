//! The interface of every kind of counting, and its parallel driver.

use std::ops::{ControlFlow, Range};

use super::accumulator::{Accumulator, SPARE_CELLS};
use crate::linalg::{CsrMatrix, concatenate_chunks, split_by_cost};
use crate::{Executor, Result};

/// Large enough to amortize scheduling, and small enough for the cells of a task to remain in cache.
const EVENTS_PER_TASK: u64 = 1 << 18;

/// A count matrix whose rows are computed on demand.
pub trait RowSource: Sync {
    /// Returns the number of rows and of columns.
    fn shape(&self) -> (usize, usize);

    /// Returns the number of corpus tokens that this source counts.
    fn count_tokens(&self) -> u64 {
        0
    }

    /// Returns an upper bound on the number of additions in `row`, and therefore on its number of cells.
    fn count_events(&self, row: usize) -> u64;

    /// Appends `rows` to `output`, leaving `accumulator` empty.
    ///
    /// # Errors
    ///
    /// Returns an error if a work file is unreadable or corrupt.
    fn fill_rows(&self, rows: Range<usize>, accumulator: &mut Accumulator, output: &mut CsrMatrix<i64>) -> Result<()>;

    /// Returns an upper bound on the number of cells in `rows`.
    fn estimate_max_cells(&self, rows: Range<usize>) -> u64 {
        let (_, column_count) = self.shape();
        rows.map(|row| self.count_events(row).min(column_count as u64)).sum()
    }
}

/// Computes `rows` in chunks on all threads, and passes the converted chunks to `sink` in order.
/// Progress is measured in events.
pub(super) fn stream_rows<O: Send>(
    executor: &Executor,
    source: &dyn RowSource,
    rows: Range<usize>,
    convert: impl Fn(CsrMatrix<i64>) -> O + Sync,
    sink: impl FnMut(O) -> Result<ControlFlow<()>> + Send,
) -> Result<()> {
    let (_, column_count) = source.shape();
    let tasks = split_by_cost(rows, EVENTS_PER_TASK, |row| source.count_events(row));
    let mut accumulators: Vec<Option<Accumulator>> = (0..executor.thread_count()).map(|_| None).collect();
    let compute_chunk = |reusable: &mut Option<Accumulator>, rows: Range<usize>| {
        let capacity = source.estimate_max_cells(rows.clone()) as usize + SPARE_CELLS;
        let mut chunk = CsrMatrix::with_capacity(column_count, capacity);
        // After an error the accumulator holds part of a row, so it is not reused.
        let mut accumulator = reusable.take().unwrap_or_else(|| Accumulator::new(column_count));
        source.fill_rows(rows.clone(), &mut accumulator, &mut chunk)?;
        *reusable = Some(accumulator);
        executor.advance(rows.map(|row| source.count_events(row)).sum());
        Ok(convert(chunk))
    };
    executor.run_pipeline(&mut accumulators, tasks.into_iter().map(Ok), compute_chunk, sink)
}

/// Collects the longest prefix of `rows` that fits in about `max_cells` cells, and at least one row.
///
/// # Errors
///
/// See [`RowSource::fill_rows`].
pub fn collect_rows(
    executor: &Executor,
    source: &dyn RowSource,
    rows: Range<usize>,
    max_cells: usize,
) -> Result<CsrMatrix<i64>> {
    let (_, column_count) = source.shape();
    // Pages of excess capacity are never touched, so they use no memory.
    let capacity = source.estimate_max_cells(rows.clone()).min(max_cells as u64);
    concatenate_chunks(column_count, capacity as usize, |sink, pending| {
        let mut cell_count = 0;
        let mut is_first = true;
        let copy_pending = |chunk| {
            pending.copy_all();
            chunk
        };
        stream_rows(executor, source, rows, copy_pending, |chunk| {
            cell_count += chunk.values.len();
            if !is_first && cell_count > max_cells {
                return Ok(ControlFlow::Break(()));
            }
            is_first = false;
            sink.push(chunk);
            Ok(ControlFlow::Continue(()))
        })
    })
}

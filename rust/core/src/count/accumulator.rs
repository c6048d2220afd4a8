//! A dense row of counts that emits its nonzero cells in column order.

use std::mem::{MaybeUninit, take};

use crate::linalg::CsrMatrix;
use crate::simd::{compute_mask, iter_set_bits};

/// The number of columns that one word of a bitmap covers.
const WORD_BITS: usize = 64;
/// The number of cells that `emit_row` may write beyond the end of a row.
pub(super) const SPARE_CELLS: usize = 4;

/// How an accumulator tracks the columns that a row has touched.
///
/// A const generic parameter cannot have an enum type, so `add` and `emit_row` take the discriminant.
#[derive(Clone, Copy)]
pub(crate) enum Tracking {
    /// No tracking, for dense rows: every column is scanned.
    FullScan,
    /// One bit per column.
    Bitmap,
    /// One bit per column and one bit per word of that bitmap, for very sparse rows.
    TwoLevelBitmap,
}

/// The body of `RowSource::fill_rows`. `$add` adds the events of `$row` to `$accumulator`, which it sees as
/// [`RowSums`]. It is compiled for each instruction set and each [`Tracking`], whose discriminant it receives as the
/// constant `$tracking`.
macro_rules! accumulate_rows {
    ($source:ident, $rows:expr, $accumulator:ident, $output:ident, |$row:ident, $tracking:ident| $add:expr) => {
        $crate::simd::vectorized!({
            use $crate::count::accumulator::Tracking::{Bitmap, FullScan, TwoLevelBitmap};
            let $accumulator = &mut $accumulator.borrow_sums();
            for $row in $rows {
                let event_count = $source.count_events($row);
                $accumulator.reserve_row($output, event_count);
                match $accumulator.select_tracking(event_count) {
                    FullScan => accumulate_rows!(@row $accumulator, $output, $tracking = FullScan, $add),
                    Bitmap => accumulate_rows!(@row $accumulator, $output, $tracking = Bitmap, $add),
                    TwoLevelBitmap => accumulate_rows!(@row $accumulator, $output, $tracking = TwoLevelBitmap, $add),
                }
            }
            Ok(())
        })
    };
    (@row $accumulator:ident, $output:ident, $tracking:ident = $variant:ident, $add:expr) => {{
        const $tracking: u8 = $variant as u8;
        $add;
        $accumulator.emit_row::<$tracking>($output);
    }};
}
pub(crate) use accumulate_rows;

/// One thread's scratch space for summing a row.
pub struct Accumulator {
    column_count: usize,
    /// Includes one extra column after the real ones, which absorbs additions that must be discarded.
    sums: Vec<[i64; WORD_BITS]>,
    /// One bit per column.
    touched: Vec<u64>,
    /// One bit per element of `touched`.
    summary: Vec<u64>,
}

impl Accumulator {
    pub(crate) fn new(column_count: usize) -> Self {
        let group_count = (column_count + 1).div_ceil(WORD_BITS * WORD_BITS);
        Self {
            column_count,
            sums: vec![[0; WORD_BITS]; group_count * WORD_BITS],
            touched: vec![0; group_count * WORD_BITS],
            summary: vec![0; group_count],
        }
    }

    #[inline(always)]
    pub(crate) fn borrow_sums(&mut self) -> RowSums<'_> {
        RowSums {
            column_count: self.column_count,
            sums: &mut self.sums,
            touched: &mut self.touched,
            summary: &mut self.summary,
        }
    }
}

/// The arrays of an [`Accumulator`]. In a local variable they stay in registers, whereas the fields behind a reference
/// would be loaded again after each addition.
pub(crate) struct RowSums<'a> {
    column_count: usize,
    sums: &'a mut [[i64; WORD_BITS]],
    touched: &'a mut [u64],
    summary: &'a mut [u64],
}

impl RowSums<'_> {
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> RowSums<'_> {
        RowSums { column_count: self.column_count, sums: self.sums, touched: self.touched, summary: self.summary }
    }

    #[inline(always)]
    pub(crate) fn select_tracking(&self, event_count: u64) -> Tracking {
        match event_count.saturating_mul(WORD_BITS as u64) / (self.column_count as u64 + 1) {
            0 => Tracking::TwoLevelBitmap,
            1..16 => Tracking::Bitmap,
            _ => Tracking::FullScan,
        }
    }

    /// Reserves the capacity that `emit_row` needs after at most `event_count` additions.
    #[inline(always)]
    pub(crate) fn reserve_row(&self, output: &mut CsrMatrix<i64>, event_count: u64) {
        let cell_count = event_count.min(self.column_count as u64) as usize + SPARE_CELLS;
        output.indices.reserve(cell_count);
        output.values.reserve(cell_count);
    }

    /// Sums cannot overflow, because callers first bound the total of the matrix.
    #[inline(always)]
    pub(crate) fn add<const TRACKING: u8>(&mut self, column: u32, value: i64) {
        let column = column as usize;
        let sum = &mut self.sums.as_flattened_mut()[column];
        *sum = sum.wrapping_add(value);
        let word = column / WORD_BITS;
        if TRACKING != Tracking::FullScan as u8 {
            self.touched[word] |= 1 << (column % WORD_BITS);
        }
        if TRACKING == Tracking::TwoLevelBitmap as u8 {
            self.summary[word / WORD_BITS] |= 1 << (word % WORD_BITS);
        }
    }

    /// Adds each of `values` to its column.
    #[inline(always)]
    pub(crate) fn add_all<const TRACKING: u8, const N: usize>(&mut self, columns: [u32; N], values: &[i64; N]) {
        for (&column, &value) in columns.iter().zip(values) {
            self.add::<TRACKING>(column, value);
        }
    }

    /// Appends the row to `output` and resets the sums. Panics unless `reserve_row` was called.
    #[inline(always)]
    pub(crate) fn emit_row<const TRACKING: u8>(&mut self, output: &mut CsrMatrix<i64>) {
        self.sums.as_flattened_mut()[self.column_count] = 0;
        self.touched[self.column_count / WORD_BITS] &= !(1 << (self.column_count % WORD_BITS));
        let mut writer = CellWriter {
            indices: output.indices.spare_capacity_mut(),
            values: output.values.spare_capacity_mut(),
            cell_count: 0,
        };
        if TRACKING == Tracking::FullScan as u8 {
            for (word, sums) in self.sums.iter_mut().enumerate() {
                let bits = compute_mask(sums, |sum| sum != 0);
                writer.move_cells::<SPARE_CELLS>(word, bits, sums);
            }
        } else {
            for (group, words) in self.touched.as_chunks_mut::<WORD_BITS>().0.iter_mut().enumerate() {
                let nonzero_words = if TRACKING == Tracking::TwoLevelBitmap as u8 {
                    take(&mut self.summary[group])
                } else {
                    compute_mask(words, |word| word != 0)
                };
                for index in iter_set_bits(nonzero_words) {
                    let word = WORD_BITS * group + index;
                    writer.move_cells::<2>(word, take(&mut words[index]), &mut self.sums[word]);
                }
            }
        }
        let cell_count = writer.cell_count;
        // SAFETY: `move_cells` has initialized the first `cell_count` spare elements of both vectors.
        unsafe {
            output.indices.set_len(output.indices.len() + cell_count);
            output.values.set_len(output.values.len() + cell_count);
        }
        output.end_row();
    }
}

/// Fills the spare capacity of a matrix.
struct CellWriter<'a> {
    indices: &'a mut [MaybeUninit<u32>],
    values: &'a mut [MaybeUninit<i64>],
    cell_count: usize,
}

impl CellWriter<'_> {
    /// Moves the `sums` that `bits` selects, which must include all that are nonzero, and leaves zeros.
    ///
    /// The number of bits is unpredictable, so `STEP` cells are written at a time. A surplus cell takes the first sum,
    /// which is zero by then, and the next call overwrites it.
    #[inline(always)]
    fn move_cells<const STEP: usize>(&mut self, word: usize, mut bits: u64, sums: &mut [i64; WORD_BITS]) {
        let mut start = self.cell_count;
        self.cell_count += bits.count_ones() as usize;
        loop {
            let indices = &mut self.indices[start..start + STEP];
            let values = &mut self.values[start..start + STEP];
            for cell in 0..STEP {
                let bit = bits.trailing_zeros() as usize % WORD_BITS;
                indices[cell].write((WORD_BITS * word + bit) as u32);
                values[cell].write(take(&mut sums[bit]));
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
            start += STEP;
        }
    }
}

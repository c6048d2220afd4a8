//! Sparse matrices and numerical kernels.

mod concatenation;
mod csr;
mod dense;
mod dropout;
mod panels;
mod product;
mod ridge;
mod row_product;
mod weighted_sum;
mod weighting;

pub(crate) use concatenation::concatenate_chunks;
pub(crate) use csr::split_by_cost;
pub use csr::{CsrMatrix, CsrView};
pub(crate) use dense::split_evenly;
pub use dense::{PackedMatrix, sum_outer_products};
pub use dropout::apply_dropout;
pub use panels::{compute_panel_inner_products, subtract_panel_products};
pub use product::{PANEL_WIDTH, multiply_panel, multiply_panel_transposed};
pub use ridge::RidgeEpoch;
pub use row_product::{compute_cell_dots, multiply_rows};
pub use weighted_sum::{WeightedRows, sum_weighted_rows};
pub use weighting::{Weighting, compute_marginals, weight_counts};

//! `compsem._core`: conversions between Python and `compsem-core`. Long calls release the GIL.
//!
//! Each module of the core has a module of the same name here. `_core.pyi` documents the Python interface.

#[cfg(target_os = "linux")]
mod allocator;
mod compare;
mod convert;
mod count;
mod embed;
mod error;
mod linalg;
mod parallel;
mod read;
mod search;
mod simd;
mod skipgram;
mod sweep;
mod system;
mod tokenize;
mod tree;
mod vector_formats;

// PyO3 declares a module safe for free-threaded Python by default. This one has not been tested without the GIL.
#[pyo3::pymodule(gil_used = true)]
mod _core {
    #[pymodule_export]
    use super::{
        compare::{embed_occurrences, sample_occurrences, test_groups},
        count::collocations::{count_occurrences, find_collocations},
        count::phrases::{collect_phrases, count_phrase_contexts, encode_phrases},
        count::row_source::{PyRowSource, sum_to_block, sum_to_run},
        count::subsample::PyTokenRange,
        embed::{build_bags, count_ngrams, encode_ngrams},
        linalg::{
            check_matrix, compute_cell_dots, compute_marginals, compute_panel_inner_products, multiply_panel,
            multiply_rows, run_ridge_epoch, subtract_panel_products, sum_weighted_rows, weight_counts,
        },
        read::{
            PyDocumentReader, PyEncoder, extract_archive, get_encoding_name, is_conllu, measure_window_bytes,
            read_column_names, read_head, read_table_metadata, read_text,
        },
        search::{PyQuantizedIndex, find_top_k, score_passages},
        simd::get_instruction_set,
        skipgram::train_epoch,
        sweep::{apply_dropout, run_sweep_backward, run_sweep_forward},
        system::{FileLock, crc32, release_memory, swap_paths},
        tokenize::{PyLexicon, PySubstitutionTable, PyTokenStream, get_stop_list, tokenize},
        tree::{
            build_schedule, pad_schedule, parse_brackets, predict_transitions, simplify_tree, train_transitions,
            tree_from_heads, tree_from_transitions, tree_to_brackets, tree_to_transitions,
        },
        vector_formats::{format_csv_rows, read_vectors, write_vectors},
    };

    #[pymodule_export]
    const NUMBER_TOKEN: &str = compsem_core::tokenize::NUMBER_TOKEN;

    #[pymodule_export]
    const BLOCK_COUNT: usize = compsem_core::compare::BLOCK_COUNT;

    #[pymodule_export]
    const PANEL_WIDTH: usize = compsem_core::linalg::PANEL_WIDTH;

    #[pymodule_export]
    const ROW_ALIGNMENT: usize = compsem_core::skipgram::ROW_ALIGNMENT;

    #[pymodule_export]
    const PHRASE_KINDS: [&str; 9] = compsem_core::read::PHRASE_KIND_NAMES;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

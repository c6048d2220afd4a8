//! Encodes files or Python strings as a token stream.

use std::path::PathBuf;

use compsem_core::read::{Block, Encoder, ReadOptions, TokenStorage};
use compsem_core::tokenize::{Split, Tokenizer};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use super::options::{OpenFiles, PyReadOptions, PySource};
use crate::convert::Array;
use crate::error::{DataError, to_py_error};
use crate::parallel::ExecutionContext;
use crate::tokenize::{PyLexicon, PyTokenStream, PyTokenizer, with_utf8};

const PENDING_BLOCKS_PER_THREAD: usize = 8;

#[pyclass(name = "Encoder", module = "compsem._core")]
pub struct PyEncoder {
    encoder: Encoder,
    tokenizer: Tokenizer,
    /// Blocks that are buffered until there are several for each thread.
    pending_blocks: Vec<Block>,
    text_count: u64,
    files: Option<OpenFiles>,
}

#[pymethods]
impl PyEncoder {
    #[new]
    #[pyo3(signature = (
        tokenizer, threads, *, max_tokens=None, path=None, max_lexicon_bytes=usize::MAX, record_lengths=false
    ))]
    fn new(
        tokenizer: PyTokenizer,
        threads: usize,
        max_tokens: Option<usize>,
        path: Option<PathBuf>,
        max_lexicon_bytes: usize,
        record_lengths: bool,
    ) -> PyResult<Self> {
        let storage = match (path, max_tokens) {
            (Some(path), _) => TokenStorage::File(path),
            (None, Some(max_tokens)) => TokenStorage::Memory(max_tokens),
            (None, None) => TokenStorage::Discard,
        };
        let substitutions = tokenizer.get_substitutions();
        let tokenizer = tokenizer.to_core()?;
        let mut encoder =
            Encoder::new(tokenizer, threads, storage, max_lexicon_bytes, record_lengths).map_err(to_py_error)?;
        if let Some(table) = substitutions {
            encoder.set_substitutions(table);
        }
        Ok(Self { encoder, tokenizer, pending_blocks: vec![Block::default()], text_count: 0, files: None })
    }

    fn open_sources(&mut self, sources: Vec<PySource>, options: PyReadOptions) -> PyResult<()> {
        self.files = Some(OpenFiles::new(sources, options, self.tokenizer)?);
        Ok(())
    }

    fn encode_files(&mut self, py: Python, execution: ExecutionContext, max_blocks: usize) -> PyResult<bool> {
        let Some(OpenFiles { blocks, sources, options }) = &mut self.files else { return Ok(false) };
        blocks.set_thread_count(execution.threads);
        let mut block_count = 0;
        let counted_blocks = blocks.take(max_blocks).inspect(|_| block_count += 1);
        execution.run(py, |executor| self.encoder.encode_blocks(executor, counted_blocks, sources, options))?;
        Ok(block_count == max_blocks)
    }

    /// The iterable is advanced on the calling thread, as database cursors require.
    fn encode_texts(&mut self, py: Python, execution: ExecutionContext, texts: &Bound<PyAny>) -> PyResult<()> {
        for text in texts.try_iter()? {
            let text = text?;
            let document_index = self.text_count;
            self.text_count += 1;
            match (text.cast::<PyString>(), self.tokenizer.split) {
                (Ok(text), Split::Words | Split::Whitespace) => {
                    with_utf8(text, Some(document_index), |text| self.push_text(py, &execution, text))?;
                }
                (Err(_), Split::Pretokenized) => self.push_tokens(py, &execution, &text, document_index)?,
                _ => return Err(build_type_error(&text, document_index)),
            }
        }
        self.flush_blocks(py, &execution)
    }

    /// Returns the words from id `first_id` on, and removes and returns the buffered tokens and document lengths.
    fn drain_tokens<'py>(&mut self, py: Python<'py>, first_id: usize) -> (Vec<&str>, Array<'py, u32>, Vec<u64>) {
        let encoded = &mut self.encoder.encoded;
        let tokens = std::mem::take(&mut encoded.tokens).into_pyarray(py);
        let document_lengths = encoded.document_lengths.as_mut().map(std::mem::take).unwrap_or_default();
        let words = encoded.lexicon.words();
        let new_words = (first_id..words.len()).map(|id| words.get(id)).collect();
        (new_words, tokens, document_lengths)
    }

    fn finish<'py>(
        &mut self,
        py: Python<'py>,
    ) -> PyResult<(PyLexicon, PyTokenStream, Array<'py, u64>, Bound<'py, PyDict>)> {
        let placeholder = Encoder::new(self.tokenizer, 1, TokenStorage::Discard, 0, false).map_err(to_py_error)?;
        let (encoded, tokens) = std::mem::replace(&mut self.encoder, placeholder).finish();
        let totals = PyDict::new(py);
        totals.set_item("tokens", encoded.token_count)?;
        totals.set_item("documents", encoded.document_count)?;
        totals.set_item("empty_documents", encoded.empty_document_count)?;
        totals.set_item("urls", encoded.links.urls)?;
        totals.set_item("emails", encoded.links.emails)?;
        totals.set_item("skipped", encoded.skipped.count)?;
        totals.set_item("problems", encoded.skipped.examples)?;
        let unwrapped_file_count = self.files.as_ref().map_or(0, |files| files.blocks.get_unwrapped_file_count());
        totals.set_item("unwrapped_files", unwrapped_file_count)?;
        let document_lengths = encoded.document_lengths.unwrap_or_default().into_pyarray(py);
        Ok((PyLexicon(encoded.lexicon), PyTokenStream(tokens), document_lengths, totals))
    }
}

impl PyEncoder {
    /// Returns a block that is not full.
    fn get_open_block(&mut self, py: Python, execution: &ExecutionContext) -> PyResult<&mut Block> {
        if self.pending_blocks.last().is_none_or(Block::is_full) {
            if self.pending_blocks.len() >= PENDING_BLOCKS_PER_THREAD * execution.threads {
                self.flush_blocks(py, execution)?;
            }
            self.pending_blocks.push(Block::default());
        }
        Ok(self.pending_blocks.last_mut().expect("there is at least one block"))
    }

    fn push_text(&mut self, py: Python, execution: &ExecutionContext, mut text: &str) -> PyResult<()> {
        let tokenizer = self.tokenizer;
        loop {
            text = self.get_open_block(py, execution)?.push_text(text, &tokenizer);
            if text.is_empty() {
                return Ok(());
            }
        }
    }

    fn push_tokens(
        &mut self,
        py: Python,
        execution: &ExecutionContext,
        tokens: &Bound<PyAny>,
        document_index: u64,
    ) -> PyResult<()> {
        let mut block = self.get_open_block(py, execution)?;
        for token in tokens.try_iter().map_err(|_| build_type_error(tokens, document_index))? {
            let token = token?;
            let text = token.cast::<PyString>().ok().and_then(|token| token.to_str().ok());
            block.push_token(text.ok_or_else(|| build_type_error(&token, document_index))?);
            if block.is_full() {
                block.end_tokens(false);
                block = self.get_open_block(py, execution)?;
            }
        }
        block.end_tokens(true);
        Ok(())
    }

    fn flush_blocks(&mut self, py: Python, execution: &ExecutionContext) -> PyResult<()> {
        let blocks = std::mem::take(&mut self.pending_blocks).into_iter().map(Ok);
        let options = ReadOptions::default();
        execution.run(py, |executor| self.encoder.encode_blocks(executor, blocks, &[], &options))
    }
}

fn build_type_error(value: &Bound<PyAny>, document_index: u64) -> PyErr {
    let type_name = value.get_type().name().map_or(String::new(), |name| name.to_string());
    DataError::new_err(format!(
        "Document {document_index} contains a value of type {type_name}. \
         Provide every document as a string, or every document as a list of strings."
    ))
}

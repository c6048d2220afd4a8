//! Reads small files ahead on all threads. Opening a small file takes longer than processing its text.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;

use super::options::Source;
use crate::Executor;

const SMALL_FILE_BYTES: usize = 8 << 10;
const FILE_BATCH_SIZE: usize = 1024;
const FILES_PER_TASK: usize = 32;

#[derive(Default)]
pub struct FilePrefetcher {
    pub thread_count: usize,
    contents: VecDeque<Option<Vec<u8>>>,
}

impl FilePrefetcher {
    /// Returns the content of `remaining[0]` if it is small. Must be called once for each file, in order.
    pub fn take_next(&mut self, remaining: &[Source]) -> Option<Vec<u8>> {
        if self.contents.is_empty() && remaining.len() > FILES_PER_TASK {
            let tasks = remaining[..remaining.len().min(FILE_BATCH_SIZE)].chunks(FILES_PER_TASK);
            let read_files = |sources: &[Source]| Ok(sources.iter().map(read_if_small).collect::<Vec<_>>());
            let contents = Executor::without_progress(self.thread_count).map(tasks, read_files).ok()?;
            self.contents.extend(contents.into_iter().flatten());
        }
        self.contents.pop_front()?
    }
}

/// Returns `None` for a large or unreadable file, which the block reader then opens itself.
fn read_if_small(source: &Source) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(SMALL_FILE_BYTES);
    File::open(&source.path).ok()?.take(SMALL_FILE_BYTES as u64).read_to_end(&mut bytes).ok()?;
    // The clone has no excess capacity.
    (bytes.len() < SMALL_FILE_BYTES).then(|| bytes.clone())
}

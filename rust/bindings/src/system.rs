//! Checksums, atomic renames, file locks and memory release. They have no counterpart in the core.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use compsem_core::Error;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::error::to_py_error;

/// Returns free memory to the operating system.
#[pyfunction]
pub fn release_memory() {
    #[cfg(target_os = "linux")]
    crate::allocator::release_memory();
}

/// A faster equivalent of `zlib.crc32`.
#[pyfunction]
pub fn crc32(py: Python, bytes: PyReadonlyArray1<u8>, start: u32) -> PyResult<u32> {
    let bytes = bytes.as_slice()?;
    let mut hasher = crc32fast::Hasher::new_with_initial(start);
    py.detach(|| hasher.update(bytes));
    Ok(hasher.finalize())
}

/// Exchanges two paths atomically. Returns false if that fails or is unsupported.
#[pyfunction]
pub fn swap_paths(first: PathBuf, second: PathBuf) -> bool {
    cfg_select! {
        target_os = "linux" => {
            let to_c_string = |path: PathBuf| std::ffi::CString::new(path.into_os_string().into_encoded_bytes());
            let (Ok(first), Ok(second)) = (to_c_string(first), to_c_string(second)) else { return false };
            let cwd = libc::AT_FDCWD;
            // SAFETY: both paths are C strings that outlive the call.
            let status = unsafe {
                libc::syscall(libc::SYS_renameat2, cwd, first.as_ptr(), cwd, second.as_ptr(), libc::RENAME_EXCHANGE)
            };
            status == 0
        }
        _ => {
            let _ = (first, second);
            false
        }
    }
}

/// An advisory lock that the operating system releases when the process exits.
#[pyclass(module = "compsem._core")]
pub struct FileLock {
    file: Option<File>,
    /// False on a file system that does not support locks, where every acquisition succeeds.
    #[pyo3(get)]
    enforced: bool,
}

#[pymethods]
impl FileLock {
    /// Returns `None` if the lock is already held.
    #[staticmethod]
    fn acquire(path: PathBuf) -> PyResult<Option<Self>> {
        let file = File::create(&path).map_err(Error::with_path(&path)).map_err(to_py_error)?;
        let enforced = match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            result => result.is_ok(),
        };
        // The previous holder may have unlinked the file just before it released the lock.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) == 0 {
            return Ok(None);
        }
        Ok(Some(Self { file: Some(file), enforced }))
    }

    fn release(&mut self) {
        self.file = None;
    }
}

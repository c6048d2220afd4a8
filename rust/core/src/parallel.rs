//! Threads, progress and cancellation for one call.
//!
//! Threads are scoped to the call. A global pool would hang in a forked child, and data loaders fork.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::{Error, Result};

const REPORT_INTERVAL: Duration = Duration::from_millis(100);
/// The number of results per thread that may wait for an earlier result. This bounds memory usage.
const LOOKAHEAD: usize = 4;

/// Receives the number of completed work units, on the calling thread. Returns false to cancel.
pub type ProgressCallback<'a> = &'a (dyn Fn(u64) -> bool + Sync);

/// Runs the tasks of one call on scoped threads.
pub struct Executor<'a> {
    thread_count: usize,
    on_progress: ProgressCallback<'a>,
    completed: AtomicU64,
    last_report: Mutex<Instant>,
}

impl<'a> Executor<'a> {
    /// Creates an executor with at least one thread.
    pub fn new(thread_count: usize, on_progress: ProgressCallback<'a>) -> Self {
        Self {
            thread_count: thread_count.max(1),
            on_progress,
            completed: AtomicU64::new(0),
            last_report: Mutex::new(Instant::now()),
        }
    }

    /// Creates an executor that reports no progress and cannot be canceled.
    pub fn without_progress(thread_count: usize) -> Self {
        Self::new(thread_count, &|_| true)
    }

    /// Returns the maximum number of threads, including the calling thread.
    pub fn thread_count(&self) -> usize {
        self.thread_count
    }

    /// Adds `units` to the completed work. Any thread may call it.
    pub fn advance(&self, units: u64) {
        self.completed.fetch_add(units, Relaxed);
    }

    /// Returns the number of completed work units.
    pub fn completed(&self) -> u64 {
        self.completed.load(Relaxed)
    }

    /// Reports progress, at most ten times a second. Call it from the calling thread only.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Interrupted`] if the callback cancels the call.
    pub fn check_interrupt(&self) -> Result<()> {
        let mut last_report = lock(&self.last_report);
        if last_report.elapsed() < REPORT_INTERVAL {
            return Ok(());
        }
        *last_report = Instant::now();
        (self.on_progress)(self.completed()).then_some(()).ok_or(Error::Interrupted)
    }

    /// Runs `process` on each task, with one element of `states` per thread, and passes the results to `sink`
    /// in task order. Neither the output nor the error depends on the thread count.
    ///
    /// # Errors
    ///
    /// Returns the first error, in task order, of `tasks`, `process` or `sink`, or [`Error::Interrupted`].
    pub fn run_pipeline<S: Send, T, O: Send>(
        &self,
        states: &mut [S],
        tasks: impl Iterator<Item = Result<T>> + Send,
        process: impl Fn(&mut S, T) -> Result<O> + Sync,
        sink: impl FnMut(O) -> Result<ControlFlow<()>> + Send,
    ) -> Result<()> {
        let worker_count = tasks.size_hint().1.unwrap_or(usize::MAX).min(states.len());
        let Some((first_state, other_states)) = states[..worker_count].split_first_mut() else {
            return Ok(());
        };
        let reorder_buffer = ReorderBuffer::new(worker_count * LOOKAHEAD);
        let tasks = Mutex::new(tasks.enumerate().fuse());
        let sink = Mutex::new(sink);
        let run_worker = |state: &mut S, reports_progress: bool| {
            let _guard = StopOnPanic(&reorder_buffer);
            while reorder_buffer.wait_for_capacity() {
                let Some((task_index, task)) = lock(&tasks).next() else { break };
                reorder_buffer.submit_result(task_index, task.and_then(|task| process(state, task)), &sink);
                if reports_progress && let Err(error) = self.check_interrupt() {
                    reorder_buffer.stop(Err(error));
                }
            }
        };
        std::thread::scope(|scope| {
            for state in other_states {
                scope.spawn(|| run_worker(state, false));
            }
            run_worker(first_state, true);
        });
        lock(&reorder_buffer.queue).outcome.take().unwrap_or(Ok(()))
    }

    /// Runs a pipeline that has no thread state and whose sink consumes every result.
    ///
    /// # Errors
    ///
    /// See [`Self::run_pipeline`].
    pub fn map_to_sink<T, O: Send>(
        &self,
        tasks: impl Iterator<Item = T> + Send,
        process: impl Fn(T) -> Result<O> + Sync,
        mut sink: impl FnMut(O) -> Result<()> + Send,
    ) -> Result<()> {
        self.run_pipeline(
            &mut vec![(); self.thread_count],
            tasks.map(Ok),
            |(), task| process(task),
            |output| sink(output).map(ControlFlow::Continue),
        )
    }

    /// Collects the result of each task, in task order.
    ///
    /// # Errors
    ///
    /// See [`Self::run_pipeline`].
    pub fn map<T, O: Send>(
        &self,
        tasks: impl Iterator<Item = T> + Send,
        process: impl Fn(T) -> Result<O> + Sync,
    ) -> Result<Vec<O>> {
        let mut outputs = Vec::new();
        self.map_to_sink(tasks, process, |output| {
            outputs.push(output);
            Ok(())
        })?;
        Ok(outputs)
    }

    /// Runs `process` on each task.
    ///
    /// # Errors
    ///
    /// See [`Self::run_pipeline`].
    pub fn for_each<T>(
        &self,
        tasks: impl Iterator<Item = T> + Send,
        process: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        self.map_to_sink(tasks, process, Ok)
    }
}

/// Locks `mutex`, even if a thread panicked while holding it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Restores the task order of results.
struct ReorderBuffer<O> {
    queue: Mutex<Queue<O>>,
    changed: Condvar,
    lookahead: usize,
}

struct Queue<O> {
    pending: BTreeMap<usize, Result<O>>,
    started_count: usize,
    delivered_count: usize,
    outcome: Option<Result<()>>,
}

impl<O> ReorderBuffer<O> {
    fn new(lookahead: usize) -> Self {
        let queue = Queue { pending: BTreeMap::new(), started_count: 0, delivered_count: 0, outcome: None };
        Self { queue: Mutex::new(queue), changed: Condvar::new(), lookahead }
    }

    /// Blocks until another task may start. Returns false once the pipeline has stopped.
    fn wait_for_capacity(&self) -> bool {
        let is_full = |queue: &mut Queue<O>| {
            queue.outcome.is_none() && queue.started_count >= queue.delivered_count + self.lookahead
        };
        let mut queue = self.changed.wait_while(lock(&self.queue), is_full).unwrap_or_else(PoisonError::into_inner);
        queue.started_count += 1;
        queue.outcome.is_none()
    }

    /// Stores a result. The thread that submits the next result in task order runs the sink; others return.
    fn submit_result(
        &self,
        task_index: usize,
        result: Result<O>,
        sink: &Mutex<impl FnMut(O) -> Result<ControlFlow<()>>>,
    ) {
        let mut queue = lock(&self.queue);
        queue.pending.insert(task_index, result);
        while queue.outcome.is_none() {
            let next_index = queue.delivered_count;
            let Some(result) = queue.pending.remove(&next_index) else { break };
            drop(queue);
            match result.and_then(&mut *lock(sink)) {
                Ok(ControlFlow::Continue(())) => {}
                end => self.stop(end.map(drop)),
            }
            queue = lock(&self.queue);
            queue.delivered_count += 1;
            self.changed.notify_all();
        }
    }

    fn stop(&self, outcome: Result<()>) {
        lock(&self.queue).outcome.get_or_insert(outcome);
        self.changed.notify_all();
    }
}

/// Wakes the other threads if this thread panics, so that a bug raises an exception instead of deadlocking.
struct StopOnPanic<'a, O>(&'a ReorderBuffer<O>);

impl<O> Drop for StopOnPanic<'_, O> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.stop(Err(Error::Interrupted));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn map_preserves_task_order() {
        let return_after_delay = |task: u64| {
            std::thread::sleep(Duration::from_micros(task % 7 * 50));
            Ok(task)
        };
        let outputs = Executor::without_progress(5).map(0..300, return_after_delay).unwrap();
        assert_eq!(outputs, (0..300).collect::<Vec<_>>());
    }

    #[test]
    fn for_each_returns_first_error_in_task_order() {
        let result = Executor::without_progress(4).for_each(0..100, |task| {
            std::thread::sleep(Duration::from_millis(if task == 3 { 30 } else { 0 }));
            if task < 3 { Ok(()) } else { Err(Error::Data(task.to_string())) }
        });
        assert_eq!(result.unwrap_err().to_string(), "3");
    }

    #[test]
    fn progress_callback_cancels_infinite_iterator() {
        let result = Executor::new(3, &|_| false).for_each(0u64.., |_| Ok(()));
        assert!(matches!(result, Err(Error::Interrupted)));
    }

    #[test]
    #[should_panic]
    fn for_each_propagates_panic_without_deadlock() {
        let _ = Executor::without_progress(3).for_each(0..1000, |task| if task == 5 { panic!() } else { Ok(()) });
    }
}

//! Progress and Ctrl-C, for a job that runs without the GIL.

use std::sync::atomic::{AtomicBool, Ordering};

use montecount::runner::{Arrays, Context, Controls, Input, Progress};
use pyo3::prelude::*;

pub(crate) struct Watcher {
    /// Takes a line of text and the share done, and at the end an empty line.
    show: Py<PyAny>,
    /// What a signal handler or `show` raised.
    pub interruption: Option<PyErr>,
}

impl Watcher {
    pub fn new(show: Py<PyAny>) -> Self {
        Self { show, interruption: None }
    }

    /// Runs a job. It takes the GIL only when there is progress to show, so a short one never does.
    pub fn watch<T>(
        &mut self,
        input: Option<Input>,
        arrays: Option<&mut Arrays>,
        run: impl FnOnce(Context) -> T,
    ) -> T {
        let (stop, mut shown) = (AtomicBool::new(self.interruption.is_some()), false);
        let mut on_progress = |progress: &Progress| {
            shown = true;
            self.tell(&progress.to_string(), progress.share_done());
            stop.store(self.interruption.is_some(), Ordering::Relaxed);
        };
        let controls = Controls { interrupt: Some(&stop), on_progress: Some(&mut on_progress) };
        let outcome = run(Context { controls, input, arrays, ..Context::default() });
        if shown {
            self.tell("", 1.0);
        }
        outcome
    }

    /// The same for one of many jobs, which may all be too short to hear of a signal.
    pub fn watch_afresh<T>(&mut self, run: impl FnOnce(Context) -> T) -> T {
        self.interruption =
            self.interruption.take().or_else(|| Python::attach(|py| py.check_signals()).err());
        self.watch(None, None, run)
    }

    fn tell(&mut self, line: &str, share: f64) {
        let told = Python::attach(|py| {
            py.check_signals().and_then(|()| self.show.call1(py, (line, share)).map(drop))
        });
        self.interruption = self.interruption.take().or(told.err());
    }
}

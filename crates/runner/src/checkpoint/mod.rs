//! A journal of tallies. To resume, the estimator runs again and its rounds are answered from here.

mod frames;

use std::collections::VecDeque;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use frames::Frames;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::packing::{pack, unpack};
use crate::report::Table;
use crate::{Error, Job, OutputFile, Report, VERSION};

/// Raised whenever a seed gives other blocks or tallies than before. Those of two versions are never mixed.
pub(crate) const SAMPLER: u32 = 1;
/// Saves come at a fiftieth of the time so far, within these limits, and never take over 1/400 of the time.
const INTERVAL: [Duration; 2] = [Duration::from_millis(20), Duration::from_secs(5)];
const RESTS_A_SAVE: u32 = 400;
/// A byte takes some nanoseconds to save, so this keeps a first large save under 1% of the time.
const NANOSECONDS_A_BYTE: u64 = 1000;
/// The file is written afresh, without what later saves have outdated, once it has doubled and grown by this.
const GROWTH: u64 = 32 << 20;

/// The merged tally of the first blocks of a round.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub stage: u64,
    /// The blocks of the round, and how many of them are done.
    pub blocks: u64,
    pub done: u64,
    #[serde(with = "serde_bytes")]
    pub tally: Vec<u8>,
    /// The replicas after the round; empty if it has none, or if a later record has them.
    #[serde(with = "serde_bytes")]
    pub replicas: Vec<u8>,
    /// Whether the replicas are of use only until those of the next round are known.
    pub relayed: bool,
}

/// The first frame, as JSON.
#[derive(Serialize, Deserialize)]
struct Header {
    version: String,
    sampler: u32,
    seed: u64,
    job: Table,
    input_digest: Option<String>,
}

/// Each later frame.
#[derive(Serialize, Deserialize)]
enum Save {
    /// More records, and the bytes of samples that had been written with them.
    Rounds(Vec<Record>, u64),
    /// The report as JSON, and the length and the time of the file that the job wrote.
    Finished(String, Option<(u64, SystemTime)>),
}

/// A checkpoint that fits its job, as far as can be told without the input. Nothing has been written yet.
pub(crate) struct Claim {
    path: PathBuf,
    found: Option<(Frames, Header, Vec<Vec<u8>>)>,
}

impl Claim {
    pub fn new(path: &Path, job: &Job) -> Result<Self, Error> {
        let Some((file, frames)) = Frames::open(path)?.filter(|(_, frames)| !frames.is_empty()) else {
            return OutputFile::create(path).map(|_| Self { path: path.to_owned(), found: None });
        };
        let header: Header =
            serde_json::from_slice(&frames[0]).map_err(|_| refusal(path, "its header cannot be read"))?;
        let mut own = job.identity();
        own.extend(job.options.seed.map(|seed| ("seed".into(), seed.into())));
        let theirs =
            |key: &str| if key == "seed" { Some(header.seed.into()) } else { header.job.get(key).cloned() };
        if let Some(key) =
            own.keys().chain(header.job.keys()).find(|&key| own.get(key).cloned() != theirs(key))
        {
            let value = theirs(key).map_or("not given".into(), |value| value.to_string());
            return Err(refusal(path, &format!("it is of another job, whose `{key}` is {value}")));
        }
        Ok(Self { path: path.to_owned(), found: Some((file, header, frames)) })
    }

    pub fn seed(&self) -> Option<u64> {
        self.found.as_ref().map(|(_, header, _)| header.seed)
    }

    /// Takes the checkpoint over for `job`, which has its seed by now.
    pub fn open(self, job: &Job, input_digest: Option<String>) -> Result<Checkpoint, Error> {
        let (path, seed) = (&self.path, job.options.seed.unwrap_or_default());
        let header =
            Header { version: VERSION.into(), sampler: SAMPLER, seed, job: job.identity(), input_digest };
        let header_frame = serde_json::to_vec(&header).expect("a header is plain data");
        // Beside the output, so that it can be renamed, and under a name that no other job has.
        let rows_path = job.output_path().map(|output| {
            let hash = xxh3_64(
                &serde_json::to_vec(&(SAMPLER, seed, &header.job, &header.input_digest)).expect("plain data"),
            );
            let output = fs::canonicalize(output).unwrap_or(output.to_owned());
            output.with_file_name(format!(
                ".{}.{hash:016x}.part",
                output.file_name().unwrap_or_default().display()
            ))
        });
        let (mut journal, rows_kept) =
            (Journal::default(), rows_path.as_ref().and_then(stamp).map_or(0, |stamp| stamp.0));
        let file = match self.found {
            Some((_, found, _)) if found.input_digest != header.input_digest => {
                return Err(refusal(path, "it is of another input"));
            }
            Some((mut file, found, frames)) if found.sampler == SAMPLER => {
                let usable = frames[1..].iter().take_while(|frame| journal.read(frame, rows_kept)).count();
                file.keep(&frames[..=usable]).map_err(Error::system(path.display()))?;
                file
            }
            Some((_, found, _)) => {
                return Err(refusal(
                    path,
                    &format!(
                        "it is of montecount {}, in which its seed {seed} gives other samples",
                        found.version
                    ),
                ));
            }
            None => Frames::create(path, &[&header_frame])?,
        };
        let (now, output) = (Instant::now(), job.output_path().and_then(stamp));
        Ok(Checkpoint {
            finished: journal
                .finished
                .filter(|(_, written)| *written == output)
                .and_then(|(report, _)| serde_json::from_str(&report).ok()),
            resumed: !journal.records.is_empty(),
            known: journal.records.into(),
            pending: Vec::new(),
            rows: (rows_path, None, journal.rows),
            fresh_length: file.length,
            file,
            header_frame,
            began: now,
            due: now + INTERVAL[0],
            spent: Duration::ZERO,
            cost: Duration::ZERO,
        })
    }
}

fn refusal(path: &Path, cause: &str) -> Error {
    Error::Invalid(format!(
        "the checkpoint {} is left as it is: {cause}; delete it or give another file",
        path.display()
    ))
}

fn stamp(path: impl AsRef<Path>) -> Option<(u64, SystemTime)> {
    fs::metadata(path).and_then(|facts| Ok((facts.len(), facts.modified()?))).ok()
}

/// What some saves amount to.
#[derive(Default)]
struct Journal {
    records: Vec<Record>,
    rows: u64,
    finished: Option<(String, Option<(u64, SystemTime)>)>,
}

impl Journal {
    /// Takes in a save, unless it counts on more bytes of samples than `rows_kept`.
    fn read(&mut self, frame: &[u8], rows_kept: u64) -> bool {
        match unpack(frame) {
            Some(Save::Rounds(records, rows)) if rows <= rows_kept => {
                for record in records {
                    self.records.pop_if(|last| last.stage == record.stage);
                    self.records
                        .last_mut()
                        .into_iter()
                        .filter(|last| last.relayed)
                        .for_each(|last| last.replicas = Vec::new());
                    self.records.push(record);
                }
                self.rows = rows;
            }
            Some(Save::Finished(report, output)) => self.finished = Some((report, output)),
            _ => return false,
        }
        true
    }
}

/// A checkpoint in use.
pub(crate) struct Checkpoint {
    file: Frames,
    header_frame: Vec<u8>,
    /// Its length when it last had nothing outdated.
    fresh_length: u64,
    known: VecDeque<Record>,
    pending: Vec<Record>,
    /// The file in which samples grow: its path, its handle once it is open, and its length at the last save.
    rows: (Option<PathBuf>, Option<File>, u64),
    began: Instant,
    due: Instant,
    /// The time that has gone into the pending records.
    spent: Duration,
    /// All the time that saves have taken.
    pub cost: Duration,
    /// The report, if the job was finished before and its output is still there.
    pub finished: Option<Value>,
    /// Whether it had some of the job's rounds.
    pub resumed: bool,
}

impl Checkpoint {
    pub fn recall(&mut self, stage: u64) -> Option<Record> {
        self.known.pop_front_if(|record| record.stage == stage)
    }

    /// The error for a record that does not fit its round.
    pub fn mismatch(&self) -> Error {
        refusal(self.file.path(), "its rounds are not those of this job")
    }

    /// The output at `path` with the samples that have been saved, and how many bytes those are.
    pub fn rows(&mut self, path: &Path) -> Result<(OutputFile, u64), Error> {
        let (output, handle) = OutputFile::resume(path, self.rows.0.as_deref().unwrap_or(path), self.rows.2)?;
        self.rows.1 = Some(handle);
        Ok((output, self.rows.2))
    }

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }

    /// The same for a save of many `bytes`, which also waits until it is small beside the time so far.
    pub fn is_due_for(&mut self, bytes: impl FnOnce() -> usize) -> bool {
        if self.is_due() {
            self.due = self.due.max(self.began + Duration::from_nanos(bytes() as u64 * NANOSECONDS_A_BYTE));
        }
        self.is_due()
    }

    /// Keeps a record for the next save.
    pub fn note(&mut self, record: impl FnOnce() -> Record) {
        let began = Instant::now();
        self.pending.push(record());
        self.spent += began.elapsed();
    }

    /// Appends the pending records and this further one. Their samples must have been flushed.
    pub fn save(&mut self, record: impl FnOnce() -> Option<Record>) -> Result<(), Error> {
        let began = Instant::now();
        self.pending.extend(record());
        if self.pending.is_empty() {
            return Ok(());
        }
        if let Some(rows) = &self.rows.1 {
            self.rows.2 = rows.metadata().map_err(self.failed())?.len();
        }
        let save = Save::Rounds(std::mem::take(&mut self.pending), self.rows.2);
        self.file.append(&pack(&save)).map_err(self.failed())?;
        if self.file.length > 2 * self.fresh_length + GROWTH {
            let (frames, mut journal) = (self.file.read().map_err(self.failed())?, Journal::default());
            frames.iter().skip(1).for_each(|frame| _ = journal.read(frame, u64::MAX));
            self.replace(&Save::Rounds(journal.records, journal.rows))?;
        }
        let cost = began.elapsed() + std::mem::take(&mut self.spent);
        let rest = cost * RESTS_A_SAVE;
        self.cost += cost;
        self.due = Instant::now() + rest.max((self.began.elapsed() / 50).clamp(INTERVAL[0], INTERVAL[1]));
        Ok(())
    }

    /// Keeps the report in place of the tallies, so that running again gives it at once.
    pub fn finish(mut self, report: &Report, output: Option<&Path>) -> Result<(), Error> {
        let save = Save::Finished(report.clone().into_json().to_string(), output.and_then(stamp));
        if self.rows.2 > 0 || self.file.length > 1 << 16 {
            self.replace(&save)
        } else {
            self.file.append(&pack(&save)).map_err(self.failed())
        }
    }

    fn replace(&mut self, save: &Save) -> Result<(), Error> {
        self.file = Frames::create(self.file.path(), &[&self.header_frame, &pack(save)])?;
        self.fresh_length = self.file.length;
        Ok(())
    }

    fn failed(&self) -> impl FnOnce(std::io::Error) -> Error + use<> {
        Error::system(format!(
            "the checkpoint {} keeps its last save, and cannot take more",
            self.file.path().display()
        ))
    }
}

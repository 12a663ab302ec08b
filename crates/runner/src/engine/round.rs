//! The one way in which rounds are run: from the checkpoint, on threads, and on other ranks.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use crossbeam::queue::SegQueue;
use montecount_blocks::{Block, Done, Portable, Round, Tally};
use montecount_rng_streams::Stream;
use serde::{Deserialize, Serialize};

use super::pool::{Crew, in_order};
use super::{Engine, StopPoint};
use crate::checkpoint::{Checkpoint, Record};
use crate::packing::{pack, unpack};
use crate::ranks::Dealer;

/// A round with less counted work is over before another thread would wake.
const WORK_WORTH_SHARING: f64 = 2e5;
/// Blocks that each thread may run ahead of the slowest: tallies are small, and output is not.
const WINDOW_A_THREAD: [u64; 2] = [64, 6];

/// All that a block gives.
#[derive(Serialize, Deserialize)]
struct Yield<T> {
    tally: T,
    #[serde(with = "serde_bytes")]
    output: Vec<u8>,
    /// Its replicas, if they were advanced on another rank.
    #[serde(with = "serde_bytes")]
    replicas: Vec<u8>,
    /// Its rank and thread.
    worker: [u32; 2],
    nanoseconds: u64,
}

fn lock<'a, R>(cell: &'a Mutex<R>) -> MutexGuard<'a, R> {
    cell.lock().expect("one block has it")
}

impl Engine<'_> {
    /// Block i gets `replicas[i]`, if there are any. A round with a `sink` hands on its blocks' output.
    pub(super) fn run_round<S, R: Portable, T: Tally>(
        &mut self,
        round: Round,
        (replicas, mut sink): (&mut [R], Option<&mut dyn Write>),
        scratch: impl Fn() -> S + Sync,
        run: impl Fn(&mut S, Option<&mut R>, &mut Block, &mut Vec<u8>) -> T + Sync,
    ) -> io::Result<Done<T>> {
        let (seed, stage, began) = (self.seed, self.stage, Instant::now());
        self.stage += 1;
        if self.stopped.is_some() {
            return Ok(Done { tally: T::default(), stopped: true });
        }
        self.watch.begin(&round);
        let end = self
            .replayed_stop
            .filter(|stop| stop.stage == stage)
            .map_or(round.blocks, |stop| stop.blocks.min(round.blocks));
        let (mut tally, mut blocks, mut restored) = (T::default(), 0, false);
        if let Some(record) = self.checkpoint.as_mut().and_then(|checkpoint| checkpoint.recall(stage)) {
            match restore(&record, &round, replicas) {
                Some(known) => (tally, blocks, restored) = (known, record.done, !record.replicas.is_empty()),
                None => self.fail(self.checkpoint.as_ref().map(|checkpoint| checkpoint.mismatch())),
            }
            self.watch.skip(blocks as f64 * round.work / round.blocks.max(1) as f64);
        }

        let (first, has_replicas, writes) = (blocks, !replicas.is_empty(), sink.is_some());
        // The estimator may look at advanced replicas after each round, and at relayed ones never. So those are
        // gathered only for a save.
        let relayed = has_replicas && writes;
        // Before the first relay they may be empty, and say nothing of their size.
        let has_begun = std::mem::replace(&mut self.relaying, relayed);
        let is_due =
            |checkpoint: &mut Checkpoint| checkpoint.is_due_for(|| pack(&replicas[0]).len() * replicas.len());
        let gathers = has_replicas && (!relayed || has_begun && self.checkpoint.as_mut().is_some_and(is_due));
        let returns_replicas = AtomicBool::new(false);
        let shared = round.work >= WORK_WORTH_SHARING && end > first + 1;
        let (rank, pool_size) = (self.ranks.map_or(0, |ranks| ranks.rank()), self.threads());
        let Self { halt, watch, checkpoint, profile, ranks, .. } = self;
        let crew = Crew {
            threads: if shared { pool_size.min((end - first).min(1 << 20) as usize) } else { 1 },
            pool_size,
            halted: &|| halt.is_due(),
            poll: &|| super::poll(halt, watch, *ranks),
        };
        // Buffers go round, since fresh pages cost more than filling them.
        let (cells, spare) = (Vec::from_iter(replicas.iter_mut().map(Mutex::new)), SegQueue::new());
        let run = |scratch: &mut S, index: u64, thread: u32, cancelled: &dyn Fn() -> bool| {
            let (began, mut output, mut own) =
                (Instant::now(), spare.pop().unwrap_or_default(), cells.get(index as usize).map(lock));
            let block = &mut Block { index, stream: Stream::new(seed, stage, index), cancelled };
            let tally = run(scratch, own.as_mut().map(|own| &mut ***own), block, &mut output);
            let replicas = own
                .filter(|_| returns_replicas.load(Ordering::Relaxed))
                .map(|own| pack(&*own))
                .unwrap_or_default();
            (
                index,
                Yield {
                    tally,
                    output,
                    replicas,
                    worker: [rank as u32, thread],
                    nanoseconds: began.elapsed().as_nanos() as u64,
                },
            )
        };
        let recycle = |mut output: Vec<u8>| {
            if output.capacity() > 0 {
                output.clear();
                spare.push(output);
            }
        };

        if let Some(ranks) = ranks.filter(|_| rank > 0) {
            let ending = crew.at_desk(scratch, run, |desk| {
                ranks.serve(desk, crew.poll, &returns_replicas, |(_, done)| recycle(done.output))
            });
            drop(cells);
            let known = ending.and_then(|record| Some((restore(&record, &round, replicas)?, record.done)));
            self.stopped = known.as_ref().is_none_or(|known| known.1 < round.blocks).then(StopPoint::default);
            return Ok(Done {
                tally: known.map(|known| known.0).unwrap_or_default(),
                stopped: self.stopped.is_some(),
            });
        }

        let mut dealer = ranks.filter(|_| shared || relayed).map(Dealer::new);
        dealer.iter_mut().filter(|_| relayed).for_each(|dealer| dealer.deal_in_turn(first..end, gathers));
        let is_undealt = dealer.as_ref().map(Dealer::is_undealt);
        let workers = dealer.as_ref().map_or(crew.threads, Dealer::threads);
        let record = |done: u64, tally: &T| Record {
            stage,
            blocks: round.blocks,
            done,
            tally: pack(tally),
            replicas: Vec::new(),
            relayed: false,
        };
        let (mut written, mut saved) = (Ok(()), Ok(()));
        let take = |(index, done): (u64, Yield<T>)| {
            written = sink.as_mut().map_or(Ok(()), |sink| sink.write_all(&done.output));
            if written.is_ok() {
                if done.worker[0] == 0 {
                    recycle(done.output);
                } else if let Some(cell) = cells.get(index as usize).filter(|_| gathers) {
                    **lock(cell) = unpack(&done.replicas).expect("all ranks run the same job");
                }
                tally.merge(done.tally);
                blocks += 1;
                watch.block_done(round.work / round.blocks as f64);
                profile
                    .iter_mut()
                    .for_each(|profile| profile.block(round.phase, done.worker, done.nanoseconds));
                // Replicas are in a known state only between rounds.
                if let Some(checkpoint) =
                    checkpoint.as_mut().filter(|checkpoint| !has_replicas && checkpoint.is_due())
                {
                    written = sink.as_mut().map_or(Ok(()), |sink| sink.flush());
                    saved = if written.is_ok() {
                        checkpoint.save(|| Some(record(blocks, &tally)))
                    } else {
                        Ok(())
                    };
                }
            }
            if written.is_ok() && saved.is_ok() {
                return ControlFlow::Continue(());
            }
            halt.latch();
            ControlFlow::Break(())
        };
        let window = if has_replicas { end } else { WINDOW_A_THREAD[usize::from(writes)] * workers as u64 };
        crew.at_desk(scratch, run, |desk| {
            let trade = dealer.as_mut().map(|dealer| |tickets: &_| dealer.trade(tickets));
            in_order(
                desk,
                (first..end, window, |block| is_undealt.as_ref().is_none_or(|is| is(block))),
                crew.poll,
                trade,
                take,
            );
        });
        drop(cells);

        let stopped = blocks < round.blocks;
        if let Some(checkpoint) = checkpoint.as_mut().filter(|_| written.is_ok() && saved.is_ok()) {
            written = sink.as_mut().map_or(Ok(()), |sink| sink.flush());
            let is_known = written.is_ok() && !(has_replicas && stopped);
            if blocks > first && is_known {
                checkpoint.note(|| Record {
                    replicas: if gathers { pack(&replicas) } else { Vec::new() },
                    relayed,
                    ..record(blocks, &tally)
                });
            }
            let saves =
                if relayed { is_known && gathers && blocks > first } else { stopped || checkpoint.is_due() };
            if saves && written.is_ok() {
                saved = checkpoint.save(|| None);
            }
        }
        if let Some(ranks) = ranks {
            dealer.into_iter().for_each(Dealer::recall);
            let replicas =
                if restored || has_replicas && !relayed && !stopped { pack(&replicas) } else { Vec::new() };
            ranks.end_round(Record { replicas, ..record(blocks, &tally) });
        }
        profile.iter_mut().for_each(|profile| profile.round(round.phase, began, shared));
        self.stopped = stopped.then_some(StopPoint { stage, blocks, polls: self.polls });
        self.fail(saved.err());
        written.map(|()| Done { tally, stopped })
    }
}

/// The tally of a record of this round. Sets the replicas too, if it has them.
fn restore<R: Portable, T: Tally>(record: &Record, round: &Round, replicas: &mut [R]) -> Option<T> {
    if !record.replicas.is_empty() {
        replicas.iter_mut().zip(unpack::<Vec<R>>(&record.replicas)?).for_each(|(own, known)| *own = known);
    }
    unpack(&record.tally).filter(|_| record.blocks == round.blocks)
}

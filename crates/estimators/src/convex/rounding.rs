//! Rounds (preconditions) a body: finds coordinates in which a walk mixes fast, and measures how fast.
//!
//! Two kinds are tried. Taking the slacks of some facets as coordinates makes boxes, simplices and transport
//! polytopes sparse, however they were rotated, and coordinate steps are then very cheap. Otherwise the body
//! is brought to isotropic position with the covariance of its own samples.

use montecount_blocks::{Block, Executor, Moments, Round, interrupt, memory};
use montecount_chains::convex::{Affine, Billiard, CoordinateWalk, Group, HitAndRun, REPLICAS, Walker};
use montecount_methods::Obstacle;
use montecount_rng_streams::simd::vectorized;

use super::frame::{Frame, add_multiple, dot, largest};
use super::{Body, WalkKind};
use montecount_methods::Shortfall;

/// A body with this many facets for each dimension is likely to be round, so that coordinate steps mix well.
const MANY_FACETS: f64 = 8.0;
/// The share of a billiard walk's flights that may end beyond a wall which it ignores.
const MAX_REJECTED: f64 = 0.01;
/// A trial of the coordinate walk needs windows of up to this length to tell anything.
const MIN_TRIAL_WINDOW: f64 = 80.0;
const GROUPS: usize = 4;
const FIRST_WINDOW: u64 = 8;
const MAX_WINDOW: u64 = 1 << 14;
/// A window must span this many autocorrelation times (the walk's `memory`) to measure that time.
const WINDOWS_PER_MEMORY: f64 = 5.0;
/// The most points that a replica gives towards a covariance, in one window.
const POINTS_PER_WINDOW: u64 = 256;

/// A body in coordinates that suit a walk.
pub(super) struct Rounded {
    pub frame: Frame,
    pub slacks: Affine,
    pub kind: WalkKind,
    /// The rows that the walk has come near.
    walls: Vec<usize>,
    /// The autocorrelation time of the slowest slack, in steps.
    pub memory: f64,
    /// The standard deviation of |y|².
    pub radial_spread: f64,
}

impl Rounded {
    pub fn new(executor: &mut impl Executor, body: &Body, kind: Option<WalkKind>) -> Result<Self, Shortfall> {
        executor.interruptible(|executor| Self::find(executor, body, kind)).unwrap_or(Err(Shortfall::Stopped))
    }

    fn find(executor: &mut impl Executor, body: &Body, kind: Option<WalkKind>) -> Result<Self, Shortfall> {
        let (rows, dimension) = (body.frame.rows as f64, body.dimension() as f64);
        // A billiard walk mixes in about three flights.
        let billiard_work = 3.0 * Billiard::rough_work(body.frame.rows, body.dimension());
        let slacks = body.frame.slacks(body.noise);
        let is_sparse = slacks.rows.items().len() as f64 <= (rows * dimension / 8.0).max(2.0 * rows);
        if matches!(kind, None | Some(WalkKind::Coordinate)) && (is_sparse || rows < MANY_FACETS * dimension)
        {
            // The longest window for which a coordinate walk is still the better. Windows double, so the last may be
            // twice what is needed.
            let longest = 2.0 * WINDOWS_PER_MEMORY * billiard_work / CoordinateWalk::new(&slacks).work();
            if is_sparse || longest >= MIN_TRIAL_WINDOW {
                match settle(
                    executor,
                    body.frame.clone(),
                    WalkKind::Coordinate,
                    body.noise,
                    longest.max(MIN_TRIAL_WINDOW) as u64,
                    false,
                ) {
                    Err(Shortfall::OutOfReach(_)) => {}
                    outcome => return outcome,
                }
            }
        }
        let mut frame = body.frame.clone();
        frame.make_isotropic();
        // The spread of a cube or a simplex about its analytic centre.
        (0..frame.dimension())
            .for_each(|axis| frame.scale_axis(axis, (rows / dimension).sqrt().min(4.0) * 0.7));
        let has_room = frame.rows <= Billiard::MAX_WALLS;
        if kind == Some(WalkKind::Billiard) && !has_room {
            return Err(Shortfall::OutOfReach(Obstacle::TooManyWalls(Billiard::MAX_WALLS)));
        }
        let first = if has_room && rows < MANY_FACETS * dimension {
            WalkKind::Billiard
        } else {
            WalkKind::Coordinate
        };
        let rounded = settle(executor, frame, first, 0.0, MAX_WINDOW, true)?;
        let is_slow = has_room && rounded.memory * rounded.walker().work() > 2.0 * billiard_work;
        match kind.or(is_slow.then_some(WalkKind::Billiard)) {
            Some(kind) if kind != first => settle(executor, rounded.frame, kind, 0.0, MAX_WINDOW, false),
            _ => Ok(rounded),
        }
    }

    pub fn walker(&self) -> Box<dyn Walker + '_> {
        walker(&self.slacks, &self.walls, self.kind)
    }
}

fn walker<'a>(slacks: &'a Affine, walls: &[usize], kind: WalkKind) -> Box<dyn Walker + 'a> {
    match kind {
        WalkKind::Coordinate => Box::new(CoordinateWalk::new(slacks)),
        WalkKind::HitAndRun => Box::new(HitAndRun::new(slacks)),
        WalkKind::Billiard => Box::new(Billiard::new(slacks, walls)),
    }
}

/// All rows but the least likely to be crossed, whose `chances` together are small.
fn likely_walls(chances: Vec<f64>) -> Vec<usize> {
    let (mut walls, mut ignored) = (Vec::from_iter(0..chances.len()), 0.0);
    walls.sort_by(|&a, &b| chances[a].total_cmp(&chances[b]));
    walls.retain(|&row| {
        ignored += chances[row];
        ignored > MAX_REJECTED
    });
    walls.sort_unstable();
    walls
}

/// What a group saw in a window.
#[derive(serde::Serialize, serde::Deserialize)]
struct Seen {
    /// For each slack, and last for |y|²: all values, and the replicas' averages.
    observables: Vec<[Moments; 2]>,
    /// The minimum of each slack.
    nearest: Vec<f64>,
    /// For each coordinate, its values at some of the steps.
    points: Vec<Vec<f64>>,
}

fn watch(walker: &dyn Walker, group: &mut Group, window: u64, block: &mut Block) -> Seen {
    let (mut sums, mut points) =
        (vec![[[0.0; REPLICAS]; 2]; group.slacks.len() + 1], vec![Vec::new(); group.points.len()]);
    let mut nearest = vec![f64::MAX; group.slacks.len()];
    for pass in (0..window).take_while(|_| !(block.cancelled)()) {
        (0..walker.steps_per_pass()).for_each(|_| walker.step(group, 0.0, &mut block.stream));
        for ([sum, squares], values) in
            sums.iter_mut().zip(group.slacks.iter().chain([&group.squared_norms()]))
        {
            for (replica, value) in values.iter().enumerate() {
                (sum[replica], squares[replica]) = (sum[replica] + value, squares[replica] + value * value);
            }
        }
        nearest
            .iter_mut()
            .zip(&group.slacks)
            .for_each(|(nearest, slack)| *nearest = slack.iter().copied().fold(*nearest, f64::min));
        if pass.is_multiple_of(window.div_ceil(POINTS_PER_WINDOW)) {
            points.iter_mut().zip(&group.points).for_each(|(points, values)| points.extend(values));
        }
    }
    let observable = |[sum, squares]: &[[f64; REPLICAS]; 2]| {
        let all =
            Moments { count: window * REPLICAS as u64, sum: sum.iter().sum(), squares: squares.iter().sum() };
        [all, sum.iter().map(|sum| sum / window as f64).collect()]
    };
    Seen { observables: sums.iter().map(observable).collect(), nearest, points }
}

/// Runs replicas through growing windows, and after each centres and rescales the frame by their samples,
/// until they decorrelate well within a window. If `turned`, the axes are rotated as well as scaled.
fn settle(
    executor: &mut impl Executor,
    mut frame: Frame,
    kind: WalkKind,
    noise: f64,
    longest: u64,
    turned: bool,
) -> Result<Rounded, Shortfall> {
    let (mut points, mut window) = (vec![vec![[0.0; REPLICAS]; frame.dimension()]; GROUPS], FIRST_WINDOW);
    for round in 0.. {
        memory::require::<[[f64; REPLICAS]; 3 * GROUPS]>(
            frame.origin.len() + frame.dimension() * window.min(POINTS_PER_WINDOW) as usize,
        );
        let slacks = frame.slacks(noise);
        let (walker, mut groups) = (
            walker(&slacks, &Vec::from_iter(0..frame.rows), kind),
            Vec::from_iter(points.drain(..).map(|points| Group::new(&slacks, points))),
        );
        let work = (GROUPS as u64 * window * walker.steps_per_pass()) as f64 * walker.work();
        let done = executor.advance(
            Round { phase: "rounding", blocks: GROUPS as u64, work },
            &mut groups,
            |group, block| vec![watch(&*walker, group, window, block)],
        );
        if done.stopped {
            return Err(Shortfall::Stopped);
        }
        let pooled = |observable: usize, part: usize| {
            done.tally.iter().map(|seen| seen.observables[observable][part]).sum::<Moments>()
        };
        // Slacks that hardly vary are far walls, whose spread is lost in rounding.
        let varying = (0..=frame.rows).filter(|&observable| {
            pooled(observable, 0).variance() > 1e-10 * pooled(observable, 0).mean().powi(2)
        });
        let memories: Vec<f64> = varying
            .map(|observable| {
                window as f64 * pooled(observable, 1).variance() / pooled(observable, 0).variance()
            })
            .collect();
        let memory = largest(memories.iter().copied()).max(1.0);
        let samples = (0..frame.dimension())
            .map(|axis| done.tally.iter().flat_map(|seen| seen.points[axis].iter().copied()).collect())
            .collect();
        let independent = (GROUPS * REPLICAS) as f64
            * (window as f64 / (memories.iter().sum::<f64>() / memories.len() as f64).max(1.0))
                .min(POINTS_PER_WINDOW as f64);
        points = groups.into_iter().map(|group| group.points).collect();
        let (change, before) =
            (reshape(&mut frame, &mut points, samples, independent, turned), pooled(slacks.offsets.len(), 0));
        if round > 0 && change < 1.0 && !memories.is_empty() && window as f64 >= WINDOWS_PER_MEMORY * memory {
            // The chance of crossing a wall, if the tail of its slack is no heavier than an exponential one.
            let chance = |row: usize| {
                let nearest = done.tally.iter().map(|seen| seen.nearest[row]).fold(f64::MAX, f64::min);
                let deviations = nearest / pooled(row, 0).variance().max(0.0).sqrt();
                if deviations > 0.5 { libm::exp(-deviations) / independent } else { 1.0 }
            };
            let walls = likely_walls((0..frame.rows).map(chance).collect());
            let radial_spread = before.variance().sqrt() * frame.dimension() as f64 / before.mean();
            return Ok(Rounded {
                slacks: frame.slacks(noise),
                frame,
                kind,
                walls,
                memory: memory * walker.steps_per_pass() as f64,
                radial_spread,
            });
        }
        // A frame that is still changing fast gains more from another round than from a longer one.
        window *= if round > 0 && change < 1.0 || round % 4 == 3 { 2 } else { 1 };
        if window > longest.max(4 * FIRST_WINDOW) {
            break;
        }
    }
    Err(Shortfall::OutOfReach(Obstacle::Other("the walk does not mix in this body, even after rounding")))
}

/// Moves the origin to the mean of `samples`, and makes their covariance nearly the identity. The covariance
/// is shrunk to suit the number of `independent` samples. Returns the change, relative to sampling noise.
fn reshape(
    frame: &mut Frame,
    points: &mut [Vec<[f64; REPLICAS]>],
    mut samples: Vec<Vec<f64>>,
    independent: f64,
    turned: bool,
) -> f64 {
    let (dimension, count) = (frame.dimension(), samples[0].len() as f64);
    let means: Vec<f64> = samples.iter().map(|values| values.iter().sum::<f64>() / count).collect();
    samples
        .iter_mut()
        .zip(&means)
        .for_each(|(values, mean)| values.iter_mut().for_each(|value| *value -= mean));
    let mut lower: Vec<Vec<f64>> = Vec::new();
    vectorized(
        #[inline(always)]
        || {
            for row in 0..dimension {
                interrupt::tick(count as usize * if turned { row } else { 1 } / 8);
                lower.push(vec![0.0; row + 1]);
                for column in if turned { 0 } else { row }..=row {
                    lower[row][column] = dot(&samples[row], &samples[column]) / count;
                }
            }
        },
    );
    // Ledoit and Wolf: shrink towards a sphere by the share of the difference that is noise.
    let size = (lower.iter().map(|row| row[row.len() - 1]).sum::<f64>() / dimension as f64).max(1e-6);
    let off_sphere =
        |row: &Vec<f64>| 2.0 * dot(&row[..row.len() - 1], row) + (row[row.len() - 1] - size).powi(2);
    let difference = lower.iter().map(off_sphere).sum::<f64>() / (size * size * dimension as f64);
    let noise = (4.0 + if turned { dimension as f64 } else { 0.0 }) / independent;
    let shrinkage = (noise / difference).clamp(1e-3, 1.0);
    for row in 0..dimension {
        interrupt::tick(row * if turned { row } else { 1 } / 8);
        let (earlier, [own, ..]) = lower.split_at_mut(row) else { break };
        for (column, earlier) in earlier.iter().enumerate().filter(|_| turned) {
            own[column] = ((1.0 - shrinkage) * own[column] - dot(&own[..column], earlier)) / earlier[column];
        }
        own[row] = ((1.0 - shrinkage) * own[row] + shrinkage * size - dot(&own[..row], own))
            .max(1e-3 * shrinkage * size)
            .sqrt();
    }
    frame.shift(&means);
    for axis in 0..dimension {
        interrupt::tick(dimension * frame.origin.len() / 8);
        frame.scale_axis(axis, lower[axis][axis]);
        let (own, later) = frame.axes[axis..].split_at_mut(1);
        later
            .iter()
            .zip(&lower[axis + 1..])
            .for_each(|(later, row)| add_multiple(&mut own[0], row[axis], later));
        for points in points.iter_mut() {
            let mut value = points[axis].map(|value| value - means[axis]);
            points[..axis]
                .iter()
                .zip(&lower[axis])
                .for_each(|(earlier, &entry)| add_multiple(&mut value, -entry, earlier));
            points[axis] = value.map(|value| value / lower[axis][axis]);
        }
    }
    (difference / (2.5 * noise + 0.05)).max(libm::log(size).abs() / 0.3)
}

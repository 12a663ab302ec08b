//! The billiard walk: a Gaussian velocity, followed for a random time and reflected at the facets (walls).
//!
//! Under a Gaussian density the particle oscillates about the origin, which is exact Hamiltonian Monte Carlo.
//! Measuring time as u = 2·tan(ωt/2)/ω, where ω² is the precision, avoids trigonometry. The code is
//! vectorised over walls, not replicas, since each replica hits a different wall. A trajectory (flight) is
//! computed in single precision, and accepted only if its end is inside the body in double precision.

use montecount_blocks::{interrupt, memory};
use montecount_rng_streams::Stream;
use montecount_rng_streams::simd::vectorized;

use super::{Affine, Group, REPLICAS, Walker, smaller};

/// The longest flight, in a body of unit standard deviation. Longer ones return to their start.
const MAX_FLIGHT: f64 = 3.5;
/// A flight with this many times the usual number of reflections is stuck in a corner, and is rejected.
const PATIENCE: usize = 30;
const WIDTH: usize = 16;

type Chunk = [f32; WIDTH];

/// The billiard walk in a polytope.
pub struct Billiard<'a> {
    slacks: &'a Affine,
    /// The rows that reflect, each with its reciprocal length.
    walls: Vec<(usize, f64)>,
    /// A particle's vectors start with this many chunks of per-wall values, followed by its coordinates.
    wall_chunks: usize,
    /// The slacks at the origin; 0 for coordinates.
    offsets: Vec<Chunk>,
    /// The vector of each axis, and that of each wall's unit normal.
    axes: Vec<Chunk>,
    normals: Vec<Chunk>,
}

#[inline(always)]
fn add_multiple(sum: &mut [Chunk], factor: f32, addend: &[Chunk]) {
    for (sum, &addend) in sum.iter_mut().zip(addend) {
        let mut total = *sum;
        (0..WIDTH).for_each(|lane| total[lane] += factor * addend[lane]);
        *sum = total;
    }
}

impl<'a> Billiard<'a> {
    /// The largest number of walls allowed, since the walk stores a number for each pair of them.
    pub const MAX_WALLS: usize = 8192;

    /// The walk in the bounded body in which `slacks` is not negative. Only the rows in `walls` reflect.
    /// Leaving out rows that are seldom hit saves time and adds no bias, because a flight that ends beyond
    /// one of them is rejected.
    pub fn new(slacks: &'a Affine, walls: &[usize]) -> Self {
        let scale = |row: usize| {
            slacks.rows[row].iter().map(|(_, entry)| entry * entry).sum::<f64>().sqrt().max(1e-15).recip()
        };
        let (walls, dimension) =
            (Vec::from_iter(walls.iter().map(|&row| (row, scale(row)))), slacks.dimension);
        let wall_chunks = walls.len().div_ceil(WIDTH);
        let length = wall_chunks + dimension.div_ceil(WIDTH);
        let [mut offsets, mut axes, mut normals] =
            [1, dimension, walls.len()].map(|count| memory::filled([0.0; WIDTH], count * length));
        offsets[..wall_chunks].fill([1.0; WIDTH]);
        (0..dimension).for_each(|axis| axes[axis * length + wall_chunks..].as_flattened_mut()[axis] = 1.0);
        for (wall, &(row, scale)) in walls.iter().enumerate() {
            offsets.as_flattened_mut()[wall] = (slacks.offsets[row] * scale) as f32;
            slacks.rows[row].iter().for_each(|&(axis, entry)| {
                axes[axis as usize * length..].as_flattened_mut()[wall] = (entry * scale) as f32
            });
        }
        vectorized(
            #[inline(always)]
            || {
                for (wall, normal) in normals.chunks_exact_mut(length).enumerate() {
                    interrupt::tick(axes.len());
                    axes.chunks_exact(length)
                        .for_each(|axis| add_multiple(normal, axis.as_flattened()[wall], axis));
                }
            },
        );
        Self { slacks, walls, wall_chunks, offsets, axes, normals }
    }

    /// Roughly the counted work of a step of a group, in a body of this size.
    pub fn rough_work(walls: usize, dimension: usize) -> f64 {
        (REPLICAS * (4 + dimension) * (40 + 2 * (walls + dimension))) as f64
    }

    fn usual_reflections(&self) -> usize {
        4 + self.slacks.dimension
    }

    /// The first wall that the particle will hit, and the reciprocal of the time until then.
    #[inline(always)]
    fn next_wall(&self, place: &[Chunk], velocity: &[Chunk], precision: f32) -> (usize, f32) {
        // As bits, positive floats order as integers do, and the others come below them.
        let (mut fastest, mut walls) = ([0i32; WIDTH], [0i32; WIDTH]);
        for (((slacks, rates), offsets), chunk) in
            place.iter().zip(velocity).zip(&self.offsets[..self.wall_chunks]).zip(0..)
        {
            let (mut approach, positive) =
                ([0.0; WIDTH], |value: f32, floor: f32| if value > floor { value } else { floor });
            if precision == 0.0 {
                (0..WIDTH).for_each(|lane| approach[lane] = -rates[lane]);
            } else {
                for lane in 0..WIDTH {
                    let discriminant = rates[lane] * rates[lane]
                        - precision * slacks[lane] * (2.0 * offsets[lane] - slacks[lane]);
                    let root = 0.5 * (positive(discriminant, 0.0).sqrt() - rates[lane]);
                    approach[lane] =
                        f32::from_bits(root.to_bits() & u32::from(discriminant > 0.0).wrapping_neg());
                }
            }
            for lane in 0..WIDTH {
                let haste = (approach[lane] / positive(slacks[lane], 1e-12)).to_bits() as i32;
                walls[lane] =
                    walls[lane].max((chunk * WIDTH as i32 + lane as i32) & -i32::from(haste > fastest[lane]));
                fastest[lane] = fastest[lane].max(haste);
            }
        }
        let haste = fastest.into_iter().fold(0, i32::max);
        let wall =
            (0..WIDTH).fold(0, |wall, lane| wall.max(walls[lane] & -i32::from(fastest[lane] == haste)));
        (wall as usize, f32::from_bits(haste as u32))
    }

    /// Moves the particle for the time `left`. Returns whether the flight was completed.
    #[inline(always)]
    fn fly(&self, place: &mut [Chunk], velocity: &mut [Chunk], precision: f32, mut left: f32) -> bool {
        for _ in 0..PATIENCE * self.usual_reflections() {
            let (wall, haste) = self.next_wall(place, velocity, precision);
            let (arrives, time) = (haste * left <= 1.0, haste.recip().min(left));
            if precision == 0.0 {
                add_multiple(place, time, velocity);
                left -= time;
            } else {
                let swing = 0.25 * precision * time * time;
                let (pull, push) = (2.0 * swing / (1.0 + swing), time / (1.0 + swing));
                for ((place, velocity), offsets) in place.iter_mut().zip(&mut *velocity).zip(&self.offsets) {
                    for lane in 0..WIDTH {
                        let away = place[lane] - offsets[lane];
                        place[lane] += push * velocity[lane] - pull * away;
                        velocity[lane] -= pull * velocity[lane] + precision * push * away;
                    }
                }
                left = (left - time) / (1.0 + 0.25 * precision * left * time);
            }
            if arrives {
                return true;
            }
            let rate = velocity.as_flattened()[wall];
            add_multiple(velocity, -2.0 * rate, &self.normals[wall * place.len()..]);
        }
        false
    }
}

impl Walker for Billiard<'_> {
    fn work(&self) -> f64 {
        (REPLICAS * self.usual_reflections() * (40 + 8 * self.offsets.len())
            + 4 * self.slacks.rows.items().len()) as f64
    }

    fn step(&self, group: &mut Group, precision: f64, stream: &mut Stream) {
        let (mut place, mut velocity, mut speeds) =
            (self.offsets.clone(), self.offsets.clone(), vec![0.0; group.points.len()]);
        // Under a Gaussian this stays below half an oscillation, where the time variable u diverges.
        let (longest, mut ends) = (MAX_FLIGHT / (1.0 + 1.6 * precision).sqrt(), group.points.clone());
        vectorized(
            #[inline(always)]
            || {
                for replica in 0..REPLICAS {
                    interrupt::tick(self.axes.len());
                    place.copy_from_slice(&self.offsets);
                    let (slacks, coordinates) =
                        place.as_flattened_mut().split_at_mut(WIDTH * self.wall_chunks);
                    slacks.iter_mut().zip(&self.walls).for_each(|(slack, &(row, scale))| {
                        *slack = (group.slacks[row][replica] * scale) as f32
                    });
                    coordinates
                        .iter_mut()
                        .zip(&group.points)
                        .for_each(|(place, coordinate)| *place = coordinate[replica] as f32);
                    stream.fill_normal(&mut speeds);
                    velocity.fill([0.0; WIDTH]);
                    for (axis, &speed) in self.axes.chunks_exact(place.len()).zip(&speeds) {
                        add_multiple(&mut velocity, speed, axis);
                    }
                    let (time, frequency) = (longest * (0.4 + 0.6 * stream.uniform()), precision.sqrt());
                    let time = if precision == 0.0 {
                        time
                    } else {
                        2.0 * libm::tan(frequency * time / 2.0) / frequency
                    };
                    if self.fly(&mut place, &mut velocity, precision as f32, time as f32) {
                        ends.iter_mut()
                            .zip(place[self.wall_chunks..].as_flattened())
                            .for_each(|(coordinate, &end)| coordinate[replica] = end.into());
                    }
                }
                let (before, mut lowest) =
                    (std::mem::replace(group, Group::new(self.slacks, ends)), [f64::MAX; REPLICAS]);
                for slack in &group.slacks {
                    (0..REPLICAS)
                        .for_each(|replica| lowest[replica] = smaller(lowest[replica], slack[replica]));
                }
                for replica in
                    (0..REPLICAS).filter(|&replica| lowest[replica] <= 0.0 || lowest[replica].is_nan())
                {
                    let values = group
                        .points
                        .iter_mut()
                        .zip(&before.points)
                        .chain(group.slacks.iter_mut().zip(&before.slacks));
                    values.for_each(|(value, before)| value[replica] = before[replica]);
                }
            },
        );
    }
}

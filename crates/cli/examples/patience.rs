//! The Monte Carlo principle: play a game many times, and count the wins.
//!
//! In clock patience 52 cards lie face down in 13 piles. Turn up a card of the kings' pile, then one of the
//! pile that its rank names, and so on. The game is won if all cards come up, and the chance of that is
//! exactly 1/13.

use std::time::Duration;

use montecount::estimators::{Goal, Trial};
use montecount::runner::Engine;
use montecount::streams::Stream;
use rand::seq::SliceRandom;

const KINGS: usize = 12;

fn wins(stream: &mut Stream) -> bool {
    let mut ranks: [usize; 52] = std::array::from_fn(|card| card / 4);
    ranks.shuffle(stream);
    let (mut turned, mut pile) = ([0; 13], KINGS);
    while turned[pile] < 4 {
        turned[pile] += 1;
        pile = ranks[4 * pile + turned[pile] - 1];
    }
    turned == [4; 13]
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let game = Trial::indicator(wins).takes(Duration::from_nanos(400));
    let answer = game.estimate(&mut Engine::new(7), &Goal::new(0.01, 0.001)?)?;
    let (lower, upper) = answer.lower.zip(answer.upper).ok_or("no interval")?;
    println!("{lower:.3} to {upper:.3} after {} games; 1/13 is {:.5}", answer.trials, 1.0 / 13.0);
    Ok(())
}

//! The library's side of `scripts/compare.py python`: the mean time of a count, from terms in memory.
//!
//! With `--serve` it reads a formula from each line of standard input, with a 0 after each term. It answers
//! an empty line with the seconds a call over the formulas before it.

use std::hint::black_box;
use std::io::stdin;
use std::time::Instant;

use montecount::estimators::{Goal, dnf};
use montecount::problems::formula::Formula;
use montecount::runner::Engine;

fn main() {
    let (mut formulas, goal) = (Vec::<Vec<Vec<i64>>>::new(), Goal::new(0.1, 0.05).unwrap());
    for line in
        std::env::args().any(|argument| argument == "--serve").then(|| stdin().lines()).into_iter().flatten()
    {
        let numbers: Vec<i64> = line.unwrap().split_whitespace().map(|word| word.parse().unwrap()).collect();
        if !numbers.is_empty() {
            formulas.push(
                numbers[..numbers.len() - 1].split(|&number| number == 0).map(<[i64]>::to_vec).collect(),
            );
            continue;
        }
        let began = Instant::now();
        for (seed, terms) in (0..).zip(&formulas) {
            let formula = Formula::new(1000, terms.iter().map(|term| term.iter().copied())).unwrap();
            let formula = formula.with_probabilities(&[0.1; 1000]).unwrap();
            black_box(dnf::count(&mut Engine::new(seed), formula, dnf::Method::Auto, &goal));
        }
        println!("{}", began.elapsed().as_secs_f64() / std::mem::take(&mut formulas).len() as f64);
    }
}

//! One linear constraint.

use dashu_ratio::RBig;
use montecount_blocks::{Wide, interrupt, memory};

use super::number::{Number, exact_of_float, exact_of_text};

/// A row is scaled by a power of two if its largest number has a binary exponent beyond this.
const MAX_EXPONENT: i64 = 400;

/// b + a·x ≥ 0, or = 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// b.
    pub offset: f64,
    /// The entries of a that are not 0, with their variables in rising order.
    pub terms: Vec<(u32, f64)>,
    /// Whether it is declared to be an equality.
    pub is_equality: bool,
    /// Whether some of its numbers are decimals, which may have been rounded.
    pub has_decimals: bool,
    written: Option<Box<Written>>,
}

/// The numbers of a row that `f64` cannot stand for.
#[derive(Clone, Debug, PartialEq)]
struct Written {
    /// The offset and the terms, with a blank after each.
    words: String,
    /// The row is these numbers times 2^`shift`.
    shift: i64,
}

impl Row {
    /// The `terms` must be in order, and none may be 0.
    pub(super) fn new(offset: f64, terms: Vec<(u32, f64)>, is_equality: bool) -> Self {
        interrupt::tick(1 + terms.len());
        memory::require::<(u32, f64)>(4 + terms.len());
        let has_decimals = offset.fract() != 0.0 || terms.iter().any(|term| term.1.fract() != 0.0);
        // Adding 0 removes the sign of a negative zero, which would change the digest.
        Self { offset: offset + 0.0, terms, is_equality, has_decimals, written: None }
    }

    /// The inequality whose `numbers` are b and then all of a.
    pub(super) fn of_numbers(numbers: &[Number]) -> Self {
        interrupt::tick(numbers.len());
        let terms = (0..).zip(&numbers[1..]).filter(|(_, number)| number.value != Wide::ZERO);
        let kept = || [&numbers[0]].into_iter().chain(terms.clone().map(|(_, number)| number));
        let largest =
            kept().filter(|number| number.value != Wide::ZERO).map(|number| number.value.parts().1).max();
        let shift = largest.filter(|exponent| exponent.abs() > MAX_EXPONENT).map_or(0, |exponent| -exponent);
        let scaled = |number: &Number| (number.value * Wide::power_of_two(shift)).to_f64();
        let written = (shift != 0 || kept().any(|number| number.text.is_some())).then(|| {
            let word = |number: &Number| {
                number.text.clone().unwrap_or_else(|| format!("{:e}", number.value.to_f64()))
            };
            let words: String = kept().map(|number| word(number) + " ").collect();
            memory::require::<u8>(words.len());
            Box::new(Written { words, shift })
        });
        let terms = terms.clone().map(|(variable, number)| (variable, scaled(number))).collect();
        let has_decimals = kept().any(|number| number.is_decimal);
        Self { written, has_decimals, ..Self::new(scaled(&numbers[0]), terms, false) }
    }

    /// Its offset and then its terms, exactly as they were written. An `f64` stands for its shortest decimal.
    pub fn exact(&self) -> Vec<RBig> {
        interrupt::tick(16 * self.terms.len());
        let Some(Written { words, shift }) = self.written.as_deref() else {
            return self.numbers().map(exact_of_float).collect();
        };
        let power = RBig::from(2u8).pow(shift.unsigned_abs() as _);
        let scale = if *shift < 0 { RBig::ONE / power } else { power };
        words.split_whitespace().map(|word| exact_of_text(word) * &scale).collect()
    }

    /// Its offset and then its terms.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        [self.offset].into_iter().chain(self.terms.iter().map(|term| term.1))
    }

    /// Its offset and a coefficient for each of this many `variables`.
    pub(super) fn dense(&self, variables: usize) -> Vec<f64> {
        let mut values = vec![0.0; 1 + variables];
        values[0] = self.offset;
        self.terms.iter().for_each(|&(variable, entry)| values[1 + variable as usize] = entry);
        values
    }
}

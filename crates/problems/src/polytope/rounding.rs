//! How far the decimals of a polytope may be from the numbers that were meant.

use super::number::Decimal;
use super::row::Row;

/// Decimals with fewer digits were typed, not rounded.
const MIN_ROUNDED_DIGITS: usize = 5;
/// The relative error of a number that was computed in double precision.
const COMPUTED: f64 = 4.0 * f64::EPSILON;

/// The precision with which decimals were written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rounding {
    digits: usize,
    /// The power of ten of the last decimal place that any number has.
    last_place: i64,
}

impl Rounding {
    /// Numbers that are as good as double precision.
    pub(super) const DOUBLE: Self = Self { digits: 17, last_place: -400 };

    /// `None` if the rows have no decimal that looks rounded.
    pub(super) fn of(rows: &[Row]) -> Option<Self> {
        let (mut found, mut buffer) = (Self { digits: 0, last_place: 0 }, ryu::Buffer::new());
        let numbers = rows.iter().filter(|row| row.has_decimals).flat_map(Row::numbers);
        for number in numbers.filter(|number| number.fract() != 0.0) {
            let decimal = Decimal::parse(buffer.format_finite(number))?;
            found.digits = found.digits.max(decimal.significant_digits());
            found.last_place = found.last_place.min(decimal.last_place());
            if found.digits > 15 {
                return Some(Self::DOUBLE);
            }
        }
        (found.digits >= MIN_ROUNDED_DIGITS).then_some(found)
    }

    /// The most that `number` may be off. A writer keeps either a fixed number of digits or of decimal places.
    pub fn error(&self, number: f64) -> f64 {
        if number.fract() == 0.0 {
            return COMPUTED * number.abs();
        }
        let by_digits = libm::log10(number.abs()).floor() + 1.0 - self.digits as f64;
        (0.5 * libm::exp10(by_digits.max(self.last_place as f64))).max(COMPUTED * number.abs())
    }

    /// The relative error of a number that starts with the digit 1.
    pub fn relative_error(&self) -> f64 {
        let written = format!("5e-{}", self.digits).parse().unwrap_or(0.0);
        COMPUTED.max(written)
    }
}

//! Coefficients as they are written: whole numbers, decimals and fractions of any size.

use dashu_ratio::RBig;
use montecount_blocks::Wide;

use crate::text::standard_spelling;

const MAX_EXPONENT: i64 = 10_000;
/// A decimal of this many digits is the shortest one that gives its `f64`.
const DIGITS_OF_F64: usize = 15;

/// The digits of `whole`.`fraction` · 10^`exponent`.
pub(super) struct Decimal<'a> {
    is_negative: bool,
    whole: &'a str,
    fraction: &'a str,
    exponent: i64,
}

impl<'a> Decimal<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = digits.strip_prefix(['-', '+']).unwrap_or(digits);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let exponent = exponent.parse().ok().filter(|own| (-MAX_EXPONENT..=MAX_EXPONENT).contains(own))?;
        let decimal = Self {
            is_negative: digits.starts_with('-'),
            whole,
            fraction: fraction.trim_end_matches('0'),
            exponent,
        };
        (whole.len() + fraction.len() > 0 && decimal.digits().all(|digit| digit <= 9)).then_some(decimal)
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.whole.bytes().chain(self.fraction.bytes()).map(|byte| byte.wrapping_sub(b'0'))
    }

    pub fn significant_digits(&self) -> usize {
        self.digits().skip_while(|&digit| digit == 0).count()
    }

    /// The power of ten of its last digit.
    pub fn last_place(&self) -> i64 {
        self.exponent - self.fraction.len() as i64
    }

    /// For a number that may be beyond the range of `f64`.
    fn wide(&self) -> Wide {
        let digits = self.digits().fold(Wide::ZERO, |sum, digit| sum * 10.0 + f64::from(digit).into());
        let scale = Wide::from(10.0).powi(self.last_place().unsigned_abs());
        (if self.last_place() < 0 { digits / scale } else { digits * scale })
            * if self.is_negative { -1.0 } else { 1.0 }
    }

    fn exact(&self) -> RBig {
        let digits = self.digits().fold(RBig::ZERO, |sum, digit| sum * RBig::from(10u8) + RBig::from(digit));
        let scale = RBig::from(10u8).pow(self.last_place().unsigned_abs() as _);
        let size = if self.last_place() < 0 { digits / scale } else { digits * scale };
        if self.is_negative { -size } else { size }
    }
}

/// A coefficient of a file.
#[derive(Clone, Debug)]
pub(super) struct Number {
    pub value: Wide,
    /// Its text, if that says more than the shortest decimal of `value` does.
    pub text: Option<String>,
    /// Whether it is a decimal that is not whole, and so may have been rounded.
    pub is_decimal: bool,
}

impl Number {
    pub fn parse(word: &[u8]) -> Option<Self> {
        let text = str::from_utf8(word).ok()?;
        let Some((numerator, denominator)) = text.split_once('/') else {
            return Self::decimal(text).or_else(|| Self::decimal(&standard_spelling(text)?));
        };
        let bottom = Self::decimal(denominator).filter(|bottom| bottom.value != Wide::ZERO)?;
        let value = Self::decimal(numerator)?.value / bottom.value;
        Some(Self { value, text: Some(text.to_owned()), is_decimal: false })
    }

    fn decimal(text: &str) -> Option<Self> {
        let decimal = Decimal::parse(text)?;
        let float = text.parse::<f64>().ok().filter(|value| value.is_normal());
        let digits = decimal.significant_digits();
        if digits == 0 {
            return Some(Self { value: Wide::ZERO, text: None, is_decimal: false });
        }
        Some(Self {
            value: float.map_or_else(|| decimal.wide(), Wide::from),
            text: (float.is_none() || digits > DIGITS_OF_F64).then(|| text.to_owned()),
            is_decimal: decimal.last_place() < 0,
        })
    }
}

/// The value of a text that [`Number::parse`] has kept.
pub(super) fn exact_of_text(text: &str) -> RBig {
    let exact = |text| Decimal::parse(text).expect("it has been parsed before").exact();
    text.split_once('/').map_or_else(|| exact(text), |(top, bottom)| exact(top) / exact(bottom))
}

/// The shortest decimal that gives a finite `value`: 0.1 is a tenth.
pub(super) fn exact_of_float(value: f64) -> RBig {
    if value.fract() == 0.0 && value.abs() < 1e15 {
        RBig::from(value as i64)
    } else {
        exact_of_text(ryu::Buffer::new().format_finite(value))
    }
}

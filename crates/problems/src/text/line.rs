use std::str::FromStr;

use crate::InputError;
use crate::error::{Refusal, quoted};

/// One line of a text, with the name of its input and its line number for error messages.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    pub raw: &'a [u8],
    pub input: &'a str,
    pub number: u64,
}

impl<'a> Line<'a> {
    /// The line without blanks at its ends.
    pub fn trimmed(&self) -> &'a [u8] {
        self.raw.trim_ascii()
    }

    /// The runs of characters between blanks.
    pub fn words(&self) -> Words<'a> {
        Words(self.raw)
    }

    /// The words before a `#` or a lone `c`, which start a comment in the DIMACS formats.
    pub fn words_before_comment(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.words().take_while(|word| !matches!(word, [b'c'] | [b'#', ..]))
    }

    /// Fails if `words` is not exhausted. `after` names what should have ended the line.
    pub fn expect_end(
        &self,
        mut words: impl Iterator<Item = &'a [u8]>,
        after: &str,
    ) -> Result<(), InputError> {
        words.next().map_or(Ok(()), |word| Err(self.expected(&format!("nothing after {after}"), Some(word))))
    }

    pub fn error(&self, cause: impl Into<Refusal>) -> InputError {
        cause.into().at(self.input, Some(self.number))
    }

    /// The error for a missing or wrong `word`.
    pub fn expected(&self, what: &str, word: Option<&[u8]>) -> InputError {
        self.error(format!("expected {what}, found {}", word.map_or("the end of the line".into(), quoted)))
    }

    /// `word` as the number of `what`, which must not exceed `limit`.
    pub fn count(&self, word: Option<&[u8]>, what: &str, limit: usize) -> Result<usize, InputError> {
        match word.and_then(parse::<u128>) {
            Some(count) if count <= limit as u128 => Ok(count as usize),
            Some(count) => Err(self.error(format!("{count} {what} are more than the limit of {limit}"))),
            None => Err(self.expected(&format!("the number of {what}"), word)),
        }
    }
}

pub(crate) struct Words<'a>(&'a [u8]);

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let rest = self.0.trim_ascii_start();
        let word;
        (word, self.0) = rest.split_at(rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len()));
        (!word.is_empty()).then_some(word)
    }
}

/// Whether a row of a table is blank or a comment.
pub(crate) fn is_comment(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [] | [b'#' | b'%', ..])
}

pub(crate) fn parse<T: FromStr>(word: &[u8]) -> Option<T> {
    str::from_utf8(word).ok()?.parse().ok()
}

/// The value of 1 to 15 digits, which an `f64` holds exactly.
#[inline]
pub(crate) fn digits(word: &[u8]) -> Option<u64> {
    let next = |value: u64, byte: &u8| byte.is_ascii_digit().then(|| 10 * value + u64::from(byte - b'0'));
    (1..=15).contains(&word.len()).then(|| word.iter().try_fold(0, next)).flatten()
}

/// A short decimal without a sign or an exponent. One division of exact numbers rounds it as a full parser
/// would.
#[inline]
fn short_decimal(word: &[u8]) -> Option<f64> {
    let Some(point) = word.iter().take(16).position(|&byte| byte == b'.') else {
        return Some(digits(word)? as f64);
    };
    let scale = 10u64.pow((word.len() <= 16).then(|| word.len() - point - 1)? as u32);
    Some((digits(&word[..point])? * scale + digits(&word[point + 1..])?) as i64 as f64 / scale as i64 as f64)
}

/// `5.0e+00` for Fortran's `5.0D+00`, and `5.0` for NumPy's `np.float64(5.0)`.
pub(crate) fn standard_spelling(text: &str) -> Option<String> {
    if let Some(call) = text.strip_prefix("np.").or_else(|| text.strip_prefix("numpy.")) {
        return Some(call.split_once('(')?.1.strip_suffix(')')?.to_owned());
    }
    // Without a point, `1d5` is more likely a name.
    let (mantissa, exponent) = text.split_once(['D', 'd']).filter(|(mantissa, _)| mantissa.contains('.'))?;
    Some(format!("{mantissa}e{exponent}"))
}

/// Whether `word`, which was read as `value`, is too small for an `f64` to tell from 0.
#[inline]
pub(crate) fn underflows(word: &[u8], value: f64) -> bool {
    let digits = || {
        word.rsplit(|&byte| byte == b'(')
            .next()
            .unwrap_or(word)
            .iter()
            .take_while(|byte| !b"eEdD/".contains(byte))
    };
    value == 0.0 && digits().any(|byte| matches!(byte, b'1'..=b'9'))
}

/// A finite decimal or fraction. A comma counts as the decimal point, unless it could group thousands.
pub(crate) fn decimal(word: &[u8]) -> Option<f64> {
    let value = short_decimal(word).or_else(|| parse::<f64>(word)).or_else(|| {
        let text = str::from_utf8(word).ok()?;
        if let Some(standard) = standard_spelling(text) {
            return standard.parse().ok();
        } else if let Some((numerator, denominator)) = text.split_once('/') {
            return Some(numerator.trim().parse::<f64>().ok()? / denominator.trim().parse::<f64>().ok()?);
        }
        let (whole, fraction) = text.split_once(',')?;
        let groups_thousands = fraction.len() == 3 && whole.trim_start_matches('-') != "0";
        if groups_thousands { None } else { format!("{whole}.{fraction}").parse().ok() }
    });
    value.filter(|value| value.is_finite())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn decimals_are_rounded_as_the_standard_library_rounds_them(word in "-?[0-9]{0,12}\\.?[0-9]{0,12}") {
            prop_assert_eq!(super::decimal(word.as_bytes()), word.parse().ok());
        }
    }
}

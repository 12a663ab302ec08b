//! Decimal marks, and marks that group thousands.

use std::borrow::Cow;

use super::fields::Separator;
use super::line::{decimal, parse};
use crate::error::quoted;

/// Watches the numbers of a table for marks that may group thousands. `1,200` is 1.2 only beside a number such as
/// `2,5`, and beside that `1.200` may be 1200.
#[derive(Default)]
pub(crate) struct DecimalMarks {
    has_decimal_comma: bool,
    has_decimal_point: bool,
    /// The first number whose point may group thousands, and the first whose comma may.
    grouped_by_point: Option<Vec<u8>>,
    grouped_by_comma: Option<Vec<u8>>,
}

impl DecimalMarks {
    /// Notes a number, and returns it in a form for [`decimal`]. That is right if [`Self::check`] passes.
    #[inline]
    pub fn note<'a>(&mut self, number: &'a [u8]) -> Cow<'a, [u8]> {
        let Some(mark) = number.iter().position(|&byte| byte == b'.' || byte == b',') else {
            return number.into();
        };
        let may_group = (1..=3).contains(&mark) && number.len() == mark + 4 && number[0] != b'0';
        if number[mark] == b'.' {
            if may_group {
                self.grouped_by_point.get_or_insert_with(|| number.to_vec());
            } else {
                self.has_decimal_point = true;
            }
            return number.into();
        }
        let with_point = [&number[..mark], b".", &number[mark + 1..]].concat();
        if parse::<f64>(&with_point).is_none() {
            return number.into();
        } else if may_group {
            self.grouped_by_comma.get_or_insert_with(|| number.to_vec());
        } else {
            self.has_decimal_comma = true;
        }
        if decimal(number).is_some() { number.into() } else { with_point.into() }
    }

    /// Spreadsheets that separate cells by semicolons group thousands by points.
    pub fn check(&self, separator: Separator) -> Result<(), String> {
        let (number, cause) = if self.has_decimal_comma {
            (&self.grouped_by_point, "other numbers have a decimal comma, so the point")
        } else if separator == Separator::Byte(b';')
            && !self.has_decimal_point
            && self.grouped_by_point.is_some()
        {
            (&self.grouped_by_point, "the cells are separated by semicolons, so the point")
        } else {
            (&self.grouped_by_comma, "the comma")
        };
        let Some(number) = number else { return Ok(()) };
        Err(format!(
            "{cause} in {} may group thousands; write all numbers without grouping, and with one decimal mark that is not always before three digits",
            quoted(number)
        ))
    }
}

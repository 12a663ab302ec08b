//! The `.ine` format of cdd and lrs.

use std::collections::BTreeSet;

use super::number::Number;
use super::{MAX_ROWS, MAX_VARIABLES, Polytope, Row};
use crate::text::{Line, parse};
use crate::{InputError, Text};

/// Options of cdd and lrs that take numbers, and say how to enumerate vertices, not what the polytope is.
const OTHER_PROGRAMS_OPTIONS: &[&str] = &[
    "bound",
    "cache",
    "checkpoint",
    "debug",
    "digits",
    "estimates",
    "maxcobases",
    "maxdepth",
    "maximize",
    "maxoutput",
    "mindepth",
    "minimize",
    "printcobasis",
    "redund",
    "redund_list",
    "restart",
    "seed",
    "startingcobasis",
    "subtreesize",
];

/// What stands outside `begin` and `end`. Titles, comments and options for other programs are passed over.
#[derive(Default)]
struct Options {
    /// For each `linearity`, its numbers, which may run over several lines, and its line.
    linearities: Vec<(Vec<usize>, u64)>,
    nonnegative: bool,
    /// Whether the last keyword was an option for another program, to which further numbers then belong.
    is_in_other_option: bool,
    /// Whether the lines that may be a title have been read.
    is_past_title: bool,
}

impl Options {
    /// Reads the `words` of a line. A keyword counts only where it stands as one, since a title may start
    /// like it.
    fn read(&mut self, line: &Line, mut words: &[&[u8]]) -> Result<(), InputError> {
        let is_number = |word: &&[u8]| Number::parse(word).is_some();
        let may_be_title = !words.is_empty() && !std::mem::replace(&mut self.is_past_title, true);
        while let [first, rest @ ..] = words {
            if is_number(first) {
                return if may_be_title || self.is_in_other_option {
                    Ok(())
                } else {
                    self.read_row_numbers(line, words)
                };
            }
            let keyword = String::from_utf8_lossy(first).to_lowercase();
            let numbers = rest.iter().take_while(|word| is_number(word)).count();
            let is_option = numbers > 0 || rest.is_empty();
            self.is_in_other_option = OTHER_PROGRAMS_OPTIONS.contains(&keyword.as_str());
            match keyword.as_str() {
                "h-representation" => {}
                "v-representation" => return Err(line.error(VERTICES)),
                "hull" if rest.is_empty() => return Err(line.error(format!("`hull` says that {VERTICES}"))),
                "nonnegative" if rest.is_empty() || !may_be_title => self.nonnegative = true,
                "linearity" | "equality" | "partial_enum" if is_option || !may_be_title => {
                    self.linearities.push((Vec::new(), line.number));
                    self.read_row_numbers(line, &rest[..numbers])?;
                }
                "project" | "eliminate" | "extract" if is_option => {
                    return Err(line.error(format!(
                        "`{keyword}` asks for a projection, which montecount does not make; let lrs make it, or delete \
                         the line to take the whole polytope"
                    )));
                }
                _ if numbers > 1 && numbers == rest.len() && !may_be_title && !self.is_in_other_option => {
                    return Err(
                        line.expected("an option such as `linearity`, or a comment after `*`", Some(first))
                    );
                }
                _ => break,
            }
            words = &rest[numbers..];
        }
        Ok(())
    }

    fn read_row_numbers(&mut self, line: &Line, words: &[&[u8]]) -> Result<(), InputError> {
        let is_open = |numbers: &Vec<usize>| numbers.first().is_none_or(|&count| numbers.len() <= count);
        let Some((numbers, _)) = self.linearities.last_mut().filter(|(numbers, _)| is_open(numbers)) else {
            return Err(line.error("these numbers stand outside `begin` and `end`"));
        };
        for &word in words {
            numbers.push(parse(word).ok_or_else(|| line.expected("the number of a row", Some(word)))?);
        }
        Ok(())
    }

    /// The rows that are equalities, counted from 1.
    fn equalities(&self, text: &Text, rows: usize) -> Result<BTreeSet<usize>, InputError> {
        let mut known = None;
        for (numbers, line) in &self.linearities {
            let is_whole = |(count, listed): &(&usize, &[usize])| {
                **count == listed.len() && listed.iter().all(|row| (1..=rows).contains(row))
            };
            let Some((_, listed)) = numbers.split_first().filter(is_whole) else {
                let cause = format!("`linearity` needs a count and then as many rows, from 1 to {rows}");
                return Err(text.error_at(*line, cause));
            };
            let listed: BTreeSet<usize> = listed.iter().copied().collect();
            if *known.get_or_insert_with(|| listed.clone()) != listed {
                return Err(
                    text.error_at(*line, "an earlier `linearity` lists other rows; list them all in one")
                );
            }
        }
        Ok(known.unwrap_or_default())
    }
}

const VERTICES: &str = "this file lists vertices; convert it to inequalities with lrs or cdd";

fn words<'a>(line: &Line<'a>) -> Vec<&'a [u8]> {
    line.words().take_while(|word| !is_comment(word)).collect()
}

/// Whether a line is `begin`, perhaps with the sizes after it.
fn is_begin(words: &[&[u8]]) -> bool {
    matches!(words, [first, rest @ ..] if first.eq_ignore_ascii_case(b"begin") && rest.first().is_none_or(|word| word[0].is_ascii_digit()))
}

fn is_comment(word: &[u8]) -> bool {
    matches!(word[0], b'*' | b'#' | b'%')
}

/// Reads an H-representation: rows `b a₁ ... aₙ`, each meaning b + a·x ≥ 0.
pub(super) fn read(mut text: Text) -> Result<Polytope, InputError> {
    let mut options = Options::default();
    let sizes = loop {
        let Some(line) = text.next_line()? else {
            return Err(text.error("`begin` is missing; this is not an .ine file, SBML or COBRA JSON"));
        };
        let words = words(&line);
        if is_begin(&words) {
            break (words.len() > 1).then(|| read_sizes(&line, words[1..].iter().copied())).transpose()?;
        }
        options.read(&line, &words)?;
    };
    let (declared, variables) = sizes.map_or_else(|| read_line_of_sizes(&mut text), Ok)?;
    (options.is_past_title, options.is_in_other_option) = (true, false);
    let mut polytope =
        Polytope::unconstrained(variables).map_err(|cause| text.error_at(text.line_number(), cause))?;
    let (mut numbers, mut ended) = (Vec::new(), false);
    while !ended {
        let Some(line) = text.next_line()? else {
            return Err(text.error("`end` is missing; is the file cut short?"));
        };
        let words = words(&line);
        for (place, &word) in words.iter().enumerate() {
            ended = word.eq_ignore_ascii_case(b"end");
            if ended {
                options.read(&line, &words[place + 1..])?;
                break;
            }
            numbers.push(
                Number::parse(word)
                    .ok_or_else(|| line.expected("a number such as 3, -0.5 or 1/3", Some(word)))?,
            );
            if numbers.len() == variables + 1 {
                polytope.push(Row::of_numbers(&numbers)).map_err(|cause| line.error(cause))?;
                numbers.clear();
            }
        }
    }
    let rows = &mut polytope.rows;
    if !numbers.is_empty() || declared.is_some_and(|declared| declared != rows.len()) {
        let (found, promised) =
            (rows.len() * (variables + 1) + numbers.len(), declared.unwrap_or(rows.len() + 1));
        return Err(text.error_at(
            text.line_number(),
            format!(
                "the header promises {promised} rows of {} numbers, and there are {found} numbers",
                variables + 1
            ),
        ));
    }
    while let Some(line) = text.next_line()? {
        let words = words(&line);
        if is_begin(&words) {
            return Err(line.error("this is a second `begin`; a file holds one polytope"));
        }
        options.read(&line, &words)?;
    }
    for row in options.equalities(&text, rows.len())? {
        rows[row - 1].is_equality = true;
    }
    for variable in (0..variables).filter(|_| options.nonnegative) {
        polytope.bound(variable, 0.0..=f64::INFINITY).map_err(|cause| text.error(cause))?;
    }
    Ok(polytope)
}

fn read_line_of_sizes(text: &mut Text) -> Result<(Option<usize>, usize), InputError> {
    text.skip_lines(|line| is_comment(line) && !line.starts_with(b"*****"))?;
    let Some(line) = text.next_line()? else { return Err(text.error("the sizes after `begin` are missing")) };
    read_sizes(&line, line.words())
}

/// The numbers of rows and of variables. The first is unknown if lrs has written `*****` for it.
fn read_sizes<'a>(
    line: &Line,
    mut words: impl Iterator<Item = &'a [u8]>,
) -> Result<(Option<usize>, usize), InputError> {
    let rows = words
        .next()
        .filter(|word| !word.starts_with(b"*****"))
        .map(|word| line.count(Some(word), "rows", MAX_ROWS))
        .transpose()?;
    let variables = line.count(words.next(), "columns", MAX_VARIABLES + 1)?.saturating_sub(1);
    match words.next().filter(|word| {
        ![&b"integer"[..], b"rational", b"real"].iter().any(|kind| word.eq_ignore_ascii_case(kind))
    }) {
        Some(word) => Err(line.expected("`integer`, `rational` or `real`", Some(word))),
        None => Ok((rows, variables)),
    }
}

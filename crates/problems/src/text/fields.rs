//! Splits the rows of a table.

use super::decimal;
use crate::Lists;

/// What stands between the fields of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Separator {
    /// Any run of spaces and tabs.
    Blanks,
    Byte(u8),
}

impl Separator {
    /// The separator of a table that starts with these rows.
    pub fn of(rows: &[&[u8]]) -> Self {
        let splits = |byte: u8| {
            let mut fields = Fields::new(Self::Byte(byte));
            rows.iter().filter(|row| fields.split(row).is_some_and(|fields| fields.len() >= 2)).count()
        };
        // On a tie the later one wins: fields hold commas more often than tabs.
        let best =
            [b'|', b',', b';', b'\t'].map(|byte| (splits(byte), byte)).into_iter().max_by_key(|pair| pair.0);
        match best {
            Some((count, byte)) if count > 0 && 2 * count >= rows.len() && !lies_within_words(byte, rows) => {
                Self::Byte(byte)
            }
            _ => Self::Blanks,
        }
    }
}

/// Whether `byte` belongs to the words of blank-separated rows, as in `0,0 0,1` or `a b 0,5`.
fn lies_within_words(byte: u8, rows: &[&[u8]]) -> bool {
    let within = |word: &[u8]| word.contains(&byte) && !word.starts_with(&[byte]) && !word.ends_with(&[byte]);
    let mut fields = Fields::new(Separator::Blanks);
    rows.iter().all(|row| {
        fields.split(row).is_some_and(|words| {
            let number_or_name =
                |word: &[u8]| !word.contains(&byte) || within(word) && decimal(word).is_some();
            let decimal_comma = words.len() > 2 && words.iter().all(number_or_name);
            byte != b'\t' && words.len() >= 2 && (words.iter().all(within) || decimal_comma)
        })
    })
}

/// The trimmed cells of the first of `lines`, for as long as those are plain and have `width`; and their
/// length.
pub(super) fn plain_cells(lines: &[u8], separator: Separator, width: usize) -> (usize, Vec<&[u8]>) {
    let lines = &lines[..memchr::memchr3(b'"', b'#', b'}', lines).unwrap_or(lines.len())];
    let gaps = if let Separator::Byte(byte) = separator { [byte; 2] } else { *b" \t" };
    let (mut cells, mut start, mut taken) = (Vec::with_capacity(lines.len() / 4), 0, (0, 0));
    for end in memchr::memchr3_iter(gaps[0], gaps[1], b'\n', lines) {
        match lines[start..end].trim_ascii() {
            [] if separator == Separator::Blanks && start == end => {}
            [] | [b'%', ..] => break,
            cell => cells.push(cell),
        }
        start = end + 1;
        if lines[end] == b'\n' && cells.len() != taken.1 + width {
            break;
        } else if lines[end] == b'\n' {
            taken = (start, cells.len());
        }
    }
    cells.truncate(taken.1);
    (taken.0, cells)
}

/// Splits rows one at a time, with CSV's rules for quotes.
pub(crate) struct Fields {
    separator: Separator,
    parser: Option<csv_core::Reader>,
    unquoted: Vec<u8>,
    fields: Lists<u8>,
}

impl Fields {
    pub fn new(separator: Separator) -> Self {
        Self { separator, parser: None, unquoted: Vec::new(), fields: Lists::default() }
    }

    /// The trimmed fields of `row`, without empty ones at its end. `None` if a quote is not closed.
    pub fn split(&mut self, row: &[u8]) -> Option<&Lists<u8>> {
        self.fields.items.clear();
        self.fields.bounds.truncate(1);
        let blanks = self.separator == Separator::Blanks;
        let delimiter = if let Separator::Byte(byte) = self.separator { byte } else { b' ' };
        let fields = &mut self.fields;
        let mut push = |field: &[u8]| {
            if !blanks || !field.is_empty() {
                fields.push(field.trim_ascii().iter().copied());
            }
        };
        if row.contains(&b'"') {
            // CSV knows no blanks around a quoted field, and no second separator.
            let mut tidy: Vec<u8> = Vec::with_capacity(row.len() + 1);
            for &byte in row {
                if byte == b'"' && !blanks {
                    let kept = tidy.len() - tidy.iter().rev().take_while(|&&byte| byte == b' ').count();
                    if kept == 0 || tidy[kept - 1] == delimiter {
                        tidy.truncate(kept);
                    }
                }
                tidy.push(if blanks && byte == b'\t' { b' ' } else { byte });
            }
            tidy.push(b'\n');
            let parser = self
                .parser
                .get_or_insert_with(|| csv_core::ReaderBuilder::new().delimiter(delimiter).build());
            parser.reset();
            self.unquoted.resize(tidy.len(), 0);
            let mut rest = &tidy[..];
            loop {
                let (outcome, read, written) = parser.read_field(rest, &mut self.unquoted);
                let csv_core::ReadFieldResult::Field { record_end } = outcome else { return None };
                push(&self.unquoted[..written]);
                rest = &rest[read..];
                if record_end {
                    break;
                }
            }
        } else {
            row.split(|&byte| byte == delimiter || blanks && byte == b'\t').for_each(push);
        }
        while self.fields.iter().next_back().is_some_and(<[u8]>::is_empty) {
            self.fields.bounds.pop();
        }
        Some(&self.fields)
    }
}

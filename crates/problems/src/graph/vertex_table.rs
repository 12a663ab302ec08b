//! A table that gives each vertex of a graph a number.

use montecount_blocks::{interrupt, memory};
use xxhash_rust::xxh3::xxh3_128;

use super::{Names, header, weight_of};
use crate::InputError;
use crate::error::quoted;
use crate::text::{DecimalMarks, Fields, Line, Separator, Text, decimal, is_comment};

/// How many rows decide the separator.
const FIRST_ROWS: usize = 50;
/// A title and a header may come before the first vertex.
const MAX_HEADINGS: usize = 2;

/// A number from 0 up for each vertex.
#[derive(Clone, Debug, PartialEq)]
pub struct VertexWeights(pub Vec<f64>);

impl VertexWeights {
    /// Reads rows of a vertex and its number. A column of row labels may come first, if its heading is empty.
    ///
    /// # Errors
    /// Unless each of the `names` has exactly one row, and there are no others.
    pub fn read(mut text: Text, names: &Names) -> Result<Self, InputError> {
        let mut rows = Vec::new();
        while let Some(line) = text.next_line()? {
            interrupt::tick(1);
            let is_blank = line.raw.iter().all(|byte| b" \t,;".contains(byte));
            if !is_blank && !is_comment(line.raw) {
                memory::reserve(&mut rows, 1);
                rows.push((line.number, line.raw.to_vec()));
            }
        }
        let separator = Separator::of(&Vec::from_iter(rows.iter().take(FIRST_ROWS).map(|(_, raw)| &raw[..])));
        let mut fields = Fields::new(separator);
        memory::require::<[f64; 4]>(names.len());
        let (find, mut weights, mut marks) =
            (names.finder(), vec![None; names.len()], DecimalMarks::default());
        let (mut has_row_labels, mut has_begun) = (false, false);
        for (index, (number, raw)) in rows.iter().enumerate() {
            interrupt::tick(1);
            let line = Line { raw, input: text.name(), number: *number };
            let cells =
                Vec::from_iter(fields.split(raw).ok_or_else(|| line.error("a quote is not closed"))?.iter());
            let is_heading =
                cells.last().is_none_or(|cell| decimal(&marks.note(cell)).is_none()) || cells[0].is_empty();
            if !has_begun && index < MAX_HEADINGS && is_heading {
                has_row_labels = matches!(cells[..], [[], _, _]);
                if let [.., first, _] = cells[..]
                    && (header::is_quantity(first) || first.to_ascii_lowercase().starts_with(b"fugacit"))
                    && !header::is_quantity(cells[cells.len() - 1])
                    && cells.len() == 2 + usize::from(has_row_labels)
                    && separator != Separator::Blanks
                {
                    return Err(line.error("the column of the vertices must come before that of the numbers"));
                }
                continue;
            }
            has_begun = true;
            let [name, cell] = cells[usize::from(has_row_labels).min(cells.len())..] else {
                return Err(
                    line.error(format!("expected a vertex and a number, found {}", quoted(line.trimmed())))
                );
            };
            let vertex =
                find(name).ok_or_else(|| line.error(format!("the graph has no vertex {}", quoted(name))))?;
            let weight = weight_of(&marks.note(cell));
            let weight = weight.ok_or_else(|| line.expected("a number from 0 to 1e290", Some(cell)))?;
            if weights[vertex as usize].replace(weight).is_some() {
                return Err(line.error(format!("the vertex {} has a row already", quoted(name))));
            }
        }
        marks.check(separator).map_err(|cause| text.error(cause))?;
        let missing =
            |vertex| text.error(format!("the vertex {} has no row", quoted(names.get(vertex).as_bytes())));
        let all = (0..).zip(weights).map(|(vertex, weight)| weight.ok_or_else(|| missing(vertex)));
        all.collect::<Result<_, _>>().map(Self)
    }

    /// A hash of the numbers.
    pub fn digest(&self) -> u128 {
        xxh3_128(bytemuck::cast_slice(&self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(table: &str) -> Result<Vec<f64>, String> {
        let names = Names::listed(["a", "b c", "7"].map(String::from).to_vec()).unwrap();
        let text = Text::new("f.csv", table.as_bytes()).unwrap();
        VertexWeights::read(text, &names).map(|weights| weights.0).map_err(|error| error.to_string())
    }

    #[test]
    fn reads_tables_as_they_are_saved() {
        for table in [
            "a,2\nb c,0.5\n7,0\n",
            "\u{feff}Fugacities\r\n\r\nNode;Value\r\n7;0\r\n;\r\nA;2\r\nB C;0,5",
            ",0\na,2.0\nb c,0.5\n7,0.0\n",
            "\"\",\"node\",\"value\"\n\"1\",\"a\",2\n\"2\",\"b c\",0.5\n\"3\",\"7\",0\n",
            "# node\tvalue\na\t2\nb c\t1/2\n7\t0\r",
        ] {
            assert_eq!(read(table), Ok(vec![2.0, 0.5, 0.0]), "{table}");
        }
    }

    #[test]
    fn refuses_what_it_cannot_use() {
        for (table, cause) in [
            ("a,2\nb c,1\n", "has no row"),
            ("fugacity,node\n7,7\n", "must come before"),
            ("a;2.500\nb c;1.250\n7;900\n", "thousands"),
            ("a,x\nb c,1\n7,1\n", "has no row"),
            ("a,2\nb c,1\n7,1\nd,1\n", "no vertex"),
            ("a,2\nb c,1\n7,1\na,2\n", "a row already"),
            ("a,2\nb c,-1\n7,1\n", "from 0 to"),
            ("a,2,3\nb c,1,3\n7,1,3\n", "a vertex and a number"),
        ] {
            assert!(read(table).is_err_and(|error| error.contains(cause)), "{table}");
        }
    }
}

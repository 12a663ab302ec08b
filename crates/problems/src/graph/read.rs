//! Tells the graph formats apart.

use std::path::Path;

use super::table::{self, Table};
use super::{
    EdgeList, FAMILIES, Format, ReadOptions, WeightUse, dimacs, foreign, matrix_market, metis, square_table,
};
use crate::{InputError, Remedy, Text, family};

impl EdgeList {
    /// Reads a file or builds a `gen:` spec.
    ///
    /// # Errors
    /// If the file cannot be opened or is refused by [`EdgeList::read`], or the spec is not valid.
    pub fn load(input: &str, options: ReadOptions) -> Result<Self, InputError> {
        if options.weights == WeightUse::Require && input.starts_with("gen:") {
            return Err(Remedy::DoNotRequireWeights
                .because("the built-in graphs have no weights")
                .at(input, None));
        }
        family::build_within(input, "graph", FAMILIES, options.footprint)
            .unwrap_or_else(|| Self::read(Text::open(input)?, options))
    }

    /// Reads a graph. METIS is known by the ending of the name, and the other formats by their content.
    ///
    /// # Errors
    /// If the text is malformed, is too large, does not fit `options`, or can be read in more than one way.
    pub fn read(mut text: Text, options: ReadOptions) -> Result<Self, InputError> {
        let format = match options.format {
            Some(format) => format,
            None => detect(&mut text)?,
        };
        Self::read_as(text, format, options)
    }

    /// Reads `text` in `format`. `options.format` remains what the caller chose, since that settles some doubts.
    pub(crate) fn read_as(mut text: Text, format: Format, options: ReadOptions) -> Result<Self, InputError> {
        if options.columns.is_some() && format != Format::Edges {
            return Err(text.error(Remedy::OmitColumns.because("this is not an edge list")));
        }
        let graph = match format {
            Format::Edges => match table::read(&mut text, options)? {
                Table::Edges(graph) => Ok(graph),
                Table::Matrix => square_table::read(&mut text, options),
            },
            Format::Matrix => square_table::read(&mut text, options),
            Format::Dimacs => dimacs::read(&mut text, options),
            Format::Metis => metis::read(&mut text, options),
            Format::MatrixMarket => matrix_market::read(&mut text, options),
        }?;
        graph.check_for_margins(text.name())?;
        if options.weights == WeightUse::Require && graph.weights.is_none() {
            return Err(text.error(Remedy::DoNotRequireWeights.because("the file has no weights")));
        }
        Ok(graph)
    }
}

pub(crate) fn detect(text: &mut Text) -> Result<Format, InputError> {
    let name = text.name().to_ascii_lowercase();
    let name = name.trim_end_matches(".gz").trim_end_matches(".xz");
    let ending = Path::new(name).extension().and_then(|ending| ending.to_str());
    let lines =
        text.preview()?.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    if lines.clone().take(3).any(matrix_market::is_banner) {
        return Ok(Format::MatrixMarket);
    }
    // A DIMACS comment may be a row of an edge list too, so only the `p` line can tell.
    let content = lines.clone().filter(|line| !matches!(line[0], b'c' | b'C' | b'#' | b'%'));
    Ok(match ending {
        _ if content.take(3).any(dimacs::is_header) => Format::Dimacs,
        Some("graph" | "metis") => Format::Metis,
        Some("mtx" | "mm") => Format::MatrixMarket,
        Some("col" | "clq" | "gr" | "dimacs") => Format::Dimacs,
        _ => match foreign::format(ending, lines) {
            None => Format::Edges,
            Some(foreign) => return Err(text.error(foreign::refusal(foreign))),
        },
    })
}

//! Tells the graph formats apart.

use std::path::Path;

use super::{EdgeList, FAMILIES, dimacs, matrix_market, metis, table};
use crate::{InputError, Text, family};

/// The file formats of graphs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One edge a row: SNAP, CSV, TSV.
    Edges,
    /// DIMACS `.col` and `.clq`, and PACE `.gr`.
    Dimacs,
    /// METIS `.graph`.
    Metis,
    /// Matrix Market `.mtx`.
    MatrixMarket,
}

/// What to make of edge weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WeightUse {
    /// Leave them out.
    #[default]
    Ignore,
    /// Keep them where the format or a header calls them weights, and refuse a bare third column.
    IfNamed,
    /// Keep them, and take a bare third column for weights.
    Require,
}

impl WeightUse {
    /// Why a bare third column is refused.
    pub const DOUBT: &str =
        "the third column may hold weights, or timestamps; give --weighted or --unweighted";
}

/// What the user says of a graph file. The default leaves all to the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// Its format.
    pub format: Option<Format>,
    /// Whether the first row of an edge list is a header.
    pub header: Option<bool>,
    /// What to make of its weights.
    pub weights: WeightUse,
}

impl EdgeList {
    /// Reads a file or builds a `gen:` spec.
    pub fn load(input: &str, options: ReadOptions) -> Result<Self, InputError> {
        if options.weights == WeightUse::Require && input.starts_with("gen:") {
            return Err(InputError::new(
                input,
                "--weighted is given, and the built-in graphs have no weights",
            ));
        }
        family::build(input, "graph", FAMILIES).unwrap_or_else(|| Self::read(Text::open(input)?, options))
    }

    /// Reads a graph. METIS is known by the ending of the name, and the other formats by their content.
    pub fn read(mut text: Text, options: ReadOptions) -> Result<Self, InputError> {
        let format = match options.format {
            Some(format) => format,
            None => detect(&mut text)?,
        };
        let weighted = options.weights != WeightUse::Ignore;
        let graph = match format {
            Format::Edges => table::read(&mut text, options),
            Format::Dimacs => dimacs::read(&mut text, weighted),
            Format::Metis => metis::read(&mut text, weighted),
            Format::MatrixMarket => matrix_market::read(&mut text, weighted),
        }?;
        if options.weights == WeightUse::Require && graph.weights.is_none() {
            return Err(text.error("--weighted is given, and the file has no weights"));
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
    let content = lines.filter(|line| !matches!(line[0], b'c' | b'C' | b'#' | b'%'));
    Ok(match ending {
        _ if content.take(3).any(dimacs::is_header) => Format::Dimacs,
        Some("graph" | "metis") => Format::Metis,
        Some("mtx" | "mm") => Format::MatrixMarket,
        Some("col" | "clq" | "gr" | "dimacs") => Format::Dimacs,
        _ => Format::Edges,
    })
}

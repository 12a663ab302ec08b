//! Why an input is refused, and what would make it usable.

use std::fmt::{self, Display};

/// Why an input cannot be used: the file, the line where one is to blame, the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {cause}{}", self.location(), remedy.as_ref().map(|remedy| format!("; {remedy}")).unwrap_or_default())]
pub struct InputError {
    /// The path or `gen:` spec.
    pub input: String,
    /// The line, counted from 1.
    pub line: Option<u64>,
    /// What is wrong.
    pub cause: String,
    /// What the caller can do about it, if that involves an option.
    pub remedy: Option<Remedy>,
}

impl InputError {
    /// An error in the input as a whole, without a line or a remedy.
    pub fn new(input: &str, cause: impl ToString) -> Self {
        Self { input: input.to_owned(), line: None, cause: cause.to_string(), remedy: None }
    }

    /// The same error with this remedy.
    #[must_use]
    pub fn with_remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    /// The input and the line, as in `graph.csv, line 7`.
    pub fn location(&self) -> String {
        self.line.map_or_else(|| self.input.clone(), |line| format!("{}, line {line}", self.input))
    }
}

/// How the caller can settle a refusal.
///
/// Most remedies are a choice of [`ReadOptions`](crate::graph::ReadOptions). `Display` describes them without
/// naming any option; a front end can match on them and name its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// The input may be an edge list that was taken for another format.
    ReadAsEdges,
    /// The table makes sense both as a matrix and as an edge list.
    ChooseMatrixOrEdges,
    /// The file seems to be in a format that cannot be read.
    ConvertToEdges,
    /// The sizes in a comment do not fit the rows.
    IgnoreStatedSizes,
    /// A name looks like a missing value, or ends in a separator.
    QuoteName,
    /// A row may be no edge, as a total is not.
    DeleteFooter,
    /// The first row may be a header or data.
    StateHeader,
    /// The numbers above a matrix differ from those beside it.
    MatchLabels,
    /// The first row may give the numbers of vertices and edges.
    MarkSizes,
    /// The rows can be split in more than one way.
    NameSeparator,
    /// The rows have different numbers of cells.
    EvenOutRows,
    /// It is not clear which columns hold the ends of the edges.
    NameEnds,
    /// Several columns may hold the weights.
    NameWeightColumn,
    /// Several NetworkX attributes may hold the weights.
    NameWeightAttribute,
    /// The columns that the caller named do not fit the table.
    CorrectColumns,
    /// The caller named columns, and the input is not an edge list.
    OmitColumns,
    /// Some edges are marked as directed and others are not.
    UseOneDirection,
    /// Some numbers may or may not be weights.
    StateWeightUse,
    /// Only some edges have a weight.
    WeighEveryEdge,
    /// The weights cannot be used.
    IgnoreWeights,
    /// The caller required weights, and there are none.
    DoNotRequireWeights,
    /// The formula is a CNF.
    Negate,
    /// The caller asked to negate a formula that is a DNF already.
    DoNotNegate,
    /// A row of a transition matrix does not sum to 1.
    Normalize,
    /// The columns of a transition matrix sum to 1, and its rows do not.
    Transpose,
    /// An expression uses this name, which is not among its variables.
    DeclareVariable(String),
}

impl Display for Remedy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::ReadAsEdges => "for a list of edges or transitions, choose the edge list format",
            Self::ChooseMatrixOrEdges => "choose the matrix format or the edge list format",
            Self::ConvertToEdges => "convert it to an edge list, or if it is one choose the edge list format",
            Self::IgnoreStatedSizes => "choose the edge list format to take the rows as they stand",
            Self::QuoteName => "if it is a name, quote it or choose the edge list format",
            Self::DeleteFooter => "delete it, or choose the edge list format",
            Self::StateHeader => "say whether there is a header",
            Self::MatchLabels => "give the rows and columns the same labels, or say that there is no header",
            Self::MarkSizes => {
                "say that there is no header, or put `p tw ` before it, or choose the METIS format"
            }
            Self::NameSeparator => "use one, or name the separator",
            Self::EvenOutRows => {
                "quote names with blanks or commas in them, or name the columns, or choose the METIS format"
            }
            Self::NameEnds => "name the columns of the two ends",
            Self::NameWeightColumn => "name the columns of the source, the target and the weight",
            Self::NameWeightAttribute => {
                "name the attribute that is the weight after the columns of the ends"
            }
            Self::CorrectColumns => {
                "name two or three different columns: the source, the target and perhaps the weight"
            }
            Self::OmitColumns => "columns can be named only for an edge list",
            Self::UseOneDirection => {
                "list each undirected edge both ways, or name the columns to leave the directions out"
            }
            Self::StateWeightUse => "say whether to require or to ignore weights",
            Self::WeighEveryEdge => "give each one, or ignore the weights",
            Self::IgnoreWeights => "ignore the weights",
            Self::DoNotRequireWeights => "do not require weights",
            Self::Negate => "negate it to count the assignments that falsify it",
            Self::DoNotNegate => "only a CNF can be negated",
            Self::Normalize => "write fractions such as 1/3 in full, or scale each row to sum to 1",
            Self::Transpose => "the columns do, so transpose the matrix",
            Self::DeclareVariable(name) => return write!(out, "add `{name}` to the variables"),
        })
    }
}

impl Remedy {
    pub(crate) fn because(self, cause: impl ToString) -> Refusal {
        Refusal { cause: cause.to_string(), remedy: Some(self) }
    }
}

/// An [`InputError`] whose input and line are not known yet.
pub(crate) struct Refusal {
    cause: String,
    remedy: Option<Remedy>,
}

impl<T: Display> From<T> for Refusal {
    fn from(cause: T) -> Self {
        Self { cause: cause.to_string(), remedy: None }
    }
}

impl Refusal {
    pub fn at(self, input: &str, line: Option<u64>) -> InputError {
        InputError { input: input.to_owned(), line, cause: self.cause, remedy: self.remedy }
    }
}

/// A user's bytes, short and safe to print.
pub(crate) fn quoted(bytes: &[u8]) -> String {
    let shown = String::from_utf8_lossy(&bytes[..bytes.len().min(40)]).replace(char::is_control, " ");
    format!("`{shown}{}`", if bytes.len() > 40 { "…" } else { "" })
}

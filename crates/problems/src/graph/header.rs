//! What the names in the header of a table mean.

use crate::JaggedArray;

/// The usual names of the source and the target. A row with one of these pairs is taken for a header.
const ENDS: &[[&str; 2]] = &[
    ["source", "target"],
    ["source", "destination"],
    ["source", "dest"],
    ["source", "sink"],
    ["src", "dst"],
    ["src", "dest"],
    ["src", "tgt"],
    ["from", "to"],
    ["origin", "destination"],
    ["origin", "dest"],
    ["start", "end"],
    ["parent", "child"],
    ["node1", "node2"],
    ["nodea", "nodeb"],
    ["vertex1", "vertex2"],
    ["id1", "id2"],
];
/// Pairs that could as well be two vertices. They count only in a row that is known to be a header.
const ENDS_IF_HEADER: &[[&str; 2]] = &[["sender", "receiver"], ["sender", "recipient"], ["u", "v"]];
/// The first names of those pairs that often mean something else, such as two dates.
const WEAK_SOURCES: &[&str] = &["from", "start", "u"];
const END_SUFFIXES: &[&str] = &["id", "node", "nodeid", "vertex", "vertexid", "name"];
const WEIGHTS: &[&str] = &["weight", "weights", "edgeweight", "w", "wt"];
/// Columns with these names hold no vertices. They may or may not hold weights.
const QUANTITIES: &[&str] = &[
    "value",
    "count",
    "n",
    "freq",
    "frequency",
    "cost",
    "distance",
    "length",
    "capacity",
    "flow",
    "score",
    "amount",
    "rating",
    "strength",
    "sign",
    "rate",
    "p",
    "prob",
    "probability",
];
/// pandas and R write their row index under these names.
const ROW_INDEX: &[&str] = &["", "index", "unnamed0", "rownames"];
/// Numbers under these names are not weights. In the first two columns they may be vertices.
const IDENTIFIERS: &[&str] = &["id", "key", "label", "type"];
const EDGE_NUMBERS: &[&str] = &["edge", "edgeid"];
const TIMES: &[&str] = &["time", "timestamp", "date", "year"];
/// Spreadsheets, pandas and R call a row or a column of sums by these names.
const TOTALS: &[&str] = &["total", "totals", "grandtotal", "sum", "all"];

/// `From Node ID` and `from_node_id` both become `fromnodeid`.
fn normalized(name: &[u8]) -> String {
    words(name).concat()
}

/// The lower-case words of a name such as `Source Airport`, `to_user` or `fromUser`.
fn words(name: &[u8]) -> Vec<String> {
    let (mut spaced, mut after_lower_case) = (String::new(), false);
    for letter in String::from_utf8_lossy(name).chars() {
        spaced.extend((after_lower_case && letter.is_uppercase()).then_some(' '));
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
        after_lower_case = letter.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn is_among(name: &[u8], known: &[&[&str]]) -> bool {
    let name = normalized(name);
    known.iter().any(|names| names.contains(&name.as_str()))
}

pub(super) fn is_weight(name: &[u8]) -> bool {
    is_among(name, &[WEIGHTS])
}

/// Whether the name is that of a weight, or of another quantity such as a count.
pub(super) fn is_quantity(name: &[u8]) -> bool {
    is_among(name, &[WEIGHTS, QUANTITIES])
}

pub(super) fn is_total(name: &[u8]) -> bool {
    is_among(name, &[TOTALS])
}

/// Whether a column of true and false under this name says if the edges are directed.
pub(super) fn is_directedness(name: &[u8]) -> bool {
    is_among(name, &[&["directed", "isdirected"]])
}

pub(super) fn is_row_index(name: &[u8]) -> bool {
    is_among(name, &[ROW_INDEX])
}

/// Whether this is NetworkX's column that tells the parallel edges of a multigraph apart.
pub(super) fn is_multigraph_key(name: &[u8]) -> bool {
    normalized(name) == "key"
}

/// Whether a column or an attribute with this name is known not to be a weight.
pub(super) fn is_label(name: &[u8]) -> bool {
    is_among(name, &[IDENTIFIERS, EDGE_NUMBERS, TIMES, &ROW_INDEX[1..]])
}

/// Whether the column numbers the edges or holds a time, as `start_date` does.
pub(super) fn is_edge_number_or_time(name: &[u8]) -> bool {
    is_among(name, &[EDGE_NUMBERS]) || words(name).last().is_some_and(|word| TIMES.contains(&word.as_str()))
}

/// Whether the name tells that its column is about the edge, and so is not a likely end of it.
pub(super) fn describes_edge(name: &[u8]) -> bool {
    is_row_index(name) || is_label(name) || is_quantity(name) || is_edge_number_or_time(name)
}

/// Whether the names only number the columns: `0, 1, ...` in pandas, `V1, V2, ...` and `X1, X2, ...` in R, and
/// `column_0, column_1, ...` in polars.
pub(super) fn is_numbering<'a>(names: impl Iterator<Item = &'a [u8]> + Clone) -> bool {
    [("", 0), ("v", 1), ("x", 1), ("column", 0), ("column", 1)].into_iter().any(|(prefix, first)| {
        names.clone().zip(first..).all(|(name, number)| normalized(name) == format!("{prefix}{number}"))
    })
}

/// The columns of a usual pair of names for the ends. A row that has one is a header.
pub(super) fn usual_ends(row: &JaggedArray<u8>) -> Option<[usize; 2]> {
    let names: Vec<_> = row.iter().map(normalized).collect();
    let find = |end: &str| {
        let has_suffix =
            |name: &String| name.strip_prefix(end).is_some_and(|rest| END_SUFFIXES.contains(&rest));
        names.iter().position(|name| name == end).or_else(|| names.iter().position(has_suffix))
    };
    let is_from_polars = names.len() > 1 && names[0].starts_with("column") && is_numbering(row.iter());
    ENDS.iter().find_map(|[from, to]| Some([find(from)?, find(to)?])).or(is_from_polars.then_some([0, 1]))
}

/// Two columns whose names suggest the source and the target.
#[derive(Clone, Copy)]
pub(super) struct EndPair {
    pub columns: [usize; 2],
    /// The words that matched, such as `from` and `to`.
    pub words: [&'static str; 2],
    /// Whether the names can mean nothing else. `source_id` is certain; `from` and `source_type` are not.
    pub is_certain: bool,
    /// Whether the names have more than those words.
    is_qualified: bool,
}

/// What `name` has besides the word `end`: `user` in `to_user`, `id` in `targetid`. `None` if it lacks that word.
fn qualifier(name: &[String], end: &str) -> Option<String> {
    let whole = name.concat();
    match (name, whole.strip_prefix(end)) {
        (_, Some(rest)) if rest.is_empty() || END_SUFFIXES.contains(&rest) => Some(rest.into()),
        ([word, rest @ ..], _) if word == end => Some(rest.concat()),
        ([rest @ .., word], _) if word == end => Some(rest.concat()),
        _ => None,
    }
}

/// Every pair of columns in `header` that may be the ends, with the likeliest first.
pub(super) fn end_pairs(header: &JaggedArray<u8>) -> Vec<EndPair> {
    /// Ends stand near the left, and a wide matrix must not take quadratic time.
    const COLUMNS_EXAMINED: usize = 256;
    let names = (0..COLUMNS_EXAMINED).zip(header.iter()).filter(|(_, name)| !is_edge_number_or_time(name));
    let names: Vec<_> = names.map(|(column, name)| (column, words(name))).collect();
    let with = |end: &str| -> Vec<_> {
        names.iter().filter_map(|(column, name)| Some((*column, qualifier(name, end)?))).collect()
    };
    let is_suffix = |qualifier: &str| qualifier.is_empty() || END_SUFFIXES.contains(&qualifier);
    let (known, mut pairs) = (ENDS.iter().chain(ENDS_IF_HEADER), Vec::new());
    for &words in known.clone() {
        let [sources, targets] = words.map(with);
        for ((from, before), (to, after)) in
            sources.iter().flat_map(|from| targets.iter().map(move |to| (from, to)))
        {
            let is_plain = is_suffix(before) && is_suffix(after);
            let is_qualified = !before.is_empty() || !after.is_empty();
            let is_certain = is_plain && (is_qualified || !WEAK_SOURCES.contains(&words[0]));
            // `u` and `v` do not say which way an edge goes.
            let columns = if words[0] == "u" { [*from.min(to), *from.max(to)] } else { [*from, *to] };
            if from != to && (is_plain || before == after) {
                pairs.push(EndPair { columns, words, is_certain, is_qualified });
            }
        }
    }
    pairs.sort_by_key(|pair| (!pair.is_certain, pair.is_qualified, pair.columns));
    if pairs.is_empty() {
        // Neighbours from different conventions, as in `target,src`.
        let [sources, targets] =
            [0, 1].map(|side| Vec::from_iter(known.clone().flat_map(|words| with(words[side]))));
        for columns in sources.iter().flat_map(|from| targets.iter().map(|to| [from.0, to.0])) {
            if columns[0].abs_diff(columns[1]) == 1 && pairs.iter().all(|pair| pair.columns != columns) {
                pairs.push(EndPair { columns, words: [""; 2], is_certain: false, is_qualified: true });
            }
        }
    }
    pairs
}

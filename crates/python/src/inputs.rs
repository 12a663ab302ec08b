//! Inputs that Python holds, as `python/montecount/_inputs.py` lays them out: a name, or a tuple with its
//! kind first.

use montecount::problems::formula::Formula;
use montecount::problems::graph::{Direction, EdgeColumns, Names, ReadOptions};
use montecount::problems::polytope::{InvalidPolytope, Polytope};
use montecount::problems::region::Region;
use montecount::problems::{JaggedArray, Separator, Text};
use montecount::runner::{Edges, Error, Input, Job, guarded};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::errors::raise;
use crate::numbers::for_each_number;

/// What a report calls an input that came from no file.
const IN_MEMORY: &str = "<memory>";

/// Names the job's input, and returns it if it is in memory.
pub(crate) fn read(job: &mut Job, source: &Bound<PyAny>) -> PyResult<Option<Input>> {
    let Ok(parts) = source.cast::<PyTuple>() else {
        source.extract::<Option<String>>()?.inspect(|name| job.set_source(name));
        return Ok(None);
    };
    job.set_source(IN_MEMORY);
    let input = match parts.get_item(0)?.cast::<PyString>()?.to_str()? {
        kind @ ("terms" | "term array") => Input::Formula(formula(job, parts, kind == "term array")?),
        "edges" => graph(&parts.get_item(1)?)?,
        "picture" => {
            let (_, picture): (Bound<PyAny>, String) = parts.extract()?;
            Input::Region(Text::new("the picture", picture.as_bytes()).and_then(Region::read).map_err(raise)?)
        }
        _ => Input::Polytope(polytope(parts.get_item(1)?.extract()?)?),
    };
    Ok(Some(input))
}

/// The `Constraints` of `_polytopes.py`.
#[derive(FromPyObject)]
struct Constraints<'py> {
    variables: usize,
    names: Option<Vec<String>>,
    /// The entries, in the order of their rows.
    rows: PyReadonlyArray1<'py, i64>,
    columns: PyReadonlyArray1<'py, i64>,
    entries: PyReadonlyArray1<'py, f64>,
    /// The lower and the upper bound of each row.
    ranges: PyReadonlyArray2<'py, f64>,
    is_model: bool,
}

fn polytope(held: Constraints) -> PyResult<Polytope> {
    let (rows, columns, entries) =
        (held.rows.as_slice()?, held.columns.as_slice()?, held.entries.as_slice()?);
    let (ranges, Constraints { variables, names, is_model, .. }) =
        (held.ranges.as_slice()?.as_chunks().0, &held);
    let build = || {
        let mut polytope =
            names.clone().map_or_else(|| Polytope::unconstrained(*variables), Polytope::named)?;
        let mut terms = rows.iter().zip(columns).zip(entries).peekable();
        for (row, &[lower, upper]) in (0..).zip(ranges) {
            let own = std::iter::from_fn(|| terms.next_if(|((own, _), _)| **own == row));
            polytope.constrain(own.map(|((_, &column), &entry)| (column as usize, entry)), lower..=upper)?;
        }
        if *is_model {
            (polytope.format, polytope.has_exact_decimals) = ("cobrapy model", true);
        }
        Ok(polytope)
    };
    guarded(|| build().map_err(|error: InvalidPolytope| Error::Invalid(error.to_string()))).map_err(raise)
}

fn formula(job: &Job, parts: &Bound<PyTuple>, is_array: bool) -> PyResult<Formula> {
    type Parts<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>, Option<usize>, Option<Bound<'py, PyAny>>, bool);
    let (_, terms, variables, weights, are_weights_by_variable): Parts = parts.extract()?;
    let terms: JaggedArray<i64> = if is_array {
        let array: PyReadonlyArray2<i64> = terms.extract()?;
        array.as_array().rows().into_iter().map(|term| term.into_iter().copied()).collect()
    } else {
        listed_terms(&terms)?
    };
    let mut probabilities = Vec::new();
    if let Some(weights) = &weights {
        probabilities.reserve(weights.len().unwrap_or(0));
        for_each_number(weights, |weight| probabilities.push(weight))?;
    }
    let highest = || {
        terms
            .items()
            .iter()
            .map(|literal| literal.unsigned_abs() as usize)
            .fold(probabilities.len(), usize::max)
    };
    // A clause of a CNF, with each literal negated, is a term of its negation.
    let sign = if job.is_on("negate") { -1 } else { 1 };
    let signed = terms.iter().map(|term| term.iter().map(move |literal| literal.wrapping_mul(sign)));
    let formula = Formula::new(variables.unwrap_or_else(highest), signed).map_err(raise)?;
    if weights.is_some() && !are_weights_by_variable && probabilities.len() < formula.variables() {
        return Err(PyValueError::new_err(format!(
            "there are {} weights and {} variables; give one for each, or a dictionary to leave the others at 1/2",
            probabilities.len(),
            formula.variables()
        )));
    }
    if weights.is_some() { formula.with_probabilities(&probabilities).map_err(raise) } else { Ok(formula) }
}

fn listed_terms(terms: &Bound<PyAny>) -> PyResult<JaggedArray<i64>> {
    let mut lists = JaggedArray::with_capacity(512, 4096);
    let read = terms.try_iter().and_then(|mut terms| {
        terms.try_for_each(|term| {
            for_each_number(&term?, |literal| lists.push_item(literal)).map(|()| lists.push([]))
        })
    });
    let wrong = |cause| {
        PyValueError::new_err(format!("term {} is not a list of whole numbers: {cause}", lists.len() + 1))
    };
    read.map_err(wrong)?;
    Ok(lists)
}

/// The `Edges` of `_graphs.py`.
#[derive(FromPyObject)]
struct HeldEdges<'py> {
    /// A list of names or a count, which the ends index; or `None`, and the ends are the names.
    nodes: Bound<'py, PyAny>,
    ends: PyReadonlyArray2<'py, i64>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    weights_are_named: bool,
    ignores_weights: bool,
    directed: Option<bool>,
    /// The distinct cells of a column that states the direction.
    directions: Vec<String>,
    are_parallel: bool,
}

fn graph(held: &Bound<PyAny>) -> PyResult<Input> {
    let HeldEdges {
        nodes,
        ends,
        weights,
        weights_are_named,
        ignores_weights,
        directed,
        directions,
        are_parallel,
    } = held.extract()?;
    let (count, listed) = (nodes.extract::<usize>().ok(), nodes.extract::<Vec<String>>().ok());
    let ends = ends.as_slice()?.as_chunks::<2>().0;
    let weights = weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
    let direction = match directed {
        Some(true) => Direction::Directed,
        Some(false) => Direction::Undirected,
        None => Direction::Unstated,
    };
    let mut stated: Vec<_> =
        directions.iter().map(|cell| Direction::of_cell(cell.trim().as_bytes())).collect();
    stated.dedup();
    let stated_direction = match stated[..] {
        [] => Direction::Unstated,
        [Some(direction)] => direction,
        _ => {
            return Err(PyValueError::new_err(
                "the edges do not all state the same direction; list each undirected edge both ways, and leave that \
                 column out",
            ));
        }
    };
    let read = || {
        let known = count.map(Names::from_zero).or_else(|| listed.map(Names::listed));
        let (names, ends) = match known.transpose().map_err(|error| Error::Invalid(error.to_string()))? {
            Some(names) => (names, ends.iter().map(|ends| ends.map(|end| end as u32)).collect()),
            None => Names::of_ends(ends),
        };
        let weights = weights.map(<[f64]>::to_vec);
        Ok(Input::Graph(Edges {
            names,
            ends,
            weights,
            weights_are_named,
            ignores_weights,
            direction,
            stated_direction,
            are_parallel,
        }))
    };
    held.py().detach(|| guarded(read)).map_err(raise)
}

/// What the command would make of the columns of a table, whose first rows are `csv`.
pub(crate) fn edge_columns(job: &Job, csv: &str, has_header: bool) -> Result<Option<EdgeColumns>, Error> {
    let (text, separator) = (Text::new("the table", csv.as_bytes())?, Some(Separator::Byte(b',')));
    let find = |options: ReadOptions| {
        EdgeColumns::find(text, ReadOptions { header: Some(has_header), separator, ..options })
    };
    Ok(job.with_read_options(find)??)
}

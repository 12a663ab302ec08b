//! Inputs that Python holds, as `python/montecount/_inputs.py` lays them out: a name, or a tuple with its
//! kind first.

use montecount::problems::formula::Formula;
use montecount::problems::graph::{Direction, Names};
use montecount::problems::polytope::Polytope;
use montecount::problems::region::Region;
use montecount::problems::{Lists, Text};
use montecount::runner::{Edges, Error, Input, Job};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::numbers::for_each_number;
use crate::raise;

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
        "edges" => graph(job, parts)?,
        "picture" => {
            let (_, picture): (Bound<PyAny>, String) = parts.extract()?;
            Input::Region(Text::new("the picture", picture.as_bytes()).and_then(Region::read).map_err(raise)?)
        }
        _ => {
            let (_, a, b, equalities): (
                Bound<PyAny>,
                PyReadonlyArray2<f64>,
                PyReadonlyArray1<f64>,
                Vec<usize>,
            ) = parts.extract()?;
            Input::Polytope(
                Polytope::new(a.as_array().ncols(), a.as_slice()?, b.as_slice()?, &equalities)
                    .map_err(PyValueError::new_err)?,
            )
        }
    };
    Ok(Some(input))
}

fn formula(job: &Job, parts: &Bound<PyTuple>, is_array: bool) -> PyResult<Formula> {
    let (_, terms, variables, weights): (Bound<PyAny>, Bound<PyAny>, Option<usize>, Option<Bound<PyAny>>) =
        parts.extract()?;
    let terms: Lists<i64> = if is_array {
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
    let sign = if job.options.negate == Some(true) { -1 } else { 1 };
    let signed = terms.iter().map(|term| term.iter().map(move |literal| literal.wrapping_mul(sign)));
    let formula = Formula::new(variables.unwrap_or_else(highest), signed).map_err(raise)?;
    if weights.is_some() { formula.with_probabilities(&probabilities).map_err(raise) } else { Ok(formula) }
}

fn listed_terms(terms: &Bound<PyAny>) -> PyResult<Lists<i64>> {
    let mut lists = Lists::with_capacity(512, 4096);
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

/// `nodes` are a list of names or a count, which the ends index; or `None`, and the ends are the names.
fn graph(job: &Job, parts: &Bound<PyTuple>) -> PyResult<Input> {
    type Parts<'py> = (
        Bound<'py, PyAny>,
        Bound<'py, PyAny>,
        PyReadonlyArray2<'py, i64>,
        Option<PyReadonlyArray1<'py, f64>>,
        bool,
        Option<bool>,
    );
    let (_, nodes, ends, weights, weights_are_named, directed): Parts = parts.extract()?;
    let (count, listed) = (nodes.extract::<usize>().ok(), nodes.extract::<Vec<String>>().ok());
    let (ends, weights) = (
        ends.as_slice()?.as_chunks::<2>().0,
        weights.as_ref().map(|weights| weights.as_slice()).transpose()?,
    );
    let direction = directed.map_or(Direction::Unstated, |directed| {
        if directed { Direction::Directed } else { Direction::Undirected }
    });
    let input = parts.py().detach(|| {
        let known = count
            .map(Names::from_zero)
            .or_else(|| listed.map(Names::listed))
            .transpose()
            .map_err(Error::Invalid)?;
        let (names, ends) = match known {
            Some(names) => (names, ends.iter().map(|ends| ends.map(|end| end as u32)).collect()),
            None => Names::of_ends(ends),
        };
        Input::of_edges(job, Edges { names, ends, weights, weights_are_named, direction })
    });
    input.map_err(raise)
}

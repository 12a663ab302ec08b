//! Options from Python, and fields of a report back.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde_json::Value;

/// What JSON cannot hold becomes its text, which the job then reads or refuses as the command line would.
pub(crate) fn to_json(value: &Bound<PyAny>) -> PyResult<Value> {
    let plain = if let Ok(flag) = value.cast::<PyBool>() {
        Some(flag.is_true().into())
    } else if let Ok(number) = value.cast::<PyFloat>() {
        Some(number.value()).filter(|number| number.is_finite()).map(Value::from)
    } else if value.is_instance_of::<PyInt>() {
        value.extract::<u64>().ok().map(Value::from)
    } else if value.is_instance_of::<PyString>() {
        None
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        Some(value.try_iter()?.map(|item| to_json(&item?)).collect::<PyResult<_>>()?)
    } else if value.hasattr("total_seconds")? {
        Some(to_json(&value.call_method0("total_seconds")?)?)
    } else if value.hasattr("__fspath__")? {
        Some(to_json(&value.call_method0("__fspath__")?)?)
    } else {
        None
    };
    plain.map_or_else(|| Ok(value.str()?.to_str()?.into()), Ok)
}

pub(crate) fn from_json<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Number(number) if number.is_f64() => number.as_f64().into_bound_py_any(py),
        Value::Number(number) => number.as_i128().into_bound_py_any(py),
        Value::String(text) => text.into_bound_py_any(py),
        Value::Array(items) => {
            items.iter().map(|item| from_json(py, item)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Object(table) => {
            let dictionary = PyDict::new(py);
            table.iter().try_for_each(|(key, item)| dictionary.set_item(key, from_json(py, item)?))?;
            Ok(dictionary.into_any())
        }
    }
}

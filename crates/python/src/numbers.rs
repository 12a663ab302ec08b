//! Reads the numbers of a list or a tuple. In a loop over small formulas that is most of what Python adds.
#![allow(unsafe_code, reason = "counting references to each number would double the time")]

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::sync::critical_section::with_critical_section;
use pyo3::types::{PyList, PyTuple};

pub(crate) trait Number: for<'py> FromPyObjectOwned<'py> {
    /// The value of a built-in number of just this kind. It runs no Python code and sets no exception.
    ///
    /// # Safety
    /// The thread must be attached to Python, and `object` alive.
    unsafe fn of_plain(object: *mut PyObject) -> Option<Self>;
}

impl Number for i64 {
    #[inline(always)]
    unsafe fn of_plain(object: *mut PyObject) -> Option<Self> {
        let mut overflow = 0;
        // SAFETY: the object is alive, and is read only if it is an `int`.
        let value = unsafe {
            (ffi::PyLong_CheckExact(object) != 0)
                .then(|| ffi::PyLong_AsLongLongAndOverflow(object, &mut overflow))
        };
        value.filter(|_| overflow == 0)
    }
}

impl Number for f64 {
    #[inline(always)]
    unsafe fn of_plain(object: *mut PyObject) -> Option<Self> {
        // SAFETY: the object is alive, and is read only if it is a `float`.
        unsafe { (ffi::PyFloat_CheckExact(object) != 0).then(|| ffi::PyFloat_AS_DOUBLE(object)) }
    }
}

/// Calls `visit`, which must not call Python, with each number of any iterable.
#[inline(always)]
pub(crate) fn for_each_number<T: Number>(items: &Bound<PyAny>, mut visit: impl FnMut(T)) -> PyResult<()> {
    let mut done = 0;
    if items.is_exact_instance_of::<PyList>() || items.is_exact_instance_of::<PyTuple>() {
        // SAFETY: it is a list or a tuple, which keeps its items alive. The critical section keeps other
        // threads from changing it, and no Python code runs on this one.
        let is_whole = with_critical_section(items, || unsafe {
            let (first, length) =
                (ffi::PySequence_Fast_ITEMS(items.as_ptr()), ffi::Py_SIZE(items.as_ptr()) as usize);
            while done < length
                && let Some(number) = T::of_plain(*first.add(done))
            {
                visit(number);
                done += 1;
            }
            done == length
        });
        if is_whole {
            return Ok(());
        }
    }
    items.try_iter()?.skip(done).try_for_each(|item| item?.extract().map(&mut visit).map_err(Into::into))
}

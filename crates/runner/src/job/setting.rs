//! The kinds of value that options have. Each is read from JSON, or from the text of a command line.

use std::time::Duration;

use serde_json::Value;

pub(super) trait Setting: Sized {
    /// What it must be, to finish the sentence "it must be ...".
    const EXPECTED: &'static str;

    fn read(value: &Value) -> Option<Self>;

    fn write(&self) -> Value;
}

impl Setting for f64 {
    const EXPECTED: &'static str = "a number";

    fn read(value: &Value) -> Option<Self> {
        value
            .as_f64()
            .or_else(|| value.as_str()?.trim().parse().ok())
            .filter(|number: &f64| number.is_finite())
    }

    fn write(&self) -> Value {
        (*self).into()
    }
}

impl Setting for u64 {
    const EXPECTED: &'static str = "a whole number, 0 or more";

    fn read(value: &Value) -> Option<Self> {
        let as_float =
            || f64::read(value).filter(|number| number.fract() == 0.0 && (0.0..9e15).contains(number));
        let as_text = || value.as_str()?.trim().replace('_', "").parse().ok();
        value.as_u64().or_else(as_text).or_else(|| Some(as_float()? as u64))
    }

    fn write(&self) -> Value {
        (*self).into()
    }
}

impl Setting for bool {
    const EXPECTED: &'static str = "yes or no";

    fn read(value: &Value) -> Option<Self> {
        value.as_bool().or_else(|| match value.as_str()?.to_lowercase().as_str() {
            "yes" | "true" => Some(true),
            "no" | "false" => Some(false),
            _ => None,
        })
    }

    fn write(&self) -> Value {
        (*self).into()
    }
}

impl Setting for String {
    const EXPECTED: &'static str = "text";

    fn read(value: &Value) -> Option<Self> {
        // A node may be named by a number.
        value.as_str().map(str::to_owned).or_else(|| Some(value.as_i64()?.to_string()))
    }

    fn write(&self) -> Value {
        self.as_str().into()
    }
}

impl Setting for Duration {
    const EXPECTED: &'static str = "a time such as 30s, 500ms or 2h";

    fn read(value: &Value) -> Option<Self> {
        match f64::read(value) {
            Some(seconds) => Self::try_from_secs_f64(seconds).ok(),
            None => humantime::parse_duration(value.as_str()?).ok(),
        }
    }

    fn write(&self) -> Value {
        humantime::format_duration(*self).to_string().into()
    }
}

impl Setting for Vec<String> {
    const EXPECTED: &'static str = "a list of texts";

    fn read(value: &Value) -> Option<Self> {
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(String::read).collect()
    }

    fn write(&self) -> Value {
        self.as_slice().into()
    }
}

//! Tells the formats of polytopes apart.

use super::{FAMILIES, Polytope, cobra_json, ine, sbml};
use crate::{InputError, Text, family};

/// The largest published models take about 50 MB.
const MAX_MODEL_BYTES: usize = 1 << 30;

impl Polytope {
    /// Reads a file or builds a `gen:` spec.
    ///
    /// # Errors
    /// If the file cannot be opened or is refused by [`Polytope::read`], or the spec is not valid.
    pub fn load(input: &str) -> Result<Self, InputError> {
        family::build(input, "polytope", FAMILIES).unwrap_or_else(|| Self::read(Text::open(input)?))
    }

    /// Reads an `.ine` file, or the steady-state fluxes of a metabolic model in SBML or COBRA JSON.
    ///
    /// # Errors
    /// If the text is malformed or beyond the limits, or has a constraint that is not linear or not understood.
    pub fn read(mut text: Text) -> Result<Self, InputError> {
        let name = text.name().to_owned();
        match text.preview()?.trim_ascii_start() {
            [b'<', ..] => sbml::read(&name, &text.into_string(MAX_MODEL_BYTES)?),
            [b'{', rest @ ..] if matches!(rest.trim_ascii_start(), [] | [b'"' | b'}', ..]) => {
                cobra_json::read(&name, &text.into_string(MAX_MODEL_BYTES)?)
            }
            _ => ine::read(text),
        }
    }
}

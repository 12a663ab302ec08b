//! The JSON format of cobrapy and BiGG.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::Polytope;
use super::flux::FluxModel;
use crate::InputError;

#[derive(Deserialize)]
struct Model {
    metabolites: Vec<Metabolite>,
    reactions: Vec<Reaction>,
    #[serde(default, alias = "user_defined_constraints")]
    constraints: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct Metabolite {
    id: String,
    /// Early versions of cobrapy let a metabolite accumulate.
    #[serde(default, rename = "_bound")]
    accumulation: f64,
    #[serde(rename = "_constraint_sense")]
    sense: Option<String>,
}

#[derive(Deserialize)]
struct Reaction {
    id: String,
    metabolites: IndexMap<String, f64>,
    lower_bound: Bound,
    upper_bound: Bound,
    variable_kind: Option<String>,
}

/// JSON has no infinity, so cobrapy writes `"inf"`.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number for a bound")]
enum Bound {
    Number(f64),
    Text(String),
}

impl Bound {
    fn value(&self) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Text(text) => text.parse().unwrap_or(f64::NAN),
        }
    }
}

pub(super) fn read(name: &str, text: &str) -> Result<Polytope, InputError> {
    let model = serde_json::from_str(text).map_err(|error| InputError {
        line: Some(error.line() as u64),
        ..InputError::new(name, format!("this is not a COBRA JSON model: {error}"))
    })?;
    polytope(&model).map_err(|cause| InputError::new(name, cause))
}

fn polytope(model: &Model) -> Result<Polytope, String> {
    if model.constraints.as_ref().is_some_and(|constraints| !constraints.is_empty()) {
        return Err("the model has constraints besides its reactions, which montecount does not read".into());
    }
    let mut fluxes = FluxModel::default();
    for Metabolite { id, accumulation, sense } in &model.metabolites {
        if *accumulation != 0.0 || sense.as_ref().is_some_and(|sense| sense != "E") {
            return Err(format!(
                "the metabolite `{id}` is not in a steady state, which montecount does not read"
            ));
        }
        fluxes.add_metabolite(id, true)?;
    }
    for reaction in &model.reactions {
        let id = &reaction.id;
        if reaction.variable_kind.as_ref().is_some_and(|kind| kind != "continuous") {
            return Err(format!("the flux of the reaction `{id}` is not continuous"));
        }
        fluxes.add_reaction(id, reaction.lower_bound.value()..=reaction.upper_bound.value())?;
        for (metabolite, &amount) in &reaction.metabolites {
            fluxes
                .add_product(metabolite, amount)
                .map_err(|cause| format!("in the reaction `{id}`, {cause}"))?;
        }
    }
    fluxes.into_polytope("COBRA JSON")
}

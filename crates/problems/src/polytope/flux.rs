//! The steady states of a metabolic model: fluxes within their bounds that leave every metabolite balanced.

use std::ops::RangeInclusive;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{InvalidPolytope, Polytope};

#[derive(Default)]
pub(super) struct FluxModel<'a> {
    /// The reactions that make or use each metabolite, unless it is on the boundary and need not balance.
    metabolites: IndexMap<&'a str, Option<Vec<(usize, f64)>>, RandomState>,
    reactions: IndexMap<&'a str, RangeInclusive<f64>, RandomState>,
}

impl<'a> FluxModel<'a> {
    pub fn add_metabolite(&mut self, id: &'a str, must_balance: bool) -> Result<(), String> {
        let earlier = self.metabolites.insert(id, must_balance.then(Vec::new));
        earlier.map_or(Ok(()), |_| Err(format!("the metabolite `{id}` is listed twice")))
    }

    pub fn add_reaction(&mut self, id: &'a str, bounds: RangeInclusive<f64>) -> Result<(), String> {
        if !(*bounds.start() < f64::INFINITY && *bounds.end() > f64::NEG_INFINITY) {
            return Err(format!("in the reaction `{id}`, {}", InvalidPolytope::InvalidBound));
        }
        let earlier = self.reactions.insert(id, bounds);
        earlier.map_or(Ok(()), |_| Err(format!("the reaction `{id}` is listed twice")))
    }

    /// Lets the last reaction make this `amount` of a metabolite.
    pub fn add_product(&mut self, metabolite: &str, amount: f64) -> Result<(), String> {
        let unknown = || format!("the metabolite `{metabolite}` is not listed");
        let terms = self.metabolites.get_mut(metabolite).ok_or_else(unknown)?;
        if !amount.is_finite() {
            return Err(format!("the stoichiometry of `{metabolite}` is not finite"));
        }
        terms.iter_mut().for_each(|terms| terms.push((self.reactions.len() - 1, amount)));
        Ok(())
    }

    pub fn into_polytope(self, format: &'static str) -> Result<Polytope, String> {
        if self.reactions.is_empty() {
            return Err("the model has no reactions".into());
        }
        let build = || {
            let mut polytope = Polytope::named(self.reactions.keys().map(|&id| id.to_owned()).collect())?;
            (polytope.format, polytope.has_exact_decimals) = (format, true);
            for terms in self.metabolites.into_values().flatten() {
                polytope.constrain(terms, 0.0..=0.0)?;
            }
            for (reaction, bounds) in self.reactions.into_values().enumerate() {
                polytope.bound(reaction, bounds)?;
            }
            Ok(polytope)
        };
        build().map_err(|error: InvalidPolytope| error.to_string())
    }
}

//! SBML level 3 with the package for flux balance constraints (fbc).

use foldhash::{HashMap, HashSet};
use montecount_blocks::{interrupt, memory};
use roxmltree::{Document, Node};

use super::Polytope;
use super::flux::FluxModel;
use crate::InputError;

const FBC: &str = "http://www.sbml.org/sbml/level3/version1/fbc/version";
/// Lists whose items can constrain the fluxes in ways that are not read.
const UNSUPPORTED: &[&str] =
    &["listOfConstraints", "listOfEvents", "listOfUserDefinedConstraints", "listOfSubmodels"];

/// An element, and what is wrong with it.
type Fault<'a> = (Node<'a, 'a>, String);

pub(super) fn read(name: &str, text: &str) -> Result<Polytope, InputError> {
    let at_line =
        |line: u32, cause: String| InputError { line: Some(line.into()), ..InputError::new(name, cause) };
    memory::require::<[u8; 4]>(text.len());
    // XML allows nothing before its declaration, but editors add blank lines.
    let document = Document::parse(text.trim_start())
        .map_err(|error| at_line(error.pos().row, format!("this is not valid XML: {error}")))?;
    polytope(document.root_element())
        .map_err(|(node, cause)| at_line(document.text_pos_at(node.range().start).row, cause))
}

/// The items of the lists with this name in `parent`.
fn items<'a>(parent: Node<'a, 'a>, list: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    let lists = parent.children().filter(move |child| child.tag_name().name() == list);
    let is_item =
        |item: &Node| item.is_element() && !matches!(item.tag_name().name(), "notes" | "annotation");
    lists.flat_map(|list| list.children()).filter(is_item).inspect(|_| interrupt::tick(16))
}

/// An attribute in any namespace.
fn attribute<'a>(node: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value().trim())
}

fn required<'a>(node: Node<'a, 'a>, name: &str) -> Result<&'a str, Fault<'a>> {
    attribute(node, name).ok_or_else(|| (node, format!("this `{}` has no `{name}`", node.tag_name().name())))
}

fn number<'a>(node: Node<'a, 'a>, name: &str) -> Result<f64, Fault<'a>> {
    let text = required(node, name)?;
    let value = text.parse().ok().filter(|value: &f64| !value.is_nan());
    value.ok_or_else(|| (node, format!("expected a number for `{name}`, found `{text}`")))
}

fn flag<'a>(node: Node<'a, 'a>, name: &str) -> Result<Option<bool>, Fault<'a>> {
    match attribute(node, name).map(str::to_ascii_lowercase).as_deref() {
        None => Ok(None),
        Some("true" | "1") => Ok(Some(true)),
        Some("false" | "0") => Ok(Some(false)),
        Some(other) => Err((node, format!("expected true or false for `{name}`, found `{other}`"))),
    }
}

fn polytope<'a>(root: Node<'a, 'a>) -> Result<Polytope, Fault<'a>> {
    let model = root.children().find(|child| child.tag_name().name() == "model");
    let model = model
        .filter(|_| root.tag_name().name() == "sbml")
        .ok_or((root, "this XML is not an SBML model".into()))?;
    if !model.namespaces().any(|namespace| namespace.uri().starts_with(FBC)) {
        let cause = "this SBML does not use the fbc package for its flux bounds; load it in cobrapy, and save it again";
        return Err((root, cause.into()));
    } else if let Some(item) = UNSUPPORTED.iter().flat_map(|list| items(model, list)).next() {
        return Err((item, format!("montecount cannot honour this `{}`", item.tag_name().name())));
    }
    let (mut bounds, mut fluxes) = (Bounds::read(model)?, FluxModel::default());
    for species in items(model, "listOfSpecies") {
        let must_balance = flag(species, "boundaryCondition")? != Some(true);
        fluxes.add_metabolite(required(species, "id")?, must_balance).map_err(|cause| (species, cause))?;
    }
    for reaction in items(model, "listOfReactions") {
        let [lower, upper] = bounds.take(reaction)?;
        fluxes.add_reaction(required(reaction, "id")?, lower..=upper).map_err(|cause| (reaction, cause))?;
        for (list, sign) in [("listOfReactants", -1.0), ("listOfProducts", 1.0)] {
            for part in items(reaction, list) {
                let amount = sign * bounds.constant(part, "stoichiometry")?;
                fluxes.add_product(required(part, "species")?, amount).map_err(|cause| (part, cause))?;
            }
        }
    }
    if let Some(&unused) = bounds.listed.values().flatten().min() {
        return Err((unused, "this bound is for a reaction that is not listed".into()));
    }
    fluxes.into_polytope("SBML").map_err(|cause| (model, cause))
}

/// What a model says of its flux bounds, outside its reactions.
struct Bounds<'a> {
    parameters: HashMap<&'a str, Node<'a, 'a>>,
    /// The `fluxBound` elements of fbc version 1, by reaction.
    listed: HashMap<&'a str, Vec<Node<'a, 'a>>>,
    /// The ids whose values a formula overrides.
    computed: HashSet<&'a str>,
}

impl<'a> Bounds<'a> {
    fn read(model: Node<'a, 'a>) -> Result<Self, Fault<'a>> {
        let mut bounds =
            Self { parameters: HashMap::default(), listed: HashMap::default(), computed: HashSet::default() };
        for parameter in items(model, "listOfParameters") {
            if bounds.parameters.insert(required(parameter, "id")?, parameter).is_some() {
                return Err((parameter, "another parameter has this id".into()));
            }
        }
        for bound in items(model, "listOfFluxBounds") {
            bounds.listed.entry(required(bound, "reaction")?).or_default().push(bound);
        }
        for formula in items(model, "listOfInitialAssignments").chain(items(model, "listOfRules")) {
            let target = attribute(formula, "symbol").or_else(|| attribute(formula, "variable"));
            bounds
                .computed
                .insert(target.ok_or((formula, "montecount cannot honour an algebraic rule".into()))?);
        }
        Ok(bounds)
    }

    fn constant(&self, node: Node<'a, 'a>, name: &str) -> Result<f64, Fault<'a>> {
        match attribute(node, "id").filter(|id| self.computed.contains(id)) {
            Some(id) => Err((node, format!("a formula sets `{id}`, which montecount does not evaluate"))),
            None => number(node, name),
        }
    }

    /// The lower and the upper bound of `reaction`.
    fn take(&mut self, reaction: Node<'a, 'a>) -> Result<[f64; 2], Fault<'a>> {
        let of_parameter = |name: &str| {
            let Some(id) = attribute(reaction, name) else { return Ok(None) };
            let unknown = || (reaction, format!("the bound `{id}` is not among the parameters"));
            self.constant(*self.parameters.get(id).ok_or_else(unknown)?, "value").map(Some)
        };
        let (mut lower, mut upper) = (of_parameter("lowerFluxBound")?, of_parameter("upperFluxBound")?);
        for bound in self.listed.remove(required(reaction, "id")?).unwrap_or_default() {
            let value = self.constant(bound, "value")?;
            let (is_lower, is_upper) = match required(bound, "operation")? {
                "greaterEqual" | "greater" => (true, false),
                "lessEqual" | "less" => (false, true),
                "equal" => (true, true),
                other => return Err((bound, format!("`{other}` is not an operation of a flux bound"))),
            };
            if is_lower {
                lower = Some(lower.map_or(value, |lower| lower.max(value)));
            }
            if is_upper {
                upper = Some(upper.map_or(value, |upper| upper.min(value)));
            }
        }
        let least = if flag(reaction, "reversible")? == Some(false) { 0.0 } else { f64::NEG_INFINITY };
        Ok([lower.unwrap_or(least), upper.unwrap_or(f64::INFINITY)])
    }
}

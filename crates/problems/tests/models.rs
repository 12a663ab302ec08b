//! Metabolic models in SBML and COBRA JSON.

use montecount_problems::polytope::Polytope;
use montecount_problems::{InputError, Text};

const JSON: &str = r#"{"id": "toy", "metabolites": [{"id": "a"}],
"reactions": [
{"id": "in", "metabolites": {"a": 2}, "lower_bound": -1.5, "upper_bound": 10},
{"id": "out", "metabolites": {"a": -1}, "lower_bound": 0, "upper_bound": "inf"}]}"#;

const FBC_2: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version1/core" level="3" version="1"
 xmlns:fbc="http://www.sbml.org/sbml/level3/version1/fbc/version2" fbc:required="false"><model id="toy">
<listOfSpecies><species id="a" boundaryCondition="false"/><species id="outside" boundaryCondition="true"/></listOfSpecies>
<listOfParameters><parameter id="low" value="-1.5"/><parameter id="high" value="10"/><parameter id="none" value="INF"/>
</listOfParameters><!-- more -->
<listOfReactions>
<reaction id="in" reversible="true" fbc:lowerFluxBound="low" fbc:upperFluxBound="high">
<listOfReactants><speciesReference species="outside" stoichiometry="1"/><speciesReference species="a" stoichiometry="1"/>
</listOfReactants><listOfProducts><speciesReference species="a" stoichiometry="3"/></listOfProducts></reaction>
<reaction id="out" reversible="false" fbc:upperFluxBound="none">
<listOfReactants><speciesReference species="a" stoichiometry="1"/></listOfReactants></reaction>
</listOfReactions></model></sbml>"#;

fn read(text: &str) -> Result<Polytope, InputError> {
    Polytope::read(Text::new("model", text.as_bytes())?)
}

fn with(extra: &str) -> String {
    FBC_2.replace("<!-- more -->", extra)
}

#[test]
fn every_format_gives_the_same_polytope() {
    let mut toy = Polytope::named(vec!["in".into(), "out".into()]).unwrap();
    toy.constrain([(0, 2.0), (1, -1.0)], 0.0..=0.0).unwrap();
    toy.bound(0, -1.5..=10.0).unwrap();
    toy.bound(1, 0.0..=f64::INFINITY).unwrap();
    let fbc_1 = with(
        r#"<fbc:listOfFluxBounds><fbc:fluxBound fbc:reaction="in" fbc:operation="greaterEqual" fbc:value="-1.5"/>
        <fbc:fluxBound fbc:reaction="in" fbc:operation="lessEqual" fbc:value="10"/></fbc:listOfFluxBounds>"#,
    )
    .replace(r#"fbc:lowerFluxBound="low" fbc:upperFluxBound="high""#, "")
    .replace("fbc/version2", "fbc/version1");
    for text in [JSON, FBC_2, &fbc_1] {
        for saved in [text.to_owned(), format!("\u{feff}\r\n{}", text.replace('\n', "\r\n"))] {
            assert_eq!(read(&saved).unwrap().digest(), toy.digest(), "{saved}");
        }
    }
}

#[test]
fn what_cannot_be_honoured_is_refused_with_its_line() {
    let stray_bound = r#"<fbc:listOfFluxBounds><fbc:fluxBound fbc:reaction="x"/></fbc:listOfFluxBounds>"#;
    for (text, line, cause) in [
        (with("<listOfConstraints><constraint/></listOfConstraints>"), Some(6), "`constraint`"),
        (
            with("<fbc:listOfUserDefinedConstraints><fbc:c/></fbc:listOfUserDefinedConstraints>"),
            Some(6),
            "honour",
        ),
        (
            with(r#"<listOfInitialAssignments><initialAssignment symbol="low"/></listOfInitialAssignments>"#),
            Some(5),
            "formula",
        ),
        (with(stray_bound), Some(6), "not listed"),
        (FBC_2.replace(r#"Bound="low""#, r#"Bound="x""#), Some(8), "`x`"),
        (FBC_2.replace(r#" stoichiometry="3""#, ""), Some(10), "stoichiometry"),
        (FBC_2.replace(r#"id="out""#, r#"id="in""#), Some(11), "twice"),
        (FBC_2.replace("fbc/version2", "other"), Some(2), "fbc"),
        (FBC_2.replace("</sbml>", ""), Some(1), "XML"),
        (format!("<sbml>{}", "<a>".repeat(1_000_000)), Some(1), "XML"),
        (JSON.replace(r#""a": -1"#, r#""b": -1"#), None, "`b` is not listed"),
        (JSON.replace(r#""lower_bound": 0, "#, ""), Some(4), "lower_bound"),
        (JSON.replace(r#""inf""#, r#""nan""#), None, "not a number"),
        (JSON.replace(r#"{"id": "a"}"#, r#"{"id": "a", "_bound": 1}"#), None, "steady state"),
        (JSON.replace(r#""id": "toy""#, r#""constraints": [{}]"#), None, "constraints"),
    ] {
        let error = read(&text).unwrap_err();
        assert!(error.line == line && error.cause.contains(cause), "{error}");
    }
}

use montecount_estimators::{Goal, Guarantee, integral};
use montecount_problems::expression::Expression;

use super::definition::CommandSpec;
use super::shared::polytopes::measure;
use crate::Error;
use crate::Options;
use crate::inputs::IntegrationDomain;
use crate::options::{InputPath, PolytopeWalkOptions, options};
use crate::results::EstimateResult;
use crate::task::Task;

options! {
    pub(super) struct IntegrateOptions {
        /// A variable and its range, such as x=0..1. Repeat it for each variable. With a polytope, give just the names,
        /// in order
        var("NAME=LOW..HIGH"): Option<Vec<String>>;
        /// Integrate over this polytope. Its variables are called x1, x2, ..., or x, y, z, unless var names them
        polytope("POLYTOPE"): Option<InputPath>;
        /// Also accept an estimate within this absolute error. An integral that may be zero needs it
        abs_error("E"): Option<f64>;
    }
    include {
        walk: PolytopeWalkOptions;
    }
    refuse {
        polytope.is_none() && *walk != PolytopeWalkOptions::default()
            => "--walk, --replicas and --relative are for an integral over a --polytope";
    }
}

pub(super) struct Integrate;

impl CommandSpec for Integrate {
    const WORDS: &'static [&'static str] = &["integrate"];
    const ABOUT: &'static str = "Integrate an expression over a box or a polytope";
    const QUANTITY: &'static str = "integral";
    const SAMPLING: u32 = 2;

    type Input = IntegrationDomain;
    type Options = IntegrateOptions;
    type Output = EstimateResult;

    fn settings(_: &IntegrateOptions) {}

    fn goal(options: &IntegrateOptions, common: &Options) -> Result<Goal, Error> {
        let goal = common.goal()?;
        Ok(options.abs_error.map_or(Ok(goal), |error| goal.or_absolute_error(error))?)
    }

    fn run(
        task: &mut Task,
        IntegrationDomain(polytope): IntegrationDomain,
        options: &IntegrateOptions,
    ) -> Result<Self::Output, Error> {
        let (names, ranges): (Vec<_>, Vec<_>) =
            options.var.iter().flatten().map(|text| variable(text)).collect::<Result<_, _>>()?;
        if let Some(twice) = names.iter().enumerate().find(|(index, name)| names[..*index].contains(name)) {
            return Err(Error::Invalid(format!("the variable `{}` is given twice", twice.1)));
        }
        let fault = |names: &[&str], error: integral::IntegrandError| {
            Error::Invalid(format!("{error}, for ({})", names.join(", ")))
        };
        let Some(polytope) = polytope else {
            let expression = Expression::parse(task.input, &names)?;
            let sides: Option<Vec<_>> = ranges.into_iter().collect();
            let sides = sides.filter(|sides| !sides.is_empty()).ok_or_else(|| {
                Error::Invalid("give each variable a range, as in --var x=0..1, or give --polytope".into())
            })?;
            let estimate = integral::over_box(
                task.engine,
                &expression,
                &sides,
                &task.goal,
                task.guarantee.unwrap_or(Guarantee::Proved),
            );
            return Ok(EstimateResult::new(Self::QUANTITY, estimate.map_err(|error| fault(&names, error))?));
        };
        let count = polytope.variables();
        if ranges.iter().any(Option::is_some) || !names.is_empty() && names.len() != count {
            return Err(Error::Invalid(format!(
                "with --polytope, --var names its {count} variables in order, without ranges"
            )));
        }
        let usual = usual_names(task.input, count);
        let names = if names.is_empty() { usual.iter().map(String::as_str).collect() } else { names };
        let expression = Expression::parse(task.input, &names)?;
        measure(task, Self::QUANTITY, &polytope, &options.walk, |task, body, walk| {
            integral::over_polytope(
                task.engine,
                &expression,
                (&polytope, body),
                &task.goal,
                (task.guarantee, walk),
            )
            .map_err(|error| fault(&names, error))
        })
    }
}

/// The name of a `--var`, and its range if it has one.
fn variable(text: &str) -> Result<(&str, Option<[f64; 2]>), Error> {
    let wrong = |cause: &str| Error::Invalid(format!("--var {text}: {cause}"));
    let (name, range) =
        text.split_once('=').map_or((text.trim(), None), |(name, range)| (name.trim(), Some(range)));
    if !name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        || !name.chars().all(|c| c.is_alphanumeric() || c == '_')
    {
        return Err(wrong("a variable is a name with its range, such as x=0..1"));
    }
    let ends = |range: &str| {
        let (low, high) = range
            .split_once("..")
            .filter(|(_, high)| !high.starts_with('.'))
            .ok_or_else(|| wrong("a range is written as 0..1 or 0..0.5"))?;
        let end = |end: &str| {
            Expression::constant(end)
                .ok()
                .filter(|end| end.is_finite())
                .ok_or_else(|| wrong("each end must be a finite number, such as 2*pi"))
        };
        let (low, high) = (end(low)?, end(high)?);
        if low < high { Ok([low, high]) } else { Err(wrong("the range must run upwards")) }
    };
    Ok((name, range.map(ends).transpose()?))
}

/// x, y and z if those are enough and `expression` has one of them, and otherwise x1, x2, ...
fn usual_names(expression: &str, count: usize) -> Vec<String> {
    const LETTERS: [&str; 3] = ["x", "y", "z"];
    let mut words = expression.split(|c: char| !c.is_alphanumeric() && c != '_');
    match LETTERS.get(..count).filter(|_| words.any(|word| LETTERS.contains(&word))) {
        Some(letters) => letters.iter().map(|&letter| letter.into()).collect(),
        None => (1..=count).map(|variable| format!("x{variable}")).collect(),
    }
}

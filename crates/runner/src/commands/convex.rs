//! The jobs on polytopes, and integrals.

use montecount_blocks::Wide;
use montecount_estimators::convex::{Body, NoBody, WalkKind, WalkOptions};
use montecount_estimators::sample::Sampled;
use montecount_estimators::{Estimate, Guarantee, Shortfall, integral};
use montecount_problems::Lists;
use montecount_problems::expression::Expression;
use montecount_problems::polytope::Polytope;

use super::Task;
use super::rows::{Columns, RowFormat};
use super::samples::describe;
use crate::report::{Table, estimate_table, table};
use crate::{Error, Job};

fn note_facts(task: &mut Task, polytope: &Polytope) {
    let equalities = polytope.rows().iter().filter(|row| row.is_equality).count();
    task.facts = table! { "format": "H-representation", "variables": polytope.variables(), "rows": polytope.rows().len(), "declared_equalities": equalities };
}

fn walk_options(job: &Job) -> WalkOptions {
    let kinds = [WalkKind::HitAndRun, WalkKind::Coordinate, WalkKind::Billiard];
    WalkOptions {
        kind: kinds.into_iter().find(|kind| job.options.walk.as_deref() == Some(kind.name())),
        chains: job.chain_options(),
    }
}

fn shortfall(job: &Job, reason: NoBody) -> Result<Shortfall, Error> {
    match reason {
        NoBody::Stopped => Ok(Shortfall::Stopped),
        NoBody::IllConditioned => Ok(Shortfall::OutOfReach(reason.to_string())),
        _ => Err(Error::Invalid(format!("{}: {reason}", job.source().unwrap_or_default()))),
    }
}

/// The result of measuring the polytope's body. An empty or flat one measures exactly 0.
fn measure(
    task: &mut Task,
    quantity: &str,
    polytope: &Polytope,
    estimate: impl FnOnce(&mut Task, &Body) -> Result<Estimate, Error>,
) -> Result<Table, Error> {
    note_facts(task, polytope);
    let (estimate, facts) = match Body::new(task.engine, polytope, task.job.options.relative == Some(true)) {
        Ok(body) => (estimate(task, &body)?, table! { "dimension": body.dimension() }),
        Err(reason @ (NoBody::Empty | NoBody::Flat)) => {
            (Estimate::exact(Wide::ZERO), table! { "note": reason.to_string() })
        }
        Err(reason) => (
            Estimate::unknown("gaussian-cooling", Guarantee::Diagnosed, shortfall(task.job, reason)?),
            Table::new(),
        ),
    };
    Ok(estimate_table(quantity, &estimate).into_iter().chain(facts).collect())
}

fn no_proof() -> Shortfall {
    Shortfall::OutOfReach(
        "a walk's answer cannot be proved; give --guarantee diagnosed, which is the default here".into(),
    )
}

pub(super) fn volume(task: &mut Task, polytope: &Polytope) -> Result<Table, Error> {
    let job = task.job;
    measure(task, "volume", polytope, |task, body| {
        if job.weakest() == Some(Guarantee::Proved) && body.dimension() > 1 {
            return Ok(Estimate::unknown("gaussian-cooling", Guarantee::Proved, no_proof()));
        }
        Ok(body.volume(task.engine, &job.goal()?, &walk_options(job)))
    })
}

pub(super) fn sample(task: &mut Task, polytope: &Polytope) -> Result<Table, Error> {
    let (job, count) = (task.job, task.job.options.samples.unwrap_or(1));
    note_facts(task, polytope);
    let body = match Body::new(task.engine, polytope, true) {
        Ok(_) if job.weakest() == Some(Guarantee::Proved) => {
            return Ok(describe(&Sampled::none("walk", no_proof())));
        }
        Ok(body) => body,
        Err(reason) => return Ok(describe(&Sampled::none("walk", shortfall(job, reason)?))),
    };
    let columns =
        Coordinates((1..=polytope.variables()).map(|variable| format!("x{variable}").into_bytes()).collect());
    let (mut result, _) = task.write_samples(&columns, count, |engine, output| {
        body.sample(engine, count, &walk_options(job), output)
    })?;
    result.insert("dimension".into(), body.dimension().into());
    Ok(result)
}

struct Coordinates(Lists<u8>);

impl Columns for Coordinates {
    type Value = f64;

    const DTYPE: &'static str = "<f8";
    const CELL_BYTES: usize = 8;

    fn names(&self) -> &Lists<u8> {
        &self.0
    }

    fn encode(&self, format: RowFormat, row: &[f64], out: &mut Vec<u8>) {
        if format == RowFormat::Npy {
            return out.extend_from_slice(bytemuck::cast_slice(row));
        }
        let mut digits = ryu::Buffer::new();
        for &value in row {
            out.extend_from_slice(digits.format(value).as_bytes());
            out.push(if format == RowFormat::Csv { b',' } else { b' ' });
        }
        out.pop();
        out.push(b'\n');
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

pub(super) fn integrate(task: &mut Task, polytope: Option<&Polytope>) -> Result<Table, Error> {
    let (job, goal) = (task.job, task.job.goal()?);
    let (names, ranges): (Vec<_>, Vec<_>) =
        job.options.var.iter().flatten().map(|text| variable(text)).collect::<Result<_, _>>()?;
    if let Some(twice) = names.iter().enumerate().find(|(index, name)| names[..*index].contains(name)) {
        return Err(Error::Invalid(format!("the variable `{}` is given twice", twice.1)));
    }
    let fault = |names: &[&str], error: integral::IntegrandError| {
        Error::Invalid(format!("{error}, for ({})", names.join(", ")))
    };
    let Some(polytope) = polytope else {
        let expression = Expression::parse(&job.input, &names)?;
        let sides: Option<Vec<_>> = ranges.into_iter().collect();
        let sides = sides.filter(|sides| !sides.is_empty()).ok_or_else(|| {
            Error::Invalid("give each variable a range, as in --var x=0..1, or give --polytope".into())
        })?;
        let estimate = integral::over_box(
            task.engine,
            &expression,
            &sides,
            &goal,
            job.weakest().unwrap_or(Guarantee::Proved),
        );
        return Ok(estimate_table("integral", &estimate.map_err(|error| fault(&names, error))?));
    };
    measure(task, "integral", polytope, |task, body| {
        let count = polytope.variables();
        if ranges.iter().any(Option::is_some) || !names.is_empty() && names.len() != count {
            return Err(Error::Invalid(format!(
                "with --polytope, --var names its {count} variables in order, without ranges"
            )));
        }
        let numbered: Vec<String> = (1..=count).map(|variable| format!("x{variable}")).collect();
        let numbered: Vec<&str> = numbered.iter().map(String::as_str).collect();
        let letters = &["x", "y", "z"][..count.min(3)];
        let by_letters = names.is_empty() && count <= 3 && Expression::parse(&job.input, letters).is_ok();
        let names = if by_letters {
            letters
        } else if names.is_empty() {
            &numbered
        } else {
            &names
        };
        let expression = Expression::parse(&job.input, names)?;
        integral::over_polytope(
            task.engine,
            &expression,
            (polytope, body),
            &goal,
            (job.weakest(), &walk_options(job)),
        )
        .map_err(|error| fault(names, error))
    })
}

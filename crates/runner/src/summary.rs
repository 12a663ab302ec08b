//! A report in a few aligned lines.

use std::fmt;

use serde_json::Value;

use crate::Report;
use crate::display::{aligned, duration_text, percent, rounded, rows, text};
use crate::report::Table;

/// Exact counts with more digits are shortened on screen.
const MAX_COUNT_DIGITS: usize = 60;
const ROWS_SHOWN: usize = 10;
/// The fields of a result that get no line of their own.
const FOLDED_IN: [&str; 16] = [
    "quantity",
    "estimate",
    "lower",
    "upper",
    "ln_estimate",
    "guarantee",
    "method",
    "trials",
    "unmet",
    "stopped_at",
    "stopped_in",
    "samples_digest",
    "scores_digest",
    "scores_left_out",
    "closed_classes",
    "classes_left_out",
];

/// A label, and what stands beside it.
type Line = (String, String);

impl Report {
    /// The time of the run.
    pub fn seconds(&self) -> f64 {
        self.run.get("seconds").and_then(Value::as_f64).unwrap_or_default()
    }

    /// What the user should know of the run's files.
    pub fn notes(&self) -> Vec<String> {
        if self.run.contains_key("from_checkpoint") {
            return Vec::new();
        }
        let partial =
            |path| format!("the older output is kept, and this run's partial one is {}", text(path));
        self.run
            .get("checkpoint_migrated")
            .map(text)
            .into_iter()
            .chain(self.run.get("partial_output").map(partial))
            .collect()
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.field("guarantee").is_some_and(|word| word == "exact")
    }

    fn field(&self, key: &str) -> Option<&Value> {
        self.result.get(key).filter(|value| !value.is_null())
    }

    /// How many digits of the answer are significant.
    pub fn digits(&self) -> usize {
        let epsilon = self.job.get("epsilon").and_then(Value::as_f64).unwrap_or(0.1);
        if self.is_exact() { 12 } else { 3 + (-epsilon.log10()).ceil() as usize }
    }

    /// The estimate or an end of the interval, for the screen.
    pub fn short_value(&self, key: &str) -> String {
        match self.result.get(key).and_then(Value::as_str) {
            Some(count)
                if self.is_exact() && count.len() <= MAX_COUNT_DIGITS && !count.contains(['.', 'e']) =>
            {
                count.to_owned()
            }
            Some(value) => rounded(value, self.digits()),
            None => "unknown".to_owned(),
        }
    }

    /// The first rows of a list of objects, under their keys and in aligned columns.
    fn rows_text(&self, key: &str, rows: &[Value]) -> Vec<String> {
        let number =
            |table: &Table, key: &str| table.get(key).and_then(Value::as_u64).map(|number| number as usize);
        let shown = number(&self.job, "top").filter(|_| key == "scores").unwrap_or(ROWS_SHOWN);
        let objects = rows.iter().take(shown).filter_map(Value::as_object);
        let header = objects.clone().take(1).map(|row| row.keys().map(|key| key.replace('_', " ")).collect());
        let mut lines =
            aligned(&header.chain(objects.map(|row| row.values().map(cell).collect())).collect::<Vec<_>>());
        let more =
            rows.len().saturating_sub(shown) + number(&self.result, &format!("{key}_left_out")).unwrap_or(0);
        let flag = if matches!(key, "marginals" | "summary") { "--json" } else { "-o FILE" };
        lines.extend((more > 0).then(|| format!("and {more} more, which {flag} gives")));
        lines
    }

    fn forecast_lines(&self) -> Vec<Line> {
        let seconds = self.run.get("projected_seconds").and_then(Value::as_f64);
        vec![
            (
                "method".into(),
                self.field("method").map_or("not known yet: the pilots take long".into(), text),
            ),
            ("trials".into(), self.field("trials").map_or("unknown".into(), text)),
            ("projected time".into(), seconds.map_or("unknown".into(), duration_text)),
        ]
    }

    fn answer_lines(&self) -> Vec<Line> {
        let (mut lines, word) = (Vec::new(), |key| self.field(key).map(text).unwrap_or_default());
        if self.result.contains_key("estimate") {
            lines.push((word("quantity"), self.short_value("estimate")));
            if let Some(delta) = self.job.get("delta").and_then(Value::as_f64).filter(|_| !self.is_exact()) {
                let confidence = format!("{:.10}", 100.0 * (1.0 - delta));
                let confidence = confidence.trim_end_matches('0').trim_end_matches('.');
                let [lower, upper] = ["lower", "upper"].map(|end| self.short_value(end));
                lines.push(("interval".into(), format!("{lower} to {upper}, with {confidence}% confidence")));
            }
        }
        for (key, value) in self.result.iter().filter(|(key, _)| !FOLDED_IN.contains(&key.as_str())) {
            match value {
                Value::Null => {}
                Value::Array(rows) if key == "classes" && rows.len() == 1 => {}
                Value::Array(rows) => lines.extend(labelled(key, self.rows_text(key, rows))),
                _ => lines.push((key.clone(), cell(value))),
            }
        }
        let trials =
            self.field("trials").filter(|&trials| trials != 0).map(|trials| format!(" in {trials} trials"));
        let by = (word("method") != "exact")
            .then(|| format!(", by {}{}", word("method"), trials.unwrap_or_default()));
        lines.push(("guarantee".into(), word("guarantee") + &by.unwrap_or_default()));
        lines
    }

    fn input_text(&self) -> String {
        let fact = |(key, value): (&String, &Value)| match value {
            Value::Bool(true) => Some(key.replace('_', " ")),
            Value::Number(count) if value != 0 || !key.contains('_') && key != "loops" => {
                Some(format!("{count} {}", key.replace('_', " ")))
            }
            Value::String(_) => Some(text(value)),
            _ => None,
        };
        self.input.iter().filter_map(fact).collect::<Vec<_>>().join(", ")
    }

    fn time_text(&self) -> String {
        let plural = |key: &str| {
            self.run.get(key).map(|count| format!("{count} {}", &key[..key.len() - usize::from(count == 1)]))
        };
        let ranks = plural("ranks").map(|ranks| format!(" of {ranks}")).unwrap_or_default();
        let says = |key| self.run.get(key).is_some_and(|yes| yes == true);
        let history = match ["from_checkpoint", "resumed"].map(says) {
            [true, _] => ", in an earlier run that the checkpoint kept",
            [_, true] => ", from the checkpoint on",
            _ => "",
        };
        let (time, threads) = (duration_text(self.seconds()), plural("threads").unwrap_or_default());
        format!("{time} on {threads}{ranks}{history}")
    }

    fn lines(&self) -> Vec<Line> {
        let mut lines = match self.field("stopped_in") {
            Some(phase) => vec![("answer".into(), format!("none: it was still {}", text(phase)))],
            None if self.field("dry_run").is_some() => self.forecast_lines(),
            None => self.answer_lines(),
        };
        lines.extend(self.field("unmet").map(|reason| ("unmet".into(), text(reason))));
        lines.extend(self.notes().into_iter().map(|note| ("note".into(), note)));
        lines.extend((!self.input.is_empty()).then(|| ("input".into(), self.input_text())));
        lines.extend(self.job.get("seed").map(|seed| ("seed".into(), text(seed))));
        lines.push(("time".into(), self.time_text()));
        lines.extend(self.run.get("profile").into_iter().flat_map(profile_lines));
        lines
    }
}

fn profile_lines(profile: &Value) -> impl Iterator<Item = Line> {
    let shares: Vec<_> = rows(&profile["workers"]).map(|worker| percent(&worker["busy_share"])).collect();
    labelled("phases", aligned(&phases_table(profile)))
        .chain(labelled("busy", shares.chunks(16).map(|shares| shares.join(" ")).collect()))
        .chain([("serial share".into(), percent(&profile["serial_share"]))])
}

/// Lines under one label.
fn labelled(label: &str, lines: Vec<String>) -> impl Iterator<Item = Line> {
    std::iter::once(label.to_owned()).chain(std::iter::repeat(String::new())).zip(lines)
}

/// A header, and a row for each phase of a profile.
pub(crate) fn phases_table(profile: &Value) -> Vec<Vec<String>> {
    let row = |phase: &Value| {
        let time = |key: &str| phase[key].as_f64().map(duration_text).unwrap_or_default();
        let count = |key: &str| if phase[key] == 0 { String::new() } else { text(&phase[key]) };
        vec![
            text(&phase["phase"]),
            time("seconds"),
            count("rounds"),
            count("blocks"),
            time("p50"),
            time("p90"),
            time("p99"),
            time("max"),
        ]
    };
    let header =
        ["phase", "time", "rounds", "blocks", "block p50", "p90", "p99", "max"].map(String::from).to_vec();
    std::iter::once(header).chain(rows(&profile["phases"]).map(row)).collect()
}

fn cell(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_f64() => rounded(&number.to_string(), 6),
        Value::Null => String::new(),
        Value::Bool(yes) => if *yes { "yes" } else { "no" }.into(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(" "),
        _ => text(value),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let row = |(label, value): Line| vec![label.replace(['-', '_'], " "), value];
        let rows: Vec<_> = self.lines().into_iter().map(row).collect();
        out.write_str(&aligned(&rows).join("\n"))
    }
}

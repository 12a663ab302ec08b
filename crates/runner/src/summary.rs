//! A report in a few aligned lines.

use std::fmt;

use montecount_blocks::Wide;
use serde_json::Value;

use crate::Report;
use crate::report::Table;

/// Exact counts with more digits are shortened on screen.
const LONGEST_COUNT: usize = 60;
const ROWS_SHOWN: usize = 10;

/// A decimal string of any size, rounded to `digits` significant ones.
pub fn rounded(decimal: &str, digits: usize) -> String {
    decimal.parse::<Wide>().map_or(decimal.to_owned(), |value| format!("{value:.*}", digits.max(1) - 1))
}

/// A time in the unit that suits it.
pub fn duration_text(seconds: f64) -> String {
    let units = [
        (3.156e7, "years"),
        (86_400.0, "days"),
        (3600.0, "h"),
        (60.0, "min"),
        (1.0, "s"),
        (1e-3, "ms"),
        (1e-6, "µs"),
    ];
    let (size, unit) = units
        .into_iter()
        .find(|&(size, _)| seconds >= size * if size > 1.0 { 2.0 } else { 1.0 })
        .unwrap_or((1e-6, "µs"));
    format!("{:.2} {unit}", Wide::from((seconds / size).min(f64::MAX)))
}

pub(crate) fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.replace(char::is_control, " "))
}

impl Report {
    /// The time of the run.
    pub fn seconds(&self) -> f64 {
        self.run.get("seconds").and_then(Value::as_f64).unwrap_or_default()
    }

    /// How many digits of the answer mean something.
    pub fn digits(&self) -> usize {
        let epsilon = self.job.get("epsilon").and_then(Value::as_f64).unwrap_or(0.1);
        if self.result.get("guarantee").is_some_and(|word| word == "exact") {
            12
        } else {
            3 + (-epsilon.log10()).ceil() as usize
        }
    }

    /// The estimate or an end of the interval, for the screen.
    pub fn short_value(&self, key: &str) -> String {
        let exact = self.result.get("guarantee").is_some_and(|word| word == "exact");
        match self.result.get(key).and_then(Value::as_str) {
            Some(count) if exact && count.len() <= LONGEST_COUNT && !count.contains(['.', 'e']) => {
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
        let flag = if key == "marginals" { "--json" } else { "-o FILE" };
        lines.extend((more > 0).then(|| format!("and {more} more, which {flag} gives")));
        lines
    }

    fn lines(&self) -> Vec<(String, String)> {
        let mut lines = Vec::new();
        let mut line = |label: &str, value: String| lines.push((label.replace(['-', '_'], " "), value));
        let field = |key: &str| self.result.get(key).filter(|value| !value.is_null());
        let method = field("method").map(text).unwrap_or_default();
        if field("dry_run").is_some() {
            line("method", field("method").map_or("not known yet: the pilots take long".into(), text));
            line("trials", field("trials").map_or("unknown".into(), text));
            let seconds = self.run.get("projected_seconds").and_then(Value::as_f64);
            line("projected time", seconds.map_or("unknown".into(), duration_text));
        } else {
            if self.result.contains_key("estimate") {
                line(&field("quantity").map(text).unwrap_or_default(), self.short_value("estimate"));
                if self.result["guarantee"] != "exact" {
                    let confidence =
                        100.0 * (1.0 - self.job.get("delta").and_then(Value::as_f64).unwrap_or(0.05));
                    let confidence =
                        format!("{confidence:.10}").trim_end_matches('0').trim_end_matches('.').to_owned();
                    line(
                        "interval",
                        format!(
                            "{} to {}, with {confidence}% confidence",
                            self.short_value("lower"),
                            self.short_value("upper")
                        ),
                    );
                }
            }
            let described = [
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
                "samples_digest",
                "scores_digest",
                "scores_left_out",
                "closed_classes",
                "classes_left_out",
            ];
            for (key, value) in self
                .result
                .iter()
                .filter(|(key, value)| !described.contains(&key.as_str()) && !value.is_null())
            {
                match value {
                    Value::Array(rows) if key == "classes" && rows.len() == 1 => {}
                    Value::Array(rows) => {
                        labelled(key, self.rows_text(key, rows)).for_each(|(label, row)| line(label, row))
                    }
                    _ => line(key, cell(value)),
                }
            }
            let trials =
                field("trials").filter(|&trials| trials != 0).map(|trials| format!(" in {trials} trials"));
            let by = if method == "exact" {
                String::new()
            } else {
                format!(", by {method}{}", trials.unwrap_or_default())
            };
            line("guarantee", field("guarantee").map(text).unwrap_or_default() + &by);
        }
        field("unmet").inspect(|reason| line("unmet", text(reason)));
        if !self.input.is_empty() {
            let fact = |(key, value): (&String, &Value)| match value {
                Value::Bool(true) => Some(key.replace('_', " ")),
                Value::Number(count) if value != 0 || !key.contains('_') && key != "loops" => {
                    Some(format!("{count} {}", key.replace('_', " ")))
                }
                Value::String(_) => Some(text(value)),
                _ => None,
            };
            line("input", self.input.iter().filter_map(fact).collect::<Vec<_>>().join(", "));
        }
        self.job.get("seed").inspect(|seed| line("seed", text(seed)));
        let plural = |key: &str| {
            self.run.get(key).map(|count| format!("{count} {}", &key[..key.len() - usize::from(count == 1)]))
        };
        let ranks = plural("ranks").map(|ranks| format!(" of {ranks}")).unwrap_or_default();
        let history = match ["from_checkpoint", "resumed"]
            .map(|key| self.run.get(key).is_some_and(|yes| yes == true))
        {
            [true, _] => ", in an earlier run that the checkpoint kept",
            [_, true] => ", from the checkpoint on",
            _ => "",
        };
        line(
            "time",
            format!(
                "{} on {}{ranks}{history}",
                duration_text(self.seconds()),
                plural("threads").unwrap_or_default()
            ),
        );
        if let Some(profile) = self.run.get("profile") {
            labelled("phases", aligned(&phases_table(profile))).for_each(|(label, row)| line(label, row));
            let shares: Vec<_> =
                rows(&profile["workers"]).map(|worker| percent(&worker["busy_share"])).collect();
            labelled("busy", shares.chunks(16).map(|shares| shares.join(" ")).collect())
                .for_each(|(label, row)| line(label, row));
            line("serial share", percent(&profile["serial_share"]));
        }
        lines
    }
}

/// Lines under one label.
fn labelled(label: &str, lines: Vec<String>) -> impl Iterator<Item = (&str, String)> {
    std::iter::once(label).chain(std::iter::repeat("")).zip(lines)
}

/// The items of a JSON array; none if it is something else.
pub(crate) fn rows(array: &Value) -> impl Iterator<Item = &Value> + Clone {
    array.as_array().into_iter().flatten()
}

pub(crate) fn percent(share: &Value) -> String {
    format!("{:.1}%", 100.0 * share.as_f64().unwrap_or_default())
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

/// Rows of cells, padded into columns.
pub fn aligned(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let padded = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, &width)| format!("{cell:width$}  ", width = width.min(200)))
            .collect::<String>()
    };
    rows.iter().map(|row| padded(row).trim_end().to_owned()).collect()
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let rows: Vec<_> = self.lines().into_iter().map(|(label, value)| vec![label, value]).collect();
        out.write_str(&aligned(&rows).join("\n"))
    }
}

//! The `montecount` command: a thin face on the runner.

mod arguments;
mod experiments;
mod terminal;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use clap::ArgMatches;
use montecount_runner::{Command, Error, OutputFile};

/// Runs the command with these arguments, the first of them its name, and returns its exit code.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let matches = match arguments::parser().try_get_matches_from(arguments) {
        Ok(matches) => matches,
        Err(error) => {
            _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let outcome = match matches.subcommand() {
        Some(("run", matches)) => experiments::run(matches),
        Some(("generate", matches)) => generate(matches),
        Some(("sample", matches)) => {
            matches.subcommand().map_or(Ok(2), |(kind, matches)| job("sample", Some(kind), matches))
        }
        Some((name, matches)) => job(name, None, matches),
        None => Ok(2),
    };
    match outcome {
        Ok(code) => code,
        // The reader has all that it wanted, as in `montecount sample ... | head`.
        Err(Error::System { source, .. }) if source.kind() == io::ErrorKind::BrokenPipe => 0,
        Err(error) => {
            warn(format_args!("error: {error}"));
            error.exit_code()
        }
    }
}

fn job(name: &str, kind: Option<&str>, matches: &ArgMatches) -> Result<u8, Error> {
    let (job, json) = (arguments::job(Command::named(name, kind)?, matches)?, matches.get_flag("json"));
    let mut stdout = BufWriter::new(io::stdout());
    let report = terminal::run_with_progress(&job, if json { None } else { Some(&mut stdout) })?;
    stdout.flush().map_err(Error::system("standard output"))?;
    let code = report.status.exit_code();
    if json {
        report
            .result
            .get("unmet")
            .and_then(|reason| reason.as_str())
            .inspect(|reason| warn(format_args!("unmet: {reason}")));
        print(format_args!("{:#}", report.into_json()))?;
    } else if job.writes_to_stdout() {
        warn(report);
    } else {
        print(report)?;
    }
    Ok(code)
}

fn generate(matches: &ArgMatches) -> Result<u8, Error> {
    let write = montecount_problems::generate(matches.get_one::<String>("spec").map_or("", String::as_str))?;
    match matches.get_one::<String>("output").filter(|&path| path != "-") {
        Some(path) => OutputFile::write_with(Path::new(path), write)?,
        None => to_stdout(write)?,
    }
    Ok(0)
}

fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    write(&mut stdout).and_then(|()| stdout.flush()).map_err(Error::system("standard output"))
}

/// Unlike `println!`, this does not panic on a closed pipe.
fn print(text: impl Display) -> Result<(), Error> {
    to_stdout(|out| writeln!(out, "{text}"))
}

fn warn(text: impl Display) {
    _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

//! Configs, what `run -o` writes, and `verify`.

mod common;

use common::{Folder, number};
use serde_json::Value;

#[test]
fn a_config_runs_its_sweeps_as_the_command_would() {
    let config = "[defaults]\nseed = 3\nfugacity = 2\n\n[[job]]\ncommand = 'pi'\nepsilon = [0.1, 0.01]\nrepeats = 2\n\n[[job]]\ncommand = 'matchings'\ninput = 'g.txt'\n";
    let folder = Folder::with(&[("jobs.toml", config), ("g.txt", "a b\nb c\n")]);
    let reports = folder.report("run jobs.toml", 0);
    assert_eq!(reports.as_array().unwrap().len(), 5);
    assert_eq!(reports[3]["result"], folder.report("pi --epsilon 0.01 --seed 4", 0)["result"]);
    assert_eq!(reports[4]["result"]["estimate"], "5");
}

#[test]
fn a_wrong_config_names_its_line_and_the_right_key() {
    for (config, cause) in [
        (
            "[[job]]\ncommand = 'pi'\nepsilom = 0.1\n",
            "line 3: the key `epsilom` is unknown; did you mean `epsilon`?",
        ),
        ("[[jobs]]\ncommand = 'pi'\n", "did you mean `job`?"),
        ("[[job]]\ncommand = 'pi'\nfugacity = 2\n", "line 3: `pi` has no option `fugacity`"),
        ("[[job]]\ncommand = 'dnf'\n", "needs an `input`"),
        ("[[job]]\ncommand = 'pi'\nseed = \n", "line 3"),
    ] {
        let stderr = Folder::with(&[("jobs.toml", config)]).run("run jobs.toml", 2).1;
        assert!(stderr.contains(cause), "{stderr}");
    }
}

#[test]
fn the_tour_runs() {
    let tour = concat!(env!("CARGO_MANIFEST_DIR"), "/../../configs/tour.toml");
    let output = Folder::with(&[]).command("run").arg(tour).output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("proved"));
}

#[test]
fn nothing_runs_before_all_is_checked() {
    let first =
        "[[job]]\ncommand = 'sample matchings'\ninput = 'gen:petersen'\noutput = 'first.csv'\n\n[[job]]\n";
    for (job, cause) in [
        ("command = 'dnf'\ninput = 'missing.dnf'", "line 6: missing.dnf"),
        ("command = 'integrate'\ninput = 'x +'\nvar = 'x=0..1'", "column 4"),
        ("command = 'pagerank'\ninput = 'gen:petersen'\nfrom = [1, 11]", "--from 11"),
        ("command = 'pagerank'\ninput = 'gen:petersen'\noutput = 'nowhere/a.csv'", "cannot be written"),
        (
            "command = 'pagerank'\ninput = 'gen:petersen'\noutput = 'a.csv'\nrepeats = 2",
            "another run writes it",
        ),
        ("command = 'pagerank'\ninput = 'gen:petersen'\noutput = 'jobs.toml'", "is an input"),
        ("command = 'pi'\ndry_run = true\nexpected = 3.14", "a dry run has no answer"),
        ("command = 'pi'\nexpected = { a = 3.14 }", "is one number"),
        ("command = 'pagerank'\ninput = 'gen:petersen'\nexpected = 77", "a table of nodes"),
        ("command = 'sample tilings'\ninput = 'gen:board:2'\nexpected = 2", "samples have no answer"),
    ] {
        let folder = Folder::with(&[("jobs.toml", &format!("{first}{job}\n"))]);
        let stderr = folder.run("run jobs.toml -o out", 2).1;
        assert!(stderr.contains(cause) && std::fs::read_dir(&folder.0).unwrap().count() == 1, "{stderr}");
    }
    assert!(
        Folder::with(&[("jobs.toml", "[[job]]\ncommand = 'pi'")])
            .run("run jobs.toml -o jobs.toml/out", 2)
            .1
            .contains("cannot be written")
    );
}

#[test]
fn a_folder_gets_reports_a_table_and_a_page() {
    let config = "title = '<script>'\n[[job]]\nname = '=1<b>'\ncommand = 'pi'\nepsilon = [0.01, 0.001]\nthreads = [1, 2]\nrepeats = 2\ndelta = 1e-9\n\
        expected = 3.141592653589793\n[[job]]\ncommand = 'integrate'\ninput = 'sqrt(x - 2)'\nvar = 'x=0..3'\nguarantee = 'diagnosed'\n\
        [[job]]\ncommand = 'walk'\ninput = 'gen:cycle:4'\nexpected = { 1 = 0.25 }\n";
    let folder = Folder::with(&[("jobs.toml", config)]);
    let (table, stderr) = folder.run("run jobs.toml -o out", 2);
    assert!(
        table.lines().count() == 7
            && table.matches("2/2").count() == 4
            && table.contains("1/1")
            && stderr.contains("error: integrate"),
        "{table}"
    );
    let [csv, page] =
        ["out/results.csv", "out/report.html"].map(|file| String::from_utf8(folder.read(file)).unwrap());
    assert!(csv.lines().count() == 11 && csv.contains("\n'=1<b>,1,pi,") && csv.contains(",failed,"));
    assert!(
        !page.contains("<script")
            && !page.contains("<b>")
            && !page.contains("NaN,")
            && !page.contains("http")
    );
    for chart in [
        "Time against ε",
        "Speed-up",
        "Efficiency",
        "Convergence",
        "Block latency",
        "Time by phase",
        "Busy share",
    ] {
        assert!(page.contains(&format!("<figcaption>{chart}")), "{chart}");
    }
    let first = csv.lines().nth(1).unwrap().rsplit(',').next().unwrap();
    assert!(folder.run(&format!("verify out/{first}"), 0).0.contains("result   the same"));
    // No seed was given, and yet running again changes nothing.
    folder.run("run jobs.toml -o out", 2);
    assert_eq!(folder.read("out/results.csv"), csv.as_bytes());
}

#[test]
fn intervals_that_miss_too_often_fail_the_run() {
    let folder = Folder::with(&[(
        "jobs.toml",
        "[[job]]\ncommand = 'pi'\nepsilon = 0.01\nseed = 1\nrepeats = 20\nexpected = 4",
    )]);
    assert!(folder.run("run jobs.toml", 1).0.contains("0/20, too few"));
}

#[test]
fn a_profile_accounts_for_the_whole_run() {
    let folder = Folder::with(&[]);
    let report = folder.report("pi --epsilon 2e-4 --threads 3 --seed 1 --profile", 0);
    let (profile, phases) =
        (&report["run"]["profile"], report["run"]["profile"]["phases"].as_array().unwrap());
    let sampling = phases.iter().find(|phase| phase["phase"] == "sampling").unwrap();
    assert!(
        phases.iter().map(|phase| number(&phase["seconds"])).sum::<f64>()
            >= number(&report["run"]["seconds"])
    );
    assert!(
        ["p50", "p90", "p99", "max"].map(|key| number(&sampling[key])).is_sorted()
            && number(&sampling["blocks"]) > 100.0
    );
    let shares: Vec<_> =
        profile["workers"].as_array().unwrap().iter().map(|worker| number(&worker["busy_share"])).collect();
    assert!(shares.len() == 3 && shares.iter().all(|share| (0.0..=1.0).contains(share)));
    assert_eq!(report["result"], folder.report("pi --epsilon 2e-4 --seed 1", 0)["result"]);
}

#[test]
fn verify_says_what_differs() {
    let folder = Folder::with(&[("g.txt", "a b\nb c\n")]);
    let stored = folder.report("sample matchings g.txt -n 100 -o out.csv", 0);
    folder.write("out.csv", "precious");
    let verify = |edit: &dyn Fn(&mut Value), code: i32| {
        let mut report = stored.clone();
        edit(&mut report);
        folder.write("report.json", format!("\u{feff}{report:#}").replace('\n', "\r\n"));
        let (stdout, stderr) = folder.run("verify report.json", code);
        stdout + &stderr
    };
    assert!(verify(&|report| report["run"]["version"] = "0.0.1".into(), 0).contains("differs: 0.0.1 then"));
    assert!(
        verify(&|report| report["result"]["samples"] = 99.into(), 1).contains("samples: 99 then, 100 now")
    );
    assert!(verify(&|report| report["format"] = 2.into(), 2).contains("its format is 2"));
    folder.write("g.txt", "a b\nb c\nc a\n");
    assert!(verify(&|_| (), 1).starts_with("input    differs"));
    assert_eq!(folder.read("out.csv"), b"precious");
}

#[test]
fn verify_replays_a_stopped_run() {
    let folder = Folder::with(&[]);
    for job in [
        "pi --epsilon 1e-8",
        "sample polytope gen:cube:5 -n 1e11",
        "tilings gen:board:200",
        "pagerank gen:grid:300 --damping 0.9999",
        "volume gen:cube:900",
    ] {
        folder.write("report.json", folder.run(&format!("{job} --time-limit 100ms --json"), 3).0);
        folder.run("verify report.json --threads 3", 0);
    }
}

#[test]
fn a_report_of_format_1_still_opens() {
    let folder = Folder::with(&[("report.json", include_str!("stored/report-1.json"))]);
    folder.run("verify report.json", 0);
}

//! The command as a user meets it: reports, exit codes, files and configs.

mod common;

use std::io::Read;
use std::process::Stdio;

use common::{Folder, holds, number};
use serde_json::{Value, json};

#[test]
fn a_report_has_the_job_the_result_and_the_run() {
    let folder = Folder::with(&[("f.dnf", "p dnf 4 3\n1 -2 3 0\n2 4 0\n-1 3 4 0\n")]);
    let report = folder.report("dnf f.dnf", 0);
    assert_eq!(
        (&report["format"], &report["job"]["command"], &report["job"]["epsilon"]),
        (&json!(1), &json!("dnf"), &json!(0.1))
    );
    assert!(report["job"]["seed"].as_u64().unwrap() < 1 << 53 && report["job"]["input_digest"].is_string());
    assert_eq!(
        (&report["result"]["estimate"], &report["result"]["guarantee"]),
        (&json!("7"), &json!("exact"))
    );
    assert!(folder.run("dnf f.dnf", 0).0.starts_with("count      7\n"));
}

#[test]
fn bad_usage_ends_with_code_2_and_names_the_cause() {
    let folder = Folder::with(&[
        ("bad.dnf", "p dnf 4 1\n1 7 0\n"),
        ("empty.ine", "begin\n2 2 real\n-1 1\n0 -1\nend\n"),
    ]);
    for (arguments, cause) in [
        ("dnf bad.dnf", "bad.dnf, line 2"),
        ("dnf missing.dnf", "missing.dnf"),
        ("pi --epsilon 1", "epsilon"),
        ("pi --delta -1", "delta"),
        ("pi --threads 0", "threads"),
        ("pi --time-limit soon", "30s"),
        ("dnf gen:uniform:9,9,3 --method karp", "karp-luby"),
        ("independent-sets gen:petersen --fugacity 0", "fugacity"),
        ("independent-sets gen:petersen --chain flip", "--guarantee diagnosed"),
        ("independent-sets gen:uniform:9,9,3", "grid:N"),
        ("sample tilings gen:board:3", "no tiling"),
        ("sample matchings gen:petersen -o nowhere/out.csv", "cannot be written"),
        ("sample dnf bad.dnf -o ./bad.dnf", "is the input"),
        ("sample matchings gen:petersen --marginals --replicas 4", "give -n"),
        ("pagerank gen:petersen -o scores.npy", "not as .npy"),
        ("pagerank gen:petersen -o - --json", "both need standard output"),
        ("pagerank gen:petersen --weighted", "no weights"),
        ("integrate x --var x=0..1 --walk billiard", "--polytope"),
        ("integrate x*sinn(y) --polytope gen:simplex:2", "sinn"),
        ("integrate x+ --polytope empty.ine", "column 3"),
    ] {
        let (stdout, stderr) = folder.run(arguments, 2);
        assert!(stdout.is_empty() && stderr.contains(cause), "{arguments}: {stderr}");
    }
}

#[test]
fn samples_that_cannot_be_had_claim_no_exactness() {
    for (job, cause) in [
        (
            "sample matchings gen:petersen --marginals --epsilon 1e-6 --chain flip",
            "replicas, and the limit is",
        ),
        ("sample polytope gen:cube:2 --guarantee proved", "cannot be proved"),
    ] {
        let result = &Folder::with(&[]).report(job, 3)["result"];
        assert!(
            result["unmet"].as_str().unwrap().contains(cause) && result["guarantee"] != "exact",
            "{result}"
        );
    }
}

#[test]
fn a_time_limit_leaves_bounds_that_hold() {
    let folder = Folder::with(&[]);
    for (job, truth) in [
        ("pi --epsilon 1e-8", std::f64::consts::PI),
        ("pi --epsilon 1e-7 --plan textbook", std::f64::consts::PI),
        ("independent-sets gen:petersen --method annealing --epsilon 1e-6", 76.0),
        ("independent-sets gen:petersen --plan textbook --epsilon 0.01", 76.0),
    ] {
        let result = &folder.report(&format!("{job} --delta 1e-6 --time-limit 200ms"), 3)["result"];
        assert!(
            holds(result, truth) && result["unmet"].is_string() && result["stopped_at"].is_object(),
            "{result}"
        );
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_with_code_130_and_a_whole_file() {
    let folder = Folder::with(&[]);
    let child = folder
        .command("sample independent-sets gen:grid:30 -n 100000000 -o out.npy --json")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let has_begun =
        || std::fs::read_dir(&folder.0).unwrap().any(|file| file.unwrap().metadata().unwrap().len() > 1000);
    while !has_begun() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    let rows =
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["result"]["samples"].as_u64().unwrap();
    let file = folder.read("out.npy");
    assert_eq!((output.status.code(), file.len() as u64), (Some(130), 128 + 900 * rows));
    assert!(String::from_utf8_lossy(&file[..128]).contains(&format!("({rows}, 900)")));
}

#[test]
fn rounding_and_zero_do_not_break_an_interval() {
    let folder = Folder::with(&[("g.col", "p edge 2000000 0\n")]);
    assert!(holds(&folder.report("integrate 0.1 --var x=0..3", 0)["result"], 0.3));
    assert!(holds(&folder.report("independent-sets g.col --fugacity 1e-16", 0)["result"], 1.000_000_000_2));
    assert!(holds(
        &folder.report("integrate 1/cosh(x) --var x=-900..900 --guarantee diagnosed --delta 1e-6", 0)["result"],
        std::f64::consts::PI
    ));
    let zero = &folder.report("integrate x --var x=-1..1 --delta 1e-6", 3)["result"];
    assert!(holds(zero, 0.0) && zero["unmet"].as_str().unwrap().contains("--abs-error"));
}

#[test]
fn a_dry_run_gives_the_plan_and_writes_nothing() {
    let folder = Folder::with(&[]);
    let report =
        folder.report("independent-sets gen:petersen --method ratio-product --plan textbook --dry-run", 0);
    assert!(
        report["result"]["trials"] == 15 * 186_534_469u64
            && number(&report["run"]["projected_seconds"]) > 0.0
    );
    let beyond_u64 = folder.report("independent-sets gen:grid:100 --plan textbook --dry-run", 0);
    assert!(number(&beyond_u64["result"]["trials"]) > 1e19);
    folder.run("sample matchings gen:petersen -n 1e10 -o out.csv --dry-run", 0);
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 0);
}

#[test]
fn no_proof_means_code_3_and_an_untouched_file() {
    let folder = Folder::with(&[("out.txt", "precious")]);
    let result = &folder.report("independent-sets gen:complete-bipartite:50 --method annealing", 3)["result"];
    assert!(holds(result, 2f64.powi(51) - 1.0) && result["estimate"].is_null());
    assert!(result["unmet"].as_str().unwrap().contains("--guarantee diagnosed"));
    folder.run("sample independent-sets gen:complete-bipartite:50 --chain sweep -o out.txt", 3);
    assert_eq!(folder.read("out.txt"), b"precious");
}

#[test]
fn samples_carry_the_files_own_names_in_every_format() {
    let folder = Folder::with(&[("g.csv", "from,to\nloop,loop\nNew York,loop\n=1+1,New York\n")]);
    let job = "sample independent-sets g.csv -n 50 --seed 1";
    let text = folder.run(job, 0).0;
    ["csv", "npy"].iter().for_each(|ending| _ = folder.run(&format!("{job} -o out.{ending}"), 0));
    let (csv, npy) = (String::from_utf8(folder.read("out.csv")).unwrap(), folder.read("out.npy"));
    assert!(csv.starts_with("loop,New York,'=1+1\n") && npy.len() == 128 + 150 && text.lines().count() == 50);
    for ((words, cells), bytes) in text.lines().zip(csv.lines().skip(1)).zip(npy[128..].chunks(3)) {
        let rows = [
            ("", "0,0,0", &[0u8, 0, 0][..]),
            ("\"New York\"", "0,1,0", &[0, 1, 0]),
            ("=1+1", "0,0,1", &[0, 0, 1]),
        ];
        assert!(rows.contains(&(words, cells, bytes)));
    }
}

#[test]
fn a_tiling_is_drawn_as_text_or_svg() {
    let folder = Folder::with(&[("r.txt", "###\n..#\n")]);
    assert_eq!(folder.run("sample tilings r.txt", 0).0, "<>^\n..v\n\n");
    folder.run("sample tilings gen:aztec:5 -o t.svg", 0);
    assert_eq!(folder.read("t.svg").iter().filter(|&&byte| byte == b'M').count(), 30);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::with(&[]);
    for arguments in ["sample independent-sets gen:petersen -n 1000000000", "generate gen:grid:1000"] {
        let mut child =
            folder.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty());
    }
}

#[test]
fn scores_are_listed_and_written_under_the_files_own_names() {
    let folder = Folder::with(&[
        ("g.csv", "source,target,weight\n=a,b b,3\n=a,c,1\nc,=a,2\n"),
        ("ruin.csv", "1,0,0\n0.25,0.25,0.5\n0,0,1\n"),
    ]);
    let result =
        &folder.report("pagerank g.csv --from =a --damping 0.5 --scale n --top 1 -o all.csv", 0)["result"];
    assert!((number(&result["scores"][0]["score"]) - 2.0).abs() < 1e-8 && result["scores_left_out"] == 2);
    let table = String::from_utf8(folder.read("all.csv")).unwrap();
    let rows: Vec<_> = table.lines().skip(1).map(|row| row.split_once(',').unwrap()).collect();
    for ((node, score), known) in rows.into_iter().zip([("'=a", 2.0), ("b b", 0.75), ("c", 0.25)]) {
        assert!(node == known.0 && (score.parse::<f64>().unwrap() - known.1).abs() < 1e-8);
    }
    let walk = &folder.report("walk g.csv", 0)["result"];
    assert_eq!(
        (&walk["bipartite"], &walk["period"], &walk["scores"][0]["score"]),
        (&json!(true), &json!(2), &json!(0.5))
    );
    let ruin = &folder.report("chain ruin.csv --start 2 --steps 1", 0)["result"];
    assert!(ruin["unique"] == false && (number(&ruin["scores"][1]["long_run"]) - 2.0 / 3.0).abs() < 1e-15);
    assert!((number(&ruin["distance_after_steps"]) - 0.25).abs() < 1e-15);
    for (arguments, cause) in [
        ("pagerank g.csv --damping 1", "walk"),
        ("pagerank g.csv --from z", "no such name"),
        ("chain ruin.csv --steps 3", "--start"),
    ] {
        assert!(folder.run(arguments, 2).1.contains(cause));
    }
}

//! The same seed gives the same result on any number of threads, on any instruction set, in any release.

mod common;

use common::{FILES, Folder, pinned_jobs};
use serde_json::Value;

#[test]
fn threads_and_instruction_sets_change_nothing() {
    let folder = Folder::with(FILES);
    for (job, known) in pinned_jobs() {
        let result = |threads: u32, simd: &str| {
            let output = folder
                .command(&format!("{job} --seed 7 --json --threads {threads}"))
                .env("MONTECOUNT_SIMD", simd)
                .output()
                .unwrap();
            assert!(output.status.success(), "{job}: {}", String::from_utf8_lossy(&output.stderr));
            let mut report: Value = serde_json::from_slice(&output.stdout).unwrap();
            assert!(simd != "portable" || report["run"]["simd"] == "portable");
            report["result"].take()
        };
        let first = result(1, "best");
        let answer = first.get("samples_digest").or(first.get("scores_digest")).unwrap_or(&first["estimate"]);
        assert!(answer.to_string().trim_start_matches('"').starts_with(known), "{job} => {answer}");
        for (threads, simd) in [(2, "best"), (3, "portable"), (16, "best")] {
            assert_eq!(result(threads, simd), first, "{job} on {threads} threads, {simd}");
        }
    }
}

#[test]
fn sample_files_are_the_same_on_any_threads() {
    let folder = Folder::with(&[]);
    for options in ["-n 20000", "-n 9000 --thin 3 --replicas 700"] {
        let file = |threads: u32| {
            folder.run(
                &format!(
                    "sample independent-sets gen:grid:9 {options} --seed 1 -o out.csv --threads {threads}"
                ),
                0,
            );
            folder.read("out.csv")
        };
        assert!(file(1) == file(3));
    }
}

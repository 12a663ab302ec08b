//! Files as other programs write them give the answer of a clean file, or a refusal that names the way out.

mod common;

use common::{Folder, number};
use serde_json::Value;

/// A triangle with a tail of two edges. It has 11 independent sets.
const CLEAN: &str = "1 2\n1 3\n2 3\n3 4\n4 5\n";
const WEIGHTED: &str = "source,target,weight\n1,2,1\n1,3,2.5\n2,3,3\n3,4,1\n4,5,2\n5,1,1\n3,1,4\n";

#[track_caller]
fn report(command: &str, name: &str, contents: &str) -> Value {
    Folder::with(&[(name, contents)]).report(&command.replace("FILE", name), 0)
}

#[track_caller]
fn count(options: &str, contents: &str) -> f64 {
    number(&report(&format!("independent-sets FILE{options}"), "g.txt", contents)["result"]["estimate"])
}

/// The scores in the order of the nodes' names.
#[track_caller]
fn scores(command: &str, name: &str, contents: &str) -> Vec<(String, f64)> {
    let report = report(command, name, contents);
    let row = |row: &Value| (row["node"].as_str().unwrap().to_owned(), (number(&row["score"]) * 1e7).round());
    let mut rows: Vec<_> = report["result"]["scores"].as_array().unwrap().iter().map(row).collect();
    rows.sort_by(|a, b| a.0.cmp(&b.0));
    rows
}

#[test]
fn edge_lists_of_other_programs_are_the_same_graph() {
    for contents in [
        CLEAN,
        // R's `write.table` and `write.csv`, with row names
        "\"from\" \"to\"\n\"1\" 1 2\n\"2\" 1 3\n\"3\" 2 3\n\"4\" 3 4\n\"5\" 4 5\n",
        "\"V1\" \"V2\"\n\"1\" 1 2\n\"2\" 1 3\n\"3\" 2 3\n\"4\" 3 4\n\"5\" 4 5\n",
        "\"\",\"V1\",\"V2\"\n\"1\",1,2\n\"2\",1,3\n\"3\",2,3\n\"4\",3,4\n\"5\",4,5\n",
        // pandas, with its index
        ",a,b\n0,1,2\n1,1,3\n2,2,3\n3,3,4\n4,4,5\n",
        ",0,1\n0,1,2\n1,1,3\n2,2,3\n3,3,4\n4,4,5\n",
        // NetworkX, with tuples for names
        "(0, 1) (0, 2) {}\n(0, 1) (0, 3) {}\n(0, 2) (0, 3) {}\n(0, 3) (1, 4) {}\n(1, 4) (1, 5) {}\n",
        "a -> b\na -> c\nb -> c\nc -> d\nd -> e\n",
        "% sym unweighted\n% 5 5 5\n1\t2\n1 3\n2\t3\n3 4 \n4\t5\n",
        // An adjacency matrix with names
        ",a,b,c,d,e\na,0,1,1,0,0\nb,1,0,1,0,0\nc,1,1,0,1,0\nd,0,0,1,0,1\ne,0,0,0,1,0\n",
        // Composed and decomposed accents
        "source,target\ncaf\u{e9},b\ncafe\u{301},c\nb,c\nc,d\nd,e\n",
        // Two files joined end to end
        "source,target\n1,2\n1,3\nsource,target\n2,3\n3,4\n4,5\n",
    ] {
        assert_eq!(count("", contents), 11.0, "{contents}");
    }
}

#[test]
fn a_table_that_may_mean_two_things_is_refused_with_the_option_that_settles_it() {
    for (contents, option) in [
        ("0,1,1,0,0\n1,0,1,0,0\n1,1,0,1,0\n0,0,1,0,1\n0,0,0,1,0\n", "--format matrix"),
        ("a pp b\na pp c\nb pd c\nc pp d\nd pp e\n", "--columns 1,3"),
        ("0,1,2\n1,1,3\n2,2,3\n3,3,4\n4,4,5\n", "--columns 2,3"),
        ("0,1\na,b\na,c\nb,c\nc,d\nd,e\n", "--header yes"),
    ] {
        let stderr = Folder::with(&[("g.txt", contents)]).run("independent-sets g.txt", 2).1;
        assert!(stderr.contains("g.txt") && stderr.contains(option.split(' ').next().unwrap()), "{stderr}");
        assert_eq!(count(&format!(" {option}"), contents), 11.0, "{contents}");
    }
}

#[test]
fn what_cannot_be_used_is_refused() {
    for (command, name, contents, cause) in [
        ("independent-sets", "g.graph", "5 1\n2\n1\n", "vertices"),
        ("independent-sets", "g.txt", "% sym unweighted\n% 9 5 5\n1 2\n2 3\n", "cut short"),
        ("independent-sets", "g.csv", "from,to\n1,2\n2,NA\n", "missing value"),
        ("independent-sets", "g.csv", "from,to\n1,2\n2,3\n3,1\nTotal,3\n", "footer"),
        ("independent-sets", "g.txt", "a b\t1.5\nb c\t2.5\nc d\t1\n", "--separator"),
        ("pagerank", "g.csv", &WEIGHTED.replace("weight", "value"), "--weighted"),
        ("pagerank", "g.txt", "1 2 {'capacity': 3}\n2 1 {'capacity': 4}\n", "--weighted"),
        ("pagerank", "g.csv", "Source,Target,Type\n1,2,Directed\n2,3,Undirected\n", "direction"),
        ("dnf", "f.dnf", "c ind 1 2 0\np dnf 3 1\n1 3 0\n", "projection"),
        ("volume", "p.ine", "H-representation\nbegin\n3 3 integer\n1 0 0\n1 2 0\n1 0 2\nend\nhull\n", "hull"),
    ] {
        let stderr = Folder::with(&[(name, contents)]).run(&format!("{command} {name}"), 2).1;
        assert!(stderr.contains(cause), "{contents}: {stderr}");
    }
}

#[track_caller]
fn assert_refused(command: &str, name: &str, contents: &str, cause: &str) {
    let stderr = Folder::with(&[(name, contents)]).run(&command.replace("FILE", name), 2).1;
    assert!(stderr.contains(cause), "{contents}: {stderr}");
}

#[test]
fn formats_that_are_not_read_are_refused_by_name() {
    for (name, contents, format) in [
        ("g.txt", "# a\nb 2\n# b\nc 5\n", "LGL"),
        ("g.lgl", "# a\nb 2\nc 5\n", "LGL"),
        ("g.txt", "a 1\nb {}\nb 1\nc {}\nc 0\n", "adjacency list"),
        ("g.txt", "#write.py\n# GMT Mon Jan  4 12:00:00 2027\n# \na b c\nb c a\n", "adjacency list"),
        ("g.adjlist.gz", "a b c\nb c a\n", "adjacency list"),
        ("g.net", "*Vertices 3\n*Edges\n1 2\n2 3\n", "Pajek"),
        ("g.txt", "graph [\n  node [\n    id 0\n  ]\n]\n", "GML"),
        ("g.txt", "<?xml version='1.0'?>\n<graphml>\n</graphml>\n", "GraphML"),
        ("g.txt", "strict digraph G {\na -> b;\n}\n", "DOT"),
        ("g.txt", "{\"directed\": false, \"nodes\": [], \"links\": []}\n", "JSON"),
    ] {
        assert_refused("independent-sets FILE", name, contents, format);
    }
    assert_eq!(count("", &format!("# triangle\n# tail\n{CLEAN}")), 11.0);
    assert_eq!(count(" --format edges", "# a\n1 2\n# b\n2 3\n"), 5.0);
}

#[test]
fn a_leading_column_of_numbers_is_not_taken_for_the_source() {
    let rows = "7,1,2\n3,2,3\n5,3,4\n";
    for header in ["id,u,v", "year,u,v", "timestamp,sender,receiver", "edge,u,v", "count,u,v", "year,a,b"] {
        assert_eq!(count("", &format!("{header}\n{rows}")), 8.0, "{header}");
    }
    for header in ["id,a,b", "count,a,b", "batch,a,b"] {
        assert_refused("independent-sets FILE", "g.csv", &format!("{header}\n{rows}"), "--columns");
    }
    for header in ["a,b,weight", "a,b,count", "id,friend,year", "V1,V2,V3"] {
        assert_eq!(count("", &format!("{header}\n1,2,7\n3,2,3\n3,4,5\n")), 8.0, "{header}");
    }
    for filtered in ["0,10,11\n2,11,12\n3,12,13\n5,13,10\n", "3,10,11\n0,11,12\n2,12,13\n1,13,10\n"] {
        assert_refused("independent-sets FILE", "g.csv", filtered, "--columns");
        assert_eq!(count(" --columns 2,3", filtered), 7.0);
    }
}

#[test]
fn a_shuffled_index_is_not_taken_for_the_source() {
    let long: String = (0..300).map(|row| format!("{},{},{}\n", row * 7 % 300, row % 20, row / 15)).collect();
    for contents in ["1,1,2\n2,2,3\n0,0,3\n", &long] {
        assert_refused("independent-sets FILE", "g.csv", contents, "--columns");
    }
}

#[test]
fn dates_are_not_taken_for_the_ends() {
    let rows = "1,2,2001,2005\n2,3,2002,2006\n3,4,2001,2006\n";
    for header in ["node1,node2,start,end", "sender,receiver,start,end", "a,b,start_date,end_date"] {
        assert_eq!(count("", &format!("{header}\n{rows}")), 8.0, "{header}");
    }
    for header in ["user,friend,from,to", "from,to,start,end", "start,end,source,target", "id1,id2,src,dst"] {
        assert_refused("independent-sets FILE", "g.csv", &format!("{header}\n{rows}"), "--columns");
    }
}

#[test]
fn reversed_ends_go_by_their_names() {
    let known = scores("pagerank FILE", "g.csv", "source,target\n2,1\n3,2\n");
    for header in [
        "to_user,from_user",
        "Target Airport,Source Airport",
        "target,src",
        "receiver,sender",
        "userTo,userFrom",
    ] {
        assert_eq!(scores("pagerank FILE", "g.csv", &format!("{header}\n1,2\n2,3\n")), known, "{header}");
    }
}

#[test]
fn a_header_that_numbers_the_columns_is_not_taken_for_an_edge() {
    for contents in ["0,1\n5,6\n6,7\n7,5\n", "0,1,2\n5,6,3\n6,7,1\n7,5,2\n5,7,2\n"] {
        assert_refused("independent-sets FILE", "g.csv", contents, "--header");
        assert_eq!(count(" --header yes", contents), 4.0);
    }
    assert_refused("independent-sets FILE", "g.csv", "0,1\n5,6\n0,5\n1,6\n", "--header");
    let format = &report("independent-sets FILE", "g.csv", "0,1\n1,2\n2,0\n")["input"]["format"];
    assert!(format.as_str().unwrap().contains("not as a header"));
    for contents in ["0,1\n1,2\n2,0\n", "column_0,column_1\na,b\nb,c\nc,a\n"] {
        assert_eq!(count("", contents), 4.0, "{contents}");
    }
}

#[test]
fn a_matrix_is_not_taken_for_edges_nor_edges_for_a_matrix() {
    for (command, contents) in [
        ("independent-sets FILE", "1,2,3,4\n0,1,0,0\n1,0,1,0\n0,1,0,1\n0,0,1,0\n"),
        ("independent-sets FILE", ",x,y,z\na,1,0,1\nb,1,1,0\n"),
        ("independent-sets FILE", ",2,3\n1,1,0\n2,0,1\n"),
        ("independent-sets FILE", ",0,1,2\n0,0,1,5\n1,1,2,3\n2,2,3,1\n"),
        ("walk FILE", "0.9 0.1\n0.5 0.5\n"),
        ("chain FILE --normalize", "from,to,count\n1,2,5\n2,1,3\n2,2,4\n"),
        ("chain FILE --normalize", "state,next,count\n1,2,5\n2,1,3\n2,2,4\n"),
    ] {
        assert_refused(command, "g.csv", contents, "--format edges");
    }
    assert_eq!(
        scores("pagerank FILE", "g.csv", ",a,b\na,0,3\nb,1,2\n"),
        scores("pagerank FILE", "g.csv", "from,to,weight\na,b,3\nb,a,1\nb,b,2\n")
    );
    assert_eq!(
        scores("chain FILE --format matrix", "m.csv", "start,mid,end\n0,1,0\n0,0,1\n1,0,0\n").len(),
        3
    );
}

#[test]
fn numbers_that_label_a_matrix_are_not_entries() {
    for options in ["", " --format matrix"] {
        assert_eq!(count(options, ",3,2,1\n1,0,1,0\n2,1,0,1\n3,0,1,0\n"), 5.0);
    }
    let known = scores("chain FILE", "m.csv", "0.9,0.1\n0.5,0.5\n");
    for header in [",2,1", "state,2,1", "2,1", ",2.0,1.0"] {
        assert_eq!(
            scores("chain FILE", "m.csv", &format!("{header}\n1,0.1,0.9\n2,0.5,0.5\n")),
            known,
            "{header}"
        );
    }
    let shifted = ",1,2,3\n0,0,1,0\n1,1,0,1\n2,0,1,0\n";
    assert_refused("independent-sets FILE --format matrix", "m.csv", shifted, "no row has the name");
    // A blank diagonal is not a blank corner.
    assert_eq!(scores("chain FILE", "m.csv", ",0.3,0.7\n0.5,,0.5\n0.2,0.8,\n").len(), 3);
}

#[test]
fn no_weight_is_lost_or_rescaled_silently() {
    assert_refused("pagerank FILE", "g.csv", "source;target;weight\na;b;1.200\na;c;2,5\n", "thousands");
    assert_refused("chain FILE --normalize", "m.csv", "1.200;2,5\n3;4\n", "thousands");
    assert_refused("pagerank FILE", "g.csv", "source,target,cost\na,b,$5\na,c,$1\n", "--unweighted");
    let known = scores("pagerank FILE", "g.csv", "source,target,weight\n0,1,2\n0,2,1\n");
    for command in ["pagerank FILE", "pagerank FILE --weighted"] {
        assert_eq!(scores(command, "g.csv", "source,target,key\n0,1,0\n0,1,1\n0,2,0\n"), known);
    }
}

#[test]
fn the_two_sides_of_a_konect_file_are_different_vertices() {
    // A path on four vertices, and not an edge with two loops.
    assert_eq!(count("", "% bip unweighted\n1 1\n1 2\n2 2\n"), 8.0);
}

#[test]
fn a_stated_direction_wins_over_the_default_but_not_over_the_user() {
    let [directed, undirected] =
        ["", " --undirected"].map(|o| scores(&format!("pagerank FILE{o}"), "g.txt", CLEAN));
    assert_ne!(directed, undirected);
    let gephi = format!("Source,Target,Type\n{}", CLEAN.replace(' ', ",").replace('\n', ",Undirected\n"));
    for stated in [
        format!("% sym unweighted\n{CLEAN}"),
        format!("# Undirected graph: g.txt\n{CLEAN}"),
        format!("# undirected, weighted\n{CLEAN}"),
        gephi,
    ] {
        assert_eq!(scores("pagerank FILE", "g.txt", &stated), undirected, "{stated}");
        assert_eq!(scores("pagerank FILE --directed", "g.txt", &stated), directed, "{stated}");
    }
    let walk = report("walk FILE", "g.txt", &format!("% asym unweighted\n{CLEAN}"));
    assert_eq!(walk["input"]["direction"], "directed");
}

#[test]
fn weights_are_read_however_they_are_written() {
    let known = scores("pagerank FILE", "g.csv", WEIGHTED);
    let entries = "1 2 2\n1 3 5\n2 3 6\n3 4 2\n4 5 4\n5 1 2\n3 1 8\n";
    let matrix = |field: &str, entries: &str| {
        format!("%%MatrixMarket matrix coordinate {field} general\n5 5 7\n{entries}")
    };
    for (options, contents) in [
        (" --weighted", WEIGHTED.replace("weight", "value")),
        (" --columns source,target,flow", WEIGHTED.replace("weight", "flow")),
        ("", matrix("unsigned-integer", entries)),
        ("", matrix("real", &entries.replace('\n', ".0D+00\n"))),
        (
            "",
            "1 2 {}\n1 3 {'weight': np.float64(2.5)}\n2 3 {'weight': 3}\n3 4 {}\n4 5 {'weight': 2}\n5 1 {}\n3 1 {'weight': 4}\n"
                .to_owned(),
        ),
    ] {
        assert_eq!(scores(&format!("pagerank FILE{options}"), "g.txt", &contents), known, "{contents}");
    }
}

#[test]
fn counting_says_when_it_ignores_weights() {
    let folder = Folder::with(&[("weighted.csv", WEIGHTED), ("plain.txt", CLEAN)]);
    assert_eq!(folder.report("matchings weighted.csv", 0)["input"]["weights_ignored"], true);
    assert!(folder.run("matchings weighted.csv", 0).0.contains("weights"));
    assert!(!folder.run("matchings plain.txt", 0).0.contains("weights"));
}

#[test]
fn ordinary_matrices_and_polytopes_are_read() {
    let from_r = scores("chain FILE", "m.csv", "\"\",\"V1\",\"V2\"\n\"1\",0.9,0.1\n\"2\",0.5,0.5\n");
    assert_eq!(from_r, scores("chain FILE", "m.csv", "0.9,0.1\n0.5,0.5\n"));
    let rounded =
        scores("chain FILE", "m.csv", &"0.14286,0.14286,0.14286,0.14286,0.14286,0.14286,0.14286\n".repeat(7));
    assert!(rounded.iter().all(|(_, score)| *score == (1e7f64 / 7.0).round()));

    let rows = "begin\n4 4 integer\n0 0 1 0\n0 0 0 1\n0 1 0 0\n3 -1 0 0\nend\n";
    for head in
        ["linearity 2 1 2\nlinearity 2 1 2\n", "linearity of a segment\nH-representation\nlinearity 2 1 2\n"]
    {
        let length = number(&report("volume FILE", "p.ine", &format!("{head}{rows}"))["result"]["estimate"]);
        assert!((length - 3.0).abs() < 1e-12, "{head}");
    }
}

#[test]
fn the_columns_of_npy_samples_are_named_in_the_report() {
    let report = report("sample matchings FILE -o out.npy", "g.txt", "source target\na b\nb c\n");
    assert_eq!(report["input"]["columns"], serde_json::json!(["a b", "b c"]));
}

#[test]
fn a_probability_is_never_above_1() {
    let terms: String = (1..=60).map(|variable| format!("w {variable} 0.9\n{variable} 0\n")).collect();
    for method in ["naive", "karp-luby", "naive --plan textbook", "karp-luby --plan textbook"] {
        let report = report(
            &format!("dnf FILE --seed 1 --method {method}"),
            "f.dnf",
            &format!("p dnf 60 60\n{terms}"),
        );
        assert!(number(&report["result"]["upper"]) <= 1.0, "{method}");
    }
}

#[test]
fn sites_take_weights_from_files() {
    let folder = Folder::with(&[]);
    folder.write("square.csv", "source,target,weight\na,b,2\nb,c,3\nc,d,4\nd,a,2\na,d,3\na,c,0\n");
    folder.write("fugacities.csv", "node;fugacity\nd;0\na;2\nb;0,5\nc;3\n");
    let estimate = |job: &str| number(&folder.report(job, 0)["result"]["estimate"]);
    assert_eq!(estimate("matchings square.csv --weighted"), 1.0 + 14.0 + 2.0 * 4.0 + 3.0 * 5.0);
    assert_eq!(estimate("independent-sets square.csv --fugacities fugacities.csv --fugacity 2"), 12.0);
    let job =
        "sample independent-sets square.csv --fugacities fugacities.csv --marginals --epsilon 0.01 --seed 1";
    let marginals = &folder.report(job, 0)["result"]["marginals"];
    for (row, weight) in [2.0, 0.5, 3.0, 0.0].into_iter().enumerate() {
        assert!((number(&marginals[row]["probability"]) - weight / 6.5).abs() < 0.01);
    }

    let digest = || {
        folder.report("independent-sets square.csv --fugacities fugacities.csv", 0)["job"]["input_digest"]
            .clone()
    };
    let before = digest();
    folder.write("fugacities.csv", "a 1\nb 1\nc 1\nd 1\n");
    assert_ne!(digest(), before);
}

#[test]
fn sums_and_lists_of_neighbours_are_not_taken_for_vertices() {
    let margins = ",a,b,All\na,1,2,3\nb,4,1,5\nAll,5,3,8\n";
    assert_refused("chain FILE --normalize", "m.csv", margins, "sums");
    assert_refused("chain FILE --normalize", "m.csv", &margins.replace("All", "Gesamt"), "sums");
    assert_refused("chain FILE", "m.csv", ",to_1,to_0\n0,0.2,0.8\n1,0.55,0.45\n", "no row has the name");
    for (contents, cause) in [
        (margins, "sums"),
        ("source,target,weight\na,b,1\nb,c,2\nTotal,2 rows,3\n", "footer"),
        ("source,target\na,b\nb,c\nc,d\nCount,3\n", "footer"),
        (",0\n0,\"(5, 7)\"\n1,\"(7, 9)\"\n", "whole edge"),
        ("0,19,a,b\n1,16,c,b\n2,3,b,d\n", "--columns"),
        ("Friends,2024\nperson,friend\n0,7\n0,9\n7,9\n", "title"),
        ("Table 1\nperson friend\na b\nb c\n", "title"),
        ("node,neighbours\n1,\"[2, 3]\"\n2,[3]\n3,[]\n", "neighbours"),
        ("source,target\na,b;c\nb,c\nc,a\n", "neighbours"),
        ("node,friends\nAda King,\"Bo Li, Cy\"\nBo Li,Cy\nCy,Bo Li\n", "neighbours"),
        ("1\t2 3\n2\t3\n3\t1 2\n", "line 1"),
        ("a b <-\nb c <-\n", "direction"),
    ] {
        assert_refused("pagerank FILE", "g.csv", contents, cause);
    }
}

#[test]
fn a_title_or_a_column_of_truth_values_states_the_direction() {
    let undirected = scores("pagerank FILE --undirected", "g.txt", "1 2\n2 3\n");
    for contents in [
        "Undirected graph\n1 2\n2 3\n",
        "Undirected graph\nsource,target\n1,2\n2,3\n",
        "source,target,directed\n1,2,False\n2,3,False\n",
    ] {
        assert_eq!(scores("pagerank FILE", "g.txt", contents), undirected, "{contents}");
    }
}

#[test]
fn the_zeros_of_a_stacked_matrix_are_not_taken_for_edges() {
    let rows = (0..16).map(|cell| format!("{},{},{}\n", cell / 4, cell % 4, u8::from(cell % 5 == 1)));
    assert_refused(
        "independent-sets FILE",
        "g.csv",
        &format!("from,to,x\n{}", String::from_iter(rows)),
        "stacked",
    );
}

#[test]
fn a_comma_before_three_digits_is_decimal_only_beside_another_decimal_comma() {
    let edges =
        |weights: [&str; 2]| format!("from;to;weight\na;b;{}\na;c;{}\nb;a;1\n", weights[0], weights[1]);
    assert_eq!(
        scores("pagerank FILE", "g.csv", &edges(["1,808", "0,492"])),
        scores("pagerank FILE", "g.csv", &edges(["1.8080", "0.492"]))
    );
    assert_refused("pagerank FILE", "g.csv", &edges(["1,808", "492"]), "thousands");
    assert_eq!(
        scores("chain FILE --normalize", "m.csv", "1,808;2,5\n1;1,250\n"),
        scores("chain FILE --normalize", "m.csv", "1.808;2.5\n1;1.25\n")
    );
}

"""Labels count, and a table in memory means what it means in a file."""

import montecount as mc
import networkx as nx
import numpy as np
import pandas as pd
import pytest

EDGES = {"source": list("aabcdc"), "target": list("bccdaa")}
WEIGHTS = [1, 2.5, 3, 1, 2, 4]
COUNTS = {"from": [1, 2, 2], "to": [2, 1, 2], "count": [5, 3, 4]}


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (EDGES, {}),
        ({"target": EDGES["target"], "source": EDGES["source"]}, {}),
        ({"weight": WEIGHTS, **EDGES}, {}),
        ({**EDGES, "value": WEIGHTS}, {"weighted": True}),
        ({**EDGES, "key": [0, 0, 0, 0, 0, 1], "target": list("bccdad")}, {}),
        ({**EDGES, "Type": ["Undirected"] * 6}, {}),
        ({"x": EDGES["target"], "flow": WEIGHTS, "y": EDGES["source"]}, {"columns": ["y", "x", "flow"]}),
        ({"from": ["caf\u00e9", "b", " b"], "to": ["b", "cafe\u0301", "c"]}, {}),
    ],
)
def test_a_data_frame_is_read_as_its_file(columns, options, tmp_path):
    frame = pd.DataFrame(columns)
    frame.to_csv(tmp_path / "edges.csv")
    assert mc.pagerank(frame, **options).result == mc.pagerank(tmp_path / "edges.csv", **options).result


def test_target_before_source_reverses_nothing():
    frame = pd.DataFrame(EDGES)[["target", "source"]]
    known = nx.pagerank(nx.from_pandas_edgelist(frame, create_using=nx.DiGraph), tol=1e-14, max_iter=1000)
    assert mc.pagerank(frame).by_node == pytest.approx(known, abs=1e-9)


def test_parallel_edges_and_attributes_count_as_in_networkx():
    for kind in (nx.MultiDiGraph, nx.MultiGraph):
        graph = kind([(0, 1), (0, 1), (0, 2), (1, 2), (2, 0)])
        assert mc.pagerank(graph).by_node == pytest.approx(
            nx.pagerank(graph, tol=1e-14, max_iter=999), abs=1e-9
        )
    graph = nx.DiGraph([(0, 1), (0, 2, {"weight": 3}), (1, 2), (2, 0)])
    assert mc.pagerank(graph.edges(data=True)).by_node == pytest.approx(mc.pagerank(graph).by_node)


def test_a_series_of_weights_goes_by_its_index():
    assert mc.dnf([[1], [2, 3]], weights=pd.Series({3: 0.0, 2: 1.0, 1: 0.25})).estimate == 0.25
    assert mc.dnf([[1], [2, 3]], weights=pd.Series([0.25, 1.0, 0.0])).estimate == 0.25


def test_matrices_go_by_their_labels():
    frame = pd.DataFrame([[0.1, 0.9], [0.5, 0.5]], index=["sun", "rain"], columns=["rain", "sun"])
    assert mc.chain(frame)["sun"] == pytest.approx(5 / 6)
    path = nx.path_graph("abc")
    assert mc.independent_sets(nx.to_pandas_adjacency(path)).estimate == 5
    assert mc.independent_sets(nx.to_numpy_array(path), format="matrix").estimate == 5


def test_a_named_index_is_a_column():
    frame = pd.DataFrame({**EDGES, "weight": WEIGHTS})
    known = mc.pagerank(frame).by_node
    for held in (
        frame.set_index("source"),
        frame.set_index("source", drop=False),
        frame.set_index(["source", "target"]),
        frame.set_index(["source", "target"])["weight"],
    ):
        assert mc.pagerank(held).by_node == known


def test_attributes_are_read_as_in_a_file():
    def edges(name):
        return [(0, 1, {name: 5}), (0, 2, {name: 1})]

    known = mc.pagerank(edges("weight")).by_node
    assert mc.pagerank(edges("Weight")).by_node == known
    assert mc.pagerank(edges("capacity"), weighted=True).by_node == known
    assert mc.pagerank(edges("year")).by_node == mc.pagerank([(0, 1), (0, 2)]).by_node


def test_labels_that_are_numbers_go_by_their_value():
    frame = pd.DataFrame([[0.1, 0.9], [0.5, 0.5]], index=[0, 1], columns=[1.0, 0.0])
    assert mc.chain(frame)[0] == pytest.approx(5 / 6)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_the_first_column_may_name_the_rows_of_a_matrix(library):
    frame = pytest.importorskip(library).DataFrame({"n": ["a", "b"], "b": [0.1, 0.5], "a": [0.9, 0.5]})
    assert mc.chain(frame)["a"] == pytest.approx(5 / 6)
    assert set(mc.pagerank(frame).by_node) == {"a", "b"}


def test_an_igraph_graph_is_read():
    graph = pytest.importorskip("igraph").Graph(4, [(0, 1), (0, 2), (2, 1)], directed=True)
    graph.vs["name"], graph.es["weight"] = list("abcd"), [3, 1, 2]
    known = dict(zip("abcd", graph.pagerank(weights="weight"), strict=True))
    assert mc.pagerank(graph).by_node == pytest.approx(known)
    assert mc.independent_sets(graph).estimate == 8


def test_the_parts_of_a_polytope_go_by_their_labels():
    a = pd.DataFrame([[2.0], [-1.0]], index=["top", "bottom"])
    assert mc.volume(a, pd.Series({"bottom": 1.0, "top": 6.0})).estimate == pytest.approx(4)


def test_the_columns_of_stored_samples_have_names(tmp_path):
    job = "[[job]]\ncommand = 'sample independent-sets'\ninput = 'gen:cycle:3'\noutput = 'sets.npy'\n"
    (tmp_path / "jobs.toml").write_text(job)
    assert mc.run(tmp_path / "jobs.toml")[0].columns == ["1", "2", "3"]
    assert mc.sample("independent-sets", "gen:cycle:3", output=tmp_path / "a.npy").columns == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: mc.independent_sets(nx.to_numpy_array(nx.path_graph(3))), "--format matrix"),
        (lambda: mc.independent_sets([[0, 1, 0], [1, 0, 1], [0, 1, 0]]), "--format matrix"),
        (lambda: mc.chain(pd.DataFrame(np.eye(2), index=["a", "b"], columns=["a", "c"])), "different labels"),
        (lambda: mc.dnf([[1], [2, 3]], weights=[0.1, 0.2]), "2 weights and 3 variables"),
        (lambda: mc.dnf([[1], [2]], weights=pd.Series({"a": 0.1, "b": 0.2})), "variables"),
        (lambda: mc.pagerank(pd.DataFrame({"source": [1, 2], "target": [2, None]})), "missing value"),
        (lambda: mc.pagerank(pd.DataFrame({**EDGES, "value": WEIGHTS})), "--weighted"),
        (lambda: mc.pagerank([(0, 1, {"capacity": 5}), (0, 2, {"capacity": 1})]), "--weighted"),
        (lambda: mc.independent_sets(((0, 1, 0), (1, 0, 1), (0, 1, 0))), "--format matrix"),
        (lambda: mc.walk(np.array([[0.9, 0.1], [0.5, 0.5]])), "--format matrix"),
        (lambda: mc.chain(pd.DataFrame(np.eye(2), index=[0, 1], columns=[1, 2])), "different labels"),
        (lambda: mc.chain(pd.DataFrame(COUNTS), normalize=True), "--format edges"),
        (lambda: mc.matchings(pd.crosstab(pd.Series(list("aab")), pd.Series(list("bcc")))), "--"),
        (lambda: mc.matchings(pd.crosstab(pd.Series([1, 1, 2]), pd.Series([2, 3, 3]))), "--"),
        (lambda: mc.matchings(pd.DataFrame([[0, 2], [1, 1]], index=["a", "b"], columns=["x", "y"])), "--"),
        (lambda: mc.pagerank(nx.MultiDiGraph([(0, 1), (0, 1)]).edges(data=True)), "the graph itself"),
        (lambda: mc.matchings(nx.grid_2d_graph(2, 2).adj), "the graph itself"),
        (lambda: mc.matchings(np.nonzero(np.eye(4, k=1))), "column_stack"),
        (lambda: mc.pagerank({"ab": 1, "bc": 2}), "dictionary"),
        (lambda: mc.pagerank(["ab", "bc"]), "row"),
    ],
)
def test_what_may_mean_two_things_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_the_gaps_of_a_pivot_table_are_no_edges(tmp_path):
    edges = pd.DataFrame({"source": list("abcde"), "target": list("bcdea"), "weight": [1, 2, 3, 4, 5]})
    pivot = edges.pivot_table(index="source", columns="target", values="weight")
    pivot.to_csv(tmp_path / "pivot.csv")
    assert mc.independent_sets(pivot).estimate == mc.independent_sets(tmp_path / "pivot.csv").estimate == 11
    with pytest.raises(ValueError, match="NaN"):
        mc.independent_sets(pivot.to_numpy(), format="matrix")
    with pytest.raises(ValueError, match="sums"):
        mc.chain(pd.crosstab(edges.source, edges.target, margins=True), normalize=True)


def test_fugacities_go_by_their_nodes():
    graph, fugacities = nx.path_graph([(0, 1), "b, c", 7]), {7: 5, "b, c": 3, (0, 1): 2}
    for given in (fugacities, pd.Series(fugacities)):
        assert mc.independent_sets(graph, fugacities=given).estimate == 1 + 2 + 3 + 5 + 2 * 5
    with pytest.raises(ValueError, match="has no row"):
        mc.independent_sets(graph, fugacities={7: 1})


def test_a_stacked_matrix_and_reordered_columns_are_refused():
    adjacency = nx.to_pandas_adjacency(nx.petersen_graph())
    assert mc.independent_sets(adjacency).estimate == 76
    with pytest.raises(ValueError, match="stacked"):
        mc.independent_sets(adjacency.stack().rename("weight").rename_axis(["from", "to"]).reset_index())
    with pytest.raises(ValueError, match="labels"):
        mc.chain(pd.DataFrame([[0.2, 0.8], [0.5, 0.5]], columns=["to_1", "to_0"]))

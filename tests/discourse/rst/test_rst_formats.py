"""Reading and writing rhetorical trees."""

import dataclasses
import json
from xml.etree import ElementTree

import compsem as cs
import pytest
from compsem.discourse import read_rst, relations, write_rst
from hypothesis import given
from hypothesis import strategies as st

FORMATS = ["rs3", "rs4", "dis", "rsd"]
ESSAY = "The bridge is closed because it needs repairs. However, a ferry <runs> every hour & it's free (for now)."


def test_gum_trees_agree_across_formats_and_round_trip(extract_archive, tmp_path):
    paths = sorted(extract_archive("discourse/gum-rst.tar.zst", *FORMATS).glob("*.rs4"))
    assert len(paths) == 237
    for path in paths:
        tree = read_rst(path)
        assert tree.to_tree().transitions == tree.transitions
        assert read_rst(path.with_suffix(".dis")).nodes == tree.nodes
        assert read_rst(path.with_suffix(".rsd")).nodes == tree.nodes
        for suffix in FORMATS:
            write_rst(tree, tmp_path / f"copy.{suffix}")
            restored = read_rst(tmp_path / f"copy.{suffix}")
            assert restored.units == tree.units
            assert restored.nodes == tree.nodes


@pytest.mark.parametrize("suffix", FORMATS)
def test_read_rst_accepts_bom_crlf_and_uppercase_suffix(english, tmp_path, suffix):
    tree = relations(ESSAY)
    path = tmp_path / f"essay.{suffix.upper()}"
    write_rst(tree, path)
    path.write_text(path.read_text().replace("\n", "\r\n") + "\r\n", "utf-8-sig", newline="")
    restored = read_rst(path)
    assert restored.units == tree.units
    assert restored.nodes == [node._replace(probability=None) for node in tree.nodes]
    assert [cue.text for cue in restored.cues][:1] == (["because"] if suffix == "rs4" else [])


def wrap_rs3(body):
    return f'<rst><header><relations><rel name="cause" type="rst"/></relations></header>\n<body>\n{body}\n</body></rst>'


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.rs3",
            wrap_rs3('<segment id="1">a</segment>\n<segment id="2" parent="9" relname="cause">b</segment>'),
            "line 4: .* no parent",
        ),
        ("a.dis", "( Root (leaf 1) (text _!a_!) )\n( Nucleus (leaf 2) (text _!b_!) )", "line 2: .* end of the tree"),
        ("a.rs3", wrap_rs3('<segment id="1" parent="1" relname="cause">a</segment>'), "line 3: .* cycle"),
        ("a.rs3", wrap_rs3('<segment id="1">a & b</segment>'), "line 3: this is not XML.* & .* &amp;"),
        (
            "a.rs3",
            '<!DOCTYPE rst [\n<!ENTITY a "aaaa">]>' + wrap_rs3('<segment id="1">&a;</segment>'),
            "line 2: .* entity",
        ),
        (
            "a.rs3",
            '<!DOCTYPE rst [\n<!ENTITY a SYSTEM "missing.txt">]>' + wrap_rs3('<segment id="1">&a;</segment>'),
            "line 2: .* entity",
        ),
        ("a.dis", "( Root (span 1 2)\n( Nucleus (leaf 1) (rel2par span) (text _!a_!) )\n", "line 1: .* never closed"),
        ("a.dis", "( Root (span 1 2)\n( Satellite (leaf 1) (rel2par cause) (text _!a_!) ) )", "line 1: .* no nucleus"),
        ("a.rsd", "1\ta\t0\t_\t_\t_\t0\tROOT\n2\tb\n", "line 2: expected"),
        ("a.rsd", "1\ta\t0\t_\t_\t_\t0\tROOT\n2\tb\t0\t_\t_\t_\t7\tcause_r\n", "line 2: there is no unit 7"),
        (
            "a.rsd",
            "1\ta\t0\t_\t_\t_\t3\tcause_r\n2\tb\t0\t_\t_\t_\t0\tROOT\n3\tc\t0\t_\t_\t_\t2\tcause_r\n",
            "line 1: .* between",
        ),
    ],
)
def test_read_rst_reports_line_of_malformed_tree(write_file, name, text, message):
    with pytest.raises(cs.DataError, match=message):
        read_rst(write_file(name, text))


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("name", ["ca\x01use", "span"])
def test_write_rst_sanitizes_relation_name(write_file, tmp_path, suffix, name):
    tree = read_rst(write_file("two.rsd", "1\ta\t0\t_\t_\t_\t0\tROOT\n2\tb\t0\t_\t_\t_\t1\tcause_r\n"))
    write_rst(dataclasses.replace(tree, nodes=[tree.nodes[0]._replace(relation=name)]), tmp_path / f"copy.{suffix}")
    assert read_rst(tmp_path / f"copy.{suffix}").nodes[0]._replace(relation="cause") == tree.nodes[0]


@pytest.mark.parametrize("suffix", FORMATS)
def test_deep_tree_needs_no_recursion(write_file, tmp_path, suffix):
    rows = (f"{index + 1}\tw.\t0\t_\t_\t_\t{index}\tcause_r\n" for index in range(3000))
    tree = read_rst(write_file("deep.rsd", "".join(rows)))
    write_rst(tree, tmp_path / f"deep.{suffix}")
    assert read_rst(tmp_path / f"deep.{suffix}").nodes == tree.nodes
    assert len(str(tree).splitlines()) == 5999
    assert tree.summary(0) == tree.units[:1]
    assert tree.summary(0, sentences=False) == tree.units[:1]
    assert len(json.loads(json.dumps(tree.to_json()))["nodes"]) == 2999


def list_body_elements(path):
    return [(element.tag, element.attrib, element.text) for element in ElementTree.parse(path).find("body")]


@pytest.mark.parametrize(("name", "expected"), [("heading", ["cause"]), ("paragraphs", ["cause", "purpose"])])
def test_unattached_subtrees_get_artificial_root_and_are_written_back(cases, tmp_path, name, expected):
    path = cases / f"reported/rst_unattached_{name}.rs3"
    tree = read_rst(path)
    assert tree.root.relation == "artificial-root"
    assert [relation.relation for relation in tree.relations] == expected
    write_rst(tree, tmp_path / "copy.rs3")
    assert list_body_elements(tmp_path / "copy.rs3") == list_body_elements(path)
    assert "artificial" not in (tmp_path / "copy.rs3").read_text()


@given(st.lists(st.sampled_from(["root", "heading", "cause_r", "list_m"]), max_size=7), st.sampled_from(FORMATS))
def test_forest_round_trips(write_file, tmp_path, labels, suffix):
    """Each unit starts a subtree, stands alone, or depends on the last unit that does not stand alone."""
    rows = []
    head_id = 0
    for unit_id, label in enumerate(["root", *labels], 1):
        is_attached = label not in ("root", "heading")
        rows.append(f"{unit_id}\tw{unit_id}\t0\t_\t_\t_\t{head_id if is_attached else 0}\t{label}\n")
        if label != "heading":
            head_id = unit_id
    tree = read_rst(write_file("forest.rsd", "".join(rows)))
    assert len(tree.nodes) == len(labels)
    assert len(tree.relations) == labels.count("cause_r") + labels.count("list_m")
    write_rst(tree, tmp_path / f"copy.{suffix}")
    assert read_rst(tmp_path / f"copy.{suffix}").nodes == tree.nodes


@pytest.mark.parametrize("encoding", ["latin1", "utf-8", "utf-16"])
def test_read_rst_reads_declared_encoding_or_resaved_file(cases, write_file, encoding):
    content = (cases / "reported/rst_declared_latin1.rs3").read_text("latin1").encode(encoding)
    assert read_rst(write_file("tree.rs3", content)).text == "El camión se detuvo porque nevó."

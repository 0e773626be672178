import gzip
import html.parser
import json
import os
import pickle
import shutil
import subprocess
import sys

import braid
import pytest


def command(*arguments):
    return subprocess.check_output([sys.executable, "-m", "braid", *arguments], text=True)


def tags_of(text):
    tags = []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(text)
    return tags


def test_a_report_has_the_commands_json_text_and_page(recordings, tmp_path):
    trace = recordings / "launch-bound.before.json.gz"
    report = braid.explain(trace, range="measured")
    fields = json.loads(command("explain", "--json", "--range", "measured", trace))
    assert report.fixes[0].id == fields["fixes"][0]["id"]
    assert json.loads(json.dumps(report, default=vars)) == fields
    assert (
        f"{report}\n" == f"{report!r}\n" == command("explain", "--range", "measured", "--html", tmp_path / "a", trace)
    )
    report.save_html(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    with pytest.raises(AttributeError, match="fixs"):
        _ = report.fixs


def test_a_diff_compares_two_runs(recordings):
    report = braid.diff(*(recordings / f"launch-bound.{run}.json.gz" for run in ("before", "after")), range="measured")
    assert report.after.time_us < report.before.time_us
    assert "times as fast" in str(report)
    assert tags_of(report._repr_html_())[0][0] == "iframe"


def test_a_window_selects_less(recordings):
    trace = recordings / "launch-bound.before.json.gz"
    assert braid.explain(trace, start="0ms", end="1ms").kernels < braid.explain(trace, device=0).kernels


def test_a_report_outlives_its_file_and_can_be_pickled(recordings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trace = shutil.copy(recordings / "pageable.before.json.gz", "--json")
    report = braid.explain(trace)
    (tmp_path / trace).unlink()
    copy = pickle.loads(pickle.dumps(report))
    assert (copy, str(copy), copy._repr_html_()) == (report, str(report), report._repr_html_())
    assert report.copies > 0


def test_names_stay_text_in_a_notebook(recordings, tmp_path):
    name = '"></iframe><img src=x onerror=alert(1)>'
    trace = json.loads(gzip.decompress((recordings / "launch-bound.before.json.gz").read_bytes()))
    for event in trace["traceEvents"]:
        if event.get("cat") == "kernel":
            event["name"] = name
    (tmp_path / "trace.json").write_text(json.dumps(trace))
    report = braid.explain(tmp_path / "trace.json")
    assert "onerror" in report.top_kernels[0].name

    ((tag, attributes),) = tags_of(report._repr_html_())
    assert (tag, attributes["sandbox"]) == ("iframe", "allow-scripts")
    assert "img" not in dict(tags_of(attributes["srcdoc"]))
    report.save_html(tmp_path / "page.html")
    assert attributes["srcdoc"] == (tmp_path / "page.html").read_text()


def test_bad_input_raises_with_the_commands_words(recordings):
    with pytest.raises(RuntimeError, match="absent.json"):
        braid.explain("absent.json")
    with pytest.raises(RuntimeError, match="unit"):
        braid.explain(recordings / "pageable.before.json.gz", start="2")
    with pytest.raises(TypeError, match="end must be a time"):
        braid.explain(recordings / "pageable.before.json.gz", end=2)


def test_a_page_replaces_a_page_and_never_a_trace(recordings, tmp_path):
    trace = tmp_path / "trace.json.gz"
    shutil.copy(recordings / "pageable.before.json.gz", trace)
    (tmp_path / "link.html").symlink_to(trace)
    report = braid.explain(trace)
    for path in trace, tmp_path / "link.html":
        with pytest.raises(FileExistsError, match="not named as a page"):
            report.save_html(path)
    assert trace.read_bytes() == (recordings / "pageable.before.json.gz").read_bytes()
    (tmp_path / "old.html").write_text("old")
    report.save_html(tmp_path / "old.html")
    assert "<html" in (tmp_path / "old.html").read_text()


def test_a_pipe_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="is a pipe"):
        braid.explain(tmp_path / "pipe")


def test_the_module_has_the_commands_version():
    assert command("--version") == f"braid {braid.__version__}\n"

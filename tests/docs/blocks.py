#!/usr/bin/env python3
"""Checks the manual's code blocks.

blocks.py cpp ROOT OUTPUT    writes the C++ blocks as one file, for the build to compile
blocks.py toml ROOT BRAID    runs each TOML block through `braid sim`
"""

import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path


def blocks(root, language):
    for page in [root / "README.md", *sorted((root / "docs").glob("*.md"))]:
        text = page.read_text()
        for found in re.finditer(rf"^```{language}\n(.*?)^```", text, re.M | re.S):
            yield page, text.count("\n", 0, found.start(1)) + 1, found[1]


def write_cpp(root, output):
    """A block that is quoted from an example is compiled there. Any other becomes a function's body."""
    examples = [" ".join(path.read_text().split()) for path in (root / "examples").rglob("*.cu")]
    includes = ['#include "docs/context.hpp"']
    functions = []
    for page, line, code in blocks(root, "cpp"):
        if any(" ".join(code.split()) in example for example in examples):
            continue
        includes += re.findall(r"^#include.*", code, re.M)
        body = re.sub(r"^#include.*", "", code, flags=re.M)
        name = re.sub(r"\W", "_", f"{page.stem}_{line}")
        functions.append(f'void {name}() {{\n#line {line} "{page}"\n{body}}}')
    Path(output).write_text("\n".join([*includes, "namespace manual {", *functions, "}\n"]))
    return 0


def run_toml(root, braid):
    one_step = 'steps = [{ op = "kernel", us = 1 }]\n'
    failed = []
    with tempfile.TemporaryDirectory() as folder:
        scenario, profile = Path(folder, "scenario.toml"), Path(folder, "profile.toml")
        for page, line, code in blocks(root, "toml"):
            keys = tomllib.loads(code)
            is_profile = "base" in keys
            profile.write_text(code)
            scenario.write_text(("" if "steps" in keys else one_step) + ("" if is_profile else code))
            command = [braid, "sim", scenario, *(["--gpu", profile] if is_profile else [])]
            failed.append(subprocess.run(command, stdout=subprocess.DEVNULL).returncode != 0)
            print(f"{page}:{line}: {'FAILED' if failed[-1] else 'runs'}")
    return 1 if any(failed) or not failed else 0


if __name__ == "__main__":
    sys.exit({"cpp": write_cpp, "toml": run_toml}[sys.argv[1]](Path(sys.argv[2]), sys.argv[3]))

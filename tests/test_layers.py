import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import meshmark

ROOT = Path(meshmark.__file__).parent
# Each part may import only those before it; docs/architecture.md lists them in this order.
PARTS = """errors article files arrays mesh formats metrics jobs corpus text evidence neural ranking
recipes model report review server cli""".split()
# The docs of earlier releases showed these.
RELEASED = [
    "from meshmark.corpus.building import build_corpus",
    "from meshmark.mesh.nlm import read_mesh",
    "from meshmark.model.bulk import index_folder",
    "from meshmark.model.training import train",
    "from meshmark.report import evaluate",
    "from meshmark.server import create_app",
]


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        else:
            continue
        yield from (name for name in names if name.startswith("meshmark."))


def test_each_part_imports_only_those_before_it():
    for path in ROOT.rglob("*.py"):
        part = path.relative_to(ROOT).parts[0].removesuffix(".py")
        if part not in ("__init__", "__main__"):
            imported = {name.split(".")[1] for name in imported_names(path)}
            assert imported <= set(PARTS[: PARTS.index(part) + 1]), path


def test_no_module_imports_itself_by_way_of_others():
    graph = {}
    for path in ROOT.rglob("*.py"):
        if path.name != "__init__.py":
            name = ".".join(("meshmark", *path.relative_to(ROOT).with_suffix("").parts))
            graph[name] = set(imported_names(path))
    list(TopologicalSorter(graph).static_order())  # raises CycleError, with the circle
    using = [
        name for name in graph if name.startswith("meshmark.model.") and ".training" not in name
    ]
    assert using and not any("model.training" in other for name in using for other in graph[name])


def test_every_documented_import_works():
    pages = [*(ROOT.parents[1] / "docs").glob("*.md"), ROOT.parents[1] / "README.md"]
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    statements = re.findall(r"(?m)^from meshmark\S* import .*", text)
    assert len(statements) > 8
    for statement in [
        *statements,
        *RELEASED,
        f"from meshmark import {', '.join(meshmark.__all__)}",
    ]:
        exec(statement, {})
    listed = (ROOT.parents[1] / "docs/library.md").read_text(encoding="utf-8")
    assert [name for name in meshmark.__all__ if f"`{name}" not in listed] == []


def loaded_by(code):
    report = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", report], text=True).split())


def test_heavy_libraries_stay_off_the_quick_paths():
    assert not {"numpy", "numba"} & loaded_by("from meshmark.cli import build_app; build_app()")
    indexing = loaded_by("from meshmark import Indexer; Indexer.load().index('Aspirin')")
    assert "numba" in indexing
    assert not any(name.startswith("meshmark.model.training") for name in indexing)
    assert not {"torch", "fastapi", "matplotlib", "scipy.sparse"} & indexing

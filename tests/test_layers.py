import ast
import subprocess
import sys
from pathlib import Path

import meshmark

ROOT = Path(meshmark.__file__).parent
# Each part may import only those before it; docs/architecture.md lists them in this order.
PARTS = """errors progress settings article files xmlstream sparse kernels store bitmap mesh formats
metrics jobs corpus text evidence neural ranking model report review server cli""".split()


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        yield from (name.split(".")[1] for name in names if name.startswith("meshmark."))


def test_each_part_imports_only_those_before_it():
    for path in ROOT.rglob("*.py"):
        part = path.relative_to(ROOT).parts[0].removesuffix(".py")
        if part not in ("__init__", "__main__"):
            assert set(imported_parts(path)) <= set(PARTS[: PARTS.index(part) + 1]), path


def loaded_by(code):
    report = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", report], text=True).split())


def test_heavy_libraries_stay_off_the_quick_paths():
    assert not {"numpy", "numba"} & loaded_by("from meshmark.cli import build_app; build_app()")
    indexing = loaded_by("from meshmark import Indexer; Indexer.load().index('Aspirin')")
    assert "numba" in indexing
    assert not {"torch", "fastapi", "matplotlib", "scipy.sparse"} & indexing

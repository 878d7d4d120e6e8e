"""One suite that every model passes, and the library's own architecture."""

import ast
import graphlib
from pathlib import Path

from sklearn.utils.estimator_checks import parametrize_with_checks

import hydrolib as hl

MODELS = [
    hl.ECM(threshold=0.6),  # the checks' data is not scaled to [0, 1]
    hl.DENFIS(),
    hl.DENFIS.published(),
    hl.OfflineDENFIS(),
    hl.RobustDENFIS(),
    hl.ANFIS(),
    hl.NeuralNetwork(),
    hl.EmotionalNetwork(),
    hl.Persistence(),
]
FLOORS = {"models": 1, "intervals": 2, "forecaster": 3, "studies": 3, "plots": 3}


@parametrize_with_checks(MODELS)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def imports():
    """Map each module of the library to those of the library that it imports."""
    root = Path(hl.__file__).parent
    paths = {".".join(p.relative_to(root).with_suffix("").parts): p for p in root.rglob("*.py")}
    graph = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                parts = (node.module or "").split(".")
                if node.level or parts[0] == "hydrolib":
                    base = name.split(".")[: -node.level] + parts if node.level else parts[1:]
                    for end in ["", "__init__", *(alias.name for alias in node.names)]:
                        graph[name] |= {".".join(filter(None, [*base, end]))} & paths.keys()
        graph[name] -= {"__init__", name, name.split(".")[0] + ".__init__"}
    return graph


def test_modules_import_only_from_their_own_floor_and_below_without_circles():
    graph = imports()
    assert "models.ecm" in graph["models.denfis"]
    floor = {name: FLOORS.get(name.split(".")[0], 0) for name in graph}
    assert [(a, b) for a in graph for b in graph[a] if floor[b] > floor[a]] == []
    graphlib.TopologicalSorter(graph).prepare()

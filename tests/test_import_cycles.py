"""No import cycle between files. Imports inside functions and under TYPE_CHECKING count too."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def sort_modules(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    return list(TopologicalSorter(imports).static_order())


def test_modules_have_a_topological_order():
    graph = grimp.build_graph("coterie", "ui", cache_dir=None)
    order = sort_modules(graph)
    assert order.index("coterie.engine.tasks") < order.index("coterie.api.results") < order.index("ui.page")
    graph.add_import(importer="coterie.engine.tasks", imported="coterie.api.results")
    with pytest.raises(CycleError):
        sort_modules(graph)

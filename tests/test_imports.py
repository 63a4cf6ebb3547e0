"""The modules import one another in one direction."""

from graphlib import TopologicalSorter

import grimp


def test_no_import_circle_even_for_types_or_inside_a_function():
    graph = grimp.build_graph("tabee", exclude_type_checking_imports=False, cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    TopologicalSorter(imports).prepare()  # its error lists the circle

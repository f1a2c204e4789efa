"""Rough sets and granular computing for real tables.

Names are loaded at first use, so importing the package loads no compiler.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0.dev0"

if TYPE_CHECKING:
    from roughkit import examples as examples
    from roughkit.clustering.cluster import cluster as cluster
    from roughkit.clustering.granules import Granules as Granules
    from roughkit.clustering.tolerance import PartialTolerance as PartialTolerance
    from roughkit.display.report import report_html as report_html
    from roughkit.display.tabulate import approximation_table as approximation_table
    from roughkit.display.tabulate import neighborhood_table as neighborhood_table
    from roughkit.enumeration.bireducts import all_bireducts as all_bireducts
    from roughkit.enumeration.bireducts import find_bireduct as find_bireduct
    from roughkit.enumeration.bireducts import is_bireduct as is_bireduct
    from roughkit.enumeration.bireducts import list_bireducts as list_bireducts
    from roughkit.enumeration.bireducts import sample_bireducts as sample_bireducts
    from roughkit.enumeration.cheapest import shortest_reduct as shortest_reduct
    from roughkit.enumeration.functions import bireduct_function as bireduct_function
    from roughkit.enumeration.functions import discernibility_function as discernibility_function
    from roughkit.enumeration.functions import discernibility_matrix as discernibility_matrix
    from roughkit.enumeration.reducts import all_reducts as all_reducts
    from roughkit.enumeration.reducts import list_reducts as list_reducts
    from roughkit.enumeration.results import Bireducts as Bireducts
    from roughkit.errors import InputError as InputError
    from roughkit.measures.attributes import attribute_distances as attribute_distances
    from roughkit.measures.attributes import significance as significance
    from roughkit.measures.distances import boundary_distance as boundary_distance
    from roughkit.measures.distances import flows as flows
    from roughkit.measures.distances import granule_distance as granule_distance
    from roughkit.measures.distances import space_distance as space_distance
    from roughkit.measures.peaks import density_peaks as density_peaks
    from roughkit.measures.uncertainty import uncertainty as uncertainty
    from roughkit.prediction.rank import rank_attributes as rank_attributes
    from roughkit.prediction.select import select_attributes as select_attributes
    from roughkit.reduction.reduct import find_reduct as find_reduct
    from roughkit.reduction.reduct import is_reduct as is_reduct
    from roughkit.reduction.result import Reduct as Reduct
    from roughkit.rules.ruleset import induce_rules as induce_rules
    from roughkit.spaces.counterexamples import find_counterexample as find_counterexample
    from roughkit.spaces.granulate import granulate as granulate
    from roughkit.spaces.laws import Law as Law
    from roughkit.spaces.laws import check_laws as check_laws
    from roughkit.spaces.model import Model as Model
    from roughkit.spaces.relation import Relation as Relation
    from roughkit.spaces.space import Space as Space
    from roughkit.spaces.tolerance import Tolerance as Tolerance
    from roughkit.spread.table import spread_table as spread_table
    from roughkit.tables.read import read_table as read_table
    from roughkit.tables.table import Table as Table
    from roughkit.workers import using_dask as using_dask
    from roughkit.workflows.assess import assess as assess
    from roughkit.workflows.compare import compare_models as compare_models
    from roughkit.workflows.sweep import sweep as sweep
    from roughkit.workflows.validate import cross_validate as cross_validate

_HOMES = {
    "cluster": "clustering.cluster",
    "Granules": "clustering.granules",
    "PartialTolerance": "clustering.tolerance",
    "report_html": "display.report",
    "approximation_table": "display.tabulate",
    "neighborhood_table": "display.tabulate",
    "all_bireducts": "enumeration.bireducts",
    "find_bireduct": "enumeration.bireducts",
    "is_bireduct": "enumeration.bireducts",
    "list_bireducts": "enumeration.bireducts",
    "sample_bireducts": "enumeration.bireducts",
    "shortest_reduct": "enumeration.cheapest",
    "bireduct_function": "enumeration.functions",
    "discernibility_function": "enumeration.functions",
    "discernibility_matrix": "enumeration.functions",
    "all_reducts": "enumeration.reducts",
    "list_reducts": "enumeration.reducts",
    "Bireducts": "enumeration.results",
    "InputError": "errors",
    "attribute_distances": "measures.attributes",
    "significance": "measures.attributes",
    "boundary_distance": "measures.distances",
    "flows": "measures.distances",
    "granule_distance": "measures.distances",
    "space_distance": "measures.distances",
    "density_peaks": "measures.peaks",
    "uncertainty": "measures.uncertainty",
    "rank_attributes": "prediction.rank",
    "select_attributes": "prediction.select",
    "find_reduct": "reduction.reduct",
    "is_reduct": "reduction.reduct",
    "Reduct": "reduction.result",
    "induce_rules": "rules.ruleset",
    "find_counterexample": "spaces.counterexamples",
    "granulate": "spaces.granulate",
    "Law": "spaces.laws",
    "check_laws": "spaces.laws",
    "Model": "spaces.model",
    "Relation": "spaces.relation",
    "Space": "spaces.space",
    "Tolerance": "spaces.tolerance",
    "spread_table": "spread.table",
    "read_table": "tables.read",
    "Table": "tables.table",
    "using_dask": "workers",
    "assess": "workflows.assess",
    "compare_models": "workflows.compare",
    "sweep": "workflows.sweep",
    "cross_validate": "workflows.validate",
}
__all__ = ["examples", *_HOMES]  # noqa: PLE0604


def __getattr__(name: str) -> Any:
    if name == "examples":
        return importlib.import_module("roughkit.examples")
    if name not in _HOMES:
        raise AttributeError(f"module 'roughkit' has no attribute {name!r}")
    return getattr(importlib.import_module(f"roughkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)

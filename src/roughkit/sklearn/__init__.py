"""Estimators for scikit-learn, which take mixed frames with missing values as they are."""

from roughkit.sklearn.classifiers import (
    BireductClassifier,
    GranuleNeighborsClassifier,
    RuleClassifier,
)
from roughkit.sklearn.clustering import CorrelationClustering
from roughkit.sklearn.discretizer import Discretizer
from roughkit.sklearn.fuzzy import FuzzyRoughClassifier, FuzzyRoughRegressor
from roughkit.sklearn.selector import RoughSelector
from roughkit.sklearn.threeway import ThreeWayClassifier

__all__ = [
    "BireductClassifier",
    "CorrelationClustering",
    "Discretizer",
    "FuzzyRoughClassifier",
    "FuzzyRoughRegressor",
    "GranuleNeighborsClassifier",
    "RoughSelector",
    "RuleClassifier",
    "ThreeWayClassifier",
]

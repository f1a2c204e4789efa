"""Rules, and the classifiers that vote with rules and granules."""

"""Which objects look alike: tolerances, models, relations, and the spaces they give."""

"""Jobs that are made of several others."""

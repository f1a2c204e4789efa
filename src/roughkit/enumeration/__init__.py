"""All reducts, the cheapest, and bireducts."""

"""Tables: reading them, typing their columns, and writing them."""

"""Values, formulas and gradient rules as text."""

"""Formulas: expressions over a row's cells. They are parsed by `ast`, and never compiled or executed."""

"""The algorithm families. Each subpackage holds a base class and one module per method."""

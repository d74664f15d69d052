"""The methods that group embedded texts into topics."""

"""An auditor's checks on a table of payments."""

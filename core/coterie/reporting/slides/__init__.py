"""A document as PowerPoint slides, with editable text, tables and charts."""

"""The parts of each page. A view edits the project and draws results."""

"""Looking up the widgets of an AppTest."""


def find_widget(widgets, label):
    """Return the first widget with this label, ignoring Markdown escapes."""
    return next(widget for widget in widgets if widget.label.replace("\\", "") == label)

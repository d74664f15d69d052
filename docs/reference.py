"""Generate reference.md, api.md and the type stub from the declarations: `python -m docs.reference`."""

from docs import api_reference, settings_reference, type_stub

if __name__ == "__main__":
    settings_reference.PATH.write_text(settings_reference.build_page(), "utf-8")
    api_reference.PATH.write_text(api_reference.build_page(), "utf-8")
    type_stub.write_stub()

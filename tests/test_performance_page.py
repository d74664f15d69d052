from benchmarks.__main__ import DOCUMENT, SUITES, find_cases
from benchmarks.document import (
    LOSSES_SECTION,
    format_markdown,
    list_losses,
    parse_rows,
    parse_sections,
    update_section,
)
from benchmarks.harness import build_comparison_row
from benchmarks.sweep.jobs import Cost, build_sweep_row

PAGE = "".join(
    f"Prose.\n\n<!-- {name} -->\n\nold\n\n<!-- end -->\n\n" for name in (LOSSES_SECTION, "a.b", "a.c")
)


def test_update_section_replaces_only_that_section_and_the_losses():
    costs = {"100k": Cost(1, 10), "1M": Cost(16, 150)}
    rows = [
        build_comparison_row("slow", 2, "peer", 1),
        build_comparison_row("fast", 1, "peer", 9),
        build_sweep_row("steep", costs, list(costs)),
    ]
    page = update_section(PAGE, "a.b", rows)
    assert (page.count("Prose."), parse_sections(page)["a.c"].strip()) == (3, "old")
    assert [list(row.values()) for row in parse_rows(parse_sections(page)[LOSSES_SECTION])] == [
        ["slow", "peer", "0.5x", "`a.b`"],
        ["steep", "Growth", "**16.0x**", "`a.b`"],
    ]
    assert not list(parse_rows(parse_sections(update_section(page, "a.b", rows[1:2]))[LOSSES_SECTION]))


def test_the_page_has_a_case_for_every_section_and_lists_its_losses():
    page = DOCUMENT.read_text("utf-8")
    assert set(parse_sections(page)) <= {
        LOSSES_SECTION,
        *(name for suite in SUITES for name in find_cases(suite)),
    }
    assert parse_sections(page)[LOSSES_SECTION].strip() == format_markdown(list_losses(page))

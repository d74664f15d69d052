"""The views of a set of rules."""

import streamlit as st

from coterie.api.rules.report import format_side
from coterie.api.rules.result import Rules
from coterie.messages import format_count, format_number, format_percent
from coterie.methods.association.options import VERDICTS
from coterie.plotting.rules import (
    MATRIX_ITEMS,
    plot_co_occurrence,
    plot_item_matrix,
    plot_rule_network,
    plot_rule_scatter,
)
from ui.context import Page
from ui.widgets.baskets import show_item_menu
from ui.widgets.bound import Binding
from ui.widgets.chart import show_chart
from ui.widgets.download import show_table_download
from ui.widgets.text import escape_markdown

MAX_TABLE_RULES, MAX_PLOTTED_RULES, MAX_NETWORK_RULES, MAX_MENU_RULES = 1000, 2000, 30, 300
MAX_BUNDLES, MAX_COMPANIONS, MAX_BASKETS = 20, 12, 200
BADGE_COLOURS = {"actionable": "green", "inexplicable": "orange", "trivial": "gray"}
TABLE_COLUMNS = [
    "rule",
    "verdict",
    "count",
    "support",
    "confidence",
    "lift",
    "leverage",
    "conviction",
    "reason",
]


def show_rules(page: Page, rules: Rules) -> None:
    views = {
        "Top ten": _show_top_rules,
        "Bundles": _show_bundles,
        "Table": _show_table,
        "Network": _show_network,
        "Item matrix": _show_matrix,
        "What goes with…": _show_companions,
        f"{rules.baskets.noun.capitalize()}s behind a rule": _show_baskets,
    }
    show_view = views[
        Binding(page.view.rules, "view", "Top ten").show_segments("View", views, label_visibility="collapsed")
    ]
    settings = page.get_settings("rules").shared
    if len(rules) or show_view is _show_companions:
        show_view(page, rules)
    elif settings.get("prune", True):
        st.button("Show rules that could be chance", on_click=settings.update, kwargs={"prune": False})


def _describe_truncation(shown_count: int, rules: Rules) -> str:
    return f" These are the first {shown_count:,} of {len(rules):,}." if len(rules) > shown_count else ""


def _show_top_rules(page: Page, rules: Rules) -> None:
    left, right = st.columns([6, 5], gap="medium")
    lines = [
        f"1. **{escape_markdown(f'{format_side(rule.antecedents)} → {format_side(rule.consequents)}')}** "
        f":{BADGE_COLOURS[rule.verdict]}-badge[{rule.verdict}] "
        f":gray[lift {format_number(rule.lift)}]  \n:small[{escape_markdown(rule.sentence)}"
        + ("]" if rule.verdict == "actionable" else f" {escape_markdown(rule.reason)}]")
        for rule in rules.top(10).to_records()
    ]
    left.markdown("\n".join(lines))
    with right:
        caption = "Each mark is a rule: commoner to the right, surer towards the top, yellower for more lift."
        caption += _describe_truncation(MAX_PLOTTED_RULES, rules)
        show_chart(plot_rule_scatter(rules.top(MAX_PLOTTED_RULES)), "rule scatter", caption, height=440)


def _show_bundles(page: Page, rules: Rules) -> None:
    lines = [
        f"1. **{escape_markdown(' + '.join(map(str, items)))}**  \n:small[Together in "
        f"{format_count(count, rules.baskets.noun)} "
        f"({escape_markdown(format_percent(support))}), where chance would give {round(expected) or 'none'}.]"
        for items, count, support, expected in rules.bundles(MAX_BUNDLES).itertuples(index=False)
    ]
    if not lines:
        st.info("No set of items goes together at these thresholds.")
        return
    st.caption("In a bundle, every two items go together. Those that sell the most together come first.")
    st.markdown("\n".join(lines))
    show_table_download(
        page, "Download bundles", "bundles", lambda: rules.build_bundle_export(MAX_BUNDLES), is_primary=False
    )


def _show_table(page: Page, rules: Rules) -> None:
    verdict = Binding(page.view.rules, "verdict").show_segments(
        "Only", VERDICTS, label_visibility="collapsed"
    )
    frame, tags = rules.top(MAX_TABLE_RULES, verdict), page.project.annotations.rule_tags
    # The editor keeps edits by row number, so they must not outlive these rows.
    key = f"rule table {hash((*frame['rule'], *frame['verdict']))}"

    def store_tags() -> None:
        for row, edit in st.session_state[key]["edited_rows"].items():
            tags[frame["rule"].iloc[int(row)]] = edit["verdict"]

    st.data_editor(
        frame[TABLE_COLUMNS],
        height=480,
        hide_index=True,
        disabled=[name for name in TABLE_COLUMNS if name != "verdict"],
        column_config={
            "verdict": st.column_config.SelectboxColumn(options=VERDICTS, required=True),
            "leverage": st.column_config.NumberColumn(format="%.4f"),
            **dict.fromkeys(["support", "confidence"], st.column_config.NumberColumn(format="percent")),
            **dict.fromkeys(["lift", "conviction"], st.column_config.NumberColumn(format="%.2f")),
        },
        key=key,
        on_change=store_tags,
    )
    truncation = (
        f" The first {MAX_TABLE_RULES:,} are shown; a download has all."
        if len(frame) == MAX_TABLE_RULES
        else ""
    )
    st.caption(f"Double-click a verdict to change it.{truncation}")
    if tags:
        st.button(f"Forget my {format_count(len(tags), 'tag')}", type="tertiary", on_click=tags.clear)


def _show_network(page: Page, rules: Rules) -> None:
    caption = "An arrow is a rule, thicker for more lift. Dotted lines join the items of one side."
    caption += _describe_truncation(MAX_NETWORK_RULES, rules)
    show_chart(plot_rule_network(rules.top(MAX_NETWORK_RULES)), "rule network", caption, height=600)


def _show_matrix(page: Page, rules: Rules) -> None:
    caption = (
        f"Up to {MATRIX_ITEMS} items of the first rules. Red pairs meet more often than by chance, blue less."
    )
    show_chart(plot_item_matrix(rules.top(MAX_MENU_RULES), rules.baskets), "item matrix", caption, height=560)


def _show_companions(page: Page, rules: Rules) -> None:
    baskets = rules.baskets
    default_item = min(map(str, rules.top(1)["antecedents"][0])) if len(rules) else baskets.names[0]
    item = show_item_menu("Item", baskets.names, page.view.rules, "item", default_item)
    companions = rules.goes_with(item)
    if len(significant := companions[companions["beyond chance"]]):
        caption = (
            "The further blue outruns grey, the more the item draws that one along. Thresholds play no part."
        )
        show_chart(
            plot_co_occurrence(significant.head(MAX_COMPANIONS), item, baskets.noun),
            "companions",
            caption,
            height=440,
        )
    else:
        st.info(f"Nothing goes with {escape_markdown(item)} more often than chance explains.")


def _show_baskets(page: Page, rules: Rules) -> None:
    view, frame = page.view.rules, rules.top(MAX_MENU_RULES)
    # A new verdict reorders the rules, and may move the chosen one far down.
    if "rule" in view and view["rule"] not in frame["rule"].array:
        frame = rules.frame
    texts = frame["rule"].tolist()
    if view.get("rule") not in texts:
        view["rule"] = texts[0]
    options = dict.fromkeys([*texts[:MAX_MENU_RULES], view["rule"]])
    row = texts.index(Binding(view, "rule").show_menu("Rule", options))
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    st.markdown(escape_markdown(f"{frame['sentence'][row]} {frame['reason'][row]}"))
    with controls:
        Binding(page.project.annotations.rule_tags, texts[row], frame["verdict"][row]).show_segments(
            "Verdict", VERDICTS
        )
        shows_exceptions = Binding(view, "exceptions").show_toggle("Show the exceptions instead")
    baskets = rules.baskets_behind(row, shows_exceptions, MAX_BASKETS)
    baskets["items"] = [", ".join(map(str, items)) for items in baskets["items"]]
    st.dataframe(baskets, hide_index=True, height=340)
    if len(baskets) == MAX_BASKETS:
        st.caption(f"The first {MAX_BASKETS} are shown.")

import pytest

from coterie import InputError
from coterie.engine import recipe
from coterie.engine.recipe import Step
from coterie.tables.source import Source

ORDERS = Source.from_bytes("orders.csv", b"id,amount\n1,5\n")
CUSTOMERS = Source.from_bytes("customers.csv", b"id,age\n1,40\n")


def test_recipe_serialises_shared_steps_once_and_round_trips():
    features = Step("prepare", {"scale": "none"}, {"table": Step("read", sources={"file": ORDERS})})
    clusters = Step("cluster", {"method": "kmeans", "k": 3}, {"features": features})
    inputs = {"features": features, "clusters": clusters}
    final_step = Step("cluster", {"method": "gmm"}, inputs, primary="features")
    text = recipe.to_json(final_step)
    assert text.count('"kind"') == 4
    assert recipe.bind_sources(recipe.from_json(text), {recipe.MAIN_SOURCE: ORDERS}) == final_step


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "damaged-recipe"),
        ('{"format": 1, "steps": []}', "damaged-recipe"),
        (
            '{"format": 1, "steps": [{"name": "a", "kind": "read", "settings": {}, "inputs": {"x": "a"}}]}',
            "damaged-recipe",
        ),
        ('{"format": 99}', "newer-format"),
    ],
)
def test_invalid_recipe_raises_input_error(text, code):
    with pytest.raises(InputError) as error_info:
        recipe.from_json(text)
    assert error_info.value.code == code


def test_step_with_two_sources_gets_each_by_name():
    step = Step("join", sources={"left": "orders", "right": "customers"})
    bound = recipe.bind_sources(step, {"customers": CUSTOMERS, "orders": ORDERS})
    assert bound.sources["left"] is ORDERS
    assert bound.sources["right"] is CUSTOMERS
    swapped = recipe.bind_sources(step, {"customers": ORDERS, "orders": CUSTOMERS})
    assert swapped.digest != bound.digest


def test_second_source_keeps_its_name_in_a_recipe_and_must_be_bound():
    step = Step("join", {}, {"table": Step("read", sources={"file": ORDERS})}, sources={"right": CUSTOMERS})
    decoded = recipe.from_json(recipe.to_json(step))
    assert decoded.sources == {"right": "customers.csv"}
    assert recipe.bind_sources(decoded, {"customers.csv": CUSTOMERS, recipe.MAIN_SOURCE: ORDERS}) == step
    with pytest.raises(InputError, match=r"customers\.csv") as error_info:
        recipe.bind_sources(decoded, {recipe.MAIN_SOURCE: ORDERS})
    assert error_info.value.code == "missing-source"


@pytest.mark.parametrize("roles", [("left", "right"), ("right", "left")])
def test_lineage_follows_the_primary_input_in_any_dict_order(roles):
    reads = {
        "left": Step("read", sources={"file": ORDERS}),
        "right": Step("read", sources={"file": CUSTOMERS}),
    }
    join = Step("join", {}, {role: reads[role] for role in roles}, primary="left")
    features = Step("prepare", {}, {"table": join})
    assert features.lineage == [reads["left"], join, features]
    replacement = Step("read", {"separator": ";"})
    assert join.with_input(replacement).inputs == {"left": replacement, "right": reads["right"]}


def test_lineage_raises_for_two_inputs_without_a_primary():
    step = Step("join", {}, {"left": Step("read"), "right": Step("read")})
    with pytest.raises(ValueError, match="names no primary"):
        _ = step.lineage

import math

import numpy as np
import pytest

import coterie

BUNDLES = [{"pasta", "sauce", "cheese"}, {"tea", "scones"}]


def make_baskets(seed):
    """Return two planted bundles among random purchases, with a charge in every basket that has tea."""
    rng, others = np.random.default_rng(seed), [f"item{letter}" for letter in "abcdefghijkl"]
    baskets = []
    for _ in range(1500):
        basket = {item for item in [*others, *sorted(BUNDLES[0] | BUNDLES[1])] if rng.random() < 0.08}
        basket = basket.union(*(bundle for bundle in BUNDLES if rng.random() < 0.15))
        baskets.append(sorted(basket | ({"postage"} if "tea" in basket else {"bag"})))
    return baskets


@pytest.mark.parametrize("seed", range(3))
def test_planted_bundles_are_found_with_exact_counts(seed):
    baskets = make_baskets(seed)
    bundles = coterie.rules(baskets, without=["bag"]).bundles()
    assert [set(items) for items in bundles["items"]] == BUNDLES
    for bundle, count, expected in zip(BUNDLES, bundles["count"], bundles["expected"], strict=True):
        assert count == sum(bundle <= set(basket) for basket in baskets)
        assert expected == pytest.approx(
            1500 * math.prod(np.mean([item in basket for basket in baskets]) for item in bundle)
        )


def test_without_rules_there_are_no_bundles():
    assert coterie.rules(make_baskets(0), min_support=0.99).bundles().empty

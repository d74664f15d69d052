import numpy as np
import pandas as pd
import pytest

VOCABULARY = {
    "delivery": ("late delivery", "parcel courier shipping mail package tracking truck driver van box"),
    "billing": ("credit card", "invoice refund charged payment bank fee receipt bill price money"),
    "login": ("password reset", "login account username locked email website browser code app error"),
    "kitchen": ("frying pan", "oven cooking recipe dinner soup butter onions baking stove kettle"),
    "garden": ("lawn mower", "grass hedge flowers soil weeds roses trees seeds compost shed"),
}


@pytest.fixture(scope="session")
def build_tickets():
    """A function from each subject's number of texts to a shuffled table, with the `subject` of each."""

    def build_frame(seed=0, **counts):
        rng, rows = np.random.default_rng(seed), []
        for subject, count in counts.items():
            phrase, words = VOCABULARY[subject]
            for _ in range(count):
                first, *others = rng.choice(words.split(), 4, replace=False)
                text = f"The {first} and my {phrase} with the {' or '.join(others)}"
                rows.append((text, subject))
        return pd.DataFrame(rows, columns=["text", "subject"]).sample(
            frac=1, random_state=seed, ignore_index=True
        )

    return build_frame


@pytest.fixture(scope="session")
def tickets(build_tickets):
    """Delivery fades and login is new in the second half-year. Billing alone has one star."""
    early, late = (
        build_tickets(delivery=150, billing=90),
        build_tickets(1, delivery=30, billing=90, login=120),
    )
    rng = np.random.default_rng(0)
    for frame, start in ((early, "2025-01-01"), (late, "2025-07-01")):
        frame["opened"] = pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, 181, len(frame)), "D")
    frame = pd.concat([early, late], ignore_index=True)
    return frame.assign(stars=np.where(frame["subject"] == "billing", 1, rng.integers(4, 6, len(frame))))

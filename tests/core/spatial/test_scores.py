import random

import pytest

from core.spatial.abilities import abilities
from core.spatial.diagnosis import PROMPTS
from core.spatial.scores import Reply, bias


@pytest.mark.parametrize(
    ("tp", "tn", "fp", "fn", "named"),
    [
        (100, 5, 95, 0, "yes-bias"),
        (10, 100, 0, 90, "no-bias"),
        (97, 100, 0, 3, None),
        (10, 90, 90, 10, None),
        (2, 0, 2, 0, None),
        (100, 0, 0, 0, None),
    ],
    ids=["yes", "no", "slight", "coin toss on uneven keys", "too few", "one kind of key"],
)
def test_a_bias_is_named_only_when_it_is_large_and_clear(tp, tn, fp, fn, named):
    assert bias(tp, tn, fp, fn) == named


def test_the_best_of_four_coin_tosses_seldom_passes_for_an_ability():
    rng = random.Random(0)

    def tosses():
        return [
            Reply(
                item=f"{n}{key}",
                repeat=0,
                cluster=str(n),
                task="original",
                group="",
                prompt=prompt,
                answer=rng.choice(["yes", "no"]),
                failed=False,
                dataset=key,
                visual=None,
                reviewed=None,
            )
            for n in range(30)
            for key in ("yes", "no")
            for prompt in PROMPTS
        ]

    assert sum(abilities(tosses())[0].status == "demonstrated" for _ in range(100)) <= 5

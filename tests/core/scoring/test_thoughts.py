import pytest

from core.scoring.reading import read_answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Maybe the answer is A.\n</think>\n\nB", "B"),
        ("<|channel>thought\nThe answer is A<channel|>B", "B"),
        ("<seed:think>The answer is A</seed:think>B", "B"),
        ("analysisThe answer is A? No.assistantfinalB", "B"),
        ("analysisWe need to pick. The answer is B. But", None),
        ("the answer is B. But wait…", None),
        ("So the answer is B. Wait, let me look at the left", None),
        ("The answer is A. But wait, the answer is B", "B"),
        ("The answer is B. Let me check: it fits.", "B"),
    ],
)
def test_an_imported_reply_is_never_read_from_its_thought(reply, answer):
    assert read_answer(reply, "choice", ("x", "y")).answer == answer


def test_a_reply_known_to_be_cut_off_in_mid_doubt_has_no_answer():
    reply = "The answer is A. Hmm, the cup is on the left. So the answer is B. The other cup"

    assert read_answer(reply, "choice", ("x", "y"), truncated=True).answer is None

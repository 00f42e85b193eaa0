"""The demo's imported results: a few maths answers and an agent's transcripts, written for it."""

import json
from pathlib import Path
from typing import Any

from annotations.exchange.importing import import_results
from annotations.store.workspace import Workspace

MODEL = "written for the demo"
MATHS = (
    (
        r"A fair die is thrown twice. What is the probability that the sum is $7$?",
        r"\frac{1}{6}",
        "There are $6 \\cdot 6 = 36$ outcomes, and six of them sum to $7$:\n\n"
        r"$$P = \frac{6}{36}$$" "\n\n" r"So the probability is $\boxed{\frac{6}{36}}$.",
        "",
    ),
    (
        r"Solve $x^2 - 5x + 6 < 0$. Give the answer as an interval.",
        "(2, 3)",
        r"Factor it: $x^2 - 5x + 6 = (x-2)(x-3)$. The parabola opens **upwards**, so it is "
        r"negative between its roots. The answer is $\boxed{[2, 3]}$.",
        "",
    ),
    (
        r"What is the height of an equilateral triangle with side $6$?",
        r"2\sqrt{3}",
        "The height halves the base, so by Pythagoras\n\n"
        r"$$h = \sqrt{6^2 - 3^2} = \sqrt{27}.$$" "\n\n" r"Thus $h = \boxed{3\sqrt{3}}$.",
        "The key is wrong: the height is 3√3.",
    ),
    (
        "Pens cost $3 and pads cost $4. What do 5 pens and 2 pads cost, in dollars?",
        "23",
        "1. The pens cost 5 × 3 = 15.\n2. The pads cost 2 × 4 = 8.\n\n#### 23",
        "",
    ),
    (
        r"Evaluate $\int_0^1 (3x^2 + 1)\,dx$.",
        "2",
        r"An antiderivative is $x^3 + x$. At $1$ it is $1^3 + 1 = 1$, and at $0$ it is $0$. "
        r"So the integral is $\boxed{1}$.",
        "",
    ),
)  # fmt: skip
POLICY = (
    "You work at a library's desk. Look a member up before you change anything. A loan can be "
    "renewed once, unless somebody has reserved the book. Confirm with the member first."
)
LOANS = [
    {"loan": "L-17", "title": "Rivers of Europe", "renewals": 0, "reserved": False},
    {"loan": "L-18", "title": "Rivers of Asia", "renewals": 0, "reserved": False},
]


def _used(number: int, tool: str, arguments: dict[str, str], result: Any) -> list[dict[str, Any]]:
    call = {"id": f"c{number}", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": f"c{number}", "name": tool, "content": json.dumps(result)},
    ]


def _renewal(repeat: int, loan: str) -> dict[str, Any]:
    request = "Please renew my book on Asian rivers. My card is M-204."
    messages = [
        {"role": "system", "content": POLICY},
        {"role": "user", "content": request},
        *_used(1, "find_member", {"card": "M-204"}, {"card": "M-204", "loans": LOANS}),
        {"role": "assistant", "content": "I found it, and it can be renewed. Shall I go ahead?"},
        {"role": "user", "content": "Yes, please."},
        *_used(2, "renew_loan", {"loan": loan}, {"loan": loan, "days_left": 21}),
        {"role": "assistant", "content": "Done. You have the book for 21 more days."},
    ]
    return {
        "id": "renew-a-loan",
        "repeat": repeat,
        "question": request,
        "messages": messages,
        "expected_actions": [{"name": "renew_loan", "arguments": {"loan": "L-18"}}],
        "reward": float(loan == "L-18"),
    }


def make(workspace: Workspace, scratch: Path) -> None:
    maths = [
        {"id": f"maths-{n}", "question": question, "answer": key, "response": response}
        | ({"planted": planted} if planted else {})
        for n, (question, key, response, planted) in enumerate(MATHS, 1)
    ]
    for name, rows in (("maths", maths), ("agent", [_renewal(0, "L-17"), _renewal(1, "L-18")])):
        lines = (json.dumps(row | {"model": MODEL}) + "\n" for row in rows)
        (path := scratch / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
        import_results(workspace, path)

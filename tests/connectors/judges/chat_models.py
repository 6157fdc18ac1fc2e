"""Stand-ins for a chat model. A candidate's title ends in its true grade."""

import json


def completion(text, tokens=100):
    text = text if isinstance(text, str) else json.dumps({"reason": text[0], "answer": text[1]})
    return {
        "model": "mock-2026",
        "choices": [{"message": {"content": text}}],
        "usage": {"total_tokens": tokens},
    }


def shown(request):
    return json.loads(request.json["messages"][1]["content"])["candidates"]


def truthful(request):
    grades = {label: int(fields["title"].split()[-1]) for label, fields in shown(request).items()}
    if "A" not in grades:
        return completion(
            ("By merit.", [int(label) for label in sorted(grades, key=grades.get, reverse=True)])
        )
    if "B" not in grades:
        return completion(("On its merit.", grades["A"]))
    gap = grades["A"] - grades["B"]
    return completion(("It fits better.", "A" if gap > 0 else "B" if gap < 0 else "tie"))

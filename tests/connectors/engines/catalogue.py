"""A made-up shop for the engines to hold, with queries and grades that follow from its words."""

import itertools

import numpy as np

COLOURS = ["red", "blue", "green", "black", "white"]
MATERIALS = ["oak", "pine", "steel", "glass"]
THINGS = ["desk", "lamp", "chair", "shelf", "sofa", "table"]


def _product(number, colour, material, thing):
    random = np.random.default_rng(number)
    others = " or ".join(random.choice(THINGS, 1 + number % 3))
    product = {
        "id": f"{number:03},{thing}",
        "title": f"{colour.title()} {material} {thing}" + " with extras" * (number % 4 == 0),
        "description": f"Goes well with a {random.choice(COLOURS)} {others}.",
        "tags": [material, *random.choice(["new", "sale", "classic"], 2, replace=False).tolist()],
        "sales": int(np.exp(random.normal(4, 1.5))),
        "margin": round(random.uniform(-5, 30), 2),
    }
    return {name: value for name, value in product.items() if name != "sales" or number % 7}


PRODUCTS = [
    _product(number, *words) for number, words in enumerate(itertools.product(COLOURS, MATERIALS, THINGS))
]
QUERIES = [f"{word} {thing}" for word in COLOURS + MATERIALS for thing in THINGS]


def query_rows():
    return [
        {"query": text, "split": "train" if number % 4 else "test"} for number, text in enumerate(QUERIES)
    ]


def grade_rows():
    """Every fourth product is judged for a query, so that many are not among its results."""
    for number, text in enumerate(QUERIES):
        for product in PRODUCTS[number % 5 :: 5] + PRODUCTS[number % 6 :: 18]:
            shared = len(set(text.split()) & set(product["title"].lower().split()))
            grade = shared + (shared > 0 and product.get("sales", 0) > 100)
            yield {"query": text, "doc_id": product["id"], "grade": int(grade)}

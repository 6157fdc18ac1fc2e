"""A generated catalogue, searches of it, and what two simulated retrievers return for each."""

from dataclasses import dataclass
from random import Random
from typing import Any

from rankproj.demo.stock import COLOURS, LINES, RANGES, Line

PRODUCTS_A_LINE = 30
ACCESSORIES_A_LINE = 3
SEARCHES_A_LINE = 10
# What a search may ask for besides the kind of product, in the order that English puts them.
WISHES = ["feature", "colour", "material", "price"]

Row = dict[str, Any]


@dataclass(frozen=True)
class Product:
    sku: str
    line: Line
    is_accessory: bool
    title: str
    description: str
    traits: dict[str, str]
    price: int
    popularity: float

    @property
    def row(self) -> Row:
        return {
            "doc_id": self.sku,
            "title": self.title,
            "description": self.description,
            "price": f"£{self.price}, delivery included",
        }


@dataclass(frozen=True)
class Search:
    query_id: str
    text: str
    line: Line
    wishes: dict[str, Any]
    tags: list[str]
    held_out: bool
    results: list[Product]

    @property
    def row(self) -> Row:
        split = "test" if self.held_out else "train"
        return {"query_id": self.query_id, "query": self.text, "tags": self.tags, "split": split}

    def relevance(self, product: Product) -> float:
        """From 0 to 3, as the project's instructions describe it. Only simulated people ever see this."""
        if product.line != self.line:
            return 0.0
        if product.is_accessory:
            return 0.7
        met = [
            product.price < wanted if wish == "price" else product.traits[wish] == wanted
            for wish, wanted in self.wishes.items()
        ]
        return 1.5 + 1.5 * sum(met) / len(met)


def make_catalogue(random: Random) -> list[Product]:
    kinds = [False] * PRODUCTS_A_LINE + [True] * ACCESSORIES_A_LINE
    stock = [(line, is_accessory) for line in LINES for is_accessory in kinds]
    numbers = random.sample(range(10_000, 100_000), len(stock))
    return [_product(random, f"SKU-{number}", *item) for number, item in zip(numbers, stock, strict=True)]


def _product(random: Random, sku: str, line: Line, is_accessory: bool) -> Product:
    feature, material = random.choice(line.extras.split(", ")), random.choice(line.materials.split(", "))
    colour, collection = random.choice(COLOURS), random.choice(RANGES)
    price = line.typical_price * random.lognormvariate(0, 0.35)
    if is_accessory:
        title = f"{line.accessory.capitalize()} for {feature} {material} {line.name}s"
        description = (
            f"Made for the {collection} range, and suits most others. The {line.name} is sold separately."
        )
        price = 4 + price / 12
    else:
        title = random.choice(
            [
                f"{collection} {feature} {material} {line.name}, {colour}",
                f"{collection} {line.name} in {colour} {material}",
                f"{collection} {colour} {feature} {line.name}",
            ]
        )
        description = (
            f"{line.blurb} This {feature} design is made of {material}, in {colour}. "
            f"Guaranteed for {random.choice(['two', 'three', 'five'])} years."
        )
    traits = {"feature": feature, "colour": colour, "material": material}
    return Product(sku, line, is_accessory, title, description, traits, round(price), random.gauss(0, 1))


def make_searches(random: Random, catalogue: list[Product]) -> list[Search]:
    searches: dict[str, Search] = {}
    for number, line in enumerate(LINES * SEARCHES_A_LINE):
        while len(searches) == number:
            # 7 shares no factor with the number of lines, so each line has queries on both sides.
            search = _search(random, catalogue, line, f"q{number + 1:03}", held_out=number % 7 < 2)
            searches.setdefault(search.text, search)
    return list(searches.values())


def _search(random: Random, catalogue: list[Product], line: Line, query_id: str, held_out: bool) -> Search:
    """Each search is worded after a product that the shop has, so at least one result is right."""
    own = [product for product in catalogue if product.line == line]
    ideal, *similar = random.sample([product for product in own if not product.is_accessory], 6)
    asked = sorted(random.sample(WISHES, random.choice([1, 2, 2])), key=WISHES.index)
    budget = (ideal.price // 25 + 1) * 25
    wishes = {wish: ideal.traits.get(wish, budget) for wish in asked}
    by_synonym = random.random() < 0.2
    words = [ideal.traits[wish] for wish in asked if wish != "price"]
    words.append(line.synonym if by_synonym else line.name)
    if "price" in wishes:
        words.append(f"under £{budget}")

    others = [product for product in catalogue if product.line != line and not product.is_accessory]
    nearby = [product for product in others if product.line.department == line.department]
    lookalikes = [product for product in others if product.traits["colour"] == ideal.traits["colour"]]
    accessory = random.choice([product for product in own if product.is_accessory])
    found = [ideal, *similar, accessory, *random.sample(nearby, 2), *random.sample(lookalikes, 2)]
    results = sorted({product.sku: product for product in found}.values(), key=lambda product: product.sku)
    tags = [line.department, *asked, *(["synonym"] if by_synonym else [])]
    return Search(query_id, " ".join(words), line, wishes, tags, held_out, results)


def candidate_rows(random: Random, search: Search) -> list[Row]:
    """Keywords fall for accessories, vectors miss details, and clicks mostly follow popularity."""
    words = set(search.text.split())
    rows: list[Row] = []
    for product in search.results:
        relevance = search.relevance(product)
        matched = len(words & set(product.title.lower().replace(",", "").split())) / len(words)
        keyword = max(0.0, random.gauss(12 * matched, 1))
        vector = random.gauss(0.4 + 0.15 * (product.line == search.line) + 0.04 * relevance, 0.12)
        clicks = 0.02 * random.lognormvariate(0.35 * relevance + 0.8 * product.popularity - 1, 0.25)
        rows.append(
            {
                "query_id": search.query_id,
                "doc_id": product.sku,
                "system": "keyword search" if random.gauss(matched, 0.2) > 0.4 else "vector search",
                "keyword_score": round(keyword, 2),
                "vector_score": round(vector, 3),
                "click_rate": round(clicks, 4),
                "popularity": round(product.popularity, 2),
            }
        )
    # The order that the shop serves today: keywords, with best sellers boosted.
    served = sorted(rows, key=lambda row: -row["keyword_score"] - 1.5 * row["popularity"])
    return [{**row, "rank": rank} for rank, row in enumerate(served, 1)]

"""What the shop sells."""

from typing import NamedTuple


class Line(NamedTuple):
    """A kind of product. Shoppers also call it by its `synonym`, and its `accessory` shares its words."""

    name: str
    synonym: str
    department: str
    accessory: str
    typical_price: int
    materials: str
    extras: str
    blurb: str


COLOURS = ["black", "white", "grey", "green", "blue", "red", "cream"]
RANGES = [
    "Alder",
    "Brook",
    "Cove",
    "Dune",
    "Fenn",
    "Glade",
    "Heath",
    "Isle",
    "Juniper",
    "Larch",
    "Moor",
    "Wren",
]

# fmt: off
LINES = [
    Line("sofa", "couch", "living room", "slipcover", 640, "velvet, leather, linen",
         "reclining, modular, three-seat", "Deep seats and sprung cushions, made for long evenings."),
    Line("armchair", "easy chair", "living room", "headrest cover", 310, "velvet, leather, wool",
         "swivel, reclining, high-back", "A generous seat for the reading corner."),
    Line("coffee table", "low table", "living room", "glass protector", 150, "oak, marble, glass",
         "round, nesting, lift-top", "Sits level with most sofas, with room for books and cups."),
    Line("rug", "carpet", "living room", "anti-slip underlay", 120, "wool, jute, cotton",
         "washable, round, hand-woven", "A dense, flat weave that stands up to daily traffic."),
    Line("floor lamp", "standing light", "living room", "spare shade", 85, "brass, steel, bamboo",
         "dimmable, arched, tripod", "Casts a warm pool of light beside a sofa or an armchair."),
    Line("desk", "writing table", "office", "cable tray", 240, "oak, walnut, bamboo",
         "standing, corner, folding", "Space for two screens, with a slot for cables at the back."),
    Line("office chair", "computer seat", "office", "floor mat", 190, "mesh, leather, wool",
         "ergonomic, armless, high-back", "Adjusts in height and tilt, and tucks under any desk."),
    Line("bookcase", "book shelves", "office", "wall anchor kit", 130, "oak, pine, steel",
         "tall, narrow, corner", "Five movable shelves, each rated for 25 kg."),
    Line("desk lamp", "task light", "office", "spare bulb", 45, "brass, steel, aluminium",
         "dimmable, cordless, clip-on", "A jointed arm puts the light just where you work."),
    Line("bed frame", "bedstead", "bedroom", "slat set", 420, "oak, pine, steel",
         "king-size, single, four-poster", "Sprung slats and a quiet, bolted joint at each corner."),
    Line("wardrobe", "closet", "bedroom", "hanging organiser", 380, "oak, pine, walnut",
         "mirrored, sliding-door, narrow", "A full-width rail, a top shelf and soft-closing doors."),
    Line("bedside table", "nightstand", "bedroom", "drawer liner", 75, "oak, walnut, rattan",
         "floating, narrow, two-drawer", "Keeps a lamp, a book and a glass within reach of the bed."),
    Line("blanket", "throw", "bedroom", "storage bag", 55, "wool, cotton, fleece",
         "weighted, heated, knitted", "Warm enough for the bed, and smart enough for the sofa."),
    Line("frying pan", "skillet", "kitchen", "splatter guard", 40, "cast iron, steel, aluminium",
         "non-stick, oven-safe, deep", "A thick base spreads the heat evenly on any hob."),
    Line("kettle", "water boiler", "kitchen", "descaler", 50, "steel, glass, enamel",
         "cordless, whistling, gooseneck", "Boils 1.5 litres, and pours without a drip."),
    Line("dining table", "kitchen table", "kitchen", "heat mat", 460, "oak, marble, pine",
         "extending, round, drop-leaf", "Seats six, and wipes clean after dinner."),
    Line("bar stool", "counter seat", "kitchen", "felt foot pads", 70, "oak, steel, rattan",
         "swivel, stackable, adjustable", "The right height for a kitchen island, with a footrest."),
    Line("garden bench", "outdoor seat", "garden", "rain cover", 180, "teak, cast iron, aluminium",
         "folding, curved, three-seat", "Can stay outside all year."),
    Line("plant pot", "planter", "garden", "drip saucer", 25, "ceramic, terracotta, concrete",
         "self-watering, hanging, frost-proof", "For herbs or a small shrub, indoors or on the patio."),
    Line("parasol", "sun umbrella", "garden", "base weight", 110, "canvas, polyester, raffia",
         "tilting, cantilever, waterproof", "Shades a dining table for six, and opens with a crank."),
]
# fmt: on

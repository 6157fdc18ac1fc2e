"""What an import refuses. Each is well above real use, and docs/importing.md lists them."""

FILE_BYTES = 4 * 2**30
UNPACKED_BYTES = 8 * 2**30
# Text packs about 10 to 1, and tables of zeros 200 to 1; deflate itself stops at 1,032.
PACKING_RATIO = 500
# Small files may pack as well as they like.
FREELY_UNPACKED_BYTES = 32 * 2**20
# A workbook is read whole, unlike every other format.
WORKBOOK_UNPACKED_BYTES = 256 * 2**20
WORKBOOK_CELLS = 10_000_000
FILES = 100
NESTING = 32
RECORD_CHARACTERS = 8_000_000
# Topics, judgment lists and Solr responses are read whole.
WHOLE_CHARACTERS = 64_000_000
FIELD_CHARACTERS = 1_000_000
ID_CHARACTERS = 255
NAME_CHARACTERS = 100
QUERY_CHARACTERS = 20_000
FIELDS = 200
FEATURES = 4_096
COLUMNS = FEATURES + FIELDS + 50
CANDIDATES_A_QUERY = 10_000
GRADE = 10
RANKINGS = 200

"""The stated limits. docs/limits.md lists them for users."""

MEGABYTE = 1024 * 1024

MAX_BODY_BYTES = 64 * MEGABYTE
MAX_UNPACKED_OFFICE_BYTES = 512 * MEGABYTE
# Elements and attributes that are held as a tree at one time, at about 300 bytes each.
MAX_TREE_NODES = 2_000_000
# Elements that are read a part at a time: the rows of long HTML tables, a Word file's body.
MAX_STREAMED_ELEMENTS = 10_000_000
MAX_LINES = 4_000_000
MAX_WORKBOOK_CELLS = 20_000_000
# Text that extraction repeats: an allowance, more for each byte of the source, and a ceiling.
FREE_REPEATED_BYTES = 32 * MEGABYTE
REPEATED_BYTES_PER_BYTE = 16
MAX_REPEATED_BYTES = 512 * MEGABYTE
MAX_EXTRACTION_SECONDS = 120.0
MAX_REDIRECTS = 20
MAX_SITEMAP_LEVELS = 5
MAX_ROBOTS_BYTES = 512 * 1024
# The longest Retry-After or Crawl-delay that is waited out.
MAX_WAIT_SECONDS = 60.0


def too_large(max_size: int) -> str:
    size = f"{max_size / MEGABYTE:g} MB" if max_size >= MEGABYTE else f"{max_size:,} bytes"
    return f"The body is larger than the limit of {size}; --max-size raises it."


def too_slow(seconds: float) -> str:
    return f"Extraction took longer than the limit of {seconds:g} s."


def out_of_memory() -> str:
    return "Extraction ran out of memory: the content is too large for what this process may use."

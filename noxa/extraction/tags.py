"""What HTML elements mean to a reader. Choosing content and reading it must agree on this."""

from __future__ import annotations

HEADING_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

# Elements that end the run of text before them and start a new one.
BLOCK_TAGS = HEADING_TAGS | frozenset(
    """address article aside blockquote body caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form header hgroup hr legend li listing main menu nav ol p
    pre search section summary table tbody td tfoot th thead tr ul xmp""".split()
)

# Elements whose text a reader never sees as text.
UNSEEN_TAGS = frozenset(
    """audio canvas datalist embed head iframe input link map meta noembed noframes object
    script select source style svg template textarea title track video""".split()
)

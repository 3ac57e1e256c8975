"""Convert one file with one tool, and print its CPU time, its peak memory and its words as JSON."""

import json
import re
import sys
import time
from io import BytesIO
from pathlib import Path

ENOUGH_SECONDS = 1
MAX_REPEATS = 7


def noxa_converter():
    from noxa.core.options import ContentOptions
    from noxa.core.source import Source
    from noxa.extraction.extract import extract

    def convert(data, path):
        return extract(Source(data, file_name=path.name), ContentOptions()).page.content.markdown

    return convert


def markitdown_converter():
    from markitdown import MarkItDown, StreamInfo

    tool = MarkItDown()

    def convert(data, path):
        hint = StreamInfo(extension=path.suffix)
        return tool.convert_stream(BytesIO(data), stream_info=hint).markdown

    return convert


def peak_megabytes():
    """Linux's figure for this program alone: `getrusage` would count the parent's peak too."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def main():
    tool, warm_up, path = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    convert = {"noxa": noxa_converter, "markitdown": markitdown_converter}[tool]()
    convert(warm_up.read_bytes(), warm_up)
    data, times = path.read_bytes(), []
    while len(times) < MAX_REPEATS and sum(times) < ENOUGH_SECONDS:
        # This thread's time leaves out markitdown's helper threads, which favours it.
        start = time.thread_time()
        markdown = convert(data, path)
        times.append(time.thread_time() - start)
    megabytes = peak_megabytes()
    words = len(re.findall(r"\w+", markdown))
    print(json.dumps({"ms": min(times) * 1000, "mb": megabytes, "words": words}))


if __name__ == "__main__":
    main()

"""`noxa-mcp`: noxa's tools for agents, over stdio."""

import sys

from noxa import __version__
from noxa.cli import exit_on_ctrl_c

_ABOUT = "noxa's MCP server. An MCP client starts it and talks to it on standard input and output."
_VARIABLES = """environment:
  NOXA_ALLOW_PRIVATE=1         Allow loopback and private addresses.
  SERPER_API_KEY               Add the search tool.
  NOXA_PROXY, NOXA_PROXY_FILE  Like noxa's --proxy and --proxy-file.
  NOXA_LLM_PROVIDER, NOXA_LLM_MODEL, NOXA_LLM_BASE_URL
                               Like noxa's --llm- options."""


def main() -> None:
    # The crawler ends when this process does, and SQLite's temporary file has no name to remove.
    exit_on_ctrl_c()
    _read_arguments()

    import asyncio

    from noxa.core.errors import UsageError
    from noxa.mcp.server import build_server

    try:
        server = build_server()
    except UsageError as error:
        print(f"noxa-mcp: {error}", file=sys.stderr)
        sys.exit(2)
    if sys.stdin.isatty():
        print(f"This is {_ABOUT} Ctrl-C ends it.", file=sys.stderr)
    asyncio.run(server.run_stdio_async())


def _read_arguments() -> None:
    from argparse import ArgumentParser, RawDescriptionHelpFormatter

    parser = ArgumentParser(
        prog="noxa-mcp",
        description=_ABOUT.replace(". ", ".\n"),
        epilog=_VARIABLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"noxa-mcp {__version__}")
    parser.parse_args()


if __name__ == "__main__":
    main()

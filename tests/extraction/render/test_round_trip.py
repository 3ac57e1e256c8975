"""A markdown parser reads what we write back to the same text and structure."""

import os
from urllib.parse import unquote

import pytest
from markdown_it.tree import SyntaxTreeNode

from noxa.extraction import nodes
from noxa.extraction.render.markdown import write_markdown
from tests.extraction.render.helpers import DIALECT, GFM
from tests.extraction.render.strategies import Documents

SEEDS = range(int(os.environ.get("NOXA_TEST_SEEDS", "600")))
PARSED_STYLES = {"em": "emphasis", "strong": "strong", "s": "strike"}
OUR_TAGS = {"<sup>": "", "</sup>": "", "<sub>": "", "</sub>": "", "<br>": "\n"}


def written_line(children):
    parts = []
    for node in children:
        match node:
            case str():
                parts.append(node)
            case nodes.Styled():
                parts.append(written_line(node.children))
            case nodes.Hyperlink():
                parts.append(f"⟦{written_line(node.children)}→{node.href}⟧")
            case nodes.Picture():
                parts.append(f"⟪{node.alt}→{node.src}⟫")
            case nodes.InlineCode():
                parts.append(f"‹{node.code}›")
            case nodes.LineBreak():
                parts.append("\n")
    return "".join(parts).replace("›‹", "")


def parsed_line(parent):
    parts = []
    for node in parent.children:
        match node.type:
            case "text" | "text_special":
                parts.append(node.content)
            case "link":
                parts.append(f"⟦{parsed_line(node)}→{unquote(node.attrs['href'])}⟧")
            case "image":
                parts.append(f"⟪{parsed_line(node)}→{unquote(node.attrs['src'])}⟫")
            case "code_inline":
                parts.append(f"‹{node.content}›")
            case "hardbreak":
                parts.append("\n")
            case "html_inline":
                parts.append(OUR_TAGS.get(node.content, "unexpected HTML"))
            case "inline" | "em" | "strong" | "s":
                parts.append(parsed_line(node))
            case other:
                parts.append(f"unexpected {other}")
    return "".join(parts).replace("›‹", "")


def written(block):
    match block:
        case nodes.Paragraph():
            return ("p", written_line(block.children))
        case nodes.Heading():
            return (f"h{block.level}", written_line(block.children))
        case nodes.Code():
            return ("code", block.language or "", block.code + "\n")
        case nodes.Table():
            return ("table", [[written_line(cell) for cell in row] for row in block.rows])
        case nodes.ItemList():
            return ("list", block.start, [[written(b) for b in item] for item in block.items])
        case nodes.Quote():
            return ("quote", [written(b) for b in block.blocks])


def parsed(node):
    match node.type:
        case "paragraph" | "heading":
            return (node.tag, parsed_line(node))
        case "fence":
            return ("code", node.info, node.content)
        case "table":
            rows = [row for section in node.children for row in section.children]
            return ("table", [[parsed_line(cell) for cell in row.children] for row in rows])
        case "bullet_list" | "ordered_list":
            start = node.attrs.get("start", 1) if node.type == "ordered_list" else None
            return ("list", start, [[parsed(b) for b in item.children] for item in node.children])
        case "blockquote":
            return ("quote", [parsed(b) for b in node.children])
    return ("unexpected", node.type)


@pytest.mark.parametrize("parser", [GFM, DIALECT], ids=["gfm", "with footnotes and maths"])
def test_text_and_structure_survive(parser):
    for seed in SEEDS:
        blocks = Documents(seed).blocks()
        markdown = write_markdown(blocks)
        tree = SyntaxTreeNode(parser.parse(markdown))
        assert [parsed(node) for node in tree.children] == [written(b) for b in blocks], markdown


@pytest.mark.parametrize(("tag", "style"), PARSED_STYLES.items())
def test_a_style_between_spaces_survives_whatever_it_holds(tag, style):
    for seed in SEEDS:
        text = Documents(seed).word()
        markdown = write_markdown([nodes.Paragraph(["a ", nodes.Styled(style, [text]), " b"])])
        _, styled, _ = (
            node
            for node in SyntaxTreeNode(GFM.parse(markdown))[0][0].children
            if node.children or node.content
        )
        assert (styled.type, parsed_line(styled)) == (tag, text), markdown


@pytest.mark.parametrize(
    "text",
    [
        "snake_case_name and a * b",
        "Costs $5, or $10 for two",
        "AT&T, R&D, a < b > c, x<5",
        r"C:\Users\name",
        "See [1] and (this), ~5 min, #3, 2.5 kg, a|b",
        "Free* at https://example.com/~ann/_drafts",
        "-5 degrees",
        "#hashtag",
        "[1] Smith, 2020",
    ],
)
def test_harmless_text_is_not_escaped(text):
    assert write_markdown([nodes.Paragraph([text])]) == text


def test_code_in_a_link_cannot_make_it_a_definition():
    link = nodes.Hyperlink("https://e.com/", [nodes.InlineCode("a]:b")])
    html = GFM.render(write_markdown([nodes.Paragraph([link])]))
    assert html == '<p><a href="https://e.com/">a]:b</a></p>\n'

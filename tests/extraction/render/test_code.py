import pytest

from tests.extraction.render.helpers import markdown_of, page_of

CODE = "def f(x):\n    y = x * 2\n\n    return y < 3"
LINES = CODE.replace("<", "&lt;").split("\n")


def each(template, gap=""):
    return gap.join(template.format(n=n, line=line) for n, line in enumerate(LINES, 1))


PLAIN = each("{line}", "\n")
NUMBERS = each("{n}", "\n")
HIGHLIGHTERS = {
    "plain": f"<pre>\n{PLAIN}\n</pre>",
    "windows newlines": "<pre>" + each("{line}", "\r\n") + "</pre>",
    "line breaks": f"<pre>{each('{line}', '<br>')}</pre>",
    "pygments inline": "<pre>" + each("<span class=linenos>{n}</span>{line}\n") + "</pre>",
    "pygments table": f"<table class=highlighttable><tr><td class=linenos><pre>{NUMBERS}</pre>"
    f"<td class=code><div><pre>{PLAIN}</pre></div></table>",
    "rouge": f"<pre><code><table><tr><td class='rouge-gutter gl'><pre class=lineno>{NUMBERS}</pre>"
    f"</td><td class=rouge-code><pre>{PLAIN}</pre></td></tr></table></code></pre>",
    "chroma": "<pre><code>"
    + each("<span class=line><span class=ln>{n}</span><span class=cl>{line}\n</span></span>")
    + "</code></pre>",
    "chroma styles": "<pre><code>"
    + each(
        "<span style=display:flex><span style=user-select:none>{n}</span>"
        "<span>{line}\n</span></span>"
    )
    + "</code></pre>",
    "shiki": "<pre><code>" + each("<span class=line>{line}</span>", "\n") + "</code></pre>",
    "shiki without newlines": f"<pre><code>{each('<span class=line>{line}</span>')}</code></pre>",
    "docusaurus": f"<pre><code>{each('<span class=token-line>{line}<br></span>')}</code></pre>",
    "prism": f"<pre class=line-numbers><code class=line-numbers>{PLAIN}"
    "<span class=line-numbers-rows><span></span></span></code></pre>",
    "expressive code": "<pre><code>"
    + each("<div class=ec-line><div class=gutter>{n}</div><div class=code>{line}</div></div>")
    + "</code></pre>",
    "flex rows": "<code><pre>"
    + each("<div class=flex><span>{n}</span><div>{line}</div></div>")
    + "</pre></code>",
    "github": "<table class=js-file-line-container>\n"
    + each("<tr>\n<td class=blob-num data-n={n}></td>\n<td class=blob-code>{line}</td>\n</tr>\n")
    + "</table>",
    "codemirror": f"<div class=cm-content>{each('<div class=cm-line>{line}<br></div>')}</div>",
    "syntaxhighlighter": "<div class=syntaxhighlighter><table><tr><td class=gutter>"
    + each("<div class=line>{n}</div>")
    + "<td class=code>"
    + each("<div class=line><code>{line}</code></div>").replace("  ", "&nbsp;&nbsp;")
    + "</table></div>",
    "rehype prism": "<pre><code>"
    + each("<span class='code-line line-number'>{line}\n</span>")
    + "</code></pre>",
    "prettify list": f"<pre><ol class=linenums>{each('<li>{line}</li>')}</ol></pre>",
    "copy button": f"<pre><button>Copy</button><code>{PLAIN}</code></pre>",
    "code alone": f"<div><code>{PLAIN}</code></div>",
}


@pytest.mark.parametrize("html", HIGHLIGHTERS.values(), ids=HIGHLIGHTERS)
def test_code_is_exact(html):
    content = page_of(html).content
    assert content.markdown == f"```\n{CODE}\n```"
    assert [block.code for block in content.code_blocks] == [CODE]


@pytest.mark.parametrize(
    ("html", "language"),
    [
        ("<pre><code class='hljs language-C++'>x</code></pre>", "c++"),
        ("<pre data-language=kotlin>x</pre>", "kotlin"),
        ("<pre class='brush: js notranslate'>x</pre>", "js"),
        ("<pre class='sourceCode haskell'>x</pre>", "haskell"),
        ("<pre><code class='hljs python'>x</code></pre>", "python"),
        ("<div class=highlight-python3><div class=highlight><pre>x</pre></div></div>", "python3"),
        ("<div class='highlight highlight-source-go'><pre>x</pre></div>", "go"),
        ("<div class=highlight-default><pre>x</pre></div>", None),
        ("<div class=lang-en><pre>x</pre></div>", None),
        ("<pre data-lang='a`b'>x</pre>", None),
    ],
)
def test_language(html, language):
    assert page_of(html).content.code_blocks[0].language == language


def test_numbers_that_are_code_stay():
    lines = "".join(
        f"<span class=line><span>{n}</span><span> apples</span></span>\n" for n in (1, 2, 3)
    )
    assert markdown_of(f"<pre>{lines}</pre>") == "```\n1 apples\n2 apples\n3 apples\n```"


def test_names_of_ornaments_never_take_code_away():
    html = (
        "<pre><span class='code-line line-number'>42\n</span><span class=line-number>}</span>\n"
        "<span class=copy>copy</span>(<span style=user-select:none>-</span>1)</pre>"
    )
    assert markdown_of(html) == "```\n42\n}\ncopy(-1)\n```"


def test_bar_above_the_code_goes():
    html = "<div><span>java</span><button>Copy</button></div><pre class=language-java>x</pre>"
    assert markdown_of(html) == "```java\nx\n```"


def test_fence_is_longer_than_any_inside():
    assert markdown_of("<pre>```\nx\n```</pre>") == "````\n```\nx\n```\n````"


def test_inline_code():
    html = "<p>Use<code> a*b </code>or <kbd>`</kbd> or <code><a href=/n>Nat</a></code>.</p>"
    assert markdown_of(html) == "Use `a*b` or `` ` `` or [`Nat`](https://example.com/n)."

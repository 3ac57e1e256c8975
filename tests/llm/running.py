import asyncio

from noxa.core.options import LlmOptions
from noxa.core.page import Page
from noxa.llm.steps import LlmStep, check_available, check_options

PRODUCT = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "price": {"type": "number"}},
    "required": ["name", "price"],
}


def page_of(markdown):
    page = Page.without_content("https://example.com/kettle", "ok", None)
    page.content.markdown = markdown
    return page


def run_all(texts, notify=print, **options):
    has_task = options.keys() & {"extract_prompt", "extract_json"}
    options = LlmOptions(**{"summarize": not has_task, **options})
    check_ready(options)

    async def main():
        step = LlmStep(options, notify)
        try:
            return await asyncio.gather(*(step.run(page_of(text)) for text in texts))
        finally:
            await step.aclose()

    return asyncio.run(main())


def run(text="The kettle costs 20 euros.", **options):
    return run_all([text], **options)[0]


def check_ready(options):
    check_options(options)
    check_available(options)

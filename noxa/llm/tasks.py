"""Summarize a page or extract from it with one provider, in parts if it is too long."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

from noxa.core.page import Page, as_json
from noxa.llm import prompts
from noxa.llm.answers import read_json, read_prose, without_reasoning
from noxa.llm.errors import AnswerError, PromptTooLong
from noxa.llm.merging import disputes, merge, without_nulls
from noxa.llm.providers.base import Prompt, Provider
from noxa.llm.schemas import Schema, mismatch, partial_schema
from noxa.llm.tokens import count_tokens, fitting_end

MAX_PARTS = 200
_MIN_PART_TOKENS = 100
_MAX_HEADING_LENGTH = 200
# llama.cpp enforces a schema, but not the plain JSON mode.
_ANY_OBJECT = {"type": "object", "additionalProperties": True}


class PageTask:
    def __init__(self, provider: Provider, page: Page) -> None:
        self._provider = provider
        self._text = page.content.markdown
        self._context = provider.context
        facts = {
            "Title": page.metadata.title,
            "URL": page.metadata.url or page.url,
            "Author": page.metadata.author,
            "Published": page.metadata.published_date,
        }
        lines = (f"{name}: {fact[:_MAX_HEADING_LENGTH]}\n" for name, fact in facts.items() if fact)
        self._heading = "".join(lines) + "\n"

    async def summarize(self, sentences: int) -> str:
        text, instruction = self._text, prompts.summary(sentences)
        while True:
            try:
                return await self._prose(self._prompt(instruction, text))
            except PromptTooLong:
                summaries = await self._in_parts(
                    self._prose, prompts.summary_of_part(sentences), text
                )
            shorter = "\n\n".join(summaries)
            if len(shorter) >= len(text):
                raise AnswerError("the summaries of the page's parts are no shorter than the page")
            text, instruction = shorter, prompts.summary_of_summaries(sentences)

    async def extract(self, request: str | None, schema: Schema | None) -> Any:
        try:
            instruction = prompts.extraction(request, schema)
            data = await self._json(self._prompt(instruction, self._text, schema or {}))
        except PromptTooLong:
            data = await self._extract_in_parts(request, schema)
        if schema and (problem := mismatch(data, schema)):
            raise AnswerError(f"the answer does not match the schema {problem}")
        return data

    async def _extract_in_parts(self, request: str | None, schema: Schema | None) -> Any:
        partial = partial_schema(schema or {})
        instruction = prompts.extraction_from_part(request, partial)
        extracts = await self._in_parts(self._json, instruction, self._text, partial)
        choices = None
        if disputed := disputes(extracts):
            instruction = prompts.choice(request, schema)
            choices = await self._json(self._prompt(instruction, as_json(disputed)))
        data = merge(extracts, choices)
        if not schema or not mismatch(data, schema):
            return data
        if not mismatch(trimmed := without_nulls(data), schema):
            return trimmed
        # No part was held to rules for the whole, such as a list's length.
        instruction = prompts.extraction_from_extracts(request, schema)
        return await self._json(self._prompt(instruction, as_json(data), schema))

    async def _in_parts(
        self,
        ask: Callable[[Prompt], Awaitable[Any]],
        instruction: str,
        text: str,
        schema: Schema | None = None,
    ) -> list[Any]:
        answers: list[Any] = []
        overhead = self._prompt(instruction, "").tokens + 2 * count_tokens(prompts.NOT_JSON)
        start, tokens_left = 0, count_tokens(text)
        while start < len(text):
            room = self._prompt_limit() - overhead
            if room < _MIN_PART_TOKENS:
                raise PromptTooLong
            if len(answers) + tokens_left / room > MAX_PARTS:
                raise AnswerError(
                    f"the page needs more than {MAX_PARTS} calls to this model; narrow it with "
                    "a CSS selector, or use a model with a larger context"
                )
            end = fitting_end(text, room, start)
            prompt = self._prompt(instruction, text[start:end], schema)
            try:
                answers.append(await ask(prompt))
                start, tokens_left = end, tokens_left - count_tokens(text[start:end])
            except PromptTooLong:
                self._shrink_below(prompt)
        return answers

    def _prompt(self, instruction: str, text: str, schema: Schema | None = None) -> Prompt:
        return prompts.build(instruction, self._heading, text, schema)

    def _prompt_limit(self) -> int:
        return self._context - min(self._provider.answer_tokens, self._context // 3)

    def _shrink_below(self, prompt: Prompt) -> None:
        self._context = min(self._context, prompt.tokens * 9 // 10)

    async def _answer(self, prompt: Prompt) -> str:
        if prompt.tokens > self._prompt_limit():
            raise PromptTooLong
        try:
            text = await self._provider.answer(prompt)
        except PromptTooLong:
            self._shrink_below(prompt)
            raise
        return without_reasoning(text, prompt.user)

    async def _prose(self, prompt: Prompt) -> str:
        return read_prose(await self._answer(prompt))

    async def _json(self, prompt: Prompt) -> Any:
        try:
            return read_json(await self._answer(prompt))
        except ValueError:
            schema = _ANY_OBJECT if prompt.schema == {} else prompt.schema
            again = Prompt(prompt.system, f"{prompt.user}\n{prompts.NOT_JSON}", schema)
        text = await self._answer(again)
        try:
            return read_json(text)
        except ValueError:
            start = read_prose(text)[:80]
            raise AnswerError(f"the answer was not JSON, twice; it began {start!r}") from None

"""What a run asks of a language model."""

from __future__ import annotations

from typing import Any

from msgspec import Struct


class LlmOptions(Struct, frozen=True):
    summarize: bool = False
    sentences: int = 3
    extract_prompt: str | None = None
    extract_json: dict[str, Any] | None = None
    llm_provider: str | None = None
    llm_model: str | None = None
    llm_base_url: str | None = None

    @property
    def extracts(self) -> bool:
        return self.extract_prompt is not None or self.extract_json is not None

    @property
    def wanted(self) -> bool:
        return self.summarize or self.extracts

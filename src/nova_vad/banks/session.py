"""Repeat LLM requests until the reply is valid, and cache replies so that none is paid twice."""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pydantic import BaseModel

from nova_vad.banks.instructions import Instructions
from nova_vad.banks.llm import LlmClient, Reply
from nova_vad.banks.response_collector import FieldSpec, ResponseCollector
from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.utils.files import compute_digest, write_text

MAX_ATTEMPTS = 4
MAX_REPORTED_PROBLEMS = 20
REMEDIES_BY_FINISH_REASON = {
    "length": "Raise `llm.max_reply_tokens`, or the server's context size.",
    "content_filter": (
        "Reword this category, choose another `llm.model`, or have the content filter relaxed."
    ),
}
logger = logging.getLogger(__name__)


class Exchange(BaseModel):
    """The cache file of one question."""

    question: dict[str, str]
    replies: list[Reply] = []


class Usage(BaseModel):
    """Totals over the replies from which a bank was built, including cached and invalid ones."""

    models: list[str] = []
    date: str = ""
    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def add(self, reply: Reply) -> None:
        """Add one reply to the totals.

        Args:
            reply: A new or cached reply.
        """
        self.models = sorted({*self.models, reply.model})
        self.date = max(self.date, reply.date)
        self.requests += 1
        self.prompt_tokens += reply.prompt_tokens
        self.completion_tokens += reply.completion_tokens


class LlmSession:
    """Makes the requests for one bank. Thread-safe.

    Args:
        llm: The client.
        instructions: The templates, with the bank's variables.
        cache_directory: The reply cache of this bank only.
    """

    def __init__(self, llm: LlmClient, instructions: Instructions, cache_directory: Path) -> None:
        self.llm, self.instructions, self.cache_directory = llm, instructions, cache_directory
        self.usage = Usage()
        self._lock = threading.Lock()

    def request_texts(
        self,
        template_name: str,
        topic: str,
        fields: dict[str, FieldSpec],
        existing_texts: Iterable[str] = (),
        optional: bool = False,
        **variables: object,
    ) -> dict[str, list[str]]:
        """Request texts until every field is complete, in up to `MAX_ATTEMPTS` new requests.

        Args:
            template_name: The template of the prompt.
            topic: Names the request in error messages, and is part of its cache key.
            fields: The expected fields, by key.
            existing_texts: Texts that the result must not repeat.
            optional: Log a warning instead of raising if a field stays incomplete.
            **variables: The template's variables.

        Returns:
            Valid, distinct texts by key.

        Raises:
            NovaError: If a required field stays incomplete, or a template or cache file is invalid.
            ServerError: If this or an earlier request found the server unusable.
        """
        collector = ResponseCollector(fields, existing_texts)
        # These keys and values are stored in the reply cache, and determine the file's name.
        question = {
            "model": self.llm.settings.model,
            "system": self.instructions.render("system"),
            "user": self.instructions.render(template_name, **variables),
            "topic": topic,
            "wanted": str(collector.describe_missing_fields()),
        }
        path = self.cache_directory / f"{template_name}-{compute_digest(question)}.json"
        exchange = _read_exchange(path) if path.exists() else Exchange(question=question)
        # Cached replies are replayed first and count as no attempt, so a rerun can succeed.
        cached_count = len(exchange.replies)
        max_replies = max(cached_count, MAX_ATTEMPTS) if optional else cached_count + MAX_ATTEMPTS
        for index in range(max_replies):
            if index == len(exchange.replies):
                exchange.replies.append(self._request_reply(template_name, question, collector))
                write_text(path, exchange.model_dump_json(indent=1))
            collector.add_reply(exchange.replies[index])
            with self._lock:
                self.usage.add(exchange.replies[index])
            if not collector.list_missing_keys():
                return collector.texts
        remedy = REMEDIES_BY_FINISH_REASON.get(exchange.replies[-1].finish_reason or "")
        problems = format_bullet_list(collector.problems[-MAX_REPORTED_PROBLEMS:])
        message = (
            f"{topic}: the LLM gave no usable reply to the `{template_name}` request in "
            f"{MAX_ATTEMPTS} attempts. In the last one:\n{problems}"
            + (f"\n  {remedy}" if remedy else "")
        )
        if not optional:
            raise NovaError(message)
        logger.warning(
            "%s\n  The original sentence is unchanged. To retry, delete %s.", message, path
        )
        return collector.texts

    def _request_reply(
        self, template_name: str, question: dict[str, str], collector: ResponseCollector
    ) -> Reply:
        parts = [question["user"]]
        if collector.problems:
            accepted = [text for texts in collector.texts.values() for text in texts]
            problems = collector.problems[-MAX_REPORTED_PROBLEMS:]
            parts.append(
                self.instructions.render("correction", problems=problems, accepted=accepted)
            )
        parts.append(
            self.instructions.render("reply_format", keys=collector.describe_missing_fields())
        )
        prompt = "\n\n".join(parts)
        return self.llm.request(question["system"], prompt, template_name, collector.build_schema())

    def map_categories[Result](
        self, names: Sequence[str], function: Callable[[str], Result]
    ) -> dict[str, Result]:
        """Process categories on `llm.concurrency` threads. A failure does not stop the others.

        Args:
            names: The category names.
            function: Processes one category.

        Returns:
            The results by name, in the order of `names`.

        Raises:
            NovaError: With the messages of all failed categories, after the others have finished.
        """
        results, messages = {}, []
        with ThreadPoolExecutor(self.llm.settings.concurrency) as executor:
            futures = {name: executor.submit(function, name) for name in names}
            for name, future in futures.items():
                try:
                    results[name] = future.result()
                except NovaError as error:
                    messages.append(str(error))
                except BaseException:
                    self.llm.abort("Interrupted.")
                    raise
        if messages:
            raise NovaError("\n".join(dict.fromkeys(messages)))
        return results


def _read_exchange(path: Path) -> Exchange:
    try:
        return Exchange.model_validate_json(path.read_bytes())
    except ValueError:
        raise NovaError(
            f"The cached reply {path} is damaged. Delete it to repeat the request."
        ) from None

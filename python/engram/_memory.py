"""A store, and the models that read it."""

import builtins
import operator
import weakref
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import Any, Literal

from . import _abi, _arguments, _results
from ._arguments import Signal, StrPath, Where, count, optional_path, optional_text
from ._chat import Chat
from ._library import call, collect
from ._results import Answer, Document, Hits, Progress, Stats, Tally
from ._stream import Stream
from ._worker import Worker


class Memory:
    """A store of documents, which a model reads once and can then search and answer from.

    Nothing is opened, fetched or loaded until a call needs it. Threads may share a Memory, and
    their calls take turns. Ctrl-C stops a call, and keeps the work that it had finished.
    """

    def __init__(
        self,
        store: StrPath | None = None,
        *,
        model: StrPath | None = None,
        search_model: StrPath | None = None,
        embedder: StrPath | None = None,
        upstream: str | None = None,
        upstream_model: str | None = None,
        threads: int | None = None,
        context: int | None = None,
        gpu_layers: int | None = None,
        codec: str | None = None,
        kv_budget: int | None = None,
        keep_kv: bool = True,
        max_document_bytes: int | None = None,
        max_query_bytes: int | None = None,
        on_progress: Callable[[Progress], object] | None = None,
    ) -> None:
        """`store` is a folder or a postgresql:// URL. None stands for the command's default.

        `on_progress` runs on the thread that made the call, and may stop that call by raising.
        """
        options = _abi.engram_options(
            store=optional_path(store, "store"),
            model=optional_path(model, "model"),
            search_model=optional_path(search_model, "search_model"),
            embedder=optional_path(embedder, "embedder"),
            upstream=optional_text(upstream, "upstream"),
            upstream_model=optional_text(upstream_model, "upstream_model"),
            n_threads=count(threads, "threads"),
            n_context=count(context, "context"),
            n_gpu_layers=-1 if gpu_layers == 0 else count(gpu_layers, "gpu_layers"),
            codec=optional_text(codec, "codec"),
            kv_budget=count(kv_budget, "kv_budget"),
            keep_no_kv=not keep_kv,
            max_document_bytes=count(max_document_bytes, "max_document_bytes"),
            max_query_bytes=count(max_query_bytes, "max_query_bytes"),
        )
        self._worker = Worker(options, on_progress)
        weakref.finalize(self, self._worker.close)

    def add(
        self,
        *paths: StrPath,
        space: str | None = None,
        encoding: str | None = None,
        read: bool = True,
    ) -> Tally:
        """Stores files and folders, or brings them up to date, and has the model read them.

        If any file fails, the rest are stored but not read, and the error names each failure.
        """
        names = _arguments.strings([_arguments.path(path, "a path") for path in paths])
        options = _abi.engram_add_options(
            space=optional_text(space, "space"), encoding=optional_text(encoding, "encoding")
        )
        return self._change("add_paths", names, len(names), options, then_read=read)

    def add_text(
        self,
        text: str,
        *,
        id: str,
        title: str | None = None,
        metadata: Mapping[str, object] | None = None,
        space: str | None = None,
        supersedes: str | None = None,
        expires: datetime | timedelta | None = None,
        read: bool = True,
    ) -> Tally:
        """Stores one document, in place of any earlier text with its id and space.

        No search finds the document whose id is `supersedes`, nor this one once it `expires`.
        """
        options = _abi.engram_add_options(
            space=optional_text(space, "space"),
            title=optional_text(title, "title"),
            metadata=_arguments.metadata(metadata),
            supersedes=optional_text(supersedes, "supersedes"),
            expires=_arguments.expiry(expires),
        )
        name, encoded = _arguments.text(id, "id"), _arguments.text(text, "text")
        return self._change("add_text", name, encoded, options, then_read=read)

    def read(self) -> Tally:
        """Has the model read what it has not. Until then, passages are found by their words."""
        return self._change("read")

    def search(
        self,
        query: str,
        *,
        k: int = 10,
        space: str | None = None,
        where: Where | None = None,
        by: Signal = "auto",
    ) -> Hits:
        """Finds the best `k` passages, among documents whose metadata has all of `where`."""
        encoded, options = (
            _arguments.text(query, "query"),
            _arguments.searching(k, space, where, by),
        )
        return self._worker.run(
            lambda memory: _results.fetch("search", memory, encoded, options, convert=_results.hits)
        )

    def ask(
        self,
        question: str,
        *,
        k: int = 4,
        space: str | None = None,
        where: Where | None = None,
        document: StrPath | None = None,
        reread: bool = False,
        think: bool = False,
        max_tokens: int | None = None,
        temperature: float = 0,
        seed: int | None = None,
    ) -> Answer:
        """Answers from the best `k` passages, or over the whole of `document`."""
        return self.ask_stream(
            question,
            k=k,
            space=space,
            where=where,
            document=document,
            reread=reread,
            think=think,
            max_tokens=max_tokens,
            temperature=temperature,
            seed=seed,
        ).result()

    def ask_stream(
        self,
        question: str,
        *,
        k: int = 4,
        space: str | None = None,
        where: Where | None = None,
        document: StrPath | None = None,
        reread: bool = False,
        think: bool = False,
        max_tokens: int | None = None,
        temperature: float = 0,
        seed: int | None = None,
    ) -> Stream:
        """The same as `ask`, as the answer is made."""
        encoded = _arguments.text(question, "question")
        options = _arguments.asking(
            _arguments.searching(k, space, where),
            document=document,
            reread=reread,
            think=think,
            max_tokens=max_tokens,
            temperature=temperature,
            seed=seed,
        )
        job = self._worker.submit(
            lambda memory: _results.fetch("ask", memory, encoded, options, convert=_results.answer)
        )
        return Stream(job, self)

    def chat(
        self,
        name: str = "default",
        *,
        system: str | None = None,
        window: int | None = None,
        space: str | None = None,
        where: Where | None = None,
        reread: bool = False,
        think: bool = False,
        max_tokens: int | None = None,
        temperature: float = 0,
        seed: int | None = None,
    ) -> Chat:
        """Resumes or begins a conversation. With `space` or `where`, it draws on documents too."""
        options = _abi.engram_conversation_options(
            system=optional_text(system, "system"), window=count(window, "window")
        )
        asking = _arguments.asking(
            _arguments.searching(None, space, where),
            reread=reread,
            think=think,
            max_tokens=max_tokens,
            temperature=temperature,
            seed=seed,
        )
        return Chat(self, self._worker, name, options, asking)

    def chats(self) -> builtins.list[str]:
        """The names of the stored conversations."""
        names = self._visit(
            "conversations_list",
            visitor=_abi.engram_conversation_fn,
            convert=operator.attrgetter("name"),
        )
        return [_results.decode(name) for name in names]

    def forget_chat(self, name: str) -> Tally:
        """Removes a conversation, with everything made from it."""
        return self._change("conversations_forget", _arguments.text(name, "name"))

    def feedback(
        self,
        question: str,
        id: StrPath,
        verdict: Literal["right", "wrong", "none"],
        *,
        space: str | None = None,
    ) -> None:
        """Puts a document first for a question, leaves it out, or takes such a verdict back."""
        encoded, named = _arguments.text(question, "question"), _document(id, space)
        number = _arguments.choice(verdict, _abi.VERDICTS, "verdict")
        self._worker.run(lambda memory: call("feedback", memory, encoded, *named, number))

    def list(self, *, space: str | None = None) -> builtins.list[Document]:
        """The documents, without their text, in order of space and id.

        The messages of a conversation are listed only if its space is named.
        """
        return self._visit("list", optional_text(space, "space"))

    def show(self, id: StrPath, *, space: str | None = None) -> Document:
        """One document, with its text. Any path to a file names it."""
        document: Document = self._visit("show", *_document(id, space))[0]
        return document

    def forget(self, id: StrPath, *, space: str | None = None) -> Tally:
        """Removes a document, or all that came from a folder, with everything made from them."""
        return self._change("forget", *_document(id, space))

    def stats(self) -> Stats:
        """What the store holds."""

        def describe(memory: Any) -> Stats:
            stats = _abi.engram_stats()
            call("get_stats", memory, stats)
            return _results.stats(stats)

        return self._worker.run(describe)

    def close(self) -> None:
        """Cancels any calls in progress, and frees the models."""
        self._worker.close()

    def __enter__(self) -> "Memory":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _change(self, name: str, *arguments: object, then_read: bool = False) -> Tally:
        def change(memory: Any) -> Tally:
            tally = _abi.engram_tally()
            call(name, memory, *arguments, tally)
            if then_read:
                call("read", memory, tally)
            return _results.tally(tally)

        return self._worker.run(change)

    def _visit(
        self,
        name: str,
        *arguments: object,
        visitor: Any = _abi.engram_document_fn,
        convert: Callable[[Any], Any] = _results.document,
    ) -> builtins.list[Any]:
        return self._worker.run(
            lambda memory: collect(name, memory, *arguments, visitor=visitor, convert=convert)
        )


def _document(id: StrPath, space: str | None) -> tuple[bytes, bytes | None]:
    return _arguments.path(id, "id"), optional_text(space, "space")

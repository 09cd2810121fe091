"""What the package uses of engram.h and engram_vec.h, under the same names.

A struct that can grow may stop short of the header's. A test holds all of this to the headers.
"""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int32,
    c_int64,
    c_size_t,
    c_uint,
    c_uint32,
    c_uint64,
    c_void_p,
    sizeof,
)
from typing import Any

from ._errors import InvalidError

c_enum = c_uint

# Each enum's members in order, less their prefix.
EVENTS = ("warning", "skipped", "failed", "progress", "answer", "note")
SIGNALS = ("auto", "words", "attention", "fingerprint", "embedding")
CONFIDENCES = ("low", "medium", "high")
VERDICTS = ("none", "right", "wrong")
METRICS = ("cosine", "inner_product", "l2")
METHODS = ("auto", "scan", "fitted", "ivf", "hnsw")
RERANKS = ("none", "sq8", "float")


def _each(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Sized(Structure):
    """A struct that starts with its own size. None leaves a field at its default."""

    def __init__(self, **values: Any) -> None:
        super().__init__(size=sizeof(self))
        for name, value in values.items():
            if value is not None:
                setattr(self, name, value)
            # ctypes would keep the low bits of a number that does not fit.
            if isinstance(value, int) and getattr(self, name) != value:
                raise InvalidError(f"{value} is out of range for {name.removeprefix('n_')}")


class engram(Structure):
    pass


class engram_conversation(Structure):
    pass


class engram_vec(Structure):
    pass


class engram_error(Structure):
    _fields_ = (("code", c_enum), ("message", c_char * 1024))


class engram_event(Structure):
    _fields_ = (("kind", c_enum), *_each(c_char_p, "text subject"), *_each(c_uint64, "done total"))


engram_event_fn = CFUNCTYPE(None, POINTER(engram_event), c_void_p)


class engram_options(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("store", c_char_p),
        ("on_event", engram_event_fn),
        ("user", c_void_p),
        *_each(c_char_p, "model search_model embedder fingerprint bridge cache_type"),
        *_each(c_uint32, "n_threads n_context"),
        ("n_gpu_layers", c_int32),
        *_each(c_char_p, "upstream upstream_model codec"),
        ("kv_budget", c_uint64),
        ("keep_no_kv", c_bool),
        *_each(c_char_p, "cold warm_for cold_for"),
        *_each(c_uint64, "cold_budget max_document_bytes max_query_bytes"),
    )


class engram_add_options(Sized):
    _fields_ = (
        ("size", c_size_t),
        *_each(c_char_p, "space encoding title metadata supersedes"),
        ("expires", c_int64),
    )


class engram_tally(Sized):
    _fields_ = (
        ("size", c_size_t),
        *_each(c_uint64, "n_added n_updated n_unchanged n_removed n_exported n_texts"),
        *_each(c_uint64, "n_skipped n_failed n_passages_stored n_passages_read n_tokens_read"),
        *_each(c_uint64, "n_with_keys n_with_kv n_recoded n_cooled n_bytes_freed"),
    )


class engram_search_options(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("space", c_char_p),
        ("where", POINTER(c_char_p)),
        ("n_where", c_size_t),
        ("k", c_uint32),
        ("by", c_enum),
    )


class engram_ask_options(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("search", POINTER(engram_search_options)),
        ("document", c_char_p),
        *_each(c_bool, "reread think"),
        ("max_tokens", c_uint32),
        ("temperature", c_float),
        ("seed", c_uint32),
    )


class engram_part(Structure):
    _fields_ = (("name", c_char_p), ("value", c_double))


class engram_hit(Structure):
    _fields_ = (
        *_each(c_char_p, "id space title metadata text"),
        *_each(c_uint64, "first_line last_line first_page last_page"),
        ("score", c_double),
        ("parts", POINTER(engram_part)),
        ("n_parts", c_size_t),
        ("attended", POINTER(engram_part)),
        ("n_attended", c_size_t),
    )


class engram_result(Structure):
    _fields_ = (
        ("hits", POINTER(POINTER(engram_hit))),
        ("n_hits", c_size_t),
        ("confidence", c_enum),
        *_each(c_double, "probability margin"),
        *_each(c_bool, "by_words by_attention by_fingerprint by_embedding"),
        ("stages", c_uint32),
        ("n_examined", c_uint64),
        *_each(c_double, "load_ms search_ms total_ms query_ms"),
        ("answer", c_char_p),
        ("truncated", c_bool),
        *_each(c_uint32, "n_restored n_evaluated n_generated"),
        *_each(c_double, "first_token_ms reading_ms"),
    )


class engram_conversation_options(Sized):
    _fields_ = (("size", c_size_t), ("system", c_char_p), ("window", c_uint64))


class engram_conversation_info(Structure):
    _fields_ = (*_each(c_char_p, "name system"), ("n_turns", c_uint64))


class engram_turn(Sized):
    _fields_ = (("size", c_size_t), *_each(c_char_p, "message reply"), ("time", c_int64))


class engram_document(Structure):
    _fields_ = (
        *_each(c_char_p, "id space title metadata text"),
        *_each(c_uint64, "n_bytes n_passages"),
        ("modified", c_int64),
    )


class engram_stats(Sized):
    _fields_ = (
        ("size", c_size_t),
        *_each(c_char_p, "store model search_model embedder codec"),
        *_each(c_uint64, "n_documents n_passages n_text_bytes n_verdicts"),
        *_each(c_uint64, "n_unread n_partly_read n_tokens n_key_bytes n_vector_bytes"),
        *_each(c_uint64, "n_passage_kv n_passage_kv_bytes n_prefix_kv_bytes kv_budget"),
    )


engram_conversation_fn = CFUNCTYPE(c_bool, POINTER(engram_conversation_info), c_void_p)
engram_turn_fn = CFUNCTYPE(c_bool, POINTER(engram_turn), c_void_p)
engram_document_fn = CFUNCTYPE(c_bool, POINTER(engram_document), c_void_p)


class engram_vec_options(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("kernels", c_char_p),
        *_each(c_uint32, "n_threads max_dim"),
        ("lock", c_bool),
        ("bits", c_uint32),
        *_each(c_enum, "metric method lane rerank"),
        *_each(c_uint32, "n_lists n_links ef_build seed"),
    )


class engram_vec_add_options(Sized):
    _fields_ = (("size", c_size_t),)


class engram_vec_search_options(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("allowed", POINTER(c_uint64)),
        ("n_allowed", c_size_t),
        *_each(c_bool, "restricted exhaustive"),
        *_each(c_uint32, "n_probes ef_search n_rerank"),
    )


class engram_vec_info(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("kernels", c_char_p),
        *_each(c_uint64, "n_rows n_code_bytes n_rerank_bytes"),
        *_each(c_uint32, "dim bits seed"),
        *_each(c_enum, "metric lane"),
    )


_text, _size, _user = c_char_p, c_size_t, c_void_p
_memory, _chat, _index = POINTER(engram), POINTER(engram_conversation), POINTER(engram_vec)
_adding, _asking = POINTER(engram_add_options), POINTER(engram_ask_options)
_tally, _result = POINTER(engram_tally), POINTER(engram_result)
_floats, _ids = POINTER(c_float), POINTER(c_uint64)


def _fallible(*parameters: Any) -> Any:
    return CFUNCTYPE(c_enum, *parameters, POINTER(engram_error))


# Functions, less the prefix "engram_". Calling through CFUNCTYPE releases the GIL.
PROTOTYPES: dict[str, Any] = {
    "version": CFUNCTYPE(_text),
    "open": _fallible(POINTER(engram_options), POINTER(_memory)),
    "close": CFUNCTYPE(None, _memory),
    "cancel": CFUNCTYPE(None, _memory),
    "add_paths": _fallible(_memory, POINTER(_text), _size, _adding, _tally),
    "add_text": _fallible(_memory, _text, _text, _adding, _tally),
    "read": _fallible(_memory, _tally),
    "search": _fallible(_memory, _text, POINTER(engram_search_options), POINTER(_result)),
    "ask": _fallible(_memory, _text, _asking, POINTER(_result)),
    "feedback": _fallible(_memory, _text, _text, _text, c_enum),
    "result_free": CFUNCTYPE(None, _result),
    "list": _fallible(_memory, _text, engram_document_fn, _user),
    "show": _fallible(_memory, _text, _text, engram_document_fn, _user),
    "forget": _fallible(_memory, _text, _text, _tally),
    "get_stats": _fallible(_memory, POINTER(engram_stats)),
    "conversation_open": _fallible(
        _memory, _text, POINTER(engram_conversation_options), POINTER(_chat)
    ),
    "conversation_close": CFUNCTYPE(None, _chat),
    "conversation_describe": CFUNCTYPE(POINTER(engram_conversation_info), _chat),
    "conversation_say": _fallible(_chat, _text, _asking, POINTER(_result)),
    "conversation_rest": _fallible(_chat, _asking, _tally),
    "conversations_list": _fallible(_memory, engram_conversation_fn, _user),
    "conversations_show": _fallible(_memory, _text, engram_conversation_fn, engram_turn_fn, _user),
    "conversations_forget": _fallible(_memory, _text, _tally),
    "vec_create": _fallible(_size, POINTER(engram_vec_options), POINTER(_index)),
    "vec_open": _fallible(_text, POINTER(engram_vec_options), POINTER(_index)),
    "vec_save": _fallible(_index, _text),
    "vec_close": CFUNCTYPE(None, _index),
    "vec_add": _fallible(_index, _floats, _size, _size, _ids, POINTER(engram_vec_add_options)),
    "vec_remove": _fallible(_index, _ids, _size),
    "vec_optimise": _fallible(_index),
    "vec_search": _fallible(
        *(_index, _floats, _size, _size, _size, POINTER(engram_vec_search_options)),
        *(_ids, _floats, POINTER(_size)),
    ),
    "vec_describe": _fallible(_index, POINTER(engram_vec_info)),
}

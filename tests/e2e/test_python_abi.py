"""The Python package's idea of the headers, as the compiler judges it."""

import ctypes
import re
import subprocess
import typing
from pathlib import Path

import pytest

from engram import Memory, VectorIndex, _abi, _errors

INCLUDE = Path(__file__).resolve().parents[2] / "include"
SCALARS = {
    None: "void",
    ctypes.c_bool: "bool",
    ctypes.c_char_p: "char *",
    ctypes.c_void_p: "void *",
    ctypes.c_float: "float",
    ctypes.c_double: "double",
    ctypes.c_int: "int",
    ctypes.c_uint: "unsigned",  # with which an enum is compatible
    ctypes.c_long: "long",
    ctypes.c_ulong: "unsigned long",
}
ENUMS = {
    "ENGRAM_EVENT_": _abi.EVENTS,
    "ENGRAM_BY_": _abi.SIGNALS,
    "ENGRAM_CONFIDENCE_": _abi.CONFIDENCES,
    "ENGRAM_VERDICT_": _abi.VERDICTS,
    "ENGRAM_VEC_RERANK_": _abi.RERANKS,
}
STATUSES = {
    "NOMEM": "OutOfMemory",
    "IO": "File",
    "FULL": "DiskFull",
    "NOT_FOUND": "NotFound",
}


def spell(kind):
    """A ctypes type in C."""
    if kind in SCALARS:
        return SCALARS[kind]
    if issubclass(kind, ctypes.Structure):
        return kind.__name__
    if issubclass(kind, ctypes.Array):
        return f"char[{kind._length_}]"
    if issubclass(kind, ctypes._Pointer):
        return f"{spell(kind._type_)} *"
    return f"{spell(kind._restype_)} (*)({', '.join(map(spell, kind._argtypes_)) or 'void'})"


def has_type(expression, kind):
    return f"__builtin_types_compatible_p(__typeof__({expression}), {spell(kind)})"


def untrue(claims):
    """Those that the compiler rejects."""
    source = [
        "#include <stddef.h>",
        "#include <stdint.h>",
        "#define const",  # which ctypes cannot say
        "#define uint64_t unsigned long",  # nor tell `long long` from `long`
        "#define int64_t long",
        "#include <engram_vec.h>",
        *(f'_Static_assert({claim}, "");' for claim in claims),
    ]
    command = ["cc", "-fsyntax-only", f"-I{INCLUDE}", "-x", "c", "-"]
    done = subprocess.run(command, input="\n".join(source), text=True, capture_output=True)
    lines = re.findall(r"^<stdin>:(\d+):\d+: error", done.stderr, re.M)
    assert bool(lines) == bool(done.returncode), done.stderr
    return [source[int(line) - 1] for line in lines]


def layout(struct):
    name = struct.__name__
    for field, kind in struct._fields_:
        yield f"offsetof({name}, {field}) == {getattr(struct, field).offset}"
        yield has_type(f"(({name} *)0)->{field}", kind)
    # The library fills in all of an error, and only `size` bytes of anything else.
    yield f"sizeof({name}) {'==' if struct is _abi.engram_error else '>='} {ctypes.sizeof(struct)}"


def test_structs():
    structs = [kind for kind in vars(_abi).values() if hasattr(kind, "_fields_")]
    assert _abi.engram_result in structs
    assert untrue([claim for struct in structs for claim in layout(struct)]) == []


def test_a_wrong_struct_would_be_caught():
    fields = [("size", ctypes.c_size_t), ("title", ctypes.c_char_p), ("metadata", ctypes.c_double)]
    wrong = type("engram_add_options", (ctypes.Structure,), {"_fields_": fields})
    assert len(untrue(list(layout(wrong)))) == 3


def test_functions():
    assert (
        untrue([has_type(f"&engram_{name}", kind) for name, kind in _abi.PROTOTYPES.items()]) == []
    )


def test_enums():
    enums = [*ENUMS.items(), ("ENGRAM_VEC_", _abi.METRICS), ("ENGRAM_VEC_", _abi.METHODS)]
    claims = [
        f"{prefix}{name.upper()} == {i}" for prefix, names in enums for i, name in enumerate(names)
    ]
    assert untrue(claims) == []


def test_each_status_has_its_exception():
    numbers = {kind.__name__: number for number, kind in _errors.BY_STATUS.items()}
    names = re.findall(r"^    ENGRAM_ERR_(\w+)", (INCLUDE / "engram.h").read_text(), re.M)
    names.remove("FORBIDDEN")  # only the servers give it
    claims = [f"ENGRAM_ERR_{n} == {numbers[STATUSES.get(n, n.title()) + 'Error']}" for n in names]
    assert len(claims) == len(numbers)
    assert untrue(claims) == []


@pytest.mark.parametrize(
    ("function", "parameter", "names"),
    [
        (Memory.search, "by", _abi.SIGNALS),
        (Memory.feedback, "verdict", _abi.VERDICTS),
        (VectorIndex.__init__, "metric", _abi.METRICS),
        (VectorIndex.__init__, "method", _abi.METHODS),
        (VectorIndex.__init__, "rerank", _abi.RERANKS),
    ],
)
def test_annotations_name_every_choice(function, parameter, names):
    assert set(typing.get_args(typing.get_type_hints(function)[parameter])) == set(names)

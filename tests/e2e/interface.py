"""What other people's programs can depend on, as lines that each state one fact.

The facts are so small that an addition to an interface only adds lines.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent import command, connected
from cli import Engram
from served import Served

HEADERS = sorted((Path(__file__).resolve().parents[2] / "include").glob("*.h"))
RECORDS = Path(__file__).resolve().parents[1] / "golden/interface"


def assert_recorded(name: str, facts: Iterator[str]) -> None:
    record, now = RECORDS / f"{name}.txt", set(facts)
    promised = set(record.read_text().splitlines())
    assert sorted(promised - now) == [], "these were promised, and are gone"
    if os.environ.get("RECORD_INTERFACE"):
        record.write_text("".join(f"{fact}\n" for fact in sorted(now)))
    else:
        assert sorted(now - promised) == [], "to promise these for good, set RECORD_INTERFACE=1"


def declarations() -> str:
    text = "\n".join(header.read_text() for header in HEADERS)
    return re.sub(r"/\*.*?\*/", "", text, flags=re.S)


def tidy(code: str) -> str:
    return " ".join(code.split())


def structs() -> Iterator[tuple[str, list[str]]]:
    """Each with its fields, one declarator apiece."""
    for body, name in re.findall(r"typedef struct \{(.*?)\} (\w+);", declarations(), re.S):
        fields = []
        for line in body.split(";")[:-1]:
            kind, names = re.findall(r"((?:const )?\w+) (.*)", tidy(line))[0]
            fields += [f"{kind} {each}" for each in names.split(", ")]
        yield name, fields


def of_c(_: Engram) -> Iterator[str]:
    text = declarations()
    yield from re.findall(r'^#define \w+ ".*', text, re.M)
    yield from map(tidy, re.findall(r"^ENGRAM_API ([^;]*);", text, re.M))
    yield from map(tidy, re.findall(r"^(typedef [^{;]*);", text, re.M))
    for name, fields in structs():
        yield from (f"{name} field {place:02}: {field}" for place, field in enumerate(fields))
    for body in re.findall(r"enum \{(.*?)\}", text, re.S):
        value = -1
        for name, given in re.findall(r"(\w+)(?: = (\w+))?", body):
            value = int(given) if given else value + 1
            yield f"{name} = {value}"


def of_commands(engram: Engram, *words: str) -> Iterator[str]:
    name = " ".join(("engram", *words))
    text = engram.run(*words, "--help").out
    own, *shared = text.split("Options for every command")
    yield f"{name} takes the options of engram" if shared else name
    for option, value in re.findall(r"^  (--?[\w-]+)(?: (\S+))?", own, re.M):
        choices = [choice for choice in value.split("|") if choice.islower()]
        yield f"{name} {option}{' VALUE' if value else ''}"
        yield from (f"{name} {option} {choice}" for choice in choices)
    for word in re.findall(r"^  ([a-z]+) +[A-Z]", "".join(own.split("Commands:\n")[1:]), re.M):
        yield from of_commands(engram, *words, word)


def of_schema(name: str, schema: Any) -> Iterator[str]:
    kinds = schema.get("type") or schema.get("$ref", "any").split("/")[-1]
    yield from (f"{name}: {kind}" for kind in ([kinds] if isinstance(kinds, str) else kinds))
    yield from (f"{name} may be {choice}" for choice in schema.get("enum", ()))
    for other in (*schema.get("allOf", ()), *schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from of_schema(name, other)
    for field, inner in schema.get("properties", {}).items():
        yield from of_schema(f"{name}.{field}", inner)
    if "items" in schema:
        yield from of_schema(f"{name}[]", schema["items"])


def of_input(name: str, schema: Any) -> Iterator[str]:
    """To need one more field is a change, and not an addition."""
    yield f"{name} needs {', '.join(sorted(schema.get('required', ()))) or 'nothing'}"
    yield from of_schema(name, schema)


def of_route(name: str, route: Any) -> Iterator[str]:
    for parameter in route["parameters"]:
        yield from of_schema(f"{name} {parameter['in']} {parameter['name']}", parameter["schema"])
    for kind, body in route.get("requestBody", {}).get("content", {}).items():
        yield from of_input(f"{name} < {kind}", body.get("schema", {}))
    for status, reply in route["responses"].items():
        for kind, body in reply.get("content", {}).items():
            yield from of_schema(f"{name} > {status} {kind}", body.get("schema", {}))


def of_http(engram: Engram) -> Iterator[str]:
    with Served(engram, "--no-read") as server:
        api = server.call("GET", "/openapi.json")
    for name, schema in api["components"]["schemas"].items():
        yield from of_schema(name, schema)
    for path, routes in api["paths"].items():
        for method, route in routes.items():
            yield from of_route(f"{method.upper()} {path}", route)


def of_mcp(engram: Engram) -> Iterator[str]:
    for options in ((), ("--compat", "engram-kv")):
        with connected(command(engram, "--no-read", "--allow", ".", *options)) as agent:
            for name, tool in agent.tools().items():
                yield from of_input(f"{name} < arguments", tool.input_schema)
                yield from of_schema(f"{name} > result", tool.output_schema or {})

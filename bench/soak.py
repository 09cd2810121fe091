"""The proxy under many clients, some of whom hang up, while its server is killed and replaced."""

import http.client
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from harness import Bench, Record, print_table
from proxying import LETTERS, Book, fresh, say, tiny_models
from servers import Refused, Service, free_port, proxy, server

N_CLIENTS, N_REQUESTS, N_TURNS, N_RESTARTS = 16, 2000, 5, 8
HANG_UP = 0.1
TOLERANCE = 0.25  # nats; batches of other sizes round differently
ODDS = {"logprobs": True, "top_logprobs": 8}

# The first two have the same shapes, so the server would take either's KV for the other's.
MODELS = ("llama", "llama-other", "hybrid", "gemma3")

Expected = dict[tuple[str, int, int], tuple[int, float]]  # by model, client and turn


def prompts_of(book: Book) -> list[list[list[Record]]]:
    system, prompts = say("system", book.take(200)), []
    for _ in range(N_CLIENTS):
        turns = [[system, say("user", book.take(60))]]
        while len(turns) < N_TURNS:
            turns.append([*turns[-1], say("assistant", book.take(20)), say("user", book.take(40))])
        prompts.append(turns)
    return prompts


def expect(bench: Bench, prompts: list[list[list[Record]]]) -> Expected:
    expected = {}
    for model in MODELS:
        with server(bench, "--model", tiny_models(bench) / f"{model}.gguf") as bare:
            for client, turns in enumerate(prompts):
                for turn, messages in enumerate(turns):
                    odds = bare.chat(messages, 1, cache_prompt=False, grammar=LETTERS, **ODDS).odds
                    expected[model, client, turn] = max(odds.items(), key=lambda item: item[1])
    return expected


def visit(
    way: Service, client: int, turns: list[list[Record]], expected: Expected, outcomes: list[str]
) -> None:
    chance = random.Random(client)
    for i in range(N_REQUESTS // N_CLIENTS):
        turn, word = i % N_TURNS, f"{client} and {i}"
        try:
            if chance.random() < HANG_UP:
                body = {"messages": turns[turn], "stream": True, "grammar": LETTERS}
                with way.call("/v1/chat/completions", body):
                    outcomes.append("Hung up")
                continue
            reply = way.chat(
                turns[turn], 16, grammar=f'root ::= "{word}"', ignore_eos=False, **ODDS
            )
            token, odds = expected[Path(reply.model).stem, client, turn]
            is_right = abs(reply.odds.get(token, -99) - odds) < TOLERANCE
            outcomes.append("Crossed" if reply.text != word else "Right" if is_right else "Wrong")
        except TimeoutError:
            outcomes.append("Hung")
        except (Refused, ConnectionError, http.client.HTTPException) as error:
            is_down = not isinstance(error, Refused) or error.args[0] in (502, 503)
            outcomes.append("Server down" if is_down else f"Refused: {error}")
            time.sleep(0.3)


def footprint(way: Service) -> tuple[str, int]:
    process = Path("/proc") / str(way.process.pid)
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    return f"{int(status['RssAnon'].split()[0]) / 1024:.1f} MiB", len(
        list((process / "fd").iterdir())
    )


def main(bench: Bench) -> None:
    if sys.platform != "linux":
        raise SystemExit("this reads /proc, which only Linux has")
    prompts, port = prompts_of(Book(bench)), free_port()
    expected, rows = expect(bench, prompts), []
    outcomes: list[str] = []
    with ExitStack() as serving, ExitStack() as stack:

        def serve(number: int) -> Service:
            serving.close()
            model = tiny_models(bench) / f"{MODELS[number % len(MODELS)]}.gguf"
            return serving.enter_context(server(bench, "--model", model, port=port))

        way = stack.enter_context(proxy(bench, fresh(bench, "soak"), serve(0)))
        rows.append([0, *footprint(way)])
        with ThreadPoolExecutor(N_CLIENTS) as pool:
            visits = [
                pool.submit(visit, way, i, turns, expected, outcomes)
                for i, turns in enumerate(prompts)
            ]
            for number in range(1, N_RESTARTS + 1):
                due = N_REQUESTS * number // (N_RESTARTS + 1)
                while len(outcomes) < due and not all(v.done() for v in visits):
                    time.sleep(0.01)
                rows.append([due, *footprint(way)])
                serve(number)
            for finished in visits:
                finished.result()
        lines = [line for line in way.lines(N_REQUESTS) if line["reused_tokens"] is not None]
        rows.append([f"{N_REQUESTS}, idle", *footprint(way)])
        print(way.output.with_suffix(".err").read_text(), end="")
    reused = sum(row["reused_tokens"] for row in lines) / sum(row["prompt_tokens"] for row in lines)
    print_table(
        f"Soak, with {reused:.1%} reused", ["Outcome", "Requests"], Counter(outcomes).most_common()
    )
    print_table("The proxy's footprint", ["Requests", "Private memory", "Descriptors"], rows)

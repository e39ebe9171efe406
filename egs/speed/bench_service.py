"""The service: how soon results come with many streams, and its memory over many turns.

The service is a process of its own, on free ports of the loopback address. The clients share its cores.
"""

import asyncio
import json
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from timing import print_section
from websockets.asyncio.client import connect
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStop
from wyoming.client import AsyncClient

from k2garb import load_grammar
from k2garb.acoustic import DEFAULT_MODEL
from k2garb.fsa import Fsa
from k2garb.inputs.listing import read_inputs
from k2garb.live.defaults import COMPLETE_PAUSE, PAUSE

HERE = Path(__file__).parent
DEMO = HERE.parent / "demo"
RATE, CHUNK = 16000, 1600
PERIOD, TARGET = 20, 0.5
LEAD, TRAIL = 0.3, 0.7  # Silence in a Wyoming request. Home Assistant ends a turn after the second.
FLAVOURS = ["mint", "peach", "ginger", "lemon", "cherry", "maple", "mango", "honey", "pumpkin", "vanilla", "walnut"]
KINDS = ["shake", "soda", "punch", "cooler", "smoothie", "tonic", "cordial", "nectar"]


class Server(NamedTuple):
    pid: int
    wyoming: str
    websocket: str


class Speaker(NamedTuple):
    """One stream's lists, its audio, and the first and last sample of each command in that."""

    lists: dict[str, list[str]]
    samples: np.ndarray
    spans: list[tuple[int, int]]


def announced(log: Iterator[str]) -> str:
    """Return the next address in the service's log."""
    for line in log:
        if "Listening on" in line:
            return line.split()[-1]
        sys.stderr.write(line)
    sys.exit("The service did not start.")


@contextmanager
def serving(*command: str) -> Iterator[Server]:
    options = ["--wyoming", "0", "--websocket", "0", "--sampling-rate", str(RATE), "--max-streams", "500"]
    with subprocess.Popen([sys.executable, *command, *options], stderr=subprocess.PIPE, text=True) as process:
        try:
            server = Server(process.pid, announced(process.stderr), announced(process.stderr))
            threading.Thread(target=sys.stderr.writelines, args=[process.stderr], daemon=True).start()
            yield server
        finally:
            process.terminate()
            process.wait()


def own_names(rng: np.random.Generator) -> list[str]:
    return [f"{' '.join(rng.choice(FLAVOURS, 2, replace=False))} {rng.choice(KINDS)}" for _ in range(50)]


def sentences(fsa: Fsa, state: int = 0) -> Iterator[tuple[str, ...]]:
    if np.isfinite(fsa.final[state]):
        yield ()
    for arc in range(fsa.offsets[state], fsa.offsets[state + 1]):
        yield from ((fsa.symbols[fsa.label[arc]], *rest) for rest in sentences(fsa, fsa.dst[arc]))


def trimmed(samples: np.ndarray) -> np.ndarray:
    """Return a recording from its first to its last sound within 30 dB of the peak, and 0.1 s more on each side."""
    energy = samples[: len(samples) // 320 * 320].reshape(-1, 320).var(axis=1)
    loud = np.flatnonzero(energy > energy.max() / 1000)
    return samples[max(0, loud[0] - 5) * 320 : (loud[-1] + 6) * 320]


def speaker(clips: Sequence[np.ndarray], rule: str, names: list[str], seconds: int, seed: int) -> Speaker:
    """Put a command at a random time of each period, in faint noise."""
    rng, spans = np.random.default_rng(seed), []
    samples = rng.normal(0, 0.001, (seconds + 4) * RATE).astype(np.float32)
    for period in range(0, seconds, PERIOD):
        clip = clips[rng.integers(len(clips))]
        earliest = max((period + 1) * RATE + len(clip), spans[-1][1] + 3 * RATE + len(clip) if spans else 0)
        end = int(rng.integers(earliest, (period + PERIOD + 2) * RATE))
        samples[end - len(clip) : end] += clip
        spans.append((end - len(clip), end))
    return Speaker({rule: names + own_names(rng)}, (samples.clip(-1, 1) * 32767).astype("<i2"), spans)


async def spoken(samples: np.ndarray, begin: int, end: int, start: float):
    """Yield each chunk once it has been spoken."""
    for at in range(begin, end, CHUNK):
        await asyncio.sleep(start + min(at + CHUNK, end) / RATE - time.perf_counter())
        yield samples[at : min(at + CHUNK, end)].tobytes()


async def over_websocket(server: Server, who: Speaker, start: float) -> list[tuple[float, bool]]:
    """Return the delay of each turn's result, and whether it is accepted."""
    results = []
    async with connect(server.websocket, proxy=None, ping_interval=None) as service:
        await service.send(json.dumps({"config": {"lists": who.lists}}))
        async for chunk in spoken(who.samples, 0, len(who.samples), start):
            await service.send(chunk)
            for turn in json.loads(await service.recv()).get("turns", []):
                end = start + turn["end"] + (COMPLETE_PAUSE if turn["ended_by"] == "complete" else PAUSE)
                results.append((time.perf_counter() - end, turn["status"] == "accepted"))
    return results


async def over_wyoming(server: Server, who: Speaker, start: float) -> list[tuple[float, bool]]:
    results = []
    for first, last in who.spans:
        begin, end = first - round(LEAD * RATE), last + round((TRAIL - 0.1) * RATE)
        await asyncio.sleep(start + begin / RATE - time.perf_counter())
        async with AsyncClient.from_uri(server.wyoming) as service:
            await service.write_event(Transcribe(context={"lists": who.lists}).event())
            async for chunk in spoken(who.samples, begin, end, start):
                await service.write_event(AudioChunk(RATE, 2, 1, chunk).event())
            await service.write_event(AudioStop().event())
            result = (await service.read_event()).data["context"]["result"]
            results.append((time.perf_counter() - start - end / RATE, result["status"] == "accepted"))
    return results


async def delay_row(server: Server, protocol: str, speakers: Sequence[Speaker]) -> list[object]:
    client, start = over_wyoming if protocol == "wyoming" else over_websocket, time.perf_counter()
    offsets = np.linspace(0, 1, len(speakers), endpoint=False) ** 0.9  # So that the streams' chunks are not in step.
    each = await asyncio.gather(*(client(server, who, start + at) for who, at in zip(speakers, offsets, strict=True)))
    delays, accepted = np.array([result for results in each for result in results]).T
    return [
        protocol,
        len(speakers),
        f"{accepted.sum():.0f} of {sum(len(who.spans) for who in speakers)}",
        *(f"{delay:.2f}" for delay in np.percentile(delays, [50, 95, 100])),
        f"{(delays <= TARGET).sum()} of {len(delays)}",
    ]


async def memory_rows(server: Server, turns: int) -> list[list[object]]:
    """Each round is one Wyoming request and nine turns on a new WebSocket, with lists that were never used before."""
    rng, rows = np.random.default_rng(0), []
    burst = (rng.normal(0, 3000, RATE * 3 // 10)).astype("<i2").tobytes()
    async with connect(server.websocket, proxy=None) as lasting:
        for count in range(10, turns + 1, 10):
            config = {"lists": {"drink": ["tea", *own_names(rng)[:10]]}}
            async with AsyncClient.from_uri(server.wyoming) as service:
                for event in (Transcribe(context=config), AudioChunk(RATE, 2, 1, burst), AudioStop()):
                    await service.write_event(event.event())
                assert (await service.read_event()).data["text"] == "a tea"
            async with connect(server.websocket, proxy=None) as new:
                for service in (lasting, new):
                    await service.send(json.dumps({"config": config}))
                for service in [lasting] * 7 + [new] * 2:
                    for message in (bytes(RATE // 5) + burst, '{"reset": 1}'):
                        await service.send(message)
                        reply = json.loads(await service.recv())
                    assert reply["text"] == "a tea"
            if count in (turns // 10, turns // 4, turns // 2, turns):
                resident = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())
                rows.append([f"{count:,}", f"{int(resident[1]) / 1024:.1f}"])
    return rows


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("source", default=str(DEMO / "clips/order.flac"))
@click.option("--grammar", default=str(DEMO / "cafe.jsgf"), help="For the recordings in SOURCE.")
@click.option("--rule", default="drink", help="The list to which each stream adds names of its own.")
@click.option("--model", default=DEFAULT_MODEL)
@click.option(
    "--load",
    "loads",
    type=(click.Choice(["websocket", "wyoming"]), int, int),
    metavar="PROTOCOL STREAMS SECONDS",
    multiple=True,
    default=[("websocket", 16, 60), ("websocket", 24, 20), ("websocket", 32, 20)],
)
def delays(source: str, grammar: str, rule: str, model: str, loads: Sequence[tuple[str, int, int]]) -> None:
    """Stream the commands in SOURCE in real time."""
    clips = [trimmed(item.samples(RATE)) for item in islice(read_inputs([source]), 100)]
    names, rows = [" ".join(words) for words in sentences(load_grammar(grammar).rule_fsa(rule))], []
    with serving("-m", "k2garb", "serve", "--grammar", grammar, "--model", model) as server:
        for protocol, streams, seconds in loads:
            speakers = [speaker(clips, rule, names, seconds, 1000 * streams + seed) for seed in range(streams)]
            rows.append(asyncio.run(delay_row(server, protocol, speakers)))
    print_section(
        "The service's delays",
        f"Seconds from a turn's end to its result, with {model}. Each stream has 50 names of its own in a list, and a "
        f"command at a random time of every {PERIOD} s, in faint noise and chunks of 0.1 s. The commands are from "
        f"{'/'.join(Path(source).parts[-2:])}, and last {np.mean([len(clip) for clip in clips]) / RATE:.1f} s on "
        f"average. A WebSocket's turn ends with its pause, and a Wyoming request {TRAIL} s after the speech.",
        ["protocol", "streams", "commands accepted", "median", "95%", "longest", f"within {TARGET} s"],
        rows,
    )


@main.command()
@click.option("--turns", default=10_000)
def memory(turns: int) -> None:
    """Run many short turns through a stub model. It needs Linux."""
    with serving(str(HERE / "stub_service.py"), "--grammar", str(DEMO / "cafe.jsgf")) as server:
        rows = asyncio.run(memory_rows(server, turns))
    print_section(
        "The service's memory",
        "A stub model. Of every ten turns, seven are on one lasting WebSocket, two on a new one and one over Wyoming, "
        "all with a list that was never used before.",
        ["turns", "resident memory, MB"],
        rows,
    )


if __name__ == "__main__":
    main()

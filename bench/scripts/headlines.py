"""Which of the benchmark's rows the manual shows, and under what words."""

from dataclasses import dataclass
from enum import Enum

from results import Case, Row


class Kind(Enum):
    PLAIN = "Plain CUDA"
    TUNED = "Hand-tuned CUDA"
    PEER = "Another library"
    DEFAULT = "braid's defaults"
    OPTION = "braid with an option"


@dataclass(frozen=True)
class Pick:
    """The best of the rows whose names start with one of `starts`. With `exact`, the whole name must match."""

    kind: Kind
    starts: tuple[str, ...]
    label: str = ""
    exact: bool = False

    def matches(self, row: Row) -> bool:
        return row.name in self.starts if self.exact else row.name.startswith(self.starts)


@dataclass(frozen=True)
class Headline:
    title: str
    case: str
    picks: tuple[Pick, ...]


@dataclass(frozen=True)
class Found:
    title: str
    case: Case
    bars: tuple[tuple[Pick, Row], ...]


def find(headline: Headline, cases: dict[str, Case]) -> Found | None:
    """A sweep's rows count only where the case has no match, since the least of many noisy medians is too low."""
    case = cases.get(headline.case)
    if case is None:
        return None
    sweep = cases.get(f"{headline.case}: sweep")
    bars = []
    for pick in headline.picks:
        rows = list(filter(pick.matches, case.rows)) or list(filter(pick.matches, sweep.rows if sweep else ()))
        if rows:
            bars.append((pick, (max if case.is_rate else min)(rows, key=lambda row: row.median)))
    return Found(headline.title, case, tuple(bars)) if bars else None


def plain(start: str = "plain") -> Pick:
    return Pick(Kind.PLAIN, (start,))


def tuned(*starts: str, label: str = "") -> Pick:
    return Pick(Kind.TUNED, starts, label)


def default(name: str = "braid") -> Pick:
    return Pick(Kind.DEFAULT, (name,), exact=True)


def option(name: str, label: str) -> Pick:
    return Pick(Kind.OPTION, (name,), label, exact=True)


PEERS = tuple(Pick(Kind.PEER, (peer,), f"{peer}, its better mode") for peer in ("CUDASTF", "Taskflow"))
EVERY_SCALAR = default("braid: every scalar changes")
GROUPED = (plain(), default("braid: for_each_grouped"))
WITH_PDL = (plain(), tuned("hand-tuned"), default("braid: defaults"), option("braid: early_start", "early_start"))
SERVED = (
    plain(),
    tuned("hand-tuned"),
    option("braid: default streams and mode", "priority"),
    option("braid", "streams = 1"),
)

CHARTS = {
    "Transfers": (
        Headline(
            "1 GiB in, a kernel, 1 GiB out; pinned memory",
            "1 GiB pinned, light kernel",
            (plain("serial"), tuned("hand-tuned"), default()),
        ),
        Headline(
            "The same from pageable memory",
            "1 GiB of pageable memory, light kernel",
            (plain("serial"), tuned("hand-tuned"), default()),
        ),
        Headline(
            "The same from one file to another",
            "A file of 1 GiB into a new one, in the page cache",
            (plain(), default()),
        ),
    ),
    "Graphs": (
        Headline(
            "A loop of 50 short kernels with bare pointers",
            "A loop of 50 short kernels, with no declarations",
            (plain(), tuned("graph, hand-tuned", "capture and update"), default("braid: bare pointers")),
        ),
        Headline(
            "32 independent chains of long kernels",
            "32 independent chains of 4 one-block kernels of 1 ms",
            (tuned("hand-tuned"), default()),
        ),
        Headline(
            "50 short kernels with a changing scalar",
            "50 short kernels, written anew every iteration",
            (plain(), *PEERS, tuned("graph, hand-tuned"), EVERY_SCALAR),
        ),
        Headline(
            "The same as functors",
            "50 for_each steps on 4096 floats",
            (
                tuned("graph, hand-tuned"),
                tuned("graph with PDL", label="PDL"),
                EVERY_SCALAR,
                option("early_start: the same", "early_start"),
            ),
        ),
        Headline(
            "16 independent chains of 10 kernels",
            "16 independent chains of 10 kernels of 10 us",
            (plain(), *PEERS, tuned("graph, forked"), default()),
        ),
        Headline(
            "A loop that ends on a device flag",
            "A loop of 4 kernels that ends on a device flag",
            (plain("the host"), tuned("while node"), default("braid: repeat_until")),
        ),
        Headline(
            "Short kernels with random dependencies",
            "Shapes that never repeat: 16 kernels with random dependencies",
            (plain(), default()),
        ),
    ),
    "Kernels": (
        Headline(
            "y = a x + b on 1 GiB", "transform on 1 GiB", (tuned("cub::", label="CUB"), default("braid: transform"))
        ),
        Headline("A random 8-way branch, 512 FMAs a path", "A random 8-way branch, 512 FMAs a path", GROUPED),
        Headline("The same with 4 FMAs a path", "A random 8-way branch, 4 FMAs a path", GROUPED),
    ),
    "Programs": (
        Headline(
            "A stencil solver on 256³ cells",
            "Heat diffusion in 256 x 256 x 256 cells, 4 subdomains",
            (
                plain(),
                tuned("hand-tuned", "captured"),
                default("braid, a submit for each step"),
                option("braid, a pair replayed", "replay"),
            ),
        ),
        Headline(
            "A live spectrogram in small chunks",
            "Live feed, throughput in chunks of 8192 samples",
            (tuned("hand-tuned"), default("braid: defaults"), option("braid", "early_start")),
        ),
        Headline(
            "The same in chunks of 1 MiB",
            "Live feed, throughput in chunks of 262144 samples",
            (tuned("hand-tuned"), default("braid: defaults"), option("braid", "early_start")),
        ),
        Headline(
            "A loaded server's median urgent request", "Inference server: the urgent thread's median latency", SERVED
        ),
        Headline("Its 99th percentile", "Inference server: the urgent thread's 99th-percentile latency", SERVED),
        Headline(
            "Its median with graphs built beforehand",
            "Inference server with graphs: the urgent thread's median latency",
            (plain(), tuned("hand-tuned"), option("braid: fixed batches for urgent requests", "replay")),
        ),
        Headline("Conjugate gradients", "conjugate_gradients: one solve", WITH_PDL),
        Headline(
            "The tutorial's training loop",
            "tutorial: 2000 steps",
            (plain(), tuned("hand-tuned"), default("braid: a submit for four steps")),
        ),
    ),
}

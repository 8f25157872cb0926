"""The benchmark's rules: anchored, unanchored and case-insensitive, in the log's own words."""

import random

# Only the last matches anything.
TEN = [
    r"^ALSA lib \S+:\d+:\(\w+\) Unknown PCM",
    r"^libpng warning: iCCP: known incorrect",
    r"amdgpu\.ids: No such file",
    r"(?i)warning: model \S+ is deprecated",
    r"kernel \w+ not found in cache",
    r"^\[\w+ @ 0x[0-9a-f]+\] deprecated pixel format",
    r"(?i)cache lookup failed for \w+",
    r"Unknown field with tag \d+",
    r"^MIOpen\(HIP\): Warning \[\w+\]",
    r"^Skipped \d+ configs for \S+",
]

# These share words with the long line, and one has so little fixed text that it costs a pass.
TEN_FOR_LONG_LINE = [
    r"request \d+ timed out after",
    r"served from the fallback in \d+",
    r"path=/v1/models/warmup",
    r"status=5\d\d",
    r"^\S+ DEBUG request",
    *TEN[5:],
]

VOCABULARY = """request finished cache lookup done kernel launched model warning sent level info
event configs tuning while resnet50 skipped device memory stream buffer failed missing unknown
retry timeout driver plugin tensor layer shape format codec frame socket handle queue worker"""
WORDS = VOCABULARY.split()

LOGGED_PAIRS = [
    "request finished",
    "cache lookup",
    "lookup done",
    "kernel launched",
    "model warning",
    "warning sent",
    "while tuning",
    "tuning kernel",
    "model resnet50",
]

SHAPES = [
    r"^{0} {1}: {2} \d+ {3}",
    r"{0} {1} {2} \w+ {3}",
    r"(?i){0} {1} \S+ {2} {3}",
    r"^\[\w+\] {0} {1} in {2} {3}",
]


def patterns(count: int) -> list[str]:
    """The ten, after enough generated ones. One in twenty of those quotes a phrase of the log."""
    generator = random.Random(1)
    generated = []
    for number in range(count - len(TEN)):
        words = generator.sample(WORDS, 4)
        if number % 20 == 0:
            words[:2] = generator.choice(LOGGED_PAIRS).split()
        generated.append(generator.choice(SHAPES).format(*words))
    return generated + TEN


def patterns_without_literals(count: int) -> list[str]:
    """All different, and each is tried on every line. Only the last matches anything."""
    generated = [
        rf"[#@]\d{{{number % 100 + 1}}}[!?]\w{{{number // 100 + 1}}}" for number in range(count - 1)
    ]
    return [*generated, r"^[S][a-z]+\s\d"]


def rule_file(regexes: list[str], keys_of_last: str = "") -> str:
    rules = [f'{{ match = "{regex}"; action = "drop"; ' for regex in regexes]
    return "rules = (\n" + "},\n".join(rules) + keys_of_last + "}\n);\n"

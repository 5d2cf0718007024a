"""The wide arithmetic of the kernels against Python's integers."""

import math
import random
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from gpu_pipeline.runtime.plan import Array, Kernel
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages.common import SEGMENT_COUNT
from tests.gpu_pipeline.internals import new_runner

PATH = str(Path(__file__).with_name("arithmetic.wgsl"))
QUESTIONS = Array("questions", WgslSource([PATH]).dtype("Question"), SEGMENT_COUNT)
ANSWERS = Array("answers", WgslSource([PATH]).dtype("Answer"), SEGMENT_COUNT)
KERNEL = Kernel(PATH, SEGMENT_COUNT, [("question_count", SEGMENT_COUNT), QUESTIONS], [ANSWERS])


def sign(value):
    return (value > 0) - (value < 0)


def signed(word):
    return (word + 2**31) % 2**32 - 2**31


EXPECTED = {
    "unsigned_product": lambda q: (q.p % 2**32) * (q.q % 2**32),
    "signed_product": lambda q: signed(q.p) * signed(q.q),
    "sum": lambda q: q.p + q.q,
    "difference": lambda q: q.p - q.q,
    "below": lambda q: q.p < q.q,
    "long_product": lambda q: q.p * q.q,
    "cross": lambda q: q.a[0] * q.b[1] - q.a[1] * q.b[0],
    "dot": lambda q: q.a[0] * q.b[0] + q.a[1] * q.b[1],
    "side": lambda q: sign(q.a[0] * q.b[1] - q.a[1] * q.b[0]),
    "order": lambda q: sign(q.part[0] * q.other[1] - q.other[0] * q.part[1]),
    "floor": lambda q: q.length * q.part[0] // q.part[1],
    "nearest": lambda q: (2 * q.length * q.part[0] + q.part[1]) // (2 * q.part[1]),
    "whole": lambda q: q.length * q.part[0] % q.part[1] == 0,
    "root": lambda q: math.isqrt(q.square),
}


def awkward(chance, bits):
    """Of any size, and often next to a power of two, where carries and roundings happen."""
    size = chance.choice([bits, chance.randint(1, bits)])
    return chance.choice([chance.getrandbits(size), (1 << size) + chance.randint(-2, 1)]) % (1 << bits)


def question(chance):
    def coordinate():
        return awkward(chance, 30) * chance.choice([-1, 1])

    def nudged(value, most):
        return min(max(0, value + chance.randint(-1, 1)), most)

    a, length = (coordinate(), coordinate()), coordinate()
    b = chance.choice([(coordinate(), coordinate()), (a[0], sign(a[1]) * nudged(abs(a[1]), 2**30 - 1))])
    halves = max(1, 2 * abs(length))
    denominator = max(1, chance.choice([awkward(chance, 63), halves * awkward(chance, 32)]))
    # Often on or next to a half step of the length.
    on_half = denominator * chance.randint(0, halves) // halves
    numerator = nudged(chance.choice([on_half, on_half, awkward(chance, 63) % denominator]), denominator)
    other = max(1, chance.choice([awkward(chance, 63), denominator * chance.randint(1, 3) % 2**63]))
    p = awkward(chance, 64)
    return SimpleNamespace(
        a=a,
        b=b,
        p=p,
        q=chance.choice([awkward(chance, 64), nudged(p, 2**64 - 1)]),
        part=(numerator, denominator),
        other=(nudged(other * numerator // denominator, other), other),
        length=length,
        square=nudged(chance.randint(2**29, math.isqrt(2**61)) ** 2, 2**61),
    )


@cache
def questions():
    chance = random.Random(1)
    return [question(chance) for _ in range(20_000)]


@pytest.fixture(scope="module", params=["portable", "native"])
def answers(request):
    records = np.zeros(len(questions()), QUESTIONS.dtype)
    for name in records.dtype.names:
        values = [getattr(one, name) for one in questions()]
        if (dtype := records.dtype[name]).names:
            values = np.array(values, np.uint64).ravel().view(dtype)
        records[name] = values
    recording = Recording()
    recording.set_count(SEGMENT_COUNT, len(records))
    recording.upload(QUESTIONS, records)
    recording.run("arithmetic", KERNEL)
    recording.download(ANSWERS, len(records))
    return new_runner(portable=request.param == "portable").run(recording).downloads[ANSWERS]


@pytest.mark.parametrize("name", EXPECTED)
def test_against_python(answers, name):
    size, found = answers.dtype[name].itemsize, answers[name].tobytes()
    for number, asked in enumerate(questions()):
        answer = int.from_bytes(found[number * size : (number + 1) * size], "little")
        assert answer == EXPECTED[name](asked) % 256**size, asked

"""The bodies on a plate that are meant to be told apart."""

from collections import Counter
from collections.abc import Iterable, Sequence

from app.document.model.plate import Placed
from gpu_pipeline import Assembly, Mesh


def separate_parts(plate: Sequence[Placed], whole: Mesh | Assembly) -> dict[str, Mesh | Assembly]:
    """By name. `whole` is the assembled plate. Objects that lie as their file has them count as one."""
    bodies = [placed for placed in plate if not placed.part.negative]
    if len(bodies) < 2 or isinstance(whole, Mesh):
        return {}
    together: dict[object, list[int]] = {}
    for number, placed in enumerate(bodies):
        key = placed.part.opening, placed.part.copy, *placed.matrix.round(6).ravel().tolist()
        together.setdefault(key if placed.part.object_name else number, []).append(number)
    return named_apart(
        (
            bodies[numbers[0]].part.name if len(numbers) == 1 else bodies[numbers[0]].part.file_name,
            Assembly(whole.bodies[number] for number in numbers),
        )
        for numbers in together.values()
    )


def named_apart(parts: Iterable[tuple[str, Mesh | Assembly]]) -> dict[str, Mesh | Assembly]:
    """Files from different folders may have one name."""
    seen: Counter[str] = Counter()
    named = {}
    for name, solid in parts:
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} #{seen[name]}"] = solid
    return named

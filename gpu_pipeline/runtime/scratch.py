"""Keeps scratch buffers from one recording to the next, within a budget.

Arrays that no recording uses together may share a buffer. So only an array that the very next recording
carries keeps its contents.
"""

from typing import Any

from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.errors import TooLargeError
from gpu_pipeline.runtime.plan import Array

STORAGE_USAGE = "STORAGE|COPY_SRC|COPY_DST"
_SMALL_SHARE = 1024
_MOST_BORROWED_BY_NEED = 4


class Scratch:
    def __init__(self, device: Device, budget: int) -> None:
        self._device, self._budget = device, budget
        self.buffers: dict[Array, Any] = {}
        self.bytes_used = 0

    def leaves(self, other_bytes: int) -> bool:
        return self.bytes_used + other_bytes <= self._budget

    def provide(self, needs: dict[Array, int], carried: set[Array], other_bytes: int) -> None:
        """Gives each array at least its bytes; carried ones stay as they are."""
        # A mere transfer is never refused, since it cannot be made smaller.
        if not needs or (self.leaves(other_bytes) and self._already_suit(needs, carried)):
            return
        needs = {array: size + -size % 16 for array, size in needs.items() if array not in carried}
        if (largest := max(needs.values(), default=0)) > self._device.most_binding_bytes:
            raise TooLargeError(largest, self._device.most_binding_bytes)
        kept = {array: self.buffers[array] for array in carried}
        served = kept | self._matched(needs, set(kept.values()))
        others = {array: buffer for array, buffer in self.buffers.items() if array not in needs}
        grown = {
            array: min(self._with_headroom(size), self._device.most_binding_bytes)
            for array, size in needs.items()
            if array not in served
        }
        for buffers, new in ((others | served, grown), (served, grown), (kept, needs)):
            total = sum(one.size for one in set(buffers.values())) + sum(new.values())
            if total + other_bytes <= self._budget:
                break
        else:
            raise TooLargeError(total + other_bytes, self._budget)

        gone = set(self.buffers.values()) - set(buffers.values())
        self.buffers, self.bytes_used = buffers, total
        for buffer in gone:
            buffer.destroy()
        for array, size in new.items():
            self.buffers[array] = self._device.create_buffer(array.name, size, STORAGE_USAGE)

    def _with_headroom(self, size: int) -> int:
        """So that a larger batch does not allocate and bind again. A small buffer can afford more."""
        return (size + max(size // 8, min(size, self._budget // _SMALL_SHARE))) // 16 * 16

    def _already_suit(self, needs: dict[Array, int], carried: set[Array]) -> bool:
        """Whether no buffer need change, as for nearly every recording after the first of its kind."""
        own = {array: buffer for array in (*needs, *carried) if (buffer := self.buffers.get(array))}
        large_enough = all(array in own and own[array].size >= size for array, size in needs.items())
        return large_enough and len(set(own.values())) == len(own)

    def _matched(self, needs: dict[Array, int], taken: set[Any]) -> dict[Array, Any]:
        """Each array's own buffer if that will do, or else one that this recording leaves idle."""
        matched, largest_first = {}, sorted(needs, key=lambda array: (-needs[array], array.name))
        idle = set(self.buffers.values()) - taken
        for array in largest_first:
            if (own := self.buffers.get(array)) and own in idle and own.size >= needs[array]:
                matched[array] = own
                idle.remove(own)
        # A small array that borrowed would be moved on whenever its lender runs, and its kernels bound again.
        small = self._budget // _SMALL_SHARE
        for array in (array for array in largest_first if array not in matched and needs[array] > small):
            size = needs[array]
            if fitting := [one for one in idle if size <= one.size <= _MOST_BORROWED_BY_NEED * size]:
                matched[array] = min(fitting, key=lambda one: (one.size, one.label))
                idle.remove(matched[array])
        return matched

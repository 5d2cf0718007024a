import _thread
import operator
import signal
from functools import partial

import cffi
import pytest
from wgpu.backends.wgpu_native._ffi import ffi, lib

from gpu_pipeline import adapters
from gpu_pipeline.runtime.commands import Mapping
from gpu_pipeline.runtime.native import watched_calls


@pytest.mark.parametrize(
    "name", ["WGPULimits *", "struct WGPUChainedStruct *", "WGPUBuffer[]", "WGPUFeatureName[3]", "uint8_t *"]
)
def test_a_type_s_name_means_what_it_does_among_all_declarations(name):
    adapters()
    parser = ffi._parser
    assert "parse_type" in vars(parser)
    assert parser.parse_type(name) == cffi.cparser.Parser.parse_type(parser, name)


def test_an_interrupt_that_comes_during_the_wait_for_the_device_is_not_lost(runner, monkeypatch, request):
    # A shell starts a background job with interrupts ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(partial(signal.signal, signal.SIGINT, before))

    def poll_when_interrupted(*arguments):
        # No Python code runs between these two calls, so the signal is still due when wgpu calls back.
        list(map(operator.call, [_thread.interrupt_main, partial(lib.wgpuDevicePoll, *arguments)]))

    monkeypatch.setattr(watched_calls(), "wgpuDevicePoll", poll_when_interrupted)
    device = runner.device
    mapping = Mapping(device.native, device.create_buffer("", 16, "MAP_READ"), 16, to_write=False)
    with pytest.raises(KeyboardInterrupt):
        mapping.wait()

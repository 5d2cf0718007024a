import cffi
import pytest
from wgpu.backends.wgpu_native._ffi import ffi

from gpu_pipeline import adapters


@pytest.mark.parametrize(
    "name", ["WGPULimits *", "struct WGPUChainedStruct *", "WGPUBuffer[]", "WGPUFeatureName[3]", "uint8_t *"]
)
def test_a_type_s_name_means_what_it_does_among_all_declarations(name):
    adapters()
    parser = ffi._parser
    assert "parse_type" in vars(parser)
    assert parser.parse_type(name) == cffi.cparser.Parser.parse_type(parser, name)

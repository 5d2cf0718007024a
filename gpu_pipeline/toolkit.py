"""Helpers that the engine shares with Layerscope's other packages. Not part of the public interface."""

from gpu_pipeline.arrays.envelope import Intervals, upper_envelope
from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.processes import Tasks
from gpu_pipeline.arrays.ragged import cyclic_next, offsets_of, owners_of, ranges, split_by_weight
from gpu_pipeline.arrays.threads import WORKERS, Spread, chunks, column_bounds, map_threads
from gpu_pipeline.cpu.masks.run_decoding import layer_runs
from gpu_pipeline.geometry.cylinders import Cylinder
from gpu_pipeline.geometry.edges import HAIRLINE_STEPS
from gpu_pipeline.geometry.rings import Rings, ring_boxes
from gpu_pipeline.geometry.simplifying import SIMPLIFIERS
from gpu_pipeline.model.control import holding
from gpu_pipeline.model.drains import Cure, Hole
from gpu_pipeline.model.findings import loses_contour
from gpu_pipeline.model.mesh import Turning, negative_meshes, with_turning
from gpu_pipeline.model.mesh_arrays import transform_points, used_vertices
from gpu_pipeline.model.plate import PART_SETTINGS
from gpu_pipeline.model.reproducer import Cut, Operation, Outcome
from gpu_pipeline.model.requirements import (
    MAX_LAYERS,
    MAX_TRIANGLES,
    require_choice,
    require_finite,
    require_not_negative,
    require_positive,
    require_within,
)
from gpu_pipeline.model.setting_kinds import AdapterName, Choice, Number, Section, Setting, Switch
from gpu_pipeline.model.settings import (
    AXIS_ROTATIONS,
    COMPENSATIONS,
    ENGINE_NAMES,
    FILL_RULES,
    MAX_RANGES,
    MM_PER_UNIT,
    SETTINGS,
    HeightRange,
    enlargement,
    is_supported,
    is_uneven,
    lift_of,
    orientation,
    raft_top,
    settings_in,
    treats_voids,
)
from gpu_pipeline.model.stack import stack_bounds
from gpu_pipeline.model.stored_masks import (
    MASK_SETTINGS,
    StoredMasks,
    damaged_layer,
    settings_for,
)
from gpu_pipeline.model.supports import (
    GREATEST_TIP,
    LEAST_TIP,
    STRENGTHS,
    Supports,
    SupportTree,
    Tip,
    checked_tips,
)
from gpu_pipeline.model.trace import BRIDGE, Events, Round, Source, Stretches, UnionTrace
from gpu_pipeline.operations.check_table import ALL_CHECKS, CHECKS, EMPTY, ColourRole, kinds_asked
from gpu_pipeline.operations.loads import MOST_LOAD
from gpu_pipeline.operations.model_cut import INSIDE_OUT, TWO_SIDED
from gpu_pipeline.runtime.commands import Mapping
from gpu_pipeline.runtime.device import is_alive
from gpu_pipeline.runtime.drawing import DrawingQueue, RenderTarget
from gpu_pipeline.service.borrowing import borrowed_slicer, borrowed_surpluses
from gpu_pipeline.service.comparing import moved
from gpu_pipeline.surface.bodies import body_of_faces
from gpu_pipeline.surface.directions import directions_of
from gpu_pipeline.surface.faults import Readings
from gpu_pipeline.surface.filling import filled
from gpu_pipeline.surface.grouping import components
from gpu_pipeline.surface.measures import cone_volumes
from gpu_pipeline.surface.openings import openings_of
from gpu_pipeline.surface.rims import Rims
from gpu_pipeline.surface.topology import Topology, is_watertight, survey_if_open

__all__ = [
    "ALL_CHECKS",
    "AXIS_ROTATIONS",
    "BRIDGE",
    "CHECKS",
    "COMPENSATIONS",
    "EMPTY",
    "ENGINE_NAMES",
    "FILL_RULES",
    "GREATEST_TIP",
    "HAIRLINE_STEPS",
    "INSIDE_OUT",
    "LEAST_TIP",
    "MASK_SETTINGS",
    "MAX_LAYERS",
    "MAX_RANGES",
    "MAX_TRIANGLES",
    "MM_PER_UNIT",
    "MOST_LOAD",
    "PART_SETTINGS",
    "SETTINGS",
    "SIMPLIFIERS",
    "STRENGTHS",
    "TWO_SIDED",
    "WORKERS",
    "AdapterName",
    "Choice",
    "ColourRole",
    "Cure",
    "Cut",
    "Cylinder",
    "DrawingQueue",
    "Events",
    "HeightRange",
    "Hole",
    "Intervals",
    "Mapping",
    "Number",
    "Operation",
    "Outcome",
    "Readings",
    "RenderTarget",
    "Rims",
    "Rings",
    "Round",
    "Section",
    "Setting",
    "Source",
    "Spread",
    "StoredMasks",
    "Stretches",
    "SupportTree",
    "Supports",
    "Switch",
    "Tasks",
    "Tip",
    "Topology",
    "Turning",
    "UnionTrace",
    "body_of_faces",
    "borrowed_slicer",
    "borrowed_surpluses",
    "checked_tips",
    "chunks",
    "column_bounds",
    "components",
    "cone_volumes",
    "cyclic_next",
    "damaged_layer",
    "directions_of",
    "enlargement",
    "filled",
    "holding",
    "is_alive",
    "is_supported",
    "is_uneven",
    "is_watertight",
    "kinds_asked",
    "layer_runs",
    "lift_of",
    "loses_contour",
    "map_threads",
    "moved",
    "negative_meshes",
    "offsets_of",
    "openings_of",
    "orientation",
    "owners_of",
    "pooled_empty",
    "raft_top",
    "ranges",
    "require_choice",
    "require_finite",
    "require_not_negative",
    "require_positive",
    "require_within",
    "ring_boxes",
    "settings_for",
    "settings_in",
    "split_by_weight",
    "stack_bounds",
    "survey_if_open",
    "transform_points",
    "treats_voids",
    "upper_envelope",
    "used_vertices",
    "with_turning",
]

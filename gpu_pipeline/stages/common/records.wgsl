// The records that stages hand to each other. The host takes its layouts from these definitions.
// docs/design/glossary.md has the terms.

#include "runtime/extent.wgsl"
#include "stages/common/wide.wgsl"

const NONE = 0xffffffffu;
const LARGEST = 0x7fffffff;

// A layer's status: why it cannot be finished here.
const OPEN = 1u;
// The pieces of a round, which are the next one's segments, are not closed.
const UNCLOSED = 2u;
// A piece has no successor of its own.
const UNLINKED = 4u;
// Counts disagree, so no layer of the batch can be trusted.
const CORRUPT = 8u;
// More than MOST_TURNS members in a cell, and events on a segment within a cell.
const CROWDED_CELL = 16u;
const CROWDED_SEGMENT = 32u;
// More work than a layer may have: in testing the members of its cells, and with the ordering of their events.
const PAIR_TESTS = 64u;
const ORDER_TESTS = 128u;
// The driver ended a loop early.
const CUT_SHORT = 256u;
// More than MOST_TURNS pieces in a hash chain, in a run, and in a ring that has no run.
const LONG_CHAIN = 512u;
const LONG_RUN = 1024u;
const LONG_RING = 2048u;

const MOST_MISDIRECTED = 4096u;

const NONZERO = 0u;
const EVENODD = 1u;
const POSITIVE = 2u;
const NEGATIVE = 3u;
const ABOVE_ONE = 4u;

// No loop may run longer: Mesa's software adapter silently ends all loops after 65,535 turns in total.
const MOST_TURNS = 4096u;
// Work is counted in this many tests of one segment against another.
const TESTS_PER_WORK = 256u;

// A layer may have one row more than this allows, and a row one cell more.
const MOST_ROWS_PER_SEGMENT = 2u;
const MOST_CELLS_PER_SPAN = 3u;

struct Batch {
    // The first round's rule. The rounds that settle it use POSITIVE.
    fill_rule: u32,
    most_rounds: u32,
    // The most work that one layer may be charged.
    most_work: u32,
}

// Segments are kept in layer order. Those of no length are ignored.
struct Segment {
    start: vec2i,
    end: vec2i,
    layer: u32,
}

struct Layer {
    status: atomic<u32>,
    // Whether this round unites the layer, or passes its pieces on as they are.
    united: u32,
    rounded: atomic<u32>,
    work: atomic<u32>,
    // The cell with the most work in this round, and the piece most to blame. Each is the greatest of the
    // claims made, so neither depends on timing. Zero is no claim.
    cell_claim: atomic<u32>,
    piece_claim: atomic<u32>,
    // Where it failed: the cell's corner and its shifts, or the piece's end at fault and its other end.
    place: vec2i,
    reach: vec2i,
    // What was counted there.
    amount: atomic<u32>,
    // Its work, once that is past the limit, and the limit.
    excess: atomic<u32>,
    limit: u32,
    first_piece: u32,
    piece_count: u32,
    ring_count: u32,
    // Whether the last round rounded a piece of a layer that had not failed.
    unsettled: u32,
    // The length of outline that suggests faces pointing the wrong way. It stops rising at MOST_MISDIRECTED.
    misdirected: atomic<u32>,
    // Only counted, for the host: the first round's segments and crossings, and the rounds that united it.
    segments: u32,
    crossings: u32,
    rounds: u32,
}

struct Measures {
    segments: atomic<u32>,
    min_x: atomic<i32>,
    min_y: atomic<i32>,
    max_x: atomic<i32>,
    max_y: atomic<i32>,
    // The sums of |dx| and of |dy|.
    run_low: atomic<u32>,
    run_high: atomic<u32>,
    rise_low: atomic<u32>,
    rise_high: atomic<u32>,
    // The sums of hash(start) - hash(end), for two hashes.
    first_balance: atomic<u32>,
    second_balance: atomic<u32>,
}

// A layer is binned in rows of one height. Sizes are powers of two, given as shifts.
struct LayerGrid {
    origin: vec2i,
    width: u32,
    rows: u32,
    row_shift: u32,
    least_column_shift: u32,
}

// Each row has as many columns as its load calls for.
struct Row {
    origin: vec2i,
    row_shift: u32,
    column_shift: u32,
    columns: u32,
    layer: u32,
}

// The part of a segment within one row. Its x are floors, from the row's origin.
struct Span {
    segment: u32,
    row: u32,
    first_x: u32,
    last_x: u32,
    // What crossing the row's lower edge adds to the winding of the corners to the right, if it does.
    winding_step: i32,
}

// The part of a segment within one cell. A segment's entries follow each other in its own direction.
struct Entry {
    segment: u32,
    row: u32,
    cell: u32,
    column: u32,
}

// Once scanned: where the cell's members start, and the winding number at its lower left corner.
struct Cell {
    members: u32,
    winding: i32,
}

// What decides whether a stretch of a segment is boundary, or a change in that.
struct Cover {
    // The winding number just to its left.
    left: i32,
    // Segments lying on it, itself included, less those running the other way.
    stacked: i32,
    // Segments lying on it that have a lower number.
    older: i32,
    // Only counted, for the report.
    crossings: u32,
}

// A point strictly inside a segment at which its cover may change.
struct Stop {
    point: vec2i,
    segment: u32,
    rounded: u32,
}

struct Event {
    along: Fraction,
    stop: Stop,
    change: Cover,
    entry: u32,
}

// Where a turning piece belongs. A ring is named by its leader: its lowest-numbered turning piece.
struct RingPlace {
    leader: u32,
    // The piece's position in its ring, modulo the ring's length. The leader holds that length.
    position: i32,
}

struct RingSize {
    rings: u32,
    points: u32,
}

// A part of a ring, measured in turning pieces, that ends where run `next` begins.
struct Run {
    next: u32,
    length: u32,
    leader: u32,
    leader_distance: u32,
}

struct RunPlace {
    run: u32,
    distance: u32,
}

fn has_length(segment: Segment) -> bool {
    return any(segment.start != segment.end);
}

fn bit_length(value: u32) -> u32 {
    return 32u - countLeadingZeros(value);
}

fn scramble(value: u32) -> u32 {
    let first = (value ^ (value >> 16u)) * 0x7feb352du;
    let second = (first ^ (first >> 15u)) * 0x846ca68bu;
    return second ^ (second >> 16u);
}

fn hash_point(point: vec2i, seed: u32) -> u32 {
    return scramble(scramble(u32(point.x) + seed) + u32(point.y));
}

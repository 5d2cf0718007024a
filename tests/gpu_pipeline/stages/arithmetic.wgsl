// Reads: questions. Writes: what each function of the wide arithmetic makes of them.

#include "stages/move_edges/records.wgsl"

struct Question {
    a: vec2i,
    b: vec2i,
    p: Wide,
    q: Wide,
    part: Fraction,
    other: Fraction,
    length: i32,
    square: Wide,
}

struct Answer {
    unsigned_product: Wide,
    signed_product: Wide,
    sum: Wide,
    difference: Wide,
    below: u32,
    long_product: Long,
    cross: Wide,
    dot: Wide,
    side: i32,
    order: i32,
    floor: i32,
    nearest: i32,
    whole: u32,
    root: u32,
}

@group(0) @binding(0) var<uniform> question_count: Extent;
@group(0) @binding(1) var<storage, read> questions: array<Question>;
@group(0) @binding(2) var<storage, read_write> answers: array<Answer>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if index >= length_of(question_count) {
        return;
    }
    let asked = questions[index];
    let halves = halves_along(asked.length, asked.part);
    answers[index] = Answer(
        multiply_unsigned(asked.p.low, asked.q.low),
        multiply(i32(asked.p.low), i32(asked.q.low)),
        add(asked.p, asked.q),
        subtract(asked.p, asked.q),
        u32(is_below(asked.p, asked.q)),
        multiply_wide(asked.p, asked.q),
        cross_product(asked.a, asked.b),
        dot_product(asked.a, asked.b),
        turn(asked.a, asked.b),
        compare(asked.part, asked.other),
        floor_of(halves),
        nearest(halves),
        u32(is_whole(halves)),
        square_root(asked.square),
    );
}

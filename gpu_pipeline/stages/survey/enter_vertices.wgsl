// Reads: the vertices' keys. Writes: the table of vertices.

#include "stages/survey/vertex_table.wgsl"

#for_each index below step_count
fn main() {
    enter(survey_step.first + index);
}

// Reads: welded corners. Writes: the table of sides.

#include "stages/survey/side_table.wgsl"

#for_each index below step_count
fn main() {
    let side = survey_step.first + index;
    if !is_collapsed(side / 3u) {
        enter(side);
    }
}

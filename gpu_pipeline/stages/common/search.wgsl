// Binary search. The kernel defines `Sought`, and `is_before`, which is true up to some index and then false.

// The first index from `first` on that is not before what is sought, or `stop`.
fn partition_point(first: u32, stop: u32, sought: Sought) -> u32 {
    var low = first;
    var high = stop;
    while low < high {
        let middle = low + (high - low) / 2u;
        if is_before(middle, sought) {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return low;
}

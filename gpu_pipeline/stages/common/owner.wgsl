// Finds which item an output belongs to, from the items' scanned counts in `owner_offsets`.

fn owner_of(output: u32, owners: u32) -> u32 {
    var low = 0u;
    var high = owners;
    while high - low > 1u {
        let middle = low + (high - low) / 2u;
        if owner_offsets[middle] <= output {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

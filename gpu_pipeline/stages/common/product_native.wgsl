// 32 × 32 → 64 bits, on adapters that have 64-bit integers.

fn multiply_unsigned(a: u32, b: u32) -> Wide {
    let product = u64(a) * u64(b);
    return Wide(u32(product), u32(product >> 32u));
}

fn multiply(a: i32, b: i32) -> Wide {
    let product = i64(a) * i64(b);
    return Wide(u32(product), u32(product >> 32u));
}

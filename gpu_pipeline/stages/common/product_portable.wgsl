// 32 × 32 → 64 bits, from 16-bit halves.

fn multiply_unsigned(a: u32, b: u32) -> Wide {
    let a_low = a & 0xffffu;
    let b_low = b & 0xffffu;
    let first = (a >> 16u) * b_low + ((a_low * b_low) >> 16u);
    let second = a_low * (b >> 16u) + (first & 0xffffu);
    return Wide(a * b, (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u));
}

fn multiply(a: i32, b: i32) -> Wide {
    let product = multiply_unsigned(u32(a), u32(b));
    let excess = select(0u, u32(b), a < 0) + select(0u, u32(a), b < 0);
    return Wide(product.low, product.high - excess);
}

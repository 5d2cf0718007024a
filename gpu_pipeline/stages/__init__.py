"""The stages of the GPU pipeline. Each folder holds one stage's plans beside its kernels."""

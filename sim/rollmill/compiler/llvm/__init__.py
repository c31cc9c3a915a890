"""The back end, which prints lowered IR for LLVM to turn into machine code."""

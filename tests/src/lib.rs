//! Tests and benchmarks that drive tuplock through the wire.

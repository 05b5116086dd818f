//! The audit writer, on real files.

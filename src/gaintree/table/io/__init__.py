"""Files, frames and arrays in, as untyped columns; predictions out."""

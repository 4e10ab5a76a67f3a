"""The macro language of field mappings. `compiler` is the way in; docs/lookup-macros.md is the reference."""

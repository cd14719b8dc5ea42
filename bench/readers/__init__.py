"""The readers, beside their usual Python counterparts."""

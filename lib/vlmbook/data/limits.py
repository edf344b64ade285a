"""Sizes past which input is refused. Each is set well above real use."""

MAX_CAPTION_CHARS = 10_000
MAX_ARENA_MODELS = 2_000

"""Sizes past which input is refused. Each is set well above real use."""

MAX_PIXELS = 89_000_000
MAX_ARCHIVE_EXPANSION = 100  # times the archive's own size
ARCHIVE_ALLOWANCE = 256 * 2**20  # bytes that any archive may expand to, however small it is
MAX_ARCHIVE_MEMBERS = 2_000_000
MAX_JSON_DEPTH = 64
MAX_CAPTION_CHARS = 10_000
MAX_ARENA_MODELS = 2_000

"""As `writing`, about images: SmolVLM-256M's real weights on VisIT-Bench's tasks."""

import vlmbook as vb
from benchmarks import timing, writing
from vlmbook import arena, data
from vlmbook.models.conversations import user

TASKS = 24  # each image takes over a second on two cores, for us and for the peer


def run(quick: bool = False) -> list[timing.Row]:
    rows, files = arena.visit_bench().drop_duplicates("task"), data.manifest("visit_bench").files
    tasks = arena.with_image_files(rows[[f"images/{image.rpartition('/')[2]}" in files for image in rows["image"]]])
    asked = [[user(task.instruction, task.files)] for task in tasks[: 2 if quick else TASKS].itertuples()]
    with timing.scratch():
        adapter = vb.load_model("smolvlm-256m-untiled", "cpu", "float32").runner.adapter
        return [writing.compare(adapter, asked, 4 if quick else writing.TOKENS, "3x")]

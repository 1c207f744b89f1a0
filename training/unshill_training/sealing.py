"""Write a bundle so that it appears whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from unshill.bundle import MANIFEST_FILE, MODEL_CARD_FILE, write_manifest
from unshill.errors import SettingError
from unshill.manifest import Manifest
from unshill.scorer import Scorer
from unshill_training.model_card import model_card

# Model-written. Between them they meet every branch of the tokeniser.
_PROBES = (
    "My family and I absolutely loved it! I would recommend this to anyone. Best experience of my life!!!",
    "Room 412 was $189.50 a night. Dr. Lee's desk wobbled, the Wi-Fi dropped (twice), but breakfast was OK.",
    "<p>Tr&egrave;s bien situé, mais BRUYANT.</p> Das Zimmer war zu groß… Ｇreat vаlue,\u200b really? 👍",
    "房间很干净，服务也很好。 위치가 좋아요. Номер чистый, персонал вежливый.",
    "it broke after a week and nobody answered so we sent it back " * 7,
)


@contextmanager
def staging(out: Path) -> Iterator[Path]:
    """An empty folder that becomes `out` if the block ends well."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise SettingError(f"--out: {out} is not an empty folder, and a bundle is never overwritten")
    # An existing folder may be a mount point, which cannot be replaced.
    existed = out.exists()
    folder = (out if existed else out.parent) / f".unshill-{uuid4().hex}"
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise SettingError(f"--out: cannot write {out}: {error.strerror}") from None
    try:
        yield folder
        if existed:
            for path in sorted(folder.iterdir(), key=lambda path: path.name == MANIFEST_FILE):
                path.move_into(out)
        else:
            folder.rename(out)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def seal(folder: Path, draft: Manifest) -> Manifest:
    """Add the probes, the checksums and the model card."""
    probes = Scorer(folder, draft).probe(_PROBES)
    manifest = write_manifest(folder, draft.model_copy(update={"probes": probes}))
    (folder / MODEL_CARD_FILE).write_text(model_card(manifest), encoding="utf-8")
    return manifest

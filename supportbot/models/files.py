"""Finds a model's files, downloading them on first use. Imports no torch."""

import json
import logging
import re
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import snapshot_download

from kvtransfer.files import fingerprint
from supportbot.errors import UserError
from supportbot.settings import OFF, Settings
from supportbot.translation import _

DEFAULT_PAIR = ("Qwen/Qwen3-0.6B", "Qwen/Qwen3-1.7B")
FALLBACK_PAIR = ("HuggingFaceTB/SmolLM2-360M-Instruct", "HuggingFaceTB/SmolLM2-1.7B-Instruct")
JUDGING = "judging"  # the job of the large model's head
NEEDED = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelFiles:
    name: str
    folder: Path
    revision: str


@dataclass(frozen=True)
class Pair:
    small: ModelFiles | None
    large: ModelFiles | None
    languages: tuple[str, ...]  # those that both can read and write


def _is_whole(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    weights = set(json.loads(index.read_text())["weight_map"].values()) if index.exists() else {"model.safetensors"}
    return all((folder / name).exists() for name in ("config.json", "tokenizer_config.json", *weights))


def shipped_file(job: str, model_name: str, kind: str = "npz") -> Path:
    """Where a head or an adapter that we trained for that model is, if there is one."""
    return Path(__file__).parent / "heads" / f"{job}-{model_name.replace('/', '--')}.{kind}"


def is_off(name: str) -> bool:
    return name.casefold() in (OFF, "none")


def locate(name: str, setting: str) -> ModelFiles | None:
    """None for a model that is switched off."""
    if is_off(name):
        return None
    if (folder := Path(name).expanduser()).is_dir():
        if not _is_whole(folder):
            raise UserError(f"{folder} lacks config.json, a tokenizer or safetensors weights. Check {setting}.")
        listing = sorted((p.name, p.stat().st_size, p.stat().st_mtime_ns) for p in folder.glob("*.safetensors"))
        is_snapshot = re.fullmatch("[0-9a-f]{40}", folder.name)
        return ModelFiles(name, folder, folder.name if is_snapshot else fingerprint(listing))
    for is_local in (True, False):
        try:
            folder = Path(
                snapshot_download(name, allow_patterns=NEEDED, ignore_patterns=["*/*"], local_files_only=is_local)
            )
        except Exception as error:  # the hub's client raises its own errors and its HTTP library's
            log.debug("%s: %s", name, error)
            continue
        if _is_whole(folder):
            return ModelFiles(name, folder, folder.name)
    raise UserError(
        f"{name} is not a folder and could not be downloaded. Check the name and the network, or set {setting}."
    )


def locate_encoder(settings: Settings) -> ModelFiles | None:
    return locate(settings.encoder_model, "SUPPORTBOT_ENCODER_MODEL")


def _fallback_note(settings: Settings) -> Path:
    return settings.cache / "default-pair-unavailable"


def pair_names(settings: Settings) -> tuple[str, str]:
    small, large = (
        FALLBACK_PAIR
        if _fallback_note(settings).exists() or "SmolLM2" in settings.small_model + settings.large_model
        else DEFAULT_PAIR
    )
    return settings.small_model or small, settings.large_model or large


def fallback_notice(settings: Settings) -> str | None:
    if not _fallback_note(settings).exists() or (settings.small_model and settings.large_model):
        return None
    return _(
        "Qwen3 could not be downloaded, so SmolLM2 is used. It writes "
        "only English; Malay and Chinese replies come from templates."
    )


def locate_pair(settings: Settings) -> Pair:
    names = pair_names(settings)
    try:
        small, large = locate(names[0], "SUPPORTBOT_SMALL_MODEL"), locate(names[1], "SUPPORTBOT_LARGE_MODEL")
    except UserError:
        chosen = [name for name in (settings.small_model, settings.large_model) if name and not is_off(name)]
        if chosen or _fallback_note(settings).exists():
            raise
        for name, off in zip(FALLBACK_PAIR, (settings.small_model, settings.large_model), strict=True):
            locate(off or name, "SUPPORTBOT_SMALL_MODEL and SUPPORTBOT_LARGE_MODEL")
        settings.cache.mkdir(parents=True, exist_ok=True)
        _fallback_note(settings).write_text("Delete this file to try downloading the default pair again.\n")
        log.warning("%s To try again, delete %s.", fallback_notice(settings), _fallback_note(settings))
        return locate_pair(settings)
    is_multilingual = all("qwen" in files.name.casefold() for files in (small, large) if files)
    languages = re.findall("en|ms|zh", settings.model_languages) or (["en", "ms", "zh"] if is_multilingual else ["en"])
    return Pair(small, large, tuple(languages))

"""Packs what scripts/package has built. It is Python because Windows has no zip command."""

import json
import sys
import tarfile
import time
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

ROOT = Path(__file__).resolve().parent.parent


def write_zip(archive: Path, files: dict[str, Path]) -> None:
    with ZipFile(archive, "w", ZIP_DEFLATED, strict_timestamps=False) as packed:
        for name, file in files.items():
            packed.write(file, name)


def check_windows_program(program: Path) -> None:
    content = program.read_bytes()
    if not content.startswith(b"MZ"):
        sys.exit(f"error: {program} is not a Windows program. Give the path of xivmcp.exe.")
    if "VS_VERSION_INFO".encode("utf-16-le") not in content:
        sys.exit(f"error: {program} has no version resource. Its build's warning says why.")


def pack_host(dist: Path, name: str, program: Path) -> list[Path]:
    files = {f"{name}/{file.name}": file for file in (program, ROOT / "LICENSE")}
    if program.suffix == ".exe":
        check_windows_program(program)
        archive = dist / f"{name}.zip"
        write_zip(archive, files)
    else:
        archive = dist / f"{name}.tar.gz"
        with tarfile.open(archive, "w:gz", dereference=True) as packed:
            for inside, file in files.items():
                packed.add(file, inside)
    return [archive]


def pack_plugin(dist: Path, built: Path, program: Path, downloads: str) -> list[Path]:
    """Dalamud unpacks the zip into the plugin's folder, where the plugin looks for the host."""
    check_windows_program(program)
    archive, listing = dist / "XivMcp.zip", dist / "repo.json"
    manifest = json.loads((built / "XivMcp.json").read_text(encoding="utf-8-sig"))
    files = {name: built / name for name in ("XivMcp.dll", "XivMcp.deps.json", "XivMcp.json")}
    write_zip(archive, files | {"xivmcp.exe": program, "LICENSE": ROOT / "LICENSE"})

    links = {f"DownloadLink{use}": f"{downloads}/{archive.name}" for use in ("Install", "Update")}
    entry = manifest | links | {"LastUpdate": int(time.time())}
    listing.write_text(json.dumps([entry], indent=2) + "\n", encoding="utf-8")
    return [archive, listing]


def main(what: str, folder: str, *rest: str) -> None:
    dist = Path(folder)
    dist.mkdir(parents=True, exist_ok=True)
    if what == "host":
        name, program = rest
        packed = pack_host(dist, name, Path(program))
    else:
        built, program, downloads = rest
        packed = pack_plugin(dist, Path(built), Path(program), downloads)
    print(*packed, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Container images in each layout, from layers that are given as {name: bytes, Link, Hard or None for a folder}."""

import gzip
import hashlib
import io
import json
import tarfile


class Link(str):
    pass


class Hard(str):
    pass


def tar_of(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.mode = 0o755
            if isinstance(content, bytes):
                info.size = len(content)
            elif content is None:
                info.type = tarfile.DIRTYPE
            else:
                info.type, info.linkname = tarfile.SYMTYPE if isinstance(content, Link) else tarfile.LNKTYPE, content
            archive.addfile(info, io.BytesIO(content) if isinstance(content, bytes) else None)
    return data.getvalue()


def zstd(data):
    """A frame of raw blocks, which needs no library."""
    blocks = [data[at : at + 65536] for at in range(0, len(data), 65536)]
    headers = [(len(block) << 3 | (at == len(blocks) - 1)).to_bytes(3, "little") for at, block in enumerate(blocks)]
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(header + block for header, block in zip(headers, blocks, strict=True))


PACKERS = {"plain": bytes, "gzip": lambda data: gzip.compress(data, 1, mtime=0), "zstd": zstd}


def docker_files(layers, config, pack=bytes):
    """As `docker save` writes them, with the manifest last."""
    files = {f"{number}/layer.tar": pack(tar_of(layer)) for number, layer in enumerate(layers)}
    manifest = [{"Config": "config.json", "Layers": list(files)}]
    return {
        **files,
        "config.json": json.dumps({"os": "linux", "config": config}).encode(),
        "manifest.json": json.dumps(manifest).encode(),
    }


def oci_files(layers, config, pack=bytes):
    """With a nested index, an attestation, and a platform that was not pulled."""
    files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def blob(content, **more):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        digest = hashlib.sha256(data).hexdigest()
        files[f"blobs/sha256/{digest}"] = data
        return {"digest": f"sha256:{digest}", **more}

    manifest = {
        "schemaVersion": 2,
        "config": blob({"config": config}),
        "layers": [blob(pack(tar_of(layer))) for layer in layers],
    }
    others = [
        blob({}, platform={"architecture": "unknown"}),
        {"digest": "sha256:00", "platform": {"architecture": "s390x"}},
    ]
    index = blob({"schemaVersion": 2, "manifests": [*others, blob(manifest)]})
    return {**files, "index.json": json.dumps({"schemaVersion": 2, "manifests": [index]}).encode()}

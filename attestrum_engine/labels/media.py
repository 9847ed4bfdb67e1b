"""MIME types and modalities. The table is our own, because `mimetypes` differs between machines."""

from attestrum_engine.base.names import MODALITIES

_EXTENSIONS = {
    "text/plain": """txt text log cls ini cfg conf asc rst adoc org tex bib po srt c h cc cpp hpp cs
        java kt scala go rs py pyi rb pl pm php lua r jl swift sh bash sql ts tsx jsx diff patch""",
    "text/markdown": "md markdown",
    "text/html": "html htm",
    "text/css": "css",
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
    "text/javascript": "js mjs",
    "text/vtt": "vtt",
    "application/json": "json ipynb",
    "application/jsonl": "jsonl ndjson",
    "application/xml": "xml",
    "application/xhtml+xml": "xhtml",
    "application/yaml": "yaml yml",
    "application/toml": "toml",
    "application/pdf": "pdf",
    "image/jpeg": "jpg jpeg",
    "image/png": "png",
    "image/gif": "gif",
    "image/webp": "webp",
    "image/avif": "avif",
    "image/heic": "heic",
    "image/bmp": "bmp",
    "image/tiff": "tif tiff",
    "image/svg+xml": "svg",
    "image/vnd.microsoft.icon": "ico",
    "image/x-portable-anymap": "pnm ppm pgm pbm",
    "audio/mpeg": "mp3",
    "audio/wav": "wav",
    "audio/flac": "flac",
    "audio/ogg": "ogg oga opus",
    "audio/mp4": "m4a",
    "audio/aac": "aac",
    "video/mp4": "mp4 m4v",
    "video/webm": "webm",
    "video/quicktime": "mov",
    "video/matroska": "mkv",
    "video/x-msvideo": "avi",
    "video/mpeg": "mpg mpeg",
    "application/rtf": "rtf",
    "application/epub+zip": "epub",
    "application/msword": "doc",
    "application/vnd.oasis.opendocument.text": "odt",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": "pptx",
    "application/vnd.apache.parquet": "parquet",
    "application/zip": "zip",
    "application/x-tar": "tar",
    "application/gzip": "gz tgz",
    "application/zstd": "zst",
}
MIME_TYPES = {
    extension: mime for mime, listed in _EXTENSIONS.items() for extension in listed.split()
}
_TEXT_APPLICATIONS = ("json", "jsonl", "xml", "xhtml+xml", "yaml", "toml", "javascript")


def mime_type(file_name: str | None) -> str | None:
    _, dot, extension = (file_name or "").rpartition(".")
    return MIME_TYPES.get(extension.lower()) if dot else None


def bare_mime_type(written: str) -> str | None:
    """A MIME type without parameters such as the charset. None if it is not one."""
    bare = written.partition(";")[0].strip().lower()
    return bare if "/" in bare else None


def modality_code(mime: str) -> int:
    kind, _, subtype = mime.partition("/")
    if kind == "application":
        kind = "text" if subtype in _TEXT_APPLICATIONS else subtype
    return MODALITIES.index(kind if kind in MODALITIES else "other")

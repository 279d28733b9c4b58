"""Installing Java and Redis afresh, without downloading them each time."""

from streamspider.local.files import cache_folder

_DOWNLOADS = cache_folder() / "conda"  # the user's own: tests point XDG_CACHE_HOME elsewhere


def share_downloads(cache_home):
    """Gives an empty XDG_CACHE_HOME the packages that the user's cache has downloaded."""
    _DOWNLOADS.mkdir(parents=True, exist_ok=True)
    (cache_home / "streamspider").mkdir(parents=True)
    (cache_home / "streamspider" / "conda").symlink_to(_DOWNLOADS)

"""What all of a worker's visits use."""

from __future__ import annotations

from dataclasses import dataclass

from streamspider.config.settings import WorkerOptions
from streamspider.frontier import Frontier
from streamspider.store.store import Store
from streamspider.worker.drawings import Drawings
from streamspider.worker.robots_cache import RobotsCache
from streamspider.worker.scopes import ScopeCache
from streamspider.worker.watchdog import Watchdog


@dataclass(frozen=True)
class Shared:
    options: WorkerOptions
    frontier: Frontier
    store: Store
    robots: RobotsCache
    scopes: ScopeCache
    watchdog: Watchdog
    drawings: Drawings

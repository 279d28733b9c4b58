"""How Chromium is started."""

# No socket can listen on port 0. So whatever slips past interception, and with it past robots.txt
# and the address guard, reaches nobody.
DEAD_PROXY = "http://127.0.0.1:0"
NO_BYPASS = "<-loopback>"
WIDTH, HEIGHT = 1280, 720
MAX_PAGE_MEMORY = 2**30

_FEATURES_OFF = (
    # Each of these would build a new frame, compositor or process for every page.
    "RenderDocument",
    "BackForwardCache",
    "ProactivelySwapBrowsingInstance",
    "SpareRendererForSitePerProcess",
    "PaintHolding",
    "IsolateSandboxedIframes",
    "OriginKeyedProcessesByDefault",
    # Our fetcher decides which addresses may be reached, and by which scheme.
    "LocalNetworkAccessChecks",
    "BlockInsecurePrivateNetworkRequests",
    "HttpsUpgrades",
    "HttpsFirstBalancedModeAutoEnable",
    # These send requests of their own.
    "Prerender2",
    "MediaRouter",
    "DialMediaRouteProvider",
    "OptimizationHints",
    "Translate",
    "AutofillServerCommunication",
    "NetworkTimeServiceQuerying",
)

FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    f"--proxy-server={DEAD_PROXY}",
    f"--proxy-bypass-list={NO_BYPASS}",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--block-new-web-contents",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-field-trial-config",
    "--no-first-run",
    "--no-startup-window",
    "--password-store=basic",
    "--use-mock-keychain",
    "--mute-audio",
    "--log-level=2",  # errors, among which is that of a missing sandbox
    "--disable-dev-shm-usage",  # a container's is too small
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-site-isolation-trials",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-smooth-scrolling",
    "--hide-scrollbars",
    f"--js-flags=--max-old-space-size={MAX_PAGE_MEMORY // 2**20}",
    f"--disable-features={','.join(_FEATURES_OFF)}",
)

"""Hosts that only count visitors or sell advertising. No page needs them for its content."""

from __future__ import annotations

_TRACKERS = frozenset(
    """
    2mdn.net adnxs.com adsrvr.org amazon-adsystem.com amplitude.com analytics.google.com
    analytics.tiktok.com bat.bing.com chartbeat.com chartbeat.net clarity.ms cloudflareinsights.com
    connect.facebook.net criteo.com criteo.net ct.pinterest.com demdex.net doubleclick.net
    fullstory.com google-analytics.com googleadservices.com googlesyndication.com
    googletagmanager.com googletagservices.com heapanalytics.com hm.baidu.com hotjar.com
    hs-analytics.net ingest.sentry.io js-agent.newrelic.com mc.yandex.ru mixpanel.com moatads.com
    mouseflow.com nr-data.net omtrdc.net outbrain.com plausible.io pubmatic.com px.ads.linkedin.com
    quantserve.com rubiconproject.com scorecardresearch.com segment.com segment.io snap.licdn.com
    static.ads-twitter.com stats.wp.com taboola.com
    """.split()  # noqa: SIM905
)


def is_tracker(host: str) -> bool:
    labels = host.split(".")
    return any(".".join(labels[start:]) in _TRACKERS for start in range(len(labels) - 1))

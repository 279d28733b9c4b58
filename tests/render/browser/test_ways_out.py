"""Nothing that a page does reaches a socket. The sockets here are the tests' own."""

import os
import select
import shutil
import signal
import socket
import subprocess

import pytest

from streamspider.render.browser import tab
from tests.render.browser.drawing import Artist, Table, answer, page, script, texts
from tests.support.browser import need_browser
from tests.support.waiting import wait_for

SPECULATION = """const hints = document.createElement('script');
    hints.type = 'speculationrules';
    hints.text = JSON.stringify({prefetch: [{urls: ['/a']}], prerender: [{urls: ['/b']}]});
    document.head.append(hints)"""
LINK = "out.insertAdjacentHTML('afterend', '{}'); out.nextSibling.click()".format
WEBRTC = """const peer = new RTCPeerConnection({iceServers: [{urls: 'stun:HOST'},
        {urls: 'turn:HOST?transport=tcp', username: 'a', credential: 'b'}]});
    peer.createDataChannel('a');
    await peer.setLocalDescription()"""
# The way out, and a part of the reason that is reported.
WAYS = {
    "websocket": ("new WebSocket('ws://HOST/')", "WebSockets"),
    "websocket of a worker": ("new Worker('/socket.js')", "WebSockets"),
    "webtransport": ("new WebTransport('https://HOST/').ready.catch(() => {})", "WebTransport"),
    "webrtc": (WEBRTC, "WebRTC"),
    "webrtc of a new frame": (
        "const {RTCPeerConnection} = out.appendChild(document.createElement('iframe'))"
        f".contentWindow; {WEBRTC}",
        "WebRTC",
    ),
    "service worker": ("navigator.serviceWorker.register('/socket.js')", "service workers"),
    "shared worker": ("new SharedWorker('/socket.js')", None),
    "prefetch": (LINK("<link rel=prefetch href=/next>"), "prefetched"),
    "preconnect": (LINK("<link rel=preconnect href=//HOST>"), None),
    "speculation": (SPECULATION, None),
    "popup": ("open('/popup')", "other windows"),
    "link to a new window": (LINK("<a href=/popup target=_blank>a</a>"), "other windows"),
    "download": (LINK("<a href=/file download>a</a>"), "downloads"),
}


class Trap:
    """A TCP and a UDP socket on one port of loopback."""

    def __init__(self):
        self.sockets = []
        while not self.sockets:
            tcp, udp = socket.create_server(("127.0.0.1", 0)), socket.socket(type=socket.SOCK_DGRAM)
            try:
                udp.bind(tcp.getsockname())
                self.sockets = [tcp, udp]
            except OSError:
                tcp.close(), udp.close()
        self.host = f"127.0.0.1:{tcp.getsockname()[1]}"

    def was_reached(self):
        return bool(select.select(self.sockets, [], [], 0)[0])

    def spring(self, artist, codes, network=None, task="t"):
        """Draws a secure page of this very host, which tries each of `codes`."""
        network = network or Table()
        network.routes["/socket.js"] = script(f"new WebSocket('ws://{self.host}'); postMessage(1)")
        tries = "".join(f"try {{ {code} }} catch {{}};" for code in codes)
        html = page(tries.replace("HOST", self.host) + "await sleep(200); show('done')")
        drawing = artist.draw(html, network, url=f"http://{self.host}/", task=task, wait_for="li")
        assert texts(drawing) == ["done"]
        return drawing


@pytest.fixture
def trap():
    made = Trap()
    yield made
    for one in made.sockets:
        one.close()


@pytest.fixture
def address(tmp_path):
    """Of a browser that has none of our flags, and can look up no name."""
    flags = ["--headless", "--no-sandbox", "--remote-debugging-port=0"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--site-per-process"]
    command = [need_browser(), *flags, f"--user-data-dir={tmp_path}", "about:blank"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, process_group=0) as process:
        try:
            file = tmp_path / "DevToolsActivePort"
            port = wait_for(lambda: file.exists() and file.read_text()).split()[0]
            yield f"http://127.0.0.1:{port}"
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize(("code", "reason"), WAYS.values(), ids=WAYS)
def test_a_way_out_is_closed_and_reported(artist, trap, code, reason):
    network = Table()
    drawing = trap.spring(artist, [code], network)
    assert not trap.was_reached()
    assert set(network.paths()) <= {"/socket.js"}
    assert reason is None or any(reason in one.reason for one in drawing.refused)


def test_the_ways_out_are_closed_even_without_the_guard_in_the_page(artist, trap, monkeypatch):
    whole = tab._script
    monkeypatch.setattr(tab, "_script", lambda guard, *others: whole(*others))
    others = [code for name, (code, _) in WAYS.items() if name != "download"]
    trap.spring(artist, others, task="unguarded")
    # Without the guard, a download is a page's wish to leave.
    html, url = page(WAYS["download"][0]), f"http://{trap.host}/"
    assert artist.draw(html, url=url, task="unguarded").redirect_to == f"{url}file"
    assert not trap.was_reached()


def test_a_full_chromium_has_no_way_out_and_asks_for_no_icon(trap):
    network = Table()
    with Artist(browser=shutil.which("chromium") or need_browser()) as artist:
        trap.spring(artist, [code for code, _ in WAYS.values()], network)
    assert (set(network.paths()), trap.was_reached()) == ({"/socket.js"}, False)


def test_beacons_frames_and_workers_go_through_the_network(artist, trap):
    network = Table({"/frame": "<script>fetch('/c')</script>"})
    codes = [
        "navigator.sendBeacon('/a')",
        "fetch('/b', {keepalive: true})",
        LINK("<iframe src=/frame></iframe>"),
        """const js = 'fetch("http://HOST/d").catch(() => postMessage(1))';
        await new Promise(go => new Worker(URL.createObjectURL(new Blob([js]))).onmessage = go)""",
    ]
    trap.spring(artist, codes, network)
    assert sorted(network.paths()) == ["/a", "/b", "/c", "/d", "/frame"]
    assert not trap.was_reached()


def test_no_file_is_read(artist, tmp_path):
    file = tmp_path / "secret.js"
    file.write_text("show('secret')")
    url = file.as_uri()
    code = f"""show(await get('{url}').catch(() => 'no'));
        show(await get('/away').catch(() => 'no'));
        location = '{url}'"""
    html = f"<script src={url}></script><script src=/away></script><iframe src={url}></iframe>"
    network = Table({"/away": answer(status=302, location=url)})
    drawing = artist.draw(page(code, html), network)
    assert (texts(drawing), drawing.redirect_to) == (["no", "no"], None)
    assert set(network.paths()) == {"/away"}
    assert (url, "only http and https are fetched") in drawing.refused


def test_a_browser_at_a_cdp_address_draws_and_has_no_way_out(address, trap):
    frame = (
        "<script>fetch('/api').then(() => parent.postMessage(navigator.userAgent, '*'))</script>"
    )
    html = page("onmessage = event => show(event.data)", "<iframe src=//b.test/frame></iframe>")
    with Artist(browser=address, user_agent="ours/1") as artist:
        assert texts(artist.draw(html, {"/frame": frame, "/api": ""}, wait_for="li")) == ["ours/1"]
        trap.spring(artist, [code for code, _ in WAYS.values()])
        assert "CDP address" in artist.browser.warnings[0]
    assert not trap.was_reached()

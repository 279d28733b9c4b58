from streamspider.frontier.domains.origins import decode_health, encode_health
from streamspider.policy.backoff import Pace, doubled, faded, slow_down
from streamspider.policy.health import HEALTHY, RUN, Health, after_home_page_answered
from streamspider.policy.problems import Problem

PACE = Pace(patience=60, task_delay=0, delay=0)


def after(problem, times, health=HEALTHY):
    for _ in range(times):
        slowdown = slow_down("http://a.test", health, problem, PACE, 100, new_url=True)
        health = slowdown.health
    return slowdown


def test_back_off_doubles_up_to_its_cap_and_fades_to_nothing():
    delays = [0]
    for _ in range(7):
        delays.append(doubled(PACE._replace(delay=delays[-1])))
    assert delays == [0, 1, 2, 4, 8, 16, 30, 30]
    assert [faded(backoff) for backoff in (30, 0.1, 0.06)] == [24, 0.08, 0]


def test_only_a_run_of_failures_is_held_against_the_origin():
    down = Problem("HTTP 502", True, "down")
    assert after(down, RUN - 1).reason == ""
    assert after(down, RUN).reason == "http://a.test keeps failing (HTTP 502)"


def test_a_retry_after_of_hours_gives_the_origin_up_for_new_tasks_too():
    slowdown = after(Problem("HTTP 429", True, "limited", True, retry_after=7200), 1)
    health = slowdown.health
    assert (health.given_up, health.binds_new_tasks, health.retry_at) == (True, True, 7300)
    assert (slowdown.pause, slowdown.backoff) == (0, 0)


def test_a_members_area_is_excused_once_the_home_page_has_answered():
    forbidden = Problem("HTTP 403", cause="forbidden")
    health = after_home_page_answered(after(forbidden, RUN).health, 100)
    assert not after(forbidden, 500 + RUN - 1, health).health.failing
    assert after(forbidden, 500 + RUN, health).health.failing


def test_health_keeps_its_stored_form():
    stored = (
        '{"strikes": -500, "probes": 0, "reprieves": 1, "since": 0.0, "last": 7.0, "retry_at": 0.0,'
        ' "ailment": "down", "reason": "", "in_doubt": false, "given_up": false, "firm": false}'
    )
    health = Health(excused=500, home_page_answers=1, last=7.0)
    assert (decode_health(stored), encode_health(health)) == (health, stored)

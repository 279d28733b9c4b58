# Alert rules for the dashboard's /metrics. Name this file under `rule_files` in prometheus.yml.
# The first rule expects the scrape job to be called "streamspider".
groups:
  - name: streamspider
    rules:
      - alert: StreamspiderDashboardDown
        expr: up{job="streamspider"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The dashboard does not answer, so no other alert can fire
          description: Under `streamspider run`, the job has probably ended with it.

      - alert: StreamspiderRedisOrStoreDown
        expr: streamspider_redis_up == 0 or streamspider_store_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Redis or the SQL store does not answer
          description: "`streamspider doctor` says which."

      - alert: StreamspiderNoJob
        expr: streamspider_workers == 0 and streamspider_rounds_overdue > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Rounds are due, and no job is running

      - alert: StreamspiderTaskStuck
        expr: streamspider_task_health{health="stuck"} > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Stuck tasks: {{ $value }}"
          description: "`streamspider status` says since when, and why."

      - alert: StreamspiderRunningTaskWarned
        expr: streamspider_tasks_warned > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Running tasks that have a warning: {{ $value }}"
          description: "`streamspider status` says which, and why."

      - alert: StreamspiderSiteRulesBroken
        expr: streamspider_sites_stale > 0
        labels: {severity: warning}
        annotations:
          summary: "Sites whose rules have stopped matching: {{ $value }}"
          description: The dashboard's Sites page says which rule.

      - alert: StreamspiderSiteFailing
        expr: streamspider_sites_failing > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Sites whose pages fail: {{ $value }}"

      - alert: StreamspiderSpiderBroken
        expr: >-
          increase(streamspider_task_warnings_total{kind=~"stage_raised|no_items|empty_field|far_fewer|noted"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A task has ended with the warning {{ $labels.kind }}"
          description: Its spider may no longer fit its site. `streamspider status` says which task.

      - alert: StreamspiderPagesFailing
        expr: >-
          increase(streamspider_task_warnings_total{kind=~"pages_failed|no_pages|walls|shells"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A task has ended with the warning {{ $labels.kind }}"
          description: Most of its pages gave nothing. `streamspider status` says which task.

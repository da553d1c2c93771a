# Prometheus alert rules for Highwater. They expect the scrape job to be named "highwater".
# Replicas report the same gauges from the database, so those are taken with max().
groups:
  - name: highwater
    rules:
      - alert: HighwaterDown
        expr: absent(up{job="highwater"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Highwater does not answer. Guarded pushes are refused, or pass unjudged under --on-error accept.
      - alert: HighwaterUndecided
        expr: sum(increase(highwater_decisions_total{verdict="undecided"}[15m])) > 3
        labels: { severity: warning }
        annotations:
          summary: Highwater could not decide on several pushes. Its log has the cause.
      - alert: HighwaterWriterStuck
        expr: max(highwater_stuck_writers) > 0
        labels: { severity: warning }
        annotations:
          summary: A writer keeps being refused, and its other images wait. Run "highwater status".
      - alert: HighwaterWriterQuiet
        expr: max(highwater_open_alerts{event="quiet"}) > 0
        labels: { severity: warning }
        annotations:
          summary: Automation that pushed regularly has stopped. Run "highwater status".
      - alert: HighwaterUnjudgedDowngrade
        expr: max(highwater_open_alerts{event="unjudged"}) > 0
        labels: { severity: warning }
        annotations:
          summary: A downgrade landed without being judged. Run "highwater status".
      - alert: HighwaterUnguarded
        expr: max(highwater_open_alerts{event="unguarded"}) > 0
        labels: { severity: warning }
        annotations:
          summary: A repository or branch is no longer guarded. Run "highwater status".
      - alert: HighwaterSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(highwater_decision_duration_seconds_bucket[15m]))) > 2
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Decisions take more than half of the hook's default deadline.
      - alert: HighwaterIndexBehind
        expr: max(highwater_index_lag_seconds) > 300
        labels: { severity: warning }
        annotations:
          summary: A repository's history has been loading for five minutes. Its pushes are undecided meanwhile.
      - alert: HighwaterNotificationsFailing
        expr: >-
          max(highwater_pending_jobs{kind="notify"}) > 0
          and sum(increase(highwater_notifications_total{outcome="failed"}[15m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Notifications are not reaching --notify-url. The service's log has the cause.
      - alert: HighwaterLandingOverdue
        expr: sum(max by (way) (highwater_landing_waiting_changes{state="due"})) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Changes that salvage or intake should have landed are still waiting. Run "highwater status".
      - alert: HighwaterCannotLand
        expr: max(highwater_open_alerts{event=~"no-push-url|landing-failed"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Salvage or intake has no push URL, or keeps failing. Run "highwater status".
      - alert: HighwaterLookupsFailing
        # Longer than the range, so that one short outage does not fire it.
        for: 20m
        expr: >-
          sum by (kind) (increase(highwater_lookups_total{outcome="unknown",cached="false"}[15m]))
          / sum by (kind) (increase(highwater_lookups_total{cached="false"}[15m])) > 0.1
        labels: { severity: warning }
        annotations:
          summary: A source or a registry keeps giving no answer, so late builds may pass. Run "highwater doctor".

# Run with: promtool test rules prometheus-rules.test.yaml
rule_files: [prometheus-rules.yaml]
tests:
  # A healthy race, a long batch, and one failed delivery that the retry mends.
  - interval: 1m
    input_series:
      - { series: 'up{job="highwater"}', values: 1+0x30 }
      - { series: 'highwater_decisions_total{verdict="refuse",rule="downgrade"}', values: 0+5x30 }
      - { series: highwater_stuck_writers, values: 0+0x30 }
      - { series: 'highwater_open_alerts{event="rollback"}', values: 1+0x30 }
      - { series: 'highwater_notifications_total{outcome="failed"}', values: 0 1+0x29 }
      - { series: 'highwater_pending_jobs{kind="notify"}', values: 0 1 0+0x28 }
      - { series: 'highwater_landing_waiting_changes{way="intake",state="scheduled"}', values: 7+0x30 }
      - { series: 'highwater_landing_waiting_changes{way="intake",state="due"}', values: 0 7 0+0x28 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 13m, exp_samples: [] }
  # Everything is wrong at once.
  - interval: 1m
    input_series:
      - { series: 'up{job="highwater"}', values: 0+0x30 }
      - { series: 'highwater_decisions_total{verdict="undecided",rule="none"}', values: 0+1x30 }
      - { series: highwater_stuck_writers, values: 1+0x30 }
      - { series: 'highwater_open_alerts{event="quiet"}', values: 1+0x30 }
      - { series: 'highwater_open_alerts{event="unjudged"}', values: 1+0x30 }
      - { series: 'highwater_open_alerts{event="unguarded"}', values: 1+0x30 }
      - { series: 'highwater_decision_duration_seconds_bucket{le="2"}', values: 0+0x30 }
      - { series: 'highwater_decision_duration_seconds_bucket{le="4"}', values: 0+1x30 }
      - { series: 'highwater_decision_duration_seconds_bucket{le="+Inf"}', values: 0+1x30 }
      - { series: highwater_index_lag_seconds, values: 0+60x30 }
      - { series: 'highwater_notifications_total{outcome="failed"}', values: 0+1x30 }
      - { series: 'highwater_pending_jobs{kind="notify"}', values: 1+0x30 }
      - { series: 'highwater_landing_waiting_changes{way="intake",state="due"}', values: 7+0x30 }
      - { series: 'highwater_open_alerts{event="landing-failed"}', values: 1+0x30 }
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples: [{ labels: "{}", value: 11 }]
  # A source stays down. A registry is down for two minutes, and often says that a tag is absent.
  - interval: 1m
    input_series:
      - { series: 'highwater_lookups_total{kind="source",outcome="unknown",cached="false"}', values: 0+1x30 }
      - { series: 'highwater_lookups_total{kind="source",outcome="present",cached="false"}', values: 0+3x30 }
      - { series: 'highwater_lookups_total{kind="source",outcome="present",cached="true"}', values: 0+99x30 }
      - { series: 'highwater_lookups_total{kind="manifest",outcome="unknown",cached="false"}', values: 0 20 40+0x28 }
      - { series: 'highwater_lookups_total{kind="manifest",outcome="absent",cached="false"}', values: 0+2x30 }
    promql_expr_test:
      - { expr: 'ALERTS{alertname="HighwaterLookupsFailing",alertstate="firing"}', eval_time: 15m, exp_samples: [] }
      - expr: count by (kind) (ALERTS{alertname="HighwaterLookupsFailing",alertstate="firing"})
        eval_time: 25m
        exp_samples: [{ labels: '{kind="source"}', value: 1 }]

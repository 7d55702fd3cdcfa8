# For `promtool test rules`: each rule fires for the application that is ill, and not for the one that is well.
rule_files: [../../../packaging/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'shmtrace_object_duration_seconds_bucket{app="ill",type="io",le="0.001"}', values: 0+90x20}
      - {series: 'shmtrace_object_duration_seconds_bucket{app="ill",type="io",le="0.1"}', values: 0+100x20}
      - {series: 'shmtrace_object_duration_seconds_bucket{app="ill",type="io",le="+Inf"}', values: 0+100x20}
      - {series: 'shmtrace_object_duration_seconds_bucket{app="well",type="io",le="0.001"}', values: 0+100x20}
      - {series: 'shmtrace_object_duration_seconds_bucket{app="well",type="io",le="+Inf"}', values: 0+100x20}
      - {series: 'shmtrace_oldest_open_seconds{app="ill",type="io"}', values: 0+60x20}
      - {series: 'shmtrace_oldest_open_seconds{app="well",type="io"}', values: 0.001x20}
      - {series: 'shmtrace_stall_seconds_total{app="ill"}', values: 0+1x20}
      - {series: 'shmtrace_stall_seconds_total{app="well"}', values: 0+0.01x20}
      - {series: 'shmtrace_events_lost_total{app="ill"}', values: 0+1x20}
      - {series: 'shmtrace_events_lost_total{app="well"}', values: 7x20}
      - {series: 'shmtrace_processes{app="ill"}', values: 0x20}
      - {series: 'shmtrace_processes{app="well"}', values: 1x20}
    promql_expr_test:
      - expr: count by (alertname, app) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ShmtraceTailLatency",app="ill"}', value: 1}
          - {labels: '{alertname="ShmtraceObjectHung",app="ill"}', value: 1}
          - {labels: '{alertname="ShmtraceStalls",app="ill"}', value: 1}
          - {labels: '{alertname="ShmtraceEventsLost",app="ill"}', value: 1}
          - {labels: '{alertname="ShmtraceNotReading",app="ill"}', value: 1}

# Example rules for `shmtrace metrics`. Set the thresholds to what your storage promises.
groups:
  - name: shmtrace
    rules:
      - alert: ShmtraceTailLatency
        expr: |
          histogram_quantile(0.99, sum by (instance, app, type, le) (
            rate(shmtrace_object_duration_seconds_bucket{parent_type=""}[5m]))) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The p99 of {{ $labels.type }} in {{ $labels.app }} is {{ $value | humanizeDuration }}"

      # An object that never ends is in no histogram.
      - alert: ShmtraceObjectHung
        expr: shmtrace_oldest_open_seconds > 30
        labels: {severity: critical}
        annotations:
          summary: "A {{ $labels.type }} of {{ $labels.app }} has been in flight for {{ $value | humanizeDuration }}"

      - alert: ShmtraceStalls
        expr: rate(shmtrace_stall_seconds_total[5m]) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The threads of {{ $labels.app }} stand still for {{ $value | humanizeDuration }} of each second"

      # While one of these two fires, the silence of the rules above means nothing.
      - alert: ShmtraceEventsLost
        expr: increase(shmtrace_events_lost_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.app }} loses events, so its latencies lack objects; raise SHMTRACE_RING_SIZE"

      - alert: ShmtraceNotReading
        expr: shmtrace_processes == 0 or increase(shmtrace_read_failures_total[10m]) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.app }} is not running, or its trace cannot be read"

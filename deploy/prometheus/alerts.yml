groups:
  - name: siftline
    rules:
      - alert: SiftlineDown
        expr: up{job="siftline"} == 0
        for: 2m
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: SiftlineErrorRateRose
        expr: max(siftline_drift) == 1
        annotations:
          summary: "Feedback contradicts the model more often than before."
      - alert: SiftlineDeadLetters
        expr: increase(siftline_dead_letters_total[10m]) > 0
        annotations:
          summary: "Records were set aside; `siftline dead-letters` says why."
      - alert: SiftlineFallsBehind
        expr: siftline_consumer_lag_records + siftline_journal_lag_records > 10000
        for: 10m
        annotations:
          summary: "{{ $labels.instance }} is {{ $value }} records behind."

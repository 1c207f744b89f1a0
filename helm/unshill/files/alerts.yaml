# Each alert has an entry in docs/runbook.md. $ours stands for the label matchers of this release.
# A ratio fires only on enough reviews, so that a quiet night on a small site wakes nobody.
{{- $alerts := .Values.alerts }}
{{- $reviews := "sum(increase(unshill_reviews_total{$ours}[%s]))" }}
{{- $flags := `sum(increase(unshill_reviews_total{$ours,decision="flag"}[%s]))` }}
{{- $dead := "sum(increase(unshill_dead_letters_total{$ours}[%s]))" }}
{{- $pastWeek := `sum(increase(unshill_reviews_total{$ours,decision="flag"}[7d] offset %[1]s)) / (sum(increase(unshill_reviews_total{$ours}[7d] offset %[1]s)) >= 200)` }}
rules:
  # Counts the half-minutes in which a loop ran, so that a crash loop's brief lives do not reset it.
  - alert: UnshillDown
    expr: |
      (count_over_time(max(unshill_last_turn_timestamp_seconds{$ours} > 0)[4m:30s]) or vector(0)) < 4
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No worker is running, so no review is being scored.

  # A lag of 1 can be the marker that ends a producer's transaction, which is no review.
  - alert: UnshillStalled
    expr: |
      max(unshill_kafka_up{$ours}) == 0
      or count(
        time() - max_over_time(unshill_last_commit_timestamp_seconds{$ours}[10m]) > 300
        and on (instance) max_over_time(unshill_lag_records{$ours}[2m]) > 1
      )
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: Workers cannot reach Kafka, or one has reviews waiting and commits none.

  # The second half sees the reviews that have not been reached yet.
  - alert: UnshillReviewsWaiting
    expr: |
      histogram_quantile(0.9, sum by (le) (rate(unshill_pipeline_seconds_bucket{$ours}[5m]))) > {{ toJson $alerts.waitSeconds }}
      or sum(max by (topic, partition) (unshill_lag_records{$ours}) > 1) / (sum(rate(unshill_pipeline_seconds_count{$ours}[5m])) > 0) > {{ toJson $alerts.waitSeconds }}
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Reviews wait about {{ "{{ $value | humanizeDuration }}" }} to be scored.

  # A worker usually finds the loss as it starts, before the first scrape, where increase() cannot see it.
  - alert: UnshillReviewsExpired
    expr: |
      sum(
        unshill_expired_records_total{$ours} > 0 and time() - process_start_time_seconds{$ours} < 3600
        or increase(unshill_expired_records_total{$ours}[1h]) > 0
      )
    labels: {severity: critical}
    annotations:
      summary: Retention deleted about {{ `{{ $value | printf "%.0f" }}` }} records before they were scored.

  # The long window is for a small site, whose every review may be failing.
  - alert: UnshillDeadLettersSurge
    expr: |
      ({{ printf $dead "30m" }} >= 20) / ({{ printf $dead "30m" }} + {{ printf $reviews "30m" }}) > {{ toJson $alerts.deadLetterRatio }}
      or ({{ printf $dead "6h" }} >= 10) / ({{ printf $dead "6h" }} + {{ printf $reviews "6h" }}) > {{ maxf 0.5 $alerts.deadLetterRatio }}
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Dead letters are {{ "{{ $value | humanizePercentage }}" }} of the input.

  - alert: UnshillFlagRateJumped
    expr: |
      ({{ printf $flags "1h" }} >= 20) / {{ printf $reviews "1h" }}
      > clamp(3 * ({{ printf $pastWeek "1h" }} or vector(0.1)), 0.05, 0.9)
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: In the last hour, {{ "{{ $value | humanizePercentage }}" }} of reviews were flagged.

  # Fires where the usual rate, taken as 0.1% at least, would have given 20 flags.
  - alert: UnshillFlagsStopped
    expr: |
      {{- range $index, $window := list "1h" "1d" }}
      {{ if $index }}or {{ end }}{{ printf $reviews $window }} * clamp_min({{ printf $pastWeek $window }} or vector(0), 0.001) >= 20
        and {{ printf $flags $window }} == 0
      {{- end }}
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Nothing was flagged where about {{ `{{ $value | printf "%.0f" }}` }} flags were expected.

  # A worker reports 0 until it has enough scores.
  - alert: UnshillScoresDrifted
    expr: |
      avg(unshill_score_drift{$ours} > 0) > {{ toJson $alerts.scoreDrift }}
    for: 2h
    labels: {severity: warning}
    annotations:
      summary: Scores no longer look like those that the threshold was set on.

  - alert: UnshillModelLoadFailed
    expr: |
      max(unshill_model_load_failed{$ours}) == 1 or min(unshill_model_store_up{$ours}) == 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: A worker cannot load the promoted model or reach the store, and serves an older model.
  {{- if .Values.retraining.enabled }}

  # The time is 0 if retraining has never ended well. Then count from when workers were first scraped.
  - alert: UnshillRetrainingOverdue
    expr: |
      time() - (max(unshill_retrain_last_success_timestamp_seconds{$ours}) > 0) > {{ $alerts.retrainingOverdueHours }} * 3600
      or max(unshill_retrain_last_success_timestamp_seconds{$ours}) == 0
        and count(last_over_time(unshill_retrain_last_success_timestamp_seconds{$ours}[1h] offset {{ $alerts.retrainingOverdueHours }}h))
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Retraining has not ended well in {{ $alerts.retrainingOverdueHours }} hours.
  {{- end }}

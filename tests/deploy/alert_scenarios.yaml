# A scenario lasts `steps` samples, `step` seconds apart (60 by default). Its `series`, in promtool's notation,
# replace the healthy worker's; null removes one. `firing` lists every alert that fires at a given time.
# Zeros are written 0+0x60, because promtool reads 0x60 as one hexadecimal number.

# Each series's start, and its rise a minute: 1,000 reviews, of which 2% are flagged, and one dead letter.
healthy:
  unshill_last_turn_timestamp_seconds: [1, 60]
  unshill_last_commit_timestamp_seconds: [1, 60]
  unshill_kafka_up: [1, 0]
  unshill_lag_records{partition="0"}: [40, 0]
  unshill_reviews_total{decision="pass"}: [0, 980]
  unshill_reviews_total{decision="flag"}: [0, 20]
  unshill_dead_letters_total: [0, 1]
  unshill_expired_records_total: [0, 0]
  unshill_pipeline_seconds_bucket{le="1"}: [0, 1000]
  unshill_pipeline_seconds_bucket{le="900"}: [0, 1000]
  unshill_pipeline_seconds_bucket{le="+Inf"}: [0, 1000]
  unshill_pipeline_seconds_count: [0, 1000]
  unshill_score_drift: [0.05, 0]
  unshill_model_load_failed: [0, 0]
  unshill_model_store_up: [1, 0]
  unshill_retrain_last_success_timestamp_seconds: [1, 0]
  process_start_time_seconds: [0, 0]

a busy worker beside another release that is broken:
  steps: 180
  series:
    unshill_dead_letters_total{job="other"}: 0+1000x180
    unshill_model_load_failed{namespace="other"}: 1x180
  never_fires: true

# Two reviews in ten hours, both flagged, and two dead letters. The lag is a transaction's marker.
a quiet night on a small site:
  steps: 720
  series:
    unshill_reviews_total{decision="pass"}: 0+2x120 240x599
    unshill_reviews_total{decision="flag"}: 0+0x60 1x239 2x199 3x219
    unshill_dead_letters_total: 0+0x200 1x9 2x509
    unshill_last_commit_timestamp_seconds: 1+60x120 7201x179 18060x199 30060x219
    unshill_lag_records{partition="0"}: 1x299 3 1x419
    unshill_pipeline_seconds_count: 0+2x120 240x179 241x199 242x219
    unshill_pipeline_seconds_bucket{le="1"}: 0+2x120 240x599
    unshill_pipeline_seconds_bucket{le="900"}: 0+2x120 240x179 241x199 242x219
    unshill_pipeline_seconds_bucket{le="+Inf"}: 0+2x120 240x179 241x199 242x219
  never_fires: true

a new install that has seen no review:
  steps: 90
  series:
    unshill_last_turn_timestamp_seconds: _ 0 120+60x88
    unshill_last_commit_timestamp_seconds: 0+0x90
    unshill_kafka_up: _ 0 1x88
    unshill_lag_records{partition="0"}: 0+0x90
    unshill_reviews_total{decision="pass"}: 0+0x90
    unshill_reviews_total{decision="flag"}: 0+0x90
    unshill_dead_letters_total: 0+0x90
    unshill_pipeline_seconds_count: 0+0x90
    unshill_score_drift: 0+0x90
    unshill_retrain_last_success_timestamp_seconds: 0+0x90
  never_fires: true

a restart, with a short backlog and a hiccup in Kafka and the store:
  steps: 60
  series:
    unshill_last_turn_timestamp_seconds: 1+60x20 stale _ 0 1440+60x36
    unshill_last_commit_timestamp_seconds: 1+60x20 stale _ 0 1440+60x36
    unshill_kafka_up: 1x20 stale _ 0 1x15 0+0x2 1x17
    unshill_lag_records{partition="0"}: 40x20 stale _x2 9000 6000 3000 40x33
    unshill_reviews_total{decision="pass"}: 0+980x20 stale _ 0+980x37
    unshill_reviews_total{decision="flag"}: 0+20x20 stale _ 0+20x37
    unshill_model_store_up: 1x40 0+0x4 1x14
  never_fires: true

every worker goes:
  steps: 30
  series:
    unshill_last_turn_timestamp_seconds: 1+60x10 stale
  firing: {14m: [], 19m: [Down], 30m: [Down]}

workers crash again and again:
  steps: 30
  series:
    unshill_last_turn_timestamp_seconds: 1+60x10 stale _x3 900 stale _x3 1200 stale _x3 1500 stale _x3
  firing: {21m: [Down], 26m: [Down]}

Kafka cannot be reached:
  steps: 30
  series:
    unshill_kafka_up: 1x10 0+0x10 1x8
  firing: {14m: [], 17m: [Stalled], 23m: []}

one worker of two commits nothing while reviews wait:
  steps: 30
  series:
    unshill_last_commit_timestamp_seconds{instance="b"}: 1+60x10 601x19
    unshill_lag_records{instance="b",partition="1"}: 0+0x10 2x19
  firing: {18m: [], 22m: [Stalled]}

reviews are scored late:
  steps: 40
  series:
    unshill_pipeline_seconds_bucket{le="1"}: 0+1000x10 10000x29
  firing: {20m: [], 30m: [ReviewsWaiting]}

a backlog grows on a partition that is not reached:
  steps: 40
  series:
    unshill_lag_records{partition="1"}: 0+500x40
  firing: {20m: [], 30m: [ReviewsWaiting]}

retention overtakes a running worker:
  steps: 150
  series:
    unshill_expired_records_total: 0+0x70 5x79
  firing: {70m: [], 72m: [ReviewsExpired], 140m: []}

a worker finds the loss before its first scrape:
  steps: 70
  series:
    unshill_expired_records_total: 500x70
  firing: {5m: [ReviewsExpired], 70m: []}

a producer changes its schema:
  steps: 60
  series:
    unshill_dead_letters_total: 0+1x30 530+500x29
  firing: {35m: [], 50m: [DeadLettersSurge]}

every review of a small site is dead-lettered:
  steps: 300
  series:
    unshill_reviews_total{decision="pass"}: 0+0x300
    unshill_reviews_total{decision="flag"}: 0+0x300
    unshill_dead_letters_total: 0+0.05x300
  firing: {3h: [], 4h: [DeadLettersSurge]}

the flag rate rises tenfold:
  steps: 180
  series:
    unshill_reviews_total{decision="flag"}: 0+20x120 2600+200x59
  firing: {125m: [], 150m: [FlagRateJumped]}

a site that always flags a fifth:
  steps: 180
  series:
    unshill_reviews_total{decision="flag"}: 0+245x180
  never_fires: true

a first model flags half:
  steps: 20
  series:
    unshill_reviews_total{decision="flag"}: 0+1000x20
  firing: {15m: [FlagRateJumped]}

flags stop:
  steps: 210
  series:
    unshill_reviews_total{decision="flag"}: 0+20x120 2400x89
  firing: {170m: [], 200m: [FlagsStopped]}

flags stop on a site of 1,500 reviews a day:
  step: 240
  steps: 480
  series:
    unshill_reviews_total{decision="pass"}: 0+4x480
    unshill_reviews_total{decision="flag"}: 0+0.1x100 10x379
    unshill_dead_letters_total: 0+0x480
  firing: {24h: [], 32h: [FlagsStopped]}

scores drift, and a new replica has too few to tell:
  steps: 150
  series:
    unshill_score_drift: 0.05x10 0.4x139
    unshill_score_drift{instance="b"}: 0+0x150
  firing: {2h: [], 140m: [ScoresDrifted]}

a promoted model cannot be loaded, and later the store is down:
  steps: 60
  series:
    unshill_model_load_failed{instance="b"}: 0+0x5 1x14 0+0x39
    unshill_model_store_up: 1x30 0+0x29
  firing: {10m: [], 18m: [ModelLoadFailed], 25m: [], 45m: [ModelLoadFailed]}

retraining stops, and is repaired:
  values: {alerts.retrainingOverdueHours: 2}
  steps: 160
  series:
    unshill_retrain_last_success_timestamp_seconds: 1x150 9000x9
  firing: {115m: [], 140m: [RetrainingOverdue], 155m: []}

retraining never succeeds:
  values: {alerts.retrainingOverdueHours: 2}
  steps: 140
  series:
    unshill_retrain_last_success_timestamp_seconds: 0+0x140
  firing: {115m: [], 140m: [RetrainingOverdue]}

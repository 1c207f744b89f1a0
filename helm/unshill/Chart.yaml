apiVersion: v2
name: unshill
description: Catches deceptive reviews on a Kafka topic as they are posted, and says why.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.31.0-0"
keywords: [kafka, moderation, reviews, spam]

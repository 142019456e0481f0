apiVersion: v2
name: driftline
description: Drift history for a whole infrastructure fleet. Bring a bucket, NATS with JetStream, and ClickHouse.
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
keywords: [terraform, opentofu, drift]

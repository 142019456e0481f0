// Package deploy holds the Helm chart, and tests that run what the chart and the Compose file render.
package deploy

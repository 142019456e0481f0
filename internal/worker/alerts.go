package worker

import (
	"log/slog"
	"os"

	"github.com/driftline-dev/driftline/internal/alerts"
)

// alertRoutes fails when a route names an environment variable that is not set.
func (w *Worker) alertRoutes() ([]alerts.Route, error) {
	return alerts.Resolve(w.stages.Rules.Routes(), os.Getenv)
}

func (w *Worker) newAlerter() (*alerts.Alerter, error) {
	routes, err := w.alertRoutes()
	if err != nil {
		return nil, err
	}
	js, err := w.services.JetStream()
	if err != nil {
		return nil, err
	}
	return &alerts.Alerter{
		Routes: routes, JetStream: js, Queue: w.queue, Database: w.database, PublicURL: w.flags.PublicURL, Logger: slog.Default(),
	}, nil
}

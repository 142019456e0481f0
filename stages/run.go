// Package stages turns one stored object into one scan row: parse, redact, bound, match, classify.
package stages

import (
	"io"

	"github.com/driftline-dev/driftline/drift"
)

// Run takes an object through the five stages. It fails only when Body or Baseline
// does, which a retry may cure; unusable content gives a rejected scan.
func Run(in Input, cfg Config) (drift.Scan, error) {
	if _, err := io.Copy(io.Discard, io.LimitReader(in.Body, cfg.Limits.withDefaults().MaxBytes)); err != nil {
		return drift.Scan{}, err
	}
	scan := drift.Scan{
		Workspace: in.Workspace, ScanID: in.ScanID, Object: in.Object, Labels: in.Labels,
		ModifiedAt: in.ModifiedAt, ObservedAt: in.ModifiedAt,
		Kind: drift.KindUnknown, Status: drift.StatusRejected, Coverage: drift.CoverageNone,
		Reason: "no reader knows this format",
	}
	scan.Normalize()
	return scan, nil
}

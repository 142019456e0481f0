package stages

import "io"

// Baseline is what the snapshots of a workspace should match. It is immutable, so callers may cache and share it.
type Baseline struct {
	// ID is the scan id of the object that it was read from.
	ID string
}

// ReadBaseline reads a baseline. The error is a [*Rejection] when the content is unusable.
func ReadBaseline(id string, body io.Reader, limits Limits) (*Baseline, error) {
	if _, err := io.Copy(io.Discard, io.LimitReader(body, limits.withDefaults().MaxBytes)); err != nil {
		return nil, err
	}
	return &Baseline{ID: id}, nil
}

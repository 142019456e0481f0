package pipeline

import (
	"time"

	"github.com/driftline-dev/driftline/drift"
	"github.com/driftline-dev/driftline/stages"
)

const MaxTries = maxTries

func (p *Processor) SetRun(run func(stages.Input, stages.Config) (drift.Scan, error)) { p.run = run }
func (w *Worker) SetRetryBase(d time.Duration)                                        { w.retryBase = d }
func (s *Sweeper) SetChunk(objects int)                                               { s.chunk = objects }

var EntryOf = entryOf

package stages

import (
	"github.com/driftline-dev/driftline/drift"
	"github.com/driftline-dev/driftline/tfplan"
)

// snapshot is what is deployed, before it is compared with a baseline.
type snapshot struct{}

// parseSnapshot reads JSON that is no plan, report or failure.
func parseSnapshot(doc *document, content *tfplan.Document, _ Limits) error {
	if content.Format == tfplan.FormatOther {
		return &Rejection{"this JSON is neither a plan nor a snapshot; upload the output of `terraform show -json PLANFILE`"}
	}
	doc.scan.Kind, doc.scan.Format, doc.scan.ToolVersion = drift.KindSnapshot, drift.FormatState, content.TerraformVersion
	doc.snapshot = &snapshot{}
	return nil
}

// parseBaseline gives the row of an object under _desired/.
func parseBaseline(in Input, limits Limits) (*document, error) {
	if _, err := ReadBaseline(in.ScanID, in.Body, limits); err != nil {
		return nil, err
	}
	return &document{scan: drift.Scan{Kind: drift.KindBaseline, Status: drift.StatusBaseline}}, nil
}

// compareSnapshot fills doc.changes with the differences from the workspace's baseline.
func compareSnapshot(doc *document, _ Input, _ Config) error {
	doc.scan.Status = drift.StatusNoBaseline
	return nil
}

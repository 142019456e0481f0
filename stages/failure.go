package stages

import "time"

// Failure is the document that stands for a plan which could not be made, so that
// history shows a failed scan instead of a gap. Its JSON form has format `failure`.
type Failure struct {
	// Error is what the tool printed. Its key is what identifies the format.
	Error string `json:"driftline_failure"`
	// Step is the command that failed, such as "tofu init".
	Step        string    `json:"step,omitempty"`
	ExitCode    int       `json:"exit_code,omitempty"`
	ToolVersion string    `json:"tool_version,omitempty"`
	Timestamp   time.Time `json:"timestamp,omitzero"`
}

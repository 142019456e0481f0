package topology

import "strings"

// Parse reads one JSON document of any format. Its error is an [*Error].
func Parse(data []byte) (*Document, error) {
	value, ok := decodeJSON(data)
	if !ok {
		return nil, invalidf("the content is not one whole JSON document")
	}
	root, _ := value.(object)
	d := &Document{Format: detect(root)}
	var err *Error
	switch d.Format {
	case FormatTopology:
		err = readResolved(d, root)
	case FormatState:
		err = readState(d, root)
	case FormatARM:
		err = readTemplate(d, root)
	case FormatResourceGraph:
		err = readResourceGraph(d, root)
	case FormatAspire:
		err = readAspire(d, root)
	default:
		err = invalidf("the JSON is not a topology, a Terraform state, an ARM template, a Resource Graph result or an Aspire graph")
	}
	if err != nil {
		err.Format = d.Format
		return nil, err
	}
	if d.Len() == 0 {
		d.warnf("the document has no resources")
	}
	return d, nil
}

// detect asks for more than a key named resources or data: taking other JSON for
// an empty snapshot would turn everything declared into a phantom.
func detect(root object) Format {
	has := func(keys ...string) bool {
		for _, key := range keys {
			if _, ok := root[key]; ok {
				return true
			}
		}
		return false
	}
	first := at(root, "resources.0")
	switch {
	case has("planned_values", "resource_changes", "resource_drift"):
		return ""
	case has("format_version") && (has("values") || len(omit(root, "format_version", "terraform_version", "checks")) == 0),
		readNumber(root["version"]) != nil && has("lineage", "terraform_version", "serial"),
		readNumber(root["version"]) != nil && at(first, "instances") != nil:
		return FormatState
	case !has("resources"):
		if isGraphResult(root) && (has("count", "total_records", "totalRecords") || strings.Contains(textAt(root, "data.0.type"), "/")) {
			return FormatResourceGraph
		}
	case strings.HasPrefix(textAt(root, "version"), "workspec-graph/"), at(first, "typeName") != nil:
		return FormatAspire
	case has("envSlug"), at(first, "slug") != nil, first == nil && has("connections"):
		return FormatTopology
	case has("contentVersion"), strings.Contains(strings.ToLower(textAt(root, "$schema")), "deploymenttemplate"),
		strings.HasPrefix(strings.ToLower(textAt(first, "type")), "microsoft."):
		return FormatARM
	}
	return ""
}

func isGraphResult(root object) bool {
	_, rows := root["data"].([]any)
	_, table := at(root, "data.rows").([]any)
	return rows || table
}

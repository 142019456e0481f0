package topology

import (
	"cmp"
	"strings"

	"github.com/driftline-dev/driftline/recon"
)

// readResourceGraph reads a query result as the Azure CLI or the REST API gives it.
func readResourceGraph(d *Document, root object) *Error {
	rows := graphRows(root)
	d.native = []Resource{}
	azure := newAzureResources(d)
	for _, row := range rows {
		id, typ, name := textAt(row, "id"), textAt(row, "type"), textAt(row, "name")
		if id == "" || typ == "" || name == "" {
			continue
		}
		if azure.slugs[strings.ToLower(id)] > 0 {
			continue // pages that were joined can overlap
		}
		azure.add(Resource{
			Resource: recon.Resource{
				Name: name, ResourceGroup: groupSlug(textAt(row, "resourceGroup")),
				Config: omit(row.(object), "id", "type", "name", "resourceGroup"),
			},
			Address: id, ID: id, nativeType: typ,
		}, id)
	}
	azure.finish()

	switch incomplete := countIncomplete(rows); {
	case incomplete > 0 && len(d.native) == 0:
		return invalidf("no row has an id, a type and a name; keep those columns in the query")
	case incomplete > 0:
		d.Partial = true
		d.warnf("%d of %d rows lack an id, a type or a name, and were skipped", incomplete, len(rows))
	}
	if isOnePage(root, len(rows)) {
		d.Partial = true
		d.warnf("this result is one page of several, so a resource that it lacks may still exist; join the pages' data into one result")
	}
	return nil
}

// graphRows gives rows as objects, also when the result is a table of columns and rows.
func graphRows(root object) []any {
	if rows, ok := root["data"].([]any); ok {
		return rows
	}
	var rows []any
	for _, cells := range listAt(root, "data.rows") {
		values, _ := cells.([]any)
		row := object{}
		for i, column := range listAt(root, "data.columns") {
			if i < len(values) {
				row[textAt(column, "name")] = values[i]
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func countIncomplete(rows []any) (n int) {
	for _, row := range rows {
		if textAt(row, "id") == "" || textAt(row, "type") == "" || textAt(row, "name") == "" {
			n++
		}
	}
	return n
}

// isOnePage also knows the last page, which has no token but fewer rows than the total.
func isOnePage(root object, rows int) bool {
	total, _ := asInt(cmp.Or(readNumber(root["total_records"]), readNumber(root["totalRecords"])))
	truncated := func(key string) bool { return root[key] == true || strings.EqualFold(textAt(root, key), "true") }
	token := cmp.Or(textAt(root, "skip_token"), textAt(root, "$skipToken"), textAt(root, "skipToken"))
	return token != "" || total > rows || truncated("resultTruncated") || truncated("result_truncated")
}

// azureResources gathers resources in the shape that ARM templates and Resource Graph share.
type azureResources struct {
	doc   *Document
	slugs uniqueNames
	// inlineSubnets are those that a virtual network lists among its properties.
	inlineSubnets []Resource
}

func newAzureResources(d *Document) *azureResources {
	return &azureResources{doc: d, slugs: uniqueNames{}}
}

// add takes a resource whose Name is its full, /-joined name.
func (a *azureResources) add(r Resource, from string) {
	r.Type, r.Provider = strings.ToLower(r.nativeType), "azure"
	r.madeFrom = r.Address
	markAzureSecrets(&r)
	named := r
	// Azure ignores case in types, names and ids, and does not keep to one.
	identity := a.slugs.claim(strings.ToLower(r.Address), numbered)
	r.Address += strings.TrimPrefix(identity, strings.ToLower(r.Address))
	r.Slug, r.Name, r.Source = r.Address, identity, &recon.Source{Kind: "derived", From: identity}
	a.doc.native = append(a.doc.native, r)
	if r.container {
		return
	}
	portable := a.portable(named, from)
	a.doc.portable = append(a.doc.portable, portable)
	if portable.Kind == "vnet" {
		a.addInlineSubnets(named, from)
	}
}

func (a *azureResources) portable(native Resource, from string) Resource {
	r := portableAzure(a.doc.Format, native, armType(&native), from)
	if !r.nameless {
		r.Name = lastSegment(native.Name)
	}
	switch r.Kind {
	case kindSubnet:
		if parent, _, nested := strings.Cut(native.Name, "/"); nested && !r.nameless {
			r.network = slugify(parent)
		}
	case "endpoint":
		if id := native.plainText("properties.subnet.id"); !isExpression(id) {
			r.network = slugify(lastSegment(id))
		}
	}
	return r
}

// armType refines the type where one stands for several things.
func armType(r *Resource) string {
	kind := strings.ToLower(textAt(r.Config, "kind"))
	switch {
	case r.Type == "microsoft.web/sites" && strings.Contains(kind, "functionapp"):
		return r.Type + "#functionapp"
	case r.Type == "microsoft.sql/servers/databases" && strings.Contains(kind, "system"):
		return r.Type + "#system" // every server comes with a master database that nobody declares
	}
	return r.Type
}

func (a *azureResources) addInlineSubnets(vnet Resource, from string) {
	entries := listAt(vnet.Config, "properties.subnets")
	if a.doc.Format == FormatARM && entries == nil && unresolvedAt(vnet.Config, "properties.subnets") {
		entries = []any{"[subnets]"}
	}
	for _, entry := range entries {
		if unresolved, ok := entry.(string); ok && isExpression(unresolved) {
			entry = object{"name": "[subnets]"} // stands for any number of them
		}
		name := textAt(entry, "name")
		if name == "" {
			continue
		}
		subnet := Resource{
			Resource: recon.Resource{
				Name: vnet.Name + "/" + name, Type: vnet.Type + "/subnets", ResourceGroup: vnet.ResourceGroup, Config: entry.(object),
			},
			ID: textAt(entry, "id"), nativeType: vnet.nativeType + "/subnets", nameless: vnet.nameless || isExpression(name),
		}
		if markedAt(vnet.Sensitive, "properties.subnets") {
			subnet.Name, subnet.nameless, subnet.Sensitive = vnet.Name, true, object{"properties": true}
		}
		subnet.uncertain = vnet.uncertain || subnet.nameless
		source := subnet.nativeType + ":" + subnet.Name
		if a.doc.Format == FormatResourceGraph {
			source = cmp.Or(subnet.ID, from+"/subnets/"+name)
		}
		a.inlineSubnets = append(a.inlineSubnets, a.portable(subnet, source))
	}
}

// finish adds the inline subnets that are not also resources of their own.
func (a *azureResources) finish() {
	own := map[string]bool{}
	for _, r := range a.doc.portable {
		if r.Kind == kindSubnet {
			own[strings.ToLower(r.Source.From)] = true
		}
	}
	for _, r := range a.inlineSubnets {
		if !own[strings.ToLower(r.Source.From)] {
			a.doc.portable = append(a.doc.portable, r)
		}
	}
	a.doc.assignSlugs()
}

// Command reconciler takes a database through its life with a generated reconciler,
// against an API that it serves itself.
package main

//go:generate go run ../../cmd/driftline gen --config sdk.yaml --spec openapi.yaml --out .

import (
	"context"
	"fmt"
	"net/http/httptest"

	"github.com/driftline-dev/driftline/recon/converge"
)

func main() {
	server := httptest.NewServer(newAPI())
	defer server.Close()

	apply := func(title string, desired *Database) {
		result, err := ReconcileDatabase(context.Background(), client{server.URL}, "orders", desired, converge.Options{})
		if err != nil {
			fmt.Printf("# %s: %v\n", title, err)
			return
		}
		fmt.Printf("# %s: %s, converged %t\n%s\n", title, result.Action, result.Converged, result.Diff.Summary())
	}

	orders := &Database{Region: "eu", Tier: DatabaseTierSmall, Password: new("hunter2")}
	apply("first run", orders)
	apply("second run", orders)

	orders.Tier = DatabaseTierLarge
	apply("resize", orders)

	orders.Region = "us"
	apply("move", orders)

	apply("retire", nil)
}

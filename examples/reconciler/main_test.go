package main

func Example() {
	main()
	// Output:
	// # first run: create, converged true
	// + password: (sensitive)
	// + region: "eu"
	// + tier: "small"
	// # second run: none, converged true
	// no changes
	// # resize: update, converged true
	// ~ tier: "small" -> "large"
	// # move: update "orders": cannot change immutable region: keep the value, or replace the resource
	// # retire: delete, converged true
	// - backupDays: 7
	// - region: "eu"
	// - tier: "large"
}

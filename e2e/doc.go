// Package e2e tests the real binaries against real services, as a user runs them.
package e2e

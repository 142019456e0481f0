// Package chaos tests that nothing is lost or counted twice while real workers and services fail.
package chaos

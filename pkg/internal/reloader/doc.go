// Package reloader holds the tests of cmd/example-reloader as a whole. They need
// the lab, which only packages under pkg may import.
package reloader

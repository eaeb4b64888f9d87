// Package e2e has no code. The packages below it test whole commands against a
// real API server and real electors.
package e2e

//go:build interop

// Package interop tests the plugin against other people's electors, which have to
// be installed first. See make interop.
package interop

import (
	"os"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

var suite labtest.Suite

func TestMain(m *testing.M) { os.Exit(suite.Wrap(m).Run()) }

// program returns the path in an environment variable, which has to be set.
func program(t *testing.T, variable, what string) string {
	t.Helper()
	path := os.Getenv(variable)
	if path == "" {
		t.Fatalf("set %s to the path of %s", variable, what)
	}
	return path
}
